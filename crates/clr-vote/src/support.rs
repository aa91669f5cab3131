//! The vote by similarity: from mean verdicts to each trajectory's support, and to the winner.
//!
//! Each rule is that of the vote by clusters, with "the members of its cluster" read as "every
//! trajectory, as far as it is similar". Supports are exact sums of terms on a fixed grid, so the
//! order of the pool changes none of them.

use clr_kernels::{Backend, Coordinate, support_term};
use clr_types::{ClrConfig, Error, ErrorKind, Result};

use crate::{
    decide::{Contender, DecidedBy, Decision, break_tie, tie_floor},
    loan::{Lenders, Loan},
    pool::Pool,
    scratch::ClrScratch,
    similarity::{Measure, Similarity, Space},
    support_sums::{Role, Supports},
    weights::Weights,
};

/// The steps in 1 of the grid of [`support_term`].
const GRID: f64 = (1u64 << 32) as f64;

/// Decides any pool, and leaves in the scratch all that its audit needs.
#[inline(never)]
pub(crate) fn decide<T>(
    pool: impl Pool<T>,
    similarity: &Similarity<'_, T>,
    config: &ClrConfig,
    scratch: &mut ClrScratch,
) -> Result<()> {
    let ClrScratch {
        backend,
        weights,
        supports,
        ..
    } = scratch;
    supports.roles.clear();
    supports.roles.extend(similarity.roles(pool));
    let voters = (0..pool.len()).filter(|&index| supports.votes(index));
    similarity.check(voters.map(|index| (index, pool.outcome(index))))?;
    weights.note_verified();
    weights.weigh(*backend, config.exponent())?;
    give(weights, supports);
    add_up(pool, similarity, *backend, supports)?;
    if lend(weights, config, supports) {
        add_up(pool, similarity, *backend, supports)?;
    }
    supports.totals.clear();
    (supports.totals).extend(supports.received.iter().map(|[total, _]| total));

    let candidates = (0..pool.len()).filter(|&index| supports.role(index) == Role::Candidate);
    let best = candidates
        .map(|index| weights.values[index])
        .reduce(f32::max);
    let best = best.ok_or(ErrorKind::NoAnswer)?;
    // Where none is reliable there is no sound one to prefer, and only required claims still count.
    let has_a_bar = best > 0.0 || config.requires_claims();
    supports.bar = if has_a_bar {
        (similarity.bar(config) * best).min(best.next_down().max(0.0))
    } else {
        -1.0
    };
    let all = [0, 1].map(|side| sum_of(&supports.given, side));
    let decision =
        pick(pool, similarity, all, config, weights, supports).ok_or(ErrorKind::RuledOut)?;
    scratch.was_by_support = true;
    scratch.decision = Some(decision);
    Ok(())
}

/// Gives each trajectory its own weight, and counts the heads of those that are verified. If none
/// weighs anything, it counts all heads.
fn give(weights: &Weights, supports: &mut Supports) {
    let largest = weights.of_pool().iter().copied().fold(0.0, f32::max);
    supports.top = libm::ldexp(1.0, libm::frexpf(largest).1);
    let per_top = (1.0 / supports.top) as f32;
    let all = weights
        .of_pool()
        .iter()
        .zip(&weights.verified)
        .zip(&supports.roles);
    let given = all.map(|((weight, &is_verified), &role)| {
        let counts = role != Role::LeftOut && (is_verified || largest == 0.0);
        [weight * per_top, f32::from(counts)]
    });
    supports.given.clear();
    supports.given.extend(given);
}

fn add_up<T>(
    pool: impl Pool<T>,
    similarity: &Similarity<'_, T>,
    backend: Backend,
    supports: &mut Supports,
) -> Result<()> {
    supports.received.clear();
    supports.received.resize(pool.len(), [0.0; 2]);
    match &similarity.rule.measure {
        Measure::By(between) => return add_up_pairs(pool, between, supports),
        Measure::Narrow(space) => add_up_points(pool, space, backend, supports),
        Measure::Wide(space) => add_up_points(pool, space, backend, supports),
    }
    Ok(())
}

fn add_up_points<T, C: Coordinate>(
    pool: impl Pool<T>,
    space: &Space<T, C>,
    backend: Backend,
    supports: &mut Supports,
) {
    let Supports {
        roles,
        given,
        received,
        ..
    } = supports;
    let Some(first) = roles.iter().position(|&role| role != Role::LeftOut) else {
        return;
    };
    // One that is left out gives nothing, so any sound point can stand in for it.
    let point_at = |index: usize| {
        let is_left_out = roles[index] == Role::LeftOut;
        (space.coordinates)(pool.outcome(if is_left_out { first } else { index }))
    };
    backend.supports(&point_at, space.sharpness, given, received);
    for (_, sums) in (roles.iter().zip(received)).filter(|(role, _)| **role == Role::LeftOut) {
        *sums = [0.0; 2];
    }
}

