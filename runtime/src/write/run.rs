//! One run of a write tool's handler, and the recording of what it learns.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Poll;
use std::time::Duration;

use futures_util::FutureExt as _;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep};

use super::errors;
use crate::confirm::{Confirmation, Question};
use crate::journal::{Clock, Entry, Hold, JournalError, Recorded, Row};
use crate::spec::Handler;
use crate::sync::lock;
use crate::upstream::Answer;
use crate::{Context, Effect, Error, Result, Success};

/// For how long past the call's deadline a failing journal is given to record an outcome.
const GRACE: Duration = Duration::from_secs(5);

/// For how long a claim that failed is taken back, in the background, in case it was committed after all.
const UNDO_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Every rule runs, and any write may be sent.
    AllRules,
    /// Only the access rules run, and only a write that has not been sent before may be.
    Resume,
    /// For the status tool: nothing is sent.
    Watch,
}

pub(crate) struct Run {
    pub(super) mode: Mode,
    pub(super) clock: Clock,
    pub confirmation: Arc<Confirmation>,
    /// None for a tool without a journal.
    hold: Option<tokio::sync::Mutex<Hold>>,
    progress: Mutex<Progress>,
}

#[derive(Default)]
pub(crate) struct Progress {
    pub entry: Entry,
    /// What the person is to be asked, should a resumed call come to send something.
    pub question: Option<Question>,
    pub(super) decided: Vec<(&'static str, Value)>,
    /// Replies that are not in `entry` yet. Most never will be: the result takes their place.
    pub(super) replies: Vec<(&'static str, Answer)>,
    /// This run has sent a write.
    pub(super) sent: bool,
    /// It has sent a write, or found one.
    pub(super) has_news: bool,
    /// It stands at a write whose outcome is unknown.
    pub(super) in_doubt: bool,
    /// It stopped because a write is to be sent anew.
    pub(super) needs_all_rules: bool,
}

/// The purpose that a write's reply is sealed for.
pub(super) const REPLY: &str = "facade reply";

pub(super) fn reply_binding(entry: &Entry, call: &str) -> Vec<u8> {
    [&entry.intent, call].concat().into_bytes()
}

/// What the journal has of a run that has ended.
pub(super) enum Ending {
    /// All that it can have.
    Recorded(Result<Success>),
    /// The run failed and changed nothing in it. Another call may have, meanwhile.
    Untouched(Error),
    /// Another call has changed the entry. This is the error to give if that turns out to have left nothing.
    Overtaken(Error),
}

impl Run {
    pub(super) fn new(mode: Mode, entry: Entry, hold: Option<Hold>, confirmation: Arc<Confirmation>) -> Arc<Self> {
        let clock = hold.as_ref().map_or_else(Clock::local, |hold| hold.clock);
        let progress = Mutex::new(Progress { entry, ..Progress::default() });
        Arc::new(Self { mode, clock, confirmation, hold: hold.map(tokio::sync::Mutex::new), progress })
    }

    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }

    pub(super) fn effect(&self) -> Effect {
        self.progress().entry.effect()
    }

    /// Runs the handler in `cx`, a context of its own. Any error says what has changed so far.
    pub(super) async fn drive(self: &Arc<Self>, cx: Context, handler: Handler) -> Result<Success> {
        cx.freeze_now(self.progress().entry.now);
        let _ = cx.writing.run.set(self.clone());
        let result = self.run_handler(&cx, handler).await;
        let in_doubt = self.progress().in_doubt;
        let result = match result {
            Ok(_) if self.effect() == Effect::Unknown => {
                Err(errors::outcome_unknown(cx.tool(), &Error::internal("the tool no longer makes the write")))
            }
            Err(error) if in_doubt && error.signal().is_none() => Err(errors::outcome_unknown(cx.tool(), &error)),
            result => result,
        };
        // A result makes them needless. Should it fail to be recorded, so would they.
        if result.is_err() && self.hold.is_some() {
            self.seal_replies(&cx);
        }
        result.map_err(|error| self.explain(error))
    }

    /// A reply is recorded as soon as the handler waits for anything else. Most handlers instead end at once, or claim
    /// their next write, and that one commit records both.
    async fn run_handler(&self, cx: &Context, handler: Handler) -> Result<Success> {
        let mut handler = pin!(AssertUnwindSafe(cx.bounded(handler(cx))).catch_unwind());
        loop {
            let ended = std::future::poll_fn(|task| match handler.as_mut().poll(task) {
                Poll::Ready(result) => Poll::Ready(Some(result)),
                Poll::Pending if self.hold.is_some() && !self.progress().replies.is_empty() => Poll::Ready(None),
                Poll::Pending => Poll::Pending,
            });
            match ended.await {
                Some(result) => return result.unwrap_or_else(|_| Err(Error::internal("the handler panicked"))),
                // If this fails, the next change makes up for it, or fails too.
                None => drop(self.save(cx).await),
            }
        }
    }

    fn explain(&self, error: Error) -> Error {
        let progress = self.progress();
        progress.decided.iter().fold(error.with_effect(progress.entry.effect()), |error, (name, value)| {
            if error.details().contains_key(*name) { error } else { error.with_detail(name, value.clone()) }
        })
    }

    fn seal_replies(&self, cx: &Context) {
        let mut progress = self.progress();
        for (call, answer) in std::mem::take(&mut progress.replies) {
            let kept = serde_json::to_vec(&answer.store());
            let reply = kept.ok().and_then(|kept| cx.seal(REPLY, &reply_binding(&progress.entry, call), &kept).ok());
            if let Some(step) = progress.entry.writes.iter_mut().find(|step| step.call == call) {
                step.set_reply(reply);
            }
        }
    }

    /// Records the entry, and holds it until the call's deadline. False if another call has changed it.
    pub(super) async fn save(&self, cx: &Context) -> Result<bool, JournalError> {
        let Some(hold) = &self.hold else { return Ok(true) };
        self.seal_replies(cx);
        let row = self.progress().entry.row(self.clock, self.clock.at(cx.deadline()))?;
        hold.lock().await.put(row).await
    }

    /// Records how the run ended, and lets go of the entry.
    pub(super) async fn conclude(&self, cx: &Context, result: Result<Success>) -> Ending {
        let Some(hold) = &self.hold else { return Ending::Recorded(result) };
        let mut hold = hold.lock().await;
        let has_news = self.progress().has_news;
        let until = cx.deadline().max(Instant::now()) + GRACE;
        match (self.last_row(result.as_ref().ok()), result) {
            (_, Err(error)) if !has_news && !hold.may_have_written() => Ending::Untouched(error),
            (Ok(row), Err(error)) if !has_news => {
                let mut hold = hold.clone();
                tokio::spawn(async move { put_until(&mut hold, row, Instant::now() + UNDO_TIME).await });
                Ending::Untouched(error)
            }
            (row, result) => {
                let recorded =
                    async { put_until(&mut hold, row?, if has_news { until } else { Instant::now() }).await };
                let unrecorded = |cause| self.explain(errors::not_recorded(cause));
                match (recorded.await, result) {
                    (Ok(true), result) => Ending::Recorded(result),
                    (Ok(false), Ok(_)) => Ending::Overtaken(unrecorded(JournalError::new("the lease was lost"))),
                    (Ok(false), Err(error)) => Ending::Overtaken(error),
                    (Err(cause), Ok(_)) => Ending::Recorded(Err(unrecorded(cause))),
                    (Err(cause), Err(error)) => {
                        Ending::Recorded(Err(error.with_cause(format_args!("not recorded ({cause})"))))
                    }
                }
            }
        }
    }

    fn last_row(&self, success: Option<&Success>) -> Result<Option<Row>, JournalError> {
        let entry = &mut self.progress().entry;
        if let Some(Success { json, summary }) = success {
            let output = RawValue::from_string(json.clone()).map_err(JournalError::new)?;
            (entry.result, entry.complete, entry.approval) =
                (Some(Recorded { output, summary: summary.clone() }), true, None);
            entry.writes.iter_mut().for_each(|step| step.set_reply(None));
        }
        entry.row(self.clock, 0)
    }
}

/// Tries at least once, and goes on until `until`.
async fn put_until(hold: &mut Hold, row: Option<Row>, until: Instant) -> Result<bool, JournalError> {
    loop {
        match hold.put(row.clone()).await {
            Err(_) if Instant::now() < until => sleep(Duration::from_millis(100)).await,
            result => return result,
        }
    }
}
