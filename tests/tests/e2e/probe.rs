//! `facade probe`, against a shop whose replies drift in each way.

use facade_tests::{Mock, Project, Run, run};
use serde_json::{Value, json};

/// What no report may show.
const PRIVATE: &str = "private-4471";

fn order() -> Value {
    json!({ "ORD_NO": PRIVATE, "STAT_CD": 10, "PRIO": "10", "CARRIER": "P", "TOTAL": "1.50", "NOTE": null })
}

fn order_with(changes: Value) -> Value {
    let mut order = order();
    for (key, value) in changes.as_object().unwrap() {
        match value {
            Value::Null => drop(order.as_object_mut().unwrap().remove(key)),
            value => order[key] = value.clone(),
        }
    }
    json!({ "json": order })
}

fn probe(changed_routes: Value, arguments: &[&str]) -> Run {
    let usual = json!({ "GET /orders/*": { "json": order() }, "GET /stock.csv": { "text": "sku,qty\na,1\nb,2\n" } });
    let shop = Mock::with_routes(&usual.to_string()).unwrap();
    shop.script_yaml(&changed_routes.to_string()).unwrap();
    let project = Project::copy("tests/specs/drift");
    let ran = run(project.command(["probe"]).args(arguments).env("SHOP_URL", shop.url())).omits(PRIVATE);
    assert!(shop.exchanges().iter().all(|exchange| exchange.request.method == "GET"));
    ran
}

/// The level, code and message of each finding but the notices.
fn findings(changed_routes: Value) -> Vec<String> {
    let report = probe(changed_routes, &["--format", "json"]).exits(1).json();
    let words = |finding: &Value| ["level", "code", "message"].map(|key| finding[key].as_str().unwrap()).join(" ");
    report["findings"].as_array().unwrap().iter().map(words).filter(|line| !line.starts_with("notice")).collect()
}

#[test]
fn an_api_that_is_as_declared_has_no_findings() {
    probe(json!({ "GET /orders/A": order_with(json!({ "NOTE": null, "NEW": 1 })) }), &[])
        .succeeds()
        .says("`get_customer` was not called: its input `customer` has no `examples`")
        .says("Probed 2 tools, 1 skipped: 3 calls, 7 fields looked for, 0 findings");
}

#[test]
fn every_kind_of_drift_is_found_in_one_run() {
    let renamed =
        json!({ "ORD_NO": null, "ORDER_NO": PRIVATE, "NOTE": null, "TOTAL": { "NET": PRIVATE }, "STAT_CD": PRIVATE });
    let routes = json!({ "GET /orders/*": order_with(renamed), "GET /stock.csv": { "text": "sku,count\na,1\n" } });
    let expected = [
        "error missing-field `Order.ORD_NO` is never there (2 records seen)",
        "error other-type `Order.TOTAL`: expected a decimal, found a record (in 2 of 2 records)",
        "error unreadable a reply to `count_stock` fails: the CSV has no column for Stock.qty",
        "warning unknown-code `Order.STAT_CD` has an unknown code, which falls to `otherwise` (in 2 of 2 records)",
        "warning missing-field `Order.NOTE` is never there (2 records seen)",
    ];
    assert_eq!(findings(routes), expected);
}

#[test]
fn codes_that_a_filter_converts_are_watched_too() {
    let expected = [
        "error unreadable a reply to `get_order` fails: `order.CARRIER | to(Carrier)`: the enum has no such code",
        "warning unknown-code a value converted to `Status` has an unknown code, which falls to `otherwise` (1 time)",
    ];
    assert_eq!(findings(json!({ "GET /orders/B": order_with(json!({ "PRIO": 11, "CARRIER": PRIVATE })) })), expected);
}

#[test]
fn a_finding_is_at_the_place_that_reads_the_field() {
    let line =
        Project::copy("tests/specs/drift").read("facade.yaml").lines().position(|line| line.contains("order.TOTAL"));
    probe(json!({ "GET /orders/B": order_with(json!({ "TOTAL": null })) }), &["--tool", "get_order"])
        .exits(1)
        .says("`Order.TOTAL` is missing (in 1 of 2 records)")
        .says(&format!("facade.yaml:{}:", line.unwrap() + 1));
}

#[test]
fn a_call_that_fails_is_a_finding_without_its_details() {
    let routes = json!({ "GET /orders/A": { "json": { "error": PRIVATE } }, "GET /stock.csv": { "status": 404, "text": PRIVATE } });
    let found = findings(routes);
    assert!(found[0].starts_with("error failed-call `count_stock` with {} gave `upstream_error`"), "{found:?}");
    assert_eq!(found[1..], [r#"warning failed-call `get_order` with {"id":"A"} gave `rejected`: The shop refused."#]);
}

#[test]
fn a_write_is_never_probed_and_probing_nothing_is_no_success() {
    probe(json!({}), &["--tool", "cancel_order"]).exits(2).says("no read tool `cancel_order`");
    probe(json!({}), &["--tool", "get_customer"]).exits(1).says("no tool could be called");
}
