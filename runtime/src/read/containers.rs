//! The rules for values that hold others.

use std::ops::Deref;
use std::sync::Arc;

use indexmap::map::Entry;

use super::members::Members;
use super::proof::Proof;
use super::record::Layout;
use super::source::{Each, FirstMisfit, Read, Readable, Source, Want, refuse_repeat};
use crate::value::{Dialect, Map};

impl<T: Readable> Readable for Option<T> {
    fn want() -> Want {
        Want::Optional
    }

    fn read(source: &mut dyn Source, dialect: &Dialect) -> Read<Self> {
        if source.take_null(T::want(), dialect)? { Ok(None) } else { T::read(source, dialect).map(Some) }
    }

    fn read_again(&mut self, source: &mut dyn Source, dialect: &Dialect) -> Read<()> {
        match self {
            Some(value) => value.read_again(source, dialect),
            None => refuse_repeat(source),
        }
    }

    fn missing(_: bool) -> Option<Self> {
        Some(None)
    }

    fn proof(&mut self) -> Proof {
        self.as_mut().map_or(Proof::Silent, T::proof)
    }

    fn layout() -> Option<Layout> {
        T::layout()
    }
}

impl<T: Readable> Readable for Vec<T> {
    /// Where keys repeat, the value that stands for the list is its first item.
    fn want() -> Want {
        if T::want() == Want::Anything { Want::Structure } else { T::want() }
    }

    fn read(source: &mut dyn Source, dialect: &Dialect) -> Read<Self> {
        let mut items = Self::new();
        read_items(source, T::want(), dialect, &mut |source| {
            if items.len() == items.capacity() {
                items.reserve_exact(room_after(items.len(), source));
            }
            T::read_onto(&mut items, source, dialect)
        })?;
        Ok(items)
    }

    fn read_again(&mut self, source: &mut dyn Source, dialect: &Dialect) -> Read<()> {
        // An empty element stands for the empty list only if it stands alone.
        if !source.repeats() || self.is_empty() {
            return refuse_repeat(source);
        }
        T::read_onto(self, source, dialect)
    }

    fn missing(repeats: bool) -> Option<Self> {
        repeats.then(Self::new)
    }

    fn proof(&mut self) -> Proof {
        self.first_mut().map_or(Proof::Silent, T::proof)
    }

    fn layout() -> Option<Layout> {
        T::layout()
    }
}

/// How many more items to make room for. A list that only doubles leaves as much memory behind it as it takes, so a
/// long one is taken to fill the reply.
fn room_after(length: usize, source: &dyn Source) -> usize {
    const LONG: usize = 256;
    let expected = if length < LONG { 0 } else { (length as f64 * (source.whole_over_read() * 1.1 - 1.0)) as usize };
    expected.max(length).max(4)
}

fn read_items(source: &mut dyn Source, item: Want, dialect: &Dialect, each: Each<'_>) -> Read<()> {
    let mut misfit = FirstMisfit::default();
    source.items(item, dialect, &mut |source| misfit.read(source, &mut *each))?;
    misfit.finish()
}

impl<T: Readable> Readable for Map<T> {
    fn want() -> Want {
        Want::Structure
    }

    fn read(source: &mut dyn Source, dialect: &Dialect) -> Read<Self> {
        let mut map = Self::new();
        Members::read_map(source, &mut |key, source| match map.entry(key) {
            Entry::Occupied(known) => known.into_mut().read_again(source, dialect),
            Entry::Vacant(new) => T::read(source, dialect).map(|value| _ = new.insert(value)),
        })?;
        Ok(map)
    }
}

/// A record inside itself.
#[derive(Clone, Debug)]
pub struct Boxed<T>(Arc<T>);

impl<T> Deref for Boxed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Readable> Readable for Boxed<T> {
    fn want() -> Want {
        T::want()
    }

    fn read(source: &mut dyn Source, dialect: &Dialect) -> Read<Self> {
        T::read(source, dialect).map(|value| Self(Arc::new(value)))
    }

    fn layout() -> Option<Layout> {
        T::layout()
    }
}
