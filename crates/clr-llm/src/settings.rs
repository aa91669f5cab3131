//! What a run asks for, and its defaults.

mod checks;
mod effort;
mod procedure;
mod requests;
mod validation;

use std::collections::BTreeMap;

use clr_decide::{AnswerKind, Learned, Rules, Verify};
use clr_record::is_same_name;
use serde_json::Value;

use crate::{
    endpoint::Endpoint,
    error::Error,
    limits::Limits,
    sources::{Generator, Scorer},
};
pub use checks::{Checks, Claims};
pub use effort::Effort;
pub use requests::{Sampling, Wording};

/// Far above any use, and low enough that a slip of the finger is caught before it is paid for.
pub(crate) const MOST_SAMPLES: usize = 10_000;

/// What a run asks for. A resumed run must have the same, apart from URLs, keys, [`Limits`], and
/// how replies are read and voted on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Writes the solutions.
    pub sampler: Endpoint,
    /// Checks the claims. At first it is the sampler.
    pub verifier: Endpoint,
    /// If there are any, they write the solutions in place of the sampler.
    pub generators: Vec<Generator>,
    /// Each gives a signal on every sample that has an answer, or on those that a strategy names.
    pub scorers: Vec<Scorer>,
    /// Samples for each problem and generator, from 1 to 10,000 in all.
    pub k: usize,
    /// Where the conversation has no seed, each request's is derived from this (0). Without it, none is
    /// sent.
    pub seed: Option<u64>,
    /// Which samples have their claims checked. See [`set_checks`](Self::set_checks).
    pub verify: Verify,
    /// What a user asked to have checked. Where that is nothing, scores are kept and do not count.
    checks: Option<Checks>,
    /// Where the claims come from.
    pub claims: Claims,
    /// Ask for log-probs, which give free signals.
    pub logprobs: bool,
    /// Stop sampling once the lead is safe. This is approximate.
    pub adaptive: bool,
    /// How sure that lead must be. Without it, that is 0.8 where a caller waits and samples are only
    /// counted, and 0.95 elsewhere.
    pub stop_at: Option<f64>,
    /// The size of the first round. Without it, the fewest samples that could end the vote.
    pub first: Option<usize>,
    /// How the model is asked for its solutions and its verdicts.
    pub wording: Wording,
    /// The fields that shape a reply.
    pub sampling: Sampling,
    /// How answers are found, compared and weighed. What they leave open, the strategy may say.
    /// Their exponent is also the number of claims for each sample, from 1 to 100.
    pub rules: Rules,
    /// Once an engine has filled `rules` from the strategy: what they would be without it.
    pub(crate) own_rules: Option<Rules>,
    /// The kind of answer where neither names one. Without it, that is `auto` for a conversation
    /// and `math` for a plain question.
    pub default_kind: Option<AnswerKind>,
    /// A fitted model picks the answer and gives a confidence. A strategy also says what to buy.
    pub strategy: Option<Learned>,
    /// With either, abstain below this confidence.
    pub min_confidence: f64,
    /// Abstain if a smaller share of the samples agrees with the winner, on its weakest field.
    pub min_share: f64,
    /// How hard and how long to try.
    pub limits: Limits,
}

impl Settings {
    /// `k` samples from `sampler`, which also verifies.
    pub fn new(sampler: Endpoint, k: usize) -> Self {
        Self {
            verifier: sampler.clone(),
            sampler,
            k,
            seed: Some(0),
            generators: Vec::new(),
            scorers: Vec::new(),
            verify: Verify::Lazily,
            checks: None,
            claims: Claims::Auto,
            logprobs: false,
            adaptive: false,
            stop_at: None,
            first: None,
            wording: Wording::default(),
            sampling: Sampling::default(),
            rules: Rules::default(),
            own_rules: None,
            default_kind: None,
            strategy: None,
            min_confidence: 0.0,
            min_share: 0.0,
            limits: Limits::default(),
        }
    }

    /// The defaults of `clr serve` and of Python's `Engine`, where a caller waits. It stops early, verifies
    /// nothing, sends no seed, tries a request again only twice, and takes answers of any kind.
    pub fn for_serving(sampler: Endpoint, k: usize) -> Self {
        Self {
            adaptive: true,
            verify: Verify::None,
            seed: None,
            default_kind: Some(AnswerKind::Auto),
            limits: Limits::for_serving(),
            ..Self::new(sampler, k)
        }
    }

    /// Whether there is a limit below which the vote withholds its answer.
    pub fn may_abstain(&self) -> bool {
        clr_decide::may_abstain(self.min_share, self.min_confidence, self.strategy.as_ref())
    }

    /// Takes away the strategy and all that serves it: its rules, its checks, the limit on its confidence,
    /// the generators, the scorers and the choice of signals.
    pub fn drop_strategy(&mut self) {
        if self.checks.is_none() && self.verify == Verify::Lazily && self.needs_verdicts() {
            self.verify = Verify::None;
        }
        if let Some(own) = self.own_rules.take() {
            self.rules = own;
        }
        (self.strategy, self.min_confidence) = (None, 0.0);
        self.generators.clear();
        self.scorers.clear();
        self.rules.signals.clear();
    }

    /// [Changes](Rules::changed) the rules, whether or not the strategy's apply.
    pub fn change_rules(&mut self, changes: &BTreeMap<String, Value>) -> Result<(), Error> {
        for rules in [&mut self.rules].into_iter().chain(&mut self.own_rules) {
            let changed = rules.changed(changes);
            *rules = changed.map_err(|error| Error::Settings(error.to_string()))?;
        }
        Ok(())
    }

    /// Fills what the rules leave open from `held`.
    pub(crate) fn fill_rules(&mut self, held: &Rules) {
        if self.strategy.is_some() {
            let filled = self.rules.or(held);
            let own = std::mem::replace(&mut self.rules, filled);
            self.own_rules.get_or_insert(own);
        }
    }

    /// The rules that the strategy holds, if there is one.
    pub(crate) fn held_rules(&self) -> Result<Rules, Error> {
        let held = self.strategy.as_ref().map(Learned::rules).transpose();
        let held = held.map_err(|error| Error::Settings(error.to_string()))?;
        Ok(held.unwrap_or_default())
    }

    /// How many claims each sample is asked for, which is also the exponent.
    pub(crate) fn m(&self) -> usize {
        self.rules.config().m
    }

    /// The kind of answer, where that does not depend on the conversation.
    pub(crate) fn kind(&self) -> Option<AnswerKind> {
        self.rules.kind.or(self.default_kind)
    }

    /// The sampler's, the verifier's and each generator's.
    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        let generators = self.generators.iter().map(|generator| &generator.endpoint);
        [&self.sampler, &self.verifier]
            .into_iter()
            .chain(generators)
    }

    pub(crate) fn scorer(&self, name: &str) -> Option<&Scorer> {
        self.scorers
            .iter()
            .find(|scorer| is_same_name(&scorer.name, name))
    }
}
