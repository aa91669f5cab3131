//! What a study works out once for a pool, and reads for each of its subsets and orders.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    sync::{Mutex, PoisonError},
};

use clr_vote::{ClrConfig, DecidedBy};

use super::{Answer, overlap::Comparer, rule};
use crate::ballot::Ballot;

/// In a larger pool, a model compares each sample with only so many, evenly spaced.
const MOST_COLUMNS: usize = 256;

/// A cluster of a subset: the sample that speaks for it, the place at which it first comes, and its size.
pub(crate) type Counted = (usize, usize, usize);

/// The overlaps of a pool's samples.
#[derive(Debug)]
pub(crate) struct Overlaps {
    /// The answers alone, without their evidence.
    ballots: Vec<Ballot>,
    /// Every so manyth sample has a column.
    stride: usize,
    columns: usize,
    values: Vec<f32>,
    /// Each fold and each model of a tuning asks about the same subsets. They are known by a hash.
    majorities: Mutex<foldhash::HashMap<u64, usize>>,
}

impl Overlaps {
    pub(crate) fn of(ballots: &[Ballot]) -> Self {
        let stride = ballots.len().div_ceil(MOST_COLUMNS);
        let (mut comparer, mut values) = (Comparer::default(), Vec::new());
        for own in ballots {
            comparer.overlaps(own, ballots.iter().step_by(stride), &mut values);
        }
        let alone = |own: &Ballot| Ballot {
            generator: own.generator.clone(),
            ..own.answer_alone()
        };
        Self {
            ballots: ballots.iter().map(alone).collect(),
            stride,
            columns: ballots.len().div_ceil(stride),
            values,
            majorities: Mutex::default(),
        }
    }

    /// The place among `clusters` of the one that a vote with no verdicts picks. Of equally large ones,
    /// the first by `rank` leads.
    pub(crate) fn majority<K: Ord>(
        &self,
        clusters: impl Iterator<Item = Counted> + Clone,
        rank: impl Fn(usize) -> K,
    ) -> usize {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        clusters.clone().for_each(|own| own.hash(&mut hasher));
        let known = || (self.majorities.lock()).unwrap_or_else(PoisonError::into_inner);
        if let Some(&winner) = known().get(&hasher.finish()) {
            return winner;
        }
        let mut clusters: Vec<(usize, Counted)> = clusters.enumerate().collect();
        clusters.sort_by_key(|&(place, (.., members))| (std::cmp::Reverse(members), rank(place)));
        let answer = |&(_, (sample, first, members)): &(usize, Counted)| Answer {
            ballot: &self.ballots[sample],
            first,
            members,
            weight: members as f64,
            outputs: self.ballots[sample].outputs.as_deref(),
            known: self.known(sample),
        };
        let answers: Vec<_> = clusters.iter().map(answer).collect();
        let ruling = rule(&answers, DecidedBy::Majority, &ClrConfig::default());
        let (winner, _) = clusters[ruling.winner];
        known().insert(hasher.finish(), winner);
        winner
    }

    /// The place of a `sample` in each row, if it has one.
    pub(crate) fn column(&self, sample: usize) -> Option<usize> {
        (sample.is_multiple_of(self.stride)).then(|| sample / self.stride)
    }

    /// The overlap of a `sample` with that of each column.
    pub(crate) fn row(&self, sample: usize) -> &[f32] {
        &self.values[sample * self.columns..][..self.columns]
    }

    /// The overlaps of a `sample`, if every other has a column.
    pub(crate) fn known(&self, sample: usize) -> Option<KnownOverlaps<'_>> {
        (self.stride == 1).then(|| KnownOverlaps {
            column: sample,
            row: self.row(sample),
        })
    }
}

/// One sample's part of its pool's [`Overlaps`].
#[derive(Clone, Copy)]
pub(crate) struct KnownOverlaps<'a> {
    column: usize,
    row: &'a [f32],
}

impl KnownOverlaps<'_> {
    pub(super) fn with(self, other: Self) -> f32 {
        self.row[other.column]
    }
}
