//! Parsed files of API documents, kept from one check to the next.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::{LARGEST_FILE, Result};
use crate::files::Files;
use crate::source::{Source, Sources, Span};
use crate::yaml::{self, Limits, Node};

const LIMITS: Limits = Limits { depth: 256, nodes: 20_000_000, text_bytes: 2 * LARGEST_FILE };

/// Spares a program that checks again and again, such as an editor, from parsing a document each time.
///
/// Give it out from [`Files::cache`]. Each check compares the file's version or its text, so nothing goes stale.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<PathBuf, Entry>>);

struct Entry {
    source: Source,
    version: Option<(SystemTime, u64)>,
    tree: Node,
}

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
    let mut cache = files.cache().map(|Cache(cache)| cache.lock().unwrap_or_else(PoisonError::into_inner));
    let (known, version) = (cache.as_ref().and_then(|cache| cache.get(path)), files.version(path));
    let file = match (sources.find(path), known.filter(|known| version.is_some() && known.version == version)) {
        (Some(file), _) => file,
        (None, Some(unchanged)) => sources.push(unchanged.source.clone()),
        (None, None) => {
            let file = sources.read(files, path, LARGEST_FILE, named_at)?;
            sources.mark_as_document(file);
            file
        }
    };
    let source = &sources[file];
    let same_text = |known: &Source| Arc::ptr_eq(&known.text, &source.text) || known.text == source.text;
    // Spans hold the file's number, which moves when the spec gains an include.
    let tree = match known.filter(|known| known.tree.span.file == file && same_text(&known.source)) {
        Some(known) => known.tree.clone(),
        // A repeated key or a tag is a flaw that the operations in use may never meet.
        None => yaml::parse(sources, file, LIMITS, &mut Vec::new())?,
    };
    if let Some(cache) = &mut cache {
        cache.insert(path.to_owned(), Entry { source: source.clone(), version, tree: tree.clone() });
    }
    Ok(tree)
}
