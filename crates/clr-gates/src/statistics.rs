//! Intervals, and how well probabilities are calibrated.

/// The usual number for an expected calibration error.
const BINS: usize = 10;
/// A 95% interval leaves out one round in this many at each end.
const ROUNDS_PER_TAIL: usize = 40;
const MOST_ROUNDS: usize = 2000;
/// A very large file gets fewer rounds, so that all draws together stay near this. Its interval is
/// narrow anyway.
const DRAWS: u64 = 40_000_000;
const FEWEST_ROUNDS: usize = 200;

/// A seeded 95% bootstrap interval for the accuracy of `a` less that of `b`, resampling problems in
/// pairs.
///
/// ```
/// let [low, high] = clr_gates::paired_interval(&[true; 50], &[false; 50], 0);
/// assert_eq!((low, high), (1.0, 1.0));
/// ```
pub fn paired_interval(a: &[bool], b: &[bool], seed: u64) -> [f64; 2] {
    let problem = |(&a, &b): (&bool, &bool)| (f64::from(a) - f64::from(b), 1.0);
    grouped_interval(&a.iter().zip(b).map(problem).collect::<Vec<_>>(), seed)
}

/// A seeded 95% bootstrap interval for the mean of values that come in `groups`, each given as the
/// sum of its values and their number. Groups are resampled whole, so repeats of a problem count
/// once.
///
/// ```
/// // Ten runs of one problem gain, and one run of another does not.
/// assert_eq!(clr_gates::grouped_interval(&[(10.0, 10.0), (0.0, 1.0)], 0), [0.0, 1.0]);
/// ```
pub fn grouped_interval(groups: &[(f64, f64)], seed: u64) -> [f64; 2] {
    if groups.iter().all(|&(sum, _)| sum == 0.0) {
        return [0.0; 2];
    }
    let len = groups.len() as u64;
    let rounds = ((DRAWS / len) as usize).clamp(FEWEST_ROUNDS, MOST_ROUNDS);
    let mut rng = fastrand::Rng::with_seed(seed);
    let resampled_mean = |_| {
        let drawn = (0..len).map(|_| groups[rng.u64(..len) as usize]);
        let (sum, count) = drawn.fold((0.0, 0.0), |all, group| (all.0 + group.0, all.1 + group.1));
        sum / count
    };
    let mut means: Vec<f64> = (0..rounds).map(resampled_mean).collect();
    means.sort_unstable_by(f64::total_cmp);
    let tail = rounds / ROUNDS_PER_TAIL;
    [means[tail], means[rounds - 1 - tail]]
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0_usize), |(sum, count), value| {
        (sum + value, count + 1)
    });
    sum / count.max(1) as f64
}

/// How well stated probabilities match what happened.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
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
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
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
        let bin_of = |probability: f64| ((probability * BINS as f64) as usize).min(BINS - 1);
        let bin = |place: usize| {
            let members = || {
                predictions
                    .iter()
                    .filter(move |&&(probability, _)| bin_of(probability) == place)
            };
            CalibrationBin {
                confidence: mean(members().map(|&(probability, _)| probability)),
                accuracy: mean(members().map(|&(_, happened)| happened.into())),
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
