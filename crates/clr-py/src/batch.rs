use clr_kernels::Backend;
use clr_vote::{Batch, ClaimCount, ClrScratch, DecidedBy, DirectionPool, Equivalence, ErrorKind, clr_vote_flat};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::{
    errors::{from_vote, in_problem, invalid},
    voting::{Rule, config},
};

/// In the order of `_DECIDED_BY` in `_batch.py`, where 0 is abstaining.
const DECIDERS: [DecidedBy; 4] = [DecidedBy::Reliability, DecidedBy::Brevity, DecidedBy::Order, DecidedBy::Majority];

/// More values than this would push each other out of the first-level cache.
const MOST_PREFETCHED: usize = 2048;

type Column<'py, T> = Bound<'py, PyArray1<T>>;
type Columns<'py> = (Column<'py, i64>, Column<'py, f64>, Column<'py, f64>, Column<'py, u8>);

/// `evidence` is flat: embeddings if there are `directions`, and else verdicts. Python has checked the shapes.
#[pyfunction]
pub(crate) fn vote_batch<'py>(
    py: Python<'py>,
    answers: PyReadonlyArray2<'py, i64>,
    tokens: Option<PyReadonlyArray1<'py, usize>>,
    evidence: PyReadonlyArray1<'py, f32>,
    directions: Option<Vec<Vec<f32>>>,
    rule: Rule,
) -> PyResult<Columns<'py>> {
    let (problems, k) = (answers.shape()[0], answers.shape()[1]);
    let (answers, evidence) = (answers.as_slice()?, evidence.as_slice()?);
    let tokens = tokens.as_ref().map(|tokens| tokens.as_slice()).transpose()?;
    if tokens.is_some_and(|tokens| tokens.len() != answers.len()) {
        return Err(invalid("tokens must have the shape of answers"));
    }
    let directions = directions.map(|rows| DirectionPool::new(&rows)).transpose().map_err(from_vote)?;
    let config = config(rule).with_claim_count(ClaimCount::MeanOfPresent);
    let (index, score, share, decided_by) = py.detach(|| {
        let mut columns = (vec![-1; problems], vec![0.0; problems], vec![0.0; problems], vec![0; problems]);
        let (scratch, no_tokens, mut ids) = (&mut ClrScratch::new(k, 0), vec![0; k], vec![0; k]);
        let (width, any_answers) =
            (evidence.len() / problems.max(1), Equivalence::hashed().leaving_out(&|id: &i64| *id < 0));
        for problem in 0..problems {
            let ahead = evidence.get((problem + 2) * width..).unwrap_or_default();
            Backend::detect().prefetch(&ahead[..ahead.len().min(width).min(MOST_PREFETCHED)]);
            let (answers, evidence) = (&answers[problem * k..][..k], &evidence[problem * width..][..width]);
            let lengths = tokens.map_or(&no_tokens[..], |tokens| &tokens[problem * k..][..k]);
            ids.iter_mut().zip(answers).for_each(|(id, &answer)| *id = answer as u32);
            let tally = match answers.iter().fold(0, |bits, answer| bits | answer) >> u32::BITS {
                0 => clr_vote_flat(
                    batch(&ids, lengths, evidence, directions.as_ref()),
                    &config,
                    &Equivalence::ids(),
                    scratch,
                ),
                _ => clr_vote_flat(
                    batch(answers, lengths, evidence, directions.as_ref()),
                    &config,
                    &any_answers,
                    scratch,
                ),
            };
            let winner = match tally {
                Ok(tally) => tally.winner,
                Err(error) if error.kind() == ErrorKind::NoAnswer => continue,
                Err(error) => return Err(in_problem(problem, &error)),
            };
            (columns.0[problem], columns.1[problem], columns.2[problem]) =
                (winner.index as i64, winner.total_reliability, winner.share);
            columns.3[problem] =
                DECIDERS.iter().position(|&own| own == winner.decided_by).map_or(0, |place| place as u8 + 1);
        }
        Ok(columns)
    })?;
    Ok((
        PyArray1::from_vec(py, index),
        PyArray1::from_vec(py, score),
        PyArray1::from_vec(py, share),
        PyArray1::from_vec(py, decided_by),
    ))
}

fn batch<'a, T>(
    answers: &'a [T],
    lengths: &'a [usize],
    evidence: &'a [f32],
    directions: Option<&'a DirectionPool>,
) -> Batch<'a, T> {
    let batch = Batch::new(answers, lengths);
    directions.map_or(batch.with_verdicts(evidence), |directions| batch.with_embeddings(evidence, directions))
}
