//! The answer that a problem gets, from which its outcome is written.

use clr_answers::{Body, merge_fields};
use clr_methods::{FittedChoice, Vote};
use clr_vote::{DecidedBy, Winner};
use serde::Serialize;

use crate::prepare::Prepared;

/// The answer that a problem gets, and the figures of its cluster.
pub(crate) struct Pick {
    /// The sample that has it, or else the one that won the vote.
    pub(crate) index: usize,
    /// The answer, if it was merged and no sample has it.
    pub(crate) merged: Option<String>,
    pub(crate) score: f64,
    pub(crate) shares: [f64; 2],
    pub(crate) votes: usize,
    pub(crate) decided_by: PickedBy,
    pub(crate) tied: bool,
}

impl Pick {
    pub(crate) fn of_winner(winner: Winner, tied: bool) -> Self {
        Self {
            index: winner.index,
            merged: None,
            score: winner.total_reliability,
            shares: [winner.share; 2],
            votes: winner.members,
            decided_by: PickedBy::Vote(winner.decided_by),
            tied,
        }
    }

    pub(crate) fn of_vote(vote: &Vote) -> Self {
        Self {
            shares: [vote.winner.share, vote.max_share()],
            ..Self::of_winner(vote.winner, !vote.tied_with().is_empty())
        }
    }

    fn of_cluster(vote: &Vote, place: usize, decided_by: PickedBy) -> Self {
        let cluster = &vote.all_clusters[place];
        Self {
            index: cluster.representative_idx,
            merged: None,
            score: cluster.total_reliability,
            shares: vote.share_bounds(cluster),
            votes: cluster.member_indices().len(),
            decided_by,
            tied: false,
        }
    }

    pub(crate) fn of_model(choice: &FittedChoice) -> Self {
        Self {
            index: choice.index(),
            ..Self::of_cluster(&choice.vote, choice.cluster, PickedBy::Model)
        }
    }

    /// `--merge-fields`: the answer that has each field's winner. `None` unless JSON or calls have won
    /// the `vote`, and another answer than the winner's comes of them.
    pub(crate) fn of_merging(prepared: &Prepared, vote: &Vote) -> Option<Self> {
        let parts = |index: usize| prepared.pool.samples()[index].parts.as_deref();
        let own =
            parts(vote.winner.index).filter(|own| matches!(own.body, Body::Json | Body::Calls))?;
        let speakers = vote
            .all_clusters
            .iter()
            .map(|cluster| cluster.representative_idx);
        let is_alike = |index| {
            parts(index).is_some_and(|other| {
                own.does_the_same_as(other) && own.is_broken == other.is_broken
            })
        };
        let alike = speakers
            .clone()
            .zip(vote.weights())
            .filter(|&(index, _)| is_alike(index));
        // The winner is the first answer, so a tie goes its way.
        let merged = merge_fields(
            alike.filter_map(|(index, &weight)| Some((prepared.answer(index)?, weight))),
        )?;

        let answers = speakers.map(|index| prepared.answer(index).unwrap_or_default());
        let clusters = prepared
            .rules()
            .answers()
            .cluster([&*merged].into_iter().chain(answers));
        let decided_by = PickedBy::Vote(DecidedBy::Parts);
        match clusters[1..]
            .iter()
            .position(|&cluster| cluster == clusters[0])
        {
            Some(0) => None,
            Some(place) => Some(Self::of_cluster(vote, place, decided_by)),
            None => Some(Self {
                index: vote.winner.index,
                merged: Some(merged),
                score: 0.0,
                shares: [0.0; 2],
                votes: 0,
                decided_by,
                tied: false,
            }),
        }
    }
}

/// What picked an answer. It displays as JSON spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum PickedBy {
    /// A fitted model.
    Model,
    /// The vote, by this one of its rules.
    #[serde(untagged)]
    #[strum(transparent)]
    Vote(DecidedBy),
}
