//! The full record of a vote, and its text form.

use alloc::{vec, vec::Vec};
use core::fmt;

use clr_types::{ClrConfig, Cluster, DirectionsId, ReliabilityScore, Verdict, VerdictMode};

use crate::{ClrScratch, Winner};

/// Everything that a vote saw and decided.
///
/// It displays as its audit trail: one fact a line, the same on every machine, with outcomes in
/// their `Debug` form.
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
    lengths: Vec<usize>,
    verdicts: Vec<Option<Vec<Verdict>>>,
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
        all_clusters.sort_by(|a, b| {
            ((b.representative_idx == winner.index).cmp(&(a.representative_idx == winner.index)))
                .then(b.total_reliability.total_cmp(&a.total_reliability))
                .then(b.member_indices().len().cmp(&a.member_indices().len()))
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
        }
    }

    /// Each trajectory's verdicts, before any threshold; `None` where it was not verified.
    pub fn per_trajectory_verdicts(&self) -> impl ExactSizeIterator<Item = Option<&[Verdict]>> {
        self.verdicts.iter().map(Option::as_deref)
    }

    /// The same result with other outcomes, such as names in place of ids.
    pub fn map_outcomes<U>(self, mut outcome_of: impl FnMut(&Cluster<T>) -> U) -> VoteResult<U> {
        let Self {
            winner,
            all_clusters,
            per_trajectory_reliability,
            left_out,
            directions,
            config,
            lengths,
            verdicts,
        } = self;
        let rename = |old: &Cluster<T>| {
            Cluster::new(
                outcome_of(old),
                old.total_reliability,
                old.representative_idx,
                old.member_indices().iter().copied(),
            )
        };
        let all_clusters = all_clusters.iter().map(rename).collect();
        VoteResult {
            winner,
            all_clusters,
            per_trajectory_reliability,
            left_out,
            directions,
            config,
            lengths,
            verdicts,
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

/// Six decimals, or six significant digits where those would hide the value.
struct Figure(f64);

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 > 0.0 && self.0 < 1e-4 {
            write!(f, "{:.5e}", self.0)
        } else {
            write!(f, "{:.6}", self.0)
        }
    }
}

impl<T: fmt::Debug> fmt::Display for VoteResult<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { winner, config, .. } = self;
        writeln!(f, "clr audit trail, format 1")?;
        writeln!(f, "m: {}", config.m)?;
        match config.verdict_mode {
            VerdictMode::Binary => writeln!(f, "verdicts: binary above {}", config.tau_v)?,
            _ => writeln!(f, "verdicts: soft")?,
        }
        writeln!(f, "tiebreak eps: {}", config.tiebreak_eps)?;
        if let Some(directions) = self.directions {
            writeln!(f, "directions: {directions}")?;
        }
        let mut outcomes = vec![None; self.lengths.len()];
        for cluster in &self.all_clusters {
            for &member in cluster.member_indices() {
                if let Some(outcome) = outcomes.get_mut(member) {
                    *outcome = Some(&cluster.outcome);
                }
            }
        }
        let rows = outcomes
            .iter()
            .zip(&self.verdicts)
            .zip(&self.per_trajectory_reliability);
        for (index, ((outcome, verdicts), &reliability)) in rows.enumerate() {
            let Some(outcome) = outcome else {
                writeln!(f, "trajectory {index}: left out, no answer")?;
                continue;
            };
            writeln!(f, "trajectory {index} cluster: {outcome:?}")?;
            writeln!(f, "trajectory {index} length: {}", self.lengths[index])?;
            for (claim, &verdict) in verdicts.iter().flatten().enumerate() {
                writeln!(
                    f,
                    "trajectory {index} claim {claim} verdict: {}",
                    Figure(verdict.into())
                )?;
            }
            match verdicts {
                Some(_) => writeln!(f, "trajectory {index} reliability: {}", Figure(reliability))?,
                None => writeln!(f, "trajectory {index} reliability: not verified")?,
            }
        }
        for cluster in &self.all_clusters {
            let outcome = &cluster.outcome;
            let total = cluster.total_reliability;
            let upper = self.upper_bound(cluster);
            writeln!(
                f,
                "cluster {outcome:?} members: {:?}",
                cluster.member_indices()
            )?;
            writeln!(
                f,
                "cluster {outcome:?} representative: {}",
                cluster.representative_idx
            )?;
            if upper > total {
                writeln!(
                    f,
                    "cluster {outcome:?} total: {} to {}",
                    Figure(total),
                    Figure(upper)
                )?
            } else {
                writeln!(f, "cluster {outcome:?} total: {}", Figure(total))?
            }
        }
        if let Some(cluster) = self.all_clusters.first() {
            writeln!(f, "winner: {:?}", cluster.outcome)?;
        }
        writeln!(f, "winner trajectory: {}", winner.index)?;
        writeln!(f, "winner share: {}", Figure(winner.share))?;
        write!(f, "decided by: {}", winner.decided_by)
    }
}
