//! Serves Streamable HTTP, with routes for health and metrics.

mod connection;
mod events;
mod mcp;

use std::convert::Infallible;
use std::net::{SocketAddr, ToSocketAddrs as _};
use std::num::NonZeroU32;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ALLOW, CONNECTION, CONTENT_TYPE, ORIGIN};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt as _, Either, Full};
use hyper::body::Incoming;
use tokio::net::{TcpListener, TcpSocket};
use tokio::time::{Instant, timeout};

use self::connection::{Activity, Phase};
use super::exchange::Exchanges;
use crate::auth::Gate;
use crate::env::Flag;
use crate::{Env, Facade, Spec, StartError};

const METRICS: Flag =
    Flag::new("metrics", "FACADE_METRICS", "ADDR", "Serve /metrics on this address, and not beside /mcp");
const MAX_CONNECTIONS: Flag =
    Flag::new("max-connections", "FACADE_MAX_CONNECTIONS", "N", "Connections served at once [default: 10000]");
const CLIENT_TIMEOUT: Flag = Flag::new(
    "client-timeout",
    "FACADE_CLIENT_TIMEOUT",
    "TIME",
    "How long a client may take to begin its first request, or to send a body [default: 10s]",
);
const IDLE_TIMEOUT: Flag = Flag::new(
    "idle-timeout",
    "FACADE_IDLE_TIMEOUT",
    "TIME",
    "How long a client may take to read a reply and send the next request's headers [default: 75s]",
);
const DRAIN_DELAY: Flag = Flag::new(
    "drain-delay",
    "FACADE_DRAIN_DELAY",
    "TIME",
    "After SIGTERM, for how long to go on accepting connections while /readyz fails [default: 0s]",
);
pub(super) const FLAGS: &[Flag] = &[METRICS, MAX_CONNECTIONS, CLIENT_TIMEOUT, IDLE_TIMEOUT, DRAIN_DELAY];

/// How long `/readyz` waits for the issuer and the journal.
const READINESS_TIMEOUT: Duration = Duration::from_secs(3);
/// How long the last replies may take to leave, once every call has ended.
const LAST_REPLIES: Duration = Duration::from_secs(2);

type Reply = Response<Either<Full<Bytes>, UnsyncBoxBody<Bytes, Infallible>>>;

/// All that serving HTTP needs beside the facade, checked before anything is bound.
pub(super) struct Setup {
    settings: Settings,
    gate: Gate,
}

struct Settings {
    address: SocketAddr,
    metrics: Option<SocketAddr>,
    max_connections: usize,
    max_request: usize,
    client_timeout: Duration,
    idle_timeout: Duration,
    drain: Duration,
    drain_delay: Duration,
}

struct Server {
    facade: Facade,
    settings: Settings,
    gate: Gate,
    rmcp: mcp::Rmcp,
    exchanges: Arc<Exchanges>,
    draining: AtomicBool,
}

/// What a listener serves beside health and readiness.
#[derive(Clone, Copy)]
struct Routes {
    mcp: bool,
    metrics: bool,
}

impl Setup {
    pub fn new(spec: &'static Spec, env: &Env, common: super::Settings) -> Result<Self, StartError> {
        let mut problems = StartError::default();
        let mut address =
            |flag| problems.gather(env.read(flag, address, "write an address such as 127.0.0.1:8080")).flatten();
        let (address, metrics) = (address(&super::HTTP), address(&METRICS));
        let gate = address.and_then(|address| problems.gather(Gate::start(spec, env, address)));
        if address.is_some_and(|address| !address.ip().is_loopback()) {
            problems.gather(crate::write::check_exposed(spec, env));
        }
        let max_connections = problems.gather(env.parsed::<NonZeroU32>(&MAX_CONNECTIONS)).flatten();
        let mut time =
            |flag, usual| problems.gather(env.duration(flag)).flatten().unwrap_or(Duration::from_secs(usual));
        let (client_timeout, idle_timeout) = (time(&CLIENT_TIMEOUT, 10), time(&IDLE_TIMEOUT, 75));
        let drain_delay = time(&DRAIN_DELAY, 0);
        problems.check()?;
        let (address, gate) = address.zip(gate).ok_or_else(StartError::default)?;
        let max_connections = max_connections.map_or(10_000, |count| count.get() as usize);
        let super::Settings { max_request, drain } = common;
        let settings = Settings {
            address,
            metrics,
            max_connections,
            max_request,
            client_timeout,
            idle_timeout,
            drain,
            drain_delay,
        };
        Ok(Self { settings, gate })
    }

    pub fn bind(self, facade: Facade) -> Result<Bound, StartError> {
        let Self { settings, gate } = self;
        // The usual soft limit of 1,024 files is below `--max-connections`.
        let _ = rlimit::increase_nofile_limit(u64::MAX);
        let listener = listen(settings.address, &super::HTTP)?;
        let for_metrics = settings.metrics.map(|address| listen(address, &METRICS)).transpose()?;
        let (rmcp, draining) = (mcp::rmcp(facade.clone(), settings.max_request), AtomicBool::new(false));
        let server = Arc::new(Server { facade, settings, gate, rmcp, exchanges: Arc::default(), draining });
        Ok(Bound { server, listener, for_metrics })
    }
}

/// A server that listens, and does not answer yet.
pub(super) struct Bound {
    server: Arc<Server>,
    listener: TcpListener,
    for_metrics: Option<TcpListener>,
}

impl Bound {
    pub fn address(&self) -> SocketAddr {
        self.listener.local_addr().unwrap_or(self.server.settings.address)
    }

