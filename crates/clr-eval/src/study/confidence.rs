//! What the fitted vote's confidence is good for: at fewer samples, and for abstaining.

use clr_methods::{
    CrossValidated, Pool, Subset, SubsetJudge,
    numbers::{Z_95, shuffle_first},
};
use fastrand::Rng;
use serde::Serialize;

use crate::statistics::Calibration;

/// About so many subsets of each size are judged.
const SUBSETS: usize = 4000;
const MOST_SUBSETS_OF_A_POOL: usize = 16;
const COVERAGE_STEPS: usize = 20;

/// The cross-validated fitted vote on random subsets of one size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FittedAtK {
    /// The share that it gets right.
    pub accuracy: f64,
    /// The 95% interval of the accuracy, over problems.
    pub interval: [f64; 2],
    /// The expected calibration error of its confidence.
    pub ece: f64,
}

/// The fitted vote, answering only where it is surest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AtCoverage {
    /// The share of problems that it answers.
    pub coverage: f64,
    /// The lowest confidence among those.
    pub min_confidence: f64,
    /// The share of them that are right.
    pub accuracy: f64,
    /// The 95% interval of the accuracy, by Wilson's method.
    pub interval: [f64; 2],
}

pub(crate) fn at_sizes(
    models: &CrossValidated,
    pools: &[Pool],
    sizes: &[usize],
    seed: u64,
) -> Vec<FittedAtK> {
    let subsets = SUBSETS.div_ceil(pools.len()).min(MOST_SUBSETS_OF_A_POOL);
    let mut rng = Rng::with_seed(seed);
    let mut predictions = vec![Vec::new(); sizes.len()];
    let mut accuracies = vec![vec![0.0; pools.len()]; sizes.len()];
    for (fold, model) in models.models.iter().enumerate() {
        let Some(mut judge) = SubsetJudge::new(model, &[]) else {
            continue;
        };
        for place in models.questions.inside(fold) {
            let pool = &pools[place];
            let features = judge.features(pool);
            let mut rows: Vec<usize> = (0..pool.samples().len()).collect();
            for (point, &size) in sizes.iter().enumerate() {
                let subsets = if size == rows.len() { 1 } else { subsets };
                for _ in 0..subsets {
                    shuffle_first(size, &mut rows, &mut rng);
                    let part = Subset {
                        samples: &rows[..size],
                        is_unscored: &[],
                    };
                    let Some(judged) = judge.judge(&features, part) else {
                        continue;
                    };
                    let is_right = pool.samples()[judged.first].correct;
                    predictions[point].push((judged.confidence, is_right));
                    accuracies[point][place] += f64::from(is_right) / subsets as f64;
                }
            }
        }
    }
    let point = |(predictions, accuracies): (&Vec<(f64, bool)>, &Vec<f64>)| {
        let (accuracy, interval) = models.questions.mean_interval(accuracies.iter().copied());
        FittedAtK {
            accuracy,
            interval: interval.map(|end| end.clamp(0.0, 1.0)),
            ece: Calibration::of(predictions).ece,
        }
    };
    predictions.iter().zip(&accuracies).map(point).collect()
}

fn wilson(right: usize, answered: usize) -> [f64; 2] {
    let [right, answered] = [right as f64, answered as f64];
    let centre = right + Z_95 * Z_95 / 2.0;
    let reach = Z_95 * (right * (answered - right) / answered + Z_95 * Z_95 / 4.0).sqrt();
    [centre - reach, centre + reach].map(|end| (end / (answered + Z_95 * Z_95)).clamp(0.0, 1.0))
}

/// Equal confidences are answered together, so there may be fewer points than steps.
pub(crate) fn coverage(predictions: &[(f64, bool)], problems: usize) -> Vec<AtCoverage> {
    let mut sorted = predictions.to_vec();
    sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
    let at_step = |step: usize| {
        let (min_confidence, _) = *sorted.get(
            (step * sorted.len())
                .div_ceil(COVERAGE_STEPS)
                .checked_sub(1)?,
        )?;
        let answered =
            &sorted[..sorted.partition_point(|(confidence, _)| *confidence >= min_confidence)];
        let right = answered.iter().filter(|(_, is_right)| *is_right).count();
        Some(AtCoverage {
            coverage: answered.len() as f64 / problems as f64,
            min_confidence,
            accuracy: right as f64 / answered.len() as f64,
            interval: wilson(right, answered.len()),
        })
    };
    let mut points: Vec<_> = (1..=COVERAGE_STEPS).filter_map(at_step).collect();
    points.dedup();
    points
}
