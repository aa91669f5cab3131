//! Answers on their own: finding, clustering and grading them.

use std::num::NonZeroUsize;

use clr_answers::{AnswerKind, AnswerRules, asks_for_any_order};
use clr_record::Ending;
use pyo3::{prelude::*, types::PyString};
use rayon::prelude::*;

use crate::{
    errors::invalid,
    replies::{Completion, Text},
    stored::{Model, Strategy},
    values,
};

/// Fewer completions are graded sooner than a thread starts.
const LEAST_PER_THREAD: usize = 64;

#[derive(FromPyObject)]
enum Gold {
    One(Text),
    Several(Vec<Text>),
}

#[pyclass(frozen)]
pub(crate) struct Rules {
    pub(crate) given: clr_decide::Rules,
    /// What `given` says of answers, with the tolerance for grading.
    answers: AnswerRules,
}

impl Rules {
    fn of(given: clr_decide::Rules) -> Self {
        Self {
            answers: given.answers(),
            given,
        }
    }

    /// What was given, with these settings for the reliabilities and these chosen signals.
    pub(crate) fn with(
        &self,
        weighting: Weighting,
        signals: &[String],
    ) -> PyResult<clr_decide::Rules> {
        let mut rules = weighted(weighting);
        rules.signals = values::choices(signals)?;
        Ok(rules.or(&self.given))
    }
}

/// `m` and `binary`.
pub(crate) type Weighting = (Option<usize>, bool);

pub(crate) fn weighted((m, binary): Weighting) -> clr_decide::Rules {
    let mut rules = clr_decide::Rules::default();
    rules.m = m;
    rules.binary = binary;
    rules
}

#[derive(FromPyObject)]
enum Learned<'py> {
    Model(Bound<'py, Model>),
    Strategy(Bound<'py, Strategy>),
}

#[pymethods]
impl Rules {
    #[new]
    fn new(
        kind: Option<&str>,
        choices: Vec<String>,
        fields: Vec<String>,
        ignored_fields: Vec<String>,
        exact: bool,
        tolerance: Option<f64>,
        merge_fields: bool,
    ) -> PyResult<Self> {
        if tolerance.is_some_and(|tolerance| !(tolerance >= 0.0 && tolerance.is_finite())) {
            return Err(invalid("tolerance must be a number from 0 up"));
        }
        let mut rules = clr_decide::Rules::default();
        rules.kind = kind.map(str::parse).transpose().map_err(invalid)?;
        rules.choices = choices;
        rules.ignored_fields = ignored_fields;
        rules.fields = fields;
        rules.exact = exact;
        rules.merge_fields = merge_fields;
        let mut rules = Self::of(rules);
        rules.answers.tolerance = tolerance;
        Ok(rules)
    }

    /// These rules, with what they leave open taken from a model or a strategy.
    fn under(&self, learned: Learned<'_>) -> PyResult<Self> {
        let held = match learned {
            Learned::Model(model) => {
                clr_decide::Rules::of_model(&model.get().0).map_err(invalid)?
            }
            Learned::Strategy(strategy) => strategy.get().0.rules(),
        };
        Ok(Self::of(self.given.or(&held)))
    }

    /// These rules, under which the order of a list does not count: always, or if the `question` says so.
    fn in_any_order(&self, question: Option<Text>) -> Self {
        let mut given = self.given.clone();
        given.any_order |= question.is_none_or(|question| asks_for_any_order(&question.0));
        let mut rules = Self::of(given);
        rules.answers.tolerance = self.answers.tolerance;
        rules
    }

    /// The kind of answer that they name or imply.
    fn kind(&self) -> Option<String> {
        let implied = match &self.given {
            rules if !rules.choices.is_empty() => Some(AnswerKind::Choice),
            rules if !(rules.fields.is_empty() && rules.ignored_fields.is_empty()) => {
                Some(AnswerKind::Json)
            }
            _ => None,
        };
        self.given.kind.or(implied).map(|kind| kind.to_string())
    }

    fn find(&self, py: Python<'_>, completion: Completion) -> Option<String> {
        let reply = completion.reply.unwrap_or_default();
        let (calls, cut_off) = (
            reply.tool_calls.as_deref(),
            reply.ending() != Ending::Finished,
        );
        py.detach(|| {
            self.answers
                .find_with_calls(&completion.text, calls, cut_off)
        })
    }

    fn are_same(&self, py: Python<'_>, a: Text, b: Text) -> bool {
        py.detach(|| self.answers.are_same(&a.0, &b.0))
    }

    fn cluster(&self, py: Python<'_>, answers: Vec<Text>) -> Vec<u32> {
        py.detach(|| self.answers.cluster(answers.iter().map(Text::as_ref)))
    }

    /// Building a batch of one would take a quarter of the time.
    fn grade_text(&self, text: &Bound<'_, PyString>, gold: &Bound<'_, PyString>) -> &'static str {
        let (py, text, gold) = (text.py(), text.to_string_lossy(), gold.to_string_lossy());
        py.detach(|| self.answers.grade(&text, &[gold])).into()
    }

    fn grade(
        &self,
        py: Python<'_>,
        completions: Vec<Completion>,
        golds: Vec<Gold>,
        questions: Vec<Option<Text>>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Vec<&'static str>> {
        let mut unordered = self.answers.clone();
        unordered.any_order = true;
        let grade = |(place, (completion, gold)): &(usize, (Completion, Gold))| -> &'static str {
            let accepted = match gold {
                Gold::One(only) => std::slice::from_ref(only),
                Gold::Several(all) => all,
            };
            let calls = (completion.reply.as_ref()).and_then(|reply| reply.tool_calls.as_deref());
            let question = questions.get(*place).and_then(Option::as_ref);
            let rules = if question.is_some_and(|question| asks_for_any_order(&question.0)) {
                &unordered
            } else {
                &self.answers
            };
            rules
                .grade_with_calls(&completion.text, calls, accepted)
                .into()
        };
        let cases: Vec<_> = completions.into_iter().zip(golds).enumerate().collect();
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
