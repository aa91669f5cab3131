//! Fits the model that `clr-decide` votes with.

use std::{borrow::Cow, iter::repeat_n};

use clr_decide::{
    FittedChoice, Method, Model, Parameters, Pool,
    features::{FEATURES, mean, of_clusters},
};
use clr_vote::{ClrConfig, Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::logistic::{self, Example};

/// The same as scikit-learn's `C = 0.1`.
const PENALTY: f64 = 10.0;
/// Calibration starts from made-up choices that agree with their logits, which keep a small fit
/// from extremes: at the logit of odds of 4 to 1, four are right and one is wrong, and likewise
/// against.
const PRIOR_ODDS: usize = 4;
const PRIOR_LOGIT: f64 = 1.386;
const FEWEST_PROBLEMS: usize = 20;
const FEWEST_OF_EACH_GRADE: usize = 5;
/// A feature that varies less than this is constant but for rounding, and gets no weight.
const SMALLEST_DEVIATION: f64 = 1e-9;

/// How far to trust counts, reliabilities and lengths, learned from graded problems. Serde gives
/// its versioned file.
///
/// ```
/// use clr_eval::{FittedModel, Pool, Sample};
///
/// // Invented: the sample with the higher verdict is the right one.
/// let sample = |cluster, verdict| Sample::new(Some(cluster), 10).with_verdicts(vec![verdict]);
/// let pool = Pool::new(vec![sample(0, 0.2), sample(1, 0.9).with_correct(true)])?;
/// let model = FittedModel::fit(&vec![pool.clone(); 30], &Default::default())?;
/// assert_eq!(model.vote(&pool)?.unwrap().index(), 1);
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FittedModel(Model);

impl AsRef<Model> for FittedModel {
    fn as_ref(&self) -> &Model {
        &self.0
    }
}

/// The features and grade of each cluster of one problem.
type Clusters = Vec<Example<FEATURES>>;

impl FittedModel {
    /// Learns from graded pools, with or without verdicts. The same pools always give the same
    /// model.
    ///
    /// It needs 20 problems, with 5 right and 5 wrong distinct answers among them.
    pub fn fit(pools: &[Pool], config: &ClrConfig) -> Result<Self> {
        Self::fit_on(&completed(pools).iter().collect::<Vec<_>>(), config)
    }

    pub(crate) fn fit_on(pools: &[&Pool], config: &ClrConfig) -> Result<Self> {
        let uses_verdicts = pools.iter().any(|pool| pool.verified() > 0);
        let mut problems: Vec<Clusters> = Vec::new();
        for pool in pools {
            let Some(vote) = Method::Clr.vote(pool, config)? else {
                continue;
            };
            let grades = vote
                .all_clusters
                .iter()
                .map(|cluster| pool.samples()[cluster.representative_idx].correct);
            problems.push(
                of_clusters(pool, &vote, uses_verdicts)
                    .into_iter()
                    .zip(grades)
                    .collect(),
            );
        }
        check_size(&problems)?;

        let column = |feature: usize| {
            problems
                .iter()
                .flatten()
                .map(move |(features, _)| features[feature])
        };
        let centres: Vec<f64> = (0..FEATURES).map(|feature| mean(column(feature))).collect();
        let scale = |feature: usize| {
            let deviation =
                mean(column(feature).map(|value| (value - centres[feature]).powi(2))).sqrt();
            if deviation > SMALLEST_DEVIATION {
                1.0 / deviation
            } else {
                0.0
            }
        };
        let scales: Vec<f64> = (0..FEATURES).map(scale).collect();
        let standardised = |(features, correct): &Example<FEATURES>| {
            let mut inputs = [1.0; FEATURES + 1];
            for at in 0..FEATURES {
                inputs[at] = (features[at] - centres[at]) * scales[at];
            }
            (inputs, *correct)
        };
        let examples: Vec<_> = problems.iter().flatten().map(standardised).collect();
        let [weights @ .., bias] = logistic::fit(&examples, PENALTY);
        let mut parameters = Parameters {
            clr_format: Parameters::FORMAT,
            problems: problems.len(),
            uses_verdicts,
            config: *config,
            centres,
            weights: scales
                .iter()
                .zip(weights)
                .map(|(scale, weight)| scale * weight)
                .collect(),
            bias,
            calibration: [1.0, 0.0],
        };
        parameters.calibration = calibrate(&parameters, &problems);
        parameters.try_into().map(Self)
    }

    /// How many problems it learned from.
    pub fn problems(&self) -> usize {
        self.0.problems()
    }

    /// Picks a cluster, with the settings that it was fitted under; `None` if no sample has an
    /// answer.
    ///
    /// A model that learned from verdicts refuses a pool with none, since its confidence would mean
    /// nothing.
    pub fn vote(&self, pool: &Pool) -> Result<Option<FittedChoice>> {
        self.0.vote(pool)
    }
}

fn check_size(problems: &[Clusters]) -> Result<()> {
    let count = |grade: bool| {
        problems
            .iter()
            .flatten()
            .filter(|(_, correct)| *correct == grade)
            .count()
    };
    let right = count(true);
    let wrong = count(false);
    let problems = problems.len();
    if problems >= FEWEST_PROBLEMS && right.min(wrong) >= FEWEST_OF_EACH_GRADE {
        return Ok(());
    }
    let fault = format_args!(
        "too little data to fit: it takes {FEWEST_PROBLEMS} graded problems with \
         {FEWEST_OF_EACH_GRADE} right and {FEWEST_OF_EACH_GRADE} wrong answers among them, \
         and there are {problems} with {right} right and {wrong} wrong"
    );
    Err(Error::new(ErrorKind::Input, fault))
}

/// The model is calibrated over all clusters, but confidence is asked of the chosen ones, which are
/// no fair sample.
fn calibrate(parameters: &Parameters, problems: &[Clusters]) -> [f64; 2] {
    let mut examples = Vec::new();
    for clusters in problems {
        let (chosen, logit) = parameters.best(clusters.iter().map(|(features, _)| features));
        examples.push(([logit, 1.0], clusters[chosen].1));
    }
    for (logit, right, wrong) in [(-PRIOR_LOGIT, 1, PRIOR_ODDS), (PRIOR_LOGIT, PRIOR_ODDS, 1)] {
        examples.extend(repeat_n(([logit, 1.0], true), right));
        examples.extend(repeat_n(([logit, 1.0], false), wrong));
    }
    logistic::fit(&examples, 0.0)
}

/// `pools`, with the gaps filled if some but not all answers were verified.
pub(crate) fn completed(pools: &[Pool]) -> Cow<'_, [Pool]> {
    let verified: usize = pools.iter().map(Pool::verified).sum();
    let answered: usize = pools.iter().map(Pool::answered).sum();
    if verified == 0 || verified == answered {
        pools.into()
    } else {
        pools.iter().map(Pool::with_gaps_filled).collect()
    }
}
