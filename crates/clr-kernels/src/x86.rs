//! The lanes in AVX2 and AVX-512.

use core::arch::x86_64::{__m128, __m256, __m256i, __m512, _CMP_GE_OQ, _CMP_GT_OQ, _MM_HINT_T0};

use pulp::{
    NullaryFnOnce, Simd, cast,
    x86::{V3, V4},
};

use crate::{
    backend::Kernel,
    lanes::{LANES, Lanes, long_products},
};

/// AVX2 lanes. `W` is the widest instruction set at hand: AVX-512 adds registers, and serves long
/// dot products.
#[derive(Clone, Copy)]
pub(crate) struct X86<W>(pub(crate) W);

pub(crate) trait Widest: Copy {
    fn v3(self) -> V3;
    fn long_products<const N: usize>(self, a: [&[f32]; N], b: &[f32], head: usize) -> [__m256; N];
}

impl Widest for V3 {
    #[inline(always)]
    fn v3(self) -> V3 {
        self
    }
    #[inline(always)]
    fn long_products<const N: usize>(self, a: [&[f32]; N], b: &[f32], _: usize) -> [__m256; N] {
        long_products(X86(self), a, b)
    }
}

impl Widest for V4 {
    #[inline(always)]
    fn v3(self) -> V3 {
        *self
    }

    /// Taking a head first rotates the lanes. That changes no bit of their sum, because each step
    /// of it adds lanes that lie half the remaining width apart.
    #[inline(always)]
    fn long_products<const N: usize>(self, a: [&[f32]; N], b: &[f32], head: usize) -> [__m256; N] {
        let f = self.avx512f;
        let head = head % 16;
        let last = b.len() - 16;
        let load =
            |values: &[f32], at: usize| cast::<[f32; 16], __m512>(values[at..].as_chunks().0[0]);
        let top = |lanes: usize| (0xFFFF_0000u32 >> lanes) as u16;
        let (body, tail) = b[head..].as_chunks::<16>();
        let mut sums = [load(b, 0); N];
        let mut bodies = [body; N];
        for row in 0..N {
            sums[row] =
                f._mm512_maskz_expand_ps(top(head), f._mm512_mul_ps(load(a[row], 0), sums[row]));
            bodies[row] = &a[row][..b.len()][head..].as_chunks().0[..body.len()];
        }
        for (at, part) in body.iter().enumerate() {
            for row in 0..N {
                X86(self).prefetch(bodies[row][at].as_ptr().wrapping_add(4 * 16));
                sums[row] = f._mm512_add_ps(
                    sums[row],
                    f._mm512_mul_ps(cast(bodies[row][at]), cast(*part)),
                );
            }
        }
        let mut out = [cast([0f32; LANES]); N];
        for row in 0..N {
            let rest = f._mm512_maskz_compress_ps(
                top(tail.len()),
                f._mm512_mul_ps(load(a[row], last), load(b, last)),
            );
            let [low, high]: [__m256; 2] = cast(f._mm512_add_ps(sums[row], rest));
            out[row] = self.avx._mm256_add_ps(low, high);
        }
        out
    }
}

pub(crate) struct Call<W, K>(pub(crate) W, pub(crate) K);

impl<W: Widest, K: Kernel> NullaryFnOnce for Call<W, K> {
    type Output = K::Output;

    #[inline(always)]
    fn call(self) -> K::Output {
        self.1.run(X86(self.0))
    }
}

macro_rules! intrinsics {
    ($($name:ident: $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $name(self, a: __m256, b: __m256) -> __m256 {
            self.0.v3().avx.$intrinsic(a, b)
        }
    )*};
}

impl<W: Widest> Lanes for X86<W> {
    type V = __m256;

