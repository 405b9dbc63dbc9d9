//! What may rest on what, in one tool: the order of reads, rules and writes.

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Expr, ExprKind, Handler, Mode, VariableId, VariableKind};
use crate::source::Span;
use crate::types::{RecordKind, Type};

impl Checker<'_> {
    fn calls_behind<'e>(&'e self, roots: impl IntoIterator<Item = &'e Expr>) -> Vec<VariableId> {
        self.spec.needs(roots, |_| true).into_iter().filter(|id| self.spec.call(*id).is_some()).collect()
    }

    pub(super) fn partial_calls<'e>(&'e self, roots: impl IntoIterator<Item = &'e Expr>) -> Vec<VariableId> {
        self.calls_behind(roots).into_iter().filter(|id| self.spec.call(*id).is_some_and(|call| call.partial)).collect()
    }

    pub(super) fn check_order(&mut self, handler: &Handler) {
        let is_write = |id: &VariableId| self.spec.call(*id).is_some_and(|call| call.is_write());
        let position = |id: VariableId| handler.calls.iter().position(|call| *call == id).unwrap_or_default();
        // The last write that must have ended before a call has.
        let after = |id: VariableId| {
            handler.calls.iter().take(position(id) + 1).rposition(is_write).filter(|_| self.spec[id].owner.is_none())
        };
        let mut faults = Vec::new();
        let mut refuse = |code, span: Span, id: VariableId, why: &str, hint: &str| {
            let name = &self.spec[id].name;
            faults.push(
                Diagnostic::new(code, span, why.replace("{}", &format!("`{name}`")))
                    .related(name.span, "declared here")
                    .hint(hint),
            );
        };

        let before_writes =
            handler.require.iter().flat_map(|rule| rule.expressions()).chain(&handler.confirm).map(|expr| (expr, true));
        for (expr, is_early) in
            before_writes.chain(handler.ensure.iter().flat_map(|rule| rule.expressions()).map(|expr| (expr, false)))
        {
            for id in self.calls_behind([expr]) {
                let Some(call) = self.spec.call(id) else { continue };
                if is_early && after(id).is_some() {
                    let why = "this runs before any write, so it cannot read {}";
                    refuse(
                        Code::BadDependency,
                        expr.span,
                        id,
                        why,
                        "move a read above the first write, or a rule to `ensure`",
                    );
                } else if call.partial {
                    refuse(
                        Code::BadDependency,
                        expr.span,
                        id,
                        "this cannot rest on {}, which may fail",
                        "remove its `on_failure: partial`",
                    );
                } else if call.exchange.cache.is_some() {
                    refuse(
                        Code::BadDependency,
                        expr.span,
                        id,
                        "this needs a fresh reply, but {} is cached",
                        "remove its `cache`",
                    );
                }
            }
        }
        for &reader in &handler.calls {
            let Some(call) = self.spec.call(reader) else { continue };
            let span = self.spec[reader].name.span;
            if call.exchange.cache.is_some() && after(reader).is_some() {
                refuse(
                    Code::BadDependency,
                    span,
                    reader,
                    "{} runs after a write, so a cached reply would be stale",
                    "remove its `cache`",
                );
            }
            for id in self.calls_behind(call.expressions()) {
                if after(id) > after(reader) || call.is_write() && position(id) > position(reader) {
                    let why = "this call needs {}, which cannot have ended by then";
                    refuse(
                        Code::Cycle,
                        span,
                        id,
                        why,
                        "writes run in the order written, and reads wait for the writes above them",
                    );
                } else if call.is_write() && self.spec.call(id).is_some_and(|read| read.partial) {
                    refuse(
                        Code::BadDependency,
                        span,
                        id,
                        "a write cannot rest on {}, which may fail",
                        "remove its `on_failure: partial`",
                    );
                }
            }
        }
        self.diagnostics.extend(faults);
    }

    /// Marks a paged call whose only reader can stop at its `limit`.
    pub(super) fn stream_pages(&mut self, handler: &Handler) {
        let mut windowed = None;
        for output in &handler.outputs {
            output.value.visit(&mut |expr| {
                let is_window =
                    matches!(expr.ty.present(), Type::Record(id) if self.spec.types[*id].kind == RecordKind::Window);
                if let ExprKind::Each(each) = &expr.kind
                    && let ExprKind::Variable(call) = each.source.kind
                    && is_window
                    && each.sort.is_empty()
                {
                    windowed = Some(call);
                }
            });
        }
        let Some(paged) = windowed else { return };
        let mut readers = 0;
        for root in self.reachable(handler) {
            root.visit(&mut |expr| {
                readers +=
                    usize::from(matches!(expr.kind, ExprKind::Variable(id) | ExprKind::Fact(id, _) if id == paged))
            });
        }
        if let VariableKind::Call(call) = &mut self.spec.variables[paged.0].kind
            && let Mode::Pages(pages) = &mut call.mode
        {
            pages.streamed = readers == 1;
        }
    }

    /// Every expression that a tool evaluates.
    pub(super) fn reachable<'e>(&'e self, handler: &'e Handler) -> Vec<&'e Expr> {
        self.spec.reachable(handler.expressions(), &handler.calls)
    }
}
