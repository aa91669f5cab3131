//! Splits answers that seldom match into parts that often do: what a reply does, its fields, and its
//! words or tokens. Each part is numbered within its pool.

pub(crate) mod fields;
mod tokens;

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::{
    Answer,
    extract::declining::declines,
    json::Json,
    kinds::{Key, code, structured, words},
    rules::Said,
};
use fields::Held;

/// What a reply does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Act {
    /// It refuses, or says that it does not know.
    Declines,
    /// It calls the tools of these names, which are sorted.
    Calls(Vec<String>),
    /// It gives a JSON value.
    GivesJson,
    /// It answers in words, code or a value.
    Answers,
}

impl std::fmt::Display for Act {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Declines => f.write_str("declines"),
            Self::Calls(names) => write!(f, "calls {}", names.join(", ")),
            Self::GivesJson => f.write_str("gives JSON"),
            Self::Answers => f.write_str("answers in text"),
        }
    }
}

/// What sort of value a field has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// Null, a blank, an empty list or object, or "I don't know".
    Empty,
    /// A number, a truth value or a list.
    Value,
    /// A string of a few words.
    Label,
    /// A longer string, which no other reply is likely to repeat.
    Sentence,
}

/// One field of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Its place in [`Split::paths`].
    pub path: u32,
    /// Its place in [`Split::values`]. Two fields share it only if both path and value are the same.
    pub value: u32,
    /// What sort of value that is.
    pub sort: Sort,
}

/// The parts of one answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts {
    /// Its place in [`Split::acts`].
    pub act: u32,
    /// Those of JSON, of a tool's arguments, or of lines of `Name: value`.
    pub fields: Vec<Field>,
    /// Its words, its tokens and pairs of tokens, or its leaves, each once. They are numbered from 0
    /// without gaps over the pool.
    pub pieces: Vec<u32>,
    /// What it is made of.
    pub body: Body,
}

impl Parts {
    /// Those of a label that overlaps with nothing.
    pub const NONE: Self = Self {
        act: u32::MAX,
        fields: Vec::new(),
        pieces: Vec::new(),
        body: Body::Label,
    };
}

/// What an answer is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Body {
    /// A number, an option or a short label. Two of those are the same or not, and never overlap.
    #[default]
    Label,
    /// A sentence or a longer text.
    Words,
    /// A program.
    Code,
    /// JSON, or lines of `Name: value`.
    Fields,
    /// Calls of tools.
    Calls,
    /// A refusal, whose wording does not matter.
    Refusal,
}

/// The parts of the answers of one pool, and what their numbers stand for.
///
/// ```
/// use clr_answers::{AnswerKind, AnswerRules, Said};
///
/// let mut rules = AnswerRules::default();
/// rules.kind = AnswerKind::Auto;
/// let answers = [r#"{"team": "billing", "id": 1}"#, r#"{"team": "billing", "id": 2}"#];
/// let split = rules.cluster_and_split(&answers.map(Said::new)).1.unwrap();
/// assert_eq!(split.paths, ["id", "team"]);
/// assert_eq!(split.parts[0].fields[1], split.parts[1].fields[1]);
/// assert!(rules.cluster_and_split(&["42", "Paris"].map(Said::new)).1.is_none());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Split {
    /// Those of each answer.
    pub parts: Vec<Parts>,
    /// What the replies do.
    pub acts: Vec<Act>,
    /// Such as `address.city`, or `search.query` for an argument of the tool `search`.
    pub paths: Vec<String>,
    /// As JSON.
    pub values: Vec<String>,
}

