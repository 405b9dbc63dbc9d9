//! The status tool: what came of a key. It may look for a lost write's effect, but never sends one.

use serde_json::json;

use super::repeat::{Lookup, check_access, replayed};
use super::run::{Ending, Mode, Run};
use crate::journal::State;
use crate::spec::Body;
use crate::{Context, Error, Result, Success};

pub(super) async fn report(cx: &Context, of: &str) -> Result<Success> {
    let tool = cx.facade().find(of).map(|index| cx.spec().tools[index]);
    let Some((tool, Body::Journaled { run: handler, access, .. })) = tool.map(|tool| (tool, tool.body)) else {
        return Err(Error::internal(format_args!("{of} keeps no journal")));
    };
    let found = Lookup::of(cx, tool).await?;
    found.check_upstreams(cx)?;
    let Some(entry) = &found.entry else { return recorded(&found) };
    let in_tool = || cx.fork(tool, entry.arguments.clone());
    check_access(in_tool(), access, entry).await?;
    if found.held.is_some() || entry.result.is_some() {
        return recorded(&found);
    }

    let run = Run::new(Mode::Watch, entry.clone(), Some(found.hold.clone()), <_>::default());
    let result = run.drive(in_tool(), handler).await;
    match run.conclude(cx, result).await {
        Ending::Recorded(Ok(success)) => answer(State::Done, Some(&success.json)),
        Ending::Recorded(Err(error)) | Ending::Untouched(error) | Ending::Overtaken(error) => {
            tracing::debug!(
                correlation_id = cx.correlation_id(),
                cause = error.cause(),
                "No result yet: {}",
                error.code()
            );
            // What the run found is in the journal now, with whatever other calls did meanwhile.
            let after = Lookup::of(cx, tool).await?;
            // Access was checked on the arguments of the entry that was there before.
            let is_same = after.entry.as_ref().is_none_or(|later| later.intent == entry.intent);
            if is_same { recorded(&after) } else { answer(State::InProgress, None) }
        }
    }
}

fn recorded(found: &Lookup) -> Result<Success> {
    match &found.entry {
        None => answer(State::NotStarted, None),
        Some(_) if found.held.is_some() => answer(State::InProgress, None),
        Some(entry) => answer(entry.state(), entry.result.as_ref().map(|result| result.output.get())),
    }
}

fn answer(state: State, output: Option<&str>) -> Result<Success> {
    let summary = match (state, output) {
        (State::NotStarted, _) => "Nothing has been changed under this key.",
        (State::InProgress, _) => "A call with this key is still running. Ask again shortly.",
        (State::Unknown, _) => {
            "The write may or may not have happened. Ask again later, or repeat it with the same key."
        }
        (State::Partial, _) => "Only some of the writes happened. Repeat the call with the same key to make the rest.",
        (State::Done, None) => {
            "The write happened, but it has no result. Repeat the call with the same key to see why."
        }
        (State::Done, Some(_)) => "The call ended, and this is its result.",
    };
    Success::new(&json!({ "state": state, "result": output.map(replayed).transpose()? }), Some(summary.to_owned()))
}
