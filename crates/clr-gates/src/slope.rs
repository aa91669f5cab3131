//! The calibration slope: a logistic regression of what happened on the stated log odds.

/// A probability of 0 or 1 counts as this far from it.
const NEAREST_TO_CERTAIN: f64 = 1e-6;
/// A pull toward slope 1 and intercept 0, worth about one claim. It decides only where the data
/// cannot.
const PRIOR: f64 = 0.25;
const MOST_STEPS: usize = 50;
const MOST_HALVINGS: i32 = 30;

pub(crate) fn logit(probability: f64) -> f64 {
    let probability = probability.clamp(NEAREST_TO_CERTAIN, 1.0 - NEAREST_TO_CERTAIN);
    (probability / (1.0 - probability)).ln()
}

pub(crate) fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

#[derive(Clone, Copy)]
struct Line {
    intercept: f64,
    slope: f64,
}

impl Line {
    fn loss(self, points: &[(f64, bool)]) -> f64 {
        let loss_at = |&(x, happened): &(f64, bool)| {
            let odds = self.intercept + self.slope * x;
            let against = if happened { -odds } else { odds };
            against.max(0.0) + (-against.abs()).exp().ln_1p()
        };
        let pull = self.intercept.powi(2) + (self.slope - 1.0).powi(2);
        points.iter().map(loss_at).sum::<f64>() + PRIOR * pull / 2.0
    }

    /// Newton's step, to be subtracted, and the variance of the slope at this line.
    fn step(self, points: &[(f64, bool)]) -> (Self, f64) {
        let mut by_intercept = PRIOR * self.intercept;
        let mut by_slope = PRIOR * (self.slope - 1.0);
        let [mut ones, mut xs, mut squares] = [PRIOR, 0.0, PRIOR];
        for &(x, happened) in points {
            let p = sigmoid(self.intercept + self.slope * x);
            let error = p - f64::from(happened);
            let weight = p * (1.0 - p);
            by_intercept += error;
            by_slope += error * x;
            ones += weight;
            xs += weight * x;
            squares += weight * x * x;
        }
        let determinant = ones * squares - xs * xs;
        let step = Self {
            intercept: (squares * by_intercept - xs * by_slope) / determinant,
            slope: (ones * by_slope - xs * by_intercept) / determinant,
        };
        (step, ones / determinant)
    }
}

/// 1 where `predictions` are as sure as they should be, and one half where their logits are twice
/// too large. Its standard error comes with it.
pub(crate) fn slope(predictions: &[(f64, bool)]) -> (f64, f64) {
    let points: Vec<_> = predictions
        .iter()
        .map(|&(p, happened)| (logit(p), happened))
        .collect();
    let mut line = Line {
        intercept: 0.0,
        slope: 0.0,
    };
    for _ in 0..MOST_STEPS {
        let loss = line.loss(&points);
        let (step, _) = line.step(&points);
        let mut shortened = (0..MOST_HALVINGS)
            .map(|halvings| 0.5_f64.powi(halvings))
            .map(|part| Line {
                intercept: line.intercept - part * step.intercept,
                slope: line.slope - part * step.slope,
            });
        match shortened.find(|next| next.loss(&points) < loss) {
            Some(next) => line = next,
            None => break,
        }
    }
    (line.slope, line.step(&points).1.sqrt())
}

#[test]
fn the_slope_undoes_a_stretch_of_the_logits() {
    let mut rng = fastrand::Rng::with_seed(1);
    for stretch in [0.5, 1.0, 2.0] {
        let prediction = |_| {
            let odds = 6.0 * rng.f64() - 2.0;
            (sigmoid(stretch * odds), rng.f64() < sigmoid(odds))
        };
        let predictions: Vec<_> = (0..20_000).map(prediction).collect();
        assert!((slope(&predictions).0 * stretch - 1.0).abs() < 0.04);
    }
    assert!((slope(&[(0.0, false), (1.0, true)]).0 - 1.0).abs() < 0.01);
}
