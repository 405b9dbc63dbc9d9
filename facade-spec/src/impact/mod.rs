//! What a new version of a legacy API does to a spec's tools.
//!
//! With a new API document, the spec is checked against both, and what each tool takes from them is compared. A WSDL
//! or a sample is compared with the types that the spec declares itself.

mod codes;
mod declared;
mod documented;
mod rename;
mod soap;

use std::path::{Path, PathBuf};

use crate::check::{Documents, outline, written_query};
use crate::diagnostic::{Code, Diagnostic, tidy};
use crate::document::{Sample, Uses, Wsdl};
use crate::files::Files;
use crate::ir::{Exchange, Spec, Tool, VariableId};
use crate::provenance::Provenance;
use crate::source::Sources;
use crate::{Checked, check_with};

/// A file, and what it is for. Without a name, it is for the only upstream or the only call.
pub type Named = (Option<String>, PathBuf);

/// The new version, as far as it is known.
#[derive(Default)]
pub struct Upgrade {
    /// API documents, by upstream.
    pub documents: Vec<Named>,
    /// WSDLs, by upstream.
    pub wsdls: Vec<Named>,
    /// Replies, by `TOOL.CALL`, `TOOL` or `CALL`.
    pub samples: Vec<Named>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// It would not pass its check, or its calls would fail.
    Broken,
    /// It still works, but means something else.
    Changed,
    Untouched,
}

pub struct ToolImpact {
    pub name: String,
    /// Errors break the tool, and warnings change it.
    pub causes: Vec<Diagnostic>,
}

pub struct Impact {
    pub sources: Sources,
    /// Each tool, in the spec's order.
    pub tools: Vec<ToolImpact>,
}

/// Why there is no answer.
pub enum Refusal {
    /// The spec as it stands, or a new file, has errors.
    Errors(Box<Checked>),
    /// A name is of no upstream or call.
    UnknownName(String),
}

impl ToolImpact {
    pub fn state(&self) -> State {
        match self.causes.iter().any(Diagnostic::is_error) {
            true => State::Broken,
            false if self.causes.is_empty() => State::Untouched,
            false => State::Changed,
        }
    }
}

/// One check, with what it took from the documents.
struct Side {
    checked: Checked,
    documents: Documents,
    uses: Uses,
}

impl Side {
    fn check(files: &dyn Files, path: &Path, mut documents: Documents) -> Self {
        documents.uses = Some(Uses::default());
        let checked = check_with(files, path, &mut documents);
        Self { checked, uses: documents.uses.take().unwrap_or_default(), documents }
    }
}

/// Which tools of the spec at `path` an upgrade breaks or changes.
pub fn assess(files: &dyn Files, path: &Path, upgrade: &Upgrade) -> Result<Impact, Refusal> {
    let old = Side::check(files, path, Documents::default());
    let Some(spec) = old.checked.valid() else { return Err(Refusal::Errors(old.checked.into())) };
    let mut documents = Documents::default();
    for (name, file) in &upgrade.documents {
        documents.replaced.insert(spec.upstreams[upstream_named(spec, name)?].name.to_string(), file.clone());
    }
    // The spec's own files are read first, so its places are the same in both checks.
    let mut new = Side::check(files, path, documents);
    if new.documents.opened.values().any(Option::is_none) {
        return Err(Refusal::Errors(new.checked.into()));
    }
    let mut sources = std::mem::take(&mut new.checked.sources);
    let mut tools: Vec<_> =
        spec.tools.iter().map(|tool| ToolImpact { name: tool.name.to_string(), causes: Vec::new() }).collect();
    let mut provenances: Vec<_> = spec.tools.iter().map(|tool| Provenance::of(spec, tool)).collect();
    let refuse =
        |sources, fault| Refusal::Errors(Checked { sources, diagnostics: vec![fault], ..Checked::default() }.into());

    for ((tool, provenance), impact) in spec.tools.iter().zip(&mut provenances).zip(&mut tools) {
        impact.causes = documented::causes(files, &mut sources, &old, &mut new, tool, provenance);
    }
    for (name, file) in &upgrade.wsdls {
        let upstream = upstream_named(spec, name)?;
        let mut wsdl = match Wsdl::open(files, &mut sources, file) {
            Ok(wsdl) => wsdl,
            Err(fault) => return Err(refuse(sources, fault)),
        };
        for (provenance, impact) in provenances.iter_mut().zip(&mut tools) {
            impact.causes.extend(soap::causes(spec, provenance, upstream, &mut wsdl));
        }
    }
    let mut samples = indexmap::IndexMap::<_, Vec<_>>::new();
    for (name, file) in &upgrade.samples {
        for (tool, call) in calls_named(spec, &provenances, name)? {
            let upstream = spec.call(call).map_or(0, |call| call.exchange.request.upstream);
            match Sample::read(files, &mut sources, file, &spec.upstreams[upstream].dialect) {
                Ok(sample) => samples.entry((tool, call)).or_default().push(sample),
                Err(fault) => return Err(refuse(sources, fault)),
            }
        }
    }
    for ((tool, call), samples) in samples {
        tools[tool].causes.extend(declared::against_samples(spec, &mut provenances[tool], call, &samples));
    }
    tools.iter_mut().for_each(|tool| tidy(&mut tool.causes));
    Ok(Impact { sources, tools })
}

