//! A problem as a vote sees it: a ballot for each sample, with numbers in place of answers.

use std::sync::{Arc, OnceLock};

use clr_record::{Signal, is_same_name};
use clr_vote::{ClaimCount, ClrConfig, Equivalence, Error, ErrorKind, Result, Verdict};

use crate::{
    ballot::{Ballot, UNANSWERED},
    parts::{Comparer, Overlaps},
};

/// The ballots of one problem, with verdicts known to be in range.
#[derive(Clone, Debug)]
pub struct Pool {
    ballots: Vec<Ballot>,
    exponent: Option<usize>,
    question: Option<u64>,
    overlaps: OnceLock<Arc<Overlaps>>,
}

impl PartialEq for Pool {
    fn eq(&self, other: &Self) -> bool {
        (&self.ballots, self.exponent, self.question)
            == (&other.ballots, other.exponent, other.question)
    }
}

impl Pool {
    /// Refuses an empty pool and any verdict outside `[0, 1]` on a sample that has an answer.
    pub fn new(mut samples: Vec<Ballot>) -> Result<Self> {
        if samples.is_empty() {
            return Err(Error::new(
                ErrorKind::EmptyPool,
                "there are no trajectories",
            ));
        }
        for (index, ballot) in samples.iter_mut().enumerate() {
            ballot.verdicts.take_if(|verdicts| verdicts.is_empty());
            ballot.check().map_err(|error| error.at_trajectory(index))?;
        }
        Ok(Self {
            ballots: samples,
            exponent: None,
            question: None,
            overlaps: OnceLock::new(),
        })
    }

    /// The same problem with only the samples at these `places`, of which there must be some.
    pub fn part(&self, places: &[usize]) -> Result<Self> {
        let ballots = places.iter().filter_map(|&place| self.ballots.get(place));
        Ok(Self {
            exponent: self.exponent,
            question: self.question,
            ..Self::new(ballots.cloned().collect())?
        })
    }

    /// The same answers with other `verdicts`, one list for each sample, and with no signals.
    pub fn with_verdicts(
        &self,
        verdicts: impl IntoIterator<Item = Option<Vec<Verdict>>>,
    ) -> Result<Self> {
        let ballot = |(own, verdicts): (&Ballot, _)| Ballot {
            generator: own.generator.clone(),
            failed: own.failed,
            verdicts,
            ..own.answer_alone()
        };
        Ok(Self {
            overlaps: self.overlaps.clone(),
            ..Self::new(self.ballots.iter().zip(verdicts).map(ballot).collect())?
        })
    }

    /// They are worked out once, and a later clone shares them.
    pub(crate) fn overlaps(&self) -> &Arc<Overlaps> {
        (self.overlaps).get_or_init(|| Overlaps::of(&self.ballots).into())
    }

    pub(crate) fn overlaps_so_far(&self) -> Option<&Arc<Overlaps>> {
        self.overlaps.get()
    }

    /// The grade that the answers at these `places` all have, if they agree. It saves asking which of them
    /// a vote picks.
    pub fn common_grade(&self, places: impl IntoIterator<Item = usize>) -> Option<bool> {
        let ballots = places
            .into_iter()
            .filter_map(|place| self.ballots.get(place));
        let answers = ballots.filter(|ballot| ballot.cluster.is_some());
        let mut grades = answers.map(|ballot| ballot.correct);
        let first = grades.next().unwrap_or(false);
        grades.all(|grade| grade == first).then_some(first)
    }

    /// From 0 to 1, the mean overlap of the sample at `index` with the others that have an answer.
    /// `None` if there are none, or answers here are simply the same or not.
    pub fn agreement(&self, index: usize) -> Option<f64> {
        let own = self
            .samples()
            .get(index)
            .filter(|own| own.parts.is_some())?;
        let is_another =
            |&(place, other): &(usize, &Ballot)| place != index && other.cluster.is_some();
        let others = self.samples().iter().enumerate().filter(is_another);
        let mut overlaps = Vec::new();
        Comparer::default().overlaps(own, others.map(|(_, other)| other), &mut overlaps);
        (!overlaps.is_empty()).then(|| crate::numbers::mean(overlaps.into_iter().map(f64::from)))
    }

