//! What an audit can say of the trajectories that were not verified.

use alloc::{vec, vec::Vec};

use clr_types::{Cluster, ReliabilityScore};

use super::VoteResult;
use crate::{
    decide::{DecidedBy, tie_floor},
    loan::{Lenders, Loan},
    unverified::Side,
};

impl<T> VoteResult<T> {
    /// The reliability that each trajectory borrowed because it was not verified: the mean of the
    /// verified members of its cluster, or if there are none, of all verified trajectories.
    ///
    /// It is `None` for one that was verified or left out, and for all if none was verified or
    /// claims are required.
    pub fn borrowed_reliabilities(&self) -> Vec<Option<ReliabilityScore>> {
        if let Some(supports) = self.supports() {
            return supports.iter().map(|support| support.borrowed).collect();
        }
        let is_verified = |member: &&usize| self.seen.verdicts(**member).is_some();
        let all = Lenders {
            total: self.per_trajectory_reliability.iter().sum(),
            count: self.verified() as f64,
        };
        let loan = Loan::from(all, 1.0, &self.config);
        let mut borrowed = vec![None; self.seen.len()];
        for cluster in &self.all_clusters {
            let members = cluster.member_indices();
            let own = Lenders {
                total: cluster.total_reliability,
                count: members.iter().filter(is_verified).count() as f64,
            };
            for &member in members.iter().filter(|member| !is_verified(member)) {
                if let Some(slot) = borrowed.get_mut(member) {
                    *slot = loan.map(|loan| loan.beside(own));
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
            let answered = self.seen.len() - self.left_out;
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
