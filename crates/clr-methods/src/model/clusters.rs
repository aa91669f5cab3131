//! What a model knows of each cluster. Changing any of it needs a new model format.

use std::{cmp::Reverse, ops::Range};

use super::{
    features::{FeatureMatrix, Row},
    scaling::Scaling,
};
use crate::numbers::log_of_count;

/// Where each kind of feature stands in a cluster's row.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// For each generator, the share of its samples that the cluster holds.
    pub(crate) generators: Range<usize>,
    /// For each measure, the mean of the members that have it.
    pub(crate) means: Range<usize>,
    /// For each measure that is told by generator, and each generator: the sum of its members'
    /// scores among its own, over its number of samples.
    pub(crate) own: Range<usize>,
    /// For each measure, the highest.
    pub(crate) highest: Range<usize>,
    /// In a model that reads overlaps, how much its first member has in common with the other answers.
    pub(crate) overlap: Range<usize>,
    /// In such a model, 1 if the vote on parts picks it when nothing is verified.
    pub(crate) wins: Range<usize>,
    /// In such a model, for each measure, all answers' scores, each weighed by the overlap with it.
    pub(crate) shared: Range<usize>,
}

impl Layout {
    pub(crate) const SHARE: usize = 0;
    pub(crate) const LOG_COUNT: usize = 1;
    pub(crate) const LENGTH: usize = 2;
    /// Overlaps differ by tenths, and this brings them to the scale of the other features.
    const OVERLAP_SCALE: f64 = 8.0;

    /// The features that say how far samples agree, the plainest first.
    pub(crate) fn agreement(&self) -> Vec<usize> {
        (self.overlap.start..self.wins.end)
            .chain([Self::SHARE, Self::LOG_COUNT])
            .collect()
    }

    /// Those under which any positive weights pick as the majority vote does.
    pub(crate) fn majority(&self) -> Vec<usize> {
        if self.wins.is_empty() {
            self.agreement()
        } else {
            self.wins.clone().collect()
        }
    }

    /// Those of a vote by overlap in which signals only set the samples' weights.
    pub(crate) fn weighted_vote(&self) -> Vec<usize> {
        self.overlap.clone().chain(self.shared.clone()).collect()
    }

