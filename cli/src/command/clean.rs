use std::io::Write;

use crate::compile::Cache;
use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade clean                           The next compile starts from nothing
  FACADE_CACHE=/var/cache/facade facade clean

Journals are not in the cache, and stay.";

/// Empty the compile cache that all specs share
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_: Args, out: &mut dyn Write) -> Result<Status> {
    let cache = Cache::open()?;
    let freed = indicatif::HumanBytes(cache.clean()?);
    writeln!(out, "Removed {freed} from {}", cache.root().display())?;
    Ok(Status::Fine)
}
