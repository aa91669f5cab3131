//! L2 logistic regression by Newton's method, which needs no seed and no learning rate.

use clr_decide::features::sigmoid;

/// Newton's method takes under twenty steps unless the classes can be told apart perfectly.
const MOST_STEPS: usize = 100;
/// A step of 2^-30 of the full one that still raises the loss means that only rounding is left.
const MOST_HALVINGS: u32 = 30;
/// The fit ends when a step lowers the loss by less than this share.
const TOLERANCE: f64 = 1e-10;

/// The inputs, of which the last is 1 for the bias, and the label.
pub(crate) type Example<const N: usize> = ([f64; N], bool);

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn loss<const N: usize>(examples: &[Example<N>], weights: &[f64; N], penalty: f64) -> f64 {
    let log_loss = |(inputs, label): &Example<N>| {
        let logit = dot(inputs, weights);
        let against = if *label { -logit } else { logit };
        against.max(0.0) + libm::log1p(libm::exp(-against.abs()))
    };
    let penalised = &weights[..N - 1];
    examples.iter().map(log_loss).sum::<f64>() + penalty / 2.0 * dot(penalised, penalised)
}

fn newton_step<const N: usize>(
    examples: &[Example<N>],
    weights: &[f64; N],
    penalty: f64,
) -> [f64; N] {
    let mut gradient = [0.0; N];
    let mut hessian = [[0.0; N]; N];
    for i in 0..N - 1 {
        gradient[i] = penalty * weights[i];
        hessian[i][i] = penalty;
    }
    for (inputs, label) in examples {
        let p = sigmoid(dot(inputs, weights));
        for i in 0..N {
            gradient[i] += (p - f64::from(*label)) * inputs[i];
            let curvature = p * (1.0 - p) * inputs[i];
            for (entry, input) in hessian[i].iter_mut().zip(inputs) {
                *entry += curvature * input;
            }
        }
    }
    solve(hessian, gradient)
}

/// Minimises the log loss plus `penalty / 2` times the squared weights. The bias goes free.
pub(crate) fn fit<const N: usize>(examples: &[Example<N>], penalty: f64) -> [f64; N] {
    let mut weights = [0.0; N];
    let mut current = loss(examples, &weights, penalty);
    for _ in 0..MOST_STEPS {
        let step = newton_step(examples, &weights, penalty);
        let no_worse = (0..MOST_HALVINGS).find_map(|halvings| {
            let trial = std::array::from_fn(|i| weights[i] - step[i] / f64::from(1 << halvings));
            let trial_loss = loss(examples, &trial, penalty);
            (trial_loss <= current).then_some((trial, trial_loss))
        });
        let Some((better, lower)) = no_worse else {
            break;
        };
        weights = better;
        if current - lower < TOLERANCE * current {
            break;
        }
        current = lower;
    }
    weights
}

/// Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve<const N: usize>(mut matrix: [[f64; N]; N], mut target: [f64; N]) -> [f64; N] {
    for pivot in 0..N {
        let pivot_row = matrix[pivot];
        for row in (0..N).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            matrix[row]
                .iter_mut()
                .zip(pivot_row)
                .for_each(|(entry, above)| *entry -= factor * above);
            target[row] -= factor * target[pivot];
        }
    }
    std::array::from_fn(|i| target[i] / matrix[i][i])
}

#[test]
fn without_a_penalty_it_recovers_each_groups_log_odds() {
    let group = |x: f64, hits: usize, misses: usize| {
        [
            vec![([x, 1.0], true); hits],
            vec![([x, 1.0], false); misses],
        ]
        .concat()
    };
    let [slope, bias] = fit(&[group(0.0, 1, 3), group(1.0, 4, 1)].concat(), 0.0);
    assert!((bias - (1.0f64 / 3.0).ln()).abs() < 1e-6 && (slope + bias - 4f64.ln()).abs() < 1e-6);
}
