//! Arrow's arrays as cells. The type of a column is looked at once, and not for each row.

use std::ops::{ControlFlow, Range};

use arrow_array::{
    Array, ArrayRef, OffsetSizeTrait,
    cast::AsArray,
    downcast_integer_array, downcast_temporal_array,
    types::{
        Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, DecimalType, Float16Type,
        Float32Type, Float64Type,
    },
};
use arrow_schema::DataType;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::cell::{Cell, Nested, Visit};

pub(crate) trait Column: Sync {
    fn cell(&self, row: usize) -> Cell<'_>;

    /// Writes the cells from row `first` on into every `step`th of `cells`.
    fn fill<'a>(&'a self, first: usize, cells: &mut [Cell<'a>], step: usize) {
        for (row, cell) in (first..).zip(cells.iter_mut().step_by(step)) {
            *cell = self.cell(row);
        }
    }
}

/// A column, or the type that keeps it from being read.
type Opened = Result<Box<dyn Column>, DataType>;

/// What Hugging Face noted of a column, so that its values come back as their user wrote them.
#[derive(Clone, Copy)]
pub(crate) struct Feature<'a> {
    /// Null in a file that another tool wrote.
    pub(crate) noted: &'a Value,
    /// In a sample, a null says that there is no answer. In a request it only pads a struct.
    pub(crate) drops_nulls: bool,
}

struct Plain<A, F>(A, F);

impl<A: Array, F: Fn(&A, usize) -> Cell<'_> + Sync> Column for Plain<A, F> {
    #[inline]
    fn cell(&self, row: usize) -> Cell<'_> {
        match self.0.is_null(row) {
            true => Cell::Null,
            false => (self.1)(&self.0, row),
        }
    }
}

fn plain<A: Array + Clone + 'static>(
    array: &A,
    read: impl Fn(&A, usize) -> Cell<'_> + Sync + 'static,
) -> Box<dyn Column> {
    Box::new(Plain(array.clone(), read))
}

fn text<'a>(text: impl Into<std::borrow::Cow<'a, str>>) -> Cell<'a> {
    Cell::Text(text.into())
}

fn bytes(bytes: &[u8]) -> Cell<'_> {
    text(String::from_utf8_lossy(bytes))
}

fn whole<N: TryInto<i64> + ToString + Copy>(number: N) -> Cell<'static> {
    (number.try_into()).map_or_else(|_| text(number.to_string()), Cell::Whole)
}

fn decimal<T: DecimalType>(array: &dyn Array) -> Box<dyn Column> {
    plain(array.as_primitive::<T>(), |array, row| {
        text(array.value_as_string(row))
    })
}

fn retyped(array: &dyn Array, kind: DataType) -> Result<ArrayRef, DataType> {
    let data = array.to_data().into_builder().data_type(kind).build();
    (data.map(arrow_array::make_array)).map_err(|_| array.data_type().clone())
}

/// Lists, or with `names` maps.
struct Lists {
    array: ArrayRef,
    range: Box<dyn Fn(usize) -> Range<usize> + Sync>,
    names: Option<Box<dyn Column>>,
    items: Box<dyn Column>,
}

impl Column for Lists {
    fn cell(&self, row: usize) -> Cell<'_> {
        match &self.names {
            _ if self.array.is_null(row) => Cell::Null,
            Some(_) => Cell::Object(self, row),
            None => Cell::List(self, row),
        }
    }
}

impl Nested for Lists {
    fn each<'a>(&'a self, row: usize, visit: Visit<'_, 'a>) {
        let _ = (self.range)(row).try_for_each(|place| {
            let name = self.names.as_ref().map(|names| names.cell(place));
            let name = name.and_then(|name| Some(name.text()?.into_owned()));
            visit(name.unwrap_or_default().into(), self.items.cell(place))
        });
    }
}

struct Structs {
    array: ArrayRef,
    fields: Vec<(String, Box<dyn Column>)>,
    drops_nulls: bool,
}

impl Column for Structs {
    fn cell(&self, row: usize) -> Cell<'_> {
        match self.array.is_null(row) {
            true => Cell::Null,
            false => Cell::Object(self, row),
        }
    }
}

impl Nested for Structs {
    fn each<'a>(&'a self, row: usize, visit: Visit<'_, 'a>) {
        let _ = (self.fields.iter()).try_for_each(|(name, field)| match field.cell(row) {
            Cell::Null if self.drops_nulls => ControlFlow::Continue(()),
            cell => visit(name.into(), cell),
        });
    }
}

/// A dictionary, or class labels by their names. A hidden label is -1.
struct Lookup {
    keys: Box<dyn Column>,
    values: Box<dyn Column>,
    len: usize,
}

impl Column for Lookup {
    fn cell(&self, row: usize) -> Cell<'_> {
        match self.keys.cell(row) {
            Cell::Whole(key) if (key as usize) < self.len => self.values.cell(key as usize),
            _ => Cell::Null,
        }
    }
}

/// Values of any shape, each stored as the text of its JSON.
struct Written(Box<dyn Column>);

impl Column for Written {
    fn cell(&self, row: usize) -> Cell<'_> {
        match self.0.cell(row) {
            Cell::Text(std::borrow::Cow::Borrowed(json))
                if serde_json::from_str::<IgnoredAny>(json).is_ok() =>
            {
                Cell::of_json(json.trim())
            }
            other => other,
        }
    }
}

