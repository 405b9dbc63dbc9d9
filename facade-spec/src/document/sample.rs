//! Saved replies in JSON, XML or CSV, as one kind of tree, with the keys by which a spec reads them.

use std::path::Path;

use indexmap::IndexMap;

use super::Result;
use super::xml::{self, Element};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::Files;
use crate::ir::Format;
use crate::source::{FileId, Sources, Span, Text};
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
            Some('<') => {
                let root = xml::parse(text, file)?;
                if root.name.eq_ignore_ascii_case("html") {
                    return Err(refuse(0, "the sample is a web page, such as a login form, and not data".into()));
                }
                (Format::Xml, None, element(&root))
            }
            Some(first) if first == '`' || path.extension().is_some_and(|kind| kind == "json" || kind == "xml") => {
                return Err(refuse(0, "the sample has other text before its data".into()));
            }
            Some(_) => {
                let (delimiter, rows) = table(text, file).map_err(|why| refuse(0, why))?;
                (Format::Csv, Some(delimiter), rows)
            }
        };
        Ok(Self { format, delimiter, root })
    }
}

/// Text that is a number or a boolean if it is spelled as one, and null if it is blank.
fn cell(text: &str, span: Span) -> Node {
    let text = text.trim();
    let plain = matches!(text, "" | "true" | "false") || text.parse::<serde_json::Number>().is_ok();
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

/// The delimiter that gives the most cells in rows of one width, and the rows below the header.
fn table(text: &str, file: FileId) -> std::result::Result<(u8, Node), String> {
    const LOOKED_AT: usize = 50;
    let rows = |delimiter| {
        let reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let is_data = |row: &csv::StringRecord| row.iter().any(|cell| !cell.trim().is_empty());
        reader.into_records().flatten().filter(is_data).skip_while(|row| row[0].starts_with("sep="))
    };
    let filled = |row: &csv::StringRecord| row.iter().filter(|cell| !cell.trim().is_empty()).count();
    // The header is the first of the fullest rows: a title above it fills fewer cells.
    let header = |delimiter| {
        let first: Vec<_> = rows(delimiter).take(LOOKED_AT).collect();
        let widest = first.iter().map(filled).max()?;
        let at = first.iter().position(|row| filled(row) == widest)?;
        let alike = first[at..].iter().filter(|row| row.len() == first[at].len()).count();
        Some((((widest > 1).then_some(alike), widest), at, first[at].clone(), delimiter))
    };
    let (_, at, names, delimiter) =
        b"|\t;,".iter().copied().filter_map(header).max_by_key(|found| found.0).ok_or("the sample has no rows")?;
    let span = |row: &csv::StringRecord| {
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let start = start + text[start..].len() - text[start..].trim_start().len();
        Span::new(file, start..start + row[0].len())
    };
    let columns: Vec<_> = names.iter().map(|name| Text::new(name.trim(), span(&names))).collect();
    let mut seen = std::collections::HashSet::new();
    if let Some(twice) = columns.iter().find(|name| !name.is_empty() && !seen.insert(name.to_lowercase())) {
        return Err(format!("the sample's header has the column `{twice}` twice"));
    }
    let record = |row: csv::StringRecord| {
        let cells = columns.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let cells = cells.map(|(at, name)| (name.clone(), cell(row.get(at).unwrap_or_default(), span(&row))));
        Node { span: span(&row), value: Value::Map(cells.collect()) }
    };
    let records: Vec<_> = rows(delimiter).skip(at + 1).map(record).collect();
    if records.is_empty() {
        return Err("the sample is not JSON or XML, and as CSV it has no row below its header".into());
    }
    Ok((delimiter, Node { span: span(&names), value: Value::List(records.into()) }))
}
