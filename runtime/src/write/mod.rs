//! Tools that write: one intent, at most one effect.
//!
//! A call may run its handler several times: after the person has answered, after another call got to the key first,
//! or with every rule once a write is to be sent anew. Each time is a [`Run`], on fresh replies.

mod errors;
mod repeat;
mod run;
mod send;
mod status;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::Serialize;

pub(crate) use errors::journal_is_down;
pub(crate) use repeat::refused;
use run::Mode;
pub(crate) use run::Run;
pub use send::{Recover, Write, readable};

use crate::confirm::Confirmation;
use crate::env::Flag;
use crate::error::Signal;
use crate::journal::{Entry, Journal, STORE, StepState};
use crate::seal::{SECRET, digest};
use crate::spec::{Body, Handler};
use crate::{Context, Effect, Env, Error, Result, Spec, StartError, Success};

pub(crate) const FLAGS: &[Flag] = &[STORE, SECRET];

/// What the write tools of a started spec share.
pub(crate) struct Writes {
    pub journal: Journal,
    needs_journal: bool,
    upstreams: OnceLock<BTreeMap<String, String>>,
}

impl Writes {
    pub fn start(spec: &Spec, env: &Env) -> Result<Self, StartError> {
        // A store that is named for many servers is no concern of one that only reads.
        let journal = if writes(spec) { Journal::start(env)? } else { Journal::start(&Env::default())? };
        let is_journaled = spec.tools.iter().any(|tool| matches!(tool.body, Body::Journaled { .. }));
        let needs_journal = is_journaled || (writes(spec) && env.setting(&STORE).is_some());
        Ok(Self { journal, needs_journal, upstreams: OnceLock::new() })
    }

    /// Whether the journal can be used, if there is a use for it.
    pub async fn check(&self) -> Result<(), String> {
        if !self.needs_journal {
            return Ok(());
        }
        self.journal.check().await.map_err(|error| format!("The journal cannot be used: {error}"))
    }
}

fn writes(spec: &Spec) -> bool {
    spec.tools.iter().any(|tool| !matches!(tool.body, Body::Read(_)))
}

/// Whether the settings are fit for serving beyond loopback, where a second replica or a new container is likely.
#[cfg(feature = "http")]
pub(crate) fn check_exposed(spec: &Spec, env: &Env) -> Result<(), StartError> {
    if !writes(spec) {
        return Ok(());
    }
    if env.setting(&STORE).is_none() {
        let advice = "Name a journal that outlives it: sqlite:PATH, or postgres://... for replicas";
        return Err(STORE.problem(format_args!("a server with writes needs it to serve beyond loopback. {advice}")));
    }
    if env.setting(&SECRET).is_none() {
        tracing::warn!("FACADE_SECRET is not set. Replicas need it, to accept each other's approvals and cursors.");
    }
    Ok(())
}

/// What a context knows of writes.
#[derive(Default)]
pub(crate) struct CallState {
    /// In the context that a handler runs in.
    run: OnceLock<Arc<Run>>,
    /// In the context of the whole call, once it has succeeded: its effect, and whether it is a replay.
    ending: OnceLock<(Effect, bool)>,
}

/// Runs any tool but a plain read. It minds the deadline and cancelling by itself, and must not be dropped.
pub(crate) async fn run(cx: &Context) -> Result<Success> {
    match cx.tool().body {
        Body::Read(answer) => cx.bounded(answer(cx)).await,
        Body::Natural(answer) => run_natural(cx, answer).await,
        Body::Journaled { run, access, keep, .. } => repeat::run(cx, run, access, keep).await,
        Body::Status { of } => status::report(cx, of).await,
    }
}

async fn run_natural(cx: &Context, answer: Handler) -> Result<Success> {
    let confirmation = Confirmation::open(cx);
    loop {
        let entry = Entry { now: cx.now(), ..Entry::default() };
        let run = Run::new(Mode::AllRules, entry, None, confirmation.clone());
        match run.drive(cx.fork(cx.tool(), cx.arguments().clone()), answer).await {
            Ok(success) => return Ok(cx.succeeded(success, run.effect(), false)),
            Err(error) if !confirmation.ask_live(cx, &error).await? => return Err(error),
            Err(_) => {}
        }
    }
}

