//! One row of any file, with its values read as people write them.

use serde_json::{Map, Value};

use crate::{
    Error, Fault, Location,
    numbers::{is_ambiguous, number},
};

/// One row of a table. Names are in lower case, with `_` for spaces and hyphens.
#[derive(Clone, Debug)]
pub struct Record {
    pub(crate) fields: Map<String, Value>,
    pub(crate) location: Location,
    /// What cells such as `1.234` mean as numbers, where the table's decimal mark settles it. As text they stay as written.
    pub(crate) settled: Vec<(String, Value)>,
}

pub(crate) fn field_name(written: &str) -> String {
    written.trim().to_lowercase().replace([' ', '-'], "_")
}

impl Record {
    pub(crate) fn new(fields: Map<String, Value>, location: Location) -> Self {
        Self {
            fields,
            location,
            settled: Vec::new(),
        }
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
        text(self.require(column)?).ok_or_else(|| {
            self.location
                .error(format_args!("column `{column}` is empty"))
        })
    }

    /// The finite number in `column`.
    pub fn number(&self, column: &str) -> Result<f64, Error> {
        let value = self.numeric(column, self.require(column)?);
        let found = number(value).filter(|number| number.is_finite());
        found.ok_or_else(|| self.location.error(not_a("finite number", column, value)))
    }

    /// What `value`, from `column`, means where a number is wanted.
    pub(crate) fn numeric<'a>(&'a self, column: &str, value: &'a Value) -> &'a Value {
        self.settled
            .iter()
            .find(|(name, _)| *name == field_name(column))
            .map_or(value, |(_, settled)| settled)
    }

    fn require(&self, column: &str) -> Result<&Value, Error> {
        let found = self
            .fields
            .get(column)
            .or_else(|| self.fields.get(&field_name(column)));
        found.ok_or_else(|| {
            self.location.error(format_args!(
                "there is no column `{column}`; found {}",
                self.listing()
            ))
        })
    }

    pub(crate) fn listing(&self) -> String {
        let names: Vec<String> = self
            .names()
            .take(40)
            .map(|name| format!("`{}`", clipped(name)))
            .collect();
        names.join(", ")
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.fields.contains_key(name)
    }

    /// Null if there is no such field.
    pub(crate) fn get(&self, name: &str) -> &Value {
        self.fields.get(name).unwrap_or(&Value::Null)
    }
}

fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(60)]
}

pub(crate) fn not_a(kind: &str, column: &str, value: &Value) -> Fault {
    let cause = match value.as_str().is_some_and(is_ambiguous) {
        true => {
            "whose comma could mark decimals or thousands; use a decimal point and no separator"
                .into()
        }
        false => format!("which is not a {kind}"),
    };
    format!(
        "column `{column}` holds {}, {cause}",
        clipped(&value.to_string())
    )
}

/// `None` for null and for blank text.
pub(crate) fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim())
            .filter(|text| !text.is_empty())
            .map(String::from),
        other => Some(other.to_string()),
    }
}

pub(crate) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}
