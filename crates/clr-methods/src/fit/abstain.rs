//! Finds the confidence below which to abstain, so that few enough answers are wrong.
//!
//! This is Learn-then-Test (Angelopoulos et al., arXiv 2110.01052): thresholds are tested in an
//! order that the grades have no say in, and the first failure ends the search.

use crate::model::parameters::Abstention;

/// The chance that the guarantee fails.
const RISK: f64 = 0.05;

/// The one-sided Clopper-Pearson bound: the rate of error at which so few `wrong` of `answered`
/// would have a chance of only [`RISK`].
fn error_bound(wrong: usize, answered: usize) -> f64 {
    let mut ends = [0.0, 1.0];
    for _ in 0..30 {
        let rate = (ends[0] + ends[1]) / 2.0;
        ends[usize::from(rules_out(rate, wrong, answered))] = rate;
    }
    ends[1]
}

/// Whether that bound is at most `rate`.
fn rules_out(rate: f64, wrong: usize, answered: usize) -> bool {
    let [n, k] = [answered as f64, wrong as f64];
    if k >= rate * n {
        return false;
    }
    let ways = libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
    let mut term = libm::exp(ways + k * libm::log(rate) + (n - k) * libm::log1p(-rate));
    let mut tail = term;
    for fewer in (1..=wrong).rev() {
        term *= fewer as f64 / (n - fewer as f64 + 1.0) * (1.0 - rate) / rate;
        tail += term;
        if term <= tail * f64::EPSILON {
            break;
        }
    }
    tail <= RISK
}

/// What answering from one confidence up comes to.
struct Threshold {
    confidence: f64,
    answered: usize,
    wrong: usize,
    /// By the confidences alone.
    expected_wrong: f64,
}

fn thresholds(predictions: &[(f64, bool)]) -> Vec<Threshold> {
    let mut sorted = predictions.to_vec();
    sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut thresholds: Vec<Threshold> = Vec::new();
    let mut answered = 0;
    let mut wrong = 0;
    let mut expected_wrong = 0.0;
    for equal in sorted.chunk_by(|a, b| a.0 == b.0) {
        let confidence = equal[0].0;
        answered += equal.len();
        wrong += equal.iter().filter(|(_, is_right)| !is_right).count();
        expected_wrong += (1.0 - confidence) * equal.len() as f64;
        thresholds.push(Threshold {
            confidence,
            answered,
            wrong,
            expected_wrong,
        });
    }
    thresholds
}

/// From held-out confidences, each with whether its answer was right. If `max_error` cannot be
/// guaranteed, the error is the best bound that was seen.
pub(crate) fn learn(
    predictions: &[(f64, bool)],
    problems: usize,
    max_error: f64,
) -> Result<Abstention, f64> {
    let thresholds = thresholds(predictions);
    // The search starts where the confidences themselves expect the test to pass most clearly.
    let margin = |at: &Threshold| {
        (max_error * at.answered as f64 - at.expected_wrong - 1.0) / (at.answered as f64).sqrt()
    };
    let could_pass =
        (0..thresholds.len()).filter(|&place| rules_out(max_error, 0, thresholds[place].answered));
    let start =
        could_pass.max_by(|&a, &b| margin(&thresholds[a]).total_cmp(&margin(&thresholds[b])));
    let tested = thresholds.iter().skip(start.unwrap_or(thresholds.len()));
    let Some(laxest) = tested
        .take_while(|at| rules_out(max_error, at.wrong, at.answered))
        .last()
    else {
        let first = start.map(|place| &thresholds[place]).or(thresholds.last());
        return Err(first.map_or(1.0, |at| error_bound(at.wrong, at.answered)));
    };
    Ok(Abstention {
        max_error,
        min_confidence: laxest.confidence,
        coverage: laxest.answered as f64 / problems as f64,
        error: laxest.wrong as f64 / laxest.answered as f64,
    })
}

#[test]
fn bounds_are_those_of_the_beta_distribution() {
    // scipy.stats.beta.ppf(0.95, wrong + 1, answered - wrong)
    for (wrong, answered, exact) in [(0, 59, 0.049508), (5, 100, 0.102253), (3, 10, 0.606624)] {
        assert!(
            (error_bound(wrong, answered) - exact).abs() < 1e-5,
            "{wrong}"
        );
    }
}

#[test]
fn the_guarantee_fails_about_once_in_twenty_files_at_most() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut failures = 0;
    for _ in 0..400 {
        // Confidences are even from 0.6 to 1 and true, so above `c` the error is (1 - c) / 2.
        let prediction = |_| {
            let confidence = 0.6 + 0.4 * rng.f64();
            (confidence, rng.f64() < confidence)
        };
        let predictions: Vec<_> = (0..600).map(prediction).collect();
        let found = learn(&predictions, 600, 0.1);
        failures += usize::from(found.is_ok_and(|found| (1.0 - found.min_confidence) / 2.0 > 0.1));
    }
    assert!(failures <= 28, "{failures}");
}
