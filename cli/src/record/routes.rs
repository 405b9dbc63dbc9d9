//! The routes under which recorded replies are served.

use std::collections::HashMap;

use super::HIDDEN;
use crate::trace::Attempt;

/// Each request that the spec makes, with the attempt that ended it: itself, or the last of its redirects.
pub fn without_redirects(attempts: &[Attempt]) -> Vec<(&Attempt, &Attempt)> {
    let mut exchanges = Vec::new();
    // By the index of an attempt that a redirect led to, the request that began it.
    let mut beginnings = HashMap::new();
    for (index, attempt) in attempts.iter().enumerate() {
        let request = beginnings.remove(&index).unwrap_or(attempt);
        let mut unclaimed = (index + 1..attempts.len()).filter(|later| !beginnings.contains_key(later));
        match location(attempt).and_then(|to| unclaimed.find(|&later| follows(attempt, to, &attempts[later]))) {
            Some(next) => drop(beginnings.insert(next, request)),
            None => exchanges.push((request, attempt)),
        }
    }
    exchanges
}

fn location(attempt: &Attempt) -> Option<&str> {
    let (_, url) = attempt.reply_headers.iter().find(|(name, _)| name == "location")?;
    attempt.status.filter(|status| (300..400).contains(status)).map(|_| url.as_str())
}

/// A redirect is not always followed: it may be a write's reply, or mean that a session is over.
fn follows(attempt: &Attempt, location: &str, later: &Attempt) -> bool {
    let path = location.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let later_path = later.path.trim_end_matches('/');
    (&later.upstream, &later.call) == (&attempt.upstream, &attempt.call)
        && (&later.method, &later.path, &later.query) != (&attempt.method, &attempt.path, &attempt.query)
        && (location == HIDDEN || path.ends_with(later_path) || later_path.ends_with(path))
}

/// A route names only what tells the request from the others to its path.
pub fn route(request: &Attempt, all: &[&Attempt]) -> String {
    let is_alike = |other: &&Attempt| (&other.method, &other.path) == (&request.method, &request.path);
    let alike: Vec<_> = all.iter().copied().filter(is_alike).collect();
    let telling = request.query.iter().filter(|(key, value)| {
        let values = |of: &Attempt| of.query.iter().filter(|pair| pair.0 == *key).cloned().collect::<Vec<_>>();
        !value.contains(HIDDEN) && alike.iter().any(|other| values(other) != values(request))
    });
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(telling).finish();
    let segments = request.path.split('/').map(|segment| if segment.contains(HIDDEN) { "*" } else { segment });
    let path = segments.collect::<Vec<_>>().join("/");

    let mut route = format!("{} {}", request.method, if path.is_empty() { "/" } else { &path });
    route.extend((!query.is_empty()).then(|| format!("?{query}")));
    route.extend(telling_word(request, &alike).map(|word| format!(" containing {word}")));
    route
}

/// A word of the body that the other bodies lack, such as the method of an RPC. One with digits is the last choice,
/// since it may be a time.
fn telling_word<'a>(request: &'a Attempt, alike: &[&'a Attempt]) -> Option<&'a str> {
    let body = request.body.as_deref()?;
    let others = alike.iter().filter(|other| other.query == request.query).filter_map(|other| other.body.as_deref());
    let others: Vec<_> = others.filter(|other| ![body, HIDDEN].contains(other)).collect();
    let words = body.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter));
    let telling = words.filter(|word| !others.is_empty() && others.iter().all(|other| !other.contains(word)));
    telling.min_by_key(|word| word.contains(|letter: char| letter.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempt(call: &str, path: &str, location: Option<&str>) -> Attempt {
        Attempt {
            call: call.into(),
            method: "GET".into(),
            path: path.into(),
            status: Some(if location.is_some() { 302 } else { 200 }),
            reply_headers: location.iter().map(|url| ("location".into(), (*url).into())).collect(),
            ..Attempt::default()
        }
    }

    #[test]
    fn only_a_redirect_that_was_followed_is_left_out() {
        let attempts = [
            attempt("item", "/old/1", Some("https://erp.example/api/new/1")),
            attempt("item", "/old/2", Some("/api/new/2")),
            attempt("item", "/new/2", None),
            attempt("item", "/new/1", None),
            attempt("stock", "/stock", Some("/")),
            attempt("login", "/login", Some(HIDDEN)),
            attempt("login", "/home", None),
            attempt("stock", "/stock", None),
        ];
        let paths = without_redirects(&attempts).into_iter().map(|(from, to)| format!("{} {}", from.path, to.path));
        let wanted = ["/old/2 /new/2", "/old/1 /new/1", "/stock /stock", "/login /home", "/stock /stock"];
        assert_eq!(paths.collect::<Vec<_>>(), wanted);
    }
}
