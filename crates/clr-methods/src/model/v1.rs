//! Models of format 1: a sigmoid of whether each cluster is right. They are read, and no longer
//! fitted.

use std::{borrow::Cow, collections::HashMap};

use clr_vote::{ClrConfig, Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::{
    choice::FittedChoice,
    v1_features::{FEATURES, of_clusters},
};
use crate::{
    method::Method,
    numbers::{place_of_highest, sigmoid},
    pool::Pool,
};

/// Far above any fitted value, and far enough below the end of `f64` that no logit overflows.
const LARGEST_PARAMETER: f64 = 1e100;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ModelV1 {
    clr_format: u32,
    pub(super) problems: usize,
    pub(super) uses_verdicts: bool,
    pub(super) config: ClrConfig,
    centres: Vec<f64>,
    /// On the centred features, with their scale folded in.
    weights: Vec<f64>,
    bias: f64,
    /// The slope and intercept that turn the chosen cluster's logit into that of the confidence.
    calibration: [f64; 2],
}

/// What these models were fitted on: a sample without verdicts has those of the first verified
/// member of its cluster, or else one half.
fn with_gaps_filled(pool: &Pool) -> Result<Pool> {
    let mut lenders = HashMap::new();
    for ballot in pool.samples() {
        if let Some(verdicts) = ballot.counted_verdicts() {
            lenders.entry(ballot.cluster).or_insert(verdicts);
        }
    }
    let mut ballots = pool.samples().to_vec();
    for ballot in &mut ballots {
        let lent = lenders.get(&ballot.cluster).copied().unwrap_or(&[0.5]);
        ballot.verdicts.get_or_insert_with(|| lent.to_vec());
    }
    Pool::new(ballots)
}

impl ModelV1 {
    pub(super) const FORMAT: u32 = 1;

    pub(super) fn check(&self) -> Result<()> {
        self.config.validate()?;
        let is_usable = |values: &[f64]| {
            values.len() == FEATURES && values.iter().all(|value| value.abs() < LARGEST_PARAMETER)
        };
        if !(is_usable(&self.centres) && is_usable(&self.weights) && self.bias.is_finite()) {
            let fault = format_args!("a model must have {FEATURES} finite centres and weights");
            return Err(Error::new(ErrorKind::Input, fault));
        }
        Ok(())
    }

    fn logit(&self, features: &[f64; FEATURES]) -> f64 {
        let centred = features
            .iter()
            .zip(&self.centres)
            .map(|(value, centre)| value - centre);
        self.bias
            + centred
                .zip(&self.weights)
                .map(|(value, weight)| value * weight)
                .sum::<f64>()
    }

    pub(super) fn vote(&self, pool: &Pool) -> Result<Option<FittedChoice>> {
        if self.uses_verdicts && pool.verified() == 0 && pool.answered() > 0 {
            return Err(Error::new(
                ErrorKind::Input,
                "the model was fitted on verdicts, and no sample here has any",
            ));
        }
        let pool = if pool.is_partly_verified() {
            Cow::Owned(with_gaps_filled(pool)?)
        } else {
            Cow::Borrowed(pool)
        };
        let Some(vote) = Method::Clr.vote(&pool, &self.config)? else {
            return Ok(None);
        };
        let features = of_clusters(&pool, &vote, self.uses_verdicts);
        let logits: Vec<f64> = features
            .iter()
            .map(|features| self.logit(features))
            .collect();
        let cluster = place_of_highest(&logits);
        let [slope, intercept] = self.calibration;
        Ok(Some(FittedChoice {
            vote,
            cluster,
            best_member: None,
            confidence: sigmoid(logits[cluster] * slope + intercept),
        }))
    }
}
