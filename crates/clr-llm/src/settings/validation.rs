//! Refuses settings that would fail only after calls were paid for.

use std::time::Duration;

use clr_record::{Signal, is_same_name, log_probs};
use clr_vote::EarlyStop;

use super::{MOST_SAMPLES, Settings};
use crate::{error::Error, headers};

/// Like the limit on samples, these are far above any use.
const MOST_CLAIMS: usize = 100;
const MOST_IN_FLIGHT: usize = 10_000;

impl Settings {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let require = |holds: bool, rule: &str| {
            if holds {
                Ok(())
            } else {
                Err(Error::Settings(rule.into()))
            }
        };
        let holds =
            |prompt: &Option<String>, slot| prompt.as_ref().is_none_or(|text| text.contains(slot));
        require(
            (1..=MOST_SAMPLES).contains(&self.k.saturating_mul(self.generators.len().max(1))),
            "k must be from 1 to 10,000",
        )?;
        require(
            (1..=MOST_CLAIMS).contains(&self.m()),
            "m must be from 1 to 100",
        )?;
        require(
            (1..=MOST_IN_FLIGHT).contains(&self.limits.concurrency),
            "concurrency must be from 1 to 10,000",
        )?;
        require(
            self.sampling.temperature.is_none_or(f64::is_finite),
            "temperature must be finite",
        )?;
        require(
            self.sampling.top_p.is_none_or(f64::is_finite),
            "top_p must be finite",
        )?;
        require(
            holds(&self.wording.sample_prompt, "{problem}"),
            "the sampling prompt must hold {problem}",
        )?;
        require(
            holds(&self.wording.verify_prompt, "{problem}")
                && holds(&self.wording.verify_prompt, "{claims}"),
            "the verifying prompt must hold {problem} and {claims}",
        )?;
        require(self.first != Some(0), "first must be at least 1")?;
        require(
            self.min_confidence == 0.0 || self.strategy.is_some(),
            "min_confidence needs a strategy",
        )?;
        let caps = [
            self.limits.max_question_calls,
            self.limits.max_question_tokens,
        ];
        require(
            !caps.contains(&Some(0)),
            "a cap on a question must be at least 1",
        )?;
        self.stop_at
            .map(EarlyStop::new)
            .transpose()
            .map_err(|error| Error::Settings(error.to_string()))?;
        require(
            self.limits.deadline != Some(Duration::ZERO),
            "the deadline must be above 0",
        )?;
        for header in self.endpoints().flat_map(|endpoint| &endpoint.headers) {
            headers::parsed(header)?;
        }
        self.check_names()?;
        self.procedure(false)
            .validate()
            .map_err(|error| Error::Settings(error.to_string()))
    }

    fn check_names(&self) -> Result<(), Error> {
        let scorers = || self.scorers.iter().map(|scorer| scorer.name.as_str());
        let names: Vec<&str> = self
            .generators
            .iter()
            .map(|generator| generator.name.as_str())
            .chain(scorers())
            .collect();
        if let Some(place) = (0..names.len()).find(|&place| {
            names[..place]
                .iter()
                .any(|earlier| is_same_name(earlier, names[place]))
        }) {
            return Err(Error::Settings(format!(
                "the name `{}` is given twice",
                names[place]
            )));
        }
        let is_collected = |name: &str| match name {
            _ if scorers().any(|scorer| is_same_name(scorer, name)) => true,
            Signal::VERDICTS => self.verifies(),
            _ => name.starts_with(log_probs::PREFIX),
        };
        match self.signals_read().find(|name| !is_collected(name)) {
            Some(Signal::VERDICTS) => Err(Error::Settings(
                "the vote reads verdicts, so claims must be checked".into(),
            )),
            Some(name) => Err(Error::Settings(format!(
                "the vote reads the signal `{name}`, so it needs a scorer of that name"
            ))),
            None => Ok(()),
        }
    }
}
