//! The figures that the gates hold a subject to.

use std::{ops::RangeInclusive, time::Duration};

/// What a subject must reach. Start from `default()` and set fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// G1: the least gain over majority and over shuffled verdicts, in points, at the lower end of its
    /// interval (3).
    pub points_over_majority: f64,
    /// G1: the lower end of the gain over exponent 1 must be above this (0). Use `f64::NEG_INFINITY` to
    /// waive it.
    pub points_over_exponent_one: f64,
    /// G2: the greatest expected calibration error (0.10).
    pub ece: f64,
    /// G2: the least Brier skill (0.15).
    pub brier_skill: f64,
    /// G2: the slope of the labels' log odds on the verdicts' (0.8 to 1.25). Below 1 a verifier is
    /// too sure. One that is too unsure passes if mending that would move its verdicts by at most 0.01 on
    /// average.
    pub slope: RangeInclusive<f64>,
    /// G2: the greatest difference between a batch verdict and a single one (1e-6).
    pub disagreement: f32,
    /// G3: the longest that the median vote may take (200 µs).
    pub vote_time: Duration,
    /// G4: the most allocations in one vote, on average (0).
    pub allocations: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            points_over_majority: 3.0,
            points_over_exponent_one: 0.0,
            ece: 0.10,
            brier_skill: 0.15,
            slope: 0.8..=1.25,
            disagreement: 1e-6,
            vote_time: Duration::from_micros(200),
            allocations: 0,
        }
    }
}