    /// Serves until `stop`, and then drains.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        tracing::info!("listening on http://{}/mcp", self.address());
        let Self { server, listener, for_metrics } = self;
        // Fetching the issuer's keys now shows a wrong setting at once, and has them at hand if it goes down.
        let starting = server.clone();
        tokio::spawn(async move { starting.gate.check().await });
        let routes = Routes { mcp: true, metrics: for_metrics.is_none() };
        if let Some(listener) = for_metrics {
            let routes = Routes { mcp: false, metrics: true };
            tokio::spawn(connection::accept(server.clone(), routes, listener, std::future::pending()));
        }
        let (stop_accepting, stopping) = tokio::sync::oneshot::channel::<()>();
        let stopping = async { drop(stopping.await) };
        let mut connections = pin!(tokio::spawn(connection::accept(server.clone(), routes, listener, stopping)));

        stop.await;
        server.draining.store(true, Relaxed);
        tokio::time::sleep(server.settings.drain_delay).await;
        drop(stop_accepting);
        // The answer to a question would come on a new connection.
        server.exchanges.stop_asking();
        let deadline = Instant::now() + server.settings.drain;
        let all_closed = tokio::time::timeout_at(deadline, &mut connections).await.is_ok();
        server.facade.shut_down(deadline.saturating_duration_since(Instant::now())).await;
        if !all_closed {
            let _ = timeout(LAST_REPLIES, connections).await;
        }
    }
}

/// A port alone is on loopback.
fn address(text: &str) -> Option<SocketAddr> {
    match text.parse::<u16>() {
        Ok(port) => Some(([127, 0, 0, 1], port).into()),
        Err(_) => text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6),
    }
}

fn listen(address: SocketAddr, flag: &Flag) -> Result<TcpListener, StartError> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        // With the usual backlog of 128, clients that all connect at once wait seconds for their turn.
        socket.listen(4096)
    };
    listen().map_err(|error| flag.problem(format_args!("cannot listen on {address}: {error}")))
}

impl Server {
    async fn answer(&self, routes: Routes, request: Request<Incoming>, activity: &Arc<Activity>) -> Reply {
        let (request, body) = request.into_parts();
        let origin = request.headers.get(ORIGIN).cloned();
        activity.enter(Phase::Working);
        let mut reply = match request.uri.path() {
            path @ ("/healthz" | "/readyz" | "/metrics") => Box::pin(self.status(routes, &request.method, path)).await,
            path => match self.gate.screen(&request).filter(|_| routes.mcp) {
                Some(reply) => whole(reply),
                None if routes.mcp && matches!(path, "/mcp" | "/mcp/") => self.mcp(request, body, activity).await,
                None => not_found(),
            },
        };
        self.gate.decorate(origin.as_ref(), reply.headers_mut());
        if self.draining.load(Relaxed) {
            reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        reply.map(|body| match body {
            Either::Left(whole) => {
                activity.enter(Phase::Idle);
                Either::Left(whole)
            }
            Either::Right(stream) => {
                activity.enter(Phase::Streaming);
                let activity = activity.clone();
                Either::Right(stream.inspect_frame(move |_| activity.enter(Phase::Streaming)).boxed_unsync())
            }
        })
    }

    /// Probes come by IP address and without a token, so these routes are not behind the gate.
    async fn status(&self, routes: Routes, method: &Method, path: &str) -> Reply {
        if method != Method::GET && method != Method::HEAD {
            let mut reply = text(StatusCode::METHOD_NOT_ALLOWED, "");
            reply.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
            return reply;
        }
        match path {
            "/healthz" => text(StatusCode::OK, "ok\n"),
            "/readyz" => match self.readiness().await {
                Ok(()) => text(StatusCode::OK, "ready\n"),
                Err(reason) => text(StatusCode::SERVICE_UNAVAILABLE, reason),
            },
            _ if routes.metrics => {
                let metrics = self.facade.shared().telemetry.metrics();
                typed(StatusCode::OK, HeaderValue::from_static(crate::telemetry::METRICS_TYPE), metrics.into())
            }
            _ => not_found(),
        }
    }

    /// Anyone may read the reason, so the detail goes to the log alone.
    async fn readiness(&self) -> Result<(), &'static str> {
        async fn part(
            check: impl Future<Output = Result<(), String>>,
            reason: &'static str,
        ) -> Result<(), &'static str> {
            let checked = timeout(READINESS_TIMEOUT, check).await.unwrap_or_else(|late| Err(late.to_string()));
            checked.inspect_err(|detail| tracing::warn!("not ready: {}: {detail}", reason.trim())).or(Err(reason))
        }
        if self.draining.load(Relaxed) {
            return Err("draining\n");
        }
        part(self.gate.check(), "the issuer's keys are not known\n").await?;
        part(self.facade.shared().writes.check(), "the journal cannot be used\n").await
    }
}

fn whole(reply: Response<Bytes>) -> Reply {
    reply.map(|body| Either::Left(Full::new(body)))
}

fn typed(status: StatusCode, content_type: HeaderValue, body: Bytes) -> Reply {
    let mut reply = Response::new(body);
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, content_type);
    whole(reply)
}

fn json(status: StatusCode, body: Vec<u8>) -> Reply {
    typed(status, const { HeaderValue::from_static("application/json") }, body.into())
}

fn text(status: StatusCode, body: &'static str) -> Reply {
    typed(status, const { HeaderValue::from_static("text/plain; charset=utf-8") }, body.into())
}

fn not_found() -> Reply {
    text(StatusCode::NOT_FOUND, "Not found. MCP is served at /mcp.\n")
}
