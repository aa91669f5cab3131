//! Estimators and intervals.

use serde::Serialize;

const BINS: usize = 10;

/// A seeded 95% bootstrap interval for the accuracy of `a` less that of `b`, resampling problems in pairs.
pub fn paired_interval(a: &[bool], b: &[bool], seed: u64) -> [f64; 2] {
    let differences: Vec<i8> = a
        .iter()
        .zip(b)
        .map(|(&a, &b)| i8::from(a) - i8::from(b))
        .collect();
    let len = differences.len() as u64;
    if differences.iter().all(|&difference| difference == 0) {
        return [0.0; 2];
    }
    // Fewer rounds for a very large file, whose interval is narrow anyway.
    let rounds = (40_000_000 / len).clamp(200, 2000) as usize;
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut sums: Vec<i64> = (0..rounds)
        .map(|_| {
            (0..len)
                .map(|_| i64::from(differences[rng.u64(..len) as usize]))
                .sum()
        })
        .collect();
    sums.sort_unstable();
    [sums[rounds / 40], sums[rounds - 1 - rounds / 40]].map(|sum| sum as f64 / len as f64)
}

/// The unbiased chance that `k` of `samples`, drawn without replacement, hold one of the `correct` (Chen et al., 2021).
pub fn pass_at_k(samples: usize, correct: usize, k: usize) -> f64 {
    if k == 1 {
        // Exactly the plain share, which the product below would miss by a rounding.
        return correct.min(samples) as f64 / samples.max(1) as f64;
    }
    let miss = |drawn: usize| {
        samples.saturating_sub(correct).saturating_sub(drawn) as f64 / (samples - drawn) as f64
    };
    1.0 - (0..k.min(samples)).map(miss).product::<f64>()
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (count, sum) = values
        .into_iter()
        .fold((0usize, 0.0), |(count, sum), value| {
            (count + 1, sum + value)
        });
    sum / count.max(1) as f64
}

pub(crate) fn share(flags: &[bool]) -> f64 {
    mean(flags.iter().map(|&flag| flag.into()))
}

/// How well stated probabilities match what happened.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The expected calibration error, over ten bins of equal width.
    pub ece: f64,
    /// One less the Brier score over that of always stating the base rate. 0 is no skill.
    pub brier_skill: f64,
    /// The bins that are not empty.
    pub bins: Vec<CalibrationBin>,
}

/// Predictions of about the same probability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// Their mean probability.
    pub confidence: f64,
    /// The share of them that came true.
    pub accuracy: f64,
    /// How many there are.
    pub count: usize,
}

impl Calibration {
    /// Measures pairs of a probability and what happened.
    pub fn of(predictions: &[(f64, bool)]) -> Self {
        let bin = |place: usize| {
            let members = || {
                predictions
                    .iter()
                    .filter(move |(p, _)| ((p * BINS as f64) as usize).min(BINS - 1) == place)
            };
            let confidence = mean(members().map(|m| m.0));
            let accuracy = mean(members().map(|m| m.1.into()));
            CalibrationBin {
                confidence,
                accuracy,
                count: members().count(),
            }
        };
        let bins: Vec<_> = (0..BINS).map(bin).filter(|bin| bin.count > 0).collect();
        let gaps: f64 = bins
            .iter()
            .map(|bin| bin.count as f64 * (bin.confidence - bin.accuracy).abs())
            .sum();
        let base_rate = mean(predictions.iter().map(|&(_, happened)| happened.into()));
        let brier = mean(
            predictions
                .iter()
                .map(|&(p, happened)| (p - f64::from(happened)).powi(2)),
        );
        let variance = base_rate * (1.0 - base_rate);
        Self {
            ece: gaps / predictions.len().max(1) as f64,
            brier_skill: if variance > 0.0 {
                1.0 - brier / variance
            } else {
                0.0
            },
            bins,
        }
    }
}
