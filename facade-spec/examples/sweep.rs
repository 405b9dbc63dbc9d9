//! Drafts and checks every operation of every API document in a folder, and prints a table by document.
//!
//! `sweep FOLDER OUT` also writes `OUT/reads` and `OUT/writes`: two specs with a seeded sample of the drafts each.
//! `.ci/long/sweep.sh` runs it, and compiles those.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use facade_spec::document::{Caching, Document, Kind, Objects, Route, Schema};
use facade_spec::draft::{self, Drafted, Wish};
use facade_spec::files::Overlay;
use facade_spec::ir::Effect;
use facade_spec::provenance::Provenance;
use facade_spec::{Checked, Code, Disk, Files, Sources};

const SAMPLED: usize = 200;
const SEED: u64 = 1;
const HEADING: &str = "facade: 1\nname: sweep\nversion: 1.0.0\n";
/// With a second upstream, each drafted call names its own, as it must when the specs are joined.
const SPARE: &str = "  spare: { url: https://spare.example }\n";

#[derive(Default)]
struct Tally {
    drafted: usize,
    /// By the kind of operation.
    refused: BTreeMap<&'static str, usize>,
    failed: usize,
    /// Drafts that output no field, though the document describes some.
    empty: usize,
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(|path| std::path::absolute(path).unwrap()).collect();
    let [folder, out] = &arguments[..] else { panic!("usage: sweep FOLDER OUT") };
    let pattern = format!("{}/**/*", glob::Pattern::escape(&folder.to_string_lossy()));
    let is_data = |path: &PathBuf| {
        path.extension().is_some_and(|kind| ["json", "yaml", "yml"].iter().any(|known| kind == *known))
    };
    let (disk, mut total, mut drafts) = (Caching::new(Disk), Tally::default(), [Vec::new(), Vec::new()]);
    println!(
        "| Document | Operations | Drafted | Refused | Failed | No field |\n| --- | --- | --- | --- | --- | --- |"
    );
    for path in glob::glob(&pattern).unwrap().flatten().filter(is_data) {
        let mut sources = Sources::default();
        let Ok(mut document) = Document::open(&Disk, &mut sources, &path, None) else { continue };
        let mut tally = Tally::default();
        for route in document.reader(&Disk, &mut sources).routes() {
            let operation = route.to_string();
            let drafted = add(&disk, &spec(&path, 0), &operation, None);
            let has_fields = describes_fields(&mut document, &mut sources, route);
            tally.count(&drafted, has_fields, &format!("{}: {operation}", path.display()));
            let effect = drafted.map(|drafted| drafted.checked.spec.tools[0].effect);
            effect
                .into_iter()
                .for_each(|effect| drafts[usize::from(effect != Effect::Read)].push((path.clone(), operation.clone())));
        }
        tally.print(&path.strip_prefix(folder).unwrap().to_string_lossy());
        total.add(tally);
    }
    total.print("All");
    for (name, drafts) in ["reads", "writes"].into_iter().zip(drafts) {
        write_sample(&disk, &out.join(name), fastrand::Rng::with_seed(SEED).choose_multiple(drafts, SAMPLED));
    }
    ExitCode::from(u8::from(total.failed + total.empty > 0 || total.drafted == 0))
}

fn spec(document: &Path, number: usize) -> String {
    let path = serde_json::Value::from(document.to_string_lossy());
    let settings = format!("    url: https://api.example\n    auth: {{ bearer: secret }}\n    openapi: {path}\n");
    format!("{HEADING}upstreams:\n{SPARE}  api{number}:\n{settings}")
}

fn add(disk: &dyn Files, spec: &str, operation: &str, number: Option<(usize, &str)>) -> Result<Drafted, Box<Checked>> {
    let upstream = format!("api{}", number.unwrap_or_default().0);
    let wish = Wish { operation, upstream: Some(&upstream), name: number.map(|(_, name)| name), ..Wish::default() };
    draft::add(&Overlay { over: &vec![("facade.yaml", spec)], under: disk }, "facade.yaml".as_ref(), wish)
}

fn describes_fields(document: &mut Document, sources: &mut Sources, route: Route) -> bool {
    fn has_fields(schema: &Schema, objects: &Objects) -> bool {
        match schema.read_as() {
            Kind::List(item) | Kind::Map(item) => has_fields(item, objects),
            Kind::Object(id) => objects[*id].properties.iter().any(|property| property.is_in_replies()),
            _ => false,
        }
    }
    let mut reader = document.reader(&Disk, sources);
    let replies = reader.operation(route).and_then(|operation| reader.replies(&operation)).unwrap_or_default();
    replies.first().is_some_and(|reply| has_fields(&reply.schema, &document.objects))
}

/// One spec, with an included file for each document.
fn write_sample(disk: &dyn Files, folder: &Path, mut sample: Vec<(PathBuf, String)>) {
    sample.sort();
    std::fs::create_dir_all(folder.join("parts")).unwrap();
    std::fs::write(folder.join("facade.yaml"), format!("{HEADING}include: parts/*.yaml\n")).unwrap();
    for (number, operations) in sample.chunk_by(|one, other| one.0 == other.0).enumerate() {
        let mut text = spec(&operations[0].0, number);
        for (position, (_, operation)) in operations.iter().enumerate() {
            let drafted = add(disk, &text, operation, Some((number, &format!("tool_{number}_{position}"))));
            let files = drafted.unwrap_or_else(|checked| panic!("{operation}: {}", checked.render(false))).files;
            text = String::from_utf8(files[0].1.clone()).unwrap();
        }
        std::fs::write(folder.join(format!("parts/{number}.yaml")), text.replace(HEADING, "").replace(SPARE, ""))
            .unwrap();
    }
}

impl Tally {
    fn count(&mut self, drafted: &Result<Drafted, Box<Checked>>, has_fields: bool, operation: &str) {
        let reasons = ["binary", "multipart", "HEAD", "OPTIONS"];
        match drafted {
            Ok(Drafted { checked: Checked { spec, .. }, .. }) => {
                self.drafted += 1;
                if has_fields
                    && Provenance::of(spec, &spec.tools[0]).leaving().all(|origin| origin.field_name().is_none())
                {
                    self.empty += 1;
                    eprintln!("{operation} outputs no field");
                }
            }
            Err(checked) => {
                let refusal = checked.diagnostics.iter().find(|fault| fault.code == Code::NotDrafted);
                match refusal.and_then(|refusal| reasons.into_iter().find(|reason| refusal.message.contains(reason))) {
                    Some(reason) => *self.refused.entry(reason).or_default() += 1,
                    None => {
                        self.failed += 1;
                        eprintln!("{operation} fails:\n{}", checked.render(false));
                    }
                }
            }
        }
    }

    fn add(&mut self, more: Self) {
        self.drafted += more.drafted;
        self.failed += more.failed;
        self.empty += more.empty;
        more.refused.into_iter().for_each(|(reason, count)| *self.refused.entry(reason).or_default() += count);
    }

    fn print(&self, name: &str) {
        let Self { drafted, refused, failed, empty } = self;
        let all = drafted + failed + refused.values().sum::<usize>();
        let reasons: Vec<_> = refused.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        let reasons = if reasons.is_empty() { "0".into() } else { reasons.join(", ") };
        println!("| {name} | {all} | {drafted} | {reasons} | {failed} | {empty} |");
    }
}
