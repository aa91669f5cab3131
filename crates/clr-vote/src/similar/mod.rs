//! The vote by similarity, for outcomes that are never exactly equal.

mod similarity;
mod support;

use alloc::vec::Vec;

use clr_types::{
    ClaimExtractor, ClaimVerifier, ClrConfig, Cluster, ReliabilityScore, Result, Trajectory,
    Verdict,
};

use crate::{audit::VoteResult, batch::Batch, claims::Claims, decide::Winner, scratch::ClrScratch};
pub use similarity::{Point, Similarity};
use support::Pool;
pub(crate) use support::Supports;

/// Votes on outcomes that are never exactly equal, such as an angle, a position or a text, and
/// returns the whole audit trail.
///
/// A trajectory's support is the sum of all reliabilities, each times its [`Similarity`] to that
/// trajectory, and the best supported wins. Where every similarity is 0 or 1, that is a member of
/// the cluster that [`clr_vote`](crate::clr_vote) names. The order of the pool changes nothing but
/// exact ties. It takes time quadratic in the number of trajectories.
///
/// The other rules carry over too. A trajectory that is not verified borrows the mean reliability of
/// those that are, weighted by their similarity to it. Among trajectories that tie and are alike the
/// most reliable wins, and then the shortest. If nothing is reliable, each counts as 1.
///
/// In the [`Winner`], the total is its support with what was borrowed, and the members are all that
/// support it at all. In the result, each trajectory is a cluster of its own, with its support as
/// its total.
///
/// ```
/// use clr_vote::*;
///
/// // Invented: where to stand, and whether that place is in cover.
/// let place = |at: [f32; 2], cover: f32| Trajectory::new(at, 1).with_claims([Claim::from_payload(cover)]);
/// let pool = [place([9.0, 9.0], 1.0), place([1.0, 2.0], 0.7), place([1.0, 2.5], 0.8)];
/// let verifier = &mut verifier_fn(|claim: ClaimRef<f32>, _| *claim.payload);
/// let (config, scratch) = (ClrConfig::default().with_m(1), &mut ClrScratch::new(3, 1));
/// let near = Similarity::within(1.0);
/// let result = clr_vote_similar(&pool, &mut StoredClaims, verifier, &config, &near, scratch)?;
/// assert_eq!(*result.outcome(), [1.0, 2.5]);
/// assert_eq!(result.supports().unwrap()[1].similarity_to_winner, 0.75);
///
/// let tally = clr_vote_similar_minimal(&pool, &mut StoredClaims, verifier, &config, &near, scratch)?;
/// assert_eq!(tally.winner, result.winner);
/// assert_eq!((tally.reliabilities().next(), tally.supports().next()), (Some(1.0), Some(1.0)));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
///
/// As [`clr_vote`](crate::clr_vote), and if a similarity is outside `[0, 1]`, a point is not finite
/// or of another length, or the radius is not above 0.
pub fn clr_vote_similar<T: Clone, P>(
    trajectories: &[Trajectory<T, P>],
    extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    config: &ClrConfig,
    similarity: &Similarity<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    let winner = clr_vote_similar_minimal(
        trajectories,
        extractor,
        verifier,
        config,
        similarity,
        scratch,
    )?
    .winner;
    let rows = scratch.rows().map(<[_]>::to_vec).collect();
    let mut result = of_trajectories(trajectories, similarity, config).audit(winner, rows, scratch);
    result.directions = verifier.directions_id();
    Ok(result)
}

/// Votes as [`clr_vote_similar`] does, and allocates nothing while the pool fits the scratch.
///
/// # Errors
///
/// As [`clr_vote_similar`].
pub fn clr_vote_similar_minimal<'s, T, P>(
    trajectories: &[Trajectory<T, P>],
    extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    config: &ClrConfig,
    similarity: &Similarity<'_, T>,
    scratch: &'s mut ClrScratch,
) -> Result<SupportTally<'s>> {
    scratch.begin(trajectories.len(), config)?;
    let mut claims = Claims {
        trajectories,
        extractor,
        verifier,
    };
    claims.write_means(|outcome| similarity.leaves_out(outcome), config, scratch)?;
    let winner = of_trajectories(trajectories, similarity, config).decide(scratch)?;
    Ok(SupportTally { winner, scratch })
}

/// Votes as [`clr_vote_similar`] does, on slices. Allocates nothing while the pool fits the scratch.
///
/// ```
/// use clr_vote::*;
///
/// // Invented angles, none of them verified.
/// let batch = Batch::new(&[0.0, 0.09, 0.18, 0.5, 0.5], &[1; 5]);
/// let close = Similarity::by(&|a: &f32, b: &f32| f32::from((a - b).abs() < 0.1));
/// let (config, scratch) = (ClrConfig::default(), &mut ClrScratch::new(5, 0));
/// assert_eq!(clr_vote_similar_flat(batch, &config, &close, scratch)?.winner.index, 1);
/// assert_eq!(*clr_vote_similar_flat_audited(batch, &config, &close, scratch)?.outcome(), 0.09);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
///
/// As [`clr_vote_flat`](crate::clr_vote_flat) and [`clr_vote_similar`].
pub fn clr_vote_similar_flat<'s, T>(
    batch: Batch<'_, T>,
    config: &ClrConfig,
    similarity: &Similarity<'_, T>,
    scratch: &'s mut ClrScratch,
) -> Result<SupportTally<'s>> {
    scratch.reset();
    scratch.begin(batch.len()?, config)?;
    let evidence = batch.evidence(config)?;
    let pool = of_batch(batch, similarity, config);
    let is_left_out = |index: usize| !pool.votes(index);
    evidence.write_means(Some(is_left_out), config, scratch)?;
    // Only listing the verdicts can tell which embedding is broken, if one is.
    let explained = |error| evidence.rows(is_left_out).err().unwrap_or(error);
    let winner = pool.decide(scratch).map_err(explained)?;
    Ok(SupportTally { winner, scratch })
}

