//! Turns JSON Schema nodes into a [`Schema`].
//!
//! An object is known by the set of nodes that make it up, which ends recursion. Its properties are filled in from
//! a queue, so that a long chain of objects takes no stack.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use heck::ToUpperCamelCase;
use indexmap::IndexMap;

use super::alternatives::{Alternative, Flattener};
use super::reference::LONGEST_CHAIN;
use super::{Kind, Object, ObjectId, Property, Reader, Result, Schema, Xml, entries, flag, items, text};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{Span, Text};
use crate::types::{LegacyCode, Type};
use crate::yaml::Node;

pub(super) type Key = BTreeSet<BTreeSet<Span>>;

impl Reader<'_> {
    /// The schema of a value that fits any of `nodes`. An object with no name of its own is called after `place`.
    pub fn schema(&mut self, nodes: &[Node], place: &str) -> Result<Schema> {
        let first_new = self.document.objects.next_id();
        let mut resolver = Resolver { flattener: Flattener::default(), unfilled: Vec::new(), open: Vec::new() };
        let choices: Vec<_> = nodes.iter().map(|node| vec![node.clone()]).collect();
        let resolved = resolver.any_of(self, &choices, place).and_then(|schema| {
            while let Some((id, alternatives)) = resolver.unfilled.pop() {
                resolver.fill(self, id, &alternatives)?;
            }
            Ok(schema)
        });
        if resolved.is_err() {
            // Half-filled objects would hide the flaw from the next operation that meets it.
            self.document.known.retain(|_, id| *id < first_new);
        }
        resolved
    }
}

struct Resolver {
    flattener: Flattener,
    unfilled: Vec<(ObjectId, Vec<Alternative>)>,
    /// The lists and maps whose items are being resolved.
    open: Vec<Key>,
}

impl Resolver {
    fn any_of(&mut self, reader: &mut Reader, choices: &[Vec<Node>], place: &str) -> Result<Schema> {
        let mut alternatives = Vec::new();
        for nodes in choices {
            alternatives.extend(self.flattener.all_of(reader, nodes)?);
        }
        let mut by_type: IndexMap<&str, Vec<&Alternative>> = IndexMap::new();
        for alternative in &alternatives {
            for name in type_names(alternative) {
                by_type.entry(name).or_default().push(alternative);
            }
        }
        let null = by_type.shift_remove("null").is_some();
        let mut schemas = Vec::new();
        for (name, alternatives) in by_type {
            let mut schema = annotated(&alternatives);
            schema.kind = self.kind(reader, name, &alternatives, &schema, place)?;
            schemas.push(schema);
        }
        let mut schema = match <[_; 1]>::try_from(schemas) {
            Ok([only]) => only,
            Err(schemas) => Schema {
                kind: if schemas.is_empty() { Kind::Any } else { Kind::Either(schemas) },
                ..annotated(&alternatives.iter().collect::<Vec<_>>())
            },
        };
        schema.nullable = null || alternatives.iter().flatten().any(allows_null);
        Ok(schema)
    }

    fn kind(
        &mut self,
        reader: &mut Reader,
        name: &str,
        alternatives: &[&Alternative],
        schema: &Schema,
        place: &str,
    ) -> Result<Kind> {
        let nodes = || alternatives.iter().copied().flatten();
        Ok(match (name, schema.format.as_deref()) {
            ("file", _) | ("string", Some("binary")) => Kind::Binary,
            ("string", Some("date")) => Kind::Plain(Type::Date),
            ("string", Some("date-time")) => Kind::Plain(Type::DateTime),
            ("string", _) => Kind::Plain(Type::String),
            ("integer", _) => Kind::Plain(Type::Integer),
            ("number", Some("decimal")) => Kind::Plain(Type::Decimal),
            ("number", _) => Kind::Plain(Type::Number),
            ("boolean", _) => Kind::Plain(Type::Boolean),
            ("array", _) => Kind::List(self.inside(reader, alternatives, item_nodes, place)?),
            ("object", _) if nodes().all(|node| entries(node.get("properties")).is_empty()) => {
                Kind::Map(self.inside(reader, alternatives, other_nodes, place)?)
            }
            ("object", _) => Kind::Object(self.object(reader, alternatives, place)),
            _ => Kind::Any,
        })
    }

