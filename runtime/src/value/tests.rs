use super::*;
use crate::error::Code;

const PLAIN: &Dialect = &Dialect::PLAIN;

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

#[test]
fn a_json_body_keeps_types_and_digits() {
    let dialect = Dialect { decimal_comma: Some(true), booleans: Some(["Y", "N"]), date: Some("epoch"), ..*PLAIN };
    let body = object([
        ("left_out", argument("a", sent(&None::<i64>))),
        ("price", sent(&decimal("12345678901234567.10"))),
        ("label", template([text("No. \""), sent(&decimal("1.5"))])),
        ("more", list([Sent::Null, Sent::Omit, digits("1.10"), sent(&true), sent(&Date::constant(1970, 1, 2))])),
    ]);
    let expected = r#"{"price":12345678901234567.10,"label":"No. \"1,5","more":[null,1.10,"Y",86400]}"#;
    assert_eq!(body.to_json(&dialect).unwrap(), expected);
}

#[test]
fn values_stay_text_in_xml() {
    let value = || sent("\"<&>'\r\n");
    let body = template([text("\n<a b='"), value(), text("'>"), value(), text("</a>")]);
    let expected = "<a b='&quot;&lt;&amp;&gt;&apos;&#13;&#10;'>&quot;&lt;&amp;&gt;&apos;&#13;\n</a>";
    assert_eq!(body.to_xml(PLAIN).unwrap(), expected);
}

#[test]
fn an_xmlrpc_parameter_that_is_left_out_moves_no_other() {
    let params = list([sent(&(1_i64 << 40)), Sent::Omit, object([("a<", sent(&true))]), Sent::Omit]);
    let expected = "<?xml version=\"1.0\" encoding=\"utf-8\"?><methodCall><methodName>m</methodName><params>\
        <param><value><i8>1099511627776</i8></value></param><param><value><nil/></value></param>\
        <param><value><struct><member><name>a&lt;</name><value><boolean>1</boolean></value></member></struct></value>\
        </param></params></methodCall>";
    assert_eq!(xmlrpc_request("m", &params, PLAIN).unwrap(), expected);
}

#[test]
fn a_value_that_its_place_cannot_carry_is_blamed_on_its_argument() {
    let latin = Dialect { charset: Some("ISO-8859-1"), ..*PLAIN };
    let no_code = Sent::Name { name: "unknown", code: None };
    for value in [sent("€"), sent("\0"), no_code, delimited(",", list([sent("a,b")]))] {
        assert_eq!(value.to_xml(&latin).unwrap_err().code(), Code::UpstreamError);
        let error = template([text("x"), argument("title", value)]).to_xml(&latin).unwrap_err();
        assert_eq!(error.code(), Code::InvalidInput);
        assert!(error.message().contains("`title`"));
    }
    assert_eq!(*latin.encode("é").unwrap(), [0xe9]);
}

#[test]
fn people_see_names_and_iso_dates() {
    let held = Sent::Name { name: "held", code: Some(LegacyCode::Integer(20)) };
    assert_eq!(template([list([held, sent(&Date::constant(2027, 1, 5))]), text("!")]).say(), "held, 2027-01-05!");
}

#[test]
fn local_times_follow_rfc_5545_where_clocks_change() {
    let read = |text| time::read_datetime(text, None, Some("Europe/Berlin")).unwrap().to_string();
    assert_eq!(read("2026-03-29 02:30:00"), "2026-03-29T01:30:00Z");
    assert_eq!(read("2026-10-25T02:30:00"), "2026-10-25T00:30:00Z");
    assert_eq!(read("2026-10-25T02:30:00-01:00"), "2026-10-25T03:30:00Z");
    assert!(time::read_datetime("2026-10-25T02:30:00", None, None).unwrap_err().contains("timezone"));
}

#[test]
fn dates_are_read_in_every_format_and_never_guessed() {
    for (text, format) in [
        ("2027-01-05+03:00", None),
        ("2027-01-05T00:00:00", None),
        ("2027/01/05", None),
        ("05-JAN-2027", None),
        ("January 5, 2027", None),
        ("5.1.2027", Some("%d.%m.%Y")),
        ("05.01.27", Some("%d.%m.%y")),
        ("/Date(1799096400000+0300)/", Some("dotnet")),
        ("1799107200.5", Some("epoch")),
        ("Tue, 5 Jan 2027 00:30:00 +0300", Some("rfc2822")),
    ] {
        assert_eq!(time::read_date(text, format, None), Ok(Date::constant(2027, 1, 5)), "{text}");
    }
    for (text, format) in [
        ("2027-01-05T10:00:00Z", None),
        ("2027-02-30", None),
        ("05.01.2027", None),
        ("05/01/27", None),
        ("05-JAN-27", None),
        ("05.01.27", Some("%d.%m.%Y")),
        ("1799107200000", Some("epoch")),
        ("-9000000000000000000", Some("epoch_ms")),
    ] {
        assert!(time::read_date(text, format, None).is_err(), "{text}");
    }
}

#[test]
fn a_pattern_gives_its_first_group() {
    assert_eq!(Pattern::new("", "No\\. ([0-9]+)").find("See No. 42").as_deref(), Some("42"));
    assert_eq!(Pattern::new("", "[0-9]+").find("See No. 42").as_deref(), Some("42"));
    assert_eq!(Pattern::new("", "x").find("See No. 42"), None);
}
