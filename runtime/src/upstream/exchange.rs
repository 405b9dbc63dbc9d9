//! Sends a request within its upstream's limits, with its credentials, and has the reply judged.

use std::borrow::Cow;
use std::sync::Arc;

use http::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use tokio::time::Instant;

use super::auth::Grant;
use super::breaker::{Admitted, FAILURES};
use super::gate::Pass;
use super::reply::{Received, unavailable, unexplained};
use super::site::Site;
use super::transport::{Failure, Terms};
use super::{Answer, Judge, Prepared, Reply, Verdict};
use crate::{BoxFuture, Code, Context, Error, Result};

const MOST_REDIRECTS: usize = 10;
const CORRELATION_ID: HeaderName = HeaderName::from_static("x-correlation-id");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Read,
    /// It follows no redirect, and goes out on no connection that may be stale.
    Write,
    /// A session's login, whose reply is often a redirect.
    Login,
}

/// An attempt that gave no answer.
pub(super) struct Failed {
    pub error: Error,
    /// The reply, if one came whole and it was judged. Another call may judge it otherwise.
    pub received: Option<Arc<Received>>,
    /// The upstream may have acted on the request.
    pub in_doubt: bool,
    /// Another attempt within this call would end the same way.
    pub is_final: bool,
}

impl From<Error> for Failed {
    /// A failure that has changed nothing at the upstream.
    fn from(error: Error) -> Self {
        Self { error, received: None, in_doubt: false, is_final: true }
    }
}

/// One request on its way, through all its attempts.
pub(super) struct Exchange<'a> {
    cx: &'a Context,
    site: &'a Site,
    request: &'a Prepared,
    judge: Judge<'a>,
    role: Role,
    grant: Grant<'a>,
    renewed: bool,
}

impl<'a> Exchange<'a> {
    pub fn new(cx: &'a Context, request: &'a Prepared, judge: Judge<'a>, role: Role, grant: Grant<'a>) -> Self {
        Self { cx, site: cx.site(request.call), request, judge, role, grant, renewed: false }
    }

    /// Makes attempts until one gives an answer, or the upstream's `retries` are used up.
    pub async fn persist(&mut self) -> Result<Answer, Failed> {
        let mut retries = self.cx.retries(self.request);
        loop {
            match self.attempt().await {
                Err(failed) if !failed.is_final && Box::pin(retries.pause(&failed.error)).await => {}
                ended => return ended,
            }
        }
    }

    /// Sends the request, once more if its credentials had expired, and follows redirects where its role does.
    pub async fn attempt(&mut self) -> Result<Answer, Failed> {
        let mut request = Cow::Borrowed(self.request);
        let mut redirects = 0;
        loop {
            let reply = self.send(&request).await?;
            self.grant.keep_cookies(self.cx, self.site, &reply, self.role);
            let is_expired = self.role != Role::Login
                && self.site.authority.is_expired(self.cx, &reply).map_err(|error| self.refused(&reply, error))?;
            if is_expired {
                self.grant.revoke();
                if !self.renewed {
                    self.grant = self.site.authority.grant(self.cx, self.site).await?;
                    (self.renewed, request) = (true, Cow::Borrowed(self.request));
                    continue;
                }
                if reply.received.status != StatusCode::UNAUTHORIZED {
                    return Err(self
                        .site
                        .authority
                        .refusal(self.cx, "the session has expired again after a new login")
                        .into());
                }
            }
            match self.redirect(&request, &reply) {
                None => return self.conclude(&reply),
                Some(_) if redirects == MOST_REDIRECTS => {
                    return Err(Error::upstream(format_args!("more than {MOST_REDIRECTS} redirects")).into());
                }
                Some(next) => (request, redirects) = (Cow::Owned(next), redirects + 1),
            }
        }
    }

