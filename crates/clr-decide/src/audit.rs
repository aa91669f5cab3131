//! The audit trail of one problem: the vote's own, and all that went into it.

use std::{
    collections::BTreeMap,
    fmt::{Display, Write},
};

use clr_answers::{Basis, Body, NoAnswer};
use clr_methods::{FieldTally, FittedChoice, FittedModel, Method, Step, Vote, field_tallies};
use clr_vote::VoteResult;
use serde::Serialize;

use crate::{
    fields::MOST_FIELDS,
    grounds::{Grounds, reasons},
    prepare::Prepared,
};

/// Everything behind an [`Outcome`](crate::Outcome).
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The best cluster, then the others by falling score.
    pub clusters: Vec<AuditedCluster>,
    /// Every sample.
    pub trajectories: Vec<AuditedTrajectory>,
    /// The version and hash of the directions behind the verdicts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directions: Option<String>,
    /// Where answers have fields, the tally of each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub field_tallies: Vec<AuditedField>,
    /// Under a model, what each kind of evidence adds to the log odds of its answer against the next.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reasons: BTreeMap<String, f64>,
    /// All of it as text, one fact a line.
    #[serde(skip)]
    pub text: String,
}

/// The samples that share an answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
    /// Under a model, what speaks for it.
    #[serde(flatten)]
    pub grounds: Option<Grounds>,
}

/// One field of JSON answers, or of the arguments of a tool.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AuditedField {
    /// Such as `address.city`.
    pub path: String,
    /// The value with the most reliability behind it, as JSON.
    pub value: String,
    /// That reliability. Where nothing is reliable, it is the number of answers.
    pub score: f64,
    /// How many answers have that value.
    pub agree: usize,
    /// How many answers have the field.
    pub present: usize,
    /// The other values, each with its reliability, the best supported first.
    pub rivals: Vec<(String, f64)>,
}

/// One sample in an audit trail.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
    /// In a vote on parts, the step that took it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_by: Option<String>,
    /// The model or prompt that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generator: Option<String>,
    /// What was measured of it besides its verdicts.
    #[serde(skip_serializing_if = "clr_record::Signals::is_empty")]
    pub signals: clr_record::Signals,
    /// Its weight in the vote; `None` where it was not verified.
    pub reliability: Option<f64>,
    /// Its verdicts; none where it was not verified.
    pub verdicts: Vec<f32>,
    /// The reliability that it borrowed, where it was not verified and others were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrowed: Option<f64>,
    /// The places of the claims whose check gave no verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<usize>,
}

impl Audit {
    pub(crate) fn of(prepared: &Prepared, vote: Option<&Vote>, method: Method) -> Self {
        let unverified =
            |(sample, ballot): (&clr_record::Sample, &crate::Ballot)| AuditedTrajectory {
                generator: ballot.generator.clone(),
                signals: ballot.signals.clone(),
                answer: sample.answer.clone(),
                found_by: match sample.reading.basis {
                    Basis::Found(rule) => Some(rule.to_string()),
                    _ => None,
                },
                left_out_because: why_left_out(sample).map(|why| why.to_string()),
                removed_by: None,
                reliability: None,
                verdicts: Vec::new(),
                borrowed: None,
                unchecked: sample.unchecked.clone(),
            };
        let mut trajectories: Vec<_> = prepared
            .problem
            .samples
            .iter()
            .zip(prepared.pool.samples())
            .map(unverified)
            .collect();
        let Some(decided) = vote else {
            return Self {
                text: format!("no trajectory has an answer{}", search_lines(&trajectories)),
                trajectories,
                ..Self::default()
            };
        };
        let mut vote = VoteResult::clone(decided).map_outcomes(|cluster| {
            prepared
                .answer(cluster.representative_idx)
                .unwrap_or_default()
        });
        vote.directions = prepared.directions;

        let mut text = vote.to_string();
        add_weights(&mut trajectories, prepared, &vote);
        text += &gap_lines(&trajectories, &vote);
        text += &search_lines(&trajectories);
        let field_tallies = audited_fields(prepared, decided);
        text.extend(field_tallies.iter().map(field_line));
        if method.votes_on_parts() {
            text += &add_removals(&mut trajectories, prepared, decided);
        }
        let clusters = vote.all_clusters.iter().map(|cluster| AuditedCluster {
            answer: cluster.outcome.into(),
            score: cluster.total_reliability,
            max_score: vote.upper_bound(cluster),
            members: cluster.member_indices().to_vec(),
            grounds: None,
        });
        Self {
            clusters: clusters.collect(),
            trajectories,
            directions: vote.directions.map(|id| id.to_string()),
            field_tallies,
            reasons: BTreeMap::new(),
            text,
        }
    }

