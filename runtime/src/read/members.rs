//! Fills a record or a map from the keys that a format finds.

use super::drift::{self, Seen};
use super::field::Slot;
use super::record::{Record, Shape, sieve_bit};
use super::source::{FirstMisfit, MISSING, Misfit, Read, Reason, Source, Stop};
use crate::value::Dialect;

pub(super) trait Slots {
    fn slot(&mut self, index: usize) -> Option<&mut dyn Slot>;
}

impl<R: Record> Slots for R {
    fn slot(&mut self, index: usize) -> Option<&mut dyn Slot> {
        self.field(index)
    }
}

type Insert<'a> = &'a mut dyn FnMut(String, &mut dyn Source) -> Read<()>;

/// A record or a map while it is read. A format asks it to [`find`](Self::find) each key, and to
/// [`fill`](Self::fill) those that it found.
pub struct Members<'a>(Target<'a>);

enum Target<'a> {
    Record(Filling<'a>),
    Map(Entries<'a>),
}

struct Entries<'a> {
    key: String,
    insert: Insert<'a>,
    misfit: FirstMisfit,
}

impl Entries<'_> {
    #[inline(never)]
    fn find(&mut self, key: &str) -> Option<usize> {
        key.clone_into(&mut self.key);
        Some(0)
    }

    #[inline(never)]
    fn fill(&mut self, source: &mut dyn Source) -> Read<()> {
        self.misfit.read(source, |source| (self.insert)(std::mem::take(&mut self.key), source))
    }
}

struct Filling<'a> {
    shape: &'static Shape,
    slots: &'a mut dyn Slots,
    dialect: &'a Dialect,
    /// No field has a dialect of its own, and drift is not counted.
    is_simple: bool,
    filled: usize,
    has_own_key: bool,
    has_foreign_key: bool,
}

impl Members<'_> {
    pub(super) fn read_record(
        source: &mut dyn Source,
        shape: &'static Shape,
        slots: &mut dyn Slots,
        dialect: &Dialect,
    ) -> Read<()> {
        let is_simple = shape.dialects.is_empty() && !drift::is_watching();
        let filling =
            Filling { shape, slots, dialect, is_simple, filled: 0, has_own_key: false, has_foreign_key: false };
        Members(Target::Record(filling)).read(source)
    }

    pub(super) fn read_map(source: &mut dyn Source, insert: Insert<'_>) -> Read<()> {
        Members(Target::Map(Entries { key: String::new(), insert, misfit: FirstMisfit::default() })).read(source)
    }

    #[inline(always)]
    fn read(mut self, source: &mut dyn Source) -> Read<()> {
        source.members(&mut self)?;
        match self.0 {
            Target::Record(filling) => filling.finish(source),
            Target::Map(map) => map.misfit.finish(),
        }
    }

    /// None for a key that is not read.
    #[inline(always)]
    pub(super) fn find(&mut self, wanted: &str) -> Option<usize> {
        match &mut self.0 {
            Target::Record(filling) => filling.find(wanted),
            Target::Map(map) => map.find(wanted),
        }
    }

    /// As `find`, for a key that is part of the format's machinery and so says nothing of the record's type.
    #[cfg(feature = "xml")]
    pub(super) fn find_declared(&self, wanted: &str) -> Option<usize> {
        let Target::Record(filling) = &self.0 else { return None };
        filling.shape.keys.iter().position(|key| *key == wanted)
    }

    #[inline(always)]
    pub(super) fn fill(&mut self, index: usize, source: &mut dyn Source) -> Read<()> {
        match &mut self.0 {
            Target::Record(filling) => filling.fill(index, source),
            Target::Map(map) => map.fill(source),
        }
    }
}

