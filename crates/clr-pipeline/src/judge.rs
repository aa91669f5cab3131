//! What decides each problem in `clr vote`, for the command and for Python.

use clr_decide::{Decider, Learned, Method, Outcome, Prepared, Procedure, Rules};
use clr_vote::Result;

use crate::{
    preparer::{Preparer, fault_in},
    summary::{Summary, Warning},
    voting::Voting,
};

/// A fixed method, a model or a strategy, with its settings. Start from `default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Judge {
    /// It decides unless something was learned.
    pub method: Method,
    /// A model, or a strategy to replay.
    pub learned: Option<Learned>,
    /// With one of those, it abstains below this confidence.
    pub min_confidence: f64,
    /// Whether outcomes keep their audit trail.
    pub audit: bool,
}

impl Judge {
    /// Makes `preparer` read what this needs.
    pub fn adapt(&self, preparer: &mut Preparer) -> Result<()> {
        match &self.learned {
            Some(learned) => {
                preparer.read.keep_openings |= self.audit;
                preparer.adapt_to(learned)?;
            }
            None => preparer.rules.scale_signals_for(self.method),
        }
        Ok(())
    }

    /// What decides the problems of a preparer that was [adapted](Self::adapt), and then had these `rules`.
    pub fn begin(
        &self,
        rules: &Rules,
    ) -> Result<impl Fn(&Prepared) -> Result<Outcome, clr_io::Error> + Sync + use<'_>> {
        let decider = match &self.learned {
            Some(learned) => Decider::by_model(learned.model(), self.min_confidence),
            None => Decider::new(self.method),
        };
        let decider = decider.with_audit(self.audit);
        decider.validate()?;
        let mut replay = None;
        if let Some(Learned::Strategy(strategy)) = &self.learned {
            let procedure = replay.insert(Procedure::following(strategy.clone()));
            procedure.rules = rules.clone();
            procedure.min_confidence = self.min_confidence;
            procedure.audit = self.audit;
        }
        Ok(move |prepared: &Prepared| {
            let outcome = match &replay {
                Some(procedure) => procedure.replay(prepared),
                None => decider.decide(prepared),
            };
            outcome.map_err(|cause| fault_in(prepared, cause))
        })
    }

    /// What takes the outcomes as they come.
    pub fn voting(&self) -> Voting {
        Voting::new(self.learned.as_ref().map(Learned::model))
    }

    /// What its method left unused, or had to do without, in the problems of `summary`.
    pub fn hint(&self, summary: &Summary) -> Option<Warning> {
        match self.method {
            _ if self.learned.is_some() => None,
            Method::Majority => None,
            // DeepConf reads log-probs where there are any.
            Method::Deepconf10 | Method::Deepconf90 => summary.deepconf_caveat(),
            _ => summary.unused_signals_hint(),
        }
    }
}
