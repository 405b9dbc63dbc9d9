//! A real Gitea on loopback, which `.ci/setup/gitea.sh` installs.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{http, run, tools, until};

/// Gitea refuses to run as root.
const NOBODY: u32 = 65534;

const SETTINGS: &str = "
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[openid]
ENABLE_OPENID_SIGNIN = false
[log]
LEVEL = Warn
";

/// It has the administrator `demo`, and the repository `demo/shop` with one commit on `main`. It stops when dropped.
pub struct Gitea {
    /// Such as `http://127.0.0.1:40123`.
    pub url: String,
    /// Of `demo`.
    pub token: String,
    process: Child,
    folder: TempDir,
}

impl Gitea {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        let is_root = fs::metadata(home).unwrap().uid() == 0;
        // `nobody` cannot reach into root's home.
        fs::copy(tools().join("gitea/bin/gitea"), home.join("gitea")).expect("run .ci/setup/gitea.sh");
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let url = format!("http://127.0.0.1:{port}");
        let server = format!("HTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\nDISABLE_SSH = true");
        let settings = format!("WORK_PATH = {}\n[server]\n{server}\nOFFLINE_MODE = true{SETTINGS}", home.display());
        fs::write(home.join("app.ini"), settings).unwrap();
        for path in [home, &home.join("app.ini")].into_iter().filter(|_| is_root) {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        run(&mut gitea(home, is_root, "migrate")).succeeds();
        let user = "admin user create --admin --username demo --random-password --email demo@example.com \
            --must-change-password=false --access-token --access-token-scopes all";
        let created = run(&mut gitea(home, is_root, user)).succeeds().stdout;
        let token =
            created.lines().find(|line| line.starts_with("Access token")).and_then(|line| line.rsplit(' ').next());
        let log = fs::File::create(home.join("gitea.log")).unwrap();
        let process = gitea(home, is_root, "web").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let started = Self { url, token: token.unwrap().to_owned(), process, folder };
        let listens = until(Duration::from_secs(60), || TcpStream::connect(("127.0.0.1", port)).is_ok());
        assert!(listens, "{}", fs::read_to_string(started.folder.path().join("gitea.log")).unwrap());
        started.post("/user/repos", json!({ "name": "shop", "auto_init": true, "default_branch": "main" }));
        started
    }

    /// The variables that `examples/forge` reads.
    pub fn env(&self) -> [(&str, &str); 2] {
        [("GITEA_URL", &self.url), ("GITEA_TOKEN", &self.token)]
    }

    /// The server's own API document.
    pub fn document(&self) -> String {
        http::get(&format!("{}/swagger.v1.json", self.url)).into_body()
    }

    /// `path` is below `/api/v1`. `?sudo=NAME` acts as another user.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, "")
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.send("POST", path, &body.to_string())
    }

    #[track_caller]
    fn send(&self, method: &str, path: &str, body: &str) -> Value {
        let headers = [("content-type", "application/json"), ("authorization", &format!("token {}", self.token))];
        let reply = http::send(method, &format!("{}/api/v1{path}", self.url), &headers, body);
        assert!(reply.status().is_success(), "{method} {path}: {reply:?}");
        serde_json::from_str(reply.body()).unwrap()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn gitea(home: &Path, is_root: bool, arguments: &str) -> Command {
    let mut command = Command::new(home.join("gitea"));
    command.current_dir(home).env_clear().env("HOME", home).envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("USER", "gitea").arg("--config").arg(home.join("app.ini")).args(arguments.split_whitespace());
    if is_root {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}