fn add_up_pairs<T>(
    pool: impl Pool<T>,
    between: &dyn Fn(&T, &T) -> f32,
    supports: &mut Supports,
) -> Result<()> {
    let Supports {
        roles,
        given,
        received,
        ..
    } = supports;
    for (own, sums) in received.iter_mut().enumerate() {
        // One that counts no head yet needs its sums to borrow by.
        let must_borrow = roles[own] == Role::Supporter && given[own][1] == 0.0;
        if roles[own] != Role::Candidate && !must_borrow {
            continue;
        }
        let (mut total, mut count) = (0.0, 0.0);
        let givers = given
            .iter()
            .enumerate()
            .filter(|(_, [_, head])| *head > 0.0);
        for (other, &[weight, head]) in givers {
            let similarity = match own == other {
                true => 1.0,
                false => between(pool.outcome(own), pool.outcome(other)),
            };
            if !(0.0..=1.0).contains(&similarity) {
                let fault = format_args!(
                    "its similarity to trajectory {other} is {similarity}, which is outside [0, 1]"
                );
                return Err(Error::new(ErrorKind::Input, fault).at_trajectory(own));
            }
            total += support_term(similarity, weight);
            count += support_term(similarity, head);
        }
        *sums = [total, count];
    }
    Ok(())
}

/// Gives each voter that counts no head yet what it borrows. It says whether there was any.
fn lend(weights: &Weights, config: &ClrConfig, supports: &mut Supports) -> bool {
    let Supports {
        roles,
        given,
        received,
        top,
        ..
    } = supports;
    let borrows = |role: Role, [_, head]: [f32; 2]| role != Role::LeftOut && head == 0.0;
    if !roles
        .iter()
        .zip(&*given)
        .any(|(&role, &own)| borrows(role, own))
    {
        return false;
    }
    let [total, count] = [0, 1].map(|side| sum_of(given, side));
    let loan = Loan::from(Lenders { total, count }, weights.scale * *top, config);
    for ((&role, own), &[total, count]) in roles.iter().zip(given).zip(&*received) {
        if borrows(role, *own) {
            let borrowed = loan.map_or(0.0, |loan| loan.beside(Lenders { total, count }));
            *own = [(borrowed as f32).min(1.0), 1.0];
        }
    }
    true
}

fn sum_of(given: &[[f32; 2]], side: usize) -> f64 {
    given.iter().map(|own| support_term(1.0, own[side])).sum()
}

/// `all` is what the whole pool gives. It reads counts only of those that tie, unless no trajectory weighs
/// anything. `None` if nobody may win.
pub(crate) fn pick<T>(
    pool: impl Pool<T>,
    similarity: &Similarity<'_, T>,
    all: [f64; 2],
    config: &ClrConfig,
    weights: &Weights,
    supports: &Supports,
) -> Option<Decision> {
    let between = |own: usize, other: usize| similarity.between(pool, own, other);
    let (scale, weights) = (weights.scale * supports.top, weights.of_pool());
    let counts_heads = weights.iter().all(|&weight| weight == 0.0);
    let side = usize::from(counts_heads);
    let support = |index: usize| supports.received[index][side];

    let candidates = || (0..pool.len()).filter(|&index| supports.may_win(index, weights));
    let best = candidates().map(support).fold(0.0, f64::max);
    let eps = config.tiebreak_eps;
    let floor = if counts_heads {
        best
    } else {
        tie_floor(best, eps, scale)
    };
    let tied = || candidates().filter(|&index| support(index) >= floor);

    // As in a cluster, the most reliable of those that are alike speaks for them.
    let is_outdone = |own: usize| {
        tied().any(|other| weights[own] < (1.0 - eps) * weights[other] && between(own, other) > 0.0)
    };
    let contender = |index: usize| Contender {
        group: index,
        length: pool.length(index),
        total: supports.received[index][0],
        members: (supports.received[index][1] * GRID) as u64,
        representative: index,
    };
    let strongest = tied().map(|index| weights[index]).fold(0.0, f32::max);
    let can_speak =
        |index: &usize| weights[*index] >= (1.0 - eps) * strongest || !is_outdone(*index);
    let contenders = || tied().filter(can_speak).map(contender);
    let index = break_tie(contenders())?.0.group;
    // One with the same outcome is no rival.
    let rivals =
        contenders().filter(|other| other.group == index || between(index, other.group) < 1.0);
    let (_, among_rivals) = break_tie(rivals)?;

    let supporters =
        (0..pool.len()).filter(|&other| supports.votes(other) && between(index, other) > 0.0);
    Some(Decision {
        index,
        total: supports.received[index][0] * supports.top,
        members: supporters.count() as u32,
        decided_by: if counts_heads {
            DecidedBy::Majority
        } else {
            among_rivals
        },
        is_tied: among_rivals != DecidedBy::Reliability,
        share: support(index) / all[side],
    })
}
