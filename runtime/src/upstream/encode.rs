//! Each value is encoded for its place, so that it stays data.

use std::borrow::Cow;
use std::fmt::Write;

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use http::{HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::request::BodyKind;
use super::{Call, Request};
use crate::read::Format;
use crate::value::{Dialect, Sent, refuse, xmlrpc_request};
use crate::{Code, Context, Error, Result, Stage};

/// The most bytes of a path with its query.
const MOST_TARGET: usize = 60 * 1024;

/// All but what RFC 3986 calls unreserved.
const VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// These mean nothing to a query's syntax, and some servers know `$filter` and `a,b` only as written.
const QUERY: &AsciiSet = &VALUE.remove(b'$').remove(b',');

const SOAP_1_2: &str = "http://www.w3.org/2003/05/soap-envelope";

pub(super) type Headers = Vec<(HeaderName, HeaderValue)>;

/// A request in bytes. Credentials and the upstream's fixed headers are added as each attempt is sent.
#[derive(Clone, Debug)]
pub(crate) struct Prepared {
    pub(super) call: &'static Call,
    pub(super) method: http::Method,
    /// The whole path, and the query.
    pub(super) target: Bytes,
    /// The upstream's that depend on the caller, then the call's own. Of two with one name, the later counts.
    pub(super) headers: Headers,
    pub(super) content_type: Option<HeaderValue>,
    pub(super) body: Bytes,
    /// Of the reply.
    pub(super) format: Format,
}

impl Context {
    /// Encodes `request`. A failure here has sent nothing.
    pub(crate) fn prepare(&self, request: &Request) -> Result<Prepared> {
        self.encode(request).map_err(|error| error.with_cause(format_args!("call {}", request.call.name)))
    }

    fn encode(&self, request: &Request) -> Result<Prepared> {
        let (call, site) = (request.call, self.site(request.call));
        let dialect = &site.settings.dialect;

        let mut target = String::with_capacity(128);
        target.push_str(site.base.prefix());
        push_path(&mut target, &request.path, dialect, None)?;
        site.base.complete_path(&mut target);
        let mut query = String::new();
        for (name, value) in &request.query {
            push_pairs(&mut query, name, value, dialect, None)?;
        }
        append_query(&mut target, &site.base.query_beside(&query));
        append_query(&mut target, &query);
        if target.len() > MOST_TARGET {
            let message = format!("The arguments make a URL of more than {MOST_TARGET} bytes. Ask for less at once.");
            return Err(Error::new(Code::TooLarge, message).with_stage(Stage::Input));
        }

        let mut headers = Vec::new();
        for (name, setting) in site.settings.headers.iter().filter(|(_, setting)| setting.fixed().is_none()) {
            headers.extend(header(name, &setting.value(self)?, dialect)?);
        }
        for (name, value) in &request.headers {
            headers.extend(header(name, value, dialect)?);
        }

        let (content_type, body) = match request.body.as_ref().filter(|(_, body)| !body.is_omitted()) {
            Some((kind, body)) => encode_body(*kind, body, dialect).map(|(kind, bytes)| (Some(kind), bytes))?,
            None => (None, Bytes::new()),
        };
        let format = if matches!(request.body, Some((BodyKind::XmlRpc(_), _))) { Format::XmlRpc } else { call.format };
        Ok(Prepared { call, method: call.method.into(), target: target.into(), headers, content_type, body, format })
    }
}

impl Prepared {
    /// Adds bytes that are equal only for identical requests.
    pub(super) fn identify(&self, key: &mut Key) {
        key.add(&self.call.upstream.to_le_bytes()).add(self.method.as_str().as_bytes()).add(&self.target);
        key.add(self.accept().as_bytes()).add(self.content_type.as_ref().map_or(&[], HeaderValue::as_bytes));
        key.add(&self.body).add_headers(&self.headers);
    }

    pub(super) fn accept(&self) -> HeaderValue {
        match self.format {
            Format::Json => const { HeaderValue::from_static("application/json") },
            Format::Xml => const { HeaderValue::from_static("application/xml, text/xml, application/soap+xml") },
            Format::XmlRpc => const { HeaderValue::from_static("text/xml") },
            Format::Csv => const { HeaderValue::from_static("text/csv, */*;q=0.1") },
            Format::Text => const { HeaderValue::from_static("*/*") },
        }
    }

    /// The request that fetches what a reply has pointed to.
    pub(super) fn turn_into_get(&mut self) {
        (self.method, self.content_type, self.body) = (http::Method::GET, None, Bytes::new());
        self.headers.retain(|(name, _)| name != CONTENT_TYPE);
    }
}

/// A sequence of byte strings, kept so that no two sequences give the same key.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Key(Vec<u8>);

impl Key {
    pub fn add(&mut self, part: &[u8]) -> &mut Self {
        self.0.extend_from_slice(&part.len().to_le_bytes());
        self.0.extend_from_slice(part);
        self
    }

    pub fn add_headers(&mut self, headers: &Headers) -> &mut Self {
        self.add(&headers.len().to_le_bytes());
        headers.iter().fold(self, |key, (name, value)| key.add(name.as_ref()).add(value.as_bytes()))
    }

    pub fn size(&self) -> usize {
        self.0.capacity()
    }
}

/// A path is in UTF-8 whatever the dialect's charset, as browsers send it.
fn push_path(path: &mut String, part: &Sent, dialect: &Dialect, argument: Option<&'static str>) -> Result<()> {
    let (part, named) = part.bare();
    let argument = named.or(argument);
    let start = path.len();
    let mut push = |value: &Sent| {
        value.pieces(dialect, argument, &mut |piece| {
            path.extend(percent_encode(piece.text.as_bytes(), if is_plain(value) { VALUE } else { QUERY }));
            Ok(())
        })
    };
    match part {
        Sent::Own(text) => {
            path.push_str(text);
            return Ok(());
        }
        Sent::Template(parts) => return parts.iter().try_for_each(|part| push_path(path, part, dialect, argument)),
        Sent::List(_) => push(&Sent::Delimited(",", Box::new(part.clone())))?,
        value => push(value)?,
    }
    match &path[start..] {
        "" | "." | ".." => Err(refuse(argument, "is empty, `.` or `..`, which would change the path of the request")),
        _ => Ok(()),
    }
}

fn is_plain(value: &Sent) -> bool {
    !matches!(value, Sent::Delimited(..))
}

/// Adds `key=value` to a query or a form. A list repeats its key, and a record's fields become `key[field]`.
pub(super) fn push_pairs(
    pairs: &mut String,
    key: &str,
    value: &Sent,
    dialect: &Dialect,
    argument: Option<&'static str>,
) -> Result<()> {
    let (value, named) = value.bare();
    let argument = named.or(argument);
    match value {
        Sent::Omit => Ok(()),
        Sent::List(items) => items.iter().enumerate().try_for_each(|(index, item)| match item.bare().0 {
            Sent::List(_) | Sent::Object(_) => push_pairs(pairs, &format!("{key}[{index}]"), item, dialect, argument),
            _ => push_pairs(pairs, key, item, dialect, argument),
        }),
        Sent::Object(members) => members.iter().try_for_each(|(field, member)| {
            // An owned key is a map's, and so is data.
            if matches!(field, Cow::Owned(_)) && field.contains(['[', ']']) {
                return Err(refuse(argument, "has a key with a square bracket"));
            }
            push_pairs(pairs, &format!("{key}[{field}]"), member, dialect, argument)
        }),
        _ => {
            if !pairs.is_empty() {
                pairs.push('&');
            }
            pairs.extend(percent_encode(&in_charset(key, dialect, argument)?, QUERY));
            pairs.push('=');
            value.pieces(dialect, argument, &mut |piece| {
                let set = if is_plain(value) && !piece.own { VALUE } else { QUERY };
                pairs.extend(percent_encode(&in_charset(piece.text, dialect, piece.argument)?, set));
                Ok(())
            })
        }
    }
}

/// `text` as one value of a form, in UTF-8.
pub(super) fn form_value(text: &str) -> impl std::fmt::Display + '_ {
    percent_encode(text.as_bytes(), VALUE)
}

