//! A tool's rights, rules, confirmation and repeats.

use std::collections::{BTreeMap, BTreeSet};

use super::{Log, Pair, Rule, call, code, codes, gone_and_new, input, output, pair, take_matches};
use crate::contract::{self, Call, Claim, Repeat, Steps, Tool};

pub(super) fn added(log: &mut Log, tool: &Tool) {
    let rights = match (tool.scopes.is_empty(), tool.needs_caller) {
        (false, _) => format!("callers with {}", codes(&tool.scopes)),
        (true, true) => "any signed-in caller".into(),
        (true, false) => "anyone".into(),
    };
    log.add(Rule::ToolAdded, format!("a new {} tool, for {rights}", tool.effect.word()));
    output::added(log, tool);
    tool.steps.calls.iter().for_each(|new| call::added(log, new, false));
    report_verbatim(log, &BTreeSet::new(), &tool.steps.verbatim);
}

pub(super) fn compare(log: &mut Log, old: &Tool, new: &Tool) {
    // The errors follow from the rest.
    let Tool {
        name: _,
        title,
        description,
        effect,
        scopes,
        needs_caller,
        claims,
        timeout,
        repeat,
        inputs,
        outputs: _,
        steps,
        errors: _,
    } = new;
    // Codes are compared at the inputs and outputs that have them, or else as a part of the formulas that use them.
    let Steps { also_leaves: _, read_but_kept: _, codes: _, verbatim, calls, lets, require, confirm, ensure, summary } =
        steps;
    log.value(Rule::Reworded, "the title", old.title.as_ref(), title.as_ref());
    log.value(Rule::Reworded, "the description", Some(&old.description), Some(description));
    log.value(Rule::EffectChanged, "the effect", Some(old.effect.word()), Some(effect.word()));
    log.value(Rule::SettingChanged, "`timeout`", Some(old.timeout), Some(*timeout));

    let (dropped, asked) = gone_and_new(&old.scopes, scopes);
    asked.iter().for_each(|scope| log.add(Rule::AccessNarrowed, format!("the scope {} is now needed", code(scope))));
    dropped
        .iter()
        .for_each(|scope| log.add(Rule::AccessWidened, format!("the scope {} is no longer needed", code(scope))));
    match (old.needs_caller, *needs_caller) {
        (false, true) => log.add(Rule::AccessNarrowed, "a caller must now be signed in"),
        (true, false) => log.add(Rule::AccessWidened, "no caller needs to be signed in any more"),
        _ => {}
    }
    compare_claims(log, &old.claims, claims);
    compare_repeat(log, &old.repeat, repeat);

    input::compare(log, &old.inputs, inputs);
    output::compare(log, old, new);
    compare_rules(log, "require", &old.steps.require, require);
    compare_rules(log, "ensure", &old.steps.ensure, ensure);
    for rule in require.iter().filter(|rule| !passes_for_missing(rule, calls)) {
        if old.steps.require.iter().any(|was| was.that == rule.that && passes_for_missing(was, &old.steps.calls)) {
            let message = format!("a record that {} hides can now be told from a missing one", code(&rule.that.text));
            log.at(rule.span, |log| log.add(Rule::RuleChanged, message));
        }
    }
    let rule = match (&old.steps.confirm, confirm) {
        (None, _) => Rule::ConfirmationAdded,
        (Some(was), Some(is)) if was.text != is.text && is.has_values_of(was) => Rule::Reworded,
        _ => Rule::ConfirmationChanged,
    };
    log.formula(rule, "the confirmation", old.steps.confirm.as_ref(), confirm.as_ref());
    let guards = old.steps.require.iter().chain(&old.steps.ensure).flat_map(|rule| &rule.calls);
    call::compare_all(log, &old.steps.calls, calls, guards.map(String::as_str).collect());
    report_verbatim(log, &old.steps.verbatim, verbatim);
    compare_lets(log, &old.steps.lets, lets);
    log.formula(Rule::Reworded, "the summary", old.steps.summary.as_ref(), summary.as_ref());
}

/// Whether its error is word for word that of a record which is not there.
fn passes_for_missing(rule: &contract::Rule, calls: &[Call]) -> bool {
    let mut outcomes = calls.iter().flat_map(|call| &call.outcomes);
    rule.code == "not_found"
        && outcomes.any(|outcome| outcome.is == rule.code && outcome.message.as_ref() == Some(&rule.message))
}

