//! Writes YAML as a person would lay it out, with comments.

use std::fmt::Write as _;

const WIDTH: usize = 100;

/// A mapping.
#[derive(Clone, Default)]
pub struct Block(Vec<Item>);

#[derive(Clone)]
enum Item {
    Pair(String, Value),
    Comment(String),
}

#[derive(Clone)]
pub enum Value {
    Text(String),
    /// A number, a boolean or null.
    Bare(String),
    /// Text of several lines.
    Lines(Vec<String>),
    List(Vec<Value>),
    Block(Block),
    /// A mapping on one line, if it fits.
    Inline(Block),
}

impl<T: AsRef<str>> From<T> for Value {
    fn from(text: T) -> Self {
        Self::Text(text.as_ref().to_owned())
    }
}

pub fn bare(value: impl ToString) -> Value {
    Value::Bare(value.to_string())
}

impl Block {
    pub fn of(key: &str, value: impl Into<Value>) -> Self {
        Self::default().with(key, value)
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.push(Item::Pair(key.to_owned(), value.into()));
    }

    /// Adds a mapping, or only its comments if it has no keys.
    pub fn nest(&mut self, key: &str, block: Block) {
        if block.is_empty() { self.append(block) } else { self.set(key, Value::Block(block)) }
    }

    pub fn append(&mut self, more: Block) {
        self.0.extend(more.0);
    }

    pub fn comment(&mut self, text: impl Into<String>) {
        self.0.push(Item::Comment(text.into()));
    }

    /// A comment that lists `names`, if there are any.
    pub fn list(&mut self, lead: &str, names: &[String]) {
        const SHOWN: usize = 60;
        let more = if names.len() > SHOWN { format!(", and {} more", names.len() - SHOWN) } else { String::new() };
        if !names.is_empty() {
            self.comment(format!("{lead}: {}{more}", names[..names.len().min(SHOWN)].join(", ")));
        }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().filter_map(|item| if let Item::Pair(key, value) = item { Some((&**key, value)) } else { None })
    }

    /// Whether it has no keys.
    pub fn is_empty(&self) -> bool {
        self.pairs().next().is_none()
    }

    /// Its lines, `indent` spaces in, with `step` more for each level.
    pub fn render(&self, indent: usize, step: usize) -> String {
        let mut writer = Writer { text: String::new(), step };
        writer.block(self, indent);
        writer.text
    }
}

impl Value {
    pub fn from_json(value: &serde_json::Value) -> Self {
        match value {
            serde_json::Value::String(text) => text.into(),
            serde_json::Value::Array(items) => Self::List(items.iter().map(Self::from_json).collect()),
            serde_json::Value::Object(members) => {
                Self::Inline(Block(members.iter().map(|(k, v)| Item::Pair(k.clone(), Self::from_json(v))).collect()))
            }
            other => bare(other),
        }
    }

    /// Its spelling on one line, if it has one.
    fn flow(&self, nested: bool) -> Option<String> {
        match self {
            Self::Text(text) => Some(scalar(text, nested)),
            Self::Bare(text) => Some(text.clone()),
            Self::List(items) => {
                Some(format!("[{}]", items.iter().map(|item| item.flow(true)).collect::<Option<Vec<_>>>()?.join(", ")))
            }
            Self::Block(block) | Self::Inline(block) if block.is_empty() => Some("{}".into()),
            Self::Inline(block) => {
                let pair = |item: &Item| match item {
                    Item::Pair(key, value) => Some(format!("{}: {}", scalar(key, true), value.flow(true)?)),
                    Item::Comment(_) => None,
                };
                Some(format!("{{ {} }}", block.0.iter().map(pair).collect::<Option<Vec<_>>>()?.join(", ")))
            }
            Self::Lines(_) | Self::Block(_) => None,
        }
    }
}

struct Writer {
    text: String,
    step: usize,
}

