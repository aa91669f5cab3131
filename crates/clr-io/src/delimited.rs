//! CSV and TSV, as spreadsheets save them.

use std::{
    collections::HashSet,
    io::{self, BufRead, Read},
};

use clr_record::{
    Error, ErrorKind, Location,
    numbers::{is_grouped_by, respelled, shows_decimal_mark},
};
use csv::{ByteRecord, ReaderBuilder, StringRecord, Terminator};

use crate::{
    quotes::QuoteCheck,
    record::{Record, field_name},
    row::{ByteCount, IsColumn, MAX_RECORD_BYTES, Row, Rows, line_end},
};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header is among this many first rows. Those above it are titles and notes.
const ROWS_SEARCHED: usize = 30;
/// No column has a longer name, so a longer cell need not be compared with the header.
const LONGEST_NAME: usize = 200;

/// The crate's default would end a row at the CR of a CRLF, which makes line numbers lag.
fn reader<R: Read>(source: R, separator: u8, preview: &str) -> csv::Reader<R> {
    ReaderBuilder::new()
        .delimiter(separator)
        .terminator(Terminator::Any(line_end(preview)))
        .has_headers(false)
        .flexible(true)
        .from_reader(source)
}

fn rows_of(preview: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    reader(preview.as_bytes(), separator, preview)
        .into_records()
        .flatten()
}

/// Fails once too much has been read since the count was last reset.
struct Limited {
    source: Box<dyn BufRead>,
    count: ByteCount,
}

impl Read for Limited {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.count.get() > MAX_RECORD_BYTES as u64 {
            let limit = MAX_RECORD_BYTES >> 20;
            return Err(io::Error::other(format!(
                "a row is longer than {limit} MiB; is a quote left open?"
            )));
        }
        let len = self.source.read(buffer)?;
        self.count.add(len as u64);
        Ok(len)
    }
}

/// How a table is written.
struct Dialect {
    separator: u8,
    rows_above_header: usize,
}

impl Dialect {
    /// The one whose header has the most known names, and then the most cells. A row inside a
    /// quoted cell of an earlier header's table is no header.
    fn of(preview: &str, is_column: IsColumn<'_>) -> Self {
        let mut candidates = Vec::new();
        let mut quoted_lines = Vec::new();
        for separator in SEPARATORS {
            let mut is_below_a_header = false;
            for (rows_above_header, row) in
                rows_of(preview, separator).take(ROWS_SEARCHED).enumerate()
            {
                let cells = || row.iter().filter(|cell| !cell.trim().is_empty());
                let known = cells().filter(|cell| is_column(&field_name(cell))).count();
                let start = row.position().map_or(0, csv::Position::byte);
                if is_below_a_header && row.as_slice().contains(['\n', '\r']) {
                    quoted_lines.push(start + 1..start + row.as_slice().len() as u64);
                }
                is_below_a_header |= known > 0 && row.len() > 1;
                candidates.push((
                    start,
                    (known, cells().count()),
                    Self {
                        separator,
                        rows_above_header,
                    },
                ));
            }
        }
        candidates.retain(|(start, ..)| !quoted_lines.iter().any(|lines| lines.contains(start)));
        let best = candidates
            .into_iter()
            .min_by_key(|(_, merit, _)| std::cmp::Reverse(*merit));
        best.map_or(
            Self {
                separator: b',',
                rows_above_header: 0,
            },
            |(.., dialect)| dialect,
        )
    }
}

/// A table's columns, and how it writes numbers.
struct Header {
    names: Vec<String>,
    /// For each column, whether it writes decimals with a comma.
    decimal_commas: Vec<bool>,
    /// The mark with which the table writes all of its decimals, if there is one.
    decimal_mark: Option<char>,
}

