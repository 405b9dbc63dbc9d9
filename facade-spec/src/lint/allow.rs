//! Comments that allow a lint: `# allow(unbounded-list): a year has twelve months`.
//!
//! One at the end of a line covers that line, and one on a line of its own covers the next. Either covers all that is
//! indented under that line too, so one above a tool's name covers the tool.

use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Parser};

use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::source::{Source, Sources, Span};

struct Allow {
    code: Code,
    comment: Span,
    covers: Range<usize>,
    is_used: bool,
}

/// `lints_ran` says whether a comment that allows nothing is known to be needless.
pub(super) fn apply(sources: &Sources, diagnostics: &mut Vec<Diagnostic>, lints_ran: bool) {
    let mut allows = Vec::new();
    for (file, source) in sources.iter().filter(|(_, source)| !source.is_document && source.text.contains("allow(")) {
        for (event, place) in Parser::new_from_str(&source.text).map_while(Result::ok) {
            let Event::Comment { value, .. } = event else { continue };
            let Some(rest) = value.trim_start().strip_prefix("allow(") else { continue };
            let comment = Span::new(file, place.byte_range().unwrap_or_default());
            match codes(rest, comment) {
                Ok(codes) => allows.extend(codes.into_iter().map(|code| Allow {
                    code,
                    comment,
                    covers: covered(source, comment),
                    is_used: false,
                })),
                Err(fault) => diagnostics.push(fault),
            }
        }
    }
    diagnostics.retain(|found| {
        let places = || found.span.into_iter().chain(found.related.iter().map(|(span, _)| *span));
        let mut is_allowed = false;
        for allow in allows.iter_mut().filter(|allow| allow.code == found.code) {
            if places().any(|span| span.file == allow.comment.file && allow.covers.contains(&span.range().start)) {
                (allow.is_used, is_allowed) = (true, true);
            }
        }
        !is_allowed
    });
    diagnostics.extend(allows.iter().filter(|allow| lints_ran && !allow.is_used).map(|allow| {
        Diagnostic::new(Code::BadAllow, allow.comment, format!("there is no `{}` to allow here", allow.code.name()))
            .hint("remove the comment, or put it on or above the line that the lint points at")
    }));
}

/// The lints that a comment names. `rest` is what follows `allow(`.
fn codes(rest: &str, comment: Span) -> Result<Vec<Code>, Diagnostic> {
    let (names, reason) = rest.split_once(')').unwrap_or((rest, ""));
    if !reason.contains(char::is_alphanumeric) {
        return Err(Diagnostic::new(Code::BadAllow, comment, "this gives no reason, so it allows nothing")
            .hint(format!("write `# allow({names}): why it is right here`")));
    }
    let lints =
        || Code::ALL.iter().copied().filter(|code| code.severity() == Severity::Warning && *code != Code::BadAllow);
    let find = |name: &str| {
        lints().find(|code| code.name() == name).ok_or_else(|| {
            Diagnostic::new(Code::BadAllow, comment, format!("`{name}` is not a lint"))
                .suggest(name, lints().map(Code::name))
        })
    };
    names.split(',').map(str::trim).map(find).collect()
}

fn covered(source: &Source, comment: Span) -> Range<usize> {
    let starts = &source.line_starts()[source.position(comment.range().start).0 - 1..];
    let lines = starts.iter().map(|start| (*start, source.text[*start..].lines().next().unwrap_or_default()));
    let mut lines = lines.filter(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let Some((start, first)) = lines.next() else { return 0..0 };
    let depth = |line: &str| (line.len() - line.trim_start().len(), line.trim_start().starts_with("- "));
    // The items of a list may stand at the indentation of its key.
    let end = lines.find(|(_, line)| depth(line) <= depth(first));
    start..end.map_or(source.text.len(), |(end, _)| end)
}
