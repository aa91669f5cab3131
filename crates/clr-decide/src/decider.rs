//! From a prepared problem to its outcome, by a method or by a model.

use clr_vote::{ClrConfig, Error, ErrorKind, Result, VerdictMode, VoteResult};

use crate::{
    lazy::lazy_outcome,
    method::Method,
    model::{FittedChoice, Model},
    outcome::{Audit, Outcome},
    prepare::Prepared,
};

/// What a user says about reliabilities. Start from `default()` and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Weighting {
    /// The exponent of the mean verdict. Without one, a problem's own counts, and else the default.
    pub m: Option<usize>,
    /// Count a verdict as 1 above one half and as 0 otherwise.
    pub binary: bool,
}

impl Weighting {
    /// The settings for `prepared`.
    pub fn config_for(&self, prepared: &Prepared) -> ClrConfig {
        self.over(prepared.default_config())
    }

    /// The settings where there is no problem to have a say.
    pub fn config(&self) -> ClrConfig {
        self.over(ClrConfig::default())
    }

    fn over(&self, config: ClrConfig) -> ClrConfig {
        let mode = if self.binary {
            VerdictMode::Binary
        } else {
            VerdictMode::Soft
        };
        config
            .with_m(self.m.unwrap_or(config.m))
            .with_verdict_mode(mode)
    }
}

#[derive(Clone, Copy, Debug)]
enum Judge<'a> {
    Method(Method, ClrConfig),
    Model(&'a Model),
}

/// Picks a problem's answer. The crate's front page has an example.
#[derive(Clone, Copy, Debug)]
pub struct Decider<'a> {
    judge: Judge<'a>,
    /// Gives the confidence in a method's choice.
    assessor: Option<&'a Model>,
    min_confidence: f64,
    audit: bool,
}

impl<'a> Decider<'a> {
    /// Any number of claims is accepted, whatever `config.claim_count` says.
    pub fn by_method(method: Method, config: ClrConfig) -> Self {
        Self {
            judge: Judge::Method(method, config),
            assessor: None,
            min_confidence: 0.0,
            audit: false,
        }
    }

    /// Gives a confidence too, and abstains where that is below `min_confidence` or the model's
    /// own.
    pub fn by_model(model: &'a Model, min_confidence: f64) -> Self {
        Self {
            judge: Judge::Model(model),
            assessor: None,
            min_confidence,
            audit: false,
        }
    }

    pub(crate) fn assessed_by(self, model: &'a Model, min_confidence: f64) -> Self {
        Self {
            assessor: Some(model),
            min_confidence,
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
            Judge::Method(_, config) => return config.validate(),
        };
        Err(Error::new(ErrorKind::Config, fault))
    }

    /// Votes on one problem.
    pub fn decide(&self, prepared: &Prepared) -> Result<Outcome> {
        self.validate()?;
        let pool = &prepared.pool;
        // Only the whole vote has the bounds that samples without verdicts leave.
        let winner_is_enough = !self.audit && !pool.is_partly_verified();
        let outcome = match self.judge {
            Judge::Method(method, config) if method.is_fixed() && winner_is_enough => {
                Outcome::of(prepared, method.winner(pool, &config)?)
            }
            Judge::Method(method, config) => self.report(prepared, method.vote(pool, &config)?),
            Judge::Model(model) => return self.ask(model, prepared),
        };
        let Some(model) = self.assessor else {
            return Ok(outcome);
        };
        let judged = model.judge(pool, outcome.index);
        Ok(with_confidence(
            outcome,
            judged.map_or(0.0, |judged| judged.confidence),
            self.min_confidence,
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
        if self.audit {
            outcome.audit = Some(Audit::of(prepared, vote));
        }
        outcome
    }

    fn ask(&self, model: &Model, prepared: &Prepared) -> Result<Outcome> {
        let Some(choice) = model.vote(&prepared.pool)? else {
            return Ok(self.report(prepared, None));
        };
        let chosen = &choice.vote.all_clusters[choice.cluster];
        let [share, max_share] = shares(&choice, prepared.pool.answered());
        let mut outcome = Outcome {
            answer: prepared.answer(choice.index()).map(String::from),
            index: Some(choice.index()),
            score: chosen.total_reliability,
            share,
            max_share,
            votes: chosen.member_indices().len(),
            tied: false,
            decided_by: Some("model".into()),
            ..self.report(prepared, Some(choice.vote))
        };
        if let Some(audit) = &mut outcome.audit {
            audit.add_choice(prepared, choice.cluster, model);
        }
        if !model.is_calibrated() {
            return Ok(outcome);
        }
        Ok(with_confidence(
            outcome,
            choice.confidence,
            self.min_confidence.max(model.min_confidence()),
        ))
    }
}

/// The least and the most of all reliability that the chosen cluster could have if all were
/// verified.
fn shares(choice: &FittedChoice, answered: usize) -> [f64; 2] {
    let FittedChoice { vote, cluster, .. } = choice;
    let chosen = &vote.all_clusters[*cluster];
    let own = chosen.total_reliability;
    let total: f64 = vote
        .all_clusters
        .iter()
        .map(|cluster| cluster.total_reliability)
        .sum();
    if [0, answered].contains(&vote.verified()) {
        let by_members = chosen.member_indices().len() as f64 / answered as f64;
        return [if total > 0.0 { own / total } else { by_members }; 2];
    }
    let own_room = vote.upper_bound(chosen) - own;
    let room: f64 = vote
        .all_clusters
        .iter()
        .map(|cluster| vote.upper_bound(cluster) - cluster.total_reliability)
        .sum();
    let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
    [
        share(own, total + room - own_room),
        share(own + own_room, total + own_room),
    ]
}

fn with_confidence(mut outcome: Outcome, confidence: f64, least: f64) -> Outcome {
    outcome.confidence = Some(confidence);
    if let Some(audit) = &mut outcome.audit {
        audit.text += &format!("\nmodel confidence: {confidence:.6}");
    }
    if confidence < least {
        outcome.answer = None;
        outcome.index = None;
        outcome.votes = 0;
        outcome.decided_by = None;
    }
    outcome
}