pub(super) fn append_query(target: &mut String, query: &str) {
    if !query.is_empty() {
        let _ = write!(target, "{}{query}", if target.contains('?') { '&' } else { '?' });
    }
}

/// The pairs of `query` whose keys `other` does not have. Both are encoded.
pub(super) fn pairs_not_in(query: &str, other: &str) -> String {
    let key = |pair: &str| url::form_urlencoded::parse(pair.as_bytes()).next().map(|(key, _)| key.into_owned());
    let kept = query.split('&').filter(|pair| !pair.is_empty() && other.split('&').all(|own| key(own) != key(pair)));
    kept.collect::<Vec<_>>().join("&")
}

/// None if the value is left out, or if the header is one that frames the body and so is the transport's to set.
pub(super) fn header(name: &str, value: &Sent, dialect: &Dialect) -> Result<Option<(HeaderName, HeaderValue)>> {
    let parsed = HeaderName::try_from(name).map_err(|_| Error::internal(format_args!("{name:?} is no header name")))?;
    if value.is_omitted() || parsed == CONTENT_LENGTH || parsed == TRANSFER_ENCODING {
        return Ok(None);
    }
    let joined = matches!(value.bare().0, Sent::List(_)).then(|| Sent::Delimited(",", Box::new(value.clone())));
    let mut bytes = Vec::new();
    joined.as_ref().unwrap_or(value).pieces(dialect, None, &mut |piece| {
        if piece.text.contains(|character: char| character.is_ascii_control() && character != '\t') {
            return Err(refuse(piece.argument, "has a line break or a control character, which no header can carry"));
        }
        bytes.extend_from_slice(&in_charset(piece.text, dialect, piece.argument)?);
        Ok(())
    })?;
    Ok(Some((parsed, HeaderValue::from_maybe_shared(Bytes::from(bytes)).map_err(Error::internal)?)))
}

