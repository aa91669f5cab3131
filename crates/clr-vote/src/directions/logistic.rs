//! Regularised logistic regression on standardised features, by L-BFGS. It gives the same bits on
//! every CPU.

use alloc::{collections::VecDeque, vec, vec::Vec};

use clr_kernels::Backend;

/// How many earlier steps shape the next, which is the usual number.
const HISTORY: usize = 10;
const MOST_STEPS: usize = 200;
/// The fit ends when no part of the mean gradient is larger, as scikit-learn's does.
const TOLERANCE: f64 = 1e-4;
/// A step must lower the loss by this share of what its slope promises (Armijo's rule), or is
/// halved.
const SUFFICIENT_DECREASE: f64 = 1e-4;
const MOST_HALVINGS: usize = 20;
/// So small that it matters only where all labels are alike, and the bias would else run to
/// infinity.
const BIAS_PENALTY: f64 = 0.01;
/// Gradients are summed in `f32` over this many rows, which is fast and loses little, and then in
/// `f64`.
const ROWS_PER_SUM: usize = 256;

/// A penalty that shrinks the weights by less than this share is left as it is.
const HARMLESS_SHRINKAGE: f64 = 0.05;
/// Lowering it ends when a step would keep more than this share of it.
const SETTLED: f64 = 0.9;
const MOST_LOWERINGS: usize = 20;

#[derive(Clone, Copy)]
pub(super) struct Examples<'a> {
    /// A row of `dim` values for each label.
    pub(super) features: &'a [f32],
    pub(super) labels: &'a [bool],
    pub(super) dim: usize,
    pub(super) penalty: f64,
}

/// The weights followed by the bias, and how the mean loss stands there.
struct Point {
    at: Vec<f64>,
    loss: f64,
    gradient: Vec<f64>,
}

/// A step that was taken, and the change in the gradient over it.
struct Step {
    moved: Vec<f64>,
    turned: Vec<f64>,
    curvature: f64,
}

pub(super) fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-logit))
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(sums: &mut [f64], values: &[f64], scale: f64) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += scale * value;
    }
}

fn plus(base: &[f64], values: &[f64], scale: f64) -> Vec<f64> {
    let mut sums = base.to_vec();
    add_scaled(&mut sums, values, scale);
    sums
}

