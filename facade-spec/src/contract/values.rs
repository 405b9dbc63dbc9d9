//! A tool's inputs and outputs, as one row for each value at any depth.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::formula::{Formula, Writer};
use super::meaning::digest;
use super::spelling::is_output_object;
use crate::ir::{Carried, Spec, Tool};
use crate::provenance::{Behind, Step, TracedOutput, member};
use crate::schema::is_required;
use crate::source::Span;
use crate::types::{Declared, EnumName, Field, Limits, RecordId, RecordKind, Type};

/// What inputs and outputs have in common.
#[derive(Clone, Debug)]
pub struct Slot {
    /// Such as `orders.items[].total`.
    pub path: String,
    /// The position of the row that this is a part of.
    pub parent: Option<usize>,
    pub span: Span,
    /// A scalar's name, or `enum`, `object`, `list` or `map`.
    pub kind: &'static str,
    pub optional: bool,
    pub description: Option<String>,
    /// Of an enum.
    pub names: Vec<EnumName>,
}

impl Slot {
    fn new(spec: &Spec, path: String, parent: Option<usize>, span: Span, declared: &Declared) -> Self {
        let ty = declared.ty.present();
        let kind = match ty {
            Type::Enum(_) => "enum",
            Type::Record(_) => "object",
            Type::List(_) => "list",
            Type::Map(_) => "map",
            Type::Sent => "string",
            _ => Type::SCALARS.iter().find(|(_, scalar)| scalar == ty).map_or("none", |(name, _)| name),
        };
        let names = if let Type::Enum(id) = ty { spec.types[*id].names.clone() } else { Vec::new() };
        let description = declared.description.clone();
        Self { path, parent, span, kind, optional: declared.ty.is_optional(), description, names }
    }

    /// Whether other rows are inside it.
    pub fn has_parts(&self) -> bool {
        matches!(self.kind, "list" | "map" | "object")
    }

    pub fn type_name(&self) -> String {
        [self.kind, if self.optional { "?" } else { "" }].concat()
    }
}

#[derive(Clone, Debug)]
pub struct Input {
    pub slot: Slot,
    pub required: bool,
    pub nullable: bool,
    pub default: Option<Value>,
    pub examples: Vec<Value>,
    pub limits: Limits,
    /// The places that it goes to, which refuse some texts.
    pub carried: BTreeSet<String>,
}

pub(super) fn inputs(spec: &Spec, tool: &Tool) -> Vec<Input> {
    let mut rows = Vec::new();
    add_input_fields(spec, tool.input, None, &mut rows);
    for (id, place) in tool.handler().iter().flat_map(|handler| &handler.carried) {
        let place = match place {
            Carried::Segment => "a path segment".into(),
            Carried::Header => "a header".into(),
            Carried::Xml => "XML".into(),
            Carried::Charset(upstream) => spec.upstreams[*upstream].dialect.charset.clone().unwrap_or_default(),
        };
        let path = member("", &spec[*id].name);
        if let Some(row) = rows.iter_mut().find(|row| row.slot.path == path) {
            row.carried.insert(place);
        }
    }
    rows
}

fn add_input_fields(spec: &Spec, record: RecordId, parent: Option<usize>, rows: &mut Vec<Input>) {
    for Field { name, declared } in &spec.types[record].fields {
        let path = member(parent.map_or("", |parent| &rows[parent].slot.path), name);
        add_input(spec, Slot::new(spec, path, parent, name.span, declared), declared, rows);
    }
}

fn add_input(spec: &Spec, mut slot: Slot, declared: &Declared, rows: &mut Vec<Input>) {
    let Declared {
        ty,
        description: _,
        limits,
        item: _,
        default,
        examples,
        nullable,
        dialect: _,
        codes: _,
        deprecated: _,
    } = declared;
    let (parent, item_path, span) = (Some(rows.len()), format!("{}[]", slot.path), slot.span);
    slot.names.retain(|name| !name.otherwise);
    rows.push(Input {
        slot,
        required: is_required(declared),
        nullable: *nullable,
        default: default.clone(),
        examples: examples.clone(),
        limits: limits.clone(),
        carried: BTreeSet::new(),
    });
    if let Some(item) = declared.items() {
        add_input(spec, Slot::new(spec, item_path, parent, span, &item), &item, rows);
    } else if let Type::Record(record) = ty.present() {
        add_input_fields(spec, *record, parent, rows);
    }
}

