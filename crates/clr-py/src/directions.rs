//! Fits directions to problems or to arrays.

use clr_eval::FittedDirections;
use clr_vote::{FitOptions, LabelledClaim};
use numpy::{PyReadonlyArray3, PyReadonlyArray4, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::{
    errors::{from_input, from_vote},
    input::Input,
    stored::Directions,
};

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
