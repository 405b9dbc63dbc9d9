//! An element as a value: its text, or a record of its attributes (`@name`), its children and its `#text`.
//! Names are local. An element that repeats is a list.

use std::borrow::Cow;

use quick_xml::XmlVersion;
use quick_xml::events::attributes::Attribute;

use super::document::{Document, Tag};

use crate::read::members::Members;
use crate::read::record::Layout;
use crate::read::source::{Each, Kind, Place, Read, Source, Stop, Token, Want};
use crate::read::text::{Text, is_blank, stands_for_none};
use crate::value::Dialect;

const TEXT_KEY: &str = "#text";

pub(in crate::read) fn read(text: &str, layout: Option<Layout>, each: Each<'_>) -> Read<()> {
    let (mut document, root) = Document::open(text)?;
    let read = each(&mut Root { element: Element::open(&mut document, root)?, layout });
    document.close(read)
}

pub(in crate::read) fn is_soap_fault(text: &str) -> Read<bool> {
    let (mut document, envelope) = Document::open(text)?;
    if envelope.name() != "Envelope" {
        return Ok(false);
    }
    let mut next = document.first_child(&envelope, None)?;
    while let Some(part) = next {
        if part.name() == "Body" {
            return Ok(document.first_child(&part, None)?.is_some_and(|content| content.name() == "Fault"));
        }
        document.skip(&part)?;
        next = document.next_child(None)?;
    }
    Ok(false)
}

/// An element that has been read up to its first child or, if it has none, to its end.
struct Element<'d, 'a> {
    document: &'d mut Document<'a>,
    tag: Tag<'a>,
    text: Cow<'a, str>,
    child: Option<Tag<'a>>,
}

/// What an attribute is for.
#[derive(PartialEq, Eq)]
enum Role {
    Namespace,
    /// Such as `xsi:type` and `xml:lang`: it says nothing of what the record is.
    Machinery,
    Data,
}

fn role(attribute: &Attribute<'_>) -> Role {
    let (name, prefix) = attribute.key.decompose();
    match (prefix.map(|prefix| prefix.into_inner()), name.into_inner()) {
        (Some("xmlns"), _) | (None, "xmlns") => Role::Namespace,
        (Some("xsi" | "xml"), _) | (Some(_), "nil" | "type" | "encodingStyle" | "arrayType") => Role::Machinery,
        _ => Role::Data,
    }
}

impl<'d, 'a> Element<'d, 'a> {
    #[inline]
    fn open(document: &'d mut Document<'a>, tag: Tag<'a>) -> Read<Self> {
        let mut text = Cow::Borrowed("");
        let child = document.first_child(&tag, Some(&mut text))?;
        Ok(Self { document, tag, text, child })
    }

    #[inline]
    fn has_attribute(&self, test: impl Fn(&Attribute<'_>) -> bool) -> bool {
        !self.tag.start.attributes_raw().is_empty()
            && self.tag.start.attributes().map_while(Result::ok).any(|attribute| test(&attribute))
    }

    #[inline]
    fn is_nil(&self) -> bool {
        self.child.is_none()
            && self.has_attribute(|attribute| {
                attribute.key.local_name().into_inner() == "nil" && matches!(&*attribute.value, "true" | "1")
            })
    }

    /// SOAP encoding leaves such an element empty, and has its value elsewhere in the document.
    #[inline]
    fn is_reference(&self) -> bool {
        self.text.is_empty()
            && self.has_attribute(|attribute| {
                attribute.key.local_name().into_inner() == "href" && attribute.value.starts_with('#')
            })
    }

    fn has_data_attribute(&self) -> bool {
        self.has_attribute(|attribute| role(attribute) == Role::Data)
    }

    fn attributes(&self, members: &mut Members<'_>) -> Read<()> {
        let mut key = String::new();
        for attribute in self.tag.start.attributes() {
            let attribute = attribute.map_err(|_| self.document.malformed("an attribute is malformed"))?;
            key.clear();
            key.extend(["@", attribute.key.local_name().into_inner()]);
            let index = match role(&attribute) {
                Role::Namespace => None,
                Role::Machinery => members.find_declared(&key),
                Role::Data => members.find(&key),
            };
            if let Some(index) = index {
                let text = attribute.normalized_value(XmlVersion::Implicit1_0);
                let text = text.map_err(|_| self.document.malformed("it has an unknown entity"))?;
                members.fill(index, &mut Text { text: &text, place: self.place() })?;
            }
        }
        Ok(())
    }

    /// Hands over each child, and gathers the text around them. Space that only lays them out is not text.
    #[inline]
    fn children(&mut self, mut each: impl FnMut(&mut Document<'a>, Tag<'a>) -> Read<()>) -> Read<bool> {
        let mut has_text = !is_blank(&self.text);
        let mut next = self.child.take();
        while let Some(child) = next {
            each(self.document, child)?;
            if !has_text {
                self.text = Cow::Borrowed("");
            }
            next = self.document.next_child(Some(&mut self.text))?;
            has_text = has_text || !is_blank(&self.text);
        }
        Ok(has_text)
    }
}

impl Source for Element<'_, '_> {
    fn token(&mut self) -> Read<Token<'_>> {
        if let Some(child) = self.child.take() {
            self.document.skip(&child)?;
            self.document.leave(1)?;
            return Ok(Token::of(Kind::Record));
        }
        if self.is_reference() {
            return Err(Stop::misfit("a value", "a reference to another element", self.place()));
        }
        Ok(if self.is_nil() { Token::of(Kind::Null) } else { Token { kind: Kind::Text, text: &self.text } })
    }

