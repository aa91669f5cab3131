//! Arithmetic that deciding and learning share. It gives the same bits on every platform.

/// 0 if there are no values.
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
pub fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-logit))
}

/// Over as many places as both have.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Turns scores into probabilities in place.
pub fn softmax(scores: &mut [f64]) {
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
pub fn place_of_highest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, next| {
        if values[next] > values[best] {
            next
        } else {
            best
        }
    })
}
