//! The vote through the extractor and verifier traits.

use alloc::{vec, vec::Vec};

use clr_kernels::{Projection, unfinished_dot};
use clr_types::{
    ClaimExtractor, ClaimSink, ClaimVerifier, ClrConfig, Lent, PackedDirections, Result, Trajectory,
};

use crate::{
    audit::VoteResult,
    decide::Winner,
    equivalence::Equivalence,
    scratch::{ClrScratch, Pool, Undecided},
    verdicts::{Rows, clear_left_out, threshold},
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
pub fn clr_vote<T: Clone, P>(
    trajectories: &[Trajectory<T, P>],
    extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    let mut skipped = vec![Vec::new(); trajectories.len()];
    decide(
        trajectories,
        extractor,
        verifier,
        config,
        outcome_eq,
        scratch,
        &mut skipped,
    )?;
    let winner = scratch.winner()?;
    let all = Rows::Ragged {
        all: &scratch.verdicts,
        start: 0,
        ends: &scratch.ends,
    };
    let row = |index: usize| {
        (!outcome_eq.leaves_out(&trajectories[index].outcome)).then(|| all.row(index).to_vec())
    };
    let rows = (0..trajectories.len()).map(row).collect();
    let lengths = trajectories
        .iter()
        .map(|trajectory| trajectory.tokens_or_steps)
        .collect();
    let outcome_at = |index: usize| trajectories[index].outcome.clone();
    let mut result =
        VoteResult::new(winner, config, scratch, outcome_at, lengths, rows).with_skipped(skipped);
    result.directions = verifier.directions_id();
    Ok(result)
}

/// Votes as [`clr_vote`] does and returns only the winner. Allocates nothing while the pool fits
/// the scratch.
///
/// [`ClrScratch::tally`] then gives the reliabilities, the runner-up and the margin.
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
        decide(
            trajectories,
            extractor,
            verifier,
            config,
            outcome_eq,
            scratch,
            &mut [],
        )?;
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
        .project_means_padded(&projection, threshold(config), &mut scratch.means)
        .ok()?;
    if outcome_eq.can_leave_out() {
        clear_left_out(&mut scratch.means[..len], |index| {
            outcome_eq.leaves_out(&trajectories[index].outcome)
        });
    }
    decide_by_means(trajectories, config, outcome_eq, scratch).ok()
}

/// `None` unless every trajectory has `m` claims of the short dimension `dim`.
#[inline(always)]
fn write_dots<T, P>(
    trajectories: &[Trajectory<T, P>],
    directions: &[f32],
    dim: usize,
    m: usize,
    mut dots: &mut [[f32; 4]],
) -> Option<()> {
    for Trajectory { claims, .. } in trajectories {
        if claims.len() != m {
            return None;
        }
        let mut directions = directions;
        for (claim, dot) in claims.iter().zip(dots.split_off_mut(..m)?) {
            *dot = unfinished_dot(&claim.embedding, directions.split_off(..dim)?)?;
        }
    }
    Some(())
}

#[inline(always)]
fn decide_by_means<T, P>(
    trajectories: &[Trajectory<T, P>],
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<(), Undecided> {
    let pool = Pool {
        offset: 0,
        len: trajectories.len(),
        config,
        length_at: |index: usize| trajectories[index].tokens_or_steps,
    };
    scratch.decide_scattered(|index| &trajectories[index].outcome, outcome_eq, pool)
}

/// Leaves the decision in the scratch. The places that a trajectory skips go to its entry in
/// `skipped`, if it has one.
fn decide<T, P>(
    trajectories: &[Trajectory<T, P>],
    extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
    skipped: &mut [Vec<usize>],
) -> Result<()> {
    let len = trajectories.len();
    scratch.begin(len, config)?;
    let ClrScratch {
        backend,
        verdicts: scores,
        ends,
        means,
        ..
    } = scratch;
    ends.resize(len, 0);
    let mut scored = 0;
    let mut all_have_m = true;
    for (index, (trajectory, end)) in trajectories.iter().zip(ends.iter_mut()).enumerate() {
        let start = scored;
        if !outcome_eq.leaves_out(&trajectory.outcome) {
            let verifier = &mut Lent(&mut *verifier);
            let sink =
                &mut ClaimSink::new(verifier, scores, start).noting_skips(skipped.get_mut(index));
            extractor
                .extract(trajectory, sink)
                .map_err(|error| error.at_trajectory(index))?;
            scored += sink.count();
        }
        all_have_m &= scored - start == config.m;
        *end = scored;
    }
    let all = &mut scores[..scored];
    verifier.finish_batch(all)?;

    let rows = if all_have_m {
        Rows::Even {
            all,
            width: config.m,
            count: len,
        }
    } else {
        Rows::Ragged {
            all,
            start: 0,
            ends,
        }
    };
    let left_out = |index: usize| outcome_eq.leaves_out(&trajectories[index].outcome);
    rows.write_means(*backend, left_out, config, means)?;
    if !all_have_m {
        clear_left_out(&mut means[..len], left_out);
    }
    Ok(decide_by_means(trajectories, config, outcome_eq, scratch)?)
}
