//! Numbers things from 0, in their order of appearance.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// Most pools have no more different answers, and among so few a search is quicker than a hash.
const FEW: usize = 12;

pub(crate) enum Numbering<K> {
    Few(Vec<K>),
    Many(IndexSet<K, RandomState>),
}

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Self::Few(Vec::with_capacity(FEW))
    }
}

impl<K: Hash + Eq> Numbering<K> {
    #[inline]
    pub(crate) fn number(&mut self, key: K) -> u32 {
        let keys = match self {
            Self::Few(keys) => keys,
            Self::Many(keys) => return keys.insert_full(key).0 as u32,
        };
        if let Some(known) = keys.iter().position(|own| *own == key) {
            return known as u32;
        }
        let number = keys.len();
        if number < FEW {
            keys.push(key);
        } else {
            let mut many = IndexSet::with_capacity_and_hasher(4 * FEW, RandomState::default());
            many.extend(keys.drain(..).chain([key]));
            *self = Self::Many(many);
        }
        number as u32
    }

    pub(crate) fn into_keys(self) -> Vec<K> {
        match self {
            Self::Few(keys) => keys,
            Self::Many(keys) => keys.into_iter().collect(),
        }
    }
}
