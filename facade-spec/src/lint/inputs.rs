//! Lints on what an agent must fill in.

use std::collections::HashSet;

use super::words::Words;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Comparison, Expr, ExprKind, Handler, Literal, Op, Spec, Tool};
use crate::provenance::{Origin, Provenance, Root};
use crate::types::{Field, Type};

pub(super) fn check<'a>(
    spec: &Spec,
    tool: &Tool,
    handler: &Handler,
    expressions: &[&'a Expr],
    provenance: &mut Provenance<'a>,
    found: &mut Vec<Diagnostic>,
) {
    let choices = tested_against_names(expressions, provenance);
    for input in handler.inputs.iter().filter_map(|id| spec.types[tool.input].field(&spec[*id].name)) {
        let name = &input.name;
        if !is_described(spec, input) {
            let lint =
                Diagnostic::new(Code::MissingDescription, name.span, format!("the input `{name}` has no description"));
            found.push(lint.hint("it is all that an agent knows of the value: say what it is, and how it is written"));
        }
        portable_names(spec, input, found);
        let is_tested = choices.contains(&Root::Input(name.text.clone()).into());
        if let Some(sign) = sign_of_enum(input, is_tested) {
            let lint = Diagnostic::new(Code::CouldBeEnum, name.span, format!("`{name}` is free text, but {sign}"));
            found.push(lint.hint("declare it with `enum`: agents then see the choices, and a wrong one is refused"));
        }
    }
}

fn is_described(spec: &Spec, input: &Field) -> bool {
    let described = input.declared.description.is_some()
        || input.declared.item.as_ref().is_some_and(|item| item.description.is_some());
    described
        || match input.declared.ty.innermost() {
            Type::Enum(id) => spec.types[*id].inputs().all(|name| name.description.is_some()),
            Type::Record(id) => spec.types[*id].fields.iter().all(|field| is_described(spec, field)),
            _ => false,
        }
}

fn portable_names(spec: &Spec, Field { name, declared }: &Field, found: &mut Vec<Diagnostic>) {
    if name.len() > 64 || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter)) {
        let message = "some clients take only up to 64 of `A-Z`, `a-z`, `0-9`, `_`, `.` and `-` as an input's name";
        found.push(
            Diagnostic::new(Code::UnportableName, name.span, message)
                .hint("rename it; the request can keep the legacy name"),
        );
    }
    if let Type::Record(id) = declared.ty.innermost() {
        spec.types[*id].fields.iter().for_each(|field| portable_names(spec, field, found));
    }
}

/// The values that are compared with fixed texts, or converted to an enum.
fn tested_against_names<'a>(expressions: &[&'a Expr], provenance: &mut Provenance<'a>) -> HashSet<Origin> {
    fn is_fixed(expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Literal(Literal::Text(text)) => !text.is_empty(),
            ExprKind::List(items) => items.iter().all(is_fixed),
            _ => false,
        }
    }
    let mut tested = HashSet::new();
    for root in expressions {
        root.visit(&mut |expr| {
            let ExprKind::Op(op, operands, _) = &expr.kind else { return };
            let value = match (op, &operands[..]) {
                (Op::Compare(Comparison::Equal) | Op::In, [value, fixed]) if is_fixed(fixed) => value,
                (Op::Convert, [value]) if matches!(expr.ty, Type::Enum(_)) => value,
                _ => return,
            };
            tested.extend(provenance.behind(value).copied);
        });
    }
    tested
}

fn sign_of_enum(Field { name, declared }: &Field, is_tested: bool) -> Option<&'static str> {
    if *declared.ty.present() != Type::String {
        return None;
    }
    if let Some(pattern) = &declared.limits.pattern {
        let inside = pattern.written.strip_prefix("^(")?.strip_suffix(")$")?.trim_start_matches("?:");
        let is_choice =
            inside.contains('|') && inside.chars().all(|letter| letter.is_alphanumeric() || "_- |".contains(letter));
        return is_choice.then_some("its pattern lists the choices");
    }
    let description = declared.description.as_deref().unwrap_or_default().to_lowercase();
    let lists_choices = ["one of", "either"].iter().any(|lead| description.contains(lead))
        && (description.contains(',') || description.contains(" or "));
    let signs = [
        (is_tested, "the spec compares it with fixed names"),
        (lists_choices, "its description lists the choices"),
        (
            Words::of(name).ends_with("status, stage, mode, direction, priority, severity"),
            "its name is that of a choice",
        ),
    ];
    signs.into_iter().find_map(|(holds, sign)| holds.then_some(sign))
}
