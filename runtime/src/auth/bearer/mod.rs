//! The server as an OAuth resource server: bearer tokens (RFC 6750) and the metadata that leads to them (RFC 9728).

mod issuer;
mod jwk;
mod jwt;
mod static_keys;
mod verified;

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use http::header::{AUTHORIZATION, HOST, HeaderMap, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{Method, Response, StatusCode};
use serde_json::json;
use url::Url;

use self::issuer::Issuer;
use self::static_keys::StaticKeys;
use super::{Refusal, json_reply, refusal, web_url};
use crate::{Caller, Env, Spec, StartError, Tool};

const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";
const MAX_TOKEN: usize = 16 << 10;
/// Proxies refuse long headers. Without the scopes in the challenge, clients take them from the metadata.
const MAX_SCOPES_IN_CHALLENGE: usize = 1024;

pub(super) struct Bearer {
    name: &'static str,
    scopes: Vec<&'static str>,
    public_url: Option<Url>,
    issuer: Option<Arc<Issuer>>,
    keys: Option<StaticKeys>,
}

/// Why a request has no caller.
#[derive(Clone, Copy)]
enum Denial {
    NoToken,
    Invalid(&'static str),
    /// No key of the issuer is known, so nothing can be said about the token.
    IssuerDown,
}

impl Bearer {
    pub(super) fn start(spec: &'static Spec, env: &Env, public_url: Option<Url>) -> Result<Option<Self>, StartError> {
        let mut problems = StartError::default();
        let issuer = problems.gather(Issuer::start(env)).flatten();
        let keys = problems.gather(StaticKeys::start(env)).flatten();
        problems.check()?;
        let scopes: BTreeSet<_> = spec.tools.iter().flat_map(|tool| tool.scopes).copied().collect();
        let needed = issuer.is_some() || keys.is_some();
        Ok(needed.then(|| Self { name: spec.name, scopes: scopes.into_iter().collect(), public_url, issuer, keys }))
    }

    pub(super) fn metadata(&self, request: &Parts) -> Option<Response<Bytes>> {
        let suffix = request.uri.path().strip_prefix(METADATA_PATH)?;
        let (issuer, resource) = (self.issuer.as_ref()?, self.resource(Some(&request.headers))?);
        let ours =
            ["", "/mcp", resource.path()].contains(&suffix) && matches!(request.method, Method::GET | Method::HEAD);
        let mut metadata = json!({
            "resource": resource.as_str().strip_suffix('/').filter(|_| resource.path() == "/").unwrap_or(resource.as_str()),
            "resource_name": self.name,
            "authorization_servers": [issuer.name()],
            "bearer_methods_supported": ["header"],
        });
        // RFC 9728 has a list without values left out.
        if !self.scopes.is_empty() {
            metadata["scopes_supported"] = json!(self.scopes);
        }
        ours.then(|| json_reply(StatusCode::OK, &metadata))
    }

    pub(super) async fn authenticate(&self, headers: &HeaderMap) -> Result<Caller, Refusal> {
        self.identify(headers).await.map_err(|denial| Box::new(self.deny(denial, headers)))
    }

    pub(super) fn authorize(&self, caller: &Caller, tool: &Tool) -> Result<(), Refusal> {
        if tool.scopes.iter().all(|scope| caller.has_scope(scope)) {
            return Ok(());
        }
        let (error, scopes) = ("insufficient_scope", tool.scopes.join(" "));
        let mut reply = refusal(StatusCode::FORBIDDEN, error, &format!("The tool {} needs: {scopes}", tool.name));
        reply.headers_mut().insert(WWW_AUTHENTICATE, self.challenge(&[("error", error), ("scope", &scopes)], None));
        Err(Box::new(reply))
    }

    pub(super) async fn check(&self) -> Result<(), String> {
        match &self.issuer {
            Some(issuer) => issuer.check().await,
            None => Ok(()),
        }
    }

    async fn identify(&self, headers: &HeaderMap) -> Result<Caller, Denial> {
        let token = token(headers)?;
        let verified = self.issuer.as_ref().and_then(|issuer| issuer.remembered(token));
        if let Some(known) = verified.map(Ok).or_else(|| self.keys.as_ref()?.caller(token)) {
            return known;
        }
        let issuer = self.issuer.as_ref().ok_or(Denial::Invalid("The key is not known"))?;
        // Boxed, so that the future of every other request stays small.
        Box::pin(issuer.verify(token)).await
    }

    fn deny(&self, denial: Denial, headers: &HeaderMap) -> Response<Bytes> {
        let scopes = Some(self.scopes.join(" ")).filter(|scopes| scopes.len() <= MAX_SCOPES_IN_CHALLENGE);
        let scope = ("scope", scopes.as_deref().unwrap_or_default());
        let (mut reply, challenge) = match denial {
            Denial::NoToken => {
                (refusal(StatusCode::UNAUTHORIZED, "unauthenticated", "Send a bearer token"), vec![scope])
            }
            Denial::Invalid(reason) => {
                tracing::info!(reason, "refused a token");
                let challenge = vec![("error", "invalid_token"), ("error_description", reason), scope];
                (refusal(StatusCode::UNAUTHORIZED, "invalid_token", reason), challenge)
            }
            Denial::IssuerDown => {
                let description = "The keys of the authorization server cannot be fetched";
                let mut reply = refusal(StatusCode::SERVICE_UNAVAILABLE, "temporarily_unavailable", description);
                reply.headers_mut().insert(RETRY_AFTER, issuer::FETCH_SPACING.as_secs().into());
                return reply;
            }
        };
        reply.headers_mut().insert(WWW_AUTHENTICATE, self.challenge(&challenge, Some(headers)));
        reply
    }

    fn challenge(&self, parameters: &[(&str, &str)], request: Option<&HeaderMap>) -> HeaderValue {
        let metadata = self.issuer.as_ref().and_then(|_| self.resource(request)).map(|resource| {
            format!(
                "{}{METADATA_PATH}{}",
                resource.origin().ascii_serialization(),
                resource.path().trim_end_matches('/')
            )
        });
        let last = metadata.as_deref().map_or(("realm", self.name), |url| ("resource_metadata", url));
        let quoted =
            |(name, value): &(&str, &str)| format!("{name}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""));
        let all: Vec<_> = parameters.iter().chain([&last]).filter(|(_, value)| !value.is_empty()).map(quoted).collect();
        HeaderValue::try_from(format!("Bearer {}", all.join(", "))).unwrap_or(HeaderValue::from_static("Bearer"))
    }

    /// The URL of the MCP endpoint. Without a setting it comes from the Host, which has been checked.
    fn resource(&self, request: Option<&HeaderMap>) -> Option<Url> {
        self.public_url.clone().or_else(|| web_url(&format!("http://{}/mcp", request?.get(HOST)?.to_str().ok()?)))
    }
}

fn token(headers: &HeaderMap) -> Result<&[u8], Denial> {
    let mut values = headers.get_all(AUTHORIZATION).iter();
    let value = values.next().ok_or(Denial::NoToken)?.as_bytes();
    if values.next().is_some() {
        return Err(Denial::Invalid("The request has two Authorization headers"));
    }
    match value.split_at_checked("Bearer ".len()) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case(b"Bearer ") => match token.trim_ascii() {
            [] => Err(Denial::NoToken),
            token if token.len() > MAX_TOKEN => Err(Denial::Invalid("The token is longer than 16 KiB")),
            token => Ok(token),
        },
        _ => Err(Denial::NoToken),
    }
}
