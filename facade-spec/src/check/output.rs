//! The output tree, which is the allow-list of what leaves.

use super::expr::IfNone;
use super::scope::Binding;
use super::typed::{Traits, Typed};
use super::types::Usage;
use super::{Attempt, Checker, prose};
use crate::ast::{Output, OutputMapping};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Expr, ExprKind, Literal, Mode, Op, VariableKind};
use crate::section::{Named, TextOr, entries, items};
use crate::source::{Span, Text};
use crate::types::{Declared, Field, Record, RecordKind, Type};

impl<'a> Checker<'a> {
    pub(super) fn output_fields(&mut self, fields: &'a Named<Output>) -> Vec<(Field, Typed)> {
        let checked = fields.0.iter().map(|(name, output)| {
            let attempt = match output {
                None => Ok(Typed::invalid(name.span)),
                Some(TextOr::Text(value)) => self.leaf(name, value),
                Some(TextOr::Mapping(mapping)) => self.guarded_output(name, mapping),
            };
            let value = self.settled(attempt, name.span);
            let description =
                if let Some(TextOr::Mapping(mapping)) = output { prose(&mapping.description) } else { None };
            (Field { name: name.clone(), declared: Declared { description, ..value.ty().clone().into() } }, value)
        });
        checked.collect()
    }

    fn leaf(&mut self, name: &Text, written: &Text) -> Attempt {
        let value = self.expression(written);
        let value = self.infer_enum(value, name);
        self.publish(value)
    }

    /// Refuses what may not leave as it is. A record of an input or a function is copied field by field.
    pub(super) fn publish(&mut self, value: Typed) -> Attempt {
        let span = value.span();
        let published = self.published_type(value.ty(), span)?;
        match (value.ty().present(), published.present()) {
            (same, published) if same == published => Ok(value),
            (Type::Record(_), &Type::Record(to)) => {
                self.spread_one(value, span, |this, record| this.copy_fields(record, to))
            }
            _ => self.map_items(value, span, Self::publish),
        }
    }

    fn published_type(&mut self, ty: &Type, span: Span) -> Attempt<Type> {
        let whole = |this: &Self| {
            Diagnostic::new(Code::WholeRecord, span, format!("the whole of {} cannot leave", this.show(ty)))
                .hint("name the fields that may, under `fields`; for a list, with `each`")
        };
        match ty {
            Type::Optional(inner) => Ok(self.published_type(inner, span)?.optional()),
            Type::List(item) => Ok(self.published_type(item, span)?.list()),
            Type::Map(value) if matches!(value.innermost(), Type::Record(_)) => Err(whole(self)),
            Type::Map(value) => self.published_type(value, span).map(|_| ty.clone()),
            Type::Opaque => Err(Diagnostic::new(Code::WholeRecord, span, "this has no type, so it cannot leave")
                .hint("declare its type with `returns`")),
            Type::Never => Err(Diagnostic::new(Code::BadType, span, "the type of this is not known")
                .hint("give it one with `value` and `type`")),
            Type::Record(id) => match self.spec.types[*id].clone() {
                Record { kind: RecordKind::Reply | RecordKind::Lenient, .. } => Err(whole(self)),
                Record { kind: RecordKind::Entry, fields, .. } => {
                    let value = &fields[1].declared.ty;
                    if self.published_type(value, span)? == *value { Ok(ty.clone()) } else { Err(whole(self)) }
                }
                Record { kind: RecordKind::Plain, name, mut fields } => {
                    if let Some(known) = self.tool.published.get(id) {
                        return Ok(Type::Record(*known));
                    }
                    for Field { declared, .. } in &mut fields {
                        *declared = Declared {
                            description: declared.description.take(),
                            ..self.published_type(&declared.ty, span)?.into()
                        };
                    }
                    let copy = self.spec.types.add_record(Record { name, kind: RecordKind::Output, fields });
                    self.tool.published.insert(*id, copy);
                    Ok(Type::Record(copy))
                }
                _ => Ok(ty.clone()),
            },
            _ => Ok(ty.clone()),
        }
    }

    fn guarded_output(&mut self, name: &Text, mapping: &'a OutputMapping) -> Attempt {
        let Some(when) = &mapping.when else { return self.output(name, mapping) };
        let when = self.condition(when, IfNone::Refused);
        let value = self.guarded(when.facts, |this| this.output(name, mapping))?.optional();
        let none = Typed::none(value.ty().clone(), mapping.span);
        Ok(Typed::choice(when.test, value, none, mapping.span))
    }

