//! Opens a file of any container and yields its rows.

use std::{
    cell::Cell,
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
    rc::Rc,
};

use crate::{Error, Location, Record, delimited, json};

/// The longest line or row, far above any real sample.
pub(crate) const MAX_RECORD_BYTES: usize = 256 << 20;
/// How much of a text file is looked at to tell JSON from a table, and to find its separator and header.
const PREVIEW_BYTES: u64 = 1 << 20;

pub(crate) enum Row {
    /// Not parsed yet, since the problems file has a faster way than through a [`Record`].
    Json(String, Location),
    Fields(Record),
}

impl Row {
    pub(crate) fn into_record(self) -> Result<Record, Error> {
        match self {
            Self::Json(text, location) => json::record(&text, location),
            Self::Fields(record) => Ok(record),
        }
    }
}

pub(crate) type Rows = Box<dyn Iterator<Item = Result<Row, Error>>>;

struct Counting<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0
            .read(buffer)
            .inspect(|&len| self.1.set(self.1.get() + len as u64))
    }
}

pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

/// A carriage return if the first line ends with that alone, as older Mac software writes; else a line feed.
pub(crate) fn line_end(preview: &str) -> u8 {
    let end = preview
        .find(['\r', '\n'])
        .map_or("", |at| preview[at..].trim_start_matches('\r'));
    if end.is_empty() || end.starts_with('\n') {
        b'\n'
    } else {
        b'\r'
    }
}

fn preview(reader: &mut impl Read, len: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    reader.take(len).read_to_end(&mut start).map(|_| start)
}

/// `is_column` knows some name that a table's header must hold. Bytes read are added to `progress`.
pub(crate) fn open(
    path: &Path,
    is_column: &dyn Fn(&str) -> bool,
    progress: &Rc<Cell<u64>>,
) -> Result<Rows, Error> {
    let location = Location::of(path);
    let fail = |cause: io::Error| location.error(cause);
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(fail)?)
    };
    let mut source = Counting(source, progress.clone());
    let magic = preview(&mut source, 4).map_err(fail)?;
    match &magic[..] {
        #[cfg(feature = "parquet")]
        b"PAR1" => {
            return crate::parquet::open(
                path,
                Cursor::new(magic).chain(source),
                location,
                progress.clone(),
            );
        }
        #[cfg(not(feature = "parquet"))]
        b"PAR1" => {
            return Err(
                location.error("this build does not read Parquet; turn on the `parquet` feature")
            );
        }
        [0x1f, 0x8b, ..] | b"PK\x03\x04" | b"\x28\xb5\x2f\xfd" => {
            return Err(
                location.error("this is an archive or a workbook; unpack it, or save it as CSV")
            );
        }
        _ => {}
    }
    let mut text = decoded(Cursor::new(magic).chain(source));
    let start = preview(&mut text, PREVIEW_BYTES).map_err(fail)?;
    let shown = String::from_utf8_lossy(&start).into_owned();
    let whole: Box<dyn BufRead> = Box::new(BufReader::with_capacity(
        1 << 16,
        Cursor::new(start).chain(text),
    ));
    let named_json = path.extension().is_some_and(|own| {
        ["json", "jsonl", "ndjson"]
            .iter()
            .any(|e| own.eq_ignore_ascii_case(e))
    });
    // A broken first line must not make JSON Lines look like a table.
    let looks_like_json = shown.trim_start().starts_with(['{', '['])
        || shown
            .lines()
            .nth(1)
            .is_some_and(|line| line.starts_with("{\""));
    match shown.trim().is_empty() {
        true if (shown.len() as u64) < PREVIEW_BYTES => Err(location.error("the file is empty")),
        _ if named_json || looks_like_json => Ok(json::open(whole, &shown, location)),
        _ => delimited::open(whole, &shown, is_column, location),
    }
}
