//! What every container yields: rows of a bounded size.

use std::{cell::Cell, rc::Rc};

use clr_record::{Error, ErrorKind, Location};

use crate::record::Record;

/// The longest line or row, far above any real sample.
pub(crate) const MAX_RECORD_BYTES: usize = 256 << 20;

pub(crate) enum Row {
    /// Not parsed yet, since the problems file has a faster way than through a [`Record`].
    Json(String, Location),
    Fields(Record),
}

impl Row {
    pub(crate) fn into_record(self) -> Result<Record, Error> {
        match self {
            Self::Json(text, location) => Record::from_json(&text, &|_| true, location),
            Self::Fields(record) => Ok(record),
        }
    }
}

pub(crate) type Rows = Box<dyn Iterator<Item = Result<Row, Error>>>;

/// Knows some of the names that a table's header may hold.
pub(crate) type IsColumn<'a> = &'a dyn Fn(&str) -> bool;

/// A count of bytes, shared by a reader and whoever watches it.
#[derive(Clone, Default)]
pub(crate) struct ByteCount(Rc<Cell<u64>>);

impl ByteCount {
    pub(crate) fn add(&self, bytes: u64) {
        self.0.set(self.0.get() + bytes);
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.get()
    }

    pub(crate) fn reset(&self) {
        self.0.set(0);
    }
}

pub(crate) fn too_long() -> Error {
    let limit = MAX_RECORD_BYTES >> 20;
    Error::new(
        ErrorKind::TooLarge,
        format_args!("a record is longer than the limit of {limit} MiB"),
    )
}

/// A carriage return if the first line ends with that alone, as older Mac software writes; else a
/// line feed.
pub(crate) fn line_end(preview: &str) -> u8 {
    let Some(first_end) = preview.find(['\r', '\n']) else {
        return b'\n';
    };
    let after_returns = preview[first_end..].trim_start_matches('\r');
    if after_returns.is_empty() || after_returns.starts_with('\n') {
        b'\n'
    } else {
        b'\r'
    }
}
