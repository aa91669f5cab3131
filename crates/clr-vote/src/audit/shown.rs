//! A result under `Debug` and serde. Users keep these forms in snapshots, so they do not follow how
//! it is stored.

use alloc::vec::Vec;
use core::fmt;

use clr_types::{ClrConfig, Cluster, DirectionsId, ReliabilityScore, Verdict};

use super::Support;
use crate::decide::Winner;

#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(
    not(feature = "serde"),
    expect(dead_code, reason = "`Debug` reads the fields")
)]
struct VoteResult<'a, T> {
    winner: Winner,
    all_clusters: &'a [Cluster<T>],
    per_trajectory_reliability: &'a [ReliabilityScore],
    left_out: usize,
    directions: Option<DirectionsId>,
    config: ClrConfig,
    lengths: Vec<usize>,
    verdicts: Vec<Option<&'a [Verdict]>>,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "<[_]>::is_empty"))]
    skipped: &'a [Vec<usize>],
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    max_share: Option<f64>,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "<[_]>::is_empty"))]
    supports: &'a [Support],
}

impl<T> super::VoteResult<T> {
    fn shown(&self) -> VoteResult<'_, T> {
        VoteResult {
            winner: self.winner,
            all_clusters: &self.all_clusters,
            per_trajectory_reliability: &self.per_trajectory_reliability,
            left_out: self.left_out,
            directions: self.directions,
            config: self.config,
            lengths: (0..self.seen.len())
                .map(|index| self.seen.length(index))
                .collect(),
            verdicts: self.per_trajectory_verdicts().collect(),
            skipped: &self.seen.skipped,
            max_share: self.max_share,
            supports: &self.supports,
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for super::VoteResult<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown().fmt(f)
    }
}

#[cfg(feature = "serde")]
impl<T: serde::Serialize> serde::Serialize for super::VoteResult<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.shown().serialize(serializer)
    }
}
