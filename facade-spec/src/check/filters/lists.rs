//! Filters of lists. Those that look at each item become an [`Each`].

use super::Arguments;
use crate::check::narrowing::says_present;
use crate::check::typed::{Traits, Typed};
use crate::check::{Attempt, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, Comparison, Each, ExprKind, Literal, Op, VariableId};
use crate::source::{Span, Text};
use crate::syntax::Invocation;
use crate::types::{Field, Record, RecordKind, Type};

impl Checker<'_> {
    /// Of a subject that is not optional.
    pub(super) fn list_filter(&mut self, name: &str, list: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
        let (ty, attribute) = (list.ty().clone(), arguments.attribute()?);
        match (name, &ty) {
            ("length", Type::List(_) | Type::Map(_) | Type::String) => {
                return Ok(Typed::op(Op::Length, vec![list], Type::Integer, span));
            }
            ("length", _) => return Err(self.mismatch(&list, "a list, a map or a string")),
            ("first" | "last", _) if matches!(ty, Type::List(_) | Type::String) || self.is_entry(&ty) => {
                return self.index(list, Typed::integer(-i64::from(name == "last"), span), span);
            }
            ("items", Type::Map(value)) => {
                let entry = self.built_in_record(
                    "Entry",
                    RecordKind::Entry,
                    &[("key", Type::String), ("value", (**value).clone())],
                    span,
                );
                return Ok(list.then(Op::Builtin(Builtin::Items), entry.list()));
            }
            ("items", _) => return Err(self.mismatch(&list, "a map")),
            _ => {}
        }
        let item = self.item_of(&list, "item")?;
        let key = self.attribute(self.read(item, list.span()), attribute.as_ref())?;
        match name {
            "list" => Ok(Self::each(list, item, None, None, span)),
            "reverse" => Ok(list.then(Op::Builtin(Builtin::Reversed), ty)),
            "map" => self.mapped(list, item, key, arguments, span),
            "select" | "reject" | "selectattr" | "rejectattr" => {
                self.selected(name.starts_with("select"), list, item, key, arguments, span)
            }
            "lookup" => self.lookup(list, item, arguments, span),
            "unique" => {
                let (key, traits) = (self.compared_by(key, arguments, true)?, list.traits.clone());
                Ok(Typed::new(ExprKind::Unique(Box::new(list.expr), item, Box::new(key.expr)), ty, span, traits))
            }
            "sort" => {
                let key = self.compared_by(key, arguments, false)?;
                Ok(sorted(list, item, key, arguments.flag("reverse")? == Some(true), span))
            }
            "min" | "max" if attribute.is_some() || *key.ty().present() == Type::String => {
                // An item whose key is none could be the extreme one, so none spreads.
                let sorted = sorted(list, item, self.compared_by(key, arguments, false)?, name == "max", span);
                let all = self.local(&sorted, ty, "sorted");
                let last = self.index(self.read(all, span), Typed::integer(-1, span), span)?;
                let last_key = self.attribute(last, attribute.as_ref())?;
                let first = self.index(self.read(all, span), Typed::integer(0, span), span)?;
                let none = Typed::none(first.ty().clone(), span);
                Ok(Typed::bind(all, sorted, Typed::choice(last_key.tested_for_none(), none, first, span)))
            }
            _ => {
                let values = if attribute.is_some() { Self::each(list, item, None, Some(key), span) } else { list };
                self.folded(name, values, arguments, span)
            }
        }
    }

    /// A variable for the items of a list.
    pub(in crate::check) fn item_of(&mut self, list: &Typed, name: &str) -> Attempt<VariableId> {
        match list.ty().present() {
            Type::List(item) => Ok(self.local(list, (**item).clone(), name)),
            Type::Invalid => Ok(self.local(list, Type::Invalid, name)),
            Type::Map(_) => Err(self.mismatch(list, "a list").hint("`| items` gives the entries of a map")),
            _ => Err(self.mismatch(list, "a list")),
        }
    }

    /// The items that pass `keep`, each as `value`.
    pub(in crate::check) fn each(
        list: Typed,
        item: VariableId,
        keep: Option<Typed>,
        value: Option<Typed>,
        span: Span,
    ) -> Typed {
        let ty = match &value {
            Some(value) if list.ty().is_optional() => value.ty().clone().list().optional(),
            Some(value) => value.ty().clone().list(),
            None => list.ty().clone(),
        };
        let (own, all) =
            (&value.as_ref().unwrap_or(&list).traits, Traits::of([&list].into_iter().chain(&keep).chain(&value)));
        let traits = Traits {
            inputs: all.inputs,
            from_reply: all.from_reply,
            trust: own.trust,
            present: own.present.clone(),
            ..list.traits
        };
        let [keep, value] = [keep, value].map(|part| part.map(|part| part.expr));
        let each = Each {
            source: list.expr,
            item,
            keep,
            sort: Vec::new(),
            descending: false,
            limit: None,
            calls: Vec::new(),
            counters: None,
            value,
        };
        Typed::new(ExprKind::Each(Box::new(each)), ty, span, traits)
    }

    pub(in crate::check) fn map_items(
        &mut self,
        list: Typed,
        span: Span,
        change: impl FnOnce(&mut Self, Typed) -> Attempt,
    ) -> Attempt {
        let item = self.item_of(&list, "item")?;
        let value = change(self, self.read(item, list.span()))?;
        Ok(Self::each(list, item, None, Some(value), span))
    }

    pub(in crate::check) fn sort_key(&self, key: Typed) -> Attempt {
        match key.ty().present() {
            plain if plain.is_plain() || matches!(plain, Type::Never | Type::Invalid) => Ok(key),
            _ => Err(self.mismatch(&key, "a plain value").hint("name the field to go by, such as `attribute='id'`")),
        }
    }

    /// One record type for each set of field types, in each tool.
    pub(in crate::check) fn built_in_record(
        &mut self,
        name: &str,
        kind: RecordKind,
        fields: &[(&str, Type)],
        span: Span,
    ) -> Type {
        let key = (kind, fields.iter().map(|(_, ty)| ty.clone()).collect());
        Type::Record(*self.tool.built_in_records.entry(key).or_insert_with(|| {
            let fields =
                fields.iter().map(|(name, ty)| Field { name: Text::new(*name, span), declared: ty.clone().into() });
            self.spec.types.add_record(Record { name: name.to_owned(), kind, fields: fields.collect() })
        }))
    }

    /// A field by its name, or by a path with dots.
    fn attribute(&mut self, item: Typed, path: Option<&Text>) -> Attempt {
        let Some(path) = path else { return Ok(item) };
        let names = self.path_of(item.ty(), path);
        names.into_iter().try_fold(item, |value, name| match name.parse() {
            Ok(position) if matches!(value.ty().present(), Type::List(_)) || self.is_entry(value.ty()) => {
                let position = Typed::integer(position, path.span);
                self.spread_one(value, path.span, |this, value| this.index(value, position, path.span))
            }
            _ => self.field(value, &Text::new(name, path.span), path.span),
        })
    }

    fn path_of(&self, ty: &Type, path: &Text) -> Vec<std::sync::Arc<str>> {
        match ty.present() {
            Type::Record(id) if self.spec.types[*id].field(path).is_none() => path.split('.').map(Into::into).collect(),
            _ => vec![path.text.clone()],
        }
    }

    /// What items are told apart and ordered by. An entry of a map goes by its key.
    fn compared_by(&mut self, mut key: Typed, arguments: &Arguments<'_>, usually_case_sensitive: bool) -> Attempt {
        let span = key.span();
        if self.is_entry(key.ty()) {
            key = self.field(key, &Text::new("key", span), span)?;
        }
        if *key.ty().present() == Type::String && !arguments.flag("case_sensitive")?.unwrap_or(usually_case_sensitive) {
            key = self.builtin(Builtin::ToLowercase, vec![(Some(key), Type::String)], Type::String, span)?;
        }
        self.sort_key(key)
    }

    fn is_entry(&self, ty: &Type) -> bool {
        matches!(ty.present(), Type::Record(id) if self.spec.types[*id].kind == RecordKind::Entry)
    }

    fn mapped(
        &mut self,
        list: Typed,
        item: VariableId,
        mut value: Typed,
        arguments: &Arguments<'_>,
        span: Span,
    ) -> Attempt {
        if let Some(fallback) = self.argument(arguments, "default") {
            value = self.default(value, fallback, span)?;
        }
        match arguments.literal("filter")? {
            Some(name) => value = self.filter(value, &Invocation { name, ..arguments.more.clone() }, span)?,
            None if arguments.get("attribute").is_some() && arguments.more.named.is_empty() => {}
            None => {
                return Err(Diagnostic::new(Code::BadArguments, span, "`map` takes a filter's name, or `attribute=`"));
            }
        }
        Ok(Self::each(list, item, None, Some(value), span))
    }

    fn selected(
        &mut self,
        keeps: bool,
        list: Typed,
        item: VariableId,
        key: Typed,
        arguments: &Arguments<'_>,
        span: Span,
    ) -> Attempt {
        let name = arguments.literal("test")?;
        let mut test = match name.clone() {
            Some(name) => self.test(key, &Invocation { name, ..arguments.more.clone() }, span)?,
            None => self
                .coerce_present(key, &Type::Boolean)
                .map_err(|fault| fault.hint("name a test, such as `'defined'`"))?,
        };
        if let Some(fallback) = self.argument(arguments, "default") {
            test = self.default(test, fallback, span)?;
        }
        if test.ty().is_optional() {
            return Err(Diagnostic::new(Code::MayBeNone, span, "this test may be none, which would drop items without a word")
                .hint("say what none means by adding the argument `default=false`, or drop those items first with the test `'none'`"));
        }
        let test = if keeps { test } else { self.negated(test, span)? };
        let item_type = self.spec[item].ty.clone();
        let mut kept = Self::each(list, item, Some(test), None, span);
        if name.and_then(|name| says_present(&name)) != Some(keeps) {
            return Ok(kept);
        }
        match arguments.attribute()? {
            Some(path) => kept.traits.present.push(self.path_of(&item_type, &path)),
            None if !item_type.is_optional() || *item_type.present() == Type::Never => {}
            None => return self.map_items(kept, span, |this, item| Ok(this.required(item))),
        }
        Ok(kept)
    }

    fn lookup(&mut self, list: Typed, item: VariableId, arguments: &Arguments<'_>, span: Span) -> Attempt {
        let key = self.attribute(self.read(item, list.span()), arguments.literal("field")?.as_ref())?;
        let wanted = self.given(arguments, "value");
        self.spread_one(wanted, span, |this, wanted| {
            let test = this.compare(Comparison::Equal, [key, wanted], span)?.or_false();
            let traits =
                Traits { trust: list.traits.trust, present: list.traits.present.clone(), ..Traits::of([&list, &test]) };
            let ty = if test.is_invalid() { Type::Invalid } else { this.spec[item].ty.clone().optional() };
            Ok(Typed::new(ExprKind::Find(Box::new(list.expr), item, Box::new(test.expr)), ty, span, traits).losable())
        })
    }

    /// `join`, `sum`, `min` and `max`, which are none if an item is.
    fn folded(&mut self, name: &str, list: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
        let Type::List(item) = list.ty().clone() else { return Ok(list) };
        let plain = item.present().clone();
        if plain.is_invalid() {
            return Ok(Typed::invalid(span));
        }
        if !plain.is_plain() || name == "sum" && !plain.is_numeric() {
            let wanted = if name == "sum" { "a list of numbers" } else { "a list of plain values" };
            return Err(self.mismatch(&list, wanted).hint("pick a field with `| map(attribute='name')`"));
        }
        let whole = plain.clone().list();
        let list = if item.is_optional() {
            list.then(Op::Builtin(Builtin::AllPresent), whole.clone().optional()).losable()
        } else {
            list
        };
        let items = list.traits.trust;
        let list = (Some(list), whole);
        match name {
            "sum" => self.builtin(Builtin::Sum, vec![list], plain, span),
            "min" => self.builtin(Builtin::Min, vec![list], plain.optional(), span),
            "max" => self.builtin(Builtin::Max, vec![list], plain.optional(), span),
            _ => {
                let empty = || Typed::literal(Literal::Text(String::new()), Type::String, span);
                let separator = self.argument(arguments, "separator").unwrap_or_else(empty);
                let trust = items.beside(items).beside(separator.traits.trust);
                Ok(self
                    .builtin(Builtin::Join, vec![list, (Some(separator), Type::String)], Type::String, span)?
                    .trusted(trust))
            }
        }
    }
}

fn sorted(list: Typed, item: VariableId, key: Typed, descending: bool, span: Span) -> Typed {
    let mut sorted = Checker::each(list, item, None, None, span);
    if let ExprKind::Each(each) = &mut sorted.expr.kind {
        (each.sort, each.descending) = (vec![key.expr], descending);
    }
    sorted
}
