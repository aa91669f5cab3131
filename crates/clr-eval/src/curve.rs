//! Accuracy with fewer samples. Every method is tried on the same random subsets of each pool.

use std::collections::BTreeMap;

use clr_methods::{
    FittedModel, Method, Pool, Questions, Subset, SubsetJudge, in_parallel,
    numbers::{mean, shuffle_first},
};
use clr_vote::{ClrConfig, Result};
use fastrand::Rng;
use serde::Serialize;

use crate::{
    rows::Rows,
    statistics::{Calibration, pass_at_k},
};

/// About how many subsets are drawn for each point, over all problems. The noise from drawing is
/// then half a point.
const SUBSETS: usize = 8000;
/// With few problems, it is they and not the subsets that make the figure rough.
const MOST_SUBSETS_OF_A_POOL: usize = 200;

/// Subsets of more than 256 samples mostly vote alike, so fewer of them are drawn.
const MOST_DRAWS_OF_A_POOL: usize = 256 * MOST_SUBSETS_OF_A_POOL;
const FEWEST_SUBSETS: usize = 10;

/// Accuracy on random subsets of `k` samples, drawn without replacement.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AtK {
    /// The size of the subsets.
    pub k: usize,
    /// The unbiased chance that a subset holds a right sample.
    pub pass_at_k: f64,
    /// The accuracy of each fixed method that ran.
    pub accuracy: BTreeMap<Method, f64>,
    /// Their 95% intervals over problems.
    pub intervals: BTreeMap<Method, [f64; 2]>,
    /// Unless there is too little data.
    pub fitted: Option<FittedAtK>,
}

/// The cross-validated fitted vote on random subsets of one size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FittedAtK {
    /// The share that it gets right.
    pub accuracy: f64,
    /// The 95% interval of the accuracy, over problems.
    pub interval: [f64; 2],
    /// The expected calibration error of its confidence.
    pub ece: f64,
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

pub(crate) fn mean_pass_at(pools: &[Pool], k: usize) -> f64 {
    let pass_at = |pool: &Pool| pass_at_k(pool.samples().len(), pool.right(), k);
    mean(pools.iter().map(pass_at))
}

/// It is empty unless CLR ran.
pub(crate) fn equal_calls(by_k: &[AtK]) -> Vec<EqualCalls> {
    let doublings = by_k.windows(2).filter(|pair| pair[1].k == 2 * pair[0].k);
    let compare = |pair: &[AtK]| {
        Some(EqualCalls {
            calls: pair[1].k,
            clr: *pair[0].accuracy.get(&Method::Clr)?,
            majority: pair[1].accuracy[&Method::Majority],
        })
    };
    doublings.filter_map(compare).collect()
}

/// The places of subsets of `k` of so many `samples`, end to end.
///
/// Each shuffle is cut into as many subsets as it holds, so that all samples come about equally often. Nothing is
/// left to chance at the ends of the curve, which therefore agree with the table.
fn subsets(k: usize, samples: usize, problems: usize, rng: &mut Rng) -> Vec<usize> {
    let mut order: Vec<usize> = (0..samples).collect();
    if k == 1 || k == samples {
        return order;
    }
    let affordable = (MOST_DRAWS_OF_A_POOL / k).max(FEWEST_SUBSETS);
    let wanted = k * SUBSETS
        .div_ceil(problems)
        .min(MOST_SUBSETS_OF_A_POOL)
        .min(affordable);
    let mut places = Vec::with_capacity(wanted);
    while places.len() < wanted {
        let taken = (samples - samples % k).min(wanted - places.len());
        shuffle_first(taken, &mut order, rng);
        places.extend(&order[..taken]);
    }
    places
}

/// What became of one pool's subsets of one size.
#[derive(Default)]
struct Tried {
    /// For each fixed method, the share on which it was right.
    fixed: Vec<f64>,
    fitted: f64,
    /// The fitted vote's confidence on each that has an answer, and whether it was right.
    predictions: Vec<(f64, bool)>,
}

/// Each of `subsets` holds `k` places.
fn try_fixed(
    method: Method,
    pool: &Pool,
    config: &ClrConfig,
    subsets: &[usize],
    k: usize,
) -> Result<f64> {
    let mut picker = None;
    let mut right = 0;
    for subset in subsets.chunks(k) {
        let places = subset.iter().copied();
        right += usize::from(match pool.common_grade(places.clone()) {
            Some(grade) => grade,
            None => {
                let picker =
                    picker.get_or_insert_with(|| method.picker(pool, &pool.own_config(config)));
                let winner = picker
                    .as_mut()
                    .map(|own| own.pick(places))
                    .transpose()?
                    .flatten();
                winner.is_some_and(|own| pool.samples()[subset[own.index]].correct)
            }
        });
    }
    Ok(right as f64 / (subsets.len() / k) as f64)
}

