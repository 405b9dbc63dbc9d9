use facade_spec::Checked;
use facade_spec::document::Caching;

use super::{SCRIPT, SHOP, assert_says, check, project, replaced, tool};

fn checked(document: &str, input: &str, call: &str, output: &str) -> Checked {
    check(&project(document, &format!("tools:\n{}", tool("one", input, call, output))))
}

/// The type of an expression over the reply `it`.
#[track_caller]
fn type_of(document: &str, call: &str, expression: &str) -> String {
    let checked = checked(document, "", call, &format!("value: \"{expression}\""));
    let spec = checked.valid().unwrap_or_else(|| panic!("{}", checked.render(false)));
    spec.types.show(&spec.types[spec.tools[0].output].fields[0].declared.ty)
}

/// A document whose `GET /it` answers with `schema`.
fn answering(schema: &str, schemas: &str) -> String {
    let reply = format!("{{ 200: {{ content: {{ application/json: {{ schema: {schema} }} }} }} }}");
    format!("openapi: 3.0.3\npaths:\n  /it: {{ get: {{ responses: {reply} }} }}\ns:\n{schemas}\n")
}

#[test]
fn a_reply_field_may_be_none_unless_it_is_required_and_not_nullable() {
    for (call, expression, ty) in [
        ("get: /parts/7", "it.name", "string"),
        ("get: /parts/7", "it.note", "string?"),
        ("get: /parts/7", "it.weight", "number?"),
        ("get: /parts/7", "it.code", "string?"),
        ("get: /parts/7", "it.checkedAt", "datetime?"),
        ("get: /parts/7", "it.labels", "map<string>?"),
        ("get: /parts/7", "it.children[0].children[0].name", "string?"),
        ("get: /parts/7, returns: { fields: { name: integer } }", "it.name", "integer"),
        ("get: /parts", "it | map(attribute='id')", "list<integer>"),
        ("get: /parts/newest", "it", "integer"),
        ("get: /vans/A", "it.plate", "string"),
        ("get: /vans/A", "it.load", "integer"),
        ("get: /vans/A", "it.seats", "integer?"),
        ("get: /vehicles/A, query: { region: NO }", "it.plate", "string"),
        ("get: /vehicles/A, query: { region: NO }", "it.load + it.gears", "integer?"),
    ] {
        assert_eq!(type_of(SHOP, call, expression), ty, "{call}: {expression}");
    }
}

#[test]
fn swagger_has_its_own_spellings() {
    let document = "swagger: '2.0'\npaths: { /it: { get: { responses: { 200: { schema: { $ref: '#/definitions/A~1B' } } } } } }
definitions: { A/B: { required: [a, b], properties: { a: { type: string, x-nullable: true }, b: { type: boolean } } } }";
    assert_eq!(type_of(document, "get: /it", "it.a"), "string?");
    assert_eq!(type_of(document, "get: /it", "it.b"), "boolean");
}

#[test]
fn a_discriminator_brings_in_the_schemas_that_extend_its_own() {
    let document = "swagger: '2.0'
paths:
  /pet:
    get: { responses: { 200: { schema: { $ref: '#/definitions/Pet' } } } }
    put: { parameters: [{ name: pet, in: body, schema: { $ref: '#/definitions/Pet' } }] }
  /dog: { get: { responses: { 200: { schema: { $ref: '#/definitions/Dog' } } } } }
definitions:
  Pet: { discriminator: kind, required: [kind], properties: { kind: { type: string } } }
  Cat: { allOf: [$ref: '#/definitions/Pet', { required: [lives], properties: { lives: { type: integer } } }] }
  Kitten: { allOf: [$ref: '#/definitions/Cat', properties: { weeks: { type: integer } }] }
  Dog: { allOf: [$ref: '#/definitions/Pet'] }";
    assert_eq!(type_of(document, "get: /pet", "it.kind"), "string");
    assert_eq!(type_of(document, "get: /pet", "it.lives + it.weeks"), "integer?");
    assert_eq!(checked(document, "", "put: /pet, json: { kind: Cat, lives: 9 }", "a: 1").render(false), "");
    assert_says(&checked(document, "", "get: /dog", "a: it.lives").render(false), &["`Dog` has no field `lives`"]);
}

#[test]
fn a_choice_that_is_only_nullable_is_null() {
    let document = answering("{ required: [a], properties: { a: { anyOf: [type: string, nullable: true] } } }", "");
    assert_eq!(type_of(&document, "get: /it", "it.a"), "string?");
}

