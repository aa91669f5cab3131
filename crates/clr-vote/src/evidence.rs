//! From the verdicts or embeddings of a batch to its mean verdicts.

use alloc::vec::Vec;

use clr_kernels::{Backend, Embeddings};
use clr_types::{ABSENT, ClrConfig, DirectionsId, Error, ErrorKind, Result, Verdict};

use crate::{
    directions::DirectionPool,
    scratch::ClrScratch,
    verdicts::{Coverage, Rows, clear_means},
    verifiers::{misshapen, not_finite},
};

#[derive(Clone, Copy)]
pub(crate) enum Material<'a> {
    None,
    Verdicts(Rows<'a>),
    Embeddings {
        values: Embeddings<'a>,
        directions: &'a DirectionPool,
        claims: usize,
    },
}

/// What is known of `count` trajectories. All its shapes fit.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    pub(crate) source: Material<'a>,
    pub(crate) count: usize,
    /// An entry for each trajectory.
    pub(crate) verified: Option<&'a [bool]>,
    /// An entry for each embedding.
    pub(crate) present: Option<&'a [bool]>,
}

impl Evidence<'_> {
    /// That of the `count` trajectories from `first`.
    pub(crate) fn part(self, first: usize, count: usize) -> Self {
        let mut present = None;
        let source = match self.source {
            Material::None => Material::None,
            Material::Verdicts(rows) => Material::Verdicts(rows.part(first, count)),
            Material::Embeddings {
                values,
                directions,
                claims,
            } => {
                present = self
                    .present
                    .map(|all| &all[first * claims..][..count * claims]);
                let row_len = claims * directions.dim();
                let values = values
                    .get(first * row_len..(first + count) * row_len)
                    .unwrap_or(values);
                Material::Embeddings {
                    values,
                    directions,
                    claims,
                }
            }
        };
        Self {
            source,
            count,
            verified: self.verified.map(|all| &all[first..][..count]),
            present,
        }
    }

    #[inline]
    pub(crate) fn is_unverified(&self, index: usize) -> bool {
        self.verified.is_some_and(|verified| !verified[index])
    }

    /// Whether a vote must write out each verdict, and so needs room for them.
    #[inline]
    pub(crate) fn must_be_listed(&self, config: &ClrConfig) -> bool {
        matches!(self.source, Material::Embeddings { .. })
            && (self.present.is_some() || config.requires_claims())
    }

    /// Writes each mean verdict to the scratch. A broken embedding gives NaN or an error, and a
    /// trajectory that `left_out` names gets 0.
    #[inline(always)]
    pub(crate) fn write_means(
        &self,
        left_out: Option<impl Fn(usize) -> bool>,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<Coverage> {
        let means = &mut scratch.weights.means;
        match self.source {
            Material::Verdicts(rows) if left_out.is_none() && self.verified.is_none() => {
                rows.write_means(scratch.backend, |_| false, config, means)
            }
            Material::Embeddings {
                values,
                directions,
                claims,
            } if !self.must_be_listed(config) => {
                let projection = directions.projection(values, self.count, claims)?;
                (scratch.backend)
                    .project_means_padded(&projection, config.threshold(), means)
                    .map_err(misshapen)?;
                Ok(self.set_apart(Coverage::Whole, left_out, means))
            }
            _ => self.write_listed_means(left_out, config, scratch),
        }
    }

    /// As [`write_means`](Self::write_means), by way of verdicts that can then be
    /// [`listed`](Self::listed).
    #[inline(never)]
    pub(crate) fn write_listed_means(
        self,
        left_out: Option<impl Fn(usize) -> bool>,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<Coverage> {
        let is_unread = |index: usize| {
            left_out.as_ref().is_some_and(|holds| holds(index)) || self.is_unverified(index)
        };
        let means = &mut scratch.weights.means;
        let coverage = match self.source {
            Material::None if self.verified.is_none() => {
                means[..self.count].fill(0.0);
                Coverage::Whole
            }
            Material::None => {
                means[..self.count].fill(ABSENT);
                Coverage::Partial
            }
            _ => {
                self.project(scratch.backend, is_unread, &mut scratch.verdicts)?;
                let rows = self.listed(&scratch.verdicts);
                rows.write_means(scratch.backend, is_unread, config, means)?
            }
        };
        Ok(self.set_apart(coverage, left_out, means))
    }

    /// Overwrites the `means` of those that are not verified or are left out.
    #[inline(always)]
    fn set_apart(
        &self,
        mut coverage: Coverage,
        left_out: Option<impl Fn(usize) -> bool>,
        means: &mut [f32],
    ) -> Coverage {
        let flags = self.verified.unwrap_or_default();
        for (mean, _) in means
            .iter_mut()
            .zip(flags)
            .filter(|(_, verified)| !**verified)
        {
            (*mean, coverage) = (ABSENT, Coverage::Partial);
        }
        if let Some(left_out) = left_out {
            clear_means(&mut means[..self.count], left_out);
        }
        coverage
    }

    /// Writes the verdicts on any embeddings to `room`. It names a broken embedding, unless `is_unread`
    /// holds for its trajectory.
    #[inline]
    fn project(
        &self,
        backend: Backend,
        is_unread: impl Fn(usize) -> bool,
        room: &mut Vec<Verdict>,
    ) -> Result<()> {
        let Material::Embeddings {
            values,
            directions,
            claims,
        } = self.source
        else {
            return Ok(());
        };
        room.resize(self.count * claims, 0.0);
        let projection = directions.projection(values, self.count, claims)?;
        backend.project(&projection, room).map_err(misshapen)?;
        for (verdict, &is_present) in room.iter_mut().zip(self.present.unwrap_or_default()) {
            *verdict = if is_present { *verdict } else { ABSENT };
        }
        // No early exit, so that the loop is vectorised.
        if room.iter().fold(false, |any, own| any | own.is_nan())
            && let Some(at) =
                (0..room.len()).find(|at| room[*at].is_nan() && !is_unread(at / claims))
        {
            return Err(not_finite()
                .at_trajectory(at / claims)
                .at_claim(at % claims));
        }
        Ok(())
    }

    /// Every verdict in its place. Those on embeddings have been written to `room`.
    #[inline]
    pub(crate) fn listed<'r>(&'r self, room: &'r [Verdict]) -> Rows<'r> {
        let (all, width) = match self.source {
            Material::None => (&[][..], 0),
            Material::Verdicts(rows) => return rows,
            Material::Embeddings { claims, .. } => (room, claims),
        };
        Rows::Even {
            all,
            width,
            count: self.count,
        }
    }

    /// A mean that is NaN does not say which embedding is broken, but listing the verdicts does.
    #[cold]
    pub(crate) fn explain(&self, error: Error, is_left_out: impl Fn(usize) -> bool) -> Error {
        if error.kind() != ErrorKind::Embedding {
            return error;
        }
        let is_unread = |index: usize| is_left_out(index) || self.is_unverified(index);
        let listed = self.project(Backend::detect(), is_unread, &mut Vec::new());
        listed.err().unwrap_or(error)
    }

    pub(crate) fn directions_id(&self) -> Option<DirectionsId> {
        match self.source {
            Material::Embeddings { directions, .. } => Some(DirectionsId::of(directions)),
            _ => None,
        }
    }
}
