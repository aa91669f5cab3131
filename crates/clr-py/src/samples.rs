//! A sample as Python hands it over, and the record that it becomes.

use clr_answers::{AnswerRules, Basis, Form, NoAnswer, Reading, Rule};
use clr_decide::read_answer;
use clr_record::{Outputs, Problem, Reply, Sample, Signal};
use pyo3::prelude::*;
use serde_json::Value;

use crate::{
    errors::{from_input, invalid},
    replies::{Text, Whole},
    values,
};

/// The Python class `Sample`. At most one of `answer`, `whole` and `text` is set.
#[derive(FromPyObject)]
struct Fields<'py> {
    answer: Option<String>,
    /// The JSON of a [`Whole`].
    whole: Option<String>,
    /// A string that is either a reply or the answer itself.
    text: Option<Text>,
    verdicts: Option<Vec<f32>>,
    length: Option<usize>,
    signals: Vec<(String, Bound<'py, PyAny>)>,
    generator: Option<String>,
    /// The JSON of a list.
    outputs: Option<String>,
}

/// A sample whose answer has yet to be read, which can be done without holding the interpreter.
pub(crate) struct GivenSample {
    sample: Sample,
    may_be_its_answer: bool,
    length: Option<usize>,
    /// Each signal that was named, whether or not it was measured.
    signal_names: Vec<String>,
}

fn whole_sample(json: &str) -> PyResult<Sample> {
    match serde_json::from_str(json).map_err(invalid)? {
        Whole::Reply(reply) => Ok(Sample::unread(*reply)),
        Whole::Record(record) => {
            let samples = Value::from(vec![record]);
            let problem = Problem::from_fields([("trajectories", &samples)].into_iter());
            Ok(problem.map_err(from_input)?.samples.remove(0))
        }
    }
}

impl<'py> FromPyObject<'_, 'py> for GivenSample {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let fields: Fields<'py> = object.extract()?;
        let may_be_its_answer = fields.text.is_some();
        let mut sample = match (fields.whole, fields.text) {
            (Some(json), _) => whole_sample(&json)?,
            (_, Some(text)) => Sample::unread(Reply::new(text.0)),
            _ => Sample::measuring(&Reply::default(), fields.answer),
        };
        sample.verdicts = fields.verdicts.or(sample.verdicts);
        sample.generator = fields.generator.or(sample.generator);
        if let Some(json) = fields.outputs {
            let outputs = Outputs::read(&json.into());
            sample.outputs =
                outputs.map_err(|_| invalid("a sample's outputs must be a list or None"))?;
        }
        for (name, value) in &fields.signals {
            let signal: Option<Signal> = values::signal(name, value)?;
            (signal.into_iter()).for_each(|signal| sample.signals.set(name, signal));
        }
        Ok(Self {
            sample,
            may_be_its_answer,
            length: fields.length,
            signal_names: fields.signals.into_iter().map(|(name, _)| name).collect(),
        })
    }
}

impl GivenSample {
    /// A string that is either a reply or the answer itself.
    pub(crate) fn of_text(text: String) -> Self {
        Self {
            sample: Sample::unread(Reply::new(text)),
            may_be_its_answer: true,
            length: None,
            signal_names: Vec::new(),
        }
    }

    /// The signals that the caller named, whether or not they were measured.
    pub(crate) fn signal_names(&self) -> &[String] {
        &self.signal_names
    }

    pub(crate) fn read(self, rules: &AnswerRules) -> Sample {
        let mut sample = self.sample;
        read_answer(&mut sample, rules);
        let marks_nothing = match sample.reading.basis {
            Basis::Found(Rule::WholeReply) => {
                matches!(sample.reading.form, Form::Marked | Form::Unmarked)
            }
            Basis::Found(Rule::Json | Rule::Unfenced) => true,
            Basis::Lacking(why) => matches!(why, NoAnswer::Unmarked | NoAnswer::GivenUp),
            _ => false,
        };
        if self.may_be_its_answer && marks_nothing {
            sample.answer = (sample.answer).or(sample.transcript.take().map(|words| words.text));
            (sample.reading, sample.length) = (Reading::default(), 0);
        }
        sample.length = self.length.unwrap_or(sample.length);
        sample
    }
}

/// The problem that `samples` make, with their answers read by `rules`.
pub(crate) fn problem_of(samples: Vec<GivenSample>, rules: &AnswerRules) -> Problem {
    Problem::new(samples.into_iter().map(|given| given.read(rules)).collect())
}
