//! The keys of a scenario file. Doc comments here are what an editor shows.

use std::fmt::Write;

use schemars::json_schema;

use super::{Route, Routes};
use crate::diagnostic::Diagnostic;
use crate::section::{At, FromNode, Many, Named, Period, expected, items};
use crate::source::Text;
use crate::yaml::{Node, Value};
use crate::{schema_of, section, words};

section! {
    /// A file of scenarios.
    pub struct Suite {} optional {
        /// What every scenario of this file starts with.
        defaults: Defaults,
        /// Each starts with new servers and a new journal.
        scenarios: Many<Scenario>,
    }
}

section! {
    pub struct Defaults {} optional {
        /// Variables for the server. Upstream URLs are set to the mock, and the rest get stand-ins if left out.
        env: Named<Text>,
        /// The claims of the caller's token, such as `sub` and `scope`.
        caller: Object,
        /// The legacy API's replies, by route. `--mock` serves these.
        upstream: Routes,
        /// Text that no answer may contain.
        never: Many<Text>,
    }
}

section! {
    pub struct Scenario {
        /// What it shows.
        name: Text,
        /// Calls, made in order.
        steps: Many<Step>,
    } optional {
        /// Variables for the server, beside those of `defaults`.
        env: Named<Text>,
        /// The claims of the caller's token; null for no caller.
        caller: Object,
        /// Replies by route, beside those of `defaults`. A request with no route fails the scenario.
        upstream: Routes,
        /// Text that no answer may contain.
        never: Many<Text>,
        /// What the legacy API must have been sent, by the end.
        sent: Many<Sent>,
    }
}

section! {
    pub struct Step {
        /// The tool.
        call: Text,
    } optional {
        /// Its arguments. `$last.a.b` is a value of the previous result.
        with: Object,
        /// Fields that the result must have. Lists and plain values must match exactly.
        result: Object,
        /// Fields that the error must have, such as `code`.
        error: Object,
        /// Text that the answer must contain.
        says: Many<Text>,
        /// Text that the server's log must contain.
        logs: Many<Text>,
        /// How long the call may take.
        within: At<Period>,
        /// The claims of the caller's token, for this step; null for no caller.
        caller: Object,
        /// Replies by route, from this step on.
        upstream: Routes,
        /// A pause before the step.
        wait: Period,
        /// The person's answer to each question. Without it, the client cannot ask.
        confirm: Decision,
        /// For each question that the person must be asked, text in it.
        asks: At<Many<Text>>,
        /// That many identical calls at once.
        together: At<u32>,
        /// The calls are spread over that many servers with one journal.
        replicas: At<u32>,
        /// Kill the servers before the step.
        restart: bool,
        /// Kill the servers once this route is requested.
        kill_at: Route,
        /// Cancel the call once this route is requested.
        cancel_at: Route,
    }
}

words! {
    pub enum Decision {
        Accept = "accept",
        Decline = "decline",
    }
}

section! {
    /// What every request to one route must have had.
    pub struct Sent {
        /// The route.
        request: Route,
    } optional {
        /// How often it was requested; at least once by default.
        times: At<u32>,
        /// The value or values of each parameter; null if it must not be sent.
        query: Named<Many<Text>>,
        /// The same for a form body.
        form: Named<Many<Text>>,
        /// The same for headers.
        headers: Named<Many<Text>>,
        /// The path's segments, decoded.
        segments: At<Many<Text>>,
        /// The whole JSON body.
        json: Json,
        /// Text in the body.
        contains: Many<Text>,
        /// How the body is encoded; UTF-8 by default.
        charset: Charset,
        /// A header that had one and the same value in all of them.
        same_header: Text,
    }
}

impl Suite {
    pub fn scenarios(&self) -> &[Scenario] {
        items(&self.scenarios)
    }

    /// The routes that a scenario starts with. Of two for one request, the later counts.
    pub fn routes<'a>(&'a self, scenario: &'a Scenario) -> impl Iterator<Item = &'a Routes> {
        self.defaults.iter().flat_map(|defaults| &defaults.upstream).chain(&scenario.upstream)
    }

    /// The claims of a step's caller, if it has one.
    pub fn caller<'a>(&'a self, scenario: &'a Scenario, step: &'a Step) -> Option<&'a Json> {
        let of_defaults = self.defaults.as_ref().and_then(|defaults| defaults.caller.as_ref());
        let Object(claims) = step.caller.as_ref().or(scenario.caller.as_ref()).or(of_defaults)?;
        Some(claims).filter(|claims| !claims.0.is_null())
    }
}

impl Step {
    /// The code of the error that it expects, if it names one.
    pub fn error_code(&self) -> Option<&str> {
        self.error.as_ref()?.get("code")?.as_str()
    }

    /// The route at which the call is broken off, so that it has no answer.
    pub fn interrupted_at(&self) -> Option<&Route> {
        self.kill_at.as_ref().or(self.cancel_at.as_ref())
    }
}

/// Any YAML value, read as JSON would be.
#[derive(Clone, Debug)]
pub struct Json(pub Node);

impl Json {
    /// As JSON text, with each number spelled as it is written.
    pub fn text(&self) -> String {
        let mut text = String::new();
        write_json(&self.0, &mut text);
        text
    }

    pub fn value(&self) -> serde_json::Value {
        serde_json::from_str(&self.text()).unwrap_or_default()
    }
}

fn write_json(node: &Node, out: &mut String) {
    let quoted = |text: &str| serde_json::Value::from(text);
    let _ = match &node.value {
        Value::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                write_json(item, out);
            }
            out.write_char(']')
        }
        Value::Map(entries) => {
            out.push('{');
            for (index, (key, value)) in entries.iter().enumerate() {
                let _ = write!(out, "{}{}:", if index == 0 { "" } else { "," }, quoted(key));
                write_json(value, out);
            }
            out.write_char('}')
        }
        Value::Scalar { .. } if node.is_null() => out.write_str("null"),
        Value::Scalar { text, .. } => match (node.as_bool(), node.as_number()) {
            (Some(boolean), _) => write!(out, "{boolean}"),
            (_, Some(digits)) => out.write_str(digits),
            _ => write!(out, "{}", quoted(text)),
        },
    };
}

impl FromNode for Json {
    fn from_node(node: &Node, _: &mut Vec<Diagnostic>) -> Option<Self> {
        Some(Self(node.clone()))
    }
}
schema_of!(Json, |_| json_schema!({}));

/// A mapping of any values, or null.
#[derive(Clone, Debug)]
pub struct Object(pub Json);

impl Object {
    pub fn entries(&self) -> &[(Text, Node)] {
        self.0.0.as_map().unwrap_or_default()
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.0.0.get(key)
    }
}

impl FromNode for Object {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let fits = node.as_map().is_some() || node.is_null();
        fits.then(|| Self(Json(node.clone()))).or_else(|| expected("a mapping", node, diagnostics))
    }
}
schema_of!(Object, |_| json_schema!({ "type": ["object", "null"] }));

#[derive(Clone, Copy, Debug)]
pub struct Charset(pub &'static encoding_rs::Encoding);

impl FromNode for Charset {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let encoding =
            node.as_str().and_then(|label| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()));
        encoding.map(Self).or_else(|| expected("a charset, such as `windows-1251`", node, diagnostics))
    }
}
schema_of!(Charset, |_| json_schema!({ "type": "string", "examples": ["windows-1251", "iso-8859-1", "utf-16le"] }));
