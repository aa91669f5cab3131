//! The settings of a study, fixed before any row is scored.

use serde::{Deserialize, Serialize};

use crate::Error;

/// The settings of a study. Start from `default()` and set fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// What a call must save to be worth making, each tried in turn (0, 0.25, 1, 4, 16). One must
    /// be 0.
    pub penalties: Vec<f64>,
    /// The first is primary and the rest replicate it (1729, 2718). They are never averaged or
    /// chosen between.
    pub seeds: Vec<u64>,
    /// Passes over the training group (100).
    pub epochs: usize,
    /// Rows in each step (64).
    pub batch_size: usize,
    /// The size of each step (0.1).
    pub learning_rate: f64,
    /// Weight decay (0.0001).
    pub l2: f64,
    /// The most calls for each hundred queries (90).
    pub cap_percent: usize,
    /// The largest net benefit that a row may have, against costs in the wrong unit (4096).
    pub max_row_weight: f64,
    /// The features that heads may use; all if empty.
    pub features: Vec<String>,
    /// Centres and scales each feature that varies, by the training group (off).
    #[serde(alias = "standardize")]
    pub standardise: bool,
    /// Added to a learned policy's cost on every query, for computing its features (0).
    pub feature_cost: f64,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            penalties: vec![0.0, 0.25, 1.0, 4.0, 16.0],
            seeds: vec![1729, 2718],
            epochs: 100,
            batch_size: 64,
            learning_rate: 0.1,
            l2: 1e-4,
            cap_percent: 90,
            max_row_weight: 4096.0,
            features: Vec::new(),
            standardise: false,
            feature_cost: 0.0,
        }
    }
}

impl Plan {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let require = |holds: bool, rule: &str| {
            if holds {
                Ok(())
            } else {
                Err(Error::Plan(rule.into()))
            }
        };
        let non_negative = |value: &f64| (0.0..f64::INFINITY).contains(value);
        require(
            (1..=100).contains(&self.seeds.len()) && self.penalties.len() <= 100,
            "there must be 1 to 100 seeds and penalties",
        )?;
        require(
            (1..self.seeds.len()).all(|at| !self.seeds[..at].contains(&self.seeds[at])),
            "seeds must differ",
        )?;
        require(
            self.penalties.contains(&0.0) && self.penalties.iter().all(non_negative),
            "penalties must include 0, and be finite and not negative",
        )?;
        require(
            (1..=100_000).contains(&self.epochs) && self.batch_size > 0,
            "epochs must be from 1 to 100,000, and batch_size at least 1",
        )?;
        require(self.cap_percent <= 100, "cap_percent must be from 0 to 100")?;
        require(
            [self.learning_rate, self.max_row_weight]
                .iter()
                .all(|v| non_negative(v) && *v > 0.0),
            "learning_rate and max_row_weight must be finite and above 0",
        )?;
        require(
            [self.l2, self.feature_cost].iter().all(non_negative),
            "l2 and feature_cost must be finite and not negative",
        )
    }
}
