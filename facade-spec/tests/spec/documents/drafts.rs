use std::path::PathBuf;

use facade_spec::draft::{Wish, add};

use super::{BOOKS, Files, HEADING, SCRIPT, SHOP, assert_says, project, replaced};

/// The spec with the draft in it, or the errors.
pub fn drafted(files: &Files, wish: Wish) -> Result<String, String> {
    let drafted = add(files, "facade.yaml".as_ref(), wish).map_err(|checked| checked.render(false))?;
    Ok(String::from_utf8(drafted.files[0].1.clone()).unwrap())
}

fn of(operation: &str) -> Wish<'_> {
    Wish { operation, ..Wish::default() }
}

pub fn from_samples(spec: &str, samples: &[&str]) -> Result<String, String> {
    let paths: Vec<PathBuf> = (0..samples.len()).map(|number| format!("sample{number}").into()).collect();
    let mut files: Files =
        paths.iter().zip(samples).map(|(path, text)| (path.display().to_string(), text.to_string())).collect();
    files.push(("facade.yaml".into(), spec.into()));
    drafted(&files, Wish { samples: &paths, ..of("GET /orders/{id}") })
}

pub fn from_wsdl(spec: &str, wsdl: &str) -> Result<String, String> {
    let files = vec![("facade.yaml".into(), spec.into()), ("books.wsdl".into(), wsdl.into())];
    drafted(&files, Wish { wsdl: Some("books.wsdl".as_ref()), ..of("GetInvoice") })
}

#[track_caller]
fn assert_snapshot(name: &str, draft: Result<String, String>) {
    let draft = draft.unwrap_or_else(|errors| panic!("{errors}"));
    expectorate::assert_contents(format!("tests/spec/documents/drafts/{name}.yaml"), &draft);
}

#[test]
fn operations_are_drafted_one_after_another() {
    let mut files = project(SHOP, "");
    for operation in
        ["getPart", "GET /parts", "put /bins/{anything}", "DELETE /parts/{id}", "GET /stock", "GET /vehicles/{plate}"]
    {
        files[0].1 = drafted(&files, of(operation)).unwrap_or_else(|errors| panic!("{errors}"));
    }
    let spec = &files[0].1;
    assert!(!spec.contains("natural") && !spec.contains("confirm: false") && !spec.contains(".apiToken"));
    assert_snapshot("shop", Ok(spec.clone()));
}

#[test]
fn a_draft_leaves_keys_rights_and_deletions_out_of_the_agents_hands() {
    let mut files = project(SCRIPT, "");
    for operation in ["check", "GET /maps/{id}", "GET /users/{id}/delete", "POST /users"] {
        files[0].1 = drafted(&files, of(operation)).unwrap_or_else(|errors| panic!("{errors}"));
    }
    let spec = &files[0].1;
    assert_says(spec, &["do: check", ";id={{ id }}", "safe: false", "confirm:", "env.API_API_KEY"]);
    for left_out in ["{{ api_key }}", "{{ is_admin }}", ".resetCode", ".lastLoginIp", ".photo"] {
        assert!(!spec.contains(left_out), "{spec}");
    }
    assert_snapshot("script", Ok(spec.clone()));
}

#[test]
fn a_typed_query_repeats_its_keys_and_keeps_no_credential() {
    let spec = drafted(&vec![("facade.yaml".into(), HEADING.into())], of("GET /report?col=a&col=b&apikey=s3cret"));
    let spec = spec.unwrap();
    assert_says(&spec, &["col: [a, b]", "query: apikey"]);
    assert!(!spec.contains("s3cret"));
}

