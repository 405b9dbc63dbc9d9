//! A small MCP client (2025-11-25) for a server on stdio. Unlike a full one, it shows what the server really sent.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use serde_json::{Value, json};

use crate::Result;
use crate::parallel::{locked, until};

/// How long the server has for what is not a tool call.
const PATIENCE: Duration = Duration::from_secs(60);

/// Gives the person's answer to a question.
pub type Ask = Box<dyn Fn(&str) -> bool + Send>;
/// Takes the message of a progress notification.
pub type Tell = Box<dyn Fn(&str) + Send>;

#[derive(Default)]
pub struct Hooks {
    /// Without it, the client cannot ask.
    pub ask: Option<Ask>,
    pub progress: Option<Tell>,
}

/// A running server. Dropping it kills the server.
pub struct Client {
    server: Mutex<Child>,
    shared: Arc<Shared>,
    log_reader: Mutex<Option<JoinHandle<()>>>,
    next_id: AtomicU64,
    wants_progress: bool,
}

struct Shared {
    stdin: Mutex<Option<ChildStdin>>,
    /// `None` once the server's output has ended.
    waiting: Mutex<Option<HashMap<u64, mpsc::Sender<Value>>>>,
    log: Mutex<String>,
    /// The first line on stdout that was not JSON.
    noise: Mutex<Option<String>>,
}

/// A request that has been sent.
pub struct Pending<'a> {
    client: &'a Client,
    id: u64,
    reply: mpsc::Receiver<Value>,
}

/// The result of `tools/call`.
#[derive(Clone, Debug)]
pub struct Answer(pub Value);

impl Client {
    pub fn start(server: Command) -> Result<Self> {
        Self::start_with(server, Hooks::default())
    }

    pub fn start_with(mut server: Command, hooks: Hooks) -> Result<Self> {
        let started = server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = started.with_context(|| format!("cannot start {}", server.get_program().display()))?;
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("the server has no pipes")?;
        let shared = Arc::new(Shared {
            stdin: Mutex::new(child.stdin.take()),
            waiting: Mutex::new(Some(HashMap::new())),
            log: Mutex::default(),
            noise: Mutex::default(),
        });
        let capabilities = if hooks.ask.is_some() { json!({ "elicitation": { "form": {} } }) } else { json!({}) };
        let wants_progress = hooks.progress.is_some();
        let (reading, logging) = (shared.clone(), shared.clone());
        thread::spawn(move || reading.read(stdout, &hooks));
        let log_reader = thread::spawn(move || lines(stderr).for_each(|line| *locked(&logging.log) += &(line + "\n")));
        let (server, log_reader) = (Mutex::new(child), Mutex::new(Some(log_reader)));
        let client = Self { server, shared, log_reader, next_id: AtomicU64::new(1), wants_progress };

        let about = json!({ "name": "facade", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": about });
        client.request("initialize", hello).wait(PATIENCE)?;
        client.shared.send(json!({ "method": "notifications/initialized" }));
        Ok(client)
    }

    /// What `tools/list` gives.
    pub fn tools(&self) -> Result<Vec<Value>> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.request("tools/list", params).wait(PATIENCE)?;
            tools.extend(page["tools"].as_array().into_iter().flatten().cloned());
            let Some(cursor) = page["nextCursor"].as_str() else { return Ok(tools) };
            params = json!({ "cursor": cursor });
        }
    }

    /// Calls a tool, and waits for as long as it takes.
    pub fn call(&self, tool: &str, arguments: Value) -> Result<Answer> {
        self.begin(tool, arguments).answer(Duration::MAX)
    }

