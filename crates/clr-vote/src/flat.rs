//! The votes on plain slices: one pool, or many.

use clr_types::{ClrConfig, Error, ErrorKind, Result};

use crate::{
    audit::VoteResult,
    batch::{Batch, Evidence, check_lengths},
    decide::Winner,
    equivalence::Equivalence,
    scratch::{ClrScratch, Pool, RUN, Undecided},
    tally::Tally,
};

/// Votes on slices. Allocates nothing while the pool fits the scratch. The crate's front page has
/// an example.
#[inline(always)]
pub fn clr_vote_flat<'s, T>(
    batch: Batch<'_, T>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &'s mut ClrScratch,
) -> Result<Tally<'s>> {
    decide(&batch, config, outcome_eq, scratch)?;
    Ok(Tally {
        winner: scratch.winner()?,
        scratch,
    })
}

/// Leaves the decision in the scratch.
fn decide<T>(
    batch: &Batch<'_, T>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<()> {
    let Batch {
        outcomes, lengths, ..
    } = *batch;
    let len = outcomes.len();
    scratch.reset();
    check_lengths(len, lengths.len())?;
    scratch.begin(len, config)?;
    let evidence = batch.evidence(config)?;
    evidence.write_means(outcomes, config, outcome_eq, scratch)?;
    let pool = Pool {
        offset: 0,
        len,
        config,
        length_at: |index| lengths[index],
    };
    scratch
        .decide_slice(outcomes, outcome_eq, pool)
        .map_err(|why| explain(why, evidence, outcomes, outcome_eq))
}

/// Only listing the verdicts can tell which embedding is broken.
#[cold]
fn explain<T>(
    why: Undecided,
    evidence: Evidence<'_>,
    outcomes: &[T],
    eq: &Equivalence<'_, T>,
) -> Error {
    match why {
        Undecided::NotANumber => evidence
            .rows(outcomes, eq)
            .err()
            .unwrap_or_else(|| why.into()),
        Undecided::NoAnswer => why.into(),
    }
}

/// Votes as [`clr_vote_flat`] does, and returns the whole audit trail.
pub fn clr_vote_flat_audited<T: Clone>(
    batch: Batch<'_, T>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    let winner = clr_vote_flat(batch, config, outcome_eq, scratch)?.winner;
    let evidence = batch.evidence(config)?;
    let rows = evidence.rows(batch.outcomes, outcome_eq)?;
    let outcome_at = |index: usize| batch.outcomes[index].clone();
    let mut result = VoteResult::new(
        winner,
        config,
        scratch,
        outcome_at,
        batch.lengths.to_vec(),
        rows,
    );
    result.directions = evidence.directions_id();
    Ok(result)
}

/// Votes on many pools of `k` trajectories, which `batch` holds one after another. Allocates
/// nothing while one pool fits the scratch.
///
/// Each of `winners` gets what [`clr_vote_flat`] gives on its pool, with its `index` counted within
/// that pool, or `None` if no trajectory there has an answer. An error counts trajectories through
/// the whole batch, and leaves `winners` partly written.
///
/// ```
/// use clr_vote::{Batch, ClrConfig, ClrScratch, Equivalence, clr_vote_many};
///
/// // Invented: two agents with three plans each.
/// let batch = Batch::new(&[1, 1, 2, 5, 6, 6], &[1; 6]).with_verdicts(&[0.1, 0.1, 0.9, 0.5, 0.5, 0.5]);
/// let config = ClrConfig::default().with_m(1);
/// let mut winners = [None; 2];
/// clr_vote_many(batch, 3, &config, &Equivalence::ids(), &mut ClrScratch::new(3, 1), &mut winners)?;
/// assert_eq!(winners.map(|winner| winner.unwrap().index), [2, 1]);
/// # Ok::<(), clr_vote::Error>(())
/// ```
pub fn clr_vote_many<T>(
    batch: Batch<'_, T>,
    k: usize,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
    winners: &mut [Option<Winner>],
) -> Result<()> {
    let Batch {
        outcomes, lengths, ..
    } = batch;
    scratch.reset();
    check_lengths(outcomes.len(), lengths.len())?;
    if winners.len().checked_mul(k) != Some(outcomes.len()) {
        let fault = format_args!(
            "{} trajectories are not {} pools of {k}",
            outcomes.len(),
            winners.len()
        );
        return Err(Error::new(ErrorKind::Input, fault));
    }
    if winners.is_empty() {
        return config.validate();
    }
    scratch.begin(k, config)?;
    let evidence = batch.evidence(config)?;
    // Small pools share vectors, which they would not fill alone.
    let pools_per_run = (RUN / k).max(1);
    for (run, winners) in winners.chunks_mut(pools_per_run).enumerate() {
        let first = run * pools_per_run * k;
        let count = winners.len() * k;
        let run = Run {
            outcomes: &outcomes[first..][..count],
            lengths: &lengths[first..][..count],
            evidence: evidence.part(first, count),
            k,
        };
        run.vote(config, outcome_eq, scratch, winners)
            .map_err(|error| match error.trajectory() {
                Some(index) => error.at_trajectory(first + index),
                None => error,
            })?;
    }
    // The last pool is no tally of the batch.
    scratch.reset();
    Ok(())
}

/// The pools whose means are worked out in one go.
struct Run<'a, T> {
    outcomes: &'a [T],
    lengths: &'a [usize],
    evidence: Evidence<'a>,
    k: usize,
}

impl<T> Run<'_, T> {
    fn vote(
        &self,
        config: &ClrConfig,
        eq: &Equivalence<'_, T>,
        scratch: &mut ClrScratch,
        winners: &mut [Option<Winner>],
    ) -> Result<()> {
        let Self {
            outcomes,
            evidence,
            k,
            ..
        } = *self;
        evidence.write_means(outcomes, config, eq, scratch)?;
        for (place, winner) in winners.iter_mut().enumerate() {
            let offset = place * k;
            let lengths = &self.lengths[offset..][..k];
            let pool = Pool {
                offset,
                len: k,
                config,
                length_at: |index| lengths[index],
            };
            *winner = match scratch.decide_slice(&outcomes[offset..][..k], eq, pool) {
                Ok(()) => scratch.winner().ok(),
                Err(Undecided::NoAnswer) => None,
                Err(why) => return Err(explain(why, evidence, outcomes, eq)),
            };
        }
        Ok(())
    }
}
