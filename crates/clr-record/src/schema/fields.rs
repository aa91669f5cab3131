//! The names in a problems file, which reading and writing share.

use serde::{Deserialize, Serialize, de};
use strum::IntoStaticStr;

/// The version of the format that is written, and the newest that is read.
pub(super) const FORMAT: u32 = 1;

/// A field of a problem whose name starts so is one of its rules.
pub(super) const RULE_PREFIX: &str = "clr_";

/// Under this name, an object is the bill of a line of a log. Anything else is a field like any other.
pub(super) const USAGE: &str = "usage";

#[derive(Clone, Copy, Deserialize, IntoStaticStr)]
#[serde(field_identifier, rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum ProblemField {
    ClrFormat,
    Id,
    Problem,
    Gold,
    Trajectories,
    #[serde(other)]
    Unknown,
}

impl ProblemField {
    pub(super) fn named(name: &str) -> Self {
        let name = de::value::StrDeserializer::<de::value::Error>::new(name);
        Self::deserialize(name).unwrap_or(Self::Unknown)
    }
}

#[derive(Clone, Copy, Deserialize, IntoStaticStr)]
#[serde(field_identifier, rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum SampleField {
    Answer,
    Text,
    Tokens,
    FinishReason,
    Claims,
    Verdicts,
    Fallback,
    LogProbs,
    ClrMeanLogProb,
    ClrForm,
    Signals,
    Outputs,
    Generator,
    Cost,
    Correct,
    #[serde(other)]
    Unknown,
}

impl SampleField {
    pub(super) fn named(name: &str) -> Self {
        let name = de::value::StrDeserializer::<de::value::Error>::new(name);
        Self::deserialize(name).unwrap_or(Self::Unknown)
    }
}

/// Why a sample that was put to a check lacks some or all of its verdicts.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fallback {
    NoClaims,
    NoVerdicts,
}

/// The fields that one object has had so far, a bit each.
#[derive(Default)]
pub(super) struct Seen(u32);

impl Seen {
    /// Refuses a field that comes twice, since either value could be the one that is meant.
    #[inline]
    pub(super) fn add<E: de::Error>(
        &mut self,
        bit: u32,
        name: impl Into<&'static str>,
    ) -> Result<(), E> {
        if self.0 >> bit & 1 == 1 {
            return Err(E::duplicate_field(name.into()));
        }
        self.0 |= 1 << bit;
        Ok(())
    }
}
