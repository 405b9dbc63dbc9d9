//! Files as they were at a git commit, under the paths that they have on the disk.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, bail, ensure};
use facade_spec::files::beside;
use facade_spec::{Disk, Files};

use crate::Result;

/// One commit of a repository. A path outside the repository is read from the disk.
pub struct Commit {
    root: PathBuf,
    id: String,
    /// One `git cat-file` serves all files: a spec may include hundreds.
    objects: RefCell<(ChildStdin, BufReader<ChildStdout>)>,
    git: Child,
}

impl Commit {
    /// The commit that `reference` names, in the repository that holds the file or folder `inside`.
    pub fn open(inside: &Path, reference: &str) -> Result<Self> {
        let inside = resolve(inside)?;
        let folder = inside.ancestors().find(|path| path.is_dir()).unwrap_or(&inside);
        let root = git(folder, &["rev-parse", "--show-toplevel"])
            .with_context(|| format!("cannot find the git repository of {}", folder.display()))?;
        let root = resolve(Path::new(&root))?;
        let Ok(id) = git(&root, &["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")])
        else {
            bail!("git knows no commit `{reference}` in {}; in a shallow clone, fetch it first", root.display());
        };
        let mut git = Command::new("git")
            .args(["cat-file", "--batch", "--follow-symlinks"])
            .current_dir(&root)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (requests, replies) = git.stdin.take().zip(git.stdout.take()).context("git has no pipes")?;
        Ok(Self { root, id, objects: RefCell::new((requests, BufReader::new(replies))), git })
    }

    /// The full hash.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether the commit has this file or folder.
    pub fn has(&self, path: &Path) -> bool {
        self.read(path, 0).is_ok() || self.list(path).is_some()
    }

    /// Git's name for a path, if the path is inside the repository.
    fn object_name(&self, path: &Path) -> Option<String> {
        let path = resolve(path).ok()?;
        let parts: Vec<_> = path.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(format!("{}:{}", self.id, parts.join("/"))).filter(|name| !name.contains('\n'))
    }

    /// The id of an object of this kind, and at most `limit + 1` of its bytes.
    fn object(&self, name: &str, wanted_kind: &str, limit: usize) -> io::Result<(String, Vec<u8>)> {
        let (requests, replies) = &mut *self.objects.borrow_mut();
        requests.write_all(format!("{name}\n").as_bytes())?;
        let mut head = String::new();
        replies.read_line(&mut head)?;
        let missing = || io::Error::new(io::ErrorKind::NotFound, format!("commit {:.10} does not have it", self.id));
        let words: Vec<_> = head.split_whitespace().collect();
        let size: u64 = words.last().and_then(|size| size.parse().ok()).ok_or_else(missing)?;
        let mut bytes = Vec::new();
        replies.take(size.min(limit as u64 + 1)).read_to_end(&mut bytes)?;
        io::copy(&mut replies.take(size - bytes.len() as u64 + 1), &mut io::sink())?;
        match words[..] {
            [id, kind, _] if kind == wanted_kind => Ok((id.to_owned(), bytes)),
            _ => Err(missing()),
        }
    }
}

impl Files for Commit {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        match self.object_name(path) {
            Some(name) => Ok(self.object(&name, "blob", limit)?.1),
            None => Disk.read(path, limit),
        }
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        let Some(name) = self.object_name(folder) else { return Disk.list(folder) };
        let (tree, _) = self.object(&name, "tree", 0).ok()?;
        let names = git(&self.root, &["ls-tree", "--name-only", "-z", &tree]).ok()?;
        Some(names.split_terminator('\0').map(str::to_owned).collect())
    }
}

impl Drop for Commit {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

/// The absolute path, with links resolved as far as it exists today: the commit may have files that the disk lacks.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let absolute = beside(Path::new(""), std::env::current_dir()?.join(path));
    let existing = |known: &Path| Some(known.canonicalize().ok()?.join(absolute.strip_prefix(known).ok()?));
    let resolved = absolute.ancestors().find_map(existing).ok_or(io::ErrorKind::NotFound)?;
    Ok(resolved.components().collect())
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let ended = Command::new("git").args(arguments).current_dir(folder).output();
    let ended = ended.context("cannot start git; install it from https://git-scm.com")?;
    ensure!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr).trim());
    Ok(String::from_utf8_lossy(&ended.stdout).trim_end_matches(['\r', '\n']).to_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_commit_has_its_own_files_whatever_the_disk_has() {
        let folder = tempfile::tempdir().unwrap();
        let (root, tools) = (folder.path(), folder.path().join("мои tools"));
        fs::create_dir(&tools).unwrap();
        fs::write(tools.join("a 1.yaml"), "old text").unwrap();
        git(root, &["init"]).unwrap();
        git(root, &["add", "."]).unwrap();
        git(root, &["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Add"]).unwrap();
        fs::remove_dir_all(&tools).unwrap();
        fs::write(root.join("new.yaml"), "").unwrap();

        let commit = Commit::open(root, "HEAD").unwrap();
        assert_eq!(commit.read(&tools.join("a 1.yaml"), 2).unwrap(), b"old");
        assert_eq!(commit.read(&tools.join("../мои tools/a 1.yaml"), 100).unwrap(), b"old text");
        assert_eq!(commit.list(&tools).unwrap(), ["a 1.yaml"]);
        assert_eq!(commit.list(root).unwrap(), ["мои tools"]);
        assert_eq!(commit.list(&tools.join("a 1.yaml")), None);
        assert!(!commit.has(&root.join("new.yaml")));
        assert!(
            Commit::open(root, "--nowhere").is_err_and(|error| error.to_string().contains("no commit `--nowhere`"))
        );
    }
}
