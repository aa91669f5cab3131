//! The vote through the extractor and verifier traits.

use clr_kernels::{Projection, unfinished_dot};
use clr_types::{
    ClaimCount, ClaimExtractor, ClaimVerifier, ClrConfig, PackedDirections, Result, Trajectory,
};

use crate::{
    audit::VoteResult,
    claims::Claims,
    decide::Winner,
    equivalence::Equivalence,
    scratch::{ClrScratch, Pool},
    verdicts::{Coverage, clear_left_out},
};

/// Directions that add up unfinished dot products, for up to 64 claims.
static ONES: [[f32; 4]; 64] = [[1.0; 4]; 64];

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
/// If a setting is out of range, the pool is empty or has no answer, a trajectory has a wrong
/// number of claims, or a verdict is outside `[0, 1]`. An error of the extractor or the verifier
/// comes through with its trajectory and claim.
pub fn clr_vote<T: Clone, P>(
    trajectories: &[Trajectory<T, P>],
    extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    let claims = &mut Claims {
        trajectories,
        extractor,
        verifier,
    };
    decide(claims, config, outcome_eq, scratch)?;
    let rows = scratch.rows().map(<[_]>::to_vec).collect();
    let outcome_at = |index: usize| trajectories[index].outcome.clone();
    let mut result = VoteResult::new(config, scratch, outcome_at, claims.lengths(), rows)?;
    result.directions = verifier.directions_id();
    Ok(result)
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
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<Winner> {
    let is_decided = extractor.lends_stored_claims()
        && verifier.projects_onto().is_some_and(|directions| {
            decide_stored(trajectories, &directions, config, outcome_eq, scratch).is_some()
        });
    if !is_decided {
        let claims = &mut Claims {
            trajectories,
            extractor,
            verifier,
        };
        decide(claims, config, outcome_eq, scratch)?;
    }
    Ok(scratch.winner()?)
}

/// The usual case, in which only the products are worked out claim by claim, and all the rest in
/// SIMD. At anything unusual it gives up, and [`decide`] then deals with that or names the fault.
fn decide_stored<T, P>(
    trajectories: &[Trajectory<T, P>],
    directions: &PackedDirections<'_>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Option<()> {
    let len = trajectories.len();
    scratch.begin(len, config).ok()?;
    let PackedDirections {
        values,
        biases,
        dim,
    } = *directions;
    let ones = ONES.get(..config.m)?.as_flattened();
    if config.claim_count != ClaimCount::Exact && values.len() != config.m * dim {
        return None;
    }
    let values = values.get(..config.m * dim)?;
    let dots = &mut scratch.dots;
    dots.resize(len * config.m, [0.0; 4]);
    // The shortest dimensions get loops of their own, without the tests for what is left over.
    match dim {
        4 => write_dots(trajectories, values, 4, config.m, dots),
        8 => write_dots(trajectories, values, 8, config.m, dots),
        _ => write_dots(trajectories, values, dim, config.m, dots),
    }?;
    let projection = Projection::new(dots.as_flattened(), ones, [len, config.m, 4])
        .ok()?
        .with_biases(biases);
    scratch
        .backend
        .project_means_padded(&projection, config.threshold(), &mut scratch.means)
        .ok()?;
    if outcome_eq.can_leave_out() {
        clear_left_out(&mut scratch.means[..len], |index| {
            outcome_eq.leaves_out(&trajectories[index].outcome)
        });
    }
    let outcome_at = |index: usize| &trajectories[index].outcome;
    scratch
        .decide_scattered(outcome_at, outcome_eq, pool_of(trajectories, config))
        .ok()
}

/// `None` unless every trajectory makes `m` claims of the short dimension `dim`.
#[inline(always)]
fn write_dots<T, P>(
    trajectories: &[Trajectory<T, P>],
    directions: &[f32],
    dim: usize,
    m: usize,
    mut dots: &mut [[f32; 4]],
) -> Option<()> {
    let mut any_is_absent = false;
    for Trajectory { claims, .. } in trajectories {
        if claims.len() != m {
            return None;
        }
        let mut directions = directions;
        for (claim, dot) in claims.iter().zip(dots.split_off_mut(..m)?) {
            // Without a branch, which would cost as much as a short product.
            any_is_absent |= claim.is_absent();
            *dot = unfinished_dot(&claim.embedding, directions.split_off(..dim)?)?;
        }
    }
    (!any_is_absent).then_some(())
}

#[inline(always)]
fn pool_of<'a, T, P>(
    trajectories: &'a [Trajectory<T, P>],
    config: &'a ClrConfig,
) -> Pool<'a, impl Fn(usize) -> usize> {
    Pool {
        offset: 0,
        len: trajectories.len(),
        config,
        length_at: |index: usize| trajectories[index].tokens_or_steps,
    }
}

/// Leaves the decision in the scratch.
fn decide<T, P>(
    claims: &mut Claims<
        '_,
        T,
        P,
        impl ClaimExtractor<T, P> + ?Sized,
        impl ClaimVerifier<P> + ?Sized,
    >,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<()> {
    let trajectories = claims.trajectories;
    scratch.begin(trajectories.len(), config)?;
    let outcome_at = |index: usize| &trajectories[index].outcome;
    let pool = pool_of(trajectories, config);
    match claims.write_means(|outcome| outcome_eq.leaves_out(outcome), config, scratch)? {
        Coverage::Whole => scratch.decide_scattered(outcome_at, outcome_eq, pool)?,
        Coverage::Partial => scratch.decide_with_gaps(outcome_at, outcome_eq, pool)?,
    }
    Ok(())
}
