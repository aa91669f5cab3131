//! One problem's answer and its audit trail, as every front end reports them.

use std::fmt::Write;

use clr_vote::{DecidedBy, VoteResult, Winner};
use serde::{Deserialize, Serialize};

use crate::{buying::StoppedBy, prepare::Prepared};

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
    /// How many samples give the answer; 0 on abstaining.
    #[serde(default)]
    pub votes: usize,
    /// How many samples have an answer.
    #[serde(default)]
    pub answered: usize,
    /// Whether another cluster was as strong, so that length or order decided.
    #[serde(default)]
    pub tied: bool,
    /// With a model, the probability that the best cluster is right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// In a lazy vote, how many samples were verified.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<usize>,
    /// With a strategy, the places of the samples that it looked at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used: Option<Vec<usize>>,
    /// With a strategy, what those samples and their signals cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Where samples were bought, why no more were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<StoppedBy>,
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
    /// Where answers are JSON objects, how far they agree on each field.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<AuditedField>,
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

/// One field of answers that are JSON objects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditedField {
    /// Such as `address.city`.
    pub path: String,
    /// Its most common value, as JSON.
    pub value: String,
    /// How many answers have that value.
    pub agree: usize,
    /// How many answers have the field.
    pub present: usize,
}

/// One sample in an audit trail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditedTrajectory {
    /// Its answer as written.
    pub answer: Option<String>,
    /// The rule that found the answer, if that was sought in a reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found_by: Option<String>,
    /// Why its reply gave no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out_because: Option<String>,
    /// The model or prompt that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generator: Option<String>,
    /// What was measured of it besides its verdicts.
    #[serde(default, skip_serializing_if = "clr_record::Signals::is_empty")]
    pub signals: clr_record::Signals,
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
            answered: prepared.pool.answered(),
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
            votes: winner.members,
            tied: is_tied(prepared, &winner),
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

fn is_tied(prepared: &Prepared, winner: &Winner) -> bool {
    if winner.decided_by != DecidedBy::Majority {
        return winner.decided_by != DecidedBy::Reliability;
    }
    let mut clusters: Vec<u32> = prepared
        .pool
        .samples()
        .iter()
        .filter_map(|ballot| ballot.cluster)
        .collect();
    clusters.sort_unstable();
    clusters
        .chunk_by(u32::eq)
        .filter(|members| members.len() == winner.members)
        .count()
        > 1
}

impl Audit {
    pub(crate) fn of(prepared: &Prepared, vote: Option<VoteResult<u32>>) -> Self {
        let unverified =
            |(sample, ballot): (&clr_record::Sample, &crate::Ballot)| AuditedTrajectory {
                generator: ballot.generator.clone(),
                signals: ballot.signals.clone(),
                answer: sample.answer.clone(),
                found_by: sample.answer.as_ref().and(sample.remark).map(String::from),
                left_out_because: why_left_out(sample).map(String::from),
                reliability: None,
                verdicts: Vec::new(),
                assumed: Vec::new(),
            };
        let mut trajectories: Vec<_> = prepared
            .problem
            .samples
            .iter()
            .zip(prepared.pool.samples())
            .map(unverified)
            .collect();
        let Some(vote) = vote else {
            return Self {
                text: format!("no trajectory has an answer{}", search_lines(&trajectories)),
                trajectories,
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
        text += &search_lines(&trajectories);
        let fields = audited_fields(prepared);
        for AuditedField {
            path,
            value,
            agree,
            present,
        } in &fields
        {
            text += &format!("\nfield {path:?}: {agree} of {present} say {value:?}");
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
            fields,
            text,
        }
    }
}

impl Audit {
    /// Puts a model's choice first, and adds what the model went by.
    pub(crate) fn add_choice(&mut self, prepared: &Prepared, cluster: usize, model: &crate::Model) {
        let ballots = prepared.pool.samples();
        for (index, (shown, ballot)) in self.trajectories.iter_mut().zip(ballots).enumerate() {
            if ballot.verdicts.is_none() && !shown.verdicts.is_empty() {
                shown.assumed = (0..shown.verdicts.len()).collect();
                self.text += &format!(
                    "\ntrajectory {index} was not verified: its verdicts are borrowed or assumed"
                );
            }
            if model.parameters().is_some() {
                self.text.extend(
                    ballot
                        .generator
                        .iter()
                        .map(|name| format!("\ntrajectory {index} generator: {name:?}")),
                );
                for (name, signal) in ballot.signals.iter() {
                    self.text += &format!(
                        "\ntrajectory {index} signal {name:?}: {:?}",
                        signal.values()
                    );
                }
            }
        }
        self.clusters[..=cluster].rotate_right(1);
        self.text += &format!("\nmodel choice: {:?}", self.clusters[0].answer);
    }
}

fn why_left_out(sample: &clr_record::Sample) -> Option<&'static str> {
    match (&sample.answer, sample.remark) {
        (Some(_), _) => None,
        (None, _) if sample.failed => Some("its request failed"),
        (None, remark) => remark,
    }
}

/// They follow the vote's own trail, each after a line break.
fn search_lines(trajectories: &[AuditedTrajectory]) -> String {
    let line =
        |(index, own): (usize, &AuditedTrajectory)| match (&own.found_by, &own.left_out_because) {
            (Some(rule), _) => format!("\ntrajectory {index} found by: {rule}"),
            (_, Some(reason)) => format!("\ntrajectory {index} left out because: {reason}"),
            _ => String::new(),
        };
    trajectories.iter().enumerate().map(line).collect()
}

fn audited_fields(prepared: &Prepared) -> Vec<AuditedField> {
    let Some(rules) = &prepared.field_rules else {
        return Vec::new();
    };
    let answers = prepared
        .problem
        .samples
        .iter()
        .filter_map(|sample| sample.answer.as_deref());
    let audited = |field: clr_answers::FieldAgreement| AuditedField {
        path: field.path,
        value: field.value,
        agree: field.agree,
        present: field.present,
    };
    rules.agreement(answers).into_iter().map(audited).collect()
}
