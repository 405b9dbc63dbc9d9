//! Plays scenarios against a compiled server.

mod expect;
pub mod faults;
pub mod junit;
mod sent;
pub mod volatile;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use facade_spec::ir::{Spec, Tool};
use facade_spec::scenario::{Decision, Json, Route, Scenario, Step, Suite};
use facade_spec::section::items;
use facade_spec::{Code, Diagnostic, Span};
use serde_json::Value;
use tempfile::TempDir;

use crate::launch::pairs;
use crate::mcp::{Answer, Ask, Client, Hooks};
use crate::mock::{Exchange, Mock, Wiring};
use crate::parallel::{locked, until};

/// How long after its tool's own timeout an answer may come, and how long anything else is waited for.
const PATIENCE: Duration = Duration::from_secs(10);

/// A server under test.
pub struct Stage {
    pub spec: Arc<Spec>,
    pub binary: PathBuf,
    pub wiring: Wiring,
}

/// A scenario, with the file that has its defaults.
#[derive(Clone, Copy)]
pub struct Script<'a> {
    pub suite: &'a Suite,
    pub scenario: &'a Scenario,
}

/// What a step did.
pub struct Taken {
    /// One for each call; none if it was broken off.
    pub answers: Vec<Answer>,
    pub exchanges: Vec<Exchange>,
    pub asked: Vec<String>,
    pub took: Duration,
}

pub type Verdict<T = ()> = Result<T, Box<Diagnostic>>;

pub fn failure(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(Code::FailedScenario, span, message))
}

impl Stage {
    /// Plays a scenario to its end, or to its first failure.
    pub fn play(&self, script: Script<'_>) -> Verdict<Vec<Taken>> {
        let name = &script.scenario.name;
        let played = Play::new(self, script).and_then(|mut play| {
            let taken = script.scenario.steps.iter().enumerate().map(|(index, step)| {
                play.step(step).and_then(|taken| expect::timing(step, &taken).map(|()| taken)).map_err(|mut failure| {
                    failure.message = format!("step {}: {}", index + 1, failure.message);
                    failure.hints.extend(play.causes());
                    failure
                })
            });
            let taken = taken.collect::<Verdict<_>>()?;
            play.finish().map(|()| taken)
        });
        played.map_err(|failure| {
            Box::new(
                Diagnostic { message: format!("{name}: {}", failure.message), ..*failure }
                    .related(name.span, "in this scenario"),
            )
        })
    }

    fn tool(&self, step: &Step) -> Verdict<&Tool> {
        let tool = self.spec.tools.iter().find(|tool| tool.name.as_str() == step.call.as_str());
        tool.ok_or_else(|| failure(step.call.span, format!("the spec has no tool `{}`", step.call)))
    }
}

/// One run of a scenario, with its own mock, journal and servers.
struct Play<'a> {
    stage: &'a Stage,
    script: Script<'a>,
    // Before the mock and the journal, so that they are dropped first.
    servers: BTreeMap<Seat, Client>,
    mock: Mock,
    scratch: TempDir,
    variables: BTreeMap<String, String>,
    secrets: Vec<String>,
    person: Arc<Mutex<Person>>,
    /// Of the servers that have been killed.
    earlier_logs: String,
    last_result: Value,
}

/// On stdio a server has one caller and one client, so each kind of step needs its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Seat {
    caller: Option<String>,
    can_ask: bool,
    replica: u32,
}

#[derive(Default)]
struct Person {
    accepts: bool,
    asked: Vec<String>,
}

impl<'a> Play<'a> {
    fn new(stage: &'a Stage, script: Script<'a>) -> Verdict<Self> {
        let Script { suite, scenario } = script;
        let set_up = || anyhow::Ok((Mock::start()?, tempfile::tempdir()?));
        let (mock, scratch) = set_up().map_err(|error| failure(scenario.name.span, format!("{error:#}")))?;
        suite.routes(scenario).for_each(|routes| mock.script(routes));
        let given: Vec<_> = suite.defaults.iter().flat_map(|d| pairs(&d.env)).chain(pairs(&scenario.env)).collect();
        let variables = stage.wiring.variables(&mock, &given);
        let secrets = stage.wiring.secrets(&variables);
        let (servers, person, earlier_logs, last_result) = Default::default();
        Ok(Self { stage, script, servers, mock, scratch, variables, secrets, person, earlier_logs, last_result })
    }

    /// Takes a step, and checks all that it expects but its timing.
    fn step(&mut self, step: &Step) -> Verdict<Taken> {
        self.prepare(step);
        let taken = self.call(step, &self.arguments(step)?)?;
        if let Some(unscripted) = taken.exchanges.iter().find(|exchange| !exchange.scripted) {
            return Err(sent::unscripted(step.call.span, unscripted));
        }
        for answer in &taken.answers {
            self.check_discretion(step, answer)?;
            expect::answer(step, answer)?;
        }
        if let Some(success) = taken.answers.iter().rfind(|answer| !answer.is_error()) {
            self.last_result = success.result().clone();
        }
        expect::questions(step, &taken.asked)?;
        match items(&step.logs).iter().find(|text| !until(PATIENCE / 2, || self.log().contains(text.as_str()))) {
            Some(text) => Err(failure(text.span, format!("the log does not mention `{text}`"))),
            None => Ok(taken),
        }
    }

    fn prepare(&mut self, step: &Step) {
        std::thread::sleep(step.wait.map_or(Duration::ZERO, |wait| wait.0));
        step.upstream.iter().for_each(|routes| self.mock.script(routes));
        if step.restart == Some(true) {
            self.kill_servers();
        }
    }

