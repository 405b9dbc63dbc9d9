//! Limits on the calls that are open at once, in all and for each caller, and on how fast a caller makes them.

use std::collections::HashMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use slab::Slab;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::control::Control;
use crate::env::{self, Flag};
use crate::sync::lock;
use crate::{Caller, Code, Context, Env, Error, Result, Stage, StartError};

const MAX_CALLS: Flag =
    Flag::new("max-calls", "FACADE_MAX_CALLS", "N", "Calls that may be open at once [default: 4096]");
const CALLER_CALLS: Flag =
    Flag::new("caller-calls", "FACADE_CALLER_CALLS", "N", "Calls that one caller may have open [default: 128]");
const CALLER_RATE: Flag =
    Flag::new("caller-rate", "FACADE_CALLER_RATE", "N/TIME", "Calls that one caller may make, such as 20/s or 600/5m");
const MAX_RESULT: Flag =
    Flag::new("max-result", "FACADE_MAX_RESULT", "SIZE", "The largest output of a tool, as JSON [default: 16MiB]");
pub(crate) const FLAGS: &[Flag] = &[MAX_CALLS, CALLER_CALLS, CALLER_RATE, MAX_RESULT];

/// What a client is told to wait when nothing says how long it will take.
const SHORT_PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Limits {
    max_calls: usize,
    caller_calls: Option<usize>,
    rate: Option<Rate>,
    pub max_result: usize,
    state: Mutex<State>,
    emptied: Notify,
}

#[derive(Clone, Copy)]
struct Rate {
    count: u32,
    period: Duration,
}

#[derive(Default)]
struct State {
    open: Slab<Arc<Control>>,
    /// Calls without a caller stand together under `None`.
    callers: HashMap<Option<Arc<str>>, Usage>,
    /// The size of `callers` at which those who no longer count are forgotten.
    sweep_at: usize,
    closed: bool,
}

struct Usage {
    open: usize,
    /// When the calls made so far are paid off, at the allowed rate.
    paid_until: Instant,
}

/// The place of an open call, to be given back by [`Limits::leave`].
pub(crate) struct Ticket(usize);

impl Limits {
    pub fn start(env: &Env) -> Result<Self, StartError> {
        let mut problems = StartError::default();
        let mut count = |flag| problems.gather(env.parsed(flag)).flatten().map(NonZeroUsize::get);
        let limits = Self {
            max_calls: count(&MAX_CALLS).unwrap_or(4096),
            caller_calls: count(&CALLER_CALLS),
            rate: problems.gather(env.read(&CALLER_RATE, Rate::parse, "write a rate such as 20/s or 600/5m")).flatten(),
            max_result: problems.gather(env.size(&MAX_RESULT)).flatten().unwrap_or(16 << 20),
            state: Mutex::default(),
            emptied: Notify::new(),
        };
        problems.check().map(|()| limits)
    }

    pub fn enter(&self, cx: &Context) -> Result<Ticket> {
        let mut state = self.state();
        if state.closed {
            return Err(refusal(Code::Unavailable, "The server is shutting down.", SHORT_PAUSE));
        }
        if state.open.len() >= self.max_calls {
            return Err(refusal(Code::Unavailable, "The server has too many calls open.", SHORT_PAUSE));
        }
        if let Some(allowed) = self.allowance(cx.caller()) {
            let now = cx.started();
            state.sweep(now);
            let usage = state.callers.entry(key(cx.caller())).or_insert(Usage { open: 0, paid_until: now });
            if usage.open >= allowed {
                let message = format!("You have {allowed} calls open, which is the limit.");
                return Err(refusal(Code::RateLimited, &message, SHORT_PAUSE));
            }
            if let Some(rate) = self.rate {
                rate.spend(&mut usage.paid_until, now)?;
            }
            usage.open += 1;
        }
        Ok(Ticket(state.open.insert(cx.control().clone())))
    }

    pub fn leave(&self, ticket: Ticket, caller: Option<&Caller>) {
        let mut state = self.state();
        state.open.remove(ticket.0);
        if self.allowance(caller).is_some()
            && let Some(usage) = state.callers.get_mut(&key(caller))
        {
            usage.open -= 1;
        }
        if state.closed && state.open.is_empty() {
            self.emptied.notify_waiters();
        }
    }

    /// How many calls the caller may have open, if they are counted at all. Calls without a caller may come from
    /// any number of people, so the default for one caller does not bind them.
    fn allowance(&self, caller: Option<&Caller>) -> Option<usize> {
        self.caller_calls.or(caller.map(|_| 128)).or(self.rate.map(|_| self.max_calls))
    }

    /// Refuses new calls, gives the open ones `grace` to end, cancels the rest, and waits for them.
    pub async fn close(&self, grace: Duration) {
        self.state().closed = true;
        if tokio::time::timeout(grace, self.emptied()).await.is_err() {
            self.state().open.iter().for_each(|(_, control)| control.cancel());
            self.emptied().await;
        }
    }

    async fn emptied(&self) {
        let emptied = self.emptied.notified();
        if !self.state().open.is_empty() {
            emptied.await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl State {
    fn sweep(&mut self, now: Instant) {
        if self.callers.len() >= self.sweep_at {
            self.callers.retain(|_, usage| usage.open > 0 || usage.paid_until > now);
            self.sweep_at = (self.callers.len() * 2).max(1024);
        }
    }
}

impl Rate {
    fn parse(text: &str) -> Option<Self> {
        let (count, period) = text.split_once('/')?;
        let period = env::duration(period.trim()).or_else(|| env::duration(&format!("1{}", period.trim())))?;
        (!period.is_zero()).then_some(Self { count: count.trim().parse::<NonZeroU32>().ok()?.get(), period })
    }

    /// A caller may run one period ahead, which allows a burst of `count`.
    fn spend(self, paid_until: &mut Instant, now: Instant) -> Result<()> {
        let with_this_call = now.max(*paid_until) + self.period / self.count;
        let too_early = with_this_call.saturating_duration_since(now + self.period);
        if !too_early.is_zero() {
            let message = format!("You may make {} calls in {:?}.", self.count, self.period);
            return Err(refusal(Code::RateLimited, &message, too_early));
        }
        *paid_until = with_this_call;
        Ok(())
    }
}

fn key(caller: Option<&Caller>) -> Option<Arc<str>> {
    caller.map(|caller| caller.key().clone())
}

fn refusal(code: Code, reason: &str, pause: Duration) -> Error {
    Error::new(code, format!("{reason} Wait, and try again.")).with_stage(Stage::Access).with_retry_after(pause)
}
