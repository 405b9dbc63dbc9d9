//! The values of the spec language, and how each is spelled as text.

mod body;
mod charset;
mod dialect;
mod enumeration;
pub(crate) mod parse;
mod pattern;
mod records;
mod sent;
#[cfg(test)]
mod tests;
pub(crate) mod time;

pub(crate) use body::{is_xml_text, xmlrpc_request};
pub(crate) use charset::Charset;
pub use dialect::Dialect;
pub use enumeration::{Enumeration, LegacyCode, Name, deserialize_name};
pub use jiff::Timestamp;
pub use jiff::civil::Date;
pub use pattern::Pattern;
pub use records::{Entry, Excerpt, Limited, Window};
pub use rust_decimal::Decimal;
pub(crate) use sent::refuse;
pub use sent::{Sent, ToSent, argument, concatenate, delimited, digits, fill, list, object, say, sent, template, text};
use serde::{Deserialize, Serialize};

/// A `map<T>`, which keeps the order of its keys.
pub type Map<T> = indexmap::IndexMap<String, T>;

/// A value that has no declared type. It is read from anything, and shows nothing of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opaque;

/// The item of `[]` and of `none`, of which there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Never {}

impl std::fmt::Display for Never {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {}
    }
}
