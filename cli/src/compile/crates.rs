//! Spreads generated code over crates, so that an edit recompiles a few tools however many there are.

use std::collections::BTreeMap;

use anyhow::{bail, ensure};
use facade_codegen::Target;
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
}

const MAIN: &str = "fn main() -> std::process::ExitCode { facade_runtime::main(&SPEC) }\n";
const ALLOCATOR: &str = "#[global_allocator] static ALLOCATOR: facade_runtime::Allocator = facade_runtime::Allocator;";
/// Naming the shared library makes rustc take the runtime from there.
const SHARED_RUNTIME: &str = "extern crate facade_shared;";

impl Crate {
    fn new(name: &str, needs: &[&Crate]) -> Self {
        let uses = needs.iter().map(|needed| format!("#[allow(unused_imports)] use {}::*;\n", needed.name));
        Self { name: name.to_owned(), files: [("lib.rs".to_owned(), uses.collect())].into() }
    }

    fn add(&mut self, code: &str) {
        *self.files.entry("lib.rs".to_owned()).or_default() += code;
    }

    /// In a file of its own, code keeps its line and column when other code is edited, and rustc can reuse its work.
    fn include(&mut self, name: &str, code: &impl ToString) {
        self.add(&format!("include!(\"{name}.rs\");\n"));
        self.files.insert(format!("{name}.rs"), code.to_string());
    }
}

pub fn plan(spec: &Spec, functions: &str, profile: Profile) -> Plan {
    let generated = facade_codegen::generate(spec, Target::Server);
    let mut common = Crate::new("facade_common", &[]);
    common.include("common", &generated.common);
    common.add(functions);
    let add_tool = |unit: &mut Crate, index: usize| {
        unit.include(&format!("tool_{}", digest([spec.tools[index].name.as_str()])), &generated.tools[index]);
    };

    // A release is optimised as a whole in any case.
    let (common, groups, mut main) = if spec.tools.len() <= TOOLS_IN_A_CRATE || profile == Profile::Release {
        (0..spec.tools.len()).for_each(|index| add_tool(&mut common, index));
        (None, Vec::new(), Crate { name: "facade_server".to_owned(), ..common })
    } else {
        let mut by_number = BTreeMap::new();
        for (index, number) in groups(spec).into_iter().enumerate() {
            let new = || Crate::new(&format!("facade_tools_{number}"), &[&common]);
            add_tool(by_number.entry(number).or_insert_with(new), index);
        }
        let main = Crate::new("facade_server", &by_number.values().chain([&common]).collect::<Vec<_>>());
        (Some(common), by_number.into_values().collect(), main)
    };
    main.include("spec", &generated.root);
    main.add(MAIN);
    main.add(if profile == Profile::Instant { SHARED_RUNTIME } else { ALLOCATOR });
    Plan { common, groups, main }
}

/// The line that brings in the `rust:` file, if the spec has functions.
pub fn functions_module(spec: &Spec) -> Result<String> {
    match (&spec.rust, spec.functions.first()) {
        (_, None) => Ok(String::new()),
        (None, Some(function)) => bail!(
            "the spec declares the function `{}`, but has no `rust:` to name the file that implements it; \
             a server that cargo builds is tested with `facade test --server FILE`",
            function.name
        ),
        (Some((path, _)), _) => {
            ensure!(path.is_file(), "there is no {}, which the spec names as `rust:`", path.display());
            let path = std::path::absolute(path)?;
            Ok(format!("#[path = {:?}] mod functions;\n", path.to_string_lossy()))
        }
    }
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
