//! What each signal and each generator is worth on its own.

use std::collections::{BTreeMap, HashMap};

use clr_methods::{Ballot, Method, Pool, Questions, generator_names, numbers::mean, signal_names};
use clr_vote::Result;
use serde::Serialize;

use crate::statistics::auc;

/// One signal alone. A list of steps counts as its mean, and ties are split evenly.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SignalReport {
    /// The share of answers that have it.
    pub measured: f64,
    /// The chance that a right sample scores above a wrong one of the same problem, averaged over
    /// the problems that have both.
    pub auc: Option<f64>,
    /// The 95% interval of the AUC.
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
    /// The share of problems that have any. The figures above are of those.
    pub present: f64,
}

pub(crate) fn score(ballot: &Ballot, signal: &str) -> Option<f64> {
    let steps = ballot.measured(signal).filter(|steps| !steps.is_empty())?;
    Some(mean(steps.iter().copied()))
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

/// The chance that the largest sum of weights is right. A sample without one borrows, as in any
/// vote.
fn vote_weighted_by(pool: &Pool, weight: impl Fn(&Ballot) -> Option<f64>) -> Result<f64> {
    let answers = || {
        pool.samples()
            .iter()
            .filter(|ballot| ballot.cluster.is_some())
    };
    let weighed = answers().filter_map(&weight).count();
    if [0, pool.answered()].contains(&weighed) {
        return Ok(weighted_vote(
            answers().map(|ballot| (ballot, weight(ballot).unwrap_or(1.0))),
        ));
    }
    let scored = |ballot: &Ballot| {
        Ballot::new(ballot.cluster, ballot.length)
            .with_verdicts(weight(ballot).map(|weight| vec![weight as f32]))
    };
    let scored = Pool::new(pool.samples().iter().map(scored).collect())?;
    let winner = Method::WeightedLast.winner(&scored, &Default::default())?;
    Ok(winner
        .is_some_and(|winner| pool.samples()[winner.index].correct)
        .into())
}

fn of_signal(pools: &[Pool], signal: &str) -> Result<SignalReport> {
    let sorted = sorted_scores(pools, signal);
    let are_probabilities = sorted.iter().all(|score| (0.0..=1.0).contains(score));
    let weight = |ballot: &Ballot| {
        let score = score(ballot, signal)?;
        Some(if are_probabilities {
            score
        } else {
            rank(&sorted, score)
        })
    };
    let mut aucs = Vec::new();
    let mut best_of_n = Vec::new();
    let mut weighted = Vec::new();
    for pool in pools {
        let answers = || {
            pool.samples()
                .iter()
                .filter(|ballot| ballot.cluster.is_some())
        };
        let mut graded: Vec<(f64, bool)> = answers()
            .filter_map(|ballot| Some((score(ballot, signal)?, ballot.correct)))
            .collect();
        aucs.extend(auc(&graded).map(|auc| (pool, auc)));
        if graded.is_empty() {
            // Without the signal, any answer is as good as another.
            graded.extend(answers().map(|ballot| (0.0, ballot.correct)));
        }
        best_of_n.push(top_is_right(&graded));
        weighted.push(vote_weighted_by(pool, weight)?);
    }
    let questions = Questions::of(aucs.iter().map(|&(pool, _)| pool));
    let auc = (!aucs.is_empty()).then(|| questions.mean_interval(aucs.iter().map(|&(_, auc)| auc)));
    Ok(SignalReport {
        measured: sorted.len() as f64 / pools.iter().map(Pool::answered).sum::<usize>() as f64,
        auc: auc.map(|(auc, _)| auc),
        auc_interval: auc.map(|(_, interval)| interval.map(|end| end.clamp(0.0, 1.0))),
        best_of_n: mean(best_of_n),
        weighted_vote: mean(weighted),
    })
}

pub(crate) fn signals(pools: &[Pool]) -> Result<BTreeMap<String, SignalReport>> {
    signal_names(pools)?
        .into_iter()
        .map(|name| Ok((name.into(), of_signal(pools, name)?)))
        .collect()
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
            present: present().count() as f64 / pools.len() as f64,
            cost: costs().next().map(|_| mean(costs())),
        }
    };
    generator_names(pools)
        .into_iter()
        .flatten()
        .map(|name| (name.into(), report(name)))
        .collect()
}
