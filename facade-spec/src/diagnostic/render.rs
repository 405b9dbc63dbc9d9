//! Diagnostics as rustc would print them.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::Diagnostic;
use crate::source::{Sources, Span};

/// A minified document is one line of megabytes, which is named but not shown.
const LONGEST_LINE: usize = 2000;

impl Diagnostic {
    pub fn render(&self, sources: &Sources, colored: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut report = Group::with_title(level.primary_title(&self.message).id(self.code.name()));
        let primary = self.span.map(|span| (span, AnnotationKind::Primary, None));
        let related = self.related.iter().map(|(span, label)| (*span, AnnotationKind::Context, Some(label.as_str())));
        for (span, kind, label) in primary.into_iter().chain(related) {
            report = show(report, sources, span, kind, label);
        }
        report = report.elements(self.hints.iter().map(|hint| Level::HELP.message(hint)));
        if colored { Renderer::styled() } else { Renderer::plain() }.render(&[report])
    }
}

/// Adds the first line of `span`. Only that line is handed over, so that the cost does not grow with the file.
fn show<'a>(
    report: Group<'a>,
    sources: &'a Sources,
    span: Span,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Group<'a> {
    let source = &sources[span.file];
    let (line, column) = source.position(span.start as usize);
    let from = source.line_starts()[line - 1];
    let text = source.text[from..].lines().next().unwrap_or_default();
    let path = source.path.to_string_lossy();
    if text.len() > LONGEST_LINE {
        let origin = Origin::path(path).line(line).char_column(column);
        return report.element(origin).elements(label.map(|label| Level::NOTE.message(label)));
    }
    let within = |offset: u32| text.floor_char_boundary((offset as usize).saturating_sub(from));
    let annotation = kind.span(within(span.start)..within(span.end)).label(label);
    report.element(Snippet::source(text).line_start(line).path(path).annotation(annotation))
}
