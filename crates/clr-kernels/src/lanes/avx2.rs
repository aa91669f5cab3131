//! The lanes in AVX2, where they are two registers.

use core::arch::x86_64::{
    __m128, __m256, __m256i, _CMP_GE_OQ, _CMP_GT_OQ, _CMP_UNORD_Q, _MM_HINT_T0,
};

use pulp::{
    cast,
    core_arch::x86::{Sse, Sse3},
};

use super::{HALF, LANES, Lanes, MANTISSA_BITS, NAN, QUARTER};

pulp::simd_type! {
    /// As pulp's `V3`, and with F16C, so that the `half` crate's conversion can be inlined.
    pub(crate) struct V3 {
        sse: "sse",
        sse3: "sse3",
        popcnt: "popcnt",
        avx: "avx",
        avx2: "avx2",
        bmi1: "bmi1",
        bmi2: "bmi2",
        f16c: "f16c",
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Avx2(pub(crate) V3);

type Halves = [__m256; 2];

// A shuffle takes two lanes of its first argument and two of its second. Two bits name each, the
// last lane first.
const LOW_PAIRS: i32 = 0b01_00_01_00;
const HIGH_PAIRS: i32 = 0b11_10_11_10;
/// As a blend: the first argument's low quarter, and the second's high one.
const OUTER_QUARTERS: i32 = 0xF0;
/// As a permutation: the first argument's high quarter, and the second's low one.
const INNER_QUARTERS: i32 = 0x21;

/// Works out `$body` for each half, with `$half` as its place.
macro_rules! each_half {
    (|$half:ident| $body:expr) => {
        [
            {
                let $half = 0;
                $body
            },
            {
                let $half = 1;
                $body
            },
        ]
    };
}

macro_rules! intrinsics {
    ($($name:ident: $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $name(self, a: Halves, b: Halves) -> Halves {
            each_half!(|i| self.0.avx.$intrinsic(a[i], b[i]))
        }
    )*};
}

impl Avx2 {
    /// A bit for each lane that is all ones.
    #[inline(always)]
    fn bits(self, masks: Halves) -> u16 {
        let [low, high] = each_half!(|i| self.0.avx._mm256_movemask_ps(masks[i]));
        (high << HALF | low) as u16
    }

    #[inline(always)]
    fn fold_quarters_of(self, [a, b]: Halves) -> __m256 {
        let avx = self.0.avx;
        let outer = avx._mm256_blend_ps::<OUTER_QUARTERS>(a, b);
        avx._mm256_add_ps(outer, avx._mm256_permute2f128_ps::<INNER_QUARTERS>(a, b))
    }

    /// In each quarter: `a0 + a2, b0 + b2, a1 + a3, b1 + b3`.
    #[inline(always)]
    fn fold_pairs(self, a: Halves, b: Halves) -> Halves {
        let avx = self.0.avx;
        self.add(
            each_half!(|i| avx._mm256_unpacklo_ps(a[i], b[i])),
            each_half!(|i| avx._mm256_unpackhi_ps(a[i], b[i])),
        )
    }
}

impl Lanes for Avx2 {
    type V = Halves;
    const ALIGNMENT: usize = size_of::<__m256>();

    intrinsics! {
        add: _mm256_add_ps,
        sub: _mm256_sub_ps,
        mul: _mm256_mul_ps,
        div: _mm256_div_ps,
        min: _mm256_min_ps,
        max: _mm256_max_ps,
    }

    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> Halves {
        cast(*values)
    }
    #[inline(always)]
    fn load_halves(self, halves: [&[f32; HALF]; 2]) -> Halves {
        each_half!(|i| cast(*halves[i]))
    }
    #[inline(always)]
    fn load_quarters(self, quarters: [&[f32; QUARTER]; 4]) -> Halves {
        each_half!(|i| self
            .0
            .avx
            ._mm256_setr_m128(cast(*quarters[2 * i]), cast(*quarters[2 * i + 1])))
    }
    #[inline(always)]
    fn load_i8(self, values: &[i8; LANES]) -> Halves {
        let halves: [u64; 2] = cast(*values);
        each_half!(|i| self
            .0
            .avx
            ._mm256_cvtepi32_ps(self.0.avx2._mm256_cvtepi8_epi32(cast([halves[i], 0]))))
    }
    #[inline(always)]
    fn store(self, v: Halves) -> [f32; LANES] {
        cast(v)
    }
    #[inline(always)]
    fn add_wide_bits(
        self,
        sums: [u64; LANES],
        v: Halves,
        factor: f64,
        offset: f64,
    ) -> [u64; LANES] {
        let V3 { avx, avx2, .. } = self.0;
        let (mut sums, quarters): ([__m256i; 4], [__m128; 4]) = (cast(sums), cast(v));
        for (sum, quarter) in sums.iter_mut().zip(quarters) {
            let product = avx._mm256_mul_pd(avx._mm256_cvtps_pd(quarter), cast([factor; QUARTER]));
            let term = avx._mm256_add_pd(product, cast([offset; QUARTER]));
            *sum = avx2._mm256_add_epi64(*sum, cast(term));
        }
        cast(sums)
    }
    #[inline(always)]
    fn prefetch(self, address: *const i8) {
        self.0.sse._mm_prefetch::<_MM_HINT_T0>(address);
    }
    #[inline(always)]
    fn above(self, a: Halves, b: Halves) -> Halves {
        let avx = self.0.avx;
        each_half!(|i| avx._mm256_and_ps(
            avx._mm256_cmp_ps::<_CMP_GT_OQ>(a[i], b[i]),
            cast([1f32; HALF])
        ))
    }
    #[inline(always)]
    fn one_nan(self, v: Halves) -> Halves {
        let avx = self.0.avx;
        each_half!(|i| avx._mm256_blendv_ps(
            v[i],
            cast([NAN; HALF]),
            avx._mm256_cmp_ps::<_CMP_UNORD_Q>(v[i], v[i])
        ))
    }
    #[inline(always)]
    fn low_bits_to_exponent(self, v: Halves) -> Halves {
        each_half!(|i| cast(self.0.avx2._mm256_slli_epi32::<MANTISSA_BITS>(cast(v[i]))))
    }
    #[inline(always)]
    fn at_least(self, a: Halves, b: Halves) -> u16 {
        self.bits(each_half!(|i| self
            .0
            .avx
            ._mm256_cmp_ps::<_CMP_GE_OQ>(a[i], b[i])))
    }
    #[inline(always)]
    fn matches(self, keys: &[u32; LANES], key: u32) -> u16 {
        let keys: [__m256i; 2] = cast(*keys);
        self.bits(each_half!(|i| cast(
            self.0.avx2._mm256_cmpeq_epi32(keys[i], cast([key; HALF]))
        )))
    }
    #[inline(always)]
    fn keep(self, v: Halves, bits: u16) -> Halves {
        let avx2 = self.0.avx2;
        let lane_bits: [__m256i; 2] = cast(super::LANE_BITS);
        let set =
            each_half!(|i| avx2._mm256_and_si256(cast([u32::from(bits); HALF]), lane_bits[i]));
        each_half!(|i| self
            .0
            .avx
            ._mm256_and_ps(v[i], cast(avx2._mm256_cmpeq_epi32(set[i], lane_bits[i]))))
    }
    #[inline(always)]
    fn swap_halves(self, [low, high]: Halves) -> Halves {
        [high, low]
    }
    #[inline(always)]
    fn window(self, v: Halves, start: usize, len: usize) -> Halves {
        let avx2 = self.0.avx2;
        let lanes: __m256i = cast([0, 1, 2, 3, 4, 5, 6, 7i32]);
        let sources = avx2._mm256_add_epi32(lanes, cast([start as i32; HALF]));
        let kept = cast(avx2._mm256_cmpgt_epi32(cast([len as i32; HALF]), lanes));
        each_half!(|i| self
            .0
            .avx
            ._mm256_and_ps(avx2._mm256_permutevar8x32_ps(v[i], sources), kept))
    }
    #[inline(always)]
    fn rotate(self, v: Halves, by: usize) -> Halves {
        let avx2 = self.0.avx2;
        let lanes: __m256i = cast([0, 1, 2, 3, 4, 5, 6, 7i32]);
        let sources = avx2._mm256_add_epi32(lanes, cast([by as i32; HALF]));
        let turned = each_half!(|i| avx2._mm256_permutevar8x32_ps(v[i], sources));
        // The bit that names the other half becomes the sign, which picks.
        let crosses = cast(avx2._mm256_slli_epi32::<28>(sources));
        each_half!(|i| self
            .0
            .avx
            ._mm256_blendv_ps(turned[i], turned[1 - i], crosses))
    }
    #[inline(always)]
    fn fold_halves(self, a: Halves, b: Halves) -> Halves {
        self.add([a[0], b[0]], [a[1], b[1]])
    }
    #[inline(always)]
    fn fold_quarters(self, a: Halves, b: Halves) -> Halves {
        [self.fold_quarters_of(a), self.fold_quarters_of(b)]
    }
    #[inline(always)]
    fn sum_quarters(self, [a, b, c, d]: [Halves; 4]) -> Halves {
        let avx = self.0.avx;
        let first = self.fold_pairs(a, b);
        let second = self.fold_pairs(c, d);
        self.add(
            each_half!(|i| avx._mm256_shuffle_ps::<LOW_PAIRS>(first[i], second[i])),
            each_half!(|i| avx._mm256_shuffle_ps::<HIGH_PAIRS>(first[i], second[i])),
        )
    }
    #[inline(always)]
    fn sum_low_half(self, v: Halves) -> f32 {
        sum_of(self.0.sse, self.0.sse3, cast(v[0]))
    }
    #[inline(always)]
    fn largest(self, v: Halves) -> f32 {
        let eight = self.0.avx._mm256_max_ps(v[0], v[1]);
        largest_of(self.0.sse, self.0.sse3, cast(eight))
    }
}

#[inline(always)]
pub(super) fn sum_of(sse: Sse, sse3: Sse3, [a, b]: [__m128; 2]) -> f32 {
    let four = sse._mm_add_ps(a, b);
    let two = sse._mm_add_ps(four, sse._mm_movehl_ps(four, four));
    sse._mm_cvtss_f32(sse._mm_add_ss(two, sse3._mm_movehdup_ps(two)))
}

#[inline(always)]
pub(super) fn largest_of(sse: Sse, sse3: Sse3, [a, b]: [__m128; 2]) -> f32 {
    let four = sse._mm_max_ps(a, b);
    let two = sse._mm_max_ps(four, sse._mm_movehl_ps(four, four));
    sse._mm_cvtss_f32(sse._mm_max_ss(two, sse3._mm_movehdup_ps(two)))
}
