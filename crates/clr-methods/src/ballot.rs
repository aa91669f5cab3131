//! One sample, reduced to what a vote reads.

use std::{borrow::Cow, sync::Arc};

use clr_answers::{Parts, Sort, Standing};
use clr_record::{Signal, Signals};
use clr_vote::{Error, ErrorKind, Result, Verdict};

use crate::numbers::mean;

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

    pub(crate) fn check(&self) -> Result<()> {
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

/// The tools and the values that an answer has, less its free text.
pub(crate) fn settled_by(parts: &Parts) -> Vec<u32> {
    let fields = parts.tools.iter().chain(&parts.fields);
    let settled = fields.filter(|field| matches!(field.sort, Sort::Value | Sort::Empty));
    settled.map(|field| field.value).collect()
}

/// `clr-vote` compares plain `u32` fastest, so there "no answer" is this number. It goes no further
/// than the calls of that crate.
pub(crate) const UNANSWERED: u32 = u32::MAX;
