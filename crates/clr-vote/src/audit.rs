//! The full record of a vote.

use alloc::vec::Vec;

use clr_types::{ClrConfig, Cluster, DirectionsId, ReliabilityScore, Verdict};

use crate::{decide::Winner, scratch::ClrScratch};

/// Everything that a vote saw and decided.
///
/// It displays as its audit trail: one fact a line, the same on every machine, with outcomes in
/// their `Debug` form.
/// [`summary`](Self::summary) is a shorter form.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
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
    pub(crate) lengths: Vec<usize>,
    pub(crate) verdicts: Vec<Option<Vec<Verdict>>>,
    /// The places that each trajectory left empty. It is empty itself if none did.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub(crate) skipped: Vec<Vec<usize>>,
    /// `None` unless it is above the winner's share.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    max_share: Option<f64>,
}

impl<T> VoteResult<T> {
    pub(crate) fn new(
        winner: Winner,
        config: &ClrConfig,
        scratch: &ClrScratch,
        outcome_at: impl Fn(usize) -> T,
        lengths: Vec<usize>,
        verdicts: Vec<Option<Vec<Verdict>>>,
    ) -> Self {
        let mut all_clusters = scratch.clusters(config, outcome_at, |index| lengths[index]);
        let has_won = |cluster: &Cluster<T>| cluster.representative_idx == winner.index;
        all_clusters.sort_by(|a, b| {
            let by_winning = has_won(b).cmp(&has_won(a));
            let by_total = b.total_reliability.total_cmp(&a.total_reliability);
            let by_size = b.member_indices().len().cmp(&a.member_indices().len());
            by_winning.then(by_total).then(by_size)
        });
        Self {
            winner,
            all_clusters,
            per_trajectory_reliability: scratch.reliabilities().collect(),
            left_out: scratch.left_out(),
            directions: None,
            config: *config,
            lengths,
            verdicts,
            skipped: Vec::new(),
            max_share: None,
        }
    }

    pub(crate) fn with_skipped(self, skipped: Vec<Vec<usize>>) -> Self {
        if skipped.iter().all(Vec::is_empty) {
            return self;
        }
        Self { skipped, ..self }
    }

    pub(crate) fn with_max_share(self, max_share: f64) -> Self {
        Self {
            max_share: (max_share > self.winner.share).then_some(max_share),
            ..self
        }
    }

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

    /// Each trajectory's verdicts, before any threshold; `None` where it was left out or not
    /// verified.
    pub fn per_trajectory_verdicts(&self) -> impl ExactSizeIterator<Item = Option<&[Verdict]>> {
        self.verdicts.iter().map(Option::as_deref)
    }

    /// The result of a lazy vote that was told nothing, as a vote in which members were meant to be
    /// counted.
    #[doc(hidden)]
    #[must_use]
    pub fn counting_members(mut self) -> Self {
        let answered: usize = self
            .all_clusters
            .iter()
            .map(|cluster| cluster.member_indices().len())
            .sum();
        self.winner.share = self.winner.members as f64 / answered as f64;
        self.max_share = None;
        self
    }

    /// The same result with other outcomes, such as names in place of ids.
    pub fn map_outcomes<U>(self, mut outcome_of: impl FnMut(&Cluster<T>) -> U) -> VoteResult<U> {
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
            per_trajectory_reliability: self.per_trajectory_reliability,
            left_out: self.left_out,
            directions: self.directions,
            config: self.config,
            lengths: self.lengths,
            verdicts: self.verdicts,
            skipped: self.skipped,
            max_share: self.max_share,
        }
    }

    /// How many trajectories were verified.
    pub fn verified(&self) -> usize {
        self.verdicts.iter().flatten().count()
    }

    /// The most that `cluster` could total if all its members were verified. Its own total is the
    /// least.
    pub fn upper_bound(&self, cluster: &Cluster<T>) -> ReliabilityScore {
        let unverified = cluster
            .member_indices()
            .iter()
            .filter(|&&member| self.verdicts.get(member) == Some(&None));
        cluster.total_reliability + unverified.count() as f64
    }
}
