//! Penalised fits by Newton's method, which needs no seed and no learning rate.

use crate::{
    cholesky::Curvature,
    numbers::{add_scaled, dot, sigmoid},
};

/// It takes under twenty steps, since every fit here has a penalty.
pub(crate) const MOST_STEPS: usize = 50;

/// A step of 2^-30 of the full one that still raises the loss means that only rounding is left.
const MOST_HALVINGS: u32 = 30;

/// The fit ends when a step lowers the loss by less than this share.
const TOLERANCE: f64 = 1e-5;

pub(crate) struct Slopes {
    pub(crate) gradient: Vec<f64>,
    pub(crate) curvature: Curvature,
}

pub(crate) trait Loss {
    /// The loss at `weights`. It adds its derivatives there to `slopes`, if those are wanted.
    fn at(&self, weights: &[f64], slopes: Option<&mut Slopes>) -> f64;
}

/// Pulls the weights towards a prior.
pub(crate) struct Penalty<'a> {
    /// Times the squared distance.
    pub(crate) strength: f64,
    pub(crate) prior: &'a [f64],
}

impl Penalty<'_> {
    fn offsets(&self, weights: &[f64]) -> Vec<f64> {
        weights
            .iter()
            .zip(self.prior)
            .map(|(weight, prior)| weight - prior)
            .collect()
    }

    fn at(&self, weights: &[f64]) -> f64 {
        let offsets = self.offsets(weights);
        self.strength * dot(&offsets, &offsets)
    }

    fn slopes(&self, weights: &[f64]) -> Slopes {
        Slopes {
            gradient: self
                .offsets(weights)
                .iter()
                .map(|offset| 2.0 * self.strength * offset)
                .collect(),
            curvature: Curvature::diagonal(weights.len(), 2.0 * self.strength),
        }
    }
}

pub(crate) fn minimise(
    loss: &impl Loss,
    penalty: &Penalty<'_>,
    start: &[f64],
    most_steps: usize,
) -> Vec<f64> {
    let mut weights = start.to_vec();
    for _ in 0..most_steps {
        let mut slopes = penalty.slopes(&weights);
        let current = loss.at(&weights, Some(&mut slopes)) + penalty.at(&weights);
        let mut step = slopes.gradient;
        slopes.curvature.factorise().solve(&mut step);
        let no_worse = (0..MOST_HALVINGS).find_map(|halvings| {
            let mut trial = weights.clone();
            add_scaled(&mut trial, -1.0 / f64::from(1 << halvings), &step);
            let trial_loss = loss.at(&trial, None) + penalty.at(&trial);
            (trial_loss <= current).then_some((trial, trial_loss))
        });
        let Some((better, lower)) = no_worse else {
            break;
        };
        weights = better;
        if current - lower <= TOLERANCE * current {
            break;
        }
    }
    weights
}

/// The log loss of rows of inputs, each with a label.
#[derive(Default)]
pub(crate) struct Logistic {
    pub(crate) inputs: Vec<f64>,
    pub(crate) labels: Vec<bool>,
}

impl Loss for Logistic {
    fn at(&self, weights: &[f64], mut slopes: Option<&mut Slopes>) -> f64 {
        let mut loss = 0.0;
        for (inputs, &label) in self.inputs.chunks_exact(weights.len()).zip(&self.labels) {
            let p = sigmoid(dot(inputs, weights));
            loss -= libm::log(if label { p } else { 1.0 - p }.max(f64::MIN_POSITIVE));
            if let Some(slopes) = &mut slopes {
                add_scaled(&mut slopes.gradient, p - f64::from(label), inputs);
                slopes.curvature.add(p * (1.0 - p), inputs);
            }
        }
        loss
    }
}

#[test]
fn with_hardly_a_penalty_it_recovers_each_groups_log_odds() {
    let mut rows = Logistic::default();
    for (x, label, count) in [
        (0.0, true, 1),
        (0.0, false, 3),
        (1.0, true, 4),
        (1.0, false, 1),
    ] {
        rows.inputs.extend([x, 1.0].repeat(count));
        rows.labels.extend([label].repeat(count));
    }
    let penalty = Penalty {
        strength: 1e-9,
        prior: &[0.0; 2],
    };
    let weights = minimise(&rows, &penalty, &[0.0; 2], MOST_STEPS);
    assert!((weights[1] - (1.0f64 / 3.0).ln()).abs() < 1e-4);
    assert!((weights[0] + weights[1] - 4f64.ln()).abs() < 1e-4);
}
