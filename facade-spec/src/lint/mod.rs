//! Lints: what compiles, but would serve an agent or a reviewer badly. Each is a guess, so each can be allowed in place.

mod allow;
mod inputs;
mod outputs;
mod tools;
mod unused;
mod words;

pub(crate) use outputs::sensitivity;

use std::fmt;

use serde::Serialize;

use crate::diagnostic::{self, Diagnostic};
use crate::ir::Spec;
use crate::provenance::Provenance;
use crate::{Checked, schema};

/// Adds the lints of a spec that has no errors, and drops those that a comment allows.
///
/// ```
/// let spec = "{ facade: 1, name: shop, version: 1.0.0, types: { Sku: string } }";
/// let mut checked = facade_spec::check(&vec![("facade.yaml", spec)], "facade.yaml".as_ref());
/// facade_spec::lint::apply(&mut checked);
/// assert_eq!(checked.diagnostics[0].code.name(), "unused-type");
/// ```
pub fn apply(checked: &mut Checked) {
    let is_valid = checked.valid().is_some();
    if is_valid {
        find(&checked.spec, &mut checked.diagnostics);
    }
    allow::apply(&checked.sources, &mut checked.diagnostics, is_valid);
    diagnostic::tidy(&mut checked.diagnostics);
}

fn find(spec: &Spec, found: &mut Vec<Diagnostic>) {
    tools::confusable(spec, found);
    unused::types(spec, found);
    for tool in &spec.tools {
        tools::name(spec, tool, found);
        // All else about a status tool is Facade's own.
        let Some(handler) = tool.handler() else { continue };
        let mut provenance = Provenance::of(spec, tool);
        let expressions = spec.reachable(handler.expressions(), &handler.calls);
        tools::description(tool, found);
        tools::mirror(spec, tool, handler, &provenance, found);
        inputs::check(spec, tool, handler, &expressions, &mut provenance, found);
        outputs::check(spec, handler, &provenance, found);
        unused::names(spec, handler, &expressions, &provenance.calls, found);
    }
}

/// What the tool list costs an agent, in every conversation.
#[derive(Clone, Debug, Serialize)]
pub struct Cost {
    pub bytes: usize,
    /// At four bytes to a token.
    pub estimated_tokens: usize,
    /// The costliest tool, with its bytes.
    pub largest: Option<(String, usize)>,
}

pub fn cost(spec: &Spec) -> Cost {
    let sizes: Vec<_> = spec.tools.iter().map(|tool| (tool, schema::listing(spec, tool).to_string().len())).collect();
    let brackets_and_commas = sizes.len().max(1) + 1;
    let bytes = sizes.iter().map(|(_, size)| size).sum::<usize>() + brackets_and_commas;
    let largest = sizes.iter().max_by_key(|(_, size)| size).map(|(tool, size)| (tool.name.to_string(), *size));
    Cost { bytes, estimated_tokens: bytes.div_ceil(4), largest }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the tool list costs an agent {} bytes, about {} tokens", self.bytes, self.estimated_tokens)?;
        self.largest.iter().try_for_each(|(tool, bytes)| write!(f, "; the largest is {tool}, with {bytes} bytes"))
    }
}
