//! One problem's vote, as the command line and Python report it.

use clr_eval::{FittedModel, Method};
use clr_vote::{ClrConfig, Error, ErrorKind, Result, VoteResult, Winner};
use serde::{Deserialize, Serialize};

use crate::Prepared;

/// How to vote. Start from `default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Voter {
    /// The settings. Any number of claims is accepted, whatever `claim_count` says.
    pub config: ClrConfig,
    /// The rule. It is not used when there is a model.
    pub method: Method,
    /// Picks the cluster and gives a confidence.
    pub model: Option<FittedModel>,
    /// With a model, abstain below this confidence.
    pub min_confidence: f64,
    /// Keep the audit trail.
    pub audit: bool,
}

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
    /// Its share of all totals, or of all answers when members were counted.
    pub share: f64,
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
}

impl Voter {
    /// Votes on one problem.
    pub fn vote(&self, prepared: &Prepared) -> Result<Outcome> {
        if !(0.0..=1.0).contains(&self.min_confidence) {
            return Err(Error::new(
                ErrorKind::Config,
                "min_confidence must be from 0 to 1",
            ));
        }
        if self.model.is_none() && self.method.is_fixed() && !self.audit {
            return Ok(bare_outcome(
                prepared,
                self.method.winner(&prepared.pool, &self.config)?,
            ));
        }
        let Some(model) = &self.model else {
            return Ok(self.report(prepared, self.method.vote(&prepared.pool, &self.config)?));
        };
        let Some(choice) = model.vote(&prepared.pool)? else {
            return Ok(self.report(prepared, None));
        };
        let index = choice.index();
        let clusters = &choice.vote.all_clusters;
        let chosen = &clusters[choice.cluster];
        let total: f64 = clusters
            .iter()
            .map(|cluster| cluster.total_reliability)
            .sum();
        let score = chosen.total_reliability;
        let share = if total > 0.0 {
            score / total
        } else {
            chosen.member_indices().len() as f64 / prepared.pool.answered() as f64
        };
        let mut outcome = Outcome {
            score,
            share,
            confidence: Some(choice.confidence),
            ..self.report(prepared, Some(choice.vote))
        };
        if let Some(audit) = &mut outcome.audit {
            audit.clusters[..=choice.cluster].rotate_right(1);
            audit.text += &format!(
                "\nmodel choice: {:?}\nmodel confidence: {:.6}",
                audit.clusters[0].answer, choice.confidence
            );
        }
        outcome.index = Some(index).filter(|_| choice.confidence >= self.min_confidence);
        outcome.answer = outcome
            .index
            .and_then(|index| prepared.answer(index))
            .map(String::from);
        outcome.decided_by = outcome.index.map(|_| "model".into());
        Ok(outcome)
    }

    /// The outcome of a `vote` on `prepared` that the caller ran, such as a lazy one. `None` is abstaining.
    pub fn report(&self, prepared: &Prepared, vote: Option<VoteResult<u32>>) -> Outcome {
        let winner = vote.as_ref().map(|vote| vote.winner);
        let is_lazy = self.model.is_none() && !self.method.is_fixed();
        Outcome {
            confidence: self.model.as_ref().map(|_| 0.0),
            verified: is_lazy.then(|| vote.as_ref().map_or(0, VoteResult::verified)),
            audit: self.audit.then(|| audit(prepared, vote)),
            ..bare_outcome(prepared, winner)
        }
    }
}

fn bare_outcome(prepared: &Prepared, winner: Option<Winner>) -> Outcome {
    Outcome {
        id: prepared.problem.id.clone(),
        answer: winner
            .and_then(|winner| prepared.answer(winner.index))
            .map(String::from),
        index: winner.map(|winner| winner.index),
        score: winner.map_or(0.0, |winner| winner.total_reliability),
        share: winner.map_or(0.0, |winner| winner.share),
        decided_by: winner.map(|winner| winner.decided_by.to_string()),
        left_out: prepared.pool.samples().len() - prepared.pool.answered(),
        ..Outcome::default()
    }
}

fn audit(prepared: &Prepared, vote: Option<VoteResult<u32>>) -> Audit {
    let unverified = |sample: &clr_io::Sample| AuditedTrajectory {
        answer: sample.answer.clone(),
        reliability: None,
        verdicts: Vec::new(),
    };
    let mut trajectories: Vec<_> = prepared.problem.samples.iter().map(unverified).collect();
    let Some(vote) = vote else {
        return Audit {
            trajectories,
            text: "no trajectory has an answer".into(),
            ..Audit::default()
        };
    };
    let mut vote = vote.map_outcomes(|cluster| {
        prepared
            .answer(cluster.representative_idx)
            .unwrap_or_default()
    });
    vote.directions = prepared.directions;
    let seen = vote
        .per_trajectory_verdicts()
        .zip(&vote.per_trajectory_reliability)
        .zip(prepared.pool.samples());
    for (trajectory, ((used, &reliability), sample)) in trajectories.iter_mut().zip(seen) {
        if let Some(used) = used {
            trajectory.reliability = Some(reliability);
            trajectory.verdicts = sample.verdicts.as_deref().unwrap_or(used).to_vec();
        }
    }
    let clusters = vote.all_clusters.iter().map(|cluster| AuditedCluster {
        answer: cluster.outcome.into(),
        score: cluster.total_reliability,
        max_score: vote.upper_bound(cluster),
        members: cluster.member_indices().to_vec(),
    });
    Audit {
        clusters: clusters.collect(),
        trajectories,
        directions: vote.directions.map(|id| id.to_string()),
        text: vote.to_string(),
    }
}
