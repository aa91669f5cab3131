//! One row of any file, with its values read as people write them.

use std::hash::{DefaultHasher, Hash, Hasher};

use clr_record::{
    Error, ErrorKind, Location, Problem,
    json::parse_leniently,
    numbers::{is_ambiguous, number},
};
use indexmap::IndexMap;
use serde_json::{Value, value::RawValue};

use crate::row::IsColumn;

/// A message lists at most this many names, and shows this many bytes of a name or a value.
const MOST_NAMES_SHOWN: usize = 40;
const MOST_BYTES_SHOWN: usize = 60;

/// One row of a table. Names are in lower case, with `_` for spaces and hyphens.
#[derive(Clone, Debug)]
pub struct Record {
    pub(crate) fields: IndexMap<String, Value>,
    pub(crate) location: Location,
    /// What cells such as `1.234` mean as numbers, where the table's decimal mark settles it.
    /// As text they stay as written.
    pub(crate) settled: Vec<(String, Value)>,
}

pub(crate) fn field_name(written: &str) -> String {
    written.trim().to_lowercase().replace([' ', '-'], "_")
}

impl Record {
    pub(crate) fn new(fields: IndexMap<String, Value>, location: Location) -> Self {
        Self {
            fields,
            location,
            settled: Vec::new(),
        }
    }

    /// A list or an object in a column that `is_used` does not know becomes null. As values, its
    /// numbers would take twenty times the memory of their text.
    pub(crate) fn from_json(
        text: &str,
        is_used: IsColumn<'_>,
        location: Location,
    ) -> Result<Self, Error> {
        let fields = parse_leniently(text, |text| {
            let raw: IndexMap<String, &RawValue> = serde_json::from_str(text)?;
            raw.iter()
                .map(|(name, raw)| {
                    let name = field_name(name);
                    let is_skipped = raw.get().starts_with(['[', '{']) && !is_used(&name);
                    Ok((
                        name,
                        if is_skipped {
                            Value::Null
                        } else {
                            value_of(raw)?
                        },
                    ))
                })
                .collect()
        });
        Ok(Self::new(
            fields.map_err(|error| error.at(&location))?,
            location,
        ))
    }

    /// The problem that a row in the problems layout is.
    pub(crate) fn to_problem(&self) -> Result<Problem, Error> {
        let fields = self
            .fields
            .iter()
            .map(|(name, value)| (name.as_str(), value));
        let mut problem = Problem::from_fields(fields).map_err(|error| error.at(&self.location))?;
        problem.location = self.location.clone();
        Ok(problem)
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
    pub(crate) fn numeric<'a>(&'a self, column: &str, value: &'a Value) -> &'a Value {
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

    pub(crate) fn listing(&self) -> String {
        let names = self.names().take(MOST_NAMES_SHOWN);
        let quoted: Vec<String> = names.map(|name| format!("`{}`", clipped(name))).collect();
        quoted.join(", ")
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.fields.contains_key(name)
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

/// A number stays as written, so that a long one loses no digit.
fn value_of(raw: &RawValue) -> serde_json::Result<Value> {
    let is_number = raw
        .get()
        .starts_with(|c: char| c.is_ascii_digit() || c == '-');
    if is_number {
        Ok(raw.get().into())
    } else {
        serde_json::from_str(raw.get())
    }
}

fn clipped(text: &str) -> &str {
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

/// Stands for a text that need only be compared, so that it is not kept.
pub(crate) fn digest(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

#[test]
fn an_unused_list_is_named_but_not_kept() {
    let line = r#"{"Scores": [1], "hidden state": [0, 0], "note": "kept"}"#;
    let record = Record::from_json(line, &|name| name == "scores", Location::default()).unwrap();
    let expected = serde_json::json!({"scores": [1], "hidden_state": null, "note": "kept"});
    assert_eq!(Value::from_iter(record.fields), expected);
}
