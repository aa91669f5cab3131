//! CSV and TSV as spreadsheets save them, cut into chunks of whole rows.

use std::sync::Arc;

use clr_record::{Error, ErrorKind, Location, is_same_name};
use csv_core::{ReadRecordResult, ReaderBuilder, Terminator};

use crate::{
    blocks::{Blocks, count},
    cell::Cell,
    dialect::Dialect,
    quotes::{LeftOpen, RowEnds},
    row::{Chunk, Chunks, Entry, Header, MAX_RECORD_BYTES, NextChunk, Row, VisitEntry, field_name},
};

/// No column has a longer name, so a longer cell need not be compared with the header.
const LONGEST_NAME: usize = 200;

#[derive(Clone)]
struct Table {
    separator: u8,
    line_end: u8,
    header: Arc<Header>,
    /// How many cells a row must have: those up to the last that has a name.
    needed: usize,
}

struct Rows {
    table: Table,
    bytes: Vec<u8>,
    /// The line on which they start.
    line: usize,
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Malformed, cause)
}

impl Table {
    /// Files joined end to end repeat their header.
    fn is_header(&self, cells: &[Cell<'_>]) -> bool {
        let is_name = |(cell, name): (&Cell<'_>, &String)| {
            let text = cell.text().unwrap_or_default();
            let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
            is_same_name(text, name)
                || !name.is_ascii() && text.len() < LONGEST_NAME && field_name(text) == *name
        };
        cells.iter().zip(&self.header.names).all(is_name)
    }

    /// Whether a row with these `cells` holds data. If so, it is given one for each column.
    #[inline]
    fn check(&self, cells: &mut Vec<Cell<'_>>) -> Result<bool, Error> {
        let Some(last_filled) = cells.iter().rposition(|cell| !cell.is_blank()) else {
            return Ok(false);
        };
        if self.is_header(cells) {
            return Ok(false);
        }
        let columns = self.header.names.len();
        if last_filled >= columns || cells.len() < self.needed {
            return Err(malformed(format_args!(
                "the row has {} cells, but the header has {}",
                cells.len(),
                self.needed
            )));
        }
        if cells.len() != columns {
            cells.resize(columns, Cell::Null);
        }
        Ok(true)
    }
}

/// The cells of some rows, without their quotes and end to end.
struct Unquoted {
    text: Vec<u8>,
    /// Where each cell ends, from the start of its row.
    ends: Vec<usize>,
    /// For each row, its line and how many cells it has.
    rows: Vec<(usize, usize)>,
}

impl Rows {
    fn unquoted(&self) -> Unquoted {
        let line_end = self.table.line_end;
        let mut reader = ReaderBuilder::new()
            .delimiter(self.table.separator)
            .terminator(Terminator::Any(line_end))
            .build();
        let (mut text, mut ends) = (vec![0; self.bytes.len() + 1], vec![0; 1024]);
        let (mut len, mut cells, mut rows) = (0, 0, Vec::new());
        let (mut rest, mut line) = (&self.bytes[..], self.line);
        loop {
            while let [first, after @ ..] = rest
                && *first == line_end
            {
                (rest, line) = (after, line + 1);
            }
            let (row, line_feeds, cells_before) = (rest, reader.line(), cells);
            loop {
                let (result, read, written, ended) =
                    reader.read_record(rest, &mut text[len..], &mut ends[cells..]);
                (rest, len, cells) = (&rest[read..], len + written, cells + ended);
                match result {
                    ReadRecordResult::InputEmpty => {}
                    ReadRecordResult::OutputEndsFull => ends.resize(2 * ends.len(), 0),
                    ReadRecordResult::Record => break,
                    // The text has room for all of the bytes.
                    ReadRecordResult::OutputFull | ReadRecordResult::End => {
                        return Unquoted { text, ends, rows };
                    }
                }
            }
            rows.push((line, cells - cells_before));
            line += match line_end {
                b'\n' => (reader.line() - line_feeds) as usize,
                other => count(other, &row[..row.len() - rest.len()]),
            };
        }
    }
}

/// Fills `cells` from a row's `text`. It fails where one of the `ends` splits a character.
#[inline]
fn split<'a>(text: &'a str, ends: &[usize], cells: &mut Vec<Cell<'a>>) -> Option<()> {
    cells.resize(ends.len(), Cell::Null);
    let mut start = 0;
    for (cell, &end) in cells.iter_mut().zip(ends) {
        let mut own = text.get(start..end)?;
        while let [.., b'\r'] = own.as_bytes() {
            own = &own[..own.len() - 1];
        }
        (*cell, start) = (Cell::Text(own.into()), end);
    }
    Some(())
}

