//! Reads the spec that a command is given.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use facade_spec::files::spec_file;
use facade_spec::ir::Spec;
pub use facade_spec::{Checked, check};
use facade_spec::{Diagnostic, Disk, Files, Sources};

use crate::report::{Format, Report};
use crate::{Reported, Result};

/// The `SPEC` argument, for `#[command(flatten)]`.
#[derive(Clone, clap::Args)]
pub struct SpecPath {
    /// The spec's file, or a folder with facade.yaml
    #[arg(value_name = "SPEC", default_value = ".", value_hint = clap::ValueHint::AnyPath)]
    pub path: PathBuf,
}

impl SpecPath {
    /// For a command that has no report: errors go to stderr.
    pub fn load(&self) -> Result<Loaded> {
        valid(&Disk, &self.path, Format::Text, &mut io::stderr())
    }
}

/// A spec without errors.
pub struct Loaded {
    /// Its first file.
    pub file: PathBuf,
    pub spec: Spec,
    pub sources: Sources,
    pub warnings: Vec<Diagnostic>,
}

impl Loaded {
    /// The folder of its first file.
    pub fn folder(&self) -> &Path {
        self.file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }
}

/// The spec file that `path` names. It is wrong use, and no finding, if there is none.
pub fn locate(files: &dyn Files, path: &Path) -> Result<PathBuf> {
    let file = spec_file(files, path);
    let missing = files.read(&file, 0).is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
    ensure!(!missing, "there is no spec at {}; `facade new DIR` starts one", file.display());
    Ok(file)
}

/// Checks a spec. If it has errors, they are written to `out` and the command ends with [`Reported`].
pub fn valid(files: &dyn Files, path: &Path, format: Format, out: &mut dyn Write) -> Result<Loaded> {
    let file = locate(files, path)?;
    let Checked { sources, spec, diagnostics } = check(files, &file);
    refuse_errors(&diagnostics, &sources, format, out)?;
    Ok(Loaded { file, spec, sources, warnings: diagnostics })
}

/// Writes the errors among `diagnostics`, and fails with [`Reported`] if there are any.
pub fn refuse_errors(diagnostics: &[Diagnostic], sources: &Sources, format: Format, out: &mut dyn Write) -> Result<()> {
    let errors: Vec<_> = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).cloned().collect();
    if errors.is_empty() {
        return Ok(());
    }
    Report::of(&errors, sources).write(format, out)?;
    Err(Reported.into())
}
