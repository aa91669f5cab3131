//! Arrow's record batches as chunks. Parquet, Arrow's own files and tables in memory all come this way.

use std::{
    fs::File,
    io::{BufReader, Cursor, Read},
    path::Path,
    sync::Arc,
};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, Schema};
use clr_record::{Error, ErrorKind, Location};
use serde_json::Value;

use crate::{
    cell::Cell,
    columns::Feature,
    layout::Column,
    requests,
    row::{Chunk, Chunks, Entry, Header, NextChunk, Row, VisitEntry, field_name},
};

/// The most rows of a chunk.
const CHUNK_ROWS: usize = 4096;
/// The cells of so many rows are made a column at a time.
const ROWS_AT_ONCE: usize = 64;

/// The readers of binary formats panic on some damaged files.
pub(crate) fn guarded<T, E: std::error::Error + Send + Sync + 'static>(
    read: impl FnOnce() -> Result<T, E>,
) -> Result<T, Error> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)) {
        Ok(result) => result.map_err(|cause| Error::caused_by(ErrorKind::Malformed, cause)),
        Err(_) => Err(Error::new(ErrorKind::Malformed, "the data is damaged")),
    }
}

/// How many rows of this mean size make a chunk. A row of numbers costs more than its bytes, and one
/// of whole replies less, so they may have more bytes than a chunk of text.
pub(crate) fn rows_of_a_chunk(bytes: usize, rows: usize) -> usize {
    (rows.saturating_mul(4 * crate::row::CHUNK_BYTES) / bytes.max(1)).clamp(1, CHUNK_ROWS)
}

/// The features that Hugging Face notes beside a table, by column.
pub(crate) fn features_of(schema: &Schema) -> Arc<Value> {
    let noted = schema.metadata().get("huggingface");
    let mut noted: Value =
        (noted.and_then(|json| serde_json::from_str(json).ok())).unwrap_or_default();
    Arc::new((noted.pointer_mut("/info/features")).map_or(Value::Null, Value::take))
}

pub(crate) struct Rows {
    pub(crate) batch: RecordBatch,
    pub(crate) features: Arc<Value>,
    pub(crate) place: usize,
}

impl Chunk for Rows {
    fn place(&self) -> Option<usize> {
        Some(self.place)
    }

    fn each_entry(&self, visit: VisitEntry<'_>) {
        let fields = self.batch.schema_ref().fields();
        let mut header = Header::of(fields.iter().map(|field| field.name().as_str()));
        let mut columns = Vec::new();
        for (place, (field, array)) in fields.iter().zip(self.batch.columns()).enumerate() {
            let name = header.names[place].as_str();
            let feature = Feature {
                noted: &self.features[field.name()],
                drops_nulls: requests::is_field(name)
                    || Column::Problem.usual_names().contains(&name),
            };
            match feature.open(array) {
                Ok(column) => columns.push((place, column)),
                Err(kind) => {
                    let why = format!("column `{name}`: values of the type {kind} are not read");
                    header.unreadable.push((place, why));
                }
            }
        }
        let (header, width) = (Arc::new(header), fields.len().max(1));
        let rows = self.batch.num_rows();
        let mut cells = vec![Cell::Null; width * ROWS_AT_ONCE.min(rows)];
        let _ = (0..rows).step_by(ROWS_AT_ONCE).try_for_each(|first| {
            cells.truncate(width * (rows - first));
            for (place, column) in &columns {
                column.fill(first, &mut cells[*place..], width);
            }
            (first..)
                .zip(cells.chunks(width))
                .try_for_each(|(row, cells)| {
                    let entry = Entry::Row(Row {
                        header: &header,
                        cells,
                        json: None,
                    });
                    visit(self.place + row + 1, Ok(entry))
                })
        });
    }
}

struct Batches {
    /// `None` after a fault.
    reader: Option<Box<dyn RecordBatchReader>>,
    features: Arc<Value>,
    /// The places of the columns that are kept.
    kept: Vec<usize>,
    /// What is left of the last batch, and how many of its rows make a chunk.
    rest: (RecordBatch, usize),
    place: usize,
    location: Location,
}

/// The chunks of batches that are decoded whole.
pub(crate) fn of_reader(reader: Box<dyn RecordBatchReader>, location: Location) -> Box<dyn Chunks> {
    let schema = reader.schema();
    Box::new(Batches {
        reader: Some(reader),
        features: features_of(&schema),
        kept: (0..schema.fields().len()).collect(),
        rest: (RecordBatch::new_empty(schema), 0),
        place: 0,
        location,
    })
}

impl Batches {
    fn next_rows(&mut self) -> Result<Option<Rows>, Error> {
        while self.rest.0.num_rows() == 0 {
            let Some(batch) =
                guarded(|| self.reader.as_mut().and_then(Iterator::next).transpose())?
            else {
                return Ok(None);
            };
            let size = |array: &arrow_array::ArrayRef| array.to_data().get_slice_memory_size();
            let bytes = batch.columns().iter().flat_map(size).sum();
            self.rest = (batch.clone(), rows_of_a_chunk(bytes, batch.num_rows()));
        }
        let (rest, most) = &mut self.rest;
        let len = rest.num_rows().min(*most);
        let batch = guarded(|| rest.slice(0, len).project(&self.kept))?;
        *rest = rest.slice(len, rest.num_rows() - len);
        self.place += len;
        Ok(Some(Rows {
            batch,
            features: self.features.clone(),
            place: self.place - len,
        }))
    }
}

impl Iterator for Batches {
    type Item = NextChunk;

    fn next(&mut self) -> Option<NextChunk> {
        Some(match self.next_rows().transpose()? {
            Ok(rows) => Ok(Box::new(rows)),
            Err(error) => {
                (self.reader, self.rest.0) = (None, self.rest.0.slice(0, 0));
                Err(error.at(&self.location.at(self.place + 1)))
            }
        })
    }
}

impl Chunks for Batches {
    fn keep_columns(&mut self, is_used: &dyn Fn(&str) -> bool) {
        let fields = self.rest.0.schema_ref().fields();
        (self.kept).retain(|&place| is_used(&field_name(fields[place].name())));
    }
}

/// How the batches of a file are framed.
#[derive(Clone, Copy)]
pub(crate) enum Framing {
    File,
    Stream,
}

fn reader(
    path: &Path,
    mut stream: impl Read + 'static,
    framing: Framing,
) -> Result<Box<dyn RecordBatchReader>, ArrowError> {
    Ok(match framing {
        Framing::Stream => Box::new(StreamReader::try_new(BufReader::new(stream), None)?),
        Framing::File if path.is_file() => {
            Box::new(FileReader::try_new_buffered(File::open(path)?, None)?)
        }
        // Its index is at the end, so it must be held whole.
        Framing::File => {
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes)?;
            Box::new(FileReader::try_new(Cursor::new(bytes), None)?)
        }
    })
}

pub(crate) fn open(
    path: &Path,
    stream: impl Read + 'static,
    framing: Framing,
    location: Location,
) -> Result<Box<dyn Chunks>, Error> {
    let reader = guarded(|| reader(path, stream, framing)).map_err(|error| error.at(&location))?;
    Ok(of_reader(reader, location))
}
