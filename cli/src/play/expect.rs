//! What a step expects of its answer.

use facade_spec::scenario::{Json, Step};
use facade_spec::section::items;
use facade_spec::yaml::{self, Node};
use serde_json::Value;

use super::{Taken, Verdict, failure};
use crate::mcp::Answer;

const LONGEST_SHOWN: usize = 600;

pub fn answer(step: &Step, answer: &Answer) -> Verdict {
    let wanted = step.error.as_ref().or(step.result.as_ref()).map(|wanted| &wanted.0.0);
    if answer.is_error() != step.error.is_some() {
        let kind = if step.error.is_some() { "an error" } else { "a result" };
        let span = wanted.map_or(step.call.span, |wanted| wanted.span);
        return Err(failure(span, format!("wanted {kind}, got {}", shown(answer))));
    }
    well_formed(answer).map_err(|flaw| failure(step.call.span, format!("{flaw}: {}", shortened(&answer.0))))?;
    if let Some(wanted) = wanted.filter(|wanted| !wanted.is_null()) {
        let (name, got) = if answer.is_error() { ("error", answer.error()) } else { ("result", answer.result()) };
        contains(got, wanted, name)
            .map_err(|failure| Box::new(failure.hint(format!("it answered {}", shown(answer)))))?;
    }
    let text = answer.texts().join("\n");
    match items(&step.says).iter().find(|words| !text.contains(words.as_str())) {
        Some(words) => Err(failure(words.span, format!("wanted it to say `{words}`, got {}", shortened(&text)))),
        None => Ok(()),
    }
}

/// The form that every answer has, whatever a scenario expects. An error says what to do next.
pub fn well_formed(answer: &Answer) -> Result<(), String> {
    let holds = |holds: bool, flaw: &str| if holds { Ok(()) } else { Err(flaw.to_owned()) };
    let text: Value = answer.texts().last().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    if !answer.is_error() {
        holds(text.is_object() && text == *answer.result(), "the text and `structuredContent` differ")?;
        return holds(answer.0["_meta"]["facade/correlation_id"].is_string(), "the result has no correlation id");
    }
    let error = answer.error();
    holds(answer.result().is_null(), "an error has `structuredContent`")?;
    holds(text["error"] == *error, "the text and `_meta` have different errors")?;
    for field in ["code", "message", "stage", "effect", "next", "correlation_id"] {
        holds(error[field].as_str().is_some_and(|value| !value.is_empty()), &format!("the error has no `{field}`"))?;
    }
    let code = facade_runtime::Code::ALL.iter().find(|code| error["code"] == code.as_str());
    holds(code.is_some_and(|code| error["next"] == code.next()), "the error's `next` does not go with its `code`")
}

/// Objects may have more keys than are wanted. Lists and plain values match exactly.
fn contains(got: &Value, wanted: &Node, path: &str) -> Verdict {
    match (&wanted.value, got) {
        (yaml::Value::Map(fields), Value::Object(object)) => fields.iter().try_for_each(|(key, wanted)| {
            let missing = || failure(key.span, format!("{path}: wanted the field `{key}`, got {}", shortened(got)));
            contains(object.get(key.as_str()).ok_or_else(missing)?, wanted, &format!("{path}.{key}"))
        }),
        (yaml::Value::List(wanted), Value::Array(items)) if wanted.len() == items.len() => {
            let mut pairs = items.iter().zip(wanted.iter()).enumerate();
            pairs.try_for_each(|(index, (got, wanted))| contains(got, wanted, &format!("{path}[{index}]")))
        }
        _ => equals(got, &Json(wanted.clone()), path),
    }
}

pub fn equals(got: &Value, wanted: &Json, path: &str) -> Verdict {
    if same(got, &wanted.value()) {
        return Ok(());
    }
    Err(failure(wanted.0.span, format!("{path}: wanted {}, got {}", shortened(&wanted.text()), shortened(got))))
}

/// As `==`, but `2` is `2.0`, as JSON has it.
fn same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| same(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len() && one.iter().all(|(key, one)| other.get(key).is_some_and(|it| same(one, it)))
        }
        _ => one == other,
    }
}

pub fn questions(step: &Step, asked: &[String]) -> Verdict {
    let Some(wanted) = &step.asks else { return Ok(()) };
    if wanted.len() == asked.len() && wanted.iter().zip(asked).all(|(words, asked)| asked.contains(words.as_str())) {
        return Ok(());
    }
    let words: Vec<_> = wanted.iter().map(|words| words.as_str()).collect();
    Err(failure(wanted.span, format!("wanted questions with {words:?}, got {asked:?}")))
}

pub fn timing(step: &Step, taken: &Taken) -> Verdict {
    match step.within.filter(|limit| taken.took > limit.0) {
        Some(limit) => Err(failure(limit.span, format!("wanted {:?} at most, took {:.2?}", limit.0, taken.took))),
        None => Ok(()),
    }
}

pub fn shown(answer: &Answer) -> String {
    match answer.is_error() {
        true => format!("the error {}", shortened(answer.error())),
        false => format!("the result {}", shortened(answer.result())),
    }
}

pub fn shortened(value: &impl std::fmt::Display) -> String {
    let text = value.to_string();
    let end = text.floor_char_boundary(LONGEST_SHOWN);
    if end < text.len() { format!("{}...", &text[..end]) } else { text }
}
