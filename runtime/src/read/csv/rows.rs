//! The rows of a CSV text that are not empty.

use std::io::{Chain, Read as _};

use csv::{Reader, ReaderBuilder, StringRecord};

use crate::read::source::{Place, Read, Stop};
use crate::read::text::is_blank;

/// The parser takes the end of its input for a closing quote, so a reply cut short inside a cell would pass. It gets
/// one more row after the text: if that does not come out as a row, a quote was open.
const LAST_ROW: &str = "\n\0";

pub(super) struct Rows<'a> {
    reader: Reader<Chain<&'a [u8], &'static [u8]>>,
    /// In bytes, with the last row.
    pub length: u64,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, delimiter: u8) -> Self {
        let input = text.as_bytes().chain(LAST_ROW.as_bytes());
        let reader = ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(input);
        Self { reader, length: (text.len() + LAST_ROW.len()) as u64 }
    }

    /// False at the end.
    #[inline]
    pub(super) fn next(&mut self, row: &mut StringRecord) -> Read<bool> {
        let unreadable = |_| Stop::broken("the reply is not CSV with that delimiter");
        while self.reader.read_record(row).map_err(unreadable)? {
            if self.reader.position().byte() == self.length {
                if row.as_slice() == &LAST_ROW[1..] {
                    break;
                }
                return Err(Stop::broken(format_args!("a quote in the CSV is never closed{}", place_of(row))));
            }
            if !is_blank(row.as_slice()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[inline]
pub(super) fn place_of(row: &StringRecord) -> Place {
    row.position().map_or(Place::Whole, |position| Place::Line(position.line()))
}
