//! Directions: holding them, and fitting them to problems or to arrays.

use clr_eval::FittedDirections;
use clr_vote::{DirectionPool, FitOptions, LabelledClaim};
use numpy::{PyArray1, PyReadonlyArray3, PyReadonlyArray4, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::{
    errors::{from_input, from_vote, invalid},
    input::Input,
};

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

    fn file_text(&self) -> PyResult<String> {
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

/// The text of the directions' file, and the report.
type Fitted<'py> = (String, Bound<'py, PyAny>);

fn hand_over(py: Python<'_>, fitted: FittedDirections) -> PyResult<Fitted<'_>> {
    Ok((
        Directions(fitted.directions).file_text()?,
        pythonize(py, &fitted.report)?,
    ))
}

#[pyfunction]
pub(crate) fn fit_directions<'py>(
    py: Python<'py>,
    input: Input<'py>,
    penalty: Option<f64>,
) -> PyResult<Fitted<'py>> {
    let mut preparer = input.preparer(Default::default())?;
    preparer.keep_embeddings = true;
    let problems = input.problems(py, &preparer)?;
    let options = FitOptions::default().with_penalty(penalty);
    let fitted = py.detach(|| clr_pipeline::fit_directions(&problems, &options));
    hand_over(py, fitted.map_err(from_input)?)
}

/// The arrays are not empty, and agree in shape.
#[pyfunction]
pub(crate) fn fit_directions_to_arrays<'py>(
    py: Python<'py>,
    embeddings: PyReadonlyArray4<'py, f32>,
    sound: PyReadonlyArray3<'py, bool>,
    penalty: Option<f64>,
) -> PyResult<Fitted<'py>> {
    let [k, places, dim] = [1, 2, 3].map(|axis| embeddings.shape()[axis]);
    let pairs = embeddings.as_slice()?.chunks(dim).zip(sound.as_slice()?);
    let claims: Vec<_> = pairs
        .enumerate()
        .map(|(index, (embedding, &sound))| LabelledClaim::new(index % places, embedding, sound))
        .collect();
    let groups: Vec<_> = claims.chunks(k * places).collect();
    let fitted =
        py.detach(|| FittedDirections::fit(&groups, &FitOptions::default().with_penalty(penalty)));
    hand_over(py, fitted.map_err(from_vote)?)
}
