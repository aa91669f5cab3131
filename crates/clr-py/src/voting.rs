//! The vote on one problem, full or lazy.

use clr_decide::{
    Audit, LazyDecision, Outcome, Preparation, Prepared, Reliance, SignalChoice, Weighting,
};
use clr_pipeline::Voter;
use clr_record::{Problem, Reply, Sample};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::{
    answers::{Remark, Rules},
    errors::{from_input, from_vote, invalid},
    stored::Model,
    values,
};

/// `m` and `binary`.
pub(crate) type Rule = (Option<usize>, bool);
/// Each sample's answer, verdicts and length. Pickles hold this and [`Rule`], so their shapes stay.
pub(crate) type Samples = Vec<(Option<String>, Option<Vec<f32>>, usize)>;
/// Of each sample: the remark on its answer, whether that is tentative, and why it ended.
pub(crate) type Searches = Vec<(Option<Remark>, bool, Option<String>)>;

pub(crate) fn weighting((m, binary): Rule) -> Weighting {
    let mut weighting = Weighting::default();
    weighting.m = m;
    weighting.binary = binary;
    weighting
}

pub(crate) fn samples_of(samples: Samples, searches: Searches) -> Vec<Sample> {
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
    samples.into_iter().map(sample).collect()
}

fn prepare(samples: Vec<Sample>, rules: &Rules, signals: &[SignalChoice]) -> PyResult<Prepared> {
    let mut preparation = Preparation::new(&rules.0);
    preparation.signals = signals;
    preparation
        .prepare(Problem::new(samples))
        .map_err(from_vote)
}

/// What else is known of the samples. Each list is empty, or has an entry for each.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Evidence<'py> {
    signals: Vec<(String, Vec<Bound<'py, PyAny>>)>,
    generators: Vec<Option<String>>,
    /// The `logprobs` of each choice, as JSON.
    log_probs: Vec<Option<String>>,
    signal: Vec<String>,
}

impl Evidence<'_> {
    pub(crate) fn add_to(&self, samples: &mut [Sample]) -> PyResult<()> {
        for (sample, json) in samples.iter_mut().zip(&self.log_probs) {
            let Some(json) = json else { continue };
            let mut reply = Reply::default();
            reply.read_log_probs(
                &clr_record::json::parse_leniently(json, |json| serde_json::from_str(json))
                    .map_err(from_input)?,
            );
            sample.signals = Sample::measuring(&reply, None).signals;
        }
        for (sample, generator) in samples.iter_mut().zip(&self.generators) {
            sample.generator.clone_from(generator);
        }
        for (name, column) in &self.signals {
            for (sample, value) in samples.iter_mut().zip(column) {
                if let Some(signal) = values::signal(name, value)? {
                    sample.signals.set(name, signal);
                }
            }
        }
        Ok(())
    }
}

/// An outcome, and the means to work out its audit trail if that is ever asked for.
#[pyclass(frozen)]
pub(crate) struct Vote {
    outcome: Outcome,
    audit: Box<dyn Fn() -> clr_vote::Result<Audit> + Send + Sync>,
}

impl Vote {
    /// Of an outcome that has its audit trail already.
    pub(crate) fn audited(mut outcome: Outcome) -> Self {
        let audit = outcome.audit.take().unwrap_or_default();
        Self {
            outcome,
            audit: Box::new(move || Ok(audit.clone())),
        }
    }
}

#[pymethods]
impl Vote {
    #[new]
    fn new(
        py: Python<'_>,
        samples: (Samples, Searches, Evidence<'_>),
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
        let (samples, searches, evidence) = samples;
        let mut samples = samples_of(samples, searches);
        evidence.add_to(&mut samples)?;
        let named: Vec<&str> = evidence
            .signals
            .iter()
            .map(|(name, _)| name.as_str())
            .collect();
        let mut chosen = values::choices(&evidence.signal)?;
        let is_given = |name: &str| {
            name == "verdicts"
                || named.contains(&name)
                || samples
                    .iter()
                    .any(|sample| sample.signals.get(name).is_some())
        };
        if let Some(absent) = chosen.iter().find(|choice| !is_given(choice.name())) {
            return Err(invalid(format_args!(
                "no sample has the signal `{}`",
                absent.name()
            )));
        }
        if model.is_none() {
            chosen = chosen
                .into_iter()
                .map(|choice| choice.for_method(voter.method))
                .collect();
        }
        py.detach(|| {
            let prepared = prepare(samples, rules, &chosen)?;
            if let Some(model) = &voter.model {
                let mut reliance = Reliance::of(model.as_ref());
                named.iter().for_each(|name| reliance.excuse(name));
                reliance.add(&prepared.pool);
                reliance.check().map_err(from_vote)?;
            }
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
            prepare(samples_of(samples, searches), rules, &[])?,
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
