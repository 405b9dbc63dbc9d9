//! A tool's calls and rules, and what leaves beside its outputs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::call::{self, Call};
use super::formula::{Formula, Writer};
use super::values::{Leaving, describe_codes};
use crate::ir::{self, DeclaredError, Expr, ExprKind, Handler, Op, Spec, VariableId, VariableKind};
use crate::provenance::{Shown, sent_values};
use crate::source::Span;
use crate::types::{EnumId, RecordKind, Type};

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

pub(super) fn describe<'a>(writer: &mut Writer<'a>, handler: &'a Handler) -> Steps {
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

pub(super) fn enum_of(ty: &Type) -> Option<EnumId> {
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
