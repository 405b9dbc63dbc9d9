//! What the caller is told when a write does not simply succeed.

use std::time::Duration;

use crate::journal::JournalError;
use crate::spec::Body;
use crate::{Code, Effect, Error, Stage, Tool};

const JOURNAL_PAUSE: Duration = Duration::from_secs(1);

pub(super) fn outcome_unknown(tool: &Tool, cause: &Error) -> Error {
    let advice = match tool.body {
        Body::Journaled { status_tool: Some(name), .. } => {
            format!("Call {name} with the same idempotency_key to find out. Do not try again with a new key.")
        }
        Body::Journaled { .. } => "Repeat the call with the same idempotency_key, and never with a new one.".to_owned(),
        _ => "Repeating the call does no harm.".to_owned(),
    };
    Error::new(Code::OutcomeUnknown, format!("The write may or may not have happened. {advice}"))
        .with_retry_after(cause.retry_after())
        .with_cause(cause.cause().map_or_else(|| cause.code().to_string(), str::to_owned))
}

/// The journal failed before a write.
pub(crate) fn journal_is_down(cause: JournalError) -> Error {
    let message = "The journal of writes cannot be used, so the write was not sent. Repeat the same call later.";
    Error::new(Code::Unavailable, message).with_retry_after(JOURNAL_PAUSE).with_cause(cause)
}

/// The journal failed before it said what is known of the key, so `none` would be a guess.
pub(super) fn journal_is_unreadable(cause: JournalError) -> Error {
    let message = "The journal of writes cannot be read, so no write was sent, and it is not known whether an earlier \
        call with this idempotency_key had an effect. Repeat the same call later.";
    journal_is_down(cause).with_message(message).with_effect(Effect::Unknown)
}

/// A result is given only once it is recorded, since a repeat must be able to give it again.
pub(super) fn not_recorded(cause: JournalError) -> Error {
    let message = "The call ended, but the journal of writes could not record its result. \
        Repeat it later with the same idempotency_key, and never with a new one.";
    journal_is_down(cause).with_message(message).with_stage(Stage::Output)
}

pub(super) fn key_reused(what: &str) -> Error {
    let message = format!("This idempotency_key was used before {what}. Use a new key for a new request.");
    Error::new(Code::KeyReused, message)
}

pub(super) fn in_progress(pause: Duration) -> Error {
    let message = "Another call with this idempotency_key is still running. Repeat the same call to get its result.";
    Error::new(Code::InProgress, message).with_retry_after(pause)
}

pub(super) fn out_of_time() -> Error {
    Error::new(Code::Unavailable, "Too little of the call's time was left, so the write was not sent. Try again.")
}

pub(super) fn reply_is_lost(call: &str) -> Error {
    let message = "The write happened, but its reply is lost, so there is no result to give. Do not make it again.";
    Error::new(Code::UpstreamError, message).with_cause(format_args!(
        "the journal has no reply to {call}: an operator resolved it, or it was sealed with another FACADE_SECRET"
    ))
}
