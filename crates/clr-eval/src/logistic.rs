//! L2 logistic regression by Newton's method, which needs no seed and no learning rate.

pub(crate) fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-logit))
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Minimises the log loss plus `penalty / 2` times the squared weights. The last input is the bias and goes free.
pub(crate) fn fit<const N: usize>(rows: &[([f64; N], bool)], penalty: f64) -> [f64; N] {
    let loss = |weights: &[f64; N]| {
        let margins = rows
            .iter()
            .map(|(x, label)| dot(x, weights) * if *label { -1.0 } else { 1.0 });
        let data: f64 = margins
            .map(|margin| margin.max(0.0) + libm::log1p(libm::exp(-margin.abs())))
            .sum();
        data + penalty / 2.0 * dot(&weights[..N - 1], &weights[..N - 1])
    };
    let mut weights = [0.0; N];
    let mut current = loss(&weights);
    for _ in 0..100 {
        let mut gradient = [0.0; N];
        let mut hessian = [[0.0; N]; N];
        for i in 0..N - 1 {
            gradient[i] = penalty * weights[i];
            hessian[i][i] = penalty;
        }
        for (x, label) in rows {
            let p = sigmoid(dot(x, &weights));
            for i in 0..N {
                gradient[i] += (p - f64::from(*label)) * x[i];
                let curvature = p * (1.0 - p) * x[i];
                hessian[i]
                    .iter_mut()
                    .zip(x)
                    .for_each(|(entry, x)| *entry += curvature * x);
            }
        }
        let step = solve(hessian, gradient);
        let trials = (0..30).map(|halvings| {
            std::array::from_fn(|i| weights[i] - step[i] / f64::from(1 << halvings))
        });
        let Some((lower, better)) = trials
            .map(|trial| (loss(&trial), trial))
            .find(|trial| trial.0 <= current)
        else {
            break;
        };
        let converged = current - lower < 1e-10 * current;
        current = lower;
        weights = better;
        if converged {
            break;
        }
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
