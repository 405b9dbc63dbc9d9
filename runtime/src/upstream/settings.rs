//! An upstream as generated code describes it.

use std::time::Duration;

use super::{Answer, Credentials, Reply, Request, Verdict};
use crate::value::{Dialect, Sent};
use crate::{Context, Env, Result};

/// A legacy system, and how to reach it.
pub struct Upstream {
    pub name: &'static str,
    pub url: Fixed,
    /// Named in `unauthenticated` errors.
    pub sign_in_url: Option<Fixed>,
    pub auth: Option<Auth>,
    pub headers: &'static [(&'static str, Setting)],
    /// Some setting, or the login, reads `caller`.
    pub per_caller: bool,
    /// For each attempt.
    pub timeout: Duration,
    pub retries: u32,
    /// In bytes, after decompression.
    pub max_reply: usize,
    pub concurrency: u32,
    /// So many requests in so much time.
    pub rate: Option<(u32, Duration)>,
    pub tls: Tls,
    pub dialect: Dialect,
}

/// A setting that is read once, at start-up.
pub type Fixed = fn(&Env) -> Result<Sent>;

/// A setting that may depend on the caller.
#[derive(Clone, Copy)]
pub enum Setting {
    Fixed(Fixed),
    PerCall(fn(&Context) -> Result<Sent>),
}

impl Setting {
    pub(super) fn fixed(&self) -> Option<Fixed> {
        match *self {
            Self::Fixed(read) => Some(read),
            Self::PerCall(_) => None,
        }
    }

    pub(super) fn value(&self, cx: &Context) -> Result<Sent> {
        match self {
            Self::Fixed(read) => read(cx.env()),
            Self::PerCall(read) => read(cx),
        }
    }
}

/// The paths of PEM files.
pub struct Tls {
    pub ca: Option<Fixed>,
    pub certificate: Option<Fixed>,
    pub key: Option<Fixed>,
}

/// How the server proves to an upstream who it is, or for whom it acts.
pub enum Auth {
    Bearer(Setting),
    Basic {
        user: Setting,
        password: Setting,
    },
    Header(&'static str, Setting),
    Query(&'static str, Setting),
    OAuth2 {
        token_url: Fixed,
        client_id: Fixed,
        client_secret: Fixed,
        scope: Option<Fixed>,
        /// The token is the caller's own, by RFC 8693.
        exchange: bool,
    },
    Session {
        login: fn(&Context) -> Result<Request>,
        /// Of the login's reply.
        judge: fn(&Context, &Reply) -> Result<Verdict>,
        /// What each request carries of the login's reply, beside its cookies.
        send: fn(&Context, &Answer) -> Result<Credentials>,
        /// Whether a reply says that the session is over, and that the request had no effect.
        expired: fn(&Context, &Reply) -> Result<bool>,
    },
}
