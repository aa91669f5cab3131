//! The working memory of a vote, and the steps from mean verdicts to a winner that every entry
//! point shares.

use alloc::vec::Vec;

use clr_kernels::{Backend, KeyedSums, LANES, ShapeError, Weighing};
use clr_types::{ClrConfig, Cluster, Error, ErrorKind, ReliabilityScore, Result};

use crate::{
    decide::{Ballot, Decision, Winner},
    equivalence::{Equivalence, Sameness, as_ids, id_of},
    groups::{AnyGroups, Groups, Lists},
    labeller::{Labeller, NO_LABEL},
    similar::Supports,
};

/// The most elements reserved ahead of need, so that an absurd size is no crash.
const MOST_RESERVED: usize = 1 << 22;
/// Below this sum of reliabilities, weights are taken relative to the leader, well before `f32`
/// loses digits.
const RESCALE_BELOW: f32 = 1e-20;
/// Up to this many trajectories, clusters are bit masks and the whole tally is one kernel.
pub(crate) const SMALL_POOL: usize = KeyedSums::CAPACITY;
/// How many trajectories of small pools have their means worked out in one go.
pub(crate) const RUN: usize = 256;

/// Working memory for votes. It grows on demand, and may be reused for any vote, also after an
/// error.
///
/// A clone has the same room, so it too votes without allocating.
///
/// ```
/// use clr_vote::{Batch, ClrConfig, ClrScratch, Equivalence, clr_vote_flat};
///
/// let config = ClrConfig::default();
/// let portable = ClrScratch::new(3, 5).with_backend(clr_kernels::Backend::scalar());
/// for mut scratch in [ClrScratch::for_config(&config), portable] {
///     let tally = clr_vote_flat(Batch::new(&[4, 9, 9], &[1; 3]), &config, &Equivalence::ids(), &mut scratch)?;
///     assert_eq!(tally.winner.index, 1);
///     scratch.reset();
///     assert!(scratch.tally().is_none());
/// }
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Debug)]
pub struct ClrScratch {
    pub(crate) backend: Backend,
    pub(crate) verdicts: Vec<f32>,
    /// An unfinished dot product for each claim.
    pub(crate) dots: Vec<[f32; 4]>,
    /// Where each trajectory's verdicts end.
    pub(crate) ends: Vec<usize>,
    /// Where absent claims belong among the scores.
    pub(crate) gaps: Vec<usize>,
    /// Of a partly verified pool, whether each trajectory was.
    pub(crate) verified: Vec<bool>,
    /// Like `weights`, this never shrinks, and runs a vector past its use so that kernels need no
    /// partial loads.
    pub(crate) means: Vec<f32>,
    pub(crate) labeller: Labeller,
    pub(crate) supports: Supports,
    /// Of the last vote, if that had a winner.
    pub(crate) decision: Option<Decision>,
    /// The most that its winner's share could be, if its pool was partly verified.
    pub(crate) max_share: f64,
    /// The size of its pool.
    pub(crate) len: usize,
    weights: Vec<f32>,
    /// A reliability is a weight times this.
    scale: f64,
    masks: KeyedSums,
    lists: Lists,
}

impl Clone for ClrScratch {
    fn clone(&self) -> Self {
        let mut clone = Self {
            verdicts: self.verdicts.clone(),
            dots: Vec::new(),
            ends: self.ends.clone(),
            gaps: Vec::new(),
            verified: self.verified.clone(),
            means: self.means.clone(),
            labeller: self.labeller.clone(),
            supports: Supports::default(),
            weights: self.weights.clone(),
            masks: self.masks.clone(),
            lists: self.lists.clone(),
            ..*self
        };
        clone.reserve(self.room(), self.verdicts.capacity());
        clone
    }
}

/// A pool whose means are in the scratch, as its decision needs it.
pub(crate) struct Pool<'a, L> {
    /// Where its means start.
    pub(crate) offset: usize,
    pub(crate) len: usize,
    pub(crate) config: &'a ClrConfig,
    pub(crate) length_at: L,
}

/// Why a pool has no winner.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Undecided {
    NoAnswer,
    /// A mean is NaN, which only a broken embedding can cause.
    NotANumber,
}

impl From<Undecided> for Error {
    #[cold]
    fn from(why: Undecided) -> Self {
        match why {
            Undecided::NoAnswer => Error::new(ErrorKind::NoAnswer, "no trajectory has an answer"),
            Undecided::NotANumber => Error::new(ErrorKind::Verdict, "a verdict is not a number"),
        }
    }
}

/// The kernels' arguments are sized by [`ClrScratch::make_room`].
const SIZED: &str = "the scratch has room for the pool";

impl ClrScratch {
    /// Room to vote on `k` trajectories of `m` claims, of any dimension, without allocating again.
    pub fn new(k: usize, m: usize) -> Self {
        let mut scratch = Self {
            backend: Backend::detect(),
            verdicts: Vec::new(),
            dots: Vec::new(),
            ends: Vec::new(),
            gaps: Vec::new(),
            verified: Vec::new(),
            means: Vec::new(),
            labeller: Labeller::default(),
            supports: Supports::default(),
            decision: None,
            max_share: 0.0,
            len: 0,
            weights: Vec::new(),
            scale: 1.0,
            masks: KeyedSums::default(),
            lists: Lists::default(),
        };
        scratch.reserve(k.min(MOST_RESERVED), k.saturating_mul(m).min(MOST_RESERVED));
        scratch
    }

