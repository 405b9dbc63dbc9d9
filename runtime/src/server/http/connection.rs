//! Accepts connections, closes those of slow clients, and drains them.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::FutureExt as _;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, MissedTickBehavior};

use super::{Routes, Server, events};

/// The limit on a request's line and headers together.
const MAX_HEAD: usize = 64 << 10;
/// How often a connection is looked at. One timer for each costs less than two for each request.
const TICK: Duration = Duration::from_secs(1);
/// For how long an idle connection stays open once draining has begun, since a request may be on its way.
const LAST_REQUESTS: Duration = Duration::from_millis(250);

/// What a connection is doing, which decides for how long it may go on doing it.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    /// Waiting for the first request, or for a body.
    Receiving,
    /// Running a call, which has a deadline of its own.
    Working,
    /// Sending events.
    Streaming,
    /// Sending a reply, and then waiting for the next request.
    Idle,
}

/// The phase of a connection, and a count of its changes.
#[derive(Default)]
pub(super) struct Activity(AtomicU64);

impl Activity {
    pub fn enter(&self, phase: Phase) {
        self.0.store((self.0.load(Relaxed) | 3) + 1 + phase as u64, Relaxed);
    }

    fn read(&self) -> (u64, Phase) {
        let state = self.0.load(Relaxed);
        (state, [Phase::Receiving, Phase::Working, Phase::Streaming, Phase::Idle][state as usize & 3])
    }
}

/// Serves `listener` until `stop`, and then until its last connection has closed.
pub(super) async fn accept(server: Arc<Server>, routes: Routes, listener: TcpListener, stop: impl Future<Output = ()>) {
    let places = Arc::new(Semaphore::new(server.settings.max_connections));
    let (stopped, stopped_at) = watch::channel(None);
    let start = |stream, place| {
        let (server, stopped_at) = (server.clone(), stopped_at.clone());
        tokio::spawn(async move {
            serve(&server, routes, stream, &stopped_at).await;
            drop(place);
        });
    };
    let accepting = async {
        loop {
            match (places.clone().acquire_owned().await.ok(), listener.accept().await) {
                (place, Ok((stream, _))) => start(stream, place),
                (_, Err(error)) => {
                    tracing::warn!("a connection was not accepted: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    };
    tokio::select! { () = stop => {}, () = accepting => {} }

    // The system has accepted these already, and closing the listener would reset them.
    while let Some(Ok((stream, _))) = tokio::task::unconstrained(listener.accept()).now_or_never() {
        start(stream, None);
    }
    drop((listener, stopped_at));
    stopped.send_replace(Some(Instant::now()));
    stopped.closed().await;
}

async fn serve(server: &Server, routes: Routes, stream: TcpStream, stopped_at: &watch::Receiver<Option<Instant>>) {
    let _ = stream.set_nodelay(true);
    let activity = Arc::new(Activity::default());
    let service = service_fn(|request| server.answer(routes, request, &activity).map(Ok::<_, Infallible>));
    // Replies are small, and one `write` of a copy costs less than a `writev` of the pieces.
    let connection =
        http1::Builder::new().max_buf_size(MAX_HEAD).writev(false).serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(connection);
    let mut ticks = tokio::time::interval_at(Instant::now() + TICK, TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut seen, mut unchanged_for) = (0, Duration::ZERO);
    loop {
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            _ = ticks.tick() => {}
        }
        let (state, phase) = activity.read();
        unchanged_for = if state == seen { unchanged_for + TICK } else { Duration::ZERO };
        seen = state;
        let patience = match phase {
            Phase::Receiving => server.settings.client_timeout,
            Phase::Working => Duration::MAX,
            Phase::Streaming => server.settings.idle_timeout + events::KEEP_ALIVE,
            Phase::Idle => server.settings.idle_timeout,
        };
        if unchanged_for >= patience.max(TICK) {
            return;
        }
        if stopped_at.borrow().is_some_and(|at| at.elapsed() >= LAST_REQUESTS) {
            connection.as_mut().graceful_shutdown();
        }
    }
}
