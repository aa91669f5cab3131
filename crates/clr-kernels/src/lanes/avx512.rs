//! The lanes in AVX-512, where they are one register.

use core::arch::x86_64::{
    __m256, __m512, __m512i, _CMP_GE_OQ, _CMP_GT_OQ, _CMP_UNORD_Q, _MM_HINT_T0,
};

use pulp::{cast, x86::V4};

use super::{HALF, LANES, Lanes, MANTISSA_BITS, NAN, QUARTER, first_lanes};

#[derive(Clone, Copy)]
pub(crate) struct Avx512(pub(crate) V4);

// A shuffle takes two parts of its first argument and two of its second. Two bits name each, the
// last part first.
const LOW_PAIRS: i32 = 0b01_00_01_00;
const HIGH_PAIRS: i32 = 0b11_10_11_10;
const EVEN_PARTS: i32 = 0b10_00_10_00;
const ODD_PARTS: i32 = 0b11_01_11_01;
const HIGH_THEN_LOW: i32 = 0b01_00_11_10;

macro_rules! intrinsics {
    ($($name:ident: $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $name(self, a: __m512, b: __m512) -> __m512 {
            self.0.avx512f.$intrinsic(a, b)
        }
    )*};
}

impl Avx512 {
    /// In each quarter: `a0 + a2, b0 + b2, a1 + a3, b1 + b3`.
    #[inline(always)]
    fn fold_pairs(self, a: __m512, b: __m512) -> __m512 {
        let f = self.0.avx512f;
        self.add(f._mm512_unpacklo_ps(a, b), f._mm512_unpackhi_ps(a, b))
    }
}

impl Lanes for Avx512 {
    type V = __m512;
    const ALIGNMENT: usize = size_of::<__m512>();

