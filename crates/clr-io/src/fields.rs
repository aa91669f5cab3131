//! A row seen through its columns' roles, and the sample that such a row holds.

use clr_record::{
    Advice, Error, ErrorKind, Problem, Reply, Sample, Setting, Signal, finish_reason_of,
    numbers::{count, is_grouped_by, number, numbers},
};
use serde_json::Value;

use crate::{
    layout::Column,
    options::{ReadOptions, is_from_verl, signal_in_column, unknown_layout},
    read::ReadAnswer,
    record::{Record, field_name, is_blank, not_a, text},
};

/// What tools write in place of an answer that they could not find, and what pandas prints for a gap.
const NO_ANSWER: [&str; 4] = ["[invalid]", "[invalidanswer]", "nan", "<NA>"];
/// Harnesses fill these columns from a reply, and print a null where they find nothing. In any other
/// column, `None` may well be what a program returns.
const EXTRACTED: [&str; 3] = ["predicted_answer", "extracted_answer", "pred"];
const PRINTED_NULLS: [&str; 2] = ["None", "null"];
/// Datasets use this name for the right answer, and other tools for the sample's own.
const DOUBTFUL_NAME: &str = "answer";

pub(crate) struct Fields<'a> {
    pub(crate) record: &'a Record,
    pub(crate) options: &'a ReadOptions,
}

impl<'a> Fields<'a> {
    /// The name and value of the column that has the role.
    pub(crate) fn find(&self, column: Column) -> Option<(&'a str, &'a Value)> {
        self.options.find(column, self.record)
    }

