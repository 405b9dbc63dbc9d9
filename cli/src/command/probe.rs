use std::io::Write;

use anyhow::bail;
use facade_spec::diagnostic::nearest;
use facade_spec::ir::{Effect, Tool};

use crate::launch::{self, Launch};
use crate::load::{self, SpecPath};
use crate::mcp::Client;
use crate::probe::Probe;
use crate::report::{FormatOption, Level};
use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade probe                            Every read tool of the spec in this folder
  facade probe shop --tool get_order --caller '{\"sub\": \"probe\", \"scope\": \"orders.read\"}'

Arguments come from the `examples` of each input. It reports a field that is never there, a value of
another type, and an unknown code. It calls no tool that writes, and prints no value of a reply.";

/// Call the read tools on the live API, and report where its replies have drifted from the spec
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spec: SpecPath,
    /// Call only this tool; may be repeated
    #[arg(long, value_name = "NAME")]
    tool: Vec<String>,
    #[command(flatten)]
    launch: launch::Options,
    #[command(flatten)]
    report: FormatOption,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let mut loaded = load::valid(&facade_spec::Disk, &args.spec.path, args.report.format, out)?;
    let only_reads = |tool: &&Tool| tool.effect == Effect::Read && tool.handler().is_some();
    for name in &args.tool {
        let names = || loaded.spec.tools.iter().filter(only_reads).map(|tool| tool.name.as_str());
        if !names().any(|known| known == name) {
            let hint = nearest(name, names()).map(|near| format!("; did you mean `{near}`?"));
            bail!("the spec has no read tool `{name}`{}", hint.unwrap_or_default());
        }
    }

    let launch = Launch::new(&mut loaded, &args.launch)?;
    let counts = tempfile::NamedTempFile::new()?;
    let mut server = launch.command();
    server.env_remove("FACADE_HTTP").env("FACADE_DRIFT_FILE", counts.path());
    let client = Client::start(server)?;

    let mut probe = Probe::new(&loaded, &client, counts.reopen()?);
    for tool in loaded.spec.tools.iter().filter(only_reads) {
        if args.tool.is_empty() || args.tool.iter().any(|name| tool.name.as_str() == name) {
            probe.tool(tool)?;
        }
    }
    let report = probe.report();
    report.write(args.report.format, out)?;
    Ok(Status::findings_if(report.findings.iter().any(|finding| finding.level != Level::Notice)))
}
