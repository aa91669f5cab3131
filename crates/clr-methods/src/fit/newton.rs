//! Penalised fits by a quasi-Newton method, which needs no seed and no learning rate.
//!
//! The curvature costs the square of the number of weights for each row, and the gradient only that
//! number. So the curvature is taken seldom and from a sample of the rows, and L-BFGS (Nocedal 1980)
//! corrects it from the gradients. The sample also gives the fit its start. Where it ends depends on
//! all rows.

use super::terms::{LogSum, exp, quick_dot};
use crate::{
    cholesky::{Curvature, Factors},
    numbers::{add_scaled, dot},
};

/// It takes under twenty steps, since every fit here has a penalty.
const MOST_STEPS: usize = 100;

/// A step of 2^-30 of the full one that still raises the loss means that only rounding is left.
const MOST_HALVINGS: u32 = 30;

/// A fit ends with the step that promises to lower the loss by less than this share.
const TOLERANCE: f64 = 1e-5;
/// The same, for a fit that is only a start, or is only tried on held-out problems.
const ROUGH_TOLERANCE: f64 = 5e-4;

/// The curvature is taken again after a step that lowered the loss by this share, or after so many.
const LONG_STEP: f64 = 0.1;
const MOST_CORRECTIONS: usize = 8;

/// A sample has at least so many rows, and so many for each weight.
const FEWEST_SAMPLED: usize = 500;
const SAMPLED_PER_WEIGHT: usize = 8;
/// Primes, so that a sample does not fall into step with rows that come in a cycle.
const STRIDES: [usize; 7] = [127, 61, 31, 17, 11, 7, 3];

/// A sum over rows, of which each method reads every `stride`th.
pub(crate) trait Loss {
    fn rows(&self) -> usize;
    /// The loss at `weights`. Its derivatives there are added to `gradient`.
    fn at(&self, weights: &[f64], stride: usize, gradient: &mut [f64]) -> f64;
    /// Adds the second derivatives at `weights`, times `stride`.
    fn add_curvature(&self, weights: &[f64], stride: usize, curvature: &mut Curvature);
}

/// A loss, and a penalty that pulls the weights towards a prior.
pub(crate) struct Fit<'a, L> {
    pub(crate) loss: L,
    /// Times the squared distance.
    pub(crate) strength: f64,
    pub(crate) prior: &'a [f64],
}

struct Point {
    weights: Vec<f64>,
    loss: f64,
    gradient: Vec<f64>,
}

/// A step that was taken, and how it changed the gradient.
struct Correction {
    step: Vec<f64>,
    change: Vec<f64>,
}

fn minus(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// What to take from the weights: the `gradient` over the corrected curvature.
fn descent(factors: &Factors, corrections: &[Correction], gradient: &[f64]) -> Vec<f64> {
    let mut descent = gradient.to_vec();
    let Some((Correction { step, change }, earlier)) = corrections.split_last() else {
        factors.solve(&mut descent);
        return descent;
    };
    let bend = dot(step, change);
    let along = dot(step, gradient) / bend;
    add_scaled(&mut descent, -along, change);
    let mut descent = self::descent(factors, earlier, &descent);
    let overshoot = dot(change, &descent) / bend;
    add_scaled(&mut descent, along - overshoot, step);
    descent
}

impl<L: Loss> Fit<'_, L> {
    /// The best weights, sought from the prior.
    pub(crate) fn minimise(&self) -> Vec<f64> {
        let start = match self.sampling_stride() {
            1 => self.prior.to_vec(),
            stride => self.descend(self.prior.to_vec(), stride, ROUGH_TOLERANCE),
        };
        self.descend(start, 1, TOLERANCE)
    }

    /// Nearly the best weights, sought from some that are close.
    pub(crate) fn minimise_from(&self, nearby: &[f64]) -> Vec<f64> {
        self.descend(nearby.to_vec(), 1, ROUGH_TOLERANCE)
    }

    fn sampling_stride(&self) -> usize {
        let fewest = FEWEST_SAMPLED.max(SAMPLED_PER_WEIGHT * self.prior.len());
        let leaves_enough = |stride: &usize| self.loss.rows() / stride >= fewest;
        STRIDES.into_iter().find(leaves_enough).unwrap_or(1)
    }

    /// Each row that is read stands for `stride` rows.
    fn at(&self, weights: Vec<f64>, stride: usize) -> Point {
        let mut of_rows = vec![0.0; weights.len()];
        let loss = stride as f64 * self.loss.at(&weights, stride, &mut of_rows);
        let offsets = minus(&weights, self.prior);
        let mut gradient = vec![0.0; weights.len()];
        add_scaled(&mut gradient, stride as f64, &of_rows);
        add_scaled(&mut gradient, 2.0 * self.strength, &offsets);
        Point {
            loss: loss + self.strength * dot(&offsets, &offsets),
            weights,
            gradient,
        }
    }

    fn curvature(&self, weights: &[f64]) -> Factors {
        let mut curvature = Curvature::diagonal(weights.len(), 2.0 * self.strength);
        self.loss
            .add_curvature(weights, self.sampling_stride(), &mut curvature);
        curvature.factorise()
    }

    fn descend(&self, start: Vec<f64>, stride: usize, tolerance: f64) -> Vec<f64> {
        let mut factors = self.curvature(&start);
        let mut corrections = Vec::new();
        let mut point = self.at(start, stride);
        for _ in 0..MOST_STEPS {
            let descent = descent(&factors, &corrections, &point.gradient);
            if dot(&descent, &point.gradient) / 2.0 <= tolerance * point.loss {
                return minus(&point.weights, &descent);
            }
            let no_worse = (0..MOST_HALVINGS).find_map(|halvings| {
                let mut trial = point.weights.clone();
                add_scaled(&mut trial, -1.0 / f64::from(1 << halvings), &descent);
                Some(self.at(trial, stride)).filter(|trial| trial.loss <= point.loss)
            });
            let Some(better) = no_worse else { break };
            let correction = Correction {
                step: minus(&better.weights, &point.weights),
                change: minus(&better.gradient, &point.gradient),
            };
            // With several right clusters the loss is not convex, and may bend the other way.
            let is_usable = dot(&correction.step, &correction.change) > 0.0;
            let was_short = point.loss - better.loss < LONG_STEP * point.loss;
            if is_usable && was_short && corrections.len() < MOST_CORRECTIONS {
                corrections.push(correction);
            } else {
                factors = self.curvature(&better.weights);
                corrections.clear();
            }
            point = better;
        }
        point.weights
    }
}

