use std::collections::BTreeMap;
use std::path::Path;

use facade_spec::contract::{Folder, Setting, Update};

use super::{diff, edited, shop, valid};

/// It has every key of a call and of an upstream.
const EVERY_KEY: &str = include_str!("every-key.yaml");

fn folder(spec: &str) -> Folder {
    let mut checked = valid(spec);
    Folder::of(&vec![("facade.yaml", spec)], "facade.yaml".as_ref(), &checked.spec, &mut checked.sources)
}

fn on_disk(folder: &Folder) -> BTreeMap<String, String> {
    folder.files.iter().map(|(name, text)| (format!("contract/{name}"), text.clone())).collect()
}

fn updates(folder: &Folder, files: BTreeMap<String, String>) -> Vec<(String, Update)> {
    folder.updates(&Vec::from_iter(files))
}

#[test]
fn the_page_shows_every_key() {
    let page = &folder(EVERY_KEY).files["README.md"];
    for setting in Setting::ALL {
        assert!(page.contains(&format!("`{}`", setting.word())), "the page lacks {setting:?}");
    }
    expectorate::assert_contents(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/spec/review/every-key.md"), page);
}

/// Takes out one line at a time, and changes one digit at a time.
#[test]
fn no_key_changes_without_showing_in_the_contract_and_the_diff() {
    let lines: Vec<_> = EVERY_KEY.split_inclusive('\n').collect();
    let (before, mut tried) = (folder(EVERY_KEY).files, 0);
    for (at, line) in lines.iter().enumerate() {
        for changed in [String::new(), line.replacen('7', "8", 1)].into_iter().filter(|changed| changed != line) {
            let spec = lines[..at].concat() + &changed + &lines[at + 1..].concat();
            if facade_spec::check(&vec![("facade.yaml", &spec)], "facade.yaml".as_ref()).valid().is_some() {
                tried += 1;
                assert!(!diff(EVERY_KEY, &spec).changes.is_empty(), "the diff misses {line:?} to {changed:?}");
                assert!(folder(&spec).files != before, "the contract misses {line:?} to {changed:?}");
            }
        }
    }
    assert!(tried > 70, "only {tried} edits were specs");
}

#[test]
fn line_ends_and_a_bom_change_nothing() {
    let (clean, saved) = (folder(EVERY_KEY), |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(folder(&saved(EVERY_KEY)).files, clean.files);
    assert_eq!(updates(&clean, on_disk(&clean).into_iter().map(|(name, text)| (name, saved(&text))).collect()), []);
}

#[test]
fn a_small_change_is_a_small_diff() {
    let (old, new) = (folder(EVERY_KEY).files, folder(&edited(EVERY_KEY, "cache: 7s", "cache: 9s")).files);
    let lines = old.values().zip(new.values()).flat_map(|(old, new)| old.lines().zip(new.lines()));
    assert_eq!(lines.filter(|(old, new)| old != new).count(), 2);
}

fn tools(names: &[&str]) -> String {
    let tool = |name: &&str| format!("  {name:?}: {{ description: The time., effect: read, output: {{ at: now }} }}\n");
    shop(&format!("tools:\n{}", names.iter().map(tool).collect::<String>()))
}

#[test]
fn any_tool_name_gives_a_file_of_its_own_inside_the_folder() {
    let names = ["plain", "заказ", "../up", "README", "nul", "Twin", "twin", "a/b", "a:b"];
    let written = folder(&tools(&names));
    let distinct: BTreeMap<_, _> = written.files.keys().map(|name| (name.to_lowercase(), name)).collect();
    assert_eq!(distinct.len(), names.len() + 1);
    assert!(written.files.keys().all(|name| !name.contains(['/', ':']) && name != "nul.json"), "{distinct:?}");
    assert!(written.files.contains_key("заказ.json"));
    let removed = updates(&folder(&tools(&["plain"])), on_disk(&written))
        .into_iter()
        .filter(|(_, update)| *update == Update::Remove);
    assert_eq!(removed.count(), names.len() - 1);
}

#[test]
fn only_its_own_files_are_removed_or_written_over() {
    let mut files = on_disk(&folder(&tools(&["kept", "gone"])));
    files.insert("contract/copy.json".into(), files["contract/gone.json"].clone());
    files.insert("contract/notes.json".into(), "{}".into());
    files.insert("contract/new.json".into(), "{}".into());
    files.insert("contract/kept.json".into(), "<<<<<<< HEAD".into());
    let wanted = [
        ("gone.json", Update::Remove),
        ("README.md", Update::Renew),
        ("kept.json", Update::Renew),
        ("new.json", Update::Foreign),
    ];
    assert_eq!(
        updates(&folder(&tools(&["kept", "new"])), files),
        wanted.map(|(name, update)| (name.to_owned(), update))
    );
}

#[test]
fn text_from_the_spec_stays_text() {
    let text = "\n# x | <script> [a](b) ``` \"] --> *y*";
    let spec = serde_json::json!({
        "facade": 1, "name": "shop", "version": "1.0.0", "description": text, "upstreams": { text: { "url": "https://erp.example" } },
        "tools": { text: {
            "title": text, "description": text, "effect": "read", "summary": text,
            "input": { text: { "enum": [text], "description": text } },
            "calls": { format!("{text}!"): { "get": "/a\"]*y*<script>", "query": { text: text }, "outcomes": { "status": 404, "is": "not_found", "message": text } } },
            "output": { text: { "value": "now", "description": text } },
        } },
    });
    let page = &folder(&spec.to_string()).files["README.md"];
    assert_eq!(page.lines().filter(|line| line.starts_with("# ")).count(), 1, "{page}");
    assert_eq!(page.matches("```").count(), 2, "{page}");
    let outside_code: String = page.replace("\\`", "").replace("```", "").split('`').step_by(2).collect();
    for markup in [" <script>", "x | ", "[a](b)", "\"] -->", "*y*"] {
        assert!(!outside_code.contains(markup), "{markup} is not escaped in {page}");
    }
}
