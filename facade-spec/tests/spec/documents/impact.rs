use facade_spec::impact::{State, Upgrade, assess};

use super::drafts::{from_samples, from_wsdl};
use super::{BOOKS, Files, HEADING, SHOP, assert_says, project, replaced, tool};

/// The tools that are not untouched, and all causes.
#[track_caller]
fn touched(
    mut files: Files,
    new: String,
    upgrade: fn(facade_spec::impact::Named) -> Upgrade,
) -> (Vec<(String, State)>, String) {
    files.push(("new".into(), new));
    let Ok(impact) = assess(&files, "facade.yaml".as_ref(), &upgrade((None, "new".into()))) else {
        panic!("there is no answer: {}", super::check(&files).render(false))
    };
    let said = impact
        .tools
        .iter()
        .flat_map(|tool| &tool.causes)
        .map(|cause| cause.render(&impact.sources, false) + "\n")
        .collect();
    let states = impact.tools.iter().map(|tool| (tool.name.clone(), tool.state()));
    (states.filter(|(_, state)| *state != State::Untouched).collect(), said)
}

#[test]
fn a_new_document_names_the_tools_that_it_touches() {
    let tools = [
        tool("name", "", "get: /parts/7", "name: it.name"),
        tool("state", "", "get: /parts/7", "state: it.state | to(State)"),
        tool("worn", "", "get: /parts/7", "worn: it.state == 'worn'"),
        tool("own", "", "get: /parts/7, returns: { fields: { note: 'string?' } }", "note: it.note"),
        tool("search", "", "get: /parts, query: { tag: a }", "count: it | length"),
        tool("save", "", "put: /bins/A, json: { code: B }", "ok: true"),
    ];
    let types = "types:\n  State: { enum: { new: {}, worn: {}, other: { otherwise: true } } }\n";
    let files = project(SHOP, &format!("{types}tools:\n{}", tools.concat()));
    let (broken, changed) = (State::Broken, State::Changed);
    for (old, new, wanted, said) in [
        ("checkedAt:", "inspectedAt:", &[][..], ""),
        (
            "name: { type: string, d",
            "title: { type: string, d",
            &[("name", broken)],
            "the likely replacement is `title`",
        ),
        ("name: { type: string, d", "name: { type: integer, d", &[("name", changed)], "was string, and is now integer"),
        ("name: { type: string, d", "name: { deprecated: true, type: string, d", &[("name", changed)], "is deprecated"),
        ("[id, name, state", "[id, state", &[("name", changed)], "the output `name` may now be null"),
        ("[new, worn]", "[new, worn, lost]", &[("state", changed)], "may now be `lost`, which would be `other`"),
        ("[new, worn]", "[new]", &[("worn", changed)], "is never `worn` any more"),
        ("note:", "notes:", &[("own", broken)], "the likely replacement is `notes`"),
        ("name: tag,", "name: tags,", &[("search", broken)], "the likely replacement is `tags`"),
        ("/parts:", "/v2/items:", &[("search", broken)], "has moved to `GET /v2/items`"),
        ("required: [code, id]", "required: [code, size]", &[("save", broken)], "needs `size`"),
    ] {
        let (tools, causes) = touched(files.clone(), replaced(SHOP, old, new), |new| Upgrade {
            documents: vec![new],
            ..Upgrade::default()
        });
        assert_eq!(
            tools.iter().map(|(name, state)| (name.as_str(), *state)).collect::<Vec<_>>(),
            wanted,
            "{new}:\n{causes}"
        );
        assert_says(&causes, &[said]);
        assert_eq!(causes.contains("facade.yaml:"), !wanted.is_empty());
    }
}

