//! Copies a finished vote out of the scratch.

use alloc::{vec, vec::Vec};

use clr_types::{ClrConfig, Cluster, DirectionsId, ReliabilityScore, Result};

use super::{Seen, Support, VoteResult};
use crate::{
    decide::{Ballot, DecidedBy, Winner},
    elect::{Either, LikenessRule},
    groups::{AnyGroups, Groups},
    likeness::Likeness,
    pool::Pool,
    scratch::ClrScratch,
    similarity::Similarity,
};

/// The vote that `scratch` holds.
#[inline(always)]
pub(crate) fn record<T: Clone>(
    pool: impl Pool<T>,
    seen: Seen,
    directions: Option<DirectionsId>,
    config: &ClrConfig,
    likeness: &Likeness<'_, T, impl LikenessRule<T>>,
    scratch: &ClrScratch,
) -> Result<VoteResult<T>> {
    let Either::Similarity(similarity) = LikenessRule::either(likeness) else {
        return record_clusters(pool, seen, directions, config, scratch);
    };
    let winner = scratch.winner()?;
    let supports = supports(pool, &winner, similarity, config, scratch);
    let mut voters: Vec<usize> = (0..pool.len())
        .filter(|&at| scratch.supports.votes(at))
        .collect();
    voters.sort_by(|&a, &b| supports[b].count.total_cmp(&supports[a].count));
    let alone = |at: usize| Cluster::new(pool.outcome(at).clone(), supports[at].total, at, [at]);
    let clusters = voters.into_iter().map(alone).collect();
    Ok(VoteResult {
        supports,
        ..result(winner, clusters, seen, directions, config, scratch)
    })
}

/// The vote by clusters that `scratch` holds.
#[inline(always)]
pub(crate) fn record_clusters<T: Clone>(
    pool: impl Pool<T>,
    seen: Seen,
    directions: Option<DirectionsId>,
    config: &ClrConfig,
    scratch: &ClrScratch,
) -> Result<VoteResult<T>> {
    let winner = scratch.winner()?;
    let ballot = Ballot::new(pool, &scratch.weights, config);
    let scale = scratch.weights.scale;
    let clusters = match scratch.groups() {
        AnyGroups::Masks(masks) => {
            let of_mask =
                |group| cluster(&ballot, masks.total(group) * scale, || masks.members(group));
            (0..masks.count()).map(of_mask).collect()
        }
        AnyGroups::Lists(lists) => {
            // A list is slow to walk, so that is done once.
            let mut members = Vec::with_capacity(pool.len());
            let of_list = |group| {
                members.clear();
                members.extend(lists.members(group));
                cluster(&ballot, lists.total(group) * scale, || {
                    members.iter().copied()
                })
            };
            (0..lists.count()).map(of_list).collect()
        }
    };
    Ok(result(winner, clusters, seen, directions, config, scratch))
}

#[inline(always)]
fn cluster<T: Clone, I: Iterator<Item = usize>>(
    ballot: &Ballot<'_, T, impl Pool<T>>,
    total: ReliabilityScore,
    members: impl Fn() -> I,
) -> Cluster<T> {
    let index = ballot.representative(&members);
    Cluster::new(ballot.pool.outcome(index).clone(), total, index, members())
}

fn supports<T>(
    pool: impl Pool<T>,
    winner: &Winner,
    similarity: &Similarity<'_, T>,
    config: &ClrConfig,
    scratch: &ClrScratch,
) -> Vec<Support> {
    let ClrScratch {
        weights, supports, ..
    } = scratch;
    let scale = weights.scale * supports.top;
    let lends = winner.decided_by != DecidedBy::Majority && !config.requires_claims();
    let mut all = vec![Support::default(); pool.len()];
    for index in (0..pool.len()).filter(|&index| supports.votes(index)) {
        let [total, count] = supports.received[index];
        all[index] = Support {
            total: total * scale,
            count,
            similarity_to_winner: similarity.between(pool, winner.index, index),
            borrowed: (lends && !weights.verified[index])
                .then(|| f64::from(supports.given[index][0]) * scale),
        };
    }
    all
}

#[inline(always)]
fn result<T>(
    winner: Winner,
    mut all_clusters: Vec<Cluster<T>>,
    seen: Seen,
    directions: Option<DirectionsId>,
    config: &ClrConfig,
    scratch: &ClrScratch,
) -> VoteResult<T> {
    let size = |cluster: &Cluster<T>| cluster.member_indices().len();
    let has_won = |cluster: &Cluster<T>| cluster.representative_idx == winner.index;
    all_clusters.sort_by(|a, b| {
        let by_winning = has_won(b).cmp(&has_won(a));
        let by_total = b.total_reliability.total_cmp(&a.total_reliability);
        by_winning.then(by_total).then(size(b).cmp(&size(a)))
    });
    VoteResult {
        winner,
        per_trajectory_reliability: scratch.weights.reliabilities().collect(),
        left_out: seen.len() - all_clusters.iter().map(size).sum::<usize>(),
        all_clusters,
        directions,
        config: *config,
        seen,
        max_share: (scratch.max_share > winner.share).then_some(scratch.max_share),
        supports: Vec::new(),
    }
}
