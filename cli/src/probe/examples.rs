//! Arguments for a tool, from the `examples` of its inputs.

use facade_spec::schema::is_required;
use facade_spec::types::{Declared, Field, RecordId, Type, Types};
use serde_json::{Map, Value};

/// Each example of each input is used once, up to this many calls.
const MOST_CALLS: usize = 10;
/// An input may be a record that holds itself.
const DEEPEST: usize = 8;

/// The arguments of each call. Fails with a required input that has no example.
pub fn arguments(types: &Types, input: RecordId) -> Result<Vec<Value>, &Field> {
    let mut calls = records(types, input, DEEPEST)?;
    // With all its filters at once, a search may find nothing to look at.
    let mut fewest = calls[0].as_object().cloned().unwrap_or_default();
    fewest.retain(|name, _| types[input].field(name).is_some_and(|field| is_required(&field.declared)));
    if !calls.contains(&fewest.clone().into()) {
        calls.push(fewest.into());
    }
    Ok(calls)
}

/// At least one.
fn records(types: &Types, id: RecordId, depth: usize) -> Result<Vec<Value>, &Field> {
    let mut given = Vec::new();
    for field in &types[id].fields {
        let values = if is_required(&field.declared) {
            values(types, &field.declared, depth)
        } else {
            field.declared.examples.clone()
        };
        match values.is_empty() {
            true if is_required(&field.declared) => return Err(field),
            true => {}
            false => given.push((field.name.to_string(), values)),
        }
    }
    let count = given.iter().map(|(_, values)| values.len()).max().unwrap_or(1).min(MOST_CALLS);
    let record = |turn: usize| -> Map<_, _> {
        given.iter().map(|(name, values)| (name.clone(), values[turn % values.len()].clone())).collect()
    };
    Ok((0..count).map(record).map(Value::from).collect())
}

/// Its examples, or else what its type alone provides.
fn values(types: &Types, declared: &Declared, depth: usize) -> Vec<Value> {
    match &declared.ty {
        _ if !declared.examples.is_empty() => declared.examples.clone(),
        Type::Boolean => vec![false.into()],
        Type::Enum(id) => types[*id].inputs().take(1).map(|name| name.name.as_str().into()).collect(),
        Type::Record(id) if depth > 0 => records(types, *id, depth - 1).unwrap_or_default(),
        Type::List(_) if depth > 0 => {
            let items = declared.items().map(|item| values(types, &item, depth - 1)).unwrap_or_default();
            items.into_iter().map(|item| vec![item].into()).collect()
        }
        _ => Vec::new(),
    }
}
