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
