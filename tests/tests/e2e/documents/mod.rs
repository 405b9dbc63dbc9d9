//! Specs that are typed by an API document, or drafted from a WSDL, at work.

mod books;
#[cfg(unix)]
mod forge;

use facade_tests::{Project, root};

const SPEC: &str = r#"facade: 1
name: shop
version: 1.0.0
upstreams:
  api:
    url: "{{ env.SHOP_URL }}"
    openapi: shop.yaml
tools:
  find_parts:
    description: Counts parts.
    effect: read
    input: { bins: "list<integer>?", tags: "list<string>?" }
    calls:
      parts: { get: /parts, query: { bin: "{{ bins }}", tag: "{{ tags }}", kind: [nut, bolt] } }
    output: { count: parts | length }
  read_part:
    description: Reads a recursive record.
    effect: read
    calls:
      part:
        get: /parts/7
        outcomes: [{ when: body.reason == 'scrapped', is: not_found }]
    output: { child: "part.children[0].name", note: part.note, has_extra: part.extra is not none }
  read_van:
    description: Reads a record that extends another.
    effect: read
    calls: { van: { get: /vans/A } }
    output: { plate: van.plate, load: van.load }
  rename_part:
    description: Writes, and reads nothing of the reply.
    effect: write
    idempotency: natural
    calls: { saved: { patch: /parts/7, json: { name: Nut } } }
    output: { status: status(saved) }
"#;

const SCENARIOS: &str = r#"scenarios:
  - name: A list is written in its parameter's style, and only form explodes by default
    upstream: { GET /parts: { json: [] } }
    steps: [{ call: find_parts, with: { bins: [3, 4], tags: [a, b] }, result: { count: 0 } }]
    sent: [{ request: GET /parts, query: { bin: 3 4, tag: [a, b], kind: "nut,bolt" } }]
  - name: A list that is left out or empty is not sent
    upstream: { GET /parts: { json: [] } }
    steps: [{ call: find_parts, with: {}, result: {} }, { call: find_parts, with: { bins: [] }, result: {} }]
    sent: [{ request: GET /parts, query: { bin: null } }]
  - name: A recursive record, with a null that the document does not allow
    upstream: { GET /parts/7: { json: { note: null, extra: [1], children: [{ name: Nut, children: [] }] } } }
    steps: [{ call: read_part, with: {}, result: { child: Nut, note: null, has_extra: true } }]
  - name: An outcome sees the failure that the document describes
    upstream: { GET /parts/7: { status: 404, json: { reason: scrapped } } }
    steps: [{ call: read_part, with: {}, error: { code: not_found } }]
  - name: The parts of allOf are merged, with what each requires
    upstream: { GET /vans/A: [{ json: { plate: A, load: 900 } }, { json: { load: 900 } }] }
    steps:
      - { call: read_van, with: {}, result: { plate: A, load: 900 } }
      - { call: read_van, with: {}, error: { code: upstream_error } }
  - name: A body has the document's media type, and a reply that nothing reads may be empty
    upstream: { PATCH /parts/7: { status: 204 } }
    steps: [{ call: rename_part, with: {}, result: { status: 204 } }]
    sent: [{ request: PATCH /parts/7, headers: { Content-Type: application/merge-patch+json } }]
  - name: A draft sends both values of one name
    upstream: { PUT /bins/A: { status: 204 } }
    steps: [{ call: put_bins_by_code, with: { code: A, body_code: B, idempotency_key: k }, result: { status: 204 } }]
    sent: [{ request: PUT /bins/A, json: { code: B } }]
  - name: A drafted 64-bit id keeps its digits
    upstream: { GET /parts/9007199254740995: { json: { id: 9007199254740995, name: Nut, state: new } } }
    steps: [{ call: get_part, with: { id: "9007199254740995" }, result: { id: "9007199254740995" } }]
"#;

fn shop() -> String {
    std::fs::read_to_string(root().join("facade-spec/tests/spec/documents/shop.yaml")).unwrap()
}

#[test]
fn requests_and_replies_are_as_the_document_says() {
    let project = Project::new(SPEC).with("shop.yaml", shop()).with("scenarios.yaml", SCENARIOS);
    project.facade(["add", "PUT /bins/{code}"]).succeeds();
    project.facade(["add", ".", "getPart"]).succeeds();
    project.test();
}

#[test]
fn a_new_project_passes_its_scenarios_and_follows_its_document() {
    let project = Project::empty().with("from elsewhere/shop.yaml", shop());
    project.facade(["new", "my shop", "--openapi", "from elsewhere/shop.yaml"]).succeeds();
    assert!(project.read("my shop/facade.yaml").starts_with("# yaml-language-server: $schema=facade.schema.json\n"));
    assert_eq!(project.read("my shop/.gitignore"), ".env\n");
    project.facade(["test", "my shop"]).succeeds().says("2 scenarios passed");
    project.facade(["new", "my shop"]).exits(2).says("is there already");

    let call = || project.facade(["call", "my shop", "get_part", "id=1", "--mock"]);
    call().succeeds();
    project.edit("my shop/openapi.yaml", "note: { type: string }", "note: { type: integer }");
    call().exits(1).says("upstream_error");
}

#[test]
fn a_new_project_needs_no_document() {
    let project = Project::empty();
    project.facade(["new", "."]).succeeds();
    project.facade(["check", "--deny", "warnings"]).succeeds();
    project.test().says("2 scenarios passed");
}
