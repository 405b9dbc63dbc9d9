//! How the legacy systems are asked, and in what order.

use std::collections::{BTreeSet, HashMap};

use super::sent::{self, Role};
use super::{Log, Pair, Rule, code, outcome, pair, pair_by, setting, take_matches};
use crate::contract::Call;

/// The old and new names of calls that have kept their route but not their name.
pub(super) fn renames(log: &mut Log, old: &[Call], new: &[Call]) -> HashMap<String, String> {
    let only = |calls: &'_ [Call], others: &[Call]| -> Vec<usize> {
        (0..calls.len()).filter(|at| others.iter().all(|other| other.name != calls[*at].name)).collect()
    };
    let is_same =
        |was: &usize, is: &usize| old[*was].route() == new[*is].route() && old[*was].writes == new[*is].writes;
    let matches = take_matches(&mut only(old, new), &mut only(new, old), is_same);
    let renames = matches.into_iter().map(|(was, is)| {
        log.at(new[is].span, |log| {
            log.value(Rule::Reworded, "the name of a call", Some(&old[was].name), Some(&new[is].name))
        });
        (old[was].name.clone(), new[is].name.clone())
    });
    renames.collect()
}

/// `guards` are the calls that rules read.
pub(super) fn compare_all<'a>(log: &mut Log, old: &'a [Call], new: &[Call], mut guards: BTreeSet<&'a str>) {
    loop {
        let feeding = old.iter().filter(|call| guards.contains(call.name.as_str())).flat_map(|call| &call.after);
        let more: Vec<_> = feeding.map(String::as_str).filter(|name| !guards.contains(name)).collect();
        if more.is_empty() {
            break;
        }
        guards.extend(more);
    }
    for (name, pair) in pair_by(old, new, |call| call.name.as_str()) {
        compare(log, pair, guards.contains(name));
    }
    // A read that is written on the other side of a write sees another state.
    let writes_above = |calls: &[Call], name: &str, others: &[Call]| -> BTreeSet<String> {
        let above = calls.iter().take_while(|call| call.name != name).filter(|call| call.writes);
        above
            .filter(|call| others.iter().any(|other| other.name == call.name && other.writes))
            .map(|call| call.name.clone())
            .collect()
    };
    for call in new.iter().filter(|call| old.iter().any(|other| other.name == call.name)) {
        for write in writes_above(old, &call.name, new).difference(&writes_above(new, &call.name, old)) {
            let message = format!("the call {} now comes before the write {}", code(&call.name), code(write));
            log.at(call.span, |log| log.add(Rule::WriteChanged, message));
        }
        for write in
            writes_above(new, &call.name, old).difference(&writes_above(old, &call.name, new)).filter(|_| !call.writes)
        {
            let message = format!("the read {} now comes after the write {}", code(&call.name), code(write));
            log.at(call.span, |log| log.add(Rule::WriteChanged, message));
        }
    }
}

pub(super) fn compare(log: &mut Log, pair: Pair<&Call>, guards: bool) {
    match pair {
        Pair::New(new) => added(log, new, true),
        Pair::Both(old, new) => log.at(new.span, |log| compare_one(log, old, new, guards)),
        Pair::Gone(old) => {
            // A read that nothing uses can still be there to be refused.
            let refuses = old.outcomes.iter().any(|outcome| matches!(outcome.is, "forbidden" | "unauthenticated"));
            let is_check = refuses || old.sends.values().any(|sent| sent.has_claims);
            let rule = match (old.writes, is_check) {
                (true, _) => Rule::WriteChanged,
                (false, true) => Rule::ReadWidened,
                (false, false) => Rule::RequestChanged,
            };
            log.add(rule, format!("the call {}, {}, is gone", code(&old.name), code(old.route())));
        }
    }
}

/// `with_reads` is false for the calls of a new tool, whose plain reads go without saying.
pub(super) fn added(log: &mut Log, call: &Call, with_reads: bool) {
    let (rule, verb) = match (call.writes, call.method == "GET") {
        (true, _) => (Rule::WriteAdded, "writes"),
        (false, false) => (Rule::SafeClaimed, "is said to only read"),
        (false, true) if with_reads => (Rule::RequestChanged, "reads"),
        (false, true) => return,
    };
    log.at(call.span, |log| {
        log.add(rule, format!("the new call {}, {}, {verb}", code(&call.name), code(call.route())))
    });
}

fn compare_one(log: &mut Log, old: &Call, new: &Call, guards: bool) {
    // What it comes after, and whether it runs for each item, show in what it sends.
    let Call {
        name,
        span: _,
        upstream,
        method,
        writes,
        for_each_item: _,
        after: _,
        sends,
        reads,
        outcomes,
        settings,
        recover,
    } = new;
    let what = format!("the call {}", code(name));
    let old_upstream = log.upstreams.get(&old.upstream).unwrap_or(&old.upstream).clone();
    log.value(Rule::UpstreamChanged, format_args!("the upstream of {what}"), Some(&old_upstream), Some(upstream));
    match (old.writes, *writes) {
        (false, true) => log.add(Rule::WriteAdded, format!("{what}, {}, now writes", code(new.route()))),
        (true, false) => log.add(Rule::SafeClaimed, format!("{what}, {}, is now said to only read", code(new.route()))),
        _ => {}
    }
    let method_rule = match (*writes, method == "GET") {
        (true, _) => Rule::WriteChanged,
        (false, false) => Rule::SafeClaimed,
        (false, true) => Rule::RequestChanged,
    };
    log.value(method_rule, format_args!("the method of {what}"), Some(&old.method), Some(method));
    let role = if *writes {
        Role::Write
    } else if guards {
        Role::Guard
    } else {
        Role::Read
    };
    sent::compare(log, &what, role, &old.sends, sends);
    for (field, pair) in pair(&old.reads, reads) {
        if let Pair::Both(was, is) = pair {
            log.value(Rule::RequestChanged, format_args!("the type of {}", code(field)), Some(was), Some(is));
        }
    }
    outcome::compare(log, &what, &old.outcomes, outcomes);
    setting::compare(log, &what, role, &old.settings, settings);
    let told = log.changes.len();
    match (old.recover.as_deref(), recover.as_deref()) {
        (Some(old), Some(new)) => compare_one(log, old, new, true),
        (old, new) => log.value(
            Rule::RepeatChanged,
            format_args!("`recover` of {what}"),
            old.map(Call::route),
            new.map(Call::route),
        ),
    }
    for change in log.changes[told..].iter_mut().filter(|change| change.rule == Rule::ReadWidened) {
        change.rule = Rule::RepeatChanged;
    }
}
