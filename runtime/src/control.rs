//! What a running call shares with the client that made it: its clock, its cancelling, progress and questions.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

use tokio::sync::Notify;

use crate::BoxFuture;

/// W3C trace context, as the client sent it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub parent: Option<String>,
    pub state: Option<String>,
}

impl Trace {
    pub fn new(parent: Option<&str>, state: Option<&str>) -> Self {
        Self { parent: parent.map(str::to_owned), state: state.map(str::to_owned) }
    }

    /// That of the message itself goes before that of the HTTP request which carried it.
    pub fn or_from(self, headers: &http::HeaderMap) -> Self {
        static PARENT: http::HeaderName = http::HeaderName::from_static("traceparent");
        match headers.get(&PARENT).filter(|_| self.parent.is_none()) {
            Some(parent) => Self::new(parent.to_str().ok(), headers.get("tracestate").and_then(|it| it.to_str().ok())),
            None => self,
        }
    }
}

/// How the person behind the client can be asked.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Asking<Text> {
    /// The client cannot ask.
    #[default]
    Unable,
    /// In mid-call, by `Context::ask`.
    Live,
    /// By ending the call with `Signal::Ask`. The fields are what this request brought back from the last question.
    Deferred { state: Option<Text>, accepted: Option<bool> },
}

/// The way back to a client while its call runs.
pub(crate) trait Link: Send + Sync {
    fn progress(&self, count: u64, message: &str);

    /// Whether the person agrees. None if the client failed to ask.
    fn ask<'a>(&'a self, question: &'a str) -> BoxFuture<'a, Option<bool>>;
}

#[derive(Default)]
pub(crate) struct Control {
    pub trace: Trace,
    pub asking: Asking<String>,
    pub link: Option<Box<dyn Link>>,
    cancelled: AtomicBool,
    abandoned: AtomicBool,
    shields: AtomicUsize,
    clock_stopped: AtomicBool,
    /// For how long the clock has stood still, in microseconds.
    waited: AtomicU64,
    notices: AtomicU64,
    changed: Notify,
}

/// Why a call is to be left.
pub(crate) enum Stop {
    Cancelled,
    TimeIsUp,
}

impl Control {
    pub fn new(trace: Trace, asking: Asking<String>, link: Option<Box<dyn Link>>) -> Self {
        Self { trace, asking, link, ..Self::default() }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, SeqCst);
        self.changed.notify_waiters();
    }

    /// Cancels the call for a client that wants to hear no more of it.
    pub fn abandon(&self) {
        self.abandoned.store(true, SeqCst);
        self.cancel();
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(SeqCst)
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(SeqCst)
    }

    pub async fn cancelled(&self) {
        loop {
            let changed = self.changed.notified();
            if self.is_cancelled() {
                return;
            }
            changed.await;
        }
    }

    /// Ends once the call is cancelled or past `deadline`, and nothing shields it.
    pub async fn stopped(&self, deadline: tokio::time::Instant) -> Stop {
        loop {
            let changed = self.changed.notified();
            let shielded = self.shields.load(SeqCst) > 0;
            if !shielded && self.is_cancelled() {
                return Stop::Cancelled;
            }
            if shielded || self.clock_stopped.load(SeqCst) {
                changed.await;
            } else if tokio::time::timeout_at(deadline + self.waited(), changed).await.is_err() {
                return Stop::TimeIsUp;
            }
        }
    }

    pub fn shield(&self) -> Shield<'_> {
        self.shields.fetch_add(1, SeqCst);
        self.changed.notify_waiters();
        Shield(self)
    }

    pub fn waited(&self) -> Duration {
        Duration::from_micros(self.waited.load(SeqCst))
    }

    /// Stops the call's clock for as long as the guard lives.
    pub fn stop_clock(&self) -> StoppedClock<'_> {
        self.clock_stopped.store(true, SeqCst);
        self.changed.notify_waiters();
        StoppedClock { control: self, since: tokio::time::Instant::now() }
    }

    pub fn progress(&self, message: &str) {
        if let Some(link) = self.link.as_ref().filter(|_| !self.is_cancelled()) {
            link.progress(self.notices.fetch_add(1, Relaxed) + 1, message);
        }
    }
}

/// While it lives, neither the deadline nor cancelling drops the call's work.
pub(crate) struct Shield<'a>(&'a Control);

impl Drop for Shield<'_> {
    fn drop(&mut self) {
        self.0.shields.fetch_sub(1, SeqCst);
        self.0.changed.notify_waiters();
    }
}

pub(crate) struct StoppedClock<'a> {
    control: &'a Control,
    since: tokio::time::Instant,
}

impl Drop for StoppedClock<'_> {
    fn drop(&mut self) {
        self.control.waited.fetch_add(u64::try_from(self.since.elapsed().as_micros()).unwrap_or(0), SeqCst);
        self.control.clock_stopped.store(false, SeqCst);
        self.control.changed.notify_waiters();
    }
}
