//! Reads a signed JSON Web Token (RFC 7519), and checks its claims.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::jwk::{Algorithm, Key};

/// How far the issuer's clock may run ahead of ours, in seconds. An expiry gets no such allowance.
const CLOCK_SKEW: f64 = 60.0;

/// A token whose signature is still to be checked. Its errors are for the client, and quote nothing from it.
pub(super) struct Token<'a> {
    key_id: Option<String>,
    algorithm: Algorithm,
    signed: &'a str,
    signature: Vec<u8>,
    pub(super) claims: Map<String, Value>,
}

impl<'a> Token<'a> {
    pub(super) fn read(text: &'a str) -> Result<Self, &'static str> {
        const MALFORMED: &str = "The token is neither a known key nor a signed JWT";
        let decode = |part: &str| URL_SAFE_NO_PAD.decode(part).map_err(|_| MALFORMED);
        let object = |part: &str| serde_json::from_slice::<Map<String, Value>>(&decode(part)?).map_err(|_| MALFORMED);
        let (signed, signature) = text.rsplit_once('.').ok_or(MALFORMED)?;
        let (header, claims) = signed.split_once('.').ok_or(MALFORMED)?;
        let header = object(header)?;
        if header.contains_key("crit") {
            return Err("The token needs an extension that is not supported");
        }
        let algorithm = header.get("alg").filter(|name| name.is_string());
        let algorithm = algorithm.and_then(|name| Algorithm::deserialize(name).ok());
        Ok(Self {
            key_id: header.get("kid").and_then(Value::as_str).map(str::to_owned),
            algorithm: algorithm.ok_or("The token is not signed with an accepted algorithm")?,
            signed,
            signature: decode(signature)?,
            claims: object(claims)?,
        })
    }

    /// When the token expires, if it is meant for this server and valid now.
    pub(super) fn check_claims(&self, issuer: &str, audience: &str) -> Result<f64, &'static str> {
        let claim = |name: &str| self.claims.get(name).unwrap_or(&Value::Null);
        if !claim("iss").as_str().is_some_and(|named| same_issuer(named, issuer)) {
            return Err("The token is from another issuer");
        }
        if claim("aud") != audience && !claim("aud").as_array().is_some_and(|all| all.iter().any(|one| one == audience))
        {
            return Err("The token is for another audience");
        }
        let expires = claim("exp").as_f64().ok_or("The token has no expiry")?;
        if expires <= now() {
            return Err("The token has expired");
        }
        if !claim("nbf").is_null() && claim("nbf").as_f64().is_none_or(|begins| begins > now() + CLOCK_SKEW) {
            return Err("The token is not valid yet");
        }
        Ok(expires)
    }

    pub(super) fn is_signed_by(&self, keys: &[Key]) -> bool {
        keys.iter()
            .any(|key| key.signed(self.key_id.as_deref(), self.algorithm, self.signed.as_bytes(), &self.signature))
    }
}

/// Issuers differ on whether their name ends in a slash, and settings are often typed the other way.
pub(super) fn same_issuer(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

/// The time as tokens state it: seconds since 1970.
pub(super) fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0.0, |since| since.as_secs_f64())
}
