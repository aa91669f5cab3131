use core::arch::x86_64::{__m256, __m256i, _CMP_GE_OQ, _CMP_GT_OQ};

use pulp::{NullaryFnOnce, Simd, cast, x86::V3};

use crate::{
    backend::Kernel,
    lanes::{LANES, Lanes},
};

pub(crate) struct Call<K>(pub(crate) V3, pub(crate) K);

impl<K: Kernel> NullaryFnOnce for Call<K> {
    type Output = K::Output;

    #[inline(always)]
    fn call(self) -> K::Output {
        self.1.run(self.0)
    }
}

macro_rules! intrinsics {
    ($($name:ident: $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $name(self, a: __m256, b: __m256) -> __m256 {
            self.avx.$intrinsic(a, b)
        }
    )*};
}

impl Lanes for V3 {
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
        cast(self.partial_load_f32s(values))
    }
    #[inline(always)]
    fn store(self, v: __m256) -> [f32; LANES] {
        cast(v)
    }
    #[inline(always)]
    fn above(self, a: __m256, b: __m256) -> __m256 {
        self.avx._mm256_and_ps(self.avx._mm256_cmp_ps::<_CMP_GT_OQ>(a, b), self.splat(1.0))
    }
    #[inline(always)]
    fn low_bits_to_exponent(self, v: __m256) -> __m256 {
        cast(self.avx2._mm256_slli_epi32::<23>(cast(v)))
    }
    #[inline(always)]
    fn sum_each(self, rows: [__m256; LANES]) -> __m256 {
        let low = add_pairs(self, add_halves(self, rows[0], rows[4]), add_halves(self, rows[1], rows[5]));
        let high = add_pairs(self, add_halves(self, rows[2], rows[6]), add_halves(self, rows[3], rows[7]));
        self.add(self.avx._mm256_shuffle_ps::<0x44>(low, high), self.avx._mm256_shuffle_ps::<0xEE>(low, high))
    }
    #[inline(always)]
    fn at_least(self, a: __m256, b: __m256) -> u8 {
        self.avx._mm256_movemask_ps(self.avx._mm256_cmp_ps::<_CMP_GE_OQ>(a, b)) as u8
    }
    #[inline(always)]
    fn matches(self, keys: &[u32; LANES], key: u32) -> u8 {
        self.avx._mm256_movemask_ps(cast(self.avx2._mm256_cmpeq_epi32(cast(*keys), cast([key; LANES])))) as u8
    }
    #[inline(always)]
    fn keep(self, v: __m256, bits: u8) -> __m256 {
        let lane_bits: __m256i = cast([1u32, 2, 4, 8, 16, 32, 64, 128]);
        let chosen = self.avx2._mm256_and_si256(cast([u32::from(bits); LANES]), lane_bits);
        self.avx._mm256_and_ps(v, cast(self.avx2._mm256_cmpeq_epi32(chosen, lane_bits)))
    }
}

/// The halves of `a` added in the low half, and those of `b` in the high half.
#[inline(always)]
fn add_halves(simd: V3, a: __m256, b: __m256) -> __m256 {
    simd.add(simd.avx._mm256_blend_ps::<0xF0>(a, b), simd.avx._mm256_permute2f128_ps::<0x21>(a, b))
}

/// In each half: `a0 + a2, b0 + b2, a1 + a3, b1 + b3`.
#[inline(always)]
fn add_pairs(simd: V3, a: __m256, b: __m256) -> __m256 {
    simd.add(simd.avx._mm256_unpacklo_ps(a, b), simd.avx._mm256_unpackhi_ps(a, b))
}
