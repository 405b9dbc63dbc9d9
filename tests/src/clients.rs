//! The official MCP clients, steered through the drivers in `tests/clients`. `.ci/setup/clients.sh` installs them.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Map, Value, json};

use crate::{root, tools};

/// An official client, and the protocol era that it speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sdk {
    TypeScript1,
    TypeScript2Legacy,
    TypeScript2,
    Python1,
    Python2Legacy,
    Python2,
}

impl Sdk {
    pub const ALL: [Self; 6] = [
        Self::TypeScript1,
        Self::TypeScript2Legacy,
        Self::TypeScript2,
        Self::Python1,
        Self::Python2Legacy,
        Self::Python2,
    ];

    pub fn protocol_version(self) -> &'static str {
        if matches!(self, Self::TypeScript2 | Self::Python2) { "2026-07-28" } else { "2025-11-25" }
    }

    fn driver(self) -> Command {
        let python = |major: u8| {
            let mut command = Command::new(tools().join(format!("clients/python-{major}/bin/python")));
            command.arg("-B").arg(root().join(format!("tests/clients/python_{major}.py")));
            command
        };
        match self {
            Self::TypeScript1 => node("typescript-1.ts"),
            Self::TypeScript2Legacy | Self::TypeScript2 => node("typescript-2.ts"),
            Self::Python1 => python(1),
            Self::Python2Legacy | Self::Python2 => python(2),
        }
    }
}

/// Runs a script, named from `tests/clients`.
pub fn node(script: &str) -> Command {
    let mut command = Command::new(tools().join("clients/node/bin/node"));
    command.arg(root().join("tests/clients").join(script)).env("NODE_COMPILE_CACHE", tools().join("clients/compiled"));
    command
}

/// How a client reaches a server.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// The client starts this program, with these arguments and variables.
    Stdio(&'a Command),
    Http {
        url: &'a str,
        token: Option<&'a str>,
    },
    /// The client finds the issuer by itself, and signs in as `login`. TypeScript only.
    SignIn {
        url: &'a str,
        login: &'a str,
    },
}

/// A running client. Starting one takes most of a second, so connect it to one server after another.
///
/// Every method panics if the client throws, as it does when a result does not fit the tool's schema.
pub struct Official {
    sdk: Sdk,
    process: Child,
    answers: BufReader<ChildStdout>,
    connected: bool,
    /// Whether the next connection declares that it can ask the person.
    pub can_ask: bool,
    /// Whether the person accepts what they are asked.
    pub accepts: bool,
    /// What the person was asked during the last call.
    pub questions: Vec<String>,
}

impl Official {
    pub fn start(sdk: Sdk) -> Self {
        let process = sdk.driver().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = process.expect("the client should start: run .ci/setup/clients.sh");
        let answers = BufReader::new(process.stdout.take().expect("it is piped"));
        Self { sdk, process, answers, connected: false, can_ask: true, accepts: false, questions: Vec::new() }
    }

    /// Connects and lists the tools, without which some clients do not check results.
    pub fn connect(&mut self, target: Target<'_>) -> Vec<Value> {
        self.disconnect();
        self.connected = true;
        let mut order = match target {
            Target::Stdio(command) => {
                let text = |text: &std::ffi::OsStr| text.to_string_lossy().into_owned();
                let set = command.get_envs().filter_map(|(name, value)| Some((text(name), text(value?).into())));
                let args: Vec<_> = command.get_args().map(text).collect();
                json!({"command": text(command.get_program()), "args": args, "env": set.collect::<Map<_, _>>()})
            }
            Target::Http { url, token } => json!({"url": url, "token": token}),
            Target::SignIn { url, login } => json!({"url": url, "login": login}),
        };
        order["do"] = "connect".into();
        order["legacy"] = (self.sdk.protocol_version() < "2026").into();
        order["can_ask"] = self.can_ask.into();
        assert_eq!(self.expect(&order), self.sdk.protocol_version(), "{:?} on {target:?}", self.sdk);
        self.expect(&json!({"do": "list"}))["tools"].as_array().cloned().expect("a list of tools")
    }

    /// Call it before an HTTP server stops: some clients fail when they cannot end their session.
    pub fn disconnect(&mut self) {
        if std::mem::take(&mut self.connected) {
            self.expect(&json!({"do": "close"}));
        }
    }

    /// The whole result: `content`, and `structuredContent` or `isError`.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.try_call(tool, arguments).unwrap_or_else(|thrown| panic!("{:?} threw at {tool}: {thrown}", self.sdk))
    }

    /// The result, or what the client threw.
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let answer = if self.accepts { "accept" } else { "decline" };
        self.send(&json!({"do": "call", "name": tool, "arguments": arguments, "answer": answer}))
    }

    /// The output of a call that must succeed.
    pub fn output(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments);
        assert!(result["isError"] != true, "{:?} at {tool}: {result}", self.sdk);
        result["structuredContent"].clone()
    }

    /// The error object of a call that must fail.
    pub fn error(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments);
        assert!(result["isError"] == true, "{:?} at {tool}: {result}", self.sdk);
        let text = result["content"][0]["text"].as_str().expect("an error has a text");
        serde_json::from_str::<Value>(text).expect("an error's text is JSON")["error"].take()
    }

    fn expect(&mut self, order: &Value) -> Value {
        self.send(order).unwrap_or_else(|thrown| panic!("{:?} threw at {order}: {thrown}", self.sdk))
    }

    fn send(&mut self, order: &Value) -> Result<Value, String> {
        let orders = self.process.stdin.as_mut().expect("it is piped");
        orders.write_all(format!("{order}\n").as_bytes()).expect("the client should be running");
        let mut line = String::new();
        self.answers.read_line(&mut line).expect("the client should answer");
        let mut answer: Value =
            serde_json::from_str(&line).unwrap_or_else(|_| panic!("{:?} ended at {order}", self.sdk));
        self.questions = serde_json::from_value(answer["questions"].take()).expect("a list of texts");
        match answer["thrown"].as_str() {
            Some(thrown) => Err(thrown.to_owned()),
            None => Ok(answer["value"].take()),
        }
    }
}

impl Drop for Official {
    fn drop(&mut self) {
        // Waiting closes its stdin, at which it closes its connection and ends.
        let _ = self.process.wait();
    }
}

/// A real authorization server, npm's `oidc-provider`. Anyone may register and sign in.
pub struct OidcProvider {
    process: Child,
    pub url: String,
}

impl OidcProvider {
    /// Its tokens carry `claims`, and those of `scopes` that the client asks for.
    pub fn start(claims: &Value, scopes: &[&str]) -> Self {
        let mut command = node("issuer.ts");
        command.arg(claims.to_string()).args(scopes).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().expect("the issuer should start: run .ci/setup/clients.sh");
        let url = BufReader::new(process.stdout.take().expect("it is piped")).lines().next();
        Self { process, url: url.and_then(Result::ok).expect("the issuer should print its URL") }
    }
}

impl Drop for OidcProvider {
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
