//! The lanes in plain Rust, which runs everywhere and defines every result.

use core::array::from_fn;

use super::{HALF, LANES, Lanes, MANTISSA_BITS, QUARTER, one_nan, sum_quarter};

#[derive(Clone, Copy)]
pub(crate) struct Scalar;

macro_rules! lanewise {
    ($($name:ident: |$a:ident, $b:ident| $body:expr;)*) => {$(
        #[inline]
        fn $name(self, a: Self::V, b: Self::V) -> Self::V {
            from_fn(|i| {
                let ($a, $b) = (a[i], b[i]);
                $body
            })
        }
    )*};
}

#[inline]
fn mask(holds: impl Fn(usize) -> bool) -> u16 {
    (0..LANES).fold(0, |bits, i| bits | u16::from(holds(i)) << i)
}

/// Of `a` and then `b`, each two neighbouring runs of `run` lanes added together.
#[inline]
fn fold(a: [f32; LANES], b: [f32; LANES], run: usize) -> [f32; LANES] {
    from_fn(|i| {
        let source = if i < HALF { &a } else { &b };
        let first = i % HALF / run * 2 * run + i % run;
        source[first] + source[first + run]
    })
}

impl Lanes for Scalar {
    type V = [f32; LANES];

    lanewise! {
        add: |a, b| a + b;
        sub: |a, b| a - b;
        mul: |a, b| a * b;
        div: |a, b| a / b;
        min: |a, b| if a < b { a } else { b };
        max: |a, b| if a > b { a } else { b };
        above: |a, b| if a > b { 1.0 } else { 0.0 };
    }

    #[inline]
    fn load(self, values: &[f32; LANES]) -> Self::V {
        *values
    }
    #[inline]
    fn store(self, v: Self::V) -> [f32; LANES] {
        v
    }
    #[inline]
    fn one_nan(self, v: Self::V) -> Self::V {
        v.map(one_nan)
    }
    #[inline]
    fn low_bits_to_exponent(self, v: Self::V) -> Self::V {
        v.map(|x| f32::from_bits(x.to_bits() << MANTISSA_BITS))
    }
    #[inline]
    fn at_least(self, a: Self::V, b: Self::V) -> u16 {
        mask(|i| a[i] >= b[i])
    }
    #[inline]
    fn matches(self, keys: &[u32; LANES], key: u32) -> u16 {
        mask(|i| keys[i] == key)
    }
    #[inline]
    fn keep(self, v: Self::V, bits: u16) -> Self::V {
        from_fn(|i| if bits >> i & 1 == 1 { v[i] } else { 0.0 })
    }
    #[inline]
    fn swap_halves(self, v: Self::V) -> Self::V {
        from_fn(|i| v[(i + HALF) % LANES])
    }
    #[inline]
    fn window(self, v: Self::V, start: usize, len: usize) -> Self::V {
        from_fn(|i| {
            if i % HALF < len {
                v[(i + start) % LANES]
            } else {
                0.0
            }
        })
    }
    #[inline]
    fn fold_halves(self, a: Self::V, b: Self::V) -> Self::V {
        fold(a, b, HALF)
    }
    #[inline]
    fn fold_quarters(self, a: Self::V, b: Self::V) -> Self::V {
        fold(a, b, QUARTER)
    }
    #[inline]
    fn sum_quarters(self, vectors: [Self::V; 4]) -> Self::V {
        from_fn(|i| sum_quarter(vectors[i % 4].as_chunks().0[i / 4]))
    }
}

/// The `f32` that has the value of an `f16`. It has no branch, so that the compiler can vectorise
/// it.
#[cfg(feature = "half")]
#[inline(always)]
pub(crate) fn widen_f16(bits: u16) -> f32 {
    const SIGN: u32 = 0x8000;
    const EXPONENT: u32 = 0x7C00;
    const EXTRA_MANTISSA_BITS: u32 = 13;
    /// The biases of the two exponents are 127 and 15.
    const REBIAS: u32 = (127 - 15) << MANTISSA_BITS;
    /// The value of the last bit of a subnormal `f16`: 2^-24.
    const SMALLEST: f32 = 1.0 / (1 << 24) as f32;

    let bits = u32::from(bits);
    let size = bits & !SIGN;
    let normal = (size << EXTRA_MANTISSA_BITS) + REBIAS;
    let subnormal = (size as i32 as f32 * SMALLEST).to_bits();
    let widened = match size & EXPONENT {
        0 => subnormal,
        // Twice the difference takes the largest exponent of one type to that of the other.
        EXPONENT => normal + REBIAS,
        _ => normal,
    };
    f32::from_bits(widened | (bits & SIGN) << u16::BITS)
}
