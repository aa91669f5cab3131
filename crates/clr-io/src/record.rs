//! One row of any file, with its values read as people write them.

use serde_json::{Map, Value};

use crate::{Error, Fault, Location};

/// One row of a table. Names are in lower case, with `_` for spaces and hyphens.
#[derive(Clone, Debug)]
pub struct Record {
    pub(crate) fields: Map<String, Value>,
    pub(crate) location: Location,
}

pub(crate) fn field_name(written: &str) -> String {
    written.trim().to_lowercase().replace([' ', '-'], "_")
}

impl Record {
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
        text(self.require(column)?).ok_or_else(|| self.location.error(format_args!("column `{column}` is empty")))
    }

    /// The finite number in `column`.
    pub fn number(&self, column: &str) -> Result<f64, Error> {
        let value = self.require(column)?;
        let found = number(value).filter(|number| number.is_finite());
        found.ok_or_else(|| self.location.error(not_a("finite number", column, value)))
    }

    fn require(&self, column: &str) -> Result<&Value, Error> {
        let found = self.fields.get(&field_name(column));
        found
            .ok_or_else(|| self.location.error(format_args!("there is no column `{column}`; found {}", self.listing())))
    }

    pub(crate) fn listing(&self) -> String {
        let names: Vec<String> = self.names().take(40).map(|name| format!("`{}`", clipped(name))).collect();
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
    format!("column `{column}` holds {}, which is not a {kind}", clipped(&value.to_string()))
}

/// `None` for null and for blank text.
pub(crate) fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim()).filter(|text| !text.is_empty()).map(String::from),
        other => Some(other.to_string()),
    }
}

pub(crate) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(yes) => Some(u8::from(*yes).into()),
        Value::String(text) => parse_number(text),
        other => other.as_f64(),
    }
}

/// Takes a decimal comma too, except in `1,234`, which could be either.
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim();
    text.parse().ok().or_else(|| match text.to_lowercase().as_str() {
        "true" | "yes" => Some(1.0),
        "false" | "no" => Some(0.0),
        _ => text.replacen(',', ".", 1).parse().ok().filter(|_| !could_be_thousands(text)),
    })
}

pub(crate) fn could_be_thousands(text: &str) -> bool {
    let parts = text.trim_start_matches('-').split_once(',');
    parts.is_some_and(|(before, after)| (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3)
}

/// A list of numbers, also when a cell holds it as text, or one number as a list of one. Null is NaN.
pub(crate) fn numbers(value: &Value) -> Option<Vec<f32>> {
    let one = |value: &Value| if value.is_null() { Some(f32::NAN) } else { number(value).map(|number| number as f32) };
    match value {
        Value::Array(items) => items.iter().map(one).collect(),
        Value::String(text)
            if let Some(inside) = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) =>
        {
            let items = inside.split([',', ' ', '\n']).filter(|item| !item.is_empty());
            items
                .map(|item| if ["null", "None"].contains(&item) { Some(f32::NAN) } else { one(&item.into()) })
                .collect()
        }
        single => Some(vec![one(single)?]),
    }
}

pub(crate) fn count(number: f64) -> Option<usize> {
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}
