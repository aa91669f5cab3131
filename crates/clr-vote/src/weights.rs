//! Mean verdicts, and the weights that are their powers.

use alloc::vec::Vec;

use clr_kernels::{Backend, LANES};
use clr_types::{ABSENT, ErrorKind, ReliabilityScore, Result};

/// Below this sum of reliabilities, weights are taken relative to the leader, well before `f32`
/// loses digits.
pub(crate) const RESCALE_BELOW: f32 = 1e-20;
/// How many trajectories of small pools have their means worked out in one go.
pub(crate) const RUN: usize = 256;
/// The kernels' arguments are sized by [`Weights::make_room`].
pub(crate) const SIZED: &str = "the scratch has room for the pool";

/// Its lists never shrink, and run a vector past their use so that kernels need no partial loads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Weights {
    /// Those of one pool, or of a run of pools.
    pub(crate) means: Vec<f32>,
    /// Where the means of the present pool start.
    pub(crate) start: usize,
    /// The size of that pool.
    pub(crate) len: usize,
    pub(crate) values: Vec<f32>,
    /// A reliability is a weight times this.
    pub(crate) scale: f64,
    /// Of a partly verified pool, whether each trajectory was.
    pub(crate) verified: Vec<bool>,
}

impl Weights {
    /// The largest pool that it has room for.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        self.values.len() - LANES
    }

    #[cold]
    pub(crate) fn make_room(&mut self, k: usize) {
        self.values.resize(k + LANES, 0.0);
        self.means.resize(k.max(RUN) + LANES, 0.0);
    }

    #[inline]
    pub(crate) fn of_pool(&self) -> &[f32] {
        &self.values[..self.len]
    }

    pub(crate) fn reliabilities(&self) -> impl ExactSizeIterator<Item = ReliabilityScore> {
        let scale = self.scale;
        self.of_pool()
            .iter()
            .map(move |&own| f64::from(own) * scale)
    }

    /// Notes which trajectories are verified, and gives the others a mean of 0.
    pub(crate) fn note_verified(&mut self) {
        let means = &mut self.means[self.start..][..self.len];
        self.verified.clear();
        self.verified.extend(means.iter_mut().map(|mean| {
            let is_verified = *mean != ABSENT;
            *mean = if is_verified { *mean } else { 0.0 };
            is_verified
        }));
    }

    /// Raises the means to their power. Only a broken embedding can make that fail.
    pub(crate) fn weigh(&mut self, backend: Backend, exponent: usize) -> Result<()> {
        let means = &mut self.means[self.start..][..self.len];
        let values = &mut self.values[..self.len];
        self.scale = 1.0;
        let sum = backend.powers(means, exponent, values).expect(SIZED);
        if sum.is_nan() {
            return Err(ErrorKind::Embedding.into());
        }
        if sum < RESCALE_BELOW {
            let leader = means.iter().copied().fold(0.0, f32::max);
            if leader > 0.0 {
                means.iter_mut().for_each(|mean| *mean /= leader);
                self.scale = libm::pow(leader.into(), exponent as f64);
                backend.powers(means, exponent, values).expect(SIZED);
            }
        }
        Ok(())
    }
}
