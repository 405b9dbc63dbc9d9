//! What each tool takes from the API documents, so that two checks of one spec can be compared.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Kind, Property, Route, Sent};
use crate::diagnostic::Diagnostic;
use crate::source::{Span, Text};
use crate::types::{Declared, Field, LegacyCode, RecordId, Type, Types};

#[derive(Default)]
pub struct Uses {
    /// By the tool's name.
    pub tools: IndexMap<String, ToolUses>,
    /// What the check of the upstreams found.
    pub outside_tools: Vec<Diagnostic>,
    /// Of what is being checked now.
    current: ToolUses,
    /// By the place of a call's path.
    pub operations: HashMap<Span, Route>,
    /// What a document says of a reply whose type the call gives itself, by the place of the call's path.
    pub overridden: HashMap<Span, Declared>,
}

#[derive(Default)]
pub struct ToolUses {
    /// By their places in the spec.
    pub members: IndexMap<Span, Use>,
    pub sent: IndexMap<Span, Sent>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A field that the spec reads, or a key that it sends.
pub struct Use {
    pub name: Text,
    /// The record of a field that is read.
    pub record: Option<RecordId>,
    /// All that the document has in that place.
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: Text,
    /// Its type, with any record as `object`.
    pub kind: String,
    pub may_be_none: bool,
    pub description: String,
    pub codes: Vec<LegacyCode>,
}

impl Uses {
    pub fn add(&mut self, found: Use) {
        // Of the alternatives that a value is tried against, the one that has the key counts.
        if self.current.members.get(&found.name.span).is_none_or(|known| known.member().is_none()) {
            self.current.members.insert(found.name.span, found);
        }
    }

    pub fn send(&mut self, value: Span, sent: Sent) {
        self.current.sent.insert(value, sent);
    }

    /// Files what has been added since the last tool under this one, with what its check found.
    pub fn end_tool(&mut self, name: &str, diagnostics: &[Diagnostic]) {
        let used = std::mem::take(&mut self.current);
        self.tools.insert(name.to_owned(), ToolUses { diagnostics: diagnostics.to_vec(), ..used });
    }
}

impl Use {
    pub fn member(&self) -> Option<&Member> {
        self.members.iter().find(|member| member.name.text == self.name.text)
    }
}

impl Member {
    /// One of which only the name is known.
    pub fn named(name: &Text) -> Self {
        Self {
            name: name.clone(),
            kind: String::new(),
            may_be_none: false,
            description: String::new(),
            codes: Vec::new(),
        }
    }

    pub fn of_field(types: &Types, field: &Field) -> Self {
        let Declared { ty, description, codes, item, .. } = &field.declared;
        Self {
            name: field.name.clone(),
            kind: Self::kind_of(types, ty.present()),
            may_be_none: ty.is_optional(),
            description: description.clone().unwrap_or_default(),
            codes: item.as_ref().map_or(codes, |item| &item.codes).clone(),
        }
    }

    pub fn of_property(property: &Property) -> Self {
        let Property { name, schema, .. } = property;
        Self {
            name: name.clone(),
            kind: schema.describe(),
            may_be_none: false,
            description: schema.description.as_deref().unwrap_or_default().to_owned(),
            codes: if let Kind::List(item) = &schema.kind { &item.codes } else { &schema.codes }.clone(),
        }
    }

    pub fn kind_of(types: &Types, ty: &Type) -> String {
        match ty {
            Type::Record(_) => "object".into(),
            Type::List(item) => format!("list<{}>", Self::kind_of(types, item)),
            Type::Map(item) => format!("map<{}>", Self::kind_of(types, item)),
            Type::Optional(inner) => format!("{}?", Self::kind_of(types, inner)),
            plain => types.show(plain),
        }
    }
}
