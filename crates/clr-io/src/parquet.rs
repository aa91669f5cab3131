//! Parquet rows, as JSON values.

use std::{
    cell::Cell,
    fs::File,
    io::Read,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    rc::Rc,
};

use parquet::{
    file::reader::{FileReader, SerializedFileReader},
    record::{Field, reader::RowIter},
};
use serde_json::Value;

use crate::{
    Error, Location, Record,
    record::field_name,
    rows::{Row, Rows},
};

/// The reader panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(read))
        .map_err(|_| "the Parquet data is damaged".to_string())?
        .map_err(|error| error.to_string())
}

fn value(field: &Field) -> Value {
    match field {
        // As JSON, a narrow float would gain digits that it never had, and a NaN would pass for a missing value.
        Field::Float(number) => number.to_string().into(),
        Field::Double(number) if !number.is_finite() => number.to_string().into(),
        other => other.to_json_value(),
    }
}

pub(crate) fn open(
    path: &Path,
    mut stream: impl Read,
    location: Location,
    progress: Rc<Cell<u64>>,
) -> Result<Rows, Error> {
    let opened = guarded(|| -> parquet::errors::Result<(Box<dyn FileReader>, u64)> {
        if path.is_file() {
            let file = File::open(path)?;
            let len = file.metadata()?.len();
            return Ok((Box::new(SerializedFileReader::new(file)?), len));
        }
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        Ok((
            Box::new(SerializedFileReader::new(bytes::Bytes::from(bytes))?),
            0,
        ))
    });
    let (reader, len) = opened.map_err(|cause| location.error(cause))?;
    let bytes_per_row = len / reader.metadata().file_metadata().num_rows().max(1) as u64;
    let mut rows = Some(RowIter::from_file_into(reader).with_batch_size(64));
    let mut number = 0;
    Ok(Box::new(std::iter::from_fn(move || {
        number += 1;
        progress.set(progress.get() + bytes_per_row);
        let remaining = rows.as_mut()?;
        Some(
            match guarded(|| remaining.next().transpose()).transpose()? {
                Ok(row) => {
                    let fields = row
                        .get_column_iter()
                        .map(|(name, field)| (field_name(name), value(field)))
                        .collect();
                    Ok(Row::Fields(Record::new(fields, location.at(number))))
                }
                Err(cause) => {
                    rows = None;
                    Err(location.at(number).error(cause))
                }
            },
        )
    })))
}
