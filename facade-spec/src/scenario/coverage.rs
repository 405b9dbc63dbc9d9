//! Which tools, outcomes and rules the scenarios show at work.
//!
//! It is read from what the steps expect, so the review page needs no compiler. An outcome is covered by a step whose
//! routes give its call a fitting status, and which expects what the outcome says. A rule is covered by a step that
//! expects its error. A step that could be explained in two ways covers neither, until its `message` or `says` decides.

use std::collections::{HashMap, HashSet};

use super::calls::fixed_texts;
use super::{Reply, Route, Scenario, Step, Suite, ToolCall, tool_calls};
use crate::ir::{DeclaredError, ErrorCode, Rule, Spec, Tool, Verdict};
use crate::section::items;
use crate::source::{Span, Text};

#[derive(Debug, Default)]
pub struct Coverage {
    scenarios: HashMap<String, Vec<Text>>,
    /// By place, so that what an upstream or an alias gives to many calls needs one scenario, and not one for each.
    covered: HashSet<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Share {
    pub covered: usize,
    pub total: usize,
}

/// A tool, an outcome or a rule that no scenario covers.
#[derive(Clone, Debug)]
pub struct Gap {
    pub span: Span,
    pub what: String,
}

impl Coverage {
    pub fn expected(spec: &Spec, suites: &[Suite]) -> Self {
        Self::of(spec, suites.iter().flat_map(|suite| suite.scenarios().iter().map(move |scenario| (suite, scenario))))
    }

    pub fn of<'a>(spec: &Spec, scenarios: impl IntoIterator<Item = (&'a Suite, &'a Scenario)>) -> Self {
        let tools: HashMap<_, _> = spec.tools.iter().map(|tool| (tool.name.as_str(), tool)).collect();
        let mut coverage = Self::default();
        for (suite, scenario) in scenarios {
            let mut routes: Vec<_> = suite.routes(scenario).flat_map(|routes| &routes.0).collect();
            for step in scenario.steps.iter() {
                routes.extend(step.upstream.iter().flat_map(|routes| &routes.0));
                let Some(tool) = tools.get(step.call.as_str()) else { continue };
                let names = coverage.scenarios.entry(tool.name.to_string()).or_default();
                if names.last().is_none_or(|name| name.span != scenario.name.span) {
                    names.push(scenario.name.clone());
                }
                if step.interrupted_at().is_none() && is_admitted(tool, suite, scenario, step) {
                    coverage.covered.extend(shown_by(step, tool, spec, &routes));
                }
            }
        }
        coverage
    }

    /// The names of the scenarios that call a tool.
    pub fn scenarios(&self, tool: &str) -> &[Text] {
        self.scenarios.get(tool).map_or(&[], Vec::as_slice)
    }

    /// Whether the rule or the outcome at this place is covered.
    pub fn covers(&self, place: Span) -> bool {
        self.covered.contains(&place)
    }

    /// The shares of tools, outcomes and rules, and what is missing from them.
    pub fn summary(&self, spec: &Spec) -> ([Share; 3], Vec<Gap>) {
        let (mut shares, mut gaps, mut seen) = ([Share::default(); 3], Vec::new(), HashSet::new());
        let mut count = |kind: usize, span: Span, covered: bool, what: String| {
            if seen.insert(span) {
                shares[kind].total += 1;
                shares[kind].covered += usize::from(covered);
                gaps.extend((!covered).then_some(Gap { span, what }));
            }
        };
        for tool in &spec.tools {
            count(0, tool.name.span, !self.scenarios(&tool.name).is_empty(), format!("the tool `{}`", tool.name));
            for call in tool_calls(spec, tool) {
                for outcome in &call.exchange.outcomes {
                    let what = format!("an outcome of the call `{}` in `{}`", spec[call.id].name, tool.name);
                    count(1, outcome.span, self.covers(outcome.span), what);
                }
            }
            for rule in rules(tool) {
                let what = format!("the rule `{}` of `{}`", rule.text, tool.name);
                count(2, rule.text.span, self.covers(rule.text.span), what);
            }
        }
        (shares, gaps)
    }
}

fn rules(tool: &Tool) -> impl Iterator<Item = &Rule> {
    tool.handler().into_iter().flat_map(|handler| handler.require.iter().chain(&handler.ensure))
}

