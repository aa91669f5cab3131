//! The lanes in NEON, where they are four registers.

use core::arch::aarch64::{float32x4_t, uint8x16_t, uint8x16x2_t, uint32x4_t};

use pulp::cast;

use super::{LANE_BITS, LANES, Lanes, MANTISSA_BITS, NAN, QUARTER};

#[derive(Clone, Copy)]
pub(crate) struct Neon(pub(crate) pulp::aarch64::Neon);

type Quarters = [float32x4_t; 4];

/// Works out `$body` for each quarter, with `$quarter` as its place.
macro_rules! each_quarter {
    (|$quarter:ident| $body:expr) => {
        [
            {
                let $quarter = 0;
                $body
            },
            {
                let $quarter = 1;
                $body
            },
            {
                let $quarter = 2;
                $body
            },
            {
                let $quarter = 3;
                $body
            },
        ]
    };
}

macro_rules! intrinsics {
    ($($name:ident: $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $name(self, a: Quarters, b: Quarters) -> Quarters {
            each_quarter!(|i| self.0.neon.$intrinsic(a[i], b[i]))
        }
    )*};
}

impl Neon {
    /// A bit for each lane that is all ones.
    #[inline(always)]
    fn bits(self, masks: [uint32x4_t; 4]) -> u16 {
        let neon = self.0.neon;
        let lane_bits: [uint32x4_t; 4] = cast(LANE_BITS);
        let [a, b, c, d] = each_quarter!(|i| neon.vandq_u32(masks[i], lane_bits[i]));
        neon.vaddvq_u32(neon.vorrq_u32(neon.vorrq_u32(a, b), neon.vorrq_u32(c, d))) as u16
    }

    /// `a0 + a2, a1 + a3, b0 + b2, b1 + b3`.
    #[inline(always)]
    fn fold_pairs(self, a: float32x4_t, b: float32x4_t) -> float32x4_t {
        let neon = self.0.neon;
        let low = neon.vcombine_f32(neon.vget_low_f32(a), neon.vget_low_f32(b));
        let high = neon.vcombine_f32(neon.vget_high_f32(a), neon.vget_high_f32(b));
        neon.vaddq_f32(low, high)
    }
}

impl Lanes for Neon {
    type V = Quarters;

    intrinsics! {
        add: vaddq_f32,
        sub: vsubq_f32,
        mul: vmulq_f32,
        div: vdivq_f32,
        min: vminq_f32,
        max: vmaxq_f32,
    }

    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> Quarters {
        cast(*values)
    }
    #[inline(always)]
    fn store(self, v: Quarters) -> [f32; LANES] {
        cast(v)
    }
    #[inline(always)]
    fn above(self, a: Quarters, b: Quarters) -> Quarters {
        let neon = self.0.neon;
        each_quarter!(|i| cast(neon.vandq_u32(neon.vcgtq_f32(a[i], b[i]), cast([1f32; QUARTER]))))
    }
    #[inline(always)]
    fn one_nan(self, v: Quarters) -> Quarters {
        let neon = self.0.neon;
        each_quarter!(|i| neon.vbslq_f32(neon.vceqq_f32(v[i], v[i]), v[i], cast([NAN; QUARTER])))
    }
    #[inline(always)]
    fn low_bits_to_exponent(self, v: Quarters) -> Quarters {
        each_quarter!(|i| cast(self.0.neon.vshlq_n_u32::<MANTISSA_BITS>(cast(v[i]))))
    }
    #[inline(always)]
    fn at_least(self, a: Quarters, b: Quarters) -> u16 {
        self.bits(each_quarter!(|i| self.0.neon.vcgeq_f32(a[i], b[i])))
    }
    #[inline(always)]
    fn matches(self, keys: &[u32; LANES], key: u32) -> u16 {
        let keys: [uint32x4_t; 4] = cast(*keys);
        self.bits(each_quarter!(|i| self
            .0
            .neon
            .vceqq_u32(keys[i], cast([key; QUARTER]))))
    }
    #[inline(always)]
    fn keep(self, v: Quarters, bits: u16) -> Quarters {
        let neon = self.0.neon;
        let lane_bits: [uint32x4_t; 4] = cast(LANE_BITS);
        let bits = cast([u32::from(bits); QUARTER]);
        each_quarter!(|i| cast(neon.vandq_u32(cast(v[i]), neon.vtstq_u32(bits, lane_bits[i]))))
    }
    #[inline(always)]
    fn swap_halves(self, [a, b, c, d]: Quarters) -> Quarters {
        [c, d, a, b]
    }
    /// A table look-up by bytes, in which an index past the table gives zero.
    #[inline(always)]
    fn window(self, v: Quarters, start: usize, len: usize) -> Quarters {
        const BYTES: usize = size_of::<f32>();
        let source = |byte: usize| {
            if byte < BYTES * len {
                (BYTES * start + byte) as u8
            } else {
                u8::MAX
            }
        };
        let sources: [uint8x16_t; 2] = cast::<[u8; 32], _>(core::array::from_fn(source));
        let halves = [
            uint8x16x2_t(cast(v[0]), cast(v[1])),
            uint8x16x2_t(cast(v[2]), cast(v[3])),
        ];
        each_quarter!(|i| cast(self.0.neon.vqtbl2q_u8(halves[i / 2], sources[i % 2])))
    }
    #[inline(always)]
    fn fold_halves(self, a: Quarters, b: Quarters) -> Quarters {
        self.add([a[0], a[1], b[0], b[1]], [a[2], a[3], b[2], b[3]])
    }
    #[inline(always)]
    fn fold_quarters(self, a: Quarters, b: Quarters) -> Quarters {
        self.add([a[0], a[2], b[0], b[2]], [a[1], a[3], b[1], b[3]])
    }
    #[inline(always)]
    fn sum_quarters(self, [a, b, c, d]: [Quarters; 4]) -> Quarters {
        each_quarter!(|i| self
            .0
            .neon
            .vpaddq_f32(self.fold_pairs(a[i], b[i]), self.fold_pairs(c[i], d[i])))
    }
}
