//! One field of a record. If it does not fit it keeps its fault, and fails only who reads it.

use super::fault::Fault;
use super::proof::Proof;
use super::source::{Read, Readable, Source, Stop};
use crate::error::{Error, Result};
use crate::value::Dialect;

/// One field of a [`Record`](super::Record): its value, or why it has none.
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

    #[doc(hidden)]
    fn proof(&mut self) -> Proof;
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

    fn proof(&mut self) -> Proof {
        match &mut self.0 {
            State::Value(value) => value.proof(),
            State::Failed(fault) => Proof::Lacking(*fault),
            State::Unread => Proof::Silent,
        }
    }
}
