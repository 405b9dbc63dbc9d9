//! The real `facade` binary. It compiles specs against the runtime that this workspace has built already.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use facade_cli::compile::{cargo, messages};

/// The binary, and the file of cargo's messages that it takes as `FACADE_PREBUILT`.
static BUILT: LazyLock<(PathBuf, PathBuf)> = LazyLock::new(|| {
    let file = env::var_os("FACADE_PREBUILT").map_or_else(build, |file| crate::root().join(file));
    let messages = messages(&fs::read_to_string(&file).unwrap());
    let binaries = messages.into_iter().filter(|message| message.target.name == "facade");
    (binaries.filter_map(|message| message.executable).next().expect("cargo has built `facade`"), file)
});

fn build() -> PathBuf {
    // With this package named too, the dependencies have the features that they were just compiled with.
    let packages = ["--package=facade-cli", "--package=facade-tests"];
    let built = run(cargo().current_dir(crate::root()).args(["build", "--message-format=json"]).args(packages));
    assert_eq!(built.status, 0, "the CLI does not build:\n{}", built.stderr);
    let folder = crate::root().join("target");
    fs::create_dir_all(&folder).unwrap();
    let file = tempfile::NamedTempFile::new_in(&folder).unwrap();
    fs::write(&file, built.stdout).unwrap();
    file.persist(folder.join("messages.json")).unwrap();
    folder.join("messages.json")
}

/// The `facade` command, with no arguments yet.
pub fn facade() -> Command {
    let (binary, messages) = &*BUILT;
    let mut command = Command::new(binary);
    command.env("FACADE_PREBUILT", messages).env("NO_COLOR", "1");
    command
}

/// How a command ended.
#[derive(Debug)]
pub struct Run {
    /// -1 if a signal ended it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

#[track_caller]
pub fn run(command: &mut Command) -> Run {
    let ended = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Run { status: ended.status.code().unwrap_or(-1), stdout: text(&ended.stdout), stderr: text(&ended.stderr) }
}

impl Run {
    /// Both outputs.
    pub fn said(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "the exit status is wrong; it said:\n{}", self.said());
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.said().contains(text), "it does not say {text:?}, but:\n{}", self.said());
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.said().contains(text), "it says {text:?}:\n{}", self.said());
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("stdout is not JSON:\n{}", self.said()))
    }
}
