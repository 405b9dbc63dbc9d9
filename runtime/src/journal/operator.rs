//! What a person can see of the journal, and settle in it.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::store::{Cell, Location, Result, Statement};
use super::{Entry, Journal, JournalError, Row, STORE, State, StepState};
use crate::Env;

const PAGE: &str = "SELECT id, :now, held_until, expires_at, entry FROM facade_journal
    WHERE id > $1 AND (expires_at IS NULL OR expires_at > :now) ORDER BY id LIMIT 1000";

// Without the `||`, the planner would walk every id in order, and not the few unresolved rows.
const UNRESOLVED_PAGE: &str = "SELECT id, :now, held_until, expires_at, entry FROM facade_journal
    WHERE expires_at IS NULL AND id || '' > $1 ORDER BY id || '' LIMIT 1000";

/// One entry of the journal.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// Names the entry.
    pub id: String,
    /// How far its writes have come.
    pub state: State,
    /// The spec's name.
    pub server: String,
    /// The tool that was called.
    pub tool: String,
    /// The issuer of the caller's token, if there was one.
    pub issuer: String,
    /// The caller's id, if there was one.
    pub caller: String,
    /// The idempotency key.
    pub key: String,
    /// The id that the upstream was given, if the tool sends it.
    pub intent: String,
    /// Of the call that last sent a write.
    pub correlation_id: String,
    /// The time of the first attempt.
    pub started: Timestamp,
    /// When the key is forgotten. An unresolved entry stays.
    pub expires: Option<Timestamp>,
    /// The call's arguments.
    pub arguments: Value,
    /// The writes so far, in order.
    pub writes: Vec<WriteReport>,
    /// The tool's output, once there is one.
    pub result: Option<Value>,
}

/// One write of an entry.
#[derive(Clone, Debug, Serialize)]
pub struct WriteReport {
    /// The call's name in the spec.
    pub call: String,
    /// `skipped`, `unknown`, `applied` or `absent`.
    pub state: &'static str,
}

/// What a person has found out about an unresolved entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// The write whose outcome is unknown took effect. It is never sent again.
    Happened,
    /// It did not, and is no longer on its way. A repeat sends it.
    DidNotHappen,
    /// The remaining writes of a partial entry need no attention, so the entry may expire.
    Close,
}

impl Journal {
    /// The existing journal at `store`, or by default the one that a server would use with this process's variables.
    ///
    /// ```no_run
    /// # async fn example() -> Result<(), facade_runtime::journal::JournalError> {
    /// let journal = facade_runtime::journal::Journal::open(Some("sqlite:journal.db"))?;
    /// for entry in journal.list(false, |entry| entry.tool == "create_preview").await? {
    ///     println!("{} is {}", entry.key, entry.state);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn open(store: Option<&str>) -> Result<Self> {
        let mut env = Env::of_process();
        if let Some(store) = store {
            env.set(&STORE, store.to_owned());
        }
        env.read_file(STORE.variable, "FACADE_STORE_FILE").map_err(JournalError::new)?;
        match Location::from_env(&env).map_err(|error| JournalError::new(STORE.problem(error)))? {
            location if location.is_missing() => {
                Err(JournalError::new(format_args!("there is no journal at {location}")))
            }
            location => Ok(Self::at(location)),
        }
    }

    /// The unresolved entries that are `wanted`, oldest first; with `all`, the others too.
    pub async fn list(&self, all: bool, wanted: impl Fn(&Report) -> bool) -> Result<Vec<Report>> {
        let (mut reports, mut after) = (Vec::new(), String::new());
        loop {
            let page = Statement::new(if all { PAGE } else { UNRESOLVED_PAGE }, [Cell::text(&after)]);
            let rows = self.0.reads.run(page).await?.rows;
            if rows.is_empty() {
                reports.sort_by_key(|report: &Report| report.started);
                return Ok(reports);
            }
            for cells in rows {
                let (id, now, row) = listed(cells).ok_or_else(|| JournalError::new("a row is damaged"))?;
                if row.entry != Self::SPENT_APPROVAL {
                    reports.extend(Some(Report::new(&id, now, &row)?).filter(&wanted));
                }
                after = id;
            }
        }
    }

    /// The entry with that id.
    pub async fn show(&self, id: &str) -> Result<Option<Report>> {
        let (hold, row) = self.load(id).await?;
        row.map(|row| Report::new(id, hold.clock.read, &row)).transpose()
    }

    /// Records `resolution`, and gives the entry's new state.
    pub async fn resolve(&self, id: &str, resolution: Resolution) -> Result<State> {
        let refuse = |why: &str| Err(JournalError::new(format_args!("the entry {id} {why}")));
        let (mut hold, Some(row)) = self.load(id).await? else { return refuse("is not in the journal") };
        if row.held_until > hold.clock.read {
            return refuse("is in progress: a server is still at work on it");
        }
        let mut entry = Entry::read(id, &row)?;
        let unknown = entry.unknown_write().map(str::to_owned);
        match (resolution, unknown, entry.state()) {
            (Resolution::Happened, Some(call), _) => {
                entry.complete = matches!(entry.step(&call), Some(StepState::Unknown { last: true, .. }));
                entry.set_step(&call, Some(StepState::Applied { reply: None }));
            }
            (Resolution::DidNotHappen, Some(call), _) => entry.set_step(&call, None),
            (Resolution::Close, Some(_), _) => {
                return refuse("has a write whose outcome is unknown: say whether it happened");
            }
            (Resolution::Close, None, State::Partial) => entry.closed = true,
            (_, None, state) => return refuse(&format!("is {state}, and has no write whose outcome is unknown")),
        }
        if hold.put(entry.row(hold.clock, 0)?).await? {
            Ok(entry.state())
        } else {
            refuse("has just changed: look at it again")
        }
    }
}

fn listed(cells: Vec<Cell>) -> Option<(String, i64, Row)> {
    let [id, now, held_until, expires_at, entry] = <[Cell; 5]>::try_from(cells).ok()?;
    let row = Row {
        held_until: held_until.into_integer()?,
        expires_at: expires_at.into_integer(),
        entry: entry.into_text()?,
    };
    Some((id.into_text()?, now.into_integer()?, row))
}

impl Report {
    fn new(id: &str, now: i64, row: &Row) -> Result<Self> {
        let entry = Entry::read(id, row)?;
        let write = |step: &super::Step| WriteReport {
            call: step.call.clone(),
            state: match step.state {
                StepState::Skipped => "skipped",
                StepState::Unknown { .. } => "unknown",
                StepState::Applied { .. } => "applied",
                StepState::Absent { .. } => "absent",
            },
        };
        Ok(Self {
            id: id.to_owned(),
            state: if row.held_until > now { State::InProgress } else { entry.state() },
            started: entry.now,
            expires: row.expires_at.and_then(|time| Timestamp::from_millisecond(time).ok()),
            writes: entry.writes.iter().map(write).collect(),
            result: entry.result.and_then(|result| serde_json::from_str(result.output.get()).ok()),
            server: entry.server,
            tool: entry.tool,
            issuer: entry.issuer,
            caller: entry.caller,
            key: entry.key,
            intent: entry.intent,
            correlation_id: entry.correlation_id,
            arguments: entry.arguments,
        })
    }
}