    intrinsics! {
        add: _mm512_add_ps,
        sub: _mm512_sub_ps,
        mul: _mm512_mul_ps,
        div: _mm512_div_ps,
        min: _mm512_min_ps,
        max: _mm512_max_ps,
    }

    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> __m512 {
        cast(*values)
    }
    #[inline(always)]
    fn load_halves(self, [low, high]: [&[f32; HALF]; 2]) -> __m512 {
        let low = self.0.avx512f._mm512_castps256_ps512(cast(*low));
        self.0.avx512dq._mm512_insertf32x8::<1>(low, cast(*high))
    }
    #[inline(always)]
    fn load_quarters(self, quarters: [&[f32; QUARTER]; 4]) -> __m512 {
        let f = self.0.avx512f;
        let v = f._mm512_castps128_ps512(cast(*quarters[0]));
        let v = f._mm512_insertf32x4::<1>(v, cast(*quarters[1]));
        let v = f._mm512_insertf32x4::<2>(v, cast(*quarters[2]));
        f._mm512_insertf32x4::<3>(v, cast(*quarters[3]))
    }
    #[inline(always)]
    fn load_i8(self, values: &[i8; LANES]) -> __m512 {
        let f = self.0.avx512f;
        f._mm512_cvtepi32_ps(f._mm512_cvtepi8_epi32(cast(*values)))
    }
    #[cfg(feature = "half")]
    #[inline(always)]
    fn load_bf16(self, bits: &[u16; LANES]) -> __m512 {
        let f = self.0.avx512f;
        cast(f._mm512_slli_epi32::<{ u16::BITS }>(f._mm512_cvtepu16_epi32(cast(*bits))))
    }
    #[cfg(feature = "half")]
    #[inline(always)]
    fn load_f16(self, values: &[half::f16; LANES]) -> __m512 {
        let bits = values.map(half::f16::to_bits);
        self.0.avx512f._mm512_cvtph_ps(cast(bits))
    }
    #[inline(always)]
    fn store(self, v: __m512) -> [f32; LANES] {
        cast(v)
    }
    #[inline(always)]
    fn add_wide_bits(
        self,
        sums: [u64; LANES],
        v: __m512,
        factor: f64,
        offset: f64,
    ) -> [u64; LANES] {
        let f = self.0.avx512f;
        let (mut sums, halves): ([__m512i; 2], [__m256; 2]) = (cast(sums), cast(v));
        for (sum, half) in sums.iter_mut().zip(halves) {
            let product = f._mm512_mul_pd(f._mm512_cvtps_pd(half), cast([factor; HALF]));
            let term = f._mm512_add_pd(product, cast([offset; HALF]));
            *sum = f._mm512_add_epi64(*sum, cast(term));
        }
        cast(sums)
    }
    #[inline(always)]
    fn prefetch(self, address: *const i8) {
        self.0.sse._mm_prefetch::<_MM_HINT_T0>(address);
    }
    #[inline(always)]
    fn above(self, a: __m512, b: __m512) -> __m512 {
        self.keep(
            self.splat(1.0),
            self.0.avx512f._mm512_cmp_ps_mask::<_CMP_GT_OQ>(a, b),
        )
    }
    #[inline(always)]
    fn one_nan(self, v: __m512) -> __m512 {
        let f = self.0.avx512f;
        f._mm512_mask_mov_ps(
            v,
            f._mm512_cmp_ps_mask::<_CMP_UNORD_Q>(v, v),
            self.splat(NAN),
        )
    }
    #[inline(always)]
    fn low_bits_to_exponent(self, v: __m512) -> __m512 {
        cast(
            self.0
                .avx512f
                ._mm512_slli_epi32::<{ MANTISSA_BITS as u32 }>(cast(v)),
        )
    }
    #[inline(always)]
    fn at_least(self, a: __m512, b: __m512) -> u16 {
        self.0.avx512f._mm512_cmp_ps_mask::<_CMP_GE_OQ>(a, b)
    }
    #[inline(always)]
    fn matches(self, keys: &[u32; LANES], key: u32) -> u16 {
        self.0
            .avx512f
            ._mm512_cmpeq_epi32_mask(cast(*keys), cast([key; LANES]))
    }
    #[inline(always)]
    fn keep(self, v: __m512, bits: u16) -> __m512 {
        self.0.avx512f._mm512_maskz_mov_ps(bits, v)
    }
    #[inline(always)]
    fn swap_halves(self, v: __m512) -> __m512 {
        self.0.avx512f._mm512_shuffle_f32x4::<HIGH_THEN_LOW>(v, v)
    }
    #[inline(always)]
    fn window(self, v: __m512, start: usize, len: usize) -> __m512 {
        let in_a_half = first_lanes(len);
        self.keep(self.rotate(v, start), in_a_half << HALF | in_a_half)
    }
    #[inline(always)]
    fn rotate(self, v: __m512, by: usize) -> __m512 {
        let f = self.0.avx512f;
        let lanes: __m512i = cast([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15i32]);
        let sources = f._mm512_add_epi32(lanes, f._mm512_set1_epi32(by as i32));
        f._mm512_permutexvar_ps(sources, v)
    }
    #[inline(always)]
    fn fold_halves(self, a: __m512, b: __m512) -> __m512 {
        let f = self.0.avx512f;
        self.add(
            f._mm512_shuffle_f32x4::<LOW_PAIRS>(a, b),
            f._mm512_shuffle_f32x4::<HIGH_PAIRS>(a, b),
        )
    }
    #[inline(always)]
    fn fold_quarters(self, a: __m512, b: __m512) -> __m512 {
        let f = self.0.avx512f;
        self.add(
            f._mm512_shuffle_f32x4::<EVEN_PARTS>(a, b),
            f._mm512_shuffle_f32x4::<ODD_PARTS>(a, b),
        )
    }
    #[inline(always)]
    fn sum_quarters(self, [a, b, c, d]: [__m512; 4]) -> __m512 {
        let f = self.0.avx512f;
        let first = self.fold_pairs(a, b);
        let second = self.fold_pairs(c, d);
        self.add(
            f._mm512_shuffle_ps::<LOW_PAIRS>(first, second),
            f._mm512_shuffle_ps::<HIGH_PAIRS>(first, second),
        )
    }
    #[inline(always)]
    fn sum_low_half(self, v: __m512) -> f32 {
        let [low, _]: [__m256; 2] = cast(v);
        super::avx2::sum_of(self.0.sse, self.0.sse3, cast(low))
    }
    #[inline(always)]
    fn largest(self, v: __m512) -> f32 {
        let [low, high]: [__m256; 2] = cast(v);
        let eight = self.0.avx._mm256_max_ps(low, high);
        super::avx2::largest_of(self.0.sse, self.0.sse3, cast(eight))
    }
}
