//! The one way that a call takes, whichever way it came in.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::spec::Body;
use crate::{Caller, Code, Context, Error, Facade, Result, Success, Tool};

async fn run_body(cx: &Context) -> Result<Success> {
    match cx.tool().body {
        Body::Read(answer) => cx.bounded(answer(cx)).await,
        _ => Err(Error::internal("this build cannot run a tool that writes")),
    }
}

impl Facade {
    /// Calls the tool `name` with arguments as an MCP client would send them, and gives its output.
    pub async fn call_json(&self, name: &str, caller: Option<&Caller>, arguments: &Value) -> Result<Value> {
        call_named(self, name, caller, arguments).await
    }
}

/// The plain function of a tool.
pub async fn call<I: Serialize, O: DeserializeOwned>(
    facade: &Facade,
    tool: &'static Tool,
    caller: Option<&Caller>,
    input: &I,
) -> Result<O> {
    call_named(facade, tool.name, caller, input).await
}

async fn call_named<I: Serialize, O: DeserializeOwned>(
    facade: &Facade,
    name: &str,
    caller: Option<&Caller>,
    input: &I,
) -> Result<O> {
    let index = facade.find(name).ok_or_else(|| Error::new(Code::InvalidInput, format!("There is no tool {name}.")))?;
    let mut cx = Context::new(facade, index, caller.cloned(), Arc::default());
    cx.set_arguments(serde_json::to_value(input).map_err(Error::internal)?);
    serde_json::from_str(&run_body(&cx).await?.json).map_err(Error::internal)
}