    /// The request that `reply` asks for, if it is a redirect that is followed.
    fn redirect(&self, request: &Prepared, reply: &Reply) -> Option<Prepared> {
        let status = reply.status();
        if self.role == Role::Write || !matches!(status, 301..=303 | 307 | 308) || self.ends_login(reply) {
            return None;
        }
        let target = self.site.base.redirect(&request.target, &reply.received.header(LOCATION.as_str())?)?;
        let mut next = Prepared { target, ..request.clone() };
        // A browser drops the body on 301 and 302 too. A search without its filter would find the wrong things.
        if status == 303 || (status == 302 && self.role == Role::Login) {
            next.turn_into_get();
        }
        Some(next)
    }

    /// Whether a redirect is all that a login needs: an outcome says so, or only cookies are wanted and it has set some.
    fn ends_login(&self, reply: &Reply) -> bool {
        self.role == Role::Login && (self.is_cookie_login(reply) || !matches!((self.judge)(reply), Ok(Verdict::Usual)))
    }

    fn is_cookie_login(&self, reply: &Reply) -> bool {
        self.role == Role::Login
            && !reply.call.has_value
            && matches!(reply.status(), 302 | 303)
            && reply.received.headers.contains_key(http::header::SET_COOKIE)
    }

    fn conclude(&self, reply: &Reply) -> Result<Answer, Failed> {
        let status = reply.received.status;
        let concluded = match (self.judge)(reply) {
            Ok(Verdict::Usual) if self.is_cookie_login(reply) => reply.conclude(Ok(Verdict::Ok)),
            verdict => self.site.conclude(self.cx, reply, verdict),
        };
        match &concluded {
            Err(error) if status.is_server_error() && !error.is_declared() => self.note_failure(),
            _ if status.is_server_error() => self.site.breaker.succeeded(),
            Err(_) if status == StatusCode::UNAUTHORIZED => self.grant.revoke(),
            _ => {}
        }
        concluded.map_err(|error| Failed { received: Some(reply.received.clone()), ..self.refused(reply, error) })
    }

    /// The failure of a request that got `reply`, which is `error`.
    fn refused(&self, reply: &Reply, error: Error) -> Failed {
        let is_refusal = error.is_declared() && !matches!(error.code(), Code::Unavailable | Code::UpstreamError);
        let in_doubt = !is_refusal && !reply.received.status.is_client_error();
        Failed { error, received: None, in_doubt, is_final: false }
    }

    fn note_failure(&self) {
        if self.site.breaker.failed(self.request.call, self.cx.caller()) {
            let upstream = self.site.settings.name;
            tracing::warn!(upstream, "{FAILURES} requests in a row have failed, so requests are paused");
        }
    }

