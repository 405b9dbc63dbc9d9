//! Calls read tools, and turns what the server's reader counted into findings.
//!
//! The server does the reading, by its usual rules, and writes down only names from the spec and counts. So no value
//! of a reply comes here but a tool's result, of which only `unavailable` is looked at.

mod examples;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::read_to_string;

use facade_spec::Span;
use facade_spec::ir::Tool;
use facade_spec::provenance::Provenance;
use serde::Deserialize;
use serde_json::Value;

use crate::Result;
use crate::load::Loaded;
use crate::mcp::{Answer, Client};
use crate::report::{Finding, Level, Report, count};

/// A line of `FACADE_DRIFT_FILE`.
#[derive(Deserialize)]
struct Observation {
    #[serde(rename = "type")]
    of: Option<String>,
    key: Option<String>,
    #[serde(flatten)]
    seen: Seen,
    count: usize,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(tag = "seen", rename_all = "snake_case")]
enum Seen {
    Record,
    Key,
    Missing,
    Misfit { expected: String, found: String },
    UnknownCode,
    Failure { cause: String },
}

/// What all calls have shown of one field, or of one tool's replies as a whole.
struct Subject {
    name: String,
    /// The first place that reads it.
    span: Span,
    tools: BTreeSet<String>,
    counts: BTreeMap<Seen, usize>,
}

pub struct Probe<'a> {
    loaded: &'a Loaded,
    client: &'a Client,
    counts: File,
    /// By the place where each is declared, since two types may have one name.
    subjects: BTreeMap<(Span, String), Subject>,
    findings: Vec<Finding>,
    called: usize,
    calls: usize,
    skipped: usize,
}

impl<'a> Probe<'a> {
    /// `counts` is the server's `FACADE_DRIFT_FILE`.
    pub fn new(loaded: &'a Loaded, client: &'a Client, counts: File) -> Self {
        let (subjects, findings) = Default::default();
        Self { loaded, client, counts, subjects, findings, called: 0, calls: 0, skipped: 0 }
    }

    pub fn tool(&mut self, tool: &Tool) -> Result<()> {
        let Loaded { spec, sources, .. } = self.loaded;
        let calls = match examples::arguments(&spec.types, tool.input) {
            Ok(calls) => calls,
            Err(input) => {
                let message = format!("`{}` was not called: its input `{}` has no `examples`", tool.name, input.name);
                self.findings.push(Finding::new(Level::Notice, "no-examples", message).at(sources, input.name.span));
                self.skipped += 1;
                return Ok(());
            }
        };
        self.called += 1;
        let provenance = Provenance::of(spec, tool);
        for arguments in calls {
            let answer = self.client.call(tool.name.as_str(), arguments.clone())?;
            self.calls += 1;
            let mut explained = false;
            for line in read_to_string(&self.counts)?.lines() {
                let observation: Observation = serde_json::from_str(line)?;
                explained |= matches!(observation.seen, Seen::Missing | Seen::Misfit { .. } | Seen::Failure { .. });
                self.add(tool, &provenance, observation);
            }
            if !(explained && answer.error()["code"] == "upstream_error") {
                let finding = unanswered(tool, &arguments, &answer);
                self.findings.extend(finding.map(|finding| finding.at(sources, tool.name.span)));
            }
        }
        Ok(())
    }

    fn add(&mut self, tool: &Tool, provenance: &Provenance<'_>, Observation { of, key, seen, count }: Observation) {
        let types = &self.loaded.spec.types;
        let read = provenance.reads.iter().find(|read| {
            Some(&types[read.record].name) == of.as_ref() && Some(read.field.name.as_str()) == key.as_deref()
        });
        let name = match (of, key) {
            (Some(of), Some(key)) => format!("`{of}.{key}`"),
            (Some(enumeration), None) => format!("a value converted to `{enumeration}`"),
            _ => format!("a reply to `{}`", tool.name),
        };
        let (declared, span) = read.map_or((tool.name.span, tool.name.span), |read| (read.field.name.span, read.span));
        let new = || Subject { name: name.clone(), span, tools: BTreeSet::new(), counts: BTreeMap::new() };
        let subject = self.subjects.entry((declared, name.clone())).or_insert_with(new);
        subject.tools.insert(format!("`{}`", tool.name));
        *subject.counts.entry(seen).or_default() += count;
    }

