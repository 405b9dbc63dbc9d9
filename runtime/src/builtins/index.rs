//! Searches of one list for each item of another, which would otherwise take the product of their lengths.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;

use crate::error::Result;
use crate::sync::lock;

/// Where each key first stands in one list.
///
/// It reads no further than a plain search would, so a bad key after the one that is wanted fails nothing.
pub struct Index<K>(Mutex<Seen<K>>);

struct Seen<K> {
    first: HashMap<K, usize>,
    count: usize,
}

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self(Mutex::new(Seen { first: HashMap::new(), count: 0 }))
    }
}

impl<K: Hash + Eq + Clone> Index<K> {
    /// The first item whose `key` is the one wanted. Every call must give the same items.
    pub fn find<'a, I>(
        &self,
        items: &'a [I],
        wanted: &K,
        mut key: impl FnMut(&'a I) -> Result<Option<K>>,
    ) -> Result<Option<&'a I>> {
        Ok(self.position(items.len(), wanted, &mut |at| key(&items[at]))?.map(|at| &items[at]))
    }

    /// The operator `in`.
    pub fn contains(&self, items: &[K], wanted: &K) -> bool {
        matches!(self.find(items, wanted, |item| Ok(Some(item.clone()))), Ok(Some(_)))
    }

    fn position(
        &self,
        length: usize,
        wanted: &K,
        key: &mut dyn FnMut(usize) -> Result<Option<K>>,
    ) -> Result<Option<usize>> {
        let seen = &mut *lock(&self.0);
        let mut found = seen.first.get(wanted).copied();
        while found.is_none() && seen.count < length {
            if let Some(key) = key(seen.count)? {
                found = (key == *wanted).then_some(seen.count);
                seen.first.entry(key).or_insert(seen.count);
            }
            seen.count += 1;
        }
        Ok(found)
    }
}

#[test]
fn it_finds_and_fails_as_a_plain_search_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    let key = |item: &(usize, i64)| match item.1 {
        0 => Err(crate::Error::upstream("a bad key")),
        1 => Ok(None),
        key => Ok(Some(key)),
    };
    for _ in 0..200 {
        let (items, index): (Vec<_>, _) =
            ((0..rng.usize(..30)).map(|at| (at, rng.i64(0..20))).collect(), Index::default());
        for wanted in (0..30).map(|_| rng.i64(0..22)) {
            let plain = super::find(&items, |item| Ok(key(item)? == Some(wanted)));
            assert_eq!(index.find(&items, &wanted, key).ok(), plain.ok());
        }
    }
}
