//! The diff is held against the schemas that are served, which it does not read.

use std::collections::BTreeMap;

use facade_spec::diff::{Class, Diff};
use facade_spec::schema::listing;
use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::valid;

const TEXTS: [&str; 9] = ["", "a", "b", "ab", "abc", "abcd", "a1", "12", "ABC"];
const PATTERNS: [&str; 5] = ["^[a-z]+$", "^[a-z0-9]*$", "^a", "b", "^.{2,3}$"];

#[derive(Clone)]
enum Kind {
    Scalar(&'static str),
    Enum(Vec<&'static str>),
    List(Box<Shape>),
    Map(&'static str),
    Record(BTreeMap<&'static str, Shape>),
}

#[derive(Clone)]
struct Shape {
    kind: Kind,
    optional: bool,
    pattern: Option<&'static str>,
    /// Of a number, or of a length.
    bounds: [Option<u32>; 2],
}

fn scalar(rng: &mut Rng) -> &'static str {
    rng.choice(["string", "string", "integer", "integer", "number", "decimal", "boolean", "date", "datetime"]).unwrap()
}

fn record(rng: &mut Rng, depth: u32) -> Kind {
    Kind::Record((0..rng.u32(1..4)).map(|_| (field_name(rng), Shape::random(rng, depth))).collect())
}

fn field_name(rng: &mut Rng) -> &'static str {
    rng.choice(["p", "q", "r", "s", "t"]).unwrap()
}

impl Shape {
    fn of(kind: Kind) -> Self {
        Self { kind, optional: false, pattern: None, bounds: [None; 2] }
    }

    fn random(rng: &mut Rng, depth: u32) -> Self {
        let kind = match rng.u32(..if depth == 0 { 6 } else { 10 }) {
            0..4 => Kind::Scalar(scalar(rng)),
            4 => Kind::Enum(["x", "y", "z"][..rng.usize(1..4)].into()),
            5 => Kind::Map(scalar(rng)),
            6 | 7 => Kind::List(Box::new(Self::random(rng, depth - 1))),
            _ => record(rng, depth - 1),
        };
        let mut shape = Self { optional: rng.bool(), ..Self::of(kind) };
        (0..rng.u32(..3)).for_each(|_| shape.change_limits(rng));
        shape
    }

    fn change_limits(&mut self, rng: &mut Rng) {
        match rng.u32(..3) {
            0 => self.pattern = rng.choice(PATTERNS).filter(|_| rng.u32(..4) > 0),
            1 => self.bounds[0] = rng.bool().then(|| rng.u32(..3)),
            _ => self.bounds[1] = rng.bool().then(|| rng.u32(2..5)),
        }
    }

    fn change(&mut self, rng: &mut Rng, is_root: bool) {
        match (&mut self.kind, rng.u32(..8)) {
            (Kind::Record(fields), 0) => drop(fields.insert(field_name(rng), Self::random(rng, 1))),
            (Kind::Record(fields), 1) if fields.len() > 1 => drop(fields.remove(field_name(rng))),
            (Kind::Record(fields), choice) if is_root || choice < 6 => {
                let at = rng.usize(..fields.len());
                fields.values_mut().nth(at).unwrap().change(rng, false);
            }
            (Kind::List(item), 0..4) => item.change(rng, false),
            (Kind::Enum(names), 0..4) => *names = ["x", "y", "z"][rng.usize(..2)..rng.usize(2..4)].into(),
            (_, 0..5) => self.change_limits(rng),
            (_, 5 | 6) => self.optional = !self.optional,
            (kind, _) => *kind = Kind::Scalar(scalar(rng)),
        }
    }

    /// Declares it in `types`, and gives its name. Only inputs have limits.
    fn declare(&self, types: &mut Map<String, Value>, is_input: bool) -> String {
        let (mut declared, bounds) = match &self.kind {
            Kind::Scalar("string") => (json!({ "type": "string" }), [Some("min_length"), Some("max_length")]),
            Kind::Scalar(name @ ("integer" | "number")) => (json!({ "type": name }), [Some("min"), Some("max")]),
            Kind::Scalar(name) => (json!({ "type": name }), [None; 2]),
            Kind::Enum(names) => (json!({ "enum": names }), [None; 2]),
            Kind::Map(value) => (json!({ "type": format!("map<{value}>") }), [None; 2]),
            Kind::List(item) => {
                (json!({ "type": format!("list<{}>", item.declare(types, is_input)) }), [None, Some("max_items")])
            }
            Kind::Record(_) => (json!({ "fields": self.declare_fields(types, is_input) }), [None; 2]),
        };
        if is_input {
            for (key, bound) in bounds.into_iter().zip(self.bounds).filter_map(|(key, bound)| key.zip(bound)) {
                declared[key] = bound.into();
            }
            if let (Kind::Scalar("string"), Some(pattern)) = (&self.kind, self.pattern) {
                declared["pattern"] = pattern.into();
            }
        }
        let name = format!("T{}", types.len());
        types.insert(name.clone(), declared);
        name + if self.optional { "?" } else { "" }
    }

    fn declare_fields(&self, types: &mut Map<String, Value>, is_input: bool) -> Map<String, Value> {
        let Kind::Record(fields) = &self.kind else { unreachable!("only a record has fields") };
        fields.iter().map(|(name, field)| (name.to_string(), field.declare(types, is_input).into())).collect()
    }

    /// The output that gives all of the value at `path`.
    fn output(&self, path: &str, depth: usize) -> Value {
        match &self.kind {
            Kind::Record(fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, field)| (name.to_string(), field.output(&format!("{path}.{name}"), depth)));
                json!({ "fields": fields.collect::<Map<_, _>>() })
            }
            Kind::List(item) => {
                let name = format!("item{depth}");
                let mut list = json!({ "each": path, "as": name });
                match item.output(&name, depth + 1) {
                    Value::Object(inner) if inner.contains_key("each") => list["fields"] = json!({ "inner": inner }),
                    Value::Object(inner) => list["fields"] = inner["fields"].clone(),
                    value => list["value"] = value,
                }
                if let Some(limit) = self.bounds[1] {
                    list["limit"] = limit.into();
                }
                list
            }
            _ => path.into(),
        }
    }
}

