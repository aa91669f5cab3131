//! The fitted vote: a sigmoid model of whether a cluster is right.

use clr_vote::{ClrConfig, Error, ErrorKind, Result, VoteResult};
use serde::{Deserialize, Serialize};

use crate::{
    Method, Pool,
    features::{FEATURES, of_clusters},
    logistic,
    pool::completed,
    statistics::mean,
};

const FORMAT: u32 = 1;
/// The same as scikit-learn's `C = 0.1`.
const PENALTY: f64 = 10.0;
/// Made-up choices that agree with their logits, as (logit, right, wrong). They keep a small fit from extremes.
const PRIOR: [(f64, usize, usize); 2] = [(-1.386, 1, 4), (1.386, 4, 1)];
const FEWEST_PROBLEMS: usize = 20;
const FEWEST_OF_EACH_GRADE: usize = 5;

/// How far to trust counts, reliabilities and lengths, learned from graded problems. Serde gives its versioned file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct FittedModel(Stored);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stored {
    clr_format: u32,
    problems: usize,
    uses_verdicts: bool,
    config: ClrConfig,
    centres: Vec<f64>,
    /// On the centred features, with their scale folded in.
    weights: Vec<f64>,
    bias: f64,
    /// The slope and intercept that turn the chosen cluster's logit into that of the confidence.
    calibration: [f64; 2],
}

impl From<FittedModel> for Stored {
    fn from(model: FittedModel) -> Self {
        model.0
    }
}

impl TryFrom<Stored> for FittedModel {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        stored.config.validate()?;
        let is_usable = |values: &[f64]| {
            values.len() == FEATURES && values.iter().all(|value| value.abs() < 1e100)
        };
        let fault = match stored.clr_format {
            FORMAT
                if is_usable(&stored.centres)
                    && is_usable(&stored.weights)
                    && stored.bias.is_finite() =>
            {
                return Ok(Self(stored));
            }
            FORMAT => format!("a model must have {FEATURES} finite centres and weights"),
            other => format!(
                "model format {other} is not known to this clr, which reads format {FORMAT}"
            ),
        };
        Err(Error::new(ErrorKind::Input, fault))
    }
}

/// What a [`FittedModel`] picks.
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
        self.vote
            .all_clusters
            .get(self.cluster)
            .map_or(self.vote.winner.index, |cluster| cluster.representative_idx)
    }
}

impl FittedModel {
    /// Learns from graded pools, with or without verdicts. The same pools always give the same model.
    ///
    /// It needs 20 problems, with 5 right and 5 wrong distinct answers among them.
    pub fn fit(pools: &[Pool], config: &ClrConfig) -> Result<Self> {
        Self::fit_on(completed(pools).iter(), config)
    }

