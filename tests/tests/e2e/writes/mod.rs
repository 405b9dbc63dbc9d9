//! One intent, at most one effect: real servers, both stores, and a ledger that counts.

mod benchmark;
mod confirming;
mod failing_journal;
mod fault_run;
mod operator;
mod repeats;
mod replicas;

use facade_tests::rig::{key_of, to};
use facade_tests::{Answer, Client, http};
use serde_json::{Value, json};

/// Calls a tool that pays.
fn pay(server: &Client, tool: &str, payee: &str) -> Answer {
    server.call(tool, to(payee)).unwrap()
}

/// The `state` that a status tool gives.
#[track_caller]
fn state(server: &Client, tool: &str, payee: &str) -> Value {
    output(server.call(tool, key_of(payee)).unwrap())["state"].take()
}

#[track_caller]
fn output(answer: Answer) -> Value {
    assert!(answer.result().is_object(), "it failed: {}", answer.0);
    answer.result().clone()
}

/// The error, which must have that code and that effect.
#[track_caller]
fn fails(answer: Answer, code: &str, effect: &str) -> Value {
    let error = answer.error();
    assert!(error["code"] == code && error["effect"] == effect, "it is not {code} with effect {effect}: {}", answer.0);
    error.clone()
}

/// Makes one `tools/call` over HTTP, as a 2026 client that can ask the person.
fn post(url: &str, mut params: Value) -> Answer {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
    });
    let tool = params["name"].as_str().unwrap();
    let headers = [("mcp-protocol-version", "2026-07-28"), ("mcp-method", "tools/call"), ("mcp-name", tool)];
    Answer(http::result(&http::post(url, &headers, "tools/call", &params)))
}