/// Votes as [`clr_vote_similar_flat`] does, and returns the whole audit trail.
///
/// # Errors
///
/// As [`clr_vote_similar_flat`].
pub fn clr_vote_similar_flat_audited<T: Clone>(
    batch: Batch<'_, T>,
    config: &ClrConfig,
    similarity: &Similarity<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    let winner = clr_vote_similar_flat(batch, config, similarity, scratch)?.winner;
    let evidence = batch.evidence(config)?;
    let pool = of_batch(batch, similarity, config);
    let mut result = pool.audit(winner, evidence.rows(|index| !pool.votes(index))?, scratch);
    result.directions = evidence.directions_id();
    Ok(result)
}

fn of_trajectories<'a, T, P>(
    trajectories: &'a [Trajectory<T, P>],
    similarity: &'a Similarity<'a, T>,
    config: &'a ClrConfig,
) -> Pool<'a, T, impl Fn(usize) -> &'a T, impl Fn(usize) -> usize> {
    Pool {
        len: trajectories.len(),
        outcome_at: move |index: usize| &trajectories[index].outcome,
        length_at: move |index: usize| trajectories[index].tokens_or_steps,
        similarity,
        config,
    }
}

fn of_batch<'a, T>(
    batch: Batch<'a, T>,
    similarity: &'a Similarity<'a, T>,
    config: &'a ClrConfig,
) -> Pool<'a, T, impl Fn(usize) -> &'a T, impl Fn(usize) -> usize> {
    Pool {
        len: batch.outcomes.len(),
        outcome_at: move |index: usize| &batch.outcomes[index],
        length_at: move |index: usize| batch.lengths[index],
        similarity,
        config,
    }
}

/// The result of a vote by similarity, which borrows its details from the scratch. Nothing here
/// allocates.
#[derive(Debug)]
pub struct SupportTally<'a> {
    /// The outcome of the vote.
    pub winner: Winner,
    scratch: &'a ClrScratch,
}

impl SupportTally<'_> {
    /// Each trajectory's own reliability; 0 for those left out or not verified.
    pub fn reliabilities(&self) -> impl ExactSizeIterator<Item = ReliabilityScore> {
        self.scratch.reliabilities()
    }

    /// Each trajectory's support; 0 for those left out.
    pub fn supports(&self) -> impl ExactSizeIterator<Item = ReliabilityScore> {
        let Supports {
            received, scale, ..
        } = &self.scratch.supports;
        received.iter().map(move |[support, _]| support * scale)
    }
}

/// What one trajectory got in a vote by similarity. All is 0 for one that was left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Support {
    /// The sum of all reliabilities, borrowed ones included, each times its similarity.
    pub total: ReliabilityScore,
    /// The sum of the similarities alone, which decides where nothing is reliable.
    pub count: f64,
    /// How much it supports the winner.
    pub similarity_to_winner: f32,
    /// The reliability that it borrowed, if it was not verified and others were reliable.
    pub borrowed: Option<ReliabilityScore>,
}

impl<'a, T: Clone, O: Fn(usize) -> &'a T, L: Fn(usize) -> usize> Pool<'a, T, O, L> {
    /// `rows` has each trajectory's verdicts in their places.
    fn audit(
        &self,
        winner: Winner,
        rows: Vec<Vec<Verdict>>,
        scratch: &ClrScratch,
    ) -> VoteResult<T> {
        let Supports {
            given,
            received,
            scale,
        } = &scratch.supports;
        let lends = winner.decided_by != crate::DecidedBy::Majority;
        let mut supports = alloc::vec![Support::default(); self.len];
        for index in self.voters() {
            supports[index] = Support {
                total: received[index][0] * scale,
                count: received[index][1],
                similarity_to_winner: self.between(winner.index, index),
                borrowed: (lends && !scratch.verified[index])
                    .then(|| f64::from(given[index][0]) * scale),
            };
        }
        let mut voters: Vec<usize> = self.voters().collect();
        voters.sort_by(|&a, &b| supports[b].count.total_cmp(&supports[a].count));
        let alone = |index: usize| {
            Cluster::new(
                (self.outcome_at)(index).clone(),
                supports[index].total,
                index,
                [index],
            )
        };
        let clusters = voters.into_iter().map(alone).collect();
        let lengths = (0..self.len).map(&self.length_at).collect();
        let mut result =
            VoteResult::of_clusters(winner, clusters, self.config, scratch, lengths, rows);
        result.supports = supports;
        result
    }
}
