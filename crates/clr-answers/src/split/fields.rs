//! The fields and the leaves of a JSON value.

use super::tokens;
use crate::{
    extract::declining::declines,
    json::Json,
    kinds::words::{is_long, is_sentence},
    numbering::Numbering,
};

/// In bytes. A path shows no more of one name.
const LONGEST_NAME: usize = 100;

/// What sort of value a field has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// Null, a blank, an empty list or object, or "I don't know".
    Empty,
    /// A number, a truth value, a list, or a string of a few words.
    Value,
    /// A longer string, which no other reply is likely to repeat.
    FreeText,
    /// What a guess picked out of a reply, which has no such field.
    Guess,
}

/// One field of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// See [`Names::path`].
    pub path: u32,
    /// See [`Names::value`]. Two fields share it only if both path and value are the same.
    pub value: u32,
    /// What sort of value that is.
    pub sort: Sort,
}

/// What the numbers in the fields of one pool stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names {
    /// Each path is one step from another. Written out, they could take far more room than the answers.
    steps: Vec<(Option<u32>, String)>,
    values: Vec<String>,
}

impl Names {
    /// Such as `address.city`, or `search.query` for an argument of the tool `search`. A second call of
    /// that tool has `search#2.query`, and a value that is all of its answer has `$`.
    pub fn path(&self, path: u32) -> String {
        let step = |path: u32| self.steps.get(path as usize);
        let from_the_end = std::iter::successors(step(path), |(before, _)| step((*before)?));
        let steps: Vec<&str> = from_the_end.map(|(_, step)| step.as_str()).collect();
        let whole: String = steps.into_iter().rev().collect();
        whole.strip_prefix("$.").unwrap_or(&whole).into()
    }

    /// The start of `path`, up to a field of the whole value or an argument of a tool.
    pub fn outermost(&self, path: u32) -> u32 {
        let before = |path: &u32| self.steps.get(*path as usize)?.0;
        let outwards = std::iter::successors(Some(path), before);
        let within = outwards.filter(|own| before(own).is_some());
        within.last().unwrap_or(path)
    }

    /// As JSON, or in words.
    pub fn value(&self, value: u32) -> &str {
        self.values.get(value as usize).map_or("", String::as_str)
    }
}

pub(crate) fn is_scalar(value: &Json) -> bool {
    matches!(value, Json::Plain(_) | Json::Text(_))
}

fn sort_of(value: &Json) -> Sort {
    match value {
        Json::Plain(word) if word == "null" => Sort::Empty,
        Json::Text(text) if text.trim().is_empty() || declines(text) => Sort::Empty,
        Json::List(items) if items.is_empty() => Sort::Empty,
        Json::Object(_) => Sort::Empty,
        Json::Text(text) if is_sentence(text) || is_long(text) => Sort::FreeText,
        Json::List(items) if items.iter().any(|item| sort_of(item) == Sort::FreeText) => {
            Sort::FreeText
        }
        _ => Sort::Value,
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Step<'a> {
    Root,
    Name(&'a str),
    Item(usize),
    /// The so manyth call of this tool.
    Call(&'a str, usize),
    Guess,
}

impl Step<'_> {
    fn shown(&self) -> String {
        let clipped = |name: &str| match name.floor_char_boundary(LONGEST_NAME) {
            end if end < name.len() => format!("{}…", &name[..end]),
            _ => name.into(),
        };
        match *self {
            Self::Root => "$".into(),
            // Quoted, a name cannot pass for a path.
            Self::Name(name) if name.is_empty() || name.contains(['.', '[', '"']) => {
                format!(".{:?}", clipped(name))
            }
            Self::Name(name) => format!(".{}", clipped(name)),
            Self::Item(place) => format!("[{place}]"),
            Self::Call(tool, 1) => clipped(tool),
            Self::Call(tool, nth) => format!("{}#{nth}", clipped(tool)),
            Self::Guess => "(the likely answer)".into(),
        }
    }
}

/// What a field holds.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Held<'a> {
    Value(&'a Json),
    /// A list of this length, whose items have fields of their own.
    Items(usize),
    Guess(String),
}

/// Numbers the paths and the values of one pool.
#[derive(Default)]
pub(super) struct Fields<'a> {
    paths: Numbering<(Option<u32>, Step<'a>)>,
    values: Numbering<(u32, Held<'a>)>,
}

impl<'a> Fields<'a> {
    pub(super) fn path(&mut self, before: Option<u32>, step: Step<'a>) -> u32 {
        self.paths.number((before, step))
    }

    pub(super) fn field(&mut self, path: u32, held: Held<'a>, sort: Sort) -> Field {
        let value = self.values.number((path, held));
        Field { path, value, sort }
    }

    /// Adds each field of `value`, which lies at `path`. A field is a scalar or a whole list of scalars.
    /// Any other list gives its length and its items' fields.
    pub(super) fn add(&mut self, value: &'a Json, path: u32, all: &mut Vec<Field>) {
        match value {
            Json::Object(fields) if !fields.is_empty() => {
                for (name, field) in fields {
                    let path = self.path(Some(path), Step::Name(name));
                    self.add(field, path, all);
                }
            }
            Json::List(items) if !items.iter().all(is_scalar) => {
                all.push(self.field(path, Held::Items(items.len()), Sort::Value));
                for (place, item) in items.iter().enumerate() {
                    let path = self.path(Some(path), Step::Item(place));
                    self.add(item, path, all);
                }
            }
            _ => all.push(self.field(path, Held::Value(value), sort_of(value))),
        }
    }

    pub(super) fn into_names(self) -> Names {
        let value = |(_, held)| match held {
            Held::Value(value) => value.to_string(),
            Held::Items(count) => format!("a list of {count}"),
            Held::Guess(words) => words,
        };
        let steps = self.paths.into_keys().into_iter();
        Names {
            steps: steps.map(|(before, step)| (before, step.shown())).collect(),
            values: self.values.into_keys().into_iter().map(value).collect(),
        }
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
