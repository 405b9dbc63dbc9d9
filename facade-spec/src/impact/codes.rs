//! What a tool makes of legacy codes.

use super::changed;
use crate::diagnostic::Diagnostic;
use crate::ir::{Expr, ExprKind, Literal, Op, Spec, Tool, VariableKind};
use crate::provenance::{Origin, Provenance};
use crate::source::Text;
use crate::types::{Enum, EnumId, Type};

/// What becomes of those of `codes` that an enum does not name.
pub fn new_codes(names: &Enum, field: &Text, codes: &[String]) -> Option<Diagnostic> {
    let is_named =
        |code: &&String| names.names.iter().flat_map(|name| &name.codes).any(|known| known.to_string() == **code);
    let unknown: Vec<_> =
        codes.iter().filter(|code| !is_named(code)).take(20).map(|code| format!("`{code}`")).collect();
    let fate = match names.names.iter().find(|name| name.otherwise) {
        Some(otherwise) => format!("would be `{}`", otherwise.name),
        None => "would fail the call".into(),
    };
    let cause = changed(field.span, format!("`{field}` may now be {}, which {fate}", unknown.join(" or ")));
    (!unknown.is_empty()).then(|| cause.related(names.span, format!("`{}` has no name for it", names.name)))
}

/// Every expression of a tool.
fn expressions<'a>(spec: &'a Spec, tool: &'a Tool, provenance: &Provenance) -> Vec<&'a Expr> {
    let mut roots: Vec<_> = tool.handler().iter().flat_map(|handler| handler.expressions()).collect();
    roots.extend(provenance.calls.iter().filter_map(|id| spec.call(*id)).flat_map(|call| call.expressions()));
    let lets = spec.needs(roots.iter().copied(), |_| true).into_iter().filter_map(|id| match &spec[id].kind {
        VariableKind::Let(value) => Some(value),
        _ => None,
    });
    roots.extend(lets.collect::<Vec<_>>());
    roots
}

/// The legacy values that a tool turns into the names of an enum.
pub fn conversions<'a>(spec: &'a Spec, tool: &'a Tool, provenance: &mut Provenance<'a>) -> Vec<(Origin, EnumId)> {
    let mut found = Vec::new();
    for root in expressions(spec, tool, provenance) {
        root.visit(&mut |expr| {
            if let (ExprKind::Op(Op::Convert, operands, _), Type::Enum(names)) = (&expr.kind, expr.ty.present()) {
                found.extend(provenance.behind(&operands[0]).content().map(|origin| (origin.clone(), *names)));
            }
        });
    }
    found
}

/// Whether a tool has this code as a literal.
pub fn mentions(spec: &Spec, tool: &Tool, provenance: &Provenance, code: &str) -> bool {
    let is_it = |expr: &Expr| matches!(&expr.kind, ExprKind::Literal(Literal::Text(text) | Literal::Numeral(text)) if text == code);
    expressions(spec, tool, provenance).iter().any(|root| root.any(&is_it))
}
