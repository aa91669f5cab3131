//! Learns how each signal and each generator's lengths are spread. It reads no grade.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use clr_record::{Signals, log_probs};
use clr_vote::{Error, ErrorKind, Result};

use crate::{
    ballot::Ballot,
    model::scaling::{Generator, Measure, Scaling, Summary, log_length},
    numbers::spread,
    pool::Pool,
};

/// The rarer ones count as unseen.
const MOST_GENERATORS: usize = 64;

/// More would not move a quantile, so of a larger file every so many problems are read.
const ENOUGH_SAMPLES: usize = 20_000;

/// A value is kept as a quantile once its normal score is this far above the last one kept.
const QUANTILE_STEP: f64 = 0.1;

/// With more, telling them apart by generator would take more weights than a file can teach.
const MOST_MEASURES_BY_GENERATOR: usize = 2;

/// The inverse of the standard normal distribution.
fn probit(share: f64) -> f64 {
    let mut ends = [-10.0, 10.0];
    for _ in 0..40 {
        let middle = (ends[0] + ends[1]) / 2.0;
        let below = libm::erfc(-middle / std::f64::consts::SQRT_2) / 2.0;
        ends[usize::from(below >= share)] = middle;
    }
    // Rounded, so that the file is short and a middle rank is exactly 0.
    (ends[0] * 1e4).round() / 1e4 + 0.0
}

/// Equal values share their middle rank.
fn quantiles(mut values: Vec<f64>) -> Vec<(f64, f64)> {
    values.sort_unstable_by(f64::total_cmp);
    let len = values.len() as f64;
    let mut quantiles = Vec::new();
    let mut below = 0;
    let mut next_share = 0.0;
    for equal in values.chunk_by(|a, b| a == b) {
        let share = (below as f64 + equal.len() as f64 / 2.0) / len;
        below += equal.len();
        if share >= next_share || below == values.len() {
            let score = probit(share);
            quantiles.push((equal[0], score));
            next_share = libm::erfc(-(score + QUANTILE_STEP) / std::f64::consts::SQRT_2) / 2.0;
        }
    }
    quantiles
}

/// The name of every signal that some answer has, in order.
pub fn signal_names<'a>(pools: impl IntoIterator<Item = &'a Pool>) -> Result<Vec<&'a str>> {
    let mut names = BTreeSet::<&str>::new();
    let mut latest = Vec::new();
    for pool in pools {
        for ballot in pool.samples() {
            // Most samples have just the signals of the one before, which is quick to tell.
            if !ballot.signal_names().eq(latest.iter().copied()) {
                latest = ballot.signal_names().collect();
                names.extend(&latest);
            }
        }
        if names.len() > Signals::MOST {
            let cause = format_args!(
                "there are more than {} different signals; choose some",
                Signals::MOST
            );
            return Err(Error::new(ErrorKind::Input, cause));
        }
    }
    Ok(names.into_iter().collect())
}

/// The commonest generators, in the order of their names. `None` is that of samples that name none.
pub fn generator_names<'a>(pools: impl IntoIterator<Item = &'a Pool>) -> Vec<Option<&'a str>> {
    let mut counts = BTreeMap::new();
    for ballot in pools.into_iter().flat_map(Pool::samples) {
        // A request that failed has no generator of its own.
        if ballot.generator.is_some() || ballot.cluster.is_some() {
            *counts.entry(ballot.generator.as_deref()).or_insert(0_usize) += 1;
        }
    }
    let mut names: Vec<_> = counts.keys().copied().collect();
    names.sort_by_key(|name| Reverse(counts[name]));
    names.truncate(MOST_GENERATORS);
    names.sort_unstable();
    if names.is_empty() { vec![None] } else { names }
}

/// The answers of evenly spaced problems among those that pass, and enough of them.
fn enough<'a>(pools: &[&'a Pool], passes: impl Fn(&Ballot) -> bool) -> Vec<&'a Ballot> {
    let answers = |pool: &'a Pool| {
        pool.samples()
            .iter()
            .filter(|ballot| ballot.cluster.is_some() && passes(ballot))
    };
    let holders: Vec<&Pool> = pools
        .iter()
        .copied()
        .filter(|pool| answers(pool).next().is_some())
        .collect();
    let samples: usize = holders.iter().map(|pool| pool.samples().len()).sum();
    let stride = samples.div_ceil(ENOUGH_SAMPLES).max(1);
    holders
        .into_iter()
        .step_by(stride)
        .flat_map(answers)
        .collect()
}

