//! From a prepared problem to its outcome, by a method or by a model.

use clr_methods::{Familiarity, FittedModel, Input, Method, Observation, Vote};
use clr_vote::{ClrConfig, Error, ErrorKind, Result};

use crate::{audit::Audit, outcome::Outcome, pick::Pick, prepare::Prepared, traffic::Traffic};

#[derive(Clone, Copy, Debug)]
enum Judge<'a> {
    /// Without settings of its own, it has those of each problem's rules.
    Method(Method, Option<ClrConfig>),
    Model(&'a FittedModel),
}

/// Picks a problem's answer. The crate's front page has an example.
#[derive(Clone, Copy, Debug)]
pub struct Decider<'a> {
    judge: Judge<'a>,
    /// Gives the confidence in a method's choice.
    assessor: Option<&'a FittedModel>,
    min_confidence: f64,
    /// See [`Procedure::caller_waits`](crate::Procedure::caller_waits).
    caller_waits: bool,
    audit: bool,
}

impl<'a> Decider<'a> {
    /// Weighs each problem as its own rules say.
    pub fn new(method: Method) -> Self {
        Self::of(Judge::Method(method, None))
    }

    /// Weighs every problem by `config`. Any number of claims is accepted, whatever
    /// `config.claim_count` says.
    pub fn by_method(method: Method, config: ClrConfig) -> Self {
        Self::of(Judge::Method(method, Some(config)))
    }

    fn of(judge: Judge<'a>) -> Self {
        Self {
            judge,
            assessor: None,
            min_confidence: 0.0,
            caller_waits: false,
            audit: false,
        }
    }

    /// Gives a confidence too, and abstains where that is below `min_confidence` or the model's
    /// own.
    pub fn by_model(model: &'a FittedModel, min_confidence: f64) -> Self {
        Self {
            min_confidence,
            ..Self::of(Judge::Model(model))
        }
    }

    pub(crate) fn assessed_by(self, model: &'a FittedModel, min_confidence: f64) -> Self {
        Self {
            assessor: Some(model),
            min_confidence,
            ..self
        }
    }

    pub(crate) fn for_a_waiting_caller(self, caller_waits: bool) -> Self {
        Self {
            caller_waits,
            ..self
        }
    }

    /// Whether outcomes keep their audit trail, which costs several times the vote.
    #[must_use]
    pub fn with_audit(self, audit: bool) -> Self {
        Self { audit, ..self }
    }

