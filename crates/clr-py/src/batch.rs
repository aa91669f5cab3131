//! `vote_batch`: NumPy's arrays in, and an array for each field of the winners out.

use std::num::NonZeroUsize;

use clr_decide::{Evidence, IdArrays};
use clr_vote::{DecidedBy, Embeddings, Winner};
use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::{
    answers::{Weighting, weighted},
    errors::{invalid, placed},
    stored::Directions,
};

/// NumPy has no `None` among integers.
const ABSTAINED: i64 = -1;

/// Each sample's answer, length, and whether it was verified.
type Samples<'py> = (
    PyReadonlyArray2<'py, i64>,
    Option<PyReadonlyArray1<'py, usize>>,
    Option<PyReadonlyArray1<'py, bool>>,
);

type Column<'py, T> = Bound<'py, PyArray1<T>>;
type Columns<'py> = (
    Column<'py, i64>,
    Column<'py, i64>,
    Column<'py, f64>,
    Column<'py, f64>,
    Column<'py, u8>,
);

/// The place in `_DECIDED_BY` of `_batch.py`, where 0 is abstaining.
fn decided_by_code(winner: Winner) -> u8 {
    match winner.decided_by {
        DecidedBy::Brevity => 2,
        DecidedBy::Order => 3,
        DecidedBy::Majority => 4,
        _ => 1,
    }
}

/// `field` of each problem and its winner, or else `abstained`.
fn column<'py, T: Element + Copy>(
    py: Python<'py>,
    winners: &[Option<Winner>],
    abstained: T,
    field: impl Fn(usize, Winner) -> T,
) -> Column<'py, T> {
    let entries = winners.iter().enumerate();
    PyArray1::from_iter(
        py,
        entries.map(|(problem, winner)| winner.map_or(abstained, |winner| field(problem, winner))),
    )
}

/// A flat array of any type that is read in place.
#[derive(FromPyObject)]
pub(crate) enum Values<'py> {
    F32(PyReadonlyArray1<'py, f32>),
    F16(PyReadonlyArray1<'py, half::f16>),
    I8(PyReadonlyArray1<'py, i8>),
}

impl Values<'_> {
    fn evidence<'a>(&'a self, directions: Option<&'a Directions>) -> PyResult<Evidence<'a>> {
        let embeddings = match self {
            Self::F32(values) => Embeddings::F32(values.as_slice()?),
            Self::F16(values) => Embeddings::F16(values.as_slice()?),
            Self::I8(values) => Embeddings::I8(values.as_slice()?),
        };
        match (embeddings, directions) {
            (_, Some(Directions(directions))) => Ok(Evidence::Embeddings(embeddings, directions)),
            (Embeddings::F32(verdicts), None) => Ok(Evidence::Verdicts(verdicts)),
            (_, None) => Err(invalid("verdicts must be float32")),
        }
    }
}

/// `values` are embeddings if there are `directions`, and else verdicts.
#[pyfunction]
pub(crate) fn vote_batch<'py>(
    py: Python<'py>,
    samples: Samples<'py>,
    values: Values<'py>,
    directions: Option<&Directions>,
    rule: Weighting,
    threads: NonZeroUsize,
) -> PyResult<Columns<'py>> {
    let (answers, tokens, verified) = samples;
    let k = answers.shape()[1];
    let answers = answers.as_slice()?;
    let lengths = tokens
        .as_ref()
        .map(|tokens| tokens.as_slice())
        .transpose()?;
    let arrays = IdArrays::new(answers, k, values.evidence(directions)?)
        .with_lengths(lengths)
        .with_verified(
            verified
                .as_ref()
                .map(|flags| flags.as_slice())
                .transpose()?,
        )
        .with_threads(threads);
    let winners = py.detach(|| arrays.vote(&weighted(rule).config()));
    let winners = winners.map_err(|error| placed(&error, &error.source))?;
    Ok((
        column(py, &winners, ABSTAINED, |problem, winner| {
            answers[problem * k + winner.index]
        }),
        column(py, &winners, ABSTAINED, |_, winner| winner.index as i64),
        column(py, &winners, 0.0, |_, winner| winner.total_reliability),
        column(py, &winners, 0.0, |_, winner| winner.share),
        column(py, &winners, 0, |_, winner| decided_by_code(winner)),
    ))
}
