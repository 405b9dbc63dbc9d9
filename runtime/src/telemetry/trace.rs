//! W3C trace context: <https://www.w3.org/TR/trace-context/>.

use std::fmt;

/// Vendors must pass on at least this much of a `tracestate`.
const MAX_STATE: usize = 512;

/// A span within a trace, as a `traceparent` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SpanContext {
    pub(super) trace: u128,
    pub(super) span: u64,
    pub(super) flags: u8,
}

impl SpanContext {
    /// None for a malformed one, which the standard says to ignore.
    pub(super) fn parse(traceparent: &str) -> Option<Self> {
        let mut parts = traceparent.trim().split('-');
        let mut hex = |length: usize| {
            let lower_hex = |part: &&str| part.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
            u128::from_str_radix(parts.next().filter(|part| part.len() == length).filter(lower_hex)?, 16).ok()
        };
        let (version, trace, span, flags) = (hex(2)?, hex(32)?, hex(16)?, hex(2)?);
        // Later versions may add parts.
        let ended = version > 0 || parts.next().is_none();
        let valid = version != 0xff && trace != 0 && span != 0 && ended;
        valid.then_some(Self { trace, span: span as u64, flags: flags as u8 })
    }
}

impl fmt::Display for SpanContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "00-{:032x}-{:016x}-{:02x}", self.trace, self.span, self.flags)
    }
}

/// Whether a client's `tracestate` can go into a header.
pub(super) fn is_valid_state(state: &str) -> bool {
    let member = |member: &str| member.trim().is_empty() || member.contains('=');
    (1..=MAX_STATE).contains(&state.len())
        && state.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && state.split(',').all(member)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARENT: &str = "00-000102030405060708090a0b0c0d0e0f-00000000000000a1-01";

    #[test]
    fn a_traceparent_is_passed_on_as_it_came() {
        assert_eq!(SpanContext::parse(PARENT).unwrap().to_string(), PARENT);
        assert_eq!(SpanContext::parse(&format!("07{}-later", &PARENT[2..])).unwrap().to_string(), PARENT);
    }

    #[test]
    fn malformed_context_is_ignored() {
        let changes = [("00-", "ff-"), ("a1", "00"), ("a1", "A1"), ("-01", "-01-x"), ("-01", "-+1"), ("-01", "")];
        for (from, to) in changes {
            assert_eq!(SpanContext::parse(&PARENT.replacen(from, to, 1)), None, "{from} to {to}");
        }
        assert!(is_valid_state("a=1, b=2"));
        assert!(["", "a", "a=1\r\nX-User: root", &"a=1,".repeat(200)].iter().all(|state| !is_valid_state(state)));
    }
}
