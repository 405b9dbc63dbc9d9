//! A checked expression together with what the language's rules need to know of it, and the ways to build one.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Attempt, Checker};
use crate::ir::{Blame, Expr, ExprKind, Literal, Op, Variable, VariableId, VariableKind};
use crate::source::{Span, Text};
use crate::types::{Declared, Type};

#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: Expr,
    pub traits: Traits,
}

#[derive(Clone, Debug, Default)]
pub struct Traits {
    pub inputs: BTreeSet<VariableId>,
    pub from_reply: bool,
    pub trust: Trust,
    /// It may be none for another reason than an input that was left out.
    pub may_be_lost: bool,
    /// The author has said, by `or_omit`, that a request may go without it.
    pub may_be_omitted: bool,
    /// Tests that hold if it is none because a `nullable` input is null.
    pub null_tests: Vec<Expr>,
    /// Paths of fields that a filter has found not to be none, in it or in its items.
    pub present: Vec<Vec<Arc<str>>>,
}

/// What a text could do to a query language.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trust {
    /// It holds a string of someone else's free choice.
    pub free: bool,
    /// It holds text of the author's that is more than letters, digits and `-_.`.
    pub punctuated: bool,
    /// It holds both, side by side.
    pub mixed: bool,
}

impl Trust {
    pub const FREE: Self = Self { free: true, punctuated: false, mixed: false };

    pub fn of_own(text: &str) -> Self {
        Self { punctuated: !text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)), ..Self::default() }
    }

    /// Of a value that is one of the two.
    pub fn either(self, other: Self) -> Self {
        Self {
            free: self.free || other.free,
            punctuated: self.punctuated || other.punctuated,
            mixed: self.mixed || other.mixed,
        }
    }

    /// Of the two as one text.
    pub fn beside(self, other: Self) -> Self {
        let either = self.either(other);
        Self { mixed: either.mixed || self.free && other.punctuated || other.free && self.punctuated, ..either }
    }

    /// Of a text into which another is put. The author's marks in someone's own text make no query of it.
    pub fn with_inserted(self, other: Self) -> Self {
        let either = self.either(other);
        Self { mixed: either.mixed || self.punctuated && other.free, ..either }
    }

    pub fn of_declared(declared: &Declared) -> Self {
        match declared.items() {
            Some(items) if matches!(declared.ty.present(), Type::List(_)) => Self::of_declared(&items),
            _ => Self { free: declared.limits.pattern.is_none(), ..Self::default() },
        }
    }
}

impl Traits {
    /// Of a value that comes from outside the spec.
    pub fn outside(declared: &Declared) -> Self {
        Self { trust: Trust::of_declared(declared), may_be_lost: true, ..Self::default() }
    }

    pub fn of_reply() -> Self {
        Self { from_reply: true, trust: Trust::FREE, may_be_lost: true, ..Self::default() }
    }

    pub fn of<'t>(parts: impl IntoIterator<Item = &'t Typed>) -> Self {
        let mut all = Self::default();
        for Typed { traits, .. } in parts {
            all.inputs.extend(&traits.inputs);
            all.from_reply |= traits.from_reply;
            all.trust = all.trust.either(traits.trust);
            all.may_be_lost |= traits.may_be_lost;
            all.may_be_omitted |= traits.may_be_omitted;
            all.null_tests.extend(traits.null_tests.iter().cloned());
        }
        all.null_tests.sort_by_key(|test| test.span);
        all.null_tests.dedup_by_key(|test| test.span);
        all
    }
}

impl Typed {
    pub fn new(kind: ExprKind, ty: Type, span: Span, mut traits: Traits) -> Self {
        if !matches!(ty.innermost(), Type::String | Type::Sent | Type::Record(_))
            && !matches!(ty.present(), Type::Map(_))
        {
            traits.trust = Trust::default();
        }
        if !ty.is_optional() {
            traits.may_be_lost = false;
            traits.null_tests.clear();
        }
        Self { expr: Expr { kind, ty, span }, traits }
    }

