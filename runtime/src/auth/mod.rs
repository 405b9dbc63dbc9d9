//! Decides which HTTP requests may reach the tools, and who makes them.

#[cfg(feature = "auth")]
mod bearer;
mod origin;
#[cfg(all(test, feature = "auth"))]
mod tests;

use std::net::SocketAddr;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use http::request::Parts;
use http::{Response, StatusCode};
use serde_json::{Value, json};
use url::Url;

use self::origin::Origins;
use crate::env::Flag;
use crate::{Caller, Env, Spec, StartError, Tool};

const ISSUER: Flag = Flag::new("issuer", "FACADE_ISSUER", "URL", "The authorization server whose tokens are accepted");
const AUDIENCE: Flag = Flag::new(
    "audience",
    "FACADE_AUDIENCE",
    "URL",
    "The `aud` that tokens must have: usually this server's public URL",
);
const ISSUER_REFRESH: Flag = Flag::new(
    "issuer-refresh",
    "FACADE_ISSUER_REFRESH",
    "TIME",
    "How often the issuer's keys are fetched [default: 1m]",
);
const PUBLIC_URL: Flag =
    Flag::new("public-url", "FACADE_PUBLIC_URL", "URL", "The URL that clients connect to [default: the audience]");
const KEY_FILE: Flag =
    Flag::new("key-file", "FACADE_KEY_FILE", "FILE", "A JSON file that maps SHA-256 hashes of static keys to claims");
const NO_AUTH: Flag = Flag::switch("no-auth", "FACADE_NO_AUTH", "Serve beyond loopback although nobody signs in");
const ALLOWED_HOSTS: Flag =
    Flag::new("allowed-hosts", "FACADE_ALLOWED_HOSTS", "NAMES", "More names that the Host header may have, or *");
const ALLOWED_ORIGINS: Flag =
    Flag::new("allowed-origins", "FACADE_ALLOWED_ORIGINS", "URLS", "The origins of web pages that may call the server");

pub(crate) const FLAGS: &[Flag] =
    &[ISSUER, AUDIENCE, ISSUER_REFRESH, PUBLIC_URL, KEY_FILE, NO_AUTH, ALLOWED_HOSTS, ALLOWED_ORIGINS];

/// The answer to a request that may not go on.
pub(crate) type Refusal = Box<Response<Bytes>>;

pub(crate) struct Gate {
    origins: Origins,
    /// None if nobody signs in.
    #[cfg(feature = "auth")]
    bearer: Option<bearer::Bearer>,
}

impl Gate {
    /// Reads the settings. It makes no request: the issuer's keys are fetched when they are first needed.
    pub(crate) fn start(spec: &'static Spec, env: &Env, listen: SocketAddr) -> Result<Self, StartError> {
        let mut problems = StartError::default();
        let loopback = listen.ip().to_canonical().is_loopback();
        problems.gather(check_callers(env, loopback));
        let public_url = problems.gather(public_url(env)).flatten();
        let origins = problems.gather(Origins::start(env, public_url.as_ref(), loopback));
        #[cfg(feature = "auth")]
        let bearer = problems.gather(bearer::Bearer::start(spec, env, public_url)).flatten();
        problems.check()?;
        Ok(Self {
            origins: origins.ok_or_else(StartError::default)?,
            #[cfg(feature = "auth")]
            bearer,
        })
    }

    /// The answer to a request that needs no caller: a foreign Host or Origin, a preflight, or one for the metadata.
    pub(crate) fn screen(&self, request: &Parts) -> Option<Response<Bytes>> {
        let answer = self.origins.screen(request);
        #[cfg(feature = "auth")]
        let answer = answer.or_else(|| self.bearer.as_ref()?.metadata(request));
        answer
    }

    /// Lets a web page of an allowed origin read a reply.
    pub(crate) fn decorate(&self, origin: Option<&HeaderValue>, reply: &mut HeaderMap) {
        self.origins.decorate(origin, reply);
    }

    /// Who makes a request. None if nobody signs in to this server.
    pub(crate) async fn authenticate(&self, headers: &HeaderMap) -> Result<Option<Caller>, Refusal> {
        #[cfg(feature = "auth")]
        if let Some(bearer) = &self.bearer {
            return bearer.authenticate(headers).await.map(Some);
        }
        Ok(None)
    }

    /// Challenges a signed-in caller who lacks one of the tool's scopes, so that the client can ask for it.
    pub(crate) fn authorize(&self, caller: Option<&Caller>, tool: &Tool) -> Result<(), Refusal> {
        #[cfg(feature = "auth")]
        if let (Some(bearer), Some(caller)) = (&self.bearer, caller) {
            return bearer.authorize(caller, tool);
        }
        Ok(())
    }

    /// Whether tokens can be checked: the issuer's keys have been fetched, now or earlier.
    pub(crate) async fn check(&self) -> Result<(), String> {
        #[cfg(feature = "auth")]
        if let Some(bearer) = &self.bearer {
            return bearer.check().await;
        }
        Ok(())
    }
}

fn check_callers(env: &Env, loopback: bool) -> Result<(), StartError> {
    let source = [&ISSUER, &KEY_FILE].into_iter().find(|flag| env.setting(flag).is_some());
    match (source, env.switch(&NO_AUTH)?) {
        (Some(flag), _) if !cfg!(feature = "auth") => {
            Err(flag.problem("this server was built without the feature `auth`"))
        }
        (Some(flag), true) => Err(NO_AUTH.problem(format_args!("{} is set too. Keep one.", flag.variable))),
        (None, false) if !loopback => Err(StartError::new(
            "Anyone who reaches this address could call the tools. Set FACADE_ISSUER and FACADE_AUDIENCE, or \
             FACADE_KEY_FILE; or listen on 127.0.0.1; or give --no-auth if something else guards the server.",
        )),
        _ => Ok(()),
    }
}

fn public_url(env: &Env) -> Result<Option<Url>, StartError> {
    let given = env.read(&PUBLIC_URL, web_url, "write a URL such as https://orders.example.com/mcp")?;
    Ok(given.or_else(|| web_url(env.setting(&AUDIENCE)?.trim())))
}

/// An HTTP or HTTPS URL with no credentials, query or fragment.
fn web_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let plain = url.username().is_empty() && url.password().is_none() && url.query().or(url.fragment()).is_none();
    (plain && matches!(url.scheme(), "http" | "https")).then_some(url)
}

fn json_reply(status: StatusCode, body: &Value) -> Response<Bytes> {
    let mut reply = Response::new(Bytes::from(body.to_string()));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}

/// An error in OAuth's form.
fn refusal(status: StatusCode, error: &str, description: &str) -> Response<Bytes> {
    json_reply(status, &json!({"error": error, "error_description": description}))
}
