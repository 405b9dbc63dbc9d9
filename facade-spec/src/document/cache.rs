//! Parsed files of API documents, kept from one check to the next.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{LARGEST_FILE, Result};
use crate::files::Files;
use crate::source::{Sources, Span};
use crate::yaml::{self, Limits, Node};

const LIMITS: Limits = Limits { depth: 256, nodes: 20_000_000, text_bytes: 2 * LARGEST_FILE };

/// Spares a program that checks again and again, such as an editor, from parsing a document each time.
///
/// Give it out from [`Files::cache`]. Each check still reads the file and compares it, so nothing goes stale.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<PathBuf, (Arc<str>, Node)>>);

/// A tree of files with a [`Cache`].
pub struct Caching<F> {
    files: F,
    cache: Cache,
}

impl<F> Caching<F> {
    pub fn new(files: F) -> Self {
        Self { files, cache: Cache::default() }
    }
}

impl<F: Files> Files for Caching<F> {
    fn read(&self, path: &Path, limit: usize) -> std::io::Result<Vec<u8>> {
        self.files.read(path, limit)
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        self.files.list(folder)
    }

    fn cache(&self) -> Option<&Cache> {
        Some(&self.cache)
    }
}

pub(super) fn parse(files: &dyn Files, sources: &mut Sources, path: &Path, named_at: Option<Span>) -> Result<Node> {
    let file = match sources.find(path) {
        Some(file) => file,
        None => sources.read(files, path, LARGEST_FILE, named_at)?,
    };
    // A repeated key or a tag is a flaw that the operations in use may never meet.
    let parse = || yaml::parse(sources, file, LIMITS, &mut Vec::new());
    let Some(Cache(cache)) = files.cache() else { return parse() };
    let mut cache = cache.lock().unwrap_or_else(PoisonError::into_inner);
    match cache.get(path) {
        // Spans hold the file's number, which moves when the spec gains an include.
        Some((text, tree)) if tree.span.file == file && *text == sources[file].text => Ok(tree.clone()),
        _ => parse().inspect(|tree| drop(cache.insert(path.to_owned(), (sources[file].text.clone(), tree.clone())))),
    }
}
