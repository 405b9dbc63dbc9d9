//! YAML, and so JSON, as a tree in which every key and value knows its place and keeps its spelling.
//!
//! The tree is built from serde-saphyr's events and not through serde, which stops at the first error, and
//! cannot tell `010` from `10` in a value of open type.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Sources, Span, Text};

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub value: Value,
}

/// Cheap to clone: an alias shares its anchor's value.
#[derive(Clone, Debug)]
pub enum Value {
    /// `plain` is false for quoted and block text, which is never null, a number or a boolean.
    Scalar {
        text: Arc<str>,
        plain: bool,
    },
    List(Arc<[Node]>),
    /// With `<<` merged in.
    Map(Arc<[(Text, Node)]>),
}

impl Node {
    /// Any scalar but null, as it is spelled.
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// [`Self::as_str`], with its place.
    pub fn as_text(&self) -> Option<Text> {
        match &self.value {
            Value::Scalar { text, .. } if !self.is_null() => Some(Text::new(text.clone(), self.span)),
            _ => None,
        }
    }

    fn plain(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, plain: true } => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.plain()? {
            "true" | "True" | "TRUE" => Some(true),
            "false" | "False" | "FALSE" => Some(false),
            _ => None,
        }
    }

    /// The spelling of an unquoted scalar that JSON would take as a number: `1.10`, but not `010`.
    pub fn as_number(&self) -> Option<&str> {
        self.plain().filter(|text| text.parse::<serde_json::Number>().is_ok())
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[(Text, Node)]> {
        match &self.value {
            Value::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.iter().find(|(name, _)| name.as_str() == key).map(|(_, value)| value)
    }

    /// The number of keys and values in it, counting each use of an alias.
    pub fn size(&self) -> usize {
        1 + match &self.value {
            Value::Scalar { .. } => 0,
            Value::List(items) => items.iter().map(Self::size).sum(),
            Value::Map(entries) => entries.iter().map(|(_, value)| 1 + value.size()).sum(),
        }
    }

    /// What it is, for a message.
    pub fn describe(&self) -> String {
        match (&self.value, self.as_str()) {
            (Value::List(_), _) => "a list".into(),
            (Value::Map(_), _) => "a mapping".into(),
            (_, None) => "nothing".into(),
            (_, Some(text)) => format!("`{}`", &text[..text.floor_char_boundary(60)]),
        }
    }
}

/// What a file may hold, with its aliases expanded.
#[derive(Clone, Copy)]
pub struct Limits {
    pub depth: usize,
    pub nodes: usize,
    pub text_bytes: usize,
}

impl Limits {
    pub const SPEC: Self = Self { depth: 64, nodes: 1_000_000, text_bytes: 64 << 20 };
}

const QUOTING: &str = "put double quotes around an expression or a template that starts with a quote or a bracket, \
    that holds `: `, or that has a comma or a brace inside `{ }`";

/// Parses one file. Faults that leave a tree, such as a repeated key (the first stands), go to `flaws`.
pub fn parse(sources: &Sources, file: FileId, limits: Limits, flaws: &mut Vec<Diagnostic>) -> Result<Node, Diagnostic> {
    let text = &*sources[file].text;
    let mut builder =
        Builder { limits, flaws, open: Vec::new(), anchors: HashMap::new(), total: Size::default(), root: None };
    for event in Parser::new_from_str(text) {
        let (event, place) = event.map_err(|error| {
            let at = text.char_indices().nth(error.marker().index()).map_or(text.len(), |(at, _)| at);
            let fault = Diagnostic::new(Code::BadYaml, Span::new(file, at..at + 1), error.info());
            let above = |lines| text.lines().nth(error.marker().line().saturating_sub(lines)).unwrap_or_default();
            let line = above(1);
            if [line, above(2)].iter().any(|line| line.starts_with('\u{a0}') || line.contains(":\u{a0}")) {
                return fault.hint("this line or the one above has a no-break space where YAML needs a plain one");
            }
            if line.contains(['\'', '|']) || line.contains("{{") { fault.hint(QUOTING) } else { fault }
        })?;
        builder.take(event, Span::new(file, place.byte_range().unwrap_or_default()))?;
    }
    let empty = || Node { span: Span::new(file, 0..0), value: Value::Scalar { text: "".into(), plain: true } };
    Ok(builder.root.unwrap_or_else(empty))
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    text_bytes: usize,
    depth: usize,
}

/// A list or a mapping whose end has not come yet.
struct Open {
    span: Span,
    anchor: usize,
    children: Vec<Node>,
    before: Size,
    depth: usize,
}

struct Builder<'a> {
    limits: Limits,
    flaws: &'a mut Vec<Diagnostic>,
    open: Vec<Open>,
    anchors: HashMap<usize, (Node, Size)>,
    total: Size,
    root: Option<Node>,
}

