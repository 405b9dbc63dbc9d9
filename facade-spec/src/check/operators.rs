//! Logic, comparisons, arithmetic and `~`.

use super::coerce::conversion_hint;
use super::typed::{Traits, Trust, Typed};
use super::{Attempt, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, Comparison, ExprKind, Op, Part};
use crate::source::{Span, Text};
use crate::syntax::{Form, Operator, Syntax};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn not(&mut self, operand: &Syntax, span: Span) -> Attempt {
        let operand = self.boolean(operand);
        self.negated(operand, span)
    }

    pub(super) fn negated(&mut self, test: Typed, span: Span) -> Attempt {
        self.spread_one(test, span, |_, test| Ok(Typed::op(Op::Not, vec![test], Type::Boolean, span)))
    }

    pub(super) fn binary(&mut self, operator: Operator, left: &Syntax, right: &Syntax, span: Span) -> Attempt {
        let operands = |this: &mut Self| [this.expr(left), this.expr(right)];
        match operator {
            Operator::And | Operator::Or => {
                let first = self.boolean(left);
                // After a first operand that is none the second still runs, and nothing is known then.
                let facts = if first.ty().is_optional() {
                    self.facts_unless_none(left, operator)
                } else {
                    self.facts(left, operator == Operator::And)
                };
                let second = self.guarded(facts, |this| this.boolean(right));
                let (operands, ty) = self.unify(vec![first, second])?;
                Ok(Typed::op(if operator == Operator::And { Op::And } else { Op::Or }, operands, ty, span))
            }
            Operator::Compare(comparison) => {
                let operands = operands(self);
                self.compare(comparison, operands, span)
            }
            Operator::In => {
                let operands = operands(self);
                self.contained(operands, span)
            }
            Operator::Concatenate => {
                let parts = chained(left).into_iter().chain(chained(right)).map(|part| self.expr(part)).collect();
                self.concatenate(parts, span)
            }
            Operator::Arithmetic(builtin) => {
                let operands = operands(self);
                self.arithmetic(builtin, operands, span)
            }
        }
    }

    /// What holds whenever a chain of one operator has not yet been decided: a test for none is never none itself.
    fn facts_unless_none(&self, left: &Syntax, operator: Operator) -> Vec<String> {
        match &left.form {
            Form::Binary(same, first, second) if *same == operator => {
                [first, second].into_iter().flat_map(|part| self.facts_unless_none(part, operator)).collect()
            }
            Form::Test(..) => self.facts(left, operator == Operator::And),
            Form::Not(inner) if matches!(inner.form, Form::Test(..)) => self.facts(left, operator == Operator::And),
            _ => Vec::new(),
        }
    }

    pub(super) fn compare(&mut self, comparison: Comparison, operands: [Typed; 2], span: Span) -> Attempt {
        if operands.iter().any(|operand| *operand.ty().present() == Type::Never) {
            let fault = Diagnostic::new(Code::TypeMismatch, span, "a comparison with none is always none");
            return Err(fault.hint("write `is none` or `is not none`"));
        }
        let operands = operands.map(|operand| self.infer_enum(operand, &Text::new("choice", span)));
        self.spread_two(operands, span, |this, left, right| {
            let mut operands = this.comparable([left, right], span)?;
            let ordered = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
            match operands[0].ty() {
                Type::Enum(_) if ordered => operands = operands.map(|name| name.then(Op::Position, Type::Integer)),
                Type::List(_) | Type::Map(_) | Type::Boolean if ordered => {
                    return Err(this.mismatch(&operands[0], "a value that has an order"));
                }
                _ => {}
            }
            Ok(Typed::op(Op::Compare(comparison), operands.into(), Type::Boolean, span))
        })
    }

    /// Two values that are not optional, as one type that has equality.
    fn comparable(&mut self, [left, right]: [Typed; 2], span: Span) -> Attempt<[Typed; 2]> {
        // A misspelt name must not be compared as text.
        for (name, other) in [(&left, &right), (&right, &left)] {
            if let (Type::Enum(_), ExprKind::Literal(_)) = (name.ty(), &other.expr.kind)
                && *other.ty() == Type::String
            {
                self.coerce(other.clone(), name.ty())?;
            }
        }
        let fault = self.incompatible("compare", &left, &right, span);
        let operands = self
            .unify_two([left, right])
            .map_err(|cause| if cause.code == Code::TypeMismatch { fault } else { cause })?;
        match operands[0].ty().innermost() {
            Type::Record(_) | Type::Opaque => {
                Err(self.mismatch(&operands[0], "a plain value").hint("compare its fields"))
            }
            _ => Ok(operands),
        }
    }

    fn incompatible(&self, verb: &str, left: &Typed, right: &Typed, span: Span) -> Diagnostic {
        let message = format!("cannot {verb} {} with {}", self.show(left.ty()), self.show(right.ty()));
        let hint = conversion_hint(right.ty(), left.ty()).or_else(|| conversion_hint(left.ty(), right.ty()));
        hint.into_iter().fold(Diagnostic::new(Code::TypeMismatch, span, message), Diagnostic::hint)
    }

    pub(super) fn contained(&mut self, [part, whole]: [Typed; 2], span: Span) -> Attempt {
        let part = self.infer_enum(part, &Text::new("choice", span));
        self.spread_two([part, whole], span, |this, part, whole| {
            if !part.ty().is_plain() {
                return Err(this.mismatch(&part, "a plain value"));
            }
            let operands = match whole.ty().clone() {
                Type::String => vec![this.coerce(part, &Type::String)?, whole],
                Type::Map(_) => vec![this.say(part)?, whole],
                Type::List(item) => {
                    let own = if item.is_optional() { part.ty().clone().optional() } else { part.ty().clone() };
                    match this.coerce(whole.clone(), &own.clone().list()) {
                        Ok(whole) => vec![this.coerce(part, &own)?, whole],
                        Err(fault) if fault.code != Code::TypeMismatch => return Err(fault),
                        Err(_) => vec![this.coerce(part, &item)?, whole],
                    }
                }
                _ => return Err(this.mismatch(&whole, "a list, a map or a string")),
            };
            Ok(Typed::op(Op::In, operands, Type::Boolean, span))
        })
    }

    fn concatenate(&mut self, parts: Vec<Typed>, span: Span) -> Attempt {
        self.spread(parts, span, |this, parts| Ok(this.joined(parts, span)?.then(Op::Say, Type::String)))
    }

    /// Plain values that are not optional, as one template.
    pub(super) fn joined(&mut self, parts: Vec<Typed>, span: Span) -> Attempt {
        if let Some(part) = parts.iter().find(|part| !part.ty().is_plain()) {
            return Err(self.mismatch(part, "a plain value"));
        }
        let trust = parts.iter().fold(Trust::default(), |trust, part| trust.beside(part.traits.trust));
        let traits = Traits { trust, ..Traits::of(&parts) };
        Ok(Typed::new(
            ExprKind::Template(parts.into_iter().map(|part| Part::Value(part.expr)).collect()),
            Type::Sent,
            span,
            traits,
        ))
    }

    pub(super) fn arithmetic(&mut self, builtin: Builtin, [left, right]: [Typed; 2], span: Span) -> Attempt {
        if builtin == Builtin::Power {
            return self.numeric_builtin(builtin, left, Some(right), span);
        }
        self.spread_two([left, right], span, |this, left, right| {
            let fault = this.incompatible("combine", &left, &right, span);
            let operands = this.unify_two([left, right]).map_err(|_| fault)?;
            let ty = match (operands[0].ty().clone(), builtin) {
                (Type::String, Builtin::Add) => return this.concatenate(operands.into(), span),
                (list @ Type::List(_), Builtin::Add) => {
                    return this.apply(Op::Append, operands.map(|part| (Some(part), list.clone())).into(), list, span);
                }
                (Type::Integer, Builtin::Divide) => Type::Number,
                (numeric, _) if numeric.is_numeric() => numeric,
                (Type::Date | Type::DateTime, _) => {
                    return Err(this
                        .mismatch(&operands[0], "a number")
                        .hint("use `| days_until(other)` or `| plus(days=1)`"));
                }
                _ => return Err(this.mismatch(&operands[0], "a number")),
            };
            this.builtin(builtin, operands.map(|operand| (Some(operand), ty.clone())).into(), ty, span)
        })
    }

    /// An operation that keeps the type of a number, with an integer as its second operand if it has one.
    pub(super) fn numeric_builtin(
        &mut self,
        builtin: Builtin,
        number: Typed,
        integer: Option<Typed>,
        span: Span,
    ) -> Attempt {
        let ty = number.ty().present().clone();
        if !ty.is_numeric() && !number.is_invalid() {
            return Err(self.mismatch(&number, "a number"));
        }
        let operands =
            [(Some(number), ty.clone())].into_iter().chain(integer.map(|integer| (Some(integer), Type::Integer)));
        self.builtin(builtin, operands.collect(), ty, span)
    }

    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        operands: Vec<(Option<Typed>, Type)>,
        result: Type,
        span: Span,
    ) -> Attempt {
        self.apply(Op::Builtin(builtin), operands, result, span)
    }

    /// An operation on operands of the given types, through which none spreads. One that is left out is none.
    pub(super) fn apply(&mut self, op: Op, operands: Vec<(Option<Typed>, Type)>, result: Type, span: Span) -> Attempt {
        let mut given = Vec::new();
        let mut slots = Vec::new();
        for (operand, ty) in operands {
            slots.push((operand.is_some(), ty.clone()));
            given.extend(operand.map(|operand| self.coerce_present(operand, ty.present())).transpose()?);
        }
        self.spread(given, span, |this, given| {
            let mut given = given.into_iter();
            let operands = slots.into_iter().map(|(is_given, ty)| match is_given.then(|| given.next()).flatten() {
                Some(operand) if ty.is_optional() => operand.optional(),
                Some(operand) => operand,
                None => Typed::none(ty, span),
            });
            let operands = operands.collect();
            Ok(match op {
                Op::Builtin(builtin) if builtin.can_fail() => this.fallible(op, operands, result, span),
                _ => Typed::op(op, operands, result, span),
            }
            .losable())
        })
    }
}

/// The operands of a chain of `~`.
pub fn chained(syntax: &Syntax) -> Vec<&Syntax> {
    match &syntax.form {
        Form::Binary(Operator::Concatenate, left, right) => [chained(left), chained(right)].concat(),
        _ => vec![syntax],
    }
}
