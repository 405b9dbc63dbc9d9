use serde_json::{Value, json};

use super::{Carried, Kind, Nullable, Param, check, member};
use crate::value::Pattern;
use crate::{Code, Spec};

static SPEC: Spec = Spec { name: "test", version: "1.0.0", description: None, env: &[], upstreams: &[], tools: &[] };
static ID: Pattern = Pattern::new("^O-[0-9]+$", "^O-[0-9]+$");
static LINE: Param = Param::new(
    "",
    Kind::Record(&[
        Param::new("sku", Kind::String).pattern(&ID),
        Param::new("qty", Kind::Integer).min("1").default("1"),
    ]),
);
static TEXT: Param = Param::new("", Kind::String);

fn checked(params: &[Param], json: &str) -> Result<Value, String> {
    check(&SPEC, params, json).map_err(|error| {
        assert_eq!(error.code(), Code::InvalidInput);
        error.message().to_owned()
    })
}

fn one(param: Param, json: &str) -> Option<Value> {
    checked(&[param], &format!(r#"{{"x": {json}}}"#)).ok().map(|mut arguments| arguments["x"].take())
}

#[test]
fn values_are_taken_when_nothing_is_lost() {
    let taken = [
        (Kind::Integer, "9007199254740995", json!(9_007_199_254_740_995_i64)),
        (Kind::Integer, r#""42""#, json!(42)),
        (Kind::Integer, "42.0", json!(42)),
        (Kind::Number, r#""1e3""#, json!(1000.0)),
        (Kind::Decimal, "1234567890123456789.10", json!("1234567890123456789.10")),
        (Kind::Boolean, r#""true""#, json!(true)),
        (Kind::String, "1042", json!("1042")),
        (Kind::String, r#""null""#, json!("null")),
        (Kind::Date, r#""2026-02-28""#, json!("2026-02-28")),
        (Kind::DateTime, r#""2026-10-28T13:00:00+03:00""#, json!("2026-10-28T10:00:00Z")),
        (Kind::Enum(&["a", "é"]), r#""\u00e9""#, json!("é")),
        (Kind::List(&LINE), r#""[{\"sku\": \"O-1\"}]""#, json!([{"sku": "O-1", "qty": 1}])),
        (Kind::Map(&TEXT), r#"{"b": "1", "a": "2"}"#, json!({"b": "1", "a": "2"})),
    ];
    for (kind, json, canonical) in taken {
        assert_eq!(one(Param::new("x", kind), json), Some(canonical), "{json}");
    }
}

#[test]
fn values_are_refused_when_something_would_be_guessed() {
    let refused: [(Kind, &[&str]); 9] = [
        (Kind::Integer, &["1.5", "9223372036854775808", r#""""#, "true", "[1]", "null"]),
        (Kind::Number, &["1e999", r#""NaN""#, r#""inf""#]),
        (Kind::Decimal, &[r#""lots""#, r#""1,5""#, "0.12345678901234567890123456789012"]),
        (Kind::Boolean, &["1", r#""yes""#]),
        (Kind::String, &["1.10", "true", "{}", r#""\ud800""#]),
        (Kind::Date, &[r#""2026-02-30""#, r#""2026-02-28T10:00:00Z""#, r#""28.02.2026""#]),
        (Kind::DateTime, &[r#""2026-10-28T13:00:00""#, r#""2026-10-28""#]),
        (Kind::List(&TEXT), &[r#""a""#, "[null]", "{}"]),
        (Kind::Map(&TEXT), &["[]", r#"{"a": "1", "a": "2"}"#]),
    ];
    for (kind, json) in refused.iter().flat_map(|(kind, texts)| texts.iter().map(move |json| (*kind, json))) {
        assert_eq!(one(Param::new("x", kind), json), None, "{json}");
    }
}

#[test]
fn limits_hold_at_their_edges() {
    let cases = [
        (Param::new("x", Kind::Integer).min("1"), "1", "0"),
        (Param::new("x", Kind::Integer).max("9007199254740993"), "9007199254740993", "9007199254740994"),
        (Param::new("x", Kind::Decimal).max("9.5"), "9.50", "9.51"),
        (Param::new("x", Kind::String).max_length(2), r#""😀é""#, r#""abc""#),
        (Param::new("x", Kind::String).min_length(1), r#"" ""#, r#""""#),
        (Param::new("x", Kind::String).pattern(&ID), r#""O-1""#, r#""O-1\n""#),
        (Param::new("x", Kind::List(&TEXT)).max_items(1), r#"["a"]"#, r#"["a", "b"]"#),
        (Param::new("x", Kind::String).carried(&[Carried::Segment]), r#""...""#, r#""..""#),
        (Param::new("x", Kind::List(&TEXT)).carried(&[Carried::Header]), r#"["a\tb"]"#, r#"["a\nb"]"#),
        (Param::new("x", Kind::String).carried(&[Carried::Xml]), r#""<\n""#, r#""\u0000""#),
    ];
    for (param, within, beyond) in cases {
        assert_eq!((one(param, within).is_some(), one(param, beyond).is_some()), (true, false), "{within} {beyond}");
    }
}

#[test]
fn null_is_left_out_unless_the_input_is_nullable() {
    let integer = |name| Param::new(name, Kind::Integer);
    let params = [integer("a").optional(), integer("b").default("5"), integer("c").optional().nullable()];
    let nulls = checked(&params, r#"{"c": null, "b": null, "a": null}"#).unwrap();
    assert_eq!(nulls.to_string(), r#"{"b":5,"c":null}"#);
    assert_eq!(member::<Nullable<i64>>(&nulls, "c").unwrap(), Nullable { value: None, null: true });
    assert!(member::<Nullable<i64>>(&checked(&params, "{}").unwrap(), "c").unwrap().is_left_out());
}

#[test]
fn every_fault_is_named_with_what_is_allowed() {
    let params = [Param::new("lines", Kind::List(&LINE)), Param::new("state", Kind::Enum(&["new", "done"]))];
    let message = checked(&params, r#"{"lines": [{"sku": "O-1", "sku": "O-2"}, {"sku": "7", "qty": 0}], "region": 1}"#);
    let expected = "lines[0].sku is given twice. lines[1].sku must be text that matches ^O-[0-9]+$. \
        lines[1].qty must be a 64-bit integer, at least 1. state is required: one of new, done. \
        region is not known (allowed: lines, state).";
    assert_eq!(message.unwrap_err(), expected);
}

#[test]
fn a_message_stays_short_whatever_is_sent() {
    let members: serde_json::Map<_, _> = (0..1000).map(|n| (format!("{n}{}", "k".repeat(500)), json!(1))).collect();
    let message = checked(&[], &json!(members).to_string()).unwrap_err();
    assert!(message.len() < 2500 && message.ends_with("There are 980 more faults."), "{message}");
}
