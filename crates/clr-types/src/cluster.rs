//! A group of trajectories that vote together.

use smallvec::SmallVec;

use crate::ReliabilityScore;

/// A cluster of up to so many members does not allocate.
const INLINE: usize = 8;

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
    member_indices: SmallVec<[usize; INLINE]>,
}

impl<T> Cluster<T> {
    /// A cluster of the trajectories at `members`.
    #[inline(always)]
    pub fn new(
        outcome: T,
        total_reliability: ReliabilityScore,
        representative_idx: usize,
        members: impl IntoIterator<Item = usize>,
    ) -> Self {
        let mut members = members.into_iter();
        let member_indices = match members.size_hint() {
            // Most clusters are small, and collecting one takes longer than a vote on it.
            (len @ ..=INLINE, Some(most)) if most == len => {
                let mut few = [0; INLINE];
                few.iter_mut()
                    .zip(&mut members)
                    .for_each(|(place, member)| *place = member);
                SmallVec::from_buf_and_len(few, len)
            }
            _ => SmallVec::from_vec(members.collect()),
        };
        Self {
            outcome,
            total_reliability,
            representative_idx,
            member_indices,
        }
    }

    /// The members' places in the pool. A vote lists them in ascending order.
    pub fn member_indices(&self) -> &[usize] {
        &self.member_indices
    }
}
