//! Who is calling.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde_json::{Map, Value};

/// The person or program on whose behalf a tool is called, known by the claims of a token. It is cheap to clone.
///
/// ```
/// let caller: facade_runtime::Caller = r#"{"sub": "u-1", "scope": "orders.read", "region": "north"}"#.parse()?;
/// assert!(caller.has_scope("orders.read"));
/// # Ok::<(), String>(())
/// ```
#[derive(Clone)]
pub struct Caller(Arc<Identity>);

#[derive(Clone)]
struct Identity {
    id: String,
    issuer: String,
    /// The issuer and the id together, which tell callers apart.
    key: Arc<str>,
    scopes: Vec<String>,
    claims: Map<String, Value>,
    token: Option<String>,
}

impl Caller {
    /// A caller with these claims, which are trusted. `sub` is the id; `scope` or `scp` holds the scopes.
    pub fn from_claims(claims: Map<String, Value>) -> Result<Self, String> {
        let id = match claims.get("sub") {
            Some(Value::String(id)) if !id.is_empty() => id.clone(),
            Some(Value::Number(id)) if !id.is_f64() => id.to_string(),
            _ => return Err("the claims have no `sub`, which names the caller".to_owned()),
        };
        let issuer = claims.get("iss").and_then(Value::as_str).unwrap_or_default().to_owned();
        let scopes = match claims.get("scope").or_else(|| claims.get("scp")) {
            Some(Value::String(scopes)) => scopes.split_whitespace().map(str::to_owned).collect(),
            Some(Value::Array(scopes)) => scopes.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            _ => Vec::new(),
        };
        let key = format!("{}:{issuer}{id}", issuer.len()).into();
        Ok(Self(Arc::new(Identity { id, issuer, key, scopes, claims, token: None })))
    }

    /// Adds the caller's own token, for upstreams that exchange it. It is never passed on to an upstream.
    #[must_use]
    pub fn with_token(mut self, token: String) -> Self {
        Arc::make_mut(&mut self.0).token = Some(token);
        self
    }

    /// The claim `sub`.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The claim `iss`; empty if there is none.
    pub fn issuer(&self) -> &str {
        &self.0.issuer
    }

    /// The scopes that the caller was granted.
    pub fn scopes(&self) -> &[String] {
        &self.0.scopes
    }

    /// Whether the caller was granted `scope`.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.0.scopes.iter().any(|granted| granted == scope)
    }

    /// The claim of that name or, failing that, at that dotted path. Null counts as missing.
    pub fn claim(&self, path: &str) -> Option<&Value> {
        claim_at(&self.0.claims, path).filter(|claim| !claim.is_null())
    }

    pub(crate) fn token(&self) -> Option<&str> {
        self.0.token.as_deref()
    }

    /// Equal for two callers only if their issuers and their ids are.
    pub(crate) fn key(&self) -> &Arc<str> {
        &self.0.key
    }
}

/// Names may have dots themselves, as in `https://example.com/org.region`.
fn claim_at<'a>(claims: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    claims.get(path).or_else(|| {
        path.match_indices('.').find_map(|(dot, _)| claim_at(claims.get(&path[..dot])?.as_object()?, &path[dot + 1..]))
    })
}

impl FromStr for Caller {
    type Err = String;

    fn from_str(json: &str) -> Result<Self, String> {
        let claims =
            serde_json::from_str(json).map_err(|error| format!("the claims are not a JSON object: {error}"))?;
        Self::from_claims(claims)
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").field("id", &self.0.id).field("scopes", &self.0.scopes).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn caller(claims: Value) -> Caller {
        claims.to_string().parse().unwrap()
    }

    #[test]
    fn claims_are_found_by_name_or_path() {
        let caller = caller(json!({"sub": 7, "scp": ["a", "b"], "https://x.example/org": {"region": "n"}, "no": null}));
        assert_eq!((caller.id(), caller.has_scope("b"), caller.has_scope("c")), ("7", true, false));
        assert_eq!(caller.claim("https://x.example/org.region"), Some(&json!("n")));
        assert_eq!((caller.claim("no"), caller.claim("sub.x")), (None, None));
    }

    #[test]
    fn callers_of_different_issuers_differ() {
        assert_ne!(caller(json!({"iss": "a", "sub": "bc"})).key(), caller(json!({"iss": "ab", "sub": "c"})).key());
        assert!(r#"{"scope": "a"}"#.parse::<Caller>().unwrap_err().contains("sub"));
    }
}
