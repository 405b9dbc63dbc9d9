use std::io::Write;

use clap::CommandFactory;

use crate::{Cli, Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade completions bash > ~/.local/share/bash-completion/completions/facade
  facade completions zsh > ~/.zfunc/_facade
  facade completions fish > ~/.config/fish/completions/facade.fish";

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will load the script
    shell: clap_complete::Shell,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "facade", &mut script);
    out.write_all(&script)?;
    Ok(Status::Fine)
}
