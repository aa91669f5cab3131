use std::fmt::Display;

use pyo3::PyErr;

pyo3::import_exception!(clr_vote._errors, ClrError);

pub(crate) fn from_vote(error: clr_vote::Error) -> PyErr {
    ClrError::new_err((error.to_string(), error.trajectory(), error.claim()))
}

pub(crate) fn in_problem(problem: impl Display, error: &clr_vote::Error) -> PyErr {
    ClrError::new_err((
        format!("problem {problem}: {error}"),
        error.trajectory(),
        error.claim(),
    ))
}

pub(crate) fn invalid(message: impl Display) -> PyErr {
    ClrError::new_err(message.to_string())
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> pyo3::PyResult<String> {
    serde_json::to_string(value).map_err(invalid)
}