/// The log loss of rows of inputs, each with a label.
#[derive(Default)]
pub(crate) struct Logistic {
    pub(crate) inputs: Vec<f64>,
    pub(crate) labels: Vec<bool>,
}

impl Logistic {
    /// Every `stride`th row's inputs and label, and the probability of a true label.
    fn predictions(
        &self,
        weights: &[f64],
        stride: usize,
    ) -> impl Iterator<Item = (&[f64], bool, f64)> {
        let rows = self.inputs.chunks_exact(weights.len()).zip(&self.labels);
        rows.step_by(stride).map(|(inputs, &label)| {
            (
                inputs,
                label,
                1.0 / (1.0 + exp(-quick_dot(inputs, weights))),
            )
        })
    }
}

impl Loss for Logistic {
    fn rows(&self) -> usize {
        self.labels.len()
    }

    fn at(&self, weights: &[f64], stride: usize, gradient: &mut [f64]) -> f64 {
        let mut likelihood = LogSum::default();
        for (inputs, label, p) in self.predictions(weights, stride) {
            let error = p - f64::from(label);
            likelihood.add(1.0 - error.abs());
            add_scaled(gradient, error, inputs);
        }
        -likelihood.total()
    }

    fn add_curvature(&self, weights: &[f64], stride: usize, curvature: &mut Curvature) {
        for (inputs, _, p) in self.predictions(weights, stride) {
            curvature.add(stride as f64 * p * (1.0 - p), inputs);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With many copies a sample is used, and the rare group is not in it.
    #[test]
    fn with_hardly_a_penalty_it_recovers_each_groups_log_odds() {
        for copies in [1, 2000] {
            let mut loss = Logistic::default();
            for (inputs, label, count) in [
                ([0.0, 1.0, 0.0], true, copies),
                ([0.0, 0.0, 1.0], true, 3),
                ([0.0, 0.0, 1.0], false, 1),
                ([0.0, 1.0, 0.0], false, 3 * copies),
                ([1.0, 1.0, 0.0], true, 4 * copies),
                ([1.0, 1.0, 0.0], false, copies),
            ] {
                loss.inputs.extend(inputs.repeat(count));
                loss.labels.extend([label].repeat(count));
            }
            let fit = Fit {
                loss,
                strength: 1e-3 / copies as f64,
                prior: &[0.0; 3],
            };
            let weights = fit.minimise();
            assert!(
                (weights[1] - (1.0f64 / 3.0).ln()).abs() < 0.02,
                "{weights:?}"
            );
            assert!(
                (weights[0] + weights[1] - 4f64.ln()).abs() < 0.02,
                "{weights:?}"
            );
            assert!((weights[2] - 3f64.ln()).abs() < 0.3, "{weights:?}");
        }
    }
}