    /// The items of a list, or the values of a map.
    fn inside(
        &mut self,
        reader: &mut Reader,
        alternatives: &[&Alternative],
        choices_in: fn(&Alternative) -> Vec<Vec<Node>>,
        place: &str,
    ) -> Result<Box<Schema>> {
        let choices: Vec<_> = alternatives.iter().flat_map(|alternative| choices_in(alternative)).collect();
        let key = key(&choices);
        let Some(first) = choices.iter().flatten().next().filter(|_| !self.open.contains(&key)) else {
            return Ok(Box::default());
        };
        if self.open.len() >= LONGEST_CHAIN / 2 {
            let message = format!("lists and maps are nested more than {} levels deep", self.open.len());
            return Err(Diagnostic::new(Code::OverLimit, first.span, message));
        }
        self.open.push(key);
        let schema = self.any_of(reader, &choices, place);
        self.open.pop();
        schema.map(Box::new)
    }

    fn object(&mut self, reader: &mut Reader, alternatives: &[&Alternative], place: &str) -> ObjectId {
        // Without the nodes that only wrap or describe it, all uses of a schema share one object.
        let shapes =
            |node: &&Node| ["properties", "required", "additionalProperties"].iter().any(|k| node.get(k).is_some());
        let mut seen = HashSet::new();
        let mut parts: Vec<Alternative> = Vec::new();
        for alternative in alternatives {
            let mut spans = BTreeSet::new();
            let nodes = alternative.iter().filter(shapes).filter(|node| spans.insert(node.span)).cloned().collect();
            if seen.insert(spans) {
                parts.push(nodes);
            }
        }
        let document = &mut *reader.document;
        *document.known.entry(key(&parts)).or_insert_with(|| {
            let in_all = |node: &&Node| alternatives.iter().all(|nodes| nodes.iter().any(|n| n.span == node.span));
            let named = alternatives[0].iter().filter(in_all).find_map(|node| document.names.get(&node.span));
            // `io.k8s.api.core.v1.Pod`
            let name = named.and_then(|name| name.rsplit('.').next()).filter(|name| !name.is_empty()).unwrap_or(place);
            let id = document.objects.add(Object { name: name.to_upper_camel_case(), ..Object::default() });
            self.unfilled.push((id, parts));
            id
        })
    }

    fn fill(&mut self, reader: &mut Reader, id: ObjectId, alternatives: &[Alternative]) -> Result<()> {
        /// A property's nodes in each alternative that has it, and how many of those require it.
        struct Found(Text, Vec<Vec<Node>>, usize);
        let mut found: IndexMap<Arc<str>, Found> = IndexMap::new();
        for alternative in alternatives {
            let mut own: IndexMap<Arc<str>, (Text, Vec<Node>, bool)> = IndexMap::new();
            for (name, node) in alternative.iter().flat_map(|node| entries(node.get("properties"))) {
                own.entry(name.text.clone()).or_insert_with(|| (name.clone(), Vec::new(), false)).1.push(node.clone());
            }
            for name in alternative.iter().flat_map(|node| items(node.get("required"))).filter_map(Node::as_text) {
                own.entry(name.text.clone()).or_insert_with(|| (name, Vec::new(), false)).2 = true;
            }
            for (key, (name, nodes, required)) in own {
                self.flattener.spend(1, name.span)?;
                let Found(_, choices, requiring) = found.entry(key).or_insert_with(|| Found(name, Vec::new(), 0));
                choices.extend((!nodes.is_empty()).then_some(nodes));
                *requiring += usize::from(required);
            }
        }
        let mut properties = Vec::with_capacity(found.len());
        for Found(name, choices, requiring) in found.into_values() {
            let schema = self.any_of(reader, &choices, &name)?;
            properties.push(Property { name, required: requiring == alternatives.len(), schema });
        }
        let others: Vec<_> = alternatives.iter().flat_map(other_nodes).collect();
        let others = if others.is_empty() { None } else { Some(self.any_of(reader, &others, "Value")?) };
        let object = &mut reader.document.objects[id];
        (object.properties, object.others) = (properties, others);
        Ok(())
    }
}

fn key(alternatives: &[Alternative]) -> Key {
    alternatives.iter().map(|nodes| nodes.iter().map(|node| node.span).collect()).collect()
}

fn item_nodes(alternative: &Alternative) -> Vec<Vec<Node>> {
    let given = alternative.iter().flat_map(|node| [node.get("prefixItems"), node.get("items")]).flatten();
    // The items of a tuple are read as a list of any of them.
    let tuples = given.clone().flat_map(|items| items.as_list().unwrap_or_default()).map(|item| vec![item.clone()]);
    let all: Vec<_> = given.filter(|items| items.as_map().is_some()).cloned().collect();
    tuples.chain((!all.is_empty()).then_some(all)).collect()
}

fn other_nodes(alternative: &Alternative) -> Vec<Vec<Node>> {
    let additional = alternative.iter().filter_map(|node| node.get("additionalProperties"));
    let patterned = alternative.iter().flat_map(|node| entries(node.get("patternProperties"))).map(|(_, node)| node);
    additional.filter(|node| node.as_bool() != Some(false)).chain(patterned).map(|node| vec![node.clone()]).collect()
}