    fn model(&self) -> Option<&'a FittedModel> {
        match self.judge {
            Judge::Model(model) => Some(model),
            Judge::Method(..) => self.assessor,
        }
    }

    /// Refuses settings with which no problem could be decided.
    pub fn validate(&self) -> Result<()> {
        let fault = match self.judge {
            _ if !(0.0..=1.0).contains(&self.min_confidence) => {
                "min_confidence must be from 0 to 1"
            }
            _ if self.min_confidence > 0.0
                && self.model().is_some_and(|own| !own.is_calibrated()) =>
            {
                "what was learned without labels has no confidence to abstain by"
            }
            Judge::Model(_) => return Ok(()),
            Judge::Method(_, config) => {
                return clr_methods::check_config(&config.unwrap_or_default());
            }
        };
        Err(Error::new(ErrorKind::Config, fault))
    }

    /// Votes on one problem.
    pub fn decide(&self, prepared: &Prepared) -> Result<Outcome> {
        self.decide_on(prepared, None)
    }

    /// Under a strategy, only its `purchases` are expected to be there.
    pub(crate) fn decide_on(
        &self,
        prepared: &Prepared,
        purchases: Option<Vec<Input>>,
    ) -> Result<Outcome> {
        self.validate()?;
        let Some(model) = self.model() else {
            return self.judge(prepared, 0.0);
        };
        let mut observation = model.observe(&prepared.pool);
        if let Some((observation, purchases)) = observation.as_mut().zip(purchases) {
            observation.expect_only(purchases, &prepared.pool);
        }
        if let Some(seen) = observation.as_mut().filter(|seen| seen.foreign.is_none()) {
            seen.foreign = Traffic::of_model(model).fault_of_answers(prepared);
        }
        let least = self
            .min_confidence
            .max(model.min_confidence(observation.as_ref()));
        let outcome = match observation
            .as_ref()
            .and_then(|seen| self.why_unfamiliar(model, seen))
        {
            Some(why) => self.without_the_model(prepared, model, why, least)?,
            None => self.judge(prepared, least)?,
        };
        Ok(Outcome {
            observation,
            ..outcome
        })
    }

    /// A caller who cannot stop has no run to judge, so there each problem is a run of its own.
    fn why_unfamiliar(&self, model: &FittedModel, observation: &Observation) -> Option<String> {
        if !self.caller_waits {
            return observation.foreign.clone();
        }
        let mut alone = Familiarity::of(model);
        alone.add(observation);
        alone.fault(1)
    }

    fn without_the_model(
        &self,
        prepared: &Prepared,
        model: &FittedModel,
        why: String,
        least: f64,
    ) -> Result<Outcome> {
        let plain = Decider::by_method(Method::Clr, prepared.pool.own_config(&model.config()));
        let mut outcome = plain.with_audit(self.audit).decide(prepared)?;
        if let Some(audit) = &mut outcome.audit {
            audit.add_line(format_args!("model not used: {why:?}"));
        }
        outcome.unfamiliar = Some(why);
        Ok(if least > 0.0 {
            outcome.abstaining()
        } else {
            outcome
        })
    }

    /// With a model, it abstains below a confidence of `least`.
    fn judge(&self, prepared: &Prepared, least: f64) -> Result<Outcome> {
        let pool = &prepared.pool;
        // Only the whole vote has the bounds that samples without verdicts leave, and the weights of parts.
        let winner_is_enough = !(self.audit || pool.is_partly_verified() || pool.has_parts());
        let (method, config) = match self.judge {
            Judge::Method(method, config) => (method, config.unwrap_or(prepared.rules().config())),
            Judge::Model(model) => return self.ask(model, prepared, least),
        };
        clr_methods::check_config(&config)?;
        let picker = winner_is_enough.then(|| method.picker(pool, &config));
        let outcome = match picker.flatten() {
            Some(mut picker) => {
                let winner = picker.pick(0..pool.samples().len())?;
                let pick = winner.map(|winner| Pick::of_winner(winner, picker.was_tied()));
                Outcome::of(prepared, pick, pool.verified())
            }
            None => self.report(prepared, method, method.vote(pool, &config)?.as_ref()),
        };
        let Some(model) = self.assessor.filter(|own| own.is_calibrated()) else {
            return Ok(outcome);
        };
        let judged = model.judge(pool, outcome.index.or(outcome.closest));
        Ok(with_confidence(
            outcome,
            judged.map_or(0.0, |judged| judged.confidence),
            least,
        ))
    }

    /// The outcome of a `vote` by `method`. `None` is abstaining.
    pub(crate) fn report(
        &self,
        prepared: &Prepared,
        method: Method,
        vote: Option<&Vote>,
    ) -> Outcome {
        let merges = prepared.rules().merge_fields && method.votes_on_parts();
        let pick = vote.map(|vote| {
            let merged = merges.then(|| Pick::of_merging(prepared, vote));
            merged.flatten().unwrap_or_else(|| Pick::of_vote(vote))
        });
        let verified = method
            .saves_calls()
            .then(|| vote.map_or(0, |vote| vote.verified()));
        Outcome {
            verified,
            audit: self.audit.then(|| Audit::of(prepared, vote, method)),
            ..Outcome::of(prepared, pick, verified.unwrap_or(prepared.pool.verified()))
        }
    }

    fn ask(&self, model: &FittedModel, prepared: &Prepared, least: f64) -> Result<Outcome> {
        let choice = model.choose(&prepared.pool)?;
        let choice = choice.as_ref();
        let outcome = Outcome {
            audit: self.audit.then(|| Audit::of_model(prepared, choice, model)),
            confidence: model.is_calibrated().then_some(0.0),
            ..Outcome::of(
                prepared,
                choice.map(Pick::of_model),
                prepared.pool.verified(),
            )
        };
        Ok(match choice.filter(|_| model.is_calibrated()) {
            Some(choice) => with_confidence(outcome, choice.confidence, least),
            None => outcome,
        })
    }
}

fn with_confidence(mut outcome: Outcome, confidence: f64, least: f64) -> Outcome {
    outcome.confidence = Some(confidence);
    if let Some(audit) = &mut outcome.audit {
        audit.add_line(format_args!("model confidence: {confidence:.6}"));
    }
    if confidence < least {
        outcome.abstaining()
    } else {
        outcome
    }
}
