//! The vote by clusters on a partly verified pool, and the bounds that it leaves on the winner's share.
//!
//! What is [borrowed](crate::loan) only picks the winner: totals count verified members alone, and one
//! of those is the representative.

use core::hint::select_unpredictable;

use clr_types::{ClrConfig, Result};

use crate::{
    clusters::decide_labelled,
    decide::{Ballot, DecidedBy, Decision},
    equivalence::Equivalence,
    groups::{AnyGroups, Groups},
    labeller::NO_LABEL,
    loan::{Lenders, Loan},
    pool::Pool,
    scratch::ClrScratch,
};

// The full vote works in `f32`, and a cluster's sum takes at most ten additions in a row, each off
// by at most u = 2^-24 of its result.
/// How far two sums can drift apart by rounding: at least 20 u.
pub(crate) const SLACK_OF_SUMS: f64 = 2e-6;

/// Clusters whose totals include what their members borrow.
struct Borrowing<'a> {
    groups: AnyGroups<'a>,
    verified: &'a [bool],
    loan: Loan,
}

impl Groups for Borrowing<'_> {
    fn count(&self) -> usize {
        self.groups.count()
    }

    fn total(&self, group: usize) -> f64 {
        let own = Lenders {
            total: self.groups.total(group),
            count: self.members(group).filter(|&at| self.verified[at]).count() as f64,
        };
        own.total + (self.size(group) as f64 - own.count) * self.loan.beside(own)
    }

    fn size(&self, group: usize) -> usize {
        self.groups.size(group)
    }

    fn members(&self, group: usize) -> impl Iterator<Item = usize> {
        self.groups.members(group)
    }
}

/// What is known and not known of one cluster, or of all others together.
#[derive(Clone, Copy, Default)]
pub(crate) struct Side {
    /// The total of the verified members.
    pub(crate) total: f64,
    pub(crate) unverified: f64,
}

impl Side {
    /// Its share is least if its unverified members weigh 0 and those of its `rivals` 1, and most
    /// the other way round.
    pub(crate) fn share_bounds(self, rivals: Self) -> [f64; 2] {
        let share = |own: f64, whole: f64| if whole > 0.0 { own / whole } else { 0.0 };
        let best_total = self.total + self.unverified;
        [
            share(self.total, self.total + rivals.total + rivals.unverified),
            share(best_total, best_total + rivals.total),
        ]
    }
}

/// Decides a pool in which those that are not verified have a mean of `ABSENT`.
#[inline(never)]
pub(crate) fn decide<T>(
    pool: impl Pool<T>,
    eq: &Equivalence<'_, T>,
    config: &ClrConfig,
    scratch: &mut ClrScratch,
) -> Result<()> {
    eq.label(pool, &mut scratch.labeller);
    scratch.weights.note_verified();
    decide_labelled(pool, config, scratch)?;
    let mut voters = scratch
        .labeller
        .labels
        .iter()
        .zip(&scratch.weights.verified);
    // Otherwise members were counted, and their share has no bounds.
    if voters.any(|(&label, &is_verified)| label != NO_LABEL && is_verified) {
        decide_again_with_loans(pool, config, scratch);
        bound_the_share(scratch);
    }
    Ok(())
}

/// Makes the last decision again, with what the unverified borrow.
pub(crate) fn decide_again_with_loans<T>(
    pool: impl Pool<T>,
    config: &ClrConfig,
    scratch: &mut ClrScratch,
) {
    if let Some(decision) = decision_with_loans(pool, config, scratch) {
        scratch.decision = Some(decision);
    }
}

/// `None` if nothing is borrowed.
fn decision_with_loans<T>(
    pool: impl Pool<T>,
    config: &ClrConfig,
    scratch: &ClrScratch,
) -> Option<Decision> {
    let on_verified = scratch.decision?;
    let (labels, verified) = (&scratch.labeller.labels, &scratch.weights.verified);
    let voters = || (0..pool.len()).filter(|&index| labels[index] != NO_LABEL);
    let groups = scratch.groups();
    let all = Lenders {
        total: (0..groups.count()).map(|group| groups.total(group)).sum(),
        count: voters().filter(|&index| verified[index]).count() as f64,
    };
    if all.total == 0.0 || all.count == voters().count() as f64 {
        return None;
    }
    let borrowing = Borrowing {
        groups,
        verified,
        loan: Loan::from(all, scratch.weights.scale, config)?,
    };
    let decision = Ballot::new(pool, &scratch.weights, config).decide(&borrowing)?;
    if decision.index == on_verified.index {
        return Some(Decision {
            decided_by: decision.decided_by,
            is_tied: decision.is_tied,
            ..on_verified
        });
    }
    let total = borrowing.groups.total(labels[decision.index] as usize);
    Some(Decision {
        total,
        share: total / all.total,
        ..decision
    })
}

/// Turns the winner's share, which counts all the unverified as 0, into bounds. They are wide enough
/// to hold the full vote's share after its rounding.
pub(crate) fn bound_the_share(scratch: &mut ClrScratch) {
    let Some(decision) = &mut scratch.decision else {
        return;
    };
    let (labels, weights) = (&scratch.labeller.labels, &scratch.weights);
    let winning = labels[decision.index];
    let (mut totals, mut unverified) = ([0.0; 2], [0_u32; 2]);
    for ((&label, &weight), &is_verified) in
        (labels.iter().zip(weights.of_pool())).zip(&weights.verified)
    {
        for (side, is_on_it) in [label == winning, label != winning && label != NO_LABEL]
            .into_iter()
            .enumerate()
        {
            totals[side] += f64::from(f32::from_bits(select_unpredictable(
                is_on_it,
                weight.to_bits(),
                0,
            )));
            unverified[side] += u32::from(is_on_it & !is_verified);
        }
    }
    let [own, rivals] = [0, 1].map(|side| Side {
        total: totals[side] * weights.scale,
        unverified: unverified[side].into(),
    });
    let [least, most] = own.share_bounds(rivals);
    let most = if own.unverified > 0.0 {
        most
    } else {
        decision.share
    };
    scratch.max_share = match unverified {
        [0, 0] => most,
        _ => (most * (1.0 + SLACK_OF_SUMS)).min(1.0),
    };
    decision.share = match decision.decided_by {
        _ if rivals.unverified == 0.0 => decision.share,
        DecidedBy::Majority => 0.0,
        _ => least * (1.0 - SLACK_OF_SUMS),
    };
}
