//! A spec in a temporary folder.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::{Run, facade, root, run};

/// Specs that generate the same Rust share one compile, whatever their folders.
pub struct Project(TempDir);

impl Project {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With this text as `facade.yaml`.
    pub fn new(spec: &str) -> Self {
        Self::empty().with("facade.yaml", spec)
    }

    /// A copy of a folder of the repository, such as `examples/orders`.
    pub fn copy(folder: &str) -> Self {
        let project = Self::empty();
        copy_tree(&root().join(folder), project.path());
        project
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Replaces the one place where a file has `old`.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert_eq!(text.matches(old).count(), 1, "{name} must have {old:?} once");
        self.write(name, text.replace(old, new));
    }

    /// `facade` with these arguments, in the project's folder.
    pub fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = facade();
        command.current_dir(self.path()).args(arguments);
        command
    }

    #[track_caller]
    pub fn facade(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        run(&mut self.command(arguments))
    }

    /// The path of the spec's server, which must compile without a warning.
    #[track_caller]
    pub fn build(&self) -> PathBuf {
        self.facade(["build", "--out", "server"]).succeeds().omits("warning");
        self.path().join("server").with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// Runs the spec's scenarios, which must pass.
    #[track_caller]
    pub fn test(&self) -> Run {
        self.facade(["test"]).succeeds().omits("warning:")
    }

    /// Commits all files, in a repository that is made the first time.
    #[track_caller]
    pub fn commit(&self) {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
        for arguments in [&["init"][..], &["add", "--all"], &["commit", "--allow-empty", "--message=Save"]] {
            run(Command::new("git").current_dir(self.path()).args(identity).args(arguments)).succeeds();
        }
    }
}

fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != "target") {
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
