//! A write, and the ways to learn its outcome when its reply is lost.

use super::call::{Role, is_write};
use super::typed::Typed;
use super::{Attempt, Checker};
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Ambient, Exchange, Expr, ExprKind, Recover, VariableKind, Write};
use crate::source::Text;
use crate::types::Type;

impl<'a> Checker<'a> {
    pub(super) fn write(&mut self, name: &Text, syntax: &'a ast::Call, exchange: &Exchange) -> Write {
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
            _ if write.has_value() => self.coerce(found, &write.returns.ty.clone().optional()).map_err(|fault| {
                fault
                    .hint("`found` stands in for the write's whole reply, so it has the type of the write's `returns`")
                    .hint("if no part of this reply has that type, drop that `returns` and read the record below the write")
            }),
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
