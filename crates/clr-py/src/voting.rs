//! The vote on one problem, full or lazy.

use clr_decide::{Audit, LazyDecision, Outcome, Preparation, Prepared, Weighting};
use clr_pipeline::Voter;
use clr_record::{Problem, Reply, Sample};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::{
    answers::{Remark, Rules},
    errors::from_vote,
    stored::Model,
};

/// `m` and `binary`.
pub(crate) type Rule = (Option<usize>, bool);
/// Each sample's answer, verdicts and length. Pickles hold this and [`Rule`], so their shapes stay.
type Samples = Vec<(Option<String>, Option<Vec<f32>>, usize)>;
/// Of each sample: the remark on its answer, whether that is tentative, and why it ended.
type Searches = Vec<(Option<Remark>, bool, Option<String>)>;

pub(crate) fn weighting((m, binary): Rule) -> Weighting {
    let mut weighting = Weighting::default();
    weighting.m = m;
    weighting.binary = binary;
    weighting
}

fn prepare(samples: Samples, searches: Searches, rules: &Rules) -> PyResult<Prepared> {
    let mut searches = searches.into_iter();
    let sample = |(answer, verdicts, length)| {
        let (remark, tentative, finish_reason) = searches.next().unwrap_or_default();
        let mut reply = Reply::default();
        reply.finish_reason = finish_reason;
        let mut sample = Sample::measuring(&reply, answer);
        sample.verdicts = verdicts;
        sample.length = length;
        sample.remark = remark.map(|Remark(remark)| remark);
        sample.tentative = tentative;
        sample
    };
    let problem = Problem::new(samples.into_iter().map(sample).collect());
    Preparation::new(&rules.0)
        .prepare(problem)
        .map_err(from_vote)
}

/// An outcome, and the means to work out its audit trail if that is ever asked for.
#[pyclass(frozen)]
pub(crate) struct Vote {
    outcome: Outcome,
    audit: Box<dyn Fn() -> clr_vote::Result<Audit> + Send + Sync>,
}

#[pymethods]
impl Vote {
    #[new]
    fn new(
        py: Python<'_>,
        samples: (Samples, Searches),
        rule: Rule,
        method: &str,
        rules: &Rules,
        model: Option<&Model>,
        min_confidence: f64,
    ) -> PyResult<Self> {
        let mut voter = Voter::default();
        voter.config = weighting(rule).config();
        voter.method = method.parse().map_err(from_vote)?;
        voter.model = model.map(|model| model.0.clone());
        voter.min_confidence = min_confidence;
        py.detach(|| {
            let prepared = prepare(samples.0, samples.1, rules)?;
            let outcome = voter.vote(&prepared).map_err(from_vote)?;
            voter.audit = true;
            let audit = move || Ok(voter.vote(&prepared)?.audit.unwrap_or_default());
            Ok(Self {
                outcome,
                audit: Box::new(audit),
            })
        })
    }

    fn outcome<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.outcome)?)
    }

    /// Its fields, and its text.
    fn audit<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, String)> {
        let audit = py.detach(&self.audit).map_err(from_vote)?;
        let fields = pythonize(py, &audit)?;
        for (trajectory, shown) in audit
            .trajectories
            .iter()
            .zip(fields.get_item("trajectories")?.try_iter()?)
        {
            let verdicts: Vec<f64> = trajectory
                .verdicts
                .iter()
                .copied()
                .map(as_written)
                .collect();
            shown?.set_item("verdicts", verdicts)?;
        }
        Ok((fields, audit.text))
    }
}

/// Plain widening would give a verdict of 0.1 back as 0.10000000149.
fn as_written(verdict: f32) -> f64 {
    verdict.to_string().parse().unwrap_or(verdict.into())
}

#[pyclass]
pub(crate) struct Lazy(LazyDecision);

#[pymethods]
impl Lazy {
    #[new]
    fn new(samples: Samples, rule: Rule, rules: &Rules, searches: Searches) -> PyResult<Self> {
        let decision = LazyDecision::new(
            prepare(samples, searches, rules)?,
            &weighting(rule).config(),
        );
        decision.map(Self).map_err(from_vote)
    }

    fn next_to_verify(&mut self, most: usize) -> Vec<usize> {
        self.0.next_to_verify(most)
    }

    fn report(&mut self, trajectory: usize, verdicts: Vec<f32>) -> PyResult<()> {
        self.0.report(trajectory, &verdicts).map_err(from_vote)
    }

    fn is_decided(&self) -> bool {
        self.0.is_decided()
    }

    fn finish(&self) -> PyResult<Vote> {
        // A copy, since more may be reported before the audit is read.
        let decision = self.0.clone();
        Ok(Vote {
            outcome: decision.outcome().map_err(from_vote)?,
            audit: Box::new(move || decision.audit()),
        })
    }
}
