//! The protocol's own judges: the conformance scenarios that work with any tools, and the Inspector's lint.

use std::thread;

use facade_tests::clients::node;
use facade_tests::{Served, run};

use super::Depot;

const LEGACY: &str = "2025-11-25";
const MODERN: &str = "2026-07-28";

/// A version, a scenario, and its checks that need a fixture tool, prompts or resources.
const SCENARIOS: &[(&str, &str, &[&str])] = &[
    (LEGACY, "server-initialize", &[]),
    (LEGACY, "ping", &[]),
    (LEGACY, "server-session-lifecycle", &[]),
    (LEGACY, "tools-list", &[]),
    (LEGACY, "dns-rebinding-protection", &[]),
    (LEGACY, "server-sse-multiple-streams", &[]),
    (MODERN, "tools-list", &[]),
    (MODERN, "dns-rebinding-protection", &[]),
    (MODERN, "server-sse-multiple-streams", &[]),
    (MODERN, "http-header-validation", &[]),
    (
        MODERN,
        "server-stateless",
        &[
            "sep-2575-server-rejects-undeclared-capability",
            "sep-2575-missing-capability-http-400",
            "sep-2575-http-server-no-independent-requests-on-stream",
            "sep-2575-server-no-log-without-loglevel",
        ],
    ),
    (
        MODERN,
        "caching",
        &[
            "sep-2549-prompts-list-caching-hints",
            "sep-2549-resources-list-caching-hints",
            "sep-2549-resources-templates-list-caching-hints",
        ],
    ),
];

#[test]
fn the_conformance_scenarios_pass() {
    let depot = Depot::new();
    let served = Served::start(&mut depot.server());
    let check = |&(version, scenario, excused): &(&str, &str, &[&str])| {
        let baseline = format!("{version}-{scenario}.yml");
        let excused: Vec<_> = excused.iter().map(|check| format!("{scenario}:{check}")).collect();
        depot.project.write(&baseline, serde_json::json!({"server": excused}).to_string());
        let mut suite = node("node_modules/.bin/conformance");
        suite.args(["server", "--url", &served.url(), "--scenario", scenario, "--spec-version", version]);
        run(suite.args(["--expected-failures", &baseline]).current_dir(depot.project.path()))
            .succeeds()
            .says("SUCCESS");
    };
    thread::scope(|scope| SCENARIOS.chunks(4).for_each(|some| drop(scope.spawn(|| some.iter().for_each(check)))));
}