fn encode_body(kind: BodyKind, body: &Sent, dialect: &Dialect) -> Result<(HeaderValue, Bytes)> {
    let (media_type, text) = match kind {
        BodyKind::Json => ("application/json", body.to_json(dialect)?),
        BodyKind::Form => ("application/x-www-form-urlencoded", form(body, dialect)?),
        BodyKind::Text => ("text/plain", body.spell(dialect)?),
        BodyKind::Xml if is_soap_1_2(body) => ("application/soap+xml", body.to_xml(dialect)?),
        BodyKind::Xml => ("text/xml", body.to_xml(dialect)?),
        BodyKind::XmlRpc(method) => ("text/xml", xmlrpc_request(method, body, dialect)?),
    };
    let content_type = match (kind, dialect.charset_name()) {
        // Some servers compare these three types letter for letter.
        (BodyKind::Json | BodyKind::Form | BodyKind::XmlRpc(_), "utf-8") => HeaderValue::from_static(media_type),
        (_, charset) => format!("{media_type}; charset={charset}").try_into().map_err(Error::internal)?,
    };
    let recoded = match in_charset(&text, dialect, body.bare().1)? {
        Cow::Owned(bytes) => Some(bytes),
        Cow::Borrowed(_) => None,
    };
    Ok((content_type, recoded.unwrap_or_else(|| text.into_bytes()).into()))
}

fn is_soap_1_2(template: &Sent) -> bool {
    match template.bare().0 {
        Sent::Own(text) => text.contains(SOAP_1_2),
        Sent::Template(parts) => parts.iter().any(is_soap_1_2),
        _ => false,
    }
}

fn form(body: &Sent, dialect: &Dialect) -> Result<String> {
    let (Sent::Object(members), argument) = body.bare() else {
        return Err(refuse(body.bare().1, "is not a record, as a form must be"));
    };
    let mut pairs = String::new();
    members.iter().try_for_each(|(key, value)| push_pairs(&mut pairs, key, value, dialect, argument))?;
    Ok(pairs)
}

pub(super) fn in_charset<'a>(text: &'a str, dialect: &Dialect, argument: Option<&str>) -> Result<Cow<'a, [u8]>> {
    let refused = || refuse(argument, &format!("has a character outside the charset {}", dialect.charset_name()));
    dialect.encode(text).ok_or_else(refused)
}
