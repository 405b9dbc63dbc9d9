//! Values that are made once for all who ask at the same time, and kept within a bound.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::encode::Key;
use super::lock;
use crate::{BoxFuture, Result};

/// About what an entry takes beside its key and its value.
const OVERHEAD: usize = 256;
/// Below this weight, what has expired is not worth looking for.
const LEAST_SWEPT: usize = 1 << 20;

/// What a [`Memo`] keeps.
pub(super) trait Kept: Clone + Send + Sync {
    /// About how many bytes it takes.
    fn weight(&self) -> usize;

    /// Whether it may still be given to someone who asks now.
    fn is_live(&self) -> bool;
}

/// `LIMIT` is the most bytes that are kept. Past it, the oldest values go.
pub(super) struct Memo<V, const LIMIT: usize>(Mutex<Entries<V>>);

struct Entries<V> {
    by_key: HashMap<Key, Entry<V>>,
    weight: usize,
    weight_after_sweep: usize,
    made: u64,
}

struct Entry<V> {
    cell: Arc<OnceCell<Result<V>>>,
    weight: usize,
    /// Its place in the order in which entries were made.
    number: u64,
}

impl<V: Kept> Entry<V> {
    /// Whether it has a value that `fits`, or someone is making one.
    fn is_usable(&self, fits: impl FnOnce(&V) -> bool) -> bool {
        match self.cell.get() {
            Some(made) => made.as_ref().is_ok_and(|value| value.is_live() && fits(value)),
            None => Arc::strong_count(&self.cell) > 1,
        }
    }
}

impl<V, const LIMIT: usize> Default for Memo<V, LIMIT> {
    fn default() -> Self {
        Self(Mutex::new(Entries { by_key: HashMap::new(), weight: 0, weight_after_sweep: 0, made: 0 }))
    }
}

impl<V: Kept, const LIMIT: usize> Memo<V, LIMIT> {
    /// The value under `key`, if it is live and `fits`; else the one that `make` gives.
    ///
    /// Those who ask meanwhile get the same result, even a failure, and one of them takes over if the maker is
    /// cancelled. A failure is not kept for those who come later.
    pub async fn get<'a>(
        &self,
        key: Key,
        fits: impl FnOnce(&V) -> bool,
        make: impl FnOnce() -> BoxFuture<'a, Result<V>>,
    ) -> Result<V> {
        let cell = self.cell(&key, fits);
        let mut made_here = false;
        let result = cell
            .get_or_init(|| {
                made_here = true;
                make()
            })
            .await;
        if let (true, Ok(value)) = (made_here, result) {
            self.weigh(&key, &cell, value.weight());
        }
        result.clone()
    }

    pub fn clear(&self) {
        let mut entries = lock(&self.0);
        entries.by_key.clear();
        entries.weight = 0;
    }

    fn cell(&self, key: &Key, fits: impl FnOnce(&V) -> bool) -> Arc<OnceCell<Result<V>>> {
        let mut entries = lock(&self.0);
        if let Some(entry) = entries.by_key.get(key).filter(|entry| entry.is_usable(fits)) {
            return entry.cell.clone();
        }
        let (cell, weight, number) = (Arc::default(), OVERHEAD + key.size(), entries.made);
        let replaced = entries.by_key.insert(key.clone(), Entry { cell: Arc::clone(&cell), weight, number });
        entries.made += 1;
        entries.weight = entries.weight + weight - replaced.map_or(0, |entry| entry.weight);
        entries.trim(LIMIT);
        cell
    }

    fn weigh(&self, key: &Key, cell: &Arc<OnceCell<Result<V>>>, weight: usize) {
        let mut entries = lock(&self.0);
        let Some(entry) = entries.by_key.get_mut(key).filter(|entry| Arc::ptr_eq(&entry.cell, cell)) else { return };
        entry.weight += weight;
        entries.weight += weight;
        entries.trim(LIMIT);
    }
}

impl<V: Kept> Entries<V> {
    /// Sweeps only once the weight has doubled or passed the limit, so an entry costs constant time on average.
    fn trim(&mut self, limit: usize) {
        if self.weight <= self.weight_after_sweep.saturating_mul(2).max(LEAST_SWEPT).min(limit) {
            return;
        }
        let room = limit / 4 * 3;
        self.by_key.retain(|_, entry| entry.weight <= room && entry.is_usable(|_| true));
        let mut newest_first: Vec<_> = self.by_key.values().map(|entry| (entry.number, entry.weight)).collect();
        newest_first.sort_unstable_by(|a, b| b.cmp(a));
        self.weight = 0;
        for (number, weight) in newest_first {
            if self.weight + weight > room {
                self.by_key.retain(|_, entry| entry.number > number);
                break;
            }
            self.weight += weight;
        }
        self.weight_after_sweep = self.weight;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Kept for usize {
        fn weight(&self) -> usize {
            *self
        }

        fn is_live(&self) -> bool {
            true
        }
    }

    #[tokio::test]
    async fn the_oldest_values_make_room() {
        let memo = Memo::<usize, 100_000>::default();
        let get = async |number: u32, weight| {
            let key = Key::default().add(&number.to_le_bytes()).clone();
            memo.get(key, |_| true, || Box::pin(async move { Ok(weight) })).await.unwrap()
        };
        for number in 0..1000 {
            get(number, 1000).await;
            assert!(lock(&memo.0).weight <= 100_000);
        }
        get(1000, 500_000).await;
        assert_eq!([get(999, 1).await, get(0, 1).await, get(1000, 1).await], [1000, 1, 1]);
        let entries = lock(&memo.0);
        assert_eq!(entries.weight, entries.by_key.values().map(|entry| entry.weight).sum::<usize>());
    }
}
