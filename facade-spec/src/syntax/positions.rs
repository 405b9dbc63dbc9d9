//! From places in a YAML value to places in its file, where it may be quoted, escaped, indented or folded.

use std::ops::Range;

use crate::source::{Sources, Span, Text};

pub(crate) struct Positions {
    whole: Span,
    /// Pairs of offsets, in the value and in the file, from which the two run alike.
    runs: Vec<(usize, usize)>,
}

impl Positions {
    pub fn new(sources: &Sources, text: &Text) -> Self {
        /// Room for an escape, or for a block's header.
        const LOOK_AHEAD: usize = 80;
        let written = sources.text(text.span);
        let start = text.span.start as usize;
        if let Some(at) = written.find(text.as_str()) {
            return Self { whole: text.span, runs: vec![(0, start + at)] };
        }
        let mut runs = vec![(0, start)];
        let mut from = 0;
        for (offset, wanted) in text.char_indices().filter(|(_, wanted)| !wanted.is_whitespace()) {
            let ahead = written[from..].char_indices().filter(|(_, found)| !found.is_whitespace());
            if let Some((skipped, _)) = ahead.take(LOOK_AHEAD).find(|(_, found)| *found == wanted) {
                runs.push((offset, start + from + skipped));
                from += skipped + wanted.len_utf8();
            }
        }
        Self { whole: text.span, runs }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        let start = self.offset(range.start);
        Span::new(self.whole.file, start..if range.is_empty() { start } else { self.offset(range.end - 1) + 1 })
    }

    fn offset(&self, offset: usize) -> usize {
        let (in_value, in_file) = self.runs[self.runs.partition_point(|run| run.0 <= offset) - 1];
        (in_file + offset - in_value).min(self.whole.end as usize)
    }
}