    /// That of the plain vote, with the model's choice first and what the model went by.
    pub(crate) fn of_model(
        prepared: &Prepared,
        choice: Option<&FittedChoice>,
        model: &FittedModel,
    ) -> Self {
        let mut audit = Self::of(prepared, choice.map(|choice| &choice.vote), Method::Fitted);
        if let Some(choice) = choice {
            audit.add_choice(prepared, choice.cluster, model);
        }
        audit
    }

    pub(crate) fn add_line(&mut self, line: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.text, "\n{line}");
    }

    fn add_choice(&mut self, prepared: &Prepared, cluster: usize, model: &FittedModel) {
        let ballots = prepared.pool.samples();
        if model.reads_named_signals() {
            for (index, ballot) in ballots.iter().enumerate() {
                if let Some(name) = &ballot.generator {
                    self.add_line(format_args!("trajectory {index} generator: {name:?}"));
                }
                for (name, signal) in ballot.signals.iter() {
                    let values = signal.values();
                    self.add_line(format_args!(
                        "trajectory {index} signal {name:?}: {values:?}"
                    ));
                }
            }
        }
        self.clusters[..=cluster].rotate_right(1);
        let explanation = model.explain(&prepared.pool);
        for place in 0..self.clusters.len() {
            let AuditedCluster {
                answer, members, ..
            } = &self.clusters[place];
            let grounds = Grounds::of(prepared, members, explanation.as_ref());
            self.add_line(format!("model on {answer:?}: {grounds}"));
            self.clusters[place].grounds = Some(grounds);
        }
        self.add_line(format!("model choice: {:?}", self.clusters[0].answer));
        if let Some(explanation) = explanation {
            self.add_line(format_args!("model decided by: {}", reasons(&explanation)));
            self.reasons.extend(explanation.reasons);
        }
    }
}

fn add_weights(
    trajectories: &mut [AuditedTrajectory],
    prepared: &Prepared,
    vote: &VoteResult<&str>,
) {
    let is_partly_verified = prepared.pool.is_partly_verified();
    let weights = vote
        .per_trajectory_verdicts()
        .zip(&vote.per_trajectory_reliability)
        .zip(vote.borrowed_reliabilities());
    let samples = trajectories.iter_mut().zip(prepared.pool.samples());
    for ((shown, ballot), ((used, &reliability), borrowed)) in samples.zip(weights) {
        match (used, ballot.verdicts.as_deref()) {
            (None, _) => shown.borrowed = borrowed,
            // The method filled the gap before it voted.
            (Some(_), None) if is_partly_verified => shown.borrowed = Some(reliability),
            // Some methods vote on a summary, and the reader wants to see what it sums up.
            (Some(used), own) => {
                shown.reliability = Some(reliability);
                shown.verdicts = own.unwrap_or(used).to_vec();
            }
        }
    }
}

/// The lines on missing verdicts, each after a line break. What was borrowed is left out where the
/// winner holds for any value, as after a lazy run.
fn gap_lines(trajectories: &[AuditedTrajectory], vote: &VoteResult<&str>) -> String {
    let is_beaten = |rival| vote.upper_bound(rival) < vote.winner.total_reliability;
    let holds_anyway = vote.all_clusters.iter().skip(1).all(is_beaten);
    let mut lines = String::new();
    for (index, (shown, used)) in trajectories
        .iter()
        .zip(vote.per_trajectory_verdicts())
        .enumerate()
    {
        if !shown.unchecked.is_empty() {
            lines += &format!(
                "\ntrajectory {index} got no verdict on: claims {:?}",
                shown.unchecked
            );
        }
        match shown.borrowed {
            Some(_) if used.is_some() => {
                lines += &format!(
                    "\ntrajectory {index} was not verified: its verdicts are borrowed or assumed"
                )
            }
            Some(borrowed) if !holds_anyway => {
                lines += &format!("\ntrajectory {index} borrows the reliability: {borrowed:.3e}")
            }
            _ => {}
        }
    }
    lines
}

