//! Servers of `tests/specs/ledger`, with their ledger and their journal in either store.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::ledger::{Ledger, TOKEN};
use crate::postgres::{self, Postgres};
use crate::{Client, Project, Run, facade, root, run, until};

/// Built once. `FACADE_LEDGER_SERVER` names another build, such as a release one.
static SERVER: LazyLock<PathBuf> = LazyLock::new(|| {
    std::env::var_os("FACADE_LEDGER_SERVER").map(PathBuf::from).unwrap_or_else(|| {
        let (project, kept) = (Project::copy("tests/specs/ledger"), root().join("target/ledger-server"));
        std::fs::create_dir_all(root().join("target")).unwrap();
        // By a program of its own: a file that this process had open for writing could not be run at once.
        let draft = kept.with_extension(std::process::id().to_string());
        run(Command::new("cp").arg(project.build()).arg(&draft)).succeeds();
        std::fs::rename(draft, &kept).unwrap();
        kept
    })
});

pub struct Rig {
    pub ledger: Ledger,
    /// The value of `FACADE_STORE`.
    pub store: String,
    pub folder: TempDir,
}

impl Rig {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { ledger: Ledger::start(), store: format!("sqlite:{}/journal.db", folder.path().display()), folder }
    }

    pub fn postgres(server: &Postgres) -> Self {
        Self { store: server.new_store(), ..Self::sqlite() }
    }

    /// Runs `test` on each store, side by side.
    pub fn on_both_stores(test: impl Fn(&Self) + Sync) {
        std::thread::scope(|scope| {
            let named = |name: &str| std::thread::Builder::new().name(name.to_owned());
            named("on SQLite").spawn_scoped(scope, || test(&Self::sqlite())).unwrap();
            named("on PostgreSQL").spawn_scoped(scope, || test(&Self::postgres(Postgres::shared()))).unwrap();
        });
    }

    /// The journal's file, if it is in SQLite.
    pub fn file(&self) -> Option<PathBuf> {
        self.store.strip_prefix("sqlite:").map(PathBuf::from)
    }

    /// The command that starts a server.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&*SERVER);
        command.env_clear().env("XDG_DATA_HOME", self.folder.path()).env("FACADE_STORE", &self.store);
        command.env("LEDGER_URL", &self.ledger.url).env("LEDGER_TOKEN", TOKEN);
        command
    }

    /// The command that has `wrapper` start a server, whose path it gets as its last argument.
    pub fn command_under(&self, mut wrapper: Command) -> Command {
        let server = self.command();
        wrapper.arg(server.get_program()).envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
        wrapper
    }

    /// A server on stdio.
    pub fn server(&self) -> Client {
        Client::start(self.command()).unwrap()
    }

    /// A server on stdio, with one variable more.
    pub fn server_with(&self, variable: &str, value: &str) -> Client {
        let mut command = self.command();
        command.env(variable, value);
        Client::start(command).unwrap()
    }

    /// Runs `facade journal`.
    pub fn journal(&self, arguments: &[&str]) -> Run {
        run(facade().arg("journal").args(arguments).env("FACADE_STORE", &self.store))
    }

    /// Runs one statement on the store, and gives the first column of its rows, a line for each.
    pub fn sql(&self, statement: &str) -> String {
        let Some(file) = self.file() else { return postgres::sql(&self.store, statement) };
        let connection = rusqlite::Connection::open(file).unwrap();
        let text = |row: &rusqlite::Row<'_>| row.get(0).or_else(|_| row.get(0).map(|number: i64| number.to_string()));
        let rows: Result<Vec<String>, _> =
            connection.prepare(statement).unwrap().query_map([], text).unwrap().collect();
        rows.unwrap().join("\n")
    }

    /// How many requests to pay were sent, and how many payments they made.
    pub fn counts(&self) -> (usize, usize) {
        let books = self.ledger.books();
        (books.requests.len(), books.total())
    }

    /// Waits until the ledger has got that many requests to pay.
    #[track_caller]
    pub fn await_requests(&self, count: usize) {
        assert!(until(Duration::from_secs(30), || self.counts().0 >= count), "request {count} was never sent");
    }
}

/// The arguments of a payment, whose key is made from its payee.
pub fn to(payee: &str) -> Value {
    json!({ "payee": payee, "idempotency_key": format!("key-{payee}") })
}

/// The arguments of a status tool, for that payment.
pub fn key_of(payee: &str) -> Value {
    json!({ "idempotency_key": to(payee)["idempotency_key"] })
}
