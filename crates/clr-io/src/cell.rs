//! A value of any file, borrowed from where it lies. Nothing inside it is read until it is asked for.

use std::{borrow::Cow, ops::ControlFlow, sync::Arc};

use clr_record::{
    json::{each_field, each_item, parse_leniently, unescaped},
    numbers::parse_number,
};
use serde_json::{Map, Value};

/// Is given each item of a list, or each field of an object with its name, until it breaks.
pub(crate) type Visit<'v, 'a> = &'v mut dyn FnMut(Cow<'a, str>, Cell<'a>) -> ControlFlow<()>;

/// Lists or objects that are not written as JSON, such as those of a column.
pub(crate) trait Nested: Sync {
    /// Visits what is inside the one at `place`.
    fn each<'a>(&'a self, place: usize, visit: Visit<'_, 'a>);
}

#[derive(Clone, Default)]
#[cfg_attr(not(feature = "arrow"), expect(dead_code))]
pub(crate) enum Cell<'a> {
    #[default]
    Null,
    Bool(bool),
    Whole(i64),
    Float(f64),
    /// Widened, it would gain digits that it never had.
    Narrow(f32),
    /// A number of JSON's as it is written, so that a long one loses no digit.
    Digits(&'a str),
    Text(Cow<'a, str>),
    /// A list, an object, or a string with escapes.
    Json(&'a str),
    List(&'a dyn Nested, usize),
    Object(&'a dyn Nested, usize),
    /// What a path has picked from each item of a list.
    Picked(Arc<[Cell<'a>]>),
}

impl<'a> Cell<'a> {
    /// `json` is one valid value, with no blank around it.
    #[inline(always)]
    pub(crate) fn of_json(json: &'a str) -> Self {
        match json.as_bytes() {
            [b'"', inside @ .., _] if !has_an_escape(inside) => {
                Self::Text(json[1..json.len() - 1].into())
            }
            [b'"' | b'[' | b'{', ..] => Self::Json(json),
            [b't', ..] => Self::Bool(true),
            [b'f', ..] => Self::Bool(false),
            [b'n', ..] | [] => Self::Null,
            _ => Self::Digits(json),
        }
    }

    #[inline]
    pub(crate) fn is_list(&self) -> bool {
        match self {
            Self::Json(json) => json.starts_with('['),
            other => matches!(other, Self::List(..) | Self::Picked(_)),
        }
    }

    #[inline]
    pub(crate) fn is_object(&self) -> bool {
        match self {
            Self::Json(json) => json.starts_with('{'),
            other => matches!(other, Self::Object(..)),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn is_string(&self) -> bool {
        match self {
            Self::Json(json) => json.starts_with('"'),
            other => matches!(other, Self::Text(_)),
        }
    }

    #[inline]
    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) => trimmed(text).is_empty(),
            // Only an escape or a space can start a blank string.
            Self::Json(json) if json.starts_with("\"\\") || json.starts_with("\" ") => {
                self.text().is_none()
            }
            _ => false,
        }
    }

    /// The whole of a string.
    pub(crate) fn string(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(Cow::Borrowed(text)),
            Self::Json(json) if json.starts_with('"') => unescaped(json).map(Cow::Owned),
            _ => None,
        }
    }

    /// Any value as text, without blanks around it. `None` if nothing else is left.
    #[inline(always)]
    pub(crate) fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Null => None,
            Self::Text(text) => Some(trimmed(text))
                .filter(|text| !text.is_empty())
                .map(Cow::Borrowed),
            Self::Digits(digits) => Some(Cow::Borrowed(digits)),
            other => other.spelled().map(Cow::Owned),
        }
    }

    /// Whether it is plainly what had this [`text`](Self::text) in the row before.
    #[inline(always)]
    pub(crate) fn says(&self, text: &str) -> bool {
        match self {
            Self::Text(own) => own == text,
            Self::Digits(own) => *own == text,
            Self::Whole(own) => text.parse() == Ok(*own),
            other => other.text().unwrap_or_default() == text,
        }
    }

    fn spelled(&self) -> Option<String> {
        if let Self::Whole(number) = self {
            return Some(number.to_string());
        }
        let text = match self.value() {
            Value::String(text) if trimmed(&text).len() == text.len() => text,
            Value::String(text) => text.trim().into(),
            other => other.to_string(),
        };
        (!text.is_empty()).then_some(text)
    }

    /// A number, a truth value, or text that spells one.
    #[inline]
    pub(crate) fn number(&self) -> Option<f64> {
        match self {
            Self::Bool(yes) => Some(u8::from(*yes).into()),
            Self::Whole(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            Self::Narrow(number) => Some((*number).into()),
            Self::Digits(digits) => digits.parse().ok(),
            Self::Text(text) => parse_number(text),
            other => parse_number(&other.string()?),
        }
    }

    /// All of it, as a tree that takes many times its room. What no [`Value`] holds exactly stays text.
    pub(crate) fn value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(yes) => (*yes).into(),
            Self::Whole(number) => (*number).into(),
            Self::Float(number) if number.is_finite() => (*number).into(),
            Self::Float(number) => number.to_string().into(),
            Self::Narrow(number) => number.to_string().into(),
            Self::Digits(digits) => (*digits).into(),
            Self::Text(text) => (**text).into(),
            Self::Json(json) if json.starts_with('"') => unescaped(json).into(),
            Self::Json(json) => parse_leniently(json, |json| serde_json::from_str(json))
                .unwrap_or_else(|_| (*json).into()),
            Self::List(..) | Self::Picked(_) => self.items().iter().map(Self::value).collect(),
            Self::Object(..) => self.map_fields(|_, field| Some(field.value())),
        }
    }

    /// An object with what `convert` makes of each of its fields.
    pub(crate) fn map_fields(&self, mut convert: impl FnMut(&str, Self) -> Option<Value>) -> Value {
        let mut fields = Map::new();
        self.each(&mut |name, field| {
            fields.extend(convert(&name, field).map(|value| (name.into_owned(), value)));
            ControlFlow::Continue(())
        });
        fields.into()
    }

    /// Visits its items or its fields. Any other value has none.
    pub(crate) fn each(&self, visit: Visit<'_, 'a>) {
        match self {
            Self::Json(json) if json.starts_with('[') => {
                each_item(json, |item| visit("".into(), Self::of_json(item)));
            }
            // A table's text may only start as JSON does, and then has the fields before its fault.
            Self::Json(json) if json.starts_with('{') => {
                let _ = each_field(json, |name, field| visit(name, Self::of_json(field)));
            }
            Self::List(nested, place) | Self::Object(nested, place) => nested.each(*place, visit),
            Self::Picked(items) => {
                let _ = (items.iter()).try_for_each(|item| visit("".into(), item.clone()));
            }
            _ => {}
        }
    }

    pub(crate) fn items(&self) -> Vec<Self> {
        let mut items = Vec::new();
        self.each(&mut |_, item| {
            items.push(item);
            ControlFlow::Continue(())
        });
        items
    }

    pub(crate) fn count(&self) -> usize {
        let mut count = 0;
        self.each(&mut |_, _| {
            count += 1;
            ControlFlow::Continue(())
        });
        count
    }

    /// The first of its items or fields that passes `test`.
    pub(crate) fn find(&self, mut test: impl FnMut(&Self) -> bool) -> Option<Self> {
        let mut found = None;
        self.each(&mut |_, item| {
            if !test(&item) {
                return ControlFlow::Continue(());
            }
            found = Some(item);
            ControlFlow::Break(())
        });
        found
    }

    pub(crate) fn first(&self) -> Option<Self> {
        self.find(|_| true)
    }
}

/// In a short string, a plain loop is done before a search has begun.
#[inline(always)]
fn has_an_escape(string: &[u8]) -> bool {
    match string.len() {
        ..32 => string
            .iter()
            .fold(false, |has, &byte| has | (byte == b'\\')),
        _ => memchr::memchr(b'\\', string).is_some(),
    }
}

/// Almost every cell starts and ends with a plain character, which is quicker to see than to trim.
#[inline]
fn trimmed(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}
