//! What a model knows of signals and generators: how to put each on one common scale.

use std::collections::HashMap;

use clr_record::is_same_name;
use serde::{Deserialize, Serialize};

use super::features::{FeatureMatrix, Row};
use crate::{
    ballot::Ballot,
    numbers::{FURTHEST, Spread, mean},
    pool::Pool,
};

/// A step of 0 costs as much as this one, so that the sum of logs stays finite.
const SMALLEST_STEP: f64 = 1e-6;

/// How a list of step scores becomes one number. All leave a single score in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Summary {
    Mean,
    Lowest,
    Last,
    SumOfLogs,
}

impl Summary {
    pub(crate) const ALL: [Self; 4] = [Self::Mean, Self::Lowest, Self::Last, Self::SumOfLogs];

    pub(crate) fn of(self, steps: &[f64]) -> Option<f64> {
        let last = *steps.last()?;
        let steps = steps.iter().copied();
        Some(match self {
            Self::Mean => mean(steps),
            Self::Lowest => steps.fold(last, f64::min),
            Self::Last => last,
            Self::SumOfLogs => steps.map(|step| libm::log(step.max(SMALLEST_STEP))).sum(),
        })
    }
}

/// One summary of one signal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Measure {
    pub(crate) signal: String,
    pub(crate) summary: Summary,
    /// Rising values, each with its normal score: its rank in training, through the inverse of
    /// the normal distribution.
    pub(crate) quantiles: Vec<(f64, f64)>,
    /// Of each generator's normal scores, where the signal may mean something else for each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) by_generator: Vec<Spread>,
}

impl Measure {
    pub(crate) fn normal_score(&self, value: f64) -> f64 {
        let above = self.quantiles.partition_point(|&(known, _)| known < value);
        let below = above.checked_sub(1).map(|place| self.quantiles[place]);
        match (below, self.quantiles.get(above)) {
            (Some((low, from)), Some(&(high, to))) => {
                from + (to - from) * ((value - low) / (high - low))
            }
            (Some((_, score)), None) | (None, Some(&(_, score))) => score,
            (None, None) => 0.0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Generator {
    pub(crate) name: Option<String>,
    pub(crate) log_length: Spread,
}

/// `None` where the length is not known.
pub(crate) fn log_length(ballot: &Ballot) -> Option<f64> {
    (ballot.length > 0).then(|| libm::log1p(ballot.length as f64))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    /// If there is just one, every sample counts as its.
    pub(crate) generators: Vec<Generator>,
    /// Those of one signal stand together.
    pub(crate) measures: Vec<Measure>,
    /// Whether it learned from answers that have parts, and so reads how far they overlap.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) reads_overlaps: bool,
}

impl Scaling {
    /// The place of a generator that it knows.
    pub(crate) fn generator(&self, name: Option<&str>) -> Option<usize> {
        if self.generators.len() == 1 {
            return Some(0);
        }
        let names = || {
            self.generators
                .iter()
                .map(|generator| generator.name.as_deref())
        };
        let is_alike =
            |known: Option<&str>| known.zip(name).is_some_and(|(a, b)| is_same_name(a, b));
        names()
            .position(|known| known == name)
            .or_else(|| names().position(is_alike))
    }

    /// The log length of a sample, in deviations from its generator's mean. `None` if either is not known.
    pub(crate) fn length_score(&self, ballot: &Ballot) -> Option<f64> {
        let generator = &self.generators[self.generator(ballot.generator.as_deref())?];
        Some(generator.log_length.standardise(log_length(ballot)?))
    }

    /// How many generators it tells apart: none, or at least two.
    pub(crate) fn distinct_generators(&self) -> usize {
        if self.generators.len() > 1 {
            self.generators.len()
        } else {
            0
        }
    }

    /// The name of each signal, once.
    pub(crate) fn signals(&self) -> impl Iterator<Item = &str> {
        let runs = self.measures.chunk_by(|a, b| a.signal == b.signal);
        runs.map(|run| run[0].signal.as_str())
    }

    /// The evidence in `pool`, with a row for each sample.
    pub(crate) fn features(&self, pool: &Pool) -> FeatureMatrix {
        let mut matrix = FeatureMatrix::new(self.measures.len());
        matrix.overlaps =
            (self.reads_overlaps && pool.has_parts()).then(|| pool.overlaps().clone());
        let mut clusters = HashMap::new();
        let mut strangers = HashMap::new();
        for (sample, ballot) in pool.samples().iter().enumerate() {
            let name = ballot.generator.as_deref();
            let known = self.generator(name);
            let next_stranger = self.generators.len() + strangers.len();
            let next_cluster = clusters.len();
            matrix.rows.push(Row {
                sample,
                tokens: ballot.length,
                cluster: ballot
                    .cluster
                    .map(|cluster| *clusters.entry(cluster).or_insert(next_cluster)),
                generator: known.unwrap_or_else(|| *strangers.entry(name).or_insert(next_stranger)),
                length: self.length_score(ballot).unwrap_or(0.0),
            });
            for run in self.measures.chunk_by(|a, b| a.signal == b.signal) {
                let steps = ballot.measured(&run[0].signal).unwrap_or_default();
                let score = |measure: &Measure| {
                    Some(measure.normal_score(measure.summary.of(&steps)?) as f32)
                };
                matrix.scores.extend(run.iter().map(score));
            }
        }
        matrix
    }

    pub(super) fn is_sound(&self) -> bool {
        let is_sound = |measure: &Measure| {
            measure
                .quantiles
                .is_sorted_by(|a, b| a.0 < b.0 && (b.0 - a.0).is_finite())
                && measure
                    .quantiles
                    .iter()
                    .all(|(_, score)| score.abs() < 10.0 * FURTHEST)
                && [0, self.distinct_generators()].contains(&measure.by_generator.len())
        };
        !self.generators.is_empty() && self.measures.iter().all(is_sound)
    }
}
