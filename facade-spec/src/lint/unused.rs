//! Lints on what nothing uses.

use std::collections::HashSet;

use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Call, Expr, ExprKind, Handler, Mode, Spec, VariableId, Verdict};

pub(super) fn types(spec: &Spec, found: &mut Vec<Diagnostic>) {
    let unused = spec.unused_types.iter();
    found.extend(
        unused.map(|name| Diagnostic::new(Code::UnusedType, name.span, format!("nothing uses the type `{name}`"))),
    );
}

/// `expressions` are all that the tool runs.
pub(super) fn names(
    spec: &Spec,
    handler: &Handler,
    expressions: &[&Expr],
    calls: &[VariableId],
    found: &mut Vec<Diagnostic>,
) {
    let mut used = HashSet::new();
    for root in expressions {
        root.visit(&mut |expr| {
            if let ExprKind::Variable(id) | ExprKind::Fact(id, _) = expr.kind {
                used.insert(id);
            }
        });
    }
    let idle_calls: Vec<_> =
        calls.iter().copied().filter(|id| spec.call(*id).is_some_and(|call| !has_a_purpose_of_its_own(call))).collect();
    let kinds = [
        (Code::UnusedInput, "input", &handler.inputs, "an agent that gives it will think that it had an effect"),
        (Code::UnusedLet, "`let`", &handler.lets, "remove it"),
        (Code::UnusedCall, "call", &idle_calls, "it is still sent, and its failure still fails the tool"),
    ];
    for (code, kind, variables, hint) in kinds {
        for name in variables.iter().filter(|id| !used.contains(id)).map(|id| &spec[*id].name) {
            found.push(Diagnostic::new(code, name.span, format!("nothing reads the {kind} `{name}`")).hint(hint));
        }
    }
}

/// It writes, waits, or is there to be refused.
fn has_a_purpose_of_its_own(call: &Call) -> bool {
    matches!(call.mode, Mode::Write(_) | Mode::Poll(_))
        || call
            .exchange
            .outcomes
            .iter()
            .any(|outcome| matches!(outcome.is, Verdict::Error(_)) && !outcome.statuses.is_empty())
}
