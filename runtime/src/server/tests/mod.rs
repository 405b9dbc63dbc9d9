//! The protocol, on both transports and mounted in rmcp, in every revision.

mod client;
mod http;
mod tools;

use std::time::Duration;

use serde_json::{Value, json};

use self::client::{Client, REVISIONS, WAYS, Way, soon};
use super::message::MODERN;
use crate::{Caller, Code, Facade};

const CALLER: &str = r#"{"sub": "u-1", "scope": "geo", "org": {"region": "north"}}"#;
const FOREVER: u64 = 600_000;

fn code(result: &Value) -> &str {
    result["_meta"]["facade/error"]["error"]["code"].as_str().unwrap_or_default()
}

fn without_correlation_id(response: &Value) -> Value {
    let id = response["result"]["_meta"]["facade/correlation_id"].as_str().unwrap_or("no id");
    serde_json::from_str(&response.to_string().replace(id, "ID")).unwrap()
}

/// Whether every call ends without being cancelled by the server.
async fn runs_dry(facade: &Facade) {
    soon(facade.shut_down(Duration::from_millis(FOREVER))).await;
}

#[tokio::test]
async fn the_lean_path_and_rmcp_give_the_same_answers() {
    let call = |name: &str, arguments: Value| ("tools/call", json!({"name": name, "arguments": arguments}));
    let requests = [
        call("echo", json!({"text": "é\"\\\n\u{1}\u{2028}😀", "count": 9_007_199_254_740_995_i64})),
        call("echo", json!({"text": null, "count": "42"})),
        call("echo", json!({"count": [], "other": 1})),
        call("эхо", json!({"text": "a"})),
        call("refuse", json!({})),
        call("panic", json!({})),
        call("hurry", json!({"ms": FOREVER})),
        call("send", json!({"ms": 0})),
        call("ask", json!({})),
        call("region", json!({})),
        call("missing", json!({})),
        call("echo", json!([1])),
        call("echo", Value::Null),
        ("tools/call", json!({"name": "echo"})),
        ("tools/call", json!({})),
        ("tools/list", json!({})),
    ];
    for revision in REVISIONS {
        let mut answers = Vec::new();
        for way in WAYS {
            let mut client = Client::start(way, revision, &[]).await;
            let mut of_way = Vec::new();
            for (method, params) in &requests {
                let mut answer = without_correlation_id(&client.request(method, params.clone()).await);
                // rmcp's router sorts the list, and has its own words and cache hints.
                if let Some(tools) = answer["result"]["tools"].as_array_mut() {
                    tools.sort_by_key(|tool| tool["name"].to_string());
                    answer = tools.clone().into();
                } else if answer.get("error").is_some() {
                    answer = "a protocol error".into();
                }
                of_way.push(answer);
            }
            answers.push(of_way);
        }
        for (index, request) in requests.iter().enumerate() {
            assert_eq!(answers[0][index], answers[2][index], "stdio, {revision}: {request:?}");
            assert_eq!(answers[1][index], answers[2][index], "HTTP, {revision}: {request:?}");
        }
    }
}

