//! What can be measured without any grade: how far samples agree, and how signals go together.

use std::collections::{BTreeMap, HashMap};

use clr_methods::{Ballot, Pool, generator_names, numbers::mean, signal_names};
use clr_vote::{Error, ErrorKind, Result};
use serde::Serialize;

use super::{groups::Group, served::Served};
use crate::statistics::{correlation, rank, sorted_scores};

/// Correlations are of at most about so many samples, evenly spaced.
const ENOUGH_SAMPLES: usize = 20_000;

/// What `clr eval --json` prints for problems without grades. Shares run from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// How many problems there are.
    pub problems: usize,
    /// The mean share of a problem's answers that its commonest one has.
    pub agreement: f64,
    /// The share of problems whose answers are all the same.
    pub unanimous: f64,
    /// The share whose two commonest answers are equally common.
    pub tied: f64,
    /// Each signal.
    pub signals: BTreeMap<String, SignalAgreement>,
    /// For each generator, the mean share of the other samples that give its answer.
    pub generators: BTreeMap<String, f64>,
    /// What voting did, if the problems are a server's log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served: Option<Served>,
    /// The same, by each value of the field that was asked for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by: BTreeMap<String, Group>,
}

/// How one signal goes with the others, as rank correlations. `None` where either never varies.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SignalAgreement {
    /// The share of answers that have it.
    pub measured: f64,
    /// With the share of the other samples that give the same answer.
    pub with_agreement: Option<f64>,
    /// With each signal.
    pub correlations: BTreeMap<String, Option<f64>>,
}

fn members(pool: &Pool) -> HashMap<u32, usize> {
    let mut members = HashMap::new();
    for cluster in pool.samples().iter().filter_map(|ballot| ballot.cluster) {
        *members.entry(cluster).or_insert(0) += 1;
    }
    members
}

/// Each answer, and the share of the others that agree with it.
fn supported(pool: &Pool) -> impl Iterator<Item = (&Ballot, f64)> {
    let members = members(pool);
    let others = pool.answered().saturating_sub(1).max(1) as f64;
    pool.samples()
        .iter()
        .filter_map(move |ballot| Some((ballot, (members[&ballot.cluster?] - 1) as f64 / others)))
}

fn correlation_of(a: &[Option<f64>], b: &[Option<f64>]) -> Option<f64> {
    correlation(
        &a.iter()
            .zip(b)
            .filter_map(|(a, b)| a.zip(*b))
            .collect::<Vec<_>>(),
    )
}

/// Measures `pools` without reading their grades.
pub fn agreement(pools: &[Pool]) -> Result<Agreement> {
    let answers: Vec<(&Ballot, f64)> = pools.iter().flat_map(supported).collect();
    if answers.is_empty() {
        return Err(Error::new(ErrorKind::NoAnswer, "no sample has an answer"));
    }
    let spaced = || {
        answers
            .iter()
            .step_by(answers.len().div_ceil(ENOUGH_SAMPLES))
    };
    let mut supports: Vec<f64> = spaced().map(|(_, support)| *support).collect();
    supports.sort_unstable_by(f64::total_cmp);
    let support_ranks: Vec<_> = spaced()
        .map(|(_, support)| Some(rank(&supports, *support)))
        .collect();
    let ranks_of = |name| {
        let sorted = sorted_scores(pools, name);
        let ranks: Vec<_> = spaced()
            .map(|(ballot, _)| Some(rank(&sorted, ballot.score(name)?)))
            .collect();
        (name, sorted.len(), ranks)
    };
    let signals: Vec<_> = signal_names(pools)?.into_iter().map(ranks_of).collect();
    let report = |(name, measured, ranks): &(&str, usize, Vec<Option<f64>>)| {
        let with_other = |(other, _, its): &(&str, usize, Vec<Option<f64>>)| {
            (other.to_string(), correlation_of(ranks, its))
        };
        let report = SignalAgreement {
            measured: *measured as f64 / answers.len() as f64,
            with_agreement: correlation_of(ranks, &support_ranks),
            correlations: signals.iter().map(with_other).collect(),
        };
        (name.to_string(), report)
    };
    let of_generator = |name: &str| {
        let own = answers
            .iter()
            .filter(|(ballot, _)| ballot.generator.as_deref() == Some(name));
        (name.to_string(), mean(own.map(|(_, support)| *support)))
    };
    let falling_sizes = |pool: &Pool| {
        let mut sizes: Vec<usize> = members(pool).into_values().collect();
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        sizes
    };
    let sizes: Vec<Vec<usize>> = pools
        .iter()
        .map(falling_sizes)
        .filter(|sizes| !sizes.is_empty())
        .collect();
    Ok(Agreement {
        problems: pools.len(),
        served: None,
        by: BTreeMap::new(),
        agreement: mean(
            sizes
                .iter()
                .map(|sizes| sizes[0] as f64 / sizes.iter().sum::<usize>() as f64),
        ),
        unanimous: mean(sizes.iter().map(|sizes| (sizes.len() == 1).into())),
        tied: mean(
            sizes
                .iter()
                .map(|sizes| (sizes.get(1) == sizes.first()).into()),
        ),
        signals: signals.iter().map(report).collect(),
        generators: generator_names(pools)
            .into_iter()
            .flatten()
            .map(of_generator)
            .collect(),
    })
}
