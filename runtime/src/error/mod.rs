//! The error of a tool call. What the caller sees is kept apart from the cause, which only the log gets.

mod function;
mod kinds;
mod start;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};

pub use self::function::{FunctionError, function};
pub use self::kinds::{Code, Effect, Stage};
pub use self::start::StartError;

/// The result of a tool call, or of one of its steps.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A reason to leave a handler that is no failure. It travels as an [`Error`], so that `?` passes it on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    /// Run the handler again from the top, on fresh replies.
    StartAgain,
    /// Answer with `input_required`: the client shows `question`, and calls again with the answer and `state`.
    Ask { question: String, state: String },
    /// The client has cancelled the call or gone away.
    Cancelled,
}

/// Why a tool call failed, where it stopped, whether anything changed, and what to do next.
///
/// It serialises as the `error` object of a result. Neither that nor `Display` shows the cause.
///
/// ```
/// use facade_runtime::{Code, Effect, Error};
///
/// let error = Error::declared(Code::Rejected, "The order has shipped.".to_owned());
/// assert_eq!((error.code().next(), error.effect()), ("fix_input", Effect::None));
/// assert_eq!(error.to_string(), "rejected: The order has shipped.");
/// ```
#[derive(Clone, Debug)]
pub struct Error(Arc<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    code: Code,
    message: String,
    stage: Stage,
    effect: Effect,
    retry_after: Option<Duration>,
    details: Map<String, Value>,
    correlation_id: Option<String>,
    cause: Option<String>,
    declared: bool,
    signal: Option<Signal>,
}

impl Error {
    /// An error that the spec, or a function of the user's, asks for. The caller sees `message`.
    pub fn declared(code: Code, message: String) -> Self {
        Self::new(code, message).edit(|parts| parts.declared = true)
    }

    /// Adds one field of `details`, which is null if `value` fails.
    #[must_use]
    pub fn detail<T: Serialize>(self, name: &'static str, value: impl FnOnce() -> Result<T>) -> Self {
        self.with_detail(name, value().ok().and_then(|value| serde_json::to_value(value).ok()).unwrap_or_default())
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The explanation for the caller.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the call stopped.
    pub fn stage(&self) -> Stage {
        self.0.stage
    }

    /// What the call changed.
    pub fn effect(&self) -> Effect {
        self.0.effect
    }

    /// How long to wait before trying again, when that is known.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// The fields that the spec attaches to this error.
    pub fn details(&self) -> &Map<String, Value> {
        &self.0.details
    }

    /// The id of the call in the log and in its upstream requests.
    pub fn correlation_id(&self) -> Option<&str> {
        self.0.correlation_id.as_deref()
    }

    /// An error of the runtime's own, at the usual stage of its code and with no effect.
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Arc::new(Parts {
            code,
            message: message.into(),
            stage: code.usual_stage(),
            effect: if code == Code::OutcomeUnknown { Effect::Unknown } else { Effect::None },
            retry_after: None,
            details: Map::new(),
            correlation_id: None,
            cause: None,
            declared: false,
            signal: None,
        }))
    }

    /// A reply that the spec does not describe. Only the log gets `cause`.
    pub(crate) fn upstream(cause: impl fmt::Display) -> Self {
        let message = "The upstream system gave a reply that this tool cannot use. Report the correlation id.";
        Self::new(Code::UpstreamError, message).with_cause(cause)
    }

    /// A fault of the server. Only the log gets `cause`.
    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::Internal, "The server failed. Report the correlation id.").with_cause(cause)
    }

    pub(crate) fn signalling(signal: Signal) -> Self {
        Self::new(Code::Unavailable, "The call was stopped before it ended.").edit(|parts| parts.signal = Some(signal))
    }

    pub(crate) fn signal(&self) -> Option<&Signal> {
        self.0.signal.as_ref()
    }

    pub(crate) fn is_declared(&self) -> bool {
        self.0.declared
    }

    pub(crate) fn cause(&self) -> Option<&str> {
        self.0.cause.as_deref()
    }

    /// Says why, for the log alone. An earlier cause is kept after the new one, as in `call order: timed out`.
    pub(crate) fn with_cause(self, cause: impl fmt::Display) -> Self {
        let cause = match self.cause() {
            Some(earlier) => format!("{cause}: {earlier}"),
            None => cause.to_string(),
        };
        self.edit(|parts| parts.cause = Some(cause))
    }

    pub(crate) fn with_message(self, message: impl Into<String>) -> Self {
        self.edit(|parts| parts.message = message.into())
    }

    pub(crate) fn with_stage(self, stage: Stage) -> Self {
        self.edit(|parts| parts.stage = stage)
    }

    pub(crate) fn with_effect(self, effect: Effect) -> Self {
        self.edit(|parts| parts.effect = effect)
    }

    pub(crate) fn with_retry_after(self, pause: impl Into<Option<Duration>>) -> Self {
        self.edit(|parts| parts.retry_after = pause.into())
    }

    pub(crate) fn with_detail(self, name: &str, value: Value) -> Self {
        self.edit(|parts| drop(parts.details.insert(name.to_owned(), value)))
    }

    pub(crate) fn with_correlation_id(self, id: &str) -> Self {
        self.edit(|parts| parts.correlation_id = Some(id.to_owned()))
    }

    fn edit(mut self, change: impl FnOnce(&mut Parts)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }
}

impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Shown<'a> {
            code: Code,
            message: &'a str,
            stage: Stage,
            effect: Effect,
            next: &'static str,
            #[serde(skip_serializing_if = "Option::is_none")]
            retry_after_ms: Option<u64>,
            #[serde(skip_serializing_if = "Option::is_none")]
            details: Option<&'a Map<String, Value>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            correlation_id: Option<&'a str>,
        }
        let rounded_up = |pause: Duration| u64::try_from(pause.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX);
        Shown {
            code: self.code(),
            message: self.message(),
            stage: self.stage(),
            effect: self.effect(),
            next: self.code().next(),
            retry_after_ms: self.retry_after().map(rounded_up),
            details: Some(self.details()).filter(|details| !details.is_empty()),
            correlation_id: self.correlation_id(),
        }
        .serialize(serializer)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.message())
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_caller_never_sees_the_cause() {
        let error = Error::upstream("token=abc").with_cause("call order").with_correlation_id("c-1");
        assert_eq!(error.cause(), Some("call order: token=abc"));
        assert!(!format!("{error} {}", json!(error)).contains("abc"));
    }

    #[test]
    fn an_error_says_what_to_do_next() {
        let error = Error::declared(Code::RateLimited, "Slow down.".to_owned())
            .with_retry_after(Duration::from_micros(1500))
            .detail("quota", || Ok(5))
            .detail::<i64>("used", || Err(Error::upstream("missing")));
        let expected = json!({"code": "rate_limited", "message": "Slow down.", "stage": "upstream", "effect": "none",
            "next": "retry", "retry_after_ms": 2, "details": {"quota": 5, "used": null}});
        assert_eq!(json!(error), expected);
    }
}
