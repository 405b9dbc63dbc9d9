//! Gives a reply's schema a type of the language.

use std::collections::HashMap;

use super::{Kind, ObjectId, Objects, Property, Schema};
use crate::ir::Format;
use crate::source::{Span, Text};
use crate::types::{Declared, Field, Record, RecordId, RecordKind, Type, Types};

/// The records made so far for the objects of one document.
#[derive(Default)]
pub struct ReplyTypes {
    /// An object has other keys in XML, and so another record.
    records: HashMap<(ObjectId, bool), RecordId>,
    unfilled: Vec<(ObjectId, RecordId)>,
    /// By the place of a field's name.
    formats: HashMap<Span, Text>,
}

impl ReplyTypes {
    /// The type of a whole reply. Listed values stay plain, so that a new one fails only a tool that names them all.
    pub fn declare(&mut self, types: &mut Types, objects: &Objects, schema: &Schema, format: Format) -> Declared {
        let xml = format == Format::Xml;
        let declared = match schema.read_as() {
            Kind::List(_) if xml => self.wrapper(types, schema, &Text::new("item", schema.span)),
            _ => self.value(types, schema, xml),
        };
        while let Some((object, record)) = self.unfilled.pop() {
            let sent_back = objects[object].properties.iter().filter(|property| property.is_in_replies());
            let mut fields: Vec<_> = sent_back.map(|property| self.field(types, property, xml)).collect();
            let mut names = std::collections::HashSet::new();
            fields.retain(|field| names.insert(field.name.text.clone()));
            types[record].name = objects[object].name.clone();
            types[record].fields = fields;
        }
        declared
    }

    /// The `format` of a field or of its items, such as `int64`.
    pub fn format_of(&self, field: &Field) -> Option<&str> {
        self.formats.get(&field.name.span).map(Text::as_str)
    }

    fn field(&mut self, types: &mut Types, property: &Property, xml: bool) -> Field {
        let Property { name, schema, .. } = property;
        let own_name = schema.xml.name.as_ref().filter(|_| xml).unwrap_or(name);
        let (key, mut declared) = match schema.read_as() {
            Kind::List(_) if xml && schema.xml.wrapped => (own_name.to_string(), self.wrapper(types, schema, own_name)),
            Kind::List(item) if xml => {
                (item.xml.name.as_ref().unwrap_or(name).to_string(), self.value(types, schema, xml))
            }
            // A referenced object's own name is for where it is the root.
            Kind::Object(_) => (name.to_string(), self.value(types, schema, xml)),
            _ if xml && schema.xml.attribute => (format!("@{own_name}"), self.value(types, schema, xml)),
            _ => (own_name.to_string(), self.value(types, schema, xml)),
        };
        let innermost = if let Kind::List(item) = &schema.kind { item } else { schema };
        self.formats.extend(innermost.format.clone().map(|format| (name.span, format)));
        // In XML, an element that may repeat and is not there is an empty list.
        if property.may_be_none() && !(xml && matches!(declared.ty, Type::List(_))) {
            declared.ty = declared.ty.optional();
        }
        Field { name: Text::new(key, name.span), declared }
    }

    /// The XML element around the items of a list.
    fn wrapper(&mut self, types: &mut Types, list: &Schema, name: &Text) -> Declared {
        let own_name = if let Kind::List(item) = list.read_as() { item.xml.name.as_ref() } else { None };
        let declared = self.value(types, list, true);
        let fields = vec![Field { name: own_name.unwrap_or(name).clone(), declared }];
        Type::Record(types.add_record(Record { name: format!("{name}List"), kind: RecordKind::Reply, fields })).into()
    }

    fn value(&mut self, types: &mut Types, schema: &Schema, xml: bool) -> Declared {
        let mut inside = |schema: &Schema| {
            let mut item = self.value(types, schema, xml);
            if schema.nullable {
                item.ty = item.ty.optional();
            }
            (Box::new(item.ty.clone()), Some(Box::new(item)))
        };
        let (ty, item) = match schema.read_as() {
            Kind::Plain(ty) => (ty.clone(), None),
            Kind::Binary => (Type::String, None),
            Kind::Any | Kind::Either(_) => (Type::Opaque, None),
            Kind::List(item) => {
                let (ty, item) = inside(item);
                (Type::List(ty), item)
            }
            Kind::Map(value) => {
                let (ty, item) = inside(value);
                (Type::Map(ty), item)
            }
            Kind::Object(object) => (Type::Record(self.record(types, *object, xml)), None),
        };
        Declared {
            ty,
            item,
            description: schema.description.as_deref().map(|text| text.trim().to_owned()),
            codes: schema.codes.clone(),
            deprecated: schema.deprecated,
            ..Declared::default()
        }
    }

    fn record(&mut self, types: &mut Types, object: ObjectId, xml: bool) -> RecordId {
        *self.records.entry((object, xml)).or_insert_with(|| {
            let record = types.add_record(Record { name: String::new(), kind: RecordKind::Reply, fields: Vec::new() });
            self.unfilled.push((object, record));
            record
        })
    }
}
