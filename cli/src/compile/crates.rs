//! Spreads generated code over crates, so that an edit recompiles a few tools however many there are.

use std::collections::BTreeMap;

use facade_spec::ir::{Spec, ToolBody};

use super::Profile;
use super::cache::digest;
use crate::Result;

/// A crate has about half this many tools, up to about this many.
const TOOLS_IN_A_CRATE: usize = 16;

pub struct Crate {
    pub name: String,
    /// By file name. The root is `lib.rs`.
    pub files: BTreeMap<String, String>,
}

/// A small spec is `main` alone. A large one has `groups` of tools, which share `common`.
pub struct Plan {
    pub common: Option<Crate>,
    pub groups: Vec<Crate>,
    pub main: Crate,
    /// Of the runtime.
    pub features: Vec<&'static str>,
}

pub fn plan(_spec: &Spec, _profile: Profile) -> Result<Plan> {
    anyhow::bail!("STAND-IN: codegen has not landed")
}

/// For each tool, its group. Groups go by name and not by position, so that a new tool changes one of them.
fn groups(spec: &Spec) -> Vec<usize> {
    let count = spec.tools.len().div_ceil(TOOLS_IN_A_CRATE).next_power_of_two();
    let group = |name: &str| usize::from_str_radix(&digest([name])[..7], 16).unwrap_or_default() % count;
    let leader = |index: usize| match spec.tools[index].body {
        ToolBody::Status { of } => of,
        ToolBody::Handler(_) => index,
    };
    (0..spec.tools.len()).map(|index| group(&spec.tools[leader(index)].name)).collect()
}

/// The spec with only the group of the tool at `index`: one call of a large spec then compiles as a small one does.
pub fn around_tool(mut spec: Spec, index: usize) -> Spec {
    let groups = groups(&spec);
    let kept: Vec<_> = (0..groups.len()).filter(|&other| groups[other] == groups[index]).collect();
    let tools = std::mem::take(&mut spec.tools).into_iter().enumerate();
    spec.tools = tools.filter(|(at, _)| kept.contains(at)).map(|(_, tool)| tool).collect();
    for tool in &mut spec.tools {
        if let ToolBody::Status { of } = &mut tool.body {
            *of = kept.partition_point(|at| at < of);
        }
    }
    spec
}
