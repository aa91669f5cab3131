//! A problem, before and after it is sampled.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use serde_json::Value;

use crate::{
    api::Api,
    error::Location,
    logged::{Logged, Usage},
    numbers::{count, parse_number},
    sample::Sample,
    signals::is_same_name,
};

/// A longer field is a text and no label, and is dropped.
const LONGEST_FIELD: usize = 256;

/// A problem and its samples, wherever they came from. Serde writes a line of a problems file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// Its name in the file, or else its place.
    pub id: String,
    /// What was asked, until [`drop_words`](Self::drop_words).
    pub question: Option<String>,
    /// Stands for a question that was dropped: its digest, and its end.
    dropped_question: Option<(u64, Box<str>)>,
    /// The right answer, if it is known.
    pub gold: Option<String>,
    /// If `gold` was given as a list, which it then holds as JSON: its items.
    pub gold_items: Vec<String>,
    /// The samples, in the order in which they were written or drawn.
    pub samples: Vec<Sample>,
    /// The rules that it was solved under, if its file says: each field `clr_NAME` by its `NAME`.
    pub rules: BTreeMap<String, Value>,
    /// Its other short scalar fields, by name and as text. One on which its rows differ is here twice.
    pub fields: Vec<(String, String)>,
    /// What a server paid for it, if it is a line of a log.
    pub usage: Option<Box<Usage>>,
    /// The column of a score in its file that is known to come from the gold answer, and so was not read.
    pub ignored_score: Option<&'static str>,
    /// Columns of its file that hold numbers and were not read. Only a file's first problem has them.
    pub unread_columns: Vec<String>,
    /// Where it starts.
    pub location: Location,
}

pub(crate) fn end_of(question: &str) -> &str {
    /// In bytes.
    const LENGTH: usize = 1000;
    &question[question.ceil_char_boundary(question.len().saturating_sub(LENGTH))..]
}

fn digest(question: &str) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    question
        .split_whitespace()
        .for_each(|word| word.hash(&mut hasher));
    (!question.trim().is_empty()).then(|| hasher.finish())
}

impl Problem {
    /// A problem with these samples, and nothing else known.
    pub fn new(samples: Vec<Sample>) -> Self {
        Self {
            samples,
            ..Self::default()
        }
    }

    /// Notes what was asked, keeping only its end.
    pub fn note_question(&mut self, question: &str) {
        self.dropped_question = digest(question).map(|digest| (digest, end_of(question).into()));
    }

    /// Drops the samples' transcripts, and all but the end of the question.
    pub fn drop_words(&mut self) {
        if let Some(question) = self.question.take() {
            self.note_question(&question);
        }
        for sample in &mut self.samples {
            sample.transcript = None;
        }
    }

    /// The last words of what was asked. After any examples, they are the question itself.
    pub fn question_end(&self) -> Option<&str> {
        let dropped = self.dropped_question.as_ref().map(|(_, end)| &**end);
        self.question.as_deref().map(end_of).or(dropped)
    }

    /// A number that problems with the same question share, whatever its spacing. It is the same
    /// only within one build, so it is not for storing.
    pub fn question_digest(&self) -> Option<u64> {
        let dropped = self.dropped_question.as_ref().map(|&(digest, _)| digest);
        self.question.as_deref().map_or(dropped, digest)
    }

    /// `None` unless it is a line of a server's log.
    pub fn logged(&self) -> Option<Logged> {
        let sample = |name| {
            let place = count(parse_number(self.field(name)?)?)?;
            (place < self.samples.len()).then_some(place)
        };
        let has = |name| self.field(name).is_some();
        // Other files have these names too, so it takes several. An abstention has no `served`.
        let has_a_bill = self.usage.is_some();
        let was_served = sample("served").is_some() && (has("route") || has("time") || has_a_bill);
        let is_a_vote = has("shadow") && has("route") && has_a_bill;
        let is_shadow = self.field("shadow") == Some("true");
        (was_served || is_a_vote).then(|| Logged {
            winner: sample(if is_shadow { "winner" } else { "served" }),
            is_shadow,
        })
    }

    /// One of its other fields, whatever the name's case, spaces and hyphens.
    pub fn field(&self, name: &str) -> Option<&str> {
        let (_, value) = self
            .fields
            .iter()
            .find(|(own, _)| is_same_name(own, name))?;
        Some(value)
    }

    /// Adds to `fields`, unless the text is blank or long.
    pub fn keep_field(&mut self, name: &str, text: &str) {
        if (1..=LONGEST_FIELD).contains(&text.trim().len()) {
            self.fields.push((name.into(), text.trim().into()));
        }
    }

    /// Sets `gold` and `gold_items` from a value of any shape. A blank one is no gold answer.
    pub fn set_gold(&mut self, value: &Value) {
        fn text(value: &Value) -> Option<String> {
            match value {
                Value::Null => None,
                Value::String(text) => {
                    Some(text.trim().to_string()).filter(|text| !text.is_empty())
                }
                other => Some(other.to_string()),
            }
        }
        self.gold = text(value);
        self.gold_items = value
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(text)
            .collect();
    }
}

/// A problem that has not been sampled yet.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// Its name in the file, or else its place.
    pub id: String,
    /// What is asked.
    pub problem: String,
    /// The right answer, if it is known. It is never sent to a model.
    pub gold: Option<String>,
    /// If it is a [`Conversation`](crate::Conversation): the JSON of its request, which is sent in
    /// place of `problem`.
    pub request: Option<String>,
    /// The API that `request` is written in.
    pub api: Api,
    /// Its other short scalar fields, which the output keeps.
    pub fields: Vec<(String, String)>,
}

impl Question {
    /// A question without a gold answer.
    pub fn new(id: impl Into<String>, problem: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            problem: problem.into(),
            ..Self::default()
        }
    }
}
