//! The method, model or strategy that a caller names.

use clr_decide::Learned;
use clr_pipeline::Judge;
use pyo3::prelude::*;

use crate::{
    errors::{from_vote, invalid},
    stored::{Model, Strategy},
};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct JudgeIn<'py> {
    method: String,
    model: Option<Bound<'py, Model>>,
    strategy: Option<Bound<'py, Strategy>>,
    min_confidence: f64,
}

impl JudgeIn<'_> {
    pub(crate) fn judge(&self) -> PyResult<Judge> {
        let mut judge = Judge::default();
        judge.method = self.method.parse().map_err(from_vote)?;
        judge.min_confidence = self.min_confidence;
        judge.learned = match (&self.model, &self.strategy) {
            (Some(_), Some(_)) => {
                return Err(invalid(
                    "give either a model or a strategy, which has its own",
                ));
            }
            (Some(model), None) => Some(Learned::Model(model.get().0.clone())),
            (None, Some(strategy)) => Some(Learned::Strategy(strategy.get().0.clone())),
            (None, None) if self.min_confidence == 0.0 => None,
            (None, None) => return Err(invalid("min_confidence needs a model or a strategy")),
        };
        Ok(judge)
    }
}
