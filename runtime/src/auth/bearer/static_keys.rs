//! Callers for teams with no issuer: a JSON file that maps the SHA-256 hash of each key to its claims.

use std::collections::HashMap;
use std::fmt;

use ring::digest::{SHA256, digest};
use serde::Deserializer as _;
use serde::de::{Error as _, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::{Denial, jwt};
use crate::auth::KEY_FILE;
use crate::{Caller, Env, StartError, text_file};

type Hash = [u8; 32];

pub(super) struct StaticKeys(HashMap<Hash, Entry>);

struct Entry {
    caller: Caller,
    expires: Option<f64>,
}

impl StaticKeys {
    pub(super) fn start(env: &Env) -> Result<Option<Self>, StartError> {
        let Some(path) = env.setting(&KEY_FILE) else { return Ok(None) };
        let problem = |why: &dyn fmt::Display| KEY_FILE.problem(format_args!("{path}: {why}"));
        let text = text_file::read(path).map_err(|error| problem(&error))?;
        Self::read(&text).map(Some).map_err(|error| problem(&error))
    }

    fn read(text: &str) -> serde_json::Result<Self> {
        let mut json = serde_json::Deserializer::from_str(text);
        let keys = json.deserialize_map(Entries)?;
        json.end().map(|()| keys)
    }

    /// None for a key that is not in the file. Looking up its hash, and not the key, leaks nothing through timing.
    pub(super) fn caller(&self, key: &[u8]) -> Option<Result<Caller, Denial>> {
        let entry = self.0.get(digest(&SHA256, key).as_ref())?;
        let expired = entry.expires.is_some_and(|expires| expires <= jwt::now());
        Some(if expired { Err(Denial::Invalid("The key has expired")) } else { Ok(entry.caller.clone()) })
    }
}

/// Reads entry by entry, so that each fault has its line, and a repeated hash is seen.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = StaticKeys;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"an object such as {"<the key's SHA-256 hash>": {"sub": "u-1", "scope": "orders.read"}}"#)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut file: A) -> Result<StaticKeys, A::Error> {
        let mut keys = HashMap::new();
        while let Some(name) = file.next_key::<String>()? {
            // The name is not quoted: it may be a key that was not hashed.
            let hash =
                hash(&name).ok_or_else(|| A::Error::custom("expected a SHA-256 hash of 64 hexadecimal digits"))?;
            if keys.contains_key(&hash) {
                return Err(A::Error::custom("this hash is listed twice"));
            }
            let claims: Map<String, Value> = file.next_value()?;
            let seconds =
                |time: &Value| time.as_f64().ok_or_else(|| A::Error::custom("`exp` must be seconds since 1970"));
            let expires = claims.get("exp").map(seconds).transpose()?;
            keys.insert(hash, Entry { caller: Caller::from_claims(claims).map_err(A::Error::custom)?, expires });
        }
        Ok(StaticKeys(keys))
    }
}

fn hash(name: &str) -> Option<Hash> {
    let name = name.trim();
    let digits = name.strip_prefix("sha256:").unwrap_or(name).chars().map(|digit| digit.to_digit(16));
    let digits: [u32; 64] = digits.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some(std::array::from_fn(|at| (digits[2 * at] << 4 | digits[2 * at + 1]) as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_in_the_file_is_located_and_no_key_is_quoted() {
        let hash = "ab".repeat(32);
        let entry = format!(r#""{hash}": {{"sub": "u-1"}}"#);
        for (second, cause) in [
            (entry.to_uppercase(), "listed twice"),
            (r#""my-secret": {"sub": "u-2"}"#.to_owned(), "64 hexadecimal digits"),
            (format!(r#""{}": {{"scope": "a"}}"#, "cd".repeat(32)), "no `sub`"),
            (format!(r#""{}": {{"sub": "u-2", "exp": "May"}}"#, "cd".repeat(32)), "`exp`"),
        ] {
            let error = StaticKeys::read(&format!("{{{entry},\n{second}}}")).err().unwrap().to_string();
            assert!(error.contains(cause) && error.contains("line 2") && !error.contains("my-secret"), "{error}");
        }
    }
}
