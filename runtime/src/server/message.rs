//! As much of a client's message as the lean path needs, borrowed from its text.
//!
//! The lean path takes only what is plainly right. Whatever does not parse here, or is unusual in any way, is left to
//! rmcp, which knows the protocol's errors and ends in the same dispatch.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::question;
use crate::control::{Asking, Trace};

/// The revision whose requests carry all that the server needs to know.
pub(super) const MODERN: &str = "2026-07-28";

/// Which kind of protocol revision a request is answered in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Era {
    /// A revision that opens with `initialize`, where the client said whether it can ask the person.
    Legacy {
        can_ask: bool,
    },
    Modern,
}

#[derive(Deserialize)]
pub(super) struct Message<'a> {
    jsonrpc: &'a str,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    pub method: Option<&'a str>,
    #[serde(borrow, default, deserialize_with = "object")]
    pub params: Params<'a>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params<'a> {
    #[serde(borrow, default)]
    pub name: Cow<'a, str>,
    #[serde(borrow, default, deserialize_with = "present")]
    arguments: Option<&'a RawValue>,
    #[serde(borrow, rename = "_meta", default, deserialize_with = "object")]
    meta: Meta<'a>,
    #[serde(default, deserialize_with = "present")]
    input_responses: Option<Box<Map<String, Value>>>,
    #[serde(default, deserialize_with = "present")]
    request_state: Option<String>,
    pub cursor: Option<IgnoredAny>,
    /// Of `notifications/cancelled`.
    #[serde(borrow)]
    pub request_id: Option<&'a RawValue>,
    /// Of `initialize`.
    #[serde(default, deserialize_with = "object")]
    pub capabilities: Capabilities,
}

#[derive(Default, Deserialize)]
struct Meta<'a> {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<&'a str>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities", default, deserialize_with = "some_object")]
    capabilities: Option<Capabilities>,
    #[serde(borrow, rename = "progressToken")]
    progress_token: Option<&'a RawValue>,
    traceparent: Option<&'a str>,
    tracestate: Option<&'a str>,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Capabilities {
    elicitation: Option<Modes>,
}

#[derive(Clone, Copy, Deserialize)]
struct Modes {
    form: Option<IgnoredAny>,
    url: Option<IgnoredAny>,
}

impl Capabilities {
    pub fn of(declared: &rmcp::model::ClientCapabilities) -> Self {
        let modes = |declared: &rmcp::model::ElicitationCapability| Modes {
            form: declared.form.as_ref().map(|_| IgnoredAny),
            url: declared.url.as_ref().map(|_| IgnoredAny),
        };
        Self { elicitation: declared.elicitation.as_ref().map(modes) }
    }

    /// A client that names no mode of elicitation has forms.
    pub fn can_ask(self) -> bool {
        self.elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
    }
}

impl<'a> Message<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok().filter(|text| text.trim_ascii_start().starts_with('{'))?;
        serde_json::from_str::<Self>(text).ok().filter(|message| message.jsonrpc == "2.0")
    }

    /// The id, as JSON.
    pub fn id(&self) -> Option<&'a str> {
        self.id.and_then(text_or_integer)
    }

    /// The era of a request, given that of its session, if it has one.
    pub fn era(&self, session: Option<Era>) -> Option<Era> {
        match self.params.meta.version {
            Some(MODERN) => self.params.meta.capabilities.map(|_| Era::Modern),
            Some(_) => None,
            None => session,
        }
    }

    /// The arguments as JSON, if they are an object or left out.
    pub fn arguments(&self) -> Option<&'a str> {
        Some(self.params.arguments.map_or("{}", RawValue::get)).filter(|json| json.starts_with('{'))
    }

    pub fn progress_token(&self) -> Option<&'a str> {
        self.params.meta.progress_token.and_then(text_or_integer)
    }

    pub fn trace(&self) -> Trace {
        Trace::new(self.params.meta.traceparent, self.params.meta.tracestate)
    }

    pub fn asking(&self, era: Era) -> Asking<String> {
        let Params { meta, input_responses, request_state, .. } = &self.params;
        let can_ask = match era {
            Era::Legacy { can_ask } => can_ask,
            Era::Modern => meta.capabilities.is_some_and(Capabilities::can_ask),
        };
        let answer = input_responses.as_ref().and_then(|answers| answers.get(question::KEY));
        question::asking(era, can_ask, request_state.as_deref(), answer)
    }
}

fn text_or_integer(json: &RawValue) -> Option<&str> {
    Some(json.get()).filter(|json| json.starts_with('"') || json.parse::<i64>().is_ok())
}

/// Reads an optional key that may not be null.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

fn some_object<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    object(deserializer).map(Some)
}

/// Reads a struct from an object only. By itself serde would also take an array of its fields.
fn object<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    struct Object<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Object<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map))
        }
    }

    deserializer.deserialize_map(Object(PhantomData))
}
