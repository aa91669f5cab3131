//! Direction pools: frozen for voting, thawed for learning.

use alloc::{boxed::Box, vec, vec::Vec};

use clr_kernels::{Backend, Projection};
use clr_types::{Claim, ClrConfig, DirectionVectorSource, Error, ErrorKind, Result, Verdict};

use crate::{
    scratch::misshapen,
    verifiers::{no_direction, not_finite, wrong_length},
};

/// A frozen set of directions, one for each place that a claim can have, with a version and a hash.
///
/// With the `serde` feature it reads and writes the directions file, and refuses one whose stored
/// hash is wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct DirectionPool {
    values: Vec<f32>,
    /// The values again, by direction: finding one in `values` costs as much as a short dot
    /// product.
    rows: Vec<Box<[f32]>>,
    dim: usize,
    version: u64,
    hash: [u8; 32],
}

impl DirectionPool {
    /// Version 1 of a pool. The directions must be finite and of one length, and there must be
    /// some.
    pub fn new(directions: &[impl AsRef<[f32]>]) -> Result<Self> {
        let dim = directions
            .first()
            .map_or(0, |direction| direction.as_ref().len());
        if dim == 0 {
            return Err(Error::new(
                ErrorKind::Directions,
                "there are no directions, or the first is empty",
            ));
        }
        let mut values = Vec::new();
        for (index, direction) in directions.iter().map(AsRef::as_ref).enumerate() {
            if direction.len() != dim || !direction.iter().all(|value| value.is_finite()) {
                let fault = format_args!("direction {index} must hold {dim} finite values");
                return Err(Error::new(ErrorKind::Directions, fault));
            }
            values.extend_from_slice(direction);
        }
        Ok(Self::from_values(values, dim, 1))
    }

    fn from_values(values: Vec<f32>, dim: usize, version: u64) -> Self {
        Self {
            rows: values.chunks(dim).map(Box::from).collect(),
            dim,
            version,
            hash: hash(&values, dim),
            values,
        }
    }

    /// Sets the version, which is no part of the hash.
    #[must_use]
    pub fn with_version(self, version: u64) -> Self {
        Self { version, ..self }
    }

    /// How many directions there are.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// The length of each direction.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The verdicts on `embeddings`, which are `trajectories x claims x dim` values.
    pub fn verdicts(&self, embeddings: &[f32], trajectories: usize) -> Result<Vec<Verdict>> {
        let (projection, claims) = self.projection(embeddings, trajectories, self.count())?;
        let mut verdicts = vec![0.0; trajectories * claims];
        Backend::detect()
            .project(&projection, &mut verdicts)
            .map_err(misshapen)?;
        match verdicts.iter().position(|verdict| verdict.is_nan()) {
            Some(at) => Err(not_finite()
                .at_trajectory(at / claims)
                .at_claim(at % claims)),
            None => Ok(verdicts),
        }
    }

    /// A copy that can learn. This pool stays as it is, so votes can go on meanwhile.
    pub fn thaw(&self) -> ThawedPool {
        ThawedPool(self.clone())
    }

    /// The projection of `embeddings`, and the claims per trajectory. Trying `likely` first saves a
    /// division.
    #[inline]
    pub(crate) fn projection<'a>(
        &'a self,
        embeddings: &'a [f32],
        rows: usize,
        likely: usize,
    ) -> Result<(Projection<'a>, usize)> {
        let with = |claims: usize| {
            let directions = self.values.get(..claims.checked_mul(self.dim)?)?;
            Some((
                Projection::new(embeddings, directions, [rows, claims, self.dim]).ok()?,
                claims,
            ))
        };
        with(likely).or_else(|| with(embeddings.len().checked_div(rows)? / self.dim)).ok_or_else(|| {
            let found = embeddings.len();
            let count = self.count();
            let dim = self.dim;
            let fault =
                format_args!("{found} values are not {rows} trajectories of 1 to {count} claims of dimension {dim}");
            Error::new(ErrorKind::Embedding, fault)
        })
    }
}

/// The count and dimension as little-endian `u64`, then the values as little-endian `f32`.
fn hash(values: &[f32], dim: usize) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    hasher
        .update(&((values.len() / dim) as u64).to_le_bytes())
        .update(&(dim as u64).to_le_bytes());
    for value in values {
        hasher.update(&value.to_le_bytes());
    }
    hasher.finalize().into()
}

impl DirectionVectorSource for DirectionPool {
    #[inline]
    fn direction(&self, idx: usize) -> Option<&[f32]> {
        self.rows.get(idx).map(|row| &**row)
    }
    fn blake3(&self) -> [u8; 32] {
        self.hash
    }
    fn version(&self) -> u64 {
        self.version
    }
}

/// A pool that is learning. It cannot verify until it is frozen, so every verdict has a version and
/// hash behind it.
#[derive(Clone, Debug)]
pub struct ThawedPool(DirectionPool);

impl ThawedPool {
    /// Moves each direction `config.alpha_freeze_thaw` of the way to the claim at its place.
    /// Pass the claims of a trajectory worth remembering. After an error the pool is unchanged.
    pub fn remember<P>(&mut self, claims: &[Claim<P>], config: &ClrConfig) -> Result<()> {
        config.validate()?;
        let DirectionPool {
            values, rows, dim, ..
        } = &mut self.0;
        for (index, Claim { embedding, .. }) in claims.iter().enumerate() {
            let fault = match embedding.len() {
                _ if index >= rows.len() => no_direction(),
                len if len != *dim => wrong_length(len, *dim),
                _ if !embedding.iter().all(|value| value.is_finite()) => not_finite(),
                _ => continue,
            };
            return Err(fault.at_claim(index));
        }
        let alpha = f64::from(config.alpha_freeze_thaw);
        for (value, &target) in values
            .iter_mut()
            .zip(claims.iter().flat_map(|claim| &claim.embedding))
        {
            *value = ((1.0 - alpha) * f64::from(*value) + alpha * f64::from(target)) as f32;
        }
        Ok(())
    }

    /// The next version of the pool, with its new hash.
    pub fn freeze(self) -> DirectionPool {
        DirectionPool::from_values(self.0.values, self.0.dim, self.0.version.saturating_add(1))
    }
}
