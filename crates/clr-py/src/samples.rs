//! A sample as Python hands it over, and the record that it becomes.

use clr_answers::AnswerRules;
use clr_decide::{find_answer, find_or_take_answer};
use clr_record::{Finding, Reply, Sample, Signal, json::parse_leniently};
use pyo3::prelude::*;

use crate::{
    answers::{Message, Text, reply},
    errors::from_input,
    values,
};

/// The Python class `Sample`. At most one of `answer`, `message` and `text` is set.
#[derive(FromPyObject)]
struct Fields<'py> {
    answer: Option<String>,
    /// A reply, in which the answer is to be found.
    message: Option<Message>,
    /// A string that is either a reply or the answer itself.
    text: Option<Text>,
    verdicts: Option<Vec<f32>>,
    length: usize,
    signals: Vec<(String, Bound<'py, PyAny>)>,
    generator: Option<String>,
    /// The `logprobs` of its choice, as JSON.
    log_probs: Option<String>,
}

enum Said {
    Answer(Option<String>),
    Reply(Box<Reply>),
    ReplyOrAnswer(Text),
}

/// A sample whose answer has yet to be found, which can be done without holding the interpreter.
pub(crate) struct GivenSample {
    said: Said,
    measured: Sample,
    /// Each signal that was named, with `None` where it was not measured.
    signals: Vec<(String, Option<Signal>)>,
}

impl<'py> FromPyObject<'_, 'py> for GivenSample {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let fields: Fields<'py> = object.extract()?;
        let is_a_reply = fields.message.is_some();
        let mut reply = fields.message.map(reply).unwrap_or_default();
        if let Some(json) = &fields.log_probs {
            let log_probs = parse_leniently(json, |json| serde_json::from_str(json));
            reply.read_log_probs(&log_probs.map_err(from_input)?);
        }
        let mut measured = Sample::measuring(&reply, None);
        measured.verdicts = fields.verdicts;
        measured.length = fields.length;
        measured.generator = fields.generator;
        let read = |(name, value): (String, Bound<'py, PyAny>)| {
            values::signal(&name, &value).map(|signal| (name, signal))
        };
        Ok(Self {
            said: match fields.text {
                _ if is_a_reply => Said::Reply(reply.into()),
                Some(text) => Said::ReplyOrAnswer(text),
                None => Said::Answer(fields.answer),
            },
            measured,
            signals: fields
                .signals
                .into_iter()
                .map(read)
                .collect::<PyResult<_>>()?,
        })
    }
}

impl GivenSample {
    /// The signals that the caller named, whether or not they were measured.
    pub(crate) fn signal_names(&self) -> impl Iterator<Item = &String> {
        self.signals.iter().map(|(name, _)| name)
    }

    pub(crate) fn searched(self, rules: &AnswerRules) -> Sample {
        let mut sample = self.measured.with_finding(match self.said {
            Said::Reply(reply) => find_answer(rules, &reply),
            Said::ReplyOrAnswer(text) => find_or_take_answer(rules, text.as_ref()),
            Said::Answer(answer) => {
                let mut given = Finding::default();
                given.answer = answer;
                given
            }
        });
        for (name, signal) in self.signals {
            if let Some(signal) = signal {
                sample.signals.set(&name, signal);
            }
        }
        sample
    }
}

/// The problem that `samples` make, with their answers found by `rules`.
pub(crate) fn problem_of(samples: Vec<GivenSample>, rules: &AnswerRules) -> clr_record::Problem {
    let searched = samples.into_iter().map(|sample| sample.searched(rules));
    clr_record::Problem::new(searched.collect())
}
