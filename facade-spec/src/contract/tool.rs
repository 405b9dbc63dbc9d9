//! All that one tool promises and does.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::errors::{self, PossibleError};
use super::formula::{Time, Writer};
use super::steps::{self, Steps, enum_of};
use super::values::{self, Input, Output};
use crate::ir::{self, Effect, ExprKind, Handler, Idempotency, Spec, ToolBody, VariableId, VariableKind};
use crate::provenance::Provenance;
use crate::source::Text;

/// What is left out of the JSON is in the tool's entry of `tools/list`, which stands beside it.
#[derive(Clone, Debug, Serialize)]
pub struct Tool {
    #[serde(skip)]
    pub name: Text,
    #[serde(skip)]
    pub title: Option<String>,
    #[serde(skip)]
    pub description: String,
    #[serde(serialize_with = "effect_word")]
    pub effect: Effect,
    pub scopes: BTreeSet<String>,
    pub needs_caller: bool,
    pub claims: BTreeMap<String, Claim>,
    pub timeout: Time,
    pub repeat: Repeat,
    #[serde(skip)]
    pub inputs: Vec<Input>,
    #[serde(serialize_with = "by_path")]
    pub outputs: Vec<Output>,
    #[serde(flatten)]
    pub steps: Steps,
    #[serde(serialize_with = "next_steps")]
    pub errors: Vec<PossibleError>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Claim {
    /// Its path in the token.
    pub claim: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub required: bool,
}

/// What a second call with the same arguments does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Repeat {
    Read,
    Natural,
    Journaled {
        keep: Time,
        #[serde(skip_serializing_if = "Option::is_none")]
        status_tool: Option<String>,
    },
    Status {
        of: String,
    },
}

impl Tool {
    pub fn of(spec: &Spec, tool: &ir::Tool) -> Self {
        Self::with_calls_renamed(spec, tool, &HashMap::new())
    }

    /// As if its calls had other names, so that it compares with a later version that has those.
    pub fn with_calls_renamed(spec: &Spec, tool: &ir::Tool, renames: &HashMap<String, String>) -> Self {
        let ir::Tool {
            name,
            title,
            description,
            effect,
            scopes,
            needs_caller,
            claims,
            timeout,
            input: _,
            output: _,
            body,
        } = tool;
        let provenance = Provenance::of(spec, tool);
        let mut names = call_names(spec, &provenance);
        for name in names.values_mut() {
            if let Some(renamed) = renames.get(name) {
                name.clone_from(renamed);
            }
        }
        let listed = provenance.outputs.iter().filter_map(|output| enum_of(&output.declared.ty)).collect();
        let read_but_kept =
            provenance.kept().into_iter().map(|origin| origin.show_with(|call| &names[&call])).collect();
        let writer = &mut Writer::new(spec, provenance, names, listed);
        let outputs = values::outputs(writer, tool);
        let (repeat, steps) = match body {
            ToolBody::Status { of } => (Repeat::Status { of: spec.tools[*of].name.to_string() }, Steps::default()),
            ToolBody::Handler(handler) => {
                (repeat(handler), Steps { read_but_kept, ..steps::describe(writer, handler) })
            }
        };
        let mut described = Self {
            name: name.clone(),
            title: title.clone(),
            description: description.clone(),
            effect: *effect,
            scopes: scopes.iter().map(Text::to_string).collect(),
            needs_caller: *needs_caller,
            claims: claims.iter().map(|id| claim(spec, *id)).collect(),
            timeout: Time(*timeout),
            repeat,
            inputs: values::inputs(spec, tool),
            outputs,
            steps,
            errors: Vec::new(),
        };
        // The provenance pass counts what goes to another upstream as kept.
        let Steps { also_leaves, read_but_kept, .. } = &mut described.steps;
        read_but_kept.retain(|field| also_leaves.values().all(|leaving| !leaving.from.contains(field)));
        described.errors = errors::possible(&described);
        described
    }

    /// The text of the tool's file. `listing` is its entry in `tools/list`.
    pub(super) fn to_json(&self, listing: &Value) -> String {
        #[derive(Serialize)]
        struct File<'a> {
            facade_contract: u32,
            tool: &'a Value,
            #[serde(flatten)]
            contract: &'a Tool,
        }
        let file = File { facade_contract: super::FORMAT_VERSION, tool: listing, contract: self };
        serde_json::to_string_pretty(&file).expect("every key is text") + "\n"
    }
}

fn claim(spec: &Spec, id: VariableId) -> (String, Claim) {
    let variable = &spec[id];
    let claim = if let VariableKind::Claim(path) = &variable.kind { path.clone() } else { variable.name.to_string() };
    let type_name = spec.types.show(variable.ty.present());
    (variable.name.to_string(), Claim { claim, type_name, required: !variable.ty.is_optional() })
}

fn repeat(handler: &Handler) -> Repeat {
    match &handler.idempotency {
        None => Repeat::Read,
        Some(Idempotency::Natural) => Repeat::Natural,
        Some(Idempotency::Journaled { keep, status_tool }) => {
            Repeat::Journaled { keep: Time(*keep), status_tool: status_tool.as_ref().map(Text::to_string) }
        }
    }
}

/// Calls for the items of two lists may share a name. Those are told apart by their outputs: `product@lines`.
fn call_names(spec: &Spec, provenance: &Provenance) -> HashMap<VariableId, String> {
    let mut names: HashMap<_, _> = provenance.calls.iter().map(|id| (*id, spec[*id].name.to_string())).collect();
    let is_shared = |id: &&VariableId| {
        provenance.calls.iter().any(|other| other != *id && spec[*other].name.text == spec[**id].name.text)
    };
    for output in &provenance.outputs {
        let Some(value) = output.value else { continue };
        value.visit(&mut |expr| {
            let ExprKind::Each(each) = &expr.kind else { return };
            names.extend(
                each.calls.iter().filter(is_shared).map(|id| (*id, format!("{}@{}", spec[*id].name, output.path))),
            );
        });
    }
    names
}

fn effect_word<S: Serializer>(effect: &Effect, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(effect.word())
}

fn by_path<S: Serializer>(outputs: &[Output], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(outputs.iter().map(|output| (&output.slot.path, output)))
}

fn next_steps<S: Serializer>(errors: &[PossibleError], serializer: S) -> Result<S::Ok, S::Error> {
    serializer
        .collect_map(errors.iter().map(|error| (error.code, errors::next_step(error.code))).collect::<BTreeMap<_, _>>())
}