pub fn describe_limits(limits: &Limits) -> Vec<String> {
    let Limits { pattern, min_length, max_length, min, max, max_items } = limits;
    let phrases = [
        pattern.as_ref().map(|pattern| format!("pattern: {}", pattern.written)),
        min_length.map(|length| format!("min_length: {length}")),
        max_length.map(|length| format!("max_length: {length}")),
        min.as_ref().map(|min| format!("min: {min}")),
        max.as_ref().map(|max| format!("max: {max}")),
        max_items.map(|count| format!("max_items: {count}")),
    ];
    phrases.into_iter().flatten().collect()
}

pub fn describe_codes(name: &EnumName) -> String {
    let codes: Vec<_> = name.codes.iter().map(ToString::to_string).collect();
    if name.otherwise { "(any other)".into() } else { codes.join(", ") }
}

/// How much of a legacy field gets out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Exposure {
    /// It only chooses what leaves.
    Decides,
    /// Something made of it leaves, or it leaves for some items or under some condition.
    Part,
    /// It always leaves, as it is.
    Whole,
}

/// A value that leaves: an output, the text of a confirmation, a detail of an error, or what goes to another upstream.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Leaving {
    /// `None` for an item, and for a part that Facade adds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Formula>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub from: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub decided_by: BTreeSet<String>,
    /// The legacy fields among those.
    #[serde(skip)]
    pub exposes: BTreeMap<String, Exposure>,
    /// What it means and exposes, with the same of the values around it.
    #[serde(skip)]
    pub identity: u64,
}

impl Leaving {
    pub(super) fn new(writer: &Writer, value: Option<Formula>, behind: &Behind) -> Self {
        let deciding = behind.deciding.iter().map(|origin| (origin, Exposure::Decides));
        let exposures = deciding.chain(behind.content().map(|origin| (origin, Exposure::Part)));
        let legacy = exposures.filter(|(origin, _)| origin.call().is_some());
        Self {
            identity: digest(value.as_ref().map(|value| value.meaning)),
            value,
            from: writer.origins(behind.content()),
            decided_by: writer.origins(behind.only_deciding()),
            exposes: legacy.map(|(origin, exposure)| (writer.origin(origin), exposure)).collect(),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Output {
    #[serde(rename = "type", serialize_with = "type_of")]
    pub slot: Slot,
    #[serde(flatten)]
    pub leaving: Leaving,
    /// A legacy map: whatever keys it gains leave with it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    /// The calls whose failure makes it null.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unavailable_without: BTreeSet<String>,
}

fn type_of<S: serde::Serializer>(slot: &Slot, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&slot.type_name())
}

pub(super) fn outputs(writer: &mut Writer, tool: &Tool) -> Vec<Output> {
    let spec = writer.spec;
    let traced = std::mem::take(&mut writer.provenance.outputs);
    let mut rows: Vec<Output> = Vec::new();
    let mut conditional = HashSet::new();
    let is_excerpt = |at: usize| matches!(traced[at].declared.ty.present(), Type::Record(id) if spec.types[*id].kind == RecordKind::Excerpt);
    for (at, TracedOutput { path, parent, name, declared, value, behind }) in traced.iter().enumerate() {
        let slot = Slot::new(spec, path.clone(), *parent, name.span, declared);
        let value = value.filter(|value| !is_output_object(spec, value)).map(|value| writer.expression(value));
        let mut leaving =
            if parent.is_some_and(is_excerpt) { Leaving::default() } else { Leaving::new(writer, value, behind) };
        leaving.identity = digest((parent.map(|parent| rows[parent].leaving.identity), leaving.identity));
        if !behind.deciding.is_empty() || parent.is_some_and(|parent| conditional.contains(&parent)) {
            conditional.insert(at);
        }
        if slot.has_parts() && !is_excerpt(at) {
            leaving.exposes.retain(|_, exposure| *exposure == Exposure::Decides);
        } else if let (1, Some(only)) = (behind.content().count(), behind.copied.first())
            && only.call().is_some()
            && !only.path.contains(&Step::Item)
            && !conditional.contains(&at)
        {
            leaving.exposes.insert(writer.origin(only), Exposure::Whole);
        }
        leaving.identity = digest((leaving.identity, &leaving.exposes));
        let declared_outputs = tool.handler().filter(|_| parent.is_none()).map_or(&[][..], |handler| &handler.outputs);
        let partial =
            declared_outputs.iter().filter(|output| output.name.text == name.text).flat_map(|output| &output.partial);
        rows.push(Output {
            open: slot.kind == "map" && behind.content().any(|origin| origin.call().is_some()),
            unavailable_without: partial.map(|call| writer.call_name(*call).to_owned()).collect(),
            slot,
            leaving,
        });
    }
    rows
}
