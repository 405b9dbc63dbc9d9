//! The audit line, metrics and traces of a running server.

use facade_tests::{Client, Mock, Served, http};
use serde_json::{Value, json};

use super::{Depot, KEY, UPSTREAM_SECRET};

const TRACE: &str = "0123456789abcdef0123456789abcdef";
const PARENT: &str = "00-0123456789abcdef0123456789abcdef-00000000000000a1-01";

fn audit_lines(log: &str) -> Vec<Value> {
    let lines =
        log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("not JSON: {line}")));
    lines.filter(|line| line["message"] == "call").collect()
}

fn get_parcel(served: &Served, id: &str, headers: &[(&str, &str)]) -> Value {
    let key = format!("Bearer {KEY}");
    let headers = [&[("authorization", key.as_str())], headers].concat();
    http::result(&http::call(&served.url(), &headers, "get_parcel", &json!({"parcel_id": id})))
}

#[test]
fn each_call_has_one_audit_line_and_is_counted() {
    let depot = Depot::new();
    let mut served = Served::start(depot.server_with_caller().env("FACADE_LOG_LEVEL", "debug"));
    let results = ["P-1", "P-2", "P-3", "private"].map(|id| get_parcel(&served, id, &[]));
    let metrics = http::get(&served.url().replace("/mcp", "/metrics")).into_body();
    for line in [
        r#"facade_calls_total{tool="get_parcel",outcome="ok"} 1"#,
        r#"facade_call_duration_seconds_count{tool="get_parcel"} 4"#,
        r#"facade_upstream_requests_total{upstream="depot",status="2xx"} 2"#,
        r#"facade_upstream_requests_total{upstream="depot",status="4xx"} 1"#,
    ] {
        assert!(metrics.contains(line), "{line} is not in {metrics}");
    }
    assert!(served.stop().success());

    let (log, outcomes) = (served.log(), ["ok", "not_found", "upstream_error", "invalid_input"]);
    let lines = audit_lines(&log);
    assert_eq!(lines.iter().map(|line| &line["outcome"]).collect::<Vec<_>>(), outcomes);
    for (line, result) in lines.iter().zip(&results) {
        assert_eq!([&line["tool"], &line["caller"], &line["effect"]], ["get_parcel", "u-1", "none"]);
        assert!(line["duration_ms"].is_number() && line["time"].is_string());
        assert!(result.to_string().contains(line["correlation_id"].as_str().unwrap()));
    }
    assert!(log.contains("RECIPIENT"), "the cause names the field: {log}");
    for private in ["P-1", "P-2", "private", "Ярослава", KEY, UPSTREAM_SECRET] {
        assert!(!log.contains(private), "{private} is in {log}");
    }
}

#[test]
fn no_audit_line_is_lost_at_the_end_of_stdin() {
    let depot = Depot::new();
    let client = Client::start(depot.server_with_caller()).unwrap();
    (0..300).for_each(|_| drop(client.call("get_parcel", json!({})).unwrap()));
    assert_eq!(audit_lines(&client.close()).len(), 300);
}

#[test]
fn the_clients_trace_context_is_passed_on_and_none_is_invented() {
    let depot = Depot::new();
    let served = Served::start(&mut depot.server_with_caller());
    get_parcel(&served, "P-1", &[("traceparent", PARENT), ("tracestate", "a=1"), ("baggage", "user=me")]);
    get_parcel(&served, "P-1", &[("traceparent", "00-broken"), ("tracestate", "a=1")]);
    let sent = depot.upstream.exchanges();
    let headers = |at: usize| {
        ["traceparent", "tracestate", "baggage"].map(|name| Some(sent[at].request.headers.get(name)?.to_str().unwrap()))
    };
    assert_eq!((headers(0), headers(1)), ([Some(PARENT), Some("a=1"), None], [None; 3]));
}

#[test]
fn spans_reach_the_collector_by_the_time_that_the_server_has_stopped() {
    let (depot, collector) = (Depot::new(), Mock::with_routes("POST /v1/traces: { json: {} }").unwrap());
    let mut server = depot.server_with_caller();
    server.env("FACADE_OTLP_ENDPOINT", collector.url()).env("FACADE_OTLP_HEADERS", "x-team=a%20b");
    let mut served = Served::start(&mut server);
    get_parcel(&served, "P-1", &[("traceparent", &PARENT.replace("a1-01", "a1-00"))]);
    get_parcel(&served, "P-2", &[("traceparent", PARENT)]);
    served.stop();

    let mut spans = Vec::new();
    for export in collector.exchanges() {
        assert_eq!(export.request.headers["x-team"], "a b");
        let body: Value = serde_json::from_slice(&export.request.body).unwrap();
        spans.extend(body["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone());
    }
    let [request, call] = &spans[..] else { panic!("only the sampled call has spans: {spans:?}") };
    assert_eq!(
        [&call["name"], &call["traceId"], &call["parentSpanId"]],
        ["tools/call get_parcel", TRACE, "00000000000000a1"]
    );
    assert_eq!((&request["name"], &request["parentSpanId"]), (&json!("depot parcel"), &call["spanId"]));
    let expected = format!("00-{TRACE}-{}-01", request["spanId"].as_str().unwrap());
    assert_eq!(depot.upstream.exchanges()[1].request.headers["traceparent"], expected);
}
