//! Rewrites a reply by what the spec reads of it: `--record` drops the other fields, and `--faults` marks them.

mod csv;
mod stand_in;
mod xml;

use std::collections::HashSet;

use facade_spec::ir::{Auth, BodyKind, Exchange, Expr, ExprKind, Format, Outcome, Spec, VariableKind};
use facade_spec::types::{RecordId, Type};
use indexmap::IndexMap;
use serde_json::value::RawValue;

const ADDED_FIELD: &str = "facade_planted";

/// What becomes of the fields that the spec does not read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unread {
    Dropped,
    /// They get this value, and so does one more field in each record.
    Marked(&'static str),
}

pub struct ReadFields<'a> {
    spec: &'a Spec,
    read: HashSet<(RecordId, &'a str)>,
}

impl<'a> ReadFields<'a> {
    pub fn of(spec: &'a Spec) -> Self {
        let mut read = HashSet::new();
        for root in expressions(spec) {
            root.visit(&mut |expr| {
                if let ExprKind::Field(record, name) = &expr.kind
                    && let Type::Record(id) = record.ty.present()
                {
                    read.insert((*id, name.as_str()));
                }
            });
        }
        Self { spec, read }
    }

    /// The body of a reply to `exchange`, rewritten. `None` if it does not parse in the exchange's format.
    pub fn rewrite(&self, exchange: &'a Exchange, body: &str, unread: Unread) -> Option<String> {
        let mut types = vec![&exchange.returns.ty];
        types.extend(exchange.lenient_bodies.iter().map(|body| &self.spec[*body].ty));
        if let Some(Auth::Session(session)) = &self.spec.upstreams[exchange.request.upstream].auth {
            types.push(&self.spec[session.lenient_body].ty);
        }
        let is_rpc = is_xml_rpc(exchange);
        let body = body.trim_start_matches('\u{FEFF}');
        match exchange.format {
            _ if is_rpc || exchange.format == Format::Xml => self.xml(body, &types, unread, is_rpc),
            Format::Csv => self.csv(body, exchange.delimiter.unwrap_or(b','), &types, unread),
            Format::Text if unread == Unread::Dropped => Some(body.to_owned()),
            _ => self.json(serde_json::from_str(body).ok()?, &types, unread),
        }
    }

