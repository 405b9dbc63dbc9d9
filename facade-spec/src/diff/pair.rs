//! Matches what an old spec has with what a new one has.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy)]
pub(super) enum Pair<T> {
    Gone(T),
    Both(T, T),
    New(T),
}

impl<T: Copy> Pair<T> {
    pub(super) fn older(self) -> Option<T> {
        match self {
            Self::Gone(old) | Self::Both(old, _) => Some(old),
            Self::New(_) => None,
        }
    }

    pub(super) fn newer(self) -> Option<T> {
        match self {
            Self::New(new) | Self::Both(_, new) => Some(new),
            Self::Gone(_) => None,
        }
    }
}

/// Matches old and new things that have the same key, in the order of the keys.
pub(super) fn pair<K: Ord, T: Copy>(
    old: impl IntoIterator<Item = (K, T)>,
    new: impl IntoIterator<Item = (K, T)>,
) -> BTreeMap<K, Pair<T>> {
    let mut pairs: BTreeMap<_, _> = old.into_iter().map(|(key, old)| (key, Pair::Gone(old))).collect();
    for (key, new) in new {
        let pair = pairs.entry(key).or_insert(Pair::New(new));
        *pair = pair.older().map_or(Pair::New(new), |old| Pair::Both(old, new));
    }
    pairs
}

pub(super) fn pair_by<'a, K: Ord, T>(old: &'a [T], new: &'a [T], key: impl Fn(&'a T) -> K) -> BTreeMap<K, Pair<&'a T>> {
    pair(old.iter().map(|item| (key(item), item)), new.iter().map(|item| (key(item), item)))
}

/// What only the old set has, and what only the new one has.
pub(super) fn gone_and_new<'a, T: Ord>(old: &'a BTreeSet<T>, new: &'a BTreeSet<T>) -> (Vec<&'a T>, Vec<&'a T>) {
    (old.difference(new).collect(), new.difference(old).collect())
}

/// Matches what is left of two lists, where `is_same` holds, and takes the matches out.
pub(super) fn take_matches<T>(old: &mut Vec<T>, new: &mut Vec<T>, is_same: impl Fn(&T, &T) -> bool) -> Vec<(T, T)> {
    let mut matches = Vec::new();
    for item in std::mem::take(old) {
        match new.iter().position(|other| is_same(&item, other)) {
            Some(at) => matches.push((item, new.remove(at))),
            None => old.push(item),
        }
    }
    matches
}
