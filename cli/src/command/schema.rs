use std::io::Write;

use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade schema > facade.schema.json
  facade schema scenarios > scenarios.schema.json

Then start a YAML file with:
  # yaml-language-server: $schema=facade.schema.json";

/// Print the JSON Schema of specs or of scenario files, for editors
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The kind of file
    #[arg(value_enum, default_value_t)]
    of: Kind,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Kind {
    #[default]
    Spec,
    Scenarios,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let schema = match args.of {
        Kind::Spec => facade_spec::ast::json_schema(),
        Kind::Scenarios => facade_spec::scenario::json_schema(),
    };
    writeln!(out, "{schema:#}")?;
    Ok(Status::Fine)
}
