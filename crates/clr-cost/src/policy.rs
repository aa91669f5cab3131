//! A head at run time, and its file.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::{Error, Promotion, table::hash_of, train::dot};

const FORMAT: u32 = 2;
/// The first format does not say whether its head was promoted.
const FIRST_FORMAT: u32 = 1;

/// Decides when to call the helper. Serde gives its versioned file, and refuses one that was
/// changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Policy(pub(crate) Contents);

/// The hash is of this as JSON, so a new or reordered field needs a new format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub(crate) plan_blake3: String,
    pub(crate) table_blake3: String,
    pub(crate) held_out: String,
    pub(crate) validated_on: String,
    pub(crate) seed: u64,
    pub(crate) penalty: f64,
    pub(crate) epoch: usize,
    pub(crate) validation_loss: f64,
    pub(crate) validation_rows: usize,
    pub(crate) validation_calls: usize,
    pub(crate) validation_cost: f64,
    pub(crate) cap_percent: usize,
    pub(crate) features: Vec<String>,
    pub(crate) centres: Vec<f64>,
    pub(crate) scales: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    pub(crate) threshold: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) promotion: Option<Promotion>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    clr_format: u32,
    #[serde(flatten)]
    contents: Contents,
    blake3: String,
}

impl From<Policy> for Stored {
    fn from(Policy(contents): Policy) -> Self {
        Self {
            clr_format: if contents.promotion.is_some() {
                FORMAT
            } else {
                FIRST_FORMAT
            },
            blake3: hash_of(&contents),
            contents,
        }
    }
}

impl TryFrom<Stored> for Policy {
    type Error = String;

    fn try_from(
        Stored {
            clr_format,
            contents,
            blake3,
        }: Stored,
    ) -> Result<Self, String> {
        let in_shape = [&contents.centres, &contents.scales, &contents.weights]
            .iter()
            .all(|list| list.len() == contents.features.len());
        match clr_format {
            FIRST_FORMAT..=FORMAT if in_shape && blake3 == hash_of(&contents) => Ok(Self(contents)),
            FIRST_FORMAT..=FORMAT => Err(
                "the policy does not match its stored blake3 hash, so it was changed after fitting"
                    .into(),
            ),
            other => Err(format!(
                "policy format {other} is not known to this clr, which reads formats 1 to {FORMAT}"
            )),
        }
    }
}

impl Policy {
    /// The features that it reads, in order.
    pub fn features(&self) -> &[String] {
        &self.0.features
    }

    /// Whether it may be deployed. `None` for a file of the first format, which does not say.
    pub fn promotion(&self) -> Option<&Promotion> {
        self.0.promotion.as_ref()
    }

    /// Higher means more worth a call. It is not a probability.
    pub fn score(&self, features: &[f64]) -> Result<f64, Error> {
        let Contents {
            centres,
            scales,
            weights,
            ..
        } = &self.0;
        let score = dot(
            features
                .iter()
                .zip(centres)
                .zip(scales)
                .map(|((x, centre), scale)| (x - centre) / scale),
            weights,
        );
        if features.len() == weights.len() && score.is_finite() {
            Ok(score)
        } else {
            Err(Error::Features {
                expected: weights.len(),
            })
        }
    }

    /// Whether to call the helper. Allocates nothing.
    pub fn should_call(&self, features: &[f64]) -> Result<bool, Error> {
        self.score(features)
            .map(|score| self.0.threshold.is_some_and(|threshold| score >= threshold))
    }

    /// [`should_call`](Self::should_call), and if so takes one call from `quota`; false once that
    /// is spent.
    pub fn should_call_within(&self, features: &[f64], quota: &Quota) -> Result<bool, Error> {
        let take = || {
            quota
                .0
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| {
                    left.checked_sub(1)
                })
                .is_ok()
        };
        Ok(self.should_call(features)? && take())
    }
}

/// A hard limit on calls, first come first served. Threads may share it.
#[derive(Debug)]
pub struct Quota(AtomicU64);

impl Quota {
    /// Allows this many calls.
    pub fn new(calls: u64) -> Self {
        Self(calls.into())
    }

    /// How many are left.
    pub fn remaining(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}
