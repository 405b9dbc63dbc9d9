//! What goes into a request or a message, before it is spelled for its place.

use std::borrow::Cow;

use serde::Serialize;

use super::{Date, Decimal, Dialect, LegacyCode, Map, Never, Timestamp, time};
use crate::error::{Code, Error, Result};

/// A value, a template or a tree of them. It keeps the author's text apart from values, which are escaped.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Sent {
    /// Its key is not sent.
    Omit,
    Null,
    /// The author's own text.
    Own(&'static str),
    Text(String),
    Integer(i64),
    Number(f64),
    Decimal(Decimal),
    /// A number as the author spelled it.
    Digits(&'static str),
    Boolean(bool),
    Date(Date),
    DateTime(Timestamp),
    /// A value of an enum. An `otherwise` name has no code.
    Name {
        name: &'static str,
        code: Option<LegacyCode>,
    },
    /// One text, made of these parts.
    Template(Vec<Sent>),
    List(Vec<Sent>),
    Object(Vec<(Cow<'static, str>, Sent)>),
    /// A list as one text, with this separator.
    Delimited(&'static str, Box<Sent>),
    /// Made from the arguments with these names, which are blamed if its place cannot carry it.
    Argument(&'static str, Box<Sent>),
}

/// A stretch of a text that is sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece<'a> {
    pub text: &'a str,
    /// The author wrote it, so it is not escaped.
    pub own: bool,
    pub argument: Option<&'static str>,
}

/// The error for a value that its place cannot carry. `reason` continues "It ...", and shows no value.
pub(crate) fn refuse(argument: Option<&str>, reason: &str) -> Error {
    match argument {
        Some(name) => Error::new(Code::InvalidInput, format!("`{name}` cannot be sent: it {reason}.")),
        None => Error::upstream(format_args!("a value cannot be sent: it {reason}")),
    }
}

impl Sent {
    /// The value inside any [`Sent::Argument`], and the innermost name.
    pub(crate) fn bare(&self) -> (&Self, Option<&'static str>) {
        match self {
            Self::Argument(name, inner) => {
                let (inner, inner_name) = inner.bare();
                (inner, inner_name.or(Some(name)))
            }
            other => (other, None),
        }
    }

    pub(crate) fn is_omitted(&self) -> bool {
        matches!(self.bare().0, Self::Omit)
    }

    /// Hands `each` the text, piece by piece. Every piece is spelled in the dialect, and fits its charset.
    pub(crate) fn pieces(
        &self,
        dialect: &Dialect,
        argument: Option<&'static str>,
        each: &mut dyn FnMut(Piece<'_>) -> Result<()>,
    ) -> Result<()> {
        let refused = |reason: &str| refuse(argument, reason);
        let unwritable = |reason| refused(&format!("has {reason}"));
        let text: Cow<'_, str> = match self {
            Self::Omit => return Ok(()),
            Self::Argument(name, inner) => return inner.pieces(dialect, Some(name), each),
            Self::Template(parts) => return parts.iter().try_for_each(|part| part.pieces(dialect, argument, each)),
            Self::Delimited(separator, list) => return list.delimited_pieces(separator, dialect, argument, each),
            Self::List(_) | Self::Object(_) => return Err(refused("is a list or a record where one value must stand")),
            Self::Null => dialect.nulls.and_then(<[_]>::first).copied().unwrap_or_default().into(),
            Self::Own(text) | Self::Digits(text) => (*text).into(),
            Self::Text(text) => text.into(),
            Self::Integer(integer) => integer.to_string().into(),
            Self::Number(number) => dialect.spell_numeral(number.to_string()).into(),
            Self::Decimal(decimal) => dialect.spell_numeral(decimal.to_string()).into(),
            Self::Boolean(boolean) => dialect.spell_boolean(*boolean).into(),
            Self::Date(date) => time::spell_date(*date, dialect.date, dialect.timezone).map_err(unwritable)?.into(),
            Self::DateTime(instant) => {
                time::spell_datetime(*instant, dialect.datetime, dialect.timezone).map_err(unwritable)?.into()
            }
            Self::Name { code, .. } => {
                code.ok_or_else(|| refused("is an `otherwise` name, which has no code"))?.spelling()
            }
        };
        if !dialect.can_carry(&text) {
            return Err(refused(&format!("has a character outside the charset {}", dialect.charset_name())));
        }
        each(Piece { text: &text, own: matches!(self, Self::Own(_)), argument })
    }

    fn delimited_pieces(
        &self,
        separator: &str,
        dialect: &Dialect,
        argument: Option<&'static str>,
        each: &mut dyn FnMut(Piece<'_>) -> Result<()>,
    ) -> Result<()> {
        let (list, name) = self.bare();
        let argument = name.or(argument);
        let Self::List(items) = list else { return list.pieces(dialect, argument, each) };
        for (index, item) in items.iter().filter(|item| !item.is_omitted()).enumerate() {
            if index > 0 {
                each(Piece { text: separator, own: false, argument })?;
            }
            item.pieces(dialect, argument, &mut |piece| {
                // The upstream would take it for two items.
                if !piece.own && !separator.is_empty() && piece.text.contains(separator) {
                    return Err(refuse(piece.argument, &format!("has an item that holds the separator `{separator}`")));
                }
                each(piece)
            })?;
        }
        Ok(())
    }

    /// The whole text, in the dialect and with nothing escaped.
    pub(crate) fn spell(&self, dialect: &Dialect) -> Result<String> {
        self.spell_for(dialect, None)
    }

    pub(super) fn spell_for(&self, dialect: &Dialect, argument: Option<&'static str>) -> Result<String> {
        let mut text = String::new();
        self.pieces(dialect, argument, &mut |piece| {
            text.push_str(piece.text);
            Ok(())
        })?;
        Ok(text)
    }

    /// The text for people: enums by name, dates as in ISO 8601, and lists joined by commas.
    pub fn say(&self) -> String {
        let joined = |items: &[Self], separator| {
            items.iter().filter(|item| !item.is_omitted()).map(Self::say).collect::<Vec<_>>().join(separator)
        };
        match self {
            Self::Name { name, .. } => (*name).to_owned(),
            Self::Argument(_, inner) => inner.say(),
            Self::Template(parts) => parts.iter().map(Self::say).collect(),
            Self::List(items) => joined(items, ", "),
            Self::Delimited(separator, list) => match list.bare().0 {
                Self::List(items) => joined(items, separator),
                other => other.say(),
            },
            Self::Object(members) => {
                let sent = members.iter().filter(|(_, value)| !value.is_omitted());
                sent.map(|(key, value)| format!("{key}: {}", value.say())).collect::<Vec<_>>().join(", ")
            }
            // No other kind can fail in the plain dialect.
            plain => plain.spell(&Dialect::PLAIN).unwrap_or_default(),
        }
    }
}

/// What can be sent or said.
pub trait ToSent {
    fn to_sent(&self) -> Sent;
}

macro_rules! scalars_to_sent {
    ($($scalar:ty => $variant:ident),*) => {$(
        impl ToSent for $scalar {
            fn to_sent(&self) -> Sent {
                Sent::$variant(self.to_owned())
            }
        }
    )*};
}

scalars_to_sent!(str => Text, String => Text, i64 => Integer, f64 => Number, Decimal => Decimal, bool => Boolean,
    Date => Date, Timestamp => DateTime);

impl ToSent for Sent {
    fn to_sent(&self) -> Sent {
        self.clone()
    }
}

impl ToSent for Never {
    fn to_sent(&self) -> Sent {
        match *self {}
    }
}

impl<T: ToSent + ?Sized> ToSent for &T {
    fn to_sent(&self) -> Sent {
        T::to_sent(self)
    }
}

impl<T: ToSent + ?Sized> ToSent for Box<T> {
    fn to_sent(&self) -> Sent {
        T::to_sent(self)
    }
}

impl<T: ToSent> ToSent for Option<T> {
    fn to_sent(&self) -> Sent {
        self.as_ref().map_or(Sent::Omit, T::to_sent)
    }
}

impl<T: ToSent> ToSent for [T] {
    fn to_sent(&self) -> Sent {
        Sent::List(self.iter().map(T::to_sent).collect())
    }
}

impl<T: ToSent> ToSent for Vec<T> {
    fn to_sent(&self) -> Sent {
        self.as_slice().to_sent()
    }
}

impl<T: ToSent> ToSent for Map<T> {
    fn to_sent(&self) -> Sent {
        Sent::Object(self.iter().map(|(key, value)| (key.clone().into(), value.to_sent())).collect())
    }
}

/// A value, which is escaped for its place.
pub fn sent<T: ToSent + ?Sized>(value: &T) -> Sent {
    value.to_sent()
}

/// The author's own text, which is never escaped in a path, an XML body or a text body.
pub const fn text(own: &'static str) -> Sent {
    Sent::Own(own)
}

/// One text.
pub fn template<const N: usize>(parts: [Sent; N]) -> Sent {
    Sent::Template(parts.into())
}

/// One text: the author's own, with a value for each `{}`.
pub fn fill(own: &'static str, values: &[&(dyn ToSent + Sync)]) -> Sent {
    let mut parts = Vec::with_capacity(2 * values.len() + 1);
    let mut rest = own;
    for value in values {
        // Splitting at a character is several times cheaper than at a string.
        let (before, after) = rest.split_once('{').unwrap_or((rest, "}"));
        parts.extend((!before.is_empty()).then(|| text(before)).into_iter().chain([value.to_sent()]));
        rest = &after[1..];
    }
    parts.extend((!rest.is_empty()).then(|| text(rest)));
    Sent::Template(parts)
}

/// [`fill`], as text for people.
pub fn say(own: &'static str, values: &[&(dyn ToSent + Sync)]) -> String {
    fill(own, values).say()
}

/// One text, from parts that a loop has made.
pub const fn concatenate(parts: Vec<Sent>) -> Sent {
    Sent::Template(parts)
}

/// Keys with their values.
pub fn object<const N: usize>(members: [(&'static str, Sent); N]) -> Sent {
    Sent::Object(members.map(|(key, value)| (key.into(), value)).into())
}

/// Items that may differ in type.
pub fn list<const N: usize>(items: [Sent; N]) -> Sent {
    Sent::List(items.into())
}

/// A JSON number, which is sent as it is spelled.
pub const fn digits(spelling: &'static str) -> Sent {
    Sent::Digits(spelling)
}

/// A list as one value. One that is left out, or has no items, stays as it is.
pub fn delimited(separator: &'static str, list: Sent) -> Sent {
    let empty = matches!(list.bare().0, Sent::List(items) if items.is_empty());
    if empty || list.is_omitted() { list } else { Sent::Delimited(separator, Box::new(list)) }
}

/// Names the arguments that `value` is made from.
pub fn argument(name: &'static str, value: Sent) -> Sent {
    if value.is_omitted() { Sent::Omit } else { Sent::Argument(name, Box::new(value)) }
}
