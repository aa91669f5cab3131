use clr_kernels::{Backend, Projection};
use clr_vote::{
    Batch, ClaimCount, ClrConfig, ClrScratch, DecidedBy, DirectionPool, Equivalence, ErrorKind,
    VerdictMode, Winner, clr_vote_flat,
};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::{
    errors::{from_vote, in_problem, invalid},
    voting::{Rule, config},
};

/// In the order of `_DECIDED_BY` in `_batch.py`, where 0 is abstaining.
const DECIDERS: [DecidedBy; 4] = [
    DecidedBy::Reliability,
    DecidedBy::Brevity,
    DecidedBy::Order,
    DecidedBy::Majority,
];

/// How many trajectories are projected in one call, which lets the kernel load memory ahead of its arithmetic.
const RUN: usize = 2048;

type Column<'py, T> = Bound<'py, PyArray1<T>>;
type Columns<'py> = (
    Column<'py, i64>,
    Column<'py, i64>,
    Column<'py, f64>,
    Column<'py, f64>,
    Column<'py, u8>,
);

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
    let problems = answers.shape()[0];
    let k = answers.shape()[1];
    let answers = answers.as_slice()?;
    let evidence = evidence.as_slice()?;
    let tokens = tokens
        .as_ref()
        .map(|tokens| tokens.as_slice())
        .transpose()?;
    if k == 0 || tokens.is_some_and(|tokens| tokens.len() != answers.len()) {
        return Err(invalid(
            "K must be at least 1, and tokens must have the shape of answers",
        ));
    }
    let pool = directions
        .as_deref()
        .map(DirectionPool::new)
        .transpose()
        .map_err(from_vote)?;
    let directions = directions.unwrap_or_default().concat();
    let config = config(rule).with_claim_count(ClaimCount::MeanOfPresent);
    let threshold = (config.verdict_mode == VerdictMode::Binary).then_some(config.tau_v);
    let on_means = config.with_verdict_mode(VerdictMode::Soft);

    let mut answer = vec![-1; problems];
    let mut index = vec![-1; problems];
    let mut decided_by = vec![0; problems];
    let mut score = vec![0.0; problems];
    let mut share = vec![0.0; problems];
    py.detach(|| {
        let mut voter = IdVoter {
            scratch: ClrScratch::new(k, 0),
            ids: vec![0; k],
        };
        let no_tokens = vec![0; k];
        let width = evidence.len() / problems.max(1);
        let run = RUN.div_ceil(k);
        let mut means = Vec::new();
        for problem in 0..problems {
            let answers = &answers[problem * k..][..k];
            let evidence = &evidence[problem * width..];
            let lengths = tokens.map_or(&no_tokens[..], |tokens| &tokens[problem * k..][..k]);
            let winner = match &pool {
                None => voter.vote(answers, lengths, &evidence[..width], None, &config),
                Some(pool) => {
                    if problem % run == 0 {
                        let count = run.min(problems - problem);
                        means.resize(count * k, 0.0);
                        Projection::new(
                            &evidence[..count * width],
                            &directions,
                            [count * k, pool.count(), pool.dim()],
                        )
                        .and_then(|run| {
                            Backend::detect().project_means(&run, threshold, &mut means)
                        })
                        .map_err(invalid)?;
                    }
                    // Only the embeddings themselves can tell which claim was broken.
                    voter
                        .vote(
                            answers,
                            lengths,
                            &means[problem % run * k..][..k],
                            None,
                            &on_means,
                        )
                        .or_else(|_| {
                            voter.vote(answers, lengths, &evidence[..width], Some(pool), &config)
                        })
                }
            };
            let Some(winner) = winner.map_err(|error| in_problem(problem, &error))? else {
                continue;
            };
            answer[problem] = answers[winner.index];
            index[problem] = winner.index as i64;
            score[problem] = winner.total_reliability;
            share[problem] = winner.share;
            decided_by[problem] = DECIDERS
                .iter()
                .position(|&own| own == winner.decided_by)
                .map_or(0, |place| place as u8 + 1);
        }
        PyResult::Ok(())
    })?;
    Ok((
        PyArray1::from_vec(py, answer),
        PyArray1::from_vec(py, index),
        PyArray1::from_vec(py, score),
        PyArray1::from_vec(py, share),
        PyArray1::from_vec(py, decided_by),
    ))
}

/// Votes on NumPy's ids, by the fast form of equivalence where they fit it.
struct IdVoter {
    scratch: ClrScratch,
    ids: Vec<u32>,
}

impl IdVoter {
    /// `None` is abstaining.
    fn vote(
        &mut self,
        answers: &[i64],
        lengths: &[usize],
        evidence: &[f32],
        directions: Option<&DirectionPool>,
        config: &ClrConfig,
    ) -> clr_vote::Result<Option<Winner>> {
        self.ids
            .iter_mut()
            .zip(answers)
            .for_each(|(id, &answer)| *id = answer as u32);
        let tally = if answers.iter().fold(0, |bits, answer| bits | answer) >> u32::BITS == 0 {
            let batch = batch(&self.ids, lengths, evidence, directions);
            clr_vote_flat(batch, config, &Equivalence::ids(), &mut self.scratch)
        } else {
            let any_id = Equivalence::hashed().leaving_out(&|id: &i64| *id < 0);
            clr_vote_flat(
                batch(answers, lengths, evidence, directions),
                config,
                &any_id,
                &mut self.scratch,
            )
        };
        match tally {
            Err(error) if error.kind() == ErrorKind::NoAnswer => Ok(None),
            tally => Ok(Some(tally?.winner)),
        }
    }
}

fn batch<'a, T>(
    answers: &'a [T],
    lengths: &'a [usize],
    evidence: &'a [f32],
    directions: Option<&'a DirectionPool>,
) -> Batch<'a, T> {
    let batch = Batch::new(answers, lengths);
    directions.map_or(batch.with_verdicts(evidence), |directions| {
        batch.with_embeddings(evidence, directions)
    })
}
