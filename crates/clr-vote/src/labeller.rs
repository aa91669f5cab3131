//! Numbers the distinct outcomes of a pool, in order of appearance.

use alloc::vec::Vec;

use crate::equivalence::{Equivalence, HASHER, Sameness, id_of};

/// The label of a trajectory without an answer. Labels are plain `u32` so that SIMD can compare
/// them.
pub(crate) const NO_LABEL: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(crate) struct Labeller {
    pub(crate) labels: Vec<u32>,
    /// The first member of each cluster.
    pub(crate) firsts: Vec<usize>,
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
        self.labels.reserve(k.saturating_sub(self.labels.len()));
        self.firsts.reserve(k.saturating_sub(self.firsts.len()));
        self.slots
            .reserve(slots_for(k).saturating_sub(self.slots.len()));
    }

    fn begin(&mut self, len: usize) {
        self.firsts.clear();
        self.labels.resize(len, NO_LABEL);
    }

    /// As [`label`](Self::label), for outcomes that lie in a slice.
    pub(crate) fn label_slice<T>(&mut self, outcomes: &[T], eq: &Equivalence<'_, T>) {
        match &eq.sameness {
            Sameness::Hashed(hashing) => (hashing.label)(self, outcomes, eq),
            _ => self.label(outcomes.len(), |index| &outcomes[index], eq),
        }
    }

    pub(crate) fn label<'t, T: 't>(
        &mut self,
        len: usize,
        at: impl Fn(usize) -> &'t T,
        eq: &Equivalence<'_, T>,
    ) {
        match &eq.sameness {
            Sameness::By(same) => self.label_by_comparing(len, &at, eq, same),
            Sameness::Keyed(key) => {
                self.label_by_hash(
                    len,
                    &at,
                    eq,
                    |outcome| key.hash(outcome),
                    |a, b| key.same(a, b),
                );
            }
            Sameness::Hashed(hashing) => {
                self.label_by_hash(len, &at, eq, hashing.hash, hashing.same)
            }
            Sameness::Ids => self.label_by_hash(
                len,
                &at,
                eq,
                |outcome| HASHER.hash_one(id_of(outcome)),
                |a, b| id_of(a) == id_of(b),
            ),
        }
    }

    /// An outcome joins the first cluster whose first member is the `same`.
    fn label_by_comparing<'t, T: 't>(
        &mut self,
        len: usize,
        at: &impl Fn(usize) -> &'t T,
        eq: &Equivalence<'_, T>,
        same: impl Fn(&T, &T) -> bool,
    ) {
        self.begin(len);
        let firsts = &mut self.firsts;
        label_each(&mut self.labels, at, eq, |index, outcome| {
            let known = firsts.iter().position(|&first| same(at(first), outcome));
            known.map_or_else(|| open(firsts, index), |label| label as u32)
        });
    }

    #[inline]
    pub(crate) fn label_by_hash<'t, T: 't>(
        &mut self,
        len: usize,
        at: &impl Fn(usize) -> &'t T,
        eq: &Equivalence<'_, T>,
        hash: impl Fn(&T) -> u64,
        same: impl Fn(&T, &T) -> bool,
    ) {
        self.begin(len);
        self.slots.clear();
        self.slots.resize(slots_for(len), NO_LABEL);
        let (slots, firsts) = (&mut self.slots[..], &mut self.firsts);
        label_each(&mut self.labels, at, eq, |index, outcome| {
            let mut slot = hash(outcome) as usize;
            loop {
                slot &= slots.len() - 1;
                match slots[slot] {
                    NO_LABEL => break,
                    label if same(at(firsts[label as usize]), outcome) => return label,
                    _ => slot += 1,
                }
            }
            slots[slot] = open(firsts, index);
            slots[slot]
        });
    }
}

#[inline(always)]
fn label_each<'t, T: 't>(
    labels: &mut [u32],
    at: &impl Fn(usize) -> &'t T,
    eq: &Equivalence<'_, T>,
    mut label_of: impl FnMut(usize, &T) -> u32,
) {
    for (index, label) in labels.iter_mut().enumerate() {
        let outcome = at(index);
        *label = if eq.leaves_out(outcome) {
            NO_LABEL
        } else {
            label_of(index, outcome)
        };
    }
}

/// The label of a new cluster, whose first member is at `index`.
#[inline]
fn open(firsts: &mut Vec<usize>, index: usize) -> u32 {
    firsts.push(index);
    (firsts.len() - 1) as u32
}
