//! Finishes the line that is being typed, so that it parses.

use std::ops::Range;

use super::CURSOR;

/// What opens, and what closes it.
const PAIRS: [(&str, &str); 9] = [
    ("{{", "}}"),
    ("{%", "%}"),
    ("{", "}"),
    ("[", "]"),
    ("(", ")"),
    ("list<", ">"),
    ("map<", ">"),
    ("\"", "\""),
    ("'", "'"),
];

pub(super) struct Line<'a> {
    pub range: Range<usize>,
    pub word: Range<usize>,
    before: &'a str,
    after: &'a str,
}

impl<'a> Line<'a> {
    pub fn at(text: &'a str, offset: usize) -> Self {
        let offset = text.floor_char_boundary(offset);
        let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let end = text[offset..].find(['\r', '\n']).map_or(text.len(), |at| offset + at);
        let (before, after) = (&text[start..offset], &text[offset..end]);
        let in_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
        // Any text is one name in `order['Order No']`.
        let quoted = before.rfind("['").map(|at| at + 2).filter(|&at| !before[at..].contains('\''));
        let (before, after) = match quoted {
            Some(at) => (&before[..at], after.find("']").map_or(after.trim_start_matches(in_word), |at| &after[at..])),
            None => (before.trim_end_matches(in_word), after.trim_start_matches(in_word)),
        };
        Self { range: start..end, word: start + before.len()..end - after.len(), before, after }
    }

    /// The line with the cursor in place of its word, in the ways that it may be meant, the likeliest first.
    pub fn readings(&self) -> Vec<String> {
        let Self { before, after, .. } = *self;
        let head = format!("{before}{CURSOR}");
        let closings = unclosed(before);
        let closed = |block_end: &str| {
            let closing =
                |&closing: &&str| if closing == "%}" { format!(" %}}{block_end}") } else { closing.to_owned() };
            format!("{head}{}", closings.iter().rev().map(closing).collect::<String>())
        };
        let mut readings = vec![format!("{head}{after}"), closed("")];
        if before.trim_matches([' ', '-']).is_empty() && !after.trim_start().starts_with(':') {
            readings.insert(0, format!("{head}:"));
        }
        if closings.contains(&"%}") {
            readings.extend(["{% endif %}", "{% endfor %}"].map(closed));
        }
        readings.dedup();
        readings
    }
}

/// Whether a line leaves a bracket or a quote open, or is a key without its colon.
pub(super) fn is_unfinished(line: &str) -> bool {
    !unclosed(line).is_empty() || !line.contains([':', '#', '-'])
}

/// What would close all that `text` opens, outermost first.
fn unclosed(text: &str) -> Vec<&'static str> {
    let (mut open, mut rest, mut previous) = (Vec::<&str>::new(), text, ' ');
    while let Some(letter) = rest.chars().next() {
        // An apostrophe inside a word opens nothing.
        let opens = |(opening, _): &&(&str, &str)| {
            rest.starts_with(opening) && !(matches!(letter, '\'' | '"') && previous.is_alphanumeric())
        };
        let length = if let Some(closing) = open.pop_if(|closing| rest.starts_with(*closing)) {
            closing.len()
        } else if let Some((opening, closing)) = PAIRS.iter().find(opens) {
            open.push(closing);
            opening.len()
        } else {
            letter.len_utf8()
        };
        (rest, previous) = (&rest[length..], letter);
    }
    open
}
