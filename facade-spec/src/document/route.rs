//! Finds the operation that a path means.

use percent_encoding::percent_decode_str;

use super::{Reader, Result, entries, text};
use crate::source::Text;
use crate::yaml::Node;

/// Stands for a value in a path that is looked up.
pub const HOLE: char = '\u{FFFC}';

const METHODS: [&str; 9] = ["get", "post", "put", "patch", "delete", "head", "options", "trace", "query"];

/// A method and a path of the document, of which nothing more has been read.
#[derive(Clone, Debug)]
pub struct Route {
    /// In lower case.
    pub method: Text,
    pub path: Text,
    pub(super) item: Node,
    pub(super) node: Node,
}

impl Route {
    pub fn id(&self) -> Option<&str> {
        text(&self.node, "operationId")
    }

    /// The keys and values that its path spells out, as in `/index.php?action=list`.
    pub fn fixed_query(&self) -> impl Iterator<Item = (String, String)> {
        let query = self.path.split('#').next().and_then(|path| path.split_once('?')).unwrap_or_default().1;
        query_pairs(query).filter(|(key, value)| !key.contains(['{', '}']) && !value.contains('{'))
    }

    /// What `path` puts in place of each parameter, if it fits.
    pub fn arguments<'a>(&'a self, path: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
        arguments(&self.path, path)
    }
}

impl std::fmt::Display for Route {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method.to_uppercase(), self.path)
    }
}

impl Reader<'_> {
    fn paths(&self, test: impl Fn(&str) -> bool) -> Vec<(Text, Node)> {
        entries(self.document.root.get("paths")).iter().filter(|(path, _)| test(path)).cloned().collect()
    }

    fn routes_of(&mut self, path: &Text, item: &Node) -> Result<Vec<Route>> {
        let item = self.follow(item)?;
        let methods = entries(Some(&item)).iter().filter(|(key, _)| METHODS.contains(&key.as_str()));
        let route = |(method, node): &(Text, Node)| Route {
            method: method.clone(),
            path: path.clone(),
            item: item.clone(),
            node: node.clone(),
        };
        Ok(methods.map(route).collect())
    }

    /// Every operation, but for those of a path whose reference is broken.
    pub fn routes(&mut self) -> Vec<Route> {
        self.paths(|path| !path.starts_with("x-"))
            .iter()
            .filter_map(|(path, item)| self.routes_of(path, item).ok())
            .flatten()
            .collect()
    }

    /// The operation for a decoded path with a [`HOLE`] for each value. `/users/me` goes before `/users/{id}`.
    /// Operations that share a path are told apart by `query`: the keys whose values the spec writes out.
    pub fn route(&mut self, method: &str, path: &str, query: &[(&str, &str)]) -> Result<Option<Route>> {
        let mut fitting = self.paths(|template| arguments(template, path).is_some());
        fitting.sort_by_cached_key(|(template, _)| {
            let fixed = |segment| template_parts(segment).map(|(fixed, _)| fixed.len()).sum::<usize>();
            std::cmp::Reverse(without_query(template).split('/').map(fixed).collect::<Vec<_>>())
        });
        for sharing in fitting.chunk_by(|(one, _), (other, _)| without_query(one) == without_query(other)) {
            let mut routes = Vec::new();
            for (template, item) in sharing {
                routes.extend(self.routes_of(template, item)?);
            }
            let distance = |route: &Route| {
                let is_sent = |(key, value): &(String, String)| query.contains(&(key, value));
                let sent = route.fixed_query().filter(is_sent).count();
                (sent < route.fixed_query().count(), std::cmp::Reverse(sent))
            };
            if let Some(route) = routes.into_iter().filter(|route| route.method.as_str() == method).min_by_key(distance)
            {
                return Ok(Some(route));
            }
        }
        Ok(None)
    }

    /// The operations most like a method and a path, or like any part of a path or of an operation's id.
    pub fn nearest_routes(&mut self, method: Option<&str>, wanted: &str, count: usize) -> Vec<Route> {
        // Edit distance is quadratic.
        const LONGEST: usize = 300;
        let outline = |path: &str| {
            let parts = template_parts(path).flat_map(|(fixed, name)| fixed.chars().chain(name.map(|_| HOLE)));
            parts.take(LONGEST).collect::<String>().to_lowercase()
        };
        let wanted = outline(wanted);
        let likeness = |known: String| {
            let holds = known.contains(&wanted) || (known.matches('/').count() > 1 && wanted.ends_with(&known));
            strsim::normalized_damerau_levenshtein(&wanted, &known) + if holds { 0.5 } else { 0.0 }
        };
        let mut routes = self.routes();
        routes.sort_by_cached_key(|route| {
            let score = likeness(outline(&route.path)).max(route.id().map_or(0.0, |id| likeness(outline(id))));
            let same_method = method == Some(route.method.as_str());
            std::cmp::Reverse((score * 1000.0) as u32 + if same_method { 80 } else { 0 })
        });
        routes.truncate(count);
        routes
    }
}

/// Some documents tell operations apart by a query or a fragment.
pub fn without_query(template: &str) -> &str {
    template.split(['?', '#']).next().unwrap_or_default()
}

/// The decoded keys and values of a query.
pub fn query_pairs(query: &str) -> impl Iterator<Item = (String, String)> {
    form_urlencoded::parse(query.as_bytes()).into_owned()
}

/// Each stretch of fixed text in a path template, with the name of the parameter after it. The last has none.
pub fn template_parts(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut rest = Some(without_query(template));
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let parameter = text.split_once('{').and_then(|(fixed, after)| Some((fixed, after.split_once('}')?)));
        let Some((fixed, (name, after))) = parameter else { return Some((text, None)) };
        rest = Some(after);
        Some((fixed, Some(name)))
    })
}

fn arguments<'a>(template: &'a str, path: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let (patterns, segments) = (without_query(template).split('/'), path.split('/'));
    if patterns.clone().count() != segments.clone().count() {
        return None;
    }
    let mut found = Vec::new();
    for (pattern, segment) in patterns.zip(segments) {
        // From the right, so that in `a.b.json` the last dot starts `.{format}`.
        let decoded = |fixed| percent_decode_str(fixed).decode_utf8_lossy();
        let mut parts: Vec<_> = template_parts(pattern).collect();
        let first = found.len();
        let mut rest = segment.strip_suffix(&*decoded(parts.pop()?.0))?;
        while let Some((fixed, Some(name))) = parts.pop() {
            let fixed = decoded(fixed);
            let last = rest.char_indices().next_back()?.0;
            let at = if parts.is_empty() {
                rest[..last].starts_with(&*fixed).then_some(0)
            } else {
                rest[..last].rfind(&*fixed)
            }?;
            found.insert(first, (name, &rest[at + fixed.len()..]));
            rest = &rest[..at];
        }
        if !rest.is_empty() {
            return None;
        }
    }
    Some(found)
}