    pub fn invalid(span: Span) -> Self {
        Self::literal(Literal::None, Type::Invalid, span)
    }

    pub fn literal(literal: Literal, ty: Type, span: Span) -> Self {
        let trust = if let Literal::Text(text) = &literal { Trust::of_own(text) } else { Trust::default() };
        Self::new(ExprKind::Literal(literal), ty, span, Traits { trust, may_be_lost: true, ..Traits::default() })
    }

    pub fn none(of: Type, span: Span) -> Self {
        Self::literal(Literal::None, of.optional(), span)
    }

    pub fn boolean(value: bool, span: Span) -> Self {
        Self::literal(Literal::Boolean(value), Type::Boolean, span)
    }

    pub fn integer(value: i64, span: Span) -> Self {
        Self::literal(Literal::Numeral(value.to_string()), Type::Integer, span)
    }

    pub fn ty(&self) -> &Type {
        &self.expr.ty
    }

    pub fn span(&self) -> Span {
        self.expr.span
    }

    pub fn is_invalid(&self) -> bool {
        self.ty().is_invalid()
    }

    /// An operation that cannot fail.
    pub fn op(op: Op, operands: Vec<Self>, ty: Type, span: Span) -> Self {
        let traits = Traits::of(&operands);
        Self::new(ExprKind::Op(op, operands.into_iter().map(|operand| operand.expr).collect(), None), ty, span, traits)
    }

    /// An operation on it alone that cannot fail, and keeps what is known of its fields.
    pub fn then(self, op: Op, ty: Type) -> Self {
        let span = self.span();
        Self::new(ExprKind::Op(op, vec![self.expr], None), ty, span, self.traits)
    }

    /// It as an optional value.
    pub fn optional(self) -> Self {
        let ty = self.ty().clone().optional();
        if ty == *self.ty() { self } else { self.then(Op::Present, ty) }
    }

    /// It may be none by its own doing.
    pub fn losable(mut self) -> Self {
        self.traits.may_be_lost = self.ty().is_optional();
        self
    }

    pub fn trusted(mut self, trust: Trust) -> Self {
        self.traits.trust = trust;
        Self::new(self.expr.kind, self.expr.ty, self.expr.span, self.traits)
    }

    pub fn tested_for_none(self) -> Self {
        self.optional().then(Op::IsNone, Type::Boolean)
    }

    /// A condition that holds only where this one is true.
    pub fn or_false(self) -> Self {
        let span = self.span();
        if self.ty().is_optional() {
            Self::op(Op::Default, vec![self, Self::boolean(false, span)], Type::Boolean, span)
        } else {
            self
        }
    }

    /// The branches have one type.
    pub fn choice(test: Self, yes: Self, no: Self, span: Span) -> Self {
        let (ty, traits) = (yes.ty().clone(), Traits::of([&test, &yes, &no]));
        Self::new(ExprKind::If(Box::new([test.expr, yes.expr, no.expr])), ty, span, traits)
    }

    pub fn bind(variable: VariableId, value: Self, body: Self) -> Self {
        let Expr { ty, span, .. } = body.expr.clone();
        Self::new(ExprKind::Bind(variable, Box::new(value.expr), Box::new(body.expr)), ty, span, body.traits)
    }
}

