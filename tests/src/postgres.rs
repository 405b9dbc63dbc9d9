//! A real PostgreSQL server on loopback.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::{free_port, until};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

/// Stops the server when its standard input ends, and so also when the tests are killed. SIGQUIT stops it as a crash
/// would. The data stay only if a line came first.
const SUPERVISOR: &str = r#"folder=$1; shift; "$@" & server=$!
    read -r keep; kill -QUIT $server; wait $server; [ -n "$keep" ] || rm -rf "$folder""#;

/// A server with its own folder. Dropping it stops it and removes the folder.
pub struct Postgres {
    folder: PathBuf,
    port: u16,
    supervisor: Option<Child>,
}

impl Postgres {
    /// A server of the caller's own, which it may stop.
    pub fn start() -> Self {
        let mut server = Self { folder: tempfile::tempdir().unwrap().keep(), port: free_port(), supervisor: None };
        if is_roots(&server.folder) {
            std::os::unix::fs::chown(&server.folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let options = ["--no-sync", "--auth=trust", "--username=facade", "--encoding=UTF8", "--no-locale", "data"];
        let made = server.as_owner(program("initdb")).args(options).output().unwrap();
        assert!(made.status.success(), "initdb: {}", String::from_utf8_lossy(&made.stderr));
        server.resume();
        server
    }

    /// The one server that all tests share which leave it running.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Postgres> = LazyLock::new(Postgres::start);
        &SHARED
    }

    /// The URL of an empty schema, for one journal.
    pub fn new_store(&self) -> String {
        static STORES: AtomicUsize = AtomicUsize::new(0);
        let schema = format!("store_{}", STORES.fetch_add(1, Ordering::Relaxed));
        sql(&self.url(), &format!("CREATE SCHEMA {schema}"));
        format!("{}?options=-csearch_path%3D{schema}", self.url())
    }

    pub fn url(&self) -> String {
        format!("postgres://facade@127.0.0.1:{}/postgres", self.port)
    }

    /// The folder of its data and its settings.
    pub fn data(&self) -> PathBuf {
        self.folder.join("data")
    }

    /// Stops it at once, with no checkpoint.
    pub fn crash(&mut self) {
        if let Some(mut supervisor) = self.supervisor.take() {
            writeln!(supervisor.stdin.as_ref().unwrap(), "keep").unwrap();
            supervisor.wait().unwrap();
        }
    }

    /// Starts it again after [`Self::crash`].
    pub fn resume(&mut self) {
        let log = self.folder.join("log");
        let mut command = self.as_owner("sh");
        command.args(["-c", SUPERVISOR, "sh"]).arg(&self.folder).arg(program("postgres"));
        command.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-N", "200", "-p", &self.port.to_string()]);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(std::fs::File::create(&log).unwrap());
        self.supervisor = Some(command.spawn().unwrap());
        let said = || std::fs::read_to_string(&log).unwrap();
        let is_ready = until(Duration::from_secs(60), || said().contains("ready to accept connections"));
        assert!(is_ready, "PostgreSQL did not start: {}", said());
    }

    fn as_owner(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let owner = std::fs::metadata(&self.folder).unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("LC_ALL", "C").uid(owner.uid()).gid(owner.gid());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        match &mut self.supervisor {
            Some(supervisor) => drop(supervisor.wait()),
            None => drop(std::fs::remove_dir_all(&self.folder)),
        }
    }
}

fn is_roots(folder: &Path) -> bool {
    std::fs::metadata(folder).unwrap().uid() == 0
}

/// Debian keeps the server's programs out of `PATH`.
fn program(name: &str) -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found = versions.map(|version| version.path().join("bin")).filter(|bin| bin.join("initdb").exists()).max();
    found.unwrap_or_default().join(name)
}

/// `psql`, connected to `url`, which prints values alone and stops at the first error.
pub fn psql(url: &str) -> Command {
    let mut command = Command::new(program("psql"));
    command.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1", url]);
    command
}

/// Runs `statements`, and gives what they print.
pub fn sql(url: &str, statements: &str) -> String {
    let output = psql(url).args(["--command", statements]).output().unwrap();
    assert!(output.status.success(), "{statements}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
