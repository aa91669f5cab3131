//! Voting with a fitted model: a sigmoid of whether each cluster is right. `clr-eval` does the
//! fitting.

use std::borrow::Cow;

use clr_vote::{ClrConfig, Error, ErrorKind, Result, VoteResult};
use serde::{Deserialize, Serialize};

use crate::{
    features::{FEATURES, of_clusters, sigmoid},
    method::Method,
    pool::Pool,
};

/// Far above any fitted value, and far enough below the end of `f64` that no logit overflows.
const LARGEST_PARAMETER: f64 = 1e100;

/// How far to trust counts, reliabilities and lengths. Serde reads and writes the versioned file of
/// `clr fit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parameters", into = "Parameters")]
pub struct Model(Parameters);

/// The contents of a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    /// [`Parameters::FORMAT`].
    pub clr_format: u32,
    /// How many it learned from.
    pub problems: usize,
    /// Whether any of them had verdicts.
    pub uses_verdicts: bool,
    /// The settings of the vote whose clusters it judges.
    pub config: ClrConfig,
    /// The mean of each feature.
    pub centres: Vec<f64>,
    /// On the centred features, with their scale folded in.
    pub weights: Vec<f64>,
    /// The logit of an average cluster.
    pub bias: f64,
    /// The slope and intercept that turn the chosen cluster's logit into that of the confidence.
    pub calibration: [f64; 2],
}

impl Parameters {
    /// The version of the file.
    pub const FORMAT: u32 = 1;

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

    /// The first cluster with the highest logit, and that logit.
    pub fn best<'a>(&self, clusters: impl Iterator<Item = &'a [f64; FEATURES]>) -> (usize, f64) {
        let logits = clusters.map(|features| self.logit(features)).enumerate();
        logits
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .unwrap_or_default()
    }
}

impl From<Model> for Parameters {
    fn from(model: Model) -> Self {
        model.0
    }
}

impl TryFrom<Parameters> for Model {
    type Error = Error;

    fn try_from(parameters: Parameters) -> Result<Self> {
        let Parameters {
            clr_format,
            config,
            centres,
            weights,
            bias,
            ..
        } = &parameters;
        config.validate()?;
        if *clr_format != Parameters::FORMAT {
            let known = Parameters::FORMAT;
            let fault = format_args!(
                "model format {clr_format} is not known to this clr, which reads format {known}"
            );
            return Err(Error::new(ErrorKind::Input, fault));
        }
        let is_usable = |values: &[f64]| {
            values.len() == FEATURES && values.iter().all(|value| value.abs() < LARGEST_PARAMETER)
        };
        if !(is_usable(centres) && is_usable(weights) && bias.is_finite()) {
            let fault = format_args!("a model must have {FEATURES} finite centres and weights");
            return Err(Error::new(ErrorKind::Input, fault));
        }
        Ok(Self(parameters))
    }
}

/// What a [`Model`] picks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FittedChoice {
    /// The plain CLR vote, whose clusters the model judged.
    pub vote: VoteResult<u32>,
    /// The place in `vote.all_clusters` of the one that is most likely right.
    pub cluster: usize,
    /// The probability that it is.
    pub confidence: f64,
}

impl FittedChoice {
    /// The sample that speaks for the chosen cluster.
    pub fn index(&self) -> usize {
        let chosen = self.vote.all_clusters.get(self.cluster);
        chosen.map_or(self.vote.winner.index, |cluster| cluster.representative_idx)
    }
}

impl Model {
    /// How many problems it learned from.
    pub fn problems(&self) -> usize {
        self.0.problems
    }

    /// Whether it learned from verdicts, and so needs them.
    pub fn uses_verdicts(&self) -> bool {
        self.0.uses_verdicts
    }

    /// Picks a cluster, with the settings that it was fitted under; `None` if no sample has an
    /// answer.
    ///
    /// A model that learned from verdicts refuses a pool with none, since its confidence would mean
    /// nothing.
    pub fn vote(&self, pool: &Pool) -> Result<Option<FittedChoice>> {
        let Self(parameters) = self;
        if parameters.uses_verdicts && pool.verified() == 0 && pool.answered() > 0 {
            return Err(Error::new(
                ErrorKind::Input,
                "the model was fitted on verdicts, and no sample here has any",
            ));
        }
        let pool = if pool.is_partly_verified() {
            Cow::Owned(pool.with_gaps_filled())
        } else {
            Cow::Borrowed(pool)
        };
        let Some(vote) = Method::Clr.vote(&pool, &parameters.config)? else {
            return Ok(None);
        };
        let (cluster, logit) =
            parameters.best(of_clusters(&pool, &vote, parameters.uses_verdicts).iter());
        let [slope, intercept] = parameters.calibration;
        Ok(Some(FittedChoice {
            vote,
            cluster,
            confidence: sigmoid(logit * slope + intercept),
        }))
    }
}
