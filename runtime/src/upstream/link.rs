//! Where an upstream is, and where its replies may send a request next.

use bytes::Bytes;
use http::HeaderMap;
use http::header::LINK;
use url::{Position, Url};

use super::encode::pairs_not_in;
use super::transport::target_of;

/// An upstream's `url`.
pub(super) struct Base {
    url: Url,
}

impl Base {
    pub fn new(url: Url) -> Self {
        Self { url }
    }

    /// The path that every call's own is added to.
    pub fn prefix(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }

    pub fn prefix_url(&self) -> &str {
        self.url[..Position::AfterPath].trim_end_matches('/')
    }

    /// Joins a call's path, which stands in `target` after the prefix. With no path, the URL's own is meant.
    pub fn complete_path(&self, target: &mut String) {
        let end = self.prefix().len();
        match target.as_bytes().get(end) {
            Some(b'/') => {}
            None | Some(b'?') => target.insert_str(end, &self.url.path()[end..]),
            Some(_) => target.insert(end, '/'),
        }
    }

    /// The URL's own query, less what a call's `query` sets.
    pub fn query_beside(&self, query: &str) -> String {
        self.url.query().map(|own| pairs_not_in(own, query)).unwrap_or_default()
    }

    fn resolve(&self, from: &[u8], reference: &str) -> Option<Url> {
        let from = format!("{}{}", &self.url[..Position::AfterPort], str::from_utf8(from).ok()?);
        Url::parse(&from).ok()?.join(reference).ok()
    }

    /// The target of a redirect in the reply to `from`, if it stays within the origin.
    pub fn redirect(&self, from: &[u8], location: &str) -> Option<Bytes> {
        let to = self.resolve(from, location).filter(|to| to.origin() == self.url.origin())?;
        Some(target_of(&to).to_owned().into())
    }

    /// The target of a link to the page after `from`. A link that points outside the URL lends only its query.
    pub fn next_page(&self, from: &[u8], link: &str) -> Option<String> {
        let to = self.resolve(from, link)?;
        let below = to.path().strip_prefix(self.prefix()).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        if below && to.origin() == self.url.origin() {
            return Some(target_of(&to).to_owned());
        }
        let path = str::from_utf8(from).ok()?.split('?').next()?;
        Some(format!("{path}?{}", to.query().filter(|query| !query.is_empty())?))
    }
}

/// The link with `rel="next"` among the `Link` headers of RFC 8288.
pub(super) fn next_link(headers: &HeaderMap) -> Option<String> {
    headers.get_all(LINK).iter().find_map(|value| {
        let value = String::from_utf8_lossy(value.as_bytes());
        let mut rest = value.as_ref();
        loop {
            let (link, after) = rest.split_once('<')?.1.split_once('>')?;
            let (parameters, others) = split_unquoted(after, ',');
            if is_next(parameters) && !link.trim().is_empty() {
                return Some(link.trim().to_owned());
            }
            rest = others;
        }
    })
}

fn is_next(mut parameters: &str) -> bool {
    while !parameters.is_empty() {
        let (parameter, rest) = split_unquoted(parameters, ';');
        if let Some((name, relations)) = parameter.split_once('=')
            && name.trim().eq_ignore_ascii_case("rel")
        {
            let mut relations = relations.trim().trim_matches(['"', '\'']).split_whitespace();
            return relations.any(|relation| relation.eq_ignore_ascii_case("next"));
        }
        parameters = rest;
    }
    false
}

/// What stands before and after the first `separator` that is not between quotes.
fn split_unquoted(text: &str, separator: char) -> (&str, &str) {
    let (mut quoted, mut escaped) = (false, false);
    let split = text.split_once(|character| {
        quoted ^= character == '"' && !escaped;
        escaped = quoted && character == '\\' && !escaped;
        character == separator && !quoted
    });
    split.unwrap_or((text, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_link_is_found_however_it_is_written() {
        let next = |values: &[&str]| next_link(&values.iter().map(|value| (LINK, value.parse().unwrap())).collect());
        for values in [
            &[r#"<a>; rel="prev", <b?x=1,2>; rel="next", <c>; rel="last""#][..],
            &["<a>;rel=prev", "<b?x=1,2>;REL=Next"],
            &[r#"<a>; title="x, <y>; rel=next \"", <b?x=1,2>; title="a;b"; rel="last next""#],
        ] {
            assert_eq!(next(values).as_deref(), Some("b?x=1,2"), "{values:?}");
        }
        assert_eq!(next(&[r#"<a>; rel="nextish", <b>; title=next, <>; rel=next"#, "junk"]), None);
    }

    #[test]
    fn a_link_leaves_the_url_only_its_query() {
        let base = Base::new("https://erp.example/v1/".parse().unwrap());
        let next = |link| base.next_page(b"/v1/stock?page=1", link);
        assert_eq!(next("https://erp.example:443/v1/more?c=2").as_deref(), Some("/v1/more?c=2"));
        for link in ["?c=2", "stock?c=2", "http://erp.example/v1/x?c=2", "/v10/x?c=2", "../admin?c=2", "//other/v1?c=2"]
        {
            assert_eq!(next(link).as_deref(), Some("/v1/stock?c=2"), "{link}");
        }
        assert_eq!(next("https://other.example/v1/stock/2"), None);
    }
}