    /// The types as which a key of an object is read. Empty if it is not read.
    fn inside(&self, types: &[&'a Type], key: &str) -> Vec<&'a Type> {
        let inside = |ty: &&'a Type| match without_lists(ty) {
            Type::Map(value) => Some(&**value),
            Type::Record(id) if self.read.contains(&(*id, key)) => Some(&self.spec.types[*id].field(key)?.declared.ty),
            _ => None,
        };
        types.iter().filter_map(inside).collect()
    }

    /// The value of the field to add to an object, if one is to be added.
    fn added(&self, types: &[&'a Type], unread: Unread) -> Option<&'static str> {
        match unread {
            Unread::Marked(mark) if self.inside(types, ADDED_FIELD).is_empty() => Some(mark),
            _ => None,
        }
    }

    /// On raw values, so that numbers keep their spelling.
    fn json(&self, value: &RawValue, types: &[&'a Type], unread: Unread) -> Option<String> {
        if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(value.get()) {
            let items: Option<Vec<_>> = items.iter().map(|item| self.json(item, types, unread)).collect();
            return Some(format!("[{}]", items?.join(",")));
        }
        let Ok(object) = serde_json::from_str::<IndexMap<String, &RawValue>>(value.get()) else {
            return Some(value.get().to_owned());
        };
        let mut members = Vec::new();
        for (key, value) in &object {
            let value = match (&self.inside(types, key)[..], unread) {
                ([], Unread::Dropped) => continue,
                ([], Unread::Marked(mark)) => format!("\"{mark}\""),
                (inside, _) => self.json(value, inside, unread)?,
            };
            members.push(format!("{}:{value}", serde_json::Value::from(key.as_str())));
        }
        // An object with keys, but none of its type's, does not fit, while an empty one may.
        let added = self.added(types, unread).filter(|_| !object.is_empty());
        members.extend(added.map(|mark| format!("\"{ADDED_FIELD}\":\"{mark}\"")));
        Some(format!("{{{}}}", members.join(",")))
    }
}

pub fn is_xml_rpc(exchange: &Exchange) -> bool {
    exchange.request.body.as_ref().is_some_and(|body| matches!(body.kind, BodyKind::XmlRpc(_)))
}

/// All that a spec computes.
pub fn expressions(spec: &Spec) -> Vec<&Expr> {
    let mut roots: Vec<&Expr> =
        spec.tools.iter().filter_map(|tool| tool.handler()).flat_map(|h| h.expressions()).collect();
    for variable in &spec.variables {
        match &variable.kind {
            VariableKind::Let(value) => roots.push(value),
            VariableKind::Call(call) => roots.extend(call.expressions()),
            _ => {}
        }
    }
    for upstream in &spec.upstreams {
        roots.extend(upstream.credentials());
        if let Some(Auth::Session(session)) = &upstream.auth {
            roots.extend(session.expired.iter().flat_map(Outcome::expressions));
        }
    }
    roots
}

/// A reply may have one item for a list, so lists say nothing of where a field is.
fn without_lists(ty: &Type) -> &Type {
    match ty {
        Type::Optional(inner) | Type::List(inner) => without_lists(inner),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(keys: &str, body: &str, unread: Unread) -> String {
        with_call(keys, |fields, exchange| fields.rewrite(exchange, body, unread).unwrap())
    }

    fn with_call(keys: &str, work: impl for<'a> Fn(ReadFields<'a>, &'a Exchange) -> String) -> String {
        let spec = format!(
            "facade: 1\nname: a\nversion: 1.0.0\nupstreams: {{ u: {{ url: '{{{{ env.URL }}}}' }} }}
types: {{ Row: {{ fields: {{ price: decimal, cost: decimal }} }} }}
tools:
  t:
    description: T.
    effect: read
    calls: {{ rows: {{ post: /rows, safe: true, returns: list<Row>, {keys} }} }}
    output: {{ total: \"rows | map(attribute='price') | sum\" }}"
        );
        let checked = facade_spec::check(&vec![("facade.yaml", spec)], "facade.yaml".as_ref());
        let spec = checked.valid().unwrap_or_else(|| panic!("{}", checked.render(false)));
        let call = spec.call(spec.tools[0].handler().unwrap().calls[0]).unwrap();
        work(ReadFields::of(spec), &call.exchange)
    }

    #[test]
    fn only_the_fields_that_are_read_stay_in_every_format() {
        let dropped = |keys, body| rewritten(keys, body, Unread::Dropped);
        assert_eq!(dropped("", r#"[{"price": 1.10, "cost": 1, "x": {"y": 2}}]"#), r#"[{"price":1.10}]"#);
        assert_eq!(dropped("format: csv, delimiter: ';'", "Title\nx;price\r\n;\n1;2,5\n"), "price\n2,5\n");
        assert_eq!(dropped("format: csv", "sep=;\nx; PRICE \n1;2,5\n"), " PRICE \n\"2,5\"\n");
        let xml = "<r x='1'><x><y/></x><price>1</price></r>";
        assert_eq!(dropped("format: xml", xml), "<r ><price>1</price></r>");
        let member = |name| format!("<member><name>{name}</name><value>1</value></member>");
        let rpc = format!("<r><struct>{}{}</struct></r>", member("cost"), member("price"));
        assert_eq!(dropped("xmlrpc: { method: m }", &rpc), format!("<r><struct>{}</struct></r>", member("price")));
    }

    #[test]
    fn a_stand_in_has_the_format_of_its_call() {
        let stand_in = |keys| with_call(keys, |fields, exchange| fields.stand_in(exchange));
        assert_eq!(stand_in(""), r#"{"price":1}"#);
        assert_eq!(stand_in("format: xml"), "<reply><price>1</price></reply>");
        assert!(stand_in("xmlrpc: { method: m }").contains("<member><name>price</name><value>1</value></member>"));
    }

    #[test]
    fn the_others_are_marked_and_one_is_added() {
        let marked = |keys, body| rewritten(keys, body, Unread::Marked("M"));
        assert_eq!(marked("", r#"[{"price":1,"x":2},{}]"#), r#"[{"price":1,"x":"M","facade_planted":"M"},{}]"#);
        assert_eq!(marked("format: csv", "x,price\n1,2\n"), "x,price,facade_planted\nM,2,M\n");
        let xml = "<r a='M'><price>1</price><x>M</x><facade_planted>M</facade_planted></r>";
        assert_eq!(marked("format: xml", "<r a='1'><price>1</price><x/></r>"), xml);
    }
}
