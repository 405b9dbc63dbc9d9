use std::io::Write;
use std::path::Path;

use anyhow::bail;
use facade_spec::document::Caching;
use facade_spec::impact::{self, Impact, Named, Refusal, State, Upgrade};
use facade_spec::{Diagnostic, Disk};
use serde_json::json;

use crate::load::{self, SpecPath};
use crate::report::{Finding, FormatOption, Report};
use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade impact shop --openapi erp=erp-2.0.yaml
  facade impact shop --wsdl books=books-new.wsdl --deny changed
  facade impact shop --sample get_order.order=order.json

A tool that would break is a finding. It needs no compiler.";

/// Show which tools a new version of the legacy API breaks or changes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("new").required(true).multiple(true))]
pub struct Args {
    #[command(flatten)]
    spec: SpecPath,
    /// An upstream's new API document
    #[arg(long, value_name = "UPSTREAM=FILE", group = "new")]
    openapi: Vec<String>,
    /// An upstream's new WSDL
    #[arg(long, value_name = "UPSTREAM=FILE", group = "new")]
    wsdl: Vec<String>,
    /// A call's reply from the new version: JSON, XML or CSV
    #[arg(long, value_name = "TOOL.CALL=FILE", group = "new")]
    sample: Vec<String>,
    /// Let changed tools be findings too
    #[arg(long, value_enum, value_name = "WHAT")]
    deny: Option<Deny>,
    #[command(flatten)]
    report: FormatOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Deny {
    Changed,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let upgrade =
        Upgrade { documents: named(&args.openapi)?, wsdls: named(&args.wsdl)?, samples: named(&args.sample)? };
    let format = args.report.format;
    let impact = match impact::assess(&Caching::new(Disk), &load::locate(&Disk, &args.spec.path)?, &upgrade) {
        Ok(impact) => impact,
        Err(Refusal::UnknownName(advice)) => bail!(advice),
        Err(Refusal::Errors(checked)) => {
            return load::refuse_errors(&checked.diagnostics, &checked.sources, format, out).map(|()| Status::Findings);
        }
    };
    report(&impact).write(format, out)?;
    let denied = if args.deny.is_some() { State::Changed } else { State::Broken };
    Ok(Status::findings_if(impact.tools.iter().any(|tool| tool.state() <= denied)))
}

fn named(arguments: &[String]) -> Result<Vec<Named>> {
    let parse = |argument: &String| {
        let parts = argument.split_once('=').filter(|_| !Path::new(argument).is_file());
        let (name, file) = parts.map_or((None, argument.as_str()), |(name, file)| (Some(name.to_owned()), file));
        if Path::new(file).exists() { Ok((name, file.into())) } else { bail!("there is no file {file}") }
    };
    arguments.iter().map(parse).collect()
}

fn word(state: State) -> &'static str {
    match state {
        State::Broken => "broken",
        State::Changed => "changed",
        State::Untouched => "untouched",
    }
}

fn report(impact: &Impact) -> Report {
    let mut report = Report::default();
    let mut tools = Vec::new();
    for tool in &impact.tools {
        let finding = |cause: &Diagnostic| {
            Finding::of(
                &Diagnostic { message: format!("{}: {}", tool.name, cause.message), ..cause.clone() },
                &impact.sources,
            )
        };
        let causes: Vec<_> = tool.causes.iter().map(finding).collect();
        tools.push(json!({ "name": tool.name, "state": word(tool.state()), "causes": causes }));
        report.findings.extend(causes);
    }
    let line = |state| {
        let names: Vec<_> = impact.tools.iter().filter(|tool| tool.state() == state).map(|tool| &*tool.name).collect();
        format!("{} {}{}{}", names.len(), word(state), if names.is_empty() { "" } else { ": " }, names.join(", "))
    };
    report.summary = [State::Broken, State::Changed, State::Untouched].map(line).join("\n");
    report.data.insert("tools".into(), tools.into());
    report
}
