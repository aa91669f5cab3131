//! What users implement: extractors, verifiers and sources of directions.

use core::fmt;

use crate::{ClaimRef, ClaimSink, Result, Trajectory, Verdict};

/// Finds the decisive claims of a trajectory.
pub trait ClaimExtractor<T, P = ()> {
    /// Lends each claim to `sink`, in order. Lending, unlike returning a `Vec`, needs no
    /// allocation.
    fn extract(&mut self, trajectory: &Trajectory<T, P>, sink: &mut ClaimSink<'_, P>)
    -> Result<()>;
}

/// Judges claims. Implement [`verify`](Self::verify); the other methods are optional.
///
/// A vote calls [`score`](Self::score) on each claim and then [`finish_batch`](Self::finish_batch)
/// once on all the scores, so that a last step such as a sigmoid runs in SIMD. Override both or
/// neither: together they must equal `verify`.
pub trait ClaimVerifier<P = ()> {
    /// The verdict on the claim that comes at `direction_idx` in its trajectory.
    fn verify(&mut self, claim: ClaimRef<'_, P>, direction_idx: usize) -> Result<Verdict>;

    /// The part of `verify` that needs the claim.
    #[inline]
    fn score(&mut self, claim: ClaimRef<'_, P>, direction_idx: usize) -> Result<f32> {
        self.verify(claim, direction_idx)
    }

    /// Turns all the scores of a vote into verdicts, in place.
    fn finish_batch(&mut self, _scores: &mut [f32]) -> Result<()> {
        Ok(())
    }

    /// The directions behind the verdicts, for the audit trail.
    fn directions_id(&self) -> Option<DirectionsId> {
        None
    }
}

/// A closure over a claim and its place is a verifier. It may answer yes or no.
impl<P, R: IntoVerdict, F: FnMut(ClaimRef<'_, P>, usize) -> R> ClaimVerifier<P> for F {
    #[inline]
    fn verify(&mut self, claim: ClaimRef<'_, P>, direction_idx: usize) -> Result<Verdict> {
        self(claim, direction_idx).into_verdict()
    }
}

/// What a closure may return as a verifier: a `bool`, a [`Verdict`], or a [`Result`] of either.
pub trait IntoVerdict {
    /// The verdict that this value stands for.
    fn into_verdict(self) -> Result<Verdict>;
}

impl IntoVerdict for bool {
    fn into_verdict(self) -> Result<Verdict> {
        Ok(self.into())
    }
}

impl IntoVerdict for Verdict {
    fn into_verdict(self) -> Result<Verdict> {
        Ok(self)
    }
}

impl<V: IntoVerdict> IntoVerdict for Result<V> {
    fn into_verdict(self) -> Result<Verdict> {
        self?.into_verdict()
    }
}

/// A versioned set of directions, one for each place that a claim can have.
pub trait DirectionVectorSource {
    /// The direction for the claim at `idx`.
    fn direction(&self, idx: usize) -> Option<&[f32]>;
    /// A BLAKE3 hash of the shape and values.
    fn blake3(&self) -> [u8; 32];
    /// A number that rises whenever the directions are frozen anew.
    fn version(&self) -> u64;
}

impl<D: DirectionVectorSource + ?Sized> DirectionVectorSource for &D {
    #[inline]
    fn direction(&self, idx: usize) -> Option<&[f32]> {
        (**self).direction(idx)
    }
    fn blake3(&self) -> [u8; 32] {
        (**self).blake3()
    }
    fn version(&self) -> u64 {
        (**self).version()
    }
}

/// Says exactly which directions a vote used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct DirectionsId {
    /// See [`DirectionVectorSource::version`].
    pub version: u64,
    /// See [`DirectionVectorSource::blake3`].
    pub blake3: [u8; 32],
}

impl DirectionsId {
    /// The version and hash of `source`.
    pub fn of(source: &impl DirectionVectorSource) -> Self {
        Self {
            version: source.version(),
            blake3: source.blake3(),
        }
    }
}

impl fmt::Display for DirectionsId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "version {} blake3 ", self.version)?;
        self.blake3
            .iter()
            .try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}
