//! The vote through the extractor and verifier traits.

use clr_kernels::KeyedSums;
use clr_types::{ClaimExtractor, ClaimSink, ClaimVerifier, ClrConfig, Result, Trajectory};

use crate::{ClrScratch, Equivalence, VoteResult, Winner, verdicts};

/// Votes, and returns the whole audit trail.
///
/// ```
/// use clr_vote::*;
///
/// // Invented: each claim is a sum, which a closure can check.
/// let sums = |claims: [(i32, i32, i32); 2]| claims.map(Claim::from_payload);
/// let pool = [
///     Trajectory::new("41", 90).with_claims(sums([(20, 20, 40), (40, 2, 41)])),
///     Trajectory::new("41", 95).with_claims(sums([(20, 20, 39), (39, 2, 41)])),
///     Trajectory::new("42", 99).with_claims(sums([(20, 20, 40), (40, 2, 42)])),
/// ];
/// let mut verifier = |claim: ClaimRef<(i32, i32, i32)>, _: usize| {
///     let (a, b, sum) = *claim.payload;
///     a + b == sum
/// };
/// let config = ClrConfig::default().with_m(2);
/// let mut scratch = ClrScratch::for_config(&config);
/// let result = clr_vote(&pool, &mut StoredClaims, &mut verifier, &config, &Equivalence::hashed(), &mut scratch)?;
/// assert_eq!(pool[result.winner.index].outcome, "42");
/// println!("{result}");
/// # Ok::<(), Error>(())
/// ```
pub fn clr_vote<T: Clone, P>(
    trajectories: &[Trajectory<T, P>],
    extractor: &mut impl ClaimExtractor<T, P>,
    verifier: &mut impl ClaimVerifier<P>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    let winner = clr_vote_minimal(
        trajectories,
        extractor,
        verifier,
        config,
        outcome_eq,
        scratch,
    )?;
    let rows = verdicts::rows(&scratch.verdicts, &scratch.ends)
        .map(|row| Some(row.to_vec()))
        .collect();
    let lengths = trajectories
        .iter()
        .map(|trajectory| trajectory.tokens_or_steps)
        .collect();
    let mut result = VoteResult::new(
        winner,
        config,
        scratch,
        |index| trajectories[index].outcome.clone(),
        lengths,
        rows,
    );
    result.directions = verifier.directions_id();
    Ok(result)
}

/// Votes as [`clr_vote`] does and returns only the winner. Allocates nothing while the pool fits
/// the scratch.
pub fn clr_vote_minimal<T, P>(
    trajectories: &[Trajectory<T, P>],
    extractor: &mut impl ClaimExtractor<T, P>,
    verifier: &mut impl ClaimVerifier<P>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<Winner> {
    scratch.begin(trajectories.len(), config)?;
    let ClrScratch {
        verdicts: scores,
        ends,
        means,
        ..
    } = scratch;
    let mut scored = 0;
    let mut uniform = true;
    ends.resize(trajectories.len(), 0);
    for (index, (trajectory, end)) in trajectories.iter().zip(ends.iter_mut()).enumerate() {
        if !outcome_eq.leaves_out(&trajectory.outcome) {
            let sink = &mut ClaimSink::new(verifier, scores, scored);
            extractor
                .extract(trajectory, sink)
                .map_err(|error| error.at_trajectory(index))?;
            scored += sink.count();
        }
        uniform &= scored == (index + 1).wrapping_mul(config.m);
        *end = scored;
    }
    let scores = &mut scores[..scored];
    verifier.finish_batch(scores)?;
    let left_out = |index: usize| outcome_eq.leaves_out(&trajectories[index].outcome);
    if uniform {
        verdicts::write_uniform_means(scores, config.m, config, means)?
    } else {
        verdicts::write_means(
            scores,
            verdicts::rows(scores, ends),
            left_out,
            config,
            means,
        )?
    }
    scratch.weigh(config.m)?;

    let length_at = |index: usize| trajectories[index].tokens_or_steps;
    let outcomes = trajectories.iter().map(|trajectory| &trajectory.outcome);
    if trajectories.len() <= KeyedSums::CAPACITY && scratch.labeller.copy_ids(outcomes, outcome_eq)
    {
        return scratch.decide_by_keys(None, config, length_at);
    }
    scratch.labeller.label(
        trajectories.len(),
        |index| &trajectories[index].outcome,
        outcome_eq,
    );
    scratch.decide_by_labels(config, length_at)
}
