//! Sums of values that share a key.

use core::{array::from_fn, hint::select_unpredictable};

use crate::{
    Backend, ShapeError,
    backend::Kernel,
    lanes::{LANES, Lanes, QUARTER, joined, sum_quarter},
    reliability::{by_squaring, powers},
};

const CAPACITY: usize = KeyedSums::CAPACITY;

/// The result of [`Backend::weigh_by_key`], in the order in which keys first appear.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct KeyedSums {
    masks: [u64; CAPACITY],
    sums: [f32; CAPACITY],
    len: usize,
    lead: Lead,
}

impl Default for KeyedSums {
    fn default() -> Self {
        Self {
            masks: [0; CAPACITY],
            sums: [0.0; CAPACITY],
            len: 0,
            lead: Lead::default(),
        }
    }
}

impl KeyedSums {
    /// The most values that a mask can cover.
    pub const CAPACITY: usize = 64;

    /// For each key, a mask whose bit `i` says that value `i` has that key.
    #[inline]
    pub fn masks(&self) -> &[u64] {
        &self.masks[..self.len]
    }

    /// How the largest sum stands.
    #[inline]
    pub fn lead(&self) -> &Lead {
        &self.lead
    }

    /// For each key, the sum of its values.
    #[inline]
    pub fn sums(&self) -> &[f32] {
        &self.sums[..self.len]
    }
}

/// What [`Backend::weigh_by_key`] adds up.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Weighing<'a> {
    /// From 1 to [`KeyedSums::CAPACITY`].
    pub keys: &'a [u32],
    /// Bit `i` says that value `i` is passed over.
    pub skipped: u64,
    /// One for each key, and then any others up to a whole number of vectors.
    pub bases: &'a [f32],
    /// A value is its base to this power.
    pub exponent: usize,
    /// See [`Lead::near_largest`].
    pub nearness: f32,
}

/// How the largest of some [`KeyedSums`] stands.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Lead {
    /// How many values the first largest sum has.
    pub count: u32,
    /// That sum.
    pub best: f32,
    /// The largest of the others, or 0.
    pub second: f32,
    /// All the sums together.
    pub all: f64,
    /// Its values that reach `nearness` times the largest of them, as a mask.
    pub near_largest: u64,
}

/// `N` vectors hold all the values.
struct WeighByKey<'a, const N: usize> {
    weighing: &'a Weighing<'a>,
    bases: &'a [[f32; LANES]; N],
    values: &'a mut [[f32; LANES]; N],
    out: &'a mut KeyedSums,
}

/// The bits of `mask` for the values in one vector.
#[inline(always)]
fn part(mask: u64, vector: usize) -> u16 {
    (mask >> (vector * LANES)) as u16
}

#[inline(always)]
fn all_of(len: usize) -> u64 {
    u64::MAX.unbounded_shr((CAPACITY - len) as u32)
}

/// Fills in the masks. It needs no value, so the CPU does it while those are still being worked
/// out.
#[inline(always)]
fn group<L: Lanes, const N: usize>(l: L, keys: &[u32], skipped: u64, out: &mut KeyedSums) {
    let mut vectors = [[0; LANES]; N];
    let mut starts = [0; N];
    if N > 1 || keys.len() == LANES {
        // The last vector overlaps the one before it.
        for i in 0..N {
            starts[i] = (i * LANES).min(keys.len() - LANES);
            vectors[i].copy_from_slice(&keys[starts[i]..][..LANES]);
        }
    } else {
        vectors[0] = in_front(keys);
    }
    let mut remaining = all_of(keys.len()) & !skipped;
    let mut len = 0;
    while let Some(&key) = keys.get(remaining.trailing_zeros() as usize) {
        let mut mask = 0;
        for i in 0..N {
            mask |= u64::from(l.matches(&vectors[i], key)) << starts[i];
        }
        out.masks[len % CAPACITY] = mask & remaining;
        remaining &= !mask;
        len += 1;
    }
    out.len = len;
}

/// Fewer than sixteen `keys`, with anything after them.
#[inline(always)]
fn in_front(keys: &[u32]) -> [u32; LANES] {
    let last = keys.len().saturating_sub(1);
    let (quarters, rest) = keys.as_chunks::<QUARTER>();
    let rest = match rest {
        [] => [0; QUARTER],
        [first, ..] => [
            *first,
            keys[last.min(keys.len() - rest.len() + 1)],
            keys[last],
            0,
        ],
    };
    let quarter = |place: usize| quarters.get(place).unwrap_or(&rest);
    joined([quarter(0), quarter(1), quarter(2), &rest])
}

impl<const N: usize> Kernel for WeighByKey<'_, N> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self { weighing, out, .. } = self;
        group::<L, N>(l, weighing.keys, weighing.skipped, out);
        let mut bases = [l.splat(0.0); N];
        for (base, stored) in bases.iter_mut().zip(self.bases) {
            *base = l.load(stored);
        }
        let values = powers(l, bases, weighing.exponent);
        for (value, stored) in values.into_iter().zip(self.values) {
            *stored = l.store(value);
        }

        // Sums from 0 up order as their bits do. Integers are compared sooner, and without a
        // branch, which no predictor could get right.
        let mut best = 0;
        let mut second = 0;
        let mut leader = 0;
        let mut all = 0.0;
        for place in 0..out.len {
            let mut lanes = l.splat(0.0);
            for (i, &value) in values.iter().enumerate() {
                lanes = l.add_both_halves(lanes, l.keep(value, part(out.masks[place], i)));
            }
            let sum = l.sum_low_half(lanes);
            out.sums[place] = sum;
            all += f64::from(sum);
            second = sum.to_bits().min(best).max(second);
            leader = select_unpredictable(sum.to_bits() > best, out.masks[place], leader);
            best = sum.to_bits().max(best);
        }

        let mut largest = l.splat(0.0);
        for (i, &value) in values.iter().enumerate() {
            largest = l.max(largest, l.keep(value, part(leader, i)));
        }
        let floor = l.splat(l.largest(largest) * weighing.nearness);
        let mut near = 0;
        for (i, &value) in values.iter().enumerate() {
            near |= u64::from(l.at_least(value, floor)) << (i * LANES);
        }
        out.lead = Lead {
            count: leader.count_ones(),
            best: f32::from_bits(best),
            second: f32::from_bits(second),
            all,
            near_largest: near & leader,
        };
    }
}

