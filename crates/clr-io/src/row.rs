//! What every format yields: chunks of rows, which any thread can read.

use std::{borrow::Cow, ops::ControlFlow, sync::Arc};

use clr_record::{
    Error, ErrorKind,
    json::{each_field, mended},
    numbers::{is_grouped_by, respelled},
};
use smallvec::SmallVec;

use crate::{
    cell::{Cell, Nested, Visit},
    path::after,
};

/// The longest line or row, far above any real sample.
pub(crate) const MAX_RECORD_BYTES: usize = 256 << 20;
/// Enough to outweigh handing a chunk to a thread, and little enough to stay in that one's cache.
pub(crate) const CHUNK_BYTES: usize = 256 << 10;
/// The rows of a JSON file seldom have more different sets of fields.
const SHAPES_KEPT: usize = 8;

pub(crate) fn too_long() -> Error {
    let limit = MAX_RECORD_BYTES >> 20;
    Error::new(
        ErrorKind::TooLarge,
        format_args!("a record is longer than the limit of {limit} MiB"),
    )
}

/// Letter case, spaces and hyphens do not matter in the names of columns.
pub(crate) fn field_name(written: &str) -> String {
    written.trim().to_lowercase().replace([' ', '-'], "_")
}

/// How a column of a table writes numbers, where the table settles that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Decimals {
    /// The mark with which the table writes all of its decimals.
    pub(crate) mark: char,
    /// Whether this column was seen to have decimals after a comma.
    pub(crate) has_commas: bool,
}

impl Decimals {
    /// Whether `cell` is plainly in no need of [`settle`](Self::settle).
    #[inline]
    pub(crate) fn is_plain(self, cell: &Cell<'_>) -> bool {
        let is_in_doubt = |byte: u8| byte == b',' || byte == b'.' && self.mark == ',';
        !matches!(cell, Cell::Text(text) if text.bytes().any(is_in_doubt))
    }

    /// What a cell such as `1.234` means as a number, if that is not simply what it says.
    pub(crate) fn settle(self, cell: &Cell<'_>) -> Option<String> {
        let text = cell.string().filter(|_| !self.is_plain(cell))?;
        let is_in_doubt = self.has_commas || is_grouped_by(',', &text) || is_grouped_by('.', &text);
        is_in_doubt.then(|| respelled(self.mark, &text))?
    }
}

/// The columns of some rows.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Header {
    /// Each as its [`field_name`].
    pub(crate) names: Vec<String>,
    /// For each column, or else empty.
    pub(crate) decimals: Vec<Decimals>,
    /// The columns whose values cannot be read, and why not.
    pub(crate) unreadable: Vec<(usize, String)>,
}

impl Header {
    pub(crate) fn of<'n>(written: impl IntoIterator<Item = &'n str>) -> Self {
        Self {
            names: written.into_iter().map(field_name).collect(),
            ..Self::default()
        }
    }

    /// The place of the column with this `name`.
    pub(crate) fn place(&self, name: &str) -> Option<usize> {
        self.names.iter().rposition(|own| own == name)
    }

    /// The place of the column in which `path` starts, and the rest of the path.
    pub(crate) fn locate<'p>(&self, path: &'p str) -> Option<(usize, &'p str)> {
        let whole = self.place(&field_name(path)).map(|place| (place, ""));
        whole.or_else(|| {
            let names = self.names.iter().enumerate().rev();
            let starts = names.filter_map(|(place, name)| Some((place, after(name, path)?)));
            starts.min_by_key(|(_, rest)| rest.len())
        })
    }
}

/// One row, with a cell for each column.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) header: &'a Arc<Header>,
    pub(crate) cells: &'a [Cell<'a>],
    /// The JSON in which its cells lie, if they do.
    pub(crate) json: Option<&'a str>,
}

impl<'a> Row<'a> {
    pub(crate) fn as_cell(&self) -> Cell<'_> {
        Cell::Object(self, 0)
    }

    pub(crate) fn at(&self, path: &str) -> Option<Cell<'a>> {
        let (place, rest) = self.header.locate(path)?;
        self.cells[place].at(rest)
    }
}

