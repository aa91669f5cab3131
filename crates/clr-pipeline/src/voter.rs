//! The settings of `clr vote` in one value that owns its model.

use clr_decide::{Decider, Method, Outcome, Prepared, Procedure};
use clr_eval::FittedModel;
use clr_vote::{ClrConfig, Result, VoteResult};

/// How to vote. Start from `default()` and set fields. The crate's front page has an example.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Voter {
    /// The settings. Any number of claims is accepted, whatever `claim_count` says.
    pub config: ClrConfig,
    /// The rule. It is not used when there is a model.
    pub method: Method,
    /// Picks the cluster and gives a confidence.
    pub model: Option<FittedModel>,
    /// Is replayed on each problem, in place of the method and the model.
    pub procedure: Option<Procedure>,
    /// With a model, abstain below this confidence.
    pub min_confidence: f64,
    /// Keep the audit trail.
    pub audit: bool,
}

impl Voter {
    fn decider(&self) -> Decider<'_> {
        let decider = match &self.model {
            Some(model) => Decider::by_model(model.as_ref(), self.min_confidence),
            None => Decider::by_method(self.method, self.config),
        };
        decider.with_audit(self.audit)
    }

    /// Votes on one problem.
    pub fn vote(&self, prepared: &Prepared) -> Result<Outcome> {
        match &self.procedure {
            Some(procedure) => procedure.replay(prepared),
            None => self.decider().decide(prepared),
        }
    }

    /// The outcome of a `vote` on `prepared` that the caller ran, such as a lazy one. `None` is
    /// abstaining.
    pub fn report(&self, prepared: &Prepared, vote: Option<VoteResult<u32>>) -> Outcome {
        self.decider().report(prepared, vote)
    }
}
