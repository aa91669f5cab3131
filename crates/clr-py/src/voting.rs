use clr_eval::Method;
use clr_io::{Problem, Sample};
use clr_pipeline::{Outcome, Prepared, Preparer, Voter};
use clr_vote::{ClrConfig, LazyVote, VerdictMode};
use pyo3::prelude::*;

use crate::{
    errors::{from_vote, to_json},
    fitting::Model,
};

/// `m` and `binary`.
pub(crate) type Rule = (usize, bool);
/// Each sample's answer, verdicts and length.
type Samples = Vec<(Option<String>, Option<Vec<f32>>, usize)>;

pub(crate) fn config((m, binary): Rule) -> ClrConfig {
    ClrConfig::default().with_m(m).with_verdict_mode(if binary {
        VerdictMode::Binary
    } else {
        VerdictMode::Soft
    })
}

fn prepare(samples: Samples, exact: bool) -> PyResult<Prepared> {
    let mut problem = Problem::default();
    let mut preparer = Preparer::default();
    for fields in samples {
        let mut sample = Sample::default();
        (sample.answer, sample.verdicts, sample.length) = fields;
        problem.samples.push(sample);
    }
    preparer.exact = exact;
    preparer.prepare(problem).map_err(from_vote)
}

fn voter(rule: Rule, method: Method) -> Voter {
    let mut voter = Voter::default();
    voter.config = config(rule);
    voter.method = method;
    voter.audit = true;
    voter
}

/// The outcome as JSON, and its audit trail as text.
fn report(outcome: Outcome) -> PyResult<(String, String)> {
    Ok((to_json(&outcome)?, outcome.audit.unwrap_or_default().text))
}

#[pyfunction]
pub(crate) fn vote(
    py: Python<'_>,
    samples: Samples,
    rule: Rule,
    method: &str,
    exact: bool,
    model: Option<&Model>,
    min_confidence: f64,
) -> PyResult<(String, String)> {
    let mut voter = voter(rule, method.parse().map_err(from_vote)?);
    voter.model = model.map(|model| model.0.clone());
    voter.min_confidence = min_confidence;
    py.detach(|| report(voter.vote(&prepare(samples, exact)?).map_err(from_vote)?))
}

#[pyclass]
pub(crate) struct Lazy {
    prepared: Prepared,
    vote: LazyVote<u32>,
    rule: Rule,
}

#[pymethods]
impl Lazy {
    #[new]
    fn new(samples: Samples, rule: Rule, exact: bool) -> PyResult<Self> {
        let prepared = prepare(samples, exact)?;
        Ok(Self {
            vote: prepared.pool.lazy_vote(&config(rule)).map_err(from_vote)?,
            prepared,
            rule,
        })
    }

    fn next_to_verify(&mut self, most: usize) -> Vec<usize> {
        self.vote.next_to_verify(most)
    }

    fn report(&mut self, trajectory: usize, verdicts: Vec<f32>) -> PyResult<()> {
        self.vote.report(trajectory, &verdicts).map_err(from_vote)
    }

    fn is_decided(&self) -> bool {
        self.vote.is_decided()
    }

    fn finish(&self) -> PyResult<(String, String)> {
        let vote = (self.prepared.pool.answered() > 0)
            .then(|| self.vote.clone().finish())
            .transpose()
            .map_err(from_vote)?;
        report(voter(self.rule, Method::ClrLazy).report(&self.prepared, vote))
    }
}