#[tokio::test]
async fn a_result_has_its_summary_its_json_and_its_id() {
    let mut client = Client::start(Way::Stdio, MODERN, &[]).await;
    let response = client.request("tools/call", json!({"name": "echo", "arguments": {"text": "a"}})).await;
    let content =
        json!([{"type": "text", "text": "It \"works\".\n"}, {"type": "text", "text": r#"{"text":"a","count":1}"#}]);
    let meta = json!({"facade/correlation_id": "ID", "io.modelcontextprotocol/serverInfo": {"name": "fixture", "version": "1.2.3"}});
    let expected = json!({"resultType": "complete", "content": content, "structuredContent": {"text": "a", "count": 1},
        "isError": false, "_meta": meta});
    assert_eq!(without_correlation_id(&response)["result"], expected);
}

#[tokio::test]
async fn an_error_is_text_and_meta_and_has_no_structured_content() {
    let mut client = Client::start(Way::Stdio, "2025-06-18", &[]).await;
    let result = &without_correlation_id(&client.request("tools/call", json!({"name": "refuse"})).await)["result"];
    let error = json!({"error": {"code": "rejected", "message": "No \"thanks\".", "stage": "upstream", "effect": "none",
        "next": "fix_input", "details": {"quota": 5}, "correlation_id": "ID"}});
    let expected = json!({"content": [{"type": "text", "text": error.to_string()}], "isError": true,
        "_meta": {"facade/error": error, "facade/correlation_id": "ID"}});
    assert_eq!(result, &expected);

    let panicked = client.call("panic", json!({})).await;
    assert_eq!((code(&panicked), panicked.to_string().contains("secret")), ("internal", false));
    assert_eq!(code(&client.call("hurry", json!({"ms": FOREVER})).await), "unavailable");
    assert_eq!(client.request("tools/call", json!({"name": "missing"})).await["error"]["code"], -32602);
    assert_eq!(client.request("tools/list", json!({"cursor": "x"})).await["error"]["code"], -32602);
}

#[tokio::test]
async fn access_is_checked_before_arguments() {
    let facade = Facade::with_variables(&tools::SPEC, [("FACADE_CALLER", CALLER)]).unwrap();
    let call = async |claims: Option<&str>, arguments| {
        let caller: Option<Caller> = claims.map(|claims| claims.parse().unwrap());
        facade.call_json("region", caller.as_ref(), &arguments).await.map_err(|error| error.code())
    };
    assert_eq!(call(Some(CALLER), json!({})).await, Ok(json!({"id": "u-1", "region": "north"})));
    assert_eq!(call(None, json!({"x": 1})).await, Err(Code::Unauthenticated));
    assert_eq!(call(Some(&CALLER.replace("geo", "other")), json!({"x": 1})).await, Err(Code::Forbidden));
    assert_eq!(call(Some(&CALLER.replace("org", "other")), json!({"x": 1})).await, Err(Code::Forbidden));
    assert_eq!(call(Some(&CALLER.replace("\"north\"", "{\"a\": 1}")), json!({})).await, Err(Code::Forbidden));
    assert_eq!(call(Some(CALLER), json!({"x": 1})).await, Err(Code::InvalidInput));
}

#[tokio::test]
async fn the_caller_of_the_environment_counts_on_stdio_only() {
    for (way, expected) in [(Way::Stdio, ""), (Way::Mounted, ""), (Way::Http, "unauthenticated")] {
        let mut client = Client::start(way, MODERN, &[("FACADE_CALLER", CALLER)]).await;
        assert_eq!(code(&client.call("region", json!({})).await), expected, "{way:?}");
    }
}

#[tokio::test]
async fn progress_comes_before_the_result_and_only_when_asked_for() {
    for (way, revision) in WAYS.into_iter().flat_map(|way| REVISIONS.map(|revision| (way, revision))) {
        let mut client = Client::start(way, revision, &[]).await;
        client.begin(7, "wait", 20).await;
        let response = client.next().await;
        assert_eq!((&response["id"], &response["result"]["structuredContent"]), (&json!(7), &json!({"waited": 20})));
        assert_eq!(client.call("wait", json!({"ms": 1})).await["structuredContent"], json!({"waited": 1}));
    }
}

#[tokio::test]
async fn a_cancelled_call_stops_and_is_not_answered() {
    for (way, revision) in
        [(Way::Stdio, MODERN), (Way::Stdio, "2025-11-25"), (Way::Http, "2025-11-25"), (Way::Mounted, MODERN)]
    {
        let mut client = Client::start(way, revision, &[]).await;
        client.begin(7, "wait", FOREVER).await;
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}})).await;
        runs_dry(&client.facade).await;
        assert_eq!(client.request("tools/list", json!({})).await["id"], 1, "{way:?}, {revision}");
    }
}

