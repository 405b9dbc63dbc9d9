//! The editor's buffers over the disk, and the spec that each belongs to.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use facade_spec::editor::{self, Choices};
use facade_spec::files::spec_file;
use facade_spec::{Checked, Disk, Files, document, lint, scenario};
use serde_json::Value;

use super::place;
use crate::load;

const HEADING_LINES: usize = 1000;

#[derive(Default)]
pub struct Workspace {
    buffers: BTreeMap<PathBuf, Buffer>,
    documents: document::Cache,
}

struct Buffer {
    text: String,
    changed: SystemTime,
}

/// A place in a buffer, and what may stand there.
pub struct Cursor<'a> {
    pub text: &'a str,
    pub offset: usize,
    pub found: Choices,
}

impl Workspace {
    pub fn set(&mut self, path: PathBuf, text: &str) {
        let text = text.trim_start_matches('\u{feff}').to_owned();
        self.buffers.insert(path, Buffer { text, changed: SystemTime::now() });
    }

    pub fn close(&mut self, path: &Path) {
        self.buffers.remove(path);
    }

    pub fn open_files(&self) -> impl Iterator<Item = PathBuf> {
        self.buffers.keys().cloned()
    }

    /// One check of each spec that a buffer belongs to.
    pub fn check_all(&self) -> Vec<Checked> {
        let mut all: Vec<Checked> = Vec::new();
        for file in self.buffers.keys() {
            if !all.iter().any(|checked| checked.sources.find(file).is_some()) {
                let mut checks = self.specs_of(file).into_iter().map(|spec| check(self, &spec, file));
                all.extend(checks.find(|checked| checked.sources.find(file).is_some()));
            }
        }
        all.iter_mut().for_each(lint::apply);
        all
    }

    pub fn cursor(&self, params: &Value) -> Option<Cursor<'_>> {
        let file = place::path(&params["textDocument"]["uri"])?;
        let text = &self.buffers.get(&file)?.text;
        let offset = place::offset(text, &params["position"])?;
        let choices = |spec: PathBuf| editor::choices(self, &file, text, offset, &|files| check(files, &spec, &file));
        let found = self.specs_of(&file).into_iter().map(choices).find(|found| !found.choices.is_empty())?;
        Some(Cursor { text, offset, found })
    }

    /// The specs that may read `file`: itself, or else the `facade.yaml` of each folder above it, and those that are open.
    fn specs_of(&self, file: &Path) -> Vec<PathBuf> {
        let is_spec = |file: &Path| {
            // They head a spec, and an open API document may be long.
            let has = |key| self.buffers[file].text.lines().take(HEADING_LINES).any(|line| line.starts_with(key));
            file.file_stem().is_some_and(|stem| stem == "facade") || (has("facade:") && has("name:"))
        };
        if is_spec(file) {
            return vec![file.to_owned()];
        }
        let above = file.ancestors().skip(1).map(|folder| spec_file(self, folder)).filter(|spec| spec.is_file());
        let mut specs: Vec<_> = above.collect();
        let open: Vec<_> = self.open_files().filter(|open| is_spec(open) && !specs.contains(open)).collect();
        specs.extend(open);
        specs
    }
}

/// Checks `spec`, and its scenarios too if `wanted` is not a part of it.
fn check(files: &dyn Files, spec: &Path, wanted: &Path) -> Checked {
    let mut checked = load::check(files, spec);
    if checked.sources.find(wanted).is_none() && checked.valid().is_some() {
        scenario::load(files, spec, &mut checked.sources, &checked.spec, &mut checked.diagnostics);
    }
    checked
}

impl Files for Workspace {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.buffers.get(path).map_or_else(|| Disk.read(path, limit), |buffer| Ok(buffer.text.clone().into_bytes()))
    }

    /// A buffer that has never been saved is in its folder too.
    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        let mut names = Disk.list(folder)?;
        let unsaved = self.buffers.keys().filter(|path| path.parent() == Some(folder) && !path.exists());
        names.extend(unsaved.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())));
        Some(names)
    }

    fn cache(&self) -> Option<&document::Cache> {
        Some(&self.documents)
    }

    fn version(&self, path: &Path) -> Option<(SystemTime, u64)> {
        match self.buffers.get(path) {
            Some(buffer) => Some((buffer.changed, buffer.text.len() as u64)),
            None => path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok(),
        }
    }
}
