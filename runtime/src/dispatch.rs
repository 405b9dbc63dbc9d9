//! The one way that a call takes, whichever way it came in: limits, access, arguments, the handler, the audit line.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt as _;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::context::CorrelationId;
use crate::control::Control;
use crate::error::Signal;
use crate::limits::Ticket;
use crate::spec::Body;
use crate::{Caller, Code, Context, Error, Facade, Result, Stage, Success, Tool, arguments, write};

/// A call that has been let in, or refused. If it is dropped before it has run, it counts as cancelled.
pub(crate) struct Call {
    cx: Context,
    ticket: Option<Ticket>,
    refusal: Option<Error>,
    reported: bool,
}

/// How a call ended.
pub(crate) struct Outcome {
    pub correlation_id: CorrelationId,
    pub result: Result<Success>,
}

impl Call {
    /// Checks a call of the tool at `tool` in the spec. `arguments` is JSON, as the client sent it.
    pub fn new(facade: &Facade, tool: usize, caller: Option<Caller>, arguments: &str, control: Arc<Control>) -> Self {
        let cx = Context::new(facade, tool, caller, control);
        let mut call = Self { cx, ticket: None, refusal: None, reported: false };
        if let Err(error) = call.admit(arguments) {
            if matches!(call.cx.tool().body, Body::Journaled { .. } | Body::Status { .. }) {
                // The refusal of a repeat still has to report the effect that its key is known to have had.
                call.cx.set_arguments(serde_json::from_str(arguments).unwrap_or_default());
            }
            call.refusal = Some(error);
        }
        call
    }

    fn admit(&mut self, arguments: &str) -> Result<()> {
        self.ticket = Some(self.cx.shared().limits.enter(&self.cx)?);
        check_access(&self.cx)?;
        self.cx.set_arguments(arguments::check(self.cx.spec(), self.cx.tool().params, arguments)?);
        Ok(())
    }

    /// Dropping this future stops reads at once. A write that was sent runs to its end, in a task of its own.
    pub async fn run(mut self) -> Outcome {
        if let Body::Read(_) = self.cx.tool().body {
            return self.run_here().await;
        }
        let correlation_id = self.cx.owned_correlation_id();
        let _cancel = CancelOnDrop(self.cx.control().clone());
        tokio::spawn(async move { self.run_here().await }).await.unwrap_or_else(|lost| {
            let error = Error::new(Code::OutcomeUnknown, "The server stopped in the middle of the call.");
            Outcome { correlation_id, result: Err(error.with_cause(lost).with_correlation_id(correlation_id.as_str())) }
        })
    }

    async fn run_here(&mut self) -> Outcome {
        let cx = &self.cx;
        let result = match self.refusal.take() {
            Some(error) => Err(Box::pin(write::refused(cx, error)).await),
            None => match AssertUnwindSafe(run_body(cx)).catch_unwind().await {
                Ok(result) => result.and_then(|success| within_limit(cx, success)),
                Err(_) => Err(Error::internal("the handler panicked")),
            },
        };
        let result = result.map_err(|error| error.with_correlation_id(cx.correlation_id()));
        self.report(&result);
        Outcome { correlation_id: self.cx.owned_correlation_id(), result }
    }

    fn report(&mut self, result: &Result<Success>) {
        self.reported = true;
        self.cx.shared().telemetry.call_ended(&self.cx, result);
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if !self.reported {
            let error = self.refusal.take().unwrap_or_else(|| Error::signalling(Signal::Cancelled));
            self.report(&Err(error));
        }
        if let Some(ticket) = self.ticket.take() {
            self.cx.shared().limits.leave(ticket, self.cx.caller());
        }
    }
}

/// Cancels a call when whoever waits for it goes away.
pub(crate) struct CancelOnDrop(pub Arc<Control>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

async fn run_body(cx: &Context) -> Result<Success> {
    match cx.tool().body {
        Body::Read(answer) => cx.bounded(answer(cx)).await,
        _ => Box::pin(write::run(cx)).await,
    }
}

fn check_access(cx: &Context) -> Result<()> {
    let tool = cx.tool();
    if !tool.needs_caller && tool.scopes.is_empty() {
        return Ok(());
    }
    let caller = cx.required_caller()?;
    let missing: Vec<_> = tool.scopes.iter().copied().filter(|scope| !caller.has_scope(scope)).collect();
    if !missing.is_empty() {
        let (noun, scopes) = (if missing.len() == 1 { "scope" } else { "scopes" }, missing.join(", "));
        return Err(Error::new(Code::Forbidden, format!("This tool needs the {noun} {scopes}. Ask for access.")));
    }
    match tool.claims.iter().find(|claim| claim.required && caller.claim(claim.path).is_none()) {
        Some(claim) => Err(claim.refusal()),
        None => Ok(()),
    }
}

fn within_limit(cx: &Context, success: Success) -> Result<Success> {
    let limit = cx.shared().limits.max_result;
    if success.json.len() + success.summary.as_ref().map_or(0, String::len) <= limit {
        return Ok(success);
    }
    let message = format!("The result is larger than the limit of {limit} bytes. Ask for less.");
    Err(Error::new(Code::TooLarge, message).with_stage(Stage::Output).with_effect(cx.effect()))
}

impl Facade {
    /// Calls the tool `name` with arguments as an MCP client would send them, and gives its output.
    pub async fn call_json(&self, name: &str, caller: Option<&Caller>, arguments: &Value) -> Result<Value> {
        from_json(&self.call_text(name, caller, &arguments.to_string()).await?)
    }

    async fn call_text(&self, name: &str, caller: Option<&Caller>, arguments: &str) -> Result<String> {
        let tool =
            self.find(name).ok_or_else(|| Error::new(Code::InvalidInput, format!("There is no tool {name}.")))?;
        Ok(Call::new(self, tool, caller.cloned(), arguments, Arc::default()).run().await.result?.json)
    }
}

/// The plain function of a tool.
pub async fn call<I: Serialize, O: DeserializeOwned>(
    facade: &Facade,
    tool: &'static Tool,
    caller: Option<&Caller>,
    input: &I,
) -> Result<O> {
    let arguments = serde_json::to_string(input).map_err(Error::internal)?;
    from_json(&call_boxed(facade, tool, caller, &arguments).await?)
}

/// Boxed here, so that the dispatch is compiled once, and not again in each crate that calls a tool.
fn call_boxed<'a>(
    facade: &'a Facade,
    tool: &'static Tool,
    caller: Option<&'a Caller>,
    arguments: &'a str,
) -> crate::BoxFuture<'a, Result<String>> {
    Box::pin(facade.call_text(tool.name, caller, arguments))
}

fn from_json<O: DeserializeOwned>(json: &str) -> Result<O> {
    serde_json::from_str(json).map_err(Error::internal)
}
