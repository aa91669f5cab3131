//! One problem's answer, as every front end reports it.

use std::collections::BTreeMap;

use clr_methods::Observation;
use serde::Serialize;

use crate::{
    audit::Audit,
    fields,
    notes::{Note, note_on},
    pick::{Pick, PickedBy},
    prepare::Prepared,
};

/// The answer to one problem. Serde gives a line of `clr vote --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The problem's id.
    pub id: String,
    /// The representative's answer, as written; `None` on abstaining, and where replies that were blocked
    /// or cut off have won.
    pub answer: Option<String>,
    /// The representative's place in the pool; `None` on abstaining, and for a merged answer that no
    /// sample gave.
    pub index: Option<usize>,
    /// For such a merged answer, the sample that would have won.
    #[serde(skip)]
    pub closest: Option<usize>,
    /// The total of the best cluster's verified members.
    pub score: f64,
    /// Its share of all totals, or of all answers when members were counted. Where some samples
    /// were not verified, the least that it could be if all were.
    pub share: f64,
    /// The most that `share` could be if all samples were verified.
    pub max_share: f64,
    /// What picked the answer; `None` on abstaining.
    pub decided_by: Option<PickedBy>,
    /// How many samples had no answer.
    pub left_out: usize,
    /// How many samples give the answer; 0 on abstaining.
    pub votes: usize,
    /// How many samples have an answer.
    pub answered: usize,
    /// How many of those have no verdict of their own although others do, and so borrow a
    /// reliability.
    pub unverified: usize,
    /// Whether another cluster was as strong, so that length or order decided.
    pub tied: bool,
    /// Whether the answer differs from the first sample's, in more than the wording of its free text.
    pub changed: bool,
    /// For each field that is not free text, the share of the samples that agree with the winner.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, f64>,
    /// Why the answer is not simply what most samples said, if it is not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// For JSON, tool calls, code and sentences: from 0 to 1, how much the other samples have in
    /// common with the winner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agreement: Option<f64>,
    /// With a model, the probability that the best cluster is right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// Why a model gave no confidence: the problem is unlike those that it was fitted on. The plain
    /// vote then decides, or abstains if a confidence is required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfamiliar: Option<String>,
    /// With a model, what a [`Familiarity`](crate::Familiarity) needs to know of the problem.
    #[serde(skip)]
    pub observation: Option<Observation>,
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

/// Why no more was bought for a problem. It displays as JSON spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum StoppedBy {
    /// Everything that the plan allows was bought.
    Limit,
    /// The leading answer was safe.
    Agreement,
    /// A strategy expected too little from going on.
    Strategy,
    /// The replies are long prose, so more of them would be wasted.
    Incomparable,
    /// A strategy asked for a sample that the file does not have.
    Exhausted,
    /// Time ran out.
    Deadline,
    /// A cap on calls or tokens was reached.
    Cap,
    /// Requests failed, and the rest decided.
    Failures,
    /// The temperature is 0, so samples cannot differ.
    Temperature,
    /// The request changes state upstream or lets the provider run tools, so it was sent once.
    SideEffects,
    /// The problem is unlike those that the strategy was tuned on.
    Unfamiliar,
}

impl Outcome {
    /// This outcome with its answer withheld.
    pub(crate) fn abstaining(self) -> Self {
        Self {
            answer: None,
            index: None,
            votes: 0,
            changed: false,
            fields: BTreeMap::new(),
            notes: Vec::new(),
            agreement: None,
            closest: None,
            decided_by: None,
            ..self
        }
    }

    /// Without a `pick`, it abstains. So many samples were `verified` for it.
    pub(crate) fn of(prepared: &Prepared, pick: Option<Pick>, verified: usize) -> Self {
        let ballots = prepared.pool.samples();
        let answered = prepared.pool.answered();
        let abstaining = Self {
            id: prepared.problem.id.clone(),
            left_out: ballots.len() - answered,
            answered,
            // Where nothing was verified, members are counted and nobody borrows.
            unverified: if verified == 0 {
                0
            } else {
                answered - verified
            },
            ..Self::default()
        };
        let Some(pick) = pick else {
            return abstaining;
        };
        let is_merged = pick.merged.is_some();
        Self {
            answer: pick
                .merged
                .clone()
                .or_else(|| prepared.answer(pick.index).map(String::from)),
            index: (!is_merged).then_some(pick.index),
            closest: is_merged.then_some(pick.index),
            score: pick.score,
            share: pick.shares[0],
            max_share: pick.shares[1],
            votes: pick.votes,
            tied: pick.tied,
            changed: is_merged || prepared.pool.differs_from_the_first(pick.index),
            fields: fields::shares(prepared, pick.index),
            notes: note_on(prepared, &pick).into_iter().collect(),
            agreement: prepared.pool.agreement(pick.index),
            decided_by: Some(pick.decided_by),
            ..abstaining
        }
    }
}

impl Prepared {
    /// Whether `outcome` has a right answer. One that no sample gave needs a gold answer for that.
    pub fn is_right(&self, outcome: &Outcome) -> bool {
        match (outcome.index, &outcome.answer) {
            (Some(index), _) => self
                .pool
                .samples()
                .get(index)
                .is_some_and(|ballot| ballot.correct),
            (None, answer) => answer.as_ref().is_some_and(|answer| self.accepts(answer)),
        }
    }
}