#[tokio::test]
async fn a_2025_client_is_asked_in_mid_call() {
    for way in WAYS {
        let mut client = Client::with_capabilities(way, "2025-11-25", &[], json!({"elicitation": {}})).await;
        for (answer, agreed) in [("accept", true), ("decline", false), ("cancel", false)] {
            let question = client.request("tools/call", json!({"name": "ask"})).await;
            assert_eq!(
                (&question["method"], &question["params"]["message"]),
                (&json!("elicitation/create"), &json!("Sure?"))
            );
            client.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": answer}})).await;
            assert_eq!(client.next().await["result"]["structuredContent"], json!({"agreed": agreed}), "{way:?}");
        }
        let question = client.request("tools/call", json!({"name": "ask"})).await;
        client.send(json!({"jsonrpc": "2.0", "id": question["id"], "error": {"code": -1, "message": "no"}})).await;
        assert_eq!(code(&client.next().await["result"]), "not_confirmed", "{way:?}");
    }
}

#[tokio::test]
async fn a_2026_client_is_asked_between_two_calls() {
    for way in WAYS {
        let mut client = Client::with_capabilities(way, MODERN, &[], json!({"elicitation": {"form": {}}})).await;
        let asked = client.call("ask", json!({})).await;
        assert_eq!((&asked["resultType"], &asked["requestState"]), (&json!("input_required"), &json!("s-1")));
        assert_eq!(asked["inputRequests"]["confirm"]["params"]["message"], "Sure?");
        let again = json!({"name": "ask", "requestState": "s-1", "inputResponses": {"confirm": {"action": "accept"}}});
        assert_eq!(client.request("tools/call", again).await["result"]["structuredContent"], json!({"agreed": true}));
    }
}

#[tokio::test]
async fn a_client_without_forms_is_not_asked() {
    for (way, revision) in WAYS.into_iter().flat_map(|way| REVISIONS.map(|revision| (way, revision))) {
        let mut client = Client::with_capabilities(way, revision, &[], json!({"elicitation": {"url": {}}})).await;
        assert_eq!(client.call("ask", json!({})).await["structuredContent"], json!({"agreed": null}));
    }
}

#[tokio::test]
async fn bad_messages_are_refused_and_the_server_goes_on() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let too_large = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"ping","params":{{"a":"{}"}}}}"#, "x".repeat(1 << 20));
    let bad: [(&[u8], i64); 9] = [
        (b"{\"jsonrpc\":", -32700),
        (b"\xff\xfe", -32700),
        (deep.as_bytes(), -32700),
        (b"42", -32600),
        (br#"[{"jsonrpc":"2.0","id":1,"method":"ping"}]"#, -32600),
        (br#"{"jsonrpc":"1.0","id":1,"method":"ping"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":{},"method":"tools/call","params":{"name":"echo"}}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"echo"}}"#, -32600),
        (too_large.as_bytes(), -32600),
    ];
    for way in [Way::Stdio, Way::Http] {
        let mut client = Client::start(way, "2025-11-25", &[("FACADE_MAX_REQUEST", "256KiB")]).await;
        for (bytes, code) in bad {
            client.send_as(&Value::Null, bytes).await;
            assert_eq!(client.next().await["error"]["code"], code, "{way:?}: {:.80}", String::from_utf8_lossy(bytes));
        }
        let nested = format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"echo","arguments":{{"text":{deep}}}}}}}"#
        );
        client.send_as(&Value::Null, nested.as_bytes()).await;
        assert_eq!(code(&client.next().await["result"]), "invalid_input");
        assert_eq!(client.call("echo", json!({})).await["structuredContent"], json!({"count": 1}));
    }
}

#[tokio::test]
async fn every_damaged_request_on_stdio_leaves_the_server_answering() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut client = Client::start(Way::Stdio, MODERN, &[]).await;
    let good = client.message(2, "tools/call", json!({"name": "echo", "arguments": {"text": "a", "count": 2}}));
    for _ in 0..300 {
        let mut bytes = good.to_string().into_bytes();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.choice(b"{}[]\",:\\0-9 nu\xff".iter().copied()).unwrap();
        }
        client.send_as(&good, &bytes).await;
    }
    client.send(client.message(99, "tools/call", json!({"name": "echo"}))).await;
    loop {
        let response = client.next().await;
        assert!(response.get("result").is_some() != response.get("error").is_some(), "{response}");
        if response["id"] == 99 {
            break assert_eq!(response["result"]["structuredContent"], json!({"count": 1}));
        }
    }
}

