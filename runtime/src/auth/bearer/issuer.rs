//! The authorization server: finds its keys, keeps them current, and checks tokens against them.
//!
//! The keys are fetched every minute, and when a token comes that none of them signed, which is how a rotation
//! shows. A fetch that fails changes nothing, so known keys keep working while the issuer is down.

use std::sync::{Arc, Once, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};
use std::time::Duration;

use bytes::Bytes;
use http::header::ACCEPT;
use http::{Request, StatusCode};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::Denial;
use super::jwk::Key;
use super::jwt::{Token, now, same_issuer};
use super::verified::Verified;
use crate::auth::origin::is_local;
use crate::auth::{AUDIENCE, ISSUER, ISSUER_REFRESH, web_url};
use crate::upstream::Client;
use crate::{Caller, Env, StartError};

const REFRESH: Duration = Duration::from_secs(60);
const MIN_REFRESH: Duration = Duration::from_millis(100);
/// Anyone can send a forged token, so after a short burst, fetches are this far apart.
pub(super) const FETCH_SPACING: Duration = Duration::from_secs(5);
const FETCH_BURST: u32 = 4;
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_DOCUMENT: usize = 1 << 20;

pub(super) struct Issuer {
    name: String,
    url: Url,
    audience: String,
    client: Client,
    known: RwLock<Known>,
    fetches: Mutex<Fetches>,
    interval: Duration,
    refreshing: Once,
}

#[derive(Default)]
struct Known {
    /// None until a fetch has succeeded.
    keys: Option<Arc<[Key]>>,
    verified: Verified,
}

#[derive(Default)]
struct Fetches {
    keys_url: Option<Url>,
    last_begun: Option<Instant>,
    /// When the fetches made so far would have ended, had they been evenly spaced.
    paid_off: Option<Instant>,
    failure: Option<String>,
}

