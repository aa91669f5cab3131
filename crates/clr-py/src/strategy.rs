//! A strategy's run on one problem, with Python doing the buying.

use std::collections::HashMap;

use clr_answers::AnswerRules;
use clr_decide::{Delivery, Item, Procedure, Purchase};
use pyo3::prelude::*;

use crate::{
    answers::Rules,
    errors::{from_vote, invalid},
    samples::GivenSample,
    stored::Strategy,
    values,
    voting::Vote,
};

/// A sample's place, and the name of a signal on it unless the sample itself is meant.
type Key = (usize, Option<String>);

/// A sample's place, its generator, and the signal.
type Wanted = (usize, Option<String>, Option<String>);

#[pyclass]
pub(crate) struct Run {
    /// `None` once it has finished.
    run: Option<clr_decide::Run>,
    open: HashMap<Key, Purchase>,
    answers: AnswerRules,
}

impl Run {
    fn run(&mut self) -> PyResult<&mut clr_decide::Run> {
        self.run
            .as_mut()
            .ok_or_else(|| invalid("the run has finished"))
    }

    fn deliver(&mut self, key: &Key, delivery: Delivery) -> PyResult<()> {
        let purchase = self
            .open
            .remove(key)
            .ok_or_else(|| invalid("this was not asked for, or was delivered before"))?;
        self.run()?.deliver(purchase, delivery).map_err(from_vote)
    }
}

#[pymethods]
impl Run {
    #[new]
    fn new(strategy: &Strategy, rules: &Rules, min_confidence: f64) -> PyResult<Self> {
        let mut procedure = Procedure::following(strategy.0.clone());
        procedure.rules = rules.given.or(&procedure.rules);
        procedure.min_confidence = min_confidence;
        procedure.audit = true;
        procedure.validate().map_err(from_vote)?;
        Ok(Self {
            answers: procedure.rules.answers(),
            run: Some(procedure.start()),
            open: HashMap::new(),
        })
    }

    fn purchases(&mut self) -> PyResult<Vec<Wanted>> {
        let mut wanted = Vec::new();
        for purchase in self.run()?.purchases().map_err(from_vote)? {
            let (generator, signal) = match purchase.item() {
                Item::Signal(name) => (None, Some(name.clone())),
                Item::Sample(generator) => (generator.clone(), None),
                _ => (None, None),
            };
            wanted.push((purchase.sample(), generator, signal.clone()));
            self.open.insert((purchase.sample(), signal), purchase);
        }
        Ok(wanted)
    }

    fn deliver_sample(
        &mut self,
        index: usize,
        given: GivenSample,
        cost: Option<f64>,
    ) -> PyResult<()> {
        if cost.is_some_and(|cost| !(cost.is_finite() && cost >= 0.0)) {
            return Err(invalid("cost must be a number from 0 up"));
        }
        let mut sample = given.read(&self.answers);
        sample.cost = cost.or(sample.cost);
        self.deliver(&(index, None), Delivery::Sample(sample.into()))
    }

    fn deliver_signal(
        &mut self,
        index: usize,
        name: String,
        value: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let delivery = Delivery::Score(values::score(&name, value)?);
        self.deliver(&(index, Some(name)), delivery)
    }

    fn fail(&mut self, index: usize, name: Option<String>) -> PyResult<()> {
        self.deliver(&(index, name), Delivery::Failed)
    }

    fn is_done(&self) -> bool {
        self.run.as_ref().is_none_or(clr_decide::Run::is_done)
    }

    /// With the place in the order of ordering of each sample that came.
    fn finish(&mut self) -> PyResult<(Vote, Vec<usize>)> {
        let run = self
            .run
            .take()
            .ok_or_else(|| invalid("the run has finished"))?;
        let decision = run.finish().map_err(from_vote)?;
        Ok((
            Vote::audited(decision.outcome, decision.unmatched_fields),
            decision.ordered_as,
        ))
    }
}
