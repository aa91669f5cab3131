//! From a prepared problem to its outcome, by a method or by a model.

use clr_methods::{Familiarity, FittedModel, Input, Method, Observation};
use clr_vote::{ClrConfig, Error, ErrorKind, Result, VoteResult};

use crate::{
    audit::Audit,
    lazy::lazy_outcome,
    merge::merged,
    outcome::{Outcome, PickedBy},
    prepare::Prepared,
};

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
    /// See [`Procedure::always_answers`](crate::Procedure::always_answers).
    always_answers: bool,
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
            always_answers: false,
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

    pub(crate) fn always_answering(self, always_answers: bool) -> Self {
        Self {
            always_answers,
            ..self
        }
    }

    /// Whether outcomes keep their audit trail, which costs several times the vote.
    #[must_use]
    pub fn with_audit(self, audit: bool) -> Self {
        Self { audit, ..self }
    }

    /// Refuses settings with which no problem could be decided.
    pub fn validate(&self) -> Result<()> {
        let fault = match self.judge {
            _ if !(0.0..=1.0).contains(&self.min_confidence) => {
                "min_confidence must be from 0 to 1"
            }
            Judge::Model(model) if self.min_confidence > 0.0 && !model.is_calibrated() => {
                "a model fitted without labels has no confidence to abstain by"
            }
            Judge::Model(_) => return Ok(()),
            Judge::Method(_, config) => return config.unwrap_or_default().validate(),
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
        let model = match self.judge {
            Judge::Model(model) => Some(model),
            Judge::Method(..) => self.assessor,
        };
        let Some(model) = model else {
            return self.judge(prepared, 0.0);
        };
        let mut observation = model.observe(&prepared.pool);
        if let Some((observation, purchases)) = observation.as_mut().zip(purchases) {
            observation.expect_only(purchases, &prepared.pool);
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
        if !self.always_answers {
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
            audit.text += &format!("\nmodel not used: {why:?}");
        }
        outcome.unfamiliar = Some(why);
        Ok(if least > 0.0 && !self.always_answers {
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
        config.validate()?;
        let picker = winner_is_enough.then(|| method.picker(pool, &config));
        let outcome = match picker.flatten() {
            Some(mut picker) => {
                let winner = picker.pick(0..pool.samples().len())?;
                Outcome {
                    tied: picker.was_tied(),
                    ..Outcome::of(prepared, winner)
                }
            }
            None => self.report(prepared, method.vote(pool, &config)?),
        };
        let Some(model) = self.assessor else {
            return Ok(outcome);
        };
        let judged = model.judge(pool, outcome.index.or(outcome.closest));
        Ok(with_confidence(
            outcome,
            judged.map_or(0.0, |judged| judged.confidence),
            least,
        ))
    }

    /// The outcome of a `vote` on `prepared` that the caller ran. `None` is abstaining.
    pub fn report(&self, prepared: &Prepared, vote: Option<VoteResult<u32>>) -> Outcome {
        let plain = || Outcome::of_vote(prepared, vote.as_ref());
        let mut outcome = match self.judge {
            Judge::Method(method, _) if method.is_fixed() => plain(),
            Judge::Method(..) => lazy_outcome(prepared, vote.as_ref()),
            Judge::Model(model) => Outcome {
                confidence: model.is_calibrated().then_some(0.0),
                ..plain()
            },
        };
        let method = match self.judge {
            Judge::Method(method, _) => method,
            Judge::Model(_) => Method::Fitted,
        };
        if let Some(vote) = vote
            .as_ref()
            .filter(|_| prepared.rules().merge_fields && method.votes_on_parts())
        {
            outcome = merged(outcome, prepared, vote);
        }
        if self.audit {
            outcome.audit = Some(Audit::of(prepared, vote, method));
        }
        outcome
    }

    fn ask(&self, model: &FittedModel, prepared: &Prepared, least: f64) -> Result<Outcome> {
        let Some(choice) = model.choose(&prepared.pool)? else {
            return Ok(self.report(prepared, None));
        };
        let chosen = &choice.vote.all_clusters[choice.cluster];
        let [share, max_share] = choice.vote.share_bounds(chosen);
        let mut outcome = Outcome {
            answer: prepared.answer(choice.index()).map(String::from),
            index: Some(choice.index()),
            score: chosen.total_reliability,
            share,
            max_share,
            votes: chosen.member_indices().len(),
            tied: false,
            agreement: prepared.pool.agreement(choice.index()),
            decided_by: Some(PickedBy::Model),
            ..self.report(prepared, Some(choice.vote))
        };
        if let Some(audit) = &mut outcome.audit {
            audit.add_choice(prepared, choice.cluster, model);
        }
        if !model.is_calibrated() {
            return Ok(outcome);
        }
        Ok(with_confidence(outcome, choice.confidence, least))
    }
}

fn with_confidence(mut outcome: Outcome, confidence: f64, least: f64) -> Outcome {
    outcome.confidence = Some(confidence);
    if let Some(audit) = &mut outcome.audit {
        audit.text += &format!("\nmodel confidence: {confidence:.6}");
    }
    if confidence < least {
        outcome.abstaining()
    } else {
        outcome
    }
}
