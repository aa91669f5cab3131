//! Every method on the same samples.

use std::collections::BTreeMap;

use clr_vote::{ClrConfig, Error, ErrorKind, Result};
use serde::Serialize;

use crate::{
    Calibration, FittedModel, Method, Pool, advice, paired_interval, pass_at_k,
    picker::Picker,
    pool::completed,
    statistics::{mean, share},
};

const FOLDS: usize = 5;
/// About how many subsets are drawn for each point of a curve, over all problems.
const SUBSETS: usize = 8000;

/// How the methods compare. Shares run from 0 to 1, and every figure is a mean over problems.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// How many problems there are.
    pub problems: usize,
    /// The share of samples that are right.
    pub pass_at_1: f64,
    /// The share of problems with a right sample, which no method can beat.
    pub oracle: f64,
    /// The share of answers that were verified. Below 1, the gaps were filled from the same cluster.
    pub verified: f64,
    /// Every method. `Fitted` is missing when there is too little data.
    pub methods: BTreeMap<Method, MethodReport>,
    /// Accuracy at fewer samples, up to the most that every problem has.
    pub by_k: Vec<AtK>,
    /// CLR against a majority vote on twice the samples.
    pub equal_calls: Vec<EqualCalls>,
    /// Of the fitted vote's confidence, cross-validated.
    pub calibration: Option<Calibration>,
    /// What to do, in one sentence.
    pub advice: String,
}

/// One method's results.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MethodReport {
    /// The share of problems answered rightly.
    pub accuracy: f64,
    /// A paired 95% bootstrap interval for its accuracy less majority's.
    pub vs_majority: [f64; 2],
    /// Samples drawn.
    pub samples: f64,
    /// Samples verified.
    pub verifications: f64,
    /// Tokens in the samples drawn.
    pub tokens: f64,
    /// Problems that it gets right and majority does not.
    pub rescued: usize,
    /// Problems that majority gets right and it does not.
    pub spoiled: usize,
    /// The sample that it picked in each problem.
    #[serde(skip)]
    pub choices: Vec<Option<usize>>,
}

/// Accuracy on random subsets of `k` samples, drawn without replacement.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AtK {
    /// The size of the subsets.
    pub k: usize,
    /// The unbiased chance that a subset holds a right sample.
    pub pass_at_k: f64,
    /// Of each fixed method.
    pub accuracy: BTreeMap<Method, f64>,
}

/// CLR on `calls / 2` samples, each verified, against a majority vote on `calls` samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EqualCalls {
    /// What each spends.
    pub calls: usize,
    /// CLR's accuracy.
    pub clr: f64,
    /// Majority's accuracy.
    pub majority: f64,
}

impl Evaluation {
    /// The results of `method`.
    pub fn method(&self, method: Method) -> Option<&MethodReport> {
        self.methods.get(&method)
    }
}

/// What one method did on one problem.
#[derive(Clone, Copy)]
struct Run {
    choice: Option<usize>,
    samples: usize,
    verifications: usize,
}

fn is_right(pool: &Pool, choice: Option<usize>) -> bool {
    choice.is_some_and(|index| pool.samples()[index].correct)
}

