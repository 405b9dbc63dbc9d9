//! What is behind each output, rule and sent value of a tool: legacy fields, inputs and claims.
//!
//! Fields are followed through `let`s, filters and lists, so that in
//! `events | selectattr('KIND', 'eq', 'DELAY') | map(attribute='REASON') | last`
//! the value is a copy of `events[].REASON`, which `events[].KIND` decides.

mod flow;
mod origin;
mod trace;

use std::collections::{HashMap, HashSet};

use flow::Flow;
pub(crate) use origin::quoted;
pub use origin::{Behind, Origin, ReplyPart, Root, Step, member};
use trace::Tracer;
pub(crate) use trace::prerequisites;

use crate::ir::{Body, BodyKind, DeclaredError, Expr, ExprKind, Handler, Request, Spec, Tool, VariableId, Verdict};
use crate::source::{Span, Text};
use crate::types::{Declared, Field, RecordId, RecordKind, Type};

/// The provenance of one tool.
pub struct Provenance<'a> {
    /// Each output and each part of one, parents first.
    pub outputs: Vec<TracedOutput<'a>>,
    /// What leaves beside the outputs: the text of a confirmation, and the `details` of errors.
    pub shown: Vec<Shown<'a>>,
    /// Each field of a reply that the tool reads, with the records on the way to it; once for each place in the spec.
    pub reads: Vec<Read<'a>>,
    /// The tool's calls in the order written, then those for each item.
    pub calls: Vec<VariableId>,
    tracer: Tracer<'a>,
}

pub struct TracedOutput<'a> {
    /// Such as `orders.items[].total`.
    pub path: String,
    /// The position of the output that this is a part of.
    pub parent: Option<usize>,
    /// Its name, or that of the list or map that it is an item of.
    pub name: &'a Text,
    pub declared: Declared,
    /// `None` for an item, and for a part that Facade adds.
    pub value: Option<&'a Expr>,
    /// Without what is behind its parts, and without what decides its parents.
    pub behind: Behind,
}

pub struct Shown<'a> {
    /// `confirm`, or such as `details.hint`.
    pub path: String,
    pub value: &'a Expr,
    pub behind: Behind,
}

#[derive(Clone, Debug)]
pub struct Read<'a> {
    pub origin: Origin,
    pub record: RecordId,
    pub field: &'a Field,
    /// Where the spec reads it.
    pub span: Span,
}

impl<'a> Provenance<'a> {
    pub fn of(spec: &'a Spec, tool: &'a Tool) -> Self {
        let handler = tool.handler();
        let mut found = Self::of_calls(spec, handler.map_or(&[], |handler| &handler.calls));
        let values = handler.iter().flat_map(|handler| &handler.outputs);
        let fields = values.map(|output| (output.name.text.clone(), found.tracer.trace(&output.value))).collect();
        let mut walk = OutputWalk { spec, values: output_values(spec, tool), outputs: Vec::new() };
        walk.fields(tool.output, &Flow { fields, ..Flow::default() }, None);
        found.outputs = walk.outputs;
        if let Some(handler) = handler {
            for rule in handler.require.iter().chain(&handler.ensure) {
                found.tracer.trace(&rule.that);
            }
            let for_items = found.tracer.calls.iter().filter(|call| spec[**call].owner.is_some());
            found.calls.extend(for_items);
            found.find_shown(spec, handler);
        }
        found.take_reads();
        found
    }

    /// The provenance of calls alone, such as an upstream's login.
    pub fn of_calls(spec: &'a Spec, calls: &[VariableId]) -> Self {
        let tracer = Tracer::new(spec);
        let mut found = Self { outputs: Vec::new(), shown: Vec::new(), reads: Vec::new(), calls: calls.into(), tracer };
        for call in calls {
            found.tracer.variable(*call);
        }
        found.take_reads();
        found
    }

    /// What is behind any expression of the tool, such as a rule's `that` or one of [`sent_values`].
    pub fn behind(&mut self, expr: &'a Expr) -> Behind {
        self.tracer.trace(expr).whole()
    }

    /// The legacy data that an agent or a person gets, or gets something made of.
    pub fn leaving(&self) -> impl Iterator<Item = &Origin> {
        let behind =
            self.outputs.iter().map(|output| &output.behind).chain(self.shown.iter().map(|shown| &shown.behind));
        behind.flat_map(Behind::content).filter(|origin| origin.call().is_some())
    }

    /// The fields that are read but do not leave, each once, and without the records on the way to them.
    pub fn kept(&self) -> Vec<&Origin> {
        let mut passed: HashSet<_> = self.leaving().map(|origin| (&origin.root, &origin.path[..])).collect();
        for origin in self.reads.iter().map(|read| &read.origin).chain(self.leaving()) {
            passed.extend((0..origin.path.len()).map(|length| (&origin.root, &origin.path[..length])));
        }
        let read = self.reads.iter().map(|read| &read.origin);
        read.filter(|origin| passed.insert((&origin.root, &origin.path))).collect()
    }

