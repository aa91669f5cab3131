//! From cluster totals to a winner: ties, representatives, and counting when nothing is reliable.

use core::{cmp::Ordering, fmt};

use clr_kernels::Backend;
use clr_types::{ClrConfig, Cluster, Error, ErrorKind, ReliabilityScore, Result, Trajectory};

use crate::groups::Groups;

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
}

impl fmt::Display for DecidedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reliability => "reliability",
            Self::Brevity => "brevity",
            Self::Order => "order",
            Self::Majority => "majority",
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

#[derive(Clone, Copy)]
struct Contender {
    group: usize,
    length: usize,
    total: f64,
    members: usize,
    representative: usize,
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
fn break_tie(mut tied: impl Iterator<Item = Contender>) -> Option<(Contender, DecidedBy)> {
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
pub(crate) struct Ballot<'a, L> {
    pub(crate) backend: Backend,
    pub(crate) weights: &'a [f32],
    pub(crate) scale: f64,
    pub(crate) eps: f32,
    pub(crate) length_at: L,
}

impl<L: Fn(usize) -> usize> Ballot<'_, L> {
    #[inline]
    pub(crate) fn representative(&self, groups: &impl Groups, group: usize) -> usize {
        let strongest = groups.strongest(group, self.backend, self.weights, 1.0 - self.eps);
        strongest
            .min_by_key(|&member| (self.length_at)(member))
            .unwrap_or_default()
    }

    #[inline]
    pub(crate) fn decide(&self, groups: &impl Groups) -> Result<Winner> {
        let mut leader = 0;
        let mut best = 0.0;
        let mut second = 0.0;
        let mut all = 0.0;
        for group in 0..groups.count() {
            let total = groups.total(group);
            let lesser = if total < best { total } else { best };
            second = if lesser > second { lesser } else { second };
            leader = core::hint::select_unpredictable(total > best, group, leader);
            best = if total > best { total } else { best };
            all += total;
        }
        let floor = tie_floor(best, self.eps, self.scale);
        if second < floor {
            return Ok(self.winner(
                self.contender(groups, leader),
                best / all,
                DecidedBy::Reliability,
            ));
        }
        self.decide_tie(groups, floor, all)
    }

    #[inline(never)]
    fn decide_tie(&self, groups: &impl Groups, floor: f64, all: f64) -> Result<Winner> {
        let counting = all == 0.0;
        let sizes = || (0..groups.count()).map(|group| groups.size(group));
        let most = sizes().max().unwrap_or(0);
        let tied = (0..groups.count()).filter(|&group| {
            if counting {
                groups.size(group) == most
            } else {
                groups.total(group) >= floor
            }
        });
        let (best, decided_by) = break_tie(tied.map(|group| self.contender(groups, group)))
            .ok_or_else(|| Error::new(ErrorKind::NoAnswer, "no trajectory has an answer"))?;
        Ok(if counting {
            self.winner(
                best,
                most as f64 / sizes().sum::<usize>() as f64,
                DecidedBy::Majority,
            )
        } else {
            self.winner(best, best.total / all, decided_by)
        })
    }

    #[inline]
    fn contender(&self, groups: &impl Groups, group: usize) -> Contender {
        let representative = self.representative(groups, group);
        let length = (self.length_at)(representative);
        Contender {
            group,
            length,
            total: groups.total(group),
            members: groups.size(group),
            representative,
        }
    }

    #[inline]
    fn winner(&self, contender: Contender, share: f64, decided_by: DecidedBy) -> Winner {
        Winner {
            index: contender.representative,
            reliability: f64::from(self.weights[contender.representative]) * self.scale,
            total_reliability: contender.total * self.scale,
            share,
            members: contender.members,
            decided_by,
        }
    }
}

/// The place in `candidates` of the cluster that wins, by the vote's own tie rules.
///
/// Clusters tie within `eps * min(1, best total)`. Among those the shorter representative wins,
/// then the higher total, more members, and the lower index.
pub fn brevity_tiebreak<T, P>(
    candidates: &[Cluster<T>],
    trajectories: &[Trajectory<T, P>],
    eps: f32,
) -> Result<usize> {
    let mut config = ClrConfig::default();
    config.tiebreak_eps = eps;
    config.validate()?;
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
    let floor = tie_floor(
        candidates
            .iter()
            .map(|cluster| cluster.total_reliability)
            .fold(0.0, f64::max),
        eps,
        1.0,
    );
    let contenders = candidates
        .iter()
        .enumerate()
        .map(|(group, cluster)| Contender {
            group,
            length: trajectories[cluster.representative_idx].tokens_or_steps,
            total: cluster.total_reliability,
            members: cluster.member_indices().len(),
            representative: cluster.representative_idx,
        });
    let (best, _) = break_tie(contenders.filter(|contender| contender.total >= floor))
        .ok_or_else(|| Error::new(ErrorKind::EmptyPool, "there are no candidates"))?;
    Ok(best.group)
}
