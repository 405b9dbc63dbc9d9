//! The values in a request. Any of them may be what narrows a read, or what a write does.

use std::collections::BTreeMap;

use heck::ToSnakeCase;

use super::{Log, Pair, Rule, code, pair};
use crate::contract::Sent;

/// By place.
type Sends = BTreeMap<String, Sent>;

/// What hangs on a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Read,
    /// A rule reads its reply.
    Guard,
    Write,
    /// The headers of an upstream, which go with every read and write.
    Upstream,
}

pub(super) fn compare(log: &mut Log, owner: &str, role: Role, old: &Sends, new: &Sends) {
    for (place, pair) in pair(old, new) {
        let rule = match (role, pair) {
            (_, Pair::Both(old, new)) if place == "path" && has_only_moved(role, old, new) => Rule::RequestChanged,
            (Role::Write, _) => Rule::WriteChanged,
            (_, Pair::Gone(old) | Pair::Both(old, _)) if role == Role::Guard || old.has_claims => Rule::ReadWidened,
            (Role::Upstream, _) => Rule::UpstreamChanged,
            _ if asks_the_same(place, pair, new) => Rule::RequestChanged,
            _ => Rule::ReadWidened,
        };
        let [was, is] = [pair.older(), pair.newer()].map(|sent| sent.map(|sent| &sent.value));
        log.formula(rule, format_args!("{} of {owner}", code(place)), was, is);
    }
}

/// Whether a path carries the values that it did, in their order. That of a write ends in its action, which must stay.
fn has_only_moved(role: Role, old: &Sent, new: &Sent) -> bool {
    let [was, is] =
        [old, new].map(|path| path.value.text.rsplit('/').find(|part| !part.is_empty() && !part.contains("{{")));
    old.value.values == new.value.values && (role != Role::Write || was == is)
}

/// Whether a read that has this change still asks for the same records, unless an agent says otherwise.
fn asks_the_same(place: &str, change: Pair<&Sent>, request: &Sends) -> bool {
    let is_still_sent = |origin: &String| request.values().any(|sent| sent.origins.contains(origin));
    let sides = || change.older().into_iter().chain(change.newer());
    match change {
        _ if is_page_size(place) && sides().all(|sent| sent.imposed.is_empty()) => true,
        // A value may move between the path and the query.
        Pair::Both(old, new) if place == "path" => old.origins != new.origins && old.origins.iter().all(is_still_sent),
        _ if sides().any(has_own_text) => false,
        Pair::New(_) => true,
        Pair::Gone(old) => old.origins.iter().all(is_still_sent),
        Pair::Both(old, new) => old.origins == new.origins && old.imposed.is_empty(),
    }
}

fn is_page_size(place: &str) -> bool {
    const ENDINGS: [&str; 7] = ["size", "pagesize", "limit", "per_page", "top", "max_results", "max_count"];
    let words = place.to_snake_case();
    ENDINGS.iter().any(|ending| words.strip_suffix(ending).is_some_and(|before| before.ends_with('_')))
}

/// Whether the spec's author, and not the caller, chose some of it. That may be a filter.
fn has_own_text(sent: &Sent) -> bool {
    let inside = sent.value.text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
    sent.origins.is_empty() || inside.is_none_or(|inside| inside.contains("{{"))
}