fn try_fitted(
    model: &FittedModel,
    pool: &Pool,
    subsets: &[Vec<usize>],
    sizes: &[usize],
    tried: &mut [Tried],
) -> Result<()> {
    let Some(mut judge) = SubsetJudge::new(model, &[]) else {
        return Ok(());
    };
    let features = judge.features(pool);
    for ((subsets, &k), tried) in subsets.iter().zip(sizes).zip(tried) {
        for samples in subsets.chunks(k) {
            let Some(judged) = judge.judge(
                &features,
                Subset {
                    samples,
                    is_unscored: &[],
                },
            ) else {
                continue;
            };
            let chosen = pool.samples()[judged.first].cluster;
            let members = samples
                .iter()
                .copied()
                .filter(|&own| pool.samples()[own].cluster == chosen);
            // Equal answers may differ in grade, and then it matters which member the model takes.
            let is_right = match pool.common_grade(members) {
                Some(grade) => grade,
                None => (model.choose(&pool.part(samples)?)?)
                    .is_some_and(|own| pool.samples()[samples[own.index()]].correct),
            };
            tried.predictions.push((judged.confidence, is_right));
        }
        let right = tried.predictions.iter().filter(|(_, is_right)| *is_right);
        tried.fitted = right.count() as f64 / (subsets.len() / k) as f64;
    }
    Ok(())
}

/// At each power of two, and at the most samples that every problem has. The fitted vote sees the `trusted` pools.
pub(crate) fn by_k(
    pools: &[Pool],
    trusted: &[Pool],
    rows: &Rows,
    config: &ClrConfig,
    seed: u64,
) -> Result<Vec<AtK>> {
    let most = pools
        .iter()
        .map(|pool| pool.samples().len())
        .min()
        .unwrap_or(1);
    let sizes = std::iter::successors(Some(1), |&k| (k < most).then(|| most.min(2 * k)));
    let sizes: Vec<usize> = sizes.collect();
    let (methods, fitted) = (rows.fixed_methods(), rows.get(Method::Fitted));
    let mut rng = Rng::with_seed(seed);
    let seeds: Vec<u64> = pools.iter().map(|_| rng.u64(..)).collect();
    let try_pool = |place: usize| {
        let (pool, mut rng) = (&pools[place], Rng::with_seed(seeds[place]));
        let of_size = |&k: &usize| subsets(k, pool.samples().len(), pools.len(), &mut rng);
        let subsets: Vec<Vec<usize>> = sizes.iter().map(of_size).collect();
        let mut tried = Vec::new();
        for (subsets, &k) in subsets.iter().zip(&sizes) {
            let fixed = methods
                .iter()
                .map(|&own| try_fixed(own, pool, config, subsets, k));
            tried.push(Tried {
                fixed: fixed.collect::<Result<_>>()?,
                ..Tried::default()
            });
        }
        if let Some(row) = fitted {
            try_fitted(
                &row.entry.models[place],
                &trusted[place],
                &subsets,
                &sizes,
                &mut tried,
            )?;
        }
        Ok(tried)
    };
    let tried: Vec<Vec<Tried>> = in_parallel(pools.len(), try_pool)
        .into_iter()
        .collect::<Result<_>>()?;

    let questions = Questions::of(pools);
    let at_k = |(point, &k): (usize, &usize)| {
        let tried = tried.iter().map(|own| &own[point]);
        let figures = methods.iter().enumerate().map(|(place, &method)| {
            let (accuracy, interval) =
                questions.share_interval(tried.clone().map(|own| own.fixed[place]));
            ((method, accuracy), (method, interval))
        });
        let (accuracy, intervals) = figures.unzip();
        let fitted = fitted.map(|_| {
            let (accuracy, interval) =
                questions.share_interval(tried.clone().map(|own| own.fitted));
            let predictions: Vec<_> = tried.flat_map(|own| &own.predictions).copied().collect();
            FittedAtK {
                accuracy,
                interval,
                ece: Calibration::of(&predictions).ece,
            }
        });
        AtK {
            k,
            pass_at_k: mean_pass_at(pools, k),
            accuracy,
            intervals,
            fitted,
        }
    };
    Ok(sizes.iter().enumerate().map(at_k).collect())
}
