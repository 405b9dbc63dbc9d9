//! One HTTP request, on a connection of its own.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{Request, Response, Uri};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};

pub fn get(url: &str) -> Response<String> {
    send("GET", url, &[], "")
}

/// Calls a tool as a 2025 client would. `headers` are added to those that the protocol asks for.
pub fn call(url: &str, headers: &[(&str, &str)], tool: &str, arguments: &Value) -> Response<String> {
    post(url, headers, "tools/call", &json!({"name": tool, "arguments": arguments}))
}

pub fn post(url: &str, headers: &[(&str, &str)], method: &str, params: &Value) -> Response<String> {
    let usual = [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    send("POST", url, &[&usual, headers].concat(), &message.to_string())
}

/// The `result` of a JSON-RPC reply.
#[track_caller]
pub fn result(reply: &Response<String>) -> Value {
    assert_eq!(reply.status(), 200, "{reply:?}");
    serde_json::from_str::<Value>(reply.body()).unwrap()["result"].take()
}

pub fn send(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Response<String> {
    let url: Uri = url.parse().unwrap();
    let address = url.authority().unwrap().as_str();
    let mut request = Request::builder().method(method).uri(url.path_and_query().unwrap().as_str());
    let host = headers.iter().all(|(name, _)| !name.eq_ignore_ascii_case("host")).then_some(("host", address));
    for (name, value) in headers.iter().copied().chain(host) {
        request = request.header(name, value);
    }
    let request = request.body(Full::new(Bytes::from(body.to_owned()))).unwrap();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let stream = TokioIo::new(tokio::net::TcpStream::connect(address).await.unwrap());
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.unwrap();
        tokio::spawn(connection);
        let (parts, body) = sender.send_request(request).await.unwrap().into_parts();
        Response::from_parts(parts, String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap())
    })
}
