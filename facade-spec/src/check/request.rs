//! The request of a call: its upstream, method, path, query, headers and body.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::sent::Slot;
use super::typed::{Traits, Typed};
use super::{Attempt, Checker};
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Body, BodyKind, Expr, ExprKind, Method, Part, Request};
use crate::section::{Named, entries, items};
use crate::source::Text;
use crate::syntax::Piece;
use crate::types::Type;
use crate::yaml::Node;

/// The client sets these, or they would change where a request goes or ends.
const MANAGED_HEADERS: [&str; 6] =
    ["content-length", "transfer-encoding", "connection", "upgrade", "te", "accept-encoding"];

impl Checker<'_> {
    /// The upstream that a call names, or else `usual`, or else the only one.
    pub(super) fn upstream_of(&mut self, call: &ast::Call, usual: Option<usize>) -> Option<usize> {
        call.upstream.iter().for_each(|name| self.offer_upstreams(name));
        let known = &self.declared.upstreams;
        let names = known.keys().map(|name| &**name);
        let fault = match &call.upstream {
            Some(name) => match known.get_index_of(name.as_str()) {
                Some(index) => return Some(index),
                None => Diagnostic::new(Code::UnknownName, name.span, format!("unknown upstream `{name}`"))
                    .suggest(name, names),
            },
            // The write's own error has been reported if there is no upstream at all.
            None if usual.is_some() => return usual.filter(|index| *index < known.len()),
            None if known.len() == 1 => return Some(0),
            None if call.unread.contains(&"upstream") => return None,
            None if known.is_empty() => {
                Diagnostic::new(Code::MissingKey, call.span, "the spec has no `upstreams` to send this to")
            }
            None => Diagnostic::new(
                Code::MissingKey,
                call.span,
                "there are several upstreams, so the call needs `upstream`",
            )
            .suggest("", names),
        };
        self.report_undeclared(fault);
        None
    }

    pub(super) fn request(&mut self, call: &ast::Call, upstream: Option<usize>) -> Request {
        self.tool.upstream = upstream.filter(|index| *index < self.spec.upstreams.len());
        let (method, written_path) = self.method(call);
        let path = self.path_template(&written_path);
        let query = self.pairs(&call.query, Slot::Query);
        let headers = self.pairs(&call.headers, Slot::Header);
        self.check_headers(&headers);
        let body = self.body(call);
        Request { upstream: upstream.unwrap_or_default(), method, written_path, path, query, headers, body }
    }

    fn method(&mut self, call: &ast::Call) -> (Method, Text) {
        let mut given = methods(call);
        let first = given.next();
        if let Some((_, second)) = given.next() {
            self.report(Diagnostic::new(Code::MisplacedKey, second.span, "a call has one method"));
        }
        if first.is_none() && call.unread.is_empty() {
            self.report(Diagnostic::new(
                Code::MissingKey,
                call.span,
                "a call needs one of `get`, `post`, `put`, `patch` and `delete`",
            ));
        }
        first.map_or((Method::Get, Text::new("", call.span)), |(method, path)| (method, path.clone()))
    }

    fn path_template(&mut self, written: &Text) -> Expr {
        let Some(pieces) = self.pieces(written) else { return Typed::invalid(written.span).expr };
        let mut shape = String::new();
        outline(&pieces, &mut shape);
        let fault = |message: &str| Some(Diagnostic::new(Code::BadPath, written.span, message));
        let is_dots = |segment: &str| [".", ".."].contains(&&*segment.to_lowercase().replace("%2e", "."));
        let fault = if !shape.is_empty() && !shape.starts_with('/') {
            fault("a path starts with `/`").map(|fault| fault.hint("the host comes from the upstream's `url` alone"))
        } else if shape.contains(['?', '#']) {
            fault("a path cannot hold `?` or `#`").map(|fault| fault.hint("put parameters under `query`"))
        } else if shape.contains(['{', '}']) {
            fault("a value in a path is written `{{ name }}`")
        } else if shape.split('/').any(is_dots) {
            fault("a path cannot have `.` or `..` as a segment")
        } else {
            None
        };
        self.diagnostics.extend(fault);
        self.text_of(&pieces, Slot::Path, written.span).expr
    }

    fn pairs(&mut self, written: &Option<Named<Node>>, slot: Slot) -> Vec<(Text, Expr)> {
        entries(written)
            .iter()
            .filter_map(|(key, value)| Some((self.sent_key(key), self.tree(value.as_ref()?, slot).expr)))
            .collect()
    }

    pub(super) fn check_headers(&mut self, headers: &[(Text, Expr)]) {
        for (position, (name, value)) in headers.iter().enumerate() {
            let Some(lower) = self.reported(header_name(name)).map(|name| name.to_lowercase()) else { continue };
            let is_fixed = !value.any(&|expr| matches!(expr.kind, ExprKind::Variable(_)));
            let has_break =
                |part: &Part| matches!(part, Part::Text(text) if text.contains(|c: char| c.is_control() && c != '\t'));
            if MANAGED_HEADERS.contains(&lower.as_str()) || lower == "host" && !is_fixed {
                self.report(Diagnostic::new(
                    Code::ReservedName,
                    name.span,
                    format!("the header `{name}` is set by Facade"),
                ));
            } else if headers[..position].iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(name)) {
                self.report(Diagnostic::new(
                    Code::RepeatedName,
                    name.span,
                    format!("the header `{name}` is given twice"),
                ));
            } else if value.any(&|expr| matches!(&expr.kind, ExprKind::Template(parts) if parts.iter().any(has_break)))
            {
                let fault = Diagnostic::new(Code::BadValue, value.span, "a header cannot hold a line break");
                self.report(fault.hint("a YAML block ends in one unless it starts with `>-`"));
            }
        }
    }

    fn body(&mut self, call: &ast::Call) -> Option<Body> {
        let mut bodies = Vec::new();
        bodies.extend(call.json.as_ref().map(|tree| (BodyKind::Json, self.tree(tree, Slot::Json))));
        bodies.extend(call.form.as_ref().map(|tree| (BodyKind::Form, self.form_body(tree))));
        bodies.extend(call.text.as_ref().map(|text| (BodyKind::Text, self.sent(text, Slot::Text))));
        bodies.extend(call.xml.as_ref().map(|text| (BodyKind::Xml, self.text_template(text, Slot::Xml))));
        if let Some(xmlrpc) = &call.xmlrpc {
            let method = self.sent_key(&xmlrpc.method);
            let params: Vec<_> = items(&xmlrpc.params).iter().map(|param| self.tree(param, Slot::Json)).collect();
            self.refuse_gaps(&params, true);
            let list = ExprKind::List(params.into_iter().map(|param| param.expr).collect());
            bodies.push((
                BodyKind::XmlRpc(method.to_string()),
                Typed::new(list, Type::Sent, xmlrpc.span, Traits::default()),
            ));
        }
        if let Some((_, second)) = bodies.get(1) {
            self.report(Diagnostic::new(Code::MisplacedKey, second.span(), "a call has one body"));
        }
        bodies.into_iter().next().map(|(kind, value)| Body { kind, value: value.expr })
    }

    fn form_body(&mut self, tree: &Node) -> Typed {
        let form = self.tree(tree, Slot::Query);
        let value = form.expr.carried_value();
        if !matches!(value.kind, ExprKind::Object(_))
            && !matches!(value.ty.present(), Type::Record(_) | Type::Map(_) | Type::Invalid)
        {
            self.report(Diagnostic::new(Code::BadValue, tree.span, "a form is a mapping of names to values"));
        }
        form
    }
}

