//! The JSON of results, written around an output that has been serialised already.

use rmcp::model::{ClientJsonRpcMessage, ErrorCode};
use serde::Serialize;
use serde_json::{Value, json};

use super::message::Era;
use super::question;
use crate::dispatch::Outcome;
use crate::error::Signal;
use crate::{Caller, Error, Spec, Success, Tool};

/// For how long a client may keep the list of tools, which changes only with a new build.
pub(super) const LIST_TTL_MS: u64 = 60_000;

/// JSON that is put together from pieces.
pub(super) struct Json(pub Vec<u8>);

impl Json {
    fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        // Writing text and JSON values into memory cannot fail.
        let _ = serde_json::to_writer(&mut self.0, value);
        self
    }

    /// The response to the request `id`, whose result `write` writes.
    fn response(id: &str, room: usize, write: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut json = Self(Vec::with_capacity(room + 512));
        write(json.raw(r#"{"jsonrpc":"2.0","id":"#).raw(id).raw(r#","result":"#));
        json.raw("}");
        json.0
    }

    /// The result of `tools/call`.
    pub fn outcome(&mut self, spec: &Spec, era: Era, outcome: &Outcome) {
        match &outcome.result {
            Ok(success) => self.open(era).success(success),
            Err(error) => match error.signal() {
                Some(Signal::Ask { question, state }) => self.input_required(question, state),
                _ => self.open(era).failure(error),
            },
        };
        self.raw(r#""facade/correlation_id":""#).raw(outcome.correlation_id.as_str()).raw("\"");
        if era == Era::Modern {
            self.raw(",").server_info(spec);
        }
        self.raw("}}");
    }

    fn open(&mut self, era: Era) -> &mut Self {
        self.raw(if era == Era::Modern { r#"{"resultType":"complete","# } else { "{" })
    }

    // Each of the next three stops inside `_meta`.

    fn success(&mut self, success: &Success) -> &mut Self {
        self.raw(r#""content":["#);
        if let Some(summary) = &success.summary {
            self.text_block(summary).raw(",");
        }
        self.text_block(&success.json).raw(r#"],"structuredContent":"#).raw(&success.json);
        self.raw(r#","isError":false,"_meta":{"#)
    }

    fn failure(&mut self, error: &Error) -> &mut Self {
        let shown = json!({"error": error}).to_string();
        self.raw(r#""content":["#).text_block(&shown);
        self.raw(r#"],"isError":true,"_meta":{"facade/error":"#).raw(&shown).raw(",")
    }

    fn input_required(&mut self, question: &str, state: &str) -> &mut Self {
        let requests = json!({question::KEY: {"method": "elicitation/create", "params": question::params(question)}});
        self.raw(r#"{"resultType":"input_required","inputRequests":"#).value(&requests);
        self.raw(r#","requestState":"#).value(state).raw(r#","_meta":{"#)
    }

    fn text_block(&mut self, text: &str) -> &mut Self {
        self.raw(r#"{"type":"text","text":"#).value(text).raw("}")
    }

    fn server_info(&mut self, spec: &Spec) -> &mut Self {
        self.raw(r#""io.modelcontextprotocol/serverInfo":{"name":"#).value(spec.name);
        self.raw(r#","version":"#).value(spec.version).raw("}")
    }
}

/// The response to `tools/call`.
pub(super) fn call(spec: &Spec, id: &str, era: Era, outcome: &Outcome) -> Vec<u8> {
    let output = outcome.result.as_ref().map_or(0, |success| success.json.len());
    Json::response(id, output * 5 / 2, |json| json.outcome(spec, era, outcome))
}

/// The tools that `audience` may call; with none, all of them.
pub(super) fn listed(spec: &Spec, audience: Option<&Caller>) -> impl Iterator<Item = &'static Tool> {
    let may_call = move |tool: &&Tool| audience.is_none_or(|it| tool.scopes.iter().all(|scope| it.has_scope(scope)));
    spec.tools.iter().copied().filter(may_call)
}

/// The response to `tools/list`.
pub(super) fn list(spec: &Spec, id: &str, era: Era, audience: Option<&Caller>) -> Vec<u8> {
    Json::response(id, listed(spec, audience).map(|tool| tool.listing.len() + 1).sum(), |json| {
        json.open(era);
        if era == Era::Modern {
            json.raw(r#""ttlMs":"#).value(&LIST_TTL_MS);
            json.raw(r#","cacheScope":"#).value(if audience.is_some() { "private" } else { "public" }).raw(",");
        }
        json.raw(r#""tools":["#);
        for (index, tool) in listed(spec, audience).enumerate() {
            json.raw(if index == 0 { "" } else { "," }).raw(tool.listing);
        }
        json.raw("]}");
    })
}

/// The message as rmcp wants it, or else the JSON-RPC error that answers it.
pub(super) fn parse_or_refuse(bytes: &[u8]) -> Result<ClientJsonRpcMessage, Vec<u8>> {
    let json: Value = serde_json::from_slice(bytes)
        .map_err(|why| error(&Value::Null, ErrorCode::PARSE_ERROR, &format!("The message is not JSON: {why}.")))?;
    let id = Some(&json["id"]).filter(|id| id.is_string() || id.is_i64());
    // rmcp would take a request with a malformed id for a notification, and never answer.
    let has_bad_id = id.is_none() && json.get("id").is_some() && json.get("method").is_some();
    serde_json::from_slice(bytes).ok().filter(|_| json.is_object() && !has_bad_id).ok_or_else(|| {
        let message = "The message is not one JSON-RPC 2.0 request, notification or response.";
        error(id.unwrap_or(&Value::Null), ErrorCode::INVALID_REQUEST, message)
    })
}

pub(super) fn too_large(limit: usize) -> Vec<u8> {
    error(&Value::Null, ErrorCode::INVALID_REQUEST, &format!("The message is larger than the limit of {limit} bytes."))
}

fn error(id: &Value, code: ErrorCode, message: &str) -> Vec<u8> {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).to_string().into_bytes()
}
