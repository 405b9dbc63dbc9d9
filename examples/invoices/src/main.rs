//! An rmcp server of one's own, with the spec's tools mounted beside a hand-written one.

mod functions;

use std::time::Duration;

use facade_runtime::Facade;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

facade_macros::facade!("facade.yaml");

struct Server {
    tools: ToolRouter<Self>,
}

#[tool_router]
impl Server {
    #[tool(description = "The tax rates that invoice totals are computed with.")]
    fn list_tax_rates(&self) -> String {
        let rate = |country| functions::vat_percent(country).map(|percent| format!("{country}: {percent}%"));
        [Country::Germany, Country::France].into_iter().filter_map(rate).collect::<Vec<_>>().join(", ")
    }
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Server {}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let facade = Facade::from_env(&SPEC)?;
    let server = Server { tools: Server::tool_router() + facade.tool_router() };
    server.serve(rmcp::transport::stdio()).await?.waiting().await?;
    facade.shut_down(Duration::from_secs(5)).await;
    Ok(())
}