#[test]
fn a_sample_is_not_guessed_at() {
    for (sample, said) in [
        (r#"{"results": [{"id": 1}], "has_more": true}"#, "looks like one page"),
        (",name,qty\n0,Ann,1\n", "name: string\n      qty: integer"),
        ("name,2026,2027-01\nAnn,1,2\n", "\"2027-01\": integer"),
        ("qty;open\n1.200;TRUE\n3;False\n", "qty: string\n      open: boolean"),
        (r#"{"ratio": 0, "labels": []}"#, "ratio: number"),
        (r#"{"ratio": 0, "labels": []}"#, "are not known: labels"),
        (
            r#"{"result": "ok", "arguments": {"torrents": [{"id": 1}]}}"#,
            "output:\n      result: reply.result\n      torrents:",
        ),
    ] {
        assert_says(&from_samples(HEADING, &[sample]).unwrap(), &[said]);
    }
}

#[test]
fn a_wsdl_from_dotnet_keeps_its_optional_records() {
    let arguments = r#"<xs:element name="Limit" type="b:Money" minOccurs="0"/><xs:element name="Year""#;
    let rows = r#"<xs:element ref="xs:schema"/><xs:element name="Scan" type="xs:base64Binary"/><xs:choice>"#;
    let wsdl = replaced(&replaced(BOOKS, r#"<xs:element name="Year""#, arguments), "<xs:choice>", rows);
    let spec = from_wsdl(HEADING, &wsdl).unwrap();
    assert!(spec.contains("{{ limit }}</n1:Limit>") && !spec.contains(".Scan"), "{spec}");
}

#[test]
fn what_cannot_be_a_tool_is_refused_by_name() {
    for (operation, said) in [
        ("HEAD /parts/{id}", "the method HEAD"),
        ("POST /photos", "its body is multipart"),
        ("GET /parts/{id}/photo.{format}", "its reply is binary"),
        ("GET /flawed", "leads nowhere"),
        ("vans", "the nearest are:\n         GET /vans/{plate}"),
        ("GET /part/{id}", "the nearest are:\n         GET /parts/{id}"),
    ] {
        assert_says(&drafted(&project(SHOP, ""), of(operation)).unwrap_err(), &[said]);
    }
}

#[test]
fn the_file_keeps_its_comments_and_its_layout() {
    let tool = "    old:\n        description: |\n            Old.\n\n            # Text.\n        effect: read\n        output: { a: 1 }\n        # Its own.\n";
    let upstreams = "upstreams:\n    api: { url: https://api.example }";
    for rest in [
        upstreams.to_owned(),
        format!("{upstreams}\n\n# About tools.\ntools: # None yet.\n...\n"),
        format!("types:\n    A: string # Kept.\n{upstreams}\ntools:\n{tool}"),
        format!("tools:\n{tool}\n# About upstreams.\n{upstreams}\n"),
        format!("tools:\n{tool}{upstreams}\n").replace('\n', "\r\n"),
    ] {
        let before = format!("\u{FEFF}# A shop.\nfacade: 1\nname: shop\nversion: 1.0.0\n{rest}");
        let after = from_samples(&before, &[r#"[{"a": 1}]"#]).unwrap_or_else(|errors| panic!("{rest}\n{errors}"));
        let mut lines = after.lines();
        assert!(before.lines().all(|line| lines.any(|kept| kept == line)), "{after}");
        assert!(after.replace('\r', "").contains("\n    get_orders_by_id:\n        description:"), "{after}");
        assert_eq!(after.contains("effect: read\r\n        input"), before.contains('\r'));
        for (comment, key) in [("# About tools.", "tools:"), ("# About upstreams.", "upstreams:")] {
            assert_eq!(after.contains(&format!("{comment}\n{key}")), before.contains(comment), "{after}");
        }
    }
    assert_says(
        &from_samples(&format!("{HEADING}tools: {{}} # None.\n"), &["a,b\n3,4"]).unwrap(),
        &["tools: # None.\n  get"],
    );
    let in_braces = format!("{HEADING}tools: {{ a: {{ description: A., effect: read, output: {{ a: 1 }} }} }}");
    assert_says(&from_samples(&in_braces, &["{}"]).unwrap_err(), &["written in braces"]);
}

#[test]
fn samples_give_the_types() {
    let first = r#"{"ID": 9007199254740993, "Total": 10, "Due": "2027-01-05", "Note": null, "PASSWORD": "x",
        "Lines": [{"Qty": 1, "At": "2027-01-05T10:00:00Z"}, {"Qty": 2}], "By": {"2027-01": 1}}"#;
    let second = r#"{"ID": 2, "Total": 10.25, "Due": "2027-01-06", "Note": "n", "PASSWORD": "y", "Lines": []}"#;
    assert_snapshot("json", from_samples(HEADING, &[first, second]));
    let xml = r#"<?xml version="1.0"?><o:Order xmlns:o="urn:o" no="007"><o:Price currency="EUR">1.50</o:Price>
        <Lines><Line><Qty>1</Qty></Line></Lines><Tag>a</Tag><Tag>b &amp; c</Tag></o:Order>"#;
    assert_snapshot("xml", from_samples(HEADING, &[xml]));
    let clean = from_samples(HEADING, &["Плательщик;Amount;Paid on\n\"A; B\";1.50;2027-01-05\nC;2;\n"]);
    let saved = "\u{FEFF}Payments in January;;\r\n;;\r\nПлательщик;Amount;Paid on\r\n\"A;\r\nB\";1.50;2027-01-05\r\n\r\nC;2;\r\n;;\r\n";
    assert_eq!(from_samples(HEADING, &[saved]), clean);
    assert_snapshot("csv", clean);
}

#[test]
fn a_bad_sample_is_an_error_with_its_place() {
    let entities = r#"<!DOCTYPE a [<!ENTITY e SYSTEM "facade.yaml">]><a>&e;</a>"#;
    for (sample, said) in [
        ("", "is empty"),
        (r#"{"a": [1,"#, "is not JSON"),
        ("```json\n{}\n```", "other text before"),
        ("<a><b>", "cut short"),
        ("<html><body>Sign in</body></html>", "a web page"),
        ("<!DOCTYPE html>\n<HTML lang=en>&nbsp;<br>", "a web page"),
        ("A-1,Ann,12.50\nA-2,Bob,3.00", "holds a number"),
        (entities, "are not expanded"),
        (&"<a>".repeat(500), "levels deep"),
        ("a,A\n1,2", "twice"),
        ("Service unavailable", "no row below"),
    ] {
        assert_says(&from_samples(HEADING, &[sample]).unwrap_err(), &[said, "sample0:"]);
    }
}

#[test]
fn a_wsdl_gives_the_envelope_the_types_and_the_faults() {
    let first = from_wsdl(HEADING, BOOKS);
    assert_snapshot("wsdl", first.clone());
    let twice = from_wsdl(&first.unwrap(), BOOKS).unwrap();
    assert!(twice.contains("get_invoice_2:") && !twice.contains("Invoice2"), "{twice}");
    let newer = from_wsdl(HEADING, &replaced(BOOKS, "wsdl/soap/", "wsdl/soap12/")).unwrap();
    assert_says(&newer, &["2003/05/soap-envelope", "application/soap+xml", "'Sender' in body.Body.Fault.Code.Value"]);
}

#[test]
fn a_bad_wsdl_is_an_error_with_its_place() {
    let remote = r#"<xs:import schemaLocation="https://books.example/a.xsd"/><xs:complexType name="Other">"#;
    for (old, new, said) in [
        ("style=\"document\"", "style=\"rpc\"", "rpc/literal"),
        ("type=\"b:Money\"", "type=\"b:Lost\"", "is named `Lost`"),
        ("base=\"b:Entry\"", "base=\"b:Invoice\"", "made of itself"),
        ("<xs:complexType name=\"Money\">", remote, "save the file"),
        ("definitions", "description", "not a WSDL 1.1"),
    ] {
        assert_says(&from_wsdl(HEADING, &replaced(BOOKS, old, new)).unwrap_err(), &[said, "books.wsdl:"]);
    }
}