pub fn methods(call: &ast::Call) -> impl Iterator<Item = (Method, &Text)> {
    let paths = [&call.get, &call.post, &call.put, &call.patch, &call.delete];
    Method::ALL.iter().zip(paths).filter_map(|(method, path)| Some((*method, path.as_ref()?)))
}

/// The author's text of all branches, with a letter for each value.
fn outline(pieces: &[Piece], shape: &mut String) {
    for piece in pieces {
        match piece {
            Piece::Text(text) => shape.push_str(text),
            Piece::Value(_) => shape.push('x'),
            Piece::If(_, yes, no) => [yes, no].into_iter().for_each(|branch| outline(branch, shape)),
            Piece::For(each) => [&each.body, &each.otherwise].into_iter().for_each(|branch| outline(branch, shape)),
        }
    }
}

/// The author's text in a path. What they have percent-encoded themselves stays so.
pub fn encoded_path(text: &str) -> String {
    const UNFIT: &AsciiSet =
        &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'\\').add(b'^').add(b'|').add(b'[').add(b']');
    utf8_percent_encode(text, UNFIT).to_string()
}

pub fn header_name(name: &Text) -> Attempt<String> {
    let is_token =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte));
    is_token
        .then(|| name.to_string())
        .ok_or_else(|| Diagnostic::new(Code::BadValue, name.span, format!("`{name}` cannot be the name of a header")))
}
