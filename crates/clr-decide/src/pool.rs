//! A problem as a vote sees it: a ballot for each sample, with numbers in place of answers.

use std::{borrow::Cow, collections::HashMap};

use clr_record::{Signal, Signals, Verdict as Judged};
use clr_vote::{
    ClaimCount, ClrConfig, Equivalence, Error, ErrorKind, LazyVote, Result, Verdict, VoteResult,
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
    /// Its length in tokens.
    pub length: usize,
    /// `None` if it was not verified.
    pub verdicts: Option<Vec<Verdict>>,
    /// Whether it is known to be right. No vote reads this.
    pub correct: bool,
    /// What was measured of it besides its verdicts.
    pub signals: Signals,
    /// The model or prompt that it came from.
    pub generator: Option<String>,
    /// Its price. No vote reads this.
    pub cost: Option<f64>,
    /// Not if all of them were assumed, or if they were made from another signal.
    pub(crate) verdicts_are_measured: bool,
}

impl Ballot {
    /// The ballot of a sample that is not verified and not correct.
    pub fn new(cluster: Option<u32>, length: usize) -> Self {
        Self {
            cluster,
            length,
            verdicts: None,
            correct: false,
            signals: Signals::default(),
            generator: None,
            cost: None,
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

    /// The number or the steps of a signal, of which its verdicts are one. `None` if it has no
    /// answer.
    #[doc(hidden)]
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

    /// The names for which [`measured`](Self::measured) gives something.
    #[doc(hidden)]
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
            .filter(|verdicts| self.verdicts_are_measured && !verdicts.is_empty())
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
#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    ballots: Vec<Ballot>,
    exponent: Option<usize>,
}

impl Pool {
    /// Refuses an empty pool and any verdict outside `[0, 1]` on a sample that has an answer.
    pub fn new(samples: Vec<Ballot>) -> Result<Self> {
        if samples.is_empty() {
            return Err(Error::new(
                ErrorKind::EmptyPool,
                "there are no trajectories",
            ));
        }
        for (index, ballot) in samples.iter().enumerate() {
            ballot.check().map_err(|error| error.at_trajectory(index))?;
        }
        Ok(Self {
            ballots: samples,
            exponent: None,
        })
    }

    /// Gives it an exponent of its own, for studies of many pools that were solved with different
    /// ones.
    #[doc(hidden)]
    pub fn set_exponent(&mut self, m: usize) {
        self.exponent = Some(m);
    }

    /// `common`, with the exponent that it was given.
    #[doc(hidden)]
    pub fn own_config(&self, common: &ClrConfig) -> ClrConfig {
        common.with_m(self.exponent.unwrap_or(common.m))
    }

    /// The ballot of each sample, in order.
    pub fn samples(&self) -> &[Ballot] {
        &self.ballots
    }

    /// How many samples have an answer.
    pub fn answered(&self) -> usize {
        self.ballots
            .iter()
            .filter(|ballot| ballot.cluster.is_some())
            .count()
    }

    /// How many samples have an answer and were verified.
    pub fn verified(&self) -> usize {
        self.ballots
            .iter()
            .filter_map(Ballot::counted_verdicts)
            .count()
    }

    /// A lazy vote on these samples that has seen none of their verdicts, and takes any number of
    /// claims.
    pub fn lazy_vote(&self, config: &ClrConfig) -> Result<LazyVote<u32>> {
        let outcomes: Vec<u32> = self.ballots.iter().map(Ballot::outcome).collect();
        let lengths: Vec<usize> = self.ballots.iter().map(|ballot| ballot.length).collect();
        LazyVote::new(&outcomes, &lengths, &any_claim_count(config), &by_cluster())
    }

    /// So that "not verified" does not read as "refuted": such a sample borrows the verdicts of the
    /// first verified member of its cluster, or else gets a neutral one.
    #[doc(hidden)]
    #[must_use]
    pub fn with_gaps_filled(&self) -> Self {
        let mut lenders = HashMap::new();
        for ballot in &self.ballots {
            if let Some(verdicts) = ballot.counted_verdicts() {
                lenders.entry(ballot.cluster).or_insert(verdicts);
            }
        }
        let mut filled = self.clone();
        for ballot in filled
            .ballots
            .iter_mut()
            .filter(|ballot| ballot.verdicts.is_none())
        {
            let lent = lenders
                .get(&ballot.cluster)
                .copied()
                .unwrap_or(&[Judged::NEUTRAL]);
            ballot.verdicts = Some(lent.to_vec());
            ballot.verdicts_are_measured = false;
        }
        filled
    }

    /// Gives the sample at `index` the verdicts of one in `source`.
    pub(crate) fn lend_verdicts(&mut self, index: usize, source: &Self, sample: usize) {
        self.ballots[index]
            .verdicts
            .clone_from(&source.ballots[sample].verdicts);
    }

    pub(crate) fn is_partly_verified(&self) -> bool {
        (1..self.answered()).contains(&self.verified())
    }
}

/// Real samples have any number of claims or steps.
pub(crate) fn any_claim_count(config: &ClrConfig) -> ClrConfig {
    config.with_claim_count(ClaimCount::MeanOfPresent)
}

pub(crate) fn by_cluster() -> Equivalence<'static, u32> {
    Equivalence::ids().leaving_out(&|&outcome| outcome == UNANSWERED)
}

/// Turns abstaining into `None`.
pub(crate) fn unless_abstaining<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NoAnswer => Ok(None),
        other => other.map(Some),
    }
}

/// The end of a vote that will be told no more. If it was told nothing, members are counted.
pub(crate) fn finish(vote: LazyVote<u32>) -> Result<Option<VoteResult<u32>>> {
    let settled = |vote: VoteResult<u32>| {
        if vote.verified() == 0 {
            vote.counting_members()
        } else {
            vote
        }
    };
    unless_abstaining(vote.finish().map(settled))
}
