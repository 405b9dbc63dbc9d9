//! How the legacy systems are asked, and how their replies are judged.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Log, Pair, Rule, code, pair, pair_by, take_matches};
use crate::contract::{Call, Outcome, Sent, Setting, Settings};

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
            let is_check = refuses || old.sends.values().any(|sent| !sent.claims.is_empty());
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
        id: _,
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
    compare_sent(log, &what, role, &old.sends, sends);
    for (field, pair) in pair(&old.reads, reads) {
        if let Pair::Both(was, is) = pair {
            log.value(Rule::RequestChanged, format_args!("the type of {}", code(field)), Some(was), Some(is));
        }
    }
    compare_outcomes(log, &what, &old.outcomes, outcomes);
    compare_settings(log, &what, role, &old.settings, settings);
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

/// What hangs on a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Read,
    /// A rule reads its reply.
    Guard,
    Write,
}

pub(super) fn compare_sent(
    log: &mut Log,
    owner: &str,
    role: Role,
    old: &BTreeMap<String, Sent>,
    new: &BTreeMap<String, Sent>,
) {
    for (place, pair) in pair(old, new) {
        let keeps_origins = matches!(pair, Pair::Both(old, new) if old.origins == new.origins);
        let rule = match pair {
            Pair::Both(..) if place == "path" && keeps_origins => Rule::RequestChanged,
            _ if role == Role::Write => Rule::WriteChanged,
            Pair::Gone(old) | Pair::Both(old, _) if role == Role::Guard || !old.claims.is_empty() => Rule::ReadWidened,
            // Such as the size of a page.
            Pair::Both(old, new) if is_number(old) && is_number(new) => Rule::RequestChanged,
            Pair::Gone(old) | Pair::Both(old, _) if place != "path" && has_own_text(old) => Rule::ReadWidened,
            _ => Rule::RequestChanged,
        };
        let [was, is] = [pair.older(), pair.newer()].map(|sent| sent.map(|sent| &sent.value));
        log.formula(rule, format_args!("{} of {owner}", code(place)), was, is);
    }
}

fn is_number(sent: &Sent) -> bool {
    sent.value.text.parse::<u64>().is_ok()
}

/// Whether the spec's author, and not the caller, chose some of it. That may be a filter.
fn has_own_text(Sent { value, origins, claims: _ }: &Sent) -> bool {
    let inside = value.text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
    origins.is_empty() || inside.is_none_or(|inside| inside.contains("{{"))
}

fn compare_outcomes(log: &mut Log, owner: &str, old: &[Outcome], new: &[Outcome]) {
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

pub(super) fn compare_settings(log: &mut Log, owner: &str, role: Role, old: &Settings, new: &Settings) {
    for (setting, pair) in pair(&old.0, &new.0) {
        let rule = match setting {
            Setting::When if role == Role::Write => Rule::WriteChanged,
            Setting::When => Rule::ReadWidened,
            Setting::Deduplicated | Setting::Found | Setting::Settle | Setting::SessionExpired => Rule::RepeatChanged,
            Setting::FirstPage if pair.newer().is_some() => Rule::ReadingChanged,
            Setting::Dialect => Rule::ReadingChanged,
            Setting::PagesItems if matches!(pair, Pair::Both(..)) => Rule::ReadingChanged,
            Setting::Url if matches!(pair, Pair::Both(old, new) if old.text != new.text && origin(&old.text) == origin(&new.text)) => {
                Rule::RequestChanged
            }
            Setting::Url | Setting::SignInUrl | Setting::Auth | Setting::Tls => Rule::UpstreamChanged,
            Setting::Format
            | Setting::Delimiter
            | Setting::FirstPage
            | Setting::PagesBy
            | Setting::PagesParam
            | Setting::PagesItems
            | Setting::PagesNext
            | Setting::PagesTotal
            | Setting::PollUntil => Rule::RequestChanged,
            Setting::OnFailure
            | Setting::Cache
            | Setting::PagesMax
            | Setting::PollEvery
            | Setting::PollFor
            | Setting::Timeout
            | Setting::Retries
            | Setting::MaxReply
            | Setting::Concurrency
            | Setting::Rate => Rule::SettingChanged,
        };
        log.formula(rule, format_args!("`{}` of {owner}", setting.word()), pair.older(), pair.newer());
    }
}

/// The template of a URL, without the plain path at its end.
fn origin(url: &str) -> &str {
    let from = url.rfind("}}").max(url.find("://").map(|at| at + 3)).unwrap_or(0);
    url[from..].find('/').map_or(url, |at| &url[..from + at])
}