    fn output(&mut self, name: &Text, mapping: &'a OutputMapping) -> Attempt {
        if let Some(list) = &mapping.each {
            return self.list_output(name, list, mapping);
        }
        let of_lists = [
            ("as", mapping.item.is_some()),
            ("let", mapping.lets.is_some()),
            ("where", mapping.keep.is_some()),
            ("sort", mapping.sort.is_some()),
            ("descending", mapping.descending.is_some()),
            ("limit", mapping.limit.is_some()),
            ("calls", mapping.calls.is_some()),
        ];
        match of_lists.into_iter().find(|(_, is_given)| *is_given) {
            _ if mapping.unread.contains(&"each") => Ok(Typed::invalid(mapping.span)),
            Some((key, _)) => {
                Err(Diagnostic::new(Code::MisplacedKey, mapping.span, format!("`{key}` goes with `each`")))
            }
            None => self.content(name, mapping),
        }
    }

    /// The `value` or the `fields` of a field, or of one item of a list.
    fn content(&mut self, name: &Text, mapping: &'a OutputMapping) -> Attempt {
        match (&mapping.value, &mapping.ty, &mapping.fields) {
            (Some(value), None, None) => self.leaf(name, value),
            (Some(value), Some(ty), None) => {
                let (value, pinned) = (self.expression(value), self.declared_type(Some(ty), name, Usage::Plain));
                if matches!(value.ty().innermost(), Type::Record(id) if self.spec.types[*id].kind.is_legacy()) {
                    return self.publish(value);
                }
                let value = self.coerce(value, &pinned.ty)?;
                let value = self.enforce(value, &Declared { default: None, ..pinned })?;
                self.publish(value)
            }
            (None, None, Some(fields)) => {
                let (fields, values): (Vec<_>, Vec<_>) = self.output_fields(fields).into_iter().unzip();
                let traits = Traits::of(&values);
                let object = fields.iter().zip(values).map(|(field, value)| (field.name.clone(), value.expr)).collect();
                let id =
                    self.spec.types.add_record(Record { name: name.to_string(), kind: RecordKind::Output, fields });
                Ok(Typed::new(ExprKind::Object(object), Type::Record(id), mapping.span, traits))
            }
            _ if !mapping.unread.is_empty() => Ok(Typed::invalid(mapping.span)),
            _ => Err(Diagnostic::new(
                Code::MissingKey,
                mapping.span,
                "an output needs either `value`, with or without `type`, or `fields`",
            )),
        }
    }

    fn list_output(&mut self, name: &Text, written: &Text, mapping: &'a OutputMapping) -> Attempt {
        let (list, span) = (self.expression(written), mapping.span);
        let limit = mapping.limit.as_ref().map(|limit| self.limit(limit));
        if let Some(descending) = mapping.descending.filter(|_| mapping.sort.is_none() && mapping.unread.is_empty()) {
            self.report(Diagnostic::new(Code::MisplacedKey, descending.span, "`descending` goes with `sort`"));
        }
        let is_bounded = limit.is_some() || mapping.unread.contains(&"limit");
        if let Some((call, _)) = entries(&mapping.calls)
            .first()
            .filter(|_| !is_bounded || self.tool.in_unbounded_list || !self.tool.in_output)
        {
            let message = "calls for each item need a `limit` on their list, and on each list around it, in `output`";
            self.report(Diagnostic::new(Code::MissingKey, call.span, message));
        }
        let is_window = limit.is_some() && self.takes_cursor(&list.expr)?;
        let item_name = mapping.item.clone().unwrap_or(Text::new("item", span));
        let item = self.item_of(&list, &item_name)?;
        let was_unbounded = self.tool.in_unbounded_list;
        self.tool.in_unbounded_list |= !is_bounded;
        let mut each = self.framed(Some(item), |this| {
            this.declare(&item_name, Binding::Ready(item));
            this.declare_work(&mapping.calls, &mapping.lets);
            this.scope.mark_incomplete(mapping.unread.iter().any(|key| ["as", "let", "calls"].contains(key)));
            let keep = mapping.keep.as_ref().map(|keep| this.condition(keep, IfNone::Refused)).map(|keep| {
                this.scope.learn(keep.facts);
                keep.test
            });
            let keys: Vec<_> = items(&mapping.sort).iter().map(|key| this.output_sort_key(key)).collect();
            let value = this.content(&Text::new(format!("{name} item"), name.span), mapping);
            let value = this.settled(value, span);
            let calls = this.demand_all(&mapping.calls);
            this.demand_all(&mapping.lets);
            let mut typed = Self::each(list, item, keep, Some(value), span);
            if let ExprKind::Each(each) = &mut typed.expr.kind {
                (each.sort, each.descending) = (keys, mapping.descending.is_some_and(|descending| *descending));
                (each.limit, each.calls) = (limit, calls);
                this.refuse_choice_by_calls(each);
            }
            typed
        });
        self.tool.in_unbounded_list = was_unbounded;
        if mapping.limit.is_some() && !each.is_invalid() {
            let items = each.ty().present().clone();
            let (name, kind, last) = if is_window {
                ("Window", RecordKind::Window, ("next_cursor", Type::String.optional()))
            } else {
                ("Limited", RecordKind::Limited, ("total", Type::Integer))
            };
            let record = self.built_in_record(name, kind, &[("items", items), ("has_more", Type::Boolean), last], span);
            each.expr.ty = if each.ty().is_optional() { record.optional() } else { record };
        }
        Ok(each)
    }

