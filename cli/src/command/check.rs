use std::io::Write;

use facade_spec::Disk;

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
    let checked = load::check(&Disk, &load::locate(&Disk, &args.spec.path)?);
    let mut report = Report::of(&checked.diagnostics, &checked.sources);
    if let Some(spec) = checked.valid() {
        report.summary =
            format!("{} {}: {}, {}", spec.name, spec.version, count(spec.tools.len(), "tool"), report.summary);
    }
    report.write(args.report.format, out)?;
    Ok(Status::findings_if(checked.valid().is_none() || args.deny.is_some() && !checked.diagnostics.is_empty()))
}
