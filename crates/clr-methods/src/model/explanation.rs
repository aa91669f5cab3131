//! Says how likely a model finds each answer to one problem, and what decided between them.

use super::{
    FeatureMatrix, FittedModel,
    clusters::{Clusters, Layout},
    parameters::{EvidenceKind, Rule},
    rules::{Labelled, Unlabelled},
    scaling::Scaling,
};
use crate::{
    numbers::{dot, softmax},
    pool::Pool,
};

/// What a model makes of one problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// For each sample, the probability that its answer is the one to pick. Those of the clusters add up
    /// to 1, so they take it that some answer is right.
    pub probabilities: Vec<Option<f64>>,
    /// What each kind of evidence adds to the log odds of the likeliest answer against the next, the
    /// most first. It is empty if all answers agree.
    pub reasons: Vec<(String, f64)>,
}

/// A source, the features that are of it, and the one whose direction is the source's.
pub(crate) struct Group {
    pub(crate) source: EvidenceKind,
    features: Vec<usize>,
    pub(crate) plainest: usize,
}

impl Group {
    /// Its part of the score that `rule` gives a cluster with these `features`.
    pub(crate) fn part_of(&self, features: &[f64], rule: &Labelled) -> f64 {
        self.features
            .iter()
            .map(|&at| features[at] * rule.choice[at])
            .sum()
    }
}

pub(crate) fn groups(scaling: &Scaling, layout: &Layout) -> Vec<Group> {
    let group = |source, features: Vec<usize>| Group {
        source,
        plainest: features[0],
        features,
    };
    let mut groups = vec![
        group(EvidenceKind::Agreement, layout.agreement()),
        group(EvidenceKind::Length, vec![Layout::LENGTH]),
    ];
    if !layout.generators.is_empty() {
        groups.push(group(
            EvidenceKind::Generators,
            layout.generators.clone().collect(),
        ));
    }
    let mut own = layout.own.clone();
    for (place, measure) in scaling.measures.iter().enumerate() {
        let mut features = vec![layout.means.start + place, layout.highest.start + place];
        features.extend(own.by_ref().take(measure.by_generator.len()));
        // It comes first, since a rule may go by it alone.
        features.splice(..0, layout.shared.clone().nth(place));
        let source = EvidenceKind::Signal(measure.signal.clone());
        match groups.last_mut().filter(|last| last.source == source) {
            Some(last) => last.features.extend(features),
            None => groups.push(group(source, features)),
        }
    }
    groups
}

impl EvidenceKind {
    fn name(&self) -> String {
        match self {
            Self::Agreement => "agreement".into(),
            Self::Length => "length".into(),
            Self::Generators => "generators".into(),
            Self::Signal(name) => format!("signal {name}"),
        }
    }
}

impl Unlabelled {
    fn probabilities(
        &self,
        scaling: &Scaling,
        matrix: &FeatureMatrix,
        clusters: &Clusters<'_>,
    ) -> Vec<f64> {
        let mut scores = self.scores(scaling, matrix, clusters);
        // The votes of several generators are log odds already, and other scores are sums of weights.
        if self.votes.is_empty() {
            scores
                .iter_mut()
                .for_each(|score| *score = libm::log(*score));
        }
        softmax(&mut scores);
        scores
    }
}

/// The places of the highest of `probabilities` and of the next.
fn two_likeliest(probabilities: &[f64]) -> Option<[usize; 2]> {
    let mut places: Vec<usize> = (0..probabilities.len()).collect();
    places.sort_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
    places.first_chunk().copied()
}

type Reasons = Option<Vec<(String, f64)>>;

fn of_labelled(rule: &Labelled, scaling: &Scaling, clusters: &Clusters<'_>) -> (Vec<f64>, Reasons) {
    let score = |place| dot(clusters.features(place), &rule.choice);
    let mut masses: Vec<f64> = (0..clusters.all.len()).map(score).collect();
    softmax(&mut masses);
    let reasons = two_likeliest(&masses).map(|places| {
        let reason = |group: &Group| {
            let [own, rival] = places.map(|place| group.part_of(clusters.features(place), rule));
            (group.source.name(), own - rival)
        };
        groups(scaling, &clusters.layout)
            .iter()
            .map(reason)
            .collect()
    });
    (masses, reasons)
}

/// Its signals work together on each sample's weight, so they get one share of the lead.
fn of_unlabelled(
    rule: &Unlabelled,
    scaling: &Scaling,
    matrix: &FeatureMatrix,
    clusters: &Clusters<'_>,
) -> (Vec<f64>, Reasons) {
    let masses = rule.probabilities(scaling, matrix, clusters);
    let reasons = two_likeliest(&masses).map(|[own, rival]| {
        let log = |mass: f64| libm::log(mass.max(f64::MIN_POSITIVE));
        let lead = |masses: &[f64]| log(masses[own]) - log(masses[rival]);
        let without_signals = Unlabelled {
            mix: Vec::new(),
            ..rule.clone()
        };
        let counted = lead(&without_signals.probabilities(scaling, matrix, clusters));
        vec![
            (EvidenceKind::Agreement.name(), counted),
            ("signals".into(), lead(&masses) - counted),
        ]
    });
    (masses, reasons)
}

impl FittedModel {
    /// Why it picks what it does in `pool`. `None` for a file of format 1.
    pub fn explain(&self, pool: &Pool) -> Option<Explanation> {
        let parameters = self.parameters()?;
        let scaling = &parameters.scaling;
        let matrix = scaling.features(pool);
        let mut clusters = Clusters::new(scaling);
        clusters.gather(&matrix);
        let (masses, reasons) = match &parameters.rule {
            Rule::Labelled(rule) => of_labelled(rule, scaling, &clusters),
            Rule::Unlabelled(rule) => of_unlabelled(rule, scaling, &matrix, &clusters),
        };
        let mut reasons = reasons.unwrap_or_default();
        reasons.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rows = matrix.rows.iter();
        Some(Explanation {
            probabilities: rows
                .map(|row| Some(masses[clusters.place_of(row.cluster)?]))
                .collect(),
            reasons,
        })
    }
}
