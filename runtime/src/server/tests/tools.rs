//! A spec written by hand, whose tools need no upstream.

use std::time::Duration;

use serde_json::json;

use crate::context::Asking;
use crate::error::Signal;
use crate::private::{Body, Claim, Kind, Param, member};
use crate::{BoxFuture, Code, Context, Error, Result, Spec, Success, Tool};

macro_rules! tool {
    ($name:literal, $body:expr $(, $field:ident: $value:expr)*) => {
        &Tool {
            $($field: $value,)*
            ..Tool {
                name: $name,
                listing: concat!(r#"{"name":""#, $name, r#"","inputSchema":{"type":"object","properties":{}}}"#),
                scopes: &[],
                needs_caller: false,
                claims: &[],
                timeout: Duration::from_secs(60),
                params: &[],
                body: $body,
            }
        }
    };
}

static REGION: Claim = Claim { name: "region", path: "org.region", required: true };
static ECHO: &[Param] = &[Param::new("text", Kind::String).optional(), Param::new("count", Kind::Integer).default("1")];
static PAUSE: &[Param] = &[Param::new("ms", Kind::Integer)];

pub static SPEC: Spec = Spec {
    name: "fixture",
    version: "1.2.3",
    description: Some("For tests."),
    env: &[],
    upstreams: &[],
    tools: &[
        tool!("echo", Body::Read(echo), params: ECHO),
        tool!("эхо", Body::Read(echo), params: ECHO),
        tool!("refuse", Body::Read(refuse)),
        tool!("panic", Body::Read(|_| panic!("a secret"))),
        tool!("wait", Body::Read(wait), params: PAUSE),
        tool!("hurry", Body::Read(wait), params: PAUSE, timeout: Duration::from_millis(20)),
        tool!("send", Body::Natural(send), params: PAUSE),
        tool!("ask", Body::Natural(ask)),
        tool!("region", Body::Read(region), scopes: &["geo"], needs_caller: true, claims: &[&REGION]),
    ],
};

fn echo(cx: &Context) -> BoxFuture<'_, Result<Success>> {
    Box::pin(async move { Success::new(cx.arguments(), Some("It \"works\".\n".to_owned())) })
}

fn refuse(_: &Context) -> BoxFuture<'_, Result<Success>> {
    Box::pin(async { Err(Error::declared(Code::Rejected, "No \"thanks\".".to_owned()).detail("quota", || Ok(5))) })
}

fn wait(cx: &Context) -> BoxFuture<'_, Result<Success>> {
    Box::pin(async move {
        let ms: i64 = member(cx.arguments(), "ms")?;
        cx.progress("waiting");
        tokio::time::sleep(Duration::from_millis(ms.unsigned_abs())).await;
        Success::new(&json!({"waited": ms}), None)
    })
}

/// Waits as a write does for its reply.
fn send(cx: &Context) -> BoxFuture<'_, Result<Success>> {
    Box::pin(async move {
        let _sent = cx.shield();
        wait(cx).await
    })
}

fn ask(cx: &Context) -> BoxFuture<'_, Result<Success>> {
    Box::pin(async move {
        let agreed = match cx.asking() {
            Asking::Unable => None,
            Asking::Live => Some(cx.ask("Sure?").await?),
            Asking::Deferred { state: Some("s-1"), accepted: Some(accepted) } => Some(accepted),
            Asking::Deferred { .. } => {
                return Err(Error::signalling(Signal::Ask { question: "Sure?".to_owned(), state: "s-1".to_owned() }));
            }
        };
        Success::new(&json!({"agreed": agreed}), None)
    })
}

fn region(cx: &Context) -> BoxFuture<'_, Result<Success>> {
    Box::pin(async move { Success::new(&json!({"id": cx.caller_id()?, "region": cx.claim::<String>(&REGION)?}), None) })
}
