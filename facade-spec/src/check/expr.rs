//! Types the forms of an expression. Members, operators and filters have files of their own.

use super::typed::{Traits, Typed};
use super::{Attempt, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, ExprKind, Literal};
use crate::source::{Span, Text};
use crate::syntax::{self, Form, Syntax};
use crate::types::Type;

const DEEPEST_WITH_NAMES: usize = 160;

/// What a condition that is none would mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfNone {
    /// It does not hold, as for a rule.
    False,
    /// It would drop data without a word, so it must not be possible.
    Refused,
}

/// A condition, and the keys of the values that are present when it holds.
pub struct Condition {
    pub test: Typed,
    pub facts: Vec<String>,
}

impl Checker<'_> {
    pub(super) fn parse(&mut self, written: &Text) -> Option<Syntax> {
        self.reported(syntax::expression(self.sources, written))
    }

    pub(super) fn expression(&mut self, written: &Text) -> Typed {
        self.parse(written).map_or(Typed::invalid(written.span), |syntax| self.expr(&syntax))
    }

    pub(super) fn condition(&mut self, written: &Text, if_none: IfNone) -> Condition {
        match self.parse(written) {
            Some(syntax) => Condition { test: self.test_of(&syntax, if_none), facts: self.facts(&syntax, true) },
            None => Condition { test: Typed::invalid(written.span), facts: Vec::new() },
        }
    }

    pub(super) fn test_of(&mut self, syntax: &Syntax, if_none: IfNone) -> Typed {
        let test = self.boolean(syntax);
        if test.ty().is_optional() && if_none == IfNone::Refused {
            self.report(
                Diagnostic::new(
                    Code::MayBeNone,
                    syntax.span,
                    "this condition may be none, which would drop data without a word",
                )
                .hint("say what none means, such as `(...) | default(false)`, or test with `is not none` first"),
            );
        }
        test.or_false()
    }

    /// A `boolean` or a `boolean?`.
    pub(super) fn boolean(&mut self, syntax: &Syntax) -> Typed {
        let value = self.expr(syntax);
        if value.is_invalid() || *value.ty().present() == Type::Boolean {
            return value;
        }
        let hint = match value.ty() {
            Type::Optional(_) => "test it with `is not none`, or compare it",
            Type::List(_) | Type::Map(_) => "compare its `| length` with 0",
            _ => "compare it with a value",
        };
        let message = format!("a condition must be a boolean, but this is {}", self.show(value.ty()));
        self.report(Diagnostic::new(Code::TypeMismatch, syntax.span, message).hint(hint));
        Typed::invalid(syntax.span)
    }

    pub(super) fn show(&self, ty: &Type) -> String {
        format!("`{}`", self.spec.types.show(ty))
    }

    /// The value of an attempt, or else an invalid one with the fault reported.
    pub(super) fn settled(&mut self, attempt: Attempt, span: Span) -> Typed {
        self.reported(attempt).unwrap_or_else(|| Typed::invalid(span))
    }

    pub(super) fn expr(&mut self, syntax: &Syntax) -> Typed {
        self.depth += 1;
        let attempt = if self.depth > DEEPEST_WITH_NAMES {
            let message = format!("this ends a chain of more than {DEEPEST_WITH_NAMES} operations, `let`s and calls");
            Err(Diagnostic::new(Code::OverLimit, syntax.span, message))
        } else {
            self.form(syntax)
        };
        self.depth -= 1;
        let value = self.settled(attempt, syntax.span);
        let can_be_present = matches!(value.ty(), Type::Optional(inner) if **inner != Type::Never);
        if can_be_present && self.is_known_present(syntax) { self.required(value) } else { value }
    }

    /// The operand of `default` or of a test for none, under which an environment variable may be missing.
    pub(super) fn expr_or_missing(&mut self, syntax: &Syntax) -> Typed {
        match &syntax.form {
            Form::Field(base, name) if self.is_ambient(base, "env") => {
                let attempt = self.environment(name, true, syntax.span);
                self.settled(attempt, syntax.span)
            }
            _ => self.expr(syntax),
        }
    }

    pub(super) fn is_ambient(&self, syntax: &Syntax, wanted: &str) -> bool {
        matches!(&syntax.form, Form::Name(name) if name.as_str() == wanted && !self.scope.knows(wanted))
    }

    fn form(&mut self, syntax: &Syntax) -> Attempt {
        let span = syntax.span;
        match &syntax.form {
            Form::Name(name) => self.name(name),
            Form::Text(text) => Ok(Typed::literal(Literal::Text(text.clone()), Type::String, span)),
            Form::Integer(integer) => Ok(Typed::integer(*integer, span)),
            Form::Fraction(digits) => Ok(Typed::literal(Literal::Numeral(digits.clone()), Type::Number, span)),
            Form::Boolean(boolean) => Ok(Typed::boolean(*boolean, span)),
            Form::None => Ok(Typed::none(Type::Never, span)),
            Form::List(items) => self.list_literal(items, span),
            Form::Map(entries) => self.map_literal(entries, span),
            Form::Field(base, name) => self.member(syntax, base, name),
            Form::Index(base, index) => self.subscript(base, index, span),
            Form::Slice(base, ends) => self.slice(base, ends, span),
            Form::Not(operand) => self.not(operand, span),
            Form::Negate(operand) => {
                let operand = self.expr(operand);
                self.numeric_builtin(Builtin::Negate, operand, None, span)
            }
            Form::Binary(operator, left, right) => self.binary(*operator, left, right, span),
            Form::If(parts) => self.conditional(parts, span),
            Form::Filter(subject, filter) => self.filtered(subject, filter, span),
            Form::Test(subject, test) => self.tested(subject, test, span),
            Form::Call(function) => self.called(function, span),
        }
    }

    fn list_literal(&mut self, items: &[Syntax], span: Span) -> Attempt {
        let items = items.iter().map(|item| self.expr(item)).collect();
        let (items, ty) = self.unify(items)?;
        let traits = Traits::of(&items);
        Ok(Typed::new(ExprKind::List(items.into_iter().map(|item| item.expr).collect()), ty.list(), span, traits))
    }

    fn map_literal(&mut self, entries: &[(Syntax, Syntax)], span: Span) -> Attempt {
        let values = entries.iter().map(|(_, value)| self.expr(value)).collect();
        let (values, ty) = self.unify(values)?;
        let traits = Traits::of(&values);
        let mut fields: Vec<(Text, _)> = Vec::new();
        for ((key, _), value) in entries.iter().zip(values) {
            let key = match &key.form {
                Form::Integer(integer) => Text::new(integer.to_string(), key.span),
                _ => key.as_text().ok_or_else(|| {
                    Diagnostic::new(Code::BadSyntax, key.span, "a key must be written out, in quotes")
                })?,
            };
            if fields.iter().any(|(earlier, _)| earlier.text == key.text) {
                return Err(Diagnostic::new(Code::RepeatedName, key.span, format!("the key `{key}` is given twice")));
            }
            fields.push((key, value.expr));
        }
        Ok(Typed::new(ExprKind::Object(fields), Type::Map(Box::new(ty)), span, traits))
    }

    fn conditional(&mut self, [test, yes, no]: &[Syntax; 3], span: Span) -> Attempt {
        let condition = self.boolean(test);
        let branches = [(yes, true), (no, false)]
            .map(|(branch, outcome)| self.guarded(self.facts(test, outcome), |this| this.expr(branch)));
        let [yes, no] = self.unify_two(branches)?;
        self.spread_one(condition, span, |_, test| Ok(Typed::choice(test, yes, no, span)))
    }
}
