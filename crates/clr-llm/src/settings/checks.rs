//! What is checked, where a user has not said, and where the claims come from.

use std::str::FromStr;

use clr_decide::{Learned, SignalChoice, Verify};
use clr_record::{Conversation, Signal, log_probs};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::Settings;
use crate::error::Error;

/// Where a sample's claims come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Claims {
    /// Inline for a plain question, and separate for a conversation.
    #[default]
    Auto,
    /// The call that solves the problem lists them too, as in the paper.
    Inline,
    /// A call of their own draws them from the reply, and only if it is to be verified.
    Separate,
}

impl FromStr for Claims {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name(name, "claims must be auto, inline or separate")
    }
}

/// What a user asks to have checked, under the names that `--verify` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Checks {
    /// Claims are checked, and each sample is weighed by its verdicts.
    Claims,
    /// Samples are only counted.
    None,
}

impl FromStr for Checks {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name(name, "verify must be claims or none")
    }
}

/// The variant that serde knows by `name`, in any letter case.
fn by_name<T: DeserializeOwned>(name: &str, rule: &str) -> Result<T, Error> {
    serde_json::from_value(name.to_lowercase().into()).map_err(|_| Error::Settings(rule.into()))
}

impl Settings {
    /// Turns the checking of claims on or off as `asked`, and with `all` for every sample. If nobody
    /// asked, it is turned on where the vote needs verdicts, so call this after the strategy and the
    /// signals are set.
    ///
    /// # Errors
    ///
    /// If `all` are to be checked, and none.
    pub fn set_checks(&mut self, asked: Option<Checks>, all: bool) -> Result<(), Error> {
        self.verify = match asked {
            Some(Checks::None) if all => {
                let rule = "to verify all samples, claims must be checked";
                return Err(Error::Settings(rule.into()));
            }
            _ if all => Verify::All,
            Some(Checks::None) => Verify::None,
            _ if self.verifies() => self.verify,
            Some(Checks::Claims) => Verify::Lazily,
            None if self.needs_verdicts() => Verify::Lazily,
            None => Verify::None,
        };
        self.checks = asked.or(self.checks);
        Ok(())
    }

    fn only_counts(&self) -> bool {
        self.checks == Some(Checks::None)
    }

    /// Whether claims are checked at all.
    pub fn verifies(&self) -> bool {
        self.verify != Verify::None
    }

    /// Whether anything but the count of samples decides: claims, signals, scorers or a strategy.
    pub fn weighs(&self) -> bool {
        self.verifies()
            || self.strategy.is_some()
            || !self.rules.signals.is_empty()
            || !self.scorers.is_empty() && !self.only_counts()
    }

    /// Whether even a lone sample is checked or scored.
    pub fn measures_every_sample(&self) -> bool {
        self.verify == Verify::All || !self.scorers.is_empty()
    }

    /// The signals of a caller's vote, if none were chosen. It waits for its scorers, so they count.
    pub(super) fn implied_signals(&self) -> Vec<SignalChoice> {
        if self.scorers.is_empty() || self.only_counts() || self.strategy.is_some() {
            return Vec::new();
        }
        let verdicts = self.verifies() && self.scorer(Signal::VERDICTS).is_none();
        let names = self.scorers.iter().map(|scorer| scorer.name());
        let names = names.chain(verdicts.then_some(Signal::VERDICTS));
        names.map(SignalChoice::relative).collect()
    }

    pub(super) fn signals_read(&self) -> impl Iterator<Item = &str> {
        self.strategy
            .iter()
            .flat_map(Learned::signals)
            .chain(self.rules.signals.iter().map(SignalChoice::name))
    }

    /// Whether the strategy or the chosen signals take claims to be checked.
    pub(super) fn needs_verdicts(&self) -> bool {
        let has_a_scorer = self
            .scorers
            .iter()
            .any(|scorer| scorer.name == Signal::VERDICTS);
        !has_a_scorer && self.signals_read().any(|name| name == Signal::VERDICTS)
    }

    pub(crate) fn wants_log_probs(&self) -> bool {
        self.logprobs
            || self
                .signals_read()
                .any(|name| name.starts_with(log_probs::PREFIX))
    }

    pub(crate) fn has_inline_claims(&self, conversation: &Conversation) -> bool {
        match self.claims {
            Claims::Auto => conversation.is_plain() && self.verifies(),
            Claims::Inline => true,
            Claims::Separate => false,
        }
    }
}