    fn find_shown(&mut self, spec: &'a Spec, handler: &'a Handler) {
        let exchanges = self.calls.iter().filter_map(|id| spec.call(*id)).flat_map(|call| call.exchanges());
        let of_outcomes = exchanges.flat_map(|exchange| &exchange.outcomes).filter_map(|outcome| match &outcome.is {
            Verdict::Error(error) => Some(error),
            Verdict::Ok | Verdict::Absent => None,
        });
        let errors = handler.require.iter().chain(&handler.ensure).map(|rule| &rule.error).chain(of_outcomes);
        // A message sees only inputs and the caller.
        let details = errors.flat_map(|DeclaredError { code: _, message: _, details }| details);
        let details = details.map(|(name, value)| (member("details", name), value));
        let values: Vec<_> = handler.confirm.iter().map(|text| ("confirm".to_owned(), text)).chain(details).collect();
        for (path, value) in values {
            let behind = self.behind(value);
            self.shown.push(Shown { path, value, behind });
        }
    }

    fn take_reads(&mut self) {
        self.reads.append(&mut self.tracer.reads);
        let mut seen = HashSet::new();
        self.reads.retain(|read| seen.insert((read.origin.clone(), read.span)));
    }
}

/// The expression of each field of each record in a tool's output.
fn output_values<'a>(spec: &Spec, tool: &'a Tool) -> HashMap<(RecordId, &'a str), &'a Expr> {
    let mut values = HashMap::new();
    for output in tool.handler().iter().flat_map(|handler| &handler.outputs) {
        values.insert((tool.output, output.name.as_str()), &output.value);
        output.value.visit(&mut |expr| {
            if let (ExprKind::Object(fields), Type::Record(id)) = (&expr.kind, expr.ty.present())
                && spec.types[*id].kind == RecordKind::Output
            {
                values.extend(fields.iter().map(|(name, value)| ((*id, name.as_str()), value)));
            }
        });
    }
    values
}

struct OutputWalk<'a> {
    spec: &'a Spec,
    values: HashMap<(RecordId, &'a str), &'a Expr>,
    outputs: Vec<TracedOutput<'a>>,
}

impl<'a> OutputWalk<'a> {
    fn fields(&mut self, record: RecordId, flow: &Flow, parent: Option<usize>) {
        for Field { name, declared } in &self.spec.types[record].fields {
            let path = member(parent.map_or("", |parent| &self.outputs[parent].path), name);
            let value = self.values.get(&(record, name.as_str())).copied();
            let output =
                TracedOutput { path, parent, name, declared: declared.clone(), value, behind: Behind::default() };
            self.add(output, &flow.part(&Step::Field(name.text.clone())));
        }
    }

    fn add(&mut self, output: TracedOutput<'a>, flow: &Flow) {
        let parent = Some(self.outputs.len());
        let item = output.declared.items().map(|declared| {
            let path = format!("{}[]", output.path);
            TracedOutput { path, parent, name: output.name, declared, value: None, behind: Behind::default() }
        });
        let ty = output.declared.ty.present().clone();
        self.outputs.push(TracedOutput { behind: flow.outline(), ..output });
        if let Some(item) = item {
            self.add(item, &flow.part(&Step::Item));
        } else if let Type::Record(record) = ty {
            self.fields(record, flow, parent);
        }
    }
}

/// Each value of a request with its place: `path`, or such as `query.region` and `json.changes.title`.
pub fn sent_values(request: &Request) -> Vec<(String, &Expr)> {
    let Request { upstream: _, method: _, written_path: _, path, query, headers, body } = request;
    let mut values = vec![("path".to_owned(), path)];
    for (name, value) in query {
        add_leaves(&mut values, member("query", name), value);
    }
    values.extend(headers.iter().map(|(name, value)| (member("headers", &name.to_lowercase()), value)));
    if let Some(Body { kind, value }) = body {
        let place = match kind {
            BodyKind::Json => "json".to_owned(),
            BodyKind::Form => "form".to_owned(),
            BodyKind::Text => "text".to_owned(),
            BodyKind::Xml => "xml".to_owned(),
            BodyKind::XmlRpc(method) => member("xmlrpc", method),
        };
        add_leaves(&mut values, place, value);
    }
    values
}

fn add_leaves<'a>(values: &mut Vec<(String, &'a Expr)>, place: String, value: &'a Expr) {
    match &value.carried_value().kind {
        ExprKind::Object(fields) if !fields.is_empty() => {
            for (name, value) in fields {
                add_leaves(values, member(&place, name), value);
            }
        }
        _ => values.push((place, value)),
    }
}
