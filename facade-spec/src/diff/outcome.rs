//! How a call's replies are judged.

use super::{Log, Rule, code, take_matches};
use crate::contract::Outcome;

pub(super) fn compare(log: &mut Log, owner: &str, old: &[Outcome], new: &[Outcome]) {
    type Placed<'a> = (usize, &'a Outcome);
    let [mut gone, mut added]: [Vec<Placed>; 2] = [old, new].map(|outcomes| outcomes.iter().enumerate().collect());
    let mut pairs = take_matches(&mut gone, &mut added, |(_, old), (_, new)| old.case().meaning == new.case().meaning);
    pairs.extend(take_matches(&mut gone, &mut added, |(_, old), (_, new)| old.is == new.is));
    let describe = |outcome: &Outcome| format!("the outcome {} of {owner}", code(outcome.case().text));
    for ((old_place, old), (new_place, new)) in &pairs {
        let Outcome { span, status: _, when: _, is, message } = new;
        log.at(*span, |log| {
            log.formula(
                Rule::OutcomeChanged,
                format_args!("the case for `{is}` in {owner}"),
                Some(&old.case()),
                Some(&new.case()),
            );
            log.value(Rule::OutcomeChanged, describe(new), Some(old.is), Some(*is));
            log.formula(
                Rule::Reworded,
                format_args!("the message of {}", describe(new)),
                old.message.as_ref(),
                message.as_ref(),
            );
            let passed = pairs
                .iter()
                .find(|((was, _), (is, other))| was < old_place && is > new_place && may_overlap(new, other));
            if let Some((_, (_, other))) = passed {
                log.add(
                    Rule::OutcomeChanged,
                    format!("{} is now tried before {}", describe(new), code(other.case().text)),
                );
            }
        });
    }
    for (_, outcome) in gone {
        log.add(Rule::OutcomeChanged, format!("{} was `{}`, and is gone", describe(outcome), outcome.is));
    }
    for (_, outcome) in added {
        let was_an_error =
            !outcome.status.is_empty() && outcome.status.iter().all(|status| (300..500).contains(status));
        let is_harmless =
            was_an_error && outcome.message.is_some() && !old.iter().any(|other| may_overlap(outcome, other));
        let rule = if is_harmless { Rule::ErrorDeclared } else { Rule::OutcomeChanged };
        log.at(outcome.span, |log| log.add(rule, format!("{} is new, and is `{}`", describe(outcome), outcome.is)));
    }
}

fn may_overlap(left: &Outcome, right: &Outcome) -> bool {
    left.is != right.is
        && (left.status.is_empty() || right.status.is_empty() || !left.status.is_disjoint(&right.status))
}
