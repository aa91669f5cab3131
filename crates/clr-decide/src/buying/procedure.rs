//! The settings from which each problem's run starts.

use clr_methods::Method;
use clr_record::Signal;
use clr_vote::{Error, ErrorKind, Result};

use super::{
    plan::{Drawing, FixedPlan, Plan, Plans, Verify},
    strategy::{Learned, Strategy},
};
use crate::{decider::Decider, rules::Rules};

/// How to solve a problem. Start from `new` and set fields.
///
/// ```
/// use clr_decide::{Delivery, Drawing, Procedure, Verify};
/// use clr_record::{Reply, Sample};
///
/// let mut procedure = Procedure::new(32);
/// procedure.drawing = Drawing::Doubling(Default::default());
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
    /// How answers are compared and weighed.
    pub rules: Rules,
    /// Whether to stop sampling once the lead is safe, which is approximate.
    pub drawing: Drawing,
    /// A model that learned from verdicts gets them all, unless this is [`Verify::None`].
    pub verify: Verify,
    /// The names of signals to buy for every sample that has an answer.
    pub scorers: Vec<String>,
    /// A model picks the answer and gives a confidence. A strategy also takes the place of `k`,
    /// `generators`, `drawing`, `verify` and `scorers`.
    pub learned: Option<Learned>,
    /// With either, abstain below this confidence.
    pub min_confidence: f64,
    /// Abstain if a smaller share of the samples agrees with the winner, on its weakest field.
    pub min_share: f64,
    /// What takes over where the replies are of another kind than was learned from. Without it, they are
    /// voted on under `rules` all the same.
    pub for_other_traffic: Option<Box<Procedure>>,
    /// A caller waits for the answer, as at a server. A safe lead then ends the run while samples are
    /// still out, and each problem is held against a model's training data by itself.
    pub caller_waits: bool,
    /// Whether a generator gives the same sample every time, as at a temperature of 0. Each is then
    /// asked once.
    pub is_deterministic: bool,
    /// Keep the audit trail.
    pub audit: bool,
}

impl Procedure {
    /// Draws `k` samples, and verifies lazily.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            generators: Vec::new(),
            rules: Rules::default(),
            drawing: Drawing::All,
            verify: Verify::default(),
            scorers: Vec::new(),
            learned: None,
            min_confidence: 0.0,
            min_share: 0.0,
            for_other_traffic: None,
            caller_waits: false,
            is_deterministic: false,
            audit: false,
        }
    }

    /// Buys what `strategy` says, under the rules that it was tuned under.
    pub fn following(strategy: Strategy) -> Self {
        Self {
            rules: strategy.rules(),
            learned: Some(Learned::Strategy(strategy)),
            ..Self::new(1)
        }
    }

    /// Refuses settings that would fail only after samples were paid for.
    pub fn validate(&self) -> Result<()> {
        if self.k == 0 {
            return Err(Error::new(ErrorKind::Config, "k must be at least 1"));
        }
        if !(0.0..=1.0).contains(&self.min_share) {
            return Err(Error::new(
                ErrorKind::Config,
                "min_share must be from 0 to 1",
            ));
        }
        self.rules.config().validate()?;
        self.decider().validate()
    }

    /// The most samples that it buys for one problem.
    pub fn most_samples(&self) -> usize {
        self.strategy().map_or(
            self.k.saturating_mul(self.generators.len().max(1)),
            Strategy::most_samples,
        )
    }

    pub(super) fn may_abstain(&self) -> bool {
        may_abstain(self.min_share, self.min_confidence, self.learned.as_ref())
    }

    /// The strategy that it follows, if any.
    pub fn strategy(&self) -> Option<&Strategy> {
        match self.learned.as_ref()? {
            Learned::Strategy(strategy) => Some(strategy),
            Learned::Model(_) => None,
        }
    }

    pub(super) fn decider(&self) -> Decider<'_> {
        let plain = Decider::new(Method::Clr);
        let decider = match (
            &self.learned,
            self.strategy().map(|strategy| &strategy.contents().plan),
        ) {
            (None, _) => plain,
            (Some(learned), Some(Plans::One(Plan::Fixed(_)) | Plans::Split(_))) => {
                plain.assessed_by(learned.model(), self.min_confidence)
            }
            (Some(learned), _) => Decider::by_model(learned.model(), self.min_confidence),
        };
        decider
            .with_audit(self.audit)
            .for_a_waiting_caller(self.caller_waits)
    }

    /// The plan of the problem called `name`. Of a split, that is one which `is_possible`, if any is.
    pub(super) fn plan(&self, name: &str, is_possible: impl Fn(&FixedPlan) -> bool) -> Plan {
        match self.strategy().map(|strategy| &strategy.contents().plan) {
            Some(Plans::Split(split)) => {
                let plans = split.plans_for(name);
                let possible = plans.into_iter().find(|plan| is_possible(plan));
                return Plan::Fixed(possible.unwrap_or(plans[0]).clone());
            }
            Some(Plans::One(plan)) => return plan.clone(),
            None => {}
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
        Plan::Fixed(FixedPlan {
            generators: (0..self.most_samples()).map(in_turn).collect(),
            drawing: self.drawing,
            verify,
        })
    }
}

/// Whether these settings of a [`Procedure`] make a limit below which it withholds an answer.
pub fn may_abstain(min_share: f64, min_confidence: f64, learned: Option<&Learned>) -> bool {
    min_share > 0.0 || learned.is_some_and(|own| min_confidence > 0.0 || own.has_a_limit())
}
