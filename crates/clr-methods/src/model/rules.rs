//! The two rules by which a model scores clusters: one learned from grades, and one without.

use serde::{Deserialize, Serialize};

use super::{
    clusters::{Cluster, Clusters, Layout},
    features::FeatureMatrix,
    scaling::Scaling,
};
use crate::numbers::{dot, log_of_count, sigmoid, softmax};

/// The softmax mass says no more beyond these odds.
const SUREST_MASS: f64 = 0.998;

/// How many inputs of the confidence describe the vote as a whole. Each is there three times, so
/// that its weight can change with the number of samples.
const VOTE_INPUTS: usize = 7;
const SIZE_TERMS: usize = 3;

fn size_terms(samples: usize) -> [f64; SIZE_TERMS] {
    [1.0, 1.0 / samples as f64, log_of_count(samples) / 2.0]
}

/// Lengths that tell nothing get a lower slope than this by chance.
const NOTABLE_SLOPE: f64 = 0.25;

/// A conditional logit over the clusters, and a logistic model of whether its choice is right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Labelled {
    /// The weight of each feature of a cluster.
    pub(crate) choice: Vec<f64>,
    /// The weight of each of [`Judge::inputs`].
    pub(crate) confidence: Vec<f64>,
    /// The most answers that it saw in one problem. More do not make it surer.
    pub(crate) most_samples: usize,
}

impl Labelled {
    pub(crate) fn confidence_inputs(layout: &Layout) -> usize {
        VOTE_INPUTS * SIZE_TERMS + (layout.own.end - Layout::LENGTH)
    }

    /// What one deviation of length adds to the log odds of its confidence, if that is enough to matter. Of
    /// one sample and of the most, it is the number at which it adds more.
    pub(crate) fn reliance_on_length(&self) -> Option<f64> {
        let (of_the_vote, of_features) = self.confidence.split_at(VOTE_INPUTS * SIZE_TERMS);
        let at = |samples: usize| {
            // The last input of the vote is half of the cluster's score, which has its length in it.
            let of_the_score = of_the_vote
                .iter()
                .skip(VOTE_INPUTS - 1)
                .step_by(VOTE_INPUTS);
            let weight: f64 = of_the_score
                .zip(size_terms(samples))
                .map(|(a, b)| a * b)
                .sum();
            of_features[0] + weight * self.choice[Layout::LENGTH] / 2.0
        };
        let slopes = [1, self.most_samples.max(1)].map(at).into_iter();
        let steepest = slopes.max_by(|a, b| a.abs().total_cmp(&b.abs()));
        steepest.filter(|slope| slope.abs() >= NOTABLE_SLOPE)
    }

    pub(super) fn fits(&self, layout: &Layout) -> bool {
        self.choice.len() == layout.width()
            && self.confidence.len() == Self::confidence_inputs(layout)
    }
}

/// What a model that learned from grades makes of one cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// The place in the pool of its first member.
    pub first: usize,
    /// The probability that it is right.
    pub confidence: f64,
    /// Its softmax mass, which takes it that some cluster is right.
    pub mass: f64,
    /// Its share of the answers.
    pub share: f64,
}

/// Applies a [`Labelled`] rule to one matrix after another.
#[derive(Clone, Debug)]
pub(crate) struct Judge<'a> {
    pub(crate) clusters: Clusters<'a>,
    masses: Vec<f64>,
    inputs: Vec<f64>,
}

impl<'a> Judge<'a> {
    pub(crate) fn new(scaling: &'a Scaling) -> Self {
        Self {
            clusters: Clusters::new(scaling),
            masses: Vec::new(),
            inputs: Vec::new(),
        }
    }

    /// The place of the likeliest cluster; `None` if no sample has an answer.
    pub(crate) fn choose(&mut self, rule: &Labelled, matrix: &FeatureMatrix) -> Option<usize> {
        self.clusters.gather(matrix);
        let scores = (0..self.clusters.all.len())
            .map(|place| dot(self.clusters.features(place), &rule.choice));
        self.masses.clear();
        self.masses.extend(scores);
        softmax(&mut self.masses);
        // Exact ties fall as in the majority vote, which a rule with nothing learned then is.
        let shortest = |place: usize| self.clusters.all[place].shortest;
        (0..self.masses.len()).min_by(|&a, &b| {
            self.masses[b]
                .total_cmp(&self.masses[a])
                .then(shortest(a).cmp(&shortest(b)))
        })
    }

