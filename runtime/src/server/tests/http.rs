//! What only HTTP has: headers, sessions, slow clients, health and draining.

use bytes::Bytes;
use http::{Request, StatusCode};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;

use super::client::{Client, Way, open, soon};
use super::{FOREVER, MODERN, runs_dry};

async fn get(client: &Client, path: &str) -> (StatusCode, String) {
    let reply = client.exchange(Request::get(path).body(Bytes::new()).unwrap()).await;
    (reply.status(), String::from_utf8_lossy(reply.body()).into_owned())
}

#[tokio::test]
async fn headers_that_disagree_with_the_body_are_refused() {
    let client = Client::start(Way::Http, MODERN, &[]).await;
    let call = client.message(1, "tools/call", json!({"name": "echo"}));
    let changes = [
        ("mcp-name", Some("refuse"), 400),
        ("mcp-name", None, 400),
        ("mcp-method", Some("tools/list"), 400),
        ("mcp-protocol-version", Some("2025-11-25"), 400),
        ("mcp-protocol-version", None, 400),
        ("accept", Some("application/json"), 406),
        ("accept", Some("Application/JSON;q=0.9, text/event-stream"), 200),
        ("content-type", Some("text/plain"), 415),
        ("content-type", Some("application/json; charset=utf-8"), 200),
        ("origin", Some("http://elsewhere.example"), 403),
    ];
    for (name, value, status) in changes {
        let mut request = client.post(&call);
        request.headers_mut().remove(name);
        request
            .headers_mut()
            .extend(value.map(|value| (name.parse::<http::HeaderName>().unwrap(), value.parse().unwrap())));
        assert_eq!(client.exchange(request).await.status(), status, "{name}: {value:?}");
    }
}

#[tokio::test]
async fn a_client_that_goes_away_cancels_its_call() {
    let client = Client::start(Way::Http, MODERN, &[]).await;
    let params = json!({"name": "wait", "arguments": {"ms": FOREVER}, "_meta": {"progressToken": 1}});
    let reply = open(client.address.unwrap(), client.post(&client.message(1, "tools/call", params))).await;
    assert_eq!(reply.headers()["content-type"], "text/event-stream");
    drop(reply);
    runs_dry(&client.facade).await;
}

#[tokio::test]
async fn a_session_works_on_any_replica() {
    let first = Client::start(Way::Http, "2025-11-25", &[]).await;
    let mut second = Client::start(Way::Http, "2025-11-25", &[]).await;
    assert_ne!(first.session, second.session);
    second.session = first.session;
    assert_eq!(second.call("echo", json!({})).await["structuredContent"], json!({"count": 1}));
}

#[tokio::test]
async fn another_session_can_neither_answer_a_question_nor_cancel_a_call() {
    let mut client = Client::with_capabilities(Way::Http, "2025-11-25", &[], json!({"elicitation": {}})).await;
    let question = client.request("tools/call", json!({"name": "ask"})).await;
    let answer = |action: &str| json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": action}});
    let own = client.session.replace("other.ask".parse().unwrap());
    assert_eq!(client.exchange(client.post(&answer("accept"))).await.status(), 400);
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    assert_eq!(client.exchange(client.post(&cancel)).await.status(), 202);
    client.session = own;
    client.send(answer("decline")).await;
    assert_eq!(client.next().await["result"]["structuredContent"], json!({"agreed": false}));
}

#[tokio::test]
async fn slow_clients_are_cut_off_and_slow_calls_are_not() {
    let mut client =
        Client::start(Way::Http, MODERN, &[("FACADE_CLIENT_TIMEOUT", "1s"), ("FACADE_IDLE_TIMEOUT", "1s")]).await;
    let (address, head) = (client.address.unwrap(), "POST /mcp HTTP/1.1\r\nHost: localhost\r\n");
    let stall = async |start: String| {
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(start.as_bytes()).await.unwrap();
        soon(stream.read_to_end(&mut Vec::new())).await.unwrap()
    };
    let (silent, in_headers, in_body, idle, slow_call) = tokio::join!(
        stall(String::new()),
        stall(head.to_owned()),
        stall(format!("{head}Content-Length: 100\r\n\r\n{{")),
        stall("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n".to_owned()),
        client.call("wait", json!({"ms": 2500})),
    );
    assert_eq!((silent, in_headers, in_body, idle > 0), (0, 0, 0, true));
    assert_eq!(slow_call["structuredContent"], json!({"waited": 2500}));
}

#[tokio::test]
async fn a_body_without_a_length_is_limited_too() {
    let client = Client::start(Way::Http, MODERN, &[("FACADE_MAX_REQUEST", "1KiB")]).await;
    let mut stream = TcpStream::connect(client.address.unwrap()).await.unwrap();
    let head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n";
    stream.write_all(format!("{head}800\r\n{}\r\n", " ".repeat(0x800)).as_bytes()).await.unwrap();
    let mut status = [0; 12];
    soon(stream.read_exact(&mut status)).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[tokio::test]
async fn a_draining_server_is_healthy_but_not_ready_and_still_answers() {
    let mut client = Client::start(Way::Http, MODERN, &[("FACADE_DRAIN_DELAY", "1h")]).await;
    assert_eq!(get(&client, "/readyz").await, (StatusCode::OK, "ready\n".to_owned()));
    assert_eq!((get(&client, "/other").await.0.as_u16(), get(&client, "/mcp").await.0.as_u16()), (404, 405));
    client.alive = None;
    assert_eq!(get(&client, "/healthz").await.0, 200);
    assert_eq!(get(&client, "/readyz").await, (StatusCode::SERVICE_UNAVAILABLE, "draining\n".to_owned()));
    let reply = client.exchange(client.post(&client.message(1, "tools/call", json!({"name": "echo"})))).await;
    assert_eq!(reply.headers()["connection"], "close");
    assert_eq!(serde_json::from_slice::<Value>(reply.body()).unwrap()["result"]["isError"], false);
    assert!(get(&client, "/metrics").await.1.contains(r#"tool="echo""#));
}

#[tokio::test]
async fn metrics_can_be_kept_off_the_public_address() {
    let client = Client::start(Way::Http, MODERN, &[("FACADE_METRICS", "0")]).await;
    assert_eq!(get(&client, "/metrics").await.0, 404);
}
