//! The verifier that projects claims onto directions.

use clr_kernels::{Backend, ShapeError};
use clr_types::{
    ClaimRef, ClaimVerifier, DirectionVectorSource, DirectionsId, Error, ErrorKind, Result,
    Verdict, internal::PackedDirections,
};

/// A source with more directions is taken to have one for any place, so no list is short for it.
const MOST_PLACES: usize = 4096;

/// Judges the claim at place `i` by `sigmoid(dot(embedding, direction[i]) + bias[i])`.
#[derive(Clone, Debug)]
pub struct SigmoidProjectionVerifier<D> {
    directions: D,
    backend: Backend,
}

impl<D: DirectionVectorSource> SigmoidProjectionVerifier<D> {
    /// A verifier over `directions`, which may be a reference or an `Arc`.
    pub fn new(directions: D) -> Self {
        Self {
            directions,
            backend: Backend::detect(),
        }
    }
}

impl<P, D: DirectionVectorSource> ClaimVerifier<P> for SigmoidProjectionVerifier<D> {
    fn verify(&mut self, claim: ClaimRef<'_, P>, direction_idx: usize) -> Result<Verdict> {
        let mut verdict = [self.score(claim, direction_idx)?];
        self.backend.sigmoid(&mut verdict);
        if verdict[0].is_nan() {
            Err(not_finite())
        } else {
            Ok(verdict[0])
        }
    }

    #[inline(always)]
    fn score(&mut self, claim: ClaimRef<'_, P>, direction_idx: usize) -> Result<f32> {
        let direction = self
            .directions
            .direction(direction_idx)
            .ok_or_else(no_direction)?;
        let dot = self.backend.dot(claim.embedding, direction);
        let dot = dot.map_err(|_| wrong_length(claim.embedding.len(), direction.len()))?;
        Ok(self
            .directions
            .bias(direction_idx)
            .map_or(dot, |bias| dot + bias))
    }

    fn finish_batch(&mut self, scores: &mut [f32]) -> Result<()> {
        self.backend.sigmoid(scores);
        Ok(())
    }

    fn directions_id(&self) -> Option<DirectionsId> {
        Some(DirectionsId::of(&self.directions))
    }

    fn places(&self) -> Option<usize> {
        (0..=MOST_PLACES).find(|&place| self.directions.direction(place).is_none())
    }

    #[inline]
    fn projects_onto(&self) -> Option<PackedDirections<'_>> {
        self.directions.packed()
    }
}

#[cold]
pub(crate) fn no_direction() -> Error {
    Error::new(
        ErrorKind::Directions,
        "there are more claims than directions",
    )
}

#[cold]
pub(crate) fn wrong_length(found: usize, dim: usize) -> Error {
    Error::new(
        ErrorKind::Embedding,
        format_args!("the embedding has {found} values, but the directions have {dim}"),
    )
}

#[cold]
pub(crate) fn not_finite() -> Error {
    Error::new(
        ErrorKind::Embedding,
        "the embedding or its projection is not finite",
    )
}

#[cold]
pub(crate) fn misshapen(error: ShapeError) -> Error {
    Error::new(ErrorKind::Input, error)
}
