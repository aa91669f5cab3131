//! Numbers the distinct outcomes of a pool, in order of appearance.

use alloc::vec::Vec;

use hashbrown::HashTable;

use crate::equivalence::{Equivalence, HASHER, Sameness, id_of};

/// The label of a trajectory without an answer. Labels are plain `u32` so that SIMD can compare
/// them.
pub(crate) const NO_LABEL: u32 = u32::MAX;
/// Hashes of the first clusters are searched in a plain list, which is quicker than a table while
/// it is short.
const MOST_LISTED: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Labeller {
    pub(crate) labels: Vec<u32>,
    /// The first member of each cluster.
    pub(crate) firsts: Vec<usize>,
    /// Those members' hashes.
    hashes: Vec<u64>,
    /// The labels by hash, so that outcomes are neither cloned nor kept. It is empty while clusters
    /// are few.
    table: HashTable<u32>,
}

impl Labeller {
    pub(crate) fn reserve(&mut self, k: usize) {
        self.labels.reserve(k.saturating_sub(self.labels.len()));
        self.firsts.reserve(k.saturating_sub(self.firsts.len()));
        self.hashes.reserve(k.saturating_sub(self.hashes.len()));
        let hashes = &self.hashes;
        self.table
            .reserve(k.saturating_sub(self.table.len()), |&label| {
                hashes[label as usize]
            });
    }

    pub(crate) fn label<'t, T: 't>(
        &mut self,
        len: usize,
        at: impl Fn(usize) -> &'t T,
        eq: &Equivalence<'_, T>,
    ) {
        self.labels.clear();
        self.firsts.clear();
        self.hashes.clear();
        self.table.clear();
        match &eq.sameness {
            Sameness::By(same) => self.label_each(len, &at, eq, |this, index| {
                this.compare(index, |first| same(at(first), at(index)))
            }),
            Sameness::Keyed(key) => self.label_by_hash(
                len,
                &at,
                eq,
                |outcome| key.hash(outcome),
                |a, b| key.same(a, b),
            ),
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

    #[inline]
    fn label_each<'t, T: 't>(
        &mut self,
        len: usize,
        at: &impl Fn(usize) -> &'t T,
        eq: &Equivalence<'_, T>,
        label_of: impl Fn(&mut Self, usize) -> u32,
    ) {
        for index in 0..len {
            let label = if eq.leaves_out(at(index)) {
                NO_LABEL
            } else {
                label_of(self, index)
            };
            self.labels.push(label);
        }
    }

    #[inline]
    fn label_by_hash<'t, T: 't>(
        &mut self,
        len: usize,
        at: &impl Fn(usize) -> &'t T,
        eq: &Equivalence<'_, T>,
        hash: impl Fn(&T) -> u64,
        same: impl Fn(&T, &T) -> bool,
    ) {
        self.label_each(len, at, eq, |this, index| {
            let outcome = at(index);
            this.look_up(index, hash(outcome), |first| same(at(first), outcome))
        });
    }

    /// The label of the first cluster whose first member is the `same_as` the outcome at `index`,
    /// or a new one.
    fn compare(&mut self, index: usize, same_as: impl Fn(usize) -> bool) -> u32 {
        let known = self.firsts.iter().position(|&first| same_as(first));
        if known.is_none() {
            self.firsts.push(index);
        }
        known.unwrap_or(self.firsts.len() - 1) as u32
    }

    /// As [`Self::compare`], among the clusters with this `hash`.
    #[inline(always)]
    fn look_up(&mut self, index: usize, hash: u64, same_as: impl Fn(usize) -> bool) -> u32 {
        let Self {
            firsts,
            hashes,
            table,
            ..
        } = self;
        let is_it = |&label: &u32| same_as(firsts[label as usize]);
        let known = if table.is_empty() {
            (0..hashes.len() as u32).find(|label| hashes[*label as usize] == hash && is_it(label))
        } else {
            table.find(hash, is_it).copied()
        };
        known.unwrap_or_else(|| {
            firsts.push(index);
            hashes.push(hash);
            if hashes.len() > MOST_LISTED {
                for label in table.len()..hashes.len() {
                    table.insert_unique(hashes[label], label as u32, |&label| {
                        hashes[label as usize]
                    });
                }
            }
            (firsts.len() - 1) as u32
        })
    }
}
