//! The problems file: a line for each problem, read straight into a [`Problem`] and written from
//! one.
//!
//! A new field is a name in `fields`, a line in `read` and a line in `write`.

mod fields;
mod read;
mod values;
mod write;

use serde::{Deserializer, de::DeserializeSeed};
use serde_json::Value;

use crate::{
    error::Error,
    json::{in_a_record, parse_leniently},
    problem::Problem,
    sample::Sample,
};
use fields::SampleField;
use read::ProblemSeed;
use values::Medium;

impl Problem {
    /// Reads one line of a problems file. The id is empty if the line has none. A sample with a text
    /// and no `answer` is left [unread](crate::Sample::unread). To write a line, serialise the problem.
    ///
    /// ```
    /// let line = r#"{"id": 7, "trajectories": [{"answer": 42, "verdicts": [1, true]}]}"#;
    /// let problem = clr_record::Problem::parse(line)?;
    /// assert_eq!(problem.id, "7");
    /// assert_eq!(problem.samples[0].answer.as_deref(), Some("42"));
    /// # Ok::<(), clr_record::Error>(())
    /// ```
    pub fn parse(line: &str) -> Result<Self, Error> {
        parse_leniently(line, |line| {
            let mut deserializer = serde_json::Deserializer::from_str(line);
            let problem = ProblemSeed(Medium::Text).deserialize(&mut deserializer)?;
            deserializer.end()?;
            Ok(problem)
        })
    }

    /// [`parse`](Self::parse), for fields that are already values, as in a Parquet row or a Python dict.
    pub fn from_fields<'v>(
        fields: impl Iterator<Item = (&'v str, &'v Value)>,
    ) -> Result<Self, Error> {
        let fields = serde::de::value::MapDeserializer::new(fields);
        let problem = fields.deserialize_map(ProblemSeed(Medium::Values));
        problem.map_err(in_a_record)
    }
}

impl Sample {
    /// Whether `value` is a sample of a problems file: it has a text or an answer, and no field that
    /// such a sample could not have.
    pub fn is_record(value: &Value) -> bool {
        let is_ours = |name: &String| !matches!(SampleField::named(name), SampleField::Unknown);
        value.as_object().is_some_and(|fields| {
            (value["text"].is_string() || fields.contains_key("answer"))
                && fields.keys().all(is_ours)
        })
    }
}
