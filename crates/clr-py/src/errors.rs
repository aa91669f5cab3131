//! Rust's errors as the package's `ClrError`.

use std::{error::Error as _, fmt::Display};

use clr_record::Setting;
use pyo3::PyErr;

pyo3::import_exception!(clr_vote._errors, ClrError);

/// A setting as Python's functions take it.
pub(crate) fn keyword(setting: &Setting) -> String {
    let name = setting.name;
    match &setting.value {
        None => format!("{name}="),
        Some(value) => match value.split_once('=') {
            Some((key, value)) => format!("{name}={{{key:?}: {value:?}}}"),
            None => format!("{name}={value:?}"),
        },
    }
}

/// An error that says `message`, at the trajectory and claim of `cause`.
pub(crate) fn placed(message: impl Display, cause: &clr_vote::Error) -> PyErr {
    ClrError::new_err((message.to_string(), cause.trajectory(), cause.claim()))
}

pub(crate) fn from_vote(error: clr_vote::Error) -> PyErr {
    placed(&error, &error)
}

pub(crate) fn from_input(error: clr_record::Error) -> PyErr {
    // Settings that stand side by side are the arguments of one call.
    let message = error.spelled(keyword).replace("} column={", ", ");
    let message = message.replace("\" column={", "\", column={");
    match error.source().and_then(|source| source.downcast_ref()) {
        Some(cause) => placed(message, cause),
        None => invalid(message),
    }
}

pub(crate) fn invalid(message: impl Display) -> PyErr {
    ClrError::new_err(message.to_string())
}
