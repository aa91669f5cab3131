//! What a trajectory without verdicts weighs, and the bounds that it leaves on the winner's share.
//!
//! Missing is not refuted. Such a trajectory borrows the mean reliability of the verified members
//! of its cluster, or if there are none, that of all verified trajectories. What is borrowed only
//! picks the winner: totals count verified members alone, and one of those is the representative.

use alloc::{vec, vec::Vec};
use core::cmp::Ordering;

use clr_types::{ABSENT, ClrConfig, Cluster, ReliabilityScore};

use crate::{
    audit::VoteResult,
    decide::{DecidedBy, Decision, tie_floor},
    equivalence::Equivalence,
    groups::{AnyGroups, Groups},
    labeller::NO_LABEL,
    scratch::{ClrScratch, Pool, Undecided},
};

// The full vote works in `f32`, and a cluster's sum takes at most ten additions in a row, each off
// by at most u = 2^-24 of its result.
/// How far two sums can drift apart by rounding: at least 20 u.
pub(crate) const SLACK_OF_SUMS: f64 = 2e-6;

/// A cluster that borrows the pool's mean ties exactly with a sole verified cluster of its size.
/// Moving that mean by this share towards a verdict of one half lets the verified cluster win if
/// its claims mostly hold, and lose if they mostly fail. It is far inside the margin of a tie.
const NUDGE: f64 = 1e-6;

/// The verified trajectories of a cluster, or of the whole pool.
#[derive(Clone, Copy)]
pub(crate) struct Lenders {
    pub(crate) total: f64,
    pub(crate) count: usize,
}

impl Lenders {
    fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.total / self.count as f64)
    }

    /// What the pool lends to a cluster that has no verdicts. A reliability is a weight times
    /// `scale`.
    pub(crate) fn mean_of_pool(self, scale: f64, config: &ClrConfig) -> Option<f64> {
        let mean = self.mean()?;
        let undecided = libm::pow(0.5, config.m as f64);
        Some(match (mean * scale).total_cmp(&undecided) {
            Ordering::Less => mean * (1.0 + NUDGE),
            Ordering::Equal => mean,
            Ordering::Greater => mean * (1.0 - NUDGE),
        })
    }
}

/// Clusters whose totals include what their members borrow.
struct Borrowing<'a, V> {
    groups: AnyGroups<'a>,
    is_verified: V,
    mean_of_pool: f64,
}

impl<V: Fn(usize) -> bool> Groups for Borrowing<'_, V> {
    fn count(&self) -> usize {
        self.groups.count()
    }

    fn total(&self, group: usize) -> f64 {
        let verified = self.members(group).filter(|&at| (self.is_verified)(at));
        let own = Lenders {
            total: self.groups.total(group),
            count: verified.count(),
        };
        let borrowers = (self.size(group) - own.count) as f64;
        own.total + borrowers * own.mean().unwrap_or(self.mean_of_pool)
    }

    fn size(&self, group: usize) -> usize {
        self.groups.size(group)
    }

    fn members(&self, group: usize) -> impl Iterator<Item = usize> {
        self.groups.members(group)
    }
}

/// What is known and not known of one cluster, or of all others together.
#[derive(Clone, Copy, Default)]
struct Side {
    /// The total of the verified members.
    total: f64,
    unverified: f64,
}

impl Side {
    /// Its share is least if its unverified members weigh 0 and those of its `rivals` 1, and most
    /// the other way round.
    fn share_bounds(self, rivals: Self) -> [f64; 2] {
        let share = |own: f64, whole: f64| if whole > 0.0 { own / whole } else { 0.0 };
        let best_total = self.total + self.unverified;
        [
            share(self.total, self.total + rivals.total + rivals.unverified),
            share(best_total, best_total + rivals.total),
        ]
    }
}

impl ClrScratch {
    /// Notes which of the `len` means from `offset` are verified, and makes the others 0.
    pub(crate) fn note_verified(&mut self, offset: usize, len: usize) {
        let means = &mut self.means[offset..][..len];
        self.verified.clear();
        self.verified
            .extend(means.iter().map(|&mean| mean != ABSENT));
        means
            .iter_mut()
            .for_each(|mean| *mean = if *mean == ABSENT { 0.0 } else { *mean });
    }

