//! Filters for lists and maps.

use std::ops::Range;

use crate::error::Result;
use crate::value::{Entry, Map};

/// A negative index counts from the end.
pub(super) fn position(length: usize, at: i64) -> Option<usize> {
    usize::try_from(if at < 0 { at + length as i64 } else { at }).ok().filter(|at| *at < length)
}

/// The bounds of a slice, moved into the list.
pub(super) fn range(length: usize, from: Option<i64>, to: Option<i64>) -> Range<usize> {
    let bound = |at: i64| position(length, at).unwrap_or(if at < 0 { 0 } else { length });
    let from = from.map_or(0, bound);
    from..to.map_or(length, bound).max(from)
}

/// `items[at]`
pub fn index<T>(items: &[T], at: i64) -> Option<&T> {
    items.get(position(items.len(), at)?)
}

/// `items[from:to]`
pub fn slice<T: Clone>(items: &[T], from: Option<i64>, to: Option<i64>) -> Vec<T> {
    items[range(items.len(), from, to)].to_vec()
}

/// `first + second`
pub fn append<T: Clone>(first: &[T], second: &[T]) -> Vec<T> {
    [first, second].concat()
}

/// The filter `reverse`.
pub fn reversed<T: Clone>(items: &[T]) -> Vec<T> {
    items.iter().rev().cloned().collect()
}

/// The filter `items`.
pub fn items<T: Clone>(map: &Map<T>) -> Vec<Entry<T>> {
    map.iter().map(|(key, value)| Entry { key: key.clone(), value: value.clone() }).collect()
}

/// None if any item is.
pub fn all_present<T: Clone>(items: &[Option<T>]) -> Option<Vec<T>> {
    items.iter().cloned().collect()
}

// These are plain loops, since each use is compiled anew, and adapters would cost several times as much to compile.

/// The items for which `keep` holds.
pub fn filter<I>(items: impl IntoIterator<Item = I>, mut keep: impl FnMut(&I) -> Result<bool>) -> Result<Vec<I>> {
    let mut kept = Vec::new();
    for item in items {
        if keep(&item)? {
            kept.push(item);
        }
    }
    Ok(kept)
}

/// The value of `change` for each item.
pub fn map<I, U>(items: impl IntoIterator<Item = I>, mut change: impl FnMut(I) -> Result<U>) -> Result<Vec<U>> {
    let items = items.into_iter();
    let mut changed = Vec::with_capacity(items.size_hint().0);
    for item in items {
        changed.push(change(item)?);
    }
    Ok(changed)
}

/// The first item for which `test` holds.
pub fn find<I>(items: impl IntoIterator<Item = I>, mut test: impl FnMut(&I) -> Result<bool>) -> Result<Option<I>> {
    for item in items {
        if test(&item)? {
            return Ok(Some(item));
        }
    }
    Ok(None)
}
