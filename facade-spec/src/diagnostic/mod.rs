//! Errors and lints, as data. They are collected while checking, and rendered at the edge.

mod code;
mod render;

pub use code::{Code, Severity};

use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    /// `None` only where there is no text to point at, such as a spec file that is missing.
    pub span: Option<Span>,
    /// Other places that explain it, each with a label.
    pub related: Vec<(Span, String)>,
    pub hints: Vec<String>,
    /// What may stand here, if this is the place of an editor's cursor.
    pub choices: Vec<crate::editor::Choice>,
}

impl Diagnostic {
    pub fn new(code: Code, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            span: span.into(),
            related: Vec::new(),
            hints: Vec::new(),
            choices: Vec::new(),
        }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    /// Adds the nearest of `known` to the unknown name `written`, or else the first few of them.
    pub fn suggest<'a>(mut self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const SHOWN: usize = 24;
        let known: Vec<_> = known.into_iter().collect();
        self.choices = crate::editor::endings(written, &known);
        if let Some(name) = nearest(written, known.iter().copied()) {
            return self.hint(format!("did you mean `{name}`?"));
        }
        if known.is_empty() {
            return self;
        }
        let names: Vec<_> = known.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
        let more = if known.len() > SHOWN { format!(" and {} more", known.len() - SHOWN) } else { String::new() };
        self.hint(format!("the choices are {}{more}", names.join(", ")))
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }
}

/// The name that `written` is most likely a misspelling of.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and no one misspells a name of this length.
    const LONGEST: usize = 256;
    let written = written.to_lowercase();
    let candidates = known.into_iter().filter(|name| name.len().max(written.len()) <= LONGEST);
    let scored = candidates.map(|name| {
        let lower = name.to_lowercase();
        (strsim::osa_distance(&written, &lower), written.chars().count().max(lower.chars().count()), name)
    });
    scored
        .filter(|(edits, length, _)| *edits < *length && *edits <= length.div_ceil(3))
        .min_by_key(|s| s.0)
        .map(|s| s.2)
}

/// Puts diagnostics in the order of their places, and drops repeats: an alias is checked wherever it is used.
pub fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = std::collections::HashSet::new();
    diagnostics.retain(|found| seen.insert((found.code, found.span, found.message.clone())));
    diagnostics.sort_by_key(|found| found.span);
}
