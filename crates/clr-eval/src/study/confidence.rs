//! What the fitted vote's confidence is good for in abstaining.

use clr_methods::numbers::wilson;
use serde::Serialize;

const COVERAGE_STEPS: usize = 20;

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
        let accuracy = right as f64 / answered.len() as f64;
        Some(AtCoverage {
            coverage: answered.len() as f64 / problems as f64,
            min_confidence,
            accuracy,
            interval: wilson(accuracy, answered.len() as f64),
        })
    };
    let mut points: Vec<_> = (1..=COVERAGE_STEPS).filter_map(at_step).collect();
    points.dedup();
    points
}
