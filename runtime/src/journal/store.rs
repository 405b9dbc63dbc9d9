//! What the journal needs of a database, and which database a setting names.

use std::fmt;

use super::{JournalError, STORE};
use crate::{BoxFuture, Env};

pub(super) type Result<T> = std::result::Result<T, JournalError>;

/// A parameter or a column: `TEXT` or `BIGINT`, the two types that the journal uses.
#[derive(Clone, Debug)]
pub(super) enum Cell {
    Text(Option<String>),
    Integer(Option<i64>),
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(Some(text.into()))
    }

    pub fn integer(number: i64) -> Self {
        Self::Integer(Some(number))
    }

    pub fn into_text(self) -> Option<String> {
        if let Self::Text(text) = self { text } else { None }
    }

    pub fn into_integer(self) -> Option<i64> {
        if let Self::Integer(number) = self { number } else { None }
    }
}

/// SQL that both databases understand. `$1` is a parameter, and `:now` the store's clock in milliseconds.
///
/// Running one twice must do no harm: after a broken connection, no one knows whether it was committed.
pub(super) struct Statement {
    pub sql: &'static str,
    pub params: Vec<Cell>,
}

impl Statement {
    pub fn new(sql: &'static str, params: impl Into<Vec<Cell>>) -> Self {
        Self { sql, params: params.into() }
    }

    /// The id of the row that it changes, which is its first parameter.
    pub fn row(&self) -> Option<&str> {
        if let Some(Cell::Text(id)) = self.params.first() { id.as_deref() } else { None }
    }
}

#[derive(Default)]
pub(super) struct Output {
    pub rows: Vec<Vec<Cell>>,
    pub changed: u64,
}

impl Output {
    pub fn first_integer(self) -> Option<i64> {
        self.rows.into_iter().flatten().next()?.into_integer()
    }
}

/// The SQL that differs between the databases.
pub(super) struct Dialect {
    /// Counts the tables named `facade_schema`.
    pub has_schema: &'static str,
    /// Begins a transaction that only one process is in at a time.
    pub begin_alone: &'static str,
    /// Makes commits durable. It may change the store, so it runs only once the schema is known to be ours.
    pub set_up: &'static str,
}

/// A connection, which has a thread to itself and may block it. After an error it is dropped, and so rolls back.
pub(super) trait Connection: Send {
    fn dialect(&self) -> &'static Dialect;

    fn script<'a>(&'a mut self, sql: &'a str) -> BoxFuture<'a, Result<()>>;

    /// Runs the statements in order; with `commit`, as one transaction.
    fn run<'a>(&'a mut self, statements: &'a [&'a Statement], commit: bool) -> BoxFuture<'a, Result<Vec<Output>>>;
}

#[derive(Clone)]
pub(super) enum Location {
    #[cfg(feature = "sqlite")]
    Sqlite(super::sqlite::File),
    #[cfg(feature = "postgres")]
    Postgres(Box<super::postgres::Address>),
    /// No store is named, and there is no default, for this reason. Only a call that needs one fails.
    Nowhere(&'static str),
}

impl Location {
    pub fn from_env(env: &Env) -> Result<Self> {
        let Some(setting) = env.setting(&STORE).map(str::trim) else { return Ok(Self::by_default(env)) };
        let (scheme, rest) = setting.split_once(':').unwrap_or_default();
        match (scheme.to_ascii_lowercase().as_str(), rest.strip_prefix("//").unwrap_or(rest)) {
            ("sqlite", "" | ":memory:") => {
                Err(JournalError::new("name a file, as in sqlite:/var/lib/facade/journal.db"))
            }
            #[cfg(feature = "sqlite")]
            ("sqlite", path) => Ok(Self::Sqlite(std::path::absolute(path).map_err(JournalError::new)?.into())),
            #[cfg(feature = "postgres")]
            ("postgres" | "postgresql", rest) => {
                Ok(Self::Postgres(Box::new(super::postgres::Address::parse(rest, env)?)))
            }
            #[cfg(not(feature = "sqlite"))]
            ("sqlite", _) => Err(JournalError::new("this server was built without the feature `sqlite`")),
            #[cfg(not(feature = "postgres"))]
            ("postgres" | "postgresql", _) => {
                Err(JournalError::new("this server was built without the feature `postgres`"))
            }
            _ => Err(JournalError::new("write sqlite:PATH or postgres://USER:PASSWORD@HOST/DATABASE")),
        }
    }

    fn by_default(env: &Env) -> Self {
        match crate::data_folder::locate(env) {
            #[cfg(feature = "sqlite")]
            Some(folder) => Self::Sqlite(folder.join("journal.db").into()),
            #[cfg(not(feature = "sqlite"))]
            Some(_) => Self::Nowhere("FACADE_STORE is not set, and this server was built without the feature `sqlite`"),
            None => Self::Nowhere("FACADE_STORE is not set, and there is no data folder"),
        }
    }

    /// Whether connecting would make a new file.
    pub fn is_missing(&self) -> bool {
        #[cfg(feature = "sqlite")]
        if let Self::Sqlite(file) = self {
            return !file.path.exists();
        }
        false
    }

    pub async fn connect(&self) -> Result<Box<dyn Connection>> {
        match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite(file) => Ok(Box::new(file.open()?)),
            #[cfg(feature = "postgres")]
            Self::Postgres(address) => Ok(Box::new(address.connect().await?)),
            Self::Nowhere(why) => Err(JournalError::new(why)),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite(file) => write!(f, "sqlite:{}", file.path.display()),
            #[cfg(feature = "postgres")]
            Self::Postgres(address) => address.fmt(f),
            Self::Nowhere(_) => f.write_str("the journal"),
        }
    }
}
