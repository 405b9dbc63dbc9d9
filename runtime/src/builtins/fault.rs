//! An operation that fails, and whose fault that is.

use std::borrow::Cow;

use crate::error::{Code, Error, Result};
use crate::read::note_failure;

/// Why an operation has no result. It never holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(pub(super) Cow<'static, str>);

impl Fault {
    pub(super) const fn new(reason: &'static str) -> Self {
        Self(Cow::Borrowed(reason))
    }

    #[cold]
    fn of_input(self, names: &str) -> Error {
        Error::new(Code::InvalidInput, format!("The value of `{names}` cannot be used: {}.", self.0))
    }

    #[cold]
    fn of_reply(self, expression: &str) -> Error {
        let cause = format!("`{expression}`: {}", self.0);
        note_failure(&cause);
        Error::upstream(cause)
    }

    #[cold]
    fn of_spec(self, expression: &str) -> Error {
        Error::internal(format_args!("`{expression}`: {}", self.0))
    }
}

/// Turns a [`Fault`], or a none, into the error of a call.
pub trait Blame<T>: Sized {
    #[doc(hidden)]
    fn or_fault(self) -> Result<T, Fault>;

    /// These arguments alone decide it: `invalid_input`.
    fn or_input(self, names: &str) -> Result<T> {
        self.or_fault().map_err(|fault| fault.of_input(names))
    }

    /// The expression reads a reply: `upstream_error`.
    fn or_reply(self, expression: &str) -> Result<T> {
        self.or_fault().map_err(|fault| fault.of_reply(expression))
    }

    /// Neither: `internal`.
    fn or_spec(self, expression: &str) -> Result<T> {
        self.or_fault().map_err(|fault| fault.of_spec(expression))
    }
}

impl<T> Blame<T> for Result<T, Fault> {
    fn or_fault(self) -> Self {
        self
    }
}

impl<T> Blame<T> for Option<T> {
    fn or_fault(self) -> Result<T, Fault> {
        self.ok_or(Fault::new("a value is required, and there is none"))
    }
}
