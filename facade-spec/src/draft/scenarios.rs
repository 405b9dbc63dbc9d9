//! The first scenarios of a project that starts from an API document.

use serde_json::{Value as Json, json};

use super::block::{Block, Value, bare};
use crate::ir::{ExprKind, Format, Mode, Part, Spec, Tool};
use crate::provenance::{Provenance, Root, Step};
use crate::types::{Declared, Type};

/// Scenarios for a drafted read, with a made-up reply; and whether they expect any of its data.
pub fn scenarios(spec: &Spec, tool: &Tool) -> Option<(String, bool)> {
    let call = spec.call(*tool.handler()?.calls.first()?)?;
    let (exchange, provenance) = (&call.exchange, Provenance::of(spec, tool));
    let ExprKind::Template(parts) = &exchange.request.path.kind else { return None };
    if !matches!(call.mode, Mode::Read) || exchange.format != Format::Json {
        return None;
    }
    let path: String = parts.iter().map(|part| if let Part::Text(text) = part { text.as_str() } else { "*" }).collect();
    let segments: Vec<_> = path.split('/').map(|segment| if segment.contains('*') { "*" } else { segment }).collect();
    let route = format!("GET {}", segments.join("/"));

    let mut reply = example(spec, &exchange.returns);
    for read in provenance.reads.iter().filter(|read| matches!(read.origin.root, Root::Legacy(..))) {
        let slot = read.origin.path.iter().try_fold(&mut reply, |slot, step| match (step, slot) {
            (Step::Field(name), Json::Object(members)) => Some(members.entry(&**name).or_insert(Json::Null)),
            (Step::Item, Json::Array(items)) => items.first_mut(),
            _ => None,
        });
        slot.filter(|slot| slot.is_null()).into_iter().for_each(|slot| *slot = example(spec, &read.field.declared));
    }
    let copied = provenance.outputs.iter().filter(|output| output.parent.is_none()).filter_map(|output| {
        let is_only_copied = output.behind.computed.is_empty() && output.behind.copied.len() == 1;
        let read =
            provenance.reads.iter().find(|read| is_only_copied && output.behind.copied.contains(&read.origin))?;
        let is_alike =
            read.field.declared.ty.present() == output.declared.ty.present() && output.declared.ty.present().is_plain();
        is_alike.then(|| (output.name.to_string(), example(spec, &read.field.declared)))
    });
    let result = Json::Object(copied.collect());
    let required = spec.types[tool.input].fields.iter().filter(|field| !field.declared.ty.is_optional());
    let with =
        Value::from_json(&required.map(|field| (field.name.to_string(), example(spec, &field.declared))).collect());

    let step = Block::of("call", tool.name.as_str()).with("with", with);
    let scenario = |name: &str| Block::of("name", name);
    let steps = |step: Block| Value::List(vec![Value::Block(step)]);
    let upstream = |reply: Block| Value::Block(Block::of(&route, Value::Inline(reply)));
    let answers = scenario("It answers").with("steps", steps(step.clone().with("result", Value::from_json(&result))));
    let fails =
        scenario("A failure of the API is not an answer").with("upstream", upstream(Block::of("status", bare(500))));
    let fails = fails.with("steps", steps(step.with("error", Value::Inline(Block::of("code", "unavailable")))));
    let mut defaults = Block::default();
    defaults.comment("This reply is made up from the document. `facade call --record` saves a real one.");
    defaults.set("upstream", upstream(Block::of("json", Value::from_json(&reply))));
    let scenarios = Block::of("scenarios", Value::List(vec![Value::Block(answers), Value::Block(fails)]));
    let text = format!("{}\n{}", Block::of("defaults", Value::Block(defaults)).render(0, 2), scenarios.render(0, 2));
    Some((text, result != json!({})))
}

/// A value of a type. A record has no fields yet.
fn example(spec: &Spec, declared: &Declared) -> Json {
    let least = declared.limits.min.as_ref().and_then(|least| least.parse::<i64>().ok());
    match declared.ty.present() {
        Type::String if declared.limits.pattern.is_some() || declared.limits.max_length.is_some() => json!("1"),
        Type::String => declared.codes.first().map_or(json!("example"), |code| json!(code.to_string())),
        Type::Integer => json!(least.unwrap_or(1)),
        Type::Number => json!(1.5),
        Type::Decimal => json!("1.50"),
        Type::Boolean => json!(true),
        Type::Date => json!("2024-05-17"),
        Type::DateTime => json!("2024-05-17T09:30:00Z"),
        Type::Enum(names) => json!(spec.types[*names].inputs().next().map(|name| name.name.as_str())),
        Type::List(_) => declared.items().iter().map(|item| example(spec, item)).collect(),
        _ => json!({}),
    }
}
