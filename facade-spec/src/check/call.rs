//! One call: its exchange, and whether it reads, polls, pages or writes.

use super::expr::IfNone;
use super::request::methods;
use super::scope::Place;
use super::typed::{Traits, Trust};
use super::types::Usage;
use super::{Attempt, Checker};
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Call, Exchange, Format, Method, Mode, Poll, VariableId, VariableKind};
use crate::section::{TextOr, items};
use crate::source::Text;
use crate::types::{Declared, Type};

/// What a call is there for, which decides the keys that it may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Read,
    Write,
    Recovery,
    Login,
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, name: Text, syntax: &'a ast::Call) -> VariableId {
        // A call costs more stack than an operation.
        self.depth += 2;
        let in_output = std::mem::take(&mut self.tool.in_output);
        let when = syntax.when.as_ref().map(|when| self.condition(when, IfNone::Refused));
        let (mut call, ty) = match when {
            Some(when) => {
                let (call, ty) = self.guarded(when.facts, |this| this.unconditional_call(&name, syntax));
                (Call { when: Some(when.test.expr), ..call }, ty.optional())
            }
            None => self.unconditional_call(&name, syntax),
        };
        self.tool.in_output = in_output;
        self.depth -= 2;
        let rests_on_partial = !self.partial_calls(call.expressions()).is_empty();
        call.partial = rests_on_partial || syntax.on_failure.is_some_and(|choice| *choice == ast::OnFailure::Partial);
        let declared = (!matches!(call.mode, Mode::Pages(_))).then(|| call.exchange.returns.clone());
        let trust = declared.as_ref().map_or(Trust::FREE, Trust::of_declared);
        let id = self.variable(name, ty, VariableKind::Call(Box::new(call)), Traits { trust, ..Traits::of_reply() });
        self.declarations.extend(declared.map(|declared| (id, Declared { default: None, ..declared })));
        id
    }

    fn unconditional_call(&mut self, name: &Text, syntax: &'a ast::Call) -> (Call, Type) {
        let role = if is_write(syntax) { Role::Write } else { Role::Read };
        let upstream = self.upstream_of(syntax, None);
        let exchange = self.exchange(name, syntax, role, upstream, None);
        let mut ty = exchange.returns.ty.clone();
        let mode = match (&syntax.poll, syntax.pages.as_deref()) {
            _ if role == Role::Write => Mode::Write(self.write(name, syntax, &exchange)),
            (Some(poll), _) => Mode::Poll(self.poll(poll, syntax, &exchange)),
            (None, Some(TextOr::Mapping(pages))) => {
                let pages = self.with_body(exchange.body, |this| this.pages(pages, &exchange));
                ty = pages.items.ty.clone();
                Mode::Pages(Box::new(pages))
            }
            _ => Mode::Read,
        };
        let ty = if exchange.may_be_absent() { ty.optional() } else { ty };
        (Call { when: None, exchange, mode, partial: false }, ty)
    }

    /// `usual_returns` is the reply's type if the call names none.
    pub(super) fn exchange(
        &mut self,
        name: &Text,
        syntax: &'a ast::Call,
        role: Role,
        upstream: Option<usize>,
        usual_returns: Option<Declared>,
    ) -> Exchange {
        self.refuse_misplaced(syntax, role);
        let mut request = self.request(syntax, upstream);
        let described = upstream.map(|_| self.by_document(&mut request, syntax, role)).unwrap_or_default();
        let format = syntax.format.map_or(Format::Json, |format| *format);
        let returns = match &syntax.returns {
            Some(returns) => self.declared_type(Some(returns), name, Usage::Reply),
            None if syntax.unread.contains(&"returns") || upstream.is_none() => Declared::default(),
            None => {
                // A recovery that picks from its reply has a reply of its own.
                let (documented, is_own) = (described.returns, syntax.found.is_some());
                let known = if is_own { documented.or(usual_returns) } else { usual_returns.or(documented) };
                known.unwrap_or_else(|| if format == Format::Text { Type::String } else { Type::Opaque }.into())
            }
        };
        self.check_format(syntax, &returns);
        let shared =
            upstream.filter(|_| role != Role::Login).and_then(|index| self.declared.upstreams[index].1.as_ref());
        let (own, shared_outcomes) =
            (items(&syntax.outcomes), shared.map_or(&[][..], |upstream| items(&upstream.outcomes)));
        let looks_at_body = |outcome: &ast::Outcome| outcome.when.is_some() || outcome.details.is_some();
        let mut types = Vec::new();
        if own.iter().chain(shared_outcomes).any(looks_at_body) {
            types = self.error_bodies(syntax, shared);
            types.extend([returns.ty.clone()].into_iter().chain(described.failure));
        } else if let Some(error_body) = &syntax.error_body {
            self.declared_type(Some(error_body), "ErrorBody", Usage::Reply);
        }
        let lenient_bodies = self.lenient_bodies(&types, syntax.span);
        let (lenient_body, body) = (lenient_bodies[0], self.body_variable(returns.ty.clone(), syntax.span));
        // `found` may run on a reply from the journal, which keeps few headers.
        let with_facts = [lenient_body].into_iter().chain((role != Role::Recovery).then_some(body));
        self.bodies.calls.extend(with_facts.map(|body| (body, name.clone())));
        let mut outcomes: Vec<_> = self.with_body(lenient_body, |this| this.outcomes(own));
        self.apart(Place::Tool, |this| {
            this.with_body(lenient_body, |this| outcomes.extend(this.outcomes(shared_outcomes)))
        });
        Exchange {
            request,
            format,
            delimiter: syntax.delimiter.as_ref().and_then(|written| self.reported(delimiter(written, format))),
            body,
            returns,
            outcomes,
            lenient_bodies,
            first_page: self.wants_first_page(syntax),
            cache: syntax.cache.map(|cache| cache.0),
        }
    }

    fn refuse_misplaced(&mut self, syntax: &ast::Call, role: Role) {
        let paged = syntax.pages.as_ref().filter(|pages| matches!(pages.value, TextOr::Mapping(_)));
        let keys = [
            ("when", syntax.when.as_ref().map(|when| when.span), &[Role::Read, Role::Write][..]),
            ("on_failure", syntax.on_failure.map(|choice| choice.span), &[Role::Read]),
            ("pages", paged.map(|pages| pages.span), &[Role::Read]),
            ("poll", syntax.poll.as_ref().map(|poll| poll.span), &[Role::Read]),
            ("cache", syntax.cache.map(|cache| cache.span), &[Role::Read]),
            ("deduplicated", syntax.deduplicated.map(|period| period.span), &[Role::Write]),
            ("recover", syntax.recover.as_ref().map(|recover| recover.span), &[Role::Write]),
            ("found", syntax.found.as_ref().map(|found| found.span), &[Role::Recovery]),
            ("settle", syntax.settle.map(|settle| settle.span), &[Role::Recovery]),
            ("upstream", syntax.upstream.as_ref().map(|name| name.span), &[Role::Read, Role::Write, Role::Recovery]),
        ];
        for (key, span, roles) in keys {
            let Some(span) = span.filter(|_| !roles.contains(&role)) else { continue };
            let kind = ["a read", "a write", "`recover`", "a login"][role as usize];
            let fault = Diagnostic::new(Code::MisplacedKey, span, format!("`{key}` does not go with {kind}"));
            self.report(match (role, roles[0]) {
                (Role::Write, Role::Read) => fault.hint("if this call only reads, add `safe: true`"),
                (_, Role::Recovery) => fault.hint("it belongs under `recover`"),
                _ => fault,
            });
        }
    }

    fn check_format(&mut self, syntax: &ast::Call, returns: &Declared) {
        let Some(format) = syntax.format else { return };
        let message = match (*format, returns.ty.present()) {
            _ if syntax.xmlrpc.is_some() => "`xmlrpc` sets the format of its reply itself",
            (_, Type::Invalid | Type::Opaque) => return,
            (Format::Csv, Type::Record(_)) => return,
            (Format::Csv, Type::List(row)) if !matches!(row.present(), Type::List(_)) => return,
            (Format::Csv, _) => "a CSV reply is a list of records: write `returns: list<Row>`",
            (Format::Text, ty) if !ty.is_plain() => "a text reply is one plain value: write `returns: string`",
            _ => return,
        };
        self.report(Diagnostic::new(Code::BadType, format.span, message));
    }

    fn wants_first_page(&mut self, syntax: &ast::Call) -> bool {
        let Some(TextOr::Text(word)) = syntax.pages.as_deref() else { return false };
        if !word.eq_ignore_ascii_case("false") {
            self.report(Diagnostic::new(Code::BadValue, word.span, "`pages` is `false`, or a mapping with `by`"));
        }
        true
    }

    fn poll(&mut self, poll: &ast::Poll, syntax: &ast::Call, exchange: &Exchange) -> Poll {
        if exchange.cache.is_some() || matches!(syntax.pages.as_deref(), Some(TextOr::Mapping(_))) {
            self.report(Diagnostic::new(Code::MisplacedKey, poll.span, "`poll` goes with neither `cache` nor `pages`"));
        }
        let until = self.with_body(exchange.body, |this| this.condition(&poll.until, IfNone::False));
        Poll { until: until.test.expr, every: self.lasting(poll.every), limit: self.lasting(poll.limit) }
    }
}

pub fn is_write(call: &ast::Call) -> bool {
    let by_method =
        methods(call).next().is_some_and(|(method, _)| method != Method::Get) && !call.unread.contains(&"safe");
    call.safe.map_or(by_method, |safe| !*safe)
}

fn delimiter(written: &Text, format: Format) -> Attempt<u8> {
    match written.as_bytes() {
        _ if format != Format::Csv => {
            Err(Diagnostic::new(Code::MisplacedKey, written.span, "`delimiter` goes with `format: csv`"))
        }
        b"\\t" | b"tab" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => Err(Diagnostic::new(Code::BadValue, written.span, "a delimiter is one ASCII character")),
    }
}
