use std::io::Write;
use std::path::{Path, PathBuf};

use anstyle::AnsiColor;
use anyhow::bail;
use facade_spec::diff::{Change, Class, Diff};
use facade_spec::files::spec_file;
use facade_spec::ir::Spec;
use facade_spec::{Disk, Files, Sources, markdown};
use serde_json::json;

use crate::git::Commit;
use crate::report::{Finding, Format, FormatOption, Level, Place, Report, paint};
use crate::{Result, Status, load};

const EXAMPLES: &str = "\
Examples:
  facade diff old.yaml new.yaml
  facade diff shop --against origin/main --format markdown
  facade diff --against HEAD --deny sensitive

A breaking change is a finding, unless the major version has risen. It needs no compiler.";

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;

/// Classify the changes between two specs: breaking, sensitive or compatible
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "facade diff [OPTIONS] OLD NEW\n       facade diff [OPTIONS] [SPEC] --against GIT_REF")]
pub struct Args {
    /// The old and the new spec; with --against, the one spec. Each is a file, or a folder with facade.yaml
    #[arg(value_name = "SPEC", num_args = 0..=2, value_hint = clap::ValueHint::AnyPath)]
    specs: Vec<PathBuf>,
    /// Compare the spec with itself as it was at this commit
    #[arg(long, value_name = "GIT_REF")]
    against: Option<String>,
    /// Let sensitive changes be findings too
    #[arg(long, value_enum, value_name = "WHAT")]
    deny: Option<Deny>,
    #[command(flatten)]
    report: FormatOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Deny {
    Sensitive,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let format = args.report.format;
    let new_path = match (&args.specs[..], &args.against) {
        ([], Some(_)) => Path::new("."),
        ([path], Some(_)) | ([_, path], None) => path,
        _ => bail!("give two specs, `facade diff OLD NEW`, or one and a commit, `facade diff SPEC --against GIT_REF`"),
    };
    let new = load::valid(&Disk, new_path, format, out)?;
    let mut note = None;
    let old = match &args.against {
        None => old_spec(&Disk, &load::locate(&Disk, &args.specs[0])?, "")?,
        Some(reference) => {
            let commit = Commit::open(&new.file, reference)?;
            let file = spec_file(&commit, new_path);
            if commit.has(&file) {
                old_spec(&commit, &file, &format!(" at {reference}"))?
            } else {
                note = Some(format!("{} is new since {reference}, so all of it is shown.", new.file.display()));
                let Spec { name, version, description, .. } = &new.spec;
                Spec {
                    name: name.clone(),
                    version: version.clone(),
                    description: description.clone(),
                    ..Spec::default()
                }
            }
        }
    };
    let diff = Diff::between(&old, &new.spec);
    let verdict =
        Verdict { denies_sensitive: args.deny.is_some(), diff, note, old: &old, new: &new.spec, sources: &new.sources };
    match format {
        Format::Text => writeln!(out, "{}", verdict.text())?,
        Format::Markdown => writeln!(out, "{}", verdict.markdown())?,
        Format::Json => writeln!(out, "{:#}", verdict.json())?,
        Format::Github => verdict.annotations().write(format, out)?,
    }
    Ok(Status::findings_if(verdict.fails()))
}

fn old_spec(files: &dyn Files, file: &Path, when: &str) -> Result<Spec> {
    let checked = load::check(files, file);
    if checked.valid().is_none() {
        let errors = checked.render(false);
        bail!(
            "the old spec, {}{when}, does not pass `facade check`, so it has no contract to compare with:\n\n{}",
            file.display(),
            errors.trim_end()
        );
    }
    Ok(checked.spec)
}

struct Verdict<'a> {
    diff: Diff,
    denies_sensitive: bool,
    note: Option<String>,
    old: &'a Spec,
    new: &'a Spec,
    sources: &'a Sources,
}

