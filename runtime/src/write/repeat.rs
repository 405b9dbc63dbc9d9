//! A call with an idempotency key: what the journal already knows of the key decides what the call does.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::run::{Ending, Mode, Run};
use super::{errors, fingerprint, intent};
use crate::confirm::Confirmation;
use crate::error::Signal;
use crate::journal::{Entry, Hold, JournalError, millis};
use crate::spec::{Body, Handler};
use crate::{Code, Context, Effect, Error, Result, Success, Tool};

/// The first and the longest pause between looks at an entry that another call holds.
const WAITING: (Duration, Duration) = (Duration::from_millis(4), Duration::from_millis(100));

/// The least time that the journal gets to answer, even at the end of the tool's.
const TIME_TO_LOOK: Duration = Duration::from_secs(1);

/// What the journal has under one key.
pub(super) struct Lookup {
    pub hold: Hold,
    pub entry: Option<Entry>,
    /// For how much longer another call holds it.
    pub held: Option<Duration>,
}

impl Lookup {
    /// Looks up the caller's `idempotency_key` for `tool`.
    pub async fn of(cx: &Context, tool: &Tool) -> Result<Self> {
        let (issuer, caller) = cx.issuer_and_caller();
        let id = fingerprint(&[cx.spec().name, issuer, caller, tool.name, key(cx)].map(str::as_bytes));
        let journal = &cx.shared().writes.journal;
        let look = async {
            let (hold, row) = journal.load(&id).await?;
            let left = row.as_ref().and_then(|row| u64::try_from(row.held_until.saturating_sub(hold.clock.read)).ok());
            let held = left.filter(|&left| left > 0).map(Duration::from_millis);
            Ok(Self { entry: row.map(|row| Entry::read(&id, &row)).transpose()?, held, hold })
        };
        let looked = timeout_at(cx.deadline().max(Instant::now() + TIME_TO_LOOK), look).await;
        let silent = |_| Err(JournalError::new(format_args!("{journal}: no answer within the tool's time")));
        looked.unwrap_or_else(silent).map_err(errors::journal_is_unreadable)
    }

    pub fn effect(&self) -> Effect {
        self.entry.as_ref().map_or(Effect::None, Entry::effect)
    }

    /// Refuses an entry that was made against another system, such as a test one. Upstreams may come and go.
    pub fn check_upstreams(&self, cx: &Context) -> Result<()> {
        let differs = |(name, url)| cx.upstream_urls().get(name).is_some_and(|now| now != url);
        match &self.entry {
            Some(entry) if entry.upstreams.iter().any(differs) => {
                Err(errors::key_reused("against another upstream system"))
            }
            _ => Ok(()),
        }
    }
}

fn key(cx: &Context) -> &str {
    cx.arguments().get("idempotency_key").and_then(Value::as_str).unwrap_or_default()
}

/// Gives an error from outside the handler the effect that is recorded for the call's key.
pub(crate) async fn refused(cx: &Context, error: Error) -> Error {
    let tool = match cx.tool().body {
        Body::Journaled { .. } => Some(cx.tool()),
        Body::Status { of } => cx.facade().find(of).map(|index| cx.spec().tools[index]),
        Body::Read(_) | Body::Natural(_) => None,
    };
    match tool.filter(|_| !key(cx).is_empty() && error.code() != Code::Unauthenticated) {
        Some(tool) => error.with_effect(Lookup::of(cx, tool).await.map_or(Effect::Unknown, |found| found.effect())),
        None => error,
    }
}

