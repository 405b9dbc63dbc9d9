use super::*;

const SPEC: &str = r#"
facade: 1
name: shop
version: 1.0.0
upstreams: { shop: { url: "{{ env.URL }}" } }
tools:
  get:
    description: One order.
    effect: read
    scopes: [read]
    input: { id: string }
    calls:
      order:
        get: /orders/{{ id }}
        returns: { fields: { open: boolean, mine: boolean } }
        outcomes: [{ status: 404, is: not_found, message: No order. }]
      note:
        get: /orders/{{ id }}/note
        returns: string
        outcomes: [{ status: 404, is: absent }]
    require:
      - { that: order.mine, else: forbidden, message: "Order {{ id }} is not yours." }
      - { that: order.open, else: forbidden, message: It is closed. }
    output: { note: note }
"#;

const DEFAULTS: &str = "
defaults:
  caller: { sub: u, scope: read }
  upstream: { GET /orders/*: { json: { open: true } }, GET /orders/*/note: [{ text: a, charset: utf-16le }] }
";

/// The lines of the spec that the scenarios cover, or their errors.
fn covered(scenarios: &str) -> Result<Vec<usize>, Vec<Diagnostic>> {
    let files = vec![("facade.yaml", SPEC), ("scenarios.yaml", scenarios)];
    let crate::Checked { mut sources, spec, mut diagnostics } = crate::check(&files, "facade.yaml".as_ref());
    let suites = load(&files, "facade.yaml".as_ref(), &mut sources, &spec, &mut diagnostics);
    diagnostics.iter().for_each(|diagnostic| drop(diagnostic.render(&sources, false)));
    let lines = |coverage: Coverage| -> Vec<_> {
        let gaps = coverage.summary(&spec).1.into_iter().skip_while(|gap| gap.what.starts_with("the tool"));
        gaps.map(|gap| sources[gap.span.file].position(gap.span.start as usize).0).collect()
    };
    let (all, left) = (lines(Coverage::default()), lines(Coverage::expected(&spec, &suites)));
    if diagnostics.is_empty() {
        Ok(all.into_iter().filter(|line| !left.contains(line)).collect())
    } else {
        Err(diagnostics)
    }
}

#[test]
fn a_step_covers_only_what_it_shows() {
    let [missing, no_note, not_mine, closed] = ["No order.", "is: absent", "order.mine", "order.open"]
        .map(|words| SPEC.lines().position(|line| line.contains(words)).unwrap() + 1);
    let cases: [(&str, &[usize]); 8] = [
        ("result: {}", &[]),
        ("upstream: { GET /orders/7/note: { status: 404 } }", &[no_note]),
        ("upstream: { GET /orders/7: { status: 404 } }, error: { code: not_found }", &[missing]),
        ("upstream: { GET /orders/7/note: { status: 404 } }, error: { code: not_found }", &[]),
        ("error: { code: forbidden }", &[]),
        ("error: { code: forbidden, message: Order 7 is not yours. }", &[not_mine]),
        ("error: { code: forbidden }, says: closed", &[closed]),
        ("error: { code: forbidden }, says: closed, caller: { sub: u }", &[]),
    ];
    for (keys, lines) in cases {
        let scenarios = format!("{DEFAULTS}scenarios: {{ name: a, steps: {{ call: get, {keys} }} }}");
        assert_eq!(covered(&scenarios).unwrap(), lines, "{keys}");
    }
}

#[test]
fn no_mutation_of_a_scenario_file_panics() {
    let whole = format!(
        "{DEFAULTS}scenarios:
  - name: a
    steps: [&s {{ call: get, with: {{ id: 1e999 }}, error: {{ code: forbidden }}, within: 1s, together: 2 }}, *s]
    sent: {{ request: GET /orders/%41?a=b, query: {{ a: [b] }}, json: [1.10, null], times: 1 }}"
    );
    assert!(covered(&whole).is_ok());
    let pieces = ["", "[", "{", ": ", "\n", "*s", "null", "-1", "99999999999", "я", "%", "?", "'", "<<: ", "\t"];
    let mut random = fastrand::Rng::with_seed(7);
    let mut mutated = || {
        let mut text = whole.clone();
        let at = random.usize(..text.len() - 8);
        text.replace_range(at..at + random.usize(..8), random.choice(pieces).unwrap());
        covered(&text)
    };
    let refusals: Vec<_> = (0..300).filter_map(|_| mutated().err()).collect();
    assert!(refusals.len() > 100 && refusals.iter().flatten().all(|diagnostic| diagnostic.span.is_some()));
}

#[test]
fn json_keeps_the_spelling_of_numbers_and_text() {
    let mut sources = Sources::default();
    let file = sources.add("a", r#"{ a: [1.10, 010, "1", no, ~, TRUE, 12345678901234567890], "b\"": "x\ny" }"#);
    let node = yaml::parse(&sources, file, Limits::SPEC, &mut Vec::new()).unwrap();
    assert_eq!(Json(node).text(), r#"{"a":[1.10,"010","1","no",null,true,12345678901234567890],"b\"":"x\ny"}"#);
}
