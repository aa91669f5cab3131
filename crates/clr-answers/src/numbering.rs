//! Numbers things from 0, in their order of appearance.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

pub(crate) struct Numbering<K>(IndexSet<K, RandomState>);

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Self(IndexSet::default())
    }
}

impl<K: Hash + Eq> Numbering<K> {
    pub(crate) fn number(&mut self, key: K) -> u32 {
        self.0.insert_full(key).0 as u32
    }

    pub(crate) fn into_keys(self) -> Vec<K> {
        self.0.into_iter().collect()
    }
}
