//! What inputs and outputs are judged by alike: their rows, and the names and codes of their enums.

use std::collections::{BTreeMap, HashMap};

use super::{Log, Pair, Rule, code, pair, pair_by};
use crate::contract::Slot;
use crate::types::EnumName;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Input,
    Output,
}

/// The rows that have the same path, without those inside a value that has come, gone or changed its type.
pub(super) fn pair_rows<'a, T>(old: &'a [T], new: &'a [T], slot: impl Fn(&T) -> &Slot) -> Vec<Pair<&'a T>> {
    let pairs = pair_by(old, new, |row| slot(row).path.as_str());
    let is_comparable = |row: &T, rows: &[T]| {
        slot(row).parent.is_none_or(|parent| {
            matches!(pairs[slot(&rows[parent]).path.as_str()], Pair::Both(old, new) if slot(old).kind == slot(new).kind)
        })
    };
    let comparable = pairs.values().filter(|pair| match pair {
        Pair::Gone(row) => is_comparable(row, old),
        Pair::Both(_, row) | Pair::New(row) => is_comparable(row, new),
    });
    comparable.copied().collect()
}

/// Compares the descriptions of two rows, and the names of two enums. `what` is such as "the input `x`".
pub(super) fn compare(log: &mut Log, direction: Direction, what: &str, old: &Slot, new: &Slot) {
    // The callers judge the rest, each in its own direction.
    let Slot { path: _, parent: _, span: _, kind, optional: _, description, names } = new;
    log.value(
        Rule::Reworded,
        format_args!("the description of {what}"),
        old.description.as_ref(),
        description.as_ref(),
    );
    if old.kind != *kind {
        return;
    }
    for (name, pair) in pair_by(&old.names, names, |name| name.name.as_str()) {
        let span = pair.newer().map_or(log.span, |name| name.name.span);
        log.at(span, |log| match pair {
            Pair::Gone(_) => log.add(Rule::NameRemoved, format!("{what} has lost the name {}", code(name))),
            Pair::New(_) => {
                let rule = if direction == Direction::Input { Rule::InputWidened } else { Rule::OutputNameAdded };
                log.add(rule, format!("{what} has gained the name {}", code(name)));
            }
            Pair::Both(old, EnumName { name: _, description, codes: _, otherwise: _ }) => {
                let what = format_args!("the description of {} in {what}", code(name));
                log.value(Rule::Reworded, what, old.description.as_ref(), description.as_ref());
            }
        });
    }
    compare_codes(log, direction, what, &old.names, names);
}

fn by_code(names: &[EnumName]) -> BTreeMap<String, &EnumName> {
    names.iter().flat_map(|name| name.codes.iter().map(move |code| (code.to_string(), name))).collect()
}

fn compare_codes(log: &mut Log, direction: Direction, what: &str, old: &[EnumName], new: &[EnumName]) {
    let kept: HashMap<_, _> = (pair_by(old, new, |name| name.name.as_str()).into_iter())
        .filter_map(|(name, pair)| Some((name, pair.older().zip(pair.newer())?)))
        .collect();
    let is_kept = |name: &EnumName| kept.contains_key(name.name.as_str());
    let [old_rest, new_rest] = [old, new].map(|names| names.iter().find(|name| name.otherwise));
    let mut report = |rule, name: &EnumName, message: String| {
        log.at(name.name.span, |log| log.add(rule, format!("in {what}, {message}")))
    };
    for (legacy, pair) in pair(by_code(old), by_code(new)) {
        let legacy = code(legacy);
        match pair {
            Pair::Both(old, new) if old.name.text != new.name.text && (is_kept(old) || is_kept(new)) => {
                report(
                    Rule::CodeMoved,
                    new,
                    format!("the code {legacy} has moved from {} to {}", code(&old.name), code(&new.name)),
                );
            }
            Pair::Gone(old) if direction == Direction::Output && is_kept(old) => {
                let to = new_rest.map_or("an error".into(), |rest| code(&rest.name));
                let message = format!("the code {legacy} has moved from {} to {to}", code(&old.name));
                report(Rule::CodeMoved, kept[old.name.as_str()].1, message);
            }
            Pair::New(new) if direction == Direction::Output && is_kept(new) => {
                let from = old_rest.map_or("an error".into(), |rest| code(&rest.name));
                report(
                    Rule::CodeAdded,
                    new,
                    format!("{} has gained the code {legacy}, which was {from}", code(&new.name)),
                );
            }
            _ => {}
        }
    }
    for new in new.iter().filter(|name| is_kept(name)) {
        let (old, name) = (kept[new.name.as_str()].0, code(&new.name));
        match (old.otherwise, new.otherwise, old.codes.first().zip(new.codes.first())) {
            (false, true, _) => report(Rule::CodeAdded, new, format!("{name} now stands for all other codes")),
            (true, false, _) => report(Rule::CodeMoved, new, format!("{name} no longer stands for all other codes")),
            (_, _, Some((was, is))) if direction == Direction::Input && was != is => {
                report(Rule::CodeAdded, new, format!("{name} was sent as {}, and is sent as {}", code(was), code(is)));
            }
            _ => {}
        }
    }
}