    fn reserve(&mut self, k: usize, verdicts: usize) {
        self.verdicts
            .reserve(verdicts.saturating_sub(self.verdicts.len()));
        self.ends.reserve(k.saturating_sub(self.ends.len()));
        self.dots.reserve(verdicts.saturating_sub(self.dots.len()));
        self.gaps.reserve(verdicts.saturating_sub(self.gaps.len()));
        self.verified.reserve(k.saturating_sub(self.verified.len()));
        self.labeller.reserve(k);
        self.supports.reserve(k);
        if k > SMALL_POOL {
            self.lists.reserve(k);
        }
        self.make_room(k);
    }

    /// The largest pool that it has room for.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        self.weights.len() - LANES
    }

    #[cold]
    fn make_room(&mut self, k: usize) {
        self.weights.resize(k + LANES, 0.0);
        self.means.resize(k.max(RUN) + LANES, 0.0);
    }

    /// Room for `config.k` trajectories of `config.m` claims.
    pub fn for_config(config: &ClrConfig) -> Self {
        Self::new(config.k, config.m)
    }

    /// Uses `backend` instead of the fastest one. Results are the same.
    #[must_use]
    pub fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Forgets the last vote and keeps the memory. Votes do not need it.
    #[inline]
    pub fn reset(&mut self) {
        self.decision = None;
    }

    /// Checks what every vote needs, and makes room for pools of `len` trajectories.
    #[inline]
    pub(crate) fn begin(&mut self, len: usize, config: &ClrConfig) -> Result<()> {
        self.decision = None;
        self.max_share = 0.0;
        config.validate()?;
        if len == 0 {
            return Err(Error::new(
                ErrorKind::EmptyPool,
                "there are no trajectories",
            ));
        }
        if self.room() < len {
            self.make_room(len);
        }
        self.len = len;
        Ok(())
    }

    /// Decides a pool whose outcomes lie in a slice.
    #[inline]
    pub(crate) fn decide_slice<T>(
        &mut self,
        outcomes: &[T],
        eq: &Equivalence<'_, T>,
        pool: Pool<'_, impl Fn(usize) -> usize>,
    ) -> Result<(), Undecided> {
        if matches!(eq.sameness, Sameness::Ids)
            && pool.len <= SMALL_POOL
            && let Some(ids) = as_ids(outcomes)
        {
            let skipped = left_out_mask(pool.len, |index| &outcomes[index], eq);
            return self.decide_small(Some(ids), skipped, pool);
        }
        self.labeller.label_slice(outcomes, eq);
        self.decide_labelled(pool)
    }

    /// Decides a pool whose outcomes lie anywhere.
    #[inline]
    pub(crate) fn decide_scattered<'t, T: 't>(
        &mut self,
        at: impl Fn(usize) -> &'t T,
        eq: &Equivalence<'_, T>,
        pool: Pool<'_, impl Fn(usize) -> usize>,
    ) -> Result<(), Undecided> {
        if matches!(eq.sameness, Sameness::Ids) && pool.len <= SMALL_POOL {
            self.labeller.labels.clear();
            self.labeller
                .labels
                .extend((0..pool.len).map(|index| id_of(at(index))));
            return self.decide_small(None, left_out_mask(pool.len, at, eq), pool);
        }
        self.labeller.label(pool.len, at, eq);
        self.decide_labelled(pool)
    }

    /// Decides a pool that the labeller has numbered.
    pub(crate) fn decide_labelled(
        &mut self,
        pool: Pool<'_, impl Fn(usize) -> usize>,
    ) -> Result<(), Undecided> {
        let labels = &self.labeller.labels;
        if pool.len <= SMALL_POOL {
            let unlabelled = labels
                .iter()
                .enumerate()
                .map(|(index, &label)| u64::from(label == NO_LABEL) << index);
            return self.decide_small(None, unlabelled.sum(), pool);
        }
        self.weigh(pool.offset, pool.config.m)?;
        self.lists.build(
            &self.labeller.labels,
            self.labeller.firsts.len(),
            &self.weights,
        );
        self.decision = self.ballot(pool.config, pool.length_at).decide(&self.lists);
        self.decision.map(drop).ok_or(Undecided::NoAnswer)
    }

    /// Without `keys`, the labels serve. Bit `i` of `skipped` says that trajectory `i` is left out.
    #[inline(always)]
    fn decide_small(
        &mut self,
        keys: Option<&[u32]>,
        skipped: u64,
        pool: Pool<'_, impl Fn(usize) -> usize>,
    ) -> Result<(), Undecided> {
        let weighing = Weighing {
            keys: keys.unwrap_or(&self.labeller.labels),
            skipped,
            bases: &self.means[pool.offset..],
            exponent: pool.config.m,
            nearness: 1.0 - pool.config.tiebreak_eps,
        };
        self.backend
            .weigh_by_key(&weighing, &mut self.weights, &mut self.masks)
            .expect(SIZED);
        self.scale = 1.0;
        if !self.is_faint()
            && let Some(decision) = self
                .ballot(pool.config, &pool.length_at)
                .decide_if_clear(&self.masks)
        {
            self.decision = Some(decision);
            return Ok(());
        }
        self.decide_small_and_close(keys, skipped, pool)
    }

    /// Whether the weights of a small pool may need rescaling, or hold a NaN. It allows twice the
    /// bound, since this sum is not rounded as the one that `weigh` compares.
    #[inline(always)]
    fn is_faint(&self) -> bool {
        let all = self.masks.lead().all;
        all < 2.0 * f64::from(RESCALE_BELOW) || all.is_nan()
    }

    #[inline(never)]
    fn decide_small_and_close(
        &mut self,
        keys: Option<&[u32]>,
        skipped: u64,
        pool: Pool<'_, impl Fn(usize) -> usize>,
    ) -> Result<(), Undecided> {
        if self.is_faint() {
            self.weigh(pool.offset, pool.config.m)?;
            let keys = keys.unwrap_or(&self.labeller.labels);
            let weighing = Weighing {
                keys,
                skipped,
                bases: &self.weights,
                exponent: 1,
                nearness: 1.0,
            };
            self.backend
                .weigh_by_key(&weighing, &mut [0.0; SMALL_POOL], &mut self.masks)
                .expect(SIZED);
        }
        self.decision = self.ballot(pool.config, pool.length_at).decide(&self.masks);
        self.decision.map(drop).ok_or(Undecided::NoAnswer)
    }

    /// The winner of the last vote.
    #[inline(always)]
    pub(crate) fn winner(&self) -> Result<Winner, Undecided> {
        match &self.decision {
            Some(decision) => Ok(decision.winner(&self.weights, self.scale)),
            None => Err(Undecided::NoAnswer),
        }
    }

    /// Raises the means from `offset` to the power `m`.
    pub(crate) fn weigh(&mut self, offset: usize, m: usize) -> Result<(), Undecided> {
        let means = &mut self.means[offset..][..self.len];
        let weights = &mut self.weights[..self.len];
        self.scale = 1.0;
        let sum = self.backend.powers(means, m, weights).expect(SIZED);
        if sum.is_nan() {
            return Err(Undecided::NotANumber);
        }
        if sum < RESCALE_BELOW {
            let leader = means.iter().copied().fold(0.0, f32::max);
            if leader > 0.0 {
                means.iter_mut().for_each(|mean| *mean /= leader);
                self.scale = libm::pow(leader.into(), m as f64);
                self.backend.powers(means, m, weights).expect(SIZED);
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn ballot<L>(&self, config: &ClrConfig, length_at: L) -> Ballot<'_, L> {
        Ballot {
            weights: &self.weights,
            scale: self.scale,
            eps: config.tiebreak_eps,
            length_at,
        }
    }

    /// The clusters of the last vote.
    pub(crate) fn groups(&self) -> AnyGroups<'_> {
        if self.len <= SMALL_POOL {
            AnyGroups::Masks(&self.masks)
        } else {
            AnyGroups::Lists(&self.lists)
        }
    }

    /// The reliabilities of the last vote, each divided by [`Self::scale`].
    pub(crate) fn weights(&self) -> &[f32] {
        &self.weights[..self.len]
    }

    pub(crate) fn scale(&self) -> f64 {
        self.scale
    }

    pub(crate) fn reliabilities(&self) -> impl ExactSizeIterator<Item = ReliabilityScore> {
        self.weights()
            .iter()
            .map(|&weight| f64::from(weight) * self.scale)
    }

    pub(crate) fn left_out(&self) -> usize {
        let groups = self.groups();
        let voters: usize = (0..groups.count()).map(|group| groups.size(group)).sum();
        self.len - voters
    }

    /// The clusters of the last vote, in order of appearance.
    pub(crate) fn clusters<T>(
        &self,
        config: &ClrConfig,
        outcome_at: impl Fn(usize) -> T,
        length_at: impl Fn(usize) -> usize,
    ) -> Vec<Cluster<T>> {
        let groups = self.groups();
        let ballot = self.ballot(config, length_at);
        let cluster = |group| {
            let index = ballot.representative(&groups, group);
            Cluster::new(
                outcome_at(index),
                groups.total(group) * self.scale,
                index,
                groups.members(group),
            )
        };
        (0..groups.count()).map(cluster).collect()
    }
}

#[inline]
fn left_out_mask<'t, T: 't>(
    len: usize,
    at: impl Fn(usize) -> &'t T,
    eq: &Equivalence<'_, T>,
) -> u64 {
    if !eq.can_leave_out() {
        return 0;
    }
    (0..len)
        .map(|index| u64::from(eq.leaves_out(at(index))) << index)
        .sum()
}

pub(crate) fn misshapen(error: ShapeError) -> Error {
    Error::new(ErrorKind::Input, error)
}
