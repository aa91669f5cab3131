//! Layouts with a row for each sample.

use serde_json::Value;

use crate::{
    Column, Fault, FindAnswer, ReadOptions, Record, Sample,
    layout::unknown_layout,
    numbers::{count, is_grouped_by, number, numbers},
    problem::Draft,
    record::{is_blank, not_a, text},
};

/// What tools write in place of an answer that they could not find.
const NO_ANSWER: [&str; 2] = ["[invalid]", "[invalidanswer]"];

pub(crate) struct Fields<'a>(pub(crate) &'a Record, pub(crate) &'a ReadOptions);

impl<'a> Fields<'a> {
    pub(crate) fn value(&self, column: Column) -> Option<&'a Value> {
        self.1.find(column, self.0).map(|(_, value)| value)
    }

    pub(crate) fn text(&self, column: Column) -> Option<String> {
        self.value(column).and_then(text)
    }

    fn parsed<T>(
        &self,
        column: Column,
        kind: &str,
        parse: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        let found = self
            .1
            .find(column, self.0)
            .filter(|(_, value)| !is_blank(value));
        found
            .map(|(name, value)| {
                parse(self.0.numeric(name, value)).ok_or_else(|| not_a(kind, name, value))
            })
            .transpose()
    }

    /// The column `answer` is the gold one when another column has the sample's own.
    pub(crate) fn gold(&self) -> Option<String> {
        let answer_is_gold = self
            .1
            .find(Column::Answer, self.0)
            .is_none_or(|(name, _)| name != "answer");
        self.text(Column::Gold).or_else(|| {
            text(self.0.get("answer"))
                .filter(|_| answer_is_gold && self.1.mapped(Column::Gold).is_none())
        })
    }

    /// What groups the rows of a problem.
    pub(crate) fn key(&self) -> Result<String, Fault> {
        let id = self.1.find(Column::Id, self.0);
        let (name, value) = id
            .or(self.1.find(Column::Problem, self.0))
            .ok_or_else(|| unknown_layout(self.0))?;
        text(value)
            .ok_or_else(|| format!("column `{name}` is empty, so the row belongs to no problem"))
    }

    /// What the text says, where `answer` stands beside it without a gold column and so could itself be the gold.
    pub(crate) fn second_opinion(&self, find_answer: FindAnswer<'_>) -> Option<String> {
        let is_bare = self
            .1
            .find(Column::Answer, self.0)
            .is_some_and(|(name, _)| name == "answer");
        let in_doubt = is_bare
            && self.1.mapped(Column::Answer).is_none()
            && self.value(Column::Gold).is_none();
        self.value(Column::Text)
            .filter(|_| in_doubt)?
            .as_str()
            .and_then(|text| find_answer(text, false))
    }

    pub(crate) fn sample(&self, find_answer: FindAnswer<'_>) -> Result<Sample, Fault> {
        if self.value(Column::Text).is_none() && self.value(Column::Answer).is_none() {
            return Err(unknown_layout(self.0));
        }
        let tokens = |value: &Value| match value {
            Value::Array(tokens) => Some(tokens.len()),
            Value::String(text) if is_grouped_by(',', text) => text.replace(',', "").parse().ok(),
            _ => count(number(value)?),
        };
        let grade = |value: &Value| {
            number(value)
                .filter(|grade| [0.0, 1.0].contains(grade))
                .map(|grade| grade == 1.0)
        };
        // Checked here because only here is the row's own line known.
        let verdicts = |value: &Value| {
            numbers(value).filter(|all| all.iter().all(|v| (0.0..=1.0).contains(v)))
        };
        let is_answer = |answer: &String| {
            !NO_ANSWER
                .iter()
                .any(|none| none.eq_ignore_ascii_case(answer))
        };
        // Naming the text, and not the answer, asks for the text to be searched.
        let prefers_text = self
            .1
            .mapped(Column::Text)
            .is_some_and(|name| !name.is_empty())
            && self.1.mapped(Column::Answer).is_none();
        let draft = Draft {
            answer: self
                .value(Column::Answer)
                .filter(|_| !prefers_text)
                .map(|value| text(value).filter(is_answer)),
            text: self.value(Column::Text).and_then(Value::as_str),
            tokens: self.parsed(Column::Tokens, "whole number", tokens)?,
            log_probs: self
                .value(Column::LogProbs)
                .filter(|value| !is_blank(value))
                .and_then(numbers)
                .unwrap_or_default(),
            finish_reason: self.value(Column::FinishReason).and_then(Value::as_str),
            verdicts: self.parsed(
                Column::Score,
                "verdict from 0 to 1, or a list of them",
                verdicts,
            )?,
            correct: self.parsed(Column::Correct, "truth value", grade)?,
        };
        Ok(draft.finish(find_answer))
    }
}
