//! Inputs for the values that a request takes, and the trees of templates that send them.

use super::block::{Block, Value, bare};
use super::names::{
    brief, camel, capitalized, has_word, is_id, literal, looks_internal, looks_secret, position, snake, words,
};
use super::tool::Draft;
use crate::document::{Kind, ObjectId, Objects, Property, Schema};
use crate::types::{LegacyCode, Type, Types};

/// The most optional inputs that a query, or one object of a body, gets.
const MOST_OPTIONAL: usize = 8;
/// A longer list of values is left as free text.
const MOST_NAMES: usize = 30;
const DEEPEST: usize = 12;
const MOST_USEFUL: &str = "q query search name title subject summary text body message description comment content \
    state status type email to from channel user labels tags since";

/// A value that a request takes.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub name: &'a str,
    /// What it is a part of, which tells it from another of the same name.
    pub parent: &'a str,
    pub schema: &'a Schema,
    pub required: bool,
    /// It shares its place with punctuation, so it cannot be free text.
    pub narrow: bool,
}

impl<'a> Wanted<'a> {
    pub fn of(property: &'a Property, parent: &'a str) -> Self {
        Self { name: &property.name, parent, schema: &property.schema, required: property.required, narrow: false }
    }
}

/// An input, and the filter that makes it what the request takes.
pub struct Input {
    pub name: String,
    pub filter: &'static str,
}

impl Input {
    pub fn template(&self) -> String {
        format!("{{{{ {}{} }}}}", self.name, self.filter)
    }
}

/// Of alternatives, the one that is simplest to give.
pub fn simplest(schema: &Schema) -> &Schema {
    let Kind::Either(choices) = &schema.kind else { return schema };
    let rank = |choice: &&Schema| match choice.kind {
        Kind::Plain(Type::String) => 0,
        Kind::Plain(_) => 1,
        _ => 2,
    };
    choices.iter().min_by_key(rank).unwrap_or(schema)
}

pub fn is_plain(schema: &Schema) -> bool {
    matches!(simplest(schema).kind, Kind::Plain(_) | Kind::Any | Kind::Binary)
}

/// Whether one input can hold it.
pub fn is_flat(schema: &Schema) -> bool {
    match &simplest(schema).kind {
        Kind::List(item) | Kind::Map(item) => is_plain(item),
        _ => is_plain(schema),
    }
}

