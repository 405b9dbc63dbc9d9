//! The journal: what each write was meant to do, recorded before it is sent, and what came of it.
//!
//! A store offers only rows that are read with its clock, and replaced if their lease number is still the one that
//! was read. All else is written once, above SQLite and PostgreSQL alike.

mod entry;
mod lane;
mod operator;
#[cfg(feature = "postgres")]
mod postgres;
mod row;
mod schema;
#[cfg(feature = "sqlite")]
mod sqlite;
mod store;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use entry::State;
pub(crate) use entry::{Approval, Entry, Recorded, Step, StepState};
use lane::{Lane, Work};
pub use operator::{Report, Resolution, WriteReport};
pub(crate) use row::{Clock, Hold, Row, millis};
use store::{Location, Statement};

use crate::env::Flag;
use crate::{Env, StartError};

pub(crate) const STORE: Flag = Flag::new(
    "store",
    "FACADE_STORE",
    "URL",
    "The journal of writes: sqlite:PATH or postgres://... [default: SQLite in the data folder]",
);

/// The record of a server's writes. Clones share their connections, which are made on first use.
#[derive(Clone)]
pub struct Journal(Arc<Lanes>);

/// Reads have a connection of their own, so that none waits for a commit to reach the disk.
struct Lanes {
    location: Location,
    reads: Lane,
    commits: Lane,
    open_calls: Arc<AtomicUsize>,
}

impl Journal {
    pub(crate) fn start(env: &Env) -> Result<Self, StartError> {
        Ok(Self::at(Location::from_env(env).map_err(|error| STORE.problem(error))?))
    }

    fn at(location: Location) -> Self {
        let open_calls = Arc::<AtomicUsize>::default();
        let reads = Lane::new(location.clone(), Work::Reads);
        let commits = Lane::new(location.clone(), Work::Commits { open_calls: open_calls.clone() });
        Self(Arc::new(Lanes { location, reads, commits, open_calls }))
    }

    /// Whether the store answers, and takes changes.
    pub(crate) async fn check(&self) -> Result<(), JournalError> {
        let change_nothing = Statement::new("UPDATE facade_schema SET version = version WHERE version < 0", []);
        self.0.commits.run(change_nothing).await.map(drop)
    }

    /// Counts a call that may soon commit. The more there are, the more a commit waits for company.
    pub(crate) fn open_call(&self) -> OpenCall<'_> {
        self.0.open_calls.fetch_add(1, Ordering::Relaxed);
        OpenCall(&self.0.open_calls)
    }
}

/// Where the journal is, without its password.
impl fmt::Display for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.location.fmt(f)
    }
}

pub(crate) struct OpenCall<'a>(&'a AtomicUsize);

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Why the journal could not do what was asked.
#[derive(Clone, Debug)]
pub struct JournalError(String);

impl JournalError {
    pub(crate) fn new(why: impl fmt::Display) -> Self {
        Self(why.to_string())
    }
}

impl fmt::Display for JournalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for JournalError {}
