//! Clusters and their totals: as bit masks for small pools, and as linked lists for large ones.

use alloc::vec::Vec;

use clr_kernels::KeyedSums;

use crate::reserve::reserve;

/// Up to this many trajectories, clusters are bit masks and the whole tally is one kernel.
pub(crate) const SMALL_POOL: usize = KeyedSums::CAPACITY;

/// What the decision needs to know of clusters, which are numbered in order of appearance.
pub(crate) trait Groups {
    fn count(&self) -> usize;
    fn total(&self, group: usize) -> f64;
    fn size(&self, group: usize) -> usize;
    /// In ascending order.
    fn members(&self, group: usize) -> impl Iterator<Item = usize>;
}

#[inline]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    (0..mask.count_ones()).map(move |_| {
        let bit = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        bit
    })
}

impl Groups for KeyedSums {
    #[inline]
    fn count(&self) -> usize {
        self.sums().len()
    }
    #[inline]
    fn total(&self, group: usize) -> f64 {
        self.sums()[group].into()
    }
    #[inline]
    fn size(&self, group: usize) -> usize {
        self.masks()[group].count_ones() as usize
    }
    fn members(&self, group: usize) -> impl Iterator<Item = usize> {
        set_bits(self.masks()[group])
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Lists {
    lists: Vec<List>,
    /// For each trajectory, the next member of its group.
    next: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
struct List {
    head: usize,
    size: usize,
    total: f64,
}

impl Lists {
    pub(crate) fn reserve(&mut self, k: usize) {
        reserve(&mut self.lists, k);
        reserve(&mut self.next, k);
    }

    pub(crate) fn build(&mut self, labels: &[u32], count: usize, weights: &[f32]) {
        self.lists.clear();
        self.lists.resize(count, List::default());
        self.next.resize(labels.len(), 0);
        let lists = &mut self.lists[..];
        let members = labels.iter().zip(weights).zip(&mut self.next).enumerate();
        for (index, ((&label, &weight), next)) in members.rev() {
            // Those that are left out have no list.
            if let Some(list) = lists.get_mut(label as usize) {
                *next = list.head;
                list.head = index;
                list.size += 1;
                list.total += f64::from(weight);
            }
        }
    }
}

impl Groups for Lists {
    #[inline]
    fn count(&self) -> usize {
        self.lists.len()
    }
    #[inline]
    fn total(&self, group: usize) -> f64 {
        self.lists[group].total
    }
    #[inline]
    fn size(&self, group: usize) -> usize {
        self.lists[group].size
    }
    #[inline]
    fn members(&self, group: usize) -> impl Iterator<Item = usize> {
        let List { mut head, size, .. } = self.lists[group];
        (0..size).map(move |_| {
            let next = self.next[head];
            core::mem::replace(&mut head, next)
        })
    }
}

/// Either form, for code that is not run in every vote.
pub(crate) enum AnyGroups<'a> {
    Masks(&'a KeyedSums),
    Lists(&'a Lists),
}

impl Groups for AnyGroups<'_> {
    fn count(&self) -> usize {
        match self {
            Self::Masks(masks) => masks.count(),
            Self::Lists(lists) => lists.count(),
        }
    }
    fn total(&self, group: usize) -> f64 {
        match self {
            Self::Masks(masks) => masks.total(group),
            Self::Lists(lists) => lists.total(group),
        }
    }
    fn size(&self, group: usize) -> usize {
        match self {
            Self::Masks(masks) => masks.size(group),
            Self::Lists(lists) => lists.size(group),
        }
    }
    fn members(&self, group: usize) -> impl Iterator<Item = usize> {
        let (masked, listed) = match self {
            Self::Masks(masks) => (Some(masks.members(group)), None),
            Self::Lists(lists) => (None, Some(lists.members(group))),
        };
        masked
            .into_iter()
            .flatten()
            .chain(listed.into_iter().flatten())
    }
}
