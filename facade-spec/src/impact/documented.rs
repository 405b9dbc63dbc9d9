//! Compares what a tool takes from an API document with what it would take from the next.

use std::collections::HashMap;

use super::codes::{conversions, mentions, new_codes};
use super::declared::{Evidence, against};
use super::rename::{moved, replacement};
use super::{Side, changed, counterpart};
use crate::diagnostic::{Code, Diagnostic};
use crate::document::{Member, ToolUses, Use};
use crate::files::Files;
use crate::ir::{Spec, Tool};
use crate::provenance::Provenance;
use crate::source::Sources;

pub fn causes<'a>(
    files: &dyn Files,
    sources: &mut Sources,
    old: &'a Side,
    new: &mut Side,
    tool: &'a Tool,
    provenance: &mut Provenance<'a>,
) -> Vec<Diagnostic> {
    let name = tool.name.as_str();
    let Some((before, after)) = old.uses.tools.get(name).zip(new.uses.tools.get(name)) else { return Vec::new() };
    let is_known = |found: &&Diagnostic| {
        before.diagnostics.iter().any(|known| (known.code, known.span) == (found.code, found.span))
    };
    let mut causes: Vec<_> = after.diagnostics.iter().filter(|found| !is_known(found)).cloned().collect();
    // What breaks outside any tool, such as a login, breaks each tool that calls that upstream.
    let upstreams = &old.checked.spec.upstreams;
    let mut calls = provenance.calls.iter().filter_map(|id| old.checked.spec.call(*id));
    if calls.any(|call| new.documents.replaced.contains_key(upstreams[call.exchange.request.upstream].name.as_str())) {
        causes.extend(new.uses.outside_tools.iter().filter(|found| found.is_error()).cloned());
    }
    for cause in &mut causes {
        let Some(span) = cause.span else { continue };
        let hint = match (before.members.get(&span), after.members.get(&span), old.uses.operations.get(&span)) {
            (Some(was), Some(is), _) => renamed(was, is, &new.checked.spec),
            (_, _, Some(was)) if cause.code == Code::UnknownOperation && was.id().is_some() => {
                let mut routes = new
                    .documents
                    .opened
                    .values_mut()
                    .flatten()
                    .flat_map(|(document, _)| document.reader(files, sources).routes());
                routes.find(|route| route.id() == was.id()).map(|route| format!("the operation has moved to `{route}`"))
            }
            _ => None,
        };
        if let Some(hint) = hint {
            cause.hints = vec![hint];
        }
    }
    let spec = &old.checked.spec;
    let is_broken = causes.iter().any(Diagnostic::is_error);
    let nulls = if is_broken { Vec::new() } else { now_nullable(provenance, &new.checked.spec, tool) };
    causes.extend(differences(spec, tool, provenance, before, after, &nulls));
    causes.extend(narrowings(before, after));

    // A call's own `returns` overrides a document, but what the document changes there is news all the same.
    for call in provenance.calls.clone() {
        let Some(path) = spec.call(call).map(|call| call.exchange.request.written_path.span) else { continue };
        let mut found = |side: &Side| {
            let evidence = side
                .uses
                .overridden
                .get(&path)
                .map(|declared| Evidence::Typed(&side.checked.spec.types, declared.clone()));
            evidence.map(|evidence| against(spec, provenance, call, evidence, "the new document")).unwrap_or_default()
        };
        let known = found(old);
        causes.extend(
            found(new)
                .into_iter()
                .filter(|cause| known.iter().all(|known| (known.span, &known.message) != (cause.span, &cause.message))),
        );
    }
    causes
}

