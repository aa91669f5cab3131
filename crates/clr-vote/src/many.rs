//! The vote on many pools of plain slices, such as one for each agent in a tick.

use alloc::format;

use clr_types::{ClrConfig, Error, ErrorKind, Result};

use crate::{
    batch::Batch,
    decide::Winner,
    elect::{Detail, LikenessRule, elect},
    evidence::Evidence,
    likeness::Likeness,
    scratch::ClrScratch,
    weights::RUN,
};

/// How many trajectories each pool of a batch has. One number is the size of them all, and a slice
/// has a size for each.
#[derive(Clone, Copy, Debug)]
pub struct PoolSizes<'a>(Sizes<'a>);

#[derive(Clone, Copy, Debug)]
enum Sizes<'a> {
    Even(usize),
    Each(&'a [usize]),
}

impl From<usize> for PoolSizes<'_> {
    fn from(k: usize) -> Self {
        Self(Sizes::Even(k))
    }
}

impl<'a, S: AsRef<[usize]> + ?Sized> From<&'a S> for PoolSizes<'a> {
    fn from(sizes: &'a S) -> Self {
        Self(Sizes::Each(sizes.as_ref()))
    }
}

impl Sizes<'_> {
    #[inline]
    fn of(self, pool: usize) -> usize {
        match self {
            Self::Even(k) => k,
            Self::Each(sizes) => sizes[pool],
        }
    }

    /// The size of the largest pool, if so many `pools` hold just these `trajectories`.
    fn largest(self, pools: usize, trajectories: usize) -> Result<usize> {
        let misfit = |fault| Err(Error::new(ErrorKind::Input, fault));
        let sum = |sizes: &[usize]| {
            sizes
                .iter()
                .try_fold(0, |sum: usize, &k| sum.checked_add(k))
        };
        match self {
            Self::Even(k) if pools.checked_mul(k) == Some(trajectories) => Ok(k),
            Self::Even(k) => misfit(format!(
                "{trajectories} trajectories are not {pools} pools of {k}"
            )),
            Self::Each(sizes) if sizes.len() != pools => misfit(format!(
                "there are {} sizes but room for {pools} winners",
                sizes.len()
            )),
            Self::Each(sizes) if sum(sizes) != Some(trajectories) => misfit(format!(
                "the sizes do not add up to the {trajectories} trajectories"
            )),
            Self::Each(sizes) => Ok(sizes.iter().copied().max().unwrap_or(0)),
        }
    }
}

