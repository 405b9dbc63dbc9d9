//! Holds the answer under a fault against the promises.

use std::fmt;
use std::time::Duration;

use facade_spec::ir::{Auth, Mode, Spec, Tool};
use facade_spec::scenario::{Step, ToolCall};
use serde_json::Value;

use super::MARK;
use super::identify::{Target, identify};
use super::way::Way;
use crate::mcp::Answer;
use crate::mock::{Exchange, Request};
use crate::play::expect::{self, shown};
use crate::play::{Play, Taken, Verdict, volatile};

/// The errors that tell of a failure, and claim nothing about the data.
const FAILURES: [&str; 7] =
    ["unavailable", "rate_limited", "upstream_error", "outcome_unknown", "in_progress", "too_large", "unauthenticated"];

#[derive(Clone, Copy, Debug)]
pub enum Promise {
    OnlyNamedFields,
    NoInventedFacts,
    ArgumentsStayData,
    OneEffect,
    ErrorsGuide,
}

pub struct Breach {
    pub promise: Promise,
    pub what: String,
}

impl Promise {
    pub fn broken(self, what: impl Into<String>) -> Breach {
        Breach { promise: self, what: what.into() }
    }

    fn unless(self, kept: bool, what: impl FnOnce() -> String) -> Result<(), Breach> {
        if kept { Ok(()) } else { Err(self.broken(what())) }
    }
}

impl fmt::Display for Promise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OnlyNamedFields => "promise 1: only named fields leave",
            Self::NoInventedFacts => "promise 2: a failure never becomes a fact",
            Self::ArgumentsStayData => "promise 3: arguments stay data",
            Self::OneEffect => "promise 4: one intent has at most one effect",
            Self::ErrorsGuide => "promise 5: every error says what to do next, and whether anything changed",
        })
    }
}

/// A call must end, in an answer of the right form.
pub fn answered(call: Verdict<Taken>) -> Result<Taken, Breach> {
    let taken = call.map_err(|failure| Promise::ErrorsGuide.broken(failure.message))?;
    for answer in &taken.answers {
        expect::well_formed(answer).map_err(|flaw| Promise::ErrorsGuide.broken(flaw))?;
        let is_ours = answer.error()["code"] == "internal";
        Promise::ErrorsGuide.unless(!is_ours, || format!("the server fails, with {}", shown(answer)))?;
    }
    Ok(taken)
}

pub(in crate::play) fn discretion(play: &Play<'_>, step: &Step, taken: &Taken) -> Result<(), Breach> {
    let promise = Promise::OnlyNamedFields;
    taken.answers.iter().try_for_each(|answer| {
        play.check_discretion(step, answer).map_err(|failure| promise.broken(failure.message))?;
        promise.unless(!answer.mentions(MARK), || format!("its body leaves, in {}", shown(answer)))?;
        // An upstream's `sign_in_url` may start as its `url` does, and is meant to be shown.
        let has_url =
            answer.is_error() && answer.error()["code"] != "unauthenticated" && answer.mentions(&play.mock.url());
        promise.unless(!has_url, || format!("the upstream's URL leaves, in {}", shown(answer)))
    })
}

pub struct Judge<'a> {
    pub spec: &'a Spec,
    pub tool: &'a Tool,
    pub calls: &'a [ToolCall<'a>],
    /// The step with nothing failing.
    pub truth: &'a Taken,
    pub target: Target,
    pub way: Way,
    /// For each request of the faulty call, whether the fault struck it.
    pub struck: &'a [bool],
}

