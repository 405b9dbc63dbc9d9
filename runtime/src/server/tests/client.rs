//! One client for every way into a server, so that each test runs on all of them.

use std::net::SocketAddr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use http::{HeaderValue, Request, Response};
use http_body_util::{BodyExt as _, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use rmcp::handler::server::router::Router;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader, DuplexStream};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use super::tools::SPEC;
use crate::server::message::MODERN;
use crate::server::{Settings, http::Setup, stdio};
use crate::{Env, Facade};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Stdio,
    Http,
    /// rmcp alone, with the tools mounted in its router.
    Mounted,
}

pub const WAYS: [Way; 3] = [Way::Stdio, Way::Http, Way::Mounted];
pub const REVISIONS: [&str; 3] = [MODERN, "2025-11-25", "2025-06-18"];

pub struct Client {
    pub facade: Facade,
    /// Ends when the server has.
    pub server: JoinHandle<()>,
    /// Dropping it is a SIGTERM.
    pub alive: Option<oneshot::Sender<()>>,
    pub input: Option<DuplexStream>,
    pub address: Option<SocketAddr>,
    pub session: Option<HeaderValue>,
    revision: &'static str,
    capabilities: Value,
    inbox: mpsc::UnboundedSender<Value>,
    received: mpsc::UnboundedReceiver<Value>,
}

impl Client {
    pub async fn start(way: Way, revision: &'static str, variables: &[(&str, &str)]) -> Self {
        Self::with_capabilities(way, revision, variables, json!({})).await
    }

    pub async fn with_capabilities(
        way: Way,
        revision: &'static str,
        variables: &[(&str, &str)],
        capabilities: Value,
    ) -> Self {
        let mut env = Env::of(&[&[("FACADE_HTTP", "0")], variables].concat());
        let facade = Facade::start(&SPEC, &mut env).unwrap();
        let settings = Settings::new(&env).unwrap();
        let (alive, stop) = oneshot::channel();
        let stop = async { drop(stop.await) };
        let (inbox, received) = mpsc::unbounded_channel();
        let ((input, theirs), (output, ours)) = (tokio::io::duplex(1 << 16), tokio::io::duplex(1 << 16));
        let mut address = None;
        let server = match way {
            Way::Stdio => tokio::spawn(stdio::serve(facade.clone(), settings, (theirs, output), stop)),
            Way::Http => {
                let bound = Setup::new(&SPEC, &env, settings).unwrap().bind(facade.clone()).unwrap();
                address = Some(bound.address());
                tokio::spawn(bound.serve(stop))
            }
            Way::Mounted => {
                let mut router = Router::new(facade.clone());
                router.tool_router.merge(facade.tool_router());
                tokio::spawn(async {
                    drop(rmcp::serve_server(router, (theirs, output)).await.unwrap().waiting().await)
                })
            }
        };
        let (mut lines, from_lines) = (BufReader::new(ours).lines(), inbox.clone());
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                let _ = from_lines.send(serde_json::from_str(&line).unwrap());
            }
        });
        let (alive, input) = (Some(alive), Some(input));
        let mut client =
            Self { facade, server, alive, input, address, session: None, revision, capabilities, inbox, received };
        if revision != MODERN {
            client.initialize().await;
        }
        client
    }

    async fn initialize(&mut self) {
        let info = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": self.revision, "capabilities": self.capabilities, "clientInfo": info});
        let hello = self.message(0, "initialize", hello);
        let answer = if self.address.is_some() {
            let reply = self.exchange(self.post(&hello)).await;
            self.session = reply.headers().get("mcp-session-id").cloned();
            serde_json::from_slice(reply.body()).unwrap()
        } else {
            self.send(hello).await;
            self.next().await
        };
        assert_eq!(answer["result"]["protocolVersion"], self.revision);
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
    }

    pub fn message(&self, id: u64, method: &str, mut params: Value) -> Value {
        if self.revision == MODERN {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
        }
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(self.message(1, method, params)).await;
        self.next().await
    }

    pub async fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": name, "arguments": arguments})).await["result"].take()
    }

    /// Calls a tool that waits, and returns once its progress shows that it does.
    pub async fn begin(&mut self, id: u64, name: &str, ms: u64) {
        let params = json!({"name": name, "arguments": {"ms": ms}, "_meta": {"progressToken": "p"}});
        self.send(self.message(id, "tools/call", params)).await;
        let notice = self.next().await;
        assert_eq!(notice["method"], "notifications/progress", "{notice}");
        assert_eq!(
            (&notice["params"]["progressToken"], notice["params"]["progress"].as_f64()),
            (&json!("p"), Some(1.0))
        );
    }

    pub async fn send(&mut self, message: Value) {
        self.send_as(&message, message.to_string().as_bytes()).await;
    }

    /// Sends `bytes` with the headers that `message` would have.
    pub async fn send_as(&mut self, message: &Value, bytes: &[u8]) {
        let Some(address) = self.address else {
            return self.input.as_mut().unwrap().write_all(&[bytes, b"\r\n"].concat()).await.unwrap();
        };
        let (request, inbox) = (self.post(message).map(|_| Bytes::copy_from_slice(bytes)), self.inbox.clone());
        tokio::spawn(async move {
            let mut body = open(address, request).await.into_body();
            while let Some(Ok(frame)) = body.frame().await {
                let data = frame.into_data().unwrap();
                let _ = inbox.send(serde_json::from_slice(data.strip_prefix(b"data: ").unwrap_or(&data)).unwrap());
            }
        });
    }

    pub async fn next(&mut self) -> Value {
        soon(self.received.recv()).await.unwrap()
    }

    pub fn post(&self, message: &Value) -> Request<Bytes> {
        let mut request = Request::post("/mcp")
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", self.revision);
        let encoded = |name: &str| format!("=?base64?{}?=", BASE64_STANDARD.encode(name));
        let name = message["params"]["name"]
            .as_str()
            .map(|name| if name.is_ascii() { name.to_owned() } else { encoded(name) });
        let mirrored = [("mcp-method", message["method"].as_str()), ("mcp-name", name.as_deref())];
        for (header, value) in mirrored.into_iter().filter(|_| self.revision == MODERN) {
            request = value.into_iter().fold(request, |request, value| request.header(header, value));
        }
        request = self.session.iter().fold(request, |request, session| request.header("mcp-session-id", session));
        request.body(message.to_string().into()).unwrap()
    }

    pub async fn exchange(&self, request: Request<Bytes>) -> Response<Bytes> {
        let (parts, body) = open(self.address.unwrap(), request).await.into_parts();
        Response::from_parts(parts, body.collect().await.unwrap().to_bytes())
    }
}

/// Sends a request on a connection of its own, which closes when the reply is dropped.
pub async fn open(address: SocketAddr, mut request: Request<Bytes>) -> Response<Incoming> {
    let stream = TokioIo::new(TcpStream::connect(address).await.unwrap());
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.unwrap();
    tokio::spawn(connection);
    request.headers_mut().entry("host").or_insert(address.to_string().parse().unwrap());
    soon(sender.send_request(request.map(Full::new))).await.unwrap()
}

/// Fails a test that would hang.
pub async fn soon<T>(work: impl IntoFuture<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(30), work).await.expect("it did not end")
}