    pub(crate) fn value(&self, column: Column) -> Option<&'a Value> {
        self.find(column).map(|(_, value)| value)
    }

    pub(crate) fn text(&self, column: Column) -> Option<String> {
        self.value(column).and_then(text)
    }

    pub(crate) fn is_mapped(&self, column: Column) -> bool {
        self.options.mapped(column).is_some()
    }

    /// A blank cell is `None`. One that `parse` refuses is an error that says which `kind` was
    /// wanted.
    fn parsed<T>(
        &self,
        column: Column,
        kind: &str,
        parse: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let Some((name, value)) = self.find(column).filter(|(_, value)| !is_blank(value)) else {
            return Ok(None);
        };
        match parse(self.record.numeric(name, value)) {
            Some(parsed) => Ok(Some(parsed)),
            None => Err(not_a(kind, name, value)),
        }
    }

    fn answer_has_the_doubtful_name(&self) -> bool {
        self.find(Column::Answer)
            .is_some_and(|(name, _)| name == DOUBTFUL_NAME)
    }

    /// The column `answer` is the gold one when another column has the sample's own.
    pub(crate) fn gold_value(&self) -> Option<&'a Value> {
        let gold = self.given(Column::Gold);
        if gold.is_some() || self.is_mapped(Column::Gold) || self.answer_has_the_doubtful_name() {
            return gold;
        }
        Some(self.record.get(DOUBTFUL_NAME))
    }

    pub(crate) fn gold(&self) -> Option<String> {
        self.gold_value().and_then(text)
    }

    /// The value in a column, unless it is blank.
    pub(crate) fn given(&self, column: Column) -> Option<&'a Value> {
        self.value(column).filter(|value| !is_blank(value))
    }

    /// What groups the rows of a problem.
    pub(crate) fn key(&self) -> Result<String, Error> {
        let found = self.find(Column::Id).or(self.find(Column::Problem));
        let (name, value) = found.ok_or_else(|| unknown_layout(self.record))?;
        text(value).ok_or_else(|| {
            Error::invalid(format_args!(
                "column `{name}` is empty, so the row belongs to no problem"
            ))
        })
    }

    /// What the text says, where `answer` stands beside it without a gold column and so could
    /// itself be the gold.
    pub(crate) fn second_opinion(&self, read_answer: ReadAnswer<'_>) -> Option<String> {
        let is_settled = self.is_mapped(Column::Answer) || self.value(Column::Gold).is_some();
        if is_settled || !self.answer_has_the_doubtful_name() {
            return None;
        }
        let text = self.value(Column::Text)?.as_str()?;
        let mut sample = Sample::unread(Reply::new(text));
        read_answer(&mut sample);
        // Whole replies differ whatever their answers are.
        sample
            .answer
            .filter(|answer| !text.trim().eq(answer) || !answer.contains(' '))
    }

    /// Whether this is a row of verl or NeMo Gym, whose score is the reward from the gold answer.
    pub(crate) fn score_is_a_grade(&self) -> bool {
        (is_from_verl(self.record) || self.record.has("_ng_task_index"))
            && !self.is_mapped(Column::Score)
            && matches!(self.find(Column::Score), Some(("score" | "reward", _)))
    }

    /// The sample in a row that holds just one.
    pub(crate) fn sample(&self) -> Result<Sample, Error> {
        if self.value(Column::Text).is_none() && self.value(Column::Answer).is_none() {
            return Err(unknown_layout(self.record));
        }
        let reply = self.reply()?;
        let mut sample = match self.stated_answer() {
            Some(stated) => Sample::measuring(
                &reply,
                text(stated).filter(|answer| self.is_an_answer(answer)),
            ),
            None => Sample::unread(reply),
        };
        let is_measured = |score| Signal::read(score) != Ok(None);
        if !self.score_is_a_grade() && self.value(Column::Score).is_some_and(is_measured) {
            sample.verdicts = self.parsed(
                Column::Score,
                "verdict from 0 to 1, or a list of them",
                |value| numbers(value).filter(|all| all.iter().all(|score| score.is_finite())),
            )?;
        }
        sample.correct = self.grade()?;
        sample.read_outputs(self.value(Column::Outputs).unwrap_or(&Value::Null));
        self.add_origin(&mut sample, |value| value);
        self.add_signals(&mut sample, |value| value);
        Ok(sample)
    }

    /// Part of the credit, as in verl's `acc`, leaves it to the gold answer, and without one is wrong.
    fn grade(&self) -> Result<Option<bool>, Error> {
        let credit = |value: &Value| number(value).filter(|credit| (0.0..=1.0).contains(credit));
        let credit = self.parsed(
            Column::Correct,
            "truth value, or a credit from 0 to 1",
            credit,
        )?;
        let is_settled = |credit: &f64| credit.fract() == 0.0 || self.gold().is_none();
        Ok(credit.filter(is_settled).map(|credit| credit == 1.0))
    }

    /// Sets the generator and the cost. `own` picks this sample's part of a value.
    pub(crate) fn add_origin(&self, sample: &mut Sample, own: impl Fn(&Value) -> &Value) {
        if let Some(generator) = self.value(Column::Generator) {
            sample.read_generator(own(generator));
        }
        if let Some((name, cost)) = self.find(Column::Cost) {
            sample.read_cost(own(self.record.numeric(name, cost)));
        }
    }

    /// Sets the signals, from whichever columns hold them. `own` picks this sample's part of a
    /// value.
    pub(crate) fn add_signals(&self, sample: &mut Sample, own: impl Fn(&Value) -> &Value) {
        match self.value(Column::Signals) {
            Some(Value::Object(named)) if named.len() <= clr_record::Signals::MOST => {
                for (name, value) in named {
                    sample.read_signal(name, own(value));
                }
            }
            Some(other) => sample.read_signals(own(other)),
            None => {}
        }
        let dotted = self
            .record
            .names()
            .filter_map(|column| Some((signal_in_column(column)?, column.into())));
        let chosen = self
            .options
            .signals
            .iter()
            .filter(|name| *name != Signal::VERDICTS);
        let chosen = chosen.map(|name| (name.as_str(), field_name(name)));
        for (name, column) in dotted.chain(chosen) {
            sample.read_signal(
                name,
                own(self.record.numeric(&column, self.record.get(&column))),
            );
        }
    }

    /// Notes the question, and keeps the columns that were asked for.
    pub(crate) fn add_fields(&self, problem: &mut Problem) {
        if let Some(question) = self.text(Column::Problem) {
            problem.note_question(&question);
        }
        for name in &self.options.fields {
            let column = field_name(name);
            // lm-eval and Inspect keep the dataset's own columns one level down.
            let places = [
                self.record.get(&column),
                &self.record.get("doc")[name],
                &self.record.get("metadata")[name],
            ];
            if let Some(text) = places.into_iter().find_map(text) {
                problem.keep_field(name, &text);
            }
        }
    }

    pub(crate) fn is_an_answer(&self, answer: &str) -> bool {
        let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(answer));
        let is_extracted = || {
            self.find(Column::Answer)
                .is_some_and(|(name, _)| EXTRACTED.contains(&name))
        };
        !(is_among(&NO_ANSWER) || is_among(&PRINTED_NULLS) && is_extracted())
    }

    /// The finish reason in a column, or in the entry of it that `own` picks.
    pub(crate) fn finish_reason(&self, own: impl Fn(&Value) -> &Value) -> Option<String> {
        let (name, value) = self.find(Column::FinishReason)?;
        let reason = own(value).as_str()?;
        Some(
            if name == "stop_reason" {
                finish_reason_of(reason)
            } else {
                reason
            }
            .into(),
        )
    }

    /// Refuses the scores of `sample` unless they are verdicts. Only here is the column's name
    /// known.
    pub(crate) fn check_scale(&self, sample: &Sample) -> Result<(), Error> {
        if self
            .options
            .signals
            .iter()
            .any(|name| name == Signal::VERDICTS)
        {
            return Ok(());
        }
        let outside = sample
            .verdicts
            .iter()
            .flatten()
            .find(|verdict| !(0.0..=1.0).contains(*verdict));
        let Some((score, (name, _))) = outside.zip(self.find(Column::Score)) else {
            return Ok(());
        };
        let advice = Advice::new(
            "Use it as it is with {} or as verdicts with a scale, such as {}; or \
                 name another with {}, or ignore it with {}",
            [
                Setting::with_value("signal", name),
                Setting::with_value("signal", format!("{name}:logit")),
                Setting::with_value("column", "score=NAME"),
                Setting::with_value("column", "score="),
            ],
        );
        let cause = format_args!(
            "column `{name}` holds {score}, so it is no column of verdicts from 0 to 1"
        );
        Err(Error::new(ErrorKind::Ambiguous, cause).with_advice(advice))
    }

    /// Naming the text, and not the answer, asks for the text to be searched.
    fn stated_answer(&self) -> Option<&'a Value> {
        let names_text = self
            .options
            .mapped(Column::Text)
            .is_some_and(|name| !name.is_empty());
        if names_text && !self.is_mapped(Column::Answer) {
            None
        } else {
            self.value(Column::Answer)
        }
    }

    fn reply(&self) -> Result<Reply, Error> {
        let mut reply = self.value(Column::Text).map(reply_in).unwrap_or_default();
        reply.finish_reason = self.finish_reason(|value| value).or(reply.finish_reason);
        reply.completion_tokens = self
            .parsed(Column::Tokens, "whole number", token_count)?
            .or(reply.completion_tokens);
        if let Some(log_probs) = self
            .value(Column::LogProbs)
            .filter(|value| !is_blank(value))
        {
            reply.read_log_probs(log_probs);
        }
        Ok(reply)
    }
}

fn token_count(value: &Value) -> Option<u64> {
    match value {
        Value::Array(tokens) => Some(tokens.len() as u64),
        // A count has no decimals, so here the comma is not in doubt.
        Value::String(text) if is_grouped_by(',', text) => text.replace(',', "").parse().ok(),
        _ => Some(count(number(value)?)? as u64),
    }
}

/// A cell may hold a text, or all that a client gave back. In a table that is its JSON.
pub(crate) fn reply_in(cell: &Value) -> Reply {
    let Some(text) = cell.as_str() else {
        return Reply::of_any(cell)
            .unwrap_or_else(|| Reply::new(cell["text"].as_str().unwrap_or_default()));
    };
    let whole = text
        .starts_with('{')
        .then(|| serde_json::from_str::<Value>(text).ok())
        .flatten();
    let whole =
        whole.filter(|whole| whole["object"] == "response" || whole["object"] == "chat.completion");
    whole
        .as_ref()
        .and_then(Reply::of_any)
        .unwrap_or_else(|| Reply::new(text))
}