    /// Waits for the request's turn.
    async fn admit(&self) -> Result<Pass<'a>> {
        let (site, call) = (self.site, self.request.call);
        let not_sent = |reason| self.cx.shared().telemetry.not_sent(call.upstream, reason);
        let ask_breaker = || {
            site.breaker.admit(call, self.cx.caller()).map_err(|pause| {
                not_sent("paused");
                unavailable("not sent: the upstream keeps failing, so requests are paused").with_retry_after(pause)
            })
        };
        let admitted = ask_breaker()?;
        if let Some(pass) = site.gate.try_enter() {
            return Ok(pass);
        }
        let entered = Box::pin(site.gate.enter(self.cx.time_to_answer())).await;
        let pass = entered.inspect_err(|refusal| not_sent(refusal.label()))?;
        // A pause may have begun during the wait.
        if admitted == Admitted::AsUsual {
            ask_breaker()?;
        }
        Ok(pass)
    }

    /// One request on the wire.
    async fn send(&self, request: &Prepared) -> Result<Reply, Failed> {
        let (cx, site) = (self.cx, self.site);
        let uri = site.pool.uri(self.grant.target(&request.target));
        let uri = uri.map_err(|error| Error::upstream(format_args!("the request's URL cannot be sent: {error}")))?;
        let pass = self.admit().await?;

        let meter = crate::telemetry::Attempt::begin(cx, request.call.upstream, request.call.name);
        let make = || {
            pass.leave();
            let mut made = site.pool.request(request.method.clone(), uri.clone(), request.body.clone());
            let headers = made.headers_mut();
            add_correlation_id(cx, headers);
            meter.trace_headers(|name, value| set(headers, HeaderName::from_static(name), value));
            self.add_headers(request, headers);
            made
        };
        let began = Instant::now();
        let deadline = cx.deadline().min(began + site.settings.timeout);
        let next_turn = || -> BoxFuture<'_, bool> { Box::pin(pass.renew(deadline)) };
        let terms = Terms {
            deadline,
            max_reply: site.settings.max_reply,
            repeatable: self.role != Role::Write,
            // A write goes again only if none of it was sent, so its first turn is unspent.
            next_turn: (self.role != Role::Write).then_some(&next_turn),
        };
        let sent = site.pool.send(&make, terms).await;
        meter.finish(sent.as_ref().ok().map(|response| response.status().as_u16()));

        let reply =
            sent.map(|response| Reply::new(cx, request, Received::new(response, request.target.clone()).into()));
        if let Some(trace) = &cx.upstreams().trace {
            trace.record(site, request, &self.grant, self.role, reply.as_ref(), began.elapsed());
        }
        match &reply {
            // Whether a 5xx is a failure is for the outcomes to say.
            Ok(reply) if reply.received.status.is_server_error() => {}
            Err(Failure::Unreachable(_) | Failure::Untrusted(_) | Failure::Lost(_)) => self.note_failure(),
            _ => site.breaker.succeeded(),
        }
        reply.map_err(|failure| failed(&failure, site.settings.max_reply))
    }

    /// Of two with one name, the later counts.
    fn add_headers(&self, request: &Prepared, headers: &mut HeaderMap) {
        headers.insert(ACCEPT, request.accept());
        if let Some(content_type) = &request.content_type {
            headers.insert(CONTENT_TYPE, content_type.clone());
        }
        for (name, value) in self.site.headers.iter().chain(&request.headers) {
            headers.insert(name, value.clone());
        }
        self.grant.add_headers(headers);
    }
}

pub(super) fn add_correlation_id(cx: &Context, headers: &mut HeaderMap) {
    set(headers, CORRELATION_ID, cx.correlation_id());
}

fn set(headers: &mut HeaderMap, name: HeaderName, value: &str) {
    if let Ok(value) = HeaderValue::from_str(value) {
        headers.insert(name, value);
    }
}

/// What it means for a call that no reply could be read.
pub(super) fn failed(failure: &Failure, max_reply: usize) -> Failed {
    let (error, in_doubt) = match failure {
        Failure::Unreachable(_) | Failure::Untrusted(_) => (unavailable(failure), false),
        Failure::Lost(_) => (unavailable(failure), true),
        Failure::TooLarge(status) | Failure::Garbled(status, _) => {
            let error = match failure {
                _ if status.is_server_error() => unexplained(*status, &HeaderMap::new()),
                Failure::TooLarge(_) => {
                    let message =
                        format!("The upstream system's reply is over {max_reply} bytes. Ask for less at once.");
                    Error::new(Code::TooLarge, message)
                        .with_cause("the reply is larger than the upstream's `max_reply`")
                }
                _ => Error::upstream(failure),
            };
            (error, !status.is_client_error())
        }
    };
    Failed { error, received: None, in_doubt, is_final: matches!(failure, Failure::Untrusted(_)) }
}

impl Site {
    /// As [`Reply::conclude`], with a 401 that no outcome explains taken as a refusal of the credentials.
    pub(super) fn conclude(&self, cx: &Context, reply: &Reply, verdict: Result<Verdict>) -> Result<Answer> {
        match verdict {
            Ok(Verdict::Usual) if reply.status() == 401 => Err(self.authority.refusal(cx, "status 401")),
            verdict => reply.conclude(verdict),
        }
    }

    /// Finishes an error of `request` for the caller and the log.
    pub(super) fn blame(&self, request: &Prepared, error: Error) -> Error {
        self.with_sign_in(error).with_cause(format_args!("call {} to {}", request.call.name, self.settings.name))
    }
}
