//! Means of verdicts, and their powers.

use core::num::NonZeroUsize;

use crate::{
    Backend, ShapeError,
    backend::Kernel,
    block::Block,
    lanes::{LANES, Lanes, one_nan},
};

/// The mean of `values`, added in order; 0 if there are none. With a `threshold`, the share of
/// values above it.
///
/// ```
/// assert_eq!(clr_kernels::mean(&[0.25, 1.0], None), 0.625);
/// assert_eq!(clr_kernels::mean(&[0.25, 1.0], Some(0.5)), 0.5);
/// ```
#[inline]
pub fn mean(values: &[f32], threshold: Option<f32>) -> f32 {
    let sum = match threshold {
        None => values.iter().fold(0.0, |sum, value| sum + value),
        Some(threshold) => values.iter().filter(|&&value| value > threshold).count() as f32,
    };
    sum / values.len().max(1) as f32
}

/// What a verdict adds to its mean: itself, or with a `threshold` 1 or 0.
#[inline(always)]
pub(crate) fn counted<L: Lanes>(l: L, verdict: L::V, threshold: Option<f32>) -> L::V {
    match threshold {
        // `verdict - verdict` carries a NaN past the comparison.
        Some(threshold) => l.add(
            l.above(verdict, l.splat(threshold)),
            l.sub(verdict, verdict),
        ),
        None => verdict,
    }
}

/// `base` to a power, from the exponent's lowest bit.
#[doc(hidden)]
#[inline(always)]
pub fn by_squaring<V: Copy>(
    one: V,
    mut base: V,
    mut exponent: usize,
    times: impl Fn(V, V) -> V,
) -> V {
    let mut result = one;
    loop {
        if exponent & 1 == 1 {
            result = times(result, base);
        }
        exponent >>= 1;
        if exponent == 0 {
            return result;
        }
        base = times(base, base);
    }
}

#[inline(always)]
pub(crate) fn powers<L: Lanes, const N: usize>(
    l: L,
    bases: [L::V; N],
    exponent: usize,
) -> [L::V; N] {
    by_squaring(
        [l.splat(1.0); N],
        bases,
        exponent,
        #[inline(always)]
        |mut a, b| {
            for i in 0..N {
                a[i] = l.mul(a[i], b[i]);
            }
            a
        },
    )
}

struct Powers<'a> {
    bases: &'a [f32],
    exponent: usize,
    out: &'a mut [f32],
}

impl Kernel for Powers<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> f32 {
        let mut sum = l.splat(0.0);
        for (bases, out) in self.bases.chunks(LANES).zip(self.out.chunks_mut(LANES)) {
            let [values] = powers(l, [l.load_partial(bases)], self.exponent);
            l.store_partial(l.one_nan(values), out);
            sum = l.add_both_halves(sum, l.keep(values, u16::MAX >> (LANES - bases.len())));
        }
        one_nan(l.sum_low_half(sum))
    }
}

struct RowMeans<'a> {
    values: &'a [f32],
    width: usize,
    threshold: &'a Option<f32>,
    out: &'a mut [f32],
}

impl Kernel for RowMeans<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> bool {
        let Self {
            mut values,
            width,
            threshold: &threshold,
            mut out,
        } = self;
        let mut inside = u16::MAX;
        while values.len() >= width && !out.is_empty() {
            let mut sum = l.splat(0.0);
            if let (1, Some(column)) = (width, values.first_chunk()) {
                sum = add_verdicts(l, sum, l.load(column), threshold, &mut inside);
            } else {
                let rows = Block::<4>::rows(values, width);
                #[expect(
                    clippy::needless_range_loop,
                    reason = "the place is within each row, and not one of the rows"
                )]
                for place in 0..width {
                    let mut column = [0.0; LANES];
                    for lane in 0..LANES {
                        column[lane] = rows[lane % 4][lane / 4][place];
                    }
                    sum = add_verdicts(l, sum, l.load(&column), threshold, &mut inside);
                }
            }
            l.store_partial(l.div(sum, l.splat(width as f32)), out);
            values = values.get(LANES * width..).unwrap_or_default();
            out = out.get_mut(LANES..).unwrap_or_default();
        }
        inside == u16::MAX
    }
}

/// Clears the bits of `inside` for the lanes that are NaN or outside `[0, 1]`.
#[inline(always)]
fn add_verdicts<L: Lanes>(
    l: L,
    sum: L::V,
    verdicts: L::V,
    threshold: Option<f32>,
    inside: &mut u16,
) -> L::V {
    *inside &= l.at_least(verdicts, l.splat(0.0)) & l.at_least(l.splat(1.0), verdicts);
    l.add(sum, counted(l, verdicts, threshold))
}

impl Backend {
    /// Writes `base^exponent` for each base to `out`, and returns their sum.
    ///
    /// # Errors
    ///
    /// If `out` is not as long as `bases`.
    pub fn powers(
        self,
        bases: &[f32],
        exponent: usize,
        out: &mut [f32],
    ) -> Result<f32, ShapeError> {
        if bases.len() != out.len() {
            return Err(ShapeError);
        }
        Ok(self.run(Powers {
            bases,
            exponent,
            out,
        }))
    }

    /// Writes the [`mean`] of each `width` values to `out`, and says whether all were in `[0, 1]`.
    /// It is fastest where `out` has room for a whole number of vectors, and may write to all of
    /// that room.
    #[doc(hidden)]
    pub fn row_means(
        self,
        values: &[f32],
        width: NonZeroUsize,
        threshold: Option<f32>,
        out: &mut [f32],
    ) -> bool {
        self.run(RowMeans {
            values,
            width: width.get(),
            threshold: &threshold,
            out,
        })
    }
}
