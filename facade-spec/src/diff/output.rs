//! Outputs may narrow: whatever a caller now gets must fit what it expected. And no more legacy data may leave unseen.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::slot::{self, Direction, pair_rows};
use super::{Log, Pair, Rule, code, codes, pair};
use crate::contract::{Exposure, Leaving, Output, Tool};

pub(super) fn compare(log: &mut Log, old: &Tool, new: &Tool) {
    for pair in pair_rows(&old.outputs, &new.outputs, |output| &output.slot) {
        log.at(pair.newer().map_or(log.span, |output| output.slot.span), |log| match pair {
            Pair::Gone(old) => log.add(Rule::OutputRemoved, format!("{} is gone", name(old))),
            Pair::New(new) => log.add(Rule::OutputAdded, format!("{} is new", name(new))),
            Pair::Both(old, new) => compare_shape(log, old, new),
        });
    }
    let left = Left::by(old);
    compare_values(log, &left, &old.outputs, &new.outputs);
    for (place, pair) in pair(&old.steps.also_leaves, &new.steps.also_leaves) {
        let what = code(place);
        match pair {
            Pair::Gone(_) => log.add(Rule::OutputAdjusted, format!("{what} no longer leaves")),
            Pair::New(new) => {
                left.report_exposures(log, &what, None, new);
                log.add(Rule::OutputAdded, format!("{what} now leaves beside the outputs"));
            }
            Pair::Both(old, new) => {
                left.report_exposures(log, &what, Some(old), new);
                let texts = old.value.as_ref().zip(new.value.as_ref());
                let is_reworded = texts.is_some_and(|(old, new)| !new.values.is_empty() && old.has_values_of(new));
                if old.identity != new.identity && !is_reworded && left.would_tell_more(new) {
                    log.formula(Rule::OutputRecomputed, what, old.value.as_ref(), new.value.as_ref());
                }
            }
        }
    }
}

/// Reports all the legacy data that a new tool gives.
pub(super) fn added(log: &mut Log, tool: &Tool) {
    let fields: BTreeSet<_> = leaving(tool).flat_map(|leaving| leaving.exposes.keys()).collect();
    if !fields.is_empty() {
        log.add(Rule::FieldExposed, format!("its results tell of {}", codes(fields)));
    }
}

fn name(output: &Output) -> String {
    format!("the output {}", code(&output.slot.path))
}

fn leaving(tool: &Tool) -> impl Iterator<Item = &Leaving> {
    tool.outputs.iter().map(|output| &output.leaving).chain(tool.steps.also_leaves.values())
}

fn compare_shape(log: &mut Log, old: &Output, new: &Output) {
    // An open map exposes its values, and a partial output is optional.
    let Output { slot, leaving: _, open: _, unavailable_without: _ } = new;
    let what = name(new);
    slot::compare(log, Direction::Output, &what, &old.slot, slot);
    if old.slot.kind != slot.kind {
        log.value(Rule::TypeChanged, what, Some(old.slot.type_name()), Some(slot.type_name()));
    } else if slot.optional && !old.slot.optional {
        log.add(Rule::OutputNullable, format!("{what} may now be null"));
    } else if old.slot.optional && !slot.optional {
        log.add(Rule::OutputNarrowed, format!("{what} is now never null"));
    }
}

fn compare_values(log: &mut Log, left: &Left, old: &[Output], new: &[Output]) {
    let before: HashMap<_, _> = old.iter().map(|output| (output.slot.path.as_str(), output)).collect();
    // A wider filter or condition tells more of all that is inside it.
    let mut tells_more: Vec<_> = new.iter().map(|output| left.would_tell_more(&output.leaving)).collect();
    for (at, output) in new.iter().enumerate().rev() {
        if let Some(parent) = output.slot.parent {
            tells_more[parent] |= !output.leaving.exposes.is_empty() || tells_more[at];
        }
    }
    // A change to a list changes what each of its fields rests on, which is said once.
    let mut is_told = vec![false; new.len()];
    for (at, output) in new.iter().enumerate() {
        let earlier = before.get(output.slot.path.as_str()).copied();
        let (was, is) = (earlier.map(|earlier| &earlier.leaving), &output.leaving);
        is_told[at] = output.slot.parent.is_some_and(|parent| is_told[parent]);
        if was.is_some_and(|was| was.value == is.value && was.exposes == is.exposes) {
            continue;
        }
        log.at(output.slot.span, |log| {
            let what = name(output);
            left.report_exposures(log, &what, was, is);
            let Some((earlier, was)) = earlier.zip(was) else { return };
            let [old_text, new_text] = [was, is].map(|leaving| leaving.value.as_ref().map(|value| &value.text));
            if !is_told[at] || old_text != new_text {
                let means_other =
                    was.value.as_ref().map(|value| value.meaning) != is.value.as_ref().map(|value| value.meaning);
                let is_sensitive = means_other && (tells_more[at] || may_be_misread(earlier, output));
                is_told[at] |= is_sensitive;
                if means_other {
                    let rule = if is_sensitive { Rule::OutputRecomputed } else { Rule::OutputAdjusted };
                    log.formula(rule, format_args!("the value of {what}"), was.value.as_ref(), is.value.as_ref());
                } else {
                    log.value(Rule::OutputAdjusted, format_args!("the value of {what}"), old_text, new_text);
                }
            }
        });
    }
}

/// Whether another formula may give another fact, and not the same text in another form or a stand-in for null.
fn may_be_misread(old: &Output, new: &Output) -> bool {
    let is_same_fact = new.slot.kind == "string" || old.slot.optional && !new.slot.optional;
    !is_same_fact || old.leaving.exposes.keys().ne(new.leaving.exposes.keys())
}

/// What the old version of a tool let out.
struct Left<'a> {
    fields: HashMap<&'a str, Exposure>,
    values: HashSet<u64>,
}

impl<'a> Left<'a> {
    fn by(tool: &'a Tool) -> Self {
        let mut fields = HashMap::new();
        for (field, exposure) in leaving(tool).flat_map(|leaving| &leaving.exposes) {
            let most = fields.entry(field.as_str()).or_insert(*exposure);
            *most = (*most).max(*exposure);
        }
        Self { fields, values: leaving(tool).map(|leaving| leaving.identity).collect() }
    }

    fn was_whole(&self, field: &str) -> bool {
        self.fields.get(field) == Some(&Exposure::Whole)
    }

    /// Whether some other value of the same fields could tell what did not leave before.
    fn would_tell_more(&self, value: &Leaving) -> bool {
        value.exposes.keys().any(|field| !self.was_whole(field))
    }

    /// `old` is the value that had its place.
    fn report_exposures(&self, log: &mut Log, what: &str, old: Option<&Leaving>, new: &Leaving) {
        let Leaving { value: _, from: _, decided_by: _, exposes, identity } = new;
        if self.values.contains(identity) {
            return;
        }
        for (field, exposure) in exposes.iter().filter(|(field, _)| !self.was_whole(field)) {
            let is_known =
                old.and_then(|old| old.exposes.get(field)).is_some_and(|old| *old >= (*exposure).min(Exposure::Part));
            let message = match (exposure, self.fields.get(field.as_str())) {
                _ if is_known => continue,
                (Exposure::Decides, _) => format!("{} now decides {what}", code(field)),
                (_, Some(Exposure::Part)) => {
                    format!("{}, of which a part left before, now leaves in {what}", code(field))
                }
                _ => format!("{} now leaves in {what}", code(field)),
            };
            log.add(Rule::FieldExposed, message);
        }
    }
}
