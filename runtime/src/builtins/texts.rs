//! Filters for text. Lengths and positions count characters.

use super::Fault;
use super::lists::{position, range};
use crate::value::{Excerpt, ToSent};

/// `replace` is the one filter whose result can be as long as the product of its operands.
const LONGEST_REPLACED: usize = 64 << 20;

/// The filter `lower`.
pub fn to_lowercase(text: &str) -> String {
    text.to_lowercase()
}

/// The filter `upper`.
pub fn to_uppercase(text: &str) -> String {
    text.to_uppercase()
}

/// The filter `trim`.
pub fn trim(text: &str) -> String {
    text.trim().to_owned()
}

/// The filter `trim`, with the characters to drop.
pub fn trim_characters(text: &str, characters: &str) -> String {
    text.trim_matches(|c| characters.contains(c)).to_owned()
}

/// The filter `capitalize`: the first character in upper case, and the rest in lower.
pub fn capitalize(text: &str) -> String {
    let (first, rest) = text.split_at(offset(text, 1));
    first.to_uppercase() + &rest.to_lowercase()
}

/// The filter `title`: each word capitalized.
pub fn title(text: &str) -> String {
    text.split_inclusive(|c: char| c.is_whitespace() || "-([{<".contains(c)).map(capitalize).collect()
}

/// The test `startingwith`.
pub fn starts_with(text: &str, start: &str) -> bool {
    text.starts_with(start)
}

/// The test `endingwith`.
pub fn ends_with(text: &str, end: &str) -> bool {
    text.ends_with(end)
}

/// The filter `split`: at runs of white space if there is no separator, and into characters if it is empty.
pub fn split(text: &str, separator: Option<&str>) -> Vec<String> {
    match separator {
        None => text.split_whitespace().map(String::from).collect(),
        Some("") => text.chars().map(String::from).collect(),
        Some(separator) => text.split(separator).map(String::from).collect(),
    }
}

/// The filter `split`, with the most cuts to make. The last part is all that is left.
pub fn split_at_most(text: &str, separator: Option<&str>, cuts: i64) -> Vec<String> {
    let (mut parts, mut rest) = (Vec::new(), if separator.is_none() { text.trim_start() } else { text });
    while parts.len() < at_most(cuts) {
        let cut = match separator {
            None => rest.split_once(char::is_whitespace).map(|(part, rest)| (part, rest.trim_start())),
            Some("") => Some(rest.split_at(offset(rest, 1))).filter(|(part, _)| !part.is_empty()),
            Some(separator) => rest.split_once(separator),
        };
        let Some((part, after)) = cut else { break };
        parts.push(part.to_owned());
        rest = after;
    }
    if !rest.is_empty() || separator.is_some_and(|separator| !separator.is_empty()) {
        parts.push(rest.to_owned());
    }
    parts
}

/// The filter `replace`.
pub fn replace(text: &str, from: &str, to: &str) -> Result<String, Fault> {
    replace_at_most(text, from, to, -1)
}

/// The filter `replace`, with the most replacements to make.
pub fn replace_at_most(text: &str, from: &str, to: &str, count: i64) -> Result<String, Fault> {
    let (growth, count) = (to.len().saturating_sub(from.len()), at_most(count));
    if growth > 0 && text.matches(from).take(count).count().saturating_mul(growth) > LONGEST_REPLACED {
        return Err(Fault::new("the result would grow by more than 64 MiB"));
    }
    Ok(text.replacen(from, to, count))
}

/// As in Jinja, a negative count sets no limit.
fn at_most(count: i64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

/// The filter `excerpt`: the first `length` characters.
pub fn excerpt(text: &str, length: i64) -> Excerpt {
    part_of(text, &text[..offset(text, length)])
}

/// The filter `tail`: the last `length` characters.
pub fn tail(text: &str, length: i64) -> Excerpt {
    part_of(text, &text[offset(text, text_length(text).saturating_sub(length))..])
}

fn part_of(whole: &str, part: &str) -> Excerpt {
    Excerpt { text: part.to_owned(), truncated: part.len() < whole.len(), total_chars: text_length(whole) }
}

/// The number of bytes in the first `characters`.
fn offset(text: &str, characters: i64) -> usize {
    let characters = usize::try_from(characters.max(0)).unwrap_or(usize::MAX);
    text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset)
}

/// The filter `length`.
pub fn text_length(text: &str) -> i64 {
    text.chars().count() as i64
}

/// `text[at]`
pub fn text_index(text: &str, at: i64) -> Option<String> {
    text.chars().nth(position(text.chars().count(), at)?).map(String::from)
}

/// `text[from:to]`
pub fn text_slice(text: &str, from: Option<i64>, to: Option<i64>) -> String {
    let range = range(text.chars().count(), from, to);
    text.chars().skip(range.start).take(range.len()).collect()
}

/// The filter `join`. Items are written as for people.
pub fn join<T: ToSent>(items: &[T], separator: &str) -> String {
    items.iter().map(|item| item.to_sent().say()).collect::<Vec<_>>().join(separator)
}

/// `quote('odata')`
pub fn quote_odata(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// `quote('sql')`: a literal of standard SQL, which OData's is modelled on.
///
/// MySQL and others take a backslash to escape a quote. No spelling of that pair is right for them and for the rest.
pub fn quote_sql(text: &str) -> Result<String, Fault> {
    let literal = quote_odata(text);
    if literal.contains(r"\'") {
        Err(Fault::new("it has a backslash before a quote or at its end"))
    } else {
        Ok(literal)
    }
}

/// `quote('json')`
pub fn quote_json(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `quote('lucene')`: a phrase, in which only the quote and the backslash are special.
pub fn quote_lucene(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
