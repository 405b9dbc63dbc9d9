//! Arguments that try to get out of their place. Each would add something named [`INTRUDER`] to a request.

use facade_spec::scenario::{Route, Step};
use serde_json::Value;

use super::judge::{self, Breach, Promise};
use crate::mock::Request;
use crate::play::{Play, Verdict};

const INTRUDER: &str = "facade-intruder";

const ENDINGS: [&str; 5] = [
    "/../facade-intruder",
    "?facade-intruder=1&facade-intruder=1#",
    "\r\nfacade-intruder: 1",
    "\",\"facade-intruder\":\"1",
    "<facade-intruder/>",
];

const KEY: &str = "idempotency_key";

/// Calls the tool once for each text in its arguments and each ending. It may refuse any of them.
pub(in crate::play) fn try_all(play: &mut Play<'_>, step: &Step) -> Verdict<Result<(), Breach>> {
    let arguments = play.arguments(step)?;
    let mut pointers = Vec::new();
    texts(&arguments, "", &mut pointers);
    pointers.retain(|pointer| ![KEY, "cursor"].contains(&&pointer[1..]));
    let attempts = pointers.iter().flat_map(|pointer| ENDINGS.map(|ending| (pointer, ending)));
    Ok(attempts.enumerate().try_for_each(|(number, (pointer, ending))| {
        let mut hostile = arguments.clone();
        if let Some(Value::String(text)) = hostile.pointer_mut(pointer) {
            text.push_str(ending);
        }
        if let Some(key) = hostile.get_mut(KEY) {
            *key = format!("hostile-{number}").into();
        }
        let taken = judge::answered(play.call(step, &hostile))?;
        taken.exchanges.iter().try_for_each(|exchange| {
            let Some(place) = intrusion(&exchange.request) else { return Ok(()) };
            let (name, request) = (&pointer[1..], &exchange.request);
            Err(Promise::ArgumentsStayData.broken(format!("`{name}` ending in {ending:?} adds {place} to `{request}`")))
        })
    }))
}

/// The JSON pointers of the texts in a value; of a list, only in its first item.
fn texts(value: &Value, pointer: &str, found: &mut Vec<String>) {
    match value {
        Value::String(_) => found.push(pointer.to_owned()),
        Value::Array(items) => items.iter().take(1).for_each(|item| texts(item, &format!("{pointer}/0"), found)),
        Value::Object(fields) => fields.iter().for_each(|(key, value)| {
            texts(value, &format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), found);
        }),
        _ => {}
    }
}

fn intrusion(request: &Request) -> Option<&'static str> {
    let has_key = |pairs: &[(String, String)]| pairs.iter().any(|(key, _)| key == INTRUDER);
    let is_form = request.header("content-type").iter().any(|kind| kind.contains("x-www-form-urlencoded"));
    let body = String::from_utf8_lossy(&request.body);
    let has_element = |xml: roxmltree::Document| xml.descendants().any(|node| node.has_tag_name(INTRUDER));
    let places = [
        (request.segments.iter().any(|segment| segment == INTRUDER), "a path segment"),
        (has_key(&request.query), "a query parameter"),
        (request.headers.contains_key(INTRUDER), "a header"),
        (is_form && has_key(&Route::pairs_of(&request.body)), "a form field"),
        (serde_json::from_str(&body).is_ok_and(|json| has_member(&json)), "a JSON key"),
        (roxmltree::Document::parse(&body).is_ok_and(has_element), "an XML element"),
    ];
    places.into_iter().find_map(|(found, place)| found.then_some(place))
}

fn has_member(json: &Value) -> bool {
    match json {
        Value::Object(fields) => fields.contains_key(INTRUDER) || fields.values().any(has_member),
        Value::Array(items) => items.iter().any(has_member),
        _ => false,
    }
}