impl Draft {
    /// The required ones of `properties` and the most useful of the rest, in their order. Others go to a comment.
    pub fn choose<'a>(&mut self, properties: &[&'a Property]) -> Vec<&'a Property> {
        let is_offered = |property: &Property| {
            let Property { name, schema, .. } = property;
            let typed = |schema: &Schema| matches!(simplest(schema).kind, Kind::Plain(_));
            let holdable = if let Kind::List(item) = &simplest(schema).kind { typed(item) } else { typed(schema) };
            // These would turn the reply into a stream, or into what the draft does not read.
            let changes_the_reply = position(name, "watch follow stream pretty format fields callback").is_some();
            let grants_rights = has_word(name, "admin superuser staff sudo privileged role roles permissions");
            let hidden = grants_rights || looks_secret(name) || looks_internal(name, schema.description.as_deref());
            holdable && !(changes_the_reply || hidden || schema.deprecated || schema.has_format("password"))
        };
        let sendable = properties.iter().copied().filter(|property| !property.schema.read_only);
        let mut optional: Vec<_> = sendable.clone().filter(|found| !found.required && is_offered(found)).collect();
        optional.sort_by_cached_key(|property| position(&property.name, MOST_USEFUL).unwrap_or(usize::MAX));
        optional.truncate(MOST_OPTIONAL);
        let (chosen, others): (Vec<_>, Vec<_>) =
            sendable.partition(|found| found.required || optional.iter().any(|chosen| std::ptr::eq(*chosen, *found)));
        self.inputs_left_out.extend(others.iter().map(|property| property.name.to_string()));
        chosen
    }

    /// The properties of a body's object that are drafted. One that only wraps the rest counts as required.
    pub fn choose_members<'a>(&mut self, objects: &'a Objects, id: ObjectId, depth: usize) -> Vec<&'a Property> {
        let all: Vec<_> = objects[id].properties.iter().collect();
        match all[..] {
            [only] if depth < 2 && !only.schema.read_only => all,
            _ => self.choose(&all),
        }
    }

    /// A value of a query, a header, a form or JSON.
    pub fn sent(&mut self, objects: &Objects, wanted: Wanted, depth: usize) -> Value {
        let schema = simplest(wanted.schema);
        match (&schema.kind, &schema.codes[..]) {
            (Kind::Plain(_), [LegacyCode::Text(only)]) if wanted.required => literal(only).into(),
            (Kind::Plain(_), [only]) if wanted.required => bare(only),
            _ if is_flat(schema) => self.input(wanted).template().into(),
            (Kind::List(item), _) if depth < DEEPEST / 2 => {
                Value::List(vec![self.sent(objects, Wanted { schema: item, required: true, ..wanted }, depth + 1)])
            }
            (Kind::List(_), _) => Value::List(Vec::new()),
            (Kind::Object(id), _) if depth < DEEPEST => {
                let mut members = Block::default();
                for property in self.choose_members(objects, *id, depth) {
                    members.set(&property.name, self.sent(objects, Wanted::of(property, wanted.name), depth + 1));
                }
                Value::Block(members)
            }
            _ => Value::Block(Block::default()),
        }
    }

    /// Declares an input for a plain value, or for a list or a map of them.
    pub fn input(&mut self, wanted: Wanted) -> Input {
        let own = snake(wanted.name);
        let name = self.scope.take(&[&own, &format!("{}_{own}", snake(wanted.parent))]);
        let schema = simplest(wanted.schema);
        let (outer, item) = match &schema.kind {
            Kind::List(item) => (Some("list"), simplest(item)),
            Kind::Map(item) => (Some("map"), simplest(item)),
            _ => (None, schema),
        };
        let ty = if let Kind::Plain(ty) = &item.kind { ty } else { &Type::String };
        let codes: Vec<_> = item.codes.iter().filter(|code| !code.to_string().trim().is_empty()).collect();
        let is_enum = (1..=MOST_NAMES).contains(&codes.len()) && matches!(ty, Type::String | Type::Integer);
        // JavaScript clients round integers above 2^53.
        let is_long_id = *ty == Type::Integer && item.has_format("int64") && is_id(wanted.name) && !is_enum;
        let (item_type, filter) = match outer {
            _ if is_enum => (self.enumeration(&name, &codes), ""),
            None if is_long_id => ("string".into(), " | integer"),
            Some("list") if is_long_id => ("string".into(), " | map('integer')"),
            _ => (Types::default().show(ty), ""),
        };
        let whole = outer.map_or(item_type.clone(), |outer| format!("{outer}<{item_type}>"));
        let mut declared = Block::of("type", if wanted.required { whole } else { whole + "?" });
        if outer.is_none() && !is_enum {
            let pattern = if is_long_id { Some("^-?[0-9]+$") } else { wanted.narrow.then_some("^[A-Za-z0-9_.-]+$") };
            limit(&mut declared, &item_type, item, pattern);
        }
        let description =
            wanted.schema.description.as_deref().map(|text| brief(text, 240)).filter(|text| !text.is_empty());
        declared.set("description", description.unwrap_or_else(|| format!("{}.", capitalized(&words(&name)))));
        self.inputs.set(&name, Value::Inline(declared));
        if wanted.required && outer.is_none() && !looks_secret(&name) && self.subject.len() < 4 {
            self.subject.push(name.clone());
        }
        Input { name, filter }
    }

    fn enumeration(&mut self, input: &str, codes: &[&LegacyCode]) -> String {
        let name = self.type_names.take(&[&camel(&format!("{} {input}", self.name))]);
        let names = if codes.iter().all(|code| matches!(code, LegacyCode::Text(_))) {
            Value::List(codes.iter().map(|code| code.to_string().into()).collect())
        } else {
            let coded = |code: &LegacyCode| if let LegacyCode::Text(text) = code { text.into() } else { bare(code) };
            let entry = |all: Block, code: &&LegacyCode| {
                all.with(&code.to_string(), Value::Inline(Block::of("code", coded(code))))
            };
            Value::Inline(codes.iter().fold(Block::default(), entry))
        };
        self.types.set(&name, Value::Block(Block::of("enum", names)));
        name
    }
}

fn limit(declared: &mut Block, ty: &str, schema: &Schema, pattern: Option<&str>) {
    // Documents made from code state the bounds of a machine's integers, which tell a caller nothing.
    let whole =
        |text: &Option<crate::Text>| text.as_ref()?.parse::<i32>().ok().filter(|n| n.unsigned_abs() < i32::MAX as u32);
    let (least, most) = (whole(&schema.minimum), whole(&schema.maximum));
    let longest = whole(&schema.max_length).filter(|length| *length > 0);
    match (ty, pattern) {
        ("string", Some(pattern)) => declared.set("pattern", pattern),
        ("string", None) => {
            longest.into_iter().for_each(|length| declared.set("max_length", bare(length)));
            let fits = |example: &&crate::Text| example.len() <= longest.unwrap_or(80).min(80) as usize;
            if let Some(example) = schema.example.as_ref().filter(fits).filter(|example| !example.is_empty()) {
                declared.set("examples", Value::List(vec![example.as_str().into()]));
            }
        }
        ("integer" | "number" | "decimal", _) if least.zip(most).is_none_or(|(least, most)| least <= most) => {
            least.into_iter().for_each(|least| declared.set("min", bare(least)));
            most.into_iter().for_each(|most| declared.set("max", bare(most)));
        }
        _ => {}
    }
}
