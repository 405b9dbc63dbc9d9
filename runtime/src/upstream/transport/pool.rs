//! The connections to one origin.
//!
//! A server may close an idle connection just as a request goes out on it, and then no one can tell whether the
//! request arrived. So a connection is *sure* only if it was in use a moment ago, and has shown that the server
//! does not hang up after each reply. A request that must not be repeated takes a sure connection or a new one;
//! any other takes what there is, and goes again if a doubtful connection turns out to be closed.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, CONTENT_LENGTH, HOST, PROXY_AUTHORIZATION};
use http::uri::InvalidUri;
use http::{HeaderMap, HeaderValue, Method, Request, Response, Uri};
use http_body_util::Full;
use tokio::runtime::{self, Handle};
use tokio::time::{Instant, timeout_at};
use url::{Position, Url};

use super::connection::{Broken, Connection};
use super::dial::Dialer;
use super::tls::Trust;
use super::{Failure, decode, explain};
use crate::upstream::lock;
use crate::{BoxFuture, Env};

/// No server's keep-alive is shorter than this.
const FRESH: Duration = Duration::from_millis(250);
/// By now a server that hangs up after each reply has done so.
const SETTLED: Duration = Duration::from_millis(50);
/// Firewalls forget a connection that is idle for long, without a word to either side.
const MOST_IDLE: Duration = Duration::from_secs(30);

pub(crate) struct Pool {
    dialer: Dialer,
    /// The scheme and authority.
    origin: String,
    host: HeaderValue,
    /// The one that was used last is at the back.
    idle: Mutex<VecDeque<Box<Pooled>>>,
    most_kept: usize,
}

/// The bounds of one request.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    /// Nothing is sent after it, and no reply is waited for.
    pub deadline: Instant,
    /// The most bytes of a body, after decompression.
    pub max_reply: usize,
    /// Whether the request may arrive twice.
    pub repeatable: bool,
    /// Awaited before it goes again after a closed connection. False if it may not.
    pub next_turn: Option<&'a (dyn Fn() -> BoxFuture<'a, bool> + Sync)>,
}

struct Pooled {
    connection: Connection,
    /// A socket works only while the runtime that opened it runs.
    runtime: runtime::Id,
    last_used: Instant,
    replies: u64,
}

impl Pooled {
    fn is_sure(&self, now: Instant) -> bool {
        let idle = now - self.last_used;
        idle < FRESH && (self.replies > 1 || idle >= SETTLED)
    }
}

impl Pool {
    pub fn new(url: &Url, env: &Env, trust: Arc<Trust>, most_kept: usize) -> Result<Self, String> {
        let host = &url[Position::BeforeHost..Position::AfterPort];
        Ok(Self {
            dialer: Dialer::new(url, env, trust)?,
            origin: url[..Position::AfterPort].to_owned(),
            host: HeaderValue::from_str(host).map_err(|error| error.to_string())?,
            idle: Mutex::default(),
            most_kept,
        })
    }

    /// What the request line says for `target`, which is a path and a query.
    pub fn uri(&self, target: Bytes) -> Result<Uri, InvalidUri> {
        if self.dialer.is_forwarded() {
            Uri::try_from([self.origin.as_bytes(), &target].concat())
        } else {
            Uri::from_maybe_shared(target)
        }
    }

    /// A request with the headers that this layer answers for.
    pub fn request(&self, method: Method, uri: Uri, body: Bytes) -> Request<Full<Bytes>> {
        // hyper reuses the map for the reply's headers.
        let mut headers = HeaderMap::with_capacity(12);
        headers.insert(HOST, self.host.clone());
        headers.insert(ACCEPT_ENCODING, const { HeaderValue::from_static("gzip") });
        if let Some(credentials) = self.dialer.proxy_credentials() {
            headers.insert(PROXY_AUTHORIZATION, credentials.clone());
        }
        // hyper would leave it out, and some servers answer that with 411.
        if body.is_empty() && matches!(method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(CONTENT_LENGTH, HeaderValue::from(0));
        }
        let mut request = Request::new(Full::new(body));
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) = (method, uri, headers);
        request
    }

    /// Sends the request that `make` gives once there is a connection, and reads the whole reply.
    pub async fn send(
        &self,
        make: &(dyn Fn() -> Request<Full<Bytes>> + Sync),
        terms: Terms<'_>,
    ) -> Result<Response<Bytes>, Failure> {
        let runtime = Handle::current().id();
        let mut may_reuse = true;
        loop {
            let mut now = Instant::now();
            let mut pooled = match may_reuse.then(|| self.take(runtime, now, terms.repeatable)).flatten() {
                Some(pooled) => pooled,
                None => {
                    let opened = self.open(runtime, terms.deadline).await?;
                    now = opened.last_used;
                    opened
                }
            };
            if now >= terms.deadline {
                return Err(Failure::Unreachable("time ran out before the request was sent".to_owned()));
            }
            let wire_limit = |headers: &HeaderMap| decode::wire_limit(headers, terms.max_reply);
            match pooled.connection.exchange(make(), terms.deadline, wire_limit).await {
                Ok(response) => {
                    self.keep(pooled);
                    return decode::decompress(response, terms.max_reply);
                }
                Err(Broken::BeforeSending(_)) if pooled.replies > 0 => {}
                Err(Broken::BeforeReplying(error))
                    if terms.repeatable
                        && pooled.replies > 0
                        && !pooled.is_sure(now)
                        && (error.is_incomplete_message() || now - pooled.last_used >= FRESH) =>
                {
                    may_reuse = false;
                }
                Err(broken) => return Err(broken.into()),
            }
            if let Some(next_turn) = terms.next_turn
                && !next_turn().await
            {
                return Err(Failure::Lost("the connection was closed, and the `rate` leaves no room".to_owned()));
            }
        }
    }

    fn take(&self, runtime: runtime::Id, now: Instant, may_be_doubtful: bool) -> Option<Box<Pooled>> {
        let mut idle = lock(&self.idle);
        while idle.pop_front_if(|pooled| now - pooled.last_used >= MOST_IDLE).is_some() {}
        let at = idle.iter().rposition(|one| one.runtime == runtime && (may_be_doubtful || one.is_sure(now)))?;
        idle.remove(at)
    }

    fn keep(&self, mut pooled: Box<Pooled>) {
        if !pooled.connection.is_reusable() {
            return;
        }
        (pooled.last_used, pooled.replies) = (Instant::now(), pooled.replies + 1);
        let mut idle = lock(&self.idle);
        if idle.len() >= self.most_kept {
            // A newcomer does not push out a connection that is on its way to being sure.
            idle.pop_front_if(|oldest| pooled.replies > 1 || pooled.last_used - oldest.last_used >= FRESH);
        }
        if idle.len() < self.most_kept {
            idle.push_back(pooled);
        }
    }

    /// Boxed, since a handshake's state would make each request's future several times larger.
    fn open(&self, runtime: runtime::Id, deadline: Instant) -> BoxFuture<'_, Result<Box<Pooled>, Failure>> {
        Box::pin(async move {
            let dialled = timeout_at(deadline, self.dialer.dial()).await;
            let stream = dialled.map_err(|_| Failure::Unreachable("timed out".to_owned()))??;
            let opened = Connection::open(stream, deadline).await;
            let connection = opened.map_err(|error| Failure::Unreachable(explain(&error)))?;
            Ok(Box::new(Pooled { connection, runtime, last_used: Instant::now(), replies: 0 }))
        })
    }
}
