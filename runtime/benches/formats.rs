//! Reads 10,000 and 100,000 records in each format, beside hand-written serde code with the same library.
//!
//! With no arguments it prints a table, and fails if a target is missed. `once FORMAT facade|serde|nothing FILE`
//! reads one file and prints the memory that took, which also suits a profiler.

use std::fmt::Write as _;
use std::hint::black_box;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use facade_runtime::private as rt;
use rt::{Date, Decimal, Field, Format};
use serde::Deserialize;

#[global_allocator]
static ALLOCATOR: facade_runtime::Allocator = facade_runtime::Allocator;

const FORMATS: [(&str, Format); 4] =
    [("json", Format::Json), ("xml", Format::Xml), ("xmlrpc", Format::XmlRpc), ("csv", Format::Csv)];
const KEYS: [&str; 7] = ["payer", "account", "amount", "booked", "settled", "reference", "note"];
/// How many of them are read.
const READ: usize = 5;
const ROUNDS: usize = 9;

/// As generated code has it.
#[derive(Clone, Default)]
struct Payment {
    payer: Field<String>,
    account: Field<i64>,
    amount: Field<Decimal>,
    booked: Field<Date>,
    settled: Field<bool>,
}

impl rt::Record for Payment {
    const SHAPE: &'static rt::Shape = &rt::Shape::new("Payment", KEYS.split_at(READ).0);

    fn field(&mut self, index: usize) -> Option<&mut dyn rt::Slot> {
        match index {
            0 => Some(&mut self.payer),
            1 => Some(&mut self.account),
            2 => Some(&mut self.amount),
            3 => Some(&mut self.booked),
            4 => Some(&mut self.settled),
            _ => None,
        }
    }
}

/// As a person would write it.
#[derive(Debug, Default, Deserialize, PartialEq)]
struct Plain {
    payer: String,
    account: i64,
    #[serde(deserialize_with = "exact")]
    amount: Decimal,
    booked: Date,
    settled: bool,
}

/// Left to itself, the decimal of a CSV cell would go through a float.
fn exact<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
    <&str>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

impl From<&Payment> for Plain {
    fn from(payment: &Payment) -> Self {
        Self {
            payer: payment.payer.get().unwrap().clone(),
            account: *payment.account.get().unwrap(),
            amount: *payment.amount.get().unwrap(),
            booked: *payment.booked.get().unwrap(),
            settled: *payment.settled.get().unwrap(),
        }
    }
}

fn by_facade(format: Format, reply: &[u8]) -> Vec<Payment> {
    rt::read_bytes(reply, format).unwrap()
}

fn by_serde(format: Format, reply: &[u8]) -> Vec<Plain> {
    let text = || str::from_utf8(reply).unwrap();
    match format {
        Format::Json => serde_json::from_str(text()).unwrap(),
        Format::Xml => {
            #[derive(Deserialize)]
            struct Payments {
                payment: Vec<Plain>,
            }
            quick_xml::de::from_str::<Payments>(text()).unwrap().payment
        }
        Format::XmlRpc => xmlrpc::read(text()),
        Format::Csv | Format::Text => csv::Reader::from_reader(reply).deserialize().map(Result::unwrap).collect(),
    }
}

mod xmlrpc {
    use serde::Deserialize;

    use super::Plain;

    /// An element with one child, of any name.
    #[derive(Deserialize)]
    struct Only<T> {
        #[serde(rename = "$value")]
        child: T,
    }

    #[derive(Deserialize)]
    struct Member {
        name: String,
        value: Only<Value>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Value {
        String(String),
        Int(i64),
        Boolean(bool),
        Struct { member: Vec<Member> },
        Array { data: Data },
    }

    #[derive(Deserialize)]
    struct Data {
        value: Vec<Only<Value>>,
    }

    pub fn read(text: &str) -> Vec<Plain> {
        let response: Only<Only<Only<Only<Value>>>> = quick_xml::de::from_str(text).unwrap();
        let Value::Array { data } = response.child.child.child.child else { panic!("no array") };
        data.value.into_iter().map(|item| payment(item.child)).collect()
    }

