//! The operations that kernels are written in. `scalar` defines them, and each instruction set must
//! match it.
//!
//! A vector has sixteen lanes on every CPU, so that the order of each sum, and with it every bit,
//! is the same.

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;
#[cfg(target_arch = "aarch64")]
pub(crate) mod neon;
pub(crate) mod scalar;

/// How many values a kernel works on at once.
pub const LANES: usize = 16;
pub(crate) const HALF: usize = LANES / 2;
pub(crate) const QUARTER: usize = LANES / 4;

/// The bits of an `f32` below its exponent.
pub(crate) const MANTISSA_BITS: i32 = 23;
/// Spelled out, since `f32::NAN` promises no particular bits.
pub(crate) const NAN: f32 = f32::from_bits(0x7FC0_0000);

/// CPUs differ in the sign and payload of the NaNs that they make, so every result has this one.
#[inline(always)]
pub(crate) fn one_nan(value: f32) -> f32 {
    if value.is_nan() {
        rarely();
        return NAN;
    }
    value
}

pub(crate) trait Lanes: Copy {
    type V: Copy;
    /// Loads are fastest from multiples of so many bytes, where they touch only one cache line.
    const ALIGNMENT: usize = size_of::<f32>();

    fn load(self, values: &[f32; LANES]) -> Self::V;
    fn store(self, v: Self::V) -> [f32; LANES];
    fn add(self, a: Self::V, b: Self::V) -> Self::V;
    fn sub(self, a: Self::V, b: Self::V) -> Self::V;
    fn mul(self, a: Self::V, b: Self::V) -> Self::V;
    fn div(self, a: Self::V, b: Self::V) -> Self::V;
    /// Unspecified where either is NaN.
    fn min(self, a: Self::V, b: Self::V) -> Self::V;
    /// Unspecified where either is NaN.
    fn max(self, a: Self::V, b: Self::V) -> Self::V;
    /// 1 where `a > b`, else 0.
    fn above(self, a: Self::V, b: Self::V) -> Self::V;
    /// [`one_nan`] of each lane.
    fn one_nan(self, v: Self::V) -> Self::V;
    /// Moves the lowest nine bits into the sign and exponent.
    fn low_bits_to_exponent(self, v: Self::V) -> Self::V;

    /// Bit `i` says whether `a[i] >= b[i]`.
    fn at_least(self, a: Self::V, b: Self::V) -> u16;
    /// Bit `i` says whether `keys[i] == key`.
    fn matches(self, keys: &[u32; LANES], key: u32) -> u16;
    /// Zeroes the lanes whose bit is clear.
    fn keep(self, v: Self::V, bits: u16) -> Self::V;

    fn swap_halves(self, v: Self::V) -> Self::V;
    /// In each half, moves the `len` lanes from `start` to its front, and zeroes the rest.
    fn window(self, v: Self::V, start: usize, len: usize) -> Self::V;
    /// The halves of `a` added together, and then those of `b`.
    fn fold_halves(self, a: Self::V, b: Self::V) -> Self::V;
    /// For each half of `a` and then of `b`, its two quarters added together.
    fn fold_quarters(self, a: Self::V, b: Self::V) -> Self::V;
    /// Lane `4q + i` is [`sum_quarter`] of quarter `q` of `vectors[i]`.
    fn sum_quarters(self, vectors: [Self::V; 4]) -> Self::V;

