//! A value that is nothing but text: a text reply, a CSV cell, an XML attribute.

use super::members::Members;
use super::source::{Each, Kind, Place, Read, Source, Token, Want, refuse_as_record};
use crate::value::Dialect;

pub(super) struct Text<T> {
    pub text: T,
    pub place: Place,
}

/// Formats without a null of their own leave a number, a date or a boolean empty.
#[inline]
pub(super) fn stands_for_none(text: &str, want: Want, dialect: &Dialect) -> bool {
    dialect.is_null(text) || (want == Want::Plain && is_blank(text))
}

#[inline]
pub(super) fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_whitespace())
}

impl<T: AsRef<str>> Source for Text<T> {
    fn token(&mut self) -> Read<Token<'_>> {
        Ok(Token { kind: Kind::Text, text: self.text.as_ref() })
    }

    fn take_null(&mut self, want: Want, dialect: &Dialect) -> Read<bool> {
        Ok(stands_for_none(self.text.as_ref(), want, dialect))
    }

    fn items(&mut self, _: Want, _: &Dialect, each: Each<'_>) -> Read<()> {
        if self.text.as_ref().is_empty() { Ok(()) } else { each(self) }
    }

    fn members(&mut self, _: &mut Members<'_>) -> Read<()> {
        refuse_as_record(self)
    }

    fn place(&self) -> Place {
        self.place
    }
}
