//! Decides a vote, once: from the core's totals for each cluster to the sample that wins.

use std::ops::Deref;

use clr_vote::{ClrConfig, DecidedBy, VoteResult};

use crate::{
    ballot::Ballot,
    parts::{self, Answer, KnownOverlaps, Ruling, Step, first_of},
    ties::{goes_by_length, representative},
};

/// A finished vote, which can only be read. It dereferences to its clusters and its winner.
#[derive(Clone, Debug, PartialEq)]
pub struct Vote {
    result: VoteResult<u32>,
    weights: Vec<f64>,
    removed_by: Vec<Option<Step>>,
    tied_with: Vec<usize>,
}

impl Deref for Vote {
    type Target = VoteResult<u32>;

    fn deref(&self) -> &Self::Target {
        &self.result
    }
}

/// Whether a vote goes on to the parts of answers that have any.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Clusters,
    Parts,
}

/// The member that speaks for a cluster. `members` has each one's place, reliability and whether that is
/// its own, and `strongest` is the same for one that the core found to be as reliable as any.
pub(crate) fn speaker<'a>(
    members: impl Iterator<Item = (usize, f64, bool)> + Clone,
    strongest: (usize, f64, bool),
    config: &ClrConfig,
    ballot_at: impl Fn(usize) -> &'a Ballot,
) -> usize {
    let peers = members.filter(|member| member.2 == strongest.2);
    let best = peers.clone().map(|member| member.1).fold(0.0, f64::max);
    let floor = (best * (1.0 - f64::from(config.tiebreak_eps))).min(strongest.1);
    let peers = peers.filter(|member| member.1 >= floor);
    representative(peers.map(|(place, ..)| (place, ballot_at(place)))).unwrap_or(strongest.0)
}

fn choose_speakers<'a>(tally: &mut VoteResult<u32>, ballot_at: &impl Fn(usize) -> &'a Ballot) {
    let verified: Vec<bool> = tally
        .per_trajectory_verdicts()
        .map(|own| own.is_some())
        .collect();
    let member = |place: usize| {
        (
            place,
            tally.per_trajectory_reliability[place],
            verified[place],
        )
    };
    for cluster in &mut tally.all_clusters {
        let members = cluster.member_indices().iter().map(|&place| member(place));
        cluster.representative_idx = speaker(
            members,
            member(cluster.representative_idx),
            &tally.config,
            ballot_at,
        );
    }
    let (index, reliability, _) = member(tally.all_clusters[0].representative_idx);
    (tally.winner.index, tally.winner.reliability) = (index, reliability);
}

/// The ruling on answers that are simply the same or not. The core has made it already, unless it went
/// by a length that does not count.
fn by_totals(tally: &VoteResult<u32>, answers: &[Answer<'_>]) -> Ruling {
    let rivals = tally.tied_clusters();
    let mut rivals = rivals.iter().map(|rival| rival.outcome).peekable();
    let is_tied = |&place: &usize| {
        place == 0
            || rivals
                .next_if_eq(&tally.all_clusters[place].outcome)
                .is_some()
    };
    let mut tied: Vec<usize> = (0..answers.len()).filter(is_tied).collect();
    let (mut winner, mut decided_by) = (0, tally.winner.decided_by);
    let members = tied.iter().map(|&place| answers[place].ballot);
    if tied.len() > 1 && !goes_by_length(members) {
        // Totals tie within a margin, and the last digits are still more than nothing.
        let merit = |place: usize| {
            (
                answers[place].weight as f32,
                tally.all_clusters[place].member_indices().len(),
            )
        };
        let best = tied
            .iter()
            .map(|&place| merit(place))
            .fold((0.0, 0), |best, own| if own > best { own } else { best });
        let strongest = tied.iter().copied().filter(|&place| merit(place) == best);
        (winner, _) = first_of(strongest, answers);
        if decided_by != DecidedBy::Majority {
            decided_by = DecidedBy::Order;
        }
    }
    tied.retain(|&place| place != winner);
    Ruling {
        winner,
        decided_by,
        tied_with: tied,
        removed_by: Vec::new(),
    }
}

impl Vote {
    /// Finishes the core's `tally`, whose trajectories are `ballot_at(0..)`. Their overlaps may be `known_at`
    /// the same places.
    pub(crate) fn decide<'a>(
        mut tally: VoteResult<u32>,
        ballot_at: impl Fn(usize) -> &'a Ballot,
        known_at: impl Fn(usize) -> Option<KnownOverlaps<'a>>,
        depth: Depth,
    ) -> Self {
        choose_speakers(&mut tally, &ballot_at);
        let mut weights = tally.totals_with_borrowed();
        let counts_members = weights.iter().all(|&weight| weight == 0.0);
        let clusters = tally.all_clusters.iter().zip(&mut weights);
        let answers: Vec<Answer<'_>> = clusters
            .map(|(cluster, weight)| {
                let members = cluster.member_indices();
                if counts_members {
                    *weight = members.len() as f64;
                }
                let ballot = ballot_at(cluster.representative_idx);
                let mut run = members.iter().map(|&member| ballot_at(member));
                Answer {
                    ballot,
                    first: members[0],
                    members: members.len(),
                    weight: *weight,
                    outputs: (ballot.outputs.as_deref())
                        .or_else(|| run.find_map(|own| own.outputs.as_deref())),
                    known: known_at(cluster.representative_idx),
                }
            })
            .collect();
        let has_parts =
            depth == Depth::Parts && answers.iter().any(|own| own.ballot.parts.is_some());
        let Ruling {
            winner,
            decided_by,
            tied_with,
            mut removed_by,
        } = match has_parts {
            true => parts::rule(&answers, tally.winner.decided_by, &tally.config),
            false => by_totals(&tally, &answers),
        };
        let tied_with = (tied_with.iter())
            .map(|&place| tally.all_clusters[place].representative_idx)
            .collect();
        weights[..=winner].rotate_right(1);
        if has_parts {
            removed_by[..=winner].rotate_right(1);
        }
        tally.winner.decided_by = decided_by;
        Self {
            result: if winner == 0 {
                tally
            } else {
                tally.with_winner(winner, decided_by)
            },
            weights,
            removed_by,
            tied_with,
        }
    }

    /// For each cluster, its reliability with what was borrowed. Where nothing is reliable, it is its size.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// For each cluster, the step that took it out of a vote on parts. It is empty after any other vote.
    pub fn removed_by(&self) -> &[Option<Step>] {
        &self.removed_by
    }

    /// The representatives of the answers that were as strong as the winner.
    pub fn tied_with(&self) -> &[usize] {
        &self.tied_with
    }
}
