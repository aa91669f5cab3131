//! Estimators of how often samples are right.

use clr_decide::numbers::mean;
pub use clr_gates::{Calibration, CalibrationBin, paired_interval};

/// The unbiased chance that `k` of `samples`, drawn without replacement, hold one of the `correct`
/// (Chen et al., 2021).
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

/// The mean, and its 95% interval by the normal approximation.
pub(crate) fn mean_interval(values: impl Iterator<Item = f64> + Clone) -> (f64, [f64; 2]) {
    const Z_95: f64 = 1.96;
    let spread = crate::learn::vocabulary::spread(values.clone());
    let error = spread.deviation / (values.count().max(2) as f64 - 1.0).sqrt();
    (
        spread.centre,
        [spread.centre - Z_95 * error, spread.centre + Z_95 * error],
    )
}

/// Pearson's; `None` unless both vary.
pub(crate) fn correlation(pairs: &[(f64, f64)]) -> Option<f64> {
    let [a, b] = [|pair: &(f64, f64)| pair.0, |pair: &(f64, f64)| pair.1]
        .map(|side| crate::learn::vocabulary::spread(pairs.iter().map(side)));
    let product = mean(
        pairs
            .iter()
            .map(|pair| (pair.0 - a.centre) * (pair.1 - b.centre)),
    );
    (a.deviation * b.deviation > 0.0)
        .then(|| (product / (a.deviation * b.deviation)).clamp(-1.0, 1.0))
}

pub(crate) fn share(flags: &[bool]) -> f64 {
    mean(flags.iter().map(|&flag| flag.into()))
}

/// The chance that a true case scores above a false one, with ties as one half. `None` unless there
/// are both.
pub(crate) fn auc(predictions: &[(f64, bool)]) -> Option<f64> {
    let mut sorted = predictions.to_vec();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut pairs_in_order = 0.0;
    let mut false_below = 0.0;
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        let true_here = tied.iter().filter(|(_, happened)| *happened).count() as f64;
        let false_here = tied.len() as f64 - true_here;
        pairs_in_order += true_here * (false_below + false_here / 2.0);
        false_below += false_here;
    }
    let pairs = false_below * (sorted.len() as f64 - false_below);
    (pairs > 0.0).then(|| pairs_in_order / pairs)
}

#[test]
fn auc_counts_pairs_in_order() {
    assert_eq!(
        auc(&[(0.1, false), (0.4, true), (0.4, false), (0.9, true)]),
        Some(3.5 / 4.0)
    );
    assert_eq!(auc(&[(0.1, true)]), None);
}
