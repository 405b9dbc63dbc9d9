//! Enums: names for callers, codes for the legacy system.

use std::borrow::Cow;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use super::Sent;

/// What a legacy system has in place of a name. Its kind says how it is written into a JSON body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum LegacyCode {
    Text(&'static str),
    Integer(i64),
    Boolean(bool),
}

impl LegacyCode {
    pub(crate) fn spelling(self) -> Cow<'static, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Integer(integer) => integer.to_string().into(),
            Self::Boolean(boolean) => if boolean { "true" } else { "false" }.into(),
        }
    }
}

/// A code as a reply spells it, prepared for comparison with many.
pub(crate) struct Spelling<'a> {
    text: &'a str,
    integer: Option<i64>,
}

impl<'a> Spelling<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        // `010` and `+10` are other spellings than `10`.
        let canonical = text == "0" || !text.trim_start_matches('-').starts_with(['0', '+']);
        Self { text, integer: if canonical { text.parse().ok() } else { None } }
    }

    fn is_among(&self, codes: &[LegacyCode]) -> bool {
        codes.iter().any(|code| match *code {
            LegacyCode::Text(text) => text == self.text,
            LegacyCode::Integer(integer) => Some(integer) == self.integer,
            LegacyCode::Boolean(boolean) => self.text.parse() == Ok(boolean),
        })
    }
}

/// One name of an enum.
#[derive(Debug)]
pub struct Name<E> {
    value: E,
    name: &'static str,
    codes: &'static [LegacyCode],
    otherwise: bool,
}

impl<E> Name<E> {
    /// A name that stands for `codes`.
    pub const fn new(value: E, name: &'static str, codes: &'static [LegacyCode]) -> Self {
        Self { value, name, codes, otherwise: false }
    }

    /// The name for all codes that no other has.
    pub const fn otherwise(value: E, name: &'static str) -> Self {
        Self { value, name, codes: &[], otherwise: true }
    }
}

/// An enum of a spec. [`enumeration!`](crate::enumeration) derives its other traits.
pub trait Enumeration: Copy + PartialEq + Send + Sync + 'static {
    /// Every value, in the order of the spec.
    const NAMES: &'static [Name<Self>];

    /// The name that callers see.
    fn name(self) -> &'static str {
        Self::NAMES[self.position() as usize].name
    }

    /// Its place among the names, by which it sorts.
    fn position(self) -> i64 {
        Self::NAMES.iter().position(|name| name.value == self).unwrap_or_default() as i64
    }

    /// The value that a caller means by `name`. An `otherwise` name is no valid input.
    fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|known| known.name == name && !known.otherwise).map(|known| known.value)
    }

    /// The value that has exactly this code, however it is padded with spaces.
    fn from_code(code: &str) -> Option<Self> {
        let find = |code| {
            let spelling = Spelling::new(code);
            Self::NAMES.iter().find(|name| spelling.is_among(name.codes)).map(|name| name.value)
        };
        find(code).or_else(|| find(code.trim()))
    }

    /// The value for codes that no name has.
    fn fallback() -> Option<Self> {
        Self::NAMES.iter().find(|name| name.otherwise).map(|name| name.value)
    }

    /// The code that is sent for it.
    fn first_code(self) -> Option<LegacyCode> {
        Self::NAMES[self.position() as usize].codes.first().copied()
    }

    /// The value on its way into a request or a message.
    fn as_sent(self) -> Sent {
        Sent::Name { name: self.name(), code: self.first_code() }
    }
}

/// Reads any name of `E`, as a result has it.
pub fn deserialize_name<'de, E: Enumeration, D: Deserializer<'de>>(deserializer: D) -> Result<E, D::Error> {
    let name = String::deserialize(deserializer)?;
    let known = E::NAMES.iter().find(|known| known.name == name);
    known.map(|known| known.value).ok_or_else(|| D::Error::custom(format_args!("unknown name `{name}`")))
}

/// Implements, for an [`Enumeration`], the traits that every value has.
#[doc(hidden)]
#[macro_export]
macro_rules! enumeration {
    ($name:ty) => {
        impl $crate::private::Readable for $name {
            fn want() -> $crate::private::Want {
                $crate::private::want_code::<Self>()
            }

            fn read(
                source: &mut dyn $crate::private::Source,
                dialect: &$crate::private::Dialect,
            ) -> ::core::result::Result<Self, $crate::private::Stop> {
                $crate::private::read_code(source, dialect)
            }
        }

        impl $crate::private::ToSent for $name {
            fn to_sent(&self) -> $crate::private::Sent {
                $crate::private::Enumeration::as_sent(*self)
            }
        }

        impl $crate::private::SortKey for $name {
            fn order(&self, other: &Self, descending: bool) -> ::core::cmp::Ordering {
                let position = <Self as $crate::private::Enumeration>::position;
                $crate::private::SortKey::order(&position(*self), &position(*other), descending)
            }
        }

        impl ::core::fmt::Display for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.write_str($crate::private::Enumeration::name(*self))
            }
        }

        impl $crate::private::serde::Serialize for $name {
            fn serialize<S: $crate::private::serde::Serializer>(
                &self,
                serializer: S,
            ) -> ::core::result::Result<S::Ok, S::Error> {
                serializer.serialize_str($crate::private::Enumeration::name(*self))
            }
        }

        impl<'de> $crate::private::serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::private::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> ::core::result::Result<Self, D::Error> {
                $crate::private::deserialize_name(deserializer)
            }
        }
    };
}
