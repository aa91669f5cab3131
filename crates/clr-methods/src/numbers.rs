//! Arithmetic and statistics that voting, fitting, tuning and measuring share. It gives the same
//! bits on every platform.

use std::sync::LazyLock;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// The mean of `values`, or 0 if there are none.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut count = 0usize;
    let mut sum = 0.0;
    for value in values {
        count += 1;
        sum += value;
    }
    sum / count.max(1) as f64
}

/// The probability that `logit` stands for.
pub(crate) fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-logit))
}

/// The natural log of a `count`. Judging subsets asks for the same few millions of times.
#[inline]
pub(crate) fn log_of_count(count: usize) -> f64 {
    static LOGS: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|count| libm::log(count as f64)));
    let known = LOGS.get(count).copied();
    known.unwrap_or_else(|| libm::log(count as f64))
}

/// The dot product, over as many places as both have.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Turns scores into probabilities in place.
pub(crate) fn softmax(scores: &mut [f64]) {
    if let [only] = scores {
        *only = 1.0;
        return;
    }
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    for score in scores.iter_mut() {
        *score = libm::exp(*score - highest);
    }
    let total: f64 = scores.iter().sum();
    for score in scores {
        *score /= total;
    }
}

/// The first place of the highest value; 0 if there is none.
pub(crate) fn place_of_highest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, next| {
        if values[next] > values[best] {
            next
        } else {
            best
        }
    })
}

/// The most deviations that a value counts for, so that a reply which ran away does not outweigh
/// everything else.
pub(crate) const FURTHEST: f64 = 4.0;

/// A mean and a standard deviation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    /// The mean.
    pub centre: f64,
    /// The standard deviation, which is 0 for values that do not vary.
    pub deviation: f64,
}

impl Spread {
    pub(crate) fn standardise(self, value: f64) -> f64 {
        if self.deviation > 0.0 {
            ((value - self.centre) / self.deviation).clamp(-FURTHEST, FURTHEST)
        } else {
            0.0
        }
    }
}

/// A value that varies less than this is constant but for rounding.
const SMALLEST_DEVIATION: f64 = 1e-9;

/// The mean and standard deviation of `values`.
pub fn spread(values: impl Iterator<Item = f64> + Clone) -> Spread {
    let centre = mean(values.clone());
    let deviation = mean(values.map(|value| (value - centre) * (value - centre))).sqrt();
    Spread {
        centre,
        deviation: if deviation > SMALLEST_DEVIATION {
            deviation
        } else {
            0.0
        },
    }
}

/// How many standard errors a 95% interval reaches on each side.
pub const Z_95: f64 = 1.96;

/// The mean, and its 95% interval by the normal approximation.
pub(crate) fn mean_interval(values: impl Iterator<Item = f64> + Clone) -> (f64, [f64; 2]) {
    let spread = spread(values.clone());
    let error = spread.deviation / (values.count().max(2) as f64 - 1.0).sqrt();
    (
        spread.centre,
        [spread.centre - Z_95 * error, spread.centre + Z_95 * error],
    )
}

/// Wilson's 95% interval for a `share` of so many independent `answers`.
pub fn wilson(share: f64, answers: f64) -> [f64; 2] {
    let pull = Z_95 * Z_95;
    let centre = share * answers + pull / 2.0;
    let reach = Z_95 * (share * (1.0 - share) * answers + pull / 4.0).sqrt();
    let [low, high] = [centre - reach, centre + reach].map(|end| end / (answers + pull));
    [low.max(0.0).min(share), high.min(1.0).max(share)]
}

/// 1, 2, 3, 4, 6, 8, 12 and so on below `most`, and then `most`.
pub fn rising_sizes(most: usize) -> impl Iterator<Item = usize> {
    let next = |&size: &usize| {
        Some(if size.is_power_of_two() {
            size + size.div_ceil(2)
        } else {
            size.next_power_of_two()
        })
    };
    std::iter::successors(Some(1), next)
        .take_while(move |&size| size < most)
        .chain([most])
}

/// Brings `count` items, drawn evenly, to the front.
pub fn shuffle_first(count: usize, items: &mut [usize], rng: &mut Rng) {
    for place in 0..count {
        let other = rng.u64(place as u64..items.len() as u64);
        items.swap(place, other as usize);
    }
}

/// Adds `factor` times each of `values` to the sum in its place.
#[inline]
pub fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
