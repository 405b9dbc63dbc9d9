use std::io::Write;

use facade_spec::{Disk, lint};

use crate::load::{self, SpecPath};
use crate::report::{FormatOption, Report, count};
use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade check                           The spec in this folder
  facade check shop/facade.yaml --deny warnings --format github

It needs no compiler.";

/// Report every error and lint of a spec
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spec: SpecPath,
    /// Let lints fail the check too
    #[arg(long, value_enum, value_name = "WHAT")]
    deny: Option<Deny>,
    #[command(flatten)]
    report: FormatOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Deny {
    Warnings,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let mut checked = load::check(&Disk, &load::locate(&Disk, &args.spec.path)?);
    lint::apply(&mut checked);
    let mut report = Report::of(&checked.diagnostics, &checked.sources);
    if let Some(spec) = checked.valid() {
        let (tools, cost) = (count(spec.tools.len(), "tool"), lint::cost(spec));
        report.summary = format!("{} {}: {tools}, {}\n{cost}", spec.name, spec.version, report.summary);
        report.data.insert("tool_list".into(), serde_json::to_value(cost)?);
    }
    report.write(args.report.format, out)?;
    Ok(Status::findings_if(checked.valid().is_none() || args.deny.is_some() && !checked.diagnostics.is_empty()))
}
