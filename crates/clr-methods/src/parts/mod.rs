//! The vote on answers that seldom match, such as JSON, tool calls, code and sentences.
//!
//! An answer with more than half of all reliability wins outright. Otherwise each question has a
//! majority of its own, the broadest first, and the answers on its other side drop out. Every count is a
//! sum of reliabilities. Equal answers go through it together, as the clusters of the plain vote.

mod agreeing;
mod central;
mod fields;
mod outputs;
mod overlap;
mod overlaps;

use clr_answers::{Body, Parts};
use clr_vote::{ClrConfig, DecidedBy};

use crate::{
    ballot::{Ballot, settled_by},
    ties::break_tie,
};
pub use agreeing::{guesses_compete, judge_lead, lead, samples_wanted, strongest_rival};
pub use fields::{FieldTally, field_tallies};
pub(crate) use overlap::Comparer;
pub(crate) use overlaps::{KnownOverlaps, Overlaps};

/// What took an answer out of a vote on parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Another answer has more than half of all reliability.
    Majority,
    /// More reliability is on the other side of whether a reply has this body.
    Body(Body),
    /// More is behind calling the tool with this [path](clr_answers::Field::path) more or less often.
    Tool(u32),
    /// Its arguments cannot be used, and those of another call of the same tools can.
    Broken,
    /// Another program's outputs agree more with the rest.
    Outputs,
    /// More is behind another value of the field with this [path](clr_answers::Field::path).
    Field(u32),
    /// Another answer has more in common with the rest.
    Overlap,
    /// It was as strong as the winner.
    Tie,
}

/// One cluster, as a vote sees it.
pub(crate) struct Answer<'a> {
    /// That of its representative.
    pub(crate) ballot: &'a Ballot,
    /// The place of its first member.
    pub(crate) first: usize,
    pub(crate) members: usize,
    pub(crate) weight: f64,
    pub(crate) outputs: Option<&'a [Option<u32>]>,
    /// Either every answer of a vote has them, or none.
    pub(crate) known: Option<KnownOverlaps<'a>>,
}

impl Answer<'_> {
    fn parts(&self) -> &Parts {
        static NONE: Parts = Parts::NONE;
        self.ballot.parts.as_deref().unwrap_or(&NONE)
    }
}

/// A vote in progress. An answer is known by its place.
struct Round<'a> {
    answers: &'a [Answer<'a>],
    removed_by: Vec<Option<Step>>,
    /// Those that can still win, in rising order.
    remaining: Vec<usize>,
    /// Those that lost a tie.
    tied_with: Vec<usize>,
    /// Supports tie within this share of the greater.
    margin: f64,
}