fn why_left_out(sample: &clr_record::Sample) -> Option<NoAnswer> {
    match sample.reading.basis {
        _ if sample.answer.is_none() && sample.has_failed() => Some(NoAnswer::Failed),
        Basis::Lacking(why) => Some(why),
        _ => None,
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

fn audited_fields(prepared: &Prepared, vote: &Vote) -> Vec<AuditedField> {
    let Prepared { pool, names, .. } = prepared;
    let fields = vote
        .all_clusters
        .iter()
        .enumerate()
        .filter_map(|(place, cluster)| {
            Some((
                place,
                &pool.samples()[cluster.representative_idx]
                    .parts
                    .as_ref()?
                    .fields[..],
            ))
        });
    let audited = |tally: FieldTally| {
        let side = |(field, clusters): &(clr_answers::Field, Vec<usize>)| {
            let score: f64 = clusters.iter().map(|&place| vote.weights()[place]).sum();
            let members = clusters
                .iter()
                .map(|&place| vote.all_clusters[place].member_indices().len());
            (
                names.value(field.value).to_string(),
                score,
                members.sum::<usize>(),
            )
        };
        let mut sides: Vec<_> = tally.sides.iter().map(side).collect();
        sides.sort_by(|a, b| b.1.total_cmp(&a.1));
        let present = sides.iter().map(|side| side.2).sum();
        let (value, score, agree) = sides.remove(0);
        AuditedField {
            path: names.path(tally.path),
            value,
            score,
            agree,
            present,
            rivals: sides
                .into_iter()
                .map(|(value, score, _)| (value, score))
                .collect(),
        }
    };
    field_tallies(fields)
        .into_iter()
        .take(MOST_FIELDS)
        .map(audited)
        .collect()
}

fn field_line(field: &AuditedField) -> String {
    let AuditedField {
        path,
        value,
        score,
        agree,
        present,
        rivals,
    } = field;
    let rival = rivals
        .first()
        .map(|(value, score)| format!(", against {score:.3} for {value:?}"));
    format!(
        "\nfield {path:?}: {agree} of {present} say {value:?}, with {score:.3}{}",
        rival.unwrap_or_default()
    )
}

/// Notes which step took each sample out, and gives the lines that say so.
fn add_removals(
    trajectories: &mut [AuditedTrajectory],
    prepared: &Prepared,
    vote: &Vote,
) -> String {
    for (cluster, step) in vote.all_clusters.iter().zip(vote.removed_by()) {
        let why = match *step {
            None => continue,
            Some(Step::Majority) => "a majority for another answer".into(),
            Some(Step::Body(Body::Calls)) => "whether it calls a tool".into(),
            Some(Step::Body(Body::Refusal)) => "whether it declines".into(),
            Some(Step::Body(_)) => "whether it gives JSON".into(),
            Some(Step::Tool(path)) => format!("the tool {}", prepared.names.path(path)),
            Some(Step::Broken) => "its broken arguments".into(),
            Some(Step::Outputs) => "its outputs".into(),
            Some(Step::Field(path)) => format!("the field {}", prepared.names.path(path)),
            Some(Step::Tie) => "length or order".into(),
            Some(_) => "overlap".to_string(),
        };
        for &member in cluster.member_indices() {
            trajectories[member].removed_by = Some(why.clone());
        }
    }
    let line = |(index, own): (usize, &AuditedTrajectory)| {
        Some(format!(
            "\ntrajectory {index} removed by: {}",
            own.removed_by.as_ref()?.escape_debug()
        ))
    };
    trajectories.iter().enumerate().filter_map(line).collect()
}
