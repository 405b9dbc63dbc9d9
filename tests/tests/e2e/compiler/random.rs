//! Seeded properties of the compiler. `FACADE_SEEDS=FROM..TO` chooses other seeds, or more.

use std::fs;
use std::ops::Range;

use facade_codegen::Target;
use facade_tests::{Client, Mock, Project, random, root};
use fastrand::Rng;
use serde_json::{Map, json};

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("FACADE_SEEDS") else { return usual };
    let (from, to) = range.split_once("..").unwrap();
    from.parse().unwrap()..to.parse().unwrap()
}

fn check(spec: &str) -> facade_spec::Checked {
    facade_spec::check(&vec![("facade.yaml", spec)], "facade.yaml".as_ref())
}

#[test]
fn what_check_accepts_compiles_without_a_warning_and_answers() {
    let seeds = seeds(0..8);
    let is_accepted = |tool: &(String, _)| check(&random::spec(&Map::from_iter([tool.clone()]))).valid().is_some();
    let tools: Map<_, _> = seeds.clone().map(random::tool).filter(is_accepted).collect();
    assert!(4 * tools.len() >= 3 * seeds.count(), "the generator makes too few tools that pass");
    let project = Project::new(&random::spec(&tools)).with("functions.rs", random::FUNCTIONS);

    let mock = Mock::with_routes("{ GET /thing/*: { json: { self: 1 } }, GET /things/*: { json: [] } }").unwrap();
    let mut server = std::process::Command::new(project.build());
    server.env("URL", mock.url()).env("FACADE_CALLER", r#"{"sub": "u", "org": {"level": 1}}"#);
    server.env("FACADE_STORE", format!("sqlite:{}", project.path().join("journal").display()));
    let listed = Client::start(server).unwrap().tools().unwrap();
    assert!(tools.keys().all(|name| listed.iter().any(|tool| tool["name"] == json!(name))));
}

#[test]
fn no_mutation_of_a_spec_makes_the_compiler_panic() {
    let examples =
        ["orders", "invoices", "alerts", "previews", "processes"].map(|name| format!("examples/{name}/facade.yaml"));
    let texts = examples.iter().filter_map(|path| fs::read_to_string(root().join(path)).ok());
    let mut texts: Vec<_> = texts.collect();
    texts.push(random::spec(&Map::from_iter([random::tool(3)])));
    let mut accepted = 0;
    for seed in seeds(0..1500) {
        let mut rng = Rng::with_seed(seed);
        let mut spec = rng.choice(&texts).unwrap().clone();
        for _ in 0..rng.u32(1..4) {
            let donor = rng.choice(&texts).unwrap();
            mutate(&mut rng, &mut spec, donor);
        }
        let compiled = std::panic::catch_unwind(|| {
            let checked = check(&spec);
            assert_eq!(checked.render(false).is_empty(), checked.diagnostics.is_empty());
            checked.valid().map(|valid| facade_codegen::generate(valid, Target::Library)).is_some()
        });
        accepted += usize::from(compiled.unwrap_or_else(|_| panic!("seed {seed}:\n{spec}")));
    }
    assert!(accepted > 0, "no mutant reached the generator");
}

/// Replaces a character, a word or a line with nothing, with a mark, or with one from `donor`.
fn mutate(rng: &mut Rng, spec: &mut String, donor: &str) {
    const MARKS: &[&str] = &[
        "",
        "?",
        "|",
        "{{",
        "}}",
        "{%",
        "[",
        "]",
        "'",
        "\"",
        ":",
        "\t",
        "\r",
        "é",
        "\u{0}",
        "*a",
        "&a ",
        "none",
        "[]",
        "-1",
        "1e999",
        "99999999999999999999",
        "body",
        "caller",
        "~",
        "\u{feff}",
    ];
    let is_edge: fn(char) -> bool =
        [|_| true, |c: char| !c.is_alphanumeric() && c != '_', |c| c == '\n'][rng.usize(..3)];
    let mut stretch = |text: &str| {
        let at = text.floor_char_boundary(rng.usize(..=text.len()));
        let start = text[..at].rfind(is_edge).map_or(0, |edge| text.ceil_char_boundary(edge + 1));
        start..text[at..].find(is_edge).map_or(text.len(), |edge| at + edge)
    };
    let (old, new) = (stretch(spec), stretch(donor));
    spec.replace_range(old, if rng.bool() { rng.choice(MARKS).unwrap() } else { &donor[new] });
}
