//! Reads the values of flags, and refuses one that is out of its range while its place can still be named.

use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clr_vote::EarlyStop;

use crate::settings::MOST_SAMPLES;

pub(crate) fn samples() -> RangedU64ValueParser<usize> {
    (1..=MOST_SAMPLES as u64).into()
}

pub(crate) fn stop_at(text: &str) -> Result<f64, Box<dyn std::error::Error + Send + Sync>> {
    let confidence = text.parse()?;
    EarlyStop::new(confidence)?;
    Ok(confidence)
}

/// A number from 0 to 1.
pub fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|own| (0.0..=1.0).contains(own));
    share.ok_or("expected a number from 0 to 1")
}

/// A time above 0.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a number of seconds above 0")
}
