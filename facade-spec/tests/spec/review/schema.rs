use facade_spec::schema::listing;
use serde_json::{Value, json};

use super::{shop, valid};

fn listed() -> Value {
    let spec = shop(
        "
types:
  Speed:
    description: How fast.
    enum: { slow: { code: 1, description: By ship. }, fast: { code: 2 }, odd: { otherwise: true, description: Unknown. } }
tools:
  ship:
    title: Ship
    description: Ship a parcel.
    effect: destructive
    confirm: false
    input:
      speed: Speed?
      price: { type: decimal, min: '0.01' }
      count: { type: integer, min: 1, max: 9007199254740993, default: 1 }
      note: { type: 'string?', nullable: true }
      labels: map<list<date>>
    calls:
      sent: { post: /ship, json: { note: '{{ note }}' }, returns: { fields: { speed: 'Speed?' } } }
    output:
      speed: sent.speed
",
    );
    let spec = valid(&spec).spec;
    listing(&spec, &spec.tools[0])
}

#[test]
fn an_input_is_a_union_only_where_null_has_a_meaning() {
    let input = &listed()["inputSchema"];
    let speed = json!({ "type": "string", "enum": ["slow", "fast"], "description": "How fast.\nslow: By ship." });
    assert_eq!(input["properties"]["speed"], speed);
    assert_eq!(input["properties"]["note"], json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] }));
    assert_eq!(input["required"], json!(["price", "labels", "idempotency_key"]));
    assert_eq!(input["additionalProperties"], false);
}

#[test]
fn limits_are_exact_and_reach_the_agent_in_words_where_a_schema_cannot_hold_them() {
    let inputs = &listed()["inputSchema"]["properties"];
    assert_eq!(
        inputs["count"],
        json!({ "type": "integer", "minimum": 1, "maximum": 9007199254740993_i64, "default": 1 })
    );
    assert_eq!(inputs["price"]["description"], "At least 0.01.");
    let dates = json!({ "type": "array", "items": { "type": "string", "format": "date" } });
    assert_eq!(inputs["labels"], json!({ "type": "object", "properties": {}, "additionalProperties": dates }));
}

#[test]
fn an_output_has_all_names_with_their_meanings() {
    let listed = listed();
    let names = json!({ "type": "string", "enum": ["slow", "fast", "odd"] });
    let speed = json!({ "anyOf": [names, { "type": "null" }], "description": "slow: By ship.\nodd: Unknown." });
    assert_eq!(listed["outputSchema"]["properties"]["speed"], speed);
    assert_eq!(listed["outputSchema"]["required"], json!(["speed", "replayed"]));
    let hints =
        json!({ "readOnlyHint": false, "destructiveHint": true, "idempotentHint": true, "openWorldHint": false });
    assert_eq!(listed["annotations"], hints);
}
