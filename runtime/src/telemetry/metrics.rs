//! Prometheus metrics. A series exists once it has been used, so a spec with many tools pays only for those called.

use std::sync::OnceLock;
use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};

const BUCKETS: [f64; 13] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];

type Label = (&'static str, &'static str);

pub(super) struct Metrics {
    registry: Registry,
    pub(super) tools: Meter,
    pub(super) upstreams: Meter,
    not_sent: Family<[Label; 2], Counter>,
}

/// Counts and times one kind of event for each of a fixed list of names.
pub(super) struct Meter {
    /// The keys of the labels that hold the name and the result.
    keys: [&'static str; 2],
    /// The result of nearly every event. Its series is kept at hand, and the others are looked up.
    usual: &'static str,
    counts: Family<[Label; 2], Counter>,
    times: Family<[Label; 1], Histogram>,
    rows: Vec<Row>,
}

struct Row {
    name: &'static str,
    usual: OnceLock<Counter>,
    time: OnceLock<Histogram>,
}

impl Metrics {
    pub(super) fn new(tools: Vec<&'static str>, upstreams: Vec<&'static str>) -> Self {
        let tools = Meter::new(["tool", "outcome"], "ok", tools);
        let upstreams = Meter::new(["upstream", "status"], "2xx", upstreams);
        let not_sent = Family::default();
        let mut registry = Registry::with_prefix("facade");
        registry.register("calls", "Tool calls that have ended", tools.counts.clone());
        registry.register_with_unit("call_duration", "How long tool calls took", Unit::Seconds, tools.times.clone());
        registry.register("upstream_requests", "Requests to upstreams, retries included", upstreams.counts.clone());
        let times = upstreams.times.clone();
        registry.register_with_unit("upstream_duration", "How long requests to upstreams took", Unit::Seconds, times);
        registry.register("upstream_not_sent", "Requests that were answered or refused here", not_sent.clone());
        Self { registry, tools, upstreams, not_sent }
    }

    pub(super) fn not_sent(&self, upstream: usize, reason: &'static str) {
        self.not_sent.get_or_create(&[("upstream", self.upstreams.name(upstream)), ("reason", reason)]).inc();
    }

    pub(super) fn text(&self) -> String {
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("writing to a string cannot fail");
        text
    }
}

impl Meter {
    fn new(keys: [&'static str; 2], usual: &'static str, names: Vec<&'static str>) -> Self {
        let rows = names.into_iter().map(|name| Row { name, usual: OnceLock::new(), time: OnceLock::new() }).collect();
        let times = Family::<_, _, fn() -> Histogram>::new_with_constructor(|| Histogram::new(BUCKETS));
        Self { keys, usual, counts: Family::default(), times, rows }
    }

    pub(super) fn name(&self, index: usize) -> &'static str {
        self.rows[index].name
    }

    pub(super) fn record(&self, index: usize, result: &'static str, took: Duration) {
        let row = &self.rows[index];
        let name = (self.keys[0], row.name);
        let counter = || self.counts.get_or_create_owned(&[name, (self.keys[1], result)]);
        if result == self.usual {
            row.usual.get_or_init(counter).inc();
        } else {
            counter().inc();
        }
        row.time.get_or_init(|| self.times.get_or_create_owned(&[name])).observe(took.as_secs_f64());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_counted_by_name_and_result() {
        let metrics = Metrics::new(vec!["get", "unused"], vec!["erp"]);
        for outcome in ["ok", "not_found", "ok"] {
            metrics.tools.record(0, outcome, Duration::from_millis(20));
        }
        metrics.upstreams.record(0, "5xx", Duration::from_secs(1));
        metrics.not_sent(0, "cache");
        let text = metrics.text();
        for line in [
            r#"facade_calls_total{tool="get",outcome="ok"} 2"#,
            r#"facade_calls_total{tool="get",outcome="not_found"} 1"#,
            r#"facade_call_duration_seconds_count{tool="get"} 3"#,
            r#"facade_upstream_requests_total{upstream="erp",status="5xx"} 1"#,
            r#"facade_upstream_duration_seconds_sum{upstream="erp"} 1.0"#,
            r#"facade_upstream_not_sent_total{upstream="erp",reason="cache"} 1"#,
        ] {
            assert!(text.lines().any(|found| found == line), "{line} is not in {text}");
        }
        assert!(!text.contains("unused"));
    }
}
