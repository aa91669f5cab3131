//! Models, strategies, directions and cost policies, which Python holds as the text of their files.

use clr_eval::FittedModel;
use clr_vote::DirectionPool;
use numpy::{PyArray1, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::errors::{from_vote, invalid};

#[pyclass(frozen)]
pub(crate) struct Model(pub(crate) FittedModel);

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(invalid)
    }

    pub(crate) fn file_text(&self) -> PyResult<String> {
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

#[pyclass(frozen)]
pub(crate) struct Strategy(pub(crate) clr_decide::Strategy);

#[pymethods]
impl Strategy {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(invalid)
    }

    pub(crate) fn file_text(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(invalid)
    }

    fn describe(&self) -> Vec<String> {
        self.0.describe()
    }
}

#[pyclass(frozen)]
pub(crate) struct Directions(pub(crate) DirectionPool);

#[pymethods]
impl Directions {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(invalid)
    }

    #[staticmethod]
    fn of_rows(rows: Vec<Vec<f32>>) -> PyResult<Self> {
        DirectionPool::new(&rows).map(Self).map_err(from_vote)
    }

    pub(crate) fn file_text(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(invalid)
    }

    fn check_dim(&self, dim: usize) -> PyResult<()> {
        let own = self.0.dim();
        if dim != own {
            return Err(invalid(format_args!(
                "the embeddings have dimension {dim}, and the directions {own}"
            )));
        }
        Ok(())
    }

    fn verdicts<'py>(
        &self,
        py: Python<'py>,
        embeddings: PyReadonlyArray3<'py, f32>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        self.check_dim(embeddings.shape()[2])?;
        let verdicts = self
            .0
            .verdicts(embeddings.as_slice()?, embeddings.shape()[0]);
        Ok(PyArray1::from_vec(py, verdicts.map_err(from_vote)?))
    }
}
