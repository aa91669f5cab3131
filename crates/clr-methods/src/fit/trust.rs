//! How much each source of evidence decides in a fitted rule.

use crate::{
    model::{
        clusters::Clusters,
        explanation::{Group, groups},
        features::FeatureMatrix,
        parameters::{Direction, EvidenceKind, Trust},
        rules::{Labelled, Unlabelled},
        scaling::Scaling,
    },
    numbers::{dot, mean},
};

fn ranked(mut trust: Vec<Trust>) -> Vec<Trust> {
    let total: f64 = trust.iter().map(|trust| trust.share).sum();
    for trust in &mut trust {
        trust.share /= total.max(f64::MIN_POSITIVE);
    }
    trust.sort_by(|a, b| b.share.total_cmp(&a.share));
    trust
}

fn direction(slope: f64) -> Direction {
    if slope < 0.0 {
        Direction::Lower
    } else {
        Direction::Higher
    }
}

/// A source's share is that of its part of the score, in how the score varies among the clusters
/// of a problem.
pub(crate) fn of_labelled<'a>(
    scaling: &Scaling,
    rule: &Labelled,
    matrices: impl Iterator<Item = &'a FeatureMatrix>,
) -> Vec<Trust> {
    let mut clusters = Clusters::new(scaling);
    let groups = groups(scaling, &clusters.layout);
    let mut with_score = vec![0.0; groups.len()];
    let mut with_plainest = vec![0.0; groups.len()];
    for matrix in matrices {
        clusters.gather(matrix);
        let rows: Vec<&[f64]> = (0..clusters.all.len())
            .map(|place| clusters.features(place))
            .collect();
        let scores: Vec<f64> = rows.iter().map(|row| dot(row, &rule.choice)).collect();
        for (place, group) in groups.iter().enumerate() {
            let part = |row: &&[f64]| group.part_of(row, rule);
            let centre = mean(rows.iter().map(part));
            for (row, score) in rows.iter().zip(&scores) {
                let offset = (part(row) - centre) / rows.len() as f64;
                with_score[place] += offset * score;
                with_plainest[place] += offset * row[group.plainest];
            }
        }
    }
    let trust = |(place, group): (usize, Group)| Trust {
        source: group.source,
        share: f64::max(with_score[place], 0.0),
        direction: direction(with_plainest[place]),
    };
    ranked(groups.into_iter().enumerate().map(trust).collect())
}

/// Signals at full strength count as much as agreement, and share that by their weights.
pub(crate) fn of_unlabelled(scaling: &Scaling, rule: &Unlabelled) -> Vec<Trust> {
    let total: f64 = rule.mix.iter().map(|weight| weight.abs()).sum();
    let of_signal = |name: &str| {
        let own = scaling
            .measures
            .iter()
            .zip(&rule.mix)
            .filter(|(measure, _)| measure.signal == name);
        let weight: f64 = own.map(|(_, weight)| weight).sum();
        Trust {
            source: EvidenceKind::Signal(name.into()),
            share: weight.abs() / total.max(1.0),
            direction: direction(weight),
        }
    };
    let agreement = Trust {
        source: EvidenceKind::Agreement,
        share: 1.0,
        direction: Direction::Higher,
    };
    ranked(
        scaling
            .signals()
            .map(of_signal)
            .chain([agreement])
            .collect(),
    )
}