#[tokio::test]
async fn open_calls_are_answered_after_the_end_of_input() {
    let mut client = Client::with_capabilities(Way::Stdio, "2025-11-25", &[], json!({"elicitation": {}})).await;
    client.request("tools/call", json!({"name": "ask"})).await;
    client.begin(7, "wait", 200).await;
    client.input = None;
    let mut responses = [client.next().await, client.next().await];
    responses.sort_by_key(|response| response["id"].as_i64());
    assert_eq!(code(&responses[0]["result"]), "not_confirmed");
    assert_eq!(responses[1]["result"]["structuredContent"], json!({"waited": 200}));
    soon(client.server).await.unwrap();
}

#[tokio::test]
async fn when_draining_is_over_reads_are_stopped_and_writes_still_end() {
    for way in [Way::Stdio, Way::Http] {
        let mut client = Client::start(way, MODERN, &[("FACADE_DRAIN", "10ms")]).await;
        client.begin(1, "wait", FOREVER).await;
        client.begin(2, "send", 400).await;
        client.alive = None;
        let mut responses = [client.next().await, client.next().await];
        responses.sort_by_key(|response| response["id"].as_i64());
        assert_eq!(code(&responses[0]["result"]), "unavailable", "{way:?}");
        assert_eq!(responses[1]["result"]["structuredContent"], json!({"waited": 400}), "{way:?}");
        soon(client.server).await.unwrap();
    }
}

#[tokio::test]
async fn one_caller_cannot_take_the_calls_of_others() {
    let limits = [("FACADE_CALLER_CALLS", "2"), ("FACADE_MAX_CALLS", "3"), ("FACADE_CALLER", CALLER)];
    let mut client = Client::start(Way::Stdio, MODERN, &limits).await;
    client.begin(2, "wait", FOREVER).await;
    client.begin(3, "wait", FOREVER).await;
    let refused = client.call("echo", json!({})).await;
    assert_eq!(
        (code(&refused), &refused["_meta"]["facade/error"]["error"]["retry_after_ms"]),
        ("rate_limited", &json!(1000))
    );

    let (facade, other) = (client.facade.clone(), CALLER.replace("u-1", "u-2").parse::<Caller>().unwrap());
    let (nothing, forever) = (json!({}), json!({"ms": FOREVER}));
    assert!(facade.call_json("echo", Some(&other), &nothing).await.is_ok());
    let mut third = Box::pin(facade.call_json("wait", Some(&other), &forever));
    assert!(futures_util::poll!(&mut third).is_pending());
    assert_eq!(facade.call_json("echo", None, &nothing).await.unwrap_err().code(), Code::Unavailable);
    drop(third);
    assert!(facade.call_json("echo", None, &nothing).await.is_ok());
}

#[tokio::test]
async fn a_rate_allows_its_burst_to_each_caller_and_says_how_long_to_wait() {
    let facade = Facade::with_variables(&tools::SPEC, [("FACADE_CALLER_RATE", "3/h")]).unwrap();
    for id in ["u-1", "u-2"] {
        let (caller, nothing) = (CALLER.replace("u-1", id).parse::<Caller>().unwrap(), json!({}));
        for _ in 0..3 {
            facade.call_json("echo", Some(&caller), &nothing).await.unwrap();
        }
        let error = facade.call_json("echo", Some(&caller), &nothing).await.unwrap_err();
        assert_eq!((error.code(), error.retry_after().unwrap().as_secs().div_ceil(60)), (Code::RateLimited, 20));
    }
}

#[tokio::test]
async fn a_result_past_the_limit_is_too_large() {
    let facade = Facade::with_variables(&tools::SPEC, [("FACADE_MAX_RESULT", "100")]).unwrap();
    assert!(facade.call_json("echo", None, &json!({"text": "x".repeat(50)})).await.is_ok());
    assert_eq!(
        facade.call_json("echo", None, &json!({"text": "x".repeat(100)})).await.unwrap_err().code(),
        Code::TooLarge
    );
}
