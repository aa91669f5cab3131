//! The rows of an Arrow file or stream, such as a Hugging Face dataset that was saved to disk.

use std::{
    fs::File,
    io::{BufReader, Cursor, Read},
    path::Path,
};

use arrow_array::{
    Array, RecordBatch,
    cast::AsArray,
    downcast_dictionary_array, downcast_integer_array,
    types::{Float16Type, Float32Type, Float64Type},
};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType};
use clr_record::{Error, Location};
use serde_json::Value;

use crate::{
    container::guarded,
    features::{self, Features},
    record::{Record, field_name},
    row::{IsColumn, Row, Rows},
};

type Batches = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>>>;

/// How the batches are framed.
#[derive(Clone, Copy)]
pub(crate) enum Framing {
    File,
    Stream,
}

fn items(list: &dyn Array) -> Result<Value, ArrowError> {
    (0..list.len()).map(|index| value(list, index)).collect()
}

fn value(array: &dyn Array, row: usize) -> Result<Value, ArrowError> {
    let bytes = |bytes| Value::from(String::from_utf8_lossy(bytes));
    Ok(match array.data_type() {
        _ if array.is_null(row) => Value::Null,
        DataType::Null => Value::Null,
        DataType::Boolean => array.as_boolean().value(row).into(),
        // As text, a narrow float gains no digits, and a NaN does not pass for a missing value.
        DataType::Float16 => array
            .as_primitive::<Float16Type>()
            .value(row)
            .to_string()
            .into(),
        DataType::Float32 => array
            .as_primitive::<Float32Type>()
            .value(row)
            .to_string()
            .into(),
        DataType::Float64 => match array.as_primitive::<Float64Type>().value(row) {
            finite if finite.is_finite() => finite.into(),
            other => other.to_string().into(),
        },
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::LargeUtf8 => array.as_string::<i64>().value(row).into(),
        DataType::Utf8View => array.as_string_view().value(row).into(),
        DataType::Binary => bytes(array.as_binary::<i32>().value(row)),
        DataType::LargeBinary => bytes(array.as_binary::<i64>().value(row)),
        DataType::BinaryView => bytes(array.as_binary_view().value(row)),
        DataType::List(_) => items(&array.as_list::<i32>().value(row))?,
        DataType::LargeList(_) => items(&array.as_list::<i64>().value(row))?,
        DataType::FixedSizeList(..) => items(&array.as_fixed_size_list().value(row))?,
        DataType::Struct(fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            let fields =
                columns.map(|(field, column)| Ok((field.name().clone(), value(column, row)?)));
            Value::Object(fields.collect::<Result<_, ArrowError>>()?)
        }
        DataType::Dictionary(..) => downcast_dictionary_array!(
            array => array.key(row).map_or(Ok(Value::Null), |key| value(array.values(), key))?,
            _ => Value::Null
        ),
        _ => downcast_integer_array!(
            array => array.value(row).into(),
            other => return Err(ArrowError::SchemaError(format!("values of the type {other} are not read")))
        ),
    })
}

fn batches(
    path: &Path,
    mut stream: impl Read + 'static,
    framing: Framing,
) -> Result<Batches, ArrowError> {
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

/// Columns that are not used stay null.
pub(crate) fn open(
    path: &Path,
    stream: impl Read + 'static,
    framing: Framing,
    is_used: IsColumn<'_>,
    location: Location,
) -> Result<Rows, Error> {
    let mut batches =
        guarded(|| batches(path, stream, framing)).map_err(|error| error.at(&location))?;
    let mut next_batch = move || guarded(|| batches.next().transpose());
    let mut batch = next_batch().map_err(|error| error.at(&location))?;
    let names = batch
        .iter()
        .flat_map(|batch| batch.schema_ref().fields())
        .map(|field| field_name(field.name()));
    let columns: Vec<(bool, String)> = names.map(|name| (is_used(&name), name)).collect();
    let features = Features::of(
        batch
            .as_ref()
            .and_then(|batch| batch.schema_ref().metadata().get(features::KEY)),
    );
    let mut row = 0;
    let next_row = move |number: usize| {
        let location = location.at(number);
        while row == batch.as_ref()?.num_rows() {
            row = 0;
            batch = None;
            match next_batch() {
                Ok(next) => batch = next,
                Err(error) => return Some(Err(error.at(&location))),
            }
        }
        let field = |((is_used, name), array): (&(bool, String), _)| {
            let value = if *is_used {
                value(array, row)
            } else {
                Ok(Value::Null)
            };
            value
                .map(|value| (name.clone(), features.restored(name, value)))
                .map_err(|cause| location.error(format_args!("column `{name}`: {cause}")))
        };
        let arrays = batch.as_ref()?.columns().iter().map(AsRef::as_ref);
        let fields: Result<_, Error> = columns.iter().zip(arrays).map(field).collect();
        row += 1;
        Some(fields.map(|fields| Row::Fields(Record::new(fields, location))))
    };
    Ok(Box::new((1..).map_while(next_row)))
}
