//! `facade test --faults`: replays scenarios that pass, with one thing changed, and checks Facade's promises.
//!
//! No expectation is needed from the author: the scenario's own run is the truth that a replay is held against.

mod hostile;
mod identify;
mod judge;
mod replay;
mod way;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use facade_spec::ir::{Idempotency, Spec};
use facade_spec::scenario::{Step, ToolCall, tool_calls};
use facade_spec::{Code, Diagnostic};

pub use replay::replay;

use self::identify::{Counter, Target, identify};
use self::judge::{Breach, Judge, Promise};
use self::way::Way;
use super::{Play, Script, Stage, Taken, Verdict, expect};
use crate::fields::{ReadFields, Unread};
use crate::parallel::locked;

/// Stands in whatever must not leave: the bodies of failures, and fields that the spec does not read.
const MARK: &str = "facade-marked-value";

/// Of a call for each item or page, so many requests fail in turn.
const MOST_OF_A_CALL: usize = 3;

/// One replay.
struct Trial {
    step: usize,
    change: Change,
}

enum Change {
    /// A request fails, and so do its retries. `after` requests come before it in its step.
    Fault { target: Target, way: Way, after: usize, request: String },
    /// The fields that the spec does not read are marked.
    Marks,
    /// Each text argument tries to get out of its place.
    HostileArguments,
}

enum Ending {
    Kept,
    /// With a key that is the same for the same flaw, in whichever scenario it shows.
    Broken(String, Box<Diagnostic>),
    /// The replay did not get as far as its change: the steps before it went otherwise, or the request was not made.
    Missed,
}

impl Trial {
    /// It waits for timeouts, and needs no processor meanwhile.
    fn is_idle(&self) -> bool {
        matches!(self.change, Change::Fault { way: Way::Hung, .. })
    }
}

/// All replays of a scenario whose steps went as `truth` says.
fn trials(stage: &Stage, script: Script<'_>, truth: &[Taken]) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (index, (step, taken)) in script.scenario.steps.iter().zip(truth).enumerate() {
        // Calls side by side, and calls that are broken off, have no one answer to hold a replay against.
        let (Ok(tool), [answer], [_, ..]) = (stage.tool(step), &taken.answers[..], &taken.exchanges[..]) else {
            continue;
        };
        let (calls, mut counter, mut seen) = (tool_calls(&stage.spec, tool), Counter::default(), Vec::new());
        let mut changes = vec![Change::Marks];
        changes.extend((!answer.is_error()).then_some(Change::HostileArguments));
        for (after, exchange) in taken.exchanges.iter().enumerate() {
            let target = counter.target(&calls, &exchange.request);
            let Some(target) = target.filter(|target| target.ordinal < MOST_OF_A_CALL && !seen.contains(target)) else {
                continue;
            };
            seen.push(target);
            let ways = Way::ALL.into_iter().filter(|way| way.is_a_failure_of(calls[target.call].exchange));
            changes.extend(ways.map(|way| Change::Fault { target, way, after, request: exchange.request.to_string() }));
        }
        trials.extend(changes.into_iter().map(|change| Trial { step: index, change }));
    }
    trials
}

fn run(stage: &Stage, script: Script<'_>, truth: &[Taken], trial: &Trial) -> Ending {
    let step = &script.scenario.steps[trial.step];
    let replay = || -> Verdict<Result<(), Breach>> {
        let mut play = Play::new(stage, script)?;
        // No connection may outlive its request, or it would get past a port that refuses.
        play.mock.interfere(Some(Box::new(|_, _| {})));
        script.scenario.steps[..trial.step].iter().try_for_each(|earlier| play.step(earlier).map(drop))?;
        play.prepare(step);
        match trial.change {
            Change::Fault { target, way, after, .. } => fail(&mut play, step, &truth[trial.step], target, way, after),
            Change::Marks => mark(&mut play, step),
            Change::HostileArguments => hostile::try_all(&mut play, step),
        }
    };
    let Breach { promise, what } = match replay() {
        Ok(Ok(())) => return Ending::Kept,
        Ok(Err(breach)) => breach,
        Err(_) => return Ending::Missed,
    };
    let (cause, key) = match &trial.change {
        Change::Fault { target, way, request, .. } => (format!("`{request}` {way}"), format!("{} {way}", target.call)),
        Change::Marks => ("the fields that the spec does not read are marked".to_owned(), String::new()),
        Change::HostileArguments => ("an argument is hostile".to_owned(), String::new()),
    };
    let name = &script.scenario.name;
    let message = format!("{name}: step {}: when {cause}, {what}", trial.step + 1);
    let found = Diagnostic::new(Code::BrokenPromise, step.call.span, message).related(name.span, "in this scenario");
    Ending::Broken(format!("{} {key} {promise}", step.call), Box::new(found.hint(promise.to_string())))
}

