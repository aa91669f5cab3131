//! One row of any table that holds no samples, with its values read as people write them.

use clr_record::{
    Error, ErrorKind, Location, Problem,
    numbers::{is_ambiguous, number},
};
use indexmap::IndexMap;
use serde_json::Value;

use crate::{
    layout::Column,
    row::{Row, field_name},
};

/// A message lists at most this many names, and shows this many bytes of a name or a value.
const MOST_NAMES_SHOWN: usize = 40;
const MOST_BYTES_SHOWN: usize = 100;

/// One row of a table. Names are in lower case, with `_` for spaces and hyphens.
#[derive(Clone, Debug)]
pub struct Record {
    pub(crate) fields: IndexMap<String, Value>,
    pub(crate) location: Location,
    /// What cells such as `1.234` mean as numbers, where the table's decimal mark settles it.
    /// As text they stay as written.
    settled: Vec<(String, Value)>,
}

impl Record {
    pub(crate) fn of(row: Row<'_>, location: Location) -> Self {
        let named = || row.header.names.iter().zip(row.cells);
        let fields = named().filter(|(name, _)| !name.is_empty());
        let numbers = named().zip(&row.header.decimals);
        let settled = numbers.filter_map(|((name, cell), decimals)| {
            Some((name.clone(), decimals.settle(cell)?.into()))
        });
        Self {
            fields: fields
                .map(|(name, cell)| (name.clone(), cell.value()))
                .collect(),
            location,
            settled: settled.collect(),
        }
    }

    /// The name and value of the first column that has a usual name for `role`.
    pub(crate) fn find(&self, role: Column) -> Option<(&str, &Value)> {
        role.usual_names().iter().find_map(|name| self.entry(name))
    }

    /// The text in that column, unless it is blank.
    pub(crate) fn text_of(&self, role: Column) -> Option<String> {
        text(self.find(role)?.1)
    }

    /// The problem that a row in the problems layout is.
    pub(crate) fn to_problem(&self) -> Result<Problem, Error> {
        let fields = self
            .fields
            .iter()
            .map(|(name, value)| (name.as_str(), value));
        Problem::from_fields(fields)
    }

    /// Where the row is.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The names of its columns, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str)
    }

    /// The text in `column`, which must not be empty.
    pub fn text(&self, column: &str) -> Result<String, Error> {
        let found = text(self.require(column)?);
        found.ok_or_else(|| {
            self.location
                .error(format_args!("column `{column}` is empty"))
        })
    }

    /// The finite number in `column`.
    pub fn number(&self, column: &str) -> Result<f64, Error> {
        let value = self.numeric(column, self.require(column)?);
        let found = number(value).filter(|number| number.is_finite());
        found.ok_or_else(|| not_a("finite number", column, value).at(&self.location))
    }

    /// What `value`, from `column`, means where a number is wanted.
    fn numeric<'a>(&'a self, column: &str, value: &'a Value) -> &'a Value {
        let settled = self
            .settled
            .iter()
            .find(|(name, _)| *name == field_name(column));
        settled.map_or(value, |(_, number)| number)
    }

    fn require(&self, column: &str) -> Result<&Value, Error> {
        let found = self
            .fields
            .get(column)
            .or_else(|| self.fields.get(&field_name(column)));
        found.ok_or_else(|| self.lacks(column))
    }

    pub(crate) fn lacks(&self, column: &str) -> Error {
        self.location.error(format_args!(
            "there is no column `{column}`; found {}",
            self.listing()
        ))
    }

    fn listing(&self) -> String {
        let names = self.names().take(MOST_NAMES_SHOWN);
        let quoted: Vec<String> = names.map(|name| format!("`{}`", clipped(name))).collect();
        quoted.join(", ")
    }

    pub(crate) fn entry(&self, name: &str) -> Option<(&str, &Value)> {
        let (name, value) = self.fields.get_key_value(name)?;
        Some((name, value))
    }

    /// Null if there is no such field.
    pub(crate) fn get(&self, name: &str) -> &Value {
        self.fields.get(name).unwrap_or(&Value::Null)
    }
}

pub(crate) fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES_SHOWN)]
}

pub(crate) fn not_a(kind: &str, column: &str, value: &Value) -> Error {
    let holds = format!("column `{column}` holds {}", clipped(&value.to_string()));
    if value.as_str().is_some_and(is_ambiguous) {
        let doubt =
            "whose comma could mark decimals or thousands; use a decimal point and no separator";
        return Error::new(ErrorKind::Ambiguous, format_args!("{holds}, {doubt}"));
    }
    Error::invalid(format_args!("{holds}, which is not a {kind}"))
}

/// `None` for null and for blank text.
pub(crate) fn text(value: &Value) -> Option<String> {
    match value {
        _ if is_blank(value) => None,
        Value::String(text) => Some(text.trim().into()),
        other => Some(other.to_string()),
    }
}

pub(crate) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}
