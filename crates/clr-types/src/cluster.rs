//! A group of trajectories that vote together.

use smallvec::SmallVec;

use crate::ReliabilityScore;

/// The trajectories that share an outcome.
///
/// ```
/// let cluster = clr_types::Cluster::new("east", 1.5, 2, [0, 2]);
/// assert_eq!(cluster.member_indices(), [0, 2]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cluster<T> {
    /// The representative's outcome.
    pub outcome: T,
    /// The sum of the members' reliabilities.
    pub total_reliability: ReliabilityScore,
    /// The trajectory that speaks for the cluster: the shortest of its most reliable members.
    pub representative_idx: usize,
    member_indices: SmallVec<[usize; 8]>,
}

impl<T> Cluster<T> {
    /// A cluster of the trajectories at `members`.
    pub fn new(
        outcome: T,
        total_reliability: ReliabilityScore,
        representative_idx: usize,
        members: impl IntoIterator<Item = usize>,
    ) -> Self {
        Self {
            outcome,
            total_reliability,
            representative_idx,
            member_indices: members.into_iter().collect(),
        }
    }

    /// The members' places in the pool. A vote lists them in ascending order.
    pub fn member_indices(&self) -> &[usize] {
        &self.member_indices
    }
}
