//! HTTP/1.1 to one origin: connections, proxies, TLS and compression. It knows nothing of specs.

mod connection;
mod decode;
mod dial;
mod pool;
mod socket;
pub(crate) mod tls;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::USER_AGENT;
use http::{HeaderValue, Request, Response, StatusCode};
use tokio::time::Instant;
use url::{Position, Url};

pub(super) use self::pool::{Pool, Terms};
use self::tls::Trust;
use crate::Env;

/// Why a request got no reply that can be read. It never holds the request's path or query.
#[derive(Debug)]
pub(crate) enum Failure {
    /// No connection was made, so nothing was sent.
    Unreachable(String),
    /// The other side's certificate was refused, so nothing was sent.
    Untrusted(String),
    /// The connection broke or time ran out, perhaps after the request had arrived.
    Lost(String),
    TooLarge(StatusCode),
    /// The body cannot be decompressed.
    Garbled(StatusCode, String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(why) => write!(f, "cannot connect: {why}"),
            Self::Untrusted(why) => write!(f, "the server's certificate was refused: {why}"),
            Self::Lost(why) | Self::Garbled(_, why) => f.write_str(why),
            Self::TooLarge(status) => write!(f, "the reply, of status {}, is too large", status.as_u16()),
        }
    }
}

/// An error with all its sources, which is where libraries keep the reason.
fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// Reads the URL of a server. The complaint does not repeat it, since it may hold a secret.
pub(super) fn parse_url(text: &str) -> Result<Url, String> {
    const FORM: &str = "it must begin with http:// or https://";
    let url = Url::parse(text.trim()).map_err(|error| format!("it is not a URL ({error}); {FORM}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(FORM.to_owned());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("it holds a user name or a password, which belong under `auth`".to_owned());
    }
    Ok(url)
}

/// The path and query of `url`, as a request line has them.
pub(super) fn target_of(url: &Url) -> &str {
    &url[Position::BeforePath..Position::AfterQuery]
}

/// Makes occasional requests outside any tool, each on a connection of its own, and follows no redirect.
#[derive(Clone)]
pub(crate) struct Client {
    env: Arc<Env>,
    trust: Arc<Trust>,
}

impl Client {
    /// A client that honours the proxy variables and the system's CA store.
    pub fn new(env: &Env) -> Self {
        Self { env: Arc::new(env.clone()), trust: Arc::new(Trust::system(env)) }
    }

    /// Sends `request`, whose URI is absolute.
    pub async fn fetch(
        &self,
        request: Request<Bytes>,
        timeout: Duration,
        max_reply: usize,
    ) -> Result<Response<Bytes>, String> {
        let url = parse_url(&request.uri().to_string())?;
        let pool = Pool::new(&url, &self.env, self.trust.clone(), 0)?;
        let uri = pool.uri(target_of(&url).to_owned().into()).map_err(|error| error.to_string())?;
        let make = || {
            let mut made = pool.request(request.method().clone(), uri.clone(), request.body().clone());
            made.headers_mut().insert(USER_AGENT, HeaderValue::from_static("facade"));
            made.headers_mut().extend(request.headers().clone());
            made
        };
        let terms = Terms { deadline: Instant::now() + timeout, max_reply, repeatable: false, next_turn: None };
        pool.send(&make, terms).await.map_err(|failure| failure.to_string())
    }
}