impl Writer {
    fn line(&mut self, indent: usize, text: &str) {
        let _ = writeln!(self.text, "{:indent$}{text}", "");
    }

    fn block(&mut self, block: &Block, indent: usize) {
        for item in &block.0 {
            match item {
                Item::Pair(key, value) => self.entry(&format!("{}:", scalar(key, false)), value, indent),
                Item::Comment(text) => self.comment(text, indent),
            }
        }
    }

    /// A value after its key or its `-`.
    fn entry(&mut self, lead: &str, value: &Value, indent: usize) {
        let breakable = matches!(value, Value::List(_) | Value::Inline(_));
        let fits = |flow: &String| !breakable || flow.len() <= 2 || indent + lead.len() + flow.len() < WIDTH + 20;
        if let Some(flow) = value.flow(false).filter(fits) {
            return self.line(indent, &format!("{lead} {flow}"));
        }
        let inner = indent + self.step;
        match value {
            Value::Block(block) | Value::Inline(block) if lead == "-" && matches!(block.0[0], Item::Pair(..)) => {
                let at = self.text.len() + indent;
                self.block(block, indent + 2);
                self.text.replace_range(at..at + 1, "-");
            }
            Value::Block(block) | Value::Inline(block) => {
                self.line(indent, lead);
                self.block(block, inner);
            }
            Value::List(items) => {
                self.line(indent, lead);
                items.iter().for_each(|item| self.entry("-", item, inner));
            }
            Value::Lines(lines) => {
                self.line(indent, &format!("{lead} |"));
                lines.iter().for_each(|line| self.line(inner, &line.replace(is_unprintable, " ")));
            }
            Value::Text(_) | Value::Bare(_) => {}
        }
    }

    fn comment(&mut self, text: &str, indent: usize) {
        let mut line = String::from("#");
        for word in text.split(|c: char| c == ' ' || is_unprintable(c)).filter(|word| !word.is_empty()) {
            if line.len() > 4 && indent + line.len() + word.len() >= WIDTH {
                self.line(indent, &std::mem::replace(&mut line, "#".into()));
            }
            line.extend([" ", word]);
        }
        self.line(indent, &line);
    }
}

fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Text, in quotes unless every YAML reader takes it as text without them.
fn scalar(text: &str, in_flow: bool) -> String {
    let other_meanings = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let plain = text.starts_with(|first: char| first.is_alphabetic() || "/_$".contains(first))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(|c| is_unprintable(c) || (in_flow && ",[]{}?:".contains(c)))
        && !other_meanings.iter().any(|word| word.eq_ignore_ascii_case(text));
    if plain {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' => write!(quoted, "\\{character}"),
            '\t' => quoted.write_str("\\t"),
            _ if is_unprintable(character) => write!(quoted, "\\u{:04X}", u32::from(character)),
            _ => quoted.write_char(character),
        };
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{Limits, parse};

    #[test]
    fn any_text_reads_back_as_it_was() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces =
            ["a", "я", " ", ":", "#", "-", "{{", "]", ",", "?", "\"", "'", "\\", "\n", "\t", "\u{85}", "no", "1", "<<"];
        for _ in 0..2000 {
            let text: String = (0..random.usize(..5)).filter_map(|_| random.choice(pieces)).collect();
            let inline = Value::Inline(Block::of(&text, &text));
            let mut block = Block::of(&text, &text).with("list", Value::List(vec![inline]));
            block.comment(&text);
            let mut sources = crate::Sources::default();
            let file = sources.add("draft.yaml", block.render(0, 2));
            let tree = parse(&sources, file, Limits::SPEC, &mut Vec::new()).unwrap();
            for mapping in [&tree, &tree.get("list").unwrap().as_list().unwrap()[0]] {
                assert_eq!(mapping.get(&text).and_then(|value| value.as_str()), Some(&*text), "{}", sources[file].text);
            }
        }
    }
}
