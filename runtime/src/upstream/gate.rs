//! An upstream's `concurrency` and `rate`, and the queue before them.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::Upstream;
use crate::sync::lock;
use crate::{Code, Error};

/// The most requests that wait for one upstream.
pub(super) const MOST_WAITING: u32 = 4096;

pub(super) struct Gate {
    permits: Semaphore,
    waiting: AtomicU32,
    rate: Option<Rate>,
    /// How long one attempt may take.
    timeout: Duration,
}

/// Keeps the time of each recent request. A token bucket would let twice the rate through in its first period.
struct Rate {
    requests: u32,
    /// A little over the period: requests take different times to arrive, and the upstream counts arrivals.
    window: Duration,
    /// Those who wait for the lock are served in order.
    queue: tokio::sync::Mutex<()>,
    turns: Mutex<Turns>,
}

#[derive(Default)]
struct Turns {
    sent: VecDeque<Instant>,
    /// Given to requests that have not left yet. Were they timed from now, a slow handshake would bunch them up with
    /// those of the next period.
    held: usize,
}

/// The right to send one request. It is open until this is dropped.
pub(super) struct Pass<'a> {
    _permit: SemaphorePermit<'a>,
    rate: Option<&'a Rate>,
    has_left: AtomicBool,
}

impl Pass<'_> {
    /// The request goes out now.
    pub fn leave(&self) {
        if let Some(rate) = self.rate
            && !self.has_left.swap(true, Ordering::Relaxed)
        {
            let mut turns = lock(&rate.turns);
            turns.held -= 1;
            turns.sent.push_back(Instant::now());
        }
    }

    /// Waits for a turn to send a request that has left once more. False if none comes before `deadline`.
    pub async fn renew(&self, deadline: Instant) -> bool {
        let Some(rate) = self.rate else { return true };
        rate.take_turn(deadline).await.inspect(|()| self.has_left.store(false, Ordering::Relaxed)).is_ok()
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.leave();
    }
}

/// Why a request is not let through.
pub(super) enum Refusal {
    Queue,
    Rate(Duration),
}

impl Refusal {
    /// Its label in the metrics.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Queue => "queue_full",
            Self::Rate(_) => "rate",
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Queue => Error::new(Code::Unavailable, "The upstream system is too busy. Try again shortly.")
                .with_retry_after(Duration::from_secs(1))
                .with_cause("not sent: too many requests wait for the upstream's `concurrency`"),
            Refusal::Rate(pause) => Error::new(Code::RateLimited, "The upstream system's rate is used up. Try later.")
                .with_retry_after(pause)
                .with_cause("not sent: the upstream's `rate` leaves no room in the tool's time"),
        }
    }
}

impl Gate {
    pub fn new(settings: &Upstream) -> Self {
        let rate = settings.rate.map(|(requests, period)| Rate {
            requests: requests.max(1),
            window: period + (period / 20).min(Duration::from_millis(500)),
            queue: tokio::sync::Mutex::default(),
            turns: Mutex::default(),
        });
        let permits = (settings.concurrency as usize).clamp(1, Semaphore::MAX_PERMITS);
        Self { permits: Semaphore::new(permits), waiting: AtomicU32::new(0), rate, timeout: settings.timeout }
    }

    /// A pass, if no wait is needed.
    pub fn try_enter(&self) -> Option<Pass<'_>> {
        self.rate.is_none().then(|| self.permits.try_acquire().ok()).flatten().map(|permit| self.pass(permit))
    }

    fn pass<'a>(&'a self, permit: SemaphorePermit<'a>) -> Pass<'a> {
        Pass { _permit: permit, rate: self.rate.as_ref(), has_left: AtomicBool::new(false) }
    }

    /// Waits until a request may be sent. It is refused at once if its turn cannot come before `deadline`.
    pub async fn enter(&self, deadline: Instant) -> Result<Pass<'_>, Refusal> {
        let ahead = self.waiting.fetch_add(1, Ordering::Relaxed);
        let _waiting = Waiting(&self.waiting);
        let backlog = self.rate.as_ref().map(|rate| rate.window.saturating_mul(ahead / rate.requests));
        let left = deadline - Instant::now();
        match backlog {
            Some(backlog) if backlog > left => return Err(Refusal::Rate(backlog)),
            _ if ahead >= MOST_WAITING => return Err(Refusal::Queue),
            _ => {}
        }
        // Otherwise, in a long queue, each request would get its turn just too late to be answered.
        let last_chance = deadline - self.timeout.min(left / 3);
        let permit = timeout_at(last_chance, self.permits.acquire()).await.ok().and_then(Result::ok);
        let permit =
            permit.ok_or_else(|| backlog.filter(|backlog| !backlog.is_zero()).map_or(Refusal::Queue, Refusal::Rate))?;
        if let Some(rate) = &self.rate {
            rate.take_turn(deadline).await.map_err(Refusal::Rate)?;
        }
        Ok(self.pass(permit))
    }
}

impl Rate {
    /// Fails with the time until there is room.
    async fn take_turn(&self, deadline: Instant) -> Result<(), Duration> {
        let _first = timeout_at(deadline, self.queue.lock()).await.map_err(|_| self.window)?;
        while let Err(room) = self.hold_turn() {
            if room >= deadline {
                return Err(room - Instant::now());
            }
            sleep_until(room).await;
        }
        Ok(())
    }

    /// Fails with the earliest time at which there may be room.
    fn hold_turn(&self) -> Result<(), Instant> {
        let (mut turns, now) = (lock(&self.turns), Instant::now());
        while turns.sent.pop_front_if(|time| now - *time >= self.window).is_some() {}
        if turns.sent.len() + turns.held >= self.requests as usize {
            return Err(turns.sent.front().map_or(now, |oldest| *oldest) + self.window);
        }
        turns.held += 1;
        Ok(())
    }
}

struct Waiting<'a>(&'a AtomicU32);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
