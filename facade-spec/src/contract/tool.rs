//! All that one tool promises and does.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::call::{self, Call};
use super::errors::{self, PossibleError};
use super::formula::{Formula, Time, Writer};
use super::values::{self, Input, Leaving, Output, describe_codes};
use crate::ir::{
    self, DeclaredError, Effect, Expr, ExprKind, Handler, Idempotency, Op, Spec, ToolBody, VariableId, VariableKind,
};
use crate::provenance::{Provenance, Shown, sent_values};
use crate::source::{Span, Text};
use crate::types::{EnumId, RecordKind, Type};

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

/// What a tool does on the way to its outputs. A status tool has none of its own.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Steps {
    /// What leaves beside the outputs, by its place.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub also_leaves: BTreeMap<String, Leaving>,
    pub read_but_kept: BTreeSet<String>,
    /// For each enum, the legacy codes of its names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub codes: BTreeMap<String, BTreeMap<String, String>>,
    /// Each value that is sent without quoting, as `call: origin`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub verbatim: BTreeSet<String>,
    pub calls: Vec<Call>,
    #[serde(rename = "let", skip_serializing_if = "BTreeSet::is_empty")]
    pub lets: BTreeSet<String>,
    pub require: Vec<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<Formula>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ensure: Vec<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Formula>,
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

#[derive(Clone, Debug, Serialize)]
pub struct Rule {
    #[serde(skip)]
    pub span: Span,
    pub that: Formula,
    #[serde(rename = "else")]
    pub code: &'static str,
    pub message: Formula,
    pub reads: BTreeSet<String>,
    /// The calls behind those.
    #[serde(skip)]
    pub calls: BTreeSet<String>,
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
            ToolBody::Handler(handler) => (repeat(handler), Steps { read_but_kept, ..steps(writer, handler) }),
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

fn steps<'a>(writer: &mut Writer<'a>, handler: &'a Handler) -> Steps {
    let Handler {
        idempotency: _,
        inputs: _,
        carried: _,
        calls: _,
        lets: _,
        require,
        confirm,
        ensure,
        outputs: _,
        summary,
    } = handler;
    let spec = writer.spec;
    let calls: Vec<_> = writer.provenance.calls.iter().filter_map(|id| Some((*id, spec.call(*id)?))).collect();
    let mut steps = Steps {
        calls: calls.iter().map(|(id, call)| call::describe(writer, *id, call)).collect(),
        require: require.iter().map(|declared| rule(writer, declared)).collect(),
        confirm: confirm.as_ref().map(|text| writer.template(text)),
        ensure: ensure.iter().map(|declared| rule(writer, declared)).collect(),
        summary: summary.as_ref().map(|text| writer.template(text)),
        ..Steps::default()
    };
    for Shown { path, value, behind } in std::mem::take(&mut writer.provenance.shown) {
        let value = if value.ty == Type::Sent { writer.template(value) } else { writer.expression(value) };
        // Several errors may each have a detail of one name.
        let place = if path == "confirm" { path } else { format!("{path} = {}", value.text) };
        let leaving = Leaving::new(writer, Some(value), &behind);
        let known = steps.also_leaves.entry(place).or_insert_with(|| leaving.clone());
        known.identity = known.identity.min(leaving.identity);
        known.from.extend(leaving.from);
        known.decided_by.extend(leaving.decided_by);
        known.exposes.extend(leaving.exposes);
    }
    for (id, call) in &calls {
        for request in call.exchanges().map(|exchange| &exchange.request) {
            add_unquoted(writer, *id, request, &mut steps);
            add_crossings(writer, *id, request, &mut steps);
        }
    }
    steps.also_leaves.retain(|place, leaving| place.starts_with("details") || !leaving.exposes.is_empty());
    steps.lets = writer.lets();
    steps.codes = codes(spec, spec.reachable(handler.expressions(), &handler.calls));
    steps
}

fn enum_of(ty: &Type) -> Option<EnumId> {
    if let Type::Enum(id) = ty.innermost() { Some(*id) } else { None }
}

fn codes(spec: &Spec, expressions: Vec<&Expr>) -> BTreeMap<String, BTreeMap<String, String>> {
    let (mut enums, mut records) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = Vec::new();
    expressions.into_iter().for_each(|root| root.visit(&mut |expr| pending.push(expr.ty.innermost())));
    while let Some(ty) = pending.pop() {
        enums.extend(enum_of(ty));
        // An input record is sent whole, with the enums in it.
        if let Type::Record(id) = *ty
            && spec.types[id].kind == RecordKind::Plain
            && records.insert(id)
        {
            pending.extend(spec.types[id].fields.iter().map(|field| field.declared.ty.innermost()));
        }
    }
    let mut tables = BTreeMap::<_, BTreeMap<_, _>>::new();
    for declared in enums.into_iter().map(|id| &spec.types[id]).filter(|declared| !declared.inferred) {
        let names = declared.names.iter().map(|name| (name.name.to_string(), describe_codes(name)));
        for (name, codes) in names.filter(|(name, codes)| name != codes) {
            tables.entry(declared.name.clone()).or_default().insert(name, codes);
        }
    }
    tables
}

fn visit_with_lets<'a>(spec: &'a Spec, roots: Vec<&'a Expr>, visitor: &mut impl FnMut(&'a Expr)) {
    let needed = spec.needs(roots.iter().copied(), |id| spec.call(id).is_none());
    let lets = needed
        .into_iter()
        .filter_map(|id| if let VariableKind::Let(value) = &spec[id].kind { Some(value) } else { None });
    roots.into_iter().chain(lets).for_each(|root| root.visit(visitor));
}

fn add_unquoted<'a>(writer: &mut Writer<'a>, call: VariableId, request: &'a ir::Request, steps: &mut Steps) {
    visit_with_lets(writer.spec, request.expressions().collect(), &mut |expr| {
        if matches!(expr.kind, ExprKind::Op(Op::Verbatim, ..)) {
            let behind = writer.provenance.behind(expr);
            let call = writer.call_name(call);
            steps.verbatim.extend(behind.content().map(|origin| format!("{call}: {}", writer.origin(origin))));
        }
    });
}

/// What one legacy system has said leaves it, too, when it is sent to another.
fn add_crossings<'a>(writer: &mut Writer<'a>, call: VariableId, request: &'a ir::Request, steps: &mut Steps) {
    let spec = writer.spec;
    if spec.upstreams.len() < 2 {
        return;
    }
    for (place, value) in sent_values(request) {
        let mut behind = writer.provenance.behind(value);
        for origins in [&mut behind.copied, &mut behind.computed, &mut behind.deciding] {
            origins.retain(|origin| {
                let source = origin.call().and_then(|source| spec.call(source));
                source.is_some_and(|source| source.exchange.request.upstream != request.upstream)
            });
        }
        let place = format!("{place} of {}, to another upstream", writer.call_name(call));
        let value = writer.template(value);
        steps.also_leaves.insert(place, Leaving::new(writer, Some(value), &behind));
    }
}

fn rule<'a>(writer: &mut Writer<'a>, rule: &'a ir::Rule) -> Rule {
    // The details are among what leaves.
    let ir::Rule { text, that, error: DeclaredError { code, message, details: _ } } = rule;
    let behind = writer.provenance.behind(that);
    Rule {
        span: text.span,
        that: writer.written(text, that),
        code: code.word(),
        message: writer.template(message),
        reads: writer.origins(behind.all()),
        calls: behind.all().filter_map(|origin| Some(writer.call_name(origin.call()?).to_owned())).collect(),
    }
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
