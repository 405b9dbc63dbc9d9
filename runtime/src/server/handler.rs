//! A started spec as rmcp sees it: a whole server, or tools to mount in another.

use std::pin::pin;
use std::sync::Arc;

use rmcp::handler::server::router::tool::{ToolRoute, ToolRouter};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, InputRequiredResult,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ProgressToken, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde_json::json;
use tokio::sync::mpsc;

use super::message::{Capabilities, Era, MODERN};
use super::{question, reply};
use crate::control::{Asking, Control, Link, Trace};
use crate::dispatch::{Call, Outcome};
use crate::{BoxFuture, Caller, Facade, Tool};

/// A `Facade` is an rmcp server by itself. See [`Facade::tool_router`] for who the caller is.
impl ServerHandler for Facade {
    fn get_info(&self) -> ServerConfig {
        let spec = self.spec();
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        info.instructions = spec.description.map(str::to_owned);
        info.with_server_info(Implementation::new(spec.name, spec.version))
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if request.is_some_and(|request| request.cursor.is_some()) {
            return Err(ErrorData::invalid_params("There is no such cursor: the list has one page.", None));
        }
        let audience = signed_in(&context);
        let tools = reply::listed(self.spec(), audience).filter_map(listing).collect();
        let scope = if audience.is_some() { CacheScope::Private } else { CacheScope::Public };
        Ok(ListToolsResult::with_all_items(tools).with_ttl_ms(reply::LIST_TTL_MS).with_cache_scope(scope))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        answer(self, request, context).await
    }
}

impl Facade {
    /// The tools, to be mounted in an rmcp server of your own.
    ///
    /// The caller is the [`Caller`] that your code has put into the extensions of the MCP request, or of the HTTP
    /// request that carried it. On a transport other than HTTP it is otherwise the one in `FACADE_CALLER`.
    ///
    /// ```no_run
    /// # use facade_runtime::rmcp::handler::server::router::tool::ToolRouter;
    /// # struct Server;
    /// # fn mount(facade: facade_runtime::Facade, own_tools: ToolRouter<Server>) {
    /// let all_tools = own_tools + facade.tool_router();
    /// # }
    /// ```
    pub fn tool_router<S: Send + Sync + 'static>(&self) -> ToolRouter<S> {
        let mut router = ToolRouter::new();
        for tool in self.spec().tools.iter().copied().filter_map(listing) {
            let facade = self.clone();
            router.add_route(ToolRoute::new_dyn(tool, move |call: ToolCallContext<'_, S>| {
                let mut request = CallToolRequestParams::new(call.name);
                request.arguments = call.arguments;
                request.input_responses = call.input_responses;
                request.request_state = call.request_state;
                answer(&facade, request, call.request_context)
            }));
        }
        router
    }
}

fn listing(tool: &Tool) -> Option<rmcp::model::Tool> {
    serde_json::from_str(tool.listing).inspect_err(|error| tracing::error!("{} is not listed: {error}", tool.name)).ok()
}

fn signed_in(context: &RequestContext<RoleServer>) -> Option<&Caller> {
    context.extensions.get().or_else(|| context.extensions.get::<http::request::Parts>()?.extensions.get())
}

fn answer(
    facade: &Facade,
    request: CallToolRequestParams,
    context: RequestContext<RoleServer>,
) -> BoxFuture<'static, Result<CallToolResponse, ErrorData>> {
    let facade = facade.clone();
    Box::pin(async move {
        let unknown = || ErrorData::invalid_params(format!("There is no tool {:.128}.", request.name), None);
        let tool = facade.find(&request.name).ok_or_else(unknown)?;
        let http = context.extensions.get::<http::request::Parts>();
        let caller = signed_in(&context).or(facade.shared().local_caller.as_ref().filter(|_| http.is_none())).cloned();
        let trace = Trace::new(context.meta.get_traceparent(), context.meta.get_tracestate());
        let trace = http.iter().fold(trace, |trace, http| trace.or_from(&http.headers));
        let (era, asking) = era_and_asking(&request, &context);
        let (notices, noticed) = mpsc::channel(16);
        let link = PeerLink { peer: context.peer.clone(), token: context.meta.get_progress_token(), notices };
        let control = Arc::new(Control::new(trace, asking, Some(Box::new(link))));
        let call = Call::new(&facade, tool, caller, &json!(request.arguments).to_string(), control.clone());
        let outcome = attend(call, &control, &context, noticed).await;

        let mut json = reply::Json(Vec::new());
        json.outcome(facade.spec(), era, &outcome);
        let response = serde_json::from_slice::<InputRequiredResult>(&json.0).map(Into::into);
        let response = response.or_else(|_| serde_json::from_slice::<CallToolResult>(&json.0).map(Into::into));
        response.map_err(|error| ErrorData::internal_error(error.to_string(), None))
    })
}

fn era_and_asking(request: &CallToolRequestParams, context: &RequestContext<RoleServer>) -> (Era, Asking<String>) {
    let can_ask = context.client_capabilities().is_some_and(|declared| Capabilities::of(&declared).can_ask());
    let is_modern = context.protocol_version().is_some_and(|version| version.as_str() >= MODERN);
    let era = if is_modern { Era::Modern } else { Era::Legacy { can_ask } };
    let answer = request.input_responses.as_ref().and_then(|answers| answers.get(question::KEY));
    (era, question::asking(era, can_ask, request.request_state.as_deref(), answer))
}

/// Runs the call, passing its progress on to rmcp, and rmcp's cancelling on to it.
async fn attend(
    call: Call,
    control: &Control,
    context: &RequestContext<RoleServer>,
    mut noticed: mpsc::Receiver<ProgressNotificationParam>,
) -> Outcome {
    let mut running = pin!(call.run());
    loop {
        tokio::select! {
            biased;
            Some(notice) = noticed.recv() => drop(context.peer.notify_progress(notice).await),
            outcome = &mut running => return outcome,
            () = context.ct.cancelled(), if !control.is_cancelled() => control.abandon(),
        }
    }
}

struct PeerLink {
    peer: Peer<RoleServer>,
    token: Option<ProgressToken>,
    notices: mpsc::Sender<ProgressNotificationParam>,
}

impl Link for PeerLink {
    fn progress(&self, count: u64, message: &str) {
        if let Some(token) = &self.token {
            let mut notice = ProgressNotificationParam::new(token.clone(), count as f64);
            notice.message = Some(message.to_owned());
            let _ = self.notices.try_send(notice);
        }
    }

    fn ask<'a>(&'a self, question: &'a str) -> BoxFuture<'a, Option<bool>> {
        Box::pin(async move {
            let params = serde_json::from_value(question::params(question)).ok()?;
            question::accepted(&json!(self.peer.create_elicitation(params).await.ok()?))
        })
    }
}
