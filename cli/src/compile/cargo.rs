//! Runs cargo, and reads its JSON messages.

use std::env;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use serde::Deserialize;

use crate::Result;
use crate::progress::Progress;

pub const INSTALL_RUST: &str = concat!(
    "compiling a spec needs Rust ",
    env!("CARGO_PKG_RUST_VERSION"),
    " or newer and a C compiler; install Rust from https://rustup.rs"
);

/// A line of `cargo build --message-format=json`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub target: Target,
    pub executable: Option<PathBuf>,
    fresh: bool,
    pub(super) filenames: Vec<PathBuf>,
    pub(super) linked_paths: Vec<String>,
    pub(super) env: Vec<(String, String)>,
}

#[derive(Default, Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
}

pub fn messages(text: &str) -> Vec<Message> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Cargo, without the variables that `cargo run` and `cargo test` set: build scripts watch them, and would run again.
pub fn cargo() -> Command {
    const INHERITED: [&str; 6] =
        ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_", "CARGO_CRATE_", "CARGO_PRIMARY_PACKAGE", "OUT_DIR"];
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    for (name, _) in env::vars_os() {
        if INHERITED.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Runs cargo, and gives its messages.
pub fn build(mut cargo: Command, progress: &Progress) -> Result<String> {
    let mut complaints = tempfile::tempfile()?;
    let started = cargo.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(complaints.try_clone()?).spawn();
    let mut cargo = started.context(INSTALL_RUST)?;
    progress.stage("Compiling Facade's runtime, once for all specs; this takes a few minutes");
    let mut text = String::new();
    for line in BufReader::new(cargo.stdout.take().context("cargo has no output")?).lines() {
        let line = line? + "\n";
        for message in messages(&line).iter().filter(|message| !message.filenames.is_empty() && !message.fresh) {
            progress.step(&message.target.name);
        }
        text += &line;
    }
    if !cargo.wait()?.success() {
        let mut said = Vec::new();
        complaints.rewind()?;
        complaints.read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(&said);
        let from_first_error = &said[said.find("error").unwrap_or(0)..];
        bail!("cargo could not build Facade's runtime ({INSTALL_RUST})\n\n{}", from_first_error.trim_end());
    }
    Ok(text)
}
