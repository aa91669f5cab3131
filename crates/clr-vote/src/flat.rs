//! The vote on one pool of plain slices.

use clr_types::{ClrConfig, Error, Result};

use crate::{
    audit::VoteResult,
    batch::Batch,
    equivalence::Equivalence,
    scratch::{ClrScratch, Pool, Undecided},
    tally::Tally,
    verdicts::Coverage,
};

/// Votes on slices. Allocates nothing while the pool fits the scratch.
///
/// # Errors
///
/// If a setting is out of range, the pool is empty or has no answer, the slices do not fit
/// together, a trajectory has a wrong number of claims, a verdict is outside `[0, 1]`, or a
/// projection is not finite.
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
    scratch.reset();
    scratch.begin(batch.len()?, config)?;
    let evidence = batch.evidence(config)?;
    let is_left_out = |index: usize| outcome_eq.leaves_out(&outcomes[index]);
    let left_out = outcome_eq.can_leave_out().then_some(is_left_out);
    let coverage = evidence.write_means(left_out, config, scratch)?;
    let pool = Pool {
        offset: 0,
        len: outcomes.len(),
        config,
        length_at: |index| lengths[index],
    };
    scratch
        .decide_flat(outcomes, outcome_eq, pool, coverage)
        .map_err(|why| explain(why, batch, config, outcome_eq))
}

/// It finds the evidence again, so that a vote need not keep that in memory for its sake.
#[cold]
fn explain<T>(
    why: Undecided,
    batch: &Batch<'_, T>,
    config: &ClrConfig,
    eq: &Equivalence<'_, T>,
) -> Error {
    match batch.evidence(config) {
        Ok(evidence) => evidence.explain(why, |index| eq.leaves_out(&batch.outcomes[index])),
        Err(error) => error,
    }
}

impl ClrScratch {
    /// Decides a pool of a batch, whose means are in the scratch.
    #[inline(always)]
    pub(crate) fn decide_flat<T>(
        &mut self,
        outcomes: &[T],
        eq: &Equivalence<'_, T>,
        pool: Pool<'_, impl Fn(usize) -> usize>,
        coverage: Coverage,
    ) -> Result<(), Undecided> {
        match coverage {
            Coverage::Whole => self.decide_slice(outcomes, eq, pool),
            Coverage::Partial => self.decide_with_gaps(|index| &outcomes[index], eq, pool),
        }
    }
}

/// Votes as [`clr_vote_flat`] does, and returns the whole audit trail.
///
/// # Errors
///
/// As [`clr_vote_flat`].
pub fn clr_vote_flat_audited<T: Clone>(
    batch: Batch<'_, T>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    decide(&batch, config, outcome_eq, scratch)?;
    let evidence = batch.evidence(config)?;
    let rows = evidence.rows(|index| outcome_eq.leaves_out(&batch.outcomes[index]))?;
    let outcome_at = |index: usize| batch.outcomes[index].clone();
    let mut result = VoteResult::new(config, scratch, outcome_at, batch.lengths.to_vec(), rows)?;
    result.directions = evidence.directions_id();
    Ok(result)
}