/// The JSON types that an alternative allows: as declared, or else as its keywords imply.
fn type_names(alternative: &Alternative) -> Vec<&str> {
    let declared = alternative.iter().filter_map(|node| node.get("type")).map(|declared| {
        let names = declared.as_list().unwrap_or(std::slice::from_ref(declared));
        names.iter().map(|name| name.as_str().unwrap_or("null")).collect::<Vec<_>>()
    });
    let narrow = |outer: Vec<_>, inner: Vec<_>| {
        let both: Vec<_> = outer.iter().copied().filter(|name| inner.contains(name)).collect();
        if both.is_empty() { outer } else { both }
    };
    let has = |key| alternative.iter().any(|node| node.get(key).is_some_and(|value| value.as_list().is_none()));
    declared.reduce(narrow).unwrap_or_else(|| match listed(alternative) {
        _ if has("properties") || has("additionalProperties") => vec!["object"],
        _ if has("items") => vec!["array"],
        Some(values) => values.iter().map(type_of).collect(),
        None if alternative.last().is_some_and(is_only_nullable) => vec!["null"],
        None => vec!["any"],
    })
}

fn type_of(value: &Node) -> &'static str {
    match LegacyCode::from_document(value) {
        Some(LegacyCode::Boolean(_)) => "boolean",
        Some(LegacyCode::Integer(_)) => "integer",
        Some(LegacyCode::Text(_)) if value.as_number().is_some() => "number",
        Some(LegacyCode::Text(_)) => "string",
        None if value.is_null() => "null",
        None => "any",
    }
}

/// The values of `enum` or `const`.
fn listed(alternative: &Alternative) -> Option<&[Node]> {
    alternative
        .iter()
        .find_map(|node| node.get("const").map(std::slice::from_ref).or_else(|| node.get("enum")?.as_list()))
}

/// OpenAPI 3.0 has no type for null, so `{ nullable: true }` stands for it among choices.
fn is_only_nullable(node: &Node) -> bool {
    entries(Some(node)).len() == 1 && flag(node, "nullable")
}

fn allows_null(node: &Node) -> bool {
    ["nullable", "x-nullable", "x-isnullable"].iter().any(|key| flag(node, key))
        || items(node.get("enum")).iter().any(Node::is_null)
}

/// All that is said of a value but its kind. A limit holds only if every alternative has it.
fn annotated(alternatives: &[&Alternative]) -> Schema {
    let nodes = || alternatives.iter().copied().flatten();
    let first = |key| nodes().find_map(|node| node.get(key)?.as_text());
    let shared = |key| {
        let mut values = alternatives.iter().map(|nodes| nodes.iter().find_map(|node| node.get(key)?.as_text()));
        let value = values.next()??;
        values.all(|other| other.is_some_and(|other| other.text == value.text)).then_some(value)
    };
    let marked = |keys: &[&str]| {
        let says = |nodes: &&Alternative| nodes.iter().any(|node| keys.iter().any(|key| flag(node, key)));
        !alternatives.is_empty() && alternatives.iter().all(says)
    };
    let values: Option<Vec<_>> = alternatives.iter().map(|alternative| listed(alternative)).collect();
    let mut seen = HashSet::new();
    let values = values.into_iter().flatten().flatten().filter(|value| seen.insert(value.as_str()));
    let xml = nodes().find_map(|node| node.get("xml")).map(|xml| Xml {
        name: xml.get("name").and_then(Node::as_text),
        namespace: xml.get("namespace").and_then(Node::as_text),
        attribute: flag(xml, "attribute") || text(xml, "nodeType") == Some("attribute"),
        wrapped: flag(xml, "wrapped") || text(xml, "nodeType") == Some("element"),
    });
    Schema {
        span: nodes().next().map(|node| node.span).unwrap_or_default(),
        deprecated: marked(&["deprecated", "x-deprecated"]),
        read_only: marked(&["readOnly"]),
        write_only: marked(&["writeOnly"]),
        codes: values.filter_map(LegacyCode::from_document).collect(),
        description: first("description").filter(|text| !text.trim().is_empty()),
        format: shared("format"),
        minimum: shared("minimum"),
        maximum: shared("maximum"),
        max_length: shared("maxLength"),
        default: shared("default"),
        example: first("example"),
        xml: xml.unwrap_or_default(),
        ..Schema::default()
    }
}

impl LegacyCode {
    fn from_document(value: &Node) -> Option<Self> {
        let integer = value.as_number().and_then(|digits| digits.parse().ok()).map(Self::Integer);
        integer.or(value.as_bool().map(Self::Boolean)).or_else(|| Some(Self::Text(value.as_str()?.into())))
    }
}
