//! The way in for `build.rs`, and what it shares with the macro.

use std::path::{Path, PathBuf};

use facade_spec::{Disk, Sources};

use crate::{Generated, Target, generate};

/// Checks and compiles the spec at `path`. Gives the files that it read, and the code or the rendered errors.
pub fn compile(path: &Path) -> (Sources, Result<Generated, String>) {
    let checked = facade_spec::check(&Disk, path);
    let code = checked.valid().map(|spec| generate(spec, Target::Library)).ok_or_else(|| checked.render(false));
    (checked.sources, code)
}

/// Compiles a spec from a build script. `orders.yaml` becomes `$OUT_DIR/orders.rs`, and a folder `$OUT_DIR/facade.rs`.
///
/// Cargo runs the script again when the spec, an included file or an API document changes. If the spec has errors,
/// this prints them and ends the script.
pub fn build(path: impl AsRef<Path>) {
    if let Err(errors) = write(&facade_spec::files::spec_file(&Disk, path.as_ref())) {
        eprintln!("{errors}");
        std::process::exit(1);
    }
}

fn write(spec: &Path) -> Result<(), String> {
    let folder = std::env::var_os("OUT_DIR").ok_or("facade_codegen::build is for build scripts: OUT_DIR is not set")?;
    let (sources, code) = compile(spec);
    // Cargo watches a folder at every depth, so watching one that holds `target` would rebuild for ever.
    let holds_output = |watched: &&PathBuf| {
        Path::new(".").join(watched).canonicalize().is_ok_and(|whole| Path::new(&folder).starts_with(whole))
    };
    let folders = sources.folders.iter().filter(|watched| !holds_output(watched));
    for watched in sources.iter().map(|(_, source)| &source.path).chain(folders) {
        println!("cargo::rerun-if-changed={}", Path::new(".").join(watched).display());
    }
    let code = code?.to_string();
    let file = Path::new(&folder).join(spec.with_extension("rs").file_name().unwrap_or_default());
    if std::fs::read_to_string(&file).is_ok_and(|old| old == code) {
        return Ok(());
    }
    std::fs::write(&file, code).map_err(|error| format!("cannot write {}: {error}", file.display()))
}
