//! Whether one pattern accepts all that another does, by walking their automata side by side.

use std::collections::HashSet;

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use crate::types::Pattern;

const MOST_STATES: usize = 20_000;

/// False also where the patterns are too large to tell.
pub(super) fn accepts_all_of(new: &Pattern, old: &Pattern) -> bool {
    find_no_counterexample(new, old).unwrap_or(false)
}

fn find_no_counterexample(new: &Pattern, old: &Pattern) -> Option<bool> {
    let (mut old, mut new) = (Automaton::new(old)?, Automaton::new(new)?);
    let mut pending = vec![(old.start()?, new.start()?)];
    let mut seen = HashSet::new();
    while let Some((in_old, in_new)) = pending.pop() {
        if in_old.is_dead() || !seen.insert((in_old, in_new)) {
            continue;
        }
        if seen.len() > MOST_STATES || (old.accepts(in_old)? && !new.accepts(in_new)?) {
            return Some(false);
        }
        let successors: Option<HashSet<_>> =
            (0..=u8::MAX).map(|byte| old.next(in_old, byte).zip(new.next(in_new, byte))).collect();
        pending.extend(successors?);
    }
    Some(true)
}

struct Automaton {
    dfa: DFA,
    cache: Cache,
}

impl Automaton {
    /// It accepts the whole texts in which the pattern is found.
    fn new(pattern: &Pattern) -> Option<Self> {
        // Clearing the cache would renumber the states that the walk has seen, so a full cache ends it.
        let config =
            DFA::config().match_kind(MatchKind::All).cache_capacity(16 << 20).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(config).build(&format!(r"(?s:.)*(?:{})(?s:.)*\z", pattern.rust)).ok()?;
        Some(Self { cache: dfa.create_cache(), dfa })
    }

    fn start(&mut self) -> Option<LazyStateID> {
        self.dfa.start_state(&mut self.cache, &start::Config::new().anchored(Anchored::Yes)).ok()
    }

    fn next(&mut self, state: LazyStateID, byte: u8) -> Option<LazyStateID> {
        self.dfa.next_state(&mut self.cache, state, byte).ok()
    }

    fn accepts(&mut self, state: LazyStateID) -> Option<bool> {
        Some(self.dfa.next_eoi_state(&mut self.cache, state).ok()?.is_match())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::translate;

    #[test]
    fn a_pattern_is_wider_only_if_it_accepts_every_old_text() {
        let cases = [
            ("^O-[0-9]+$", "^[OP]-[0-9]+$", true),
            ("^[OP]-[0-9]+$", "^O-[0-9]+$", false),
            (r"^\d+$", "^[0-9]+$", true),
            ("^[0-9a-f]{7,40}$", "^[0-9a-f]{7,64}$", true),
            ("^[0-9a-f]{7,40}$", "^[0-9a-f]{8,64}$", false),
            ("^abc$", "b", true),
            ("b", "^.*b.*$", false),
            ("^[а-я]+$", r"^\p{L}+$", true),
            ("^a*$", "^a+$", false),
        ];
        for (old, new, is_wider) in cases {
            assert_eq!(accepts_all_of(&translate(new).unwrap(), &translate(old).unwrap()), is_wider, "{old} to {new}");
        }
    }
}
