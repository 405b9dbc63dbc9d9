//! From the bytes of a reply to a source of values.

use std::borrow::Cow;

use super::record::Layout;
use super::source::{Each, Place, Read, Readable, Stop, Want};
use super::text::{Text, is_blank};
use super::{drift, json};
use crate::error::{Error, Result};
use crate::value::{Charset, Dialect};

/// The format of a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Json,
    Xml,
    Csv,
    Text,
    XmlRpc,
}

/// A reply's body, with all that is needed to read it.
#[derive(Clone, Copy)]
pub(crate) struct Body<'a> {
    pub bytes: &'a [u8],
    pub format: Format,
    pub delimiter: Option<u8>,
    pub content_type: Option<&'a str>,
    pub dialect: &'a Dialect,
}

/// Why a body is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// For the call's value, or to see that it is no error.
    Value,
    /// For its outcomes, which look at errors too.
    Outcome,
}

/// Reads bytes that come with no header and no dialect.
pub fn read_bytes<T: Readable>(bytes: &[u8], format: Format) -> Result<T> {
    Body { bytes, format, delimiter: None, content_type: None, dialect: &Dialect::PLAIN }.read()
}

/// Reads JSON that is no reply of an upstream's, such as a claim or a string's content.
pub(crate) fn read_json<T: Readable>(text: &str) -> Result<T> {
    read_bytes(text.as_bytes(), Format::Json)
}

impl Body<'_> {
    pub(crate) fn read<T: Readable>(&self) -> Result<T> {
        // A call with no value has had its `check`, unless an outcome has said that this reply is fine.
        if let (Want::Anything, Some(unread)) = (T::want(), T::missing(false)) {
            return Ok(unread);
        }
        self.value(Purpose::Value).map_err(Error::upstream)
    }

    /// None if the reply as a whole does not fit.
    pub(crate) fn lenient<T: Readable>(&self) -> Option<T> {
        // An API that exports other formats tends to spell its errors in JSON all the same.
        let is_json_error = self.format != Format::Json && is_json_object(self.bytes);
        let as_json = is_json_error.then(|| Body { format: Format::Json, ..*self }.value(Purpose::Outcome).ok());
        as_json.flatten().or_else(|| self.value(Purpose::Outcome).ok())
    }

    /// Passes if the body is empty, or is in its format and is no fault.
    pub(crate) fn check(&self) -> Result<()> {
        self.refuse_soap_fault()?;
        self.parse(None, Purpose::Value, &mut |source| source.skip()).map_err(Error::upstream)
    }

    /// A fault fits any envelope whose `Body` is not read, so the type cannot be left to refuse it.
    pub(crate) fn refuse_soap_fault(&self) -> Result<()> {
        #[cfg(feature = "xml")]
        if self.format == Format::Xml
            && matches!(self.decode().and_then(|text| super::xml::is_soap_fault(&text)), Ok(true))
        {
            return Err(Error::upstream("the reply is a SOAP fault, and no outcome matches it"));
        }
        Ok(())
    }

    /// The whole body in its charset, or as much of it as is UTF-8.
    pub(crate) fn text(&self) -> Cow<'_, str> {
        self.decode().unwrap_or_else(|_| String::from_utf8_lossy(self.bytes))
    }

    fn value<T: Readable>(&self, purpose: Purpose) -> Read<T> {
        let mut value = None;
        self.parse(T::layout(), purpose, &mut |source| T::read(source, self.dialect).map(|read| value = Some(read)))?;
        value.or_else(|| T::missing(false)).ok_or_else(|| Stop::broken("the reply is empty"))
    }

    /// Does not call `each` for an empty body.
    fn parse(&self, layout: Option<Layout>, purpose: Purpose, each: Each<'_>) -> Read<()> {
        let mut parse = || self.parse_format(layout, purpose, each);
        if purpose == Purpose::Value { drift::watch(&mut parse) } else { parse() }
    }

    fn parse_format(&self, layout: Option<Layout>, purpose: Purpose, each: Each<'_>) -> Read<()> {
        let text = &*self.decode()?;
        match self.format {
            Format::Text => each(&mut Text { text, place: Place::Whole }),
            _ if is_blank(text) => Ok(()),
            _ if is_web_page(text) => Err(Stop::web_page()),
            Format::Json => json::read(text, each),
            Format::Csv if is_json_object(text.as_bytes()) => Err(Stop::broken("the reply is JSON, in place of CSV")),
            #[cfg(feature = "xml")]
            Format::Xml => super::xml::read(text, layout, each),
            #[cfg(feature = "xml")]
            Format::XmlRpc => super::xml::read_rpc(text, layout, purpose, each),
            #[cfg(not(feature = "xml"))]
            Format::Xml | Format::XmlRpc => Err(Stop::broken("facade-runtime was built without its feature `xml`")),
            #[cfg(feature = "csv")]
            Format::Csv => super::csv::read(text, self.delimiter, layout, each),
            #[cfg(not(feature = "csv"))]
            Format::Csv => Err(Stop::broken("facade-runtime was built without its feature `csv`")),
        }
    }

    /// The charset is the one named by a byte order mark, else the header, else an XML declaration, else the dialect.
    fn decode(&self) -> Read<Cow<'_, str>> {
        let (charset, bytes) = match Charset::marked(self.bytes) {
            Some(marked) => marked,
            None if self.bytes.is_empty() => return Ok("".into()),
            None => (self.named_charset()?.unwrap_or_else(|| self.dialect.charset()), self.bytes),
        };
        let invalid = || format!("the reply has bytes that are not valid in the charset {}", charset.name());
        charset.decode(bytes).ok_or_else(|| Stop::broken(invalid()))
    }

    fn named_charset(&self) -> Read<Option<Charset>> {
        let named = |label: &str| {
            let unknown = || Stop::broken(format_args!("the reply names an unknown charset, {label:.40?}"));
            Charset::named(label).ok_or_else(unknown)
        };
        // `binary` is what file servers say when they cannot tell.
        if let Some(label) = self.content_type.and_then(charset_parameter).filter(|label| *label != "binary") {
            return named(label).map(Some);
        }
        #[cfg(feature = "xml")]
        if let Format::Xml | Format::XmlRpc = self.format
            && let Some(label) = super::xml::declared_charset(self.bytes)
        {
            return named(&label).map(|charset| Some(charset.or_utf_8()));
        }
        Ok(None)
    }
}

fn charset_parameter(content_type: &str) -> Option<&str> {
    let mut parameters = content_type.split(';').skip(1).filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Some(label.trim().trim_matches(['"', '\''])).filter(|label| !label.is_empty())
}

fn is_json_object(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

fn is_web_page(text: &str) -> bool {
    let start = text.trim_start().as_bytes();
    let begins = |tag: &[u8]| start.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    start.first() == Some(&b'<') && (begins(b"<!doctype html") || begins(b"<html>") || begins(b"<html "))
}
