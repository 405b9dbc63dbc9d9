//! Which call of a tool has sent a request.

use bytes::Bytes;
use facade_spec::scenario::ToolCall;

use crate::mock::Request;

/// A request, named in a way that holds from one run to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// An index into the tool's calls.
    pub call: usize,
    /// Among the different requests of this call. A retry or a poll is the same request.
    pub ordinal: usize,
}

/// Names the requests of one tool call as they come.
#[derive(Default)]
pub struct Counter {
    seen: Vec<(usize, String, Bytes, usize)>,
    writes: usize,
}

impl Counter {
    pub fn target(&mut self, calls: &[ToolCall<'_>], request: &Request) -> Option<Target> {
        let call = identify(calls, request)?;
        // A read is another request after a write, though it looks the same.
        let writes_before = if calls[call].is_write() || calls[call].is_recovery() { 0 } else { self.writes };
        let key = (call, request.target.clone(), request.body.clone(), writes_before);
        if !self.seen.contains(&key) {
            self.seen.push(key.clone());
            self.writes += usize::from(calls[call].is_write());
        }
        Some(Target { call, ordinal: self.seen.iter().filter(|seen| seen.0 == call).position(|seen| *seen == key)? })
    }
}

/// In SOAP and RPC all calls have one path, and only the author's own text in the request tells them apart.
pub fn identify(calls: &[ToolCall<'_>], request: &Request) -> Option<usize> {
    let pairs = request.query.iter().map(|(_, value)| value.as_bytes());
    let headers = request.headers.values().map(|value| value.as_bytes());
    let parts: Vec<_> = pairs.chain(headers).chain([&*request.body]).map(String::from_utf8_lossy).collect();
    let likeness = |call: &ToolCall<'_>| {
        let is_in_it = |words: &&str| parts.iter().any(|part| part.contains(words));
        let (found, missing): (Vec<_>, Vec<_>) = call.own_words().into_iter().partition(is_in_it);
        (call.precision(), std::cmp::Reverse(missing.len()), found.len())
    };
    let could_have = calls.iter().enumerate().filter(|(_, call)| call.could_send(&request.method, &request.segments));
    could_have.rev().max_by_key(|(_, call)| likeness(call)).map(|(index, _)| index).filter(|_| !request.is_for_token())
}
