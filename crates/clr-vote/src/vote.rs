//! The vote through the extractor and verifier traits.

use clr_types::{ClaimExtractor, ClaimVerifier, ClrConfig, ErrorKind, Result, Trajectory};

use crate::{
    audit::{self, VoteResult},
    claims::{self, Claims},
    decide::Winner,
    elect::{Detail, LikenessRule, elect},
    likeness::Likeness,
    scratch::ClrScratch,
};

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
/// let mut verifier = verifier_fn(|claim, _place| {
///     let (a, b, sum) = *claim.payload;
///     a + b == sum
/// });
/// let config = ClrConfig::default().with_m(2);
/// let mut scratch = ClrScratch::for_config(&config);
/// let same = Equivalence::hashed();
/// let result = clr_vote(&pool, &mut StoredClaims, &mut verifier, &config, &same, &mut scratch)?;
/// assert_eq!(*result.outcome(), "42");
/// println!("{result}");
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
///
/// If a setting is out of range, the pool is empty, has no answer or is all ruled out, a trajectory
/// has a wrong number of claims, or a verdict is outside `[0, 1]`. An error of the extractor or the verifier
/// comes through with its trajectory and claim.
pub fn clr_vote<T: Clone, P>(
    trajectories: &[Trajectory<T, P>],
    extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    config: &ClrConfig,
    likeness: &Likeness<'_, T, impl LikenessRule<T>>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    let claims = &mut Claims {
        trajectories,
        extractor,
        verifier,
    };
    decide(claims, Detail::Audit, config, likeness, scratch)?;
    let seen = audit::Seen::of(
        trajectories,
        claims::rows(config, scratch),
        None::<fn(usize) -> bool>,
    );
    audit::record(
        trajectories,
        seen,
        verifier.directions_id(),
        config,
        likeness,
        scratch,
    )
}

/// Votes as [`clr_vote`] does and returns only the winner. Allocates nothing while the pool fits
/// the scratch.
///
/// [`ClrScratch::tally`] then gives the reliabilities, the runner-up and the margin.
///
/// # Errors
///
/// As [`clr_vote`].
#[inline(always)]
pub fn clr_vote_minimal<T, P>(
    trajectories: &[Trajectory<T, P>],
    extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    config: &ClrConfig,
    likeness: &Likeness<'_, T, impl LikenessRule<T>>,
    scratch: &mut ClrScratch,
) -> Result<Winner> {
    let claims = &mut Claims {
        trajectories,
        extractor,
        verifier,
    };
    decide(claims, Detail::Tally, config, likeness, scratch)?;
    scratch.winner()
}

/// Leaves the decision in the scratch.
fn decide<T, P, E: ClaimExtractor<T, P> + ?Sized, V: ClaimVerifier<P> + ?Sized>(
    claims: &mut Claims<'_, T, P, E, V>,
    detail: Detail,
    config: &ClrConfig,
    likeness: &Likeness<'_, T, impl LikenessRule<T>>,
    scratch: &mut ClrScratch,
) -> Result<()> {
    let pool = claims.trajectories;
    scratch.begin(pool.len(), config)?;
    let is_left_out = |index: usize| likeness.leaves_out(&pool[index].outcome);
    let left_out = likeness.can_leave_out().then_some(is_left_out);
    let projected = match detail {
        Detail::Tally => claims.project_means(left_out, config, scratch),
        Detail::Audit => None,
    };
    let coverage = match projected {
        Some(coverage) => coverage,
        None => claims.write_means(left_out, config, scratch)?,
    };
    match elect(pool, coverage, detail, config, likeness, scratch) {
        // Only the verdicts can tell which embedding is broken.
        Err(error) if projected.is_some() && error.kind() == ErrorKind::Embedding => {
            decide(claims, Detail::Audit, config, likeness, scratch)
        }
        decided => decided,
    }
}