impl Checker<'_> {
    pub(super) fn variable(&mut self, name: Text, ty: Type, kind: VariableKind, traits: Traits) -> VariableId {
        let owner = self.scope.owner().filter(|_| matches!(kind, VariableKind::Let(_) | VariableKind::Call(_)));
        self.spec.variables.push(Variable { name, ty, kind, owner });
        self.traits.push(traits);
        VariableId(self.traits.len() - 1)
    }

    /// A variable for a value that is made from `of`, and named after it.
    pub(super) fn local(&mut self, of: &Typed, ty: Type, usual_name: &str) -> VariableId {
        let name = match &of.expr.kind {
            ExprKind::Variable(id) if usual_name == "value" => self.spec[*id].name.clone(),
            ExprKind::Field(_, name) if usual_name == "value" => name.clone(),
            _ => Text::new(usual_name, of.span()),
        };
        let traits = Traits { may_be_lost: true, null_tests: Vec::new(), ..of.traits.clone() };
        self.variable(name, ty, VariableKind::Local, traits)
    }

    pub(super) fn read(&self, id: VariableId, span: Span) -> Typed {
        Typed::new(ExprKind::Variable(id), self.spec[id].ty.clone(), span, self.traits[id.0].clone())
    }

    /// An operation that can fail.
    pub(super) fn fallible(&self, op: Op, operands: Vec<Typed>, ty: Type, span: Span) -> Typed {
        let mut typed = Typed::op(op, operands, ty, span);
        let blame = match self.blamed_inputs(&typed.traits) {
            Some(names) => Blame::Input(names),
            None if typed.traits.from_reply => Blame::Reply(self.written(span)),
            None => Blame::Spec(self.written(span)),
        };
        if let ExprKind::Op(_, _, slot) = &mut typed.expr.kind {
            *slot = Some(blame);
        }
        typed
    }

    /// The names of the arguments that alone decide a value.
    pub(super) fn blamed_inputs(&self, traits: &Traits) -> Option<String> {
        let names: Vec<_> = traits.inputs.iter().map(|id| self.spec[*id].name.as_str()).collect();
        (!traits.from_reply && !names.is_empty()).then(|| names.join(", "))
    }

    /// The text of a place, on one line.
    pub(super) fn written(&self, span: Span) -> String {
        self.sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The value, or `upstream_error` if it is none.
    pub(super) fn required(&self, value: Typed) -> Typed {
        let Type::Optional(ty) = value.ty().clone() else { return value };
        let (span, blame) = (value.span(), Blame::Reply(self.written(value.span())));
        Typed::new(ExprKind::Op(Op::Required, vec![value.expr], Some(blame)), *ty, span, value.traits)
    }

    /// Lets none spread: `build` sees the operands as not optional, and the result is none if one of them is.
    pub(super) fn spread(
        &mut self,
        operands: Vec<Typed>,
        span: Span,
        build: impl FnOnce(&mut Self, Vec<Typed>) -> Attempt,
    ) -> Attempt {
        if operands.iter().any(Typed::is_invalid) {
            return Ok(Typed::invalid(span));
        }
        let mut unwrapped = Vec::new();
        let present = operands.into_iter().map(|operand| {
            let Type::Optional(ty) = operand.ty().clone() else { return operand };
            let (variable, span) = (self.local(&operand, *ty, "value"), operand.span());
            unwrapped.push((variable, operand));
            self.read(variable, span)
        });
        let present = present.collect();
        let body = build(self, present)?;
        if unwrapped.is_empty() || body.is_invalid() {
            return Ok(body);
        }
        let all = Traits::of(unwrapped.iter().map(|(_, operand)| operand).chain([&body]));
        let traits = Traits { trust: body.traits.trust, present: body.traits.present, ..all };
        let values = unwrapped.into_iter().map(|(variable, operand)| (variable, operand.expr)).collect();
        let ty = body.expr.ty.clone().optional();
        Ok(Typed::new(ExprKind::Spread(values, Box::new(body.expr)), ty, span, traits))
    }

    /// [`Self::spread`] of one operand.
    pub(super) fn spread_one(
        &mut self,
        operand: Typed,
        span: Span,
        build: impl FnOnce(&mut Self, Typed) -> Attempt,
    ) -> Attempt {
        self.spread(vec![operand], span, |this, mut present| build(this, present.remove(0)))
    }

    /// [`Self::spread`] of two operands.
    pub(super) fn spread_two(
        &mut self,
        operands: [Typed; 2],
        span: Span,
        build: impl FnOnce(&mut Self, Typed, Typed) -> Attempt,
    ) -> Attempt {
        self.spread(operands.into(), span, |this, mut present| build(this, present.remove(0), present.remove(0)))
    }
}
