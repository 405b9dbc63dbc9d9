//! What `tools/list` serves for a tool.
//!
//! One schema that a client cannot read often takes its whole tool list down, so these keep to what all of them
//! take: no `$ref`, one `type` to a node, `items` on every array, `properties` on every object, standard formats.
//! What such a schema cannot say, such as the meaning of an enum's names, goes into the description.

use serde_json::{Map, Value, json};

use crate::ir::{Effect, Spec, Tool};
use crate::types::{Declared, EnumName, Limits, RecordId, Type, Types};

const DECIMAL: &str = r"^-?[0-9]+(\.[0-9]+)?$";

/// The entry of `tool` in `tools/list`.
pub fn listing(spec: &Spec, tool: &Tool) -> Value {
    let mut entry = Map::new();
    entry.insert("name".into(), tool.name.as_str().into());
    if let Some(title) = &tool.title {
        entry.insert("title".into(), title.as_str().into());
    }
    entry.insert("description".into(), tool.description.as_str().into());
    entry.insert("inputSchema".into(), Side::Input.record(&spec.types, tool.input).into());
    entry.insert("outputSchema".into(), Side::Output.record(&spec.types, tool.output).into());
    entry.insert("annotations".into(), annotations(tool.effect));
    entry.into()
}

/// Every write can be repeated with the same arguments: by its key, or because it is `natural`.
/// The world is closed, since hosts come from the spec alone.
fn annotations(effect: Effect) -> Value {
    json!({
        "readOnlyHint": effect == Effect::Read,
        "destructiveHint": effect == Effect::Destructive,
        "idempotentHint": true,
        "openWorldHint": false,
    })
}

/// Whether a caller must give this input, or this field of one.
pub fn is_required(input: &Declared) -> bool {
    !input.ty.is_optional() && input.default.is_none()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Input,
    Output,
}

type Schema = Map<String, Value>;

impl Side {
    /// An output stays open, so that a client which listed the tools before a field was added goes on working.
    fn record(self, types: &Types, id: RecordId) -> Schema {
        let fields = &types[id].fields;
        let properties = fields.iter().map(|field| (field.name.to_string(), self.value(types, &field.declared).into()));
        let required = fields.iter().filter(|field| self == Self::Output || is_required(&field.declared));
        let required: Vec<_> = required.map(|field| field.name.as_str()).collect();
        let mut schema = typed("object", [("properties", properties.collect::<Schema>().into())]);
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        if self == Self::Input {
            schema.insert("additionalProperties".into(), false.into());
        }
        schema
    }

    fn value(self, types: &Types, declared: &Declared) -> Schema {
        let mut notes = Vec::new();
        let mut schema = self.present(types, declared, &mut notes);
        // Nothing holds an output to its limits, so its schema does not promise them.
        if self == Self::Input {
            limit(&mut schema, declared, &mut notes);
        }
        // Several clients refuse a union in an input, so only one for which null has a meaning of its own gets it.
        let shows_null = if self == Self::Input { declared.nullable } else { declared.ty.is_optional() };
        if shows_null && *declared.ty.present() != Type::Never {
            schema = Schema::from_iter([("anyOf".into(), json!([schema, { "type": "null" }]))]);
        }
        let description: Vec<_> = declared.description.iter().map(|text| text.trim_end().into()).chain(notes).collect();
        if !description.is_empty() {
            schema.insert("description".into(), description.join("\n").into());
        }
        if self == Self::Input {
            schema.extend(
                declared.default.clone().filter(|value| !value.is_null()).map(|value| ("default".into(), value)),
            );
            if !declared.examples.is_empty() {
                schema.insert("examples".into(), declared.examples.clone().into());
            }
        }
        schema
    }

    /// The schema of the value where it is not none.
    fn present(self, types: &Types, declared: &Declared, notes: &mut Vec<String>) -> Schema {
        let items = || declared.items().map(|item| self.value(types, &item)).unwrap_or_default().into();
        match declared.ty.present() {
            Type::String | Type::Sent => typed("string", []),
            Type::Integer => typed("integer", []),
            Type::Number => typed("number", []),
            Type::Decimal => typed("string", [("pattern", DECIMAL.into())]),
            Type::Boolean => typed("boolean", []),
            Type::Date => typed("string", [("format", "date".into())]),
            Type::DateTime => typed("string", [("format", "date-time".into())]),
            Type::Enum(id) => {
                let names = types[*id].names.iter().filter(|name| self == Self::Output || !name.otherwise);
                notes.extend(names.clone().filter_map(explain));
                typed("string", [("enum", names.map(|name| name.name.as_str()).collect())])
            }
            Type::Record(id) => self.record(types, *id),
            Type::List(_) => typed("array", [("items", items())]),
            Type::Map(_) => typed("object", [("properties", json!({})), ("additionalProperties", items())]),
            Type::Never | Type::Opaque | Type::Invalid | Type::Optional(_) => typed("null", []),
        }
    }
}

fn typed<const N: usize>(name: &str, more: [(&str, Value); N]) -> Schema {
    [("type", name.into())].into_iter().chain(more).map(|(key, value)| (key.to_owned(), value)).collect()
}

fn explain(name: &EnumName) -> Option<String> {
    name.description.as_ref().map(|description| format!("{}: {}", name.name, description.trim_end()))
}

fn limit(schema: &mut Schema, declared: &Declared, notes: &mut Vec<String>) {
    let Limits { pattern, min_length, max_length, min, max, max_items } = &declared.limits;
    let ty = declared.ty.present();
    let most = if matches!(ty, Type::Map(_)) { "maxProperties" } else { "maxItems" };
    schema.extend(pattern.as_ref().map(|pattern| ("pattern".into(), pattern.written.as_str().into())));
    for (key, count) in [("minLength", min_length), ("maxLength", max_length), (most, max_items)] {
        schema.extend(count.map(|count| (key.into(), count.into())));
    }
    for (key, words, bound) in [("minimum", "At least", min), ("maximum", "At most", max)] {
        let Some(bound) = bound else { continue };
        // JSON Schema bounds only numbers, and a decimal travels as a string.
        match bound.parse::<serde_json::Number>().ok().filter(|_| matches!(ty, Type::Integer | Type::Number)) {
            Some(number) => drop(schema.insert(key.into(), number.into())),
            None => notes.push(format!("{words} {bound}.")),
        }
    }
}
