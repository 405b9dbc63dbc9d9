//! What the checker found, in the protocol's words.

use std::collections::BTreeMap;
use std::path::PathBuf;

use facade_spec::editor::{Choice, Kind};
use facade_spec::{Checked, Span};
use serde_json::{Value, json};

use super::place;
use super::workspace::Cursor;

const ERROR: u8 = 1;
const WARNING: u8 = 2;

pub fn diagnostics(checks: &[Checked]) -> BTreeMap<PathBuf, Vec<Value>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    let mut seen = std::collections::HashSet::new();
    for Checked { sources, diagnostics, .. } in checks.iter().filter(|checked| checked.sources.iter().next().is_some())
    {
        for found in diagnostics {
            let span = found.span.unwrap_or_default();
            let path = &sources[span.file].path;
            // Two specs may include one file.
            if !seen.insert((path, span.start, &found.message)) {
                continue;
            }
            let related =
                |(span, label): &(Span, String)| json!({"location": place::location(sources, *span), "message": label});
            let lines: Vec<_> = [&found.message].into_iter().chain(&found.hints).map(String::as_str).collect();
            by_file.entry(path.clone()).or_default().push(json!({
                "range": place::location(sources, span)["range"],
                "severity": if found.is_error() { ERROR } else { WARNING },
                "source": "facade",
                "code": found.code.name(),
                "message": lines.join("\n"),
                "relatedInformation": found.related.iter().map(related).collect::<Vec<_>>(),
            }));
        }
    }
    by_file
}

pub fn completion(&Cursor { text, offset, ref found }: &Cursor<'_>) -> Option<Value> {
    let (before, after) = (&text[..found.word.start], &text[found.word.end..]);
    // What follows the cursor is left alone: the person may be typing in front of it.
    let typed = place::range(text, found.word.start..offset);
    let with_dot = place::range(text, found.word.start.saturating_sub(1)..offset);
    let item = |(index, choice): (usize, &Choice)| {
        let name = &choice.name;
        let (range, filter, new_text) = match choice.kind {
            Kind::Key if !after.starts_with(':') => (&typed, name.clone(), format!("{name}: ")),
            Kind::Field if before.ends_with('.') && !is_identifier(name) => {
                (&with_dot, format!(".{name}"), format!("['{}']", name.replace('\\', r"\\").replace('\'', r"\'")))
            }
            _ => (&typed, name.clone(), name.clone()),
        };
        let mut item = json!({
            "label": name,
            "kind": item_kind(choice.kind),
            "sortText": format!("{index:05}"),
            "filterText": filter,
            "textEdit": {"range": range, "newText": new_text},
        });
        // Some editors take a null for a value.
        if let Some(detail) = &choice.detail {
            item["detail"] = detail.as_str().into();
        }
        if let Some(description) = &choice.description {
            item["documentation"] = description.as_str().into();
        }
        item
    };
    Some(found.choices.iter().enumerate().map(item).collect())
}

pub fn hover(cursor: &Cursor<'_>) -> Option<Value> {
    let Choice { name, kind, detail, description, .. } = meant(cursor)?;
    let heading = match (kind, detail) {
        (Kind::Function, Some(signature)) => format!("{name}{signature}"),
        (_, Some(ty)) => format!("{name}: {ty}"),
        (_, None) => description.as_ref().and(Some(name.clone()))?,
    };
    // Plain text: a description comes from an API document, and its links and images are not ours to show.
    let value = format!("{heading}\n\n{}", description.as_deref().unwrap_or_default());
    let range = place::range(cursor.text, cursor.found.word.clone());
    Some(json!({"contents": {"kind": "plaintext", "value": value.trim_end()}, "range": range}))
}

pub fn definition(cursor: &Cursor<'_>) -> Option<Value> {
    Some(place::location(&cursor.found.sources, meant(cursor)?.declared_at?))
}

fn meant<'a>(cursor: &'a Cursor<'_>) -> Option<&'a Choice> {
    cursor.found.choices.iter().find(|choice| choice.name == cursor.text[cursor.found.word.clone()])
}

fn is_identifier(name: &str) -> bool {
    !name.starts_with(char::is_numeric) && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

fn item_kind(kind: Kind) -> u8 {
    match kind {
        Kind::Function => 3,
        Kind::Field => 5,
        Kind::Variable => 6,
        Kind::Key => 10,
        Kind::Word => 12,
        Kind::Type => 22,
    }
}