/// An id in the form of a random UUID, which upstreams that drop repeats often insist on.
fn intent(parts: &[&[u8]]) -> String {
    uuid::Builder::from_random_bytes(short_digest(parts).to_be_bytes()).into_uuid().to_string()
}

/// 128 bits of [`digest`], in hexadecimal.
pub(crate) fn fingerprint(parts: &[&[u8]]) -> String {
    format!("{:032x}", short_digest(parts))
}

fn short_digest(parts: &[&[u8]]) -> u128 {
    let whole = digest(parts);
    u128::from_be_bytes(std::array::from_fn(|at| whole[at]))
}

impl Context {
    /// `intent`: the same for every attempt with this key and these arguments.
    pub fn intent(&self) -> String {
        self.run().map(|run| run.progress().entry.intent.clone()).unwrap_or_default()
    }

    /// False while a repeat only resumes or recovers. The write's own effect may have broken the rules by then.
    pub fn all_rules(&self) -> bool {
        self.writing.run.get().is_none_or(|run| run.mode == Mode::AllRules)
    }

    /// Whether the write `call` is to be made. A repeat decides as the first attempt did, whatever `when` is now.
    pub fn write_is_due(&self, call: &str, when: bool) -> bool {
        let Ok(run) = self.run() else { return when };
        let entry = &mut run.progress().entry;
        match entry.step(call) {
            Some(state) => *state != StepState::Skipped,
            None if when => true,
            None => {
                entry.set_step(call, Some(StepState::Skipped));
                false
            }
        }
    }

    /// Notes an output that a write's reply alone decides, for the `details` of a later error.
    pub fn decided<T: Serialize>(&self, name: &'static str, value: impl FnOnce() -> Result<T>) {
        if let (Ok(run), Some(value)) = (self.run(), value().ok().and_then(|value| serde_json::to_value(value).ok())) {
            run.progress().decided.push((name, value));
        }
    }

    /// Says that no write is left to come.
    pub fn writes_done(&self) {
        if let Ok(run) = self.run() {
            let entry = &mut run.progress().entry;
            entry.complete = entry.unknown_write().is_none();
        }
    }

    /// What a call that succeeded has changed.
    pub(crate) fn effect(&self) -> Effect {
        self.writing.ending.get().map_or(Effect::None, |&(effect, _)| effect)
    }

    /// Whether a call that succeeded gave the result of an earlier one.
    pub(crate) fn is_replay(&self) -> bool {
        self.writing.ending.get().is_some_and(|&(_, replayed)| replayed)
    }

    pub(crate) fn run(&self) -> Result<&Run> {
        self.writing.run.get().map(Arc::as_ref).ok_or_else(|| Error::internal("a write in a tool that only reads"))
    }

    fn succeeded(&self, success: Success, effect: Effect, replayed: bool) -> Success {
        let _ = self.writing.ending.set((effect, replayed));
        success
    }

    /// After this, too little time is left to begin a write: it would only be cut off, with its outcome unknown.
    fn last_moment(&self) -> tokio::time::Instant {
        self.deadline() - (self.tool().timeout / 20).min(Duration::from_millis(500))
    }

    fn stop_if_cancelled(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::signalling(Signal::Cancelled)) } else { Ok(()) }
    }

    /// The fingerprint of each upstream's URL.
    fn upstream_urls(&self) -> &BTreeMap<String, String> {
        self.shared().writes.upstreams.get_or_init(|| {
            let url = |index| fingerprint(&[self.upstreams().url(index).as_bytes()]);
            self.spec()
                .upstreams
                .iter()
                .enumerate()
                .map(|(index, upstream)| (upstream.name.to_owned(), url(index)))
                .collect()
        })
    }
}
