//! Adds entries to a YAML file, leaving each byte that is there as it is.

use super::block::{Block, Value};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Sources;
use crate::yaml::{self, Limits, Node};

/// Adds `entries` at the end of the mapping that `keys` lead to, and makes that mapping if it is not there.
/// A new key of the file's own goes before `tools`.
pub fn insert(text: &mut String, path: &std::path::Path, keys: &[&str], entries: Block) -> Result<(), Diagnostic> {
    let refuse = || {
        let message = format!(
            "cannot add to `{}` in {}, since it is written in braces or is an alias",
            keys.join("."),
            path.display()
        );
        Diagnostic::new(Code::NotDrafted, None, message).hint("write it with one key to a line")
    };
    let mut sources = Sources::default();
    let file = sources.add(path, text.as_str());
    let root = yaml::parse(&sources, file, Limits::SPEC, &mut Vec::new()).map_err(|_| refuse())?;
    let layout = Layout { text };
    let step = root
        .as_map()
        .into_iter()
        .flatten()
        .find_map(|(_, value)| layout.indent_of(value))
        .filter(|step| *step > 0)
        .unwrap_or(2);

    let (mut mapping, mut indent, mut owner, mut rest) =
        (&root, layout.indent_of(&root).ok_or_else(refuse)?, None, keys);
    let mut removed = 0..0;
    while let Some((key, value)) =
        rest.first().and_then(|next| mapping.as_map()?.iter().find(|(key, _)| key.as_str() == *next))
    {
        let after_key = key.span.end as usize;
        (mapping, owner, rest) = (value, Some((after_key, indent)), &rest[1..]);
        if value.is_null() || value.as_map().is_some_and(<[_]>::is_empty) {
            let colon = after_key + text[after_key..].find(':').ok_or_else(refuse)? + 1;
            removed = if sources.text(value.span).trim_start_matches(':').is_empty() {
                0..0
            } else {
                colon..value.span.end as usize
            };
            indent += step;
        } else {
            indent = layout.indent_of(value).filter(|_| value.span.start >= key.span.end).ok_or_else(refuse)?;
        }
    }
    let is_spaced = owner.is_none() || (keys == ["tools"] && mapping.as_map().is_some_and(|tools| !tools.is_empty()));
    let block = rest.iter().rev().fold(entries, |inner, key| Block::of(key, Value::Block(inner)));
    let tools = root.as_map().into_iter().flatten().find(|(key, _)| key.as_str() == "tools");
    let at = match (owner, tools) {
        (Some((after_key, outer)), _) => layout.end_of(after_key, Some(outer)),
        (None, Some((key, _))) if layout.line_start(key.span.start as usize) > 0 => {
            layout.above_comments(layout.line_start(key.span.start as usize))
        }
        (None, _) => layout.end_of(root.span.start as usize, None),
    };
    let gap = "\n".repeat(usize::from(!text[..at].ends_with('\n')) + usize::from(is_spaced));
    let added = gap + &block.render(indent, step);
    let added = if text.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
    text.insert_str(at, &added);
    text.replace_range(removed, "");
    Ok(())
}

struct Layout<'a> {
    text: &'a str,
}

impl Layout<'_> {
    fn line_start(&self, offset: usize) -> usize {
        self.text[..self.text.floor_char_boundary(offset)].rfind('\n').map_or(0, |at| at + 1)
    }

    /// The column of a mapping's keys, unless it is in braces.
    fn indent_of(&self, mapping: &Node) -> Option<usize> {
        let start = mapping.span.start as usize;
        let own = mapping.as_map()?.iter().map(|(key, _)| key.span.start as usize).find(|key| *key >= start)?;
        let before = &self.text[self.line_start(own)..own];
        (!self.text[start..].starts_with('{') && before.trim().is_empty()).then_some(before.len())
    }

    /// The end of the last line, from that of `offset` on, that is further in than `outer`; comments count.
    fn end_of(&self, offset: usize, outer: Option<usize>) -> usize {
        let mut at = self.line_start(offset);
        let mut lines = self.text[at..].split_inclusive('\n');
        at += lines.next().unwrap_or_default().len();
        let mut end = at;
        for line in lines {
            at += line.len();
            let depth = line.len() - line.trim_start().len();
            match line.trim() {
                "" => {}
                "..." | "---" if depth == 0 => break,
                _ if outer.is_none_or(|outer| depth > outer) => end = at,
                content if content.starts_with('#') => {}
                _ => break,
            }
        }
        end
    }

    /// The end of the last line above `line` that is neither blank nor a comment on it.
    fn above_comments(&self, line: usize) -> usize {
        let lines = self.text[..line].split_inclusive('\n').rev();
        line - lines.take_while(|line| line.trim().is_empty() || line.starts_with('#')).map(str::len).sum::<usize>()
    }
}
