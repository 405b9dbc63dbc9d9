//! Keeps web pages out: checks Host against DNS rebinding, and Origin against requests from other sites.

use std::net::IpAddr;

use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderValue};
use http::request::Parts;
use http::{Method, Response, StatusCode};
use url::Url;

use super::{ALLOWED_HOSTS, ALLOWED_ORIGINS, refusal, web_url};
use crate::{Env, StartError};

pub(super) struct Origins {
    /// Whether the server listens on loopback alone.
    loopback: bool,
    /// Names without ports, or `*`.
    hosts: Vec<String>,
    /// The origins that get CORS headers, as browsers spell them.
    origins: Vec<String>,
}

impl Origins {
    pub(super) fn start(env: &Env, public_url: Option<&Url>, loopback: bool) -> Result<Self, StartError> {
        let mut problems = StartError::default();
        let hosts = |text: &str| list(text).map(allowed_host).collect::<Option<Vec<_>>>();
        let hosts =
            env.read(&ALLOWED_HOSTS, hosts, "write names such as orders.internal with commas between them, or *");
        let origins = |text: &str| list(text).map(allowed_origin).collect::<Option<Vec<_>>>();
        let advice = "write origins such as https://chat.example.com with commas between them";
        let origins = env.read(&ALLOWED_ORIGINS, origins, advice);
        let mut hosts = problems.gather(hosts).flatten().unwrap_or_default();
        let mut origins = problems.gather(origins).flatten().unwrap_or_default();
        problems.check()?;
        hosts.extend(public_url.and_then(Url::host_str).map(|host| host_name(host).to_owned()));
        origins.extend(public_url.map(|url| url.origin().ascii_serialization()));
        Ok(Self { loopback, hosts, origins })
    }

    pub(super) fn screen(&self, request: &Parts) -> Option<Response<Bytes>> {
        let mut hosts = request.headers.get_all(header::HOST).iter();
        let host = hosts.next().filter(|_| hosts.next().is_none());
        if !host.and_then(|host| host.to_str().ok()).is_some_and(|host| self.allows_host(host)) {
            tracing::info!(?host, "refused a request for another host");
            let advice = "This server does not answer to that Host. Its operator can add it to FACADE_ALLOWED_HOSTS.";
            return Some(refusal(StatusCode::FORBIDDEN, "invalid_host", advice));
        }
        let origin = request.headers.get(header::ORIGIN)?;
        if self.is_listed(origin) {
            return (request.method == Method::OPTIONS).then(|| self.preflight(origin, &request.headers));
        }
        // Local tools send such an origin. A local page still cannot call: it gets no CORS headers.
        let local = || origin.to_str().ok().and_then(web_url).is_some_and(|url| is_local(&url));
        if self.loopback && request.method != Method::OPTIONS && local() {
            return None;
        }
        tracing::info!(?origin, "refused a request from another origin");
        let advice = "This Origin may not call the server. Its operator can add it to FACADE_ALLOWED_ORIGINS.";
        Some(refusal(StatusCode::FORBIDDEN, "invalid_origin", advice))
    }

    pub(super) fn decorate(&self, origin: Option<&HeaderValue>, reply: &mut HeaderMap) {
        if let Some(origin) = origin.filter(|origin| self.is_listed(origin)) {
            let exposed = HeaderValue::from_static("mcp-session-id, retry-after, www-authenticate");
            reply.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
            reply.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
            reply.insert(header::VARY, HeaderValue::from_static("origin"));
        }
    }

    fn allows_host(&self, host: &str) -> bool {
        let name = host_name(host);
        // An address is not looked up, so it cannot be rebound.
        is_loopback(name)
            || self.hosts.iter().any(|allowed| allowed == "*" || allowed.eq_ignore_ascii_case(name))
            || (!self.loopback && name.parse::<IpAddr>().is_ok())
    }

    fn is_listed(&self, origin: &HeaderValue) -> bool {
        self.origins.iter().any(|allowed| allowed.as_bytes().eq_ignore_ascii_case(origin.as_bytes()))
    }

    fn preflight(&self, origin: &HeaderValue, request: &HeaderMap) -> Response<Bytes> {
        let mut reply = Response::new(Bytes::new());
        *reply.status_mut() = StatusCode::NO_CONTENT;
        let headers = reply.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, DELETE"));
        headers.insert(header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("600"));
        if let Some(wanted) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
            headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
        }
        self.decorate(Some(origin), headers);
        reply
    }
}

/// Whether a URL points at this machine.
pub(super) fn is_local(url: &Url) -> bool {
    url.host_str().is_some_and(|host| is_loopback(host_name(host)))
}

fn is_loopback(name: &str) -> bool {
    name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
}

/// A Host header without its port and brackets.
fn host_name(host: &str) -> &str {
    let has_port = |(_, port): &(&str, &str)| port.bytes().all(|digit| digit.is_ascii_digit());
    let name = host.rsplit_once(':').filter(has_port).map_or(host, |(name, _)| name);
    name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name)
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ' ', '\n', '\r']).filter(|item| !item.is_empty())
}

fn allowed_host(text: &str) -> Option<String> {
    if text == "*" {
        return Some(text.to_owned());
    }
    let origin = allowed_origin(&format!("http://{text}"))?;
    Some(host_name(origin.strip_prefix("http://")?).to_owned())
}

fn allowed_origin(text: &str) -> Option<String> {
    web_url(text).filter(|url| url.path() == "/" && !text.contains('*')).map(|url| url.origin().ascii_serialization())
}