/// The ruling on `answers`, of which the first is the weightiest, as `leads_by` says.
pub(crate) fn rule(answers: &[Answer<'_>], leads_by: DecidedBy, config: &ClrConfig) -> Ruling {
    let mut round = Round {
        answers,
        removed_by: vec![None; answers.len()],
        remaining: (0..answers.len()).collect(),
        tied_with: Vec::new(),
        margin: config.tiebreak_eps.into(),
    };
    let rest: f64 = answers[1..].iter().map(|answer| answer.weight).sum();
    let is_in_doubt =
        answers[0].parts().is_broken || answers.iter().any(|own| own.outputs.is_some());
    let decided_by =
        if rest < round.floor(answers[0].weight) && (answers.len() == 1 || !is_in_doubt) {
            round.keep(Step::Majority, |answer| answer == 0);
            leads_by
        } else {
            round.ask_each_question()
        };
    Ruling {
        winner: round.remaining[0],
        decided_by,
        tied_with: round.tied_with,
        removed_by: round.removed_by,
    }
}

impl Round<'_> {
    fn ask_each_question(&mut self) -> DecidedBy {
        self.vote_on_body(Body::Calls);
        self.vote_on_fields(&self.remaining.clone(), |parts| &parts.tools, Step::Tool);
        let answers = self.answers;
        if self
            .remaining
            .iter()
            .any(|&own| !answers[own].parts().is_broken)
        {
            self.keep(Step::Broken, |own| !answers[own].parts().is_broken);
        }
        self.vote_on_body(Body::Refusal);
        self.vote_on_body(Body::Json);
        self.vote_on_outputs();
        // All who do what won have a say from here on, even once they have dropped out.
        let group = self.remaining.clone();
        self.vote_on_fields(&group, |parts| &parts.fields, Step::Field);
        self.vote_for_the_most_central(&group);
        self.break_the_last_tie()
    }

    /// The least support that ties with `best`.
    fn floor(&self, best: f64) -> f64 {
        best * (1.0 - self.margin)
    }

    fn weight_of(&self, answers: impl IntoIterator<Item = usize>) -> f64 {
        answers
            .into_iter()
            .map(|answer| self.answers[answer].weight)
            .sum()
    }

    fn keep(&mut self, step: Step, stays: impl Fn(usize) -> bool) {
        let losers = self.remaining.extract_if(.., |answer| !stays(*answer));
        losers.for_each(|answer| self.removed_by[answer] = Some(step));
    }

    /// Whether a reply has this `body` or any other. A tie is broken at once, so that no later question
    /// settles this one.
    fn vote_on_body(&mut self, body: Body) {
        let answers = self.answers;
        let has_it = |answer: usize| answers[answer].parts().body == body;
        let (yes, no): (Vec<usize>, Vec<usize>) =
            self.remaining.iter().partition(|&&own| has_it(own));
        if yes.is_empty() || no.is_empty() {
            return;
        }
        let [with, without] = [&yes, &no].map(|side| self.weight_of(side.iter().copied()));
        let mut wins = with > without;
        if with.min(without) >= self.floor(with.max(without)) {
            wins = has_it(first_of(self.remaining.iter().copied(), answers).0);
            self.tied_with.extend(if wins { no } else { yes });
        }
        self.keep(Step::Body(body), |answer| has_it(answer) == wins);
    }

    fn break_the_last_tie(&mut self) -> DecidedBy {
        let (winner, decided_by) = first_of(self.remaining.iter().copied(), self.answers);
        // Answers that differ only in their free text have agreed, and not tied.
        let agreed = |answer: usize| settled_by(self.answers[answer].parts());
        let settled = agreed(winner);
        let is_a_rival =
            |&answer: &usize| answer != winner && (settled.is_empty() || agreed(answer) != settled);
        let rivals: Vec<usize> = self.remaining.iter().copied().filter(is_a_rival).collect();
        let decided_by = match (rivals.is_empty(), self.tied_with.is_empty()) {
            (false, _) => decided_by,
            (true, false) => DecidedBy::Order,
            (true, true) => DecidedBy::Parts,
        };
        self.tied_with.extend(rivals);
        self.keep(Step::Tie, |answer| answer == winner);
        decided_by
    }
}

/// Which answer has won, by its place among the clusters.
pub(crate) struct Ruling {
    pub(crate) winner: usize,
    pub(crate) decided_by: DecidedBy,
    /// The answers that were as strong.
    pub(crate) tied_with: Vec<usize>,
    /// For each answer, in a vote on parts.
    pub(crate) removed_by: Vec<Option<Step>>,
}

/// [`break_tie`] among these places in `answers`.
pub(crate) fn first_of(
    tied: impl Iterator<Item = usize> + Clone,
    answers: &[Answer<'_>],
) -> (usize, DecidedBy) {
    let placed = tied
        .clone()
        .map(|place| (answers[place].first, answers[place].ballot));
    let (first, decided_by) = break_tie(placed.collect());
    let winner = tied
        .into_iter()
        .find(|&place| answers[place].first == first);
    (winner.unwrap_or(0), decided_by)
}