    pub fn begin(&self, tool: &str, arguments: Value) -> Pending<'_> {
        let mut params = json!({ "name": tool, "arguments": arguments });
        if self.wants_progress {
            params["_meta"] = json!({ "progressToken": self.next_id.fetch_add(1, Ordering::Relaxed) });
        }
        self.request("tools/call", params)
    }

    pub fn request(&self, method: &str, params: Value) -> Pending<'_> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, reply) = mpsc::channel();
        if let Some(waiting) = locked(&self.shared.waiting).as_mut() {
            waiting.insert(id, sender);
        }
        self.shared.send(json!({ "id": id, "method": method, "params": params }));
        Pending { client: self, id, reply }
    }

    /// What the server has written to stderr so far.
    pub fn log(&self) -> String {
        locked(&self.shared.log).clone()
    }

    pub fn process_id(&self) -> u32 {
        locked(&self.server).id()
    }

    /// Ends the server's input, lets it finish what it has begun, and gives its whole log.
    pub fn close(&self) -> String {
        drop(locked(&self.shared.stdin).take());
        let has_ended = || locked(&self.log_reader).as_ref().is_none_or(JoinHandle::is_finished);
        until(PATIENCE, has_ended);
        self.kill()
    }

    /// Kills the server, and gives its whole log.
    pub fn kill(&self) -> String {
        let mut server = locked(&self.server);
        let _ = server.kill();
        let _ = server.wait();
        // A process that the server has started may keep the pipe open, so the reader is not joined.
        if let Some(reader) = locked(&self.log_reader).take() {
            until(Duration::from_secs(1), || reader.is_finished());
        }
        self.log()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Shared {
    /// A server that has gone is noticed by the end of its output.
    fn send(&self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        if let Some(stdin) = locked(&self.stdin).as_mut() {
            let _ = stdin.write_all(format!("{message}\n").as_bytes());
        }
    }

    fn read(&self, stdout: impl Read, hooks: &Hooks) {
        for line in lines(stdout) {
            let Ok(message) = serde_json::from_str::<Value>(&line) else {
                locked(&self.noise).get_or_insert(line);
                continue;
            };
            let text = message["params"]["message"].as_str().unwrap_or_default();
            match message["method"].as_str() {
                Some("elicitation/create") => {
                    let accepted = hooks.ask.as_ref().is_some_and(|ask| ask(text));
                    self.send(json!({ "id": message["id"], "result": decision(accepted, &message["params"]) }));
                }
                Some("notifications/progress") => hooks.progress.iter().for_each(|progress| progress(text)),
                Some("ping") => self.send(json!({ "id": message["id"], "result": {} })),
                Some(_) => {}
                None => {
                    let waiter = message["id"].as_u64().and_then(|id| locked(&self.waiting).as_mut()?.remove(&id));
                    let _ = waiter.map(|waiter| waiter.send(message));
                }
            }
        }
        locked(&self.waiting).take();
    }
}

fn decision(accepted: bool, question: &Value) -> Value {
    let fields = question["requestedSchema"]["properties"].as_object().into_iter().flatten();
    let content: serde_json::Map<_, _> = fields.map(|(name, _)| (name.clone(), json!(true))).collect();
    if accepted { json!({ "action": "accept", "content": content }) } else { json!({ "action": "decline" }) }
}

fn lines(pipe: impl Read) -> impl Iterator<Item = String> {
    BufReader::new(pipe).split(b'\n').map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into_owned())
}

impl Pending<'_> {
    /// The request's result. A protocol error is an `Err`.
    pub fn wait(self, limit: Duration) -> Result<Value> {
        let mut reply = self.reply.recv_timeout(limit).map_err(|error| match error {
            mpsc::RecvTimeoutError::Timeout => anyhow!("the server gave no answer in {limit:?}"),
            mpsc::RecvTimeoutError::Disconnected => anyhow!("the server ended\n{}", self.client.close().trim_end()),
        })?;
        if let Some(line) = &*locked(&self.client.shared.noise) {
            bail!("the server wrote a line to stdout that is not JSON: {line}");
        }
        reply.get_mut("result").map(Value::take).with_context(|| format!("the server refused: {}", reply["error"]))
    }

    pub fn answer(self, limit: Duration) -> Result<Answer> {
        self.wait(limit).map(Answer)
    }

    pub fn cancel(self) {
        self.client.shared.send(json!({ "method": "notifications/cancelled", "params": { "requestId": self.id } }));
    }
}

impl Answer {
    pub fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    /// The `structuredContent` of a success; null for an error.
    pub fn result(&self) -> &Value {
        &self.0["structuredContent"]
    }

    /// The object with `code` and `message`; null for a success.
    pub fn error(&self) -> &Value {
        let repeated = &self.0["_meta"]["facade/error"];
        repeated.get("error").unwrap_or(repeated)
    }

    pub fn texts(&self) -> Vec<&str> {
        self.0["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str()).collect()
    }

    /// Whether any text or key anywhere in it has this text.
    pub fn mentions(&self, text: &str) -> bool {
        let quoted = Value::from(text).to_string();
        self.0.to_string().contains(&quoted[1..quoted.len() - 1])
    }

    /// The sentence before the JSON, if there is one.
    pub fn summary(&self) -> Option<&str> {
        self.texts().split_last()?.1.first().copied()
    }
}
