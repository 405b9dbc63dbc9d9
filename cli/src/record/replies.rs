//! A traced reply as the mock's, with only what the spec reads and with stand-ins for credentials.

use facade_spec::ir::{Exchange, Expr, ExprKind, Fact, Format, Spec};
use serde_json::{Map, Value, json};

use super::HIDDEN;
use crate::fields::{self, ReadFields, Unread};
use crate::mcp::Answer;
use crate::trace::Attempt;

/// In place of a token. It fits the usual patterns for one: digits, hexadecimal, Base64 and a word.
const TOKEN: &str = "1234567812345678";
const UNREADABLE: &str = "<html>a body that the spec cannot read</html>";

pub struct Replies<'a> {
    spec: &'a Spec,
    fields: ReadFields<'a>,
    answer: &'a Answer,
}

impl<'a> Replies<'a> {
    pub fn of(spec: &'a Spec, answer: &'a Answer) -> Self {
        Self { spec, fields: ReadFields::of(spec), answer }
    }

    /// One line of YAML. Without the exchange that the reply belongs to, it has no body.
    pub fn write(&self, attempt: &Attempt, exchange: Option<&'a Exchange>) -> String {
        let Some(status) = attempt.status else { return "{ fault: reset }".to_owned() };
        let mut keys = vec![format!("status: {status}")];
        let mut headers = self.headers(attempt);
        if let Some((exchange, body)) = exchange.zip(attempt.reply.as_deref().filter(|body| !body.is_empty())) {
            let body = self.body(exchange, body).unwrap_or_else(|| UNREADABLE.to_owned());
            let is_json = exchange.format == Format::Json && serde_json::from_str::<Value>(&body).is_ok();
            // The trace has decoded the body, so the upstream's own charset no longer holds.
            if !body.is_ascii() {
                let kind = if is_json { "application/json" } else { "text/plain" };
                headers.insert("content-type".to_owned(), format!("{kind}; charset=utf-8").into());
            }
            keys.push(if is_json { format!("json: {body}") } else { format!("text: {}", json!(body)) });
        }
        keys.extend((!headers.is_empty()).then(|| format!("headers: {}", Value::from(headers))));
        format!("{{ {} }}", keys.join(", "))
    }

    fn body(&self, exchange: &'a Exchange, body: &str) -> Option<String> {
        match exchange.format {
            _ if body == HIDDEN => Some(self.fields.stand_in(exchange)),
            // An error page would pass for a table of one column.
            Format::Csv if body.trim_start_matches('\u{FEFF}').trim_start().starts_with('<') => None,
            // If the answer has these characters, they are the upstream's own.
            Format::Text if !self.answer.mentions(HIDDEN) => Some(body.replace(HIDDEN, TOKEN)),
            _ => self.fields.rewrite(exchange, body, Unread::Dropped),
        }
    }

    fn headers(&self, attempt: &Attempt) -> Map<String, Value> {
        let is_redirect = attempt.status.is_some_and(|status| (300..400).contains(&status));
        let kept = attempt.reply_headers.iter().filter_map(|(name, value)| match name.as_str() {
            // A login that redirects has succeeded only if it sets a cookie.
            "set-cookie" if is_redirect || self.is_read(name) => Some((name, format!("session={TOKEN}"))),
            "link" | "retry-after" if value != HIDDEN => Some((name, value.clone())),
            _ => self.is_read(name).then(|| (name, value.replace(HIDDEN, TOKEN))),
        });
        kept.map(|(name, value)| (name.clone(), value.into())).collect()
    }

    fn is_read(&self, header: &str) -> bool {
        let reads_it = |expr: &Expr| match &expr.kind {
            ExprKind::Fact(_, Fact::Header(name)) => name.eq_ignore_ascii_case(header),
            _ => false,
        };
        fields::expressions(self.spec).iter().any(|expr| expr.any(&reads_it))
    }
}
