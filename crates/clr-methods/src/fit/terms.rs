//! The arithmetic that a fit repeats for every row. It gives the same bits on every platform, but
//! not those of `numbers`, which a stored model is applied with.

/// A dot product in four sums, so that no addition waits for the one before it.
#[inline]
pub(crate) fn quick_dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_fours, a_rest), (b_fours, b_rest)) =
        (a.as_chunks::<4>(), b[..a.len()].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for lane in 0..4 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + crate::numbers::dot(a_rest, b_rest)
}

/// `e^x` to eleven digits, for `x` held within ±700. Unlike `libm`'s it has no branch to mispredict.
#[inline]
pub(super) fn exp(x: f64) -> f64 {
    /// Adding this rounds to a whole number, and leaves that plus the exponent's bias in the lowest
    /// bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64 + 1023.0;
    const MANTISSA_BITS: u32 = 52;
    let x = x.clamp(-700.0, 700.0);
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f64::consts::LN_2;
    // Taylor's series, with the even and the odd terms side by side.
    let square = rest * rest;
    let series = |terms: [f64; 5]| {
        let from_the_last = terms[..4].iter().rev();
        from_the_last.fold(1.0 / terms[4], |sum, factorial| {
            sum * square + 1.0 / factorial
        })
    };
    let even = series([1.0, 2.0, 24.0, 720.0, 40_320.0]);
    let odd = series([1.0, 6.0, 120.0, 5040.0, 362_880.0]);
    (even + rest * odd) * f64::from_bits(rounded.to_bits() << MANTISSA_BITS)
}

/// The sum of the logs of probabilities. It multiplies them, and takes a log only before the
/// product would underflow.
pub(super) struct LogSum {
    logs: f64,
    product: f64,
}

impl Default for LogSum {
    fn default() -> Self {
        Self {
            logs: 0.0,
            product: 1.0,
        }
    }
}

impl LogSum {
    /// A smaller probability counts as this, whose square is still a normal number.
    pub(super) const SMALLEST: f64 = 1e-150;

    #[inline]
    pub(super) fn add(&mut self, probability: f64) {
        self.product *= probability.max(Self::SMALLEST);
        if self.product < Self::SMALLEST {
            (self.logs, self.product) = (self.total(), 1.0);
        }
    }

    pub(super) fn total(&self) -> f64 {
        self.logs + libm::log(self.product)
    }
}

#[test]
fn they_agree_with_the_standard_library() {
    let rng = &mut fastrand::Rng::with_seed(0);
    let (mut sum, mut logs) = (LogSum::default(), 0.0);
    for len in 0..2000 {
        let x = 1400.0 * (rng.f64() - 0.5) * rng.f64().powi(4);
        assert!((exp(x) / x.exp() - 1.0).abs() < 2e-11, "{x}");
        let probability = rng.f64().powi(8);
        sum.add(probability);
        logs += probability.ln();
        let values: Vec<f64> = (0..len % 20).map(|_| rng.f64()).collect();
        let squares: f64 = values.iter().map(|value| value * value).sum();
        assert!((quick_dot(&values, &values) - squares).abs() < 1e-12);
    }
    assert!((sum.total() / logs - 1.0).abs() < 1e-12);
}
