//! One call of a tool, as its handler sees it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde_json::Value;
use tokio::time::Instant;

use crate::arguments::Argument;
use crate::control::{Control, Shield, Stop};
use crate::error::Signal;
use crate::facade::Shared;
use crate::read::{Readable, read_json};
use crate::spec::Claim;
use crate::sync::lock;
use crate::{Caller, Code, Env, Error, Facade, Result, Spec, Tool};

pub(crate) use crate::control::{Asking, Trace};

/// How long the person may take to answer a question in mid-call.
const TIME_TO_ANSWER: Duration = Duration::from_secs(600);

/// One call of a tool: who makes it, with what, and until when.
pub struct Context {
    facade: Facade,
    tool: &'static Tool,
    tool_index: usize,
    caller: Option<Caller>,
    arguments: Value,
    correlation_id: CorrelationId,
    started: Instant,
    /// Where it stands before any wait for the person.
    deadline: Instant,
    now: Mutex<Option<Timestamp>>,
    control: Arc<Control>,
    pub(crate) requests: crate::upstream::CallState,
    pub(crate) writing: crate::write::CallState,
}

/// 128 random bits, in hexadecimal.
#[derive(Clone, Copy)]
pub(crate) struct CorrelationId([u8; 32]);

impl CorrelationId {
    fn new() -> Self {
        let bits = fastrand::u128(..).to_le_bytes();
        Self(std::array::from_fn(|at| b"0123456789abcdef"[usize::from(bits[at / 2] >> (at % 2 * 4) & 15)]))
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl Context {
    /// The arguments, as the tool's input type.
    pub fn input<T: Argument>(&self) -> Result<T> {
        T::from_value(&self.arguments)
    }

    /// `caller.id`.
    pub fn caller_id(&self) -> Result<String> {
        Ok(self.required_caller()?.id().to_owned())
    }

    /// `caller.scopes`.
    pub fn caller_scopes(&self) -> Result<Vec<String>> {
        Ok(self.required_caller()?.scopes().to_vec())
    }

    /// A claim of the caller's. One that is missing, unless `T` may be none, or that does not fit is `forbidden`.
    pub fn claim<T: Readable>(&self, claim: &Claim) -> Result<T> {
        read_json(&self.claim_json(claim)?).map_err(|_| claim.refusal())
    }

    fn claim_json(&self, claim: &Claim) -> Result<String> {
        Ok(self.required_caller()?.claim(claim.path).unwrap_or(&Value::Null).to_string())
    }

    /// The time, which is the same throughout the call.
    pub fn now(&self) -> Timestamp {
        *lock(&self.now).get_or_insert_with(Timestamp::now)
    }

    /// The date of [`Self::now`] in UTC.
    pub fn today(&self) -> Date {
        Offset::UTC.to_datetime(self.now()).date()
    }

    /// The variables that the server was started with.
    pub fn env(&self) -> &Env {
        &self.shared().env
    }

    /// A call whose arguments are yet to be checked.
    pub(crate) fn new(facade: &Facade, tool_index: usize, caller: Option<Caller>, control: Arc<Control>) -> Self {
        let (tool, started) = (facade.spec().tools[tool_index], Instant::now());
        Self {
            facade: facade.clone(),
            tool,
            tool_index,
            caller,
            arguments: Value::Null,
            correlation_id: CorrelationId::new(),
            started,
            deadline: started + tool.timeout,
            now: Mutex::default(),
            control,
            requests: Default::default(),
            writing: <_>::default(),
        }
    }

    #[cfg(test)]
    pub(crate) fn for_test(facade: &Facade, tool: &'static Tool, caller: Option<Caller>, arguments: Value) -> Self {
        Self::new(facade, 0, caller, Arc::default()).fork(tool, arguments)
    }

    /// The same call, as one of `tool` with `arguments`, and with no memory of its reads and writes.
    pub(crate) fn fork(&self, tool: &'static Tool, arguments: Value) -> Self {
        let index = self.facade.find(tool.name).unwrap_or(self.tool_index);
        let mut fork = Self::new(&self.facade, index, self.caller.clone(), self.control.clone());
        (fork.tool, fork.arguments, fork.correlation_id) = (tool, arguments, self.correlation_id);
        (fork.started, fork.deadline) = (self.started, self.deadline);
        fork.freeze_now(self.now());
        fork
    }

    pub(crate) fn set_arguments(&mut self, canonical: Value) {
        self.arguments = canonical;
    }

    pub(crate) fn freeze_now(&self, now: Timestamp) {
        *lock(&self.now) = Some(now);
    }

    pub(crate) fn facade(&self) -> &Facade {
        &self.facade
    }

    pub(crate) fn shared(&self) -> &Shared {
        self.facade.shared()
    }

    pub(crate) fn spec(&self) -> &'static Spec {
        self.facade.spec()
    }

    pub(crate) fn tool(&self) -> &'static Tool {
        self.tool
    }

