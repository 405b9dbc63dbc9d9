//! XML Schema, as far as it says which elements a message has.

use std::collections::HashMap;
use std::rc::Rc;

use super::xml::Element;
use super::{Kind, Object, ObjectId, Objects, Property, Result, Schema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{Span, Text};
use crate::types::{LegacyCode, Type};

const XSD: &str = "http://www.w3.org/2001/XMLSchema";
const LONGEST_CHAIN: usize = 64;
const MOST_PARTS: usize = 2_000_000;

/// An element of a WSDL or a schema, with what its file says of all that is declared there.
#[derive(Clone)]
pub(super) struct Declaration {
    pub element: Rc<Element>,
    pub target: Rc<str>,
    /// `elementFormDefault="qualified"`
    pub qualified: bool,
}

impl Declaration {
    fn inner(&self, element: &Rc<Element>) -> Self {
        Self { element: element.clone(), ..self.clone() }
    }

    fn first(&self, name: &str) -> Option<Self> {
        self.element.first(name).map(|element| self.inner(element))
    }
}

/// The named parts of a WSDL and its schemas.
#[derive(Default)]
pub(super) struct Declarations {
    by_name: HashMap<String, Vec<Declaration>>,
    /// Imports that could not be read. They matter only if a name is then missing.
    pub unread: Vec<Diagnostic>,
}

impl Declarations {
    pub fn add(&mut self, declaration: Declaration) {
        if let Some(name) = declaration.element.attribute("name") {
            self.by_name.entry(name.to_owned()).or_default().push(declaration);
        }
    }

    /// The declaration, of one of `kinds`, that an attribute of `from` names.
    pub fn find(&self, kinds: &[&str], from: &Element, attribute: &str) -> Result<Declaration> {
        let (namespace, name) = from.reference(attribute).unwrap_or_default();
        let named = self.by_name.get(name).into_iter().flatten().filter(|found| kinds.contains(&&*found.element.name));
        // An included schema with no namespace of its own takes that of its includer.
        let mut fitting = named.filter(|found| *found.target == *namespace || namespace.is_empty());
        fitting.next().cloned().ok_or_else(|| {
            let missing =
                Diagnostic::new(Code::BadDocument, from.name.span, format!("no {} is named `{name}`", kinds[0]));
            match self.unread.first() {
                Some(unread) => unread.clone().related(from.name.span, format!("`{name}` may be declared in it")),
                None => missing,
            }
        })
    }
}

pub(super) struct Xsd<'a> {
    declarations: &'a Declarations,
    objects: &'a mut Objects,
    known: HashMap<Span, ObjectId>,
    unfilled: Vec<(ObjectId, Declaration)>,
    parts: usize,
}

/// How often something may stand, given the groups around it.
#[derive(Clone, Copy, Default)]
struct Occurs {
    optional: bool,
    repeated: bool,
    depth: usize,
}

impl Occurs {
    fn inside(self, element: &Element) -> Result<Self> {
        if self.depth > LONGEST_CHAIN {
            return Err(Diagnostic::new(Code::BadDocument, element.name.span, "this type or group is made of itself"));
        }
        Ok(Self {
            optional: self.optional || element.attribute("minOccurs") == Some("0"),
            repeated: self.repeated || element.attribute("maxOccurs").is_some_and(|most| !matches!(most, "0" | "1")),
            depth: self.depth + 1,
        })
    }
}

impl<'a> Xsd<'a> {
    pub fn new(declarations: &'a Declarations, objects: &'a mut Objects) -> Self {
        Self { declarations, objects, known: HashMap::new(), unfilled: Vec::new(), parts: 0 }
    }

    /// A top-level element, with all that is inside it.
    pub fn root(&mut self, element: &Declaration) -> Result<Property> {
        let property = self.property(element, true, Occurs::default())?;
        while let Some((id, complex)) = self.unfilled.pop() {
            self.content(id, &complex, Occurs::default())?;
        }
        Ok(property)
    }

    /// An element or an attribute.
    fn property(&mut self, used: &Declaration, global: bool, around: Occurs) -> Result<Property> {
        let occurs = around.inside(&used.element)?;
        let referred = used.element.attribute("ref").is_some();
        let declared =
            &if referred { self.declarations.find(&[&used.element.name], &used.element, "ref")? } else { used.clone() };
        let element = &declared.element;
        let name = element.located("name").unwrap_or_else(|| element.name.clone());
        let mut schema = match declared.first("complexType").or(declared.first("simpleType")) {
            Some(inline) => self.declared_type(&inline, &name, occurs)?,
            None if element.attribute("type").is_some() => self.named_type(element, "type", occurs)?,
            None => Schema::new(Kind::Plain(Type::String), name.span),
        };
        schema.nullable = matches!(element.attribute("nillable"), Some("true" | "1"));
        let description = documentation(&used.element).or(documentation(element)).or(schema.description.take());
        if occurs.repeated {
            // Libraries mark each record of a list as nillable, which would make all of its outputs nullable.
            schema.nullable &= matches!(schema.kind, Kind::Plain(_));
            schema = Schema::new(Kind::List(Box::new(schema)), name.span);
        }
        schema.description = description;
        schema.xml.attribute = element.is("attribute");
        let qualified =
            element.attribute("form").map_or(declared.qualified && !schema.xml.attribute, |form| form == "qualified");
        schema.xml.namespace = (global || referred || qualified).then(|| Text::new(&*declared.target, name.span));
        let required =
            if schema.xml.attribute { used.element.attribute("use") == Some("required") } else { !occurs.optional };
        Ok(Property { name, required, schema })
    }

