//! What the mock answers.

use std::time::Duration;

use schemars::json_schema;

use super::{Charset, Json, Route};
use crate::diagnostic::{Code, Diagnostic};
use crate::section::{At, FromNode, Many, Named, Period, entries};
use crate::source::Text;
use crate::yaml::{Node, Value};
use crate::{schema_of, section, words};

const LARGEST_BODY: usize = 256 << 20;

section! {
    /// A reply of the legacy API. In its headers and body, `$upstream` is the mock's URL and `$elsewhere` another origin.
    pub struct ReplyKeys {} optional {
        /// 200 by default.
        status: At<u32>,
        /// `Content-Type` is `application/json` by default. A list repeats its header.
        headers: Named<Many<Text>>,
        /// The body, as JSON.
        json: Json,
        /// The body, as it is written.
        text: Text,
        /// How the body is encoded; UTF-8 by default.
        charset: At<Charset>,
        /// Compress the body.
        gzip: bool,
        /// Send the body that many times over.
        repeat: At<u32>,
        /// Hold the reply back for so long.
        delay: Period,
        /// How the connection fails.
        fault: Fault,
    }
}

words! {
    pub enum Fault {
        /// The connection is reset after the request is read.
        Reset = "reset",
        /// No reply comes.
        Hang = "hang",
        /// The connection ends in the middle of the body.
        Truncate = "truncate",
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub charset: &'static encoding_rs::Encoding,
    pub gzip: bool,
    pub repeat: usize,
    pub delay: Duration,
    pub fault: Option<Fault>,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<String>) -> Self {
        let (headers, body, charset) = (Vec::new(), body.into(), encoding_rs::UTF_8);
        Self { status, headers, body, charset, gzip: false, repeat: 1, delay: Duration::ZERO, fault: None }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

impl FromNode for Reply {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let keys = ReplyKeys::from_node(node, diagnostics)?;
        let mut refuse = |span, message: &str| diagnostics.push(Diagnostic::new(Code::BadValue, span, message));
        if let Some((_, text)) = keys.json.as_ref().zip(keys.text.as_ref()) {
            refuse(text.span, "a reply has `json` or `text`, not both");
        }
        let body = keys.json.as_ref().map(Json::text).or(keys.text.map(|text| text.to_string())).unwrap_or_default();
        let mut reply = Self::new(200, body);
        match keys.status {
            Some(At { value: status @ 200..=599, .. }) => reply.status = status as u16,
            Some(status) => refuse(status.span, "a status is between 200 and 599"),
            None => {}
        }
        for (name, values) in entries(&keys.headers) {
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
                refuse(name.span, "a header's name has only ASCII letters, digits and `-_.`");
            }
            for value in values.as_deref().unwrap_or_default() {
                if value.contains(|character: char| character.is_ascii_control() && character != '\t') {
                    refuse(value.span, "a header cannot hold a line break or another control character");
                }
                reply = reply.header(name, value);
            }
        }
        if let Some(At { value: Charset(charset), span }) = keys.charset {
            if charset.encode(&reply.body).2 {
                refuse(span, &format!("the body has a character that {} lacks", charset.name()));
            }
            reply.charset = charset;
        }
        if let Some(At { value: repeat, span }) = keys.repeat {
            reply.repeat = repeat as usize;
            if reply.body.len().saturating_mul(reply.repeat) > LARGEST_BODY {
                refuse(span, &format!("the body would be larger than {} MiB", LARGEST_BODY >> 20));
            }
        }
        let delay = keys.delay.map_or(Duration::ZERO, |delay| delay.0);
        Some(Self { gzip: keys.gzip.unwrap_or_default(), delay, fault: keys.fault, ..reply })
    }
}

/// For each route its replies, of which the last one repeats.
#[derive(Clone, Debug, Default)]
pub struct Routes(pub Vec<(Route, Vec<Reply>)>);

impl FromNode for Routes {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let mut routes = Vec::new();
        for (key, replies) in Named::<Many<Reply>>::from_node(node, diagnostics)?.0 {
            let written = Node { span: key.span, value: Value::Scalar { text: key.text, plain: false } };
            match Route::from_node(&written, diagnostics).zip(replies) {
                Some((_, replies)) if replies.is_empty() => {
                    let fault = Diagnostic::new(Code::MissingKey, key.span, "this route has no reply");
                    diagnostics.push(fault.hint("`{}` is an empty reply with status 200"));
                }
                Some((route, replies)) => routes.push((route, replies.0)),
                None => {}
            }
        }
        Some(Self(routes))
    }
}
schema_of!(Routes, |generator| json_schema!({
    "type": "object",
    "additionalProperties": generator.subschema_for::<Many<ReplyKeys>>(),
}));
