use std::process::Command;

use facade_tests::{Client, Mock};
use serde_json::json;

#[test]
fn generated_and_hand_written_tools_share_one_server() {
    let billing =
        Mock::with_routes(r#"GET /invoices/1: { json: { CTRY: FR, LINES: [{ QTY: 2, PRICE: "5.00" }] } }"#).unwrap();
    let mut server = Command::new(env!("CARGO_BIN_EXE_invoices"));
    server.env("BILLING_URL", billing.url());
    let client = Client::start(server).unwrap();

    let names: Vec<_> = client.tools().unwrap().iter().map(|tool| tool["name"].clone()).collect();
    assert_eq!(names, ["get_invoice_total", "list_tax_rates"]);
    let total = client.call("get_invoice_total", json!({ "number": 1 })).unwrap();
    assert_eq!(total.0["structuredContent"], json!({ "country": "france", "net": "10.00", "gross": "12.00" }));
    let rates = client.call("list_tax_rates", json!({})).unwrap();
    assert_eq!(rates.0["content"][0]["text"], "germany: 19%, france: 20%");
}