    /// Gives it an exponent of its own, for studies of many pools that were solved with different
    /// ones.
    pub fn set_exponent(&mut self, m: usize) {
        self.exponent = Some(m);
    }

    /// The `common` settings, with this pool's own exponent if it has one.
    pub fn own_config(&self, common: &ClrConfig) -> ClrConfig {
        common.with_m(self.exponent.unwrap_or(common.m))
    }

    /// Says which question it asks. Pools with the same number are held out together, and count
    /// once in intervals. Without one, a pool is a question of its own.
    pub fn set_question(&mut self, question: u64) {
        self.question = Some(question);
    }

    /// The number from [`set_question`](Self::set_question).
    pub fn question(&self) -> Option<u64> {
        self.question
    }

    /// Gives each sample that has no cost the one that is `usual` for its generator, if any is.
    pub fn fill_costs(&mut self, usual: impl Fn(&Option<String>) -> Option<f64>) {
        for ballot in self.ballots.iter_mut().filter(|own| !own.failed) {
            ballot.cost = ballot.cost.or_else(|| usual(&ballot.generator));
        }
    }

    /// Drops the signal of this name, which may be the verdicts, from every ballot.
    pub fn remove_signal(&mut self, name: &str) {
        for ballot in &mut self.ballots {
            ballot.signals.retain(|own| !is_same_name(own, name));
            ballot.verdicts.take_if(|_| name == Signal::VERDICTS);
        }
    }

    /// Takes for right the answers that agree with the `winner`'s.
    pub(crate) fn grade_by(&mut self, winner: Option<usize>) {
        let winner = winner.map(|index| self.ballots[index].answer_alone());
        for ballot in &mut self.ballots {
            ballot.correct = winner.as_ref().is_some_and(|own| own.agrees_with(ballot));
        }
    }

    /// The ballot of each sample, in order.
    pub fn samples(&self) -> &[Ballot] {
        &self.ballots
    }

    /// Whether the sample at `index` has another answer than the first that came. Free text that is only worded
    /// differently makes none.
    pub fn differs_from_the_first(&self, index: usize) -> bool {
        let first = self.samples().iter().find(|ballot| !ballot.failed);
        let pair = first.zip(self.samples().get(index));
        pair.is_some_and(|(first, own)| first.cluster != own.cluster && !first.agrees_with(own))
    }

    /// How many samples have an answer.
    pub fn answered(&self) -> usize {
        self.ballots
            .iter()
            .filter(|ballot| ballot.cluster.is_some())
            .count()
    }

    /// How many samples are graded as right.
    pub fn right(&self) -> usize {
        self.ballots.iter().filter(|ballot| ballot.correct).count()
    }

    /// How many samples have an answer and were verified.
    pub fn verified(&self) -> usize {
        self.ballots
            .iter()
            .filter_map(Ballot::counted_verdicts)
            .count()
    }

    /// Whether its answers seldom match, so that their parts are voted on.
    pub fn has_parts(&self) -> bool {
        self.ballots.iter().any(|ballot| ballot.parts.is_some())
    }

    /// Whether some samples with an answer were verified, and others not.
    pub fn is_partly_verified(&self) -> bool {
        (1..self.answered()).contains(&self.verified())
    }
}

/// Refuses settings that are out of range, and required claims. A reply's claims have no fixed places,
/// and most methods read none of them.
pub fn check_config(config: &ClrConfig) -> Result<()> {
    if config.requires_claims() {
        let fault = "only the votes of `clr-vote` can require claims";
        return Err(clr_vote::Error::new(ErrorKind::Config, fault));
    }
    config.validate()
}

/// Real samples have any number of claims or steps.
pub(crate) fn any_claim_count(config: &ClrConfig) -> ClrConfig {
    config.with_claim_count(ClaimCount::MeanOfPresent)
}

pub(crate) fn by_cluster() -> Equivalence<'static, u32> {
    Equivalence::ids().leaving_out(&|&outcome| outcome == UNANSWERED)
}

/// Turns the error of a vote in which no sample has an answer into `None`.
pub fn unless_abstaining<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NoAnswer => Ok(None),
        other => other.map(Some),
    }
}
