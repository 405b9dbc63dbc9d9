//! Where a call, or one of its requests, stands in a trace.

use super::trace::SpanContext;
use crate::Context;

pub(super) const SAMPLED: u8 = 1;

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) context: SpanContext,
    /// Whether the trace is the client's.
    pub(super) joined: bool,
    pub(super) parent: Option<u64>,
}

impl Span {
    /// With no collector, the server has no spans of its own to name, so the client's passes through unchanged.
    pub(super) fn of_call(cx: &Context) -> Option<Self> {
        let sent = cx.trace().parent.as_deref().and_then(SpanContext::parse);
        if !is_exporting() {
            return sent.map(|context| Self { context, joined: true, parent: None });
        }
        // The ids come from the correlation id, so every part of a call finds the same ones.
        let id = u128::from_str_radix(cx.correlation_id(), 16).ok()?;
        let (trace, flags) = sent.map_or((id, SAMPLED), |sent| (sent.trace, sent.flags));
        let context = SpanContext { trace, span: id as u64 | 1, flags };
        Some(Self { context, joined: sent.is_some(), parent: sent.map(|sent| sent.span) })
    }

    pub(super) fn child(self) -> Self {
        if !is_exporting() {
            return self;
        }
        Self {
            context: SpanContext { span: fastrand::u64(1..), ..self.context },
            parent: Some(self.context.span),
            ..self
        }
    }

    pub(super) fn trace_id(self) -> String {
        format!("{:032x}", self.context.trace)
    }
}

fn is_exporting() -> bool {
    #[cfg(feature = "otlp")]
    return super::otlp::is_installed();
    #[cfg(not(feature = "otlp"))]
    false
}
