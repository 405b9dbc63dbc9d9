//! `auth: oauth2`: the client credentials grant of RFC 6749, and the token exchange of RFC 8693.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Method, Response, Uri};
use serde_json::Value;
use tokio::time::Instant;

use super::{Credentials, Grant, Lease, Leases, basic, refusal};
use crate::upstream::encode::{Key, form_value};
use crate::upstream::exchange::failed;
use crate::upstream::reply::unexplained;
use crate::upstream::retry::Retries;
use crate::upstream::site::{Setup, Site};
use crate::upstream::transport::{Pool, Terms, target_of};
use crate::upstream::{Auth, Trust};
use crate::value::{Dialect, Sent};
use crate::{BoxFuture, Code, Context, Error, Result, StartError};

const MAX_REPLY: usize = 1 << 20;
/// A token is renewed when a tenth of its life is left, or this much if that is less.
const EARLIEST_RENEWAL: Duration = Duration::from_secs(60);

pub(super) struct TokenSource {
    pool: Pool,
    uri: Uri,
    client: HeaderValue,
    scope: Option<String>,
    exchange: bool,
    leases: Leases,
}

impl TokenSource {
    pub fn start(setup: Setup<'_>, auth: &Auth, trust: &Arc<Trust>) -> Result<Self, StartError> {
        let &Auth::OAuth2 { token_url, client_id, client_secret, scope, exchange } = auth else {
            return Err(setup.problem("auth", "it is not `oauth2`"));
        };
        let (url, pool) = setup.connect("auth.oauth2.token_url", token_url, trust)?;
        let uri = pool.uri(target_of(&url).to_owned().into());
        let encoded =
            |key, setting| setup.text(key, Some(setting)).map(|text| form_value(&text.unwrap_or_default()).to_string());
        let (id, secret) =
            (encoded("auth.oauth2.client_id", client_id)?, encoded("auth.oauth2.client_secret", client_secret)?);
        let client = basic(&id, &secret, &Dialect::PLAIN).and_then(|text| text.try_into().map_err(Error::internal));
        Ok(Self {
            pool,
            uri: uri.map_err(|error| setup.problem("auth.oauth2.token_url", error))?,
            client: client.map_err(|error| setup.failed("auth.oauth2", &error))?,
            scope: setup.text("auth.oauth2.scope", scope)?,
            exchange,
            leases: Leases::default(),
        })
    }

    pub fn grant<'a>(&'a self, cx: &'a Context, site: &'a Site) -> BoxFuture<'a, Result<Grant<'a>>> {
        Box::pin(async move {
            let subject = self.exchange.then(|| subject_token(cx)).transpose()?;
            let mut key = Key::default();
            key.add(subject.unwrap_or_default().as_bytes());
            let lease = self.leases.get(key, |_| true, || Box::pin(self.obtain(cx, site, subject))).await;
            let lease = lease.map_err(|error| error.with_cause("the token request failed"))?;
            Ok(Grant { stamp: Cow::Owned(lease.stamp.clone()), lease: Some(lease) })
        })
    }

    fn form(&self, subject: Option<&str>) -> Bytes {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        match subject {
            None => form.append_pair("grant_type", "client_credentials"),
            Some(token) => form
                .append_pair("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange")
                .append_pair("subject_token", token)
                .append_pair("subject_token_type", "urn:ietf:params:oauth:token-type:access_token"),
        };
        form.extend_pairs(self.scope.iter().map(|scope| ("scope", scope))).finish().into()
    }

    async fn obtain(&self, cx: &Context, site: &Site, subject: Option<&str>) -> Result<Arc<Lease>> {
        let form = self.form(subject);
        let make = || {
            let mut request = self.pool.request(Method::POST, self.uri.clone(), form.clone());
            let headers = request.headers_mut();
            headers.extend(site.headers.iter().filter(|(name, _)| name == USER_AGENT).take(1).cloned());
            headers.insert(AUTHORIZATION, self.client.clone());
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
            headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
            crate::upstream::exchange::add_correlation_id(cx, headers);
            request
        };
        let mut retries = Retries::new(cx, site.settings.retries);
        loop {
            let asked = Instant::now();
            let deadline = cx.deadline().min(asked + site.settings.timeout);
            let sent = self
                .pool
                .send(&make, Terms { deadline, max_reply: MAX_REPLY, repeatable: true, next_turn: None })
                .await;
            let sent = sent.map_err(|failure| failed(&failure, MAX_REPLY).error);
            match sent.and_then(|response| self.lease(&response, asked)) {
                Err(error) if retries.pause(&error).await => {}
                ended => return ended.map(Arc::new),
            }
        }
    }

    fn lease(&self, response: &Response<Bytes>, asked: Instant) -> Result<Lease> {
        let (status, body) = (response.status(), response.body());
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        if matches!(status.as_u16(), 400 | 401 | 403) {
            // Only a plain word reaches the log: a description may repeat what was sent.
            let is_word = |word: &&str| word.len() < 40 && word.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
            let reason = body["error"].as_str().filter(is_word).unwrap_or("no reason given");
            let is_ours = matches!(reason, "invalid_client" | "unauthorized_client" | "unsupported_grant_type");
            return Err(refusal(self.exchange && !is_ours, &format!("status {} ({reason})", status.as_u16())));
        }
        if !status.is_success() {
            return Err(unexplained(status, response.headers()));
        }
        let token = body["access_token"].as_str().filter(|token| !token.is_empty());
        let token = token.ok_or_else(|| Error::upstream("the reply has no `access_token`"))?;
        let credentials = Credentials::default().header("authorization", Sent::Text(format!("Bearer {token}")));
        let life = &body["expires_in"];
        let life = life.as_f64().or_else(|| life.as_str()?.trim().parse().ok());
        let life = life.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok(Lease {
            stamp: credentials.encode(&Dialect::PLAIN)?,
            renew_at: life.and_then(|life| asked.checked_add(life - (life / 10).min(EARLIEST_RENEWAL))),
            ..Lease::default()
        })
    }
}

fn subject_token(cx: &Context) -> Result<&str> {
    cx.required_caller()?.token().ok_or_else(|| {
        Error::new(Code::Unauthenticated, "This tool acts in your own name, so it needs a token from your sign-in.")
            .with_cause("the caller has no token to exchange, as on stdio or with a static key")
    })
}