pub(super) async fn run(
    cx: &Context,
    handler: Handler,
    access: Option<Handler<()>>,
    keep: Duration,
) -> Result<Success> {
    let _open = cx.shared().writes.journal.open_call();
    let (started, confirmation) = (cx.now(), Confirmation::open(cx));
    let (mut all_rules, mut found) = (false, Lookup::of(cx, cx.tool()).await?);
    loop {
        let Lookup { hold, entry, .. } = wait_for_turn(cx, found).await?;
        if let Some(entry @ Entry { result: Some(result), .. }) = &entry {
            // Rights are checked as of now, and not as of the time that an approval brought along.
            let checking = cx.fork(cx.tool(), cx.arguments().clone());
            checking.freeze_now(started);
            check_access(checking, access, entry).await?;
            return Ok(cx.succeeded(replay(result.output.get(), result.summary.clone())?, entry.effect(), true));
        }

        let (lease, is_repeat) = (hold.found, entry.is_some());
        let mode = if is_repeat && !all_rules { Mode::Resume } else { Mode::AllRules };
        let entry = entry.unwrap_or_else(|| new_entry(cx, &hold.id, keep));
        let run = Run::new(mode, entry, Some(hold), confirmation.clone());
        let result = run.drive(cx.fork(cx.tool(), cx.arguments().clone()), handler).await;
        let (sent, needs_all_rules) = {
            let progress = run.progress();
            (progress.sent, progress.needs_all_rules)
        };
        all_rules |= needs_all_rules;
        let (error, may_be_stale) = match run.conclude(cx, result).await {
            Ending::Recorded(Ok(success)) if is_repeat && !sent => {
                return Ok(cx.succeeded(replay(&success.json, success.summary)?, run.effect(), true));
            }
            Ending::Recorded(Ok(success)) => return Ok(cx.succeeded(success, run.effect(), false)),
            Ending::Recorded(Err(error)) if error.signal().is_none() => return Err(error),
            Ending::Recorded(Err(error)) => (error, false),
            Ending::Untouched(error) | Ending::Overtaken(error) => (error, true),
        };

        let starts_again = match confirmation.ask_live(cx, &error).await {
            Ok(approved) => approved || error.signal() == Some(&Signal::StartAgain),
            Err(declined) => return Err(refused(cx, declined).await),
        };
        if !starts_again && !may_be_stale {
            return Err(error);
        }
        // A duplicate may have made the write while this run read, and a rule may have failed on that very effect.
        found = match Lookup::of(cx, cx.tool()).await {
            Ok(found) => found,
            Err(down) if starts_again => return Err(down),
            Err(_) => return Err(error),
        };
        let has_changed = found.entry.is_some() && found.hold.found != lease;
        if !starts_again && !has_changed {
            return Err(error);
        }
        if Instant::now() >= cx.last_moment() && found.entry.as_ref().is_none_or(|entry| entry.result.is_none()) {
            let error = if starts_again { errors::out_of_time() } else { error };
            return Err(error.with_effect(if found.entry.is_some() { found.effect() } else { run.effect() }));
        }
    }
}

/// Waits until no other call holds the entry.
async fn wait_for_turn(cx: &Context, mut found: Lookup) -> Result<Lookup> {
    let mut pause = WAITING.0;
    loop {
        if found.entry.as_ref().is_some_and(|entry| entry.arguments != *cx.arguments()) {
            return Err(errors::key_reused("with other arguments"));
        }
        found.check_upstreams(cx)?;
        let Some(held) = found.held else { return Ok(found) };
        let next_look = Instant::now() + pause.min(held);
        if next_look >= cx.last_moment() {
            return Err(errors::in_progress(held.min(Duration::from_secs(1))).with_effect(found.effect()));
        }
        sleep_until(next_look).await;
        cx.stop_if_cancelled().map_err(|error| error.with_effect(found.effect()))?;
        (found, pause) = (Lookup::of(cx, cx.tool()).await?, (pause * 2).min(WAITING.1));
    }
}

fn new_entry(cx: &Context, id: &str, keep: Duration) -> Entry {
    let (issuer, caller) = cx.issuer_and_caller();
    Entry {
        server: cx.spec().name.to_owned(),
        tool: cx.tool().name.to_owned(),
        issuer: issuer.to_owned(),
        caller: caller.to_owned(),
        key: key(cx).to_owned(),
        arguments: cx.arguments().clone(),
        upstreams: cx.upstream_urls().clone(),
        intent: intent(&[id.as_bytes(), cx.arguments().to_string().as_bytes()]),
        now: cx.now(),
        keep_ms: millis(keep),
        ..Entry::default()
    }
}

/// Runs the `forbidden` rules in `cx`, a context of their own.
pub(super) async fn check_access(cx: Context, access: Option<Handler<()>>, entry: &Entry) -> Result<()> {
    let Some(access) = access else { return Ok(()) };
    // The reads may send the intent.
    let known = Entry { intent: entry.intent.clone(), ..Entry::default() };
    let _ = cx.writing.run.set(Run::new(Mode::Watch, known, None, <_>::default()));
    cx.bounded(access(&cx)).await.map_err(|error| error.with_effect(entry.effect()))
}

fn replay(output: &str, summary: Option<String>) -> Result<Success> {
    Success::new(&replayed(output)?, summary)
}

/// A recorded output, marked as given again.
pub(super) fn replayed(output: &str) -> Result<Value> {
    let mut output: serde_json::Map<_, _> = serde_json::from_str(output).map_err(Error::internal)?;
    output.insert("replayed".to_owned(), true.into());
    Ok(output.into())
}
