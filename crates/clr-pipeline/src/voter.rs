//! `clr vote`, for the command and for Python.

use clr_decide::{Decider, Familiarity, Learned, Method, Outcome, Prepared, Procedure};
use clr_vote::Result;

use crate::{preparer::Preparer, summary::Summary};

/// The most outcomes that a [`Voting`] holds back.
const MOST_HELD: usize = 1000;

/// How to vote. Start from `default()` and set fields. The crate's front page has an example.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Voter {
    /// The way to pick, unless something was learned.
    pub method: Method,
    /// A model picks the answer and gives a confidence. A strategy is replayed on each problem.
    pub learned: Option<Learned>,
    /// With either, abstain below this confidence.
    pub min_confidence: f64,
    /// Keep the audit trail.
    pub audit: bool,
}

impl Voter {
    /// Has `preparer` read problems as this vote needs them: under the rules that a model or a
    /// strategy holds, or with the scales that the method implies. It refuses unusable settings.
    pub fn adapt(&self, preparer: &mut Preparer) -> Result<()> {
        let Some(learned) = &self.learned else {
            preparer.rules.scale_signals_for(self.method);
            return Ok(());
        };
        preparer.rules = preparer.rules.or(&learned.rules()?);
        preparer
            .read
            .signals
            .extend(learned.signals().into_iter().map(String::from));
        Decider::by_model(learned.model(), self.min_confidence).validate()
    }

    /// Begins to vote on the problems of some files.
    pub fn start(&self) -> Voting {
        Voting {
            familiarity: self
                .learned
                .as_ref()
                .map(|learned| Familiarity::of(learned.model())),
            held: Vec::new(),
            is_holding: true,
        }
    }

    /// Votes on one problem, under the rules that it was prepared with.
    pub fn vote(&self, prepared: &Prepared) -> Result<Outcome> {
        let decider = match &self.learned {
            Some(Learned::Strategy(strategy)) => {
                let mut procedure = Procedure::following(strategy.clone());
                procedure.rules = prepared.rules().clone();
                procedure.min_confidence = self.min_confidence;
                procedure.audit = self.audit;
                return procedure.replay(prepared);
            }
            Some(learned) => Decider::by_model(learned.model(), self.min_confidence),
            None => Decider::by_method(self.method, prepared.rules().config()),
        };
        decider.with_audit(self.audit).decide(prepared)
    }
}

/// The outcomes of many problems, as they are read.
///
/// Under a model, or while a chosen signal has not been seen, it holds the first outcomes back, so
/// that the wrong file is refused before it gives any.
pub struct Voting {
    familiarity: Option<Familiarity>,
    held: Vec<Outcome>,
    is_holding: bool,
}

impl Voting {
    /// Takes the outcome of one more problem, and the summary of all `so_far`.
    pub fn add(&mut self, outcome: Outcome, so_far: &Summary) {
        if let (Some(familiarity), Some(observation)) =
            (&mut self.familiarity, &outcome.observation)
        {
            familiarity.add(observation);
        }
        self.held.push(outcome);
        if self.is_holding {
            let is_in_doubt = self.familiarity.is_some() || so_far.check_signals().is_err();
            self.is_holding = is_in_doubt && self.held.len() < MOST_HELD;
        }
    }

    /// The outcomes that can be given now. It fails if the problems do not suit the model.
    pub fn take_ready(&mut self) -> Result<Vec<Outcome>> {
        if self.is_holding {
            return Ok(Vec::new());
        }
        self.familiarity
            .iter()
            .try_for_each(Familiarity::check_so_far)?;
        Ok(std::mem::take(&mut self.held))
    }

    /// The outcomes that were still held, and the model's warnings about the whole input. It fails
    /// as [`take_ready`](Self::take_ready) does.
    pub fn finish(self) -> Result<(Vec<Outcome>, Vec<String>)> {
        self.familiarity.iter().try_for_each(Familiarity::check)?;
        let warnings = self.familiarity.iter().flat_map(Familiarity::warnings);
        Ok((self.held, warnings.collect()))
    }
}
