//! Embeds the source and the lock file of the runtime that the command is built with, so that an installed
//! command needs no checkout and no published crate.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::Table;

fn main() -> Result<(), Box<dyn Error>> {
    let runtime = PathBuf::from(env::var("DEP_FACADE_RUNTIME_SOURCE")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // `cargo package` gives a crate a lock file and a manifest of its own. In a checkout, they are the workspace's.
    let is_packaged = runtime.join("Cargo.toml.orig").exists();
    let root = if is_packaged { &runtime } else { runtime.parent().ok_or("the runtime is in no workspace")? };

    let mut manifest = read_manifest(&runtime)?;
    manifest.retain(|key, _| !["dev-dependencies", "test", "bench", "example"].contains(&key));
    let mut workspace = match read_manifest(root)?.remove("workspace") {
        Some(toml::Value::Table(workspace)) => workspace,
        _ => Table::new(),
    };
    workspace.retain(|key, _| ["package", "dependencies", "lints"].contains(&key));
    manifest.insert("workspace".to_owned(), workspace.into());
    fs::write(out.join("Cargo.toml"), manifest.to_string())?;

    let mut files = vec![("runtime/Cargo.toml".to_owned(), out.join("Cargo.toml"))];
    for (name, path) in [
        ("host/Cargo.lock", root.join("Cargo.lock")),
        ("runtime/build.rs", runtime.join("build.rs")),
        ("runtime/src", runtime.join("src")),
    ] {
        println!("cargo::rerun-if-changed={}", path.display());
        gather(name.to_owned(), path, &mut files)?;
    }
    files.sort();
    let mut table = String::new();
    for (name, path) in files {
        writeln!(table, "({name:?}, include_bytes!({path:?})),")?;
    }
    Ok(fs::write(out.join("runtime_files.rs"), format!("&[\n{table}]"))?)
}

fn read_manifest(folder: &Path) -> Result<Table, Box<dyn Error>> {
    let path = folder.join("Cargo.toml");
    println!("cargo::rerun-if-changed={}", path.display());
    Ok(fs::read_to_string(path)?.parse()?)
}

fn gather(name: String, path: PathBuf, files: &mut Vec<(String, PathBuf)>) -> std::io::Result<()> {
    if !path.is_dir() {
        files.push((name, path));
        return Ok(());
    }
    fs::read_dir(path)?.try_for_each(|entry| {
        let entry = entry?;
        gather(format!("{name}/{}", entry.file_name().to_string_lossy()), entry.path(), files)
    })
}
