//! Works out how a table is written: its separator, its header and its decimal mark.

use std::{cmp::Reverse, collections::HashSet};

use clr_record::{Error, numbers::shows_decimal_mark};
use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};

use crate::{
    blocks::line_end,
    row::{Decimals, Header, field_name},
};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header is among this many first rows. Those above it are titles and notes.
const ROWS_SEARCHED: usize = 30;

/// What a reader knows of the header that it looks for.
#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    /// Knows some of the names that it may hold.
    pub(crate) is_column: &'a dyn Fn(&str) -> bool,
    /// Whether these names include all that are needed.
    pub(crate) is_enough: &'a dyn Fn(&[String]) -> bool,
}

pub(crate) struct Dialect {
    pub(crate) separator: u8,
    pub(crate) line_end: u8,
    pub(crate) header: Header,
    /// The bytes up to the end of the header.
    pub(crate) header_end: usize,
}

/// The crate's default would end a row at the CR of a CRLF, which makes line numbers lag.
fn reader(start: &[u8], separator: u8, line_end: u8) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(separator)
        .terminator(Terminator::Any(line_end))
        .has_headers(false)
        .flexible(true)
        .from_reader(start)
}

/// A row that may be the header.
struct Candidate {
    separator: u8,
    bytes: std::ops::Range<u64>,
    names: Vec<String>,
    filled: usize,
    /// How many different names it has that are known.
    known: usize,
    has_line_ends: bool,
}

fn candidates(start: &[u8], separator: u8, line_end: u8, expected: Expected<'_>) -> Vec<Candidate> {
    let (mut reader, mut row) = (reader(start, separator, line_end), ByteRecord::new());
    let mut candidates = Vec::new();
    while candidates.len() < ROWS_SEARCHED && reader.read_byte_record(&mut row).unwrap_or(false) {
        let name = |cell| field_name(&String::from_utf8_lossy(cell));
        let names: Vec<String> = row.iter().map(name).collect();
        let filled = || names.iter().filter(|name| !name.is_empty());
        let known: HashSet<_> = filled().filter(|name| (expected.is_column)(name)).collect();
        candidates.push(Candidate {
            separator,
            bytes: row.position().map_or(0, csv::Position::byte)..reader.position().byte(),
            filled: filled().count(),
            known: known.len(),
            has_line_ends: row.iter().any(|cell| {
                let cell = cell.strip_suffix(b"\r").unwrap_or(cell);
                cell.contains(&b'\n') || cell.contains(&b'\r')
            }),
            names,
        });
    }
    candidates
}

/// The first row that has the needed columns, and is no narrower than the next. Failing that, the one with
/// the most known names, and then the most cells.
fn header_among(tables: &[Vec<Candidate>], expected: Expected<'_>) -> Option<(usize, usize)> {
    let below_a_header = tables.iter().flat_map(|rows| {
        let above = |row: &&Candidate| row.known == 0 || row.names.len() < 2;
        rows.iter().skip_while(above).skip(1)
    });
    // A line inside a quoted cell of an earlier header's table is no header.
    let quoted: Vec<_> = below_a_header.filter(|row| row.has_line_ends).collect();
    let is_quoted = |row: &Candidate| {
        let is_around = |cell: &&Candidate| {
            cell.bytes.start < row.bytes.start && row.bytes.start < cell.bytes.end
        };
        quoted.iter().any(is_around)
    };
    let merit = |&(table, place): &(usize, usize)| {
        let row = &tables[table][place];
        let next = tables[table][place + 1..].iter().find(|row| row.filled > 0);
        let is_wide = next.is_none_or(|next| next.filled <= row.names.len());
        let is_complete = is_wide && row.known > 1 && (expected.is_enough)(&row.names);
        let first_complete = is_complete.then_some(Reverse(row.bytes.start));
        Reverse((first_complete, row.known, row.filled))
    };
    let places = (0..tables.len())
        .flat_map(|table| (0..tables[table].len()).map(move |place| (table, place)));
    (places.filter(|&(table, place)| !is_quoted(&tables[table][place]))).min_by_key(merit)
}

/// How each of so many `columns` writes numbers, if the `rows` agree on one decimal mark.
fn decimals(mut rows: Reader<&[u8]>, separator: u8, columns: usize) -> Vec<Decimals> {
    let (mut commas, mut has_points) = (vec![false; columns], false);
    let mut row = ByteRecord::new();
    while rows.read_byte_record(&mut row).unwrap_or(false) {
        for (cell, has_commas) in row.iter().zip(&mut commas) {
            let shows = |mark: u8| {
                cell.contains(&mark)
                    && str::from_utf8(cell).is_ok_and(|cell| shows_decimal_mark(mark.into(), cell))
            };
            has_points = has_points || shows(b'.');
            // Without semicolons between the cells, `1,2` is more likely a list.
            let may_have_one = separator == b';' || cell.starts_with(b"0,");
            *has_commas = *has_commas || may_have_one && shows(b',');
        }
    }
    let mark = match (has_points, commas.contains(&true)) {
        (true, false) => '.',
        (false, true) => ',',
        _ => return Vec::new(),
    };
    let of_column = |has_commas| Decimals { mark, has_commas };
    commas.into_iter().map(of_column).collect()
}

impl Dialect {
    /// That of the table which begins with `start`. `preview` is the same as text.
    pub(crate) fn of(start: &[u8], preview: &str, expected: Expected<'_>) -> Result<Self, Error> {
        let line_end = line_end(preview);
        let mut tables =
            SEPARATORS.map(|separator| candidates(start, separator, line_end, expected));
        let (table, place) = header_among(&tables, expected)
            .ok_or_else(|| Error::invalid("there is no header near the start"))?;
        let row = tables[table].swap_remove(place);
        let mut seen = HashSet::new();
        let mut repeated = row.names.iter().filter(|name| !seen.insert(*name));
        if let Some(name) = repeated.find(|name| (expected.is_column)(name)) {
            return Err(Error::invalid(format_args!(
                "two columns are named `{name}`"
            )));
        }
        let header_end = row.bytes.end as usize;
        let rows = reader(&start[header_end..], row.separator, line_end);
        Ok(Self {
            separator: row.separator,
            line_end,
            header: Header {
                decimals: decimals(rows, row.separator, row.names.len()),
                names: row.names,
                unreadable: Vec::new(),
            },
            header_end,
        })
    }
}
