//! The errors that a tool can answer with.

use super::setting::Setting;
use super::tool::{Repeat, Tool};
use crate::ir::Effect;

#[derive(Clone, Debug)]
pub struct PossibleError {
    pub code: &'static str,
    pub cause: Cause,
    /// As the spec words it.
    pub message: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// The condition that does not hold.
    Rule(String),
    /// The call, and the replies that it is about.
    Outcome(String, String),
    /// A sentence about an error that Facade raises by itself.
    Always(&'static str),
}

/// The `next` of an error with this code.
pub fn next_step(code: &str) -> &'static str {
    match code {
        "invalid_input" | "not_found" | "rejected" | "too_large" | "key_reused" => "fix_input",
        "unauthenticated" => "sign_in",
        "forbidden" => "request_access",
        "conflict" => "reread",
        "unavailable" | "rate_limited" | "in_progress" => "retry",
        "outcome_unknown" => "check_status",
        "not_confirmed" => "stop",
        _ => "report",
    }
}

pub(super) fn possible(tool: &Tool) -> Vec<PossibleError> {
    let steps = &tool.steps;
    let of_rules = steps.require.iter().chain(&steps.ensure).map(|rule| PossibleError {
        code: rule.code,
        cause: Cause::Rule(rule.that.text.clone()),
        message: Some(rule.message.text.clone()),
    });
    let outcomes = steps.calls.iter().flat_map(|call| call.outcomes.iter().map(move |outcome| (call, outcome)));
    let of_outcomes = outcomes.filter_map(|(call, outcome)| {
        let cause = Cause::Outcome(call.name.clone(), outcome.case().text);
        Some(PossibleError { code: outcome.is, cause, message: Some(outcome.message.as_ref()?.text.clone()) })
    });
    let is_status = matches!(tool.repeat, Repeat::Status { .. });
    let reaches_out = is_status || !steps.calls.is_empty();
    let is_paged = steps.calls.iter().any(|call| call.settings.0.contains_key(&Setting::PagesMax));
    let is_journaled = matches!(tool.repeat, Repeat::Journaled { .. });
    let needs_rights = !tool.scopes.is_empty() || tool.claims.values().any(|claim| claim.required);
    let always = [
        (true, "invalid_input", "An argument is missing, unknown or not allowed."),
        (tool.needs_caller, "unauthenticated", "No caller is signed in."),
        (needs_rights, "forbidden", "The caller lacks a scope or a claim."),
        (is_status, "forbidden", "The caller may no longer make the write."),
        (steps.confirm.is_some(), "not_confirmed", "The person declines, or the client cannot ask."),
        (is_journaled, "key_reused", "The key was used before, with other arguments."),
        (is_journaled, "in_progress", "A call with the same key is still running."),
        (tool.effect != Effect::Read, "outcome_unknown", "A write was sent, and no clear answer came."),
        (reaches_out, "unavailable", "A legacy system fails, or does not answer in time."),
        (true, "rate_limited", "Too many calls are made."),
        (reaches_out && !is_paged, "too_large", "A reply is over its limit."),
        (is_paged, "too_large", "A reply, or the number of pages, is over its limit."),
        (reaches_out, "upstream_error", "A reply is not as the spec describes it."),
        (true, "internal", "The server has a fault."),
    ];
    let always = always.into_iter().filter(|(applies, ..)| *applies);
    let always = always.map(|(_, code, cause)| PossibleError { code, cause: Cause::Always(cause), message: None });
    of_rules.chain(of_outcomes).chain(always).collect()
}
