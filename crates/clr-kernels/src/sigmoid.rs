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

/// Works on `N` vectors in turn, because one vector alone is a single chain of dependent
/// instructions.
#[inline(always)]
pub(crate) fn sigmoid<L: Lanes, const N: usize>(l: L, logits: [L::V; N]) -> [L::V; N] {
    let mut fraction = logits;
    let mut power = logits;
    let mut out = logits;
    for i in 0..N {
        let exponent = l.mul(logits[i], l.splat(-core::f32::consts::LOG2_E));
        let exponent = l.min(
            l.max(exponent, l.splat(-EXPONENT_LIMIT)),
            l.splat(EXPONENT_LIMIT),
        );
        let rounded = l.add(exponent, l.splat(ROUNDER));
        fraction[i] = l.sub(exponent, l.sub(rounded, l.splat(ROUNDER)));
        power[i] = l.low_bits_to_exponent(rounded);
    }
    for i in 0..N {
        // Estrin's scheme, whose chain is shorter than Horner's.
        let f = fraction[i];
        let square = l.mul(fraction[i], fraction[i]);
        let low = l.add(l.mul(f, l.splat(EXP2[0])), l.splat(1.0));
        let middle = l.add(l.mul(f, l.splat(EXP2[2])), l.splat(EXP2[1]));
        let high = l.add(l.mul(f, l.splat(EXP2[4])), l.splat(EXP2[3]));
        out[i] = l.add(
            l.add(low, l.mul(middle, square)),
            l.mul(high, l.mul(square, square)),
        );
    }
    for i in 0..N {
        let one_or_nan = l.add(l.sub(logits[i], logits[i]), l.splat(1.0));
        out[i] = l.div(one_or_nan, l.add(l.mul(out[i], power[i]), l.splat(1.0)));
    }
    out
}

struct Sigmoid<'a>(&'a mut [f32]);

impl Kernel for Sigmoid<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let (vectors, tail) = self.0.as_chunks_mut::<LANES>();
        let (fours, singles) = vectors.as_chunks_mut::<4>();
        for four in fours {
            let out = sigmoid(
                l,
                [
                    l.load(&four[0]),
                    l.load(&four[1]),
                    l.load(&four[2]),
                    l.load(&four[3]),
                ],
            );
            *four = [
                l.store(out[0]),
                l.store(out[1]),
                l.store(out[2]),
                l.store(out[3]),
            ];
        }
        for single in singles {
            *single = l.store(sigmoid(l, [l.load(single)])[0]);
        }
        if !tail.is_empty() {
            l.store_partial(sigmoid(l, [l.load_partial(tail)])[0], tail);
        }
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