    fn take_null(&mut self, want: Want, dialect: &Dialect) -> Read<bool> {
        Ok(match want {
            // It is the first item of a list whose items can be none.
            Want::Optional => false,
            _ if self.child.is_some() || self.is_reference() => false,
            _ if self.is_nil() => true,
            Want::Structure | Want::Anything => dialect.is_null(&self.text) && !self.has_data_attribute(),
            Want::Text | Want::Plain => stands_for_none(&self.text, want, dialect),
        })
    }

    fn items(&mut self, item: Want, dialect: &Dialect, each: Each<'_>) -> Read<()> {
        let is_empty = self.child.is_none()
            && match item {
                Want::Structure | Want::Anything => is_blank(&self.text) && !self.has_data_attribute(),
                _ => false,
            };
        if is_empty || self.take_null(item, dialect)? { Ok(()) } else { each(self) }
    }

    fn members(&mut self, members: &mut Members<'_>) -> Read<()> {
        if !self.tag.start.attributes_raw().is_empty() {
            if self.is_nil() {
                return Err(Stop::misfit("a record", "null", self.place()));
            }
            self.attributes(members)?;
        }
        let has_text = self.children(|document, child| match members.find(child.name()) {
            Some(index) => members.fill(index, &mut Element::open(document, child)?),
            None => document.skip(&child),
        })?;
        match has_text.then(|| members.find(TEXT_KEY)).flatten() {
            Some(index) => members.fill(index, &mut Text { text: &self.text, place: self.document.place() }),
            None => Ok(()),
        }
    }

    fn place(&self) -> Place {
        self.document.place()
    }

    fn skip(&mut self) -> Read<()> {
        if self.child.is_some() { self.token().map(drop) } else { Ok(()) }
    }

    fn repeats(&self) -> bool {
        true
    }
}

/// The root element. It cannot repeat, so as a list it is its children, unless it is itself the one item.
struct Root<'d, 'a> {
    element: Element<'d, 'a>,
    layout: Option<Layout>,
}

impl Source for Root<'_, '_> {
    fn token(&mut self) -> Read<Token<'_>> {
        self.element.token()
    }

    fn take_null(&mut self, want: Want, dialect: &Dialect) -> Read<bool> {
        self.element.take_null(want, dialect)
    }

    fn items(&mut self, item: Want, dialect: &Dialect, each: Each<'_>) -> Read<()> {
        let name = match &self.element.child {
            None if is_blank(&self.element.text) && !self.element.has_data_attribute() => return Ok(()),
            Some(first) if !self.layout.is_some_and(|layout| layout.shape.has(first.name())) => first.name().to_owned(),
            _ => return self.element.items(item, dialect, each),
        };
        let mut alike = true;
        self.element.children(|document, child| {
            alike &= child.name() == name;
            each(&mut Element::open(document, child)?)
        })?;
        if alike { Ok(()) } else { Err(Stop::misfit("a list", "elements with different names", self.place())) }
    }

    fn members(&mut self, members: &mut Members<'_>) -> Read<()> {
        self.element.members(members)
    }

    fn place(&self) -> Place {
        self.element.place()
    }

    fn repeats(&self) -> bool {
        true
    }
}
