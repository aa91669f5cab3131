//! Answers on their own: finding, clustering and grading them.

use std::num::NonZeroUsize;

use clr_answers::{AnswerRules, NoAnswer, Rule};
use clr_record::Reply;
use pyo3::{prelude::*, types::PyString};
use rayon::prelude::*;
use strum::VariantArray;

use crate::errors::invalid;

/// Fewer completions are graded sooner than a thread starts.
const LEAST_PER_THREAD: usize = 64;

/// Half of a surrogate pair, which models do write, becomes a replacement character.
pub(crate) struct Text(String);

impl<'py> FromPyObject<'_, 'py> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(
            object.cast::<PyString>()?.to_string_lossy().into_owned(),
        ))
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

/// What [`Rules::find`] said of an answer, come back from Python.
pub(crate) struct Remark(pub(crate) &'static str);

impl<'py> FromPyObject<'_, 'py> for Remark {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let text: String = object.extract()?;
        let rules = Rule::VARIANTS.iter().map(<&str>::from);
        let mut known = rules.chain(NoAnswer::VARIANTS.iter().map(<&str>::from));
        known
            .find(|remark| *remark == text)
            .map(Self)
            .ok_or_else(|| invalid("an unknown remark on an answer"))
    }
}

/// A message's text, its tool calls as JSON, and why it ended.
type Message = (Text, Option<Text>, Option<String>);

/// Plain strings cross as they are, since wrapping each would cost as much as grading it.
#[derive(FromPyObject)]
enum Completion {
    Text(Text),
    Message(Message),
}

#[derive(FromPyObject)]
enum Gold {
    One(Text),
    Several(Vec<Text>),
}

fn reply((text, tool_calls, finish_reason): Message) -> Reply {
    let mut reply = Reply::new(text.0);
    reply.tool_calls = tool_calls.map(|calls| calls.0);
    reply.finish_reason = finish_reason;
    reply
}

#[pyclass(frozen)]
pub(crate) struct Rules(pub(crate) AnswerRules);

#[pymethods]
impl Rules {
    #[new]
    fn new(
        kind: &str,
        choices: Vec<String>,
        ignored_fields: Vec<String>,
        exact: bool,
        tolerance: Option<f64>,
    ) -> PyResult<Self> {
        if tolerance.is_some_and(|tolerance| !(tolerance >= 0.0 && tolerance.is_finite())) {
            return Err(invalid("tolerance must be a number from 0 up"));
        }
        let mut rules = AnswerRules::default();
        rules.kind = kind.parse().map_err(invalid)?;
        rules.choices = choices;
        rules.ignored_fields = ignored_fields;
        rules.exact = exact;
        rules.tolerance = tolerance;
        Ok(Self(rules))
    }

    /// The answer, the remark on it, and whether it is tentative.
    fn find(
        &self,
        py: Python<'_>,
        message: Message,
    ) -> (Option<String>, Option<&'static str>, bool) {
        let finding = py.detach(|| clr_decide::find_answer(&self.0, &reply(message)));
        (finding.answer, finding.remark, finding.tentative)
    }

    fn are_same(&self, py: Python<'_>, a: Text, b: Text) -> bool {
        py.detach(|| self.0.are_same(&a.0, &b.0))
    }

    fn cluster(&self, py: Python<'_>, answers: Vec<Text>) -> Vec<u32> {
        py.detach(|| self.0.cluster(answers.iter().map(Text::as_ref)))
    }

    fn grade(
        &self,
        py: Python<'_>,
        completions: Vec<Completion>,
        golds: Vec<Gold>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Vec<&'static str>> {
        let grade = |(completion, gold): &(Completion, Gold)| -> &'static str {
            let accepted = match gold {
                Gold::One(only) => std::slice::from_ref(only),
                Gold::Several(all) => all,
            };
            let (text, calls) = match completion {
                Completion::Text(text) => (text, None),
                Completion::Message((text, calls, _)) => (text, calls.as_ref()),
            };
            self.0
                .grade_with_calls(text.as_ref(), calls.map(Text::as_ref), accepted)
                .into()
        };
        let cases: Vec<_> = completions.into_iter().zip(golds).collect();
        let worthwhile = cases.len() / LEAST_PER_THREAD;
        py.detach(|| {
            if worthwhile < 2 || threads == Some(NonZeroUsize::MIN) {
                return Ok(cases.iter().map(grade).collect());
            }
            let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
            // A pool of its own, since the global one would hang in a process that a trainer
            // forked.
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads.unwrap_or(cores).get().min(worthwhile))
                .build();
            Ok(pool
                .map_err(invalid)?
                .install(|| cases.par_iter().map(grade).collect()))
        })
    }
}