    fn named_type(&mut self, from: &Element, attribute: &str, occurs: Occurs) -> Result<Schema> {
        if let Some((XSD, name)) = from.reference(attribute) {
            let format = match name {
                "long" | "unsignedLong" => Some("int64"),
                "base64Binary" | "hexBinary" => Some("byte"),
                _ => None,
            };
            let format = format.map(|format| Text::new(format, from.name.span));
            return Ok(Schema { format, ..Schema::new(built_in(name), from.name.span) });
        }
        let declared = self.declarations.find(&["complexType", "simpleType"], from, attribute)?;
        self.declared_type(&declared, declared.element.attribute("name").unwrap_or_default(), occurs.inside(from)?)
    }

    fn declared_type(&mut self, declared: &Declaration, name: &str, occurs: Occurs) -> Result<Schema> {
        let element = &declared.element;
        let mut schema = Schema::new(Kind::Plain(Type::String), element.name.span);
        if element.is("complexType") {
            schema.kind = Kind::Object(*self.known.entry(element.name.span).or_insert_with(|| {
                let id = self.objects.add(Object { name: name.to_owned(), ..Object::default() });
                self.unfilled.push((id, declared.clone()));
                id
            }));
        } else if let Some(narrowed) = element.first("restriction").filter(|found| found.attribute("base").is_some()) {
            schema = self.named_type(narrowed, "base", occurs)?;
            let facet = |name| narrowed.first(name)?.located("value");
            (schema.minimum, schema.maximum) = (facet("minInclusive"), facet("maxInclusive"));
            schema.max_length = facet("maxLength");
            let listed = narrowed.all("enumeration").filter_map(|code| code.attribute("value"));
            let codes: Vec<_> = listed.map(|code| LegacyCode::Text(code.into())).collect();
            if !codes.is_empty() {
                schema.codes = codes;
            }
        }
        schema.description = documentation(element).or(schema.description);
        Ok(schema)
    }

    /// Adds to an object all that stands inside a type, a group or a derivation.
    fn content(&mut self, id: ObjectId, parent: &Declaration, around: Occurs) -> Result<()> {
        for element in &parent.element.children {
            self.parts += 1;
            if self.parts > MOST_PARTS {
                let message = format!("the message's types come to more than {MOST_PARTS} parts");
                return Err(Diagnostic::new(Code::OverLimit, element.name.span, message));
            }
            let (child, occurs) = (parent.inner(element), around.inside(element)?);
            match &*element.name {
                // Such as `xml:lang`, whose schema no service ships.
                "attribute" if element.attribute("ref").is_some_and(|name| name.starts_with("xml:")) => {}
                // .NET sends a DataSet's own schema before its rows.
                "element" if element.reference("ref") == Some((XSD, "schema")) => {}
                "element" | "attribute" => {
                    let around = if element.is("element") { around } else { Occurs::default() };
                    let property = self.property(&child, false, around)?;
                    self.add(id, property);
                }
                "any" => self.objects[id].others = Some(Schema::default()),
                "choice" => self.content(id, &child, Occurs { optional: true, ..occurs })?,
                "group" | "attributeGroup" => {
                    self.content(id, &self.declarations.find(&[&element.name], element, "ref")?, occurs)?
                }
                "extension" | "restriction" => {
                    self.base(id, element, parent.element.is("simpleContent"), occurs)?;
                    self.content(id, &child, occurs)?;
                }
                "sequence" | "all" | "complexContent" | "simpleContent" => self.content(id, &child, occurs)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn base(&mut self, id: ObjectId, derivation: &Element, simple: bool, occurs: Occurs) -> Result<()> {
        // A restriction of complex content names again all that it keeps.
        if !simple && (derivation.is("restriction") || matches!(derivation.reference("base"), Some((XSD, _)))) {
            return Ok(());
        }
        if let Ok(base) = self.declarations.find(&["complexType"], derivation, "base") {
            return self.content(id, &base, occurs);
        }
        let schema = self.named_type(derivation, "base", occurs)?;
        self.add(id, Property { name: Text::new("#text", derivation.name.span), required: false, schema });
        Ok(())
    }

    /// The branches of a choice may name an element again.
    fn add(&mut self, id: ObjectId, property: Property) {
        let same = |known: &Property| {
            known.name.text == property.name.text && known.schema.xml.attribute == property.schema.xml.attribute
        };
        if !self.objects[id].properties.iter().any(same) {
            self.objects[id].properties.push(property);
        }
    }
}

fn built_in(name: &str) -> Kind {
    Kind::Plain(match name {
        "anyType" => return Kind::Any,
        "boolean" => Type::Boolean,
        "decimal" => Type::Decimal,
        "float" | "double" => Type::Number,
        "date" => Type::Date,
        "dateTime" | "dateTimeStamp" => Type::DateTime,
        "int" | "long" | "short" | "byte" | "integer" => Type::Integer,
        _ if name.ends_with("Integer") || name.starts_with("unsigned") => Type::Integer,
        _ => Type::String,
    })
}

pub(super) fn documentation(element: &Element) -> Option<Text> {
    let note = element.first("annotation").map_or(element, |annotation| annotation).first("documentation")?;
    Some(Text::new(note.text.trim(), note.name.span)).filter(|text| !text.is_empty())
}
