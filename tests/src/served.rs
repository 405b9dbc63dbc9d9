//! A built server that serves HTTP on loopback.

use std::fs;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::{run, until};

const PATIENCE: Duration = Duration::from_secs(60);

/// It is killed when it is dropped.
pub struct Served {
    process: Child,
    log: NamedTempFile,
    /// Such as `127.0.0.1:40123`.
    pub address: String,
}

impl Served {
    /// Starts `server` on a free port.
    #[track_caller]
    pub fn start(server: &mut Command) -> Self {
        Self::start_at(server, "127.0.0.1:0")
    }

    #[track_caller]
    pub fn start_at(server: &mut Command, address: &str) -> Self {
        let log = NamedTempFile::new().unwrap();
        let process = server.env("FACADE_HTTP", address).stdin(Stdio::null()).stderr(log.reopen().unwrap()).spawn();
        let mut served = Self { process: process.unwrap(), log, address: String::new() };
        let address = |log: &str| Some(log.split_once("listening on http://")?.1.split_once("/mcp")?.0.to_owned());
        until(PATIENCE, || address(&served.log()).is_some() || served.process.try_wait().unwrap().is_some());
        served.address = address(&served.log()).unwrap_or_else(|| panic!("it does not listen:\n{}", served.log()));
        served
    }

    /// The URL of MCP.
    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// What it has written to stderr so far.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Sends SIGTERM, and waits for the end.
    #[track_caller]
    pub fn stop(&mut self) -> ExitStatus {
        terminate(self.process.id());
        assert!(until(PATIENCE, || self.process.try_wait().unwrap().is_some()), "it did not stop:\n{}", self.log());
        self.process.wait().unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Sends SIGTERM to a process that the test has started.
#[track_caller]
pub fn terminate(process_id: u32) {
    signal(process_id, "TERM");
}

/// Sends a signal, such as `STOP`, to a process that the test has started.
#[track_caller]
pub fn signal(process_id: u32, name: &str) {
    run(Command::new("sh").args(["-c", "kill -$0 $1", name, &process_id.to_string()])).succeeds();
}
