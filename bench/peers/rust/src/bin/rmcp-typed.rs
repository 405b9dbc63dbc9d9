//! The peer to beat: rmcp's macros, axum, reqwest, and structs that hold only the fields that a tool reads.

use std::cmp::Reverse;

use peers::{DELIVERED, Delivery, ListInput, OpenOrders, Order, OrderInput, Row, Summary};
use reqwest::StatusCode;
use rmcp::handler::server::{router::tool::ToolRouter, wrapper::Parameters};
use rmcp::transport::io::stdio_pipes;
use rmcp::{Json, ServerHandler, tool, tool_handler, tool_router};
use rust_decimal::Decimal;
use serde::{Deserialize, de::DeserializeOwned};

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct OrderFacts {
    ord_no: String,
    stat_cd: i64,
    total: Decimal,
    customer: Customer,
    ship_to: Address,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Customer {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Address {
    city: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct OrderStage {
    ord_no: String,
    stat_cd: i64,
    upd_ts: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Shipment {
    dlv_dt: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Event {
    kind: String,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct ListedOrder {
    ord_no: String,
    stat_cd: i64,
    total: Decimal,
}

struct Shop {
    client: reqwest::Client,
    url: String,
    router: ToolRouter<Self>,
}

#[tool_router]
impl Shop {
    async fn find<T: DeserializeOwned>(&self, path: String) -> Result<Option<T>, String> {
        let reply = self.client.get(format!("{}{path}", self.url)).send().await.map_err(|e| e.to_string())?;
        match reply.status() {
            StatusCode::OK => reply.json().await.map(Some).map_err(|e| e.to_string()),
            StatusCode::NOT_FOUND => Ok(None),
            status => Err(status.to_string()),
        }
    }

    async fn get<T: DeserializeOwned>(&self, path: String) -> Result<T, String> {
        self.find(path).await?.ok_or_else(|| "not found".into())
    }

    #[tool(description = "The main facts of one order.")]
    async fn get_order(&self, Parameters(input): Parameters<OrderInput>) -> Result<Json<Order>, String> {
        let order: OrderFacts = self.get(format!("/orders/{}", input.order_id)).await?;
        Ok(Json(Order {
            order_id: order.ord_no,
            status: order.stat_cd.into(),
            total: order.total,
            customer: order.customer.name,
            city: order.ship_to.city,
        }))
    }

    #[tool(description = "The current stage, expected delivery and reason for any delay of one order.")]
    async fn get_order_summary(&self, Parameters(input): Parameters<OrderInput>) -> Result<Json<Summary>, String> {
        let id = input.order_id;
        let (order, shipment, events) = tokio::try_join!(
            self.get::<OrderStage>(format!("/orders/{id}")),
            self.find::<Shipment>(format!("/orders/{id}/shipment")),
            self.get::<Vec<Event>>(format!("/orders/{id}/events")),
        )?;
        Ok(Json(Summary {
            order_id: order.ord_no,
            status: order.stat_cd.into(),
            delivery: Delivery::new(shipment.map(|s| s.dlv_dt)),
            delay_reason: events.into_iter().rfind(|e| e.kind == "DELAY").and_then(|e| e.reason),
            as_of: order.upd_ts,
        }))
    }

    #[tool(description = "The largest undelivered orders of one customer.")]
    async fn list_open_orders(&self, Parameters(input): Parameters<ListInput>) -> Result<Json<OpenOrders>, String> {
        let mut found: Vec<ListedOrder> = self.get(format!("/customers/{}/orders", input.customer_id)).await?;
        found.retain(|o| o.stat_cd != DELIVERED && o.total >= input.min_total);
        found.sort_by_key(|o| Reverse(o.total));
        let rows = found.into_iter().map(|o| Row { order_id: o.ord_no, status: o.stat_cd.into(), total: o.total });
        Ok(Json(OpenOrders::first_page(rows)))
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for Shop {}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let shop = Shop { client: reqwest::Client::new(), url: peers::shop_url(), router: Shop::tool_router() };
    if peers::is_stdio() {
        let running = rmcp::serve_server(shop, stdio_pipes()).await.map_err(std::io::Error::other)?;
        return running.waiting().await.map(drop).map_err(std::io::Error::other);
    }
    let app = axum::Router::new().route_service("/mcp", peers::stateless(shop));
    axum::serve(peers::listen().await, app).await
}
