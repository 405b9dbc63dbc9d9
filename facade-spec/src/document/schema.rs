//! What an API document, a WSDL or a sample says of a value, with references and compositions worked out.

use std::ops::{Index, IndexMut};

use crate::source::{Span, Text};
use crate::types::{LegacyCode, Type};

#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub kind: Kind,
    pub span: Span,
    pub nullable: bool,
    pub deprecated: bool,
    pub read_only: bool,
    pub write_only: bool,
    /// The only values allowed, if it lists them.
    pub codes: Vec<LegacyCode>,
    pub description: Option<Text>,
    /// Such as `int64` or `password`.
    pub format: Option<Text>,
    pub minimum: Option<Text>,
    pub maximum: Option<Text>,
    pub max_length: Option<Text>,
    pub default: Option<Text>,
    pub example: Option<Text>,
    pub xml: Xml,
}

#[derive(Clone, Debug, Default)]
pub enum Kind {
    #[default]
    Any,
    /// One of [`Type::SCALARS`].
    Plain(Type),
    Binary,
    List(Box<Schema>),
    /// An object with no named properties.
    Map(Box<Schema>),
    Object(ObjectId),
    /// Alternatives of different kinds. Those of one kind are merged.
    Either(Vec<Schema>),
}

/// How a property is spelled in XML.
#[derive(Clone, Debug, Default)]
pub struct Xml {
    pub name: Option<Text>,
    pub namespace: Option<Text>,
    pub attribute: bool,
    /// The items of a list stand inside an element of its own.
    pub wrapped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(usize);

#[derive(Clone, Debug, Default)]
pub struct Object {
    pub name: String,
    pub properties: Vec<Property>,
    /// What other keys hold, where the document says in so many words that there may be others.
    pub others: Option<Schema>,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: Text,
    pub required: bool,
    pub schema: Schema,
}

/// All objects, in one table so that they can be recursive.
#[derive(Clone, Debug, Default)]
pub struct Objects(Vec<Object>);

impl Schema {
    pub fn new(kind: Kind, span: Span) -> Self {
        Self { kind, span, ..Self::default() }
    }

    pub fn has_format(&self, format: &str) -> bool {
        self.format.as_deref() == Some(format)
    }

    /// The one kind as which a reply can be read. Any plain value reads as a string, and one item as a list of one.
    pub fn read_as(&self) -> &Kind {
        static ANY: Kind = Kind::Any;
        static STRING: Kind = Kind::Plain(Type::String);
        static NUMBER: Kind = Kind::Plain(Type::Number);
        let Kind::Either(choices) = &self.kind else { return &self.kind };
        let all = |test: &dyn Fn(&Kind) -> bool| choices.iter().all(|choice| test(&choice.kind));
        if all(&|kind| matches!(kind, Kind::Plain(ty) if ty.is_numeric())) {
            return &NUMBER;
        }
        if all(&|kind| matches!(kind, Kind::Plain(_))) {
            return &STRING;
        }
        let fits_as_list = |list: &&Kind| {
            let Kind::List(item) = list else { return false };
            all(&|kind| match (kind, &item.kind) {
                (Kind::List(_), _) => true,
                (Kind::Plain(one), Kind::Plain(item)) => one == item,
                (Kind::Object(one), Kind::Object(item)) => one == item,
                _ => false,
            })
        };
        choices.iter().map(|choice| &choice.kind).find(fits_as_list).unwrap_or(&ANY)
    }

    /// Its kind, for a message.
    pub fn describe(&self) -> String {
        match &self.kind {
            Kind::Any => "any value".into(),
            Kind::Plain(ty) => crate::types::Types::default().show(ty),
            Kind::Binary => "binary data".into(),
            Kind::List(item) => format!("list<{}>", item.describe()),
            Kind::Map(_) | Kind::Object(_) => "object".into(),
            Kind::Either(choices) => choices.iter().map(Self::describe).collect::<Vec<_>>().join(" or "),
        }
    }
}

impl Property {
    /// Whether a request must have it.
    pub fn must_be_sent(&self) -> bool {
        self.required && !self.schema.read_only
    }

    /// A name that only `required` has is often one that a rename left behind.
    pub fn is_in_replies(&self) -> bool {
        !self.schema.write_only && self.schema.span != Span::default()
    }

    pub fn may_be_none(&self) -> bool {
        !self.required || self.schema.nullable
    }
}

impl Object {
    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name.as_str() == name)
    }
}

impl Objects {
    pub fn add(&mut self, object: Object) -> ObjectId {
        self.0.push(object);
        ObjectId(self.0.len() - 1)
    }

    /// Makes a string of each `datetime`.
    pub fn read_times_as_text(&mut self) {
        for property in self.0.iter_mut().flat_map(|object| &mut object.properties) {
            let schema = &mut property.schema;
            let kind = if let Kind::List(item) = &mut schema.kind { &mut item.kind } else { &mut schema.kind };
            if matches!(kind, Kind::Plain(Type::DateTime)) {
                *kind = Kind::Plain(Type::String);
            }
        }
    }

    /// The id that the next object will get.
    pub(super) fn next_id(&self) -> ObjectId {
        ObjectId(self.0.len())
    }
}

impl Index<ObjectId> for Objects {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.0[id.0]
    }
}

impl IndexMut<ObjectId> for Objects {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.0[id.0]
    }
}
