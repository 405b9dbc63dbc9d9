use std::io::Write;
use std::path::Path;

use anyhow::{anyhow, bail};
use facade_runtime::journal::{Journal, Report, Resolution, State};

use crate::report::{self, Finding, Format, FormatOption, Level, printable};
use crate::{Result, Status, dot_env};

const EXAMPLES: &str = "\
Examples:
  facade journal list
  facade journal list --all --tool create_preview --store postgres://facade@localhost/facade
  facade journal show 7c1e-first-key
  facade journal resolve 3f9a6c1e --happened";

/// So much of an id is shown in a list, and so little is enough to name an entry.
const SHORT_ID: usize = 8;

/// See writes whose outcome is unknown, and record that one did or did not happen
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// sqlite:PATH or postgres://... [default: FACADE_STORE, also from ./.env; or else SQLite in the data folder]
    #[arg(long, global = true, value_name = "URL")]
    store: Option<String>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the unresolved entries. The exit status is 1 if one needs attention
    List {
        /// Also the finished ones
        #[arg(long)]
        all: bool,
        /// Only those of this spec
        #[arg(long, value_name = "NAME")]
        server: Option<String>,
        /// Only those of this tool
        #[arg(long, value_name = "NAME")]
        tool: Option<String>,
        /// Only those of this caller
        #[arg(long, value_name = "ID")]
        caller: Option<String>,
        #[command(flatten)]
        format: FormatOption,
    },
    /// Show one entry, with its arguments and its result
    Show {
        /// Its id or the start of it, its idempotency key, its intent or a correlation id
        entry: String,
        #[command(flatten)]
        format: FormatOption,
    },
    /// Record what you have found out at the upstream
    Resolve {
        /// Its id or the start of it, its idempotency key, its intent or a correlation id
        entry: String,
        #[command(flatten)]
        verdict: Verdict,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Verdict {
    /// The write took effect, so it is never sent again
    #[arg(long)]
    happened: bool,
    /// It did not, and is no longer on its way, so a repeat sends it
    #[arg(long)]
    did_not_happen: bool,
    /// The remaining writes of a partial entry are not wanted, so the entry may expire
    #[arg(long)]
    close: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let store = match args.store {
        None => dot_env::value(&dot_env::additions(Path::new("."))?, "FACADE_STORE"),
        given => given,
    };
    let journal = Journal::open(store.as_deref())?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(act(&journal, args.action, out))
}

async fn act(journal: &Journal, action: Action, out: &mut dyn Write) -> Result<Status> {
    match action {
        Action::List { all, server, tool, caller, format } => {
            let wanted = |entry: &Report| {
                [(&server, &entry.server), (&tool, &entry.tool), (&caller, &entry.caller)]
                    .iter()
                    .all(|(wanted, value)| wanted.as_ref().is_none_or(|wanted| wanted == *value))
            };
            let entries = journal.list(all, wanted).await?;
            list(&entries, all, format.format, out)?;
            return Ok(Status::findings_if(entries.iter().any(needs_attention)));
        }
        Action::Show { entry, format } => show(&find(journal, &entry).await?, format.format, out)?,
        Action::Resolve { entry, verdict } => {
            let resolution = match verdict {
                Verdict { happened: true, .. } => Resolution::Happened,
                Verdict { did_not_happen: true, .. } => Resolution::DidNotHappen,
                Verdict { .. } => Resolution::Close,
            };
            let entry = find(journal, &entry).await?;
            let next = match (journal.resolve(&entry.id, resolution).await?, resolution) {
                (_, Resolution::Close) => "is closed, and will expire",
                (State::NotStarted, _) => "is removed: a repeat with its key sends the write",
                (State::Partial, _) => "is partial: a repeat with its key makes the remaining writes",
                _ => "is done: a repeat with its key sends nothing",
            };
            writeln!(out, "The entry {} {next}.", entry.id)?;
        }
    }
    Ok(Status::Fine)
}

fn needs_attention(entry: &Report) -> bool {
    entry.state != State::InProgress && entry.expires.is_none()
}

async fn find(journal: &Journal, name: &str) -> Result<Report> {
    if let Some(entry) = journal.show(name).await? {
        return Ok(entry);
    }
    let is_named = |entry: &Report| {
        [&entry.key, &entry.intent, &entry.correlation_id].iter().any(|own| *own == name)
            || (name.len() >= SHORT_ID && entry.id.starts_with(name))
    };
    let mut found = journal.list(true, is_named).await?;
    if found.len() > 1 {
        bail!("{} match {name:?}. Name one by its id:\n{}", entries(found.len()), table(&found));
    }
    found.pop().ok_or_else(|| anyhow!("no entry in {journal} matches {name:?}"))
}

fn entries(number: usize) -> String {
    format!("{number} {}", if number == 1 { "entry" } else { "entries" })
}

fn list(found: &[Report], all: bool, format: Format, out: &mut dyn Write) -> Result<()> {
    let summary = format!("{}{}", entries(found.len()), if all { "" } else { " unresolved" });
    match format {
        Format::Json => writeln!(out, "{:#}", serde_json::json!({ "entries": found }))?,
        Format::Text if !found.is_empty() => writeln!(out, "{}\n\n{summary}", table(found))?,
        _ => report::Report::new(found.iter().map(finding).collect(), summary).write(format, out)?,
    }
    Ok(())
}

fn finding(entry: &Report) -> Finding {
    let level = if needs_attention(entry) { Level::Warning } else { Level::Notice };
    let Report { id, server, tool, caller, key, started, .. } = entry;
    Finding::new(
        level,
        entry.state.to_string(),
        format!("{id}: {server} {tool}, by {caller:?} with {key:?}, at {started:.0}"),
    )
}

/// Keys and callers' ids come from clients, and must not forge a row.
fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', "\\t")
}

fn table(found: &[Report]) -> String {
    let head = ["ID", "STATE", "STARTED", "SERVER", "TOOL", "CALLER", "KEY"].map(str::to_owned);
    let row = |entry: &Report| {
        let (id, started) = (entry.id.get(..SHORT_ID).unwrap_or(&entry.id), format!("{:.0}", entry.started));
        [id, &entry.state.to_string(), &started, &entry.server, &entry.tool, &entry.caller, &entry.key].map(one_line)
    };
    let rows: Vec<_> = [head].into_iter().chain(found.iter().map(row)).collect();
    let widths: [usize; 7] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; 7]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn show(entry: &Report, format: Format, out: &mut dyn Write) -> Result<()> {
    let fields = serde_json::to_value(entry)?;
    let line = |(name, value): (&String, &serde_json::Value)| match value.as_str() {
        Some(text) => format!("{name:15} {}", one_line(text)),
        None => format!("{name:15} {}", one_line(&value.to_string())),
    };
    let lines = fields.as_object().into_iter().flatten().map(line);
    match format {
        Format::Json => writeln!(out, "{fields:#}")?,
        Format::Text => writeln!(out, "{}", lines.collect::<Vec<_>>().join("\n"))?,
        _ => report::Report::new(vec![lines.fold(finding(entry), Finding::hint)], "").write(format, out)?,
    }
    Ok(())
}
