//! How a legacy system spells values, both ways.

use std::borrow::Cow;

use super::{Charset, parse};

/// The `dialect` of an upstream or of a field. What is not set is as in JSON and ISO 8601.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    pub charset: Option<&'static str>,
    pub nulls: Option<&'static [&'static str]>,
    pub date: Option<&'static str>,
    pub datetime: Option<&'static str>,
    pub timezone: Option<&'static str>,
    pub decimal_comma: Option<bool>,
    /// True, then false.
    pub booleans: Option<[&'static str; 2]>,
}

impl Dialect {
    /// Sets nothing.
    pub const PLAIN: Self = Self {
        charset: None,
        nulls: None,
        date: None,
        datetime: None,
        timezone: None,
        decimal_comma: None,
        booleans: None,
    };

    /// Takes from `outer` each key that it does not set itself.
    pub(crate) fn within(&self, outer: &Self) -> Self {
        Self {
            charset: self.charset.or(outer.charset),
            nulls: self.nulls.or(outer.nulls),
            date: self.date.or(outer.date),
            datetime: self.datetime.or(outer.datetime),
            timezone: self.timezone.or(outer.timezone),
            decimal_comma: self.decimal_comma.or(outer.decimal_comma),
            booleans: self.booleans.or(outer.booleans),
        }
    }

    pub(crate) fn charset(&self) -> Charset {
        self.charset.and_then(Charset::named).unwrap_or(Charset::UTF_8)
    }

    /// The charset of requests, for their `Content-Type`.
    pub(crate) fn charset_name(&self) -> &'static str {
        self.charset.filter(|_| !self.charset().writes_utf_8()).unwrap_or("utf-8")
    }

    /// None if a character is outside the charset.
    pub(crate) fn encode<'a>(&self, text: &'a str) -> Option<Cow<'a, [u8]>> {
        if self.charset.is_none() { Some(text.as_bytes().into()) } else { self.charset().encode(text) }
    }

    pub(crate) fn can_carry(&self, text: &str) -> bool {
        text.is_ascii() || self.encode(text).is_some()
    }

    #[inline]
    pub(crate) fn is_null(&self, text: &str) -> bool {
        self.nulls.is_some_and(|nulls| nulls.contains(&text) || nulls.contains(&text.trim()))
    }

    pub(crate) fn spell_numeral(&self, plain: String) -> String {
        if self.decimal_comma == Some(true) { plain.replace('.', ",") } else { plain }
    }

    #[inline]
    pub(crate) fn read_boolean(&self, text: &str) -> Option<bool> {
        let Some(words) = self.booleans else { return parse::boolean(text) };
        let exact = words.iter().position(|word| *word == text);
        let position = exact.or_else(|| {
            let text = text.trim().to_lowercase();
            words.iter().position(|word| word.trim().to_lowercase() == text)
        });
        position.map(|position| position == 0).or_else(|| text.parse().ok())
    }

    pub(crate) fn spell_boolean(&self, value: bool) -> &'static str {
        self.booleans.unwrap_or(["true", "false"])[usize::from(!value)]
    }
}
