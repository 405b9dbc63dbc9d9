//! What an operator sees: the log with its audit lines, metrics, and traces.

mod log;
mod metrics;
#[cfg(feature = "otlp")]
mod otlp;
mod sink;
mod span;
mod trace;

use std::io::{self, IsTerminal};
use std::sync::{Arc, OnceLock};

use tokio::time::Instant;
use tracing::level_filters::LevelFilter;

use self::log::{Format, Log};
use self::metrics::Metrics;
use self::sink::Sink;
use self::span::Span;
use crate::env::Flag;
use crate::error::Signal;
use crate::{Caller, Code, Context, Env, Error, Result, Spec, StartError, Success};

/// The `tracing` target of audit lines.
const AUDIT: &str = "facade::audit";

const LOG_FORMAT: Flag =
    Flag::new("log-format", "FACADE_LOG_FORMAT", "json|text", "[default: text on a terminal, else json]");
const LOG_LEVEL: Flag =
    Flag::new("log-level", "FACADE_LOG_LEVEL", "LEVEL", "off, error, warn, info or debug [default: info]");
const NO_AUDIT: Flag = Flag::switch("no-audit", "FACADE_NO_AUDIT", "Write no audit line for each call");
const OTLP_ENDPOINT: Flag =
    Flag::new("otlp-endpoint", "FACADE_OTLP_ENDPOINT", "URL", "Export traces to this OTLP/HTTP collector");
const OTLP_HEADERS: Flag =
    Flag::new("otlp-headers", "FACADE_OTLP_HEADERS", "NAME=VALUE,...", "Headers for the collector");

pub(crate) const FLAGS: &[Flag] = &[LOG_FORMAT, LOG_LEVEL, NO_AUDIT, OTLP_ENDPOINT, OTLP_HEADERS];

/// The content type of [`Telemetry::metrics`].
pub(crate) const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

static SINK: OnceLock<Arc<Sink>> = OnceLock::new();

/// Sends the process's log to stderr, and its traces to a collector. A program that mounts the tools does without it,
/// and gets the same events through its own `tracing` subscriber.
pub(crate) fn install(env: &Env) -> Result<(), StartError> {
    let mut problems = StartError::default();
    let usual_format = if io::stderr().is_terminal() { Format::Text } else { Format::Json };
    let format = problems.gather(env.parsed(&LOG_FORMAT)).flatten().unwrap_or(usual_format);
    let level = env.read(&LOG_LEVEL, |text| text.parse().ok(), "write off, error, warn, info or debug");
    let level = problems.gather(level).flatten().unwrap_or(LevelFilter::INFO);
    let audit = problems.gather(env.switch(&NO_AUDIT)) != Some(true);
    #[cfg(feature = "otlp")]
    problems.gather(otlp::install(env));
    if cfg!(not(feature = "otlp")) && env.setting(&OTLP_ENDPOINT).is_some() {
        problems.add(OTLP_ENDPOINT.problem("this server was built without the feature `otlp`"));
    }
    problems.check()?;
    let sink =
        Sink::start(io::stderr()).map_err(|error| StartError::new(format_args!("cannot start the log: {error}")))?;
    let sink = Arc::clone(SINK.get_or_init(|| sink));
    // It fails only if the program has a subscriber of its own, which then gets the events.
    let _ = tracing::subscriber::set_global_default(Log { sink, format, level, audit });
    Ok(())
}

/// Writes out what is waiting. It blocks, and belongs at the end of the process.
pub(crate) fn flush() {
    #[cfg(feature = "otlp")]
    otlp::flush();
    if let Some(sink) = SINK.get() {
        sink.flush();
    }
}

pub(crate) struct Telemetry {
    metrics: Metrics,
}

impl Telemetry {
    pub(crate) fn start(spec: &'static Spec) -> Self {
        let tools = spec.tools.iter().map(|tool| tool.name).collect();
        Self { metrics: Metrics::new(tools, spec.upstreams.iter().map(|upstream| upstream.name).collect()) }
    }

