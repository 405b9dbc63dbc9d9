//! Lints on a tool as an agent meets it: its name, its description, and whether it is worth having.

use std::collections::{BTreeSet, HashMap, HashSet};

use heck::ToSnakeCase;

use super::words::Words;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Handler, Spec, Tool};
use crate::provenance::{Provenance, TracedOutput};
use crate::types::Type;

pub(super) fn confusable(spec: &Spec, found: &mut Vec<Diagnostic>) {
    let mut first_with = HashMap::new();
    for tool in spec.tools.iter().filter(|tool| tool.handler().is_some()) {
        let (name, description) = (Words::of(&tool.name), Words::of(&tool.description));
        let gists = [("names", name.gist().join(" ")), ("descriptions", description.gist().join(" "))];
        let twins = gists.into_iter().filter(|(_, gist)| !gist.is_empty());
        let twins: Vec<_> = twins.map(|key| (key.0, *first_with.entry(key).or_insert(tool))).collect();
        if let Some((what, twin)) = twins.into_iter().find(|(_, twin)| twin.name.text != tool.name.text) {
            let message = format!("an agent could take `{}` for `{}`: their {what} say the same", tool.name, twin.name);
            found.push(
                Diagnostic::new(Code::ConfusableTools, tool.name.span, message)
                    .related(twin.name.span, "the other tool")
                    .hint("merge them, or say in each what sets it apart"),
            );
        }
    }
}

pub(super) fn name(spec: &Spec, tool: &Tool, found: &mut Vec<Diagnostic>) {
    // Hosts put the server's name in front, and one of them allows the two no more than this.
    const LONGEST_WITH_SERVER: usize = 60;
    let fault = if !tool.name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter)) {
        "clients take only `A-Z`, `a-z`, `0-9`, `_` and `-` in a tool's name".to_owned()
    } else if spec.name.len() + tool.name.len() > LONGEST_WITH_SERVER {
        format!("some clients refuse a tool whose name, with the server's, is over {LONGEST_WITH_SERVER} characters")
    } else {
        return;
    };
    found.push(
        Diagnostic::new(Code::UnportableName, tool.name.span, fault).hint("rename it, and put the old name in `title`"),
    );
}

pub(super) fn description(tool: &Tool, found: &mut Vec<Diagnostic>) {
    let (name, description) = (Words::of(&tool.name), Words::of(&tool.description));
    let named = name.gist();
    if description.gist().iter().all(|word| named.contains(word) || ["todo", "tbd", "fixme"].contains(word)) {
        let message = format!("the description of `{}` says no more than its name", tool.name);
        found.push(
            Diagnostic::new(Code::MissingDescription, tool.name.span, message)
                .hint("say what it answers or does, and when to use it"),
        );
    }
}

pub(super) fn mirror(
    spec: &Spec,
    tool: &Tool,
    handler: &Handler,
    provenance: &Provenance,
    found: &mut Vec<Diagnostic>,
) {
    let [only] = provenance.calls[..] else { return };
    let judges_replies = spec.call(only).is_some_and(|call| call.is_write() || !call.exchange.outcomes.is_empty());
    if judges_replies || !handler.require.is_empty() || !handler.ensure.is_empty() || handler.summary.is_some() {
        return;
    }
    let passes_on = |TracedOutput { name, declared, value, behind, .. }: &TracedOutput| {
        let is_same = |legacy: &str| legacy.to_snake_case() == name.to_snake_case();
        let is_copy =
            behind.computed.is_empty() && behind.copied.iter().all(|origin| origin.field_name().is_some_and(is_same));
        let is_added = value.is_none() && behind.copied.is_empty();
        is_added
            || behind.deciding.is_empty()
                && declared.description.is_none()
                && (is_copy || !declared.ty.present().is_plain())
    };
    let plain_reads =
        provenance.reads.iter().filter(|read| !matches!(read.field.declared.ty.innermost(), Type::Record(_)));
    let (records, fields): (BTreeSet<_>, HashSet<_>) = plain_reads.map(|read| (read.record, &read.origin)).unzip();
    let offered: usize = records.into_iter().map(|record| spec.types[record].fields.len()).sum();
    // One field is an answer, and a few of many are a choice.
    if fields.len() > 1 && 2 * fields.len() > offered && provenance.outputs.iter().all(passes_on) {
        let message = format!("`{}` only mirrors the reply of `{}`", tool.name, spec[only].name);
        found.push(
            Diagnostic::new(Code::MirroredEndpoint, tool.name.span, message).hint(
                "answer a question that people ask: choose, name and describe the fields, and say what a 404 means",
            ),
        );
    }
}
