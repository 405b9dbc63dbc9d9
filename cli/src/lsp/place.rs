//! Between the protocol's places (URIs, and columns in UTF-16) and ours (paths, and bytes).

use std::ops::Range;
use std::path::{Path, PathBuf};

use facade_spec::{Sources, Span};
use serde_json::{Value, json};
use url::Url;

pub fn path(uri: &Value) -> Option<PathBuf> {
    Url::parse(uri.as_str()?).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

pub fn uri(path: &Path) -> Option<String> {
    Url::from_file_path(path).ok().map(String::from)
}

/// A column past the end of its line means that end.
pub fn offset(text: &str, position: &Value) -> Option<usize> {
    let (line, mut units) = (position["line"].as_u64()? as usize, position["character"].as_u64()? as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let before = text[start..].chars().take_while(|&letter| {
        let inside = units > 0 && !matches!(letter, '\r' | '\n');
        units = units.saturating_sub(letter.len_utf16());
        inside
    });
    Some(start + before.map(char::len_utf8).sum::<usize>())
}

/// Of bytes in a text whose lines have not been counted.
pub fn range(text: &str, bytes: Range<usize>) -> Value {
    let mut sources = Sources::default();
    let file = sources.add("", text);
    location(&sources, Span::new(file, bytes))["range"].take()
}

pub fn location(sources: &Sources, span: Span) -> Value {
    let source = &sources[span.file];
    let position = |offset: u32| {
        let offset = source.text.floor_char_boundary(offset as usize);
        let line = source.position(offset).0 - 1;
        json!({"line": line, "character": source.text[source.line_starts()[line]..offset].encode_utf16().count()})
    };
    json!({"uri": uri(&source.path), "range": {"start": position(span.start), "end": position(span.end)}})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16() {
        let text = "a\r\nя😀b\r\n";
        let b = text.find('b').unwrap();
        let position = json!({"line": 1, "character": 3});
        assert_eq!(offset(text, &position), Some(b));
        assert_eq!(range(text, b..b)["start"], position);
        assert_eq!(offset(text, &json!({"line": 1, "character": 99})), Some(b + 1));
        assert_eq!(offset(text, &json!({"line": 9, "character": 1})), Some(text.len()));
    }
}
