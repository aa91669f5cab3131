//! One problem's answer and its audit trail, as every front end reports them.

use std::fmt::Write;

use clr_vote::{VoteResult, Winner};
use serde::{Deserialize, Serialize};

use crate::prepare::Prepared;

/// The answer to one problem. Serde gives a line of `clr vote --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The problem's id.
    pub id: String,
    /// The representative's answer, as written; `None` on abstaining.
    pub answer: Option<String>,
    /// The representative's place in the pool; `None` on abstaining.
    pub index: Option<usize>,
    /// The best cluster's total. In a lazy vote, a lower bound.
    pub score: f64,
    /// Its share of all totals, or of all answers when members were counted. Where some samples
    /// were not verified, the least that it could be if all were.
    pub share: f64,
    /// The most that `share` could be if all samples were verified.
    #[serde(default)]
    pub max_share: f64,
    /// `reliability`, `brevity`, `order`, `majority` or `model`; `None` on abstaining.
    pub decided_by: Option<String>,
    /// How many samples had no answer.
    pub left_out: usize,
    /// With a model, the probability that the best cluster is right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// In a lazy vote, how many samples were verified.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<usize>,
    /// The audit trail, if it was asked for.
    #[serde(flatten)]
    pub audit: Option<Audit>,
}

/// Everything behind an [`Outcome`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Audit {
    /// The best cluster, then the others by falling score.
    pub clusters: Vec<AuditedCluster>,
    /// Every sample.
    pub trajectories: Vec<AuditedTrajectory>,
    /// The version and hash of the directions behind the verdicts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directions: Option<String>,
    /// All of it as text, one fact a line.
    #[serde(skip)]
    pub text: String,
}

/// The samples that share an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditedCluster {
    /// The representative's answer.
    pub answer: String,
    /// The total of the members that were verified.
    pub score: f64,
    /// The most that it could be if all were.
    pub max_score: f64,
    /// The members' places in the pool.
    pub members: Vec<usize>,
}

/// One sample in an audit trail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditedTrajectory {
    /// Its answer as written.
    pub answer: Option<String>,
    /// Its weight in the vote; `None` where it was not verified.
    pub reliability: Option<f64>,
    /// Its verdicts; none where it was not verified.
    pub verdicts: Vec<f32>,
    /// The places in `verdicts` of those that nobody measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<usize>,
}

impl Outcome {
    /// Without a `winner`, it abstains.
    pub(crate) fn of(prepared: &Prepared, winner: Option<Winner>) -> Self {
        let abstaining = Self {
            id: prepared.problem.id.clone(),
            left_out: prepared.pool.samples().len() - prepared.pool.answered(),
            ..Self::default()
        };
        let Some(winner) = winner else {
            return abstaining;
        };
        Self {
            answer: prepared.answer(winner.index).map(String::from),
            index: Some(winner.index),
            score: winner.total_reliability,
            share: winner.share,
            max_share: winner.share,
            decided_by: Some(winner.decided_by.to_string()),
            ..abstaining
        }
    }

    pub(crate) fn of_vote(prepared: &Prepared, vote: Option<&VoteResult<u32>>) -> Self {
        Self {
            max_share: vote.map_or(0.0, VoteResult::max_share),
            ..Self::of(prepared, vote.map(|vote| vote.winner))
        }
    }
}

impl Audit {
    pub(crate) fn of(prepared: &Prepared, vote: Option<VoteResult<u32>>) -> Self {
        let unverified = |sample: &clr_record::Sample| AuditedTrajectory {
            answer: sample.answer.clone(),
            reliability: None,
            verdicts: Vec::new(),
            assumed: Vec::new(),
        };
        let mut trajectories: Vec<_> = prepared.problem.samples.iter().map(unverified).collect();
        let Some(vote) = vote else {
            return Self {
                trajectories,
                text: "no trajectory has an answer".into(),
                ..Self::default()
            };
        };
        let mut vote = vote.map_outcomes(|cluster| {
            prepared
                .answer(cluster.representative_idx)
                .unwrap_or_default()
        });
        vote.directions = prepared.directions;

        let mut text = vote.to_string();
        for (index, used) in vote.per_trajectory_verdicts().enumerate() {
            let Some(used) = used else { continue };
            // Some methods vote on a summary, and the reader wants to see what it sums up.
            let verdicts = prepared.pool.samples()[index]
                .verdicts
                .as_deref()
                .unwrap_or(used);
            let assumed = &prepared.problem.samples[index].assumed;
            trajectories[index].reliability = Some(vote.per_trajectory_reliability[index]);
            trajectories[index].verdicts = verdicts.to_vec();
            trajectories[index].assumed = assumed.clone();
            if !assumed.is_empty() {
                // Writing to a string cannot fail.
                let _ = write!(
                    text,
                    "\ntrajectory {index} assumed, not measured: claims {assumed:?}"
                );
            }
        }
        let clusters = vote.all_clusters.iter().map(|cluster| AuditedCluster {
            answer: cluster.outcome.into(),
            score: cluster.total_reliability,
            max_score: vote.upper_bound(cluster),
            members: cluster.member_indices().to_vec(),
        });
        Self {
            clusters: clusters.collect(),
            trajectories,
            directions: vote.directions.map(|id| id.to_string()),
            text,
        }
    }
}