/// Compares all methods on graded `pools`. `seed` fixes the intervals and the subsets.
pub fn evaluate(pools: &[Pool], config: &ClrConfig, seed: u64) -> Result<Evaluation> {
    if pools.is_empty() {
        return Err(Error::new(
            ErrorKind::EmptyPool,
            "there are no graded problems",
        ));
    }
    let count = |of: fn(&Pool) -> usize| pools.iter().map(of).sum::<usize>() as f64;
    let verified = count(Pool::verified) / count(Pool::answered).max(1.0);
    let pools = &*completed(pools);

    let mut runs = BTreeMap::new();
    for method in Method::all().filter(|&method| method != Method::Fitted) {
        let run = |pool: &Pool| {
            let vote = method.vote(pool, config)?;
            let samples = vote.as_ref().map_or(pool.samples().len(), |vote| {
                vote.per_trajectory_reliability.len()
            });
            Ok(Run {
                choice: vote.as_ref().map(|vote| vote.winner.index),
                samples,
                verifications: vote.map_or(0, |vote| vote.verified()),
            })
        };
        runs.insert(method, pools.iter().map(run).collect::<Result<Vec<_>>>()?);
    }
    let calibration = cross_validate(pools, config).map(|choices| {
        let fitted = choices
            .iter()
            .zip(&runs[&Method::Clr])
            .map(|(choice, &run)| Run {
                choice: choice.map(|c| c.0),
                ..run
            });
        runs.insert(Method::Fitted, fitted.collect());
        let stated = choices
            .iter()
            .zip(pools)
            .filter_map(|(choice, pool)| choice.map(|(index, p)| (p, is_right(pool, Some(index)))));
        Calibration::of(&stated.collect::<Vec<_>>())
    });

    let grades = |runs: &[Run]| {
        runs.iter()
            .zip(pools)
            .map(|(run, pool)| is_right(pool, run.choice))
            .collect::<Vec<_>>()
    };
    let majority = grades(&runs[&Method::Majority]);
    let report =
        |runs: &[Run]| {
            let right = grades(runs);
            let wins = |a: &[bool], b: &[bool]| a.iter().zip(b).filter(|&(&a, &b)| a && !b).count();
            MethodReport {
                accuracy: share(&right),
                vs_majority: paired_interval(&right, &majority, seed),
                samples: mean(runs.iter().map(|run| run.samples as f64)),
                verifications: mean(runs.iter().map(|run| run.verifications as f64)),
                tokens: mean(runs.iter().zip(pools).map(|(run, pool)| {
                    pool.lengths[..run.samples].iter().map(|&n| n as f64).sum()
                })),
                rescued: wins(&right, &majority),
                spoiled: wins(&majority, &right),
                choices: runs.iter().map(|run| run.choice).collect(),
            }
        };
    let methods: BTreeMap<_, _> = runs
        .iter()
        .map(|(&method, runs)| (method, report(runs)))
        .collect();

    let most = pools
        .iter()
        .map(|pool| pool.samples().len())
        .min()
        .unwrap_or(1);
    let sizes = std::iter::successors(Some(1), |&k| (k < most).then(|| most.min(2 * k)));
    let by_k = sizes
        .map(|k| at_k(pools, k, config, seed))
        .collect::<Result<Vec<_>>>()?;
    let equal_calls = by_k
        .windows(2)
        .filter(|pair| verified > 0.0 && pair[1].k == 2 * pair[0].k)
        .map(|pair| EqualCalls {
            calls: pair[1].k,
            clr: pair[0].accuracy[&Method::Clr],
            majority: pair[1].accuracy[&Method::Majority],
        });
    Ok(Evaluation {
        problems: pools.len(),
        pass_at_1: mean_pass_at(pools, 1),
        oracle: mean_pass_at(pools, usize::MAX),
        verified,
        advice: advice::advise(&methods, pools.len(), verified > 0.0),
        equal_calls: equal_calls.collect(),
        methods,
        by_k,
        calibration,
    })
}

fn mean_pass_at(pools: &[Pool], k: usize) -> f64 {
    mean(pools.iter().map(|pool| {
        pass_at_k(
            pool.samples().len(),
            pool.samples().iter().filter(|s| s.correct).count(),
            k,
        )
    }))
}

/// Each problem's choice and confidence, by a model that never saw it. `None` if a fold has too little to learn from.
fn cross_validate(pools: &[Pool], config: &ClrConfig) -> Option<Vec<Option<(usize, f64)>>> {
    let others = |fold: usize| {
        pools
            .iter()
            .enumerate()
            .filter(move |(place, _)| place % FOLDS != fold)
            .map(|(_, pool)| pool)
    };
    let models: Vec<_> = (0..FOLDS)
        .map(|fold| FittedModel::fit_on(others(fold), config).ok())
        .collect::<Option<_>>()?;
    let choose = |(place, pool): (usize, &Pool)| {
        Some(
            models[place % FOLDS]
                .vote(pool)
                .ok()?
                .map(|choice| (choice.index(), choice.confidence)),
        )
    };
    pools.iter().enumerate().map(choose).collect()
}

fn at_k(pools: &[Pool], k: usize, config: &ClrConfig, seed: u64) -> Result<AtK> {
    let mut accuracy = BTreeMap::new();
    for method in Method::all().filter(|method| method.is_fixed()) {
        // The same seed gives every method the same subsets.
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut sum = 0.0;
        for pool in pools {
            let mut picker = Picker::new(method, pool, config);
            let mut order: Vec<usize> = (0..pool.samples().len()).collect();
            let draws = if k == order.len() {
                1
            } else {
                SUBSETS.div_ceil(pools.len()).min(200)
            };
            for _ in 0..draws {
                for place in 0..if k < order.len() { k } else { 0 } {
                    let other = rng.u64(place as u64..order.len() as u64) as usize;
                    order.swap(place, other);
                }
                let choice = picker
                    .pick(order[..k].iter().copied())?
                    .map(|winner| order[winner.index]);
                sum += f64::from(is_right(pool, choice)) / draws as f64;
            }
        }
        accuracy.insert(method, sum / pools.len() as f64);
    }
    Ok(AtK {
        k,
        pass_at_k: mean_pass_at(pools, k),
        accuracy,
    })
}
