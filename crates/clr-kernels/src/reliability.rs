//! Means of verdicts, and their powers.

use crate::{
    Backend, ShapeError,
    backend::Kernel,
    lanes::{LANES, Lanes},
};

/// The mean of `values`, added in order; 0 if there are none. With a `threshold`, the share of
/// values above it.
#[inline]
pub fn mean(values: &[f32], threshold: Option<f32>) -> f32 {
    let sum = match threshold {
        None => values.iter().fold(0.0, |sum, value| sum + value),
        Some(threshold) => values.iter().filter(|&&value| value > threshold).count() as f32,
    };
    sum / values.len().max(1) as f32
}

/// The place of the first value that is NaN or outside `[0, 1]`.
#[doc(hidden)]
#[inline]
pub fn first_outside_unit(values: &[f32]) -> Option<usize> {
    let inside = |value: &f32| (*value >= 0.0) & (*value <= 1.0);
    // No early exit in the usual case, so that the loop is vectorised.
    if values.iter().fold(true, |all, value| all & inside(value)) {
        None
    } else {
        values.iter().position(|v| !inside(v))
    }
}

#[inline(always)]
fn power<L: Lanes>(l: L, mut base: L::V, mut exponent: usize) -> L::V {
    let mut result = l.splat(1.0);
    loop {
        if exponent & 1 == 1 {
            result = l.mul(result, base);
        }
        exponent >>= 1;
        if exponent == 0 {
            return result;
        }
        base = l.mul(base, base);
    }
}

struct Powers<'a>(&'a [f32], usize, &'a mut [f32]);

impl Kernel for Powers<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> f32 {
        let (bases, base_tail) = self.0.as_chunks::<LANES>();
        let (outs, out_tail) = self.2.as_chunks_mut();
        let mut sum = l.splat(0.0);
        for (base, out) in bases.iter().zip(outs) {
            let value = power(l, l.load(base), self.1);
            *out = l.store(value);
            sum = l.add(sum, value);
        }
        if !base_tail.is_empty() {
            let value = power(l, l.load_partial(base_tail), self.1);
            l.store_partial(value, out_tail);
            sum = l.add(sum, l.keep(value, (1 << base_tail.len()) - 1));
        }
        l.sum(sum)
    }
}

impl Backend {
    /// Writes `base^exponent` for each base to `out`, and returns their sum.
    pub fn powers(
        self,
        bases: &[f32],
        exponent: usize,
        out: &mut [f32],
    ) -> Result<f32, ShapeError> {
        if bases.len() == out.len() {
            Ok(self.run(Powers(bases, exponent, out)))
        } else {
            Err(ShapeError)
        }
    }
}
