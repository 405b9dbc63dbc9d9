use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, ensure};

use crate::compile::{self, Profile};
use crate::load::SpecPath;
use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade build --out server              Compile the spec in this folder, quickly
  facade build shop --out shop-mcp --release

The binary needs neither Rust nor the spec. `./server --help` lists its flags.";

/// Compile a spec to one server binary
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spec: SpecPath,
    /// Where to write the binary
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// Compile with optimisations, for production
    #[arg(long)]
    release: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let loaded = args.spec.load()?;
    let mut path = args.out;
    ensure!(!path.is_dir(), "{} is a folder; --out names the file to write", path.display());
    if path.extension().is_none() {
        path.set_extension(env::consts::EXE_EXTENSION);
    }
    if let Ok(replaced) = path.canonicalize() {
        let sources = loaded.sources.iter().map(|(_, source)| &source.path);
        let mut files = sources.chain(loaded.spec.rust.as_ref().map(|(file, _)| file));
        let is_source = files.any(|file| file.canonicalize().is_ok_and(|file| file == replaced));
        ensure!(!is_source, "{} is part of the spec", path.display());
    }
    let profile = if args.release { Profile::Release } else { Profile::Quick };
    let server = compile::server(&loaded.spec, &loaded.file, profile)?;
    install(&server, &path).with_context(|| format!("cannot write {}", path.display()))?;
    writeln!(out, "Wrote {}", path.display())?;
    Ok(Status::Fine)
}

/// By a rename, which also replaces a server that is running.
fn install(server: &Path, path: &Path) -> Result<()> {
    ensure!(!path.exists() || path.is_file(), "it is not a plain file");
    let path = std::path::absolute(path)?;
    let folder = path.parent().context("it is in no folder")?;
    fs::create_dir_all(folder)?;
    let copy = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(server, &copy)?;
    Ok(copy.persist(path)?)
}