impl Issuer {
    pub(super) fn start(env: &Env) -> Result<Option<Arc<Self>>, StartError> {
        let (name, audience) = match (env.setting(&ISSUER), env.setting(&AUDIENCE)) {
            (None, None) => return Ok(None),
            (Some(name), Some(audience)) => (name.trim().to_owned(), audience.trim().to_owned()),
            (None, Some(_)) => return Err(ISSUER.problem("it is not set, although FACADE_AUDIENCE is")),
            (Some(_), None) => {
                return Err(AUDIENCE.problem("it is not set. Without it, tokens meant for other servers would get in."));
            }
        };
        let advice = "write the issuer as its tokens name it, such as https://id.example.com; http:// only on loopback";
        let url = web_url(&name).filter(is_protected).ok_or_else(|| ISSUER.problem(advice))?;
        let interval = env.duration(&ISSUER_REFRESH)?.unwrap_or(REFRESH).max(MIN_REFRESH);
        let (known, fetches) = Default::default();
        Ok(Some(Arc::new(Self {
            name,
            url,
            audience,
            client: Client::new(env),
            known,
            fetches,
            interval,
            refreshing: Once::new(),
        })))
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// The caller of a token that was verified earlier and is still valid.
    pub(super) fn remembered(&self, token: &[u8]) -> Option<Caller> {
        self.known().verified.get(token, now())
    }

    pub(super) async fn verify(self: &Arc<Self>, text: &[u8]) -> Result<Caller, Denial> {
        let text = str::from_utf8(text).unwrap_or_default();
        let token = Token::read(text).map_err(Denial::Invalid)?;
        // The claims come first: a token that is not even meant for us must not cause a fetch.
        let expires = token.check_claims(&self.name, &self.audience).map_err(Denial::Invalid)?;
        let signs = |keys: &Arc<[Key]>| token.is_signed_by(keys);
        let keys = match self.keys().filter(signs) {
            Some(keys) => keys,
            None => {
                self.refresh().await;
                let keys = self.keys().ok_or(Denial::IssuerDown)?;
                Some(keys).filter(signs).ok_or(Denial::Invalid("The token is not signed by a key of the issuer"))?
            }
        };
        let caller = Caller::from_claims(token.claims).map_err(|_| Denial::Invalid("The token has no subject"))?;
        let caller = caller.with_token(text.to_owned());
        let mut known = self.known_mut();
        // The key may have gone while the signature was checked.
        if known.keys.as_ref().is_some_and(|current| Arc::ptr_eq(current, &keys)) {
            known.verified.insert(caller.clone(), expires, now());
        }
        Ok(caller)
    }

    pub(super) async fn check(self: &Arc<Self>) -> Result<(), String> {
        let ready = || self.keys().is_some_and(|keys| !keys.is_empty());
        if !ready() {
            self.refresh().await;
        }
        if ready() {
            return Ok(());
        }
        let failure = self.fetches.try_lock().ok().and_then(|fetches| fetches.failure.clone());
        Err(format!(
            "the keys of FACADE_ISSUER cannot be fetched: {}",
            failure.as_deref().unwrap_or("it does not answer")
        ))
    }

    /// Returns when the keys are as new as the limit on fetches allows.
    async fn refresh(self: &Arc<Self>) {
        self.refreshing.call_once(|| drop(tokio::spawn(keep_current(Arc::downgrade(self), self.interval))));
        let (issuer, asked) = (Arc::clone(self), Instant::now());
        // In a task of its own, so that a client who hangs up cannot waste a fetch.
        let _ = timeout(FETCH_TIMEOUT, tokio::spawn(async move { issuer.fetch_unless_begun_since(asked).await })).await;
    }

    async fn fetch_unless_begun_since(&self, asked: Instant) {
        let mut fetches = self.fetches.lock().await;
        let begun = Instant::now();
        let paid_off = fetches.paid_off.map_or(begun, |paid_off| paid_off.max(begun)) + FETCH_SPACING;
        if fetches.last_begun.is_some_and(|last| last > asked) || paid_off > begun + FETCH_SPACING * FETCH_BURST {
            return;
        }
        fetches.paid_off = Some(paid_off);
        self.fetch(&mut fetches).await;
    }

    async fn fetch(&self, fetches: &mut Fetches) {
        fetches.last_begun = Some(Instant::now());
        fetches.failure = self.replace_keys(&mut fetches.keys_url).await.err();
        if let Some(cause) = &fetches.failure {
            tracing::warn!(cause, "cannot fetch the issuer's keys");
        }
    }

    async fn replace_keys(&self, cached_url: &mut Option<Url>) -> Result<(), String> {
        // It is put back only after a success, so that keys that have moved are found again.
        let url = match cached_url.take() {
            Some(url) => url,
            None => self.discover().await?,
        };
        let set = self.get(url.as_str()).await?;
        let keys = set["keys"].as_array().ok_or_else(|| format!("{url} is not a key set"))?;
        let keys: Arc<[Key]> = keys.iter().filter_map(Key::read).collect();
        let mut known = self.known_mut();
        if known.keys.iter().flat_map(|old| old.iter()).any(|old| !keys.contains(old)) {
            known.verified = Verified::default();
        }
        if known.keys.insert(keys).is_empty() {
            return Err(format!("{url} has no RSA, P-256, P-384 or Ed25519 key for signatures"));
        }
        *cached_url = Some(url);
        Ok(())
    }

    /// Finds the URL of the key set, by OpenID Connect Discovery or else by RFC 8414.
    async fn discover(&self) -> Result<Url, String> {
        let (origin, path) = (self.url.origin().ascii_serialization(), self.url.path().trim_end_matches('/'));
        let metadata = match self.get(&format!("{origin}{path}/.well-known/openid-configuration")).await {
            Ok(metadata) => metadata,
            Err(first) => {
                let second = self.get(&format!("{origin}/.well-known/oauth-authorization-server{path}")).await;
                second.map_err(|second| format!("{first}; {second}"))?
            }
        };
        if !metadata["issuer"].as_str().is_some_and(|named| same_issuer(named, &self.name)) {
            return Err(format!("it calls itself {}, and not {}", metadata["issuer"], self.name));
        }
        let url = metadata["jwks_uri"].as_str().and_then(|url| Url::parse(url).ok());
        url.filter(is_protected)
            .ok_or_else(|| format!("its jwks_uri is {}, and not an https URL", metadata["jwks_uri"]))
    }

    async fn get(&self, url: &str) -> Result<Value, String> {
        let failed = |why: &dyn std::fmt::Display| format!("{url}: {why}");
        let request = Request::get(url).header(ACCEPT, "application/json").body(Bytes::new());
        let request = request.map_err(|error| failed(&error))?;
        let reply = self.client.fetch(request, FETCH_TIMEOUT, MAX_DOCUMENT).await.map_err(|why| failed(&why))?;
        if reply.status() != StatusCode::OK {
            return Err(failed(&reply.status()));
        }
        serde_json::from_str(&encoding_rs::UTF_8.decode(reply.body()).0).map_err(|error| failed(&error))
    }

    fn keys(&self) -> Option<Arc<[Key]>> {
        self.known().keys.clone()
    }

    fn known(&self) -> RwLockReadGuard<'_, Known> {
        self.known.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn known_mut(&self) -> RwLockWriteGuard<'_, Known> {
        self.known.write().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn keep_current(issuer: Weak<Issuer>, interval: Duration) {
    loop {
        sleep(interval).await;
        let Some(issuer) = issuer.upgrade() else { return };
        issuer.fetch(&mut *issuer.fetches.lock().await).await;
    }
}

/// Whoever can change the keys on their way can be any caller.
fn is_protected(url: &Url) -> bool {
    url.scheme() == "https" || is_local(url)
}
