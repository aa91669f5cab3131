//! The working memory of a vote, and the steps from mean verdicts to a winner that every entry
//! point shares.

use alloc::vec::Vec;

use clr_kernels::{Backend, KeyedSums, ShapeError};
use clr_types::{ClrConfig, Cluster, Error, ErrorKind, ReliabilityScore, Result};

use crate::{
    Winner,
    decide::Ballot,
    equivalence::{Labeller, NO_LABEL},
    groups::{Groups, Lists},
};

/// The most elements reserved ahead of need, so that an absurd size is no crash.
const MOST_RESERVED: usize = 1 << 22;
/// Below this sum of reliabilities, weights are taken relative to the leader, well before `f32`
/// loses digits.
const RESCALE_BELOW: f32 = 1e-20;

/// Working memory for votes. It grows on demand, and may be reused for any vote, also after an
/// error.
#[derive(Clone, Debug)]
pub struct ClrScratch {
    pub(crate) backend: Backend,
    pub(crate) verdicts: Vec<f32>,
    /// Where each trajectory's verdicts end.
    pub(crate) ends: Vec<usize>,
    pub(crate) means: Vec<f32>,
    pub(crate) labeller: Labeller,
    weights: Vec<f32>,
    scale: f64,
    masks: KeyedSums,
    lists: Lists,
}

impl ClrScratch {
    /// Room to vote on `k` trajectories of `m` claims, of any dimension, without allocating again.
    pub fn new(k: usize, m: usize) -> Self {
        let k = k.min(MOST_RESERVED);
        Self {
            backend: Backend::detect(),
            verdicts: Vec::with_capacity(k.saturating_mul(m).min(MOST_RESERVED)),
            ends: Vec::with_capacity(k),
            means: Vec::with_capacity(k),
            labeller: Labeller::with_capacity(k),
            weights: Vec::with_capacity(k),
            scale: 1.0,
            masks: KeyedSums::default(),
            lists: Lists::with_capacity(if k > KeyedSums::CAPACITY { k } else { 0 }),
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
    pub fn reset(&mut self) {
        self.verdicts.clear();
        self.ends.clear();
        self.means.clear();
        self.weights.clear();
    }

    /// Checks what every vote needs, and sizes the buffers for `len` trajectories.
    #[inline]
    pub(crate) fn begin(&mut self, len: usize, config: &ClrConfig) -> Result<()> {
        config.validate()?;
        if len == 0 {
            return Err(Error::new(
                ErrorKind::EmptyPool,
                "there are no trajectories",
            ));
        }
        self.means.resize(len, 0.0);
        self.weights.resize(len, 0.0);
        Ok(())
    }

    #[inline]
    pub(crate) fn is_small(&self) -> bool {
        self.means.len() <= KeyedSums::CAPACITY
    }

    /// Raises the means to the power `m`. Returns false if one is NaN.
    #[inline]
    pub(crate) fn weigh(&mut self, m: usize) -> Result<bool> {
        self.scale = 1.0;
        let sum = self
            .backend
            .powers(&self.means, m, &mut self.weights)
            .map_err(misshapen)?;
        if sum < RESCALE_BELOW {
            self.weigh_against_leader(m)?;
        }
        Ok(!sum.is_nan())
    }

    #[cold]
    fn weigh_against_leader(&mut self, m: usize) -> Result<()> {
        let leader = self.means.iter().copied().fold(0.0, f32::max);
        if leader > 0.0 {
            self.means.iter_mut().for_each(|mean| *mean /= leader);
            self.scale = libm::pow(leader.into(), m as f64);
            self.backend
                .powers(&self.means, m, &mut self.weights)
                .map_err(misshapen)?;
        }
        Ok(())
    }

    /// Decides a small pool whose clusters are given by `keys`, or by the labeller's unnumbered
    /// ids.
    #[inline]
    pub(crate) fn decide_by_keys(
        &mut self,
        keys: Option<&[u32]>,
        config: &ClrConfig,
        length_at: impl Fn(usize) -> usize,
    ) -> Result<Winner> {
        let keys = keys.unwrap_or(&self.labeller.labels);
        self.backend
            .sums_by_key(keys, &self.weights, None, &mut self.masks)
            .map_err(misshapen)?;
        self.ballot(config, length_at).decide(&self.masks)
    }

    /// Decides a pool that the labeller has numbered.
    pub(crate) fn decide_by_labels(
        &mut self,
        config: &ClrConfig,
        length_at: impl Fn(usize) -> usize,
    ) -> Result<Winner> {
        let labels = &self.labeller.labels;
        if self.is_small() {
            self.backend
                .sums_by_key(labels, &self.weights, Some(NO_LABEL), &mut self.masks)
                .map_err(misshapen)?;
            self.ballot(config, length_at).decide(&self.masks)
        } else {
            self.lists
                .build(labels, self.labeller.firsts.len(), &self.weights);
            self.ballot(config, length_at).decide(&self.lists)
        }
    }

    #[inline]
    fn ballot<L>(&self, config: &ClrConfig, length_at: L) -> Ballot<'_, L> {
        Ballot {
            backend: self.backend,
            weights: &self.weights,
            scale: self.scale,
            eps: config.tiebreak_eps,
            length_at,
        }
    }

    pub(crate) fn reliabilities(&self) -> impl ExactSizeIterator<Item = ReliabilityScore> {
        self.weights
            .iter()
            .map(|&weight| f64::from(weight) * self.scale)
    }

    pub(crate) fn cluster_count(&self) -> usize {
        if self.is_small() {
            self.masks.count()
        } else {
            self.lists.count()
        }
    }

    pub(crate) fn left_out(&self) -> usize {
        let size = |group| {
            if self.is_small() {
                self.masks.size(group)
            } else {
                self.lists.size(group)
            }
        };
        self.means.len() - (0..self.cluster_count()).map(size).sum::<usize>()
    }

    /// The clusters of the last vote, in order of appearance.
    pub(crate) fn clusters<T>(
        &self,
        config: &ClrConfig,
        outcome_at: impl Fn(usize) -> T,
        length_at: impl Fn(usize) -> usize,
    ) -> Vec<Cluster<T>> {
        fn list<T>(
            groups: &impl Groups,
            ballot: &Ballot<'_, impl Fn(usize) -> usize>,
            outcome_at: impl Fn(usize) -> T,
        ) -> Vec<Cluster<T>> {
            let cluster = |group| {
                let index = ballot.representative(groups, group);
                Cluster::new(
                    outcome_at(index),
                    groups.total(group) * ballot.scale,
                    index,
                    groups.members(group),
                )
            };
            (0..groups.count()).map(cluster).collect()
        }
        let ballot = self.ballot(config, length_at);
        if self.is_small() {
            list(&self.masks, &ballot, outcome_at)
        } else {
            list(&self.lists, &ballot, outcome_at)
        }
    }
}

pub(crate) fn misshapen(error: ShapeError) -> Error {
    Error::new(ErrorKind::Input, error)
}
