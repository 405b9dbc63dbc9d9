//! The tools as plain functions, without MCP.

use facade_runtime::{Caller, Code, Facade};
use facade_tests::Mock;
use orders::OrderStatus;
use orders::get_order_summary::{Input, State};

const ERP: &str = r#"
GET /orders/O-7: { json: { ORD_NO: O-7, STAT_CD: 21, REGION: north, UPD_TS: "2026-10-28T13:00:00+03:00" } }
GET /orders/O-7/shipment: { status: 404 }
GET /orders/O-7/events: { json: [{ KIND: DELAY, REASON: Out of stock }] }
"#;

fn start(erp: &Mock) -> Facade {
    Facade::with_variables(&orders::SPEC, [("ERP_URL", erp.url()), ("ERP_TOKEN", "secret".into())]).unwrap()
}

fn caller(region: &str) -> Caller {
    format!(r#"{{"sub": "u-1", "scope": "orders.read", "region": "{region}"}}"#).parse().unwrap()
}

fn order(id: &str) -> Input {
    Input { order_id: id.into() }
}

#[tokio::test]
async fn a_tool_is_a_typed_function() {
    let erp = Mock::with_routes(ERP).unwrap();
    let summary = orders::get_order_summary(&start(&erp), Some(&caller("north")), order("O-7")).await.unwrap();
    assert_eq!((summary.status, summary.delivery.state), (OrderStatus::Packing, State::Pending));
    assert_eq!(summary.delay_reason.as_deref(), Some("Out of stock"));
    assert_eq!(summary.as_of.to_string(), "2026-10-28T10:00:00Z");
}

#[tokio::test]
async fn it_makes_every_check_that_the_server_makes() {
    let erp = Mock::with_routes(ERP).unwrap();
    let facade = start(&erp);
    let code = async |caller, id| orders::get_order_summary(&facade, caller, order(id)).await.unwrap_err().code();
    let (north, south) = (caller("north"), caller("south"));
    assert_eq!(code(None, "O-7").await, Code::Unauthenticated);
    assert_eq!(code(Some(&north), "../admin").await, Code::InvalidInput);
    assert!(erp.exchanges().is_empty());
    assert_eq!(code(Some(&south), "O-7").await, Code::NotFound);
}

#[test]
fn the_contract_is_fresh() {
    facade_spec::contract::assert_fresh("facade.yaml");
}
