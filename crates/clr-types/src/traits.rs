//! What users implement: extractors and verifiers.

use alloc::{boxed::Box, vec::Vec};

use crate::{ClaimRef, ClaimSink, DirectionsId, PackedDirections, Result, Trajectory, Verdict};

/// Finds the decisive claims of a trajectory.
pub trait ClaimExtractor<T, P = ()> {
    /// Lends each claim to `sink`, in order. Lending, unlike returning a `Vec`, needs no
    /// allocation.
    fn extract(&mut self, trajectory: &Trajectory<T, P>, sink: &mut ClaimSink<'_, P>)
    -> Result<()>;

    /// Whether it does nothing but lend each trajectory's own claims, so that a vote may read those
    /// itself.
    #[doc(hidden)]
    #[inline]
    fn lends_stored_claims(&self) -> bool {
        false
    }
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

    /// The directions, if it does nothing but project onto them, so that a vote may do that for
    /// many claims at once.
    #[doc(hidden)]
    #[inline]
    fn projects_onto(&self) -> Option<PackedDirections<'_>> {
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

/// Gives `verify` back as it is, so that the compiler knows the types of its arguments.
///
/// ```
/// use clr_types::{ClaimRef, ClaimVerifier, verifier_fn};
///
/// let mut verifier = verifier_fn(|claim, _place| claim.embedding[0] > 0.0);
/// assert_eq!(verifier.verify(ClaimRef::new(&[2.0], &()), 0)?, 1.0);
/// # Ok::<(), clr_types::Error>(())
/// ```
pub fn verifier_fn<P, R: IntoVerdict, F: FnMut(ClaimRef<'_, P>, usize) -> R>(verify: F) -> F {
    verify
}

/// Appends the verdicts on one trajectory's claims to `verdicts`, just as a vote works them out.
///
/// This is how to feed a lazy vote from an extractor. After an error, `verdicts` is as it was.
pub fn verify_trajectory<T, P>(
    trajectory: &Trajectory<T, P>,
    extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    verdicts: &mut Vec<Verdict>,
) -> Result<()> {
    let start = verdicts.len();
    let extracted = extractor.extract(
        trajectory,
        &mut ClaimSink::new(&mut Lent(verifier), verdicts, start),
    );
    let finished = extracted.and_then(|()| verifier.finish_batch(&mut verdicts[start..]));
    if finished.is_err() {
        verdicts.truncate(start);
    }
    finished
}

/// A borrowed verifier of any size, as a verifier of a known one.
#[doc(hidden)]
pub struct Lent<'a, V: ?Sized>(pub &'a mut V);

/// The methods of a verifier that only holds another, which `$inner` reaches from `$this`.
macro_rules! forward_verifier {
    (|$this:ident| $inner:expr) => {
        #[inline]
        fn verify(&mut self, claim: ClaimRef<'_, P>, direction_idx: usize) -> Result<Verdict> {
            let $this = self;
            $inner.verify(claim, direction_idx)
        }
        #[inline(always)]
        fn score(&mut self, claim: ClaimRef<'_, P>, direction_idx: usize) -> Result<f32> {
            let $this = self;
            $inner.score(claim, direction_idx)
        }
        fn finish_batch(&mut self, scores: &mut [f32]) -> Result<()> {
            let $this = self;
            $inner.finish_batch(scores)
        }
        fn directions_id(&self) -> Option<DirectionsId> {
            let $this = self;
            $inner.directions_id()
        }
    };
}

impl<P, V: ClaimVerifier<P> + ?Sized> ClaimVerifier<P> for Lent<'_, V> {
    forward_verifier!(|lent| lent.0);
}

/// One for each set of bounds, since a box of any verifier could also be a closure.
macro_rules! boxed {
    ($($bound:ident),*) => {
        impl<P> ClaimVerifier<P> for Box<dyn ClaimVerifier<P> $(+ $bound)* + '_> {
            forward_verifier!(|boxed| **boxed);
        }

        impl<T, P> ClaimExtractor<T, P> for Box<dyn ClaimExtractor<T, P> $(+ $bound)* + '_> {
            fn extract(&mut self, trajectory: &Trajectory<T, P>, sink: &mut ClaimSink<'_, P>) -> Result<()> {
                (**self).extract(trajectory, sink)
            }
        }
    };
}

boxed!();
boxed!(Send);
boxed!(Send, Sync);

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