    /// In each quarter, lane `i` takes lane `i + by`, counted round.
    #[inline(always)]
    fn rotate_quarters(self, v: Self::V, by: usize) -> Self::V {
        let v = self.store(v);
        let source = |lane: usize| lane / QUARTER * QUARTER + (lane + by) % QUARTER;
        self.load(&core::array::from_fn(|lane| v[source(lane)]))
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::V {
        self.load(&[value; LANES])
    }

    #[inline(always)]
    fn load_halves(self, halves: [&[f32; HALF]; 2]) -> Self::V {
        self.load(&joined(halves))
    }

    #[inline(always)]
    fn load_quarters(self, quarters: [&[f32; QUARTER]; 4]) -> Self::V {
        self.load(&joined(quarters))
    }

    #[inline(always)]
    fn load_i8(self, values: &[i8; LANES]) -> Self::V {
        self.load(&values.map(f32::from))
    }

    #[cfg(feature = "half")]
    #[inline(always)]
    fn load_bf16(self, bits: &[u16; LANES]) -> Self::V {
        self.load(&bits.map(|bits| f32::from_bits(u32::from(bits) << u16::BITS)))
    }

    #[cfg(feature = "half")]
    #[inline(always)]
    fn load_f16(self, values: &[half::f16; LANES]) -> Self::V {
        let mut widened = [0.0; LANES];
        half::slice::HalfFloatSliceExt::convert_to_f32_slice(&values[..], &mut widened);
        self.load(&widened)
    }

    /// Lane `i` takes lane `i + by`, counted round.
    #[inline(always)]
    fn rotate(self, v: Self::V, by: usize) -> Self::V {
        let twice = [self.store(v); 2];
        self.load_partial(&twice.as_flattened()[by % LANES..])
    }

    /// Moves the first `len` lanes to the end, and zeroes the rest.
    #[inline(always)]
    fn first_to_end(self, v: Self::V, len: usize) -> Self::V {
        self.keep(self.rotate(v, len), !first_lanes(LANES - len))
    }

    /// Moves the last `len` lanes to the front, and zeroes the rest.
    #[inline(always)]
    fn last_to_front(self, v: Self::V, len: usize) -> Self::V {
        self.keep(self.rotate(v, LANES - len), first_lanes(len))
    }

    /// The first sixteen values, or all of them with zeros after.
    #[inline(always)]
    fn load_partial(self, values: &[f32]) -> Self::V {
        match values.first_chunk() {
            Some(whole) => self.load(whole),
            None => self.load(&padded(values)),
        }
    }

    /// As many lanes as `out` has room for.
    #[inline(always)]
    fn store_partial(self, v: Self::V, out: &mut [f32]) {
        match out.first_chunk_mut() {
            Some(whole) => *whole = self.store(v),
            None => out.copy_from_slice(&self.store(v)[..out.len()]),
        }
    }

    /// Adds to each of `sums`, with wrapping, the bits of `v * factor + offset` in `f64`.
    #[inline(always)]
    fn add_wide_bits(
        self,
        sums: [u64; LANES],
        v: Self::V,
        factor: f64,
        offset: f64,
    ) -> [u64; LANES] {
        let v = self.store(v);
        core::array::from_fn(|i| {
            sums[i].wrapping_add((f64::from(v[i]) * factor + offset).to_bits())
        })
    }

    /// Hints that the memory at `address`, which need not be valid, will be read soon.
    #[inline(always)]
    fn prefetch(self, _address: *const i8) {}

    /// Adds the low half of `v` and then its high half to the low half of `sum`, whose high half
    /// means nothing.
    #[inline(always)]
    fn add_both_halves(self, sum: Self::V, v: Self::V) -> Self::V {
        self.add(self.add(sum, v), self.swap_halves(v))
    }

    /// The one order in which eight lanes are ever added.
    #[inline(always)]
    fn sum_low_half(self, v: Self::V) -> f32 {
        let folded = self.fold_quarters(v, v);
        self.store(self.sum_quarters([folded; 4]))[0]
    }

    /// Of lanes that are not NaN.
    #[inline(always)]
    fn largest(self, v: Self::V) -> f32 {
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        let v = self.store(self.max(v, self.swap_halves(v)));
        let four: [f32; QUARTER] = core::array::from_fn(|i| larger(v[i], v[i + QUARTER]));
        larger(larger(four[0], four[2]), larger(four[1], four[3]))
    }
}

/// A bit for each of the first `len` lanes.
#[inline(always)]
pub(crate) fn first_lanes(len: usize) -> u16 {
    ((1u32 << len) - 1) as u16
}

/// The one order in which four lanes are ever added.
#[inline(always)]
pub(crate) fn sum_quarter(v: [f32; QUARTER]) -> f32 {
    (v[0] + v[2]) + (v[1] + v[3])
}

/// `PARTS` parts of `LEN` values, which make sixteen.
#[inline(always)]
pub(crate) fn joined<E: Copy, const LEN: usize, const PARTS: usize>(
    parts: [&[E; LEN]; PARTS],
) -> [E; LANES] {
    let mut whole = [parts[0][0]; LANES];
    for (place, part) in whole.as_chunks_mut().0.iter_mut().zip(parts) {
        *place = *part;
    }
    whole
}

/// Up to `N` of `values`, with zeros after them.
#[inline(always)]
pub(crate) fn padded<E: Copy + Default, const N: usize>(values: &[E]) -> [E; N] {
    core::array::from_fn(|i| values.get(i).copied().unwrap_or_default())
}

/// Each lane's bit in a mask.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const LANE_BITS: [u32; LANES] = {
    let mut bits = [0; LANES];
    let mut lane = 0;
    while lane < LANES {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// Tells the compiler that the branch which calls it is seldom taken.
#[cold]
#[inline]
fn rarely() {}
