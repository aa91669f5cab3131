//! The working memory of a vote.

use alloc::vec::Vec;

use clr_kernels::{Backend, Gathering, KeyedSums};
use clr_types::{ClrConfig, ErrorKind, Result, Verdict};

use crate::{
    decide::{Decision, Winner},
    groups::{AnyGroups, Lists, SMALL_POOL},
    labeller::Labeller,
    reserve::{MOST_RESERVED, reserve},
    support_sums::Supports,
    weights::Weights,
};

/// Working memory for votes. It grows on demand, and may be reused for any vote, also after an
/// error.
///
/// A clone has the same room, so it too votes without allocating.
///
/// ```
/// use clr_vote::{Backend, Batch, ClrConfig, ClrScratch, Equivalence, clr_vote_flat};
///
/// let config = ClrConfig::default();
/// let portable = ClrScratch::new(3, 5).with_backend(Backend::scalar());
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
    pub(crate) verdicts: Vec<Verdict>,
    /// Where each trajectory's verdicts end.
    pub(crate) ends: Vec<usize>,
    /// Where absent claims belong among the scores.
    pub(crate) gaps: Vec<usize>,
    /// Room for each claim on its way to a projection.
    pub(crate) gathered: Vec<Gathering>,
    pub(crate) weights: Weights,
    pub(crate) labeller: Labeller,
    pub(crate) masks: KeyedSums,
    pub(crate) lists: Lists,
    pub(crate) supports: Supports,
    /// Whether the last vote filled `supports`, and not `masks` or `lists`.
    pub(crate) was_by_support: bool,
    /// Of the last vote, if that had a winner.
    pub(crate) decision: Option<Decision>,
    /// The most that its winner's share could be, if its pool was partly verified.
    pub(crate) max_share: f64,
}

impl Clone for ClrScratch {
    fn clone(&self) -> Self {
        let mut clone = Self {
            verdicts: Vec::new(),
            ends: Vec::new(),
            gaps: Vec::new(),
            gathered: Vec::new(),
            weights: self.weights.clone(),
            labeller: self.labeller.clone(),
            masks: self.masks.clone(),
            lists: self.lists.clone(),
            supports: self.supports.clone(),
            ..*self
        };
        let claims = self.verdicts.capacity().max(self.gathered.capacity());
        clone.reserve(self.weights.room(), claims);
        clone
    }
}

impl ClrScratch {
    /// Room to vote on `k` trajectories of `m` claims, of any dimension, without allocating again.
    pub fn new(k: usize, m: usize) -> Self {
        let mut scratch = Self {
            backend: Backend::detect(),
            verdicts: Vec::new(),
            ends: Vec::new(),
            gaps: Vec::new(),
            gathered: Vec::new(),
            weights: Weights::default(),
            labeller: Labeller::default(),
            masks: KeyedSums::default(),
            lists: Lists::default(),
            supports: Supports::default(),
            was_by_support: false,
            decision: None,
            max_share: 0.0,
        };
        scratch.reserve(k.min(MOST_RESERVED), k.saturating_mul(m).min(MOST_RESERVED));
        scratch
    }

    fn reserve(&mut self, k: usize, claims: usize) {
        reserve(&mut self.verdicts, claims);
        reserve(&mut self.gaps, claims);
        reserve(&mut self.gathered, claims);
        reserve(&mut self.ends, k);
        reserve(&mut self.weights.verified, k);
        self.weights.make_room(k);
        self.labeller.reserve(k);
        self.supports.reserve(k);
        if k > SMALL_POOL {
            self.lists.reserve(k);
        }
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
    #[inline(always)]
    pub(crate) fn begin(&mut self, len: usize, config: &ClrConfig) -> Result<()> {
        self.decision = None;
        self.max_share = 0.0;
        self.was_by_support = false;
        config.validate()?;
        if len == 0 {
            return Err(ErrorKind::EmptyPool.into());
        }
        if self.weights.room() < len {
            self.weights.make_room(len);
        }
        (self.weights.start, self.weights.len) = (0, len);
        Ok(())
    }

    /// The winner of the last vote.
    #[inline(always)]
    pub(crate) fn winner(&self) -> Result<Winner> {
        match &self.decision {
            Some(decision) => Ok(decision.winner(&self.weights)),
            None => Err(ErrorKind::NoAnswer.into()),
        }
    }

    /// The clusters of the last vote, if that was by clusters.
    #[inline]
    pub(crate) fn groups(&self) -> AnyGroups<'_> {
        if self.weights.len <= SMALL_POOL {
            AnyGroups::Masks(&self.masks)
        } else {
            AnyGroups::Lists(&self.lists)
        }
    }
}