    /// Decides a pool in which those that are not verified have a mean of [`ABSENT`].
    #[inline(never)]
    pub(crate) fn decide_with_gaps<'t, T: 't>(
        &mut self,
        outcome_at: impl Fn(usize) -> &'t T,
        eq: &Equivalence<'_, T>,
        pool: Pool<'_, impl Fn(usize) -> usize>,
    ) -> Result<(), Undecided> {
        self.labeller.label(pool.len, outcome_at, eq);
        self.note_verified(pool.offset, pool.len);
        let mut voters = self.labeller.labels.iter().zip(&self.verified);
        if voters.any(|(&label, &is_verified)| label != NO_LABEL && is_verified) {
            self.decide_partly_verified(pool)
        } else {
            // Members are counted, and their share has no bounds.
            self.decide_labelled(pool)
        }
    }

    /// Decides a pool that the labeller has numbered, once it is [noted](Self::note_verified) which
    /// are verified. The winner's share is then the least that it could be.
    pub(crate) fn decide_partly_verified(
        &mut self,
        pool: Pool<'_, impl Fn(usize) -> usize>,
    ) -> Result<(), Undecided> {
        self.decide_labelled(Pool {
            length_at: &pool.length_at,
            offset: pool.offset,
            len: pool.len,
            config: pool.config,
        })?;
        let is_verified = |index: usize| self.verified[index];
        let mut decision = self
            .decision_with_borrowing(&pool, &is_verified)
            .ok_or(Undecided::NoAnswer)?;
        let [least, most] = self.share_bounds(&decision, is_verified);
        decision.share = least;
        self.decision = Some(decision);
        self.max_share = most;
        Ok(())
    }

    /// The last decision, made again with what the unverified borrow.
    fn decision_with_borrowing(
        &self,
        pool: &Pool<'_, impl Fn(usize) -> usize>,
        is_verified: &impl Fn(usize) -> bool,
    ) -> Option<Decision> {
        let on_verified = self.decision?;
        let labels = &self.labeller.labels;
        let voters = || (0..pool.len).filter(|&index| labels[index] != NO_LABEL);
        let groups = self.groups();
        let all = Lenders {
            total: (0..groups.count()).map(|group| groups.total(group)).sum(),
            count: voters().filter(|&index| is_verified(index)).count(),
        };
        if all.total == 0.0 || all.count == voters().count() {
            return Some(on_verified);
        }
        let borrowing = Borrowing {
            groups,
            is_verified,
            mean_of_pool: all.mean_of_pool(self.scale(), pool.config)?,
        };
        let decision = self
            .ballot(pool.config, &pool.length_at)
            .decide(&borrowing)?;
        if decision.index == on_verified.index {
            return Some(Decision {
                decided_by: decision.decided_by,
                is_tied: decision.is_tied,
                ..on_verified
            });
        }
        let total = borrowing.groups.total(labels[decision.index] as usize);
        Some(Decision {
            total,
            share: total / all.total,
            ..decision
        })
    }

    /// The bounds on the winner's share, wide enough to hold the full vote's after its rounding. The
    /// share in `decision` counts all the unverified as 0.
    fn share_bounds(&self, decision: &Decision, is_verified: impl Fn(usize) -> bool) -> [f64; 2] {
        let labels = &self.labeller.labels;
        let [mut own, mut rivals] = [Side::default(); 2];
        for (index, &label) in labels
            .iter()
            .enumerate()
            .filter(|&(_, &label)| label != NO_LABEL)
        {
            let side = if label == labels[decision.index] {
                &mut own
            } else {
                &mut rivals
            };
            side.total += f64::from(self.weights()[index]);
            side.unverified += f64::from(!is_verified(index));
        }
        own.total *= self.scale();
        rivals.total *= self.scale();
        let [least, most] = own.share_bounds(rivals);
        let least = match decision.decided_by {
            _ if rivals.unverified == 0.0 => decision.share,
            DecidedBy::Majority => 0.0,
            _ => least * (1.0 - SLACK_OF_SUMS),
        };
        let most = if own.unverified > 0.0 {
            most
        } else {
            decision.share
        };
        let is_exact = own.unverified + rivals.unverified == 0.0;
        [
            least,
            if is_exact {
                most
            } else {
                (most * (1.0 + SLACK_OF_SUMS)).min(1.0)
            },
        ]
    }
}

