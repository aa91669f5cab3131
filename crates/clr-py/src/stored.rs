//! Fitted models and cost policies, which Python holds as the text of their files.

use clr_eval::FittedModel;
use pyo3::prelude::*;

use crate::errors::invalid;

#[pyclass(frozen)]
pub(crate) struct Model(pub(crate) FittedModel);

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(invalid)
    }

    fn file_text(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(invalid)
    }

    fn describe(&self) -> Vec<String> {
        self.0.describe()
    }
}

#[pyclass(frozen)]
pub(crate) struct Policy(clr_cost::Policy);

#[pymethods]
impl Policy {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(invalid)
    }

    fn features(&self) -> Vec<String> {
        self.0.features().to_vec()
    }

    fn why_not_promoted(&self) -> Option<String> {
        let promotion = self.0.promotion()?;
        (*promotion != clr_cost::Promotion::Promoted).then(|| promotion.to_string())
    }

    fn score(&self, features: Vec<f64>) -> PyResult<f64> {
        self.0.score(&features).map_err(invalid)
    }

    fn should_call(&self, features: Vec<f64>) -> PyResult<bool> {
        self.0.should_call(&features).map_err(invalid)
    }
}