fn upstream_named(spec: &Spec, name: &Option<String>) -> Result<usize, Refusal> {
    let names: Vec<_> = spec.upstreams.iter().map(|upstream| upstream.name.as_str()).collect();
    let found =
        name.as_ref().map_or((names.len() == 1).then_some(0), |name| names.iter().position(|known| known == name));
    let unknown = name.as_ref().map(|name| format!("there is no upstream `{name}`; ")).unwrap_or_default();
    found
        .ok_or_else(|| Refusal::UnknownName(format!("{unknown}write UPSTREAM=FILE, with one of: {}", names.join(", "))))
}

/// The calls that a name means, with those of other tools that send the same method to the same path.
fn calls_named(
    spec: &Spec,
    provenances: &[Provenance],
    name: &Option<String>,
) -> Result<Vec<(usize, VariableId)>, Refusal> {
    let calls = provenances
        .iter()
        .enumerate()
        .flat_map(|(tool, provenance)| provenance.calls.iter().map(move |call| (tool, *call)));
    let all: Vec<_> = calls.collect();
    let full_name = |(tool, call): &(usize, VariableId)| format!("{}.{}", spec.tools[*tool].name, spec[*call].name);
    let is_named = |found: &&(usize, VariableId)| {
        name.as_deref()
            .is_none_or(|name| [&*full_name(found), &spec.tools[found.0].name, &spec[found.1].name].contains(&name))
    };
    let are_alike = |one: &(usize, VariableId), other: &(usize, VariableId)| {
        spec.call(one.1)
            .zip(spec.call(other.1))
            .is_some_and(|(one, other)| asks_the_same(&one.exchange, &other.exchange))
    };
    let mut named = all.iter().filter(is_named);
    match named.next().filter(|first| named.all(|other| are_alike(first, other))) {
        Some(wanted) => Ok(all.iter().filter(|found| are_alike(wanted, found)).copied().collect()),
        None => {
            let names: Vec<_> = all.iter().map(full_name).collect();
            Err(Refusal::UnknownName(format!("write TOOL.CALL=FILE, with one of: {}", names.join(", "))))
        }
    }
}

/// SOAP has many operations at one path, and so has an API that names its action in the query.
fn asks_the_same(one: &Exchange, other: &Exchange) -> bool {
    let target = |Exchange { request, format, .. }: &Exchange| {
        (request.upstream, request.method, outline(request), *format, request.body.as_ref().map(|body| body.value.span))
    };
    let others = written_query(&other.request);
    let differs =
        |(key, value): &(&str, &str)| others.iter().any(|(known, _)| known == key) && !others.contains(&(key, value));
    target(one) == target(other) && !written_query(&one.request).iter().any(differs)
}

fn broken(span: crate::Span, message: String) -> Diagnostic {
    Diagnostic::new(Code::Broken, span, message)
}

fn changed(span: crate::Span, message: String) -> Diagnostic {
    Diagnostic::new(Code::Changed, span, message)
}

/// The tool of the same name in another check of the spec.
fn counterpart<'a>(spec: &'a Spec, tool: &Tool) -> Option<&'a Tool> {
    spec.tools.iter().find(|other| other.name.text == tool.name.text)
}
