//! Direction pools: frozen for voting, thawed for learning.

#[cfg(feature = "serde")]
mod file;
mod fit;
mod logistic;
mod moments;
mod thawed;

use alloc::{vec, vec::Vec};

use clr_kernels::{Backend, Embeddings, Projection};
use clr_types::{
    DirectionVectorSource, Error, ErrorKind, Result, Verdict, internal::PackedDirections,
};

use crate::verifiers::{misshapen, not_finite};
pub use fit::{FitOptions, LabelledClaim};
use moments::Moments;
pub use thawed::ThawedPool;

/// A frozen set of directions, one for each place that a claim can have, with a version and a hash.
///
/// Get one from [`fit`](Self::fit). With the `serde` feature it reads and writes the directions
/// file, and refuses one whose stored hash is wrong.
///
/// ```
/// use clr_vote::{ClaimRef, ClaimVerifier, DirectionPool, SigmoidProjectionVerifier};
///
/// let directions = DirectionPool::new(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])?;
/// let directions = directions.with_biases(&[-2.0, 0.0])?.with_version(7);
/// assert_eq!((directions.count(), directions.dim()), (2, 3));
/// assert_eq!(directions.verdicts(&[2.0, 0.0, 0.0, /**/ 0.0, 30.0, 0.0], 1)?, [0.5, 1.0]);
///
/// let mut verifier = SigmoidProjectionVerifier::new(&directions);
/// assert_eq!(verifier.verify(ClaimRef::new(&[2.0, 0.0, 0.0], &()), 0)?, 0.5);
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DirectionPool {
    values: Vec<f32>,
    /// The values again, by direction: finding one in `values` costs as much as a short dot
    /// product.
    rows: Vec<Vec<f32>>,
    /// One for each direction, or none where all would be 0.
    biases: Vec<f32>,
    dim: usize,
    version: u64,
    hash: [u8; 32],
    /// What it has seen of the features at each place, which lets it learn on. No verdict depends
    /// on them, so they are in neither the hash nor the file, and may be missing.
    moments: Vec<Moments>,
}

impl PartialEq for DirectionPool {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version && self.hash == other.hash
    }
}

impl DirectionPool {
    /// Version 1 of a pool of these `directions`.
    ///
    /// # Errors
    ///
    /// If there are none, or one is empty, not finite or of another length than the first.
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
        let pool = Self {
            values,
            rows: Vec::new(),
            biases: Vec::new(),
            dim,
            version: 1,
            hash: [0; 32],
            moments: Vec::new(),
        };
        Ok(pool.sealed())
    }

    /// Sets what is added to the projections: a finite number for each direction.
    ///
    /// # Errors
    ///
    /// If their number is wrong, or one is not finite.
    pub fn with_biases(self, biases: &[f32]) -> Result<Self> {
        if biases.len() != self.count() || !biases.iter().all(|bias| bias.is_finite()) {
            let count = self.count();
            let fault = format_args!("there must be {count} finite biases");
            return Err(Error::new(ErrorKind::Directions, fault));
        }
        Ok(Self {
            biases: biases.to_vec(),
            ..self
        }
        .sealed())
    }

    /// Brings the rest into line with the values and biases.
    ///
    /// The hash is of the count and dimension as little-endian `u64`, and then the values and any
    /// biases as little-endian `f32`.
    fn sealed(mut self) -> Self {
        if self.biases.iter().all(|&bias| bias == 0.0) {
            self.biases.clear();
        }
        self.rows = self.values.chunks(self.dim).map(<[f32]>::to_vec).collect();
        let mut hasher = blake3::Hasher::new();
        for size in [self.count(), self.dim] {
            hasher.update(&(size as u64).to_le_bytes());
        }
        for value in self.values.iter().chain(&self.biases) {
            hasher.update(&value.to_le_bytes());
        }
        self.hash = hasher.finalize().into();
        self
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
    ///
    /// # Errors
    ///
    /// If the number of values does not fit that shape, or a projection is not finite.
    pub fn verdicts(&self, embeddings: &[f32], trajectories: usize) -> Result<Vec<Verdict>> {
        let claims = self.claims_in(embeddings.into(), trajectories, self.count())?;
        let mut verdicts = vec![0.0; trajectories * claims];
        let projection = self.projection(embeddings.into(), trajectories, claims)?;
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
        ThawedPool::new(self.clone())
    }

    /// How many claims each of so many `rows` has. Trying the `likely` number first saves a
    /// division.
    #[inline]
    pub(crate) fn claims_in(
        &self,
        embeddings: Embeddings<'_>,
        rows: usize,
        likely: usize,
    ) -> Result<usize> {
        let found = embeddings.len();
        let fits = |claims: &usize| {
            (1..=self.count()).contains(claims)
                && rows.checked_mul(claims * self.dim) == Some(found)
        };
        let divided = || Some(found.checked_div(rows)? / self.dim).filter(fits);
        Some(likely)
            .filter(fits)
            .or_else(divided)
            .ok_or_else(|| self.misfit(found, rows))
    }

    #[cold]
    fn misfit(&self, found: usize, rows: usize) -> Error {
        let count = self.count();
        let dim = self.dim;
        let fault = format_args!(
            "{found} values are not {rows} trajectories of 1 to {count} claims of dimension {dim}"
        );
        Error::new(ErrorKind::Embedding, fault)
    }

    /// `claims` comes from [`Self::claims_in`].
    #[inline]
    pub(crate) fn projection<'a>(
        &'a self,
        embeddings: Embeddings<'a>,
        rows: usize,
        claims: usize,
    ) -> Result<Projection<'a>> {
        let directions = &self.values[..claims * self.dim];
        let projection =
            Projection::of(embeddings, directions, [rows, claims, self.dim]).map_err(misshapen)?;
        Ok(projection.with_biases(&self.biases))
    }
}

impl DirectionVectorSource for DirectionPool {
    #[inline]
    fn direction(&self, idx: usize) -> Option<&[f32]> {
        self.rows.get(idx).map(Vec::as_slice)
    }
    #[inline]
    fn bias(&self, idx: usize) -> Option<f32> {
        self.biases.get(idx).copied()
    }
    fn blake3(&self) -> [u8; 32] {
        self.hash
    }
    fn version(&self) -> u64 {
        self.version
    }
    #[inline]
    fn packed(&self) -> Option<PackedDirections<'_>> {
        Some(PackedDirections {
            values: &self.values,
            biases: &self.biases,
            dim: self.dim,
        })
    }
}