impl Builder<'_> {
    fn take(&mut self, event: Event<'_>, span: Span) -> Result<(), Diagnostic> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                if tag.as_ref().is_some_and(|tag| tag.is_custom()) {
                    let flaw = Diagnostic::new(Code::BadYaml, span, "YAML tags have no meaning here");
                    self.flaws.push(flaw.hint("quote text that starts with `!`"));
                }
                let plain = matches!(style, ScalarStyle::Plain { .. })
                    && !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let size = Size { nodes: 1, text_bytes: value.len(), depth: 0 };
                self.count(size, span)?;
                self.close(Node { span, value: Value::Scalar { text: (*value).into(), plain } }, anchor_id, size)
            }
            Event::Alias { anchor_id, .. } => {
                let inside = || Diagnostic::new(Code::BadYaml, span, "this alias stands inside its own anchor");
                let (node, size) = self.anchors.get(&anchor_id).cloned().ok_or_else(inside)?;
                self.count(size, span)?;
                self.close(node, 0, size)
            }
            Event::SequenceStart { anchor_id: anchor, .. } | Event::MappingStart { anchor_id: anchor, .. } => {
                self.open.push(Open { span, anchor, children: Vec::new(), before: self.total, depth: 0 });
                self.count(Size { nodes: 1, ..Size::default() }, span)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { span: start, anchor, children, before, depth }) = self.open.pop() else {
                    return Ok(());
                };
                // A block ends where the next thing starts, with no text of its own.
                let last = children.iter().rev().map(|child| child.span).find(|child| child.start >= start.start);
                let span = start.to(if span.start < span.end { span } else { last.unwrap_or(start) });
                let value = if matches!(event, Event::MappingEnd { .. }) {
                    self.mapping(children)
                } else {
                    Value::List(children.into())
                };
                let (nodes, text_bytes) = (self.total.nodes - before.nodes, self.total.text_bytes - before.text_bytes);
                self.close(Node { span, value }, anchor, Size { nodes, text_bytes, depth: depth + 1 })
            }
            _ => Ok(()),
        }
    }

    fn count(&mut self, size: Size, span: Span) -> Result<(), Diagnostic> {
        self.total.nodes += size.nodes;
        self.total.text_bytes += size.text_bytes;
        let Limits { depth, nodes, text_bytes } = self.limits;
        let passed = if self.open.len() + size.depth > depth {
            format!("is nested more than {depth} levels deep")
        } else if self.total.nodes > nodes {
            format!("has more than {nodes} keys and values, counting each use of an alias")
        } else if self.total.text_bytes > text_bytes {
            format!("has more than {} MiB of text, counting each use of an alias", text_bytes >> 20)
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(Code::OverLimit, span, format!("the file {passed}")))
    }

    fn close(&mut self, node: Node, anchor: usize, size: Size) -> Result<(), Diagnostic> {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.depth = parent.depth.max(size.depth);
                parent.children.push(node);
            }
            None if node.is_null() => {}
            None if self.root.is_none() => self.root = Some(node),
            None => return Err(Diagnostic::new(Code::BadYaml, node.span, "the file holds a second YAML document")),
        }
        Ok(())
    }

    fn mapping(&mut self, children: Vec<Node>) -> Value {
        let mut entries = Vec::with_capacity(children.len() / 2);
        let mut merges = Vec::new();
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            match key.value {
                Value::Scalar { text, plain: true } if &*text == "<<" => merges.push((entries.len(), value)),
                Value::Scalar { text, .. } => entries.push((Text::new(text, key.span), value)),
                _ => self.flaws.push(
                    Diagnostic::new(
                        Code::BadYaml,
                        key.span,
                        format!("a key must be text, but this is {}", key.describe()),
                    )
                    .hint("YAML reads a value that starts with `{{` as a mapping: put the template in quotes"),
                ),
            }
        }
        self.drop_repeats(&mut entries);
        if !merges.is_empty() {
            self.merge(&mut entries, &merges);
        }
        Value::Map(entries.into())
    }

    fn drop_repeats(&mut self, entries: &mut Vec<(Text, Node)>) {
        // Most mappings are short, and comparing their keys costs less than hashing them.
        let distinct = |at: usize| entries[..at].iter().all(|(earlier, _)| earlier.text != entries[at].0.text);
        if entries.len() <= 12 && (1..entries.len()).all(distinct) {
            return;
        }
        let mut seen = HashMap::with_capacity(entries.len());
        entries.retain(|(key, _)| {
            let Some(&first) = seen.get(&key.text) else { return seen.insert(key.text.clone(), key.span).is_none() };
            let flaw = Diagnostic::new(Code::RepeatedName, key.span, format!("the key `{key}` is given twice"));
            self.flaws.push(flaw.related(first, "first given here"));
            false
        });
    }

    /// Merged entries stand where their `<<` does, since the order of calls and outputs has a meaning.
    fn merge(&mut self, entries: &mut Vec<(Text, Node)>, merges: &[(usize, Node)]) {
        let mut taken: HashSet<_> = entries.iter().map(|(key, _)| key.text.clone()).collect();
        let mut added = 0;
        for (position, merged) in merges {
            for source in merged.as_list().unwrap_or(std::slice::from_ref(merged)) {
                let Some(more) = source.as_map() else {
                    self.flaws.push(Diagnostic::new(Code::BadYaml, source.span, "`<<` merges mappings only"));
                    continue;
                };
                let new: Vec<_> = more.iter().filter(|(key, _)| taken.insert(key.text.clone())).cloned().collect();
                let at = position + added;
                added += new.len();
                entries.splice(at..at, new);
            }
        }
    }
}
