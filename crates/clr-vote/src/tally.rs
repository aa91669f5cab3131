//! What can be read of a vote without building its audit trail.

use clr_types::ReliabilityScore;

use crate::{decide::Winner, groups::Groups, scratch::ClrScratch};

/// The result of a vote, which borrows its details from the scratch. Nothing here allocates.
#[derive(Debug)]
pub struct Tally<'a> {
    /// The outcome of the vote.
    pub winner: Winner,
    pub(crate) scratch: &'a ClrScratch,
}

/// The strongest cluster that did not win.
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
    /// Each trajectory's reliability; 0 for those left out.
    pub fn reliabilities(&self) -> impl ExactSizeIterator<Item = ReliabilityScore> {
        self.scratch.reliabilities()
    }

    /// Whether another cluster was as strong as the winner, so that length or order picked.
    pub fn is_tied(&self) -> bool {
        self.scratch
            .decision
            .is_some_and(|decision| decision.is_tied)
    }

    /// How many distinct outcomes there were.
    pub fn cluster_count(&self) -> usize {
        self.scratch.groups().count()
    }

    /// How many trajectories had no answer.
    pub fn left_out(&self) -> usize {
        self.scratch.left_out()
    }

    /// The other cluster with the highest total, and then the most members; `None` if all agree.
    pub fn runner_up(&self) -> Option<RunnerUp> {
        let groups = self.scratch.groups();
        let has_won = |group: &usize| {
            groups
                .members(*group)
                .any(|member| member == self.winner.index)
        };
        let standing = |group: usize| (groups.total(group), groups.size(group));
        let rivals = (0..groups.count()).filter(|group| !has_won(group));
        let best = rivals.reduce(|best, next| {
            if standing(next) > standing(best) {
                next
            } else {
                best
            }
        })?;
        Some(RunnerUp {
            index: groups.strongest(best, self.scratch.weights(), 1.0).next()?,
            total_reliability: groups.total(best) * self.scratch.scale(),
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