impl<T> VoteResult<T> {
    /// The reliability that each trajectory borrowed because it was not verified: the mean of the
    /// verified members of its cluster, or if there are none, of all verified trajectories.
    ///
    /// It is `None` for one that was verified or left out, and for all if none was verified.
    pub fn borrowed_reliabilities(&self) -> Vec<Option<ReliabilityScore>> {
        if let Some(supports) = self.supports() {
            return supports.iter().map(|support| support.borrowed).collect();
        }
        let is_verified =
            |member: &&usize| self.verdicts.get(**member).is_some_and(Option::is_some);
        let all = Lenders {
            total: self.per_trajectory_reliability.iter().sum(),
            count: self.verified(),
        };
        let mean_of_pool = all.mean_of_pool(1.0, &self.config);
        let mut borrowed = vec![None; self.verdicts.len()];
        for cluster in &self.all_clusters {
            let members = cluster.member_indices();
            let own = Lenders {
                total: cluster.total_reliability,
                count: members.iter().filter(is_verified).count(),
            };
            for &member in members.iter().filter(|member| !is_verified(member)) {
                if let Some(slot) = borrowed.get_mut(member) {
                    *slot = own.mean().or(mean_of_pool);
                }
            }
        }
        borrowed
    }

    /// The least and the most of all reliability that `cluster` could have if every trajectory were
    /// verified. Where members were counted and none borrows, both are its share of the members.
    /// After a vote by similarity, both are its share with what was borrowed.
    pub fn share_bounds(&self, cluster: &Cluster<T>) -> [f64; 2] {
        if let Some(own) = self.supports.get(cluster.representative_idx) {
            return [self.winner.share * self.against_winner(own); 2];
        }
        let [mut own, mut rivals] = [Side::default(); 2];
        for other in &self.all_clusters {
            let is_own = other.representative_idx == cluster.representative_idx;
            let side = if is_own { &mut own } else { &mut rivals };
            side.total += other.total_reliability;
            side.unverified += self.unverified_in(other) as f64;
        }
        let none_borrows = self.verified() == 0 || own.unverified + rivals.unverified == 0.0;
        if none_borrows && own.total + rivals.total == 0.0 {
            let answered = self.verdicts.len() - self.left_out;
            return [cluster.member_indices().len() as f64 / answered as f64; 2];
        }
        own.share_bounds(rivals)
    }

    /// The clusters that were as strong as the winner, and lost on length or order.
    pub fn tied_clusters(&self) -> Vec<&Cluster<T>> {
        let totals = self.totals_with_borrowed();
        let best = totals.iter().copied().fold(0.0, f64::max);
        let floor = tie_floor(best, self.config.tiebreak_eps, 1.0);
        let is_as_strong = |cluster: &Cluster<T>, total: f64| match (
            self.winner.decided_by,
            self.supports.get(cluster.representative_idx),
        ) {
            (DecidedBy::Reliability | DecidedBy::Parts, _) => false,
            (_, Some(own)) if own.similarity_to_winner == 1.0 => false,
            (DecidedBy::Majority, Some(own)) => self.against_winner(own) == 1.0,
            (DecidedBy::Majority, None) => cluster.member_indices().len() == self.winner.members,
            (DecidedBy::Brevity | DecidedBy::Order, _) => total >= floor,
        };
        let rivals = self.all_clusters.iter().zip(totals).skip(1);
        rivals
            .filter_map(|(cluster, total)| is_as_strong(cluster, total).then_some(cluster))
            .collect()
    }

    /// The total of each of `all_clusters` with what its members
    /// [borrowed](Self::borrowed_reliabilities). These are what the vote compared.
    pub fn totals_with_borrowed(&self) -> Vec<ReliabilityScore> {
        // A support holds what was borrowed already.
        let borrowed = if self.supports.is_empty() {
            self.borrowed_reliabilities()
        } else {
            Vec::new()
        };
        let total = |cluster: &Cluster<T>| {
            let members = cluster.member_indices().iter();
            cluster.total_reliability + members.filter_map(|&at| *borrowed.get(at)?).sum::<f64>()
        };
        self.all_clusters.iter().map(total).collect()
    }
}
