//! What of a result is the same each time that the same replies come.

use facade_spec::ir::{Ambient, Expr, ExprKind, Fact, Spec, Tool, VariableKind};
use serde_json::{Map, Value};

/// A result without its cursors, which are encrypted anew each time, and without outputs that rest on the clock.
pub fn steady_outputs(spec: &Spec, tool: &Tool, result: &Value) -> Map<String, Value> {
    let mut result = without_cursors(result).as_object().cloned().unwrap_or_default();
    let outputs = tool.handler().into_iter().flat_map(|handler| &handler.outputs);
    for output in outputs.filter(|output| changes_by_itself(spec, &output.value)) {
        result.shift_remove(output.name.as_str());
    }
    result
}

/// A function in Rust may read the clock too.
fn changes_by_itself(spec: &Spec, value: &Expr) -> bool {
    let changes = |expr: &Expr| match &expr.kind {
        ExprKind::Ambient(ambient) => matches!(ambient, Ambient::Now | Ambient::Today | Ambient::Intent),
        kind => matches!(kind, ExprKind::Fact(_, Fact::ObservedAt) | ExprKind::Function(..)),
    };
    let lets = spec.needs([value], |_| true).into_iter().filter_map(|id| match &spec[id].kind {
        VariableKind::Let(value) => Some(value),
        _ => None,
    });
    lets.chain([value]).any(|value| value.any(&changes))
}

fn without_cursors(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let steady = fields.iter().filter(|(key, value)| *key != "next_cursor" || value.is_null());
            Value::Object(steady.map(|(key, value)| (key.clone(), without_cursors(value))).collect())
        }
        Value::Array(items) => items.iter().map(without_cursors).collect(),
        plain => plain.clone(),
    }
}
