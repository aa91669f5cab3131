//! `vote_batch`: NumPy's arrays in, and an array for each field of the winners out.

use clr_decide::{Evidence, IdArrays};
use clr_vote::{DecidedBy, DirectionPool, Winner};
use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::{
    errors::{from_vote, placed},
    voting::{Rule, weighting},
};

/// NumPy has no `None` among integers.
const ABSTAINED: i64 = -1;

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

/// `evidence` is flat: embeddings if there are `directions`, and else verdicts.
#[pyfunction]
pub(crate) fn vote_batch<'py>(
    py: Python<'py>,
    answers: PyReadonlyArray2<'py, i64>,
    tokens: Option<PyReadonlyArray1<'py, usize>>,
    evidence: PyReadonlyArray1<'py, f32>,
    directions: Option<Vec<Vec<f32>>>,
    rule: Rule,
) -> PyResult<Columns<'py>> {
    let k = answers.shape()[1];
    let answers = answers.as_slice()?;
    let lengths = tokens
        .as_ref()
        .map(|tokens| tokens.as_slice())
        .transpose()?;
    let directions = directions
        .as_deref()
        .map(DirectionPool::new)
        .transpose()
        .map_err(from_vote)?;
    let evidence = match &directions {
        Some(directions) => Evidence::Embeddings(evidence.as_slice()?, directions),
        None => Evidence::Verdicts(evidence.as_slice()?),
    };
    let arrays = IdArrays::new(answers, k, evidence).with_lengths(lengths);
    let winners = py.detach(|| arrays.vote(&weighting(rule).config()));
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
