//! From cluster totals to a winner: ties, representatives, and counting when nothing is reliable.

use core::{cmp::Ordering, fmt, marker::PhantomData};

use clr_kernels::KeyedSums;
use clr_types::{ClrConfig, Cluster, Error, ErrorKind, ReliabilityScore, Result, Trajectory};

use crate::{
    groups::{Groups, set_bits},
    pool::Pool,
    weights::Weights,
};

/// What settled a vote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum DecidedBy {
    /// The winner has the largest total.
    Reliability,
    /// Totals tied, and the winner's representative is the shortest.
    Brevity,
    /// Totals and lengths tied, so the larger or else the earlier cluster won.
    Order,
    /// Every reliability is 0 or nothing was verified, so members were counted.
    Majority,
    /// No outcome had most of the reliability, and a vote on their parts picked one. See
    /// [`VoteResult::with_winner`](crate::VoteResult::with_winner).
    Parts,
}

impl fmt::Display for DecidedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reliability => "reliability",
            Self::Brevity => "brevity",
            Self::Order => "order",
            Self::Majority => "majority",
            Self::Parts => "parts",
        })
    }
}

/// The outcome of a vote.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Winner {
    /// The winning cluster's representative.
    pub index: usize,
    /// The representative's own reliability.
    pub reliability: ReliabilityScore,
    /// The winning cluster's total.
    pub total_reliability: ReliabilityScore,
    /// The cluster's share of all reliability, or of all answers when members were counted. Not a
    /// probability.
    pub share: f64,
    /// How many trajectories the cluster holds.
    pub members: usize,
    /// What settled the vote.
    pub decided_by: DecidedBy,
}

/// A [`Winner`] as the scratch keeps it.
///
/// The winner itself is made from this only where it is used. Copied whole just after its fields
/// were written, it would make the CPU wait for those writes, which costs a small vote a third of
/// its time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decision {
    pub(crate) index: usize,
    /// In the scratch's units.
    pub(crate) total: f64,
    pub(crate) members: u32,
    pub(crate) decided_by: DecidedBy,
    /// Another cluster was as strong, so length or order picked.
    pub(crate) is_tied: bool,
    pub(crate) share: f64,
}

impl Decision {
    fn of(contender: Contender, share: f64, decided_by: DecidedBy) -> Self {
        Self {
            index: contender.representative,
            total: contender.total,
            members: contender.members as u32,
            decided_by,
            is_tied: decided_by != DecidedBy::Reliability,
            share,
        }
    }

    #[inline(always)]
    pub(crate) fn winner(&self, weights: &Weights) -> Winner {
        Winner {
            index: self.index,
            reliability: f64::from(weights.values[self.index]) * weights.scale,
            total_reliability: self.total * weights.scale,
            share: self.share,
            members: self.members as usize,
            decided_by: self.decided_by,
        }
    }
}

/// The lowest total that ties with `best`. Totals are in units of `scale`.
#[inline]
pub(crate) fn tie_floor(best: f64, eps: f32, scale: f64) -> f64 {
    best - f64::from(eps)
        * if best * scale < 1.0 {
            best
        } else {
            1.0 / scale
        }
}

/// A cluster that may win.
#[derive(Clone, Copy)]
pub(crate) struct Contender {
    pub(crate) group: usize,
    /// That of its representative.
    pub(crate) length: usize,
    pub(crate) total: f64,
    pub(crate) members: u64,
    pub(crate) representative: usize,
}

impl Contender {
    fn rank(&self, other: &Self) -> Ordering {
        (self.length.cmp(&other.length))
            .then(other.total.total_cmp(&self.total))
            .then(other.members.cmp(&self.members))
            .then(self.representative.cmp(&other.representative))
    }
}

/// The best of some tied clusters, and what set it apart from the second best.
#[inline]
pub(crate) fn break_tie(
    mut tied: impl Iterator<Item = Contender>,
) -> Option<(Contender, DecidedBy)> {
    let mut best = tied.next()?;
    let mut second = None;
    for mut contender in tied {
        if contender.rank(&best).is_lt() {
            core::mem::swap(&mut contender, &mut best);
        }
        second = Some(second.map_or(contender, |second| {
            core::cmp::min_by(second, contender, Contender::rank)
        }));
    }
    let decided_by = match second {
        Some(second) if second.length != best.length => DecidedBy::Brevity,
        Some(second) if second.total == best.total => DecidedBy::Order,
        _ => DecidedBy::Reliability,
    };
    Some((best, decided_by))
}

/// A pool's weights and lengths. A reliability is a weight times `scale`.
pub(crate) struct Ballot<'a, T, P> {
    pub(crate) pool: P,
    weights: &'a [f32],
    scale: f64,
    eps: f32,
    outcome: PhantomData<T>,
}

impl<'a, T, P: Pool<T>> Ballot<'a, T, P> {
    #[inline(always)]
    pub(crate) fn new(pool: P, weights: &'a Weights, config: &ClrConfig) -> Self {
        Self {
            pool,
            weights: &weights.values,
            scale: weights.scale,
            eps: config.tiebreak_eps,
            outcome: PhantomData,
        }
    }

    /// The shortest of the most reliable `members` of a cluster.
    #[inline]
    pub(crate) fn representative<I: Iterator<Item = usize>>(
        &self,
        members: impl Fn() -> I,
    ) -> usize {
        // Weights order as their bits do, and integers are compared without a branch.
        let largest = members().map(|member| self.weights[member].to_bits()).max();
        let floor = (1.0 - self.eps) * f32::from_bits(largest.unwrap_or(0));
        self.shortest(members().filter(|&member| self.weights[member] >= floor))
    }

