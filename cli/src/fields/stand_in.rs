//! Made-up replies, in place of those that may not be kept, such as a login's.

use facade_spec::ir::{Exchange, Format};
use facade_spec::types::Type;
use quick_xml::escape::escape;
use serde_json::Value;

use super::{ReadFields, is_xml_rpc, without_lists};

/// The type of a reply may hold itself.
const DEEPEST: usize = 8;

impl<'a> ReadFields<'a> {
    /// A reply to `exchange` that has the fields which are read.
    pub fn stand_in(&self, exchange: &'a Exchange) -> String {
        let value = self.made_up(&exchange.returns.ty, 0);
        if is_xml_rpc(exchange) {
            return format!("<methodResponse><params><param>{}</param></params></methodResponse>", rpc_value(&value));
        }
        if exchange.format == Format::Xml { element("reply", &value) } else { value.to_string() }
    }

    fn made_up(&self, ty: &'a Type, depth: usize) -> Value {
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
}

fn element(name: &str, value: &Value) -> String {
    let Value::Object(fields) = value else { return format!("<{name}>{}</{name}>", text(value)) };
    let (mut attributes, mut content) = (String::new(), String::new());
    for (key, value) in fields {
        match key.strip_prefix('@') {
            Some(attribute) => attributes += &format!(r#" {attribute}="{}""#, text(value)),
            None if key == "#text" => content += &text(value),
            None => content += &element(key, value),
        }
    }
    format!("<{name}{attributes}>{content}</{name}>")
}

fn rpc_value(value: &Value) -> String {
    let Value::Object(fields) = value else { return element("value", value) };
    let members =
        fields.iter().map(|(key, value)| format!("<member><name>{}</name>{}</member>", escape(key), rpc_value(value)));
    format!("<value><struct>{}</struct></value>", members.collect::<String>())
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
