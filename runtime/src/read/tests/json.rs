use super::*;

fn json<T: Readable>(text: &str) -> Result<T> {
    body(Format::Json, text).read()
}

#[test]
fn values_are_read_by_their_declared_type() {
    assert_eq!(json::<Vec<i64>>(r#"["42", " 7 ", 42.0, 1e3, "007", -0]"#).unwrap(), [42, 7, 42, 1000, 7, 0]);
    assert_eq!(json::<Vec<String>>(r#"[42, 1.10, true, " é\n"]"#).unwrap(), ["42", "1.10", "true", " é\n"]);
    assert_eq!(json::<Vec<bool>>(r#"[true, "false", 1, "TRUE"]"#).unwrap(), [true, false, true, true]);
    assert_eq!(json::<Vec<i64>>("5").unwrap(), [5]);
    assert!(json::<Map<i64>>("[ ]").unwrap().is_empty());
    assert_eq!(json::<Item>("[]").unwrap().note.get().unwrap(), &None);
    assert_eq!(json::<Option<i64>>("").unwrap(), None);
}

#[test]
fn no_digit_is_lost() {
    assert_eq!(json::<i64>("9007199254740995").unwrap(), 9_007_199_254_740_995);
    assert_eq!(json::<i64>("9007199254740995.0").unwrap(), 9_007_199_254_740_995);
    assert_eq!(json::<String>("123456789012345678901234567890").unwrap(), "123456789012345678901234567890");
    for (written, read) in [("12345678901234567.890", "12345678901234567.890"), ("1.50e1", "15.0"), ("12E+2", "1200")] {
        assert_eq!(json::<Decimal>(written).unwrap().to_string(), read);
    }
    for unfit in ["9223372036854775808", "1.5", r#""1_000""#, r#""""#, "true", "[1]", "null", "1e999999999"] {
        assert_fails(json::<i64>(unfit), "expected an integer");
    }
    for unfit in ["0.12345678901234567890123456789012", "1e-40", "1e40", r#"".""#, r#""-""#, r#""1,5""#] {
        assert_fails(json::<Decimal>(unfit), "expected a decimal");
    }
    for unfit in ["1e999", r#""NaN""#, r#""inf""#] {
        assert_fails(json::<f64>(unfit), "expected a number");
    }
}

#[test]
fn a_field_fails_only_who_reads_it_and_the_log_has_no_value() {
    let item: Item = json(r#"{"qty": "secret", "sku": "A", "other": {"qty": 1}}"#).unwrap();
    assert_eq!(item.sku.get().unwrap(), "A");
    let cause = cause(item.qty.get());
    assert!(cause.starts_with("Item.qty: expected an integer") && cause.ends_with("(near byte 16)"), "{cause}");
    assert!(!cause.contains("secret"));
    assert_fails(json::<Item>(r#"{"bin": 1}"#).unwrap().sku.get(), "Item.sku: expected a value");
    assert_fails(json::<Item>(r#"{"qty": 1, "qty": 2}"#).unwrap().qty.get(), "more than once");
    assert_eq!(json::<Item>(r#"{"note": [1], "sku": 1}"#).unwrap().note.ok(), &None);
}

#[test]
fn an_error_object_is_no_record_and_no_list() {
    assert_fails(json::<Item>(r#"{"error": "expired"}"#), "none of its keys");
    for reply in [r#"{"error": "expired"}"#, "{}", "null", r#""expired""#, r#"[{"sku": "A"}, null]"#, " "] {
        assert_fails(json::<Vec<Item>>(reply), "the reply");
    }
    assert_fails(json::<Vec<Item>>("<!DOCTYPE html><title>Sign in</title>"), "HTML page");
}

#[test]
fn a_reply_that_is_cut_or_malformed_anywhere_is_refused() {
    let whole = r#"[{"sku":"A","x":{"y":[1,-2.5e3,"a\"b",null]},"qty":1},{"qty":"many","sku":"B"}]"#;
    assert_eq!(json::<Vec<Item>>(whole).unwrap().len(), 2);
    for end in 1..whole.len() {
        assert_fails(json::<Vec<Item>>(&whole[..end]), "not JSON");
    }
    for unread in ["[1,]", "{1:2}", "tru", "01", r#""\x""#, "NaN", r#"["\ud83d",]"#, "\"\n\""] {
        assert_fails(json::<Item>(&format!(r#"{{"sku":"A","x":{unread}}}"#)), "not JSON");
    }
    assert_fails(json::<Item>(r#"{"sku":"A"} x"#), "not JSON");
}

#[test]
fn half_an_emoji_in_an_unread_field_does_no_harm() {
    let items: Vec<Item> = json(r#"[{"x":["cut \ud83d"],"sku":"A","y":"\ude00","qty":1}]"#).unwrap();
    assert_eq!(quantities(&items).unwrap(), [("A", 1)]);
}

#[test]
fn nesting_has_a_limit() {
    record!(Part { 0 inner "inner": Option<Boxed<Part>> });
    let nested = |key: &str, depth| format!("{}null{}", format!("{{\"{key}\":").repeat(depth), "}".repeat(depth));
    assert!(json::<Part>(&nested("inner", 200)).unwrap().inner.get().unwrap().is_some());
    assert_fails(json::<Part>(&nested("inner", 100_000)), "200 levels");
    assert_fails(json::<Part>(&nested("unread", 100_000)), "200 levels");
}

#[test]
fn codes_match_by_spelling() {
    use Status::{Held, New, Unknown};
    let read = json::<Vec<Status>>(r#"[10, "10", 10.0, true, "010", "H  ", "h", 99, "new"]"#).unwrap();
    assert_eq!(read, [New, New, New, New, Held, Held, Unknown, Unknown, Unknown]);
    assert_fails(json::<Status>("null"), "found null");
    assert_eq!(serde_json::to_string(&Unknown).unwrap(), r#""unknown""#);
}

#[test]
fn a_field_overrides_the_dialect_key_by_key() {
    record!(Dates { 0 own "own": Vec<Option<Date>>, 1 usual "usual": Date }
        .dialects(&[(0, Dialect { date: Some("%Y%m%d"), ..Dialect::PLAIN })]));
    let dates: Dates = in_dialect(Format::Json, r#"{"own": [20270105, ""], "usual": "05.01.2027"}"#, &RUSSIAN).unwrap();
    let day = Date::constant(2027, 1, 5);
    assert_eq!((dates.own.get().unwrap(), dates.usual.get().unwrap()), (&vec![Some(day), None], &day));
}

#[test]
fn a_decimal_comma_is_never_guessed() {
    let read = |text: &str| in_dialect::<Decimal>(Format::Json, text, &RUSSIAN).map(|decimal| decimal.to_string());
    for written in [r#""-1 200,50""#, "\"-1\u{a0}200,50\"", r#""-1.200,50""#, "-1200.50"] {
        assert_eq!(read(written).unwrap(), "-1200.50");
    }
    for unfit in [r#""1.200""#, r#""1,200.50""#, r#""1 2""#, r#""1,2,3""#, r#""2027 100""#] {
        assert_fails(read(unfit), "expected a decimal");
    }
}

#[test]
fn the_charset_is_the_marks_then_the_headers_then_the_dialects() {
    let read =
        |bytes: &[u8], content_type| Body { content_type, dialect: &RUSSIAN, ..body(Format::Text, bytes) }.read();
    let text: Result<String> = read(b"\xc6", None);
    assert_eq!(text.unwrap(), "Ж");
    assert_eq!(read("Ж".as_bytes(), Some("text/plain; Charset=\"UTF-8\"")).unwrap(), "Ж");
    assert_eq!(read("\u{feff}Ж".as_bytes(), Some("text/plain; charset=koi8-r")).unwrap(), "Ж");
    assert_eq!(read(b"\xff\xfe\x16\x04", None).unwrap(), "Ж");
    assert_fails(read(b"\xc6", Some("text/plain; charset=utf-8")), "not valid in the charset UTF-8");
    assert_fails(read(b"\xc6", Some("text/plain; charset=us-ascii")), "not valid in the charset US-ASCII");
    assert_fails(read(b"\x98", None), "not valid in the charset windows-1251");
    assert_fails(read(b"a", Some("text/plain; charset=martian")), "unknown charset");
}

#[test]
fn a_reply_proves_a_write_only_if_something_in_it_fits() {
    record!(Wrapped { 0 result "result": Item });
    let proof = |text| body(Format::Json, text).read::<Wrapped>().unwrap().proof().check();
    proof(r#"{"result": {"sku": "a", "qty": "many"}}"#).unwrap();
    assert_fails(proof("{}"), "missing");
    assert_fails(proof(r#"{"result": {"error": "No"}}"#), "none of its keys");
    assert_fails(proof(r#"{"result": {"sku": null, "note": null}}"#), "Item.sku");
}

#[test]
fn a_key_may_be_spelled_with_escapes() {
    let text = r#"{"a\\": "\n", "ключ": "", "\u043a": "\\", "b": "", "\"": ""}"#;
    let map = body(Format::Json, text).read::<crate::value::Map<String>>().unwrap();
    assert!(map.keys().eq(["a\\", "ключ", "к", "b", "\""]));
    let item = body(Format::Json, r#"{"x": "\ud800", "\u0073ku": "a", "qty": 2}"#).read::<Item>().unwrap();
    assert_eq!((item.sku.get().unwrap().as_str(), *item.qty.get().unwrap()), ("a", 2));
}
