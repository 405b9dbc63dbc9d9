//! The requests that a tool can make, as patterns that a route or a real request can be held against.

use super::Route;
use crate::ir::{Auth, BodyKind, Call, Exchange, Expr, ExprKind, Literal, Part, Spec, Tool, ToolBody, VariableId};

pub struct ToolCall<'a> {
    pub id: VariableId,
    pub call: &'a Call,
    /// The call's own, or that of its `recover`.
    pub exchange: &'a Exchange,
    /// The path's segments, `*` where a value stands. `None` if a condition or a loop shapes the path.
    segments: Option<Vec<String>>,
}

impl<'a> ToolCall<'a> {
    pub fn is_recovery(&self) -> bool {
        !std::ptr::eq(self.exchange, &self.call.exchange)
    }

    pub fn is_write(&self) -> bool {
        self.call.is_write() && !self.is_recovery()
    }

    /// Whether it could make this request. The upstream's own path may stand before the call's.
    pub fn could_send(&self, method: &str, segments: &[String]) -> bool {
        let fits = |own: &Vec<String>| {
            let alike = |(own, other): (&String, &String)| own == "*" || other == "*" || own == other;
            own.len() <= segments.len() && own.iter().rev().zip(segments.iter().rev()).all(alike)
        };
        self.exchange.request.method.word().eq_ignore_ascii_case(method) && self.segments.as_ref().is_none_or(fits)
    }

    /// Of several calls that could send a request, the greatest is the likeliest.
    pub fn precision(&self) -> (usize, usize) {
        let segments = self.segments.as_deref().unwrap_or_default();
        (segments.len(), segments.iter().filter(|segment| *segment != "*").count())
    }

    /// The words that the spec's author has written into its query, headers and body.
    pub fn own_words(&self) -> Vec<&'a str> {
        let request = &self.exchange.request;
        let mut texts: Vec<_> = request.expressions().skip(1).flat_map(fixed_texts).collect();
        if let Some(BodyKind::XmlRpc(method)) = request.body.as_ref().map(|body| &body.kind) {
            texts.push(method.as_str());
        }
        texts.into_iter().flat_map(words).collect()
    }

    /// Of several calls that could send a request, the greatest is the one that `route` is written for.
    pub(super) fn likeness(&self, route: &Route) -> (usize, usize) {
        let own = self.own_words();
        let named = words(route.containing.as_deref().unwrap_or_default());
        (self.precision().0, named.filter(|word| own.contains(word)).count())
    }
}

/// Runs of the characters that are spelled alike in every place and charset.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// The literal texts in an expression or a template.
pub(super) fn fixed_texts(root: &Expr) -> Vec<&str> {
    let mut texts = Vec::new();
    root.visit(&mut |expr| match &expr.kind {
        ExprKind::Literal(Literal::Text(text)) => texts.push(text.as_str()),
        ExprKind::Template(parts) => texts.extend(parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Value(_) => None,
        })),
        _ => {}
    });
    texts
}

/// Every call of a tool, with those for each item, its recoveries, and the logins of the upstreams that it uses.
pub fn tool_calls<'a>(spec: &'a Spec, tool: &'a Tool) -> Vec<ToolCall<'a>> {
    let handler = match &tool.body {
        ToolBody::Handler(handler) => handler,
        ToolBody::Status { of } => return tool_calls(spec, &spec.tools[*of]),
    };
    let in_calls = handler.calls.iter().filter_map(|id| spec.call(*id)).flat_map(Call::expressions);
    let mut ids = handler.calls.clone();
    let needed = spec.needs(handler.expressions().chain(in_calls), |_| true);
    ids.extend(needed.into_iter().filter(|id| !handler.calls.contains(id)));
    let uses =
        |upstream| ids.iter().filter_map(|id| spec.call(*id)).any(|call| call.exchange.request.upstream == upstream);
    let logins = spec.upstreams.iter().enumerate().filter_map(|(index, upstream)| match &upstream.auth {
        Some(Auth::Session(session)) if uses(index) => Some(session.login),
        _ => None,
    });
    let calls = ids.iter().copied().chain(logins).filter_map(|id| Some((id, spec.call(id)?)));
    let exchanges = calls.flat_map(|(id, call)| call.exchanges().map(move |exchange| (id, call, exchange)));
    exchanges
        .map(|(id, call, exchange)| ToolCall { id, call, exchange, segments: pattern(&exchange.request.written_path) })
        .collect()
}

fn pattern(written: &str) -> Option<Vec<String>> {
    const VALUE: char = '\0';
    let mut pieces = written.split("{{");
    let mut path = pieces.next()?.to_owned();
    for piece in pieces {
        path.push(VALUE);
        path.push_str(piece.split_once("}}")?.1);
    }
    let star = |segment: String| if segment.contains(VALUE) { "*".to_owned() } else { segment };
    (!path.contains("{%")).then(|| Route::segments_of(&path).into_iter().map(star).collect())
}
