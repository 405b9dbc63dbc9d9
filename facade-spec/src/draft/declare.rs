//! Writes a reply's type into the spec, where no API document will give it.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::block::{Block, Value};
use super::names::camel;
use super::tool::Draft;
use crate::types::{RecordId, Type, Types};

/// The nearest records are declared. A large service's types lead to hundreds.
const MOST_RECORDS: usize = 40;

impl Draft {
    /// Sets the call's `returns`, and drops from `types` what it does not declare. False if that leaves nothing.
    /// `written` has the types that the spec declares, each as its words.
    pub fn declare(&mut self, types: &mut Types, reply: &Type, written: &HashMap<String, String>) -> bool {
        let mut uses = reached(types, reply, MOST_RECORDS);
        let fields = uses.keys().flat_map(|id| &types[*id].fields);
        let untyped = fields.filter(|field| *field.declared.ty.innermost() == Type::Opaque);
        let untyped: Vec<_> = untyped.map(|field| field.name.to_string()).collect();
        self.call.list("The reply also has these, whose types are not known", &untyped);
        loop {
            let kept: Vec<_> = uses.keys().copied().filter(|id| !types[*id].fields.is_empty()).collect();
            let has_a_name = |ty: &Type| match ty.innermost() {
                Type::Record(id) => kept.contains(id),
                other => *other != Type::Opaque,
            };
            if !has_a_name(reply) {
                return false;
            }
            kept.iter().for_each(|id| types[*id].fields.retain(|field| has_a_name(&field.declared.ty)));
            if kept.iter().all(|id| !types[*id].fields.is_empty()) {
                break;
            }
        }
        uses = reached(types, reply, usize::MAX);
        let named: Vec<_> = uses.iter().filter(|(_, needs_name)| **needs_name).map(|(id, _)| *id).collect();
        let mut fresh = super::names::Names::default();
        named.iter().for_each(|id| types[*id].name = fresh.take(&[&camel(&types[*id].name)]));
        // Operations of one service share types, which an earlier draft may have declared.
        let is_declared = |types: &Types, id: RecordId| {
            let words = super::words_of(&record(types, id, &uses).render(0, 2));
            written.get(&types[id].name) == Some(&words)
        };
        let agree = named.iter().all(|id| !self.type_names.has(&types[*id].name) || is_declared(types, *id));
        let new: Vec<_> = named.into_iter().filter(|id| !(agree && is_declared(types, *id))).collect();
        new.iter().for_each(|id| types[*id].name = self.type_names.take(&[&types[*id].name]));
        new.iter().for_each(|id| self.types.set(&types[*id].name, Value::Block(record(types, *id, &uses))));
        self.call.set("returns", spelled(types, reply, &uses));
        true
    }
}

/// The records in a reply, nearest first, and whether each needs a name to be referred to by.
fn reached(types: &Types, reply: &Type, most: usize) -> IndexMap<RecordId, bool> {
    let mut uses = IndexMap::new();
    let mut waiting = std::collections::VecDeque::from([(reply, 0)]);
    while let Some((ty, depth)) = waiting.pop_front() {
        let Type::Record(id) = ty.innermost() else { continue };
        if let Some(needs_name) = uses.get_mut(id) {
            *needs_name = true;
        } else if uses.len() < most {
            let needs_name = !matches!(ty, Type::Record(_)) || depth > 2;
            uses.insert(*id, needs_name);
            waiting.extend(
                types[*id].fields.iter().map(|field| (&field.declared.ty, if needs_name { 0 } else { depth + 1 })),
            );
        }
    }
    uses
}

fn record(types: &Types, id: RecordId, uses: &IndexMap<RecordId, bool>) -> Block {
    let mut fields = Block::default();
    types[id].fields.iter().for_each(|field| fields.set(&field.name, spelled(types, &field.declared.ty, uses)));
    Block::of("fields", Value::Block(fields))
}

fn spelled(types: &Types, ty: &Type, uses: &IndexMap<RecordId, bool>) -> Value {
    match ty {
        Type::Record(id) if !uses[id] => Value::Block(record(types, *id, uses)),
        _ => types.show(ty).into(),
    }
}