impl Header {
    /// `rows` start with the header itself.
    fn of(rows: &[StringRecord], separator: u8) -> Self {
        let names: Vec<String> = rows.first().into_iter().flatten().map(field_name).collect();
        // Without semicolons between the cells, `1,2` is more likely a list.
        let has_decimal_comma = |cell: &str| {
            shows_decimal_mark(',', cell) && (separator == b';' || cell.starts_with("0,"))
        };
        let uses_commas = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .any(has_decimal_comma)
        };
        let decimal_commas: Vec<bool> = (0..names.len()).map(uses_commas).collect();
        let uses_points = rows
            .iter()
            .flatten()
            .any(|cell| shows_decimal_mark('.', cell));
        let decimal_mark = match (uses_points, decimal_commas.contains(&true)) {
            (true, false) => Some('.'),
            (false, true) => Some(','),
            _ => None,
        };
        Self {
            names,
            decimal_commas,
            decimal_mark,
        }
    }

    fn repeated_name(&self, is_column: IsColumn<'_>) -> Option<&String> {
        let mut seen = HashSet::new();
        self.names
            .iter()
            .find(|name| !seen.insert(*name) && is_column(name))
    }

    /// Files joined end to end repeat their header.
    fn is_repeated_by(&self, row: &StringRecord) -> bool {
        let mut cells = row.iter().zip(&self.names);
        cells.all(|(cell, name)| cell.len() < LONGEST_NAME && field_name(cell) == *name)
    }

    /// `None` for a row that holds no data.
    fn record(&self, row: ByteRecord, location: Location) -> Result<Option<Record>, Error> {
        let malformed = |cause: String| Error::new(ErrorKind::Malformed, cause).at(&location);
        let row = StringRecord::from_byte_record(row)
            .map_err(|_| malformed("the text is not UTF-8; save the file as CSV UTF-8".into()))?;
        let filled = len_without_blank_end(row.iter());
        if filled == 0 || self.is_repeated_by(&row) {
            return Ok(None);
        }
        let needed = len_without_blank_end(self.names.iter().map(String::as_str));
        if filled > self.names.len() || row.len() < needed {
            return Err(malformed(format!(
                "the row has {} cells, but the header has {needed}",
                row.len()
            )));
        }

        let mut record = Record::new(Default::default(), location);
        for ((name, cell), &uses_commas) in self.names.iter().zip(&row).zip(&self.decimal_commas) {
            if name.is_empty() {
                continue;
            }
            record
                .fields
                .insert(name.clone(), cell.trim_end_matches('\r').into());
            if let Some(mark) = self.decimal_mark
                && (uses_commas && mark == ','
                    || is_grouped_by(',', cell)
                    || is_grouped_by('.', cell))
                && let Some(number) = respelled(mark, cell)
            {
                record.settled.push((name.clone(), number.into()));
            }
        }
        Ok(Some(record))
    }
}

fn len_without_blank_end<'a>(cells: impl Iterator<Item = &'a str>) -> usize {
    let filled = cells
        .enumerate()
        .filter(|(_, cell)| !cell.trim().is_empty());
    filled.last().map_or(0, |(place, _)| place + 1)
}

pub(crate) fn open(
    source: Box<dyn BufRead>,
    preview: &str,
    is_column: IsColumn<'_>,
    location: Location,
) -> Result<Rows, Error> {
    let Dialect {
        separator,
        rows_above_header,
    } = Dialect::of(preview, is_column);
    let first_rows: Vec<_> = rows_of(preview, separator)
        .skip(rows_above_header)
        .collect();
    let header = Header::of(&first_rows, separator);
    if let Some(name) = header.repeated_name(is_column) {
        return Err(location.error(format_args!("two columns are named `{name}`")));
    }
    let row_bytes = ByteCount::default();
    let source = Limited {
        source,
        count: row_bytes.clone(),
    };
    let source = QuoteCheck::new(source, separator, line_end(preview));
    let mut rows = reader(source, separator, preview).into_byte_records();
    if let Some(Err(cause)) = rows
        .by_ref()
        .take(rows_above_header + 1)
        .find(Result::is_err)
    {
        return Err(Error::caused_by(ErrorKind::Malformed, cause).at(&location));
    }

    let next_row = move || loop {
        row_bytes.reset();
        let row = rows.next()?;
        let end = rows.reader().position();
        let record =
            match row {
                Ok(row) => {
                    let location = location.at(first_line(&row, end));
                    header.record(row, location)
                }
                Err(cause) => Err(Error::caused_by(ErrorKind::Malformed, cause)
                    .at(&location.at(end.line() as usize))),
            };
        if let Some(record) = record.transpose() {
            return Some(record.map(Row::Fields));
        }
    };
    Ok(Box::new(std::iter::from_fn(next_row)))
}

/// The reader's own start of a row lies before any blank lines.
fn first_line(row: &ByteRecord, end: &csv::Position) -> usize {
    let inside = row.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
    let start = row.position().map_or(1, csv::Position::line);
    end.line().saturating_sub(inside + 1).max(start) as usize
}