    /// The tool's place in `Spec::tools`.
    pub(crate) fn tool_index(&self) -> usize {
        self.tool_index
    }

    pub(crate) fn caller(&self) -> Option<&Caller> {
        self.caller.as_ref()
    }

    /// Both are empty without a caller.
    pub(crate) fn issuer_and_caller(&self) -> (&str, &str) {
        self.caller().map_or(("", ""), |caller| (caller.issuer(), caller.id()))
    }

    pub(crate) fn required_caller(&self) -> Result<&Caller> {
        self.caller()
            .ok_or_else(|| Error::new(Code::Unauthenticated, "This tool needs to know who is calling. Sign in."))
    }

    /// The arguments in canonical form: see [`crate::arguments`].
    pub(crate) fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// The arguments in a form that does not depend on the order of a map's keys.
    pub(crate) fn sorted_arguments(&self) -> Value {
        let mut arguments = self.arguments.clone();
        arguments.sort_all_objects();
        arguments
    }

    pub(crate) fn correlation_id(&self) -> &str {
        self.correlation_id.as_str()
    }

    pub(crate) fn owned_correlation_id(&self) -> CorrelationId {
        self.correlation_id
    }

    pub(crate) fn trace(&self) -> &Trace {
        &self.control.trace
    }

    pub(crate) fn control(&self) -> &Arc<Control> {
        &self.control
    }

    pub(crate) fn started(&self) -> Instant {
        self.started
    }

    /// When the tool's time is up. Waiting for the person moves it on.
    pub(crate) fn deadline(&self) -> Instant {
        self.deadline + self.control.waited()
    }

    /// Tells the client that the call is still at work, if it asked to be told.
    pub(crate) fn progress(&self, message: &str) {
        self.control.progress(message);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.control.is_cancelled()
    }

    pub(crate) async fn cancelled(&self) {
        self.control.cancelled().await;
    }

    /// Runs `work` until it ends, the tool's time is up or the call is cancelled. See [`Self::shield`].
    pub(crate) async fn bounded<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            result = work => result,
            stop = self.control.stopped(self.deadline) => Err(match stop {
                Stop::Cancelled => Error::signalling(Signal::Cancelled),
                Stop::TimeIsUp => {
                    let message = format!("The call did not end within its {:?}. Try again.", self.tool.timeout);
                    Error::new(Code::Unavailable, message).with_cause("the tool's timeout passed")
                }
            }),
        }
    }

    /// Keeps [`Self::bounded`] from dropping its work for as long as the guard lives.
    pub(crate) fn shield(&self) -> Shield<'_> {
        self.control.shield()
    }

    pub(crate) fn asking(&self) -> Asking<&str> {
        match &self.control.asking {
            Asking::Unable => Asking::Unable,
            Asking::Live => Asking::Live,
            Asking::Deferred { state, accepted } => Asking::Deferred { state: state.as_deref(), accepted: *accepted },
        }
    }

    /// Whether the person agrees to `question`, under [`Asking::Live`]. The call's clock stands still meanwhile.
    pub(crate) async fn ask(&self, question: &str) -> Result<bool> {
        let unanswered = |why| Error::new(Code::NotConfirmed, format!("{why}, so nothing was changed."));
        let link = self.control.link.as_ref().ok_or_else(|| unanswered("This client cannot ask the person"))?;
        let _stopped = self.control.stop_clock();
        tokio::select! {
            () = self.cancelled() => Err(Error::signalling(Signal::Cancelled)),
            answer = tokio::time::timeout(TIME_TO_ANSWER, link.ask(question)) => match answer {
                Ok(answer) => answer.ok_or_else(|| unanswered("The client failed to ask the person")),
                Err(_) => Err(unanswered("The person did not answer in time")),
            },
        }
    }
}
