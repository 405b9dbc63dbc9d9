//! API documents, WSDLs and samples: checking against them, drafting from them, and their upgrades.

mod checks;
mod drafts;
mod impact;

use facade_spec::Checked;

const SHOP: &str = include_str!("shop.yaml");
const SCRIPT: &str = include_str!("script.yaml");
const BOOKS: &str = include_str!("books.wsdl");
const HEADING: &str = "facade: 1\nname: shop\nversion: 1.0.0\nupstreams:\n  api:\n    url: https://api.example\n";

type Files = Vec<(String, String)>;

/// A spec over `api.yaml`, and that document.
fn project(document: &str, rest: &str) -> Files {
    vec![
        ("facade.yaml".into(), format!("{HEADING}    openapi: api.yaml\n{rest}")),
        ("api.yaml".into(), document.into()),
    ]
}

/// A tool with one call, `it`. Its keys are given on one line.
fn tool(name: &str, input: &str, call: &str, output: &str) -> String {
    let effect = if call.starts_with("get") { "read" } else { "write" };
    let lines = ["description: A tool.", &format!("effect: {effect}"), &format!("input: {{ {input} }}")].join("\n    ");
    format!("  {name}:\n    {lines}\n    calls: {{ it: {{ {call} }} }}\n    output: {{ {output} }}\n")
}

fn check(files: &Files) -> Checked {
    facade_spec::check(files, "facade.yaml".as_ref())
}

#[track_caller]
fn replaced(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "there is no {old:?}");
    text.replace(old, new)
}

#[track_caller]
fn assert_says(said: &str, parts: &[&str]) {
    for part in parts {
        assert!(said.contains(part), "it does not say {part:?}, but:\n{said}");
    }
}
