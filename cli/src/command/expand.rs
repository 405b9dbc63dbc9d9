use std::io::Write;

use facade_codegen::Target;

use crate::load::SpecPath;
use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade expand | less                   What build.rs and facade! generate
  facade expand shop --server            What `facade build` compiles";

/// Print the Rust that a spec compiles to
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spec: SpecPath,
    /// Leave out what only a library needs: the plain functions and their traits
    #[arg(long)]
    server: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let target = if args.server { Target::Server } else { Target::Library };
    out.write_all(facade_codegen::generate(&args.spec.load()?.spec, target).to_string().as_bytes())?;
    Ok(Status::Fine)
}