    fn arguments(&self, step: &Step) -> Verdict<Value> {
        let mut arguments = serde_json::Map::new();
        for (name, node) in step.with.iter().flat_map(|with| with.entries()) {
            let value = match node.as_str().and_then(|text| text.strip_prefix("$last.")) {
                Some(path) => {
                    let pointer: String = path.split('.').flat_map(|key| ["/", key]).collect();
                    let missing = || failure(node.span, format!("the last result is {}", self.last_result));
                    self.last_result.pointer(&pointer).ok_or_else(missing)?.clone()
                }
                None => Json(node.clone()).value(),
            };
            arguments.insert(name.to_string(), value);
        }
        Ok(arguments.into())
    }

    fn call(&mut self, step: &Step, arguments: &Value) -> Verdict<Taken> {
        let broken = |error: anyhow::Error| failure(step.call.span, format!("{error:#}"));
        let caller = self.script.suite.caller(self.script.scenario, step).map(Json::text);
        let (together, replicas) = (step.together.map_or(1, |n| n.value), step.replicas.map_or(1, |n| n.value));
        let seat = |call| Seat { caller: caller.clone(), can_ask: step.confirm.is_some(), replica: call % replicas };
        let seats: Vec<_> = (0..together).map(seat).collect();
        seats.iter().try_for_each(|seat| self.start_server(seat)).map_err(broken)?;
        *locked(&self.person) = Person { accepts: step.confirm == Some(Decision::Accept), asked: Vec::new() };

        let limit = self.stage.tool(step)?.timeout + PATIENCE;
        let count = |route: &Route| self.mock.sent(route).len();
        let (before, interruption) = (self.mock.exchanges().len(), step.interrupted_at().map(|at| (at, count(at))));
        let began = Instant::now();
        let calls: Vec<_> = seats.iter().map(|seat| self.servers[seat].begin(&step.call, arguments.clone())).collect();
        let mut answers = Vec::new();
        match interruption {
            Some((route, seen)) if !until(PATIENCE, || count(route) > seen) => {
                return Err(failure(route.written.span, format!("`{route}` was never requested")));
            }
            Some(_) if step.kill_at.is_some() => {
                drop(calls);
                self.kill_servers();
            }
            Some(_) => calls.into_iter().for_each(|call| call.cancel()),
            None => {
                answers = calls.into_iter().map(|call| call.answer(limit)).collect::<Result<_, _>>().map_err(broken)?
            }
        }
        let asked = std::mem::take(&mut locked(&self.person).asked);
        Ok(Taken { answers, took: began.elapsed(), exchanges: self.mock.exchanges().split_off(before), asked })
    }

    fn start_server(&mut self, seat: &Seat) -> anyhow::Result<()> {
        if self.servers.contains_key(seat) {
            return Ok(());
        }
        let mut server = Command::new(&self.stage.binary);
        // A scenario must mean the same on every machine, whatever its user has set for real servers.
        let is_setting = |name: &[u8]| name.starts_with(b"FACADE_") || name.starts_with(b"OTEL_");
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_setting(name.as_encoded_bytes())) {
            server.env_remove(name);
        }
        self.stage.wiring.apply(&mut server, &self.variables, self.scratch.path());
        server.envs(seat.caller.iter().map(|caller| ("FACADE_CALLER", caller)));
        let person = self.person.clone();
        let ask: Ask = Box::new(move |question| {
            let mut person = locked(&person);
            person.asked.push(question.to_owned());
            person.accepts
        });
        let client = Client::start_with(server, Hooks { ask: seat.can_ask.then_some(ask), progress: None })?;
        self.servers.insert(seat.clone(), client);
        Ok(())
    }

    fn kill_servers(&mut self) {
        self.earlier_logs.extend(std::mem::take(&mut self.servers).values().map(Client::kill));
    }

    fn log(&self) -> String {
        [self.earlier_logs.clone()].into_iter().chain(self.servers.values().map(Client::log)).collect()
    }

    /// Ends the servers, and gives what they logged of the cause of their last error.
    fn causes(&mut self) -> Option<String> {
        self.servers.values().for_each(|server| drop(server.close()));
        let log = self.log();
        let last_call = log.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let cause = last_call.filter_map(|line| Some(line["cause"].as_str()?.to_owned())).next()?;
        Some(format!("the last cause in the server's log: {cause}"))
    }

    /// Neither a `never` text nor a credential is in the answer.
    fn check_discretion(&self, step: &Step, answer: &Answer) -> Verdict {
        let Script { suite, scenario } = self.script;
        let never = suite.defaults.iter().flat_map(|defaults| items(&defaults.never)).chain(items(&scenario.never));
        let secrets = self.secrets.iter().map(|secret| (secret.as_str(), step.call.span));
        match never.map(|text| (text.as_str(), text.span)).chain(secrets).find(|(text, _)| answer.mentions(text)) {
            Some((text, span)) => Err(failure(span, format!("`{text}` is in the answer: {}", expect::shown(answer)))),
            None => Ok(()),
        }
    }

    /// What holds of the scenario as a whole.
    fn finish(&mut self) -> Verdict {
        let span = self.script.scenario.name.span;
        sent::check(items(&self.script.scenario.sent), &self.mock, span)?;
        // A server writes the end of its log as it stops. One that waits for a hung write need not be waited for.
        let steps = self.script.scenario.steps.iter();
        if steps.clone().all(|step| step.cancel_at.is_none()) {
            self.servers.values().for_each(|server| drop(server.close()));
        }
        let log = self.log();
        match self.secrets.iter().find(|secret| log.contains(secret.as_str())) {
            Some(secret) => Err(failure(span, format!("the credential `{secret}` is in the log"))),
            None => Ok(()),
        }
    }
}
