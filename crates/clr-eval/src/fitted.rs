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
        let is_usable = |values: &[f64]| values.len() == FEATURES && values.iter().all(|value| value.abs() < 1e100);
        let fault = match stored.clr_format {
            FORMAT if is_usable(&stored.centres) && is_usable(&stored.weights) && stored.bias.is_finite() => {
                return Ok(Self(stored));
            }
            FORMAT => format!("a model must have {FEATURES} finite centres and weights"),
            other => format!("model format {other} is not known to this clr, which reads format {FORMAT}"),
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
        self.vote.all_clusters.get(self.cluster).map_or(self.vote.winner.index, |cluster| cluster.representative_idx)
    }
}

impl FittedModel {
    /// Learns from graded pools, with or without verdicts. The same pools always give the same model.
    ///
    /// It needs 20 problems, with 5 right and 5 wrong distinct answers among them.
    pub fn fit(pools: &[Pool], config: &ClrConfig) -> Result<Self> {
        Self::fit_on(completed(pools).iter(), config)
    }

    pub(crate) fn fit_on<'a>(pools: impl Iterator<Item = &'a Pool> + Clone, config: &ClrConfig) -> Result<Self> {
        let uses_verdicts = pools.clone().any(|pool| pool.verified() > 0);
        let (mut rows, mut problems) = (Vec::new(), 0);
        for pool in pools {
            let Some(vote) = Method::Clr.vote(pool, config)? else { continue };
            let grades = vote.all_clusters.iter().map(|cluster| pool.samples()[cluster.representative_idx].correct);
            rows.extend(of_clusters(pool, &vote, uses_verdicts).into_iter().zip(grades));
            problems += 1;
        }
        let right = rows.iter().filter(|(_, correct)| *correct).count();
        let wrong = rows.len() - right;
        if problems < FEWEST_PROBLEMS || right.min(wrong) < FEWEST_OF_EACH_GRADE {
            let fault = format_args!(
                "too little data to fit: it takes {FEWEST_PROBLEMS} graded problems with {FEWEST_OF_EACH_GRADE} right and \
                 {FEWEST_OF_EACH_GRADE} wrong answers among them, and there are {problems} with {right} right and {wrong} wrong"
            );
            return Err(Error::new(ErrorKind::Input, fault));
        }
        let centres: Vec<f64> = (0..FEATURES).map(|at| mean(rows.iter().map(|(row, _)| row[at]))).collect();
        let deviation = |at: usize| mean(rows.iter().map(|(row, _)| (row[at] - centres[at]).powi(2))).sqrt();
        let scales: Vec<f64> =
            (0..FEATURES).map(deviation).map(|spread| if spread > 1e-9 { 1.0 / spread } else { 0.0 }).collect();
        let standardised = |row: &[f64; FEATURES]| -> [f64; FEATURES + 1] {
            std::array::from_fn(|at| if at < FEATURES { (row[at] - centres[at]) * scales[at] } else { 1.0 })
        };
        let fitted = logistic::fit(
            &rows.iter().map(|(row, correct)| (standardised(row), *correct)).collect::<Vec<_>>(),
            PENALTY,
        );
        let weights = scales.iter().zip(fitted).map(|(scale, weight)| scale * weight).collect();
        Ok(Self(Stored {
            clr_format: FORMAT,
            problems,
            uses_verdicts,
            config: *config,
            centres,
            weights,
            bias: fitted[FEATURES],
        }))
    }

    /// How many problems it learned from.
    pub fn problems(&self) -> usize {
        self.0.problems
    }

    /// Picks a cluster, with the settings that it was fitted under; `None` if no sample has an answer.
    ///
    /// A model that learned from verdicts refuses a pool with none, since its confidence would mean nothing.
    pub fn vote(&self, pool: &Pool) -> Result<Option<FittedChoice>> {
        let Stored { uses_verdicts, config, centres, weights, bias, .. } = &self.0;
        if *uses_verdicts && pool.verified() == 0 && pool.answered() > 0 {
            return Err(Error::new(ErrorKind::Input, "the model was fitted on verdicts, and no sample here has any"));
        }
        let pool = &completed(std::slice::from_ref(pool))[0];
        let Some(vote) = Method::Clr.vote(pool, config)? else { return Ok(None) };
        let logit = |row: [f64; FEATURES]| {
            bias + row.iter().zip(centres).zip(weights).map(|((x, centre), w)| (x - centre) * w).sum::<f64>()
        };
        let logits: Vec<f64> = of_clusters(pool, &vote, *uses_verdicts).into_iter().map(logit).collect();
        let best = (0..logits.len()).reduce(|best, next| if logits[next] > logits[best] { next } else { best });
        // At most one cluster is right, so chances that add up to more than 1 are scaled down.
        let total = logits.iter().map(|&logit| logistic::sigmoid(logit)).sum::<f64>().max(1.0);
        Ok(best.map(|cluster| FittedChoice { vote, cluster, confidence: logistic::sigmoid(logits[cluster]) / total }))
    }
}
