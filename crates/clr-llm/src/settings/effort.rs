//! How much is spent on one question. Flags, a server's file and a request all say that in these words.

use std::time::Duration;

use serde::Deserialize;

use super::{Checks, Settings};
use crate::error::Error;
#[cfg(feature = "clap")]
use crate::parsers;

/// Changes to [`Settings`]. Start from `default()`, which changes nothing, and set fields. With the feature
/// `clap`, each field is a flag.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Effort {
    /// The most samples for each problem, from each generator
    #[cfg_attr(feature = "clap", arg(long, value_parser = parsers::samples()))]
    pub k: Option<usize>,
    /// Stop drawing samples once the lead is this sure; above 0.5 and below 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "P", value_parser = parsers::stop_at))]
    pub stop_at: Option<f64>,
    /// The size of the first round, after which the pool doubles. More is quicker and dearer. By default it
    /// is the fewest that could end the vote
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = parsers::samples()))]
    pub first: Option<usize>,
    /// What to verify: `claims` weighs each sample by its verdicts, and `none` only counts answers
    #[cfg_attr(feature = "clap", arg(long, value_name = "WHAT"))]
    pub verify: Option<Checks>,
    /// Verify every sample, even after the winner is certain. Use it to collect data for `clr eval`,
    /// `fit` and `tune`
    #[cfg_attr(feature = "clap", arg(long))]
    pub verify_all: bool,
    /// Abstain when the confidence that --strategy gives is below this
    #[cfg_attr(feature = "clap", arg(long, value_name = "P", value_parser = parsers::share))]
    pub min_confidence: Option<f64>,
    /// Decide a question on what has arrived after so long
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SECONDS", value_parser = |text: &str| parsers::seconds(text).map(|own| own.as_secs_f64()), help_heading = "Limits")
    )]
    pub deadline: Option<f64>,
    /// Decide a question on what has arrived after so many requests, retries included
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits"))]
    pub max_question_calls: Option<u64>,
    /// Decide a question on what has arrived after so many tokens, prompts included
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits"))]
    pub max_question_tokens: Option<u64>,
}

impl Effort {
    /// Changes `settings`, whose strategy and signals must be set already.
    pub fn apply_to(&self, settings: &mut Settings) -> Result<(), Error> {
        settings.k = self.k.unwrap_or(settings.k);
        settings.stop_at = self.stop_at.or(settings.stop_at);
        settings.first = self.first.or(settings.first);
        settings.adaptive |= self.stop_at.is_some() || self.first.is_some();
        settings.min_confidence = self.min_confidence.unwrap_or(settings.min_confidence);
        let limits = &mut settings.limits;
        let deadline = self.deadline.map(Duration::try_from_secs_f64).transpose();
        let no_time = |_| Error::Settings("the deadline must be a number of seconds".into());
        limits.deadline = deadline.map_err(no_time)?.or(limits.deadline);
        limits.max_question_calls = self.max_question_calls.or(limits.max_question_calls);
        limits.max_question_tokens = self.max_question_tokens.or(limits.max_question_tokens);
        settings.set_checks(self.verify, self.verify_all)
    }
}
