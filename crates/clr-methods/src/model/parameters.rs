//! What a model holds.

use std::collections::BTreeMap;

use clr_vote::ClrConfig;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    coverage::Coverage,
    rules::{Labelled, Unlabelled},
    scaling::Scaling,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rule {
    Labelled(Labelled),
    Unlabelled(Unlabelled),
}

/// Which answers count as right in learning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// Those that were graded so.
    #[default]
    Grades,
    /// Those that agree with the vote on all samples. What is learned from them knows how often it matches
    /// that vote, and not how often it is right.
    FullVote,
}

impl Target {
    /// What a report calls the share of problems on which the target is met.
    pub fn measure(self) -> &'static str {
        match self {
            Self::Grades => "accuracy",
            Self::FullVote => "agreement",
        }
    }

    fn is_grades(&self) -> bool {
        *self == Self::Grades
    }
}

/// A kind of evidence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EvidenceKind {
    Agreement,
    Length,
    Generators,
    Signal(String),
}

/// Which values of a source speak for an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Direction {
    Higher,
    Lower,
}

/// How much one source decided in training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trust {
    pub(crate) source: EvidenceKind,
    /// Its share of the choices. The shares of all sources add up to 1.
    pub(crate) share: f64,
    pub(crate) direction: Direction,
}

/// The confidence below which a model abstains, and why there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Abstention {
    pub(crate) max_error: f64,
    pub(crate) min_confidence: f64,
    /// The share of held-out problems that were answered.
    pub(crate) coverage: f64,
    /// The share of those answers that were wrong.
    pub(crate) error: f64,
}

/// The contents of a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Parameters {
    pub(crate) clr_format: u32,
    /// How many it learned from.
    pub(crate) problems: usize,
    /// The settings of the plain vote that picks a cluster's representative.
    pub(crate) config: ClrConfig,
    /// See [`FittedModel::rules`].
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) rules: BTreeMap<String, Value>,
    /// See [`FittedModel::traffic`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) traffic: Option<Box<Value>>,
    /// The most trusted first.
    pub(crate) trust: Vec<Trust>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) abstention: Option<Abstention>,
    /// Format 2 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) coverage: Option<Coverage>,
    /// What a [`Rule::Labelled`] learned from.
    #[serde(default, skip_serializing_if = "Target::is_grades")]
    pub(crate) target: Target,
    pub(crate) rule: Rule,
    #[serde(rename = "vocabulary")]
    pub(crate) scaling: Scaling,
}

impl Parameters {
    /// The version of the file.
    pub(crate) const FORMAT: u32 = 3;

    /// That of a file with another `target`, which an older reader must not take for grades.
    pub(crate) const TARGETED_FORMAT: u32 = 4;

    /// The last version whose files have no hash.
    pub(super) const UNHASHED_FORMAT: u32 = 2;

    /// The share of its choices that `source` made up; `None` if it does not read it.
    pub(super) fn share_of(&self, source: &EvidenceKind) -> Option<f64> {
        self.trust
            .iter()
            .find(|trust| trust.source == *source)
            .map(|trust| trust.share)
    }
}
