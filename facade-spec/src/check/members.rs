//! Parts of a value: fields, items and slices.

use super::typed::{Trust, Typed};
use super::{Attempt, Checker, values};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{ExprKind, Literal, Op};
use crate::source::{Span, Text};
use crate::syntax::Syntax;
use crate::types::{Declared, Limits, RecordId, RecordKind, Type};

impl Checker<'_> {
    pub(super) fn member(&mut self, whole: &Syntax, base: &Syntax, name: &Text) -> Attempt {
        if self.is_ambient(base, "caller") {
            self.claim(name, whole.span)
        } else if self.is_ambient(base, "env") {
            self.environment(name, self.is_known_present(whole), whole.span)
        } else if self.is_ambient(base, "input") {
            self.name(name)
        } else if self.is_ambient(base, "loop") && self.scope.knows("loop.index0") {
            self.loop_field(name, whole.span)
        } else {
            let base = self.expr(base);
            self.field(self.holder_of(base, name), name, whole.span)
        }
    }

    pub(super) fn field(&mut self, base: Typed, name: &Text, span: Span) -> Attempt {
        let mut value = self.spread_one(base.clone(), span, |this, base| match base.ty().clone() {
            Type::Record(record) => this.record_field(base, record, name, span),
            Type::Map(_) => {
                this.index(base, Typed::literal(Literal::Text(name.to_string()), Type::String, name.span), span)
            }
            other => {
                let message = format!("{} has no field `{name}`", this.show(&other));
                let fault = Diagnostic::new(Code::UnknownField, name.span, message);
                Err(match other {
                    Type::List(_) => {
                        fault.hint(format!("pick an item with `| first`, or use `| map(attribute='{name}')`"))
                    }
                    Type::Opaque => {
                        fault.hint("declare the reply's type with `returns`, or that of an error with `error_body`")
                    }
                    _ => fault,
                })
            }
        })?;
        if let Type::Record(record) = base.ty().present()
            && self.spec.types[*record].field(name).is_some_and(|field| field.declared.nullable)
        {
            let is_null = self.spread_one(base, span, |_, base| {
                let field = ExprKind::Field(Box::new(base.expr), name.clone());
                Ok(Typed::new(field, value.ty().clone(), span, base.traits).then(Op::IsNull, Type::Boolean))
            })?;
            value.traits.null_tests.push(is_null.or_false().expr);
        }
        Ok(value)
    }

    fn record_field(&mut self, base: Typed, id: RecordId, name: &Text, span: Span) -> Attempt {
        self.offer_fields(name, id);
        self.note_field(id, name);
        let record = &self.spec.types[id];
        let Some(field) = record.field(name) else {
            let mut fault =
                Diagnostic::new(Code::UnknownField, name.span, format!("`{}` has no field `{name}`", record.name));
            fault.related.extend(self.documented_at(id).map(|span| (span, "its fields in the API document".into())));
            let known = record.fields.iter().map(|field| field.name.as_str());
            return Err(match known.clone().find(|known| starts_with_word(known, name)) {
                Some(known) => fault.hint(format!("a name with a space or a dash is read as `['{known}']`")),
                None => fault.suggest(name, known),
            });
        };
        let (declared, kind, mut traits) = (field.declared.clone(), record.kind, base.traits);
        let is_argument = kind == RecordKind::Plain && !traits.from_reply && !traits.inputs.is_empty();
        let known_present = traits.present.iter().any(|path| path.first() == Some(&name.text));
        traits.present.retain_mut(|path| path.len() > 1 && path.remove(0) == name.text);
        traits.may_be_lost = !is_argument;
        if kind.is_legacy() || kind == RecordKind::Plain {
            traits.trust = if self.tool.trusts_replies { Trust::default() } else { Trust::of_declared(&declared) };
        }
        let value = Typed::new(ExprKind::Field(Box::new(base.expr), name.clone()), declared.ty.clone(), span, traits);
        let value = if is_argument { value } else { self.enforce(value, &declared)? };
        Ok(if known_present { self.required(value) } else { value })
    }

    /// Applies the `default` and the limits of a type to a value that no one has checked against them.
    pub(super) fn enforce(&mut self, mut value: Typed, declared: &Declared) -> Attempt {
        let span = value.span();
        if let Some(items) = declared.item.as_ref().filter(|items| has_limits(items))
            && matches!(value.ty().present(), Type::List(_))
        {
            value = self.map_items(value, span, |this, item| this.enforce(item, items))?;
        }
        if declared.limits != Limits::default() {
            value = self.spread_one(value, span, |this, value| {
                let ty = value.ty().clone();
                Ok(this.fallible(Op::Within(declared.limits.clone()), vec![value], ty, span))
            })?;
        }
        match declared.default.as_ref().filter(|_| value.ty().is_optional()) {
            Some(default) => {
                let fallback = values::literal(&self.spec.types, default, value.ty().present(), span);
                self.default(value, fallback, span)
            }
            None => Ok(value),
        }
    }

    pub(super) fn subscript(&mut self, base: &Syntax, index: &Syntax, span: Span) -> Attempt {
        let operands = [self.expr(base), self.expr(index)];
        self.spread_two(operands, span, |this, base, index| this.index(base, index, span))
    }

    /// Of operands that are not optional.
    pub(super) fn index(&mut self, base: Typed, index: Typed, span: Span) -> Attempt {
        let (index, item) = match base.ty().clone() {
            Type::List(item) => (self.coerce(index, &Type::Integer)?, *item),
            Type::String => (self.coerce(index, &Type::Integer)?, Type::String),
            Type::Map(value) => (self.say(index)?, *value),
            Type::Record(id) if self.spec.types[id].kind == RecordKind::Entry => {
                let field = match &index.expr.kind {
                    ExprKind::Literal(Literal::Numeral(digits)) if digits == "0" => "key",
                    ExprKind::Literal(Literal::Numeral(digits)) if digits == "1" || digits == "-1" => "value",
                    _ => return Err(self.mismatch(&index, "0 for the key or 1 for the value")),
                };
                return self.field(base, &Text::new(field, index.span()), span);
            }
            Type::Record(_) => {
                return Err(Diagnostic::new(
                    Code::TypeMismatch,
                    index.span(),
                    "the field of a record must be written out",
                ));
            }
            _ => return Err(self.mismatch(&base, "a list, a map or a string")),
        };
        let (trust, present) = (base.traits.trust, base.traits.present.clone());
        let mut item = Typed::op(Op::Index, vec![base, index], item.optional(), span).trusted(trust).losable();
        item.traits.present = present;
        Ok(item)
    }

    pub(super) fn slice(&mut self, base: &Syntax, ends: &[Option<Box<Syntax>>; 2], span: Span) -> Attempt {
        let base = self.expr(base);
        let ty = base.ty().present().clone();
        if !matches!(ty, Type::List(_) | Type::String | Type::Invalid) {
            return Err(self.mismatch(&base, "a list or a string"));
        }
        let present = base.traits.present.clone();
        let [start, stop] =
            ends.each_ref().map(|end| (end.as_ref().map(|end| self.expr(end)), Type::Integer.optional()));
        let mut slice = self.apply(Op::Slice, vec![(Some(base), ty.clone()), start, stop], ty, span)?;
        slice.traits.present = present;
        Ok(slice)
    }
}

/// `total-count` is read as `total`, a minus sign and `count`.
fn starts_with_word(name: &str, word: &str) -> bool {
    name.strip_prefix(word).is_some_and(|rest| rest.starts_with([' ', '-']))
}

fn has_limits(declared: &Declared) -> bool {
    declared.limits != Limits::default() || declared.item.as_deref().is_some_and(has_limits)
}
