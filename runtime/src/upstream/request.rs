//! A request as a handler builds it. Nothing is encoded, and so nothing can fail, until it is sent.

use std::time::Duration;

use crate::read::Format;
use crate::value::Sent;
use crate::{Code, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

impl From<Method> for http::Method {
    fn from(method: Method) -> Self {
        match method {
            Method::Get => Self::GET,
            Method::Post => Self::POST,
            Method::Put => Self::PUT,
            Method::Patch => Self::PATCH,
            Method::Delete => Self::DELETE,
        }
    }
}

/// What is the same in every request of one of the spec's calls.
#[derive(Debug)]
pub struct Call {
    pub(crate) name: &'static str,
    /// An index into the spec's upstreams.
    pub(crate) upstream: usize,
    pub(super) method: Method,
    pub(super) format: Format,
    pub(super) delimiter: Option<u8>,
    pub(crate) has_value: bool,
    pub(super) first_page: bool,
    pub(super) read_headers: &'static [&'static str],
    pub(super) cache: Option<Duration>,
    pub(super) shared: bool,
}

impl Call {
    pub const fn new(name: &'static str, upstream: usize, method: Method) -> Self {
        Self {
            name,
            upstream,
            method,
            format: Format::Json,
            delimiter: None,
            has_value: true,
            first_page: false,
            read_headers: &[],
            cache: None,
            shared: false,
        }
    }

    /// The format of the reply.
    pub const fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// What stands between the cells of a CSV reply.
    pub const fn delimiter(self, delimiter: u8) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// The reply has no type, so a 2xx is ok only if its body is empty or parses.
    pub const fn no_value(self) -> Self {
        Self { has_value: false, ..self }
    }

    /// The first page is all that is wanted, so a next `Link` is no fault.
    pub const fn first_page(self) -> Self {
        Self { first_page: true, ..self }
    }

    /// The headers that the tool reads, which the journal therefore keeps.
    pub const fn reads_headers(self, read_headers: &'static [&'static str]) -> Self {
        Self { read_headers, ..self }
    }

    /// How long a reply may be used again.
    pub const fn cache(self, time: Duration) -> Self {
        Self { cache: Some(time), ..self }
    }

    /// Identical requests in one call of the tool are sent once.
    pub const fn shared(self) -> Self {
        Self { shared: true, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum BodyKind {
    Json,
    Form,
    Text,
    Xml,
    /// With the method's name.
    XmlRpc(&'static str),
}

/// One request of a call.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    pub(super) call: &'static Call,
    pub(super) path: Sent,
    pub(super) query: Vec<(&'static str, Sent)>,
    pub(super) headers: Vec<(&'static str, Sent)>,
    pub(super) body: Option<(BodyKind, Sent)>,
}

impl Request {
    /// The author's own text in `path` is percent-encoded already.
    pub fn new(call: &'static Call, path: Sent) -> Self {
        Self { call, path, query: Vec::new(), headers: Vec::new(), body: None }
    }

    pub fn query(mut self, name: &'static str, value: Sent) -> Self {
        self.query.push((name, value));
        self
    }

    pub fn header(mut self, name: &'static str, value: Sent) -> Self {
        self.headers.push((name, value));
        self
    }

    pub fn json(self, body: Sent) -> Self {
        self.body(BodyKind::Json, body)
    }

    pub fn form(self, body: Sent) -> Self {
        self.body(BodyKind::Form, body)
    }

    pub fn text(self, body: Sent) -> Self {
        self.body(BodyKind::Text, body)
    }

    pub fn xml(self, body: Sent) -> Self {
        self.body(BodyKind::Xml, body)
    }

    pub fn xmlrpc(self, method: &'static str, params: Sent) -> Self {
        self.body(BodyKind::XmlRpc(method), params)
    }

    /// An empty list leaves no key in a query, and `DELETE /orders` is no way to delete none of them.
    pub(crate) fn refuse_empty_filter(&self) -> Result<()> {
        if self.query.iter().any(|(_, value)| matches!(value.bare().0, Sent::List(items) if items.is_empty())) {
            let message = "A list that this write needs is empty, so it was not sent. Give at least one item.";
            return Err(Error::new(Code::InvalidInput, message));
        }
        Ok(())
    }

    pub(crate) fn call(&self) -> &'static Call {
        self.call
    }

    fn body(self, kind: BodyKind, body: Sent) -> Self {
        Self { body: Some((kind, body)), ..self }
    }
}
