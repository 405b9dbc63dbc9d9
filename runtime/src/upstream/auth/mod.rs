//! The credentials that go to an upstream. The caller's own token and headers are never among them.

mod cookies;
mod oauth;
mod session;

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http::HeaderMap;
use http::header::{AUTHORIZATION, COOKIE};
use tokio::time::Instant;

use self::cookies::Jar;
use self::oauth::TokenSource;
pub use self::session::Credentials;
use self::session::Session;
use super::encode::{self, Headers, Key, append_query, pairs_not_in};
use super::exchange::Role;
use super::memo::{Kept, Memo};
use super::site::{Setup, Site};
use super::{Answer, Auth, Reply, Setting, Trust, lock};
use crate::value::{Dialect, Sent, refuse, template, text};
use crate::{Code, Context, Error, Result, StartError};

/// Tokens or sessions: one of the server's, or one for each caller.
type Leases = Memo<Arc<Lease>, { 16 << 20 }>;

/// Where an upstream's credentials come from.
pub(super) struct Authority {
    source: Source,
    /// They are the caller's own, or for a session may be, so it is the caller who can mend them.
    is_callers: bool,
}

enum Source {
    Fixed(Stamp),
    PerCall(&'static Auth),
    Token(Box<TokenSource>),
    Session(Session),
}

/// Credentials, encoded.
#[derive(Clone, Default)]
pub(super) struct Stamp {
    pub headers: Headers,
    pub query: String,
}

/// A token or a session, for as long as the upstream takes it.
#[derive(Default)]
struct Lease {
    /// A token, as it is sent.
    stamp: Stamp,
    renew_at: Option<Instant>,
    /// A session's login.
    login: OnceLock<Answer>,
    cookies: Mutex<Jar>,
    /// The upstream has refused it. A refusal that comes late thus does not touch its successor.
    revoked: AtomicBool,
}

impl Kept for Arc<Lease> {
    fn weight(&self) -> usize {
        let token = self.stamp.headers.iter().map(|(_, value)| value.len()).sum::<usize>();
        size_of::<Lease>() + token + self.login.get().map_or(0, |login| login.reply.received.weight())
    }

    fn is_live(&self) -> bool {
        !self.revoked.load(Ordering::Relaxed) && self.renew_at.is_none_or(|time| Instant::now() < time)
    }
}

/// The credentials of one request.
pub(super) struct Grant<'a> {
    pub stamp: Cow<'a, Stamp>,
    lease: Option<Arc<Lease>>,
}

impl Authority {
    pub fn start(setup: Setup<'_>, trust: &Arc<Trust>) -> Result<Self, StartError> {
        let Some(auth) = &setup.settings.auth else {
            let mut per_call = setup.settings.headers.iter().filter(|(_, value)| value.fixed().is_none());
            let is_callers = per_call.any(|(name, _)| AUTHORIZATION == *name || COOKIE == *name);
            return Ok(Self { source: Source::Fixed(Stamp::default()), is_callers });
        };
        let is_fixed = |setting: &Setting| setting.fixed().is_some();
        let (source, is_callers) = match auth {
            &Auth::OAuth2 { exchange, .. } => (Source::Token(TokenSource::start(setup, auth, trust)?.into()), exchange),
            &Auth::Session { login, judge, send, expired } => {
                let session = Session { login, judge, send, expired, leases: Leases::default() };
                (Source::Session(session), setup.settings.per_caller)
            }
            Auth::Bearer(value) | Auth::Header(_, value) | Auth::Query(_, value) if !is_fixed(value) => {
                (Source::PerCall(auth), true)
            }
            Auth::Basic { user, password } if !is_fixed(user) || !is_fixed(password) => (Source::PerCall(auth), true),
            _ => {
                let read = |setting: &Setting| setting.fixed().map_or(Ok(Sent::Omit), |read| read(setup.env));
                let stamp = Stamp::of(auth, &setup.settings.dialect, read);
                (Source::Fixed(stamp.map_err(|error| setup.failed("auth", &error))?), false)
            }
        };
        Ok(Self { source, is_callers })
    }

    /// The credentials for a request of this call. If there are none that still hold, it gets new ones.
    pub async fn grant<'a>(&'a self, cx: &'a Context, site: &'a Site) -> Result<Grant<'a>> {
        let plain = |stamp| Grant { stamp, lease: None };
        match &self.source {
            Source::Fixed(stamp) => Ok(plain(Cow::Borrowed(stamp))),
            Source::PerCall(auth) => {
                Stamp::of(auth, &site.settings.dialect, |setting| setting.value(cx)).map(Cow::Owned).map(plain)
            }
            Source::Token(source) => source.grant(cx, site).await,
            Source::Session(session) => session.grant(cx, site).await,
        }
    }

    /// Whether `reply` says that the request had no effect, and that new credentials may help.
    pub fn is_expired(&self, cx: &Context, reply: &Reply) -> Result<bool> {
        match &self.source {
            Source::Fixed(_) | Source::PerCall(_) => Ok(false),
            Source::Token(_) => Ok(reply.status() == 401),
            Source::Session(session) => (session.expired)(cx, reply),
        }
    }

    /// The error for credentials that were refused.
    pub fn refusal(&self, cx: &Context, why: &str) -> Error {
        let is_callers = match &self.source {
            Source::Session(session) => self.is_callers && session.is_callers(cx),
            _ => self.is_callers,
        };
        refusal(is_callers, why)
    }
}

