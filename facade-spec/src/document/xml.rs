//! XML files as trees: WSDLs, their schemas, and samples. No entity is expanded but the five of XML itself.

use std::path::Path;
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::XmlVersion;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use super::{LARGEST_FILE, Result};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::Files;
use crate::source::{FileId, Sources, Span, Text};

const DEEPEST: usize = 128;

#[derive(Debug)]
pub struct Element {
    /// The local name.
    pub name: Text,
    pub namespace: String,
    /// By their names as written, without the declarations of namespaces.
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Rc<Element>>,
    pub text: String,
    scope: Rc<Scope>,
}

/// Prefixes and their namespaces.
#[derive(Debug, Default)]
struct Scope {
    declared: Vec<(String, String)>,
    outer: Option<Rc<Scope>>,
}

impl Scope {
    fn expand<'a>(&'a self, qualified: &'a str) -> (&'a str, &'a str) {
        let (prefix, local) = qualified.trim().split_once(':').unwrap_or(("", qualified.trim()));
        let scopes = std::iter::successors(Some(self), |scope| scope.outer.as_deref());
        let found = scopes.flat_map(|scope| &scope.declared).find(|(known, _)| known == prefix);
        (found.map_or("", |(_, namespace)| namespace), local)
    }
}

impl Element {
    pub fn is(&self, name: &str) -> bool {
        self.name.as_str() == name
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// An attribute's value, placed at the element.
    pub fn located(&self, attribute: &str) -> Option<Text> {
        self.attribute(attribute).map(|value| Text::new(value, self.name.span))
    }

    /// The namespace and the local name that an attribute such as `type="tns:Order"` refers to.
    pub fn reference(&self, attribute: &str) -> Option<(&str, &str)> {
        self.attribute(attribute).map(|qualified| self.scope.expand(qualified))
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Rc<Element>> {
        self.children.iter().filter(move |child| child.is(name))
    }

    pub fn first(&self, name: &str) -> Option<&Rc<Element>> {
        self.children.iter().find(|child| child.is(name))
    }
}

/// Reads a file as a reply would be read: in the charset of its BOM, or of its XML declaration, or else `charset`.
pub fn read_text(
    files: &dyn Files,
    sources: &mut Sources,
    path: &Path,
    charset: Option<&str>,
    named_at: Option<Span>,
) -> Result<FileId> {
    let refuse = |code, why: String| Diagnostic::new(code, named_at, format!("cannot read {}: {why}", path.display()));
    let bytes = files.read(path, LARGEST_FILE).map_err(|error| refuse(Code::UnreadableFile, error.to_string()))?;
    if bytes.len() > LARGEST_FILE {
        return Err(refuse(Code::OverLimit, format!("it is larger than {} MiB", LARGEST_FILE >> 20)));
    }
    let declared = match quick_xml::Reader::from_reader(&bytes[..]).read_event() {
        Ok(Event::Decl(head)) => head.encoding().and_then(|label| Encoding::for_label(label.ok()?.as_bytes())),
        _ => None,
    };
    let named = declared.or_else(|| Encoding::for_label(charset?.as_bytes()));
    let (text, encoding, malformed) = named.map_or(UTF_8, Encoding::output_encoding).decode(&bytes);
    if malformed {
        return Err(refuse(Code::UnreadableFile, format!("it is not {} text", encoding.name()))
            .hint("save it as UTF-8, or name its charset in the upstream's `dialect`"));
    }
    Ok(sources.add(path, &*text))
}

/// The root element of a text, whose spans are to be in `file`.
pub fn parse(text: &str, file: FileId) -> Result<Rc<Element>> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Element> = Vec::new();
    loop {
        let at = reader.buffer_position() as usize;
        let refuse = |why: &dyn std::fmt::Display| {
            Diagnostic::new(
                Code::BadDocument,
                Span::new(file, at..at + 1),
                format!("this is not well-formed XML: {why}"),
            )
        };
        let more = match reader.read_event().map_err(|error| refuse(&error))? {
            Event::Start(_) if open.len() >= DEEPEST => {
                let message = format!("the file is nested more than {DEEPEST} levels deep");
                return Err(Diagnostic::new(Code::OverLimit, Span::new(file, at..at + 1), message));
            }
            Event::Start(start) => {
                let scope = open.last().map(|parent| parent.scope.clone()).unwrap_or_default();
                let span = Span::new(file, at + 1..at + 1 + start.name().0.len());
                open.push(element(&start, scope, span).map_err(|error| refuse(&error))?);
                continue;
            }
            Event::End(_) => {
                let ended = Rc::new(open.pop().ok_or_else(|| refuse(&"an end has no start"))?);
                let Some(parent) = open.last_mut() else { return Ok(ended) };
                parent.children.push(ended);
                continue;
            }
            Event::Text(text) => text.xml10_content(),
            Event::CData(text) => text.xml10_content(),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(|error| refuse(&error))? {
                Some(character) => character.to_string().into(),
                None => resolve_xml_entity(&entity.xml10_content())
                    .ok_or_else(|| refuse(&"entities of its own are not expanded"))?
                    .into(),
            },
            Event::Eof => return Err(refuse(&"it is cut short")),
            _ => continue,
        };
        if let Some(parent) = open.last_mut() {
            parent.text += &more;
        }
    }
}

fn element(start: &BytesStart, outer: Rc<Scope>, span: Span) -> quick_xml::Result<Element> {
    let (mut declared, mut attributes) = (Vec::new(), Vec::new());
    for attribute in start.attributes() {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned();
        match attribute.key.0.split_once(':').unwrap_or((attribute.key.0, "")) {
            ("xmlns", prefix) => declared.push((prefix.to_owned(), value)),
            _ => attributes.push((attribute.key.0.to_owned(), value)),
        }
    }
    let scope = if declared.is_empty() { outer } else { Rc::new(Scope { declared, outer: Some(outer) }) };
    let (namespace, name) = scope.expand(start.name().0);
    let (namespace, name) = (namespace.to_owned(), Text::new(name, span));
    Ok(Element { name, namespace, attributes, children: Vec::new(), text: String::new(), scope })
}
