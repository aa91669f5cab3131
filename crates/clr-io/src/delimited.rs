//! CSV and TSV, as spreadsheets save them.

use std::{
    cell::Cell,
    io::{self, BufRead, Read},
    rc::Rc,
};

use csv::{ReaderBuilder, StringRecord, Terminator};
use serde_json::Value;

use crate::{
    Error, Location, Record,
    numbers::{is_grouped_by, respelled, shows_decimal_mark},
    record::field_name,
    rows::{MAX_RECORD_BYTES, Row, Rows, line_end},
};

/// How many rows of titles and notes may stand above the header.
const MAX_ROWS_ABOVE: usize = 30;

/// The crate's default would end a row at the CR of a CRLF, which makes line numbers lag.
fn reader<R: Read>(source: R, separator: u8, preview: &str) -> csv::Reader<R> {
    let terminator = Terminator::Any(line_end(preview));
    ReaderBuilder::new()
        .delimiter(separator)
        .terminator(terminator)
        .has_headers(false)
        .flexible(true)
        .from_reader(source)
}

/// Fails once too much has been read since the count was last reset.
struct Limited(Box<dyn BufRead>, Rc<Cell<usize>>);

impl Read for Limited {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.get() > MAX_RECORD_BYTES {
            return Err(io::Error::other(format!(
                "a row is longer than {} MiB; is a quote left open?",
                MAX_RECORD_BYTES >> 20
            )));
        }
        self.0
            .read(buffer)
            .inspect(|len| self.1.set(self.1.get() + len))
    }
}

/// The separator and header row that give the most known names, and then the most cells.
fn find_header(preview: &str, is_column: &dyn Fn(&str) -> bool) -> (u8, usize) {
    let mut best = ((0, 0), b',', 0);
    for separator in *b",;\t|" {
        for (place, row) in reader(preview.as_bytes(), separator, preview)
            .into_records()
            .take(MAX_ROWS_ABOVE)
            .flatten()
            .enumerate()
        {
            let cells = || row.iter().filter(|cell| !cell.trim().is_empty());
            let merit = (
                cells().filter(|cell| is_column(&field_name(cell))).count(),
                cells().count(),
            );
            if merit > best.0 {
                best = (merit, separator, place);
            }
        }
    }
    (best.1, best.2)
}

/// Whether a column writes decimals with a comma. Without semicolons between the cells, `1,2` is more likely a list.
fn uses_decimal_comma(rows: &[StringRecord], column: usize, separator: u8) -> bool {
    let mut cells = rows.iter().filter_map(|row| row.get(column));
    cells.any(|cell| shows_decimal_mark(',', cell) && (separator == b';' || cell.starts_with("0,")))
}

/// The mark with which a table writes all of its decimals, if there is one.
fn decimal_mark(rows: &[StringRecord], has_decimal_comma: bool) -> Option<char> {
    match (
        rows.iter()
            .flatten()
            .any(|cell| shows_decimal_mark('.', cell)),
        has_decimal_comma,
    ) {
        (true, false) => Some('.'),
        (false, true) => Some(','),
        _ => None,
    }
}

pub(crate) fn open(
    source: Box<dyn BufRead>,
    preview: &str,
    is_column: &dyn Fn(&str) -> bool,
    location: Location,
) -> Result<Rows, Error> {
    let (separator, above) = find_header(preview, is_column);
    let shown: Vec<_> = reader(preview.as_bytes(), separator, preview)
        .into_records()
        .flatten()
        .skip(above)
        .collect();
    let names: Vec<String> = shown
        .first()
        .into_iter()
        .flatten()
        .map(field_name)
        .collect();
    let mut seen = std::collections::HashSet::new();
    if let Some(name) = names
        .iter()
        .find(|name| !seen.insert(*name) && is_column(name))
    {
        return Err(location.error(format_args!("two columns are named `{name}`")));
    }
    let decimal_commas: Vec<bool> = (0..names.len())
        .map(|column| uses_decimal_comma(&shown, column, separator))
        .collect();
    let decimal_mark = decimal_mark(&shown, decimal_commas.contains(&true));
    let read_for_row = Rc::new(Cell::new(0));
    let mut rows =
        reader(Limited(source, read_for_row.clone()), separator, preview).into_byte_records();
    rows.nth(above);

    let next_row = move || loop {
        read_for_row.set(0);
        let row = match rows.next()? {
            Ok(row) => row,
            Err(cause) => {
                return Some(Err(location
                    .at(rows.reader().position().line() as usize)
                    .error(cause)));
            }
        };
        let location = location.at(first_line(&row, rows.reader().position()));
        let Ok(row) = StringRecord::from_byte_record(row) else {
            return Some(Err(
                location.error("the text is not UTF-8; save the file as CSV UTF-8")
            ));
        };
        let filled = row
            .iter()
            .enumerate()
            .filter(|(_, cell)| !cell.trim().is_empty())
            .last()
            .map_or(0, |(at, _)| at + 1);
        // Files joined end to end repeat their header.
        if filled == 0
            || row
                .iter()
                .zip(&names)
                .all(|(cell, name)| cell.len() < 200 && field_name(cell) == *name)
        {
            continue;
        }
        let needed = names
            .iter()
            .rposition(|name| !name.is_empty())
            .map_or(0, |at| at + 1);
        if filled > names.len() || row.len() < needed {
            return Some(Err(location.error(format_args!(
                "the row has {} cells, but the header has {needed}",
                row.len()
            ))));
        }
        let cells = row.iter().zip(&decimal_commas).map(|(cell, &comma)| {
            let number = (comma && decimal_mark == Some(','))
                .then(|| respelled(',', cell))
                .flatten();
            Value::from(number.unwrap_or_else(|| cell.trim_end_matches('\r').into()))
        });
        let fields = names
            .iter()
            .cloned()
            .zip(cells)
            .filter(|(name, _)| !name.is_empty())
            .collect();
        let grouped = |(name, cell): (&String, &str)| {
            let mark =
                decimal_mark.filter(|_| is_grouped_by(',', cell) || is_grouped_by('.', cell))?;
            Some((name.clone(), respelled(mark, cell)?.into()))
        };
        let settled = names.iter().zip(&row).filter_map(grouped).collect();
        return Some(Ok(Row::Fields(Record {
            fields,
            location,
            settled,
        })));
    };
    Ok(Box::new(std::iter::from_fn(next_row)))
}

/// The reader's own start of a row lies before any blank lines.
fn first_line(row: &csv::ByteRecord, end: &csv::Position) -> usize {
    let inside = row.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
    let start = row.position().map_or(1, csv::Position::line);
    end.line().saturating_sub(inside + 1).max(start) as usize
}
