//! The vote on one pool of plain slices.

use clr_types::{ClrConfig, Error, Result};

use crate::{
    audit::{self, VoteResult},
    batch::Batch,
    elect::{Detail, LikenessRule, elect},
    likeness::Likeness,
    scratch::ClrScratch,
    tally::Tally,
};

/// Votes on slices. Allocates nothing while the pool fits the scratch.
///
/// # Errors
///
/// If a setting is out of range, the pool is empty, has no answer or is all ruled out, the slices do
/// not fit together, a trajectory has a wrong number of claims, a verdict is outside `[0, 1]`, or a
/// projection is not finite.
#[inline(always)]
pub fn clr_vote_flat<'s, T>(
    batch: Batch<'_, T>,
    config: &ClrConfig,
    likeness: &Likeness<'_, T, impl LikenessRule<T>>,
    scratch: &'s mut ClrScratch,
) -> Result<Tally<'s>> {
    decide(&batch, config, likeness, scratch)?;
    Ok(Tally {
        winner: scratch.winner()?,
        scratch,
    })
}

/// Leaves the decision in the scratch.
fn decide<T>(
    batch: &Batch<'_, T>,
    config: &ClrConfig,
    likeness: &Likeness<'_, T, impl LikenessRule<T>>,
    scratch: &mut ClrScratch,
) -> Result<()> {
    let pool @ (outcomes, _) = (batch.outcomes, batch.lengths);
    scratch.reset();
    scratch.begin(batch.len()?, config)?;
    let evidence = batch.evidence(config)?;
    let is_left_out = |index: usize| likeness.leaves_out(&outcomes[index]);
    let left_out = likeness.can_leave_out().then_some(is_left_out);
    let coverage = evidence.write_means(left_out, config, scratch)?;
    elect(pool, coverage, Detail::Tally, config, likeness, scratch)
        .map_err(|error| explain(error, batch, config, is_left_out))
}

/// It finds the evidence again, so that a vote need not keep that in memory for its sake.
#[cold]
fn explain<T>(
    error: Error,
    batch: &Batch<'_, T>,
    config: &ClrConfig,
    is_left_out: impl Fn(usize) -> bool,
) -> Error {
    match batch.evidence(config) {
        Ok(evidence) => evidence.explain(error, is_left_out),
        Err(error) => error,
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
    likeness: &Likeness<'_, T, impl LikenessRule<T>>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    let pool @ (outcomes, _) = (batch.outcomes, batch.lengths);
    scratch.reset();
    scratch.begin(batch.len()?, config)?;
    let evidence = batch.evidence(config)?;
    let is_left_out = |index: usize| likeness.leaves_out(&outcomes[index]);
    let left_out = likeness.can_leave_out().then_some(is_left_out);
    let coverage = evidence.write_listed_means(left_out, config, scratch)?;
    elect(pool, coverage, Detail::Audit, config, likeness, scratch)?;
    let is_unread = |index: usize| is_left_out(index) || evidence.is_unverified(index);
    let any_unread = likeness.can_leave_out() || evidence.verified.is_some();
    let rows = evidence.listed(&scratch.verdicts);
    let seen = audit::Seen::of(pool, rows, any_unread.then_some(is_unread));
    audit::record(
        pool,
        seen,
        evidence.directions_id(),
        config,
        likeness,
        scratch,
    )
}
