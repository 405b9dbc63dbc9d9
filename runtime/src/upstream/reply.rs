//! A reply: as it came, as the spec's outcomes see it, and once they have let it pass.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::retry::retry_after;
use super::{Call, Prepared};
use crate::read::{Body, Format, Readable};
use crate::value::Dialect;
use crate::{Code, Context, Error, Result};

/// A reply as it came, which several calls may share.
#[derive(Debug)]
pub(super) struct Received {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The path and query that it answers, after any redirect, and without credentials.
    pub target: Bytes,
    observed_at: Timestamp,
    /// A call could not use it, so it must not be served from the cache.
    spoiled: AtomicBool,
}

impl Received {
    pub fn new(response: Response<Bytes>, target: Bytes) -> Self {
        let (http::response::Parts { status, headers, .. }, body) = response.into_parts();
        Self { status, headers, body, target, observed_at: Timestamp::now(), spoiled: AtomicBool::new(false) }
    }

    /// A copy that does not keep a connection's whole buffer alive.
    pub fn detached(&self) -> Self {
        let copy = |value: &HeaderValue| HeaderValue::from_bytes(value.as_bytes()).ok();
        Self {
            headers: self.headers.iter().filter_map(|(name, value)| Some((name.clone(), copy(value)?))).collect(),
            body: Bytes::copy_from_slice(&self.body),
            target: Bytes::copy_from_slice(&self.target),
            spoiled: AtomicBool::new(self.is_spoiled()),
            ..*self
        }
    }

    /// About how many bytes it takes, once it is detached.
    pub fn weight(&self) -> usize {
        let headers = self.headers.values().map(|value| 192 + value.len()).sum::<usize>();
        size_of::<Self>() + headers + self.body.len() + self.target.len()
    }

    pub fn spoil(&self) {
        self.spoiled.store(true, Ordering::Relaxed);
    }

    pub fn is_spoiled(&self) -> bool {
        self.spoiled.load(Ordering::Relaxed)
    }

    /// A header's values, joined. One that is not UTF-8 is Latin-1, as HTTP has it.
    pub fn header(&self, name: &str) -> Option<String> {
        let text = |value: &HeaderValue| match str::from_utf8(value.as_bytes()) {
            Ok(text) => text.to_owned(),
            Err(_) => encoding_rs::mem::decode_latin1(value.as_bytes()).into_owned(),
        };
        self.headers.get_all(name).iter().map(text).reduce(|all, next| format!("{all}, {next}"))
    }
}

/// What the spec's outcomes make of a reply, unless they make it an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Ok,
    Absent,
    /// No outcome matched.
    Usual,
}

/// A call's outcomes.
pub type Judge<'a> = &'a (dyn Fn(&Reply) -> Result<Verdict> + Sync);

/// The judge of a call that has no outcomes.
pub fn usual(_: &Reply) -> Result<Verdict> {
    Ok(Verdict::Usual)
}

/// The error for a status that is no success, and that the spec does not explain.
pub(super) fn unexplained(status: StatusCode, headers: &HeaderMap) -> Error {
    let cause = format_args!("status {}", status.as_u16());
    match status.as_u16() {
        429 => Error::new(Code::RateLimited, "The upstream system asks for fewer requests. Try again later.")
            .with_retry_after(retry_after(headers))
            .with_cause(cause),
        500..=599 => unavailable(cause).with_retry_after(retry_after(headers)),
        300..=399 => Error::upstream(format_args!(
            "{cause}: a redirect, which only reads follow, and only within the upstream's origin"
        )),
        _ => Error::upstream(format_args!("{cause}, which none of the call's outcomes explains")),
    }
}

pub(super) fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Unavailable, "The upstream system is not answering. Try again later.").with_cause(cause)
}

/// A reply that is yet to be judged.
#[derive(Clone, Debug)]
pub struct Reply {
    pub(super) received: Arc<Received>,
    pub(super) call: &'static Call,
    format: Format,
    dialect: &'static Dialect,
}

impl Reply {
    pub(super) fn new(cx: &Context, request: &Prepared, received: Arc<Received>) -> Self {
        Self { received, call: request.call, format: request.format, dialect: &cx.site(request.call).settings.dialect }
    }

    pub fn status(&self) -> u16 {
        self.received.status.as_u16()
    }

    pub fn facts(&self) -> Facts {
        Facts(self.received.clone())
    }

    /// The body, if it can be read as a `T` at all.
    pub fn lenient<T: Readable>(&self) -> Option<T> {
        self.body().lenient()
    }

    /// The body as one string: the one that it spells in its format, or else all its text.
    pub fn lenient_text(&self) -> Option<String> {
        self.lenient().or_else(|| Some(self.body().text().into_owned()))
    }

    pub(super) fn body(&self) -> Body<'_> {
        let content_type = self.received.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let Self { format, dialect, .. } = *self;
        Body { bytes: &self.received.body, format, delimiter: self.call.delimiter, content_type, dialect }
    }

    /// Applies what the outcomes said or, if none matched, the usual rules.
    pub(super) fn conclude(&self, verdict: Result<Verdict>) -> Result<Answer> {
        let Received { status, headers, .. } = &*self.received;
        let absent = match verdict {
            Ok(Verdict::Usual) if !status.is_success() => return Err(unexplained(*status, headers)),
            Ok(Verdict::Usual) if !self.call.has_value => self.body().check().map(|()| false)?,
            Ok(Verdict::Usual) => self.body().refuse_soap_fault().map(|()| false)?,
            Ok(verdict) => verdict == Verdict::Absent,
            Err(error) => {
                let pause = retry_after(headers).filter(|_| error.code().next() == "retry");
                return Err(error.with_retry_after(pause).with_cause(format_args!("status {}", status.as_u16())));
            }
        };
        Ok(Answer { reply: self.clone(), absent, recovered: false, is_proof: false })
    }
}