fn renamed(was: &Use, is: &Use, spec: &Spec) -> Option<String> {
    let gone = was.member().filter(|_| is.member().is_none())?;
    let is_new = |other: &Member| was.members.iter().all(|known| known.name.text != other.name.text);
    let beside = replacement(gone, &is.members, is_new);
    match (beside, is.record.and_then(|record| moved(&spec.types, record, &gone.name))) {
        (Some(found), inside) if is_new(found) || inside.is_none() => {
            let retyped = if found.kind == gone.kind {
                String::new()
            } else {
                format!(", which is {} and not {}", found.kind, gone.kind)
            };
            Some(format!("the likely replacement is `{}`{retyped}", found.name))
        }
        (_, inside) => inside.map(|path| format!("the likely replacement is `{path}`")),
    }
}

/// The outputs that may be null after the upgrade, and could not be before.
fn now_nullable(before: &Provenance, spec: &Spec, tool: &Tool) -> Vec<String> {
    let Some(after) = counterpart(spec, tool).map(|tool| Provenance::of(spec, tool)) else { return Vec::new() };
    let was_certain =
        |path: &str| before.outputs.iter().any(|output| output.path == path && !output.declared.ty.is_optional());
    after
        .outputs
        .into_iter()
        .filter(|output| output.declared.ty.is_optional() && was_certain(&output.path))
        .map(|output| output.path)
        .collect()
}

/// What is still there, but is not as it was.
fn differences<'a>(
    spec: &'a Spec,
    tool: &'a Tool,
    provenance: &mut Provenance<'a>,
    before: &ToolUses,
    after: &ToolUses,
    nulls: &[String],
) -> Vec<Diagnostic> {
    let (enums, mut causes) = (conversions(spec, tool, provenance), Vec::new());
    let origins: HashMap<_, _> = provenance.reads.iter().map(|read| (read.field.name.span, &read.origin)).collect();
    for (span, was) in &before.members {
        let Some((old, new)) = was.member().zip(after.members.get(span).and_then(Use::member)) else { continue };
        let (name, origin) = (&was.name, origins.get(&old.name.span));
        let mut found = Vec::new();
        if old.kind != new.kind {
            found.push(changed(*span, format!("`{name}` was {}, and is now {}", old.kind, new.kind)));
        }
        if new.may_be_none && !old.may_be_none {
            let rests_on_it = |path: &&String| {
                let mut outputs = provenance.outputs.iter().filter(|output| output.path == **path);
                outputs
                    .any(|output| output.behind.all().any(|behind| origin.is_some_and(|origin| origin.holds(behind))))
            };
            let cause = changed(*span, format!("`{name}` may now be missing or null"));
            found.push(
                nulls
                    .iter()
                    .filter(rests_on_it)
                    .fold(cause, |cause, path| cause.hint(format!("the output `{path}` may now be null"))),
            );
        }
        let gained: Vec<_> =
            new.codes.iter().filter(|code| !old.codes.contains(code)).map(ToString::to_string).collect();
        let converted = enums.iter().filter(|(converted, _)| origin.is_some_and(|origin| origin.holds(converted)));
        found.extend(converted.filter_map(|(_, names)| new_codes(&spec.types[*names], name, &gained)));
        let lost =
            old.codes.iter().filter(|code| !new.codes.is_empty() && !new.codes.contains(code) && was.record.is_some());
        for code in lost.map(ToString::to_string).filter(|code| mentions(spec, tool, provenance, code)) {
            found.push(changed(*span, format!("`{name}` is never `{code}` any more, which the tool tests for")));
        }
        causes.extend(found.into_iter().map(|cause| cause.related(new.name.span, "in the new document")));
    }
    causes
}

/// Values that the new document may refuse, and the old one took.
fn narrowings(before: &ToolUses, after: &ToolUses) -> Vec<Diagnostic> {
    let mut causes = Vec::new();
    for (span, new) in &after.sent {
        for limit in before.sent.get(span).map(|old| new.narrowed_since(old)).unwrap_or_default() {
            let cause = changed(*span, format!("`{}` now takes {limit}, and this may not fit", new.name));
            causes.push(cause.related(new.name.span, "in the new document"));
        }
    }
    causes
}
