//! What each signal and each generator is worth on its own.

use clr_methods::{Pool, Questions, numbers::mean};
use serde::Serialize;

use crate::{
    rows::{Entry, Way},
    statistics::{auc, graded_scores},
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

impl SignalReport {
    /// `entries` are the signal's own.
    pub(crate) fn of(signal: &str, pools: &[Pool], entries: &[Entry]) -> Self {
        let aucs = pools
            .iter()
            .filter_map(|pool| Some((pool, auc(&graded_scores(pool, signal))?)));
        let (contested, aucs): (Vec<&Pool>, Vec<f64>) = aucs.unzip();
        let auc = (!aucs.is_empty())
            .then(|| Questions::of(contested).mean_interval(aucs.iter().copied()));
        let answers = pools
            .iter()
            .flat_map(Pool::samples)
            .filter(|own| own.cluster.is_some());
        let accuracy_of = |way: Way| {
            let entry = entries.iter().find(|own| own.way == way);
            entry.map_or(0.0, |own| own.mean(|attempt| attempt.right))
        };
        Self {
            measured: mean(answers.map(|own| own.has_signal(signal).into())),
            auc: auc.map(|(auc, _)| auc),
            auc_interval: auc.map(|(_, interval)| interval.map(|end| end.clamp(0.0, 1.0))),
            best_of_n: accuracy_of(Way::BestBy(signal.into())),
            weighted_vote: accuracy_of(Way::WeightedBy(signal.into())),
        }
    }
}

impl GeneratorReport {
    /// From its entries for `one` sample and for its `majority`.
    pub(crate) fn of(name: &str, pools: &[Pool], [one, majority]: &[Entry; 2]) -> Self {
        let ballots = pools.iter().flat_map(Pool::samples);
        let own = ballots.filter(|own| own.generator.as_deref() == Some(name));
        let costs = own.clone().filter_map(|own| own.cost);
        Self {
            samples: own.count() as f64 / pools.len() as f64,
            pass_at_1: one.mean(|attempt| attempt.right),
            majority: majority.mean(|attempt| attempt.right),
            oracle: one.mean(|attempt| (attempt.right > 0.0).into()),
            cost: costs.clone().next().map(|_| mean(costs)),
            present: mean(one.attempts.iter().map(|attempt| attempt.is_some().into())),
        }
    }
}