fn spec_of([input, reply]: &[Shape; 2]) -> Value {
    let mut types = Map::new();
    let tool = json!({
        "description": "A tool.",
        "effect": "read",
        "input": input.declare_fields(&mut types, true),
        "calls": { "reply": { "get": "/a", "returns": reply.declare(&mut types, false) }, "other": { "get": "/b" } },
        "output": reply.output("reply", 0)["fields"],
    });
    json!({
        "facade": 1, "name": "shop", "version": "1.0.0", "upstreams": { "erp": { "url": "https://erp.example" } },
        "types": types, "tools": { "one": tool, "two": tool },
    })
}

fn random_tool(rng: &mut Rng) -> [Shape; 2] {
    [Shape::of(record(rng, 2)), Shape::of(record(rng, 2))]
}

/// A value that often fits the schema.
fn sample(rng: &mut Rng, schema: &Value) -> Value {
    if let Some(choices) = schema["anyOf"].as_array() {
        let choice = rng.choice(choices).unwrap();
        return sample(rng, choice);
    }
    let fitting = |rng: &mut Rng, all: Vec<Value>| {
        let fitting: Vec<_> = all.into_iter().filter(|value| fits(value, schema)).collect();
        rng.choice(fitting).unwrap_or_default()
    };
    match schema["type"].as_str().unwrap() {
        "object" if schema["additionalProperties"].is_object() => {
            json!({ "key": sample(rng, &schema["additionalProperties"]) })
        }
        "object" => {
            let mut object = Map::new();
            for (name, property) in schema["properties"].as_object().unwrap() {
                if rng.bool() || is_required(schema, name) {
                    object.insert(name.clone(), sample(rng, property));
                }
            }
            object.into()
        }
        "array" => {
            (0..rng.u64(..=schema["maxItems"].as_u64().unwrap_or(5))).map(|_| sample(rng, &schema["items"])).collect()
        }
        "string" => {
            let others = ["x", "y", "z", "1.50", "2026-01-02", "2026-01-02T03:04:05Z"];
            fitting(rng, TEXTS.into_iter().chain(others).map(Value::from).collect())
        }
        _ => fitting(rng, (-1..7).map(Value::from).chain([2.5.into(), true.into()]).collect()),
    }
}

fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.contains(&name.into()))
}

