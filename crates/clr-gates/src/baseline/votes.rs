//! What a baseline is kept of: one way to vote, on a fixed set of pools.

use std::hint::black_box;

use clr_vote::Result;

/// The cost of a vote is measured on at most so many pools.
pub(super) const MOST_MEASURED: usize = 100;

/// One way to vote on a fixed set of pools, for [`Baseline::run`](super::Baseline::run).
pub struct Votes<'a> {
    pub(super) name: String,
    pub(super) pools: usize,
    vote: Box<dyn FnMut(usize) -> Result<Option<usize>> + 'a>,
}

impl<'a> Votes<'a> {
    /// `vote` gets the number of a pool, from 0 up to `pools`, and gives the index of its winner.
    /// The pools must be the same in every run.
    pub fn new(
        name: impl Into<String>,
        pools: usize,
        vote: impl FnMut(usize) -> Result<Option<usize>> + 'a,
    ) -> Self {
        Self {
            name: name.into(),
            pools,
            vote: Box::new(vote),
        }
    }

    /// The winners as the file has them.
    pub(super) fn winners(&mut self) -> Result<Vec<String>> {
        let word = |winner: Option<usize>| winner.map_or("-".into(), |index| index.to_string());
        (0..self.pools)
            .map(|pool| (self.vote)(pool).map(word))
            .collect()
    }

    /// How many votes one measurement is of. Each pool has as many turns, and a tenth is whole.
    pub(super) fn measured(&self) -> usize {
        let pools = self.pools.min(MOST_MEASURED);
        if pools.is_multiple_of(10) {
            pools
        } else {
            10 * pools
        }
    }

    /// One measurement's work, times so many `tenths`.
    pub(super) fn work(&mut self, tenths: usize) -> impl FnMut() {
        let (pools, votes) = (self.pools.min(MOST_MEASURED), self.measured() * tenths / 10);
        move || {
            (0..pools)
                .cycle()
                .take(votes)
                .for_each(|pool| drop(black_box((self.vote)(pool))))
        }
    }
}