    pub fn report(mut self) -> Report {
        for subject in self.subjects.values() {
            let tools = format!("read by {}", Vec::from_iter(subject.tools.iter().cloned()).join(", "));
            let placed = |finding: Finding| finding.at(&self.loaded.sources, subject.span).hint(&tools);
            self.findings.extend(subject.findings().map(placed));
        }
        if self.called == 0 {
            self.findings.push(Finding::new(Level::Warning, "nothing-probed", "no tool could be called"));
        }
        self.findings.sort_by_key(|finding| finding.level);
        let found = self.findings.iter().filter(|finding| finding.level != Level::Notice).count();
        let fields = self.subjects.values().filter(|subject| subject.counts.contains_key(&Seen::Record)).count();
        let skipped = if self.skipped > 0 { format!(", {} skipped", self.skipped) } else { String::new() };
        let (tools, calls, fields) = (count(self.called, "tool"), count(self.calls, "call"), count(fields, "field"));
        let summary = format!("Probed {tools}{skipped}: {calls}, {fields} looked for, {}", count(found, "finding"));
        let mut report = Report::new(self.findings, summary);
        let figures = [("tools", self.called), ("skipped", self.skipped), ("calls", self.calls)];
        report.data.extend(figures.map(|(name, figure)| (name.to_owned(), figure.into())));
        report
    }
}

impl Subject {
    fn findings(&self) -> impl Iterator<Item = Finding> {
        let (name, has) = (&self.name, |seen| self.counts.contains_key(&seen));
        let records = self.counts.get(&Seen::Record).map(|records| count(*records, "record"));
        self.counts.iter().filter_map(move |(seen, times)| {
            let share = records.as_ref().map_or_else(|| count(*times, "time"), |all| format!("in {times} of {all}"));
            Some(match seen {
                Seen::Record if !has(Seen::Key) => {
                    let level = if has(Seen::Missing) { Level::Error } else { Level::Warning };
                    let message = format!("{name} is never there ({} seen)", count(*times, "record"));
                    Finding::new(level, "missing-field", message).hint("it may have been renamed or removed")
                }
                Seen::Missing if has(Seen::Key) => {
                    Finding::new(Level::Error, "missing-field", format!("{name} is missing ({share})"))
                        .hint("if it can be, add `?` to its type")
                }
                Seen::Misfit { expected, found } => {
                    let code = if found == "an unknown code" { "unknown-code" } else { "other-type" };
                    Finding::new(Level::Error, code, format!("{name}: expected {expected}, found {found} ({share})"))
                }
                Seen::UnknownCode => {
                    let message = format!("{name} has an unknown code, which falls to `otherwise` ({share})");
                    Finding::new(Level::Warning, "unknown-code", message)
                }
                Seen::Failure { cause } => Finding::new(Level::Error, "unreadable", format!("{name} fails: {cause}")),
                Seen::Record | Seen::Key | Seen::Missing => return None,
            })
        })
    }
}

/// For a call that gave an error, or only part of an answer. An error's `details` come from a reply, and are not shown.
fn unanswered(tool: &Tool, arguments: &Value, answer: &Answer) -> Option<Finding> {
    let call = format!("`{}` with {arguments}", tool.name);
    let trace = format!("`facade call {} ... --trace` shows its requests and replies", tool.name);
    if !answer.is_error() {
        let partial = tool.handler()?.outputs.iter().any(|output| !output.partial.is_empty());
        let lacking = answer.result()["unavailable"].as_array().filter(|names| partial && !names.is_empty())?;
        let message = format!("{call} could not give {}", Value::from(lacking.clone()));
        return Some(Finding::new(Level::Warning, "partial-answer", message).hint(trace));
    }
    let text = |key| answer.error()[key].as_str().unwrap_or_default();
    let (level, hint) = match text("code") {
        "unauthenticated" | "forbidden" => (Level::Warning, "name a caller who may see it, with `--caller`"),
        "invalid_input" | "not_found" | "rejected" => (Level::Warning, "its inputs' `examples` may be out of date"),
        _ => (Level::Error, trace.as_str()),
    };
    Some(Finding::new(level, "failed-call", format!("{call} gave `{}`: {}", text("code"), text("message"))).hint(hint))
}
