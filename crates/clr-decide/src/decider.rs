//! From a prepared problem to its outcome, by a method or by a model.

use clr_vote::{ClrConfig, Error, ErrorKind, Result, VerdictMode, VoteResult};

use crate::{
    lazy::lazy_outcome,
    method::Method,
    model::Model,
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
    Model {
        model: &'a Model,
        min_confidence: f64,
    },
}

/// Picks a problem's answer. The crate's front page has an example.
#[derive(Clone, Copy, Debug)]
pub struct Decider<'a> {
    judge: Judge<'a>,
    audit: bool,
}

impl<'a> Decider<'a> {
    /// Any number of claims is accepted, whatever `config.claim_count` says.
    pub fn by_method(method: Method, config: ClrConfig) -> Self {
        Self {
            judge: Judge::Method(method, config),
            audit: false,
        }
    }

    /// Gives a confidence too, and abstains where that is below `min_confidence`.
    pub fn by_model(model: &'a Model, min_confidence: f64) -> Self {
        Self {
            judge: Judge::Model {
                model,
                min_confidence,
            },
            audit: false,
        }
    }

    /// Whether outcomes keep their audit trail, which costs several times the vote.
    #[must_use]
    pub fn with_audit(self, audit: bool) -> Self {
        Self { audit, ..self }
    }

    /// Refuses settings with which no problem could be decided.
    pub fn validate(&self) -> Result<()> {
        match self.judge {
            Judge::Method(_, config) => config.validate(),
            Judge::Model { min_confidence, .. } if (0.0..=1.0).contains(&min_confidence) => Ok(()),
            Judge::Model { .. } => Err(Error::new(
                ErrorKind::Config,
                "min_confidence must be from 0 to 1",
            )),
        }
    }

    /// Votes on one problem.
    pub fn decide(&self, prepared: &Prepared) -> Result<Outcome> {
        self.validate()?;
        // Only the whole vote keeps track of what was not verified.
        let winner_is_enough = !self.audit && !prepared.pool.is_partly_verified();
        match self.judge {
            Judge::Method(method, config) if method.is_fixed() && winner_is_enough => Ok(
                Outcome::of(prepared, method.winner(&prepared.pool, &config)?),
            ),
            Judge::Method(method, config) => {
                Ok(self.report(prepared, method.vote(&prepared.pool, &config)?))
            }
            Judge::Model {
                model,
                min_confidence,
            } => self.ask(model, min_confidence, prepared),
        }
    }

    /// The outcome of a `vote` on `prepared` that the caller ran. `None` is abstaining.
    pub fn report(&self, prepared: &Prepared, vote: Option<VoteResult<u32>>) -> Outcome {
        let plain = || Outcome::of_vote(prepared, vote.as_ref());
        let mut outcome = match self.judge {
            Judge::Method(method, _) if method.is_fixed() => plain(),
            Judge::Method(..) => lazy_outcome(prepared, vote.as_ref()),
            Judge::Model { .. } => Outcome {
                confidence: Some(0.0),
                ..plain()
            },
        };
        if self.audit {
            outcome.audit = Some(Audit::of(prepared, vote));
        }
        outcome
    }

    fn ask(&self, model: &Model, min_confidence: f64, prepared: &Prepared) -> Result<Outcome> {
        let Some(choice) = model.vote(&prepared.pool)? else {
            return Ok(self.report(prepared, None));
        };
        let clusters = &choice.vote.all_clusters;
        let chosen = &clusters[choice.cluster];
        let score = chosen.total_reliability;
        let total: f64 = clusters
            .iter()
            .map(|cluster| cluster.total_reliability)
            .sum();
        let share = if total > 0.0 {
            score / total
        } else {
            chosen.member_indices().len() as f64 / prepared.pool.answered() as f64
        };
        let index = (choice.confidence >= min_confidence).then_some(choice.index());
        let mut outcome = Outcome {
            answer: index
                .and_then(|index| prepared.answer(index))
                .map(String::from),
            index,
            score,
            share,
            max_share: share,
            votes: index.map_or(0, |_| chosen.member_indices().len()),
            tied: false,
            decided_by: index.map(|_| "model".into()),
            confidence: Some(choice.confidence),
            ..self.report(prepared, Some(choice.vote))
        };
        if let Some(audit) = &mut outcome.audit {
            audit.clusters[..=choice.cluster].rotate_right(1);
            audit.text += &format!("\nmodel choice: {:?}", audit.clusters[0].answer);
            audit.text += &format!("\nmodel confidence: {:.6}", choice.confidence);
        }
        Ok(outcome)
    }
}
