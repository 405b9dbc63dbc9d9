use super::*;

const HEAD: &str = r#"facade: 1
name: shop
version: 1.0.0
caller: { region: string }
upstreams:
  erp: { url: "https://erp.example" }
types:
  Line: { fields: { SKU: string, Unit Price: decimal } }
  Order:
    description: One order.
    fields:
      Номер: { type: string, description: As on the invoice. }
      LINES: list<Line>
tools:
  get_order:
    description: One order.
    effect: read
    input: { id: string }
    calls:
      order:
        get: /orders/{{ id }}
        returns: Order
"#;

fn at(text: &str, offset: usize) -> Choices {
    let file = Path::new("facade.yaml");
    choices(&vec![(file, text)], file, text, offset, &|files| crate::check(files, file))
}

/// The choices where `rest`, which follows the head, has `^`.
fn after_head(rest: &str) -> Choices {
    let text = format!("{HEAD}{rest}\n");
    at(&text.replace('^', ""), text.find('^').unwrap())
}

#[test]
fn half_typed_lines_get_the_names_that_fit() {
    const ORDER: &[&str] = &["Номер", "LINES"];
    const LINE: &[&str] = &["SKU", "Unit Price"];
    let cases: &[(&str, &[&str])] = &[
        ("    output:\n      number: order.^", ORDER),
        ("    output:\n      number: order.Но^мер | upper", ORDER),
        ("    output: { number: order.^", ORDER),
        ("    output:\n      sku: (order.LINES | first).^", LINE),
        ("    output:\n      price: order.LINES[0]['Unit P^", LINE),
        ("    output:\n      skus: order.LINES | map(attribute='^", LINE),
        ("    output:\n      lines:\n        each: order.LINES\n        as: line\n        value: line.^", LINE),
        ("    require:\n      - that: order.^", ORDER),
        ("    require:\n      - { that: \"caller.^ == 'x'\", else: forbidden }", &["region", "id", "scopes"]),
        ("        poll:\n          until: body.^", ORDER),
        ("      more:\n        get: /customer's/{{ order.^", ORDER),
        ("      more:\n        get: /x\n        query:\n          q: \"{% if order.^", ORDER),
        ("      more:\n        upstream: ^", &["erp"]),
        ("    output: { a: id, b: id }\n    summary: Order {{ ^", &["a", "b", "header", "status", "observed_at"]),
        ("    titl\n    output:\n      number: order.^", ORDER),
        ("    output:\n      number: order.^\n    summary: \"Order {{", ORDER),
    ];
    for (rest, expected) in cases {
        let names: Vec<_> = after_head(rest).choices.into_iter().map(|choice| choice.name).collect();
        assert_eq!(names.get(..expected.len()).unwrap_or(&names), *expected, "{rest}");
    }
}

#[test]
fn keys_types_filters_and_words_are_offered() {
    for (rest, offered, not_offered) in [
        ("    ^", "output", "effect"),
        ("        out^", "outcomes", "returns"),
        ("        outcomes:\n          - ^", "status", "outcomes"),
        ("        outcomes: [{ status: 404, ^", "is", "status"),
        ("        outcomes: [{ status: 404, is: ^", "absent", "status"),
        ("        error_body: list<^", "Order", "order"),
        ("    output:\n      number: id | ^", "upper", "order"),
        ("    output:\n      number: ^", "order", "intent"),
    ] {
        let names: Vec<_> = after_head(rest).choices.into_iter().map(|choice| choice.name).collect();
        let has = |name| names.iter().any(|found| found == name);
        assert!(has(offered) && !has(not_offered), "{rest}: {names:?}");
    }
}

#[test]
fn a_choice_has_its_type_its_description_and_its_declaration() {
    let found = after_head("    output:\n      number: order.^");
    let field = &found.choices[0];
    assert_eq!((field.detail.as_deref(), field.description.as_deref()), (Some("string"), Some("As on the invoice.")));
    assert_eq!(field.declared_at.unwrap().start as usize, HEAD.find("Номер").unwrap());
    let keys = after_head("    ^").choices;
    assert!(keys.iter().all(|key| key.description.is_some()), "{keys:?}");
}

#[test]
fn any_place_in_any_part_of_a_spec_gets_an_answer() {
    let mut random = fastrand::Rng::with_seed(1);
    let whole = HEAD.replace('\n', "\r\n");
    for _ in 0..200 {
        let text = &whole[..whole.floor_char_boundary(random.usize(..=whole.len()))];
        let found = at(text, random.usize(..=text.len() + 1));
        assert!(text.get(found.word).is_some_and(|word| !word.contains('\n')));
    }
}
