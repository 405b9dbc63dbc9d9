//! A record as generated code declares it: a struct of fields, and their keys.

use super::drift;
use super::fault::Fault;
use super::field::Slot;
use super::members::Members;
use super::proof::Proof;
use super::source::{Misfit, Read, Readable, Source, Want};
use crate::value::Dialect;

/// A struct that holds the fields of a legacy record that a tool reads.
pub trait Record: Clone + Default + Send + Sync + 'static {
    const SHAPE: &'static Shape;

    /// The field for the key with this index in the shape.
    fn field(&mut self, index: usize) -> Option<&mut dyn Slot>;
}

/// The keys of a [`Record`].
#[derive(Debug)]
pub struct Shape {
    pub(super) name: &'static str,
    pub(super) keys: &'static [&'static str],
    pub(super) unread: &'static [&'static str],
    pub(super) dialects: &'static [(usize, Dialect)],
    /// The [`sieve_bit`] of every key, which turns most other keys away without a comparison.
    pub(super) sieve: u64,
}

#[inline]
pub(super) const fn sieve_bit(key: &str) -> u64 {
    match key.as_bytes() {
        [first, .., last] => 1 << ((key.len() * 7 + *first as usize * 3 + *last as usize) % 64),
        _ => 1,
    }
}

impl Shape {
    /// `name` is the type's, for the log.
    pub const fn new(name: &'static str, keys: &'static [&'static str]) -> Self {
        let (mut sieve, mut index) = (0, 0);
        while index < keys.len() {
            sieve |= sieve_bit(keys[index]);
            index += 1;
        }
        Self { name, keys, unread: &[], dialects: &[], sieve }
    }

    /// The other keys of the type, which show that an object is one of it.
    #[must_use]
    pub const fn unread(self, unread: &'static [&'static str]) -> Self {
        Self { unread, ..self }
    }

    /// The fields that have a dialect of their own, by index.
    #[must_use]
    pub const fn dialects(self, dialects: &'static [(usize, Dialect)]) -> Self {
        Self { dialects, ..self }
    }

    pub(super) fn field(&self, index: usize) -> Option<(&'static str, &'static str)> {
        Some((self.name, self.keys[index]))
    }

    #[cold]
    pub(super) fn fault(&self, index: usize, misfit: Misfit) -> Fault {
        let misfit = Misfit { field: self.field(index), ..misfit };
        if drift::is_watching() {
            drift::note_misfit(&misfit);
        }
        Fault::pack(misfit)
    }

    #[cfg(any(feature = "xml", feature = "csv"))]
    pub(super) fn has(&self, key: &str) -> bool {
        self.keys.contains(&key) || self.unread.contains(&key)
    }
}

/// What a format must know of a record before it can find one.
#[derive(Clone, Copy)]
pub struct Layout {
    pub(super) shape: &'static Shape,
    pub(super) is_required: fn(usize) -> bool,
}

impl<R: Record> Readable for R {
    fn want() -> Want {
        Want::Structure
    }

    fn read(source: &mut dyn Source, dialect: &Dialect) -> Read<Self> {
        let mut record = Self::default();
        Members::read_record(source, R::SHAPE, &mut record, dialect)?;
        Ok(record)
    }

    /// Fills the record where it will stay: to move one whose fields were just written stalls the processor.
    fn read_onto(list: &mut Vec<Self>, source: &mut dyn Source, dialect: &Dialect) -> Read<()> {
        let last = list.len();
        list.resize_with(last + 1, Self::default);
        Members::read_record(source, R::SHAPE, &mut list[last], dialect)
    }

    fn proof(&mut self) -> Proof {
        let of_field = |index| self.field(index).map_or(Proof::Silent, |slot| slot.proof());
        (0..R::SHAPE.keys.len()).map(of_field).fold(Proof::Silent, Proof::and)
    }

    fn layout() -> Option<Layout> {
        let is_required = |index| Self::default().field(index).is_some_and(|slot| !slot.close(false));
        Some(Layout { shape: R::SHAPE, is_required })
    }
}
