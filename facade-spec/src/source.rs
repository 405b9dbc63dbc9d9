//! The files that a check has read, and places in them.

use std::fmt;
use std::ops::{Deref, Index, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::diagnostic::{Code, Diagnostic};
use crate::files::Files;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end.max(range.start) as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The smallest span that holds both.
    pub fn to(self, other: Self) -> Self {
        Self { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// Text, and where it was written.
#[derive(Clone, Debug, Default)]
pub struct Text {
    pub text: Arc<str>,
    pub span: Span,
}

impl Text {
    pub fn new(text: impl Into<Arc<str>>, span: Span) -> Self {
        Self { text: text.into(), span }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// Clones share the text, and the count of its lines.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: Arc<str>,
    /// It belongs to an API document, so the spec's author did not write it.
    pub is_document: bool,
    line_starts: Arc<OnceLock<Vec<usize>>>,
}

impl Source {
    /// The byte offset at which each line starts.
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts
            .get_or_init(|| [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }

    /// The line and the column of a byte offset, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts().partition_point(|&start| start <= offset);
        (line, self.text[self.line_starts()[line - 1]..offset].chars().count() + 1)
    }
}

#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<Source>,
    /// Folders searched for includes: a new file in one of them changes the spec.
    pub folders: Vec<PathBuf>,
}

impl Sources {
    pub fn add(&mut self, path: impl Into<PathBuf>, text: impl Into<Arc<str>>) -> FileId {
        self.push(Source { path: path.into(), text: text.into(), is_document: false, line_starts: Arc::default() })
    }

    pub(crate) fn push(&mut self, source: Source) -> FileId {
        self.files.push(source);
        FileId(self.files.len() as u32 - 1)
    }

    pub(crate) fn mark_as_document(&mut self, file: FileId) {
        self.files[file.0 as usize].is_document = true;
    }

    /// Reads a file of at most `limit` bytes: UTF-8, or UTF-16 with a BOM. `named_at` is where the spec asks for it.
    pub fn read(
        &mut self,
        files: &dyn Files,
        path: &Path,
        limit: usize,
        named_at: Option<Span>,
    ) -> Result<FileId, Diagnostic> {
        let refuse =
            |code, why: String| Diagnostic::new(code, named_at, format!("cannot read {}: {why}", path.display()));
        let bytes = files.read(path, limit).map_err(|error| refuse(Code::UnreadableFile, error.to_string()))?;
        if bytes.len() > limit {
            return Err(refuse(Code::OverLimit, format!("it is larger than {} MiB", limit >> 20)));
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let file = self.add(path, &*text);
        match malformed.then(|| text.find('\u{FFFD}')).flatten() {
            None => Ok(file),
            Some(at) => {
                Err(Diagnostic::new(Code::UnreadableFile, Span::new(file, at..at + 3), "this is not UTF-8 text")
                    .hint("save the file as UTF-8"))
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &Source)> {
        self.files.iter().enumerate().map(|(index, source)| (FileId(index as u32), source))
    }

    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.iter().find(|(_, source)| source.path == path).map(|(file, _)| file)
    }

    pub fn text(&self, span: Span) -> &str {
        self[span.file].text.get(span.range()).unwrap_or_default()
    }

    /// `file:line:column`.
    pub fn place(&self, span: Span) -> String {
        let (line, column) = self[span.file].position(span.start as usize);
        format!("{}:{line}:{column}", self[span.file].path.display())
    }
}

impl Index<FileId> for Sources {
    type Output = Source;

    fn index(&self, file: FileId) -> &Source {
        &self.files[file.0 as usize]
    }
}