/// [`WeighByKey`] on up to four values, with the same bits. Each lane adds up the values of its own key,
/// so no branch depends on the keys. It is plain Rust, since a call for wider vectors would cost more.
#[inline(always)]
fn weigh_a_quarter(weighing: &Weighing<'_>, values: &mut [f32], out: &mut KeyedSums) -> Option<()> {
    let last = weighing.keys.len().checked_sub(1)?;
    let keys = from_fn(|lane| weighing.keys[lane.min(last)]);
    let bases = *weighing.bases.first_chunk()?;
    let own: [f32; QUARTER] = by_squaring([1.0; QUARTER], bases, weighing.exponent, |a, b| {
        from_fn(|lane| a[lane] * b[lane])
    });
    *values.first_chunk_mut()? = own;
    let counted = all_of(last + 1) & !weighing.skipped;
    let groups = Quarter::of(keys, own, counted as u32);

    let (mut best, mut second, mut leader, mut all, mut len) = (0, 0, 0, 0.0, 0);
    for (lane, (mask, sum)) in groups.masks.into_iter().zip(groups.sums).enumerate() {
        (out.masks[len], out.sums[len]) = (mask.into(), sum);
        len += usize::from(mask != 0);
        all += f64::from(sum);
        second = sum.to_bits().min(best).max(second);
        leader = select_unpredictable(sum.to_bits() > best, lane, leader);
        best = sum.to_bits().max(best);
    }
    let floor = groups.largest[leader] * weighing.nearness;
    let near = (0..QUARTER).fold(0, |bits, lane| bits | u32::from(own[lane] >= floor) << lane);
    out.len = len;
    out.lead = Lead {
        count: (groups.masks[leader] as u8).count_ones(),
        best: f32::from_bits(best),
        second: f32::from_bits(second),
        all,
        near_largest: (near & groups.masks[leader]).into(),
    };
    Some(())
}

/// For the first of four lanes with each key: its members, their sum and their largest value. The other
/// lanes have no members and a sum of 0.
struct Quarter {
    masks: [u32; QUARTER],
    sums: [f32; QUARTER],
    largest: [f32; QUARTER],
}

impl Quarter {
    /// Bit `i` of `counted` says that value `i` counts.
    #[inline(always)]
    fn of(keys: [u32; QUARTER], values: [f32; QUARTER], counted: u32) -> Self {
        let ones_if = |holds: bool| u32::from(holds).wrapping_neg();
        let keep = |value: f32, ones: u32| f32::from_bits(value.to_bits() & ones);
        let (mut masks, mut largest) = ([0; QUARTER], [0.0; QUARTER]);
        let mut terms = [[0.0; QUARTER]; QUARTER];
        for other in 0..QUARTER {
            let bit = counted & 1 << other;
            let value = keep(values[other], ones_if(bit != 0));
            for lane in 0..QUARTER {
                let same = ones_if(keys[lane] == keys[other]);
                let term = keep(value, same);
                masks[lane] |= same & bit;
                terms[other][lane] = term;
                largest[lane] = if term > largest[lane] {
                    term
                } else {
                    largest[lane]
                };
            }
        }
        let is_first: [u32; QUARTER] =
            from_fn(|lane| ones_if(masks[lane] & ((2 << lane) - 1) == 1 << lane));
        let sum = |lane: usize| sum_quarter(from_fn(|other| terms[other][lane]));
        Self {
            masks: from_fn(|lane| masks[lane] & is_first[lane]),
            sums: from_fn(|lane| keep(sum(lane), is_first[lane])),
            largest,
        }
    }
}

impl Backend {
    /// Raises bases to a power, writes those `values`, and adds up the ones that share a key.
    /// `values` needs room for a whole number of vectors.
    #[doc(hidden)]
    #[inline(always)]
    pub fn weigh_by_key(
        self,
        weighing: &Weighing<'_>,
        values: &mut [f32],
        out: &mut KeyedSums,
    ) -> Result<(), ShapeError> {
        let weighed = match weighing.keys.len().div_ceil(LANES) {
            1 if weighing.keys.len() <= QUARTER => weigh_a_quarter(weighing, values, out),
            1 => self.weigh_vectors::<1>(weighing, values, out),
            2 => self.weigh_vectors::<2>(weighing, values, out),
            3 => self.weigh_vectors::<3>(weighing, values, out),
            4 => self.weigh_vectors::<4>(weighing, values, out),
            _ => None,
        };
        weighed.ok_or(ShapeError)
    }

    #[inline(always)]
    fn weigh_vectors<const N: usize>(
        self,
        weighing: &Weighing<'_>,
        values: &mut [f32],
        out: &mut KeyedSums,
    ) -> Option<()> {
        let bases = weighing.bases.as_chunks().0.first_chunk::<N>()?;
        let values = values.as_chunks_mut().0.first_chunk_mut()?;
        self.run(WeighByKey {
            weighing,
            bases,
            values,
            out,
        });
        Some(())
    }
}