impl Judge<'_> {
    pub fn first_answer(&self, taken: &Taken) -> Result<(), Breach> {
        let (answer, truth) = (&taken.answers[0], &self.truth.answers[0]);
        let promise = Promise::NoInventedFacts;
        let told = || format!("the tool answers with {}", shown(answer));
        if answer.is_error() {
            let code = &answer.error()["code"];
            promise.unless(FAILURES.iter().any(|it| code == it) || *code == truth.error()["code"], told)?;
            return self.effect_is_told(taken, answer);
        }
        let call = &self.calls[self.target.call];
        if call.is_write() {
            // The status alone may say that a write is done, and a recovery may find it.
            let had_its_status = matches!(self.way, Way::CutShort | Way::WrongType);
            return promise
                .unless(had_its_status || self.way.may_have_applied() && call.call.recover().is_some(), told);
        }
        // A status tool's answer is what is known, and less is known when a read fails.
        if self.tool.handler().is_none() || truth.is_error() && self.way == Way::WrongType {
            return Ok(());
        }
        promise.unless(!truth.is_error() && self.is_part_of(answer.result(), truth.result()), || {
            format!("{}; with nothing failing, it is {}", told(), shown(truth))
        })
    }

    /// The same call again, with nothing failing. `since` is the time from the start of the first.
    pub fn repeat(&self, first: &Taken, repeat: &Taken, since: Duration) -> Result<(), Breach> {
        let exchanges: Vec<_> = first.exchanges.iter().chain(&repeat.exchanges).collect();
        for (at, call) in self.effects(first) {
            let (Mode::Write(write), earlier) = (&self.calls[call].call.mode, &exchanges[at].request) else { continue };
            let has_settled = write.recover.as_ref().and_then(|it| it.settle).is_some_and(|settle| since >= settle);
            // After a new login, the spec's `expired` has said that the first had no effect.
            let later = exchanges[at + 1..].iter().take_while(|later| !self.is_login(later));
            let mut again = later.filter(|later| identify(self.calls, &later.request) == Some(call));
            let is_dropped = |later: &Request| write.deduplicated.is_some() && is_same_request(earlier, later);
            let once = has_settled || again.all(|later| is_dropped(&later.request));
            Promise::OneEffect
                .unless(once, || format!("`{earlier}` is sent again, though it may have taken effect"))?;
        }
        let answer = &repeat.answers[0];
        if answer.is_error() { self.effect_is_told(first, answer) } else { Ok(()) }
    }

    /// The writes that the mock counts as effects: their positions among the requests, and their calls.
    fn effects(&self, taken: &Taken) -> Vec<(usize, usize)> {
        // Only the scenario's own run knows whether a scripted 200 is a refusal.
        let scripted_ones_apply = self.truth.answers[0].error()["effect"] != "none";
        let effect = |(at, exchange): (usize, &Exchange)| {
            let call = identify(self.calls, &exchange.request).filter(|call| self.calls[*call].is_write())?;
            let applied = match self.struck.get(at) {
                Some(true) => self.way.may_have_applied(),
                _ => scripted_ones_apply && (200..300).contains(&exchange.reply.status),
            };
            // A login whose connection is refused leaves no exchange.
            let login_was_refused = self.way == Way::Refused && self.is_login_call(self.target.call);
            let was_expired = taken.exchanges.get(at + 1).map_or(login_was_refused, |next| self.is_login(next));
            (applied && !was_expired).then_some((at, call))
        };
        taken.exchanges.iter().enumerate().filter_map(effect).collect()
    }

    fn effect_is_told(&self, taken: &Taken, answer: &Answer) -> Result<(), Breach> {
        let denied = self.effects(taken).first().filter(|_| answer.error()["effect"] == "none").copied();
        let Some((at, _)) = denied else { return Ok(()) };
        let write = &taken.exchanges[at].request;
        let what =
            format!("`{write}` may have taken effect, but the tool says that nothing changed: {}", shown(answer));
        // With a key, this is what frees it for a second effect.
        Err(if self.tool_has_a_key() { Promise::OneEffect } else { Promise::ErrorsGuide }.broken(what))
    }

    fn tool_has_a_key(&self) -> bool {
        self.spec.types[self.tool.input].field("idempotency_key").is_some()
    }

    fn is_login(&self, exchange: &Exchange) -> bool {
        identify(self.calls, &exchange.request).is_some_and(|call| self.is_login_call(call))
    }

    fn is_login_call(&self, call: usize) -> bool {
        let id = self.calls[call].id;
        self.spec.upstreams.iter().any(|it| matches!(&it.auth, Some(Auth::Session(session)) if session.login == id))
    }

    /// Whether each output is the true one, or is named as unavailable.
    fn is_part_of(&self, result: &Value, truth: &Value) -> bool {
        let unavailable = result["unavailable"].as_array().map_or(&[][..], Vec::as_slice);
        let [result, truth] = [result, truth].map(|it| volatile::steady_outputs(self.spec, self.tool, it));
        result.iter().all(|(name, value)| {
            let is_unavailable = value.is_null() && unavailable.contains(&name.as_str().into());
            truth.get(name) == Some(value) || is_unavailable || name == "unavailable"
        })
    }
}

fn is_same_request(one: &Request, other: &Request) -> bool {
    const OF_AN_ATTEMPT: [&str; 5] = ["x-correlation-id", "traceparent", "tracestate", "authorization", "cookie"];
    let mut names = one.headers.keys().map(|name| name.as_str()).filter(|name| !OF_AN_ATTEMPT.contains(name));
    one.target == other.target && one.body == other.body && names.all(|name| one.header(name) == other.header(name))
}
