//! Pauses requests to an upstream that keeps failing.
//!
//! The pause holds only for the calls and callers that have failed since the last good reply. Any other is let
//! through once, so that one agent, asking in a loop for a broken route or record, cannot shut the rest out.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::{Call, lock};
use crate::Caller;

/// So many attempts must fail in a row.
pub(super) const FAILURES: u32 = 20;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// Past this many, a new caller is no reason for a trial.
const MOST_ASKERS: usize = 64;

#[derive(Default)]
pub(super) struct Breaker {
    /// In a row. While it is zero, no request takes the lock.
    failures: AtomicU32,
    streak: Mutex<Streak>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Admitted {
    AsUsual,
    /// To see whether the upstream is back.
    AsTrial,
}

#[derive(Default)]
struct Streak {
    askers: Vec<(&'static Call, Option<Arc<str>>)>,
    /// Its end and its length.
    pause: Option<(Instant, Duration)>,
}

impl Streak {
    /// Whether the call, or the caller of it, is new to the streak.
    fn note(&mut self, call: &'static Call, caller: Option<&Caller>) -> bool {
        let (caller, is_full) = (caller.map(Caller::key), self.askers.len() >= MOST_ASKERS);
        let is_new =
            !self.askers.iter().any(|(known, by)| std::ptr::eq(*known, call) && (is_full || by.as_ref() == caller));
        self.askers.extend(is_new.then(|| (call, caller.cloned())));
        is_new
    }
}

impl Breaker {
    /// Fails with what is left of the pause. When that is over, one request goes through and the next pause begins.
    pub fn admit(&self, call: &'static Call, caller: Option<&Caller>) -> Result<Admitted, Duration> {
        if self.failures.load(Ordering::Relaxed) < FAILURES {
            return Ok(Admitted::AsUsual);
        }
        let (mut streak, now) = (lock(&self.streak), Instant::now());
        let Some((end, length)) = streak.pause else { return Ok(Admitted::AsUsual) };
        if streak.note(call, caller) {
            return Ok(Admitted::AsTrial);
        }
        if now < end {
            return Err(end - now);
        }
        let length = (length * 2).min(LONGEST_PAUSE);
        streak.pause = Some((now + length, length));
        Ok(Admitted::AsTrial)
    }

    pub fn succeeded(&self) {
        if self.failures.load(Ordering::Relaxed) > 0 {
            let mut streak = lock(&self.streak);
            self.failures.store(0, Ordering::Relaxed);
            *streak = Streak::default();
        }
    }

    /// Whether this failure begins the first pause.
    pub fn failed(&self, call: &'static Call, caller: Option<&Caller>) -> bool {
        let mut streak = lock(&self.streak);
        let failures = self.failures.load(Ordering::Relaxed).saturating_add(1);
        self.failures.store(failures, Ordering::Relaxed);
        streak.note(call, caller);
        if failures == FAILURES {
            streak.pause = Some((Instant::now() + FIRST_PAUSE, FIRST_PAUSE));
        }
        failures == FAILURES
    }
}
