//! What an editor asks: which names may stand at a place, and what the one that stands there means.
//!
//! The word at the cursor is replaced by a name that nothing has, and the spec is checked. Where the checker meets
//! that name, it lists what it would have accepted. So the answers follow the checker's own scopes and types, and a
//! check without a cursor pays nothing for them.

mod line;
#[cfg(test)]
mod tests;

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::time::SystemTime;

use serde_json::Value;

use self::line::Line;
use crate::diagnostic::{Code, Diagnostic};
use crate::section::FromNode;
use crate::yaml::{self, Node};
use crate::{Checked, Files, Sources, Span, ast, document};

/// Stands for the word at the cursor.
pub(crate) const CURSOR: &str = "__cursor__";
/// How many other half-typed lines are passed over.
const BROKEN_LINES: usize = 3;

/// A name that may stand at the cursor.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Choice {
    pub name: String,
    pub kind: Kind,
    /// Its type, or its signature.
    pub detail: Option<String>,
    pub description: Option<String>,
    /// Where it is declared: in the spec, or in an API document.
    pub declared_at: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    Key,
    Type,
    Variable,
    Field,
    Function,
    #[default]
    Word,
}

/// What may stand at the cursor.
#[derive(Debug, Default)]
pub struct Choices {
    /// The word that a choice would replace, in bytes. It may be empty.
    pub word: Range<usize>,
    pub choices: Vec<Choice>,
    /// The files that the choices' spans point into.
    pub sources: Sources,
}

/// The choices at byte `offset` of `file`, whose text is `text`. `check` checks the spec that the file belongs to.
///
/// ```
/// let text = "facade: 1\nname: shop\nver";
/// let file = std::path::Path::new("facade.yaml");
/// let check = |files: &dyn facade_spec::Files| facade_spec::check(files, file);
/// let found = facade_spec::editor::choices(&vec![(file, text)], file, text, text.len(), &check);
/// assert_eq!(found.choices[0].name, "version");
/// ```
pub fn choices(
    files: &dyn Files,
    file: &Path,
    text: &str,
    offset: usize,
    check: &dyn Fn(&dyn Files) -> Checked,
) -> Choices {
    let line = Line::at(text, offset);
    let mut edited = Edited { files, file, text: String::new() };
    let readings = line.readings();
    let own_line = text[..line.range.start].matches('\n').count();
    let mut lines: Vec<&str> = text.split('\n').collect();
    for _ in 0..=BROKEN_LINES {
        let mut broken = None;
        for reading in &readings {
            lines[own_line] = reading;
            edited.text = lines.join("\n");
            let Checked { sources, diagnostics, .. } = check(&edited);
            broken = broken_line(&sources, &diagnostics, file).filter(|&other| other != own_line).or(broken);
            let choices = gather(diagnostics);
            if !choices.is_empty() {
                return Choices { word: line.word, choices, sources };
            }
        }
        // A parser may notice only on the next line that one was left unfinished.
        let filled = |&at: &usize| at != own_line && lines.get(at).is_some_and(|line| !line.trim().is_empty());
        let Some(mut candidates) = broken.map(|last| (0..=last).rev().filter(filled).take(2)) else { break };
        let unfinished = candidates.clone().find(|&at| line::is_unfinished(lines[at]));
        let Some(at) = unfinished.or(candidates.next()) else { break };
        lines[at] = "";
    }
    Choices { word: line.word, ..Choices::default() }
}

/// The line of `file`, from 0, at which its YAML cannot be read.
fn broken_line(sources: &Sources, diagnostics: &[Diagnostic], file: &Path) -> Option<usize> {
    let spans = diagnostics.iter().filter(|fault| fault.code == Code::BadYaml).filter_map(|fault| fault.span);
    let span = spans.into_iter().find(|span| sources[span.file].path == file)?;
    Some(sources[span.file].position(span.start as usize).0 - 1)
}

/// One choice for each name. Those that are described go before those that an error merely lists.
fn gather(diagnostics: Vec<Diagnostic>) -> Vec<Choice> {
    let mut choices: Vec<_> = diagnostics.into_iter().flat_map(|found| found.choices).collect();
    choices.sort_by_key(|choice| choice.kind == Kind::Word);
    let mut seen = std::collections::HashSet::new();
    choices.retain(|choice| seen.insert(choice.name.clone()));
    choices
}

/// Carries `choices` out of a check.
pub(crate) fn offer(span: Span, choices: impl IntoIterator<Item = Choice>) -> Diagnostic {
    Diagnostic { choices: choices.into_iter().collect(), ..Diagnostic::new(Code::UnknownName, span, CURSOR) }
}

/// If `written` holds the cursor, the ends of the names that begin as it does.
pub(crate) fn endings(written: &str, known: &[&str]) -> Vec<Choice> {
    let Some((typed, _)) = written.split_once(CURSOR) else { return Vec::new() };
    let endings = known.iter().filter_map(|name| name.strip_prefix(typed)).filter(|ending| !ending.is_empty());
    endings.map(|ending| Choice { name: ending.to_owned(), ..Choice::default() }).collect()
}

/// Those of a section's `keys` that its mapping lacks.
pub(crate) fn keys(keys: &[&str], mapping: &Node) -> Vec<Choice> {
    static SCHEMA: LazyLock<Value> = LazyLock::new(ast::json_schema);
    let definitions = SCHEMA["definitions"].as_object().into_iter().flat_map(|definitions| definitions.values());
    let mut sections = definitions.filter_map(|section| section["properties"].as_object());
    let section = sections.find(|known| known.len() == keys.len() && keys.iter().all(|&key| known.contains_key(key)));
    let choice = |&key: &&str| {
        let description = section.and_then(|section| section[key]["description"].as_str()).map(str::to_owned);
        Choice { name: key.to_owned(), kind: Kind::Key, description, ..Choice::default() }
    };
    keys.iter().filter(|key| mapping.get(key).is_none()).map(choice).collect()
}

/// Any value for a required key that has not been typed yet, so that the checker goes on to the cursor beside it.
pub(crate) fn placeholder<T: FromNode>(mapping: &Node) -> Option<T> {
    const TEXT_PERIOD_CODE_OR_PAGING: [&str; 3] = ["1s", "rejected", "link"];
    let scalar =
        |text: &str| Node { span: mapping.span, value: yaml::Value::Scalar { text: text.into(), plain: true } };
    let read = |text| T::from_node(&scalar(text), &mut Vec::new());
    holds_cursor(mapping).then(|| TEXT_PERIOD_CODE_OR_PAGING.into_iter().find_map(read))?
}

fn holds_cursor(node: &Node) -> bool {
    match &node.value {
        yaml::Value::Scalar { text, .. } => text.contains(CURSOR),
        yaml::Value::List(items) => items.iter().any(holds_cursor),
        yaml::Value::Map(entries) => entries.iter().any(|(_, value)| holds_cursor(value)),
    }
}

/// Files of which one has another text.
struct Edited<'a> {
    files: &'a dyn Files,
    file: &'a Path,
    text: String,
}

impl Files for Edited<'_> {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        if path == self.file { Ok(self.text.clone().into_bytes()) } else { self.files.read(path, limit) }
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        self.files.list(folder)
    }

    fn cache(&self) -> Option<&document::Cache> {
        self.files.cache()
    }

    fn version(&self, path: &Path) -> Option<(SystemTime, u64)> {
        self.files.version(path).filter(|_| path != self.file)
    }
}