    fn output_sort_key(&mut self, written: &Text) -> Expr {
        let key = self.expression(written);
        let attempt = self.sort_key(key).map_err(|fault| Diagnostic { hints: Vec::new(), ..fault });
        self.settled(attempt, written.span).expr
    }

    fn refuse_choice_by_calls(&mut self, each: &crate::ir::Each) {
        for choice in each.keep.iter().chain(&each.sort) {
            if let Some(call) = self.spec.needs([choice], |_| true).into_iter().find(|id| each.calls.contains(id)) {
                let message = format!(
                    "`{}` is called only for the items that are kept, so it cannot choose or order them",
                    self.spec[call].name
                );
                self.report(Diagnostic::new(Code::BadDependency, choice.span, message));
            }
        }
    }

    fn limit(&mut self, written: &Text) -> Expr {
        let mut limit = self.expression(written);
        if let ExprKind::Variable(input) = limit.expr.kind
            && let Some(most) = self.declarations.get(&input).and_then(|declared| declared.limits.max.clone())
            && *limit.ty() == Type::Integer.optional()
        {
            let most = Typed::literal(Literal::Numeral(most), Type::Integer, written.span);
            limit = Typed::op(Op::Default, vec![limit, most], Type::Integer, written.span);
        }
        if !limit.is_invalid() && (*limit.ty() != Type::Integer || !self.is_bounded(&limit.expr)) {
            let message = "`limit` is a number above 0, or an `integer` input that has a `max`";
            self.report(Diagnostic::new(Code::BadValue, written.span, message));
        }
        limit.expr
    }

    fn is_bounded(&self, limit: &Expr) -> bool {
        match &limit.kind {
            ExprKind::Literal(Literal::Numeral(digits)) => digits.parse::<i64>().is_ok_and(|count| count > 0),
            ExprKind::Variable(id) => {
                matches!(self.spec[*id].kind, VariableKind::Input) && self.declarations[id].limits.max.is_some()
            }
            ExprKind::Op(Op::Default | Op::Required, operands, _) => {
                operands.iter().all(|operand| self.is_bounded(operand))
            }
            _ => false,
        }
    }

    /// Whether a list with a `limit` is a paged call, which the tool's one cursor then walks.
    fn takes_cursor(&mut self, list: &Expr) -> Attempt<bool> {
        let variable = if let ExprKind::Op(Op::Required, operands, _) = &list.kind { &operands[0] } else { list };
        let is_paged = matches!(variable.kind, ExprKind::Variable(id) if self.spec.call(id).is_some_and(|call| matches!(call.mode, Mode::Pages(_))));
        if !is_paged || !self.tool.in_output || self.tool.may_write || self.scope.owner().is_some() {
            return Ok(false);
        }
        match self.tool.cursor.replace(list.span) {
            None => Ok(true),
            Some(first) => Err(Diagnostic::new(
                Code::MisplacedKey,
                list.span,
                "a tool has one cursor, so only one paged list can have a `limit`",
            )
            .related(first, "this one has the cursor")
            .hint("give each list a tool of its own, or read this one whole with `| list`")),
        }
    }
}
