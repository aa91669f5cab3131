//! The problems file: a line for each problem, read straight into a [`Problem`] and written from
//! one.
//!
//! A new field is a name in `fields`, a line in `read` and a line in `write`.

mod fields;
mod read;
mod values;
mod write;

use std::fmt;

use serde::{Deserializer, de::DeserializeSeed};
use serde_json::Value;

use crate::{
    error::Error,
    json::{in_a_record, parse_leniently},
    problem::Problem,
    search::{FindAnswer, Search},
};
use read::{ProblemSeed, Reading};
use values::Source;

/// Reads problems. To write one, serialise the [`Problem`] itself.
///
/// ```
/// use clr_record::Schema;
///
/// let last_word = |text: &str, _cut_off: bool| text.rsplit(' ').next().map(String::from);
/// let line = r#"{"id": 7, "trajectories": [{"text": "It is 42", "verdicts": [1, true]}]}"#;
/// let problem = Schema::new(&last_word).parse(line)?;
/// assert_eq!(problem.id, "7");
/// assert_eq!(problem.samples[0].answer.as_deref(), Some("42"));
/// # Ok::<(), clr_record::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    find_answer: Search<'a>,
    keeps_words: bool,
}

impl fmt::Debug for Schema<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema").finish_non_exhaustive()
    }
}

impl<'a> Schema<'a> {
    /// `find_answer` is used on the samples that have a text and no `answer` field.
    pub fn new(find_answer: FindAnswer<'a>) -> Self {
        Self::searching(Search::Text(find_answer))
    }

    /// [`new`](Self::new), with any way to find answers.
    pub fn searching(find_answer: Search<'a>) -> Self {
        Self {
            find_answer,
            keeps_words: false,
        }
    }

    /// Also keeps the question, and each sample's [`Transcript`](crate::Transcript).
    #[must_use]
    pub fn keeping_words(self) -> Self {
        Self {
            keeps_words: true,
            ..self
        }
    }

    /// One line of a problems file. The id is empty if the line has none.
    pub fn parse(self, line: &str) -> Result<Problem, Error> {
        parse_leniently(line, |line| {
            let mut deserializer = serde_json::Deserializer::from_str(line);
            let problem = self.seed(Source::Text).deserialize(&mut deserializer)?;
            deserializer.end()?;
            Ok(problem)
        })
    }

    /// The problem whose fields are already values, as in a Parquet row or a Python dict.
    pub fn convert<'v>(
        self,
        fields: impl Iterator<Item = (&'v str, &'v Value)>,
    ) -> Result<Problem, Error> {
        let fields = serde::de::value::MapDeserializer::new(fields);
        let problem = fields.deserialize_map(self.seed(Source::Values));
        problem.map_err(in_a_record)
    }

    fn seed(self, source: Source) -> ProblemSeed<'a> {
        ProblemSeed(Reading {
            find_answer: self.find_answer,
            keeps_words: self.keeps_words,
            source,
        })
    }
}
