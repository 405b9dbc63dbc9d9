//! Rows, read with the store's clock and replaced under their lease number.

use std::time::Duration;

use tokio::time::Instant;

use super::store::{Cell, Result, Statement};
use super::{Journal, JournalError};

const LOAD: &str = "SELECT :now, lease, held_until, expires_at, entry
    FROM (SELECT 1 AS one) AS one LEFT JOIN facade_journal ON id = $1";

// Each change also accepts the holder's own earlier numbers, from `$6` on: an earlier change may have been committed
// although its answer was lost.
const INSERT: &str = "INSERT INTO facade_journal (id, lease, held_until, expires_at, entry) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (id) DO UPDATE SET lease = $2, held_until = $3, expires_at = $4, entry = $5
    WHERE facade_journal.lease BETWEEN $6 AND $2 OR facade_journal.lease = $7";
const UPDATE: &str = "UPDATE facade_journal SET lease = $2, held_until = $3, expires_at = $4, entry = $5
    WHERE id = $1 AND (lease BETWEEN $6 AND $2 OR lease = $7)";
const DELETE: &str = "DELETE FROM facade_journal WHERE id = $1 AND (lease BETWEEN $3 AND $2 OR lease = $4)";

/// A row's columns. Times are milliseconds since 1970, on the store's clock.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub held_until: i64,
    pub expires_at: Option<i64>,
    pub entry: String,
}

/// The store's clock, as it was read once. It carries on by this process's monotonic clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    /// What the store said.
    pub read: i64,
    /// When it was asked, which is before it looked.
    asked: Instant,
}

impl Clock {
    /// For a call that has no journal.
    pub fn local() -> Self {
        Self { asked: Instant::now(), read: jiff::Timestamp::now().as_millisecond() }
    }

    /// The store's time at `instant`, or a little later.
    pub fn at(self, instant: Instant) -> i64 {
        self.read.saturating_add(millis(instant.saturating_duration_since(self.asked))).saturating_add(2)
    }

    /// The store's time when `span` has passed from now, or a little later.
    pub fn after(self, span: Duration) -> i64 {
        self.at(Instant::now()).saturating_add(millis(span))
    }
}

pub(crate) fn millis(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}

/// The right to change one row, for as long as no one else has changed it since it was read.
///
/// Every change gives the row a new lease number. A holder's numbers count up from a random start, so a row that is
/// removed and made again never has a number that a stalled process remembers.
#[derive(Clone)]
pub(crate) struct Hold {
    journal: Journal,
    pub id: String,
    pub clock: Clock,
    /// The number that was read, if there was a row.
    pub found: Option<i64>,
    /// Whether the row was seen to exist. If it has gone since, someone else removed it, and it must stay gone.
    exists: bool,
    first: i64,
    changes: i64,
    is_lost: bool,
}

impl Journal {
    /// The whole `entry` of a row that only says that an approval has been used.
    pub(super) const SPENT_APPROVAL: &str = r#"{"approval":"spent"}"#;

    /// Records, for `keep`, that the approval with that id has been used. False if it was used before.
    pub(crate) async fn spend(&self, id: &str, keep: Duration) -> Result<bool> {
        let (mut hold, None) = self.load(id).await? else { return Ok(false) };
        let row =
            Row { held_until: 0, expires_at: Some(hold.clock.after(keep)), entry: Self::SPENT_APPROVAL.to_owned() };
        hold.put(Some(row)).await
    }

    /// The row with that id, unless there is none or it has expired.
    pub(crate) async fn load(&self, id: &str) -> Result<(Hold, Option<Row>)> {
        let asked = Instant::now();
        let output = self.0.reads.run(Statement::new(LOAD, [Cell::text(id)])).await?;
        let damaged = || JournalError::new(format_args!("{self}: the row {id} is damaged"));
        let cells = output.rows.into_iter().next().and_then(|cells| <[Cell; 5]>::try_from(cells).ok());
        let [now, lease, held_until, expires_at, entry] = cells.ok_or_else(damaged)?;
        let clock = Clock { read: now.into_integer().ok_or_else(damaged)?, asked };
        let (found, row) = match (lease.into_integer(), held_until.into_integer(), entry.into_text()) {
            (None, None, None) => (None, None),
            (Some(lease), Some(held_until), Some(entry)) => {
                (Some(lease), Some(Row { held_until, expires_at: expires_at.into_integer(), entry }))
            }
            _ => return Err(damaged()),
        };
        let row = row.filter(|row| row.expires_at.is_none_or(|expiry| expiry > clock.read));
        let first = (u64::from_le_bytes(crate::seal::random().map_err(JournalError::new)?) >> 2).cast_signed();
        let hold = Hold {
            journal: self.clone(),
            id: id.to_owned(),
            clock,
            found,
            exists: row.is_some(),
            first,
            changes: 0,
            is_lost: false,
        };
        Ok((hold, row))
    }
}

impl Hold {
    /// Whether the row may be as this holder has written it.
    pub fn may_have_written(&self) -> bool {
        self.changes > 0 && !self.is_lost
    }

    /// Replaces the row durably, or with `None` removes it. False if someone else has changed it.
    pub async fn put(&mut self, row: Option<Row>) -> Result<bool> {
        self.changes += 1;
        let mut params = vec![Cell::text(&self.id), Cell::integer(self.first + self.changes)];
        let sql = match row {
            None => DELETE,
            Some(Row { held_until, expires_at, entry }) => {
                params.extend([Cell::integer(held_until), Cell::Integer(expires_at), Cell::text(entry)]);
                if self.exists { UPDATE } else { INSERT }
            }
        };
        params.extend([Cell::integer(self.first), Cell::Integer(self.found)]);
        let changed = self.journal.0.commits.run(Statement::new(sql, params)).await?.changed > 0;
        if changed {
            self.exists = sql != DELETE;
        }
        self.is_lost = !changed;
        Ok(changed)
    }
}