impl Chunk for Rows {
    fn place(&self) -> Option<usize> {
        None
    }

    fn each_entry(&self, visit: VisitEntry<'_>) {
        let Unquoted { text, ends, rows } = self.unquoted();
        let all = simdutf8::basic::from_utf8(&text).ok();
        let (mut ends, mut start, mut cells) = (&ends[..], 0, Vec::new());
        for (line, len) in rows {
            let own = ends.split_off(..len).unwrap_or_default();
            let span = start..start + own.last().unwrap_or(&0);
            start = span.end;
            let row = (all.and_then(|all| all.get(span.clone())))
                .or_else(|| str::from_utf8(&text[span]).ok());
            let has_data = match row.and_then(|row| split(row, own, &mut cells)) {
                Some(()) => self.table.check(&mut cells),
                None => Err(malformed(
                    "the text is not UTF-8; save the file as CSV UTF-8",
                )),
            };
            let entry = Entry::Row(Row {
                header: &self.table.header,
                cells: &cells,
                json: None,
            });
            if !matches!(has_data, Ok(false)) && visit(line, has_data.map(|_| entry)).is_break() {
                return;
            }
        }
    }
}

struct Cutter {
    blocks: Blocks,
    table: Table,
    ends: RowEnds,
    location: Location,
    /// The line on which what is held starts.
    line: usize,
    has_ended: bool,
}

/// `blocks` start after the header, on this `line`.
pub(crate) fn open(
    blocks: Blocks,
    dialect: Dialect,
    line: usize,
    location: Location,
) -> Box<dyn Chunks> {
    let last_named = (dialect.header.names.iter()).rposition(|name| !name.is_empty());
    Box::new(Cutter {
        blocks,
        ends: RowEnds::new(dialect.separator, dialect.line_end),
        table: Table {
            separator: dialect.separator,
            line_end: dialect.line_end,
            needed: last_named.map_or(0, |place| place + 1),
            header: dialect.header.into(),
        },
        location,
        line,
        has_ended: false,
    })
}

impl Cutter {
    /// How many bytes of what is held are whole rows, after one more block.
    fn advance(&mut self) -> Result<usize, Error> {
        let here = self.location.at(self.line);
        // The rows after such a fault are lost, so those before it must not pass for the whole file.
        let doubt = |cause: String| Error::new(ErrorKind::Ambiguous, cause);
        if self.blocks.held.len() > MAX_RECORD_BYTES {
            let limit = MAX_RECORD_BYTES >> 20;
            let cause = format!("a row is longer than {limit} MiB; is a quote left open?");
            return Err(doubt(cause).at(&here));
        }
        let has_more = self.blocks.read_more();
        self.has_ended = !has_more.map_err(|cause| here.io_error(cause))?;
        let held = &self.blocks.held;
        self.ends.cut(held, self.has_ended).map_err(|LeftOpen(at)| {
            let line = self.line + count(self.table.line_end, &held[..at]);
            let cause =
                format!("the quote that opens on line {line} is not closed where its cell ends");
            doubt(cause).at(&self.location.at(line))
        })
    }
}

impl Iterator for Cutter {
    type Item = NextChunk;

    fn next(&mut self) -> Option<NextChunk> {
        while !self.has_ended {
            let bytes = match self.advance() {
                Ok(0) => continue,
                Ok(len) => self.blocks.take(len),
                Err(error) => {
                    self.has_ended = true;
                    return Some(Err(error));
                }
            };
            let (table, line) = (self.table.clone(), self.line);
            self.line += count(table.line_end, &bytes);
            return Some(Ok(Box::new(Rows { table, bytes, line })));
        }
        None
    }
}

impl Chunks for Cutter {}