    fn payment(value: Value) -> Plain {
        let Value::Struct { member } = value else { panic!("no struct") };
        let mut plain = Plain::default();
        for Member { name, value } in member {
            match (name.as_str(), value.child) {
                ("payer", Value::String(text)) => plain.payer = text,
                ("account", Value::Int(account)) => plain.account = account,
                ("amount", Value::String(text)) => plain.amount = text.parse().unwrap(),
                ("booked", Value::String(text)) => plain.booked = text.parse().unwrap(),
                ("settled", Value::Boolean(settled)) => plain.settled = settled,
                _ => {}
            }
        }
        plain
    }
}

/// `width` is the number of fields in a record. Five is the hardest case for time and memory, since all are read.
fn reply(format: Format, records: usize, width: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut rows = String::new();
    for record in 0..records {
        let cells = [
            format!(
                "{} {} Ltd",
                rng.choice(["Northern Valves", "Müller Kabel", "Dock Nine"]).unwrap(),
                rng.u32(..1000)
            ),
            rng.i32(0..).to_string(),
            format!("{}.{:02}", rng.u32(..100_000), rng.u32(..100)),
            format!("2026-{:02}-{:02}", rng.u32(1..=12), rng.u32(1..=28)),
            rng.bool().to_string(),
            format!("INV-{:010}", rng.u32(..)),
            format!("Payment for order {}", rng.u32(..)),
        ];
        let types = ["string", "int", "string", "string", "boolean", "string", "string"];
        let fields = KEYS[..width].iter().zip(types).zip(cells).map(|((key, ty), cell)| match (format, ty) {
            (Format::Json, "string") => format!("\"{key}\":\"{cell}\""),
            (Format::Json, _) => format!("\"{key}\":{cell}"),
            (Format::Xml, _) => format!("<{key}>{cell}</{key}>"),
            (Format::XmlRpc, _) => format!("<member><name>{key}</name><value><{ty}>{cell}</{ty}></value></member>"),
            _ => cell,
        });
        let fields: Vec<_> = fields.collect();
        match format {
            Format::Json => write!(rows, "{}{{{}}}", if record == 0 { "" } else { "," }, fields.join(",")),
            Format::Xml => writeln!(rows, "<payment>{}</payment>", fields.concat()),
            Format::XmlRpc => writeln!(rows, "<value><struct>{}</struct></value>", fields.concat()),
            _ => writeln!(rows, "{}", fields.join(",")),
        }
        .unwrap();
    }
    match format {
        Format::Json => format!("[{rows}]"),
        Format::Xml => format!("<payments>{rows}</payments>"),
        Format::XmlRpc => format!(
            "<methodResponse><params><param><value><array><data>{rows}</data></array></value></param></params></methodResponse>"
        ),
        _ => format!("{}\n{rows}", KEYS[..width].join(",")),
    }
}

fn time<T>(read: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(read());
    start.elapsed()
}

/// In bytes, from Linux's account of this process.
fn memory(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() * 1024
}

fn once(name: &str, reader: &str, file: &str) {
    let format = FORMATS.iter().find(|(known, _)| *known == name).expect("unknown format").1;
    // An idle server has answered before, so its code is in memory.
    black_box(by_facade(format, reply(format, 10, READ).as_bytes()));
    let idle = memory("VmRSS:");
    let reply = std::fs::read(file).unwrap();
    match reader {
        "facade" => drop(black_box(by_facade(format, &reply))),
        "serde" => drop(black_box(by_serde(format, &reply))),
        _ => {}
    }
    println!("{}", memory("VmHWM:") - idle);
}

/// The peak above idle of a new process that loads the reply and reads it.
fn peak_memory(name: &str, reply: &str) -> f64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, reply).unwrap();
    let run = Command::new(std::env::current_exe().unwrap()).args(["once", name, "facade"]).arg(file.path()).output();
    String::from_utf8(run.unwrap().stdout).unwrap().trim().parse().unwrap()
}

/// Prints and gives the time for each record, the time over serde's, and the memory over the reply's size.
fn measure(name: &str, format: Format, records: usize, width: usize) -> (f64, f64, f64) {
    let reply = reply(format, records, width);
    let (facade, serde) = (|| by_facade(format, reply.as_bytes()), || by_serde(format, reply.as_bytes()));
    assert!(facade().iter().map(Plain::from).eq(serde()) && facade().len() == records);
    let rounds: Vec<_> = (0..ROUNDS).map(|_| [time(facade), time(serde)]).collect();
    let best = |reader: usize| rounds.iter().map(|round| round[reader]).min().unwrap().as_secs_f64();
    let (each, ratio, size) = (best(0) * 1e9 / records as f64, best(0) / best(1), reply.len() as f64);
    let (megabytes, memory) = (size / 1e6, peak_memory(name, &reply) / size);
    println!("{name:6}  {width:6}  {records:7}  {megabytes:8.1}  {each:13.0}  {ratio:10.2}  {memory:17.2}");
    (each, ratio, memory)
}

fn main() -> ExitCode {
    if let [_, command, name, reader, file] = &std::env::args().collect::<Vec<_>>()[..]
        && command == "once"
    {
        once(name, reader, file);
        return ExitCode::SUCCESS;
    }
    let mut all_met = true;
    println!("format  fields  records  reply_mb  ns_per_record  over_serde  memory_over_reply");
    for (name, format) in FORMATS {
        for width in [READ, KEYS.len()] {
            let [(few, few_ratio, _), (many, ratio, memory)] =
                [10_000, 100_000].map(|records| measure(name, format, records, width));
            if !(few_ratio.max(ratio) <= 1.2 && many < few * 1.5 && memory < 3.0) {
                println!("{name} with {width} fields misses a target");
                all_met = false;
            }
        }
    }
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