/// `==` calls the C library, which for a short key takes longer than to read it.
#[inline(always)]
fn is_same(key: &str, other: &str) -> bool {
    fn have_same_ends<const N: usize>(key: &[u8], other: &[u8]) -> bool {
        key.first_chunk::<N>() == other.first_chunk() && key.last_chunk::<N>() == other.last_chunk()
    }
    match key.len() {
        length if length != other.len() => false,
        4..=8 => have_same_ends::<4>(key.as_bytes(), other.as_bytes()),
        9..=16 => have_same_ends::<8>(key.as_bytes(), other.as_bytes()),
        _ => key == other,
    }
}

impl Filling<'_> {
    #[inline(always)]
    fn find(&mut self, wanted: &str) -> Option<usize> {
        if self.has_own_key && self.shape.sieve & sieve_bit(wanted) == 0 {
            return None;
        }
        // Keys tend to come in the order of the type.
        if self.shape.keys.get(self.filled).is_some_and(|key| is_same(key, wanted)) {
            self.has_own_key = true;
            return Some(self.filled);
        }
        self.search(wanted)
    }

    fn search(&mut self, wanted: &str) -> Option<usize> {
        let index = self.shape.keys.iter().position(|key| is_same(key, wanted));
        self.has_own_key = self.has_own_key || index.is_some() || self.shape.unread.contains(&wanted);
        self.has_foreign_key |= index.is_none();
        index
    }

    #[inline(always)]
    fn fill(&mut self, index: usize, source: &mut dyn Source) -> Read<()> {
        let filled = match self.slots.slot(index) {
            Some(slot) if self.is_simple => slot.fill(source, self.dialect),
            _ => self.fill_with_care(index, source),
        };
        match filled {
            Ok(first) => self.filled += usize::from(first),
            Err(stop) => self.fail(index, stop)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn fill_with_care(&mut self, index: usize, source: &mut dyn Source) -> Read<bool> {
        let Some(slot) = self.slots.slot(index) else { return source.skip().map(|()| false) };
        let filled = match self.shape.dialects.iter().find(|(field, _)| *field == index) {
            Some((_, own)) => slot.fill(source, &own.within(self.dialect)),
            None => slot.fill(source, self.dialect),
        };
        if drift::is_watching() {
            drift::note(self.shape.field(index), Seen::Key);
            drift::note_code(self.shape.field(index));
        }
        filled
    }

    #[cold]
    fn fail(&mut self, index: usize, stop: Stop) -> Read<()> {
        match (&*stop.0, self.slots.slot(index)) {
            (Reason::Misfit(misfit), Some(slot)) => slot.fail(self.shape.fault(index, *misfit)),
            _ => return Err(stop),
        }
        Ok(())
    }

    #[inline]
    fn finish(self, source: &dyn Source) -> Read<()> {
        let Self { shape, slots, .. } = self;
        if self.has_foreign_key && !self.has_own_key && !(shape.keys.is_empty() && shape.unread.is_empty()) {
            let found = match source.repeats() {
                true => {
                    "a record with none of its keys (if only its lists are empty, declare a key that it always has)"
                }
                false => "a record with none of its keys",
            };
            return Err(Stop::misfit(shape.name, found, source.place()));
        }
        if drift::is_watching() {
            (0..shape.keys.len()).for_each(|index| drift::note(shape.field(index), Seen::Record));
        }
        if self.filled < shape.keys.len() {
            for index in 0..shape.keys.len() {
                if let Some(slot) = slots.slot(index)
                    && !slot.close(source.repeats())
                {
                    let (expected, found) = ("a value", MISSING);
                    slot.fail(shape.fault(index, Misfit { expected, found, field: None, place: source.place() }));
                }
            }
        }
        Ok(())
    }
}

#[test]
fn keys_that_differ_at_any_place_are_not_the_same() {
    for key in (0..20).map(|length| "a".repeat(length)) {
        assert!(is_same(&key, &key.clone()) && !is_same(&key, &format!("{key}a")));
        assert!((0..key.len()).all(|at| !is_same(&key, &format!("{}b{}", &key[..at], &key[at + 1..]))));
    }
}
