//! One call: its exchange, and whether it reads, polls, pages or writes.

use super::expr::IfNone;
use super::request::methods;
use super::scope::Place;
use super::typed::{Traits, Trust, Typed};
use super::types::Usage;
use super::{Attempt, Checker};
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{
    Ambient, BodyKind, Call, Exchange, Expr, ExprKind, Format, Method, Mode, PageBy, Pages, Poll, Recover, VariableId,
    VariableKind, Write,
};
use crate::section::{TextOr, items};
use crate::source::{Span, Text};
use crate::types::{Declared, Type};

const USUAL_PAGES: u32 = 20;
const MOST_PAGES: u32 = 10_000;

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
        let mut lenient = Type::Opaque;
        if own.iter().chain(shared_outcomes).any(|outcome| outcome.when.is_some() || outcome.details.is_some()) {
            let written = [syntax.error_body.as_ref(), shared.and_then(|upstream| upstream.error_body.as_ref())];
            let mut types: Vec<_> = written
                .into_iter()
                .flatten()
                .map(|ty| self.declared_type(Some(ty), "ErrorBody", Usage::Reply).ty)
                .collect();
            let unread = syntax
                .unread
                .iter()
                .chain(shared.iter().flat_map(|upstream| &upstream.unread))
                .any(|key| *key == "error_body");
            types.extend(unread.then_some(Type::Invalid));
            types.extend(syntax.xmlrpc.as_ref().map(|xmlrpc| self.xmlrpc_fault(xmlrpc.span)));
            // A failure's fields show even where a success is a list.
            let at = types.len() + usize::from(matches!(returns.ty, Type::Record(_)));
            types.push(returns.ty.clone());
            types.splice(at..at, described.failure);
            lenient = self.lenient(&types.iter().collect::<Vec<_>>());
        } else if let Some(error_body) = &syntax.error_body {
            self.declared_type(Some(error_body), "ErrorBody", Usage::Reply);
        }
        let lenient_body = self.body_variable(lenient, syntax.span);
        let mut outcomes: Vec<_> = self.with_body(lenient_body, |this| this.outcomes(own));
        self.apart(Place::Tool, |this| {
            this.with_body(lenient_body, |this| outcomes.extend(this.outcomes(shared_outcomes)))
        });
        Exchange {
            request,
            format,
            delimiter: syntax.delimiter.as_ref().and_then(|written| self.reported(delimiter(written, format))),
            body: self.body_variable(returns.ty.clone(), syntax.span),
            returns,
            outcomes,
            lenient_body,
            first_page: self.wants_first_page(syntax),
            cache: syntax.cache.map(|cache| cache.0),
        }
    }

    /// Every XML-RPC reply may be `{fault: {faultCode, faultString}}`.
    fn xmlrpc_fault(&mut self, span: Span) -> Type {
        let reply = crate::types::RecordKind::Reply;
        let fault =
            self.built_in_record("Fault", reply, &[("faultCode", Type::Integer), ("faultString", Type::String)], span);
        self.built_in_record("ErrorBody", reply, &[("fault", fault)], span)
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
            (Format::Csv, Type::List(row)) if matches!(**row, Type::Record(_) | Type::Map(_) | Type::Invalid) => return,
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

    fn pages(&mut self, pages: &ast::Pages, exchange: &Exchange) -> Pages {
        let items = pages.items.as_ref().map_or(self.read(exchange.body, pages.span), |items| self.expression(items));
        // A page without its list is not an empty page.
        let mut items = self.required(items);
        if let Err(fault) = self.item_of(&items, "item") {
            items = self
                .settled(Err(fault.hint("`items` picks the list from `body`, whose type is `returns`")), pages.span);
        }
        let by_position = matches!(pages.by, PageBy::Offset | PageBy::Number);
        let missing = [
            ("param", pages.param.is_none() && pages.by != PageBy::Link),
            ("next", pages.next.is_none() && pages.by == PageBy::Token),
        ];
        for (key, _) in missing.into_iter().filter(|(key, is_missing)| *is_missing && !pages.unread.contains(key)) {
            self.report(Diagnostic::new(
                Code::MissingKey,
                pages.span,
                format!("pages by `{}` need `{key}`", pages.by.word()),
            ));
        }
        let misplaced = [("next", &pages.next, by_position), ("param", &pages.param, pages.by == PageBy::Link)];
        for (key, written) in misplaced
            .into_iter()
            .filter_map(|(key, written, refused)| Some((key, written.as_ref().filter(|_| refused)?)))
        {
            self.report(Diagnostic::new(
                Code::MisplacedKey,
                written.span,
                format!("pages by `{}` have no `{key}`", pages.by.word()),
            ));
        }
        let next = pages.next.as_ref().map(|next| {
            let next = self.expression(next);
            let (span, attempt) = (next.span(), self.sort_key(next));
            self.settled(attempt.map_err(|fault| Diagnostic { hints: Vec::new(), ..fault }), span).expr
        });
        let total = pages.total.as_ref().map(|written| {
            let total = self.expression(written);
            let attempt = self.coerce(total, &Type::Integer.optional());
            self.settled(attempt, written.span).expr
        });
        let in_query = pages
            .param
            .as_ref()
            .is_some_and(|param| exchange.request.query.iter().any(|(key, _)| key.text == param.text));
        let has_keyed_body =
            exchange.request.body.as_ref().is_some_and(|body| matches!(body.kind, BodyKind::Json | BodyKind::Form));
        Pages {
            by: pages.by,
            param: pages.param.clone(),
            in_body: has_keyed_body && !in_query && pages.by != PageBy::Link,
            items: items.expr,
            next,
            total,
            max: self.count(pages.max, 1..=MOST_PAGES).unwrap_or(USUAL_PAGES),
            streamed: false,
        }
    }

    fn write(&mut self, name: &Text, syntax: &'a ast::Call, exchange: &Exchange) -> Write {
        let span = exchange.request.written_path.span;
        if self.scope.owner().is_some() || !self.tool.may_write {
            let place = if self.scope.owner().is_some() { "a call for each item" } else { "a `read` tool" };
            let fault = Diagnostic::new(Code::WriteInRead, span, format!("`{name}` writes, which {place} may not"));
            self.report(fault.hint("if the request only reads, add `safe: true`"));
        }
        if let Some(period) = syntax.deduplicated.filter(|_| !self.carries_intent(exchange.request.expressions())) {
            let fault = Diagnostic::new(
                Code::UnsafeWrite,
                period.span,
                "a deduplicated write must send `intent`, by which the upstream knows a repeat",
            );
            self.report(fault.hint("add a header such as `Idempotency-Key: \"{{ intent }}\"`"));
        }
        let recover = syntax
            .recover
            .as_ref()
            .map(|recover| Box::new(self.guarded(Vec::new(), |this| this.recover(name, recover, exchange))));
        Write { deduplicated: syntax.deduplicated.map(|period| self.lasting(period)), recover }
    }

    fn recover(&mut self, name: &Text, syntax: &'a ast::Call, write: &Exchange) -> Recover {
        let upstream = self.upstream_of(syntax, Some(write.request.upstream));
        let exchange = self.exchange(name, syntax, Role::Recovery, upstream, Some(write.returns.clone()));
        if is_write(syntax) {
            let fault =
                Diagnostic::new(Code::WriteInRead, exchange.request.written_path.span, "`recover` must be a read");
            self.report(fault.hint("if the request only reads, add `safe: true`"));
        }
        let found = syntax.found.as_ref().map(|written| {
            let found = self.with_body(exchange.body, |this| this.expression(written));
            let attempt = self.found(found, write);
            self.settled(attempt, written.span).expr
        });
        let (own, wanted) = (&exchange.returns.ty, &write.returns.ty);
        if found.is_none() && write.has_value() && own != wanted && !own.is_invalid() && !wanted.is_invalid() {
            self.report(Diagnostic::new(
                Code::MissingKey,
                syntax.span,
                "its reply differs from the write's, so `recover` needs `found` to pick the record",
            ));
        } else if found.is_none() && matches!(own.present(), Type::List(_)) && own != wanted {
            self.report(Diagnostic::new(
                Code::MissingKey,
                syntax.span,
                "a list may be empty, so `recover` needs `found` to pick the record",
            ));
        }
        let is_whole = syntax.unread.is_empty();
        if is_whole
            && !(self.carries_intent(write.request.expressions())
                && self.carries_intent(exchange.request.expressions().chain(&found)))
        {
            let fault = Diagnostic::new(
                Code::UnsafeWrite,
                syntax.span,
                "the write must send `intent`, and `recover` must look for it",
            );
            self.report(fault.hint("otherwise what it finds may be the effect of another call"));
        }
        Recover { exchange, found, settle: syntax.settle.map(|settle| self.lasting(settle)) }
    }

    /// An optional value: the write's reply, or anything if the write has no value.
    fn found(&mut self, found: Typed, write: &Exchange) -> Attempt {
        let span = found.span();
        match found.ty().present() {
            _ if write.has_value() => self.coerce(found, &write.returns.ty.clone().optional()),
            Type::Boolean => Ok(Typed::choice(
                found.or_false(),
                Typed::boolean(true, span).optional(),
                Typed::none(Type::Boolean, span),
                span,
            )),
            Type::List(_) => Err(self.mismatch(&found, "a record or a condition").hint("pick one with `| first`")),
            _ => Ok(found.optional()),
        }
    }

    fn carries_intent<'e>(&self, roots: impl Iterator<Item = &'e Expr>) -> bool {
        let roots: Vec<_> = roots.collect();
        let lets = self.spec.needs(roots.iter().copied(), |id| self.spec.call(id).is_none());
        let values = lets
            .into_iter()
            .filter_map(|id| if let VariableKind::Let(value) = &self.spec[id].kind { Some(value) } else { None });
        let says_intent = |value: &Expr| {
            value.any(&|expr| matches!(expr.kind, ExprKind::Ambient(Ambient::Intent)) || expr.ty.is_invalid())
        };
        roots.iter().copied().any(says_intent) || values.into_iter().any(says_intent)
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