/// A reply that is ok or absent. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Answer {
    pub(super) reply: Reply,
    absent: bool,
    recovered: bool,
    /// It is to show that a write happened, so a value of which nothing fits is refused.
    is_proof: bool,
}

impl Answer {
    /// The body, read by its type.
    pub fn value<T: Readable>(&self) -> Result<T> {
        let mut value: T = self.reply.body().read().map_err(|error| self.unusable(error))?;
        if self.is_proof {
            value.proof().check().map_err(|error| self.unusable(error))?;
        }
        Ok(value)
    }

    /// The same, or none if the reply says that there is no such thing.
    pub fn optional<T: Readable>(&self) -> Result<Option<T>> {
        if self.absent { Ok(None) } else { self.value().map(Some) }
    }

    pub fn is_absent(&self) -> bool {
        self.absent
    }

    /// Whether it is the reply to a write's `recover`, and not to the write.
    pub fn is_recovered(&self) -> bool {
        self.recovered
    }

    pub fn facts(&self) -> Facts {
        self.reply.facts()
    }

    pub(super) fn into_proof(self) -> Self {
        Self { is_proof: true, ..self }
    }

    pub(crate) fn into_recovered(self) -> Self {
        Self { recovered: true, ..self.into_proof() }
    }

    /// Whether the upstream turned the request down, and the spec calls that absent.
    pub(crate) fn is_refusal(&self) -> bool {
        self.absent && self.reply.received.status.is_client_error()
    }

    /// Whether the body is one of JSON's ways to say nothing.
    pub(crate) fn is_void(&self) -> bool {
        let body = self.reply.body();
        let text = body.text();
        let start: String = text.chars().filter(|character| !character.is_whitespace()).take(5).collect();
        matches!(start.as_str(), "[]" | "{}" | "null")
    }

    /// What the journal keeps: of the headers, only those that the tool reads.
    pub(crate) fn store(&self) -> StoredAnswer {
        let Reply { received, call, format, .. } = &self.reply;
        let names = call.read_headers.iter().copied().filter(|name| !name.eq_ignore_ascii_case(CONTENT_TYPE.as_str()));
        let header = |name: &str| Some((name.to_owned(), received.header(name)?));
        StoredAnswer {
            status: received.status.as_u16(),
            headers: names.chain([CONTENT_TYPE.as_str()]).filter_map(header).collect(),
            body: if call.has_value && !self.absent { BASE64_STANDARD.encode(&received.body) } else { String::new() },
            observed_at: received.observed_at,
            xmlrpc: *format == Format::XmlRpc,
            absent: self.absent,
            recovered: self.recovered,
        }
    }

    /// Says which call's reply could not be used, and keeps that reply out of the cache.
    pub(super) fn unusable(&self, error: Error) -> Error {
        self.reply.received.spoil();
        error.with_cause(format_args!("call {}", self.reply.call.name))
    }
}

/// What `status`, `header` and `observed_at` say of a reply.
#[derive(Clone, Debug)]
pub struct Facts(Arc<Received>);

impl Facts {
    pub fn status(&self) -> i64 {
        self.0.status.as_u16().into()
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.0.header(name)
    }

    /// When the reply came, which for one from the cache is before this call.
    pub fn observed_at(&self) -> Timestamp {
        self.0.observed_at
    }
}

/// An answer as the journal keeps it. The default is a success with no body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredAnswer {
    status: u16,
    headers: Vec<(String, String)>,
    /// In base64, since it may be in any charset.
    body: String,
    observed_at: Timestamp,
    xmlrpc: bool,
    absent: bool,
    pub recovered: bool,
}

impl Default for StoredAnswer {
    fn default() -> Self {
        let (headers, body, observed_at) = (Vec::new(), String::new(), Timestamp::now());
        Self { status: 200, headers, body, observed_at, xmlrpc: false, absent: false, recovered: false }
    }
}

impl Context {
    /// The answer that was stored. `call` is the one that got it: for a recovered one, the `recover`.
    pub(crate) fn restore(&self, call: &'static Call, stored: StoredAnswer) -> Answer {
        let header =
            |(name, value): (String, String)| Some((name.parse::<http::HeaderName>().ok()?, value.parse().ok()?));
        let received = Received {
            status: StatusCode::from_u16(stored.status).unwrap_or_default(),
            headers: stored.headers.into_iter().filter_map(header).collect(),
            // A damaged body is read as an empty one, which no type fits.
            body: BASE64_STANDARD.decode(stored.body).unwrap_or_default().into(),
            target: Bytes::new(),
            observed_at: stored.observed_at,
            spoiled: AtomicBool::new(false),
        };
        let format = if stored.xmlrpc { Format::XmlRpc } else { call.format };
        let reply = Reply { received: received.into(), call, format, dialect: &self.site(call).settings.dialect };
        Answer { reply, absent: stored.absent, recovered: stored.recovered, is_proof: false }
    }
}
