use std::fmt;

use bytes::Bytes;
use facade_spec::scenario::Route;

use super::PREFIX;

/// A request that the mock was sent.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and query below the mock's URL, as they were sent.
    pub target: String,
    /// Decoded.
    pub segments: Vec<String>,
    pub query: Vec<(String, String)>,
    pub headers: http::HeaderMap,
    pub body: Bytes,
    /// How many of the segments an upstream's `url` adds after its variable, as in `{{ env.URL }}/api/v1`.
    base: usize,
}

impl Request {
    pub(super) fn new(parts: http::request::Parts, body: Bytes, bases: &[Vec<String>]) -> Self {
        let path = match parts.uri.path().strip_prefix(PREFIX) {
            Some(below) if below.is_empty() || below.starts_with('/') => below.to_owned(),
            _ => format!("/(outside the upstream's url){}", parts.uri.path()),
        };
        let segments = Route::segments_of(&path);
        let starts_with = |base: &&Vec<String>| {
            base.len() <= segments.len() && base.iter().zip(&segments).all(|(own, sent)| own == "*" || own == sent)
        };
        Self {
            method: parts.method.to_string(),
            target: parts.uri.query().map_or(path.clone(), |query| format!("{path}?{query}")),
            query: Route::pairs_of(parts.uri.query().unwrap_or_default().as_bytes()),
            base: bases.iter().filter(starts_with).map(Vec::len).max().unwrap_or(0),
            segments,
            headers: parts.headers,
            body,
        }
    }

    /// The segments that the tool's call has written.
    pub fn own_segments(&self) -> &[String] {
        &self.segments[self.base..]
    }

    /// A route may be written as the call is, or with the path that `url` adds.
    pub fn matches(&self, route: &Route) -> bool {
        [self.own_segments(), &self.segments]
            .iter()
            .any(|segments| route.matches(&self.method, segments, &self.query, &self.body))
    }

    pub fn header(&self, name: &str) -> Vec<String> {
        self.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()).collect()
    }

    pub fn is_for_token(&self) -> bool {
        self.method == "POST" && Route::pairs_of(&self.body).iter().any(|(key, _)| key == "grant_type")
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, if self.target.is_empty() { "/" } else { &self.target })
    }
}
