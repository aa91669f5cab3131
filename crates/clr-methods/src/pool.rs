//! A problem as a vote sees it: a ballot for each sample, with numbers in place of answers.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use clr_answers::{Parts, Standing};
use clr_record::{Signal, Signals, is_same_name};
use clr_vote::{ClaimCount, ClrConfig, Equivalence, Error, ErrorKind, Result, Verdict};

use crate::{
    numbers::mean,
    parts::{Overlaps, settled_by},
};

/// `clr-vote` compares plain `u32` fastest, so there "no answer" is this number. It goes no further
/// than the calls of that crate.
pub(crate) const UNANSWERED: u32 = u32::MAX;

/// What one sample puts into a vote.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ballot {
    /// Samples with the same answer share this number; `None` is no answer.
    pub cluster: Option<u32>,
    /// The parts of its answer, in a pool whose answers seldom match.
    pub parts: Option<Arc<Parts>>,
    /// A checksum of its answer as written.
    pub spelling: u32,
    /// What its answer is worth in a tie.
    pub standing: Standing,
    /// What its program gave on each input. Equal outputs share a number, and `None` is a crash.
    pub outputs: Option<Arc<[Option<u32>]>>,
    /// Its length in tokens; 0 if that is not known.
    pub length: usize,
    /// `None`, or an empty list, if it was not verified.
    pub verdicts: Option<Vec<Verdict>>,
    /// Whether it is known to be right. No vote reads this.
    pub correct: bool,
    /// What was measured of it besides its verdicts.
    pub signals: Signals,
    /// The model or prompt that it came from.
    pub generator: Option<String>,
    /// Its price. No vote reads this.
    pub cost: Option<f64>,
    /// Whether its request failed, so that it cost nothing.
    pub failed: bool,
    /// Whether its verdicts are its own, and were not made from another signal.
    pub(crate) verdicts_are_measured: bool,
}

impl Ballot {
    /// Its answer, length and outputs, with no generator, verdict, signal or grade.
    pub fn answer_alone(&self) -> Self {
        Self {
            parts: self.parts.clone(),
            spelling: self.spelling,
            standing: self.standing,
            outputs: self.outputs.clone(),
            ..Self::new(self.cluster, self.length)
        }
    }

    /// The ballot of a sample that is not verified and not correct.
    #[inline]
    pub fn new(cluster: Option<u32>, length: usize) -> Self {
        Self {
            cluster,
            parts: None,
            spelling: cluster.unwrap_or(0),
            standing: Standing::Marked,
            outputs: None,
            length,
            verdicts: None,
            correct: false,
            signals: Signals::default(),
            generator: None,
            cost: None,
            failed: false,
            verdicts_are_measured: true,
        }
    }

    /// Sets the verdicts.
    #[must_use]
    pub fn with_verdicts(self, verdicts: impl Into<Option<Vec<Verdict>>>) -> Self {
        Self {
            verdicts: verdicts.into(),
            ..self
        }
    }

    /// Sets the grade.
    #[must_use]
    pub fn with_correct(self, correct: bool) -> Self {
        Self { correct, ..self }
    }

    /// Adds a signal.
    #[must_use]
    pub fn with_signal(mut self, name: &str, signal: impl Into<Signal>) -> Self {
        self.signals.set(name, signal);
        self
    }

    /// Sets the generator.
    #[must_use]
    pub fn with_generator(self, name: &str) -> Self {
        Self {
            generator: Some(name.into()),
            ..self
        }
    }

    /// Whether both have the same answer, or answers that differ only in their free text.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let settled = |own: &Self| own.parts.as_deref().map(settled_by).unwrap_or_default();
        let has_the_same_values = || {
            let values = settled(self);
            !values.is_empty() && values == settled(other)
        };
        self.cluster.is_some() && (self.cluster == other.cluster || has_the_same_values())
    }

    /// The number or the steps of a signal, of which its verdicts are one. `None` if it has no
    /// answer.
    pub fn measured(&self, name: &str) -> Option<Cow<'_, [f64]>> {
        self.cluster?;
        match self.signals.get(name) {
            Some(signal) => Some(signal.values().into()),
            None if name == Signal::VERDICTS => Some(
                self.measured_verdicts()?
                    .iter()
                    .map(|&verdict| f64::from(verdict))
                    .collect(),
            ),
            None => None,
        }
    }

    /// The mean of what is [`measured`](Self::measured).
    pub fn score(&self, name: &str) -> Option<f64> {
        let steps = self.measured(name).filter(|steps| !steps.is_empty())?;
        Some(mean(steps.iter().copied()))
    }

    /// Whether [`measured`](Self::measured) gives anything.
    pub fn has_signal(&self, name: &str) -> bool {
        let has_verdicts = name == Signal::VERDICTS && self.measured_verdicts().is_some();
        self.cluster.is_some() && (has_verdicts || self.signals.get(name).is_some())
    }

    /// The names for which [`measured`](Self::measured) gives something.
    pub fn signal_names(&self) -> impl Iterator<Item = &str> {
        let named = self
            .signals
            .iter()
            .map(|(name, _)| name)
            .filter(|_| self.cluster.is_some());
        self.measured_verdicts()
            .map(|_| Signal::VERDICTS)
            .into_iter()
            .chain(named)
    }

    fn measured_verdicts(&self) -> Option<&[Verdict]> {
        self.counted_verdicts()
            .filter(|_| self.verdicts_are_measured)
    }

    /// Its verdicts, if it votes and was verified.
    pub(crate) fn counted_verdicts(&self) -> Option<&[Verdict]> {
        self.cluster.and(self.verdicts.as_deref())
    }

    /// Its outcome for [`by_cluster`].
    pub(crate) fn outcome(&self) -> u32 {
        self.cluster.unwrap_or(UNANSWERED)
    }

    fn check(&self) -> Result<()> {
        let verdicts = self.counted_verdicts().unwrap_or_default();
        let Some(claim) = verdicts
            .iter()
            .position(|verdict| !(0.0..=1.0).contains(verdict))
        else {
            return Ok(());
        };
        let fault = match verdicts[claim] {
            verdict if verdict.is_nan() => "the verdict is missing or not a number (NaN)".into(),
            verdict => format!("the verdict {verdict} is outside [0, 1]"),
        };
        Err(Error::new(ErrorKind::Verdict, fault).at_claim(claim))
    }
}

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