impl Verdict<'_> {
    fn fails(&self) -> bool {
        self.diff.breaks() || self.denies_sensitive && self.diff.count(Class::Sensitive) > 0
    }

    fn of_class(&self, class: Class) -> impl Iterator<Item = &Change> {
        self.diff.changes.iter().filter(move |change| change.rule.class() == class)
    }

    fn summary(&self) -> String {
        let (name, old, new) = (&self.new.name, &self.old.version, &self.new.version);
        let counts = Class::ALL.map(|class| format!("{} {}", self.diff.count(class), class.word())).join(", ");
        let counts = if self.diff.changes.is_empty() { "no changes" } else { &counts };
        let advice = match (self.diff.count(Class::Breaking), self.diff.is_new_major) {
            (0, _) => None,
            (_, true) => Some("The new major version allows the breaking changes."),
            (_, false) => Some("Callers would break: undo that, or raise the major version."),
        };
        let denied =
            (self.denies_sensitive && self.diff.count(Class::Sensitive) > 0).then_some("Sensitive changes are denied.");
        let versions = if old.text == new.text { new.to_string() } else { format!("{old} to {new}") };
        let first = format!("{name} {versions}: {counts}.");
        [first.as_str()]
            .into_iter()
            .chain(self.note.as_deref())
            .chain(advice)
            .chain(denied)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn text(&self) -> String {
        let changes = self.diff.changes.iter().map(|change| {
            let class = change.rule.class();
            let color = match class {
                Class::Breaking => AnsiColor::Red,
                Class::Sensitive => AnsiColor::Yellow,
                Class::Compatible => AnsiColor::Green,
            };
            let title = paint(color, format_args!("{}[{}]", class.word(), change.rule.id()));
            let why = if class == Class::Compatible { String::new() } else { format!("\n  = {}", change.rule.why()) };
            format!("{title}: {}\n  --> {}{why}\n\n", sentence(change), self.sources.place(change.span))
        });
        changes.chain([self.summary()]).collect()
    }

    fn markdown(&self) -> String {
        let mut comment =
            format!("### Contract of {}\n\n{}\n", markdown::text(&self.new.name), markdown::text(&self.summary()));
        let mut left_out = 0;
        for class in Class::ALL.into_iter().filter(|class| self.diff.count(*class) > 0) {
            let is_folded = class == Class::Compatible;
            let heading = format!("{} {}", self.diff.count(class), class.word());
            comment += &if is_folded {
                format!("\n<details><summary>{heading}</summary>\n")
            } else {
                format!("\n#### {heading}\n")
            };
            comment += "\n| Tool | Change | Why it matters |\n| --- | --- | --- |\n";
            for change in self.of_class(class) {
                if comment.len() > LONGEST_COMMENT {
                    left_out += 1;
                    continue;
                }
                let tool = change.tool.as_deref().map(markdown::code).unwrap_or_default();
                let (what, rule) = (markdown::message(&change.message), change.rule);
                comment += &format!("| {tool} | {what} | {} `{}` |\n", rule.why(), rule.id());
            }
            comment += if is_folded { "\n</details>\n" } else { "" };
        }
        if left_out > 0 {
            comment += &format!("\n{left_out} more do not fit a comment; `facade diff` prints them all.\n");
        }
        comment.trim_end().to_owned()
    }

    fn json(&self) -> serde_json::Value {
        let changes = self.diff.changes.iter().map(|Change { rule, tool, message, span }| {
            let Place { file, line, column } = Place::of(self.sources, *span);
            json!({
                "class": rule.class(), "rule": rule.id(), "tool": tool, "message": message, "why": rule.why(),
                "file": file, "line": line, "column": column,
            })
        });
        json!({
            "old_version": self.old.version.as_str(),
            "new_version": self.new.version.as_str(),
            "new_major": self.diff.is_new_major,
            "passes": !self.fails(),
            "changes": changes.collect::<Vec<_>>(),
            "summary": self.summary(),
        })
    }

    fn annotations(&self) -> Report {
        let findings = self.diff.changes.iter().map(|change| {
            let class = change.rule.class();
            let level = match class {
                Class::Breaking if self.diff.breaks() => Level::Error,
                Class::Sensitive if self.denies_sensitive => Level::Error,
                Class::Breaking | Class::Sensitive => Level::Warning,
                Class::Compatible => Level::Notice,
            };
            let finding = Finding::new(level, format!("{} ({})", change.rule.id(), class.word()), sentence(change));
            finding.at(self.sources, change.span).hint(change.rule.why())
        });
        Report::new(findings.collect(), self.summary())
    }
}

fn sentence(change: &Change) -> String {
    match &change.tool {
        Some(tool) => format!("{}: {}", tool.escape_debug(), change.message),
        None => change.message.clone(),
    }
}
