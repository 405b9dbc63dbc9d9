//! Requests against a server on loopback that can be told to misbehave.

mod credentials;
mod limits;
mod mock;
mod networks;
mod pages;
mod replies;
mod requests;
mod reuse;

use std::time::Duration;

use serde_json::{Value, json};

use self::mock::{Act, Mock, Seen};
use crate::private as rt;
use crate::private::{Call, Caller, Code, Context, Facade, Method, Request, Result, Setting, StartError, Upstream};

static GET: Call = Call::new("thing", 0, Method::Get);
static POST: Call = Call::new("change", 0, Method::Post).no_value();

/// An upstream at the variable `URL`, with no retries.
const PLAIN: Upstream = Upstream {
    name: "erp",
    url: |env| Ok(rt::sent(&env.get("URL"))),
    sign_in_url: None,
    auth: None,
    headers: &[],
    per_caller: false,
    timeout: Duration::from_secs(20),
    retries: 0,
    max_reply: 1 << 20,
    concurrency: 32,
    rate: None,
    tls: rt::Tls { ca: None, certificate: None, key: None },
    dialect: rt::Dialect::PLAIN,
};

const CALLER_ID: Setting = Setting::PerCall(|cx| Ok(rt::sent(&cx.caller_id()?)));

const TOOL: rt::Tool = rt::Tool {
    name: "tool",
    listing: r#"{"name": "tool", "inputSchema": {"type": "object"}}"#,
    scopes: &[],
    needs_caller: false,
    claims: &[],
    timeout: Duration::from_secs(30),
    params: &[],
    body: rt::Body::Read(|_| Box::pin(async { rt::Success::new(&json!({}), None) })),
};

fn try_start(upstream: Upstream, variables: &[(&str, &str)]) -> Result<Facade, StartError> {
    let upstreams = Vec::leak(vec![upstream]);
    let spec = rt::Spec { name: "test", version: "1.0.0", description: None, env: &[], upstreams, tools: &[&TOOL] };
    let variables = variables.iter().copied().chain([("FACADE_SECRET", "a secret for tests alone")]);
    Facade::with_variables(Box::leak(spec.into()), variables)
}

fn start(upstream: Upstream, mock: &Mock) -> Facade {
    try_start(upstream, &[("URL", &mock.url)]).unwrap()
}

/// A new call, with no caller.
fn call(facade: &Facade) -> Context {
    Context::for_test(facade, &TOOL, None, json!({}))
}

fn call_within(facade: &Facade, timeout: Duration) -> Context {
    let spec = facade.spec();
    let tool = Box::leak(Box::new(rt::Tool { timeout, ..TOOL }));
    let spec = rt::Spec { tools: Vec::leak(vec![&*tool]), ..*spec };
    let variables = [("URL", facade.shared().env.get("URL"))];
    Context::for_test(&Facade::with_variables(Box::leak(spec.into()), variables).unwrap(), tool, None, json!({}))
}

/// A call by `name`, whose token is `jwt-of-NAME`.
fn call_as(facade: &Facade, name: &str, arguments: Value) -> Context {
    let caller = json!({"sub": name}).to_string().parse::<Caller>().unwrap().with_token(format!("jwt-of-{name}"));
    Context::for_test(facade, &rt::Tool { needs_caller: true, ..TOOL }, Some(caller), arguments)
}

/// The JSON string that a GET of `path` gives.
async fn get(cx: &Context, path: &'static str) -> Result<String> {
    cx.read(Request::new(&GET, rt::text(path)), &rt::usual).await?.value()
}

async fn write(cx: &Context, judge: rt::Judge<'_>) -> super::Attempt {
    let request = cx.prepare(&Request::new(&POST, rt::text("/things"))).unwrap();
    cx.send_write(&request, judge, |_| Ok(())).await
}

fn code<T: std::fmt::Debug>(result: Result<T>) -> Code {
    result.unwrap_err().code()
}
