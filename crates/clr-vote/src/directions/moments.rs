//! The mean and deviation of each feature, so that learning need not care about a feature's offset
//! or scale.

use alloc::{vec, vec::Vec};

/// A deviation below this share of the mean is a few steps of `f32`: rounding, and no signal.
const SMALLEST_VARIATION: f64 = 2.0 * f32::EPSILON as f64;

/// Kept by Welford's method, which loses nothing to a large offset.
#[derive(Clone, Debug)]
pub(super) struct Moments {
    pub(super) count: u64,
    pub(super) means: Vec<f64>,
    /// Of the distances from the mean.
    sums_of_squares: Vec<f64>,
}

impl Moments {
    pub(super) fn new(dim: usize) -> Self {
        Self {
            count: 0,
            means: vec![0.0; dim],
            sums_of_squares: vec![0.0; dim],
        }
    }

    pub(super) fn add(&mut self, features: &[f32]) {
        self.count += 1;
        let share = 1.0 / self.count as f64;
        for ((mean, sum), &feature) in self
            .means
            .iter_mut()
            .zip(&mut self.sums_of_squares)
            .zip(features)
        {
            let distance = f64::from(feature) - *mean;
            *mean += share * distance;
            *sum += distance * (f64::from(feature) - *mean);
        }
    }

    /// One over each deviation, or 0 for a feature that does not vary.
    pub(super) fn scales(&self) -> impl Iterator<Item = f64> {
        let count = self.count.max(1) as f64;
        self.means
            .iter()
            .zip(&self.sums_of_squares)
            .map(move |(mean, sum)| {
                let deviation = libm::sqrt(sum / count);
                if deviation > SMALLEST_VARIATION * mean.abs() {
                    1.0 / deviation
                } else {
                    0.0
                }
            })
    }

    /// Adds `weights`, which are for standardised features, to a `direction` that is for plain
    /// ones. It returns what must then be added to the bias.
    pub(super) fn fold_into(&self, weights: &[f64], direction: &mut [f32]) -> f64 {
        let mut shift = 0.0;
        for (((value, weight), mean), scale) in direction
            .iter_mut()
            .zip(weights)
            .zip(&self.means)
            .zip(self.scales())
        {
            let before = f64::from(*value);
            *value = narrowed(before + weight * scale);
            // By the change as it was rounded, which a large mean would magnify.
            shift -= (f64::from(*value) - before) * mean;
        }
        shift
    }
}

/// The nearest finite `f32`.
pub(super) fn narrowed(value: f64) -> f32 {
    (value as f32).clamp(f32::MIN, f32::MAX)
}
