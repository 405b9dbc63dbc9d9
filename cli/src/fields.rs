//! Rewrites a reply by what the spec reads of it: `--record` drops the other fields, and `--faults` marks them.

use std::collections::HashSet;
use std::ops::Range;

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
        let mut types = vec![&exchange.returns.ty, &self.spec[exchange.lenient_body].ty];
        if let Some(Auth::Session(session)) = &self.spec.upstreams[exchange.request.upstream].auth {
            types.push(&self.spec[session.lenient_body].ty);
        }
        let is_rpc = exchange.request.body.as_ref().is_some_and(|body| matches!(body.kind, BodyKind::XmlRpc(_)));
        let body = body.trim_start_matches('\u{FEFF}');
        match exchange.format {
            _ if is_rpc || exchange.format == Format::Xml => self.xml(body, &types, unread, is_rpc),
            Format::Csv => self.csv(body, exchange.delimiter.unwrap_or(b','), &types, unread),
            Format::Text if unread == Unread::Dropped => Some(body.to_owned()),
            _ => self.json(serde_json::from_str(body).ok()?, &types, unread),
        }
    }

    /// Made-up JSON with the fields that are read, for a reply that may not be kept, such as a login's.
    pub fn stand_in(&self, exchange: &'a Exchange) -> String {
        self.made_up(&exchange.returns.ty, 0).to_string()
    }

    fn made_up(&self, ty: &'a Type, depth: usize) -> serde_json::Value {
        const DEEPEST: usize = 8;
        match without_lists(ty) {
            Type::Record(id) if depth < DEEPEST => {
                let fields = self.spec.types[*id].fields.iter().filter(|it| self.read.contains(&(*id, &it.name)));
                fields.map(|field| (field.name.as_str(), self.made_up(&field.declared.ty, depth + 1))).collect()
            }
            Type::Boolean => true.into(),
            ty if ty.is_numeric() => 1.into(),
            _ => "stand-in".into(),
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

    fn csv(&self, body: &str, delimiter: u8, types: &[&'a Type], unread: Unread) -> Option<String> {
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader.delimiter(delimiter).has_headers(false).flexible(true).from_reader(body.as_bytes());
        let rows: Vec<_> = reader.into_records().collect::<Result<_, _>>().ok()?;
        // A title may stand above the header.
        let is_read = |name: &str| !self.inside(types, name.trim()).is_empty();
        let rows = &rows[rows.iter().position(|row| row.iter().any(is_read)).unwrap_or(0)..];
        let header = rows.first()?;
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).flexible(true).from_writer(Vec::new());
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| row.iter().any(|cell| !cell.trim().is_empty())) {
            let cells = row.iter().zip(header).filter_map(|(cell, name)| match unread {
                _ if is_read(name) => Some(cell),
                Unread::Marked(mark) => Some(if index == 0 { cell } else { mark }),
                Unread::Dropped => None,
            });
            let added = self.added(types, unread).map(|mark| if index == 0 { ADDED_FIELD } else { mark });
            writer.write_record(cells.chain(added)).ok()?;
        }
        String::from_utf8(writer.into_inner().ok()?).ok()
    }

    fn xml(&self, body: &str, types: &[&'a Type], unread: Unread, is_rpc: bool) -> Option<String> {
        let document = roxmltree::Document::parse(body).ok()?;
        let mut edits = Vec::new();
        // The declaration may name a charset that the text is no longer in.
        let declaration = body.find("?>").filter(|_| body.starts_with("<?xml") && unread == Unread::Dropped);
        edits.extend(declaration.map(|end| (0..end + 2, String::new())));
        match document.root_element() {
            root if is_rpc => self.rpc_edits(root, types, unread, &mut edits),
            root => self.xml_edits(root, types, unread, &mut edits),
        }
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut rewritten, mut from) = (String::new(), 0);
        for (range, text) in edits {
            rewritten.extend([body.get(from..range.start)?, &text]);
            from = range.end;
        }
        Some(rewritten + &body[from..])
    }

    fn xml_edits(&self, element: roxmltree::Node, types: &[&'a Type], unread: Unread, edits: &mut Edits) {
        for attribute in element.attributes() {
            // `xsi:nil` says that there is no value.
            if attribute.name() != "nil" && self.inside(types, &format!("@{}", attribute.name())).is_empty() {
                edits.push(match unread {
                    Unread::Dropped => (attribute.range(), String::new()),
                    Unread::Marked(mark) => (attribute.range_value(), mark.to_owned()),
                });
            }
        }
        let children: Vec<_> = element.children().filter(roxmltree::Node::is_element).collect();
        for child in &children {
            let name = child.tag_name().name();
            match (&self.inside(types, name)[..], unread) {
                ([], Unread::Dropped) => edits.push((child.range(), String::new())),
                ([], Unread::Marked(mark)) => edits.push((child.range(), format!("<{name}>{mark}</{name}>"))),
                (inside, _) => self.xml_edits(*child, inside, unread, edits),
            }
        }
        if let Some((mark, last)) = self.added(types, unread).zip(children.last()) {
            edits.push((last.range().end..last.range().end, format!("<{ADDED_FIELD}>{mark}</{ADDED_FIELD}>")));
        }
    }

    fn rpc_edits(&self, element: roxmltree::Node, types: &[&'a Type], unread: Unread, edits: &mut Edits) {
        for child in element.children().filter(roxmltree::Node::is_element) {
            let key = match child.tag_name().name() {
                "member" => child.children().find(|part| part.has_tag_name("name")).and_then(|name| name.text()),
                // Its code is what makes it a fault, read or not.
                "fault" => continue,
                _ => None,
            };
            match (key.map(|key| self.inside(types, key)).as_deref(), unread) {
                (Some([]), Unread::Dropped) => edits.push((child.range(), String::new())),
                (Some([]), Unread::Marked(mark)) => {
                    let value = child.children().find(|part| part.has_tag_name("value"));
                    edits.extend(value.map(|value| (value.range(), format!("<value>{mark}</value>"))));
                }
                (inside, _) => self.rpc_edits(child, inside.unwrap_or(types), unread, edits),
            }
        }
    }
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

type Edits = Vec<(Range<usize>, String)>;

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
        ReadFields::of(spec).rewrite(&call.exchange, body, unread).unwrap()
    }

    #[test]
    fn only_the_fields_that_are_read_stay_in_every_format() {
        let dropped = |keys, body| rewritten(keys, body, Unread::Dropped);
        assert_eq!(dropped("", r#"[{"price": 1.10, "cost": 1, "x": {"y": 2}}]"#), r#"[{"price":1.10}]"#);
        assert_eq!(dropped("format: csv, delimiter: ';'", "Title\nx;price\r\n;\n1;2,5\n"), "price\n2,5\n");
        let xml = "<r x='1'><x><y/></x><price>1</price></r>";
        assert_eq!(dropped("format: xml", xml), "<r ><price>1</price></r>");
        let member = |name| format!("<member><name>{name}</name><value>1</value></member>");
        let rpc = format!("<r><struct>{}{}</struct></r>", member("cost"), member("price"));
        assert_eq!(dropped("xmlrpc: { method: m }", &rpc), format!("<r><struct>{}</struct></r>", member("price")));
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