impl Feature<'_> {
    fn of(self, noted: &Value) -> Feature<'_> {
        let drops_nulls = self.drops_nulls;
        Feature { noted, drops_nulls }
    }

    pub(crate) fn open(self, array: &ArrayRef) -> Opened {
        let stored = self.as_stored(array)?;
        Ok(match self.noted["_type"].as_str() {
            Some("Json") => Box::new(Written(stored)),
            Some("ClassLabel") if array.data_type().is_integer() => {
                let names = self.noted["names"].as_array().into_iter().flatten();
                let names: arrow_array::StringArray = names.map(Value::as_str).collect();
                Box::new(Lookup {
                    keys: stored,
                    len: names.len(),
                    values: plain(&names, |names, row| text(names.value(row))),
                })
            }
            _ => stored,
        })
    }

    fn lists(
        self,
        array: &ArrayRef,
        (names, items): (Option<&ArrayRef>, &ArrayRef),
        range: impl Fn(usize) -> Range<usize> + Sync + 'static,
    ) -> Opened {
        let of_items = self.of(self.noted.get(0).unwrap_or(&self.noted["feature"]));
        let of_names = self.of(&Value::Null);
        Ok(Box::new(Lists {
            array: array.clone(),
            range: Box::new(range),
            names: names.map(|names| of_names.open(names)).transpose()?,
            items: of_items.open(items)?,
        }))
    }

    fn plain_lists<O: OffsetSizeTrait>(self, array: &ArrayRef) -> Opened {
        let lists = array.as_list::<O>();
        let ends = lists.offsets().clone();
        let range = move |row: usize| ends[row].as_usize()..ends[row + 1].as_usize();
        self.lists(array, (None, lists.values()), range)
    }

    fn as_stored(self, array: &ArrayRef) -> Opened {
        let any = array.as_ref();
        Ok(match array.data_type() {
            DataType::Null => plain(&arrow_array::NullArray::new(any.len()), |_, _| Cell::Null),
            DataType::Boolean => plain(any.as_boolean(), |own, row| Cell::Bool(own.value(row))),
            DataType::Float16 => plain(any.as_primitive::<Float16Type>(), |own, row| {
                Cell::Narrow(own.value(row).to_f32())
            }),
            DataType::Float32 => plain(any.as_primitive::<Float32Type>(), |own, row| {
                Cell::Narrow(own.value(row))
            }),
            DataType::Float64 => plain(any.as_primitive::<Float64Type>(), |own, row| {
                Cell::Float(own.value(row))
            }),
            DataType::Decimal32(..) => decimal::<Decimal32Type>(any),
            DataType::Decimal64(..) => decimal::<Decimal64Type>(any),
            DataType::Decimal128(..) => decimal::<Decimal128Type>(any),
            DataType::Decimal256(..) => decimal::<Decimal256Type>(any),
            DataType::Utf8 => plain(any.as_string::<i32>(), |own, row| text(own.value(row))),
            DataType::LargeUtf8 => plain(any.as_string::<i64>(), |own, row| text(own.value(row))),
            DataType::Utf8View => plain(any.as_string_view(), |own, row| text(own.value(row))),
            DataType::Binary => plain(any.as_binary::<i32>(), |own, row| bytes(own.value(row))),
            DataType::LargeBinary => {
                plain(any.as_binary::<i64>(), |own, row| bytes(own.value(row)))
            }
            DataType::BinaryView => plain(any.as_binary_view(), |own, row| bytes(own.value(row))),
            // Such as a UUID. As text, two different ones could come out the same.
            DataType::FixedSizeBinary(_) => plain(any.as_fixed_size_binary(), |own, row| {
                let digits = own.value(row).iter().map(|byte| format!("{byte:02x}"));
                text(digits.collect::<String>())
            }),
            DataType::List(_) => self.plain_lists::<i32>(array)?,
            DataType::LargeList(_) => self.plain_lists::<i64>(array)?,
            DataType::FixedSizeList(_, len) => {
                let (len, items) = (*len as usize, any.as_fixed_size_list().values());
                self.lists(array, (None, items), move |row| row * len..(row + 1) * len)?
            }
            DataType::Map(..) => {
                let (maps, ends) = (any.as_map(), any.as_map().offsets().clone());
                let range = move |row: usize| ends[row] as usize..ends[row + 1] as usize;
                self.lists(array, (Some(maps.keys()), maps.values()), range)?
            }
            DataType::Struct(fields) => {
                let names = fields.iter().map(|field| field.name());
                let open = |(name, array): (&String, _)| {
                    Ok((name.clone(), self.of(&self.noted[name]).open(array)?))
                };
                let fields = names.zip(any.as_struct().columns()).map(open);
                Box::new(Structs {
                    array: array.clone(),
                    fields: fields.collect::<Result<_, _>>()?,
                    drops_nulls: self.drops_nulls,
                })
            }
            DataType::Dictionary(..) => {
                let dictionary = any.as_any_dictionary();
                Box::new(Lookup {
                    keys: self.as_stored(&dictionary.keys().slice(0, any.len()))?,
                    values: self.as_stored(dictionary.values())?,
                    len: dictionary.values().len(),
                })
            }
            DataType::Date32 | DataType::Date64 => downcast_temporal_array!(
                any => plain(any, |own, row| {
                    (own.value_as_date(row)).map_or(Cell::Null, |day| text(day.to_string()))
                }),
                other => return Err(other.clone())
            ),
            DataType::Timestamp(..) => downcast_temporal_array!(
                any => plain(any, |own, row| {
                    (own.value_as_datetime(row)).map_or(Cell::Null, |time| text(time.to_string()))
                }),
                other => return Err(other.clone())
            ),
            // In their own unit.
            DataType::Duration(_) | DataType::Time64(_) => {
                self.as_stored(&retyped(any, DataType::Int64)?)?
            }
            DataType::Time32(_) => self.as_stored(&retyped(any, DataType::Int32)?)?,
            _ => downcast_integer_array!(
                any => plain(any, |own, row| whole(own.value(row))),
                other => return Err(other.clone())
            ),
        })
    }
}
