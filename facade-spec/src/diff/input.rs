//! Inputs may widen: whatever a caller could send must still be accepted, and mean the same.

use std::cmp::Ordering;
use std::fmt::Display;

use super::pattern::accepts_all_of;
use super::slot::{self, Direction, pair_rows};
use super::{Log, Pair, Rule, code, codes};
use crate::contract::Input;
use crate::types::{Limits, compare_bounds};

pub(super) fn compare(log: &mut Log, old: &[Input], new: &[Input]) {
    for pair in pair_rows(old, new, |input| &input.slot) {
        let name = |input: &Input| format!("the input {}", code(&input.slot.path));
        log.at(pair.newer().map_or(log.span, |input| input.slot.span), |log| match pair {
            Pair::Gone(old) => log.add(Rule::InputRemoved, format!("{} is gone", name(old))),
            Pair::New(new) if new.required => {
                log.add(Rule::InputRequired, format!("{} is new, and required", name(new)))
            }
            Pair::New(new) => log.add(Rule::InputAdded, format!("{} is new, and optional", name(new))),
            Pair::Both(old, new) => compare_one(log, &name(new), old, new),
        });
    }
}

fn compare_one(log: &mut Log, what: &str, old: &Input, new: &Input) {
    let Input { slot, required, nullable, default, examples, limits, carried } = new;
    slot::compare(log, Direction::Input, what, &old.slot, slot);
    if old.slot.kind != slot.kind {
        let is_wider = match (old.slot.kind, slot.kind) {
            ("integer", "number") => true,
            ("enum" | "date" | "datetime", "string") => *limits == Limits::default() && carried.is_subset(&old.carried),
            _ => false,
        };
        let rule = if is_wider { Rule::InputWidened } else { Rule::TypeChanged };
        log.value(rule, what, Some(old.slot.kind), Some(slot.kind));
        if !is_wider {
            return;
        }
    }
    match (old.required, *required) {
        (false, true) => log.add(Rule::InputRequired, format!("{what} is now required")),
        (true, false) => log.add(Rule::InputWidened, format!("{what} is now optional")),
        _ => log.value(
            Rule::DefaultChanged,
            format_args!("the default of {what}"),
            old.default.as_ref(),
            default.as_ref(),
        ),
    }
    match (old.nullable, *nullable) {
        (true, false) => log.add(Rule::InputNarrowed, format!("{what} can no longer be set to null")),
        (false, true) if old.required => log.add(Rule::InputWidened, format!("{what} can now be set to null")),
        (false, true) => {
            log.add(Rule::DefaultChanged, format!("null for {what} meant leaving it out, and is now sent"))
        }
        _ => {}
    }
    let listed = |examples: &[serde_json::Value]| (!examples.is_empty()).then(|| serde_json::Value::from(examples));
    log.value(Rule::Reworded, format_args!("`examples` of {what}"), listed(&old.examples), listed(examples));
    compare_limits(log, what, &old.limits, limits);
    let places: Vec<_> = carried.difference(&old.carried).collect();
    if !places.is_empty() && old.slot.kind == "string" && old.limits.pattern.is_none() {
        log.add(Rule::InputNarrowed, format!("{what} now goes into {}, which cannot carry every text", codes(places)));
    }
}

fn compare_limits(log: &mut Log, what: &str, old: &Limits, new: &Limits) {
    let Limits { pattern, min_length, max_length, min, max, max_items } = new;
    if old.pattern != *pattern {
        let is_wider =
            pattern.as_ref().is_none_or(|new| old.pattern.as_ref().is_some_and(|old| accepts_all_of(new, old)));
        let [was, is] = [&old.pattern, pattern].map(|pattern| pattern.as_ref().map(|pattern| &pattern.written));
        log.value(widened_if(is_wider), format_args!("`pattern` of {what}"), was, is);
    }
    let shortest = |length: Option<u32>| length.unwrap_or_default();
    let rule = widened_if(shortest(*min_length) <= shortest(old.min_length));
    log.value(rule, format_args!("`min_length` of {what}"), old.min_length, *min_length);
    compare_bound(log, ("max_length", what), Ordering::Greater, old.max_length, *max_length);
    compare_bound(log, ("min", what), Ordering::Less, old.min.as_ref(), min.as_ref());
    compare_bound(log, ("max", what), Ordering::Greater, old.max.as_ref(), max.as_ref());
    compare_bound(log, ("max_items", what), Ordering::Greater, old.max_items, *max_items);
}

/// `outward` is how a wider bound compares with the old one.
fn compare_bound<T: Display + PartialEq>(
    log: &mut Log,
    (key, what): (&str, &str),
    outward: Ordering,
    old: Option<T>,
    new: Option<T>,
) {
    let is_wider = match (&old, &new) {
        (_, None) => true,
        (None, Some(_)) => false,
        (Some(old), Some(new)) => match compare_bounds(&new.to_string(), &old.to_string()) {
            Some(Ordering::Equal) => return,
            order => order == Some(outward),
        },
    };
    log.value(widened_if(is_wider), format_args!("`{key}` of {what}"), old, new);
}

fn widened_if(is_wider: bool) -> Rule {
    if is_wider { Rule::InputWidened } else { Rule::InputNarrowed }
}
