//! What a model knows of each cluster. Changing any of it needs a new model format.

use std::ops::Range;

use super::{sheet::Sheet, vocabulary::Vocabulary};

/// Where each kind of feature stands in a cluster's row.
#[derive(Clone, Debug)]
pub struct Layout {
    /// For each generator, the share of its samples that the cluster holds.
    pub generators: Range<usize>,
    /// For each measure, the mean of the members that have it.
    pub means: Range<usize>,
    /// For each measure that is told by generator, and each generator: the sum of its members'
    /// scores among its own, over its number of samples.
    pub own: Range<usize>,
    /// For each measure, the highest.
    pub highest: Range<usize>,
}

impl Layout {
    pub const SHARE: usize = 0;
    pub const LOG_COUNT: usize = 1;
    pub const LENGTH: usize = 2;

    pub fn of(vocabulary: &Vocabulary) -> Self {
        let mut end = Self::LENGTH + 1;
        let mut next = |len: usize| {
            end += len;
            end - len..end
        };
        let measures = &vocabulary.measures;
        Self {
            generators: next(vocabulary.distinct_generators()),
            means: next(measures.len()),
            own: next(
                measures
                    .iter()
                    .map(|measure| measure.by_generator.len())
                    .sum(),
            ),
            highest: next(measures.len()),
        }
    }

    pub fn width(&self) -> usize {
        self.highest.end
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    /// The place in the pool of its first member.
    pub first: usize,
    pub members: usize,
}

/// The clusters of a sheet in order of appearance, and their features. It keeps its memory from
/// one sheet to the next.
#[derive(Clone, Debug)]
pub struct Clusters<'a> {
    vocabulary: &'a Vocabulary,
    pub layout: Layout,
    pub all: Vec<Cluster>,
    /// How many samples have an answer.
    pub answered: usize,
    features: Vec<f64>,
    /// For each cluster and measure, how many members have it.
    measured: Vec<u32>,
    /// By a row's number for its cluster, the place in `all`.
    places: Vec<Option<usize>>,
    samples_by_generator: Vec<u32>,
}

impl<'a> Clusters<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        Self {
            vocabulary,
            layout: Layout::of(vocabulary),
            all: Vec::new(),
            answered: 0,
            features: Vec::new(),
            measured: Vec::new(),
            places: Vec::new(),
            samples_by_generator: Vec::new(),
        }
    }

    pub fn features(&self, cluster: usize) -> &[f64] {
        let width = self.layout.width();
        &self.features[cluster * width..][..width]
    }

    /// The share of the measures that no member of a cluster has.
    pub fn unmeasured(&self, cluster: usize) -> f64 {
        let measures = self.layout.means.len();
        let counts = &self.measured[cluster * measures..][..measures];
        counts.iter().filter(|&&count| count == 0).count() as f64 / measures.max(1) as f64
    }

    /// The place in `all` of a row's cluster.
    pub fn place_of(&self, cluster: Option<usize>) -> Option<usize> {
        *self.places.get(cluster?)?
    }

    pub fn gather(&mut self, sheet: &Sheet) {
        self.count(sheet);
        self.features.clear();
        self.features
            .resize(self.all.len() * self.layout.width(), 0.0);
        self.measured.clear();
        self.measured
            .resize(self.all.len() * self.layout.means.len(), 0);
        for row in 0..sheet.rows.len() {
            self.add(sheet, row);
        }
        let layout = &self.layout;
        let rows = self.features.chunks_exact_mut(layout.width());
        for (place, (features, cluster)) in rows.zip(&self.all).enumerate() {
            let members = cluster.members as f64;
            features[Layout::SHARE] = members / self.answered as f64;
            features[Layout::LOG_COUNT] = libm::log(members);
            features[Layout::LENGTH] /= members;
            let counts = &self.measured[place * layout.means.len()..];
            for (sum, &count) in features[layout.means.clone()].iter_mut().zip(counts) {
                *sum /= f64::from(count.max(1));
            }
        }
    }

    fn count(&mut self, sheet: &Sheet) {
        self.all.clear();
        self.places.clear();
        self.samples_by_generator.clear();
        self.answered = 0;
        for row in &sheet.rows {
            let Some(cluster) = row.cluster else { continue };
            self.answered += 1;
            *grown_to(&mut self.samples_by_generator, row.generator) += 1;
            let place = *grown_to(&mut self.places, cluster).get_or_insert(self.all.len());
            if place == self.all.len() {
                self.all.push(Cluster {
                    first: row.sample,
                    members: 0,
                });
            }
            self.all[place].members += 1;
        }
    }

    fn add(&mut self, sheet: &Sheet, index: usize) {
        let row = sheet.rows[index];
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
        for (at, (score, measure)) in sheet
            .scores(index)
            .iter()
            .zip(&self.vocabulary.measures)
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
