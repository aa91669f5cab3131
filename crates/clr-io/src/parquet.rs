//! A Parquet file as Arrow's batches. After its first rows, only the columns in use are decoded.

use std::{fs::File, io::Read, path::Path, sync::Arc};

use clr_record::{Error, Location};
use parquet::{
    arrow::{
        ProjectionMask,
        arrow_reader::{
            ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
        },
    },
    errors::Result as Decoded,
    file::{metadata::ColumnChunkMetaData, reader::ChunkReader},
};
use serde_json::Value;

use crate::{
    arrow::{Rows, features_of, guarded, rows_of_a_chunk},
    counting::ByteCount,
    row::{Chunks, NextChunk, field_name},
};

/// The layout is recognised from these, with all of their columns.
const FIRST_ROWS: usize = 32;

struct Batches<S> {
    source: Box<dyn Fn() -> std::io::Result<S>>,
    metadata: ArrowReaderMetadata,
    features: Arc<Value>,
    kept: ProjectionMask,
    /// That of the rows after the first.
    reader: Option<ParquetRecordBatchReader>,
    place: usize,
    has_ended: bool,
    location: Location,
    progress: ByteCount,
    /// The bytes of a row that are still to be counted as progress.
    row_bytes: u64,
}

impl<S: ChunkReader + 'static> Batches<S> {
    fn rows(&self) -> usize {
        self.metadata.metadata().file_metadata().num_rows() as usize
    }

    fn reader(&self, rows: usize) -> Decoded<ParquetRecordBatchReader> {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            (self.source)()?,
            self.metadata.clone(),
        );
        let builder = builder.with_projection(self.kept.clone());
        builder.with_batch_size(rows).build()
    }

    /// The size of the columns that are kept, once they are decoded.
    fn kept_bytes(&self) -> usize {
        let groups = self.metadata.metadata().row_groups().iter();
        let columns = groups.flat_map(|group| group.columns().iter().enumerate());
        let size = |(_, column): (usize, &ColumnChunkMetaData)| {
            let texts = column.unencoded_byte_array_data_bytes();
            texts.unwrap_or(column.uncompressed_size()) as usize
        };
        let kept = columns.filter(|(leaf, _)| self.kept.leaf_included(*leaf));
        kept.map(size).fold(0, usize::saturating_add)
    }

    fn next_rows(&mut self) -> Decoded<Option<Rows>> {
        let batch = match &mut self.reader {
            Some(reader) => reader.next().transpose()?,
            None if self.place == 0 => self.reader(FIRST_ROWS)?.next().transpose()?,
            None => {
                // The first rows are decoded again, since skipping them would slow every later batch.
                let rows = rows_of_a_chunk(self.kept_bytes(), self.rows()).max(FIRST_ROWS);
                let again = self.reader.insert(self.reader(rows)?).next().transpose()?;
                again.map(|batch| batch.slice(self.place, batch.num_rows() - self.place))
            }
        };
        Ok(batch.map(|batch| {
            let place = self.place;
            self.place += batch.num_rows();
            self.progress.add(self.row_bytes * batch.num_rows() as u64);
            let features = self.features.clone();
            Rows {
                batch,
                features,
                place,
            }
        }))
    }
}

impl<S: ChunkReader + 'static> Iterator for Batches<S> {
    type Item = NextChunk;

    fn next(&mut self) -> Option<NextChunk> {
        if self.has_ended {
            return None;
        }
        let rows = guarded(|| self.next_rows());
        self.has_ended = rows.is_err() || self.place >= self.rows();
        Some(match rows.transpose()? {
            Ok(rows) => Ok(Box::new(rows)),
            Err(error) => Err(error.at(&self.location.at(self.place + 1))),
        })
    }
}

impl<S: ChunkReader + 'static> Chunks for Batches<S> {
    fn keep_columns(&mut self, is_used: &dyn Fn(&str) -> bool) {
        let schema = self.metadata.parquet_schema();
        let roots = schema.root_schema().get_fields().iter().enumerate();
        let kept = roots.filter(|(_, root)| is_used(&field_name(root.name())));
        self.kept = ProjectionMask::roots(schema, kept.map(|(place, _)| place));
    }
}

/// `uncounted` is how many bytes of the file have yet to count as progress.
fn chunks<S: ChunkReader + 'static>(
    source: impl Fn() -> std::io::Result<S> + 'static,
    uncounted: u64,
    location: &Location,
    progress: ByteCount,
) -> Decoded<Box<dyn Chunks>> {
    let metadata = ArrowReaderMetadata::load(&source()?, Default::default())?;
    Ok(Box::new(Batches {
        source: Box::new(source),
        features: features_of(metadata.schema()),
        row_bytes: uncounted / metadata.metadata().file_metadata().num_rows().max(1) as u64,
        metadata,
        kept: ProjectionMask::all(),
        reader: None,
        place: 0,
        has_ended: false,
        location: location.clone(),
        progress,
    }))
}

pub(crate) fn open(
    path: &Path,
    mut stream: impl Read,
    location: Location,
    progress: ByteCount,
) -> Result<Box<dyn Chunks>, Error> {
    let opened = guarded(|| {
        if path.is_file() {
            let (len, path) = (path.metadata()?.len(), path.to_owned());
            return chunks(move || File::open(&path), len, &location, progress);
        }
        // Parquet keeps its index at the end, so a stream must be held whole.
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        let bytes = bytes::Bytes::from(bytes);
        chunks(move || Ok(bytes.clone()), 0, &location, progress)
    });
    opened.map_err(|error| error.at(&location))
}
