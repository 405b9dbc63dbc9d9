//! The journal in a SQLite file, which the processes of one machine can share.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures_util::FutureExt as _;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{OpenFlags, ToSql, params_from_iter};

use super::JournalError;
use super::store::{Cell, Connection, Dialect, Output, Result, Statement};
use crate::sync::lock;
use crate::{BoxFuture, data_folder};

const DIALECT: Dialect = Dialect {
    has_schema: "SELECT count(*) FROM sqlite_schema WHERE name = 'facade_schema'",
    begin_alone: "BEGIN IMMEDIATE",
    set_up: "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -8192",
};

const NOW: &str = "CAST(unixepoch('subsec') * 1000 AS BIGINT)";

/// For about how many milliseconds a lock is waited for.
const LOCK_WAIT: i32 = 2000;

#[derive(Clone)]
pub(super) struct File {
    pub path: PathBuf,
    /// The inode that this process first found at `path`.
    identity: Arc<OnceLock<u64>>,
}

impl From<PathBuf> for File {
    fn from(path: PathBuf) -> Self {
        Self { path, identity: Arc::default() }
    }
}

impl File {
    pub fn open(&self) -> Result<Sqlite> {
        if self.identity.get().is_none() {
            create(&self.path).map_err(JournalError::new)?;
        }
        self.check_identity()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = rusqlite::Connection::open_with_flags(&self.path, flags)?;
        // SQLite's own handler sleeps for longer each time, and so starves one of several busy processes.
        connection.busy_handler(Some(|tries| {
            std::thread::sleep(Duration::from_millis(1));
            tries < LOCK_WAIT
        }))?;
        Ok(Sqlite { connection, file: self.clone() })
    }

    /// SQLite would go on committing to a file that has lost its name, where no restarted server finds the entries.
    fn check_identity(&self) -> Result<()> {
        match std::fs::metadata(&self.path).map(|metadata| inode(&metadata)) {
            Ok(found) if found == *self.identity.get_or_init(|| found) => Ok(()),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(JournalError::new(error)),
            _ => {
                Err(JournalError::new("the file was removed or replaced. Put it back, or restart to go on without it"))
            }
        }
    }
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// Elsewhere, an open file cannot be replaced.
#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}

pub(super) struct Sqlite {
    connection: rusqlite::Connection,
    file: File,
}

impl Sqlite {
    fn run_all(&self, statements: &[&Statement], commit: bool) -> Result<Vec<Output>> {
        self.file.check_identity()?;
        self.run_one(if commit { DIALECT.begin_alone } else { "SAVEPOINT reading" }, &[])?;
        let outputs = statements.iter().map(|each| self.run_one(each.sql, &each.params)).collect::<Result<_>>()?;
        self.run_one(if commit { "COMMIT" } else { "RELEASE reading" }, &[])?;
        Ok(outputs)
    }

    fn run_one(&self, sql: &str, params: &[Cell]) -> Result<Output> {
        let mut statement = self.connection.prepare_cached(&sql.replace('$', "?").replace(":now", NOW))?;
        let (columns, params) = (statement.column_count(), params_from_iter(params));
        if columns == 0 {
            return Ok(Output { rows: Vec::new(), changed: statement.execute(params)? as u64 });
        }
        let cell = |value: ValueRef<'_>| match value.as_str() {
            Ok(text) => Cell::text(text),
            Err(_) => Cell::Integer(value.as_i64().ok()),
        };
        let rows = statement.query_map(params, |row| (0..columns).map(|at| row.get_ref(at).map(cell)).collect())?;
        Ok(Output { rows: rows.collect::<rusqlite::Result<_>>()?, changed: 0 })
    }
}

/// Makes the file private from its first moment. SQLite gives the files beside it the same permissions.
fn create(path: &Path) -> std::io::Result<()> {
    // Closing a file drops every lock that the process has on it, so no connection may open it meanwhile.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = lock(&CREATING);
    match data_folder::create_private(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

impl Connection for Sqlite {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn script<'a>(&'a mut self, sql: &'a str) -> BoxFuture<'a, Result<()>> {
        async move { Ok(self.connection.execute_batch(sql)?) }.boxed()
    }

    fn run<'a>(&'a mut self, statements: &'a [&'a Statement], commit: bool) -> BoxFuture<'a, Result<Vec<Output>>> {
        async move { self.run_all(statements, commit) }.boxed()
    }
}

impl ToSql for Cell {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Text(text) => text.to_sql(place),
            Self::Integer(number) => number.to_sql(place),
        }
    }
}

impl From<rusqlite::Error> for JournalError {
    fn from(error: rusqlite::Error) -> Self {
        Self::new(error)
    }
}
