//! Where a value of one type may stand for another: never where that would lose or guess something.

use super::typed::{Traits, Typed};
use super::{Attempt, Checker, values};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, Expr, ExprKind, Literal, Op, VariableKind};
use crate::source::Text;
use crate::types::{RecordId, RecordKind, Type};

impl Checker<'_> {
    pub(super) fn mismatch(&self, found: &Typed, wanted: &str) -> Diagnostic {
        Diagnostic::new(Code::TypeMismatch, found.span(), format!("expected {wanted}, found {}", self.show(found.ty())))
    }

    /// The value as exactly that type.
    pub(super) fn coerce(&mut self, value: Typed, target: &Type) -> Attempt {
        let span = value.span();
        if value.ty() == target {
            return Ok(value);
        }
        if value.is_invalid() || target.is_invalid() {
            return Ok(Typed::invalid(span));
        }
        match (value.ty().clone(), target) {
            (Type::Optional(inner), Type::Optional(_)) if *inner == Type::Never => {
                Ok(Typed::none(target.clone(), span))
            }
            (_, Type::Optional(inner)) => Ok(self.coerce_present(value, inner)?.optional()),
            (Type::Optional(_), _) => {
                self.coerce_present(value.clone(), target)?;
                let message = format!("this may be none, but must be {}", self.show(target));
                Err(Diagnostic::new(Code::MayBeNone, span, message).hint("add `| required` or `| default(x)`"))
            }
            _ => self.coerce_present(value, target),
        }
    }

    /// The value as that type, or as its optional type if the value may be none.
    pub(super) fn coerce_present(&mut self, value: Typed, target: &Type) -> Attempt {
        if value.ty().present() == target {
            return Ok(value);
        }
        if let Some(adapted) = self.adapt(&value.expr, target) {
            let Expr { kind, ty, span } = adapted?;
            return Ok(Typed::new(kind, ty, span, value.traits));
        }
        let span = value.span();
        self.spread_one(value, span, |this, value| match (value.ty().clone(), target) {
            (_, Type::Invalid) => Ok(Typed::invalid(span)),
            (Type::Integer, Type::Number | Type::Decimal) => {
                Ok(this.fallible(Op::Convert, vec![value], target.clone(), span))
            }
            (Type::Enum(id), Type::String) if this.spec.types[id].inferred => this.say(value),
            (Type::List(item), Type::List(_)) if *item == Type::Never => {
                Ok(Typed::new(ExprKind::List(Vec::new()), target.clone(), span, value.traits))
            }
            (Type::List(_), Type::List(item)) => this.map_items(value, span, |this, each| this.coerce(each, item)),
            (Type::Record(_), Type::Record(to)) if this.spec.types[*to].kind == RecordKind::Plain => {
                this.copy_fields(value, *to)
            }
            (from, _) => {
                let fault = this.mismatch(&value, &this.show(target));
                Err(conversion_hint(&from, target).into_iter().fold(fault, Diagnostic::hint))
            }
        })
    }

    /// A record of the type `to`, from the fields of the same names.
    pub(super) fn copy_fields(&mut self, from: Typed, to: RecordId) -> Attempt {
        let span = from.span();
        let record = self.local(&from, from.ty().clone(), "value");
        let mut fields = Vec::new();
        for field in self.spec.types[to].fields.clone() {
            let value = self.field(self.read(record, span), &Text::new(field.name.text.clone(), span), span)?;
            let value = if self.spec.types[to].kind == RecordKind::Output { self.publish(value)? } else { value };
            fields.push((field.name, self.coerce(value, &field.declared.ty)?.expr));
        }
        let copy = Typed::new(ExprKind::Object(fields), Type::Record(to), span, from.traits.clone());
        Ok(Typed::bind(record, from, copy))
    }

    /// What is made of literals alone takes the type that its place wants: `0.2` a decimal, `'new'` an enum's name.
    /// `None` if the expression is not of that kind.
    fn adapt(&self, expr: &Expr, target: &Type) -> Option<Attempt<Expr>> {
        let ty = if expr.ty.is_optional() { target.clone().optional() } else { target.clone() };
        let all = |exprs: &[Expr], target: &Type| -> Option<Attempt<Vec<Expr>>> {
            exprs
                .iter()
                .map(|expr| self.adapt(expr, target))
                .collect::<Option<Vec<_>>>()
                .map(|all| all.into_iter().collect())
        };
        let kind = match (&expr.kind, expr.ty.present(), target) {
            (ExprKind::Literal(Literal::None), ..) => Ok(expr.kind.clone()),
            (
                ExprKind::Literal(Literal::Numeral(digits)),
                Type::Integer | Type::Number,
                Type::Number | Type::Decimal,
            )
            | (ExprKind::Literal(Literal::Text(digits)), Type::String, Type::Enum(_) | Type::Date | Type::DateTime) => {
                values::spelling(&self.spec.types, &Text::new(digits.as_str(), expr.span), target).map(|spelled| {
                    ExprKind::Literal(if target.is_numeric() {
                        Literal::Numeral(spelled)
                    } else {
                        Literal::Text(spelled)
                    })
                })
            }
            (ExprKind::If(parts), ..) => all(&parts[1..], target)?
                .map(|mut branches| ExprKind::If(Box::new([parts[0].clone(), branches.remove(0), branches.remove(0)]))),
            (ExprKind::Spread(values, body), ..) => {
                self.adapt(body, target)?.map(|body| ExprKind::Spread(values.clone(), Box::new(body)))
            }
            (ExprKind::Op(op @ (Op::Present | Op::Default), operands, _), ..) => {
                all(operands, target)?.map(|operands| ExprKind::Op(op.clone(), operands, None))
            }
            (
                ExprKind::Op(
                    op @ Op::Builtin(Builtin::Add | Builtin::Subtract | Builtin::Multiply | Builtin::Divide),
                    operands,
                    blame,
                ),
                Type::Number,
                Type::Decimal,
            ) => all(operands, target)?.map(|operands| ExprKind::Op(op.clone(), operands, blame.clone())),
            (ExprKind::List(items), Type::List(from), Type::List(item))
                if items.is_empty() || from.is_optional() == item.is_optional() =>
            {
                all(items, item.present())?.map(ExprKind::List)
            }
            (ExprKind::Object(entries), _, Type::Map(_)) if entries.is_empty() => Ok(expr.kind.clone()),
            (ExprKind::Variable(id), ..) => match &self.spec[*id].kind {
                VariableKind::Let(value @ Expr { kind: ExprKind::Literal(_) | ExprKind::List(_), .. }) => {
                    return self.adapt(value, target);
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(kind.map(|kind| Expr { kind, ty, span: expr.span }))
    }

    /// The values as one type, which is optional if any of them is.
    pub(super) fn unify(&mut self, values: Vec<Typed>) -> Attempt<(Vec<Typed>, Type)> {
        if values.iter().any(Typed::is_invalid) {
            return Ok((values.iter().map(|value| Typed::invalid(value.span())).collect(), Type::Invalid));
        }
        let optional = values.iter().any(|value| value.ty().is_optional());
        let mut candidates = Vec::new();
        for ty in values.iter().map(|value| value.ty().present()) {
            if !candidates.contains(ty) {
                candidates.push(ty.clone());
            }
        }
        // The type that says more comes first, so that a literal adapts to it.
        candidates.sort_by_key(|ty| match ty.innermost() {
            Type::Never => 4,
            Type::String | Type::Integer => 3,
            Type::Number => 2,
            _ => 1,
        });
        if matches!(candidates.as_slice(), [Type::Enum(_), Type::Enum(_), ..]) {
            candidates.push(Type::String);
        }
        let mut first_fault = None;
        for candidate in candidates {
            let ty = if optional { candidate.optional() } else { candidate };
            match values.iter().map(|value| self.coerce(value.clone(), &ty)).collect() {
                Ok(values) => return Ok((values, ty)),
                Err(fault) => drop(first_fault.get_or_insert(fault)),
            }
        }
        first_fault.map_or(Ok((values, Type::Never)), Err)
    }

    pub(super) fn unify_two(&mut self, pair: [Typed; 2]) -> Attempt<[Typed; 2]> {
        let (mut values, _) = self.unify(pair.into())?;
        Ok([values.remove(0), values.remove(0)])
    }

    /// A plain value that is not optional, as text for people.
    pub(super) fn say(&mut self, value: Typed) -> Attempt {
        match value.ty() {
            Type::String => Ok(value),
            plain if plain.is_plain() => Ok(value.then(Op::Say, Type::String)),
            _ => Err(self.mismatch(&value, "a plain value")),
        }
    }

    pub(super) fn default(&mut self, value: Typed, fallback: Typed, span: crate::Span) -> Attempt {
        let keeps_none = fallback.ty().is_optional();
        let (_, ty) = self.unify(vec![value.clone(), fallback.clone()])?;
        if ty.is_invalid() {
            return Ok(Typed::invalid(span));
        }
        if !value.ty().is_optional() {
            return self.coerce(value, ty.present());
        }
        let result = if keeps_none { ty.clone() } else { ty.present().clone() };
        let (value, fallback) = (self.coerce(value, &ty)?, self.coerce(fallback, &result)?);
        let Traits { may_be_lost, null_tests, .. } = fallback.traits.clone();
        let present = if matches!(&fallback.expr.kind, ExprKind::List(items) if items.is_empty()) {
            value.traits.present.clone()
        } else {
            Vec::new()
        };
        let mut either = Typed::op(Op::Default, vec![value, fallback], result, span);
        either.traits = Traits { may_be_lost, null_tests, present, ..either.traits };
        Ok(either)
    }
}

pub fn conversion_hint(from: &Type, to: &Type) -> Option<&'static str> {
    Some(match (from, to) {
        (Type::Number, Type::Decimal) | (Type::Decimal, Type::Number) => {
            "`decimal` does not mix with `number`: convert one with `| decimal` or `| number`"
        }
        (Type::String | Type::Integer, Type::Enum(_)) => "turn a legacy code into a name with `| to(TheEnum)`",
        (Type::DateTime, Type::Date) | (Type::Date, Type::DateTime) => {
            "take the day of a datetime with `| local_date(zone)`"
        }
        (Type::String, Type::Date | Type::DateTime) => "read it with `| date(format)` or `| datetime(format)`",
        (plain, Type::String) if plain.is_plain() => "convert it with `| string`",
        (Type::String | Type::Number | Type::Decimal, to) if to.is_numeric() => {
            "convert it with `| integer`, `| number` or `| decimal`"
        }
        _ => return None,
    })
}