    /// Records a call, refused ones too. No argument, result or message for the caller is among what is recorded.
    pub(crate) fn call_ended(&self, cx: &Context, result: &Result<Success>) {
        let (took, error) = (cx.started().elapsed(), result.as_ref().err());
        let (tool, correlation_id, outcome) = (cx.tool().name, cx.correlation_id(), error.map_or("ok", outcome));
        let failure = error.filter(|error| error.signal().is_none());
        let span = Span::of_call(cx);
        self.metrics.tools.record(cx.tool_index(), outcome, took);
        match failure.map(|error| (error.code(), error.cause())) {
            Some((Code::Internal, cause)) => tracing::error!(tool, outcome, correlation_id, cause, "a call failed"),
            Some((_, Some(cause))) => tracing::warn!(tool, outcome, correlation_id, cause, "a call failed"),
            _ => {}
        }
        tracing::info!(
            target: AUDIT,
            message = "call",
            tool,
            caller = cx.caller().map(Caller::id),
            outcome,
            stage = failure.map(|error| error.stage().as_str()),
            effect = failure.map_or_else(|| cx.effect(), Error::effect).as_str(),
            replayed = cx.is_replay().then_some(true),
            correlation_id,
            trace_id = span.map(Span::trace_id),
            duration_ms = took.as_micros() as f64 / 1000.0,
        );
        #[cfg(feature = "otlp")]
        otlp::call_ended(cx, span, took, outcome, failure.is_some());
    }

    /// Counts a request that was answered from the cache, or refused before it was sent.
    pub(crate) fn not_sent(&self, upstream: usize, reason: &'static str) {
        self.metrics.not_sent(upstream, reason);
    }

    /// The metrics, in the OpenMetrics text format.
    pub(crate) fn metrics(&self) -> String {
        self.metrics.text()
    }
}

fn outcome(error: &Error) -> &'static str {
    match error.signal() {
        Some(Signal::Ask { .. }) => "input_required",
        Some(Signal::Cancelled) => "cancelled",
        Some(Signal::StartAgain) | None => error.code().as_str(),
    }
}

/// One request to an upstream. It is recorded when it is dropped: as cancelled, unless it was finished.
pub(crate) struct Attempt<'a> {
    cx: &'a Context,
    upstream: usize,
    call: &'static str,
    begun: Instant,
    span: Option<Span>,
    status: Option<u16>,
    finished: bool,
}

impl<'a> Attempt<'a> {
    pub(crate) fn begin(cx: &'a Context, upstream: usize, call: &'static str) -> Self {
        let span = Span::of_call(cx).map(Span::child);
        Self { cx, upstream, call, begun: Instant::now(), span, status: None, finished: false }
    }

    /// Gives the headers that carry the trace on, if there is one. Their values are valid header text.
    pub(crate) fn trace_headers(&self, mut add: impl FnMut(&'static str, &str)) {
        let Some(span) = self.span else { return };
        add("traceparent", &span.context.to_string());
        if let Some(state) =
            self.cx.trace().state.as_deref().filter(|state| span.joined && trace::is_valid_state(state))
        {
            add("tracestate", state);
        }
    }

    /// `status` is none if no reply came.
    pub(crate) fn finish(mut self, status: Option<u16>) {
        (self.status, self.finished) = (status, true);
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        let (meter, took) = (&self.cx.shared().telemetry.metrics.upstreams, self.begun.elapsed());
        let class = match self.status {
            Some(..300) => "2xx",
            Some(300..400) => "3xx",
            Some(400..500) => "4xx",
            Some(500..) => "5xx",
            None if self.finished => "no_reply",
            None => "cancelled",
        };
        meter.record(self.upstream, class, took);
        tracing::debug!(
            upstream = meter.name(self.upstream),
            call = self.call,
            status = self.status,
            correlation_id = self.cx.correlation_id(),
            duration_ms = took.as_micros() as f64 / 1000.0,
            "upstream request",
        );
        #[cfg(feature = "otlp")]
        otlp::attempt_ended(self, meter.name(self.upstream), took);
    }
}
