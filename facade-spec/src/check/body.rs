//! `body`. In outcomes its type is the error bodies merged with the reply's type, with everything optional.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::Checker;
use super::typed::{Traits, Typed};
use super::types::Usage;
use crate::ast;
use crate::ir::{ExprKind, VariableId, VariableKind};
use crate::source::{Span, Text};
use crate::types::{Declared, Field, Record, RecordId, RecordKind, Type};

/// What is known of the variables that `body` stands for.
#[derive(Default)]
pub struct Bodies {
    /// The name of the call, for those that `header` and its kin can be asked about.
    pub calls: HashMap<VariableId, Text>,
    /// The same reply read as a record, for those that are not records themselves.
    pub records: HashMap<VariableId, VariableId>,
    merged: HashMap<Vec<RecordId>, RecordId>,
}

impl<'a> Checker<'a> {
    pub(super) fn body_variable(&mut self, ty: Type, span: Span) -> VariableId {
        self.variable(Text::new("body", span), ty, VariableKind::Local, Traits::of_reply())
    }

    /// Runs `inside` where `body` is that variable.
    pub(super) fn with_body<T>(&mut self, body: VariableId, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.viewing(|view| (view.body, view.conditional) = (Some(body), true), inside)
    }

    /// The types that the spec gives to the errors of a call.
    pub(super) fn error_bodies(&mut self, call: &'a ast::Call, upstream: Option<&'a ast::Upstream>) -> Vec<Type> {
        let written = call.error_body.iter().chain(upstream.and_then(|upstream| upstream.error_body.as_ref()));
        let mut types: Vec<_> = written.map(|ty| self.declared_type(Some(ty), "ErrorBody", Usage::Reply).ty).collect();
        let mut unread = call.unread.iter().chain(upstream.iter().flat_map(|upstream| &upstream.unread));
        types.extend(unread.any(|key| *key == "error_body").then_some(Type::Invalid));
        types.extend(call.xmlrpc.as_ref().map(|xmlrpc| self.xmlrpc_fault(xmlrpc.span)));
        types
    }

    /// Every XML-RPC reply may be `{fault: {faultCode, faultString}}`.
    fn xmlrpc_fault(&mut self, span: Span) -> Type {
        let reply = RecordKind::Reply;
        let fault =
            self.built_in_record("Fault", reply, &[("faultCode", Type::Integer), ("faultString", Type::String)], span);
        self.built_in_record("ErrorBody", reply, &[("fault", fault)], span)
    }

    /// `body` as outcomes see it. An error that is a record does not merge with a reply that is a list or a text,
    /// so then there is a second variable, which has the fields.
    pub(super) fn lenient_bodies(&mut self, types: &[Type], span: Span) -> Vec<VariableId> {
        let typed = types.iter().filter(|ty| *ty.present() != Type::Opaque);
        let (records, others): (Vec<_>, Vec<_>) = typed.partition(|ty| matches!(ty.present(), Type::Record(_)));
        let is_one = records.is_empty() || others.is_empty() || types.iter().any(Type::is_invalid);
        let kinds = if is_one { vec![[records, others].concat()] } else { vec![others, records] };
        let mut bodies = Vec::new();
        for kind in kinds {
            let ty = self.lenient(&kind);
            bodies.push(self.body_variable(ty, span));
        }
        if let [whole, record] = bodies[..] {
            self.bodies.records.insert(whole, record);
        }
        bodies
    }

    /// The value to take a field from: `base` itself, unless it is a `body` whose fields another variable has.
    pub(super) fn holder_of(&self, base: Typed, field: &str) -> Typed {
        let ExprKind::Variable(body) = &base.expr.kind else { return base };
        let Some(&record) = self.bodies.records.get(body) else { return base };
        match (base.ty().present(), self.spec[record].ty.present()) {
            (Type::Map(_), Type::Record(id)) if self.spec.types[*id].field(field).is_none() => base,
            _ => self.read(record, base.span()),
        }
    }

    /// Where the types differ in kind, the first one counts.
    pub(super) fn lenient(&mut self, types: &[&Type]) -> Type {
        let mut unfilled = Vec::new();
        let merged = self.merged(types, &mut unfilled);
        while let Some((id, parts)) = unfilled.pop() {
            let mut by_name = IndexMap::<_, Vec<Field>>::new();
            for field in parts.iter().flat_map(|part| &self.spec.types[*part].fields) {
                by_name.entry(field.name.text.clone()).or_default().push(field.clone());
            }
            for same in by_name.into_values() {
                let ty = self
                    .merged(&same.iter().map(|field| &field.declared.ty).collect::<Vec<_>>(), &mut unfilled)
                    .optional();
                let Field { name, declared: Declared { description, dialect, .. } } = same[0].clone();
                self.spec.types[id]
                    .fields
                    .push(Field { name, declared: Declared { description, dialect, ..ty.into() } });
            }
        }
        merged.optional()
    }

    fn merged(&mut self, types: &[&Type], unfilled: &mut Vec<(RecordId, Vec<RecordId>)>) -> Type {
        let typed: Vec<_> = types.iter().map(|ty| ty.present()).filter(|ty| **ty != Type::Opaque).collect();
        if typed.iter().any(|ty| ty.is_invalid()) {
            return Type::Invalid;
        }
        let Some(first) = typed.first() else { return Type::Opaque };
        let alike = typed.iter().filter(|ty| std::mem::discriminant(**ty) == std::mem::discriminant(*first));
        match first {
            Type::Record(first) => {
                let mut parts: Vec<_> =
                    alike.filter_map(|ty| if let Type::Record(id) = ty { Some(*id) } else { None }).collect();
                parts.dedup();
                Type::Record(*self.bodies.merged.entry(parts.clone()).or_insert_with(|| {
                    let name = format!("{} in an outcome", self.spec.types[*first].name);
                    let id = self.spec.types.add_record(Record { name, kind: RecordKind::Lenient, fields: Vec::new() });
                    unfilled.push((id, parts));
                    id
                }))
            }
            Type::List(item) | Type::Map(item) => {
                let items: Vec<_> = alike
                    .filter_map(|ty| if let Type::List(item) | Type::Map(item) = ty { Some(&**item) } else { None })
                    .collect();
                let merged = self.merged(&items, unfilled);
                let merged = Box::new(if item.is_optional() { merged.optional() } else { merged });
                if matches!(first, Type::List(_)) { Type::List(merged) } else { Type::Map(merged) }
            }
            plain => (*plain).clone(),
        }
    }
}