/// A measure, and the generator and value of each sample that it was learned from.
type Measured = (Measure, Vec<(Option<usize>, f64)>);

fn measures_of(signal: &str, pools: &[&Pool], scaling: &Scaling) -> Vec<Measured> {
    let ballots = enough(pools, |ballot| ballot.has_signal(signal));
    let lists: Vec<_> = ballots
        .iter()
        .filter_map(|ballot| ballot.measured(signal))
        .collect();
    let are_probabilities = lists
        .iter()
        .all(|steps| steps.iter().all(|step| (0.0..=1.0).contains(step)));
    let has_steps = lists.iter().any(|steps| steps.len() > 1);
    let applies = |summary: &Summary| match summary {
        Summary::Mean => true,
        Summary::Lowest | Summary::Last => has_steps,
        Summary::SumOfLogs => has_steps && are_probabilities,
    };
    let generators = ballots
        .iter()
        .map(|ballot| scaling.generator(ballot.generator.as_deref()));
    let generators: Vec<_> = generators.collect();
    let measured = |summary: Summary| {
        let values: Vec<f64> = lists.iter().filter_map(|steps| summary.of(steps)).collect();
        let measure = Measure {
            signal: signal.into(),
            summary,
            quantiles: quantiles(values.clone()),
            by_generator: Vec::new(),
        };
        (measure, generators.iter().copied().zip(values).collect())
    };
    Summary::ALL
        .into_iter()
        .filter(applies)
        .map(measured)
        .collect()
}

/// Learns the scales of `signals`. One that never varies, or that repeats another, is left out.
pub(crate) fn learn(pools: &[&Pool], signals: &[&str]) -> Scaling {
    let names = generator_names(pools.iter().copied());
    let generator = |&name: &Option<&str>| {
        let own = enough(pools, |ballot| {
            names.len() == 1 || ballot.generator.as_deref() == name
        });
        Generator {
            name: name.map(String::from),
            log_length: spread(own.iter().filter_map(|ballot| log_length(ballot))),
        }
    };
    let mut scaling = Scaling {
        generators: names.iter().map(generator).collect(),
        measures: Vec::new(),
        reads_overlaps: pools.iter().any(|pool| pool.has_parts()),
    };

    let mut kept: Vec<Measured> = Vec::new();
    // Of the equal signals of short replies, the mean is the one that more files have.
    let mut signals = signals.to_vec();
    signals.sort_by_key(|&name| name != log_probs::MEAN);
    for signal in signals {
        for (measure, values) in measures_of(signal, pools, &scaling) {
            let may_repeat = |other: &Measure| {
                other.signal == signal || other.signal.starts_with(log_probs::PREFIX)
            };
            if measure.quantiles.len() > 1
                && !kept
                    .iter()
                    .any(|(other, its)| may_repeat(other) && *its == values)
            {
                kept.push((measure, values));
            }
        }
    }
    let are_few = kept.len() <= MOST_MEASURES_BY_GENERATOR;
    for (mut measure, values) in kept {
        if are_few || measure.signal.starts_with(log_probs::PREFIX) {
            let of_generator = |place: usize| {
                let own = values
                    .iter()
                    .filter(|(generator, _)| *generator == Some(place));
                spread(own.map(|&(_, value)| measure.normal_score(value)))
            };
            measure.by_generator = (0..scaling.distinct_generators())
                .map(of_generator)
                .collect();
        }
        scaling.measures.push(measure);
    }
    scaling
}

#[test]
fn normal_scores_are_those_of_the_middle_ranks() {
    assert_eq!(
        [probit(0.5), probit(0.975), probit(0.1)],
        [0.0, 1.96, -1.2816]
    );
    assert_eq!(
        quantiles(vec![1.0, 0.0, 1.0, 1.0, 1.0]),
        [(0.0, -1.2816), (1.0, 0.2533)]
    );
}
