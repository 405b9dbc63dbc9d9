//! Legacy systems, and how to reach them. A setting is an expression over `env` and, for some, `caller`.

use std::time::Duration;

use super::{Expr, Outcome, VariableId};
use crate::source::Text;
use crate::types::Dialect;

#[derive(Clone, Debug)]
pub struct Upstream {
    pub name: Text,
    pub url: Expr,
    pub sign_in_url: Option<Expr>,
    pub auth: Option<Auth>,
    pub headers: Vec<(Text, Expr)>,
    /// Its requests are made in the caller's name: a setting or the login reads `caller`, or it exchanges tokens.
    pub per_caller: bool,
    pub timeout: Duration,
    pub retries: u32,
    pub max_reply: u64,
    pub concurrency: u32,
    /// So many requests in so much time.
    pub rate: Option<(u32, Duration)>,
    pub tls: Tls,
    pub dialect: Dialect,
}

/// Paths of PEM files, which the server reads when it starts.
#[derive(Clone, Debug, Default)]
pub struct Tls {
    pub ca: Option<PemFile>,
    pub certificate: Option<PemFile>,
    pub key: Option<PemFile>,
}

#[derive(Clone, Debug)]
pub struct PemFile {
    /// Where the server reads it.
    pub path: Expr,
    /// As the spec names it, which is the same in every checkout.
    pub written: Expr,
}

#[derive(Clone, Debug)]
pub enum Auth {
    Bearer(Expr),
    Basic { user: Expr, password: Expr },
    Header(Text, Expr),
    Query(Text, Expr),
    OAuth2(Box<OAuth2>),
    Session(Box<Session>),
}

#[derive(Clone, Debug)]
pub struct OAuth2 {
    pub token_url: Expr,
    pub client_id: Expr,
    pub client_secret: Expr,
    pub scope: Option<Expr>,
    pub exchange: bool,
}

#[derive(Clone, Debug)]
pub struct Session {
    /// A call.
    pub login: VariableId,
    pub headers: Vec<(Text, Expr)>,
    pub query: Vec<(Text, Expr)>,
    /// `body` as `expired` sees it.
    pub lenient_body: VariableId,
    /// Only their `statuses` and `when` count.
    pub expired: Vec<Outcome>,
}

impl Upstream {
    /// The settings that go into each request, which are those that may read `caller`.
    /// A session's login is reached through [`Session::login`].
    pub fn credentials(&self) -> Vec<&Expr> {
        let mut all: Vec<_> = self.headers.iter().map(|(_, value)| value).collect();
        match &self.auth {
            None | Some(Auth::OAuth2(_)) => {}
            Some(Auth::Bearer(value) | Auth::Header(_, value) | Auth::Query(_, value)) => all.push(value),
            Some(Auth::Basic { user, password }) => all.extend([user, password]),
            Some(Auth::Session(session)) => {
                all.extend(session.headers.iter().chain(&session.query).map(|(_, value)| value))
            }
        }
        all
    }
}
