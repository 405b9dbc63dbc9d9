//! What a scenario expects the legacy API to have been sent.

use facade_spec::scenario::Sent;
use facade_spec::section::{Many, Named, entries, items};
use facade_spec::{Diagnostic, Span, Text};

use super::expect::{equals, shortened};
use super::{Verdict, failure};
use crate::mock::{Exchange, Mock, Request};

pub fn check(wanted: &[Sent], mock: &Mock, scenario: Span) -> Verdict {
    let exchanges = mock.exchanges();
    if let Some(exchange) = exchanges.iter().find(|exchange| !exchange.scripted) {
        return Err(unscripted(scenario, exchange));
    }
    if mock.strays() > 0 {
        return Err(failure(scenario, "a request went to another origin"));
    }
    let mut requests = exchanges.iter().map(|exchange| &exchange.request);
    if let Some(request) = requests.find(|sent| sent.header("x-correlation-id").is_empty() && !sent.is_for_token()) {
        return Err(failure(scenario, format!("`{request}` had no correlation id")));
    }
    wanted.iter().try_for_each(|wanted| check_route(wanted, &mock.sent(&wanted.request)))
}

pub fn unscripted(span: Span, exchange: &Exchange) -> Box<Diagnostic> {
    let failure = failure(span, format!("no route has a reply for `{}`", exchange.request));
    let hint = match String::from_utf8_lossy(&exchange.request.body) {
        body if body.is_empty() => "add one under `upstream`".to_owned(),
        body => format!("add one under `upstream`; the body was {}", shortened(&body)),
    };
    Box::new(failure.hint(hint))
}

fn check_route(wanted: &Sent, requests: &[Request]) -> Verdict {
    let (route, count) = (&wanted.request, requests.len());
    match wanted.times {
        Some(times) if times.value as usize != count => {
            return Err(failure(times.span, format!("requests to `{route}`: wanted {}, got {count}", times.value)));
        }
        None if count == 0 => return Err(failure(route.written.span, format!("`{route}` was never requested"))),
        _ => {}
    }
    for request in requests {
        check_request(wanted, request).map_err(|mut failure| {
            failure.message = format!("`{request}`: {}", failure.message);
            failure
        })?;
    }
    let Some(name) = &wanted.same_header else { return Ok(()) };
    let values: Vec<_> = requests.iter().map(|request| request.header(name)).collect();
    if values.iter().all(|value| !value.is_empty() && *value == values[0]) {
        return Ok(());
    }
    Err(failure(name.span, format!("`{route}`: wanted one value of `{name}` in all requests, got {values:?}")))
}

fn check_request(wanted: &Sent, request: &Request) -> Verdict {
    let charset = wanted.charset.map_or(encoding_rs::UTF_8, |charset| charset.0);
    let query = request.target.split_once('?').map_or("", |(_, query)| query);
    let values = |encoded: &[u8], name: &str| -> Vec<String> {
        let decode = |part: &[u8]| {
            let spaced: Vec<_> = part.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect();
            charset.decode(&percent_encoding::percent_decode(&spaced).collect::<Vec<_>>()).0.into_owned()
        };
        let pairs = encoded.split(|&byte| byte == b'&').map(|pair| pair.splitn(2, |&byte| byte == b'=').map(decode));
        pairs.filter_map(|mut pair| (pair.next()? == name).then(|| pair.next().unwrap_or_default())).collect()
    };
    check_values("query", &wanted.query, |name| values(query.as_bytes(), name))?;
    check_values("form", &wanted.form, |name| values(&request.body, name))?;
    check_values("headers", &wanted.headers, |name| request.header(name))?;
    if let Some(segments) = &wanted.segments
        && ![request.own_segments(), &request.segments].iter().any(|got| *got == texts(segments))
    {
        return Err(failure(
            segments.span,
            format!("segments: wanted {:?}, got {:?}", texts(segments), request.segments),
        ));
    }
    let body = charset.decode(&request.body).0;
    if let Some(json) = &wanted.json {
        let unreadable = |_| failure(json.0.span, format!("wanted a JSON body, got `{}`", shortened(&body)));
        equals(&serde_json::from_str(if body.is_empty() { "null" } else { &body }).map_err(unreadable)?, json, "json")?;
    }
    match items(&wanted.contains).iter().find(|text| !body.contains(text.as_str())) {
        Some(text) => Err(failure(text.span, format!("wanted `{text}` in the body, got `{}`", shortened(&body)))),
        None => Ok(()),
    }
}

fn check_values(part: &str, wanted: &Option<Named<Many<Text>>>, got: impl Fn(&str) -> Vec<String>) -> Verdict {
    let shown = |values: &[&str]| match values {
        [] => "none".to_owned(),
        [one] => format!("{one:?}"),
        several => format!("{several:?}"),
    };
    entries(wanted).iter().try_for_each(|(name, values)| {
        let (wanted, got) = (texts(items(values)), got(name));
        let got: Vec<_> = got.iter().map(String::as_str).collect();
        let differs = || failure(name.span, format!("{part}.{name}: wanted {}, got {}", shown(&wanted), shown(&got)));
        if wanted == got { Ok(()) } else { Err(differs()) }
    })
}

fn texts(texts: &[Text]) -> Vec<&str> {
    texts.iter().map(Text::as_str).collect()
}
