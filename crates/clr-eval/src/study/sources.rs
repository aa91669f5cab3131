//! What each signal and each generator is worth on its own.

use std::collections::{BTreeMap, HashMap};

use clr_decide::{Ballot, Pool, numbers::mean, parts::Summary};
use clr_vote::Result;
use serde::Serialize;

use crate::{
    learn::vocabulary::{generator_names, signal_names},
    statistics::{auc, mean_interval},
};

/// One signal alone. A list of steps counts as its mean, and ties are split evenly.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SignalReport {
    /// The share of answers that have it.
    pub measured: f64,
    /// The chance that a right sample scores above a wrong one of the same problem, averaged over
    /// the problems that have both.
    pub auc: Option<f64>,
    /// Its 95% interval.
    pub auc_interval: Option<[f64; 2]>,
    /// The accuracy of the sample that scores highest.
    pub best_of_n: f64,
    /// The accuracy of the largest sum of scores, or of their ranks in the file unless all are
    /// from 0 to 1.
    pub weighted_vote: f64,
}

/// One generator's samples alone.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GeneratorReport {
    /// How many a problem has, on average.
    pub samples: f64,
    /// The share of them that are right.
    pub pass_at_1: f64,
    /// The accuracy of their majority, with ties split evenly.
    pub majority: f64,
    /// The share of problems in which one is right.
    pub oracle: f64,
    /// The mean cost of one, if they have any.
    pub cost: Option<f64>,
}

pub(crate) fn score(ballot: &Ballot, signal: &str) -> Option<f64> {
    Summary::Mean.of(&ballot.measured(signal)?)
}

/// The share of values in `sorted` that are below `value`, with equal ones as a half.
pub(crate) fn rank(sorted: &[f64], value: f64) -> f64 {
    let below = sorted.partition_point(|&other| other < value);
    let up_to = sorted.partition_point(|&other| other <= value);
    (below + up_to) as f64 / (2 * sorted.len()) as f64
}

pub(crate) fn sorted_scores(pools: &[Pool], signal: &str) -> Vec<f64> {
    let mut scores: Vec<f64> = pools
        .iter()
        .flat_map(Pool::samples)
        .filter_map(|ballot| score(ballot, signal))
        .collect();
    scores.sort_unstable_by(f64::total_cmp);
    scores
}

/// The chance that the candidate with the highest merit is right.
fn top_is_right(candidates: &[(f64, bool)]) -> f64 {
    let highest = candidates
        .iter()
        .map(|(merit, _)| *merit)
        .fold(f64::NEG_INFINITY, f64::max);
    mean(
        candidates
            .iter()
            .filter(|(merit, _)| *merit == highest)
            .map(|&(_, is_right)| is_right.into()),
    )
}

fn weighted_vote<'a>(weighed: impl Iterator<Item = (&'a Ballot, f64)>) -> f64 {
    let mut clusters = HashMap::new();
    for (ballot, weight) in weighed.filter(|(ballot, _)| ballot.cluster.is_some()) {
        clusters
            .entry(ballot.cluster)
            .or_insert((0.0, ballot.correct))
            .0 += weight;
    }
    top_is_right(&clusters.into_values().collect::<Vec<_>>())
}

fn of_signal(pools: &[Pool], signal: &str) -> SignalReport {
    let sorted = sorted_scores(pools, signal);
    let are_probabilities = sorted.iter().all(|score| (0.0..=1.0).contains(score));
    let weight = |score: f64| {
        if are_probabilities {
            score
        } else {
            rank(&sorted, score)
        }
    };
    let mut aucs = Vec::new();
    let mut best_of_n = Vec::new();
    let mut weighted = Vec::new();
    for pool in pools {
        let mut scored: Vec<(&Ballot, f64)> = pool
            .samples()
            .iter()
            .filter_map(|ballot| Some((ballot, score(ballot, signal)?)))
            .collect();
        let graded = |scored: &[(&Ballot, f64)]| {
            scored
                .iter()
                .map(|(ballot, score)| (*score, ballot.correct))
                .collect::<Vec<_>>()
        };
        aucs.extend(auc(&graded(&scored)));
        if scored.is_empty() {
            // Without the signal, any answer is as good as another.
            let highest = sorted.last().copied().unwrap_or(1.0);
            scored.extend(
                pool.samples()
                    .iter()
                    .filter(|ballot| ballot.cluster.is_some())
                    .map(|ballot| (ballot, highest)),
            );
        }
        best_of_n.push(top_is_right(&graded(&scored)));
        weighted.push(weighted_vote(
            scored
                .iter()
                .map(|&(ballot, score)| (ballot, weight(score))),
        ));
    }
    let auc = (!aucs.is_empty()).then(|| mean_interval(aucs.iter().copied()));
    SignalReport {
        measured: sorted.len() as f64 / pools.iter().map(Pool::answered).sum::<usize>() as f64,
        auc: auc.map(|(auc, _)| auc),
        auc_interval: auc.map(|(_, interval)| interval.map(|end| end.clamp(0.0, 1.0))),
        best_of_n: mean(best_of_n),
        weighted_vote: mean(weighted),
    }
}

pub(crate) fn signals(pools: &[Pool]) -> Result<BTreeMap<String, SignalReport>> {
    Ok(signal_names(pools)?
        .into_iter()
        .map(|name| (name.into(), of_signal(pools, name)))
        .collect())
}

pub(crate) fn generators(pools: &[Pool]) -> BTreeMap<String, GeneratorReport> {
    let report = |name: &str| {
        let own = |pool| {
            Pool::samples(pool)
                .iter()
                .filter(|ballot| ballot.generator.as_deref() == Some(name))
        };
        let present = || pools.iter().filter(|pool| own(pool).next().is_some());
        let costs = || pools.iter().flat_map(own).filter_map(|ballot| ballot.cost);
        GeneratorReport {
            samples: mean(pools.iter().map(|pool| own(pool).count() as f64)),
            pass_at_1: mean(
                present().map(|pool| mean(own(pool).map(|ballot| ballot.correct.into()))),
            ),
            majority: mean(
                present().map(|pool| weighted_vote(own(pool).map(|ballot| (ballot, 1.0)))),
            ),
            oracle: mean(present().map(|pool| own(pool).any(|ballot| ballot.correct).into())),
            cost: costs().next().map(|_| mean(costs())),
        }
    };
    generator_names(pools)
        .into_iter()
        .flatten()
        .map(|name| (name.into(), report(name)))
        .collect()
}
