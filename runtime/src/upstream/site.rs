//! An upstream that has been started.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use http::HeaderValue;
use http::header::USER_AGENT;

use super::auth::Authority;
use super::breaker::Breaker;
use super::encode::{self, Headers};
use super::gate::Gate;
use super::link::Base;
use super::transport::{Pool, parse_url};
use super::{Fixed, Trust, Upstream};
use crate::value::Dialect;
use crate::{Code, Env, Error, Spec, StartError};

pub(super) struct Site {
    pub settings: &'static Upstream,
    pub base: Base,
    /// Those that are the same in every request.
    pub headers: Headers,
    pub authority: Authority,
    pub pool: Pool,
    pub gate: Gate,
    pub breaker: Breaker,
    sign_in_url: Option<String>,
}

/// Reads an upstream's settings at start-up. Its complaints name the setting, and never the value.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a> {
    pub settings: &'static Upstream,
    pub env: &'a Env,
}

impl Setup<'_> {
    pub fn problem(&self, key: &str, problem: impl Display) -> StartError {
        StartError::new(format_args!("upstreams.{}.{key}: {problem}", self.settings.name))
    }

    pub fn failed(&self, key: &str, error: &Error) -> StartError {
        self.problem(key, error.cause().unwrap_or(error.message()))
    }

    /// None if the setting is left out or empty.
    pub fn text(&self, key: &str, setting: Option<Fixed>) -> Result<Option<String>, StartError> {
        let text = setting.map(|read| read(self.env)?.spell(&Dialect::PLAIN)).transpose();
        Ok(text.map_err(|error| self.failed(key, &error))?.filter(|text| !text.is_empty()))
    }

    /// The URL that a setting holds, and connections to its origin.
    pub fn connect(&self, key: &str, url: Fixed, trust: &Arc<Trust>) -> Result<(url::Url, Pool), StartError> {
        let url = parse_url(&self.text(key, Some(url))?.unwrap_or_default()).map_err(|why| self.problem(key, why))?;
        let pool = Pool::new(&url, self.env, trust.clone(), self.settings.concurrency as usize);
        Ok((url, pool.map_err(|why| self.problem(key, why))?))
    }

    fn trust(&self) -> Result<Trust, StartError> {
        let (tls, mut trust) = (&self.settings.tls, Trust::system(self.env));
        if let Some(ca) = self.text("tls.ca", tls.ca)? {
            trust = trust.with_roots(Path::new(&ca)).map_err(|why| self.problem("tls.ca", why))?;
        }
        match (self.text("tls.certificate", tls.certificate)?, self.text("tls.key", tls.key)?) {
            (None, None) => Ok(trust),
            (None, Some(_)) => Err(self.problem("tls", "`key` is set, and `certificate` is not")),
            (Some(certificate), key) => trust
                .with_identity(Path::new(&certificate), Path::new(key.as_ref().unwrap_or(&certificate)))
                .map_err(|why| self.problem("tls", why)),
        }
    }

    fn headers(&self, spec: &Spec) -> Result<Headers, StartError> {
        let agent = format!("{}/{}", encode::form_value(spec.name), encode::form_value(spec.version));
        let mut headers = Headers::from_iter(HeaderValue::try_from(agent).map(|agent| (USER_AGENT, agent)));
        for (name, setting) in self.settings.headers {
            let Some(read) = setting.fixed() else { continue };
            let header = read(self.env).and_then(|value| encode::header(name, &value, &self.settings.dialect));
            headers.extend(header.map_err(|error| self.failed(&format!("headers.{name}"), &error))?);
        }
        Ok(headers)
    }
}

impl Site {
    pub fn start(spec: &Spec, settings: &'static Upstream, env: &Env) -> Result<Self, StartError> {
        let (setup, mut problems) = (Setup { settings, env }, StartError::default());
        let trust = Arc::new(problems.gather(setup.trust()).unwrap_or_else(|| Trust::system(env)));
        let connected = problems.gather(setup.connect("url", settings.url, &trust));
        let headers = problems.gather(setup.headers(spec));
        let authority = problems.gather(Authority::start(setup, &trust));
        let sign_in_url = problems.gather(setup.text("sign_in_url", settings.sign_in_url)).flatten();
        let (Some((url, pool)), Some(headers), Some(authority)) = (connected, headers, authority) else {
            return Err(problems);
        };
        let (base, gate, breaker) = (Base::new(url), Gate::new(settings), Breaker::default());
        problems.check().map(|()| Self { settings, base, headers, authority, pool, gate, breaker, sign_in_url })
    }

    /// Adds to an `unauthenticated` error where the person can sign in.
    pub fn with_sign_in(&self, error: Error) -> Error {
        match &self.sign_in_url {
            Some(url) if error.code() == Code::Unauthenticated && !error.message().contains(url) => {
                let message = format!("{} Sign in at {url}", error.message());
                error.with_message(message).with_detail("sign_in_url", url.as_str().into())
            }
            _ => error,
        }
    }
}
