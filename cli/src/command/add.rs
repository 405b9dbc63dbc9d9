use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, bail};
use facade_spec::document::Caching;
use facade_spec::draft::{self, Drafted, Wish};
use facade_spec::{Checked, Disk};

use crate::report::{Format, Report};
use crate::{Result, Status, load};

const EXAMPLES: &str = "\
Examples:
  facade add shop 'GET /orders/{id}'                      From the upstream's API document
  facade add shop getOrder --name get_order_summary       The same, by the operation's id
  facade add shop 'GET /orders/{id}' --sample order.json  From a saved reply: JSON, XML or CSV
  facade add shop GetInvoice --wsdl books.wsdl --read     From a WSDL

The rest of the file stays as it is. It needs no compiler.";

/// Draft a tool from an operation of the legacy API
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "facade add [OPTIONS] [SPEC] OPERATION")]
pub struct Args {
    /// The spec, unless it is in this folder; then a method and a path, or an operation's id. For a part of one, the
    /// nearest are listed
    #[arg(value_name = "OPERATION", num_args = 1..=2, required = true)]
    targets: Vec<String>,
    /// A saved reply, from which the types are taken. Several show which fields may be missing
    #[arg(long, value_name = "FILE")]
    sample: Vec<PathBuf>,
    /// The WSDL 1.1 file that has the operation
    #[arg(long, value_name = "FILE")]
    wsdl: Option<PathBuf>,
    /// The upstream, if the spec has several
    #[arg(long, value_name = "NAME")]
    upstream: Option<String>,
    /// The tool's name
    #[arg(long)]
    name: Option<String>,
    /// The operation changes nothing, though it is not a GET
    #[arg(long)]
    read: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let (spec, operation) = match &args.targets[..] {
        [operation] => (".", operation),
        [spec, operation] => (spec.as_str(), operation),
        _ => bail!("give a spec and one operation, in quotes if it has a space"),
    };
    let wish = Wish {
        operation,
        upstream: args.upstream.as_deref(),
        name: args.name.as_deref(),
        samples: &args.sample,
        wsdl: args.wsdl.as_deref(),
        only_reads: args.read,
    };
    let drafted = match draft::add(&Caching::new(Disk), &load::locate(&Disk, spec.as_ref())?, wish) {
        Ok(drafted) => drafted,
        Err(checked) => return refuse(&checked, out),
    };
    save(&drafted.files)?;
    let Drafted { tool, checked, .. } = drafted;
    let added =
        checked.spec.tools.iter().find(|known| known.name.as_str() == tool).context("the draft is not in the spec")?;
    writeln!(out, "Added {tool} at {}", checked.sources.place(added.name.span))?;
    writeln!(out, "Read it before you use it: its comments list the inputs and fields that were left out.")?;
    Ok(Status::Fine)
}

pub fn refuse(checked: &Checked, out: &mut dyn Write) -> Result<Status> {
    let errors: Vec<_> = checked.diagnostics.iter().filter(|found| found.is_error()).cloned().collect();
    Report { summary: "Nothing was written.".into(), ..Report::of(&errors, &checked.sources) }
        .write(Format::Text, out)?;
    Ok(Status::Findings)
}

pub fn save(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    for (path, content) in files {
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder
            .and_then(|()| std::fs::write(path, content))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
