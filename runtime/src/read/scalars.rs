//! The rules for plain values: `"42"` is an integer, and `42` a string.

use super::drift;
use super::source::{Kind, Read, Readable, Source, Stop, Token, Want};
use crate::value::{Date, Decimal, Dialect, Enumeration, Never, Opaque, Timestamp, parse, time};

/// What was found in place of a value.
type Found = &'static str;

#[inline]
fn read_plain<T>(
    source: &mut dyn Source,
    dialect: &Dialect,
    expected: &'static str,
    convert: impl FnOnce(Token<'_>) -> Result<T, Found>,
) -> Read<T> {
    let token = source.token()?;
    let value = match token.kind {
        Kind::List | Kind::Record => Err(token.kind.described()),
        _ if token.is_null(dialect) => Err("null"),
        _ => convert(token),
    };
    value.map_err(|found| Stop::misfit(expected, found, source.place()))
}

fn unfit(token: Token<'_>) -> Found {
    match token.kind {
        Kind::Text if token.text.trim().is_empty() => "empty text",
        Kind::Text => "text that does not spell one",
        Kind::Number => "a number that does not fit",
        other => other.described(),
    }
}

#[inline(always)]
fn numeral<T>(token: Token<'_>, dialect: &Dialect, parse: impl Fn(&str) -> Option<T>) -> Result<T, Found> {
    let text = trimmed(token.text);
    let value = match dialect.decimal_comma {
        Some(true) if token.kind != Kind::Number => parse::from_decimal_comma(text).and_then(|plain| parse(&plain)),
        _ => parse(text),
    };
    value.ok_or_else(|| unfit(token))
}

/// Most values have no padding, and `trim` decodes characters to find that out.
#[inline]
fn trimmed(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}

macro_rules! plain {
    ($($scalar:ty, $want:ident, $expected:literal, |$token:ident, $dialect:ident| $convert:expr;)*) => {$(
        impl Readable for $scalar {
            fn want() -> Want {
                Want::$want
            }

            fn read(source: &mut dyn Source, $dialect: &Dialect) -> Read<Self> {
                read_plain(source, $dialect, $expected, |$token| $convert)
            }
        }
    )*};
}

plain! {
    String, Text, "a string", |token, dialect| Ok(token.text.to_owned());
    i64, Plain, "an integer", |token, dialect| numeral(token, dialect, parse::integer);
    f64, Plain, "a number", |token, dialect| numeral(token, dialect, parse::number);
    Decimal, Plain, "a decimal", |token, dialect| numeral(token, dialect, parse::decimal);
    bool, Plain, "a boolean", |token, dialect| match token.kind {
        Kind::Boolean => Ok(token.text == "true"),
        _ => dialect.read_boolean(trimmed(token.text)).ok_or_else(|| unfit(token)),
    };
    Date, Plain, "a date", |token, dialect| {
        time::read_date(trimmed(token.text), dialect.date.filter(|_| token.kind != Kind::Time), dialect.timezone)
    };
    Timestamp, Plain, "a datetime", |token, dialect| {
        let format = dialect.datetime.filter(|_| token.kind != Kind::Time);
        time::read_datetime(trimmed(token.text), format, dialect.timezone)
    };
    Never, Plain, "nothing", |token, dialect| Err(token.kind.described());
}

impl Readable for Opaque {
    fn want() -> Want {
        Want::Anything
    }

    fn read(source: &mut dyn Source, _: &Dialect) -> Read<Self> {
        source.skip().map(|()| Self)
    }

    fn read_again(&mut self, source: &mut dyn Source, _: &Dialect) -> Read<()> {
        source.skip()
    }

    fn missing(_: bool) -> Option<Self> {
        Some(Self)
    }
}

/// [`Readable::want`] for an enum.
pub fn want_code<E: Enumeration>() -> Want {
    if E::from_code("").is_some() { Want::Text } else { Want::Plain }
}

/// [`Readable::read`] for an enum.
pub fn read_code<E: Enumeration>(source: &mut dyn Source, dialect: &Dialect) -> Read<E> {
    let mut value = None;
    let known = find_code(source, dialect, &mut |code| {
        value = E::from_code(code);
        value.is_some()
    })?;
    let value = if known { value } else { E::fallback().inspect(|_| drift::saw_unknown_code()) };
    value.ok_or_else(|| Stop::misfit("a code of its enum", "an unknown code", source.place()))
}

/// Whether `is_known` takes the code. Null is no code, not even an unknown one.
fn find_code(source: &mut dyn Source, dialect: &Dialect, is_known: &mut dyn FnMut(&str) -> bool) -> Read<bool> {
    let token = source.token()?;
    let found = match token.kind {
        Kind::Null | Kind::List | Kind::Record => token.kind.described(),
        _ if is_known(token.text) => return Ok(true),
        _ if token.is_null(dialect) => "null",
        // `10.0` is the number 10.
        Kind::Number => return Ok(parse::integer(token.text).is_some_and(|code| is_known(&code.to_string()))),
        _ => return Ok(false),
    };
    Err(Stop::misfit("a code of its enum", found, source.place()))
}
