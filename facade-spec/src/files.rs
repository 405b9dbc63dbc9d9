//! Where the text of a spec comes from. All I/O of this crate is behind [`Files`].

use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

/// A tree of files: the disk, a git commit, an editor's buffers.
pub trait Files {
    /// At most `limit + 1` bytes of a file, so that a longer one shows without being read whole.
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>>;

    /// The names in a folder, in any order; `None` if the path is not a folder.
    fn list(&self, folder: &Path) -> Option<Vec<String>>;

    /// Where parsed API documents are kept between checks, if they are.
    fn cache(&self) -> Option<&crate::document::Cache> {
        None
    }

    /// When a file last changed, and its length. While they stay the same, a cached document is not read again.
    fn version(&self, _path: &Path) -> Option<(SystemTime, u64)> {
        None
    }
}

/// The file system.
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        fs::File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        let entries = fs::read_dir(Path::new(".").join(folder)).ok()?;
        Some(entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect())
    }
}

/// Files held in memory, as pairs of path and text.
impl<P: AsRef<Path>, T: AsRef<[u8]>> Files for Vec<(P, T)> {
    fn read(&self, path: &Path, _limit: usize) -> io::Result<Vec<u8>> {
        let found = self.iter().find(|(name, _)| name.as_ref() == path);
        found.map(|(_, text)| text.as_ref().to_vec()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        let inside = self.iter().filter_map(|(path, _)| path.as_ref().strip_prefix(folder).ok()?.iter().next());
        let mut names: Vec<_> = inside.map(|name| name.to_string_lossy().into_owned()).collect();
        names.sort();
        names.dedup();
        (!names.is_empty()).then_some(names)
    }
}

/// Some files held in memory, in place of those of another tree.
pub struct Overlay<'a> {
    pub over: &'a dyn Files,
    pub under: &'a dyn Files,
}

impl Files for Overlay<'_> {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.over.read(path, limit).or_else(|_| self.under.read(path, limit))
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        self.under.list(folder)
    }

    fn cache(&self) -> Option<&crate::document::Cache> {
        self.under.cache()
    }
}

/// The path that `file` means by `relative`, spelled one way, so that a file reached twice is known as one.
pub fn beside(file: &Path, relative: impl AsRef<Path>) -> PathBuf {
    let mut path = PathBuf::new();
    for part in file.parent().unwrap_or(Path::new("")).join(relative).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            _ => path.push(part),
        }
    }
    path
}

/// The spec file that `path` names: itself, or `facade.yaml` or `facade.yml` inside it.
pub fn spec_file(files: &dyn Files, path: &Path) -> PathBuf {
    let Some(names) = files.list(path) else { return path.to_owned() };
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    beside(&path.join("_"), if has("facade.yml") && !has("facade.yaml") { "facade.yml" } else { "facade.yaml" })
}
