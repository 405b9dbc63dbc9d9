//! A digest of what an expression does, by which the diff tells a change from a respelling.
//!
//! It looks through `let`s, so a rule has changed when a `let` behind it has, and has not when one is renamed.
//! It is compared within one process and never written down.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::mem::discriminant;

use super::spelling::{Notation, ambient_text, is_output_object, literal_text, notation};
use super::values::describe_codes;
use crate::ir::{Each, Expr, ExprKind, Fact, Op, Part, Spec, VariableId, VariableKind};
use crate::provenance::prerequisites;
use crate::types::{EnumId, Type};

pub(super) fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

pub(super) struct Meanings<'a> {
    spec: &'a Spec,
    known: HashMap<VariableId, u64>,
    /// The enums of the outputs, whose codes the diff compares name by name.
    listed: HashSet<EnumId>,
    /// The lists whose items are being gone through, which tells two items of one list apart.
    open: Vec<u64>,
    /// Every `let` met.
    pub lets: Vec<VariableId>,
}

impl<'a> Meanings<'a> {
    pub fn new(spec: &'a Spec, call_names: &HashMap<VariableId, String>, listed: HashSet<EnumId>) -> Self {
        let known = call_names.iter().map(|(id, name)| (*id, digest(("call", name)))).collect();
        Self { spec, known, listed, open: Vec::new(), lets: Vec::new() }
    }

    pub fn of(&mut self, expr: &Expr) -> u64 {
        match &expr.kind {
            ExprKind::Literal(literal) => digest(("literal", literal_text(literal))),
            ExprKind::Variable(id) => self.variable(*id),
            ExprKind::Ambient(ambient) => digest(("ambient", ambient_text(ambient))),
            ExprKind::Fact(call, fact) => {
                let header = if let Fact::Header(name) = fact { name.to_lowercase() } else { String::new() };
                digest((self.variable(*call), discriminant(fact), header))
            }
            ExprKind::Field(record, name) => digest((self.of(record), name.as_str())),
            ExprKind::Spread(values, body) => {
                values.iter().for_each(|(id, value)| self.bind(*id, value));
                self.of(body)
            }
            ExprKind::Bind(id, value, body) => {
                self.bind(*id, value);
                self.of(body)
            }
            ExprKind::If(parts) => digest(("if", self.all(&**parts))),
            ExprKind::Op(op, operands, _) => self.op(op, &expr.ty, operands),
            ExprKind::Function(at, values) => digest((self.spec.functions[*at].name.as_str(), self.all(values))),
            ExprKind::Each(each) => self.each(each),
            ExprKind::Find(list, item, test) | ExprKind::Unique(list, item, test) => {
                digest((discriminant(&expr.kind), self.over(list, *item, |this| this.of(test))))
            }
            ExprKind::List(items) => digest(("list", self.all(items))),
            ExprKind::Object(_) if is_output_object(self.spec, expr) => digest("fields"),
            ExprKind::Object(fields) => {
                let mut fields: Vec<_> = fields.iter().map(|(name, value)| (name.as_str(), self.of(value))).collect();
                fields.sort_unstable();
                digest(fields)
            }
            ExprKind::Template(parts) => {
                let parts = parts.iter().map(|part| match part {
                    Part::Text(text) => digest(text),
                    Part::Value(value) => self.of(value),
                });
                digest(("template", parts.collect::<Vec<_>>()))
            }
        }
    }

    fn all<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> Vec<u64> {
        values.into_iter().map(|value| self.of(value)).collect()
    }

    fn bind(&mut self, id: VariableId, value: &Expr) {
        let meaning = self.of(value);
        self.known.insert(id, meaning);
    }

    fn variable(&mut self, id: VariableId) -> u64 {
        let spec = self.spec;
        if matches!(spec[id].kind, VariableKind::Let(_)) && !self.known.contains_key(&id) {
            for next in prerequisites(spec, id, |other| self.known.contains_key(&other)) {
                if let VariableKind::Let(value) = &spec[next].kind {
                    // A `let` means the same wherever it is first met.
                    let open = std::mem::take(&mut self.open);
                    self.bind(next, value);
                    self.open = open;
                    self.lets.push(next);
                }
            }
        }
        self.known.get(&id).copied().unwrap_or_else(|| digest((discriminant(&spec[id].kind), spec[id].name.as_str())))
    }

    fn over<T>(&mut self, list: &Expr, item: VariableId, inside: impl FnOnce(&mut Self) -> T) -> (u64, T) {
        let list = self.of(list);
        self.known.insert(item, digest(("item", list, self.open.iter().filter(|open| **open == list).count())));
        self.open.push(list);
        let meaning = inside(self);
        self.open.pop();
        (list, meaning)
    }

    fn each(&mut self, each: &Each) -> u64 {
        let Each { source, item, keep, sort, descending, limit, calls: _, counters: _, value } = each;
        // Where a list leaves whole, its order does not choose the items.
        let leaves_whole = limit.is_none() && value.as_ref().is_some_and(|value| is_output_object(self.spec, value));
        digest(self.over(source, *item, |this| {
            let order = (!leaves_whole).then_some((this.all(sort), *descending));
            (this.all(keep), order, this.all(value))
        }))
    }

    fn op(&mut self, op: &Op, ty: &Type, operands: &[Expr]) -> u64 {
        let operands = self.all(operands);
        let detail = match (op, ty, notation(self.spec, op, ty)) {
            (_, _, Notation::Hidden) if operands.len() == 1 => return operands[0],
            (Op::Convert, Type::Enum(id), _) if !self.listed.contains(id) => {
                let mut names: Vec<_> =
                    self.spec.types[*id].names.iter().map(|name| (name.name.as_str(), describe_codes(name))).collect();
                names.sort_unstable();
                digest(names)
            }
            // The name of a type means nothing.
            (Op::Convert, Type::Enum(_), _) | (Op::FromJson, ..) => 0,
            (_, _, Notation::Infix(sign, _) | Notation::Prefix(sign, _) | Notation::Test(sign)) => digest(sign),
            (_, _, Notation::Filter(name, argument)) => digest((name, argument)),
            (_, _, Notation::Hidden | Notation::Index | Notation::Slice) => 0,
        };
        digest((discriminant(op), detail, operands))
    }
}
