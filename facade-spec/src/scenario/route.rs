//! A pattern for requests, such as `GET /orders/*?state=open` or `POST /rpc containing order.get`.

use std::fmt;

use schemars::json_schema;

use crate::diagnostic::Diagnostic;
use crate::schema_of;
use crate::section::{FromNode, expected};
use crate::source::Text;
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub struct Route {
    pub written: Text,
    /// In capitals.
    pub method: String,
    /// Decoded. `*` stands for any one segment.
    pub segments: Vec<String>,
    /// Parameters that a request must have, decoded.
    pub query: Vec<(String, String)>,
    /// Text that the body must have. In SOAP and RPC nothing else tells two calls apart.
    pub containing: Option<String>,
}

impl Route {
    pub fn parse(written: Text) -> Option<Self> {
        let (method, target) = written.split_once(' ')?;
        let method = method.to_ascii_uppercase();
        let (target, containing) = match target.split_once(" containing ") {
            Some((target, text)) => (target.trim_end(), Some(text.to_owned())),
            None => (target, None),
        };
        let (path, query) = target.trim_start().split_once('?').unwrap_or((target.trim_start(), ""));
        let known = ["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&method.as_str()) && path.starts_with('/');
        let (segments, query) = (Self::segments_of(path), Self::pairs_of(query.as_bytes()));
        known.then_some(Self { written, method, segments, query, containing })
    }

    /// The decoded segments of a path. The empty path and `/` are alike.
    pub fn segments_of(path: &str) -> Vec<String> {
        let path = path.strip_prefix('/').unwrap_or(path);
        let decode = |segment| percent_encoding::percent_decode_str(segment).decode_utf8_lossy().into_owned();
        if path.is_empty() { Vec::new() } else { path.split('/').map(decode).collect() }
    }

    /// The decoded pairs of a query or a form in UTF-8.
    pub fn pairs_of(query: &[u8]) -> Vec<(String, String)> {
        form_urlencoded::parse(query).into_owned().collect()
    }

    pub fn matches(&self, method: &str, segments: &[String], query: &[(String, String)], body: &[u8]) -> bool {
        let values = |pairs: &[(String, String)], key: &str| -> Vec<String> {
            pairs.iter().filter(|(name, _)| name == key).map(|(_, value)| value.clone()).collect()
        };
        self.method == method
            && self.segments.len() == segments.len()
            && self.segments.iter().zip(segments).all(|(wanted, segment)| wanted == "*" || wanted == segment)
            && self.query.iter().all(|(key, _)| values(&self.query, key) == values(query, key))
            && self.containing.as_ref().is_none_or(|text| String::from_utf8_lossy(body).contains(text))
    }

    /// Of several routes that match, the greatest wins: the one with the longest text for the body, then with most
    /// parameters, then with fewest `*`.
    pub fn precision(&self) -> (usize, usize, usize) {
        (
            self.containing.as_ref().map_or(0, String::len),
            self.query.len(),
            self.segments.iter().filter(|segment| *segment != "*").count(),
        )
    }
}

impl PartialEq for Route {
    fn eq(&self, other: &Self) -> bool {
        (&self.method, &self.segments, &self.query, &self.containing)
            == (&other.method, &other.segments, &other.query, &other.containing)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.written.fmt(f)
    }
}

impl FromNode for Route {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let wanted = "a method and a path, such as `GET /orders/*`";
        node.as_text().and_then(Self::parse).or_else(|| expected(wanted, node, diagnostics))
    }
}
schema_of!(
    Route,
    |_| json_schema!({ "type": "string", "examples": ["GET /orders/*", "POST /rpc containing order.get"] })
);

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(route: &str, path: &str, query: &str) -> bool {
        let route = Route::parse(Text::new(route, Default::default())).unwrap();
        route.matches("GET", &Route::segments_of(path), &Route::pairs_of(query.as_bytes()), b"is it? yes")
    }

    #[test]
    fn a_star_is_one_segment_and_a_parameter_is_required() {
        assert!(matches("GET /a/*", "/a/b%2Fc", "x=1"));
        assert!(!matches("GET /a/*", "/a/b/c", ""));
        assert!(!matches("GET /a", "/a/", ""));
        assert!(!matches("POST /a", "/a", ""));
        assert!(matches("GET /", "", ""));
        assert!(matches("get /я б?q=a b", "/%D1%8F%20%D0%B1", "z=1&q=a+b"));
        assert!(!matches("GET /a?q=1", "/a", "q=1&q=2"));
    }

    #[test]
    fn text_for_the_body_is_taken_as_it_is_written() {
        assert!(matches("GET /a containing it? yes", "/a", ""));
        assert!(matches("GET /a?q=1 containing yes", "/a", "q=1"));
        assert!(!matches("GET /a containing no", "/a", ""));
    }
}