#[test]
fn a_path_may_have_a_query_or_a_style() {
    assert_eq!(type_of(SCRIPT, "get: /index.php, query: { do: count }", "it"), "integer");
    assert_eq!(type_of(SCRIPT, "get: /index.php, query: { do: check, all: '' }", "it"), "boolean");
    for (call, said) in [("get: /index.php", "needs `do`"), ("get: /maps/7", "needs `;id=` before it")] {
        assert_says(&checked(SCRIPT, "", call, "a: 1").render(false), &[said]);
    }
}

#[test]
fn a_request_that_fits_passes() {
    for (input, call) in [
        ("n: integer, d: date", r#"get: /parts, query: { bin: "{{ n }}", any: "{{ d }}", kind: [nut, bolt] }"#),
        ("id: { type: string, pattern: '^[0-9]+$' }", r#"get: "/parts/{{ id }}""#),
        ("r: { enum: [SE] }", r#"get: /vehicles/A, query: { region: "{{ r }}" }, headers: { X-Any: x }"#),
        ("", "put: /bins/A, json: { code: B, owner: 7 }"),
        ("", "put: /bins/A, json: { code: B, size: null, owner: { name: C } }"),
        ("", "get: /stock, headers: { x-api-key: k }, pages: { items: body.rows, by: offset, param: offset }"),
        ("", "get: /parts/7, outcomes: [{ when: body.reason == 'gone', is: not_found }]"),
    ] {
        assert_eq!(checked(SHOP, input, call, "ok: true").render(false), "", "{call}");
    }
}

#[test]
fn a_fault_is_shown_in_the_spec_and_in_the_document() {
    for (input, call, output, said) in [
        ("", "get: /parts/7", "a: it.nmae", "did you mean `name`?"),
        ("", "get: /parts/7", "a: it.pin", "has no field `pin`"),
        ("", "get: /vans/A", "a: it.gears", "`Van` has no field `gears`"),
        ("", "get: /part/7", "a: it.name", "`GET /parts/{id}`"),
        ("", "post: /parts/7", "a: 1", "has no `POST /parts/7`"),
        ("", "get: /parts/seven", "a: 1", "`id` takes integer"),
        ("id: string", r#"get: "/parts/{{ id }}""#, "a: 1", "convert it with `| integer`"),
        ("", "get: /parts/7/photo.jpg, format: text", "a: 1", "`format` cannot be `jpg`"),
        ("", "get: /parts/7/photo.png", "a: 1", "answers with image/png"),
        ("", "get: /parts, query: { tags: a }", "a: 1", "did you mean `tag`?"),
        ("", "get: /parts, query: { kind: [nut, screw] }", "a: 1", "cannot be `screw`"),
        ("", "get: /parts, pages: { by: number, param: page }", "a: 1", "has no `page`"),
        ("", "get: /vehicles/A", "a: 1", "needs `region`"),
        (
            "r: string?",
            r#"get: /vehicles/A, query: { region: "{{ r }}" }"#,
            "a: 1",
            "is required, but this may be none",
        ),
        ("r: { enum: [SE, DK] }", r#"get: /vehicles/A, query: { region: "{{ r }}" }"#, "a: 1", "cannot be `DK`"),
        ("r: list<string>", r#"get: /vehicles/A, query: { region: "{{ r }}" }"#, "a: 1", "but this is list<string>"),
        ("", "get: /stock", "a: 1", "needs `X-Api-Key`"),
        ("", "put: /bins/A", "a: 1", "needs a body"),
        ("", "put: /bins/A, json: { size: 1 }", "a: 1", "needs `code`"),
        ("", "put: /bins/A, json: { code: 1 }", "a: 1", "`code` takes string"),
        ("", "put: /bins/A, json: { code: B, sise: 1 }", "a: 1", "did you mean `size`?"),
        ("", "put: /bins/A, json: { code: B, owner: {} }", "a: 1", "needs `name`"),
        ("", "put: /bins/A, form: { code: B }", "a: 1", "takes application/json"),
        ("", "delete: /parts/7, json: { a: 1 }", "a: 1", "takes no body"),
        ("", "get: /flawed", "a: it.x", "there is no `Nowhere`"),
    ] {
        let checked = checked(SHOP, &input.replace("string?", "'string?'"), call, output);
        assert_eq!(checked.diagnostics.len(), 1, "{call}:\n{}", checked.render(false));
        assert!(checked.valid().is_none(), "{call}");
        assert_says(&checked.render(false), &[said, "facade.yaml:", "api.yaml:"]);
    }
}

#[test]
fn what_is_deprecated_is_a_lint() {
    for (call, output) in
        [("get: /parts/newest", "a: it"), ("get: /parts, query: { old: a }", "a: 1"), ("get: /parts/7", "a: it.colour")]
    {
        let checked = checked(SHOP, "", call, output);
        assert!(checked.valid().is_some());
        assert_says(&checked.render(false), &["warning[deprecated]", "api.yaml:"]);
    }
}

#[test]
fn a_bad_document_is_an_error_with_its_place() {
    let to_a = "{ $ref: '#/s/A' }";
    let doubling: String =
        (0..40).map(|n| format!("  A{n}: {{ allOf: [$ref: '#/s/A{0}', $ref: '#/s/A{0}'] }}\n", n + 1)).collect();
    for (document, said) in [
        (SHOP[..SHOP.find("items: { type: integer").unwrap()].to_owned(), "bad-yaml"),
        ("name: not an API document".into(), "not an API document"),
        ("openapi: 4.0.0\npaths: {}".into(), "not a version"),
        ("openapi: 3.0.0\ninfo: {}".into(), "cut short"),
        (answering(to_a, "  A: { $ref: '#/s/B' }\n  B: { $ref: '#/s/A' }"), "leads back to itself"),
        (answering(to_a, "  A: { allOf: [$ref: '#/s/A'] }"), "leads back to itself"),
        (answering(to_a, "  A: { properties: { unread: { $ref: '#/s/C' } } }"), "leads nowhere"),
        (answering("{ $ref: 'https://api.example/a.json' }", ""), "save the file"),
        (answering("{ $ref: lost.yaml }", ""), "cannot read lost.yaml"),
        (answering("{ $ref: '#/s/A0' }", &(doubling + "  A40: {}")), "over-limit"),
    ] {
        assert_says(&checked(&document, "", "get: /it", "a: it.x").render(false), &[said, "api.yaml:"]);
    }
}

#[test]
fn a_flaw_breaks_each_tool_that_meets_it() {
    let document = answering("{ $ref: '#/s/A' }", "  A: { properties: { a: { $ref: '#/s/C' } } }");
    let tools = ["one", "two"].map(|name| tool(name, "", "get: /it", "a: it.a")).concat();
    let checked = check(&project(&document, &format!("tools:\n{tools}")));
    assert_eq!(checked.render(false).matches("leads nowhere").count(), 2);
}

#[test]
fn long_chains_and_recursive_lists_take_no_stack() {
    let chain: String =
        (0..5000).map(|n| format!("  A{n}: {{ properties: {{ a: {{ $ref: '#/s/A{}' }} }} }}\n", n + 1)).collect();
    assert_eq!(
        type_of(&answering("{ $ref: '#/s/A0' }", &(chain + "  A5000: {}")), "get: /it", "it.a.a is none"),
        "boolean"
    );
    let nested = answering("{ $ref: '#/s/A' }", "  A: { type: array, items: { $ref: '#/s/A' } }");
    assert_eq!(type_of(&nested, "get: /it", "it | length"), "integer");
}

#[test]
fn a_document_may_be_many_files() {
    let mut files =
        project("openapi: 3.2.0\npaths: { /it: { $ref: paths/my%20it.yaml }, /lost: { $ref: lost.yaml } }", "tools:\n");
    files[0].1 += &tool("one", "", "get: /it", "a: it.next.next.name");
    let path = "get: { responses: { 200: { content: { application/json: { schema: { $ref: '../it.json#/It' } } } } } }";
    files.push(("paths/my it.yaml".into(), path.into()));
    files.push((
        "it.json".into(),
        r##"{"It": {"properties": {"name": {"type": "string"}, "next": {"$ref": "#/It"}}}}"##.into(),
    ));
    assert_eq!(check(&files).render(false), "");
}

#[test]
fn a_cached_document_is_parsed_again_once_it_changes() {
    struct Editable(std::cell::RefCell<super::Files>);
    impl facade_spec::Files for &Editable {
        fn read(&self, path: &std::path::Path, limit: usize) -> std::io::Result<Vec<u8>> {
            self.0.borrow().read(path, limit)
        }
        fn list(&self, _: &std::path::Path) -> Option<Vec<String>> {
            None
        }
    }
    let files = Editable(project(SHOP, &format!("tools:\n{}", tool("one", "", "get: /parts/7", "a: it.note"))).into());
    let cached = Caching::new(&files);
    let passes = || facade_spec::check(&cached, "facade.yaml".as_ref()).valid().is_some();
    assert!(passes() && passes());
    files.0.borrow_mut()[1].1 = replaced(SHOP, "note:", "memo:");
    assert!(!passes());
}