fn fits(value: &Value, schema: &Value) -> bool {
    let size =
        || value.as_f64().or(value.as_str().map(str::len).or(value.as_array().map(Vec::len)).map(|size| size as f64));
    let property = |name: &str| schema["properties"].get(name).or(schema.get("additionalProperties"));
    schema.as_object().is_some_and(|keywords| {
        keywords.iter().all(|(keyword, wanted)| match (keyword.as_str(), value) {
            ("anyOf", _) => wanted.as_array().unwrap().iter().any(|choice| fits(value, choice)),
            ("type", Value::Number(number)) => wanted == "number" || wanted == "integer" && number.is_i64(),
            ("type", Value::String(_)) => wanted == "string",
            ("type", Value::Bool(_)) => wanted == "boolean",
            ("type", Value::Array(_)) => wanted == "array",
            ("type", Value::Object(_)) => wanted == "object",
            ("type", Value::Null) => wanted == "null",
            ("enum", _) => wanted.as_array().unwrap().contains(value),
            ("minimum" | "minLength", _) => size() >= wanted.as_f64(),
            ("maximum" | "maxLength" | "maxItems", _) => size() <= wanted.as_f64(),
            ("pattern", Value::String(text)) => is_match(wanted.as_str().unwrap(), text),
            ("format", Value::String(text)) => text.len() == if wanted == "date" { 10 } else { 20 },
            ("items", Value::Array(items)) => items.iter().all(|item| fits(item, wanted)),
            ("required", Value::Object(fields)) => {
                wanted.as_array().unwrap().iter().all(|name| fields.contains_key(name.as_str().unwrap()))
            }
            ("properties", Value::Object(fields)) => {
                fields.iter().all(|(name, field)| property(name).is_none_or(|schema| fits(field, schema)))
            }
            _ => true,
        })
    })
}

fn is_match(pattern: &str, text: &str) -> bool {
    thread_local!(static COMPILED: std::cell::RefCell<BTreeMap<String, regex::Regex>> = Default::default());
    COMPILED.with_borrow_mut(|all| {
        all.entry(pattern.into()).or_insert_with(|| regex::Regex::new(pattern).unwrap()).is_match(text)
    })
}

#[test]
fn what_the_diff_lets_pass_breaks_no_sampled_call() {
    let (mut passed, mut refused, mut samples) = (0, 0, 0);
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let mut tool = random_tool(rng);
        let old_text = spec_of(&tool).to_string();
        for _ in 0..rng.u32(1..3) {
            tool[rng.usize(..2)].change(rng, true);
        }
        let new_text = spec_of(&tool).to_string();
        let [old, new] = [&old_text, &new_text].map(|text| valid(text).spec);
        let diff = Diff::between(&old, &new);
        let [old, new] = [&old, &new].map(|spec| listing(spec, &spec.tools[0]));
        assert!(
            old == new || !diff.changes.is_empty(),
            "seed {seed}: a change goes unreported\n{old_text}\n{new_text}"
        );
        if diff.count(Class::Breaking) > 0 {
            refused += 1;
            continue;
        }
        passed += usize::from(old != new);
        for (from, to) in [(&old["inputSchema"], &new["inputSchema"]), (&new["outputSchema"], &old["outputSchema"])] {
            for value in (0..20).filter(|_| from != to).map(|_| sample(rng, from)).filter(|value| fits(value, from)) {
                samples += 1;
                assert!(fits(&value, to), "seed {seed}: {value} fits\n{from}\nbut not\n{to}\n{:#?}", diff.changes);
            }
        }
    }
    assert!(passed > 80 && refused > 80 && samples > 1500, "{passed} passed, {refused} refused, {samples} samples");
}

fn shuffled(rng: &mut Rng, value: &Value) -> Value {
    let Some(object) = value.as_object() else { return value.clone() };
    let mut entries: Vec<_> = object.iter().map(|(key, value)| (key.clone(), shuffled(rng, value))).collect();
    rng.shuffle(&mut entries);
    entries.into_iter().collect()
}

#[test]
fn a_spec_does_not_differ_from_itself_reordered_and_split_into_includes() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let spec = spec_of(&random_tool(rng));
        let mut root = shuffled(rng, &spec);
        let mut parts = [json!({}), json!({})];
        for section in ["upstreams", "types", "tools"] {
            let Value::Object(entries) = root.as_object_mut().unwrap().remove(section).unwrap() else { unreachable!() };
            for (name, entry) in entries {
                parts.get_mut(rng.usize(..3)).unwrap_or(&mut root)[section][name] = entry;
            }
        }
        root["include"] = "parts/*.yaml".into();
        let [first, second] = parts;
        let files = [("facade.yaml", root), ("parts/a.yaml", first), ("parts/b.yaml", second)];
        let split =
            facade_spec::check(&Vec::from(files.map(|(name, file)| (name, file.to_string()))), "facade.yaml".as_ref());
        assert!(split.valid().is_some(), "seed {seed}: {}", split.render(false));
        let changes = Diff::between(&valid(&spec.to_string()).spec, &split.spec).changes;
        assert!(changes.is_empty(), "seed {seed}: {changes:#?}");
    }
}
