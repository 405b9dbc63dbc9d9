//! Filters that compare items. They order positions, not items, so that one compiled sort serves every type.

use std::cmp::Ordering;

use crate::error::Result;
use crate::value::{Date, Decimal, Never, Timestamp};

/// What a list can be sorted by.
pub trait SortKey {
    /// None is last in both directions.
    fn order(&self, other: &Self, descending: bool) -> Ordering;
}

macro_rules! plain_keys {
    ($($key:ty),*) => {$(
        impl SortKey for $key {
            #[inline]
            fn order(&self, other: &Self, descending: bool) -> Ordering {
                let ordering = PartialOrd::partial_cmp(self, other).unwrap_or(Ordering::Equal);
                if descending { ordering.reverse() } else { ordering }
            }
        }
    )*};
}

plain_keys!(str, String, i64, f64, Decimal, bool, Date, Timestamp, Never);

impl<K: SortKey + ?Sized> SortKey for &K {
    fn order(&self, other: &Self, descending: bool) -> Ordering {
        K::order(self, other, descending)
    }
}

impl<K: SortKey> SortKey for Option<K> {
    fn order(&self, other: &Self, descending: bool) -> Ordering {
        match (self, other) {
            (Some(key), Some(other)) => key.order(other, descending),
            _ => self.is_none().cmp(&other.is_none()),
        }
    }
}

impl<K: SortKey, L: SortKey> SortKey for (K, L) {
    fn order(&self, other: &Self, descending: bool) -> Ordering {
        self.0.order(&other.0, descending).then_with(|| self.1.order(&other.1, descending))
    }
}

/// The filter `min`.
pub fn min<T: SortKey + Clone>(items: &[T]) -> Option<T> {
    items.iter().min_by(|item, other| T::order(item, other, false)).cloned()
}

/// The filter `max`. Of equal items it gives the first.
pub fn max<T: SortKey + Clone>(items: &[T]) -> Option<T> {
    items.iter().min_by(|item, other| T::order(item, other, true)).cloned()
}

/// Sorts by `key`. Equal items keep their order.
pub fn sort<I, K: SortKey>(
    items: impl IntoIterator<Item = I>,
    descending: bool,
    key: impl FnMut(&I) -> Result<K>,
) -> Result<Vec<I>> {
    sort_first(items, descending, i64::MAX, key)
}

/// As [`sort`] for the first `count` items. The rest follow them in no order.
pub fn sort_first<I, K: SortKey>(
    items: impl IntoIterator<Item = I>,
    descending: bool,
    count: i64,
    key: impl FnMut(&I) -> Result<K>,
) -> Result<Vec<I>> {
    let (items, keys) = with_keys(items, key)?;
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    Ok(pick(items, &sorted(keys.len(), count, &|at, other| keys[at].order(&keys[other], descending))))
}

/// The first item for each `key`, in the order of the list.
pub fn unique<I, K: SortKey>(items: impl IntoIterator<Item = I>, key: impl FnMut(&I) -> Result<K>) -> Result<Vec<I>> {
    let (items, keys) = with_keys(items, key)?;
    Ok(pick(items, &firsts(keys.len(), &|at, other| keys[at].order(&keys[other], false))))
}

fn with_keys<I, K>(
    source: impl IntoIterator<Item = I>,
    mut key: impl FnMut(&I) -> Result<K>,
) -> Result<(Vec<Option<I>>, Vec<K>)> {
    let source = source.into_iter();
    let length = source.size_hint().0;
    let (mut items, mut keys) = (Vec::with_capacity(length), Vec::with_capacity(length));
    for item in source {
        keys.push(key(&item)?);
        items.push(Some(item));
    }
    Ok((items, keys))
}

fn pick<I>(mut items: Vec<Option<I>>, positions: &[usize]) -> Vec<I> {
    let mut picked = Vec::with_capacity(positions.len());
    for at in positions {
        if let Some(item) = items[*at].take() {
            picked.push(item);
        }
    }
    picked
}

fn sorted(length: usize, count: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<_> = (0..length).collect();
    let stable = |at: &usize, other: &usize| order(*at, *other).then(at.cmp(other));
    let first = if count < length { positions.select_nth_unstable_by(count, stable).0 } else { &mut positions };
    first.sort_by(stable);
    positions
}

fn firsts(length: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions = sorted(length, length, order);
    positions.dedup_by(|at, first| order(*at, *first).is_eq());
    positions.sort_unstable();
    positions
}
