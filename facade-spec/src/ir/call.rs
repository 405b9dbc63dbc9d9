//! Calls to a legacy API.

use std::time::Duration;

use super::{DeclaredError, Expr, VariableId};
use crate::source::{Span, Text};
use crate::types::{Declared, Type};
use crate::words;

#[derive(Clone, Debug)]
pub struct Call {
    /// A `boolean`. The call is skipped, and is none, unless it holds.
    pub when: Option<Expr>,
    pub exchange: Exchange,
    pub mode: Mode,
    /// `on_failure: partial`, or it rests on a call that is.
    pub partial: bool,
}

impl Call {
    pub fn is_write(&self) -> bool {
        matches!(self.mode, Mode::Write(_))
    }

    pub fn recover(&self) -> Option<&Recover> {
        match &self.mode {
            Mode::Write(write) => write.recover.as_deref(),
            _ => None,
        }
    }

    /// Its own exchange, and that of its `recover`.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        [&self.exchange].into_iter().chain(self.recover().map(|recover| &recover.exchange))
    }

    pub fn expressions(&self) -> Vec<&Expr> {
        let mut all: Vec<_> = self.when.iter().chain(self.exchanges().flat_map(Exchange::expressions)).collect();
        match &self.mode {
            Mode::Read => {}
            Mode::Poll(poll) => all.push(&poll.until),
            Mode::Pages(pages) => all.extend([&pages.items].into_iter().chain(&pages.next).chain(&pages.total)),
            Mode::Write(_) => all.extend(self.recover().and_then(|recover| recover.found.as_ref())),
        }
        all
    }
}

/// One request, and how its reply is judged and read.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub request: Request,
    pub format: Format,
    pub delimiter: Option<u8>,
    /// [`Type::Opaque`] if the call has no value.
    pub returns: Declared,
    /// The call's own, then the upstream's.
    pub outcomes: Vec<Outcome>,
    /// `body` as the outcomes see it: one variable, and a second for its fields if errors are records and replies not.
    pub lenient_bodies: Vec<VariableId>,
    /// `body` as `until`, `pages` and `found` see it, of the type `returns`.
    pub body: VariableId,
    /// `pages: false`.
    pub first_page: bool,
    pub cache: Option<Duration>,
}

impl Exchange {
    pub fn may_be_absent(&self) -> bool {
        self.outcomes.iter().any(|outcome| matches!(outcome.is, Verdict::Absent))
    }

    pub fn has_value(&self) -> bool {
        self.returns.ty != Type::Opaque
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.request.expressions().chain(self.outcomes.iter().flat_map(Outcome::expressions))
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    /// An index into the spec's upstreams.
    pub upstream: usize,
    pub method: Method,
    /// As written, such as `/orders/{{ order_id }}`.
    pub written_path: Text,
    /// A template whose text is percent-encoded.
    pub path: Expr,
    /// A value has its own type, or is [`Type::Sent`] if it is text with values in it, or a tree. None is not sent.
    pub query: Vec<(Text, Expr)>,
    pub headers: Vec<(Text, Expr)>,
    pub body: Option<Body>,
}

impl Request {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let pairs = self.query.iter().chain(&self.headers).map(|(_, value)| value);
        [&self.path].into_iter().chain(pairs).chain(self.body.iter().map(|body| &body.value))
    }
}

#[derive(Clone, Debug)]
pub struct Body {
    pub kind: BodyKind,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BodyKind {
    Json,
    Form,
    Text,
    Xml,
    /// The method's name. The value is the list of its parameters.
    XmlRpc(String),
}

words! {
    pub enum Method {
        Get = "get",
        Post = "post",
        Put = "put",
        Patch = "patch",
        Delete = "delete",
    }
}

words! {
    /// The format of a reply.
    pub enum Format {
        Json = "json",
        /// Read from inside the root element, by local names, with attributes as `@name` and mixed text as `#text`.
        Xml = "xml",
        /// With a header row.
        Csv = "csv",
        /// The whole body as one string.
        Text = "text",
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub span: Span,
    /// Empty for any status.
    pub statuses: Vec<u16>,
    /// As written, and as a `boolean` in which none has been made false.
    pub when: Option<(Text, Expr)>,
    pub is: Verdict,
}

impl Outcome {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let error = match &self.is {
            Verdict::Error(error) => Some(error),
            Verdict::Ok | Verdict::Absent => None,
        };
        self.when.iter().map(|(_, when)| when).chain(error.into_iter().flat_map(DeclaredError::expressions))
    }
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "most are the large one")]
pub enum Verdict {
    Ok,
    Absent,
    Error(DeclaredError),
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one for each call")]
pub enum Mode {
    Read,
    Poll(Poll),
    Pages(Box<Pages>),
    Write(Write),
}

#[derive(Clone, Debug)]
pub struct Poll {
    /// A `boolean`; none has been made false.
    pub until: Expr,
    pub every: Duration,
    pub limit: Duration,
}

words! {
    /// What moves from one page to the next.
    pub enum PageBy {
        /// The number of items read so far.
        Offset = "offset",
        /// The page's number.
        Number = "number",
        /// A token from the last page, which `next` picks.
        Token = "token",
        /// A link from the last page, which `next` picks, or else the `Link` header.
        Link = "link",
    }
}

#[derive(Clone, Debug)]
pub struct Pages {
    pub by: PageBy,
    pub param: Option<Text>,
    /// `param` is a key of the body, and not of the query.
    pub in_body: bool,
    pub items: Expr,
    pub next: Option<Expr>,
    /// An `integer?`.
    pub total: Option<Expr>,
    pub max: u32,
    /// Its only reader is an `each` with a `limit` and no `sort`, which fetches no more pages than it needs.
    pub streamed: bool,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub deduplicated: Option<Duration>,
    pub recover: Option<Box<Recover>>,
}

#[derive(Clone, Debug)]
pub struct Recover {
    pub exchange: Exchange,
    /// Picks the write's reply from `body`; optional. Without it the whole reply is the write's.
    pub found: Option<Expr>,
    pub settle: Option<Duration>,
}
