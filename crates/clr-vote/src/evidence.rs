//! From the verdicts or embeddings of a batch to its mean verdicts.

use alloc::{vec, vec::Vec};

use clr_kernels::{Backend, Embeddings};
use clr_types::{ABSENT, ClrConfig, DirectionsId, Error, Result, Verdict};

use crate::{
    directions::DirectionPool,
    scratch::{ClrScratch, Undecided, misshapen},
    verdicts::{self, Coverage, Rows},
    verifiers::not_finite,
};

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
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
    pub(crate) source: Source<'a>,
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
            Source::None => Source::None,
            Source::Verdicts(rows) => Source::Verdicts(rows.part(first, count)),
            Source::Embeddings {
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
                Source::Embeddings {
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

    fn is_unverified(&self, index: usize) -> bool {
        self.verified.is_some_and(|verified| !verified[index])
    }

    /// Writes each mean verdict to the scratch. A broken embedding gives NaN, and a trajectory that
    /// `left_out` names gets 0.
    #[inline(always)]
    pub(crate) fn write_means(
        &self,
        left_out: Option<impl Fn(usize) -> bool>,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<Coverage> {
        let is_left_out = |index: usize| left_out.as_ref().is_some_and(|holds| holds(index));
        let coverage = if self.verified.is_none() && self.present.is_none() {
            self.write_raw_means(is_left_out, config, scratch)?
        } else {
            self.write_flagged_means(&is_left_out, config, scratch)?
        };
        if let Some(left_out) = left_out {
            verdicts::clear_left_out(&mut scratch.means[..self.count], left_out);
        }
        Ok(coverage)
    }

    /// Those for which `is_unread` holds cause no error, and their means may be anything.
    #[inline(always)]
    fn write_raw_means(
        &self,
        is_unread: impl Fn(usize) -> bool,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<Coverage> {
        let ClrScratch { backend, means, .. } = scratch;
        match self.source {
            Source::None => means[..self.count].fill(0.0),
            Source::Verdicts(rows) => return rows.write_means(*backend, is_unread, config, means),
            Source::Embeddings {
                values,
                directions,
                claims,
            } => {
                let projection = directions.projection(values, self.count, claims)?;
                backend
                    .project_means_padded(&projection, config.threshold(), means)
                    .map_err(misshapen)?;
            }
        }
        Ok(Coverage::Whole)
    }

    #[inline(never)]
    fn write_flagged_means(
        self,
        is_left_out: &dyn Fn(usize) -> bool,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<Coverage> {
        let is_unread = |index: usize| is_left_out(index) || self.is_unverified(index);
        let mut coverage = if self.present.is_some() {
            let rows = self.rows_in(scratch.backend, is_unread, &mut scratch.verdicts)?;
            rows.write_means(scratch.backend, is_unread, config, &mut scratch.means)?
        } else {
            self.write_raw_means(is_unread, config, scratch)?
        };
        let has_none = matches!(self.source, Source::None);
        for index in (0..self.count).filter(|&index| has_none || self.is_unverified(index)) {
            scratch.means[index] = ABSENT;
            coverage = Coverage::Partial;
        }
        Ok(coverage)
    }

    /// Every verdict in its place, with those of embeddings written to `room`. It names a broken
    /// embedding, unless `is_unread` holds for its trajectory.
    fn rows_in<'r>(
        &'r self,
        backend: Backend,
        is_unread: impl Fn(usize) -> bool,
        room: &'r mut Vec<Verdict>,
    ) -> Result<Rows<'r>> {
        let count = self.count;
        let (values, directions, claims) = match self.source {
            Source::None => {
                return Ok(Rows::Even {
                    all: &[],
                    width: 0,
                    count,
                });
            }
            Source::Verdicts(rows) => return Ok(rows),
            Source::Embeddings {
                values,
                directions,
                claims,
            } => (values, directions, claims),
        };
        room.resize(count * claims, 0.0);
        let projection = directions.projection(values, count, claims)?;
        backend.project(&projection, room).map_err(misshapen)?;
        for (at, verdict) in room.iter_mut().enumerate() {
            if self.present.is_some_and(|present| !present[at]) {
                *verdict = ABSENT;
            } else if verdict.is_nan() && !is_unread(at / claims) {
                return Err(not_finite()
                    .at_trajectory(at / claims)
                    .at_claim(at % claims));
            }
        }
        Ok(Rows::Even {
            all: room,
            width: claims,
            count,
        })
    }

    /// Each trajectory's verdicts in their places; none where it is left out or not verified.
    pub(crate) fn rows(&self, is_left_out: impl Fn(usize) -> bool) -> Result<Vec<Vec<Verdict>>> {
        let is_unread = |index: usize| is_left_out(index) || self.is_unverified(index);
        let mut room = Vec::new();
        let rows = self.rows_in(Backend::detect(), is_unread, &mut room)?;
        let own = |index| {
            if is_unread(index) {
                vec![]
            } else {
                rows.row(index).to_vec()
            }
        };
        Ok((0..self.count).map(own).collect())
    }

    /// `why` as an error. Only listing the verdicts can tell which embedding is broken.
    #[cold]
    pub(crate) fn explain(&self, why: Undecided, is_left_out: impl Fn(usize) -> bool) -> Error {
        match why {
            Undecided::NotANumber => self.rows(is_left_out).err().unwrap_or_else(|| why.into()),
            Undecided::NoAnswer => why.into(),
        }
    }

    pub(crate) fn directions_id(&self) -> Option<DirectionsId> {
        match self.source {
            Source::Embeddings { directions, .. } => Some(DirectionsId::of(directions)),
            _ => None,
        }
    }
}
