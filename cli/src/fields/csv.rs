//! The columns of a CSV reply, whose header may stand below a title, in any letter case and with any separator.

use csv::{ReaderBuilder, StringRecord, WriterBuilder};
use facade_spec::types::Type;

use super::{ADDED_FIELD, ReadFields, Unread, without_lists};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is among this many rows.
const SEARCHED_ROWS: usize = 64;

impl<'a> ReadFields<'a> {
    pub(super) fn csv(&self, body: &str, stated: u8, types: &[&'a Type], unread: Unread) -> Option<String> {
        let read_cells = |row: &StringRecord| row.iter().filter(|name| self.reads_column(types, name)).count();
        let candidates = [stated].into_iter().chain(DELIMITERS).flat_map(|delimiter| {
            rows(body, delimiter).take(SEARCHED_ROWS).enumerate().map(move |(at, row)| (delimiter, at, row))
        });
        // Rows that are maps or plain values have no names to look for.
        let has_names = matches!(without_lists(types[0]), Type::Record(_));
        let (delimiter, at, header) =
            candidates.min_by_key(|(_, _, row)| std::cmp::Reverse(if has_names { read_cells(row) } else { 0 }))?;
        let is_read: Vec<_> = header.iter().map(|name| !has_names || self.reads_column(types, name)).collect();
        let added = self.added(types, unread).filter(|_| has_names);

        let mut writer = WriterBuilder::new().delimiter(stated).flexible(true).from_writer(Vec::new());
        for row in rows(body, delimiter).skip(at) {
            let cells = row.iter().zip(&is_read).filter_map(|(cell, is_read)| match unread {
                _ if *is_read => Some(cell),
                Unread::Marked(mark) => Some(if row == header { cell } else { mark }),
                Unread::Dropped => None,
            });
            writer.write_record(cells.chain(added.map(|mark| if row == header { ADDED_FIELD } else { mark }))).ok()?;
        }
        String::from_utf8(writer.into_inner().ok()?).ok()
    }

    fn reads_column(&self, types: &[&'a Type], column: &str) -> bool {
        let folded = |name: &str| name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let is_of_a_row = |record| types.iter().any(|ty| *without_lists(ty) == Type::Record(record));
        self.read.iter().any(|(record, name)| is_of_a_row(*record) && folded(name) == folded(column))
    }
}

/// Those that are not empty.
fn rows(body: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let reader =
        ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(body.as_bytes());
    reader.into_records().flatten().filter(|row| row.iter().any(|cell| !cell.trim().is_empty()))
}