    intrinsics! {
        add: _mm256_add_ps,
        sub: _mm256_sub_ps,
        mul: _mm256_mul_ps,
        div: _mm256_div_ps,
        min: _mm256_min_ps,
        max: _mm256_max_ps,
    }

    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> __m256 {
        cast(*values)
    }
    #[inline(always)]
    fn load_partial(self, values: &[f32]) -> __m256 {
        cast(self.0.v3().partial_load_f32s(values))
    }
    #[inline(always)]
    fn store(self, v: __m256) -> [f32; LANES] {
        cast(v)
    }
    #[inline(always)]
    fn above(self, a: __m256, b: __m256) -> __m256 {
        self.0.v3().avx._mm256_and_ps(
            self.0.v3().avx._mm256_cmp_ps::<_CMP_GT_OQ>(a, b),
            self.splat(1.0),
        )
    }
    #[inline(always)]
    fn low_bits_to_exponent(self, v: __m256) -> __m256 {
        cast(self.0.v3().avx2._mm256_slli_epi32::<23>(cast(v)))
    }
    #[inline(always)]
    fn long_products<const N: usize>(self, a: [&[f32]; N], b: &[f32], head: usize) -> [__m256; N] {
        self.0.long_products(a, b, head)
    }
    #[inline(always)]
    fn prefetch(self, address: *const f32) {
        self.0.v3().sse._mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[inline(always)]
    fn sum_each(self, rows: [__m256; LANES]) -> __m256 {
        let low = add_pairs(
            self.0.v3(),
            add_halves(self.0.v3(), rows[0], rows[4]),
            add_halves(self.0.v3(), rows[1], rows[5]),
        );
        let high = add_pairs(
            self.0.v3(),
            add_halves(self.0.v3(), rows[2], rows[6]),
            add_halves(self.0.v3(), rows[3], rows[7]),
        );
        self.add(
            self.0.v3().avx._mm256_shuffle_ps::<0x44>(low, high),
            self.0.v3().avx._mm256_shuffle_ps::<0xEE>(low, high),
        )
    }
    #[inline(always)]
    fn at_least(self, a: __m256, b: __m256) -> u8 {
        self.0
            .v3()
            .avx
            ._mm256_movemask_ps(self.0.v3().avx._mm256_cmp_ps::<_CMP_GE_OQ>(a, b)) as u8
    }
    #[inline(always)]
    fn matches(self, keys: &[u32; LANES], key: u32) -> u8 {
        self.0.v3().avx._mm256_movemask_ps(cast(
            self.0
                .v3()
                .avx2
                ._mm256_cmpeq_epi32(cast(*keys), cast([key; LANES])),
        )) as u8
    }
    #[inline(always)]
    fn keep(self, v: __m256, bits: u8) -> __m256 {
        let lane_bits: __m256i = cast([1u32, 2, 4, 8, 16, 32, 64, 128]);
        let chosen = self
            .0
            .v3()
            .avx2
            ._mm256_and_si256(cast([u32::from(bits); LANES]), lane_bits);
        self.0.v3().avx._mm256_and_ps(
            v,
            cast(self.0.v3().avx2._mm256_cmpeq_epi32(chosen, lane_bits)),
        )
    }
}

/// [`Lanes::sum`] of the products, in the instructions that every x86-64 has.
#[inline(always)]
pub(crate) fn sse_dot(simd: V3, a: &[f32; LANES], b: &[f32; LANES]) -> f32 {
    let sse = simd.sse;
    let a: [__m128; 2] = cast(*a);
    let b: [__m128; 2] = cast(*b);
    let four = sse._mm_add_ps(sse._mm_mul_ps(a[0], b[0]), sse._mm_mul_ps(a[1], b[1]));
    let two = sse._mm_add_ps(four, sse._mm_movehl_ps(four, four));
    sse._mm_cvtss_f32(sse._mm_add_ss(two, sse._mm_shuffle_ps::<1>(two, two)))
}

/// The halves of `a` added in the low half, and those of `b` in the high half.
#[inline(always)]
fn add_halves(simd: V3, a: __m256, b: __m256) -> __m256 {
    simd.avx._mm256_add_ps(
        simd.avx._mm256_blend_ps::<0xF0>(a, b),
        simd.avx._mm256_permute2f128_ps::<0x21>(a, b),
    )
}

/// In each half: `a0 + a2, b0 + b2, a1 + a3, b1 + b3`.
#[inline(always)]
fn add_pairs(simd: V3, a: __m256, b: __m256) -> __m256 {
    simd.avx._mm256_add_ps(
        simd.avx._mm256_unpacklo_ps(a, b),
        simd.avx._mm256_unpackhi_ps(a, b),
    )
}