/// An answer, read as far as splitting needs.
enum Shape<'a> {
    Declining,
    Calls(&'a [Json]),
    Json(&'a Json),
    Lines(&'a Json),
    Code(&'a str),
    Sentence,
    Label,
}

impl<'a> Shape<'a> {
    fn of(said: &Said<'_>, key: &'a Key<'_>) -> Self {
        match key {
            _ if said.is_refusal => Self::Declining,
            Key::Calls(calls) => Self::Calls(calls),
            Key::Json(value) => Self::Json(value),
            Key::Lines(value) => Self::Lines(value),
            Key::Code(code) => Self::Code(code),
            _ if declines(said.text) => Self::Declining,
            Key::Words(_) | Key::Foreign(_) if words::is_sentence(said.text) => Self::Sentence,
            _ => Self::Label,
        }
    }
}

/// Numbers things in their order of appearance.
struct Numbering<K>(HashMap<K, u32>);

impl<K: std::hash::Hash + Eq> Numbering<K> {
    fn new() -> Self {
        Self(HashMap::default())
    }

    fn number(&mut self, key: K) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(key).or_insert(next)
    }

    fn into_keys(self) -> impl Iterator<Item = K> {
        let mut entries: Vec<_> = self.0.into_iter().collect();
        entries.sort_unstable_by_key(|&(_, number)| number);
        entries.into_iter().map(|(key, _)| key)
    }
}

struct Splitter<'a> {
    acts: Numbering<Act>,
    paths: Numbering<String>,
    values: Numbering<(u32, Held<'a>)>,
    /// By its hash, each piece's number and the last answer that had it.
    pieces: HashMap<u64, (u32, u32)>,
}

impl<'a> Splitter<'a> {
    fn add_fields(&mut self, value: &'a Json, path: &str, parts: &mut Parts) {
        fields::each_field(value, &mut path.into(), &mut |path, value, sort| {
            let known = self.paths.0.get(path).copied();
            let path = known.unwrap_or_else(|| self.paths.number(path.into()));
            let value = self.values.number((path, value));
            parts.fields.push(Field { path, value, sort });
        });
    }

    /// `index` is that of the answer.
    fn pieces_of(&mut self, index: u32, text: &str, shape: &Shape<'_>) -> Vec<u32> {
        let mut own = Vec::with_capacity(text.len() / 8);
        let add = &mut |hash: u64| {
            let next = self.pieces.len() as u32;
            match self.pieces.entry(hash) {
                Entry::Vacant(entry) => own.push(entry.insert((next, index)).0),
                Entry::Occupied(entry) => {
                    let (number, last) = entry.into_mut();
                    if std::mem::replace(last, index) != index {
                        own.push(*number);
                    }
                }
            }
        };
        match shape {
            Shape::Calls(calls) => calls
                .iter()
                .for_each(|call| fields::each_leaf(call, 0, add)),
            Shape::Json(value) | Shape::Lines(value) => fields::each_leaf(value, 0, add),
            Shape::Code(code) => tokens::of_code(code, add),
            Shape::Declining | Shape::Sentence | Shape::Label => tokens::of_words(text, add),
        }
        own
    }

    fn parts_of(&mut self, index: u32, text: &str, shape: &Shape<'a>) -> Parts {
        let mut parts = Parts {
            pieces: self.pieces_of(index, text, shape),
            body: match shape {
                Shape::Declining => Body::Refusal,
                Shape::Calls(_) => Body::Calls,
                Shape::Json(_) | Shape::Lines(_) => Body::Fields,
                Shape::Code(_) => Body::Code,
                Shape::Sentence => Body::Words,
                Shape::Label => Body::Label,
            },
            ..Parts::default()
        };
        let act = match shape {
            Shape::Declining => Act::Declines,
            Shape::Calls(calls) => Act::Calls(self.add_calls(calls, &mut parts)),
            Shape::Json(value) => {
                self.add_fields(value, "", &mut parts);
                Act::GivesJson
            }
            Shape::Lines(value) => {
                self.add_fields(value, "", &mut parts);
                Act::Answers
            }
            Shape::Code(_) | Shape::Sentence | Shape::Label => Act::Answers,
        };
        parts.act = self.acts.number(act);
        parts
    }

    /// It gives the tools' names. A second call of one tool has paths such as `search#2.query`.
    fn add_calls(&mut self, calls: &'a [Json], parts: &mut Parts) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        let mut nth = 0;
        for call in calls {
            let name = match call.field("name") {
                Some(Json::Text(name)) => name.clone(),
                _ => String::new(),
            };
            nth = if names.last() == Some(&name) {
                nth + 1
            } else {
                1
            };
            let path = if nth > 1 {
                format!("{name}#{nth}")
            } else {
                name.clone()
            };
            call.field("arguments")
                .into_iter()
                .for_each(|arguments| self.add_fields(arguments, &path, parts));
            names.push(name);
        }
        names
    }
}

impl Split {
    /// `None` if all `answers` are labels.
    pub(crate) fn of(answers: &[Said<'_>], keys: &[Key<'_>]) -> Option<Self> {
        let mut shapes: Vec<Shape<'_>> = answers
            .iter()
            .zip(keys)
            .map(|(said, key)| Shape::of(said, key))
            .collect();
        if shapes.iter().all(|shape| matches!(shape, Shape::Label)) {
            return None;
        }
        // Among programs, one that does not look the part is still compared as they are.
        let programs = shapes
            .iter()
            .filter(|shape| matches!(shape, Shape::Code(_)));
        if 2 * programs.count() >= shapes.len() {
            for (shape, said) in shapes.iter_mut().zip(answers) {
                if matches!(shape, Shape::Sentence | Shape::Label | Shape::Lines(_)) {
                    *shape = Shape::Code(said.text);
                }
            }
        }
        /// Growing the table would cost a small pool more than filling it.
        const MOST_RESERVED: usize = 1 << 13;
        let bytes: usize = answers.iter().map(|said| said.text.len()).sum();
        let mut splitter = Splitter {
            acts: Numbering::new(),
            paths: Numbering::new(),
            values: Numbering::new(),
            pieces: HashMap::with_capacity_and_hasher(
                MOST_RESERVED.min(bytes / 4),
                Default::default(),
            ),
        };
        let all = (0..).zip(answers.iter().zip(&shapes));
        Some(Self {
            parts: all
                .map(|(index, (said, shape))| splitter.parts_of(index, said.text, shape))
                .collect(),
            acts: splitter.acts.into_keys().collect(),
            paths: splitter.paths.into_keys().collect(),
            values: splitter
                .values
                .into_keys()
                .map(|(_, value)| value.to_string())
                .collect(),
        })
    }
}

/// Whether most of `answers` are plainly JSON, programs or sentences, and so no maths.
pub fn are_mostly_free<'a>(answers: impl Iterator<Item = &'a str> + Clone) -> bool {
    /// Nothing shorter is worth a closer look.
    const SHORTEST: usize = 8;
    let is_free = |answer: &&str| {
        let is_json = || {
            answer.trim_start().starts_with(['{', '['])
                && answer.contains(['"', '\''])
                && structured::is_only_a_value(answer)
        };
        let is_worded = || {
            (words::is_sentence(answer) || code::is_code(answer)) && Answer::parse(answer).is_text()
        };
        is_json() || answer.starts_with("```") || is_worded()
    };
    let count = answers.clone().count();
    let long = answers.filter(|answer| answer.len() >= SHORTEST);
    let mut undecided = long.clone().count();
    if 2 * undecided <= count {
        return false;
    }
    let mut spellings = std::collections::BTreeMap::<&str, usize>::new();
    long.for_each(|answer| *spellings.entry(answer).or_default() += 1);
    let mut free = 0;
    for (answer, times) in spellings {
        undecided -= times;
        free += if is_free(&answer) { times } else { 0 };
        if 2 * free > count || 2 * (free + undecided) <= count {
            break;
        }
    }
    2 * free > count
}
