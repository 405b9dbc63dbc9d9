//! Finds the header of a CSV text by the names that the tool's type has, as a person would: below any title, in any
//! letter case, and with whichever separator the file was saved with.

use csv::StringRecord;

use super::rows::Rows;
use crate::read::record::{Layout, Shape};
use crate::read::source::{Read, Stop};
use crate::read::text::is_blank;

/// The header is among this many rows that are not empty.
const SEARCHED_ROWS: usize = 20;
const DELIMITERS: [u8; 4] = *b",;\t|";

pub(super) struct Header {
    pub names: StringRecord,
    /// The number of columns up to the last that has a name.
    pub width: usize,
    /// A space follows each separator, so it is layout and not data.
    pub is_padded: bool,
    /// For a record: the index of each key that has a column, and that column.
    pub columns: Option<Vec<(usize, usize)>>,
}

/// A row that may be the header.
struct Candidate {
    delimiter: u8,
    /// The number of rows above it.
    row: usize,
    /// How many of the type's keys it names.
    known: usize,
    /// A title has one cell, which may happen to be the name of a key.
    is_wide: bool,
}

fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

impl Header {
    /// Without a `record` to look for, the header is the first row. Gives the rows below it too.
    pub(super) fn find<'a>(text: &'a str, delimiter: Option<u8>, record: Option<Layout>) -> Read<(Self, Rows<'a>)> {
        let delimiter = delimiter.unwrap_or(DELIMITERS[0]);
        let best = record.and_then(|record| best_candidate(text, delimiter, record.shape));
        let mut rows = Rows::new(text, best.as_ref().map_or(delimiter, |best| best.delimiter));
        let mut names = StringRecord::new();
        for _ in 0..=best.as_ref().map_or(0, |best| best.row) {
            if !rows.next(&mut names)? {
                return Err(Stop::broken("the CSV has no header"));
            }
        }
        let width = (0..names.len()).rfind(|column| !is_blank(&names[*column])).map_or(0, |last| last + 1);
        let is_padded = width > 1 && (1..width).all(|column| names[column].starts_with(' '));
        if is_padded {
            names.trim();
        }
        let columns = record.map(|record| columns(&names, record, best.is_some()));
        Ok((Self { columns: columns.transpose()?, names, width, is_padded }, rows))
    }
}

fn best_candidate(text: &str, stated: u8, shape: &Shape) -> Option<Candidate> {
    let keys: Vec<_> = shape.keys.iter().chain(shape.unread).map(|key| folded(key)).collect();
    let (mut best, mut cells) = (None::<Candidate>, StringRecord::new());
    for delimiter in [stated].into_iter().chain(DELIMITERS.into_iter().filter(|other| *other != stated)) {
        let mut rows = Rows::new(text, delimiter);
        for row in 0..SEARCHED_ROWS {
            if !matches!(rows.next(&mut cells), Ok(true)) {
                break;
            }
            let names: Vec<_> = cells.iter().filter(|cell| !is_blank(cell)).map(folded).collect();
            let (known, is_wide) = (keys.iter().filter(|key| names.contains(key)).count(), names.len() > 1);
            if known > 0 && best.as_ref().is_none_or(|best| (known, is_wide) > (best.known, best.is_wide)) {
                best = Some(Candidate { delimiter, row, known, is_wide });
                if known == keys.len() && is_wide {
                    return best;
                }
            }
        }
        if best.as_ref().is_some_and(|best| best.is_wide) {
            break;
        }
    }
    best
}

fn columns(names: &StringRecord, Layout { shape, is_required }: Layout, found: bool) -> Read<Vec<(usize, usize)>> {
    let (mut columns, mut missing) = (Vec::new(), Vec::new());
    for (index, key) in shape.keys.iter().enumerate() {
        let named = |test: &dyn Fn(&str) -> bool| (0..names.len()).filter(|at| test(&names[*at])).collect::<Vec<_>>();
        let mut matches = named(&|name| name == *key);
        if matches.is_empty() {
            matches = named(&|name| !shape.has(name) && folded(name) == folded(key));
        }
        match matches[..] {
            [column] => columns.push((index, column)),
            [] if is_required(index) || !found => missing.push(format!("{}.{key}", shape.name)),
            [] => {}
            _ => return Err(Stop::broken(format_args!("the CSV has several columns for {}.{key}", shape.name))),
        }
    }
    if !missing.is_empty() {
        return Err(Stop::broken(format_args!("the CSV has no column for {}", missing.join(", "))));
    }
    if !found && !shape.unread.is_empty() {
        return Err(Stop::broken(format_args!("the CSV has none of the columns of {}", shape.name)));
    }
    Ok(columns)
}
