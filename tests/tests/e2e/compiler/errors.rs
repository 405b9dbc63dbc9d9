//! What a faulty spec is told. `EXPECTORATE=overwrite` renews the snapshots.

use std::fs;

use facade_spec::{Checked, Code};
use facade_tests::root;

fn check(files: &[(&str, &str)]) -> Checked {
    facade_spec::check(&files.to_vec(), files[0].0.as_ref())
}

fn codes(spec: &str) -> Vec<Code> {
    check(&[("facade.yaml", spec)]).diagnostics.iter().map(|found| found.code).collect()
}

const HEAD: &str = "facade: 1\nname: t\nversion: 1.0.0\n";

fn with_output(expression: &str) -> String {
    format!(
        "{HEAD}tools:\n  t: {{ description: T., effect: read, input: {{ a: integer }}, output: {{ x: \"{expression}\" }} }}\n"
    )
}

/// A line of those specs that ends in `# CODE` must have that error, and no other line may have one.
#[test]
fn every_fault_is_found_in_one_run_at_its_line() {
    let specs = fs::read_dir(root().join("tests/specs/faulty")).unwrap().map(|entry| entry.unwrap().path());
    let specs: Vec<_> = specs.filter(|path| path.extension().is_some_and(|extension| extension == "yaml")).collect();
    assert!(!specs.is_empty());
    for path in specs {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let checked = check(&[(name, &text)]);
        let line = |span: facade_spec::Span| checked.sources[span.file].position(span.start as usize).0;
        let found: Vec<_> =
            checked.diagnostics.iter().map(|found| (line(found.span.unwrap()), found.code.name())).collect();
        let marked: Vec<_> =
            (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, line.split_once(" # ")?.1))).collect();
        assert_eq!(found, marked, "{}", checked.render(false));
        expectorate::assert_contents(path.with_extension("txt"), &checked.render(false));
    }
}

#[test]
fn a_place_inside_folded_or_escaped_text_is_exact() {
    for written in [
        ">-\n        a +\n          oops\n",
        "\"'\\u00e9\\\"' ~ oops\"\n",
        "'''é'' ~ oops'\n",
        "a\r\n        + oops\r\n",
    ] {
        let spec = format!(
            "\u{feff}{HEAD}tools:\n  t:\n    description: T.\n    effect: read\n    input: {{ a: integer }}\n    output:\n      x: {written}"
        );
        let checked = check(&[("facade.yaml", &spec)]);
        let places: Vec<_> =
            checked.diagnostics.iter().map(|found| checked.sources.text(found.span.unwrap())).collect();
        assert_eq!(places, ["oops"], "{}", checked.render(false));
    }
}

#[test]
fn white_space_that_yaml_refuses_is_named() {
    for (clean, saved, cause) in [("facade: 1", "facade:\u{a0}1", "no-break space"), ("  t:", "\tt:", "tabs")] {
        let said = check(&[("facade.yaml", &with_output("a").replace(clean, saved))]).render(false);
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn includes_are_relative_read_once_and_may_not_repeat_a_name() {
    let root = format!("{HEAD}include: ['parts/**/*.yaml']\ntypes: {{ A: B }}\n");
    let mut files = vec![
        ("spec/facade.yaml", root.as_str()),
        ("spec/parts/b.yaml", "include: [../facade.yaml, deep/c.yaml]\ntypes: { B: C }"),
        ("spec/parts/deep/c.yaml", "types: { C: string }"),
    ];
    assert_eq!(check(&files).render(false), "");
    files.push(("spec/parts/d.yaml", "types: { A: string }"));
    let said = check(&files).render(false);
    assert!(
        said.contains("repeated-name") && said.contains("d.yaml:1:10") && said.contains("facade.yaml:5:10"),
        "{said}"
    );
    assert_eq!(codes(&format!("{HEAD}include: [none/*.yaml]\ntypes: {{ A: Missing }}")), [Code::UnreadableFile]);
}

#[test]
fn a_spec_past_a_limit_is_refused() {
    let aliases: String = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    let doubling: String =
        (1..20).map(|level| format!("  T{level}: {{ fields: {{ a: T{0}, b: T{0} }} }}\n", level - 1)).collect();
    let chain: String = (1..2000).map(|step| format!("      v{step}: v{} + 1\n", step - 1)).collect();
    let tool = "tools:\n  t:\n    description: T.\n    effect: read\n";
    let specs = [
        format!("a0: &a0 x\n{aliases}"),
        "[".repeat(100) + &"]".repeat(100),
        format!("# {}", "x".repeat(9 << 20)),
        with_output(&"a + ".repeat(100_000)),
        with_output(&format!("{}a", "a + ".repeat(100))),
        with_output(&format!("{}a{}", "(".repeat(5000), ")".repeat(5000))),
        format!("{HEAD}types:\n  T: {}string{}\n", "list<".repeat(5000), ">".repeat(5000)),
        format!("{HEAD}types:\n  T0: string\n{doubling}{tool}    input: {{ a: T12 }}\n"),
        format!("{HEAD}{tool}    output: {{ x: v1999 }}\n    let:\n      v0: 1\n{chain}"),
    ];
    // As much stack as a command's main thread has.
    let checking = std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
        for spec in specs {
            assert_eq!(codes(&spec).first(), Some(&Code::OverLimit), "{}", &spec[..spec.len().min(200)]);
        }
    });
    checking.unwrap().join().unwrap();
}