    pub(crate) fn of(scaling: &Scaling) -> Self {
        let mut end = Self::LENGTH + 1;
        let mut next = |len: usize| {
            end += len;
            end - len..end
        };
        let measures = &scaling.measures;
        Self {
            generators: next(scaling.distinct_generators()),
            means: next(measures.len()),
            own: next(
                measures
                    .iter()
                    .map(|measure| measure.by_generator.len())
                    .sum(),
            ),
            highest: next(measures.len()),
            overlap: next(scaling.reads_overlaps.into()),
            wins: next(scaling.reads_overlaps.into()),
            shared: next(if scaling.reads_overlaps {
                measures.len()
            } else {
                0
            }),
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.shared.end
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cluster {
    /// The place in the pool of its first member.
    pub(crate) first: usize,
    /// The place in the matrix of that member.
    first_row: usize,
    pub(crate) members: usize,
    /// The length and the place in the matrix of its shortest member, which settle a tie.
    pub(crate) shortest: (usize, usize),
}

/// The clusters of a matrix in order of appearance, and their features. It keeps its memory from
/// one matrix to the next.
#[derive(Clone, Debug)]
pub(crate) struct Clusters<'a> {
    scaling: &'a Scaling,
    pub(crate) layout: Layout,
    pub(crate) all: Vec<Cluster>,
    /// How many samples have an answer.
    pub(crate) answered: usize,
    features: Vec<f64>,
    /// For each cluster and measure, how many members have it.
    measured: Vec<u32>,
    /// By a row's number for its cluster, the place in `all`.
    places: Vec<Option<usize>>,
    samples_by_generator: Vec<u32>,
    /// The rows that others are compared with, each with its column among the overlaps. Where answers are
    /// the same or not, that is its cluster.
    peers: Vec<(usize, usize)>,
}

impl<'a> Clusters<'a> {
    pub(crate) fn new(scaling: &'a Scaling) -> Self {
        Self {
            scaling,
            layout: Layout::of(scaling),
            all: Vec::new(),
            answered: 0,
            features: Vec::new(),
            measured: Vec::new(),
            places: Vec::new(),
            samples_by_generator: Vec::new(),
            peers: Vec::new(),
        }
    }

    pub(crate) fn features(&self, cluster: usize) -> &[f64] {
        let width = self.layout.width();
        &self.features[cluster * width..][..width]
    }

    /// The share of the measures that no member of a cluster has.
    pub(crate) fn unmeasured(&self, cluster: usize) -> f64 {
        let measures = self.layout.means.len();
        let counts = &self.measured[cluster * measures..][..measures];
        counts.iter().filter(|&&count| count == 0).count() as f64 / measures.max(1) as f64
    }

    /// The place in `all` of a row's cluster.
    pub(crate) fn place_of(&self, cluster: Option<usize>) -> Option<usize> {
        *self.places.get(cluster?)?
    }

    pub(crate) fn gather(&mut self, matrix: &FeatureMatrix) {
        self.count(matrix);
        self.features.clear();
        self.features
            .resize(self.all.len() * self.layout.width(), 0.0);
        self.measured.clear();
        self.measured
            .resize(self.all.len() * self.layout.means.len(), 0);
        for row in 0..matrix.rows.len() {
            self.add(matrix, row);
        }
        let layout = &self.layout;

        let rows = self.features.chunks_exact_mut(layout.width());
        for (place, (features, cluster)) in rows.zip(&self.all).enumerate() {
            let members = cluster.members as f64;
            features[Layout::SHARE] = members / self.answered as f64;
            features[Layout::LOG_COUNT] = log_of_count(cluster.members);
            features[Layout::LENGTH] /= members;
            let counts = &self.measured[place * layout.means.len()..];
            for (sum, &count) in features[layout.means.clone()].iter_mut().zip(counts) {
                *sum /= f64::from(count.max(1));
            }
        }
        if self.scaling.reads_overlaps {
            self.add_overlaps(matrix);
        }
    }

    fn add_overlaps(&mut self, matrix: &FeatureMatrix) {
        let winner = self.majority(matrix);
        let overlaps = matrix.overlaps.as_deref();
        let peer = |(place, row): (usize, &Row)| {
            let cluster = row.cluster?;
            let column = overlaps.map_or(Some(cluster), |known| known.column(row.sample))?;
            Some((place, column))
        };
        self.peers.clear();
        self.peers
            .extend(matrix.rows.iter().enumerate().filter_map(peer));
        let part = Layout::OVERLAP_SCALE / self.peers.len() as f64;
        let layout = &self.layout;
        let rows = self.features.chunks_exact_mut(layout.width());
        for (place, (features, cluster)) in rows.zip(&self.all).enumerate() {
            features[layout.wins.start] = (winner == Some(place)).into();
            let own = matrix.rows[cluster.first_row];
            let known = overlaps.map(|known| known.row(own.sample));
            let overlap = |column: usize| match known {
                Some(row) => part * f64::from(row[column]),
                None => part * f64::from(own.cluster == Some(column)),
            };
            let others = self
                .peers
                .iter()
                .filter(|&&(row, _)| row != cluster.first_row);
            features[layout.overlap.start] =
                others.fold(0.0, |sum, &(_, column)| sum + overlap(column));
            for (measure, shared) in features[layout.shared.clone()].iter_mut().enumerate() {
                *shared = self.peers.iter().fold(0.0, |sum, &(row, column)| {
                    sum + overlap(column) * f64::from(matrix.scores(row)[measure].unwrap_or(0.0))
                });
            }
        }
    }

    /// The place of the cluster that the majority vote picks.
    fn majority(&self, matrix: &FeatureMatrix) -> Option<usize> {
        let shortest = |place: usize| self.all[place].shortest;
        let counted = |own: &Cluster| {
            (
                matrix.rows[own.shortest.1].sample,
                own.first_row,
                own.members,
            )
        };
        match &matrix.overlaps {
            Some(overlaps) if self.all.len() > 1 => {
                Some(overlaps.majority(self.all.iter().map(counted), shortest))
            }
            _ => (0..self.all.len())
                .min_by_key(|&place| (Reverse(self.all[place].members), shortest(place))),
        }
    }

    fn count(&mut self, matrix: &FeatureMatrix) {
        self.all.clear();
        self.places.clear();
        self.samples_by_generator.clear();
        self.answered = 0;
        for (index, row) in matrix.rows.iter().enumerate() {
            let Some(cluster) = row.cluster else { continue };
            self.answered += 1;
            *grown_to(&mut self.samples_by_generator, row.generator) += 1;
            let place = *grown_to(&mut self.places, cluster).get_or_insert(self.all.len());
            if place == self.all.len() {
                self.all.push(Cluster {
                    first: row.sample,
                    first_row: index,
                    members: 0,
                    shortest: (row.tokens, index),
                });
            }
            let cluster = &mut self.all[place];
            cluster.members += 1;
            cluster.shortest = cluster.shortest.min((row.tokens, index));
        }
    }

    fn add(&mut self, matrix: &FeatureMatrix, index: usize) {
        let row = matrix.rows[index];
        let Some(place) = self.place_of(row.cluster) else {
            return;
        };
        let layout = &self.layout;
        let features = &mut self.features[place * layout.width()..][..layout.width()];
        let measured = &mut self.measured[place * layout.means.len()..];
        let part = 1.0 / f64::from(self.samples_by_generator[row.generator]);
        features[Layout::LENGTH] += row.length;
        credit(
            &mut features[layout.generators.clone()],
            row.generator,
            part,
        );

        let mut own_start = layout.own.start;
        for (at, (score, measure)) in matrix
            .scores(index)
            .iter()
            .zip(&self.scaling.measures)
            .enumerate()
        {
            let spreads = &measure.by_generator;
            own_start += spreads.len();
            let Some(score) = score.map(f64::from) else {
                continue;
            };
            features[layout.means.start + at] += score;
            let highest = &mut features[layout.highest.start + at];
            *highest = if measured[at] == 0 {
                score
            } else {
                highest.max(score)
            };
            measured[at] += 1;
            if !spreads.is_empty() {
                let own = spreads
                    .get(row.generator)
                    .map_or(score, |spread| spread.standardise(score));
                credit(
                    &mut features[own_start - spreads.len()..own_start],
                    row.generator,
                    own * part,
                );
            }
        }
    }
}

fn grown_to<T: Clone + Default>(items: &mut Vec<T>, place: usize) -> &mut T {
    if items.len() <= place {
        items.resize(place + 1, T::default());
    }
    &mut items[place]
}

/// A generator that the model has not seen counts as the average of those that it has.
fn credit(by_generator: &mut [f64], generator: usize, amount: f64) {
    let known = by_generator.len() as f64;
    match by_generator.get_mut(generator) {
        Some(feature) => *feature += amount,
        None => by_generator
            .iter_mut()
            .for_each(|feature| *feature += amount / known),
    }
}