fn refusal(is_callers: bool, why: &str) -> Error {
    if is_callers {
        Error::new(Code::Unauthenticated, "The upstream system does not accept your sign-in.").with_cause(why)
    } else {
        Error::upstream(format_args!("{why}: the server's own credentials were refused"))
            .with_message("The upstream system refused this server's own credentials. Report the correlation id.")
    }
}

impl Stamp {
    /// A credential that is left out is not sent.
    fn of(auth: &Auth, dialect: &Dialect, read: impl Fn(&Setting) -> Result<Sent>) -> Result<Self> {
        let credentials = Credentials::default();
        let credentials = match auth {
            Auth::Bearer(token) => match read(token)? {
                token if token.is_omitted() => credentials,
                token => credentials.header("authorization", template([text("Bearer "), token])),
            },
            Auth::Basic { user, password } => match (read(user)?, read(password)?) {
                (user, password) if user.is_omitted() && password.is_omitted() => credentials,
                (user, password) => {
                    let value = basic(&user.spell(dialect)?, &password.spell(dialect)?, dialect)?;
                    credentials.header("authorization", Sent::Text(value))
                }
            },
            Auth::Header(name, value) => credentials.header(name, read(value)?),
            Auth::Query(name, value) => credentials.query(name, read(value)?),
            Auth::OAuth2 { .. } | Auth::Session { .. } => credentials,
        };
        credentials.encode(dialect)
    }
}

/// The `Authorization` of RFC 7617.
fn basic(user: &str, password: &str, dialect: &Dialect) -> Result<String> {
    if user.contains(':') {
        return Err(refuse(None, "is a user name with a colon, which basic authentication cannot carry"));
    }
    Ok(format!("Basic {}", BASE64_STANDARD.encode(encode::in_charset(&format!("{user}:{password}"), dialect, None)?)))
}

impl Grant<'_> {
    /// `target` with the credentials in its query, in place of any that a link or a redirect has echoed.
    pub fn target(&self, target: &Bytes) -> Bytes {
        if self.stamp.query.is_empty() {
            return target.clone();
        }
        let target = String::from_utf8_lossy(target);
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        let mut stamped = path.to_owned();
        append_query(&mut stamped, &pairs_not_in(query, &self.stamp.query));
        append_query(&mut stamped, &self.stamp.query);
        stamped.into()
    }

    pub fn add_headers(&self, headers: &mut HeaderMap) {
        for (name, value) in &self.stamp.headers {
            headers.insert(name, value.clone());
        }
        if let Some(lease) = &self.lease {
            lock(&lease.cookies).add_to(headers);
        }
    }

    /// Takes the cookies of a reply into a session.
    ///
    /// A session that all callers share takes only new values of the cookies that it has, and none from a reply
    /// to a tool that knows its caller: such a reply may hold state that was made for them.
    pub fn keep_cookies(&self, cx: &Context, site: &Site, reply: &Reply, role: Role) {
        let (Source::Session(_), Some(lease)) = (&site.authority.source, &self.lease) else { return };
        let is_own = role == Role::Login || site.settings.per_caller;
        if is_own || !cx.tool().needs_caller {
            lock(&lease.cookies).take_from(&reply.received.headers, is_own);
        }
    }

    /// Makes sure that no later request is sent with these credentials, if others can be had.
    pub fn revoke(&self) {
        if let Some(lease) = &self.lease {
            lease.revoked.store(true, Ordering::Relaxed);
        }
    }

    /// Adds bytes that are equal only for requests that the upstream takes to come from the same party.
    pub fn identify(&self, cx: &Context, site: &Site, key: &mut Key) {
        key.add_headers(&self.stamp.headers).add(self.stamp.query.as_bytes());
        if let Some(caller) = cx.caller().filter(|_| site.settings.per_caller || site.authority.is_callers) {
            key.add(caller.key().as_bytes());
            // One caller may have two sessions, for two tenants say, which only the cookies tell apart.
            let mut cookies = HeaderMap::new();
            self.add_headers(&mut cookies);
            key.add(cookies.get(COOKIE).map_or(&[], |cookie| cookie.as_bytes()));
        }
    }
}