impl Nested for Row<'_> {
    fn each<'a>(&'a self, _: usize, visit: Visit<'_, 'a>) {
        let fields = self.header.names.iter().zip(self.cells);
        let _ = (fields.filter(|(name, _)| !name.is_empty()))
            .try_for_each(|(name, cell)| visit(name.into(), cell.clone()));
    }
}

/// A row as its chunk holds it.
pub(crate) enum Entry<'a> {
    /// Not parsed yet, since the problems file has a faster way than through a [`Row`].
    Json(&'a str),
    Row(Row<'a>),
}

/// Is given each row of a chunk and its line, until it breaks.
pub(crate) type VisitEntry<'v> =
    &'v mut dyn FnMut(usize, Result<Entry<'_>, Error>) -> ControlFlow<()>;

/// Some rows of a file.
pub(crate) trait Chunk: Send {
    /// How many rows come before it, if that is known without reading them.
    fn place(&self) -> Option<usize>;

    fn each_entry(&self, visit: VisitEntry<'_>);
}

/// A chunk, or why the file cannot be read there.
pub(crate) type NextChunk = Result<Box<dyn Chunk>, Error>;

/// The chunks of one file, in order.
pub(crate) trait Chunks: Iterator<Item = NextChunk> {
    /// Where columns are stored apart, leaves out of later chunks those that are not used.
    fn keep_columns(&mut self, _is_used: &dyn Fn(&str) -> bool) {}
}

/// The names and cells of an object, on their way to being a row.
#[derive(Default)]
pub(crate) struct Split<'a> {
    names: SmallVec<[Cow<'a, str>; 16]>,
    cells: SmallVec<[Cell<'a>; 16]>,
}

impl<'a> Split<'a> {
    #[inline(always)]
    pub(crate) fn push(&mut self, name: Cow<'a, str>, cell: Cell<'a>) -> ControlFlow<()> {
        self.names.push(name);
        self.cells.push(cell);
        ControlFlow::Continue(())
    }

    #[inline]
    fn push_all(&mut self, object: &'a str) -> Result<(), Error> {
        // Each cell is made where it lies, since moving one costs more than making it.
        let mut values = SmallVec::<[&str; 16]>::new();
        each_field(object, |name, json| {
            self.names.push(name);
            values.push(json);
            ControlFlow::Continue(())
        })?;
        (self.cells).extend(values.iter().map(|json| Cell::of_json(json)));
        Ok(())
    }
}

/// Makes rows of objects. Those with the same fields share a header.
#[derive(Default)]
pub(crate) struct Shapes(Vec<(Vec<String>, Arc<Header>)>);

impl Shapes {
    #[inline]
    pub(crate) fn row<'a>(&'a mut self, split: &'a Split<'_>, json: Option<&'a str>) -> Row<'a> {
        let is_its_shape = |(names, _): &(Vec<String>, _)| names[..] == split.names[..];
        let place = self.0.iter().position(is_its_shape).unwrap_or_else(|| {
            let names = || split.names.iter().map(AsRef::as_ref);
            self.0.truncate(SHAPES_KEPT - 1);
            let header = Header::of(names()).into();
            self.0
                .insert(0, (names().map(String::from).collect(), header));
            0
        });
        Row {
            header: &self.0[place].1,
            cells: &split.cells,
            json,
        }
    }

    /// What `read` makes of the row that `entry` is.
    #[inline]
    pub(crate) fn read<T>(
        &mut self,
        entry: Entry<'_>,
        read: impl FnOnce(Row<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let json = match entry {
            Entry::Row(row) => return read(row),
            Entry::Json(json) => json,
        };
        let proper;
        let mut split = Split::default();
        let json = match split.push_all(json) {
            Ok(()) => json,
            Err(cause) => {
                proper = mended(json).ok_or(cause)?;
                split = Split::default();
                split.push_all(&proper)?;
                &proper
            }
        };
        read(self.row(&split, Some(json)))
    }
}
