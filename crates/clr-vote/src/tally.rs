//! What can be read of a vote without building its audit trail.

use clr_types::ReliabilityScore;

use crate::{
    decide::Winner,
    groups::{AnyGroups, Groups},
    labeller::NO_LABEL,
    scratch::ClrScratch,
};

/// The result of a vote, which borrows its details from the scratch. Nothing here allocates.
#[derive(Debug)]
pub struct Tally<'a> {
    /// The outcome of the vote.
    pub winner: Winner,
    pub(crate) scratch: &'a ClrScratch,
}

/// The strongest cluster that did not win. Under a similarity, each trajectory is a cluster of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunnerUp {
    /// The first of its most reliable members.
    pub index: usize,
    /// Its total.
    pub total_reliability: ReliabilityScore,
    /// How many trajectories it holds.
    pub members: usize,
}

impl ClrScratch {
    /// The last vote on this scratch; `None` if that failed or had no winner.
    ///
    /// ```
    /// use clr_vote::*;
    ///
    /// let pool = [("left", 0.5), ("right", 0.75)].map(|(action, v)| Trajectory::new(action, 1).with_claims([Claim::from_payload(v)]));
    /// let mut verifier = verifier_fn(|claim: ClaimRef<f32>, _| *claim.payload);
    /// let config = ClrConfig::default().with_m(1);
    /// let mut scratch = ClrScratch::for_config(&config);
    /// clr_vote_minimal(&pool, &mut StoredClaims, &mut verifier, &config, &Equivalence::hashed(), &mut scratch)?;
    /// let tally = scratch.tally().unwrap();
    /// assert_eq!((tally.runner_up().unwrap().index, tally.margin()), (0, 0.25));
    /// assert!(tally.reliabilities().eq([0.5, 0.75]));
    /// assert_eq!((tally.cluster_count(), tally.left_out(), tally.is_tied()), (2, 0, false));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn tally(&self) -> Option<Tally<'_>> {
        Some(Tally {
            winner: self.winner().ok()?,
            scratch: self,
        })
    }
}

impl Tally<'_> {
    /// Each trajectory's own reliability; 0 for those left out or not verified.
    pub fn reliabilities(&self) -> impl ExactSizeIterator<Item = ReliabilityScore> {
        self.scratch.weights.reliabilities()
    }

    /// Each trajectory's support: its cluster's total, or under a similarity all that it gets from
    /// those near it. It is 0 for those left out.
    pub fn supports(&self) -> impl ExactSizeIterator<Item = ReliabilityScore> {
        let ClrScratch {
            weights,
            supports,
            labeller,
            ..
        } = self.scratch;
        let total = |index: usize| match self.scratch.groups() {
            _ if self.scratch.was_by_support => Some(supports.totals[index] * supports.top),
            AnyGroups::Masks(masks) => {
                let own = masks.masks().iter().position(|mask| mask >> index & 1 == 1);
                own.map(|group| masks.total(group))
            }
            AnyGroups::Lists(lists) => {
                let own = Some(labeller.labels[index]).filter(|&label| label != NO_LABEL);
                own.map(|group| lists.total(group as usize))
            }
        };
        (0..weights.len).map(move |index| total(index).unwrap_or(0.0) * weights.scale)
    }

    /// Whether another cluster was as strong as the winner, so that length or order picked.
    pub fn is_tied(&self) -> bool {
        self.scratch
            .decision
            .is_some_and(|decision| decision.is_tied)
    }

    /// How many clusters there were.
    pub fn cluster_count(&self) -> usize {
        match self.scratch.was_by_support {
            true => self.voters(),
            false => self.scratch.groups().count(),
        }
    }

    /// How many trajectories had no answer.
    pub fn left_out(&self) -> usize {
        self.scratch.weights.len - self.voters()
    }

    fn voters(&self) -> usize {
        let ClrScratch {
            weights, supports, ..
        } = self.scratch;
        if self.scratch.was_by_support {
            return (0..weights.len)
                .filter(|&index| supports.votes(index))
                .count();
        }
        let groups = self.scratch.groups();
        (0..groups.count()).map(|group| groups.size(group)).sum()
    }

    /// The other cluster with the highest total, and then the most members; `None` if all agree. Under
    /// a similarity it is the best supported of the others that could have won.
    pub fn runner_up(&self) -> Option<RunnerUp> {
        let ClrScratch {
            weights, supports, ..
        } = self.scratch;
        if self.scratch.was_by_support {
            let is_rival = |&index: &usize| {
                index != self.winner.index && supports.may_win(index, &weights.values)
            };
            let index = first_best((0..weights.len).filter(is_rival), |at| supports.totals[at])?;
            return Some(RunnerUp {
                index,
                total_reliability: supports.totals[index] * supports.top * weights.scale,
                members: 1,
            });
        }
        let groups = self.scratch.groups();
        let is_rival = |group: &usize| groups.members(*group).all(|at| at != self.winner.index);
        let standing = |group: usize| (groups.total(group), groups.size(group));
        let best = first_best((0..groups.count()).filter(is_rival), standing)?;
        Some(RunnerUp {
            index: first_best(groups.members(best), |member| weights.values[member])?,
            total_reliability: groups.total(best) * weights.scale,
            members: groups.size(best),
        })
    }

    /// The winning total less the runner-up's. It is a little below 0 where brevity decided against
    /// the larger total.
    pub fn margin(&self) -> ReliabilityScore {
        self.winner.total_reliability
            - self
                .runner_up()
                .map_or(0.0, |rival| rival.total_reliability)
    }
}

fn first_best<K: PartialOrd>(
    places: impl Iterator<Item = usize>,
    key: impl Fn(usize) -> K,
) -> Option<usize> {
    places.reduce(|best, next| if key(next) > key(best) { next } else { best })
}