/// Whether the step's caller gets as far as the tool's own rules.
fn is_admitted(tool: &Tool, suite: &Suite, scenario: &Scenario, step: &Step) -> bool {
    let Some(claims) = suite.caller(scenario, step) else { return !tool.needs_caller };
    let given = claims.0.get("scope").or(claims.0.get("scp"));
    let given = given.map_or(&[][..], |given| given.as_list().unwrap_or(std::slice::from_ref(given)));
    let scopes: Vec<_> = given.iter().filter_map(|scopes| scopes.as_str()).flat_map(str::split_whitespace).collect();
    tool.scopes.iter().all(|scope| scopes.contains(&scope.as_str()))
}

/// The places of the outcomes and the rule that a step shows at work.
fn shown_by(step: &Step, tool: &Tool, spec: &Spec, routes: &[&(Route, Vec<Reply>)]) -> Vec<Span> {
    let calls = tool_calls(spec, tool);
    let (mut shown, mut by_status, mut otherwise) = (Vec::new(), Vec::new(), Vec::new());
    for call in &calls {
        let statuses = statuses(call, &calls, routes);
        for outcome in &call.exchange.outcomes {
            let named = outcome.statuses.iter().any(|status| statuses.contains(status));
            if !(named || outcome.statuses.is_empty() && !statuses.is_empty()) {
                continue;
            }
            match &outcome.is {
                Verdict::Error(error) if named && fit(error, step, true).is_some() => by_status.push(outcome.span),
                Verdict::Error(error) => otherwise.extend(fit(error, step, false).map(|fit| (fit, outcome.span))),
                _ if step.error.is_none() || call.is_recovery() => shown.push(outcome.span),
                _ => {}
            }
        }
    }
    otherwise.extend(rules(tool).filter_map(|rule| Some((fit(&rule.error, step, false)?, rule.text.span))));
    let best = otherwise.iter().max_by_key(|(fit, _)| *fit);
    let only = best.filter(|best| otherwise.iter().all(|other| other.0 < best.0 || other == *best));
    shown.extend(by_status.first().or(only.map(|(_, span)| span)));
    shown
}

/// The statuses that the routes in force give to a call.
fn statuses(call: &ToolCall<'_>, calls: &[ToolCall<'_>], routes: &[&(Route, Vec<Reply>)]) -> Vec<u16> {
    let is_for_it = |route: &Route| {
        let fits = |call: &ToolCall<'_>| call.could_send(&route.method, &route.segments);
        fits(call) && !calls.iter().any(|other| fits(other) && other.likeness(route) > call.likeness(route))
    };
    let replaced = |at: usize| routes[at + 1..].iter().any(|(later, _)| *later == routes[at].0);
    let in_force = routes.iter().enumerate().filter(|(at, (route, _))| is_for_it(route) && !replaced(*at));
    let replies = in_force.flat_map(|(_, (_, replies))| replies);
    replies.filter(|reply| reply.fault.is_none()).map(|reply| reply.status).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    ByCode,
    ByWords,
}

/// How well a declared error fits the one that a step expects.
fn fit(error: &DeclaredError, step: &Step, has_its_status: bool) -> Option<Fit> {
    let mut own_words: Vec<_> = fixed_texts(&error.message).into_iter().map(str::trim).collect();
    own_words.retain(|words| words.contains(char::is_alphanumeric));
    let message = step.error.as_ref().and_then(|error| error.get("message")?.as_str());
    let overlaps = |said: &str| own_words.iter().any(|words| said.contains(words) || words.contains(said));
    let by_text = match (message, items(&step.says)) {
        (Some(message), _) => Some(own_words.is_empty() || overlaps(message)),
        (None, []) => None,
        (None, said) => said.iter().any(|said| overlaps(said)).then_some(true),
    };
    // The runtime gives the other codes by itself too, so they alone show nothing.
    let only_declared =
        matches!(error.code, ErrorCode::Forbidden | ErrorCode::NotFound | ErrorCode::Rejected | ErrorCode::Conflict);
    let fit = match by_text {
        Some(fits) => fits.then_some(Fit::ByWords),
        None => (only_declared || has_its_status).then_some(Fit::ByCode),
    };
    fit.filter(|_| step.error_code() == Some(error.code.word()))
}
