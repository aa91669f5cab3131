//! The settings from which each problem's run starts.

use clr_answers::AnswerRules;
use clr_record::Signal;
use clr_vote::{ClrConfig, Error, ErrorKind, Result};

use super::{
    plan::{Counting, Plan, Verify},
    run::Run,
    strategy::{Learned, Strategy},
};
use crate::{choice::SignalChoice, decider::Decider, method::Method};

/// How to solve a problem. Start from `new` and set fields.
///
/// ```
/// use clr_decide::{Delivery, Procedure, Verify};
/// use clr_record::{Reply, Sample};
///
/// let mut procedure = Procedure::new(32);
/// procedure.stops_early = true;
/// procedure.verify = Verify::None;
/// let mut run = procedure.start();
/// while !run.is_done() {
///     for purchase in run.purchases()? {
///         let sample = Sample::from_reply(Reply::new("Invented."), Some("42".into()));
///         run.deliver(purchase, Delivery::Sample(sample.into()))?;
///     }
/// }
/// let decision = run.finish()?;
/// assert_eq!((decision.outcome.answer.as_deref(), decision.outcome.votes), (Some("42"), 4));
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Procedure {
    /// The most samples to draw from each generator.
    pub k: usize,
    /// Their names. Without any, there is one generator.
    pub generators: Vec<String>,
    /// The exponent of the mean verdict.
    pub m: usize,
    /// Stop sampling once the lead is safe. This is approximate.
    pub stops_early: bool,
    /// A model that learned from verdicts gets them all, unless this is [`Verify::None`].
    pub verify: Verify,
    /// The names of signals to buy for every sample that has an answer.
    pub scorers: Vec<String>,
    /// Chooses the signals that the vote sees.
    pub signals: Vec<SignalChoice>,
    /// Says which answers are the same.
    pub answers: AnswerRules,
    /// A model picks the answer and gives a confidence. A strategy also takes the place of `k`,
    /// `generators`, `stops_early`, `verify` and `scorers`.
    pub learned: Option<Learned>,
    /// With either, abstain below this confidence.
    pub min_confidence: f64,
    /// Keep the audit trail.
    pub audit: bool,
}

impl Procedure {
    /// Draws `k` samples, and verifies lazily.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            generators: Vec::new(),
            m: ClrConfig::default().m,
            stops_early: false,
            verify: Verify::default(),
            scorers: Vec::new(),
            signals: Vec::new(),
            answers: AnswerRules::default(),
            learned: None,
            min_confidence: 0.0,
            audit: false,
        }
    }

    /// Buys what `strategy` says.
    pub fn following(strategy: Strategy) -> Self {
        Self {
            learned: Some(Learned::Strategy(strategy)),
            ..Self::new(1)
        }
    }

    /// Refuses settings that would fail only after samples were paid for.
    pub fn validate(&self) -> Result<()> {
        if self.k == 0 {
            return Err(Error::new(ErrorKind::Config, "k must be at least 1"));
        }
        self.config().validate()?;
        self.decider().validate()
    }

    /// Begins on a new problem.
    pub fn start(&self) -> Run {
        Run::new(self.clone())
    }

    /// The most samples that it buys for one problem.
    pub fn most_samples(&self) -> usize {
        self.strategy().map_or(
            self.k.saturating_mul(self.generators.len().max(1)),
            Strategy::most_samples,
        )
    }

    /// The strategy that it follows, if any.
    pub fn strategy(&self) -> Option<&Strategy> {
        match self.learned.as_ref()? {
            Learned::Strategy(strategy) => Some(strategy),
            Learned::Model(_) => None,
        }
    }

    pub(super) fn config(&self) -> ClrConfig {
        ClrConfig::default().with_m(self.m)
    }

    pub(super) fn decider(&self) -> Decider<'_> {
        let plain = Decider::by_method(Method::Clr, self.config());
        let decider = match (
            &self.learned,
            self.strategy().map(|strategy| &strategy.contents().plan),
        ) {
            (None, _) => plain,
            (Some(learned), Some(Plan::Counting(_))) => {
                plain.assessed_by(learned.model(), self.min_confidence)
            }
            (Some(learned), _) => Decider::by_model(learned.model(), self.min_confidence),
        };
        decider.with_audit(self.audit)
    }

    pub(super) fn plan(&self) -> Plan {
        if let Some(strategy) = self.strategy() {
            return strategy.contents().plan.clone();
        }
        let reads_verdicts = self
            .learned
            .as_ref()
            .map(|learned| learned.signals().contains(&Signal::VERDICTS));
        let verify = match (self.verify, reads_verdicts) {
            (Verify::Lazily, Some(true)) => Verify::All,
            (Verify::Lazily, Some(false)) => Verify::None,
            (asked, _) => asked,
        };
        let in_turn =
            |place: usize| Some(self.generators[place.checked_rem(self.generators.len())?].clone());
        Plan::Counting(Counting {
            generators: (0..self.most_samples()).map(in_turn).collect(),
            stops_early: self.stops_early,
            verify,
        })
    }
}
