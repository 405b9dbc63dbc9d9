use fastrand::Rng;

use super::*;
use crate::value::xmlrpc_request;

record!(Row {
    0 name "name": String, 1 count "count": Option<i64>, 2 price "price": Decimal, 3 weight "weight": f64,
    4 paid "paid": bool, 5 day "day": Date, 6 at "at": Timestamp, 7 status "status": Status
});

impl Row {
    fn values(&self) -> Result<Vec<Sent>> {
        Ok(vec![
            sent(self.name.get()?),
            sent(self.count.get()?),
            sent(self.price.get()?),
            sent(self.weight.get()?),
            sent(self.paid.get()?),
            sent(self.day.get()?),
            sent(self.at.get()?),
            sent(self.status.get()?),
        ])
    }
}

fn random_values(rng: &mut Rng) -> Vec<Sent> {
    let characters: Vec<_> = "aЖ <>&\"',;\n\r\t\\]".chars().collect();
    let name: String = (0..rng.usize(..8)).map(|_| characters[rng.usize(..characters.len())]).collect();
    // No zone in use here has changed its clocks since 2015, so each local time is one instant.
    let at = Timestamp::from_second(rng.i64(1_450_000_000..4_000_000_000)).unwrap();
    vec![
        sent(&format!("{name}.")),
        sent(&rng.bool().then(|| rng.i64(..))),
        sent(&Decimal::new(rng.i64(..), rng.u32(..20))),
        sent(&((rng.f64() - 0.5) * 10_f64.powi(rng.i32(-30..30)))),
        sent(&rng.bool()),
        sent(&at.to_zoned_datetime(jiff::tz::TimeZone::UTC).date()),
        sent(&at),
        sent(&if rng.bool() { Status::New } else { Status::Held }),
    ]
}

fn random_dialect(rng: &mut Rng) -> Dialect {
    const SHARED: [Option<&str>; 5] = [None, Some("epoch"), Some("epoch_ms"), Some("dotnet"), Some("rfc2822")];
    let dates = [&SHARED[..], &[Some("%d.%m.%Y"), Some("%Y%m%d"), Some("%e %b %Y"), Some("%F %T")]].concat();
    let times = [&SHARED[..], &[Some("%m/%d/%Y %I:%M:%S %p"), Some("%FT%TZ"), Some("%Y%m%d%H%M%S%z")]].concat();
    Dialect {
        charset: rng.choice([None, Some("windows-1251"), Some("koi8-r"), Some("shift_jis")]).unwrap(),
        nulls: rng.choice([None, Some(&["NULL", ""][..])]).unwrap(),
        date: rng.choice(dates).unwrap(),
        datetime: rng.choice(times).unwrap(),
        timezone: rng.choice(["UTC", "Europe/Moscow", "Pacific/Honolulu", "+05:45"]),
        decimal_comma: Some(rng.bool()),
        booleans: rng.choice([None, Some(["Да", "Нет"]), Some(["0", "1"])]).unwrap(),
    }
}

/// Writes the rows with the code that writes requests.
fn write(format: Format, rows: &[Vec<Sent>], dialect: &Dialect) -> Result<String> {
    let keyed = |row: &[Sent]| Row::SHAPE.keys.iter().copied().zip(row.to_vec()).collect::<Vec<_>>();
    let object =
        |row: &Vec<Sent>| Sent::Object(keyed(row).into_iter().map(|(key, value)| (key.into(), value)).collect());
    let objects = Sent::List(rows.iter().map(object).collect());
    Ok(match format {
        Format::Json => objects.to_json(dialect)?,
        Format::XmlRpc => xmlrpc_request("m", &list([objects]), dialect)?
            .replace("<methodName>m</methodName>", "")
            .replace("methodCall", "methodResponse"),
        Format::Xml => {
            let element =
                |key, value| template([text("<"), text(key), text(">"), value, text("</"), text(key), text(">")]);
            let row = |row: &Vec<Sent>| keyed(row).into_iter().map(|(key, value)| element(key, value)).collect();
            let rows = rows.iter().map(|values| element("row", concatenate(row(values))));
            element("rows", concatenate(rows.collect())).to_xml(dialect)?
        }
        Format::Csv | Format::Text => {
            let mut writer = ::csv::Writer::from_writer(Vec::new());
            writer.write_record(Row::SHAPE.keys).unwrap();
            for row in rows {
                writer.write_record(map(row, |value| value.spell(dialect))?).unwrap();
            }
            String::from_utf8(writer.into_inner().unwrap()).unwrap()
        }
    })
}

const FORMATS: [Format; 4] = [Format::Json, Format::Xml, Format::XmlRpc, Format::Csv];

#[test]
fn every_format_and_dialect_reads_back_what_it_writes() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let dialect = random_dialect(rng);
        let rows: Vec<_> = (0..rng.usize(..4)).map(|_| random_values(rng)).collect();
        for format in FORMATS {
            let written = write(format, &rows, &dialect).unwrap();
            let read = in_dialect::<Vec<Row>>(format, &written, &dialect).and_then(|rows| map(&rows, Row::values));
            // `Debug` shows a decimal's scale, which `==` ignores.
            assert_eq!(format!("{read:?}"), format!("Ok({rows:?})"), "seed {seed}, {dialect:?}: {written}");
        }
    }
}

#[test]
fn a_damaged_reply_never_panics_and_is_json_only_if_another_parser_agrees() {
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let (rows, dialect) = ([random_values(rng), random_values(rng)], random_dialect(rng));
        for format in FORMATS {
            let mut bytes = dialect.encode(&write(format, &rows, &dialect).unwrap()).unwrap().into_owned();
            for _ in 0..rng.usize(1..3) {
                let (from, to) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
                let copied = bytes[from..bytes.len().min(from + rng.usize(..12))].to_vec();
                bytes.splice(to..bytes.len().min(to + rng.usize(..12)), copied);
            }
            let reply = Body { dialect: &dialect, ..body(format, &bytes) };
            let (typed, _) = (reply.read::<Vec<Row>>(), reply.lenient::<Vec<Map<Vec<Option<String>>>>>());
            if format == Format::Json && dialect.charset.is_none() {
                let valid = str::from_utf8(&bytes)
                    .is_ok_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok());
                assert_eq!(reply.check().is_ok(), valid, "seed {seed}");
                assert!(valid || typed.is_err(), "seed {seed}");
            }
        }
    }
}
