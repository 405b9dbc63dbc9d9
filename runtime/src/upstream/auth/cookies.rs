//! The cookies of one session. All its requests go to one origin, so they are told apart by name alone.

use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;

const MOST_COOKIES: usize = 64;

#[derive(Default)]
pub(super) struct Jar {
    /// Names with values.
    cookies: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Jar {
    pub fn take_from(&mut self, headers: &HeaderMap, takes_new_names: bool) {
        for line in headers.get_all(SET_COOKIE) {
            let mut parts = line.as_bytes().split(|&byte| byte == b';').map(name_and_value);
            let Some(Some((name, value))) = parts.next() else { continue };
            let known = self.cookies.iter().position(|(known, _)| known == name);
            match (known, is_removal(&parts.flatten().collect::<Vec<_>>())) {
                (Some(at), true) => drop(self.cookies.remove(at)),
                (Some(at), false) => self.cookies[at].1 = value.to_vec(),
                (None, false) if takes_new_names && self.cookies.len() < MOST_COOKIES => {
                    self.cookies.push((name.to_vec(), value.to_vec()));
                }
                (None, _) => {}
            }
        }
    }

    /// Adds the cookies to those that the spec itself sends.
    pub fn add_to(&self, headers: &mut HeaderMap) {
        if self.cookies.is_empty() {
            return;
        }
        let own = self.cookies.iter().map(|(name, value)| [name.as_slice(), value].join(&b'='));
        let all: Vec<_> = own.chain(headers.get(COOKIE).map(|line| line.as_bytes().to_vec())).collect();
        if let Ok(line) = HeaderValue::from_bytes(&all.join(b"; ".as_slice())) {
            headers.insert(COOKIE, line);
        }
    }
}

fn name_and_value(part: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, value) = part.split_at(part.iter().position(|&byte| byte == b'=')?);
    Some((name.trim_ascii(), value[1..].trim_ascii()))
}

/// A server removes a cookie by setting it with an age of zero or a date in the past.
fn is_removal(attributes: &[(&[u8], &[u8])]) -> bool {
    let attribute = |wanted: &[u8]| {
        attributes
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
            .and_then(|(_, text)| str::from_utf8(text).ok())
    };
    if let Some(age) = attribute(b"max-age").and_then(|age| age.parse::<i64>().ok()) {
        return age <= 0;
    }
    // Old servers write `01-Jan-1970`.
    let date = attribute(b"expires").map(|date| date.replace('-', " "));
    date.and_then(|date| DateTimeParser::new().relaxed_weekday(true).parse_timestamp(date).ok())
        .is_some_and(|date| date < Timestamp::now())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cookies_are_set_changed_and_removed() {
        let mut jar = Jar::default();
        let mut take = |lines: &[&str], takes_new_names| {
            jar.take_from(&lines.iter().map(|line| (SET_COOKIE, line.parse().unwrap())).collect(), takes_new_names);
            let mut headers = HeaderMap::from_iter([(COOKIE, "lang=en".parse().unwrap())]);
            jar.add_to(&mut headers);
            headers[COOKIE].to_str().unwrap().to_owned()
        };
        assert_eq!(
            take(&["a=1==; Path=/; HttpOnly", "b = 2; Max-Age=60", "c=3", "junk"], true),
            "a=1==; b=2; c=3; lang=en"
        );
        let changes = ["a=4", "b=; max-age=0", "c=x; expires=Thu, 01-Jan-1970 00:00:01 GMT", "d=5"];
        assert_eq!(take(&changes, false), "a=4; lang=en");
    }
}
