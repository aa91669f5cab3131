//! The rows of a Parquet file.

use std::{fs::File, io::Read, path::Path};

use clr_record::{Error, Location};
use indexmap::IndexMap;
use parquet::{
    file::reader::{FileReader, SerializedFileReader},
    record::{Field, reader::RowIter},
    schema::types::Type,
};
use serde_json::Value;

use crate::{
    container::guarded,
    features::{self, Features},
    record::{Record, field_name},
    row::{ByteCount, IsColumn, Row, Rows},
};

/// Rows hold whole completions, so the reader's default of 1,024 would take too much memory.
const ROWS_DECODED_AT_ONCE: usize = 64;

fn value(field: &Field) -> Value {
    match field {
        // Widened, a narrow float would gain digits that it never had, and a NaN would pass for a
        // missing value.
        Field::Float(number) => number.to_string().into(),
        Field::Double(number) if !number.is_finite() => number.to_string().into(),
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into(),
        other => other.to_json_value(),
    }
}

/// The reader, and how many bytes it has yet to count as progress.
fn reader(
    path: &Path,
    mut stream: impl Read,
) -> parquet::errors::Result<(Box<dyn FileReader>, u64)> {
    if path.is_file() {
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        return Ok((Box::new(SerializedFileReader::new(file)?), len));
    }
    // Parquet keeps its index at the end, so a stream must be held whole.
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    Ok((
        Box::new(SerializedFileReader::new(bytes::Bytes::from(bytes))?),
        0,
    ))
}

pub(crate) fn open(
    path: &Path,
    stream: impl Read,
    is_used: IsColumn<'_>,
    location: Location,
    progress: ByteCount,
) -> Result<Rows, Error> {
    let (reader, len) = guarded(|| reader(path, stream)).map_err(|error| error.at(&location))?;
    let bytes_per_row = len / reader.metadata().file_metadata().num_rows().max(1) as u64;
    let schema = reader.metadata().file_metadata().schema();
    let mut noted = reader
        .metadata()
        .file_metadata()
        .key_value_metadata()
        .into_iter()
        .flatten();
    let features = Features::of(
        noted
            .find(|entry| entry.key == features::KEY)
            .and_then(|entry| entry.value.as_ref()),
    );
    // The others stay null, so that a message can still list them.
    let all_null: IndexMap<String, Value> = schema
        .get_fields()
        .iter()
        .map(|field| (field_name(field.name()), Value::Null))
        .collect();
    let used = schema
        .get_fields()
        .iter()
        .filter(|field| is_used(&field_name(field.name())));
    let projection = Type::group_type_builder(schema.name())
        .with_fields(used.cloned().collect())
        .build();
    let rows = guarded(|| RowIter::from_file_into(reader).project(Some(projection?)))
        .map_err(|error| error.at(&location))?;
    let mut rows = Some(rows.with_batch_size(ROWS_DECODED_AT_ONCE));
    let next_row = move |number: usize| {
        progress.add(bytes_per_row);
        let remaining = rows.as_mut()?;
        let location = location.at(number);
        Some(
            match guarded(|| remaining.next().transpose()).transpose()? {
                Ok(row) => {
                    let fields = row.get_column_iter().map(|(name, field)| {
                        (
                            field_name(name),
                            features.restored(&field_name(name), value(field)),
                        )
                    });
                    let mut all = all_null.clone();
                    all.extend(fields);
                    Ok(Row::Fields(Record::new(all, location)))
                }
                Err(error) => {
                    rows = None;
                    Err(error.at(&location))
                }
            },
        )
    };
    Ok(Box::new((1..).map_while(next_row)))
}