#[test]
fn a_narrower_request_changes_only_the_tools_that_may_pass_its_limit() {
    let call = r#"put: /bins/A, json: { code: "{{ code }}", size: "{{ size }}" }"#;
    let tools = [
        tool("free", "code: string, size: integer", call, "ok: true"),
        tool(
            "bound",
            "code: { type: string, max_length: 4 }, size: { type: integer, min: 1, max: 9 }",
            call,
            "ok: true",
        ),
        tool("fixed", "", "put: /bins/A, json: { code: B, size: 5 }", "ok: true"),
    ];
    let old = replaced(SHOP, "size: { type: integer }", "size: { maximum: 100, type: integer }");
    let files = project(&old, &format!("tools:\n{}", tools.concat()));
    for (was, is, wanted, said) in [
        ("maximum: 100", "maximum: 200", &[][..], ""),
        ("maximum: 100", "maximum: 50", &["free"], "`size` now takes at most 50"),
        ("maximum: 100", "minimum: 6", &["free", "bound", "fixed"], "at least 6"),
        ("description: The bin", "maxLength: 8, description: The bin", &["free"], "at most 8 characters"),
        ("description: The bin", "enum: [B, C], description: The bin", &["free", "bound"], "only `B`, `C`"),
    ] {
        let (tools, causes) = touched(files.clone(), replaced(&old, was, is), |new| Upgrade {
            documents: vec![new],
            ..Upgrade::default()
        });
        let wanted: Vec<_> = wanted.iter().map(|name| (name.to_string(), State::Changed)).collect();
        assert_eq!(tools, wanted, "{is}:\n{causes}");
        assert_says(&causes, &[said]);
    }
}

#[test]
fn a_sample_is_not_compared_with_another_action_at_its_path() {
    let tools = ["a", "b"].map(|name| {
        let call = format!("get: /index.php, query: {{ do: {name} }}, returns: {{ fields: {{ {name}: string }} }}");
        tool(name, "", &call, &format!("value: it.{name}"))
    });
    let files = vec![("facade.yaml".into(), format!("{HEADING}tools:\n{}", tools.concat()))];
    let (tools, _) = touched(files, r#"{"c": 1}"#.into(), |(_, file)| Upgrade {
        samples: vec![(Some("a".into()), file)],
        ..Upgrade::default()
    });
    assert_eq!(tools, [("a".into(), State::Broken)]);
}

#[test]
fn soap_1_2_has_its_action_in_the_media_type() {
    let old = replaced(BOOKS, "wsdl/soap/", "wsdl/soap12/");
    let files = vec![("facade.yaml".into(), from_wsdl(HEADING, &old).unwrap())];
    let causes = |new| touched(files.clone(), new, |new| Upgrade { wsdls: vec![new], ..Upgrade::default() }).1;
    assert_says(&causes(replaced(&old, "urn:books/GetInvoice", "urn:books/Get")), &["the action"]);
    assert_eq!(causes(old), "");
}

#[test]
fn a_call_that_tools_share_breaks_each_of_them() {
    let first = tool("one", "", "get: /parts/7", "name: it.name").replace("it: {", "it: &shared {");
    let second = tool("two", "", "get", "name: it.name").replace("{ get }", "*shared");
    let files = project(SHOP, &format!("tools:\n{first}{second}"));
    let (tools, _) = touched(files, replaced(SHOP, "/parts/{id}:", "/items/{id}:"), |new| Upgrade {
        documents: vec![new],
        ..Upgrade::default()
    });
    assert_eq!(tools, [("one".into(), State::Broken), ("two".into(), State::Broken)]);
}

#[test]
fn a_broken_login_breaks_the_tools_of_its_upstream() {
    let session =
        "    auth: { session: { login: { get: /parts/7 }, send: { headers: { X-Key: '{{ login.name }}' } } } }\n";
    let files = project(SHOP, &format!("{session}tools:\n{}", tool("van", "", "get: /vans/A", "load: it.load")));
    let new = replaced(SHOP, "name: { type: string, d", "title: { type: string, d");
    let (tools, _) = touched(files, new, |new| Upgrade { documents: vec![new], ..Upgrade::default() });
    assert_eq!(tools, [("van".into(), State::Broken)]);
}

