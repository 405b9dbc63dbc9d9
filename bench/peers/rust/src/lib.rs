//! What the Rust peers share: the tools' inputs and outputs, and how a server starts.

pub mod lean;

use std::sync::Arc;

use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

pub const LIMIT: usize = 20;
pub const DELIVERED: i64 = 40;

#[derive(Deserialize, JsonSchema)]
pub struct OrderInput {
    pub order_id: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ListInput {
    pub customer_id: i64,
    pub min_total: Decimal,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    New,
    Packing,
    Shipped,
    Delivered,
    Unknown,
}

impl From<i64> for Status {
    fn from(code: i64) -> Self {
        match code {
            10 => Self::New,
            20 | 21 => Self::Packing,
            30 => Self::Shipped,
            DELIVERED => Self::Delivered,
            _ => Self::Unknown,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Order {
    pub order_id: String,
    pub status: Status,
    pub total: Decimal,
    pub customer: String,
    pub city: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Summary {
    pub order_id: String,
    pub status: Status,
    pub delivery: Delivery,
    pub delay_reason: Option<String>,
    pub as_of: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Delivery {
    pub state: &'static str,
    pub date: Option<String>,
}

impl Delivery {
    /// `shipment` is the delivery date, if any, of the shipment, if any.
    pub fn new(shipment: Option<Option<String>>) -> Self {
        let state = if shipment.is_some() { "scheduled" } else { "pending" };
        Self { state, date: shipment.flatten() }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct OpenOrders {
    pub orders: Page,
}

#[derive(Serialize, JsonSchema)]
pub struct Page {
    pub items: Vec<Row>,
    pub has_more: bool,
    pub total: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Row {
    pub order_id: String,
    pub status: Status,
    pub total: Decimal,
}

impl OpenOrders {
    pub fn first_page(rows: impl ExactSizeIterator<Item = Row>) -> Self {
        let total = rows.len();
        Self { orders: Page { items: rows.take(LIMIT).collect(), has_more: total > LIMIT, total } }
    }
}

pub fn shop_url() -> String {
    std::env::var("SHOP_URL").expect("SHOP_URL is not set")
}

/// Without arguments a peer serves stdio, if it can.
pub fn is_stdio() -> bool {
    std::env::args().len() == 1
}

/// Binds the address in `--http ADDR`.
pub async fn listen() -> TcpListener {
    let address = std::env::args().nth(2).expect("usage: --http ADDR");
    TcpListener::bind(address).await.expect("cannot bind")
}

/// rmcp's HTTP transport, stateless and answering in JSON, around one shared handler.
pub fn stateless<H: ServerHandler>(handler: H) -> StreamableHttpService<Arc<H>, NeverSessionManager> {
    let handler = Arc::new(handler);
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config)
}
