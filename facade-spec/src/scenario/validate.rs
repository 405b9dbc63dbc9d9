//! Whether scenarios fit their spec, and make sense in themselves.

use std::collections::HashMap;

use super::{Object, Step, Suite};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{ErrorCode, Spec, Tool};
use crate::source::Text;
use crate::types::RecordId;

/// More would test the machine, and not the spec.
const MOST_TOGETHER: u32 = 256;
const MOST_REPLICAS: u32 = 16;

const ERROR_FIELDS: [&str; 8] =
    ["code", "message", "stage", "effect", "next", "details", "retry_after_ms", "correlation_id"];
/// Beside those that a spec can declare.
const RUNTIME_CODES: [&str; 4] = ["key_reused", "outcome_unknown", "not_confirmed", "internal"];

pub fn validate(suites: &[Suite], spec: &Spec, diagnostics: &mut Vec<Diagnostic>) {
    let tools: HashMap<_, _> = spec.tools.iter().map(|tool| (tool.name.as_str(), tool)).collect();
    for scenario in suites.iter().flat_map(Suite::scenarios) {
        if scenario.steps.is_empty() {
            diagnostics.push(Diagnostic::new(Code::MissingKey, scenario.name.span, "this scenario has no steps"));
        }
        for step in scenario.steps.iter() {
            check_keys(step, diagnostics);
            check_error(step, diagnostics);
            match tools.get(step.call.as_str()) {
                Some(tool) => check_names(step, tool, spec, diagnostics),
                None => {
                    let message = format!("the spec has no tool `{}`", step.call);
                    let names = spec.tools.iter().map(|tool| tool.name.as_str());
                    diagnostics
                        .push(Diagnostic::new(Code::UnknownName, step.call.span, message).suggest(&step.call, names));
                }
            }
        }
    }
}

fn check_keys(step: &Step, diagnostics: &mut Vec<Diagnostic>) {
    let mut misplaced = |span, message| diagnostics.push(Diagnostic::new(Code::MisplacedKey, span, message));
    if let Some((_, Object(error))) = step.result.as_ref().zip(step.error.as_ref()) {
        misplaced(error.0.span, "a step expects a `result` or an `error`, not both");
    }
    if let Some((_, route)) = step.kill_at.as_ref().zip(step.cancel_at.as_ref()) {
        misplaced(route.written.span, "a step has `kill_at` or `cancel_at`, not both");
    }
    for (count, most) in [(step.together, MOST_TOGETHER), (step.replicas, MOST_REPLICAS)] {
        if let Some(count) = count.filter(|count| !(1..=most).contains(&count.value)) {
            diagnostics.push(Diagnostic::new(Code::BadValue, count.span, format!("expected 1 to {most}")));
        }
    }
}

fn check_error(step: &Step, diagnostics: &mut Vec<Diagnostic>) {
    for (key, _) in keys(&step.error).iter().filter(|(key, _)| !ERROR_FIELDS.contains(&key.as_str())) {
        let fault = Diagnostic::new(Code::UnknownField, key.span, format!("an error has no field `{key}`"));
        diagnostics.push(fault.suggest(key, ERROR_FIELDS));
    }
    if let Some(code) = step.error.as_ref().and_then(|error| error.get("code")) {
        let codes: Vec<_> = ErrorCode::ALL.iter().map(|code| code.word()).chain(RUNTIME_CODES).collect();
        crate::section::word(code, &codes, diagnostics);
    }
}

fn check_names(step: &Step, tool: &Tool, spec: &Spec, diagnostics: &mut Vec<Diagnostic>) {
    let mut check = |given: &Option<Object>, record: RecordId, kind: &str| {
        let record = &spec.types[record];
        for (key, _) in keys(given).iter().filter(|(key, _)| record.field(key).is_none()) {
            let fault = Diagnostic::new(Code::UnknownField, key.span, format!("`{}` has no {kind} `{key}`", tool.name));
            diagnostics.push(fault.suggest(key, record.fields.iter().map(|field| field.name.as_str())));
        }
    };
    // A step may well show that an unknown argument is refused.
    if step.error_code() != Some(ErrorCode::InvalidInput.word()) {
        check(&step.with, tool.input, "argument");
    }
    check(&step.result, tool.output, "output");
}

fn keys(object: &Option<Object>) -> &[(Text, crate::yaml::Node)] {
    object.as_ref().map(Object::entries).unwrap_or_default()
}
