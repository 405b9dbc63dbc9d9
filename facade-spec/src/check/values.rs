//! Values that are written out in the spec: literals, bounds, defaults and examples.

use rust_decimal::Decimal;
use serde_json::Value;

use super::Attempt;
use super::typed::Typed;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{ExprKind, Literal};
use crate::source::{Span, Text};
use crate::types::{Declared, Field, Limits, Type, Types, compare_bounds};
use crate::yaml::Node;

/// The canonical spelling of a plain value, or why it is not of the type.
pub fn spelling(types: &Types, text: &Text, ty: &Type) -> Attempt<String> {
    let in_range = |spelled: String| (!spelled.starts_with(['-', '+'])).then_some(spelled);
    let (spelled, example) = match ty {
        Type::Integer => (text.parse::<i64>().ok().map(|integer| integer.to_string()), "42"),
        Type::Number => {
            (text.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| format!("{number:?}")), "1.5")
        }
        Type::Decimal => (decimal(text).map(|decimal| decimal.to_string()), "19.90"),
        Type::Boolean => (text.to_lowercase().parse::<bool>().ok().map(|boolean| boolean.to_string()), "true"),
        Type::Date => (
            jiff::civil::Date::strptime("%Y-%m-%d", text.as_str()).ok().and_then(|date| in_range(date.to_string())),
            "2027-01-31",
        ),
        Type::DateTime => {
            (text.parse::<jiff::Timestamp>().ok().and_then(|time| in_range(time.to_string())), "2027-01-31T09:30:00Z")
        }
        Type::Enum(id) if types[*id].position(text).is_none() => {
            let fault =
                Diagnostic::new(Code::UnknownName, text.span, format!("`{}` has no name `{text}`", types[*id].name));
            return Err(fault.suggest(text, types[*id].names.iter().map(|known| known.name.as_str())));
        }
        _ => (Some(text.to_string()), ""),
    };
    spelled.ok_or_else(|| {
        Diagnostic::new(
            Code::BadValue,
            text.span,
            format!("`{text}` is not a `{}`, such as `{example}`", types.show(ty)),
        )
    })
}

fn decimal(text: &str) -> Option<Decimal> {
    if text.contains(['e', 'E']) { Decimal::from_scientific(text).ok() } else { Decimal::from_str_exact(text).ok() }
}

pub fn is_less(left: &str, right: &str) -> bool {
    compare_bounds(left, right).is_some_and(|order| order.is_lt())
}

/// A default or an example, as an argument would give it.
pub fn argument(types: &Types, node: &Node, declared: &Declared) -> Attempt<Value> {
    let fault = |message: String| Diagnostic::new(Code::BadValue, node.span, message);
    let unfit = || fault(format!("expected `{}`, found {}", types.show(&declared.ty), node.describe()));
    if declared.ty.is_invalid() || node.is_null() && declared.ty.is_optional() {
        return Ok(Value::Null);
    }
    let items = declared.items().unwrap_or_default();
    let value = match declared.ty.present() {
        Type::List(_) => node
            .as_list()
            .ok_or_else(unfit)?
            .iter()
            .map(|item| argument(types, item, &items))
            .collect::<Attempt<_>>()?,
        Type::Map(_) => {
            let entries = node.as_map().ok_or_else(unfit)?.iter();
            entries.map(|(key, value)| Ok((key.as_str(), argument(types, value, &items)?))).collect::<Attempt<_>>()?
        }
        Type::Record(id) => {
            let (record, entries) = (&types[*id], node.as_map().ok_or_else(unfit)?);
            let needed = record
                .fields
                .iter()
                .filter(|field| !field.declared.ty.is_optional() && field.declared.default.is_none());
            if let Some(missing) = needed.into_iter().find(|field| node.get(&field.name).is_none()) {
                return Err(fault(format!("the field `{}` is missing", missing.name)));
            }
            let fields = entries.iter().map(|(key, value)| {
                let unknown =
                    || Diagnostic::new(Code::UnknownField, key.span, format!("`{}` has no field `{key}`", record.name));
                Ok((key.as_str(), argument(types, value, &record.field(key).ok_or_else(unknown)?.declared)?))
            });
            fields.collect::<Attempt<_>>()?
        }
        plain => {
            let spelled = spelling(types, &node.as_text().ok_or_else(unfit)?, plain)?;
            match plain {
                Type::Enum(id) if !types[*id].inputs().any(|known| known.name.as_str() == spelled) => {
                    return Err(fault("an `otherwise` name is not a valid input".into()));
                }
                Type::Integer | Type::Number | Type::Boolean => spelled.parse().map_err(|_| unfit())?,
                _ => Value::String(spelled),
            }
        }
    };
    broken_limit(&value, &declared.limits)
        .map_or(Ok(value), |key| Err(fault(format!("this value is outside the type's `{key}`"))))
}

fn broken_limit(value: &Value, limits: &Limits) -> Option<&'static str> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let length = text.chars().count();
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|map| map.len())).unwrap_or_default();
    let unmatched = |rust: &str| regex::Regex::new(rust).is_ok_and(|regex| !regex.is_match(&text));
    let checks = [
        ("pattern", limits.pattern.as_ref().is_some_and(|pattern| unmatched(&pattern.rust))),
        ("min_length", limits.min_length.is_some_and(|least| length < least as usize)),
        ("max_length", limits.max_length.is_some_and(|most| length > most as usize)),
        ("min", limits.min.as_ref().is_some_and(|least| is_less(&text, least))),
        ("max", limits.max.as_ref().is_some_and(|most| is_less(most, &text))),
        ("max_items", limits.max_items.is_some_and(|most| count > most as usize)),
    ];
    checks.into_iter().find_map(|(key, broken)| broken.then_some(key))
}

/// The expression for what [`argument`] gave.
pub fn literal(types: &Types, value: &Value, ty: &Type, span: Span) -> Typed {
    let composite = |kind| Typed::new(kind, ty.clone(), span, Default::default());
    match (value, ty) {
        (Value::Null, _) => Typed::none(ty.clone(), span),
        (_, Type::Optional(inner)) => literal(types, value, inner, span).optional(),
        (Value::Array(items), Type::List(item)) => {
            composite(ExprKind::List(items.iter().map(|each| literal(types, each, item, span).expr).collect()))
        }
        (Value::Object(entries), Type::Map(item)) => composite(ExprKind::Object(
            entries
                .iter()
                .map(|(key, each)| (Text::new(key.as_str(), span), literal(types, each, item, span).expr))
                .collect(),
        )),
        (Value::Object(given), Type::Record(id)) => {
            let fields = types[*id].fields.iter().map(|Field { name, declared }| {
                let value = given.get(name.as_str()).or(declared.default.as_ref()).unwrap_or(&Value::Null);
                (name.clone(), literal(types, value, &declared.ty, span).expr)
            });
            composite(ExprKind::Object(fields.collect()))
        }
        (Value::Bool(boolean), _) => Typed::boolean(*boolean, span),
        (Value::String(digits), Type::Decimal) => Typed::literal(Literal::Numeral(digits.clone()), Type::Decimal, span),
        (Value::String(text), _) => Typed::literal(Literal::Text(text.clone()), ty.clone(), span),
        (Value::Number(number), _) => Typed::literal(Literal::Numeral(number.to_string()), ty.clone(), span),
        _ => Typed::none(ty.clone(), span),
    }
}
