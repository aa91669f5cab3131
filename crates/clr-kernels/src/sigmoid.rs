//! A sigmoid that gives the same bits everywhere.

use crate::{
    Backend,
    backend::Kernel,
    lanes::{LANES, Lanes},
};

/// The worst absolute error of [`Backend::sigmoid`]. From -87 up, the relative error is below 1e-5
/// too.
pub const SIGMOID_MAX_ERROR: f32 = 2e-7;

/// Keeps the power of two a normal number.
const EXPONENT_LIMIT: f32 = 126.0;
/// Adding this rounds to a whole number and leaves it, with the exponent's bias, in the lowest
/// bits.
const ROUNDER: f32 = 12_582_912.0 + 127.0;
/// A minimax fit of `(2^f - 1) / f` for `f` from -1/2 to 1/2, lowest degree first.
#[expect(
    clippy::approx_constant,
    reason = "the fit's first coefficient is near ln 2, and must not be it"
)]
const EXP2: [f32; 5] = [
    0.693_147,
    0.240_222_42,
    0.055_507_336,
    0.009_671_513,
    0.001_326_472_7,
];

/// A logit that is not finite gives some NaN.
#[inline(always)]
pub(crate) fn sigmoid<L: Lanes>(l: L, logit: L::V) -> L::V {
    let exponent = l.mul(logit, l.splat(-core::f32::consts::LOG2_E));
    let exponent = l.max(exponent, l.splat(-EXPONENT_LIMIT));
    let exponent = l.min(exponent, l.splat(EXPONENT_LIMIT));
    let rounded = l.add(exponent, l.splat(ROUNDER));
    let whole_power = l.low_bits_to_exponent(rounded);
    let f = l.sub(exponent, l.sub(rounded, l.splat(ROUNDER)));

    // Estrin's scheme, whose chain is shorter than Horner's.
    let square = l.mul(f, f);
    let low = l.add(l.mul(f, l.splat(EXP2[0])), l.splat(1.0));
    let middle = l.add(l.mul(f, l.splat(EXP2[2])), l.splat(EXP2[1]));
    let high = l.add(l.mul(f, l.splat(EXP2[4])), l.splat(EXP2[3]));
    let fractional_power = l.add(
        l.add(low, l.mul(middle, square)),
        l.mul(high, l.mul(square, square)),
    );

    let one_or_nan = l.add(l.sub(logit, logit), l.splat(1.0));
    l.div(
        one_or_nan,
        l.add(l.mul(fractional_power, whole_power), l.splat(1.0)),
    )
}

struct Sigmoid<'a>(&'a mut [f32]);

impl Kernel for Sigmoid<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self(values) = self;
        let Some(last) = values.last_chunk() else {
            let verdicts = l.one_nan(sigmoid(l, l.load_partial(values)));
            return l.store_partial(verdicts, values);
        };
        // The last vector overlaps the one before it, so it is read before that is replaced.
        let last = l.load(last);
        let before_last = (values.len() - 1) / LANES * LANES;
        for vector in values[..before_last].as_chunks_mut().0 {
            *vector = l.store(l.one_nan(sigmoid(l, l.load(vector))));
        }
        let start = values.len() - LANES;
        l.store_partial(l.one_nan(sigmoid(l, last)), &mut values[start..]);
    }
}

impl Backend {
    /// Replaces each `x` by `1 / (1 + e^-x)`, within [`SIGMOID_MAX_ERROR`].
    ///
    /// A value that is not finite becomes NaN, so that a broken embedding never passes for a sure
    /// verdict.
    pub fn sigmoid(self, values: &mut [f32]) {
        self.run(Sigmoid(values));
    }
}