    pub(crate) fn fit_on<'a>(
        pools: impl Iterator<Item = &'a Pool> + Clone,
        config: &ClrConfig,
    ) -> Result<Self> {
        let uses_verdicts = pools.clone().any(|pool| pool.verified() > 0);
        let mut rows = Vec::new();
        let mut spans = Vec::new();
        for pool in pools {
            let Some(vote) = Method::Clr.vote(pool, config)? else {
                continue;
            };
            let grades = vote
                .all_clusters
                .iter()
                .map(|cluster| pool.samples()[cluster.representative_idx].correct);
            spans.push(rows.len()..rows.len() + vote.all_clusters.len());
            rows.extend(
                of_clusters(pool, &vote, uses_verdicts)
                    .into_iter()
                    .zip(grades),
            );
        }
        let right = rows.iter().filter(|(_, correct)| *correct).count();
        let problems = spans.len();
        let wrong = rows.len() - right;
        if problems < FEWEST_PROBLEMS || right.min(wrong) < FEWEST_OF_EACH_GRADE {
            let fault = format_args!(
                "too little data to fit: it takes {FEWEST_PROBLEMS} graded problems with {FEWEST_OF_EACH_GRADE} right and \
                 {FEWEST_OF_EACH_GRADE} wrong answers among them, and there are {problems} with {right} right and {wrong} wrong"
            );
            return Err(Error::new(ErrorKind::Input, fault));
        }
        let centres: Vec<f64> = (0..FEATURES)
            .map(|at| mean(rows.iter().map(|(row, _)| row[at])))
            .collect();
        let deviation =
            |at: usize| mean(rows.iter().map(|(row, _)| (row[at] - centres[at]).powi(2))).sqrt();
        let scales: Vec<f64> = (0..FEATURES)
            .map(deviation)
            .map(|spread| if spread > 1e-9 { 1.0 / spread } else { 0.0 })
            .collect();
        let standardised = |row: &[f64; FEATURES]| -> [f64; FEATURES + 1] {
            std::array::from_fn(|at| {
                if at < FEATURES {
                    (row[at] - centres[at]) * scales[at]
                } else {
                    1.0
                }
            })
        };
        let fitted = logistic::fit(
            &rows
                .iter()
                .map(|(row, correct)| (standardised(row), *correct))
                .collect::<Vec<_>>(),
            PENALTY,
        );
        let weights = scales
            .iter()
            .zip(fitted)
            .map(|(scale, weight)| scale * weight)
            .collect();
        let bias = fitted[FEATURES];
        let calibration = [1.0, 0.0];
        let mut stored = Stored {
            clr_format: FORMAT,
            problems,
            uses_verdicts,
            config: *config,
            centres,
            weights,
            bias,
            calibration,
        };

        // The model is calibrated over all clusters, but confidence is asked of the chosen ones, which are no fair sample.
        let chosen = spans.into_iter().map(|span| {
            let (cluster, logit) = stored.best(rows[span.clone()].iter().map(|(row, _)| row));
            ([logit, 1.0], rows[span][cluster].1)
        });
        let agreeing = PRIOR.iter().flat_map(|&(logit, right, wrong)| {
            [
                vec![([logit, 1.0], true); right],
                vec![([logit, 1.0], false); wrong],
            ]
        });
        stored.calibration =
            logistic::fit(&chosen.chain(agreeing.flatten()).collect::<Vec<_>>(), 0.0);
        Ok(Self(stored))
    }

    /// How many problems it learned from.
    pub fn problems(&self) -> usize {
        self.0.problems
    }

    /// Picks a cluster, with the settings that it was fitted under; `None` if no sample has an answer.
    ///
    /// A model that learned from verdicts refuses a pool with none, since its confidence would mean nothing.
    pub fn vote(&self, pool: &Pool) -> Result<Option<FittedChoice>> {
        let Stored {
            uses_verdicts,
            config,
            calibration,
            ..
        } = &self.0;
        if *uses_verdicts && pool.verified() == 0 && pool.answered() > 0 {
            return Err(Error::new(
                ErrorKind::Input,
                "the model was fitted on verdicts, and no sample here has any",
            ));
        }
        let pool = &completed(std::slice::from_ref(pool))[0];
        let Some(vote) = Method::Clr.vote(pool, config)? else {
            return Ok(None);
        };
        let (cluster, logit) = self.0.best(of_clusters(pool, &vote, *uses_verdicts).iter());
        Ok(Some(FittedChoice {
            vote,
            cluster,
            confidence: logistic::sigmoid(logistic::dot(&[logit, 1.0], calibration)),
        }))
    }
}

impl Stored {
    /// The first cluster with the highest logit, and that logit.
    fn best<'a>(&self, clusters: impl Iterator<Item = &'a [f64; FEATURES]>) -> (usize, f64) {
        let logit = |row: &[f64; FEATURES]| {
            self.bias
                + row
                    .iter()
                    .zip(&self.centres)
                    .zip(&self.weights)
                    .map(|((x, centre), w)| (x - centre) * w)
                    .sum::<f64>()
        };
        clusters
            .map(logit)
            .enumerate()
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .unwrap_or_default()
    }
}