    /// What the confidence in a cluster of the last matrix goes by.
    pub(crate) fn inputs(&mut self, rule: &Labelled, cluster: usize) -> &[f64] {
        let features = self.clusters.features(cluster);
        let is_unanimous = self.masses.len() == 1;
        let mass = self.masses[cluster].clamp(1.0 - SUREST_MASS, SUREST_MASS);
        let most = rule.most_samples.max(1);
        let samples = most.min(self.clusters.answered);
        let of_the_vote: [f64; VOTE_INPUTS] = [
            1.0,
            is_unanimous.into(),
            if is_unanimous {
                0.0
            } else {
                libm::log(mass / (1.0 - mass)) / 2.0
            },
            features[Layout::SHARE],
            log_of_count(most.min(self.masses.len())),
            self.clusters.unmeasured(cluster),
            dot(&features[Layout::LENGTH..], &rule.choice[Layout::LENGTH..]) / 2.0,
        ];
        self.inputs.clear();
        for size in size_terms(samples) {
            self.inputs.extend(of_the_vote.map(|input| input * size));
        }
        self.inputs
            .extend_from_slice(&features[Layout::LENGTH..self.clusters.layout.own.end]);
        &self.inputs
    }

    /// Judges a cluster of the last matrix.
    pub(crate) fn assess(&mut self, rule: &Labelled, cluster: usize) -> Judgement {
        Judgement {
            first: self.clusters.all[cluster].first,
            confidence: sigmoid(dot(self.inputs(rule, cluster), &rule.confidence)),
            mass: self.masses[cluster],
            share: self.clusters.features(cluster)[Layout::SHARE],
        }
    }

    pub(crate) fn judge(&mut self, rule: &Labelled, matrix: &FeatureMatrix) -> Option<Judgement> {
        let chosen = self.choose(rule, matrix)?;
        Some(self.assess(rule, chosen))
    }
}

/// A vote weighed by what agreement alone shows of signals and generators.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unlabelled {
    /// The weight of each measure. They give a sample's merit, whose deviation is at most 1.
    pub(crate) mix: Vec<f64>,
    /// What each generator's vote weighs; none if there is just one.
    pub(crate) votes: Vec<f64>,
}

impl Unlabelled {
    /// With one generator, a sample weighs `exp(SHARPNESS * merit)`.
    pub(crate) const SHARPNESS: f64 = 4.0;

    /// A row's score on each measure, among its own generator's. One that is missing is average.
    pub(crate) fn own_scores<'a>(
        scaling: &'a Scaling,
        matrix: &'a FeatureMatrix,
        row: usize,
    ) -> impl Iterator<Item = f64> + 'a {
        let generator = matrix.rows[row].generator;
        let scores = matrix.scores(row).iter().zip(&scaling.measures);
        scores.map(move |(score, measure)| {
            match (score.map(f64::from), measure.by_generator.get(generator)) {
                (Some(score), Some(spread)) => spread.standardise(score),
                (score, _) => score.unwrap_or(0.0),
            }
        })
    }

    pub(super) fn fits(&self, layout: &Layout) -> bool {
        self.mix.len() == layout.means.len() && self.votes.len() == layout.generators.len()
    }

    /// The score of each of the `clusters` of `matrix`.
    pub(super) fn scores(
        &self,
        scaling: &Scaling,
        matrix: &FeatureMatrix,
        clusters: &Clusters<'_>,
    ) -> Vec<f64> {
        let average_vote = crate::numbers::mean(self.votes.iter().copied());
        let mut scores = vec![0.0; clusters.all.len()];
        for (index, row) in matrix.rows.iter().enumerate() {
            let Some(place) = clusters.place_of(row.cluster) else {
                continue;
            };
            let merit: f64 = Self::own_scores(scaling, matrix, index)
                .zip(&self.mix)
                .map(|(score, weight)| score * weight)
                .sum();
            scores[place] += if self.votes.is_empty() {
                libm::exp(Self::SHARPNESS * merit)
            } else {
                // Half the sum of the members' merits, and their mean.
                let part = 0.5 + 1.0 / clusters.all[place].members as f64;
                self.votes.get(row.generator).unwrap_or(&average_vote) + part * merit
            };
        }
        let Some(overlaps) = &matrix.overlaps else {
            return scores;
        };
        // Answers that overlap support each other, as in the plain vote.
        let support = |own: &Cluster| {
            let overlap = |other: &Cluster| {
                if other.first == own.first {
                    Some(1.0)
                } else {
                    Some(overlaps.row(own.first)[overlaps.column(other.first)?])
                }
            };
            let terms = clusters.all.iter().zip(&scores);
            terms
                .filter_map(|(other, score)| Some(f64::from(overlap(other)?) * score))
                .sum()
        };
        clusters.all.iter().map(support).collect()
    }
}