    /// The first of the shortest.
    #[inline]
    fn shortest(&self, members: impl Iterator<Item = usize>) -> usize {
        members
            .min_by_key(|&member| self.pool.length(member))
            .unwrap_or_default()
    }

    /// [`decide`](Self::decide), if the kernel found a lead that no other cluster ties with.
    #[inline(always)]
    pub(crate) fn decide_if_clear(&self, sums: &KeyedSums) -> Option<Decision> {
        let lead = sums.lead();
        let total = f64::from(lead.best);
        if f64::from(lead.second) >= tie_floor(total, self.eps, self.scale) {
            return None;
        }
        let index = match lead.near_largest {
            alone if alone.is_power_of_two() => alone.trailing_zeros() as usize,
            several => self.shortest(set_bits(several)),
        };
        let members = lead.count;
        Some(Decision {
            index,
            total,
            members,
            decided_by: DecidedBy::Reliability,
            is_tied: false,
            share: total / lead.all,
        })
    }

    /// `None` if there is no cluster.
    #[inline(never)]
    pub(crate) fn decide(&self, groups: &impl Groups) -> Option<Decision> {
        let all_groups = || 0..groups.count();
        let (mut all, mut best, mut second, mut leader) = (0.0, 0.0, 0.0, 0);
        for group in all_groups() {
            let total = groups.total(group);
            all += total;
            // No total is NaN, and so plain comparisons do for `f64::max`, in fewer instructions.
            let (lesser, greater) = if total > best {
                (best, total)
            } else {
                (total, best)
            };
            second = if lesser > second { lesser } else { second };
            leader = core::hint::select_unpredictable(total > best, group, leader);
            best = greater;
        }
        if all == 0.0 {
            let sizes = || all_groups().map(|group| groups.size(group));
            let most = sizes().max()?;
            let largest = all_groups().filter(|&group| groups.size(group) == most);
            let (best, among_largest) =
                break_tie(largest.map(|group| self.contender(groups, group)))?;
            let share = most as f64 / sizes().sum::<usize>() as f64;
            return Some(Decision {
                decided_by: DecidedBy::Majority,
                ..Decision::of(best, share, among_largest)
            });
        }
        let floor = tie_floor(best, self.eps, self.scale);
        if second < floor {
            let alone = self.contender(groups, leader);
            return Some(Decision::of(alone, best / all, DecidedBy::Reliability));
        }
        let tied = all_groups().filter(|&group| groups.total(group) >= floor);
        let (best, decided_by) = break_tie(tied.map(|group| self.contender(groups, group)))?;
        Some(Decision::of(best, best.total / all, decided_by))
    }

    #[inline]
    fn contender(&self, groups: &impl Groups, group: usize) -> Contender {
        let representative = self.representative(|| groups.members(group));
        let length = self.pool.length(representative);
        Contender {
            group,
            length,
            total: groups.total(group),
            members: groups.size(group) as u64,
            representative,
        }
    }
}

/// The place in `candidates` of the cluster that wins, by the vote's own tie rules.
///
/// Clusters tie within `eps * min(1, best total)`. Among those the shorter representative wins,
/// then the higher total, more members, and the lower index. If every total is 0, those with the
/// most members tie.
///
/// ```
/// use clr_vote::{Cluster, Trajectory, brevity_tiebreak};
///
/// let plans: [Trajectory<_>; 2] = [Trajectory::new("long", 90), Trajectory::new("short", 30)];
/// let clusters = [Cluster::new("long", 1.0, 0, [0]), Cluster::new("short", 0.9995, 1, [1])];
/// assert_eq!(brevity_tiebreak(&clusters, &plans, 0.001)?, 1);
/// # Ok::<(), clr_vote::Error>(())
/// ```
///
/// # Errors
///
/// If there are no candidates, `eps` is not from 0 to below 1, or a candidate has no representative
/// in the pool or no finite total from 0 up.
pub fn brevity_tiebreak<T, P>(
    candidates: &[Cluster<T>],
    trajectories: &[Trajectory<T, P>],
    eps: f32,
) -> Result<usize> {
    ClrConfig::default().with_tiebreak_eps(eps).validate()?;
    for (place, cluster) in candidates.iter().enumerate() {
        if cluster.representative_idx >= trajectories.len()
            || !(0.0..f64::INFINITY).contains(&cluster.total_reliability)
        {
            let fault = format_args!(
                "candidate {place} needs a representative in the pool and a finite total from 0 up"
            );
            return Err(Error::new(ErrorKind::Input, fault));
        }
    }
    let best_total = candidates
        .iter()
        .map(|cluster| cluster.total_reliability)
        .fold(0.0, f64::max);
    let most_members = candidates
        .iter()
        .map(|cluster| cluster.member_indices().len() as u64)
        .max();
    let is_tied = |contender: &Contender| {
        if best_total == 0.0 {
            Some(contender.members) == most_members
        } else {
            contender.total >= tie_floor(best_total, eps, 1.0)
        }
    };
    let contenders = candidates
        .iter()
        .enumerate()
        .map(|(group, cluster)| Contender {
            group,
            length: trajectories[cluster.representative_idx].tokens_or_steps,
            total: cluster.total_reliability,
            members: cluster.member_indices().len() as u64,
            representative: cluster.representative_idx,
        });
    let (best, _) = break_tie(contenders.filter(is_tied))
        .ok_or_else(|| Error::new(ErrorKind::EmptyPool, "there are no candidates"))?;
    Ok(best.group)
}