#[test]
fn a_new_sample_is_compared_with_the_fields_that_are_read() {
    let json = r#"{"OrderNo": "O-7", "Secret": "s", "Lines": [{"Qty": 1, "Note": "n"}, {"Qty": 2}]}"#;
    let xml = "<Order><OrderNo>O-7</OrderNo><Line><Qty>1</Qty></Line><Line><Qty>2</Qty></Line></Order>";
    let csv = "Payer;Qty\nA;1\n";
    for (sample, old, new, state, said) in [
        (json, "Secret", "Other", None, ""),
        (json, "\"Qty\": 1", "\"Qty\": \"1\"", None, ""),
        (json, "OrderNo", "OrderNumber", Some(State::Broken), "the likely replacement is `OrderNumber`"),
        (json, "\"Qty\": 1", "\"Qty\": \"one\"", Some(State::Broken), "is read as integer"),
        (json, "\"O-7\"", "null", Some(State::Broken), "may be missing or null"),
        (json, "Note", "Notes", Some(State::Changed), "the sample has no `Note`"),
        (xml, "<Line><Qty>2</Qty></Line>", "", None, ""),
        (xml, "Qty>", "Quantity>", Some(State::Broken), "has no `Qty`"),
        (csv, "Payer", "PAYER", None, ""),
        (csv, "Qty", "Count", Some(State::Broken), "has no `Qty`"),
        (csv, ";", ",", Some(State::Broken), "delimiter"),
        (csv, csv, "[]", Some(State::Broken), "the sample is json"),
    ] {
        let files = vec![("facade.yaml".into(), from_samples(HEADING, &[sample]).unwrap())];
        let (tools, causes) =
            touched(files, replaced(sample, old, new), |new| Upgrade { samples: vec![new], ..Upgrade::default() });
        assert_eq!(tools.first().map(|(_, state)| *state), state, "{new}:\n{causes}");
        assert_says(&causes, &[said]);
    }
}

#[test]
fn a_new_wsdl_is_compared_with_the_envelope_and_the_reply() {
    let files = vec![("facade.yaml".into(), from_wsdl(HEADING, BOOKS).unwrap())];
    let needed = r#"<xs:element name="Office" type="xs:string"/><xs:element name="Year""#;
    for (old, new, state, said) in [
        ("One invoice", "An invoice", None, ""),
        ("\"Title\"", "\"Subtitle\"", Some(State::Broken), "the likely replacement is `Subtitle`"),
        ("\"Pages\" type=\"xs:int\"", "\"Pages\" type=\"xs:string\"", Some(State::Broken), "is read as integer"),
        ("\"Pages\" type", "\"Pages\" minOccurs=\"0\" type", Some(State::Changed), "may be missing"),
        ("\"Year\"", "\"FiscalYear\"", Some(State::Broken), "the likely replacement is `FiscalYear`"),
        ("\"Year\" type=\"xs:int\"", "\"Year\" type=\"xs:date\"", Some(State::Broken), "`Year` takes date"),
        ("<xs:element name=\"Year\"", needed, Some(State::Broken), "needs `Office`"),
        ("\"urn:books\"", "\"urn:books:2\"", Some(State::Broken), "namespace"),
        ("xs:int\" minOccurs=\"0\"", "xs:int\"", Some(State::Broken), "needs `Year`"),
        ("wsdl/soap/", "wsdl/soap12/", Some(State::Broken), "this version of SOAP"),
        ("ws/books", "ws/v2/ledger", Some(State::Changed), "address is now"),
        ("urn:books/GetInvoice", "urn:books/Get", Some(State::Broken), "the action"),
        ("GetInvoice\"", "ReadInvoice\"", Some(State::Broken), "no operation of the WSDL takes `GetInvoice`"),
    ] {
        let (tools, causes) =
            touched(files.clone(), replaced(BOOKS, old, new), |new| Upgrade { wsdls: vec![new], ..Upgrade::default() });
        assert_eq!(tools.first().map(|(_, state)| *state), state, "{new}:\n{causes}");
        assert_says(&causes, &[said]);
    }
}
