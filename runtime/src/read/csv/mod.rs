//! CSV: a list of records, whose keys are the names in the header row.

mod header;
mod rows;

use csv::StringRecord;

use self::header::Header;
use self::rows::{Rows, place_of};
use super::members::Members;
use super::record::Layout;
use super::source::{Each, Kind, Place, Read, Source, Stop, Token, Want};
use super::text::{Text, is_blank};
use crate::value::Dialect;

pub(super) fn read(text: &str, delimiter: Option<u8>, layout: Option<Layout>, each: Each<'_>) -> Read<()> {
    let (header, rows) = Header::find(text, delimiter, layout)?;
    each(&mut Table { header, rows })
}

struct Table<'a> {
    header: Header,
    rows: Rows<'a>,
}

impl Table<'_> {
    fn each_row(&mut self, mut each: impl FnMut(&mut Row<'_>) -> Read<()>) -> Read<()> {
        let (mut cells, mut last) = (StringRecord::new(), StringRecord::new());
        while self.rows.next(&mut cells)? {
            if self.header.is_padded {
                unpad(&mut cells)?;
            }
            let mut row = Row { header: &self.header, cells: &cells, length: self.rows.length };
            // An export that is made page by page repeats its header.
            if self.header.width > 1 && cells.as_slice() == self.header.names.as_slice() {
                continue;
            }
            row.check_width()?;
            each(&mut row)?;
            std::mem::swap(&mut cells, &mut last);
        }
        Row { header: &self.header, cells: &last, length: self.rows.length }.refuse_total()
    }
}

/// The parser sees no quotes after a space, so it may have cut such a cell short, or left them in it.
fn unpad(cells: &mut StringRecord) -> Read<()> {
    if cells.iter().any(|cell| cell.starts_with(' ') && cell.trim_start().starts_with('"')) {
        return Err(Stop::broken(format_args!("the CSV has a space before an opening quote{}", place_of(cells))));
    }
    cells.trim();
    Ok(())
}

impl Source for Table<'_> {
    fn token(&mut self) -> Read<Token<'_>> {
        self.each_row(|_| Ok(())).map(|()| Token::of(Kind::List))
    }

    fn take_null(&mut self, _: Want, _: &Dialect) -> Read<bool> {
        Ok(false)
    }

    fn items(&mut self, _: Want, _: &Dialect, each: Each<'_>) -> Read<()> {
        self.each_row(|row| each(row))
    }

    /// A table of one row is a record.
    fn members(&mut self, members: &mut Members<'_>) -> Read<()> {
        let mut count = 0;
        self.each_row(|row| {
            count += 1;
            if count == 1 { row.members(members) } else { Ok(()) }
        })?;
        match count {
            1 => Ok(()),
            0 => Err(Stop::misfit("one row", "none", Place::Whole)),
            _ => Err(Stop::misfit("one row", "several", Place::Whole)),
        }
    }

    fn place(&self) -> Place {
        Place::Whole
    }
}

struct Row<'a> {
    header: &'a Header,
    cells: &'a StringRecord,
    /// Of the whole text.
    length: u64,
}

impl Row<'_> {
    /// Too few cells are a footer or a reply cut short, and too many a separator that is not quoted.
    fn check_width(&self) -> Read<()> {
        let (cells, names) = (self.cells.len(), self.header.names.len());
        if cells < self.header.width || (cells > names && !self.cells.iter().skip(names).all(is_blank)) {
            let (width, place) = (self.header.width, self.place());
            return Err(Stop::broken(format_args!("a CSV row has {cells} cells, and the header {width}{place}")));
        }
        Ok(())
    }

    /// A spreadsheet's row of totals would double every sum. It is known by its label, and by cells left empty.
    fn refuse_total(&self) -> Read<()> {
        const LABELS: [&str; 10] =
            ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "итого", "всего"];
        let label = self.cells.iter().find(|cell| !is_blank(cell)).unwrap_or_default();
        let label = label.trim().trim_end_matches(':').to_lowercase();
        if LABELS.contains(&label.as_str()) && self.cells.iter().take(self.header.width).any(is_blank) {
            return Err(Stop::broken(format_args!("the last row of the CSV is a total, not a record{}", self.place())));
        }
        Ok(())
    }

    #[inline]
    fn cell(&self, column: usize) -> Text<Cell<'_>> {
        Text { text: Cell { row: self.cells, column }, place: self.place() }
    }
}

struct Cell<'a> {
    row: &'a StringRecord,
    column: usize,
}

impl AsRef<str> for Cell<'_> {
    #[inline]
    fn as_ref(&self) -> &str {
        self.row.get(self.column).unwrap_or_default()
    }
}

impl Source for Row<'_> {
    /// A row of one cell is also a plain value.
    fn token(&mut self) -> Read<Token<'_>> {
        let text = self.cells.get(0).filter(|_| self.header.width == 1);
        Ok(text.map_or(Token::of(Kind::Record), |text| Token { kind: Kind::Text, text }))
    }

    fn take_null(&mut self, _: Want, dialect: &Dialect) -> Read<bool> {
        Ok(self.token()?.is_null(dialect))
    }

    fn items(&mut self, _: Want, _: &Dialect, each: Each<'_>) -> Read<()> {
        (0..self.header.width).try_for_each(|column| each(&mut self.cell(column)))
    }

    fn members(&mut self, members: &mut Members<'_>) -> Read<()> {
        if let Some(columns) = &self.header.columns {
            let mut cell = self.cell(0);
            for &(key, column) in columns {
                cell.text.column = column;
                members.fill(key, &mut cell)?;
            }
            return Ok(());
        }
        for (column, name) in self.header.names.iter().enumerate() {
            let mut cell = self.cell(column);
            if !is_blank(name) {
                members.find(name.trim()).map_or(Ok(()), |key| members.fill(key, &mut cell))?;
            } else if !is_blank(cell.text.as_ref()) {
                return Err(Stop::broken(format_args!("column {} of the CSV has no name{}", column + 1, cell.place)));
            }
        }
        Ok(())
    }

    fn whole_over_read(&self) -> f64 {
        self.cells.position().map_or(1.0, |position| self.length as f64 / position.byte() as f64)
    }

    #[inline]
    fn place(&self) -> Place {
        place_of(self.cells)
    }
}
