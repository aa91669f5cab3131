//! What one way of picking did on each problem, and what that cost.

use clr_decide::{AuditedTrajectory, Outcome, Prepared, Prices};
use clr_methods::{Ballot, FittedModel, Pool, Vote, numbers::mean};
use clr_record::{Signal, log_probs};

use super::Way;

/// Whether length or order picked among clusters that were as strong.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Tie {
    #[default]
    None,
    /// All of them are wrong, or all right.
    Harmless,
    Decisive,
}

/// What one way did on one problem.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Attempt {
    /// The sample that it picked, if it picked one.
    pub choice: Option<usize>,
    /// 1 or 0. Where chance picks among some samples, it is the share of them that are right.
    pub right: f64,
    /// The same, for whether it gave an answer at all.
    pub answered: f64,
    /// What a model said of its answer.
    pub confidence: Option<f64>,
    /// Samples drawn.
    pub samples: f64,
    /// Signals read, with each sample's verdicts as one. Log-probs come with the sample, and do not count.
    pub verifications: f64,
    /// Tokens in the samples drawn.
    pub tokens: f64,
    /// The price of those samples and signals.
    pub cost: f64,
    pub(crate) tie: Tie,
}

impl Attempt {
    /// One that has paid for `ballots`, and has no answer yet.
    pub(crate) fn drawing<'a>(
        ballots: impl IntoIterator<Item = &'a Ballot>,
        prices: &Prices,
    ) -> Self {
        let mut attempt = Self::default();
        for ballot in ballots {
            attempt.samples += 1.0;
            attempt.tokens += ballot.length as f64;
            attempt.cost += prices.of_ballot(ballot);
        }
        attempt
    }

    /// Pays for a `signal` on so many samples.
    pub(crate) fn reading(mut self, signal: &str, samples: usize, prices: &Prices) -> Self {
        if !signal.starts_with(log_probs::PREFIX) {
            self.verifications += samples as f64;
            self.cost += samples as f64 * prices.of_signal(signal);
        }
        self
    }

    /// Pays for these `signals` on every sample of `pool` that has them.
    pub(crate) fn reading_all(
        self,
        signals: &[impl AsRef<str>],
        pool: &Pool,
        prices: &Prices,
    ) -> Self {
        signals
            .iter()
            .map(AsRef::as_ref)
            .fold(self, |attempt, name| {
                let measured = pool.samples().iter().filter(|own| own.has_signal(name));
                attempt.reading(name, measured.count(), prices)
            })
    }

    pub(crate) fn choosing(self, choice: Option<usize>, pool: &Pool) -> Self {
        self.choosing_among(choice, pool)
    }

    /// Leaves it to chance which of the samples at these `places` is taken.
    pub(crate) fn choosing_among(
        self,
        places: impl IntoIterator<Item = usize>,
        pool: &Pool,
    ) -> Self {
        let places: Vec<usize> = places.into_iter().collect();
        let ballots = || places.iter().map(|&place| &pool.samples()[place]);
        Self {
            choice: places.first().copied(),
            right: mean(ballots().map(|own| own.correct.into())),
            answered: mean(ballots().map(|own| own.cluster.is_some().into())),
            ..self
        }
    }

    /// Takes the winner of a `vote` on `pool`, and notes whether that won a tie.
    pub(crate) fn voting(self, vote: Option<&Vote>, pool: &Pool) -> Self {
        let attempt = self.choosing(vote.map(|vote| vote.winner.index), pool);
        let differs = |&rival: &usize| f64::from(pool.samples()[rival].correct) != attempt.right;
        let tie = match vote.map_or(&[][..], Vote::tied_with) {
            [] => Tie::None,
            rivals if rivals.iter().any(differs) => Tie::Decisive,
            _ => Tie::Harmless,
        };
        Self { tie, ..attempt }
    }

    /// Of an `outcome` that goes by these `signals`. A strategy's must have its audit trail, which says what
    /// it bought.
    pub fn of_outcome(
        prepared: &Prepared,
        outcome: &Outcome,
        signals: &[&str],
        prices: &Prices,
    ) -> Self {
        let pool = &prepared.pool;
        let paid = match (&outcome.used, &outcome.audit) {
            (Some(used), Some(audit)) => {
                let drawn = Self::drawing(used.iter().map(|&place| &pool.samples()[place]), prices);
                signals.iter().fold(drawn, |attempt, &name| {
                    let has_it = |own: &&AuditedTrajectory| match name {
                        Signal::VERDICTS => !own.verdicts.is_empty(),
                        _ => own.signals.get(name).is_some(),
                    };
                    attempt.reading(
                        name,
                        audit.trajectories.iter().filter(has_it).count(),
                        prices,
                    )
                })
            }
            _ => Self::drawing(pool.samples(), prices).reading_all(signals, pool, prices),
        };
        Self {
            choice: outcome.index,
            right: prepared.is_right(outcome).into(),
            answered: outcome.answer.is_some().into(),
            confidence: outcome.confidence,
            ..paid
        }
    }
}

/// One way's attempts at all problems, before they are summed up in a [`Row`](super::Row).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// What was tried.
    pub way: Way,
    /// The signals that it goes by.
    pub signals: Vec<String>,
    /// Whether it goes by their ranks in the whole file, which no vote on one problem can.
    pub needs_the_file: bool,
    /// For each problem; `None` where it could not be tried, since its generator has no sample there.
    pub attempts: Vec<Option<Attempt>>,
    /// The model that decided each problem, if one did.
    pub models: Vec<FittedModel>,
}

impl Entry {
    /// Of a `way` that goes by these `signals`, and by no model.
    pub fn new(
        way: impl Into<Way>,
        signals: &[impl AsRef<str>],
        attempts: Vec<Option<Attempt>>,
    ) -> Self {
        Self {
            way: way.into(),
            signals: signals.iter().map(|name| name.as_ref().into()).collect(),
            needs_the_file: false,
            attempts,
            models: Vec::new(),
        }
    }

    /// The mean of a figure over the problems on which it was tried.
    pub(crate) fn mean(&self, figure: impl Fn(&Attempt) -> f64) -> f64 {
        mean(self.attempts.iter().flatten().map(figure))
    }

    /// On each problem, how much more right it is than `other`. `None` unless both were tried.
    pub(crate) fn gains<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Option<f64>> + 'a {
        let pairs = self.attempts.iter().zip(&other.attempts);
        pairs.map(|(own, other)| Some(own.as_ref()?.right - other.as_ref()?.right))
    }
}
