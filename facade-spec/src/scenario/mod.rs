//! Scenario files: calls of a spec's tools, what the legacy API replies, and what must come of it.

mod calls;
mod coverage;
mod format;
mod reply;
mod route;
#[cfg(test)]
mod tests;
mod validate;

use std::path::{Path, PathBuf};

pub use calls::{ToolCall, tool_calls};
pub use coverage::{Coverage, Gap, Share};
pub use format::*;
pub use reply::{Fault, Reply, ReplyKeys, Routes};
pub use route::Route;
pub use validate::validate;

use crate::diagnostic::Diagnostic;
use crate::files::{Files, beside};
use crate::ir::Spec;
use crate::section::FromNode;
use crate::source::Sources;
use crate::yaml::{self, Limits};

const LARGEST_FILE: usize = 16 << 20;

/// The scenario files of a spec: `scenarios.yaml` beside it, then `scenarios/*.yaml` by name.
pub fn find(files: &dyn Files, spec_file: &Path) -> Vec<PathBuf> {
    let yaml_in = |folder: &str| {
        let folder = beside(spec_file, folder);
        let mut paths: Vec<_> = files.list(&folder).unwrap_or_default().iter().map(|name| folder.join(name)).collect();
        let is_yaml = |path: &PathBuf| {
            let has = |wanted| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
            // Editors and macOS leave hidden files with the same ending.
            let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            (has("yaml") || has("yml")) && !hidden
        };
        paths.retain(is_yaml);
        paths.sort();
        paths
    };
    let is_named_so = |path: &PathBuf| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("scenarios"));
    yaml_in(".").into_iter().filter(is_named_so).chain(yaml_in("scenarios")).collect()
}

/// Reads the scenario files of a spec, without asking whether they fit it.
pub fn read(
    files: &dyn Files,
    spec_file: &Path,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Suite> {
    let read_one = |path: PathBuf| {
        let file = sources.read(files, &path, LARGEST_FILE, None);
        let node = file.and_then(|file| yaml::parse(sources, file, Limits::SPEC, diagnostics));
        let node = node.map_err(|fault| diagnostics.push(fault)).ok().filter(|node| !node.is_null())?;
        Suite::from_node(&node, diagnostics)
    };
    find(files, spec_file).into_iter().filter_map(read_one).collect()
}

/// Reads the scenario files of a spec, and checks them against it.
pub fn load(
    files: &dyn Files,
    spec_file: &Path,
    sources: &mut Sources,
    spec: &Spec,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Suite> {
    let suites = read(files, spec_file, sources, diagnostics);
    validate(&suites, spec, diagnostics);
    crate::diagnostic::tidy(diagnostics);
    suites
}

/// The JSON Schema of a scenario file, for editors.
pub fn json_schema() -> serde_json::Value {
    schemars::schema_for!(Suite).to_value()
}
