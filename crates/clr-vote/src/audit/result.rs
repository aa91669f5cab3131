//! The full record of a vote.

use alloc::vec::Vec;

use clr_types::{ABSENT, ClrConfig, Cluster, DirectionsId, ReliabilityScore, Verdict};

use super::Seen;
use crate::decide::{DecidedBy, Winner};

/// Everything that a vote saw and decided.
///
/// It displays as its audit trail: one fact a line, the same on every machine, with outcomes in
/// their `Debug` form.
/// [`summary`](Self::summary) is a shorter form.
///
/// ```
/// use clr_vote::*;
///
/// // Invented: the second plan was not verified, and borrows from the first.
/// let batch = Batch::new(&[7, 7, 9], &[1; 3]).with_verdicts(&[0.5, ABSENT, 0.75]);
/// let config = ClrConfig::default().with_m(1);
/// let result = clr_vote_flat_audited(batch, &config, &Equivalence::ids(), &mut ClrScratch::new(3, 1))?;
/// assert_eq!((*result.outcome(), result.verified()), (7, 2));
/// assert_eq!(result.per_trajectory_verdicts().nth(1), Some(None));
/// assert_eq!(result.borrowed_reliabilities(), [None, Some(0.5), None]);
/// assert_eq!(result.totals_with_borrowed(), [1.0, 0.75]);
/// assert!(result.tied_clusters().is_empty());
///
/// // What verifying it could still change.
/// let winners = &result.all_clusters[0];
/// assert_eq!((winners.total_reliability, result.upper_bound(winners)), (0.5, 1.5));
/// assert_eq!(result.share_bounds(winners), [0.4, 1.5 / 2.25]);
/// assert!(result.max_share() > 0.66);
///
/// assert_eq!(*result.clone().with_winner(1, DecidedBy::Parts).outcome(), 9);
/// let named = result.map_outcomes(|cluster| format!("door {}", cluster.outcome));
/// assert_eq!(named.outcome(), "door 7");
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct VoteResult<T> {
    /// The outcome of the vote.
    pub winner: Winner,
    /// The winning cluster, then the others by falling total and size.
    pub all_clusters: Vec<Cluster<T>>,
    /// Each trajectory's reliability; 0 where it was left out or not verified.
    pub per_trajectory_reliability: Vec<ReliabilityScore>,
    /// How many trajectories had no answer.
    pub left_out: usize,
    /// The directions behind the verdicts, if any.
    pub directions: Option<DirectionsId>,
    /// The settings used.
    pub config: ClrConfig,
    pub(super) seen: Seen,
    /// `None` unless it is above the winner's share.
    pub(super) max_share: Option<f64>,
    /// Empty unless the vote was by similarity.
    pub(super) supports: Vec<Support>,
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

impl<T> VoteResult<T> {
    /// The outcome that won.
    ///
    /// # Panics
    ///
    /// If the caller has emptied `all_clusters`. A vote never does.
    pub fn outcome(&self) -> &T {
        &self.all_clusters[0].outcome
    }

    /// The most that the winner's share could be if all were verified. [`Winner::share`] is the
    /// least.
    pub fn max_share(&self) -> f64 {
        self.max_share.unwrap_or(self.winner.share)
    }

    /// Each trajectory's verdicts, before any threshold and without those of absent claims; `None`
    /// where it was left out or not verified.
    pub fn per_trajectory_verdicts(&self) -> impl ExactSizeIterator<Item = Option<&[Verdict]>> {
        (0..self.seen.len()).map(|index| self.seen.verdicts(index))
    }

    /// One trajectory's verdicts, each in the place of its claim, with [`ABSENT`] in the gaps between
    /// them.
    pub fn verdicts_by_place(&self, trajectory: usize) -> Vec<Verdict> {
        let mut row = Vec::new();
        for (place, verdict) in self.seen.placed(trajectory) {
            row.resize(place, ABSENT);
            row.push(verdict);
        }
        row
    }

    /// The place of the first [required claim](ClrConfig::with_required_claims) that a trajectory did
    /// not pass. It is `None` too for one that was left out or not verified.
    pub fn ruled_out_by(&self, trajectory: usize) -> Option<usize> {
        self.seen
            .verdicts(trajectory)
            .filter(|_| self.config.requires_claims())?;
        self.config
            .ruled_out_by(&self.verdicts_by_place(trajectory))
    }

    /// The same result with the cluster at `place` in `all_clusters` as its winner, for a caller who
    /// has gone on to compare the outcomes' parts. A place past the end changes nothing.
    #[must_use]
    pub fn with_winner(mut self, place: usize, decided_by: DecidedBy) -> Self {
        let Some(cluster) = self.all_clusters.get(place) else {
            return self;
        };
        let [share, max_share] = self.share_bounds(cluster);
        let index = cluster.representative_idx;
        self.winner = Winner {
            index,
            reliability: self
                .per_trajectory_reliability
                .get(index)
                .copied()
                .unwrap_or(0.0),
            total_reliability: cluster.total_reliability,
            share,
            members: cluster.member_indices().len(),
            decided_by,
        };
        self.max_share = (max_share > share).then_some(max_share);
        self.all_clusters[..=place].rotate_right(1);
        self
    }

    /// The same result with other outcomes, such as names in place of ids.
    pub fn map_outcomes<U>(mut self, outcome_of: impl FnMut(&Cluster<T>) -> U) -> VoteResult<U> {
        let seen = core::mem::take(&mut self.seen);
        self.with_outcomes(outcome_of, seen)
    }

    pub(super) fn with_outcomes<U>(
        &self,
        mut outcome_of: impl FnMut(&Cluster<T>) -> U,
        seen: Seen,
    ) -> VoteResult<U> {
        let rename = |old: &Cluster<T>| {
            Cluster::new(
                outcome_of(old),
                old.total_reliability,
                old.representative_idx,
                old.member_indices().iter().copied(),
            )
        };
        VoteResult {
            all_clusters: self.all_clusters.iter().map(rename).collect(),
            winner: self.winner,
            per_trajectory_reliability: self.per_trajectory_reliability.clone(),
            left_out: self.left_out,
            directions: self.directions,
            config: self.config,
            seen,
            max_share: self.max_share,
            supports: self.supports.clone(),
        }
    }

    /// Each trajectory's cluster's outcome; `None` where it was left out.
    pub(super) fn outcomes(&self) -> Vec<Option<&T>> {
        let mut outcomes = alloc::vec![None; self.seen.len()];
        for cluster in &self.all_clusters {
            for &member in cluster.member_indices() {
                if let Some(outcome) = outcomes.get_mut(member) {
                    *outcome = Some(&cluster.outcome);
                }
            }
        }
        outcomes
    }

    /// How many trajectories were verified.
    pub fn verified(&self) -> usize {
        self.per_trajectory_verdicts().flatten().count()
    }

    /// The most that `cluster` could total if all its members were verified. Its own total is the
    /// least.
    pub fn upper_bound(&self, cluster: &Cluster<T>) -> ReliabilityScore {
        cluster.total_reliability + self.unverified_in(cluster) as f64
    }

    /// After a [vote by similarity](crate::Similarity), what each trajectory got.
    pub fn supports(&self) -> Option<&[Support]> {
        (!self.supports.is_empty()).then_some(&self.supports)
    }

    /// What the vote compared of `own`, over that of the winner.
    pub(super) fn against_winner(&self, own: &Support) -> f64 {
        let best = self.supports.get(self.winner.index).unwrap_or(own);
        match self.winner.decided_by {
            DecidedBy::Majority => own.count / best.count,
            _ => own.total / best.total,
        }
    }

    /// How many members add nothing to its total only because they were not verified.
    pub(super) fn unverified_in(&self, cluster: &Cluster<T>) -> usize {
        if self.supports().is_some() {
            return 0;
        }
        let members = cluster.member_indices().iter();
        members
            .filter(|&&member| self.seen.verdicts(member).is_none())
            .count()
    }
}
