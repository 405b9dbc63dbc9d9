//! The rules for records. A field that does not fit keeps its fault, and fails only who reads it.

use super::drift::{self, Seen};
use super::fault::Fault;
use super::source::{FirstMisfit, MISSING, Misfit, Read, Readable, Reason, Source, Stop, Want};
use crate::error::{Error, Result};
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
    dialects: &'static [(usize, Dialect)],
    /// The [`sieve_bit`] of every key, which turns most other keys away without a comparison.
    sieve: u64,
}

#[inline]
const fn sieve_bit(key: &str) -> u64 {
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

    fn field(&self, index: usize) -> Option<(&'static str, &'static str)> {
        Some((self.name, self.keys[index]))
    }

    #[cold]
    fn fault(&self, index: usize, misfit: Misfit) -> Fault {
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
    #[cfg_attr(not(any(feature = "xml", feature = "csv")), expect(dead_code))]
    pub(super) shape: &'static Shape,
    #[cfg_attr(not(feature = "csv"), expect(dead_code))]
    pub(super) is_required: fn(usize) -> bool,
}

/// One field of a [`Record`]: its value, or why it has none.
#[derive(Clone, Debug)]
pub struct Field<T>(State<T>);

#[derive(Clone, Debug)]
enum State<T> {
    Unread,
    Value(T),
    Failed(Fault),
}

impl<T> Default for Field<T> {
    fn default() -> Self {
        Self(State::Unread)
    }
}

impl<T> Field<T> {
    /// Fails with `upstream_error` if the value was missing or did not fit.
    #[inline]
    pub fn get(&self) -> Result<&T> {
        match &self.0 {
            State::Value(value) => Ok(value),
            State::Failed(fault) => Err(failure(Some(*fault))),
            State::Unread => Err(failure(None)),
        }
    }
}

impl<T> Field<Option<T>> {
    /// None if the value did not fit.
    pub fn ok(&self) -> &Option<T> {
        if let State::Value(value) = &self.0 { value } else { &None }
    }
}

#[cold]
fn failure(fault: Option<Fault>) -> Error {
    fault
        .map_or_else(|| Error::internal("a field was used before it was read"), |fault| Error::upstream(fault.unpack()))
}

/// A [`Field`] of any type.
pub trait Slot {
    /// Whether this was the first value for it.
    #[doc(hidden)]
    fn fill(&mut self, source: &mut dyn Source, dialect: &Dialect) -> Result<bool, Stop>;

    /// Called once the record has ended. False if the field needs a value and has none.
    #[doc(hidden)]
    fn close(&mut self, repeats: bool) -> bool;

    #[doc(hidden)]
    fn fail(&mut self, fault: Fault);
}

impl<T: Readable> Slot for Field<T> {
    fn fill(&mut self, source: &mut dyn Source, dialect: &Dialect) -> Read<bool> {
        match &mut self.0 {
            State::Unread => {
                self.0 = State::Value(T::read(source, dialect)?);
                return Ok(true);
            }
            State::Failed(_) => source.skip()?,
            State::Value(value) => value.read_again(source, dialect)?,
        }
        Ok(false)
    }

    fn close(&mut self, repeats: bool) -> bool {
        !matches!(self.0, State::Unread) || T::missing(repeats).map(|value| self.0 = State::Value(value)).is_some()
    }

    fn fail(&mut self, fault: Fault) {
        self.0 = State::Failed(fault);
    }
}

trait Slots {
    fn slot(&mut self, index: usize) -> Option<&mut dyn Slot>;
}

impl<R: Record> Slots for R {
    fn slot(&mut self, index: usize) -> Option<&mut dyn Slot> {
        self.field(index)
    }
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
        Members::read_record(source, R::SHAPE, list.push_mut(Self::default()), dialect)
    }

    fn layout() -> Option<Layout> {
        let is_required = |index| Self::default().field(index).is_some_and(|slot| !slot.close(false));
        Some(Layout { shape: R::SHAPE, is_required })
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
    fn read_record(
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

impl Filling<'_> {
    #[inline(always)]
    fn find(&mut self, wanted: &str) -> Option<usize> {
        if self.has_own_key && self.shape.sieve & sieve_bit(wanted) == 0 {
            return None;
        }
        // Keys tend to come in the order of the type.
        if self.shape.keys.get(self.filled) == Some(&wanted) {
            self.has_own_key = true;
            return Some(self.filled);
        }
        self.search(wanted)
    }

    fn search(&mut self, wanted: &str) -> Option<usize> {
        let index = self.shape.keys.iter().position(|key| *key == wanted);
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
            return Err(Stop::misfit(shape.name, "a record with none of its keys", source.place()));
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
