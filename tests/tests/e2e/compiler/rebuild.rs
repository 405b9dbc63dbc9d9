//! A user's crate, by build script and by macro, under real cargo. It has no dependencies of its own: ours are handed
//! to rustc as this workspace has built them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use facade_cli::compile::cargo;
use facade_tests::{Project, Run, facade, run};
use serde_json::Value;

const SPEC: &str = "{ facade: 1, name: t, version: 1.0.0, include: [tools/*.yaml],
  upstreams: { api: { url: 'http://127.0.0.1', openapi: api.yaml } } }";
const TOOL: &str =
    "tools: { count: { description: First., effect: read, calls: { got: { get: /n } }, output: { n: got.n } } }";
const DOCUMENT: &str = "{ swagger: '2.0', paths: { /n: { get: { responses: { 200: { description: It.,
  schema: { type: object, required: [n], properties: { n: { type: integer } } } } } } } } }";

/// The flags that make our crates known to rustc.
fn our_crates() -> String {
    let command = facade();
    let (_, messages) = command.get_envs().find(|(name, _)| *name == "FACADE_PREBUILT").unwrap();
    let messages = std::fs::read_to_string(messages.unwrap()).unwrap();
    let messages: Vec<Value> = messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let library = |name: &str, extension: &str| {
        let built =
            messages.iter().filter(|message| message["target"]["name"] == name && message["executable"].is_null());
        let mut files = built
            .flat_map(|message| message["filenames"].as_array().unwrap())
            .map(|file| Path::new(file.as_str().unwrap()));
        let file = files.find(|file| file.extension().is_some_and(|found| found == extension));
        file.map(PathBuf::from).unwrap_or_else(|| panic!("{name} is not built: run tests/run"))
    };
    let (codegen, runtime) =
        (library("facade_codegen", "rmeta").with_extension("rlib"), library("facade_runtime", "rmeta"));
    let macros = library("facade_macros", std::env::consts::DLL_EXTENSION);
    let flags = [
        format!("--extern=facade_codegen={}", codegen.display()),
        format!("--extern=facade_runtime={}", runtime.display()),
        format!("--extern=facade_macros={}", macros.display()),
        "-Dwarnings".to_owned(),
    ];
    let files =
        messages.iter().filter_map(|message| message["filenames"].as_array()).flatten().filter_map(Value::as_str);
    let is_library = |file: &&str| file.ends_with(".rmeta") || file.ends_with(std::env::consts::DLL_SUFFIX);
    let folders: BTreeSet<_> = files.filter(is_library).map(|file| Path::new(file).parent().unwrap()).collect();
    flags
        .into_iter()
        .chain(folders.iter().map(|folder| format!("-Ldependency={}", folder.display())))
        .collect::<Vec<_>>()
        .join("\x1f")
}

fn project(library: &str, edition: u32) -> Project {
    let manifest = format!("[package]\nname = 'user'\nedition = '{edition}'\n[workspace]\n");
    let project =
        Project::new(SPEC).with("tools/count.yaml", TOOL).with("api.yaml", DOCUMENT).with("Cargo.toml", manifest);
    project.with("src/lib.rs", format!("{library}\npub fn n(output: count::Output) -> i64 {{ output.n }}\n"))
}

fn build(project: &Project) -> Run {
    let mut cargo = cargo();
    cargo.current_dir(project.path()).args(["check", "--offline", "--color=never"]);
    run(cargo.env("CARGO_ENCODED_RUSTFLAGS", our_crates()).env("CARGO_TARGET_DIR", project.path().join("target")))
}

fn follows_its_files(project: &Project) {
    build(project).succeeds();
    build(project).succeeds().omits("user v");

    project.edit("tools/count.yaml", "got.n", "got.m");
    build(project).exits(101).says("count.yaml:1:").says("has no field `m`");
    project.edit("api.yaml", "required: [n], properties: { n:", "required: [m], properties: { m:");
    build(project).succeeds().says("user v");
    build(project).succeeds().omits("user v");

    project.edit("api.yaml", "integer", "string");
    build(project).exits(101).says("expected `i64`, found `String`");
}

#[test]
fn a_build_script_follows_included_files_and_documents() {
    let project = project(r#"include!(concat!(env!("OUT_DIR"), "/facade.rs"));"#, 2021);
    follows_its_files(&project.with("build.rs", r#"fn main() { facade_codegen::build("facade.yaml"); }"#));
}

#[test]
fn the_macro_follows_included_files_and_documents() {
    follows_its_files(&project(r#"facade_macros::facade!("facade.yaml");"#, 2024));
}
