//! Parses and checks Facade specs.

pub mod ast;
mod check;
pub mod contract;
pub mod diagnostic;
pub mod diff;
pub mod document;
pub mod draft;
pub mod editor;
pub mod files;
pub mod impact;
pub mod ir;
pub mod lint;
mod load;
pub mod markdown;
pub mod pattern;
pub mod provenance;
pub mod scenario;
pub mod schema;
pub mod section;
pub mod source;
pub mod syntax;
pub mod types;
pub mod yaml;

use std::path::Path;

pub use check::{FILTERS, FUNCTIONS, Signature, TESTS};
pub use diagnostic::{Code, Diagnostic};
pub use files::{Disk, Files};
pub use source::{Sources, Span, Text};

/// What a check found.
#[derive(Debug, Default)]
pub struct Checked {
    /// Every file that was read.
    pub sources: Sources,
    /// As far as it could be checked. Only a [`valid`](Self::valid) one keeps the promises of [`ir`].
    pub spec: ir::Spec,
    /// Errors and lints, in the order of their places.
    pub diagnostics: Vec<Diagnostic>,
}

impl Checked {
    /// The spec, if it has no errors.
    pub fn valid(&self) -> Option<&ir::Spec> {
        (!self.diagnostics.iter().any(Diagnostic::is_error)).then_some(&self.spec)
    }

    /// The diagnostics, as rustc would print them.
    pub fn render(&self, colored: bool) -> String {
        self.diagnostics.iter().map(|diagnostic| diagnostic.render(&self.sources, colored) + "\n\n").collect()
    }
}

/// Reads and checks the spec at `path`: a file, or a folder with `facade.yaml`.
///
/// ```
/// let files = vec![("facade.yaml", "{ facade: 1, name: shop, version: one }")];
/// let checked = facade_spec::check(&files, "facade.yaml".as_ref());
/// assert!(checked.valid().is_none());
/// assert!(checked.render(false).contains("facade.yaml:1:35"));
/// ```
pub fn check(files: &dyn Files, path: &Path) -> Checked {
    check_with(files, path, &mut check::Documents::default())
}

fn check_with(files: &dyn Files, path: &Path, documents: &mut check::Documents) -> Checked {
    let Checked { mut sources, mut spec, mut diagnostics } = Checked::default();
    if let Some((root, declared)) = load::load(files, &files::spec_file(files, path), &mut sources, &mut diagnostics) {
        spec = check::check(&root, &declared, files, documents, &mut sources, &mut diagnostics);
    }
    diagnostic::tidy(&mut diagnostics);
    Checked { sources, spec, diagnostics }
}