fn compare_claims(log: &mut Log, old: &BTreeMap<String, Claim>, new: &BTreeMap<String, Claim>) {
    for (name, pair) in pair(old, new) {
        let what = format!("the claim {}", code(name));
        match pair {
            Pair::Gone(_) => log.add(Rule::ClaimDropped, format!("{what} is no longer read")),
            Pair::New(new) if new.required => log.add(Rule::AccessNarrowed, format!("{what} is now needed")),
            Pair::New(_) => log.add(Rule::SettingChanged, format!("{what} is now read, where a caller has it")),
            Pair::Both(old, Claim { claim, type_name, required }) => {
                let rule = if *required { Rule::AccessNarrowed } else { Rule::AccessWidened };
                log.value(rule, format_args!("the path of {what}"), Some(&old.claim), Some(claim));
                log.value(
                    Rule::AccessNarrowed,
                    format_args!("the type of {what}"),
                    Some(&old.type_name),
                    Some(type_name),
                );
                if old.required != *required {
                    log.add(rule, format!("{what} is {} needed", if *required { "now" } else { "no longer" }));
                }
            }
        }
    }
}

fn compare_repeat(log: &mut Log, old: &Repeat, new: &Repeat) {
    let describe = |repeat: &Repeat| match repeat {
        Repeat::Read => "a read".to_owned(),
        Repeat::Natural => "idempotency: natural".to_owned(),
        Repeat::Journaled { keep, status_tool: _ } => format!("journaled for {keep}"),
        Repeat::Status { of } => format!("the status of {of}"),
    };
    // A status tool comes and goes as a tool of its own.
    let rule = match (old, new) {
        (Repeat::Journaled { keep: was, .. }, Repeat::Journaled { keep: is, .. }) if is < was => Rule::KeepShortened,
        (Repeat::Journaled { .. }, Repeat::Journaled { .. }) => Rule::KeepLengthened,
        _ => Rule::RepeatChanged,
    };
    log.value(rule, "a repeat", Some(describe(old)), Some(describe(new)));
}

fn compare_rules(log: &mut Log, key: &str, old: &[contract::Rule], new: &[contract::Rule]) {
    type Placed<'a> = (usize, &'a contract::Rule);
    let [mut gone, mut added]: [Vec<Placed>; 2] = [old, new].map(|rules| rules.iter().enumerate().collect());
    let mut pairs = take_matches(&mut gone, &mut added, |(_, old), (_, new)| old.that.meaning == new.that.meaning);
    pairs.extend(take_matches(&mut gone, &mut added, |(_, old), (_, new)| old.that.text == new.that.text));
    pairs.extend(take_matches(&mut gone, &mut added, |(_, old), (_, new)| old.code == new.code));
    pairs.extend(take_matches(&mut gone, &mut added, |(_, old), (_, new)| old.reads == new.reads));
    for ((old_place, old), (new_place, new)) in &pairs {
        let contract::Rule { span, that, code: error, message, reads: _, calls: _ } = new;
        log.at(*span, |log| {
            log.formula(Rule::RuleChanged, format_args!("a rule of `{key}`"), Some(&old.that), Some(that));
            let what = format!("the rule {}", code(&that.text));
            log.value(Rule::RuleChanged, format_args!("the error of {what}"), Some(old.code), Some(*error));
            log.formula(Rule::Reworded, format_args!("the message of {what}"), Some(&old.message), Some(message));
            // Its refusal then tells something to a caller who may not know that the record exists.
            let passed = pairs
                .iter()
                .find(|((was, _), (is, other))| was < old_place && is > new_place && is_about_access(other));
            if let Some((_, (_, other))) = passed.filter(|_| !is_about_access(new)) {
                log.add(
                    Rule::RuleChanged,
                    format!("{what} now runs before the access rule {}", code(&other.that.text)),
                );
            }
        });
    }
    for (_, rule) in gone {
        log.add(Rule::RuleRemoved, format!("the rule {} is gone from `{key}`", code(&rule.that.text)));
    }
    for (_, rule) in added {
        let message = format!("`{key}` has the new rule {}, else `{}`", code(&rule.that.text), rule.code);
        log.at(rule.span, |log| log.add(Rule::RuleAdded, message));
    }
}

fn is_about_access(rule: &contract::Rule) -> bool {
    matches!(rule.code, "forbidden" | "not_found" | "unauthenticated")
}

fn report_verbatim(log: &mut Log, old: &BTreeSet<String>, new: &BTreeSet<String>) {
    for value in new.difference(old) {
        log.add(Rule::VerbatimAdded, format!("{} is sent `verbatim`, without quoting", code(value)));
    }
}

/// What a `let` changes is judged where it is used. This shows the cause.
fn compare_lets(log: &mut Log, old: &BTreeSet<String>, new: &BTreeSet<String>) {
    let (gone, added) = gone_and_new(old, new);
    let [gone, added] =
        [gone, added].map(|lets| lets.into_iter().filter_map(|definition| definition.split_once(" = ")));
    for (name, pair) in pair(gone, added) {
        log.value(Rule::Reworded, format_args!("the `let` {}", code(name)), pair.older(), pair.newer());
    }
}
