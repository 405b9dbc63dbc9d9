//! The `facade` command. It is a library so that tests can use its mock and its MCP client; this is no stable API.

pub mod command;
pub mod compile;
mod dot_env;
mod fields;
pub mod git;
pub mod launch;
pub mod load;
mod lsp;
pub mod mcp;
pub mod mock;
pub mod parallel;
mod play;
mod probe;
mod progress;
mod record;
pub mod report;
mod trace;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

pub use anyhow::Result;

const EXAMPLES: &str = "\
Examples:
  facade new shop --openapi shop.yaml    Start a project from an API document
  facade check shop                      Find its errors
  facade call shop get_order id=7        Call one tool
  facade test shop --faults              Run its scenarios, then again with failing requests
  facade build shop --release --out srv  Make one server binary

The exit status is 0 when all is well, 1 for findings, and 2 for wrong use.";

/// Turns a YAML spec into an MCP server for an existing HTTP API.
#[derive(Parser)]
#[command(name = "facade", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: command::Command,
}

/// How a command ended, if it could do its work. An `Err` is wrong use, with exit status 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    Findings = 1,
}

impl Status {
    pub fn findings_if(found: bool) -> Self {
        if found { Self::Findings } else { Self::Fine }
    }
}

/// An error that ends a command as [`Status::Findings`] does. The findings have been written already.
#[derive(Debug)]
pub struct Reported;

impl std::fmt::Display for Reported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("there are findings")
    }
}

impl std::error::Error for Reported {}

pub fn main() -> ExitCode {
    let mut out = io::stdout();
    let ended = Cli::parse().command.run(&mut out).and_then(|status| Ok(out.flush().map(|()| status)?));
    match ended {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) if error.is::<Reported>() => ExitCode::from(Status::Findings as u8),
        Err(error) => {
            // As under `| head`: the reader has all that it wanted.
            if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
                report::complain(&error);
            }
            ExitCode::from(2)
        }
    }
}
