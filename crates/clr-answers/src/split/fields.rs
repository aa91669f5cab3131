//! The fields and the leaves of a JSON value.

use std::fmt;

use super::{Sort, tokens};
use crate::{extract::declining::declines, json::Json, kinds::words::is_sentence};

pub(crate) fn is_scalar(value: &Json) -> bool {
    matches!(value, Json::Plain(_) | Json::Text(_))
}

fn sort_of(value: &Json) -> Sort {
    match value {
        Json::Plain(word) if word == "null" => Sort::Empty,
        Json::Text(text) if text.trim().is_empty() || declines(text) => Sort::Empty,
        Json::List(items) if items.is_empty() => Sort::Empty,
        Json::Object(_) => Sort::Empty,
        Json::Text(text) if is_sentence(text) => Sort::Sentence,
        Json::List(items) if items.iter().any(|item| sort_of(item) == Sort::Sentence) => {
            Sort::Sentence
        }
        Json::Text(_) => Sort::Label,
        _ => Sort::Value,
    }
}

/// What a field holds. It displays as JSON, or in words.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Held<'a> {
    Value(&'a Json),
    /// A list of this length, whose items have fields of their own.
    Items(usize),
}

impl fmt::Display for Held<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Items(count) => write!(f, "a list of {count}"),
        }
    }
}

/// Gives `visit` the path, the value and the sort of each field of `value`, which lies at `path`. A
/// field is a scalar or a whole list of scalars. Any other list gives its length and its items'
/// fields.
pub(super) fn each_field<'a>(
    value: &'a Json,
    path: &mut String,
    visit: &mut impl FnMut(&str, Held<'a>, Sort),
) {
    let end = path.len();
    match value {
        Json::Object(fields) if !fields.is_empty() => {
            for (name, field) in fields {
                path.extend((end > 0).then_some('.'));
                // Quoted, a name cannot pass for a path.
                if name.is_empty() || name.contains(['.', '[', '"']) {
                    *path += &format!("{name:?}");
                } else {
                    *path += name;
                }
                each_field(field, path, visit);
                path.truncate(end);
            }
        }
        Json::List(items) if !items.iter().all(is_scalar) => {
            visit(path, Held::Items(items.len()), Sort::Value);
            for (index, item) in items.iter().enumerate() {
                *path += &format!("[{index}]");
                each_field(item, path, visit);
                path.truncate(end);
            }
        }
        _ => visit(path, Held::Value(value), sort_of(value)),
    }
}

/// Each scalar of `value` together with its path, in which the place in a list does not count. A
/// string of several words gives each of them too, so that two wordings overlap.
pub(super) fn each_leaf(value: &Json, path: u64, add: &mut impl FnMut(u64)) {
    match value {
        Json::Object(fields) => {
            for (name, field) in fields {
                each_leaf(field, tokens::hash((path, name)), add);
            }
        }
        Json::List(items) => items.iter().for_each(|item| each_leaf(item, path, add)),
        Json::Plain(text) => add(tokens::hash((path, text))),
        Json::Text(text) => {
            add(tokens::hash((path, text, 0)));
            if text.contains(' ') || is_sentence(text) {
                tokens::of_words(text, &mut |word| add(tokens::hash((path, word))));
            }
        }
    }
}
