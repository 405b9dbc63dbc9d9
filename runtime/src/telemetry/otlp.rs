//! Exports a span for each call and each upstream request, as OTLP in JSON over HTTP.
//!
//! It goes through the server's own HTTP client. The OpenTelemetry SDK would add a second one, and a protobuf stack,
//! to the build of every server. Spans are dropped, and calls never wait, when the collector falls behind.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue, Request};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use url::Url;

use super::span::{SAMPLED, Span};
use super::{Attempt, OTLP_ENDPOINT, OTLP_HEADERS};
use crate::upstream::Client;
use crate::{Context, Env, Spec, StartError};

const QUEUE: usize = 4096;
const BATCH: usize = 512;
const BATCH_TIME: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(3);
const KIND_SERVER: u8 = 2;
const KIND_CLIENT: u8 = 3;
const STATUS_ERROR: u8 = 2;

static SENDER: OnceLock<SyncSender<Message>> = OnceLock::new();
static DROPPED: AtomicU64 = AtomicU64::new(0);

enum Message {
    Span(&'static Spec, Value),
    Flush(SyncSender<()>),
}

struct Collector {
    runtime: Runtime,
    client: Client,
    url: Url,
    headers: HeaderMap,
}

pub(super) fn install(env: &Env) -> Result<(), StartError> {
    let Some(url) = env.read(&OTLP_ENDPOINT, traces_url, "write a URL such as http://127.0.0.1:4318")? else {
        return Ok(());
    };
    let mut headers = env.read(&OTLP_HEADERS, headers, "write NAME=VALUE, with commas between")?.unwrap_or_default();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let failed = |error| OTLP_ENDPOINT.problem(error);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let collector = Collector { runtime, client: Client::new(env), url, headers };
    let (sender, receiver) = mpsc::sync_channel(QUEUE);
    std::thread::Builder::new().name("otlp".to_owned()).spawn(move || collector.run(&receiver)).map_err(failed)?;
    SENDER.get_or_init(|| sender);
    Ok(())
}

pub(super) fn is_installed() -> bool {
    SENDER.get().is_some()
}

pub(super) fn flush() {
    let (done, wait) = mpsc::sync_channel(1);
    if SENDER.get().is_some_and(|sender| sender.try_send(Message::Flush(done)).is_ok()) {
        let _ = wait.recv_timeout(TIMEOUT);
    }
}

pub(super) fn call_ended(cx: &Context, span: Option<Span>, took: Duration, outcome: &str, failed: bool) {
    export(cx, span, took, failed, || {
        let attributes = [
            text("mcp.method.name", "tools/call"),
            text("gen_ai.tool.name", cx.tool().name),
            text("facade.outcome", outcome),
            text("facade.correlation_id", cx.correlation_id()),
        ];
        json!({"name": format!("tools/call {}", cx.tool().name), "kind": KIND_SERVER, "attributes": attributes})
    });
}

pub(super) fn attempt_ended(attempt: &Attempt<'_>, upstream: &str, took: Duration) {
    let failed = attempt.finished && attempt.status.is_none_or(|status| status >= 400);
    export(attempt.cx, attempt.span, took, failed, || {
        let mut attributes = vec![text("facade.upstream", upstream)];
        let status =
            |status: u16| json!({"key": "http.response.status_code", "value": {"intValue": status.to_string()}});
        attributes.extend(attempt.status.map(status));
        json!({"name": format!("{upstream} {}", attempt.call), "kind": KIND_CLIENT, "attributes": attributes})
    });
}

fn export(cx: &Context, span: Option<Span>, took: Duration, failed: bool, describe: impl FnOnce() -> Value) {
    let (Some(sender), Some(span)) = (SENDER.get(), span.filter(|span| span.context.flags & SAMPLED != 0)) else {
        return;
    };
    let (mut json, ended) = (describe(), Timestamp::now().as_nanosecond());
    json["traceId"] = span.trace_id().into();
    json["spanId"] = format!("{:016x}", span.context.span).into();
    json["parentSpanId"] = span.parent.map(|parent| format!("{parent:016x}")).unwrap_or_default().into();
    json["startTimeUnixNano"] = ended.saturating_sub_unsigned(took.as_nanos()).to_string().into();
    json["endTimeUnixNano"] = ended.to_string().into();
    if failed {
        json["status"] = json!({"code": STATUS_ERROR});
    }
    if sender.try_send(Message::Span(cx.spec(), json)).is_err() {
        DROPPED.fetch_add(1, Ordering::Relaxed);
    }
}

fn text(key: &str, value: &str) -> Value {
    json!({"key": key, "value": {"stringValue": value}})
}

impl Collector {
    fn run(&self, messages: &Receiver<Message>) {
        while let Ok(first) = messages.recv() {
            let due = Instant::now() + BATCH_TIME;
            let later =
                std::iter::from_fn(|| messages.recv_timeout(due.saturating_duration_since(Instant::now())).ok());
            let (mut spec, mut spans, mut flushed) = (None, Vec::new(), None);
            for message in std::iter::once(first).chain(later).take(BATCH) {
                match message {
                    Message::Span(of, span) => {
                        spec = Some(of);
                        spans.push(span);
                    }
                    Message::Flush(done) => {
                        flushed = Some(done);
                        break;
                    }
                }
            }
            if let Some(Err(cause)) = spec.map(|spec| self.send(spec, &spans)) {
                tracing::warn!(cause, spans = spans.len(), "cannot export traces");
            }
            if let spans @ 1.. = DROPPED.swap(0, Ordering::Relaxed) {
                tracing::warn!(spans, "dropped spans, since the collector does not keep up");
            }
            // Hanging up is what ends the wait.
            drop(flushed);
        }
    }

    fn send(&self, spec: &Spec, spans: &[Value]) -> Result<(), String> {
        let resource = json!({"attributes": [text("service.name", spec.name), text("service.version", spec.version)]});
        let scope = json!({"name": "facade", "version": env!("CARGO_PKG_VERSION")});
        let body = json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": scope, "spans": spans}]}]});
        let request = Request::post(self.url.as_str()).body(Bytes::from(body.to_string()));
        let mut request = request.map_err(|error| error.to_string())?;
        request.headers_mut().clone_from(&self.headers);
        let reply = self.runtime.block_on(self.client.fetch(request, TIMEOUT, 1 << 20))?;
        if reply.status().is_success() { Ok(()) } else { Err(format!("the collector answered {}", reply.status())) }
    }
}

fn traces_url(endpoint: &str) -> Option<Url> {
    let base = endpoint.trim_end_matches('/').trim_end_matches("/v1/traces");
    Url::parse(&format!("{base}/v1/traces")).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Reads the form of `OTEL_EXPORTER_OTLP_HEADERS`.
fn headers(list: &str) -> Option<HeaderMap> {
    let header = |pair: &str| {
        let (name, value) = pair.split_once('=')?;
        let value: Vec<u8> = percent_decode_str(value.trim()).collect();
        Some((HeaderName::try_from(name.trim()).ok()?, HeaderValue::try_from(value).ok()?))
    };
    list.split(',').map(header).collect()
}
