//! A CSV sample as a list of records. No type names its columns yet, so its header is found by its shape.

use std::collections::HashSet;

use csv::StringRecord;

use super::Result;
use super::sample::cell;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Span, Text};
use crate::yaml::{Node, Value};

/// The header is among this many rows that are not empty.
const SEARCHED_ROWS: usize = 50;

struct Header {
    delimiter: u8,
    names: StringRecord,
    rows_above: usize,
    /// How many rows have as many cells as it has.
    alike: usize,
}

/// The delimiter that gives the most rows of one width, and the rows below the header.
pub(super) fn read(text: &str, file: FileId) -> Result<(u8, Node)> {
    let span = |row: &StringRecord| {
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start().len();
        Span::new(file, start..start + row[0].len())
    };
    let refuse = |span, message: &str| Diagnostic::new(Code::BadDocument, span, message);
    let headers = b"|\t;,".iter().filter_map(|delimiter| header(text, *delimiter));
    let Header { delimiter, names, rows_above, .. } = headers
        .max_by_key(|header| ((width(&header.names) > 1).then_some(header.alike), width(&header.names)))
        .ok_or_else(|| refuse(Span::new(file, 0..1), "the sample has no rows"))?;
    let at = span(&names);
    if names.iter().any(is_figure) {
        return Err(refuse(at, "the sample's header would be this row, but it holds a number or a date")
            .hint("CSV needs a row of names that is as wide as its data"));
    }
    let named = names.iter().map(str::trim).enumerate().filter(|(_, name)| !name.is_empty());
    let columns: Vec<_> = named.map(|(column, name)| (column, Text::new(name, at))).collect();
    let mut seen = HashSet::new();
    if let Some((_, twice)) = columns.iter().find(|(_, name)| !seen.insert(name.to_lowercase())) {
        return Err(refuse(at, &format!("the sample's header has the column `{twice}` twice")));
    }
    let record = |row: StringRecord| {
        let span = span(&row);
        let cells =
            columns.iter().map(|(column, name)| (name.clone(), cell(row.get(*column).unwrap_or_default(), span)));
        Node { span, value: Value::Map(cells.collect()) }
    };
    let records: Vec<_> = rows(text, delimiter).skip(rows_above + 1).map(record).collect();
    if records.is_empty() {
        return Err(refuse(at, "the sample is not JSON or XML, and as CSV it has no row below its header"));
    }
    Ok((delimiter, Node { span: at, value: Value::List(records.into()) }))
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().flatten().filter(|row| width(row) > 0).skip_while(|row| row[0].starts_with("sep="))
}

/// The first of the widest rows: a title above it is narrower.
fn header(text: &str, delimiter: u8) -> Option<Header> {
    let first: Vec<_> = rows(text, delimiter).take(SEARCHED_ROWS).collect();
    let widest = first.iter().map(width).max()?;
    let rows_above = first.iter().position(|row| width(row) == widest)?;
    let names = first[rows_above].clone();
    let alike = first[rows_above..].iter().filter(|row| row.len() == names.len()).count();
    Some(Header { delimiter, names, rows_above, alike })
}

/// The number of cells up to the last that is filled.
fn width(row: &StringRecord) -> usize {
    (0..row.len()).rfind(|column| !row[*column].trim().is_empty()).map_or(0, |last| last + 1)
}

/// A year or a month may name a column.
fn is_figure(cell: &str) -> bool {
    let is_period = ["%Y", "%Y-%m"].iter().any(|format| jiff::fmt::strtime::parse(format, cell.trim()).is_ok())
        && cell.trim().starts_with("20");
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic) && !is_period
}
