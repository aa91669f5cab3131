//! Sums of long sequences, and of values that share a key.

use crate::{
    Backend, ShapeError,
    backend::Kernel,
    lanes::{LANES, Lanes},
};

const CAPACITY: usize = KeyedSums::CAPACITY;

/// The sum of `value_at(0..len)`, kept in `f64` so that long sequences do not drift.
#[inline]
pub fn sum_f64(len: usize, mut value_at: impl FnMut(usize) -> f32) -> f64 {
    let mut sums = [0.0; 4];
    for index in 0..len {
        sums[index % 4] += f64::from(value_at(index));
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

/// The result of [`Backend::sums_by_key`], in the order in which keys first appear.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct KeyedSums {
    masks: [u64; CAPACITY],
    sums: [f32; CAPACITY],
    len: usize,
}

impl Default for KeyedSums {
    fn default() -> Self {
        Self {
            masks: [0; CAPACITY],
            sums: [0.0; CAPACITY],
            len: 0,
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

    /// For each key, the sum of its values.
    #[inline]
    pub fn sums(&self) -> &[f32] {
        &self.sums[..self.len]
    }
}

struct SumsByKey<'a> {
    keys: &'a [u32],
    values: &'a [f32],
    remaining: u64,
    out: &'a mut KeyedSums,
}

impl Kernel for SumsByKey<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self {
            keys,
            values,
            mut remaining,
            out,
        } = self;
        let (key_body, key_tail) = keys.as_chunks::<LANES>();
        let (body, tail) = values.as_chunks();
        let mut last_keys = [0; LANES];
        if !tail.is_empty() {
            last_keys[..key_tail.len()].copy_from_slice(key_tail);
        }
        let mut len = 0;
        while remaining != 0 {
            let key = keys[remaining.trailing_zeros() as usize];
            let mut mask = 0;
            let mut sum = l.splat(0.0);
            for (block, (keys, values)) in key_body.iter().zip(body).enumerate() {
                let bits = l.matches(keys, key);
                mask |= u64::from(bits) << (block * LANES);
                sum = l.add(sum, l.keep(l.load(values), bits));
            }
            if !tail.is_empty() {
                let bits = l.matches(&last_keys, key);
                mask |= u64::from(bits) << (body.len() * LANES);
                sum = l.add(sum, l.keep(l.load_partial(tail), bits));
            }
            out.masks[len] = mask & remaining;
            out.sums[len] = l.sum(sum);
            remaining &= !mask;
            len += 1;
        }
        out.len = len;
    }
}

struct NearLargest<'a>(&'a [f32], u64, f32);

impl Kernel for NearLargest<'_> {
    type Output = u64;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> u64 {
        let Self(values, mask, factor) = self;
        let (body, tail) = values.as_chunks::<LANES>();
        let last = l.load_partial(tail);
        let last_shift = body.len() * LANES % CAPACITY;
        let mut largest = l.keep(last, (mask >> last_shift) as u8);
        for (block, values) in body.iter().enumerate() {
            largest = l.max(
                largest,
                l.keep(l.load(values), (mask >> (block * LANES)) as u8),
            );
        }
        let floor = l.splat(l.largest(largest) * factor);
        let mut near = (u64::from(l.at_least(last, floor)) & all_of(tail.len())) << last_shift;
        for (block, values) in body.iter().enumerate() {
            near |= u64::from(l.at_least(l.load(values), floor)) << (block * LANES);
        }
        near & mask
    }
}

#[inline(always)]
fn all_of(len: usize) -> u64 {
    u64::MAX.unbounded_shr((CAPACITY - len) as u32)
}

impl Backend {
    /// Adds up the values that share a key, for at most [`KeyedSums::CAPACITY`] values.
    /// Those with the key `skip` are passed over.
    #[doc(hidden)]
    pub fn sums_by_key(
        self,
        keys: &[u32],
        values: &[f32],
        skip: Option<u32>,
        out: &mut KeyedSums,
    ) -> Result<(), ShapeError> {
        if keys.len() != values.len() || keys.len() > CAPACITY {
            return Err(ShapeError);
        }
        let remaining = match skip {
            None => all_of(keys.len()),
            Some(skip) => keys
                .iter()
                .enumerate()
                .fold(0, |mask, (i, &key)| mask | u64::from(key != skip) << i),
        };
        self.run(SumsByKey {
            keys,
            values,
            remaining,
            out,
        });
        Ok(())
    }

    /// Narrows `mask` to the values that reach `factor` times the largest one in it. Values must
    /// not be negative, and those past [`KeyedSums::CAPACITY`] are outside every mask.
    #[doc(hidden)]
    pub fn near_largest(self, values: &[f32], mask: u64, factor: f32) -> u64 {
        self.run(NearLargest(
            &values[..values.len().min(CAPACITY)],
            mask,
            factor,
        ))
    }
}