/// Takes the step with one request failing; then, for a write with a key, repeats it with nothing failing.
fn fail(
    play: &mut Play<'_>,
    step: &Step,
    truth: &Taken,
    target: Target,
    way: Way,
    after: usize,
) -> Verdict<Result<(), Breach>> {
    let (stage, arguments) = (play.stage, play.arguments(step)?);
    let tool = stage.tool(step)?;
    let missed = |error: anyhow::Error| super::failure(step.call.span, error.to_string());
    let struck = Arc::new(Mutex::new(Vec::new()));
    if way == Way::Refused {
        play.mock.refuse_after(Some(after)).map_err(missed)?;
    } else {
        let (spec, name, struck, mut counter) =
            (stage.spec.clone(), step.call.clone(), struck.clone(), Counter::default());
        play.mock.interfere(Some(Box::new(move |request, reply| {
            let calls = calls_of(&spec, &name);
            let hit = counter.target(&calls, request) == Some(target);
            locked(&struck).push(hit);
            if hit {
                way.apply(calls[target.call].exchange, reply);
            }
        })));
    }
    let began = Instant::now();
    let first = play.call(step, &arguments);
    play.mock.interfere(None);
    play.mock.refuse_after(None).map_err(missed)?;
    let struck = std::mem::take(&mut *locked(&struck));
    if way != Way::Refused && !struck.contains(&true) {
        return Err(super::failure(step.call.span, "the request was not made"));
    }

    let calls = tool_calls(&stage.spec, tool);
    let judge = Judge { spec: &stage.spec, tool, calls: &calls, truth, target, way, struck: &struck };
    let is_journaled = tool.handler().is_some_and(|it| matches!(it.idempotency, Some(Idempotency::Journaled { .. })));
    Ok(judge::answered(first).and_then(|first| {
        judge::discretion(play, step, &first)?;
        judge.first_answer(&first)?;
        if !is_journaled {
            return Ok(());
        }
        let repeat = judge::answered(play.call(step, &arguments))?;
        judge::discretion(play, step, &repeat)?;
        judge.repeat(&first, &repeat, began.elapsed())
    }))
}

fn mark(play: &mut Play<'_>, step: &Step) -> Verdict<Result<(), Breach>> {
    let (spec, name) = (play.stage.spec.clone(), step.call.clone());
    play.mock.interfere(Some(Box::new(move |request, reply| {
        let calls = calls_of(&spec, &name);
        let exchange = identify(&calls, request).map(|call| calls[call].exchange);
        if let Some(body) = exchange.and_then(|it| ReadFields::of(&spec).rewrite(it, &reply.body, Unread::Marked(MARK)))
        {
            reply.body = body;
        }
    })));
    let arguments = play.arguments(step)?;
    Ok(judge::answered(play.call(step, &arguments)).and_then(|taken| {
        match taken.answers.iter().find(|answer| answer.mentions(MARK)) {
            Some(answer) => Err(Promise::OnlyNamedFields.broken(format!("one leaves, in {}", expect::shown(answer)))),
            None => Ok(()),
        }
    }))
}

fn calls_of<'a>(spec: &'a Spec, tool: &str) -> Vec<ToolCall<'a>> {
    spec.tools.iter().find(|it| it.name.as_str() == tool).map(|tool| tool_calls(spec, tool)).unwrap_or_default()
}
