//! The operations that kernels are written in, and their definition in plain Rust.

use core::array::from_fn;

pub(crate) const LANES: usize = 8;

/// From this length, a dot product is summed in sixteen lanes.
pub(crate) const LONG: usize = 64;

pub(crate) trait Lanes: Copy {
    type V: Copy;

    fn load(self, values: &[f32; LANES]) -> Self::V;
    /// Up to eight values, with zeros after them.
    fn load_partial(self, values: &[f32]) -> Self::V;
    fn store(self, v: Self::V) -> [f32; LANES];
    fn add(self, a: Self::V, b: Self::V) -> Self::V;
    fn sub(self, a: Self::V, b: Self::V) -> Self::V;
    fn mul(self, a: Self::V, b: Self::V) -> Self::V;
    fn div(self, a: Self::V, b: Self::V) -> Self::V;
    /// `b` when either is NaN.
    fn min(self, a: Self::V, b: Self::V) -> Self::V;
    /// `b` when either is NaN.
    fn max(self, a: Self::V, b: Self::V) -> Self::V;
    /// 1 where `a > b`, else 0.
    fn above(self, a: Self::V, b: Self::V) -> Self::V;
    /// Moves the lowest nine bits into the sign and exponent.
    fn low_bits_to_exponent(self, v: Self::V) -> Self::V;
    /// Lane `i` is `sum(rows[i])`.
    fn sum_each(self, rows: [Self::V; LANES]) -> Self::V;
    /// Bit `i` says whether `a[i] >= b[i]`.
    fn at_least(self, a: Self::V, b: Self::V) -> u8;
    /// Bit `i` says whether `keys[i] == key`.
    fn matches(self, keys: &[u32; LANES], key: u32) -> u8;
    /// Zeroes the lanes whose bit is clear.
    fn keep(self, v: Self::V, bits: u8) -> Self::V;

    #[inline(always)]
    fn splat(self, value: f32) -> Self::V {
        self.load(&[value; LANES])
    }

    /// For each of `N` slices as long as `b`, its products with `b`, for [`Self::sum`] to finish.
    /// The first `head` values, fewer than sixteen, may be taken apart so that later loads are
    /// aligned; that changes no bit.
    #[inline(always)]
    fn long_products<const N: usize>(
        self,
        a: [&[f32]; N],
        b: &[f32],
        _head: usize,
    ) -> [Self::V; N] {
        long_products(self, a, b)
    }

    /// Hints that the memory at `address`, which need not be valid, will be read soon.
    #[inline(always)]
    fn prefetch(self, _address: *const f32) {}

    /// The one order in which lanes are ever added.
    #[inline(always)]
    fn sum(self, v: Self::V) -> f32 {
        let v = self.store(v);
        let folded = [v[0] + v[4], v[1] + v[5], v[2] + v[6], v[3] + v[7]];
        (folded[0] + folded[2]) + (folded[1] + folded[3])
    }

    #[inline(always)]
    fn largest(self, v: Self::V) -> f32 {
        let v = self.store(v);
        let folded = [
            max(v[0], v[4]),
            max(v[1], v[5]),
            max(v[2], v[6]),
            max(v[3], v[7]),
        ];
        max(max(folded[0], folded[2]), max(folded[1], folded[3]))
    }

    /// Fills `out`, which holds at most eight values.
    #[inline(always)]
    fn store_partial(self, v: Self::V, out: &mut [f32]) {
        match out.first_chunk_mut() {
            Some(whole) => *whole = self.store(v),
            None => out.copy_from_slice(&self.store(v)[..out.len()]),
        }
    }
}

/// Product `i` is added to lane `i % 16`, in order; then the two halves are added.
#[inline(always)]
pub(crate) fn long_products<L: Lanes, const N: usize>(
    l: L,
    a: [&[f32]; N],
    b: &[f32],
) -> [L::V; N] {
    let (body, tail) = b.as_chunks::<{ 2 * LANES }>();
    let bodies = a.map(|a| &a.as_chunks::<{ 2 * LANES }>().0[..body.len()]);
    let mut sums = [[l.splat(0.0); N]; 2];
    for (at, b) in body.iter().enumerate() {
        for (half, sums) in sums.iter_mut().enumerate() {
            let b = l.load(&b.as_chunks().0[half]);
            for row in 0..N {
                sums[row] = l.add(
                    sums[row],
                    l.mul(l.load(&bodies[row][at].as_chunks().0[half]), b),
                );
            }
        }
    }
    for (half, part) in tail.chunks(LANES).enumerate() {
        for row in 0..N {
            let a = &a[row][b.len() - tail.len() + half * LANES..][..part.len()];
            sums[half][row] = l.add(
                sums[half][row],
                l.mul(l.load_partial(a), l.load_partial(part)),
            );
        }
    }
    let [mut low, high] = sums;
    for row in 0..N {
        low[row] = l.add(low[row], high[row]);
    }
    low
}

#[inline(always)]
fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[derive(Clone, Copy)]
pub(crate) struct Scalar;

macro_rules! lanewise {
    ($($name:ident: |$a:ident, $b:ident| $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, a: Self::V, b: Self::V) -> Self::V {
            from_fn(|i| {
                let ($a, $b) = (a[i], b[i]);
                $body
            })
        }
    )*};
}

impl Lanes for Scalar {
    type V = [f32; LANES];

    lanewise! {
        add: |a, b| a + b;
        sub: |a, b| a - b;
        mul: |a, b| a * b;
        div: |a, b| a / b;
        min: |a, b| if a < b { a } else { b };
        max: |a, b| max(a, b);
        above: |a, b| if a > b { 1.0 } else { 0.0 };
    }

    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> Self::V {
        *values
    }
    #[inline(always)]
    fn load_partial(self, values: &[f32]) -> Self::V {
        from_fn(|i| values.get(i).copied().unwrap_or(0.0))
    }
    #[inline(always)]
    fn store(self, v: Self::V) -> [f32; LANES] {
        v
    }
    #[inline(always)]
    fn low_bits_to_exponent(self, v: Self::V) -> Self::V {
        v.map(|x| f32::from_bits(x.to_bits() << 23))
    }
    #[inline(always)]
    fn sum_each(self, rows: [Self::V; LANES]) -> Self::V {
        rows.map(|row| self.sum(row))
    }
    #[inline(always)]
    fn at_least(self, a: Self::V, b: Self::V) -> u8 {
        (0..LANES).fold(0, |bits, i| bits | u8::from(a[i] >= b[i]) << i)
    }
    #[inline(always)]
    fn matches(self, keys: &[u32; LANES], key: u32) -> u8 {
        (0..LANES).fold(0, |bits, i| bits | u8::from(keys[i] == key) << i)
    }
    #[inline(always)]
    fn keep(self, v: Self::V, bits: u8) -> Self::V {
        from_fn(|i| if bits >> i & 1 == 1 { v[i] } else { 0.0 })
    }
}