/// Votes on many pools, which `batch` holds one after another. Allocates nothing while the largest
/// pool fits the scratch.
///
/// `sizes` is one size for all pools or a slice with one for each, as `allocate_budget` gives. Each
/// of `winners` gets what [`clr_vote_flat`](crate::clr_vote_flat) gives on its pool, with its
/// `index` counted within that pool, or `None` if no trajectory there has an answer, or all are ruled
/// out.
///
/// ```
/// use clr_vote::{Batch, ClrConfig, ClrScratch, Equivalence, clr_vote_many};
///
/// // Invented: two agents with three plans each.
/// let batch = Batch::new(&[1, 1, 2, 5, 6, 6], &[1; 6]).with_verdicts(&[0.1, 0.1, 0.9, 0.5, 0.5, 0.5]);
/// let (config, scratch) = (ClrConfig::default().with_m(1), &mut ClrScratch::new(4, 1));
/// let mut winners = [None; 2];
/// clr_vote_many(batch, 3, &config, &Equivalence::ids(), scratch, &mut winners)?;
/// assert_eq!(winners.map(|winner| winner.unwrap().index), [2, 1]);
///
/// // Three agents with four plans, none and two.
/// let mut winners = [None; 3];
/// clr_vote_many(batch, &[4, 0, 2], &config, &Equivalence::ids(), scratch, &mut winners)?;
/// assert_eq!(winners.map(|winner| Some(winner?.index)), [Some(2), None, Some(0)]);
/// # Ok::<(), clr_vote::Error>(())
/// ```
///
/// # Errors
///
/// If the sizes do not fit the batch and `winners`, and as [`clr_vote_flat`](crate::clr_vote_flat).
/// A fault in one pool, such as a NaN, gives that pool `None`, and the others are still decided. The
/// error is that of the first such [pool](Error::pool), and counts trajectories through the whole
/// batch. After any other error, no pool has a winner.
pub fn clr_vote_many<'a, T>(
    batch: Batch<'_, T>,
    sizes: impl Into<PoolSizes<'a>>,
    config: &ClrConfig,
    likeness: &Likeness<'_, T, impl LikenessRule<T>>,
    scratch: &mut ClrScratch,
    winners: &mut [Option<Winner>],
) -> Result<()> {
    let PoolSizes(sizes) = sizes.into();
    scratch.reset();
    winners.fill(None);
    let largest = sizes.largest(winners.len(), batch.len()?)?;
    if batch.outcomes.is_empty() {
        return config.validate();
    }
    scratch.begin(largest, config)?;
    let evidence = batch.evidence(config)?;
    // Small pools share vectors, which they would not fill alone. But the scratch has room to list the
    // verdicts of only one pool.
    let longest_run = if evidence.must_be_listed(config) {
        0
    } else {
        RUN
    };
    let mut first_fault = None;
    // The pools before this one are decided one by one, to find out which of them is at fault.
    let mut single_until = 0;
    let (mut first, mut first_pool) = (0, 0);
    while first_pool < winners.len() {
        let mut count = sizes.of(first_pool);
        let mut end = first_pool + 1;
        while end > single_until && end < winners.len() && count + sizes.of(end) <= longest_run {
            count += sizes.of(end);
            end += 1;
        }
        let stretch = Stretch {
            outcomes: &batch.outcomes[first..][..count],
            lengths: &batch.lengths[first..][..count],
            evidence: evidence.part(first, count),
        };
        let pools = (first_pool..end)
            .map(|pool| sizes.of(pool))
            .zip(&mut winners[first_pool..end]);
        match stretch.vote(pools, config, likeness, scratch) {
            Ok(()) => {}
            Err(_) if end > first_pool + 1 => {
                single_until = end;
                continue;
            }
            Err(error) => _ = first_fault.get_or_insert((error.at_pool(first_pool), first)),
        }
        (first, first_pool) = (first + count, end);
    }
    // The last pool is no tally of the batch.
    scratch.reset();
    first_fault.map_or(Ok(()), |(error, first)| match error.trajectory() {
        Some(index) => Err(error.at_trajectory(first + index)),
        None => Err(error),
    })
}

/// The pools whose means are worked out in one go.
struct Stretch<'a, T> {
    outcomes: &'a [T],
    lengths: &'a [usize],
    evidence: Evidence<'a>,
}

impl<T> Stretch<'_, T> {
    /// `pools` has the size of each, and the place for its winner.
    fn vote<'w>(
        &self,
        pools: impl Iterator<Item = (usize, &'w mut Option<Winner>)>,
        config: &ClrConfig,
        likeness: &Likeness<'_, T, impl LikenessRule<T>>,
        scratch: &mut ClrScratch,
    ) -> Result<()> {
        if self.outcomes.is_empty() {
            return Ok(());
        }
        let is_left_out = |index: usize| likeness.leaves_out(&self.outcomes[index]);
        let left_out = likeness.can_leave_out().then_some(is_left_out);
        let coverage = self.evidence.write_means(left_out, config, scratch)?;
        let mut start = 0;
        for (len, winner) in pools.filter(|(len, _)| *len > 0) {
            let pool = (
                &self.outcomes[start..][..len],
                &self.lengths[start..][..len],
            );
            (scratch.weights.start, scratch.weights.len) = (start, len);
            match elect(pool, coverage, Detail::Tally, config, likeness, scratch) {
                Ok(()) => *winner = scratch.winner().ok(),
                Err(error) if error.kind().is_abstention() => {}
                Err(error) => return Err(self.evidence.explain(error, is_left_out)),
            }
            start += len;
        }
        Ok(())
    }
}
