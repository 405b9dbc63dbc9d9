//! What the journal knows of one intent. It is stored as JSON.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Clock, JournalError, Row};
use crate::Effect;

/// Times in milliseconds are on the store's clock.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub server: String,
    pub tool: String,
    pub issuer: String,
    pub caller: String,
    pub key: String,
    pub arguments: Value,
    /// For each upstream, a digest of its URL, which may itself hold a credential.
    pub upstreams: BTreeMap<String, String>,
    pub intent: String,
    /// What `now` is, in every attempt.
    pub now: Timestamp,
    pub keep_ms: i64,
    /// Of the call that last sent a write.
    pub correlation_id: String,
    pub writes: Vec<Step>,
    /// No write is left to come.
    pub complete: bool,
    /// An operator has given up on the writes that are left.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub closed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Recorded>,
}

/// One write of the tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    pub call: String,
    #[serde(flatten)]
    pub state: StepState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub(crate) enum StepState {
    /// Its `when` did not hold.
    Skipped,
    /// It may have been sent: not before `first_sent`, and not after `deadline`. With `last`, no write follows it.
    Unknown { first_sent: i64, deadline: i64, last: bool },
    /// It took effect. Its reply is kept only until there is a result, and sealed, since it may hold anything.
    Applied {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reply: Option<String>,
    },
    /// It was turned down, which the spec calls absent. So it is over, and had no effect. Its reply is kept as above.
    Absent {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reply: Option<String>,
    },
}

impl Step {
    /// Keeps or forgets the sealed reply, if the write is over.
    pub fn set_reply(&mut self, sealed: Option<String>) {
        if let StepState::Applied { reply } | StepState::Absent { reply } = &mut self.state {
            *reply = sealed;
        }
    }
}

/// The person's yes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Approval {
    /// Of the text that was shown and the values to be sent.
    pub digest: String,
    pub expires: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recorded {
    pub output: Box<RawValue>,
    pub summary: Option<String>,
}

/// How far the writes under one key have come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Nothing was sent, or it had no effect.
    NotStarted,
    /// A call is at work on it.
    InProgress,
    /// A write may have happened.
    Unknown,
    /// Some writes happened, and the others did not.
    Partial,
    /// Every write happened.
    Done,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Entry {
    pub fn read(id: &str, row: &Row) -> Result<Self, JournalError> {
        // The parser's own message may quote the arguments.
        serde_json::from_str(&row.entry).map_err(|_| JournalError::new(format_args!("the entry {id} is damaged")))
    }

    /// The row that stores it, which is `None` if nothing has happened: that frees the key.
    pub fn row(&self, clock: Clock, held_until: i64) -> Result<Option<Row>, JournalError> {
        let resolved = match self.state() {
            State::NotStarted => return Ok(None),
            State::Done => true,
            State::Partial => self.closed,
            State::InProgress | State::Unknown => false,
        };
        let expires_at = resolved.then(|| clock.after(<_>::default()).saturating_add(self.keep_ms).max(held_until));
        Ok(Some(Row { held_until, expires_at, entry: serde_json::to_string(self).map_err(JournalError::new)? }))
    }

    pub fn effect(&self) -> Effect {
        if self.unknown_write().is_some() {
            Effect::Unknown
        } else if !self.writes.iter().any(|step| matches!(step.state, StepState::Applied { .. })) {
            Effect::None
        } else if self.complete {
            Effect::Applied
        } else {
            Effect::Partial
        }
    }

    /// Its state while no one holds it.
    pub fn state(&self) -> State {
        match self.effect() {
            Effect::Unknown => State::Unknown,
            Effect::Partial => State::Partial,
            Effect::None if self.result.is_none() => State::NotStarted,
            Effect::None | Effect::Applied => State::Done,
        }
    }

    /// The name of the write whose outcome is unknown. There is one at most, since none is sent after it.
    pub fn unknown_write(&self) -> Option<&str> {
        self.writes.iter().find(|step| matches!(step.state, StepState::Unknown { .. })).map(|step| step.call.as_str())
    }

    pub fn step(&self, call: &str) -> Option<&StepState> {
        self.writes.iter().find(|step| step.call == call).map(|step| &step.state)
    }

    /// With `None`, forgets the write.
    pub fn set_step(&mut self, call: &str, state: Option<StepState>) {
        match (self.writes.iter().position(|step| step.call == call), state) {
            (Some(at), Some(state)) => self.writes[at].state = state,
            (Some(at), None) => drop(self.writes.remove(at)),
            (None, state) => self.writes.extend(state.map(|state| Step { call: call.to_owned(), state })),
        }
    }
}
