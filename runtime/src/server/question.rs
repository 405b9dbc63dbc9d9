//! A question to the person, as MCP elicitation has it.

use serde_json::{Value, json};

use super::message::Era;
use crate::control::Asking;

/// What the question is called in `inputRequests` and `inputResponses`.
pub(super) const KEY: &str = "confirm";

/// The parameters of `elicitation/create`. The form has no fields: accepting it is the answer.
pub(super) fn params(question: &str) -> Value {
    json!({"mode": "form", "message": question, "requestedSchema": {"type": "object", "properties": {}}})
}

/// Whether the result of an elicitation says yes. None if it is no such result.
pub(super) fn accepted(result: &Value) -> Option<bool> {
    match result["action"].as_str()? {
        "accept" => Some(true),
        "decline" | "cancel" => Some(false),
        _ => None,
    }
}

/// How a client is asked, given what its request brought back from an earlier question.
pub(super) fn asking(era: Era, can_ask: bool, state: Option<&str>, answer: Option<&Value>) -> Asking<String> {
    match era {
        _ if !can_ask => Asking::Unable,
        Era::Legacy { .. } => Asking::Live,
        Era::Modern => Asking::Deferred { state: state.map(str::to_owned), accepted: answer.and_then(accepted) },
    }
}