impl Examples<'_> {
    /// One pass, in which each row serves the loss and then the gradient while it is still in the
    /// cache.
    fn evaluate(&self, at: Vec<f64>) -> Point {
        let backend = Backend::detect();
        let weights: Vec<f32> = at[..self.dim].iter().map(|&weight| weight as f32).collect();
        let bias = at[self.dim];
        let mut gradient: Vec<f64> = at.iter().map(|weight| self.penalty * weight).collect();
        gradient[self.dim] = BIAS_PENALTY * bias;
        let mut loss = dot(&gradient, &at) / 2.0;

        let mut sums = vec![0.0; self.dim];
        for (rows, labels) in self
            .features
            .chunks(ROWS_PER_SUM * self.dim)
            .zip(self.labels.chunks(ROWS_PER_SUM))
        {
            for (row, &label) in rows.chunks(self.dim).zip(labels) {
                let logit = f64::from(backend.dot(row, &weights).unwrap_or_default()) + bias;
                let against = if label { -logit } else { logit };
                let lesser_odds = libm::exp(-against.abs());
                loss += against.max(0.0) + libm::log1p(lesser_odds);
                let miss = if against > 0.0 { 1.0 } else { lesser_odds } / (1.0 + lesser_odds);
                let error = if label { -miss } else { miss };
                backend.add_scaled(&mut sums, row, error as f32);
                gradient[self.dim] += error;
            }
            for (total, sum) in gradient.iter_mut().zip(&mut sums) {
                *total += f64::from(core::mem::take(sum));
            }
        }
        let count = self.labels.len() as f64;
        gradient.iter_mut().for_each(|part| *part /= count);
        Point {
            at,
            loss: loss / count,
            gradient,
        }
    }

    /// The weights, followed by the bias.
    pub(super) fn fit(&self) -> Vec<f64> {
        self.fit_from(vec![0.0; self.dim + 1], TOLERANCE)
    }

    /// As [`fit`](Self::fit), with a lower penalty if the labels ask for one.
    ///
    /// A penalty is a prior that gives each weight the variance `1 / penalty`. Where the fitted weights
    /// are far larger than that, their own mean square replaces it (MacKay, 1992). On weak or many features
    /// they are not, and the fit stays as it is.
    pub(super) fn fit_with_a_penalty_of_its_own(mut self) -> Vec<f64> {
        let mut fitted = self.fit();
        if self.shrinkage(&fitted) < HARMLESS_SHRINKAGE {
            return fitted;
        }
        for _ in 0..MOST_LOWERINGS {
            let weights = &fitted[..self.dim];
            let penalty = self.dim as f64 / dot(weights, weights);
            if penalty >= SETTLED * self.penalty {
                break;
            }
            self.penalty = penalty;
            // The loss is flat where few claims lie near the boundary, and the usual tolerance ends too soon.
            fitted = self.fit_from(fitted, TOLERANCE * libm::sqrt(penalty));
        }
        fitted
    }

    /// By about what share the `fitted` weights would grow without the penalty: its part of the loss's
    /// curvature along them.
    fn shrinkage(&self, fitted: &[f64]) -> f64 {
        let (backend, weights) = (Backend::detect(), &fitted[..self.dim]);
        let narrow: Vec<f32> = weights.iter().map(|&weight| weight as f32).collect();
        let curvature = |row: &[f32]| {
            let logit = f64::from(backend.dot(row, &narrow).unwrap_or_default()) + fitted[self.dim];
            let verdict = sigmoid(logit);
            verdict * (1.0 - verdict) * logit * logit
        };
        let of_labels: f64 = self.features.chunks(self.dim).map(curvature).sum();
        let of_penalty = self.penalty * dot(weights, weights);
        of_penalty / (of_penalty + of_labels)
    }

    fn fit_from(&self, start: Vec<f64>, tolerance: f64) -> Vec<f64> {
        let mut point = self.evaluate(start);
        let mut history = VecDeque::new();
        for _ in 0..MOST_STEPS {
            if point.gradient.iter().all(|part| part.abs() <= tolerance) {
                break;
            }
            let Some(next) = self.search(&point, &uphill(&point.gradient, &history)) else {
                break;
            };
            let moved = plus(&next.at, &point.at, -1.0);
            let turned = plus(&next.gradient, &point.gradient, -1.0);
            let curvature = dot(&moved, &turned);
            if curvature > 0.0 {
                history.push_front(Step {
                    moved,
                    turned,
                    curvature,
                });
                history.truncate(HISTORY);
            }
            point = next;
        }
        point.at
    }

    /// A point against `uphill` that is sufficiently lower; `None` once only rounding is left.
    fn search(&self, from: &Point, uphill: &[f64]) -> Option<Point> {
        let slope = dot(&from.gradient, uphill);
        let lengths = core::iter::successors(Some(1.0), |length| Some(length / 2.0));
        lengths.take(MOST_HALVINGS).find_map(|length| {
            let trial = self.evaluate(plus(&from.at, uphill, -length));
            (trial.loss < from.loss - SUFFICIENT_DECREASE * length * slope).then_some(trial)
        })
    }
}

/// The gradient times an estimate of the inverse Hessian, by the two-loop recursion. `history` has
/// the newest first.
fn uphill(gradient: &[f64], history: &VecDeque<Step>) -> Vec<f64> {
    let mut direction = gradient.to_vec();
    let mut shares = Vec::new();
    for step in history {
        let share = dot(&step.moved, &direction) / step.curvature;
        add_scaled(&mut direction, &step.turned, -share);
        shares.push(share);
    }
    let scale = history
        .front()
        .map_or(1.0, |step| step.curvature / dot(&step.turned, &step.turned));
    direction.iter_mut().for_each(|part| *part *= scale);
    for (step, share) in history.iter().zip(shares).rev() {
        let returned = dot(&step.turned, &direction) / step.curvature;
        add_scaled(&mut direction, &step.moved, share - returned);
    }
    direction
}
