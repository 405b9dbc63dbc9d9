//! The reference names everything that the product has, and its examples give what it says.

use std::collections::BTreeSet;
use std::fs;

use clap::CommandFactory;
use facade_spec::{Code, FILTERS, FUNCTIONS, TESTS};
use facade_tests::{Project, root};
use serde_json::{Map, Value, json};

use super::{Page, assert_none, files_in, pages};

/// Those of `names` that stand in none of the page's tables as code, alone or with their parameters.
fn missing(page: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let text = Page::at(format!("docs/reference/{page}")).text;
    let rows: String = text.lines().filter(|line| line.starts_with('|')).collect();
    let names: BTreeSet<_> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
    assert!(!names.is_empty());
    let is_named = |name: &String| ["`", "("].iter().any(|end| rows.contains(&format!("`{name}{end}")));
    names.into_iter().filter(|name| !is_named(name)).map(|name| format!("{page}: {name}")).collect()
}

fn keys_of(schema: &Value) -> Vec<String> {
    let own = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys().cloned());
    let inside = schema.as_object().into_iter().flat_map(Map::values).chain(schema.as_array().into_iter().flatten());
    own.chain(inside.flat_map(keys_of)).collect()
}

#[test]
fn it_has_every_key_filter_and_code() {
    let signatures = [FILTERS, TESTS, FUNCTIONS].concat();
    let gaps = [
        missing("spec.md", keys_of(&facade_spec::ast::json_schema())),
        missing("scenarios.md", keys_of(&facade_spec::scenario::json_schema())),
        missing("expressions.md", signatures.iter().map(|signature| signature.name)),
        missing("diagnostics.md", Code::ALL.iter().map(|code| code.name())),
        missing("server.md", facade_runtime::Code::ALL.iter().map(|code| code.as_str())),
    ];
    assert_none("the reference lacks", gaps.concat());
}

/// The flags of a command and of all below it.
fn flags_of(command: &clap::Command) -> Vec<String> {
    let own = command
        .get_arguments()
        .filter(|flag| !flag.is_hide_set())
        .filter_map(|flag| Some(format!("--{}", flag.get_long()?)));
    own.chain(command.get_subcommands().flat_map(flags_of)).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter))
}

#[test]
fn it_has_every_command_and_flag() {
    let text = Page::at("docs/reference/commands.md").text;
    // What stands outside the commands' own sections holds for several of them.
    let (own, common): (Vec<_>, Vec<_>) = text[1..].split("\n##").partition(|section| section.starts_with('#'));
    let mut gaps = Vec::new();
    for command in facade_cli::Cli::command().get_subcommands() {
        let name = format!("facade {}", command.get_name());
        let Some(section) = own.iter().find(|section| section.lines().next().unwrap().contains(&name)) else {
            gaps.push(name);
            continue;
        };
        let is_named = |flag: &String| common.iter().chain([section]).any(|text| words(text).any(|word| word == flag));
        gaps.extend(flags_of(command).iter().filter(|flag| !is_named(flag)).map(|flag| format!("{name} {flag}")));
    }
    assert_none("commands.md lacks", gaps);
}

#[test]
fn it_has_every_flag_and_variable_of_the_server() {
    let manual: String = pages().into_iter().map(|page| page.text).collect();
    let named: BTreeSet<_> = words(&manual).collect();
    let sources: String =
        files_in(&root().join("runtime/src"), "rs").iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let declarations = ["Flag::new(", "Flag::switch("].into_iter().flat_map(|start| sources.split(start).skip(1));
    let settings: Vec<_> =
        declarations.map(|rest| rest.split('"').skip(1).step_by(2).take(2).collect::<Vec<_>>()).collect();
    assert!(settings.len() > 20, "the flags are no longer found");
    // The manual says once that `--max-request` is `FACADE_MAX_REQUEST`.
    let is_named = |setting: &[&str]| {
        let follows_from_flag = setting[1] == format!("FACADE_{}", setting[0].to_uppercase().replace('-', "_"));
        named.contains(setting[1]) || follows_from_flag && named.contains(format!("--{}", setting[0]).as_str())
    };
    assert_none(
        "the manual lacks",
        settings.iter().filter(|setting| !is_named(setting)).map(|setting| setting.join(" ")).collect(),
    );
}

#[test]
fn no_page_shows_a_command_or_a_flag_that_does_not_exist() {
    let (cli, mut faults) = (facade_cli::Cli::command(), Vec::new());
    for page in pages().into_iter().chain([Page::at("docs/workflows/facade.yml")]) {
        let lines =
            page.text.lines().map(|line| line.trim_start().trim_start_matches("$ ").trim_start_matches("run: "));
        for line in lines.filter_map(|line| line.strip_prefix("facade ")) {
            // What follows these is for the server, or for another program.
            let line = [" -- ", "|", "$(", "  "].iter().fold(line, |line, end| line.split(end).next().unwrap());
            let flags = cli.find_subcommand(words(line).next().unwrap()).map(flags_of);
            let mut given =
                words(line).filter(|word| word.starts_with("--") && !["--help", "--version"].contains(word));
            if !line.starts_with("--")
                && !flags.is_some_and(|flags| given.all(|flag| flags.iter().any(|known| known == flag)))
            {
                faults.push(format!("{}: facade {line}", page.path.display()));
            }
        }
    }
    assert_none("wrong commands", faults);
}

#[test]
fn every_example_of_an_expression_gives_its_result() {
    let text = Page::at("docs/reference/expressions.md").text;
    let cells = text
        .lines()
        .skip_while(|line| *line != "## Operators")
        .filter_map(|row| row.strip_suffix("` |")?.rsplit_once("` | `"));
    let examples =
        cells.filter_map(|(before, result)| Some((before.rsplit_once(" | `")?.1.replace("\\|", "|"), result)));
    let (mut output, mut wanted) = (Map::new(), Map::new());
    for (example, result) in examples {
        wanted.insert(example.clone(), serde_json::from_str(result).unwrap());
        output.insert(example.clone(), example.into());
    }
    assert!(output.len() > FILTERS.len());
    let lines = json!([{ "sku": "a", "qty": 2 }, { "sku": "b", "qty": 5 }, { "sku": "c", "qty": 0 }]);
    let spec = json!({
        "facade": 1, "name": "manual", "version": "1.0.0",
        "types": { "Line": { "fields": { "sku": "string", "qty": "integer" } }, "Status": { "enum": { "shipped": { "code": 30 } } } },
        "tools": { "examples": {
            "description": "Every example.", "effect": "read", "output": output,
            "input": { "lines": { "type": "list<Line>", "default": lines } },
        } },
    });
    let results = Project::new(&format!("{spec:#}")).facade(["call", "examples"]).succeeds().json();
    let wrong = wanted.iter().filter(|(example, result)| results[example.as_str()] != **result);
    assert_none(
        "wrong results",
        wrong.map(|(example, _)| format!("{example} gives {}", results[example.as_str()])).collect(),
    );
}
