//! Saved replies in JSON, XML or CSV, as one kind of tree, with the keys by which a spec reads them.

use std::path::Path;

use indexmap::IndexMap;

use super::Result;
use super::table;
use super::xml::{self, Element};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::Files;
use crate::ir::Format;
use crate::source::{Sources, Span, Text};
use crate::types::Dialect;
use crate::yaml::{self, Limits, Node, Value};

const LIMITS: Limits = Limits { depth: 128, nodes: 20_000_000, text_bytes: super::LARGEST_FILE };

pub struct Sample {
    pub format: Format,
    /// Of CSV.
    pub delimiter: Option<u8>,
    pub root: Node,
}

impl Sample {
    /// Reads a file in the format that its first character shows.
    pub fn read(files: &dyn Files, sources: &mut Sources, path: &Path, dialect: &Dialect) -> Result<Self> {
        let file = xml::read_text(files, sources, path, dialect.charset.as_deref(), None)?;
        let text = &*sources[file].text;
        let refuse =
            |at: usize, message: String| Diagnostic::new(Code::BadDocument, Span::new(file, at..at + 1), message);
        let (format, delimiter, root) = match text.trim_start().chars().next() {
            None => return Err(refuse(0, "the sample is empty".into())),
            Some('{' | '[') => {
                serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|error| {
                    let line = sources[file].line_starts().get(error.line().saturating_sub(1)).copied().unwrap_or(0);
                    refuse(line + error.column().saturating_sub(1), format!("the sample is not JSON: {error}"))
                })?;
                (Format::Json, None, yaml::parse(sources, file, LIMITS, &mut Vec::new())?)
            }
            Some('<') if is_web_page(text) => {
                return Err(refuse(0, "the sample is a web page, such as a login form, and not data".into()));
            }
            Some('<') => (Format::Xml, None, element(&*xml::parse(text, file)?)),
            Some(first) if first == '`' || path.extension().is_some_and(|kind| kind == "json" || kind == "xml") => {
                return Err(refuse(0, "the sample has other text before its data".into()));
            }
            Some(_) => {
                let (delimiter, rows) = table::read(text, file)?;
                (Format::Csv, Some(delimiter), rows)
            }
        };
        Ok(Self { format, delimiter, root })
    }
}

/// Whether a sample's value is null, as JSON or as the dialect spells it.
pub fn is_none(value: &Node, dialect: &Dialect) -> bool {
    value.is_null() || dialect.nulls.iter().flatten().any(|null| value.as_str() == Some(null))
}

/// The items of those values that are lists, and the others themselves: one item reads as a list of one.
pub fn one_by_one<'a>(values: &[&'a Node]) -> Vec<&'a Node> {
    values.iter().flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(*value))).collect()
}

/// By its first element, since few pages are well-formed XML.
fn is_web_page(text: &str) -> bool {
    let first = text.split('<').skip(1).find(|tag| !tag.starts_with(['?', '!'])).unwrap_or_default();
    first.split(|c: char| c == '>' || c.is_whitespace()).next().is_some_and(|name| name.eq_ignore_ascii_case("html"))
}

/// Text that is a number or a boolean if it is spelled as one, and null if it is blank.
pub(super) fn cell(text: &str, span: Span) -> Node {
    let text = text.trim();
    let plain =
        matches!(&*text.to_ascii_lowercase(), "" | "true" | "false") || text.parse::<serde_json::Number>().is_ok();
    Node { span, value: Value::Scalar { text: text.into(), plain } }
}

fn element(element: &Element) -> Node {
    let span = element.name.span;
    let mut members: IndexMap<String, Vec<Node>> = IndexMap::new();
    for (name, value) in &element.attributes {
        match name.split_once(':') {
            Some((_, "nil")) if matches!(value.as_str(), "true" | "1") => return cell("", span),
            // These speak of the document, and not of its data.
            Some((_, "nil" | "type" | "schemaLocation" | "noNamespaceSchemaLocation" | "encodingStyle")) => {}
            parts => members
                .entry(format!("@{}", parts.map_or(&**name, |parts| parts.1)))
                .or_default()
                .push(cell(value, span)),
        }
    }
    for child in &element.children {
        members.entry(child.name.to_string()).or_default().push(self::element(child));
    }
    if members.is_empty() {
        return cell(&element.text, span);
    }
    if !element.text.trim().is_empty() {
        members.insert("#text".into(), vec![cell(&element.text, span)]);
    }
    let entry = |(name, mut nodes): (String, Vec<Node>)| {
        let span = nodes[0].span;
        let node = if nodes.len() == 1 { nodes.remove(0) } else { Node { span, value: Value::List(nodes.into()) } };
        (Text::new(name, span), node)
    };
    Node { span, value: Value::Map(members.into_iter().map(entry).collect()) }
}
