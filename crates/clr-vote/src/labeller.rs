//! Numbers the distinct outcomes of a pool, in order of appearance.

use alloc::vec::Vec;

use ahash::RandomState;

use crate::reserve::reserve;

/// Fixed seeds, from the digits of pi, because random ones allocate on first use. No result depends
/// on them.
pub(crate) const HASHER: RandomState = RandomState::with_seeds(
    0x243f_6a88_85a3_08d3,
    0x1319_8a2e_0370_7344,
    0xa409_3822_299f_31d0,
    0x082e_fa98_ec4e_6c89,
);

/// The label of a trajectory without an answer. Labels are plain `u32` so that SIMD can compare
/// them.
pub(crate) const NO_LABEL: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(crate) struct Labeller {
    pub(crate) labels: Vec<u32>,
    pub(crate) any_left_out: bool,
    /// The first member of each cluster.
    firsts: Vec<usize>,
    /// How many clusters there are.
    pub(crate) count: usize,
    /// The labels by hash, so that outcomes are neither cloned nor kept. A pool's size is known and
    /// nothing is ever removed, so trying the next slot is all that it takes. A general table takes
    /// twice as long.
    slots: Vec<u32>,
}

/// At most half of the slots are ever taken, which keeps searches short.
fn slots_for(len: usize) -> usize {
    (2 * len).next_power_of_two()
}

impl Labeller {
    pub(crate) fn reserve(&mut self, k: usize) {
        reserve(&mut self.labels, k);
        reserve(&mut self.firsts, k);
        reserve(&mut self.slots, slots_for(k));
    }

    /// `at` gives each outcome that votes, and `label_of` its label among the first members so far,
    /// unless it opens a cluster.
    #[inline(always)]
    fn label_each<'t, T: 't>(
        &mut self,
        len: usize,
        at: impl Fn(usize) -> Option<&'t T>,
        mut label_of: impl FnMut(&T, &[usize], &mut [u32]) -> Option<u32>,
    ) {
        self.labels.resize(len, NO_LABEL);
        self.firsts.resize(len, 0);
        let (firsts, slots) = (&mut self.firsts[..], &mut self.slots[..]);
        let (mut count, mut any_left_out) = (0, false);
        for (index, label) in self.labels.iter_mut().enumerate() {
            let Some(outcome) = at(index) else {
                (*label, any_left_out) = (NO_LABEL, true);
                continue;
            };
            *label = label_of(outcome, &firsts[..count], slots).unwrap_or_else(|| {
                firsts[count] = index;
                count += 1;
                count as u32 - 1
            });
        }
        (self.count, self.any_left_out) = (count, any_left_out);
    }

    /// Each outcome is a cluster of its own.
    pub(crate) fn apart<'t, T: 't>(&mut self, len: usize, at: impl Fn(usize) -> Option<&'t T>) {
        self.label_each(len, at, |_, _, _| None);
    }

    /// An outcome joins the first cluster whose first member is the `same`. `first_at` gives the
    /// outcome of one that is known to vote.
    pub(crate) fn by_comparing<'t, T: 't>(
        &mut self,
        len: usize,
        at: impl Fn(usize) -> Option<&'t T>,
        first_at: impl Fn(usize) -> &'t T,
        same: impl Fn(&T, &T) -> bool,
    ) {
        self.label_each(len, at, |outcome, firsts, _| {
            let known = firsts
                .iter()
                .position(|&first| same(first_at(first), outcome));
            known.map(|label| label as u32)
        });
    }

    /// As [`by_comparing`](Self::by_comparing), in linear time.
    #[inline]
    pub(crate) fn by_hash<'t, T: 't>(
        &mut self,
        len: usize,
        at: impl Fn(usize) -> Option<&'t T>,
        first_at: impl Fn(usize) -> &'t T,
        hash: impl Fn(&T) -> u64,
        same: impl Fn(&T, &T) -> bool,
    ) {
        self.slots.clear();
        self.slots.resize(slots_for(len), NO_LABEL);
        self.label_each(len, at, |outcome, firsts, slots| {
            let mut slot = hash(outcome) as usize;
            loop {
                slot &= slots.len() - 1;
                match slots[slot] {
                    NO_LABEL => break,
                    label if same(first_at(firsts[label as usize]), outcome) => return Some(label),
                    _ => slot += 1,
                }
            }
            slots[slot] = firsts.len() as u32;
            None
        });
    }
}
