//! What users implement: extractors and verifiers.

use alloc::{boxed::Box, vec::Vec};

use crate::{
    ABSENT, ClaimRef, ClaimSink, DirectionsId, Error, ErrorKind, Result, Trajectory, Verdict,
    directions::PackedDirections, sink::mark_absent,
};

/// Finds the decisive claims of a trajectory.
///
/// ```
/// use clr_types::*;
///
/// /// Invented: a plan claims to be short, and if it flees, to have a way out.
/// struct Checks;
///
/// impl ClaimExtractor<&str> for Checks {
///     fn extract(&mut self, plan: &Trajectory<&str>, sink: &mut ClaimSink) -> Result<()> {
///         sink.push(&[plan.tokens_or_steps as f32], &())?;
///         match plan.outcome {
///             "flee" => sink.push(&[0.0], &()),
///             _ => Ok(sink.skip()),
///         }
///     }
/// }
///
/// let mut is_small = verifier_fn(|claim, _place| claim.embedding[0] < 10.0);
/// let mut verdicts = Vec::new();
/// verify_trajectory(&Trajectory::new("hide", 4), &mut Checks, &mut is_small, &mut verdicts)?;
/// assert_eq!(verdicts, [1.0, ABSENT]);
/// # Ok::<(), clr_types::Error>(())
/// ```
pub trait ClaimExtractor<T, P = ()> {
    /// Lends each claim to `sink`, in order. Lending, unlike returning a `Vec`, needs no
    /// allocation.
    ///
    /// # Errors
    ///
    /// Those of `sink`, or one of your own, wrapped with [`Error::wrap`].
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
///
/// ```
/// use clr_types::*;
///
/// /// Invented: a claim holds as far as its value stays under the limit at its place.
/// struct Limits([f32; 2]);
///
/// impl ClaimVerifier for Limits {
///     fn verify(&mut self, claim: ClaimRef, place: usize) -> Result<Verdict> {
///         let mut verdict = [self.score(claim, place)?];
///         self.finish_batch(&mut verdict)?;
///         Ok(verdict[0])
///     }
///     fn score(&mut self, claim: ClaimRef, place: usize) -> Result<f32> {
///         let limit = self.0.get(place).ok_or_else(|| Error::wrap("too many claims"))?;
///         Ok(limit - claim.embedding[0])
///     }
///     fn finish_batch(&mut self, margins: &mut [f32]) -> Result<()> {
///         margins.iter_mut().for_each(|margin| *margin = margin.clamp(0.0, 1.0));
///         Ok(())
///     }
///     fn places(&self) -> Option<usize> {
///         Some(2)
///     }
/// }
///
/// let mut limits = Limits([1.0, 3.0]);
/// assert_eq!(limits.verify(ClaimRef::new(&[2.5], &()), 1)?, 0.5);
/// assert_eq!(limits.directions_id(), None);
/// # Ok::<(), clr_types::Error>(())
/// ```
pub trait ClaimVerifier<P = ()> {
    /// The verdict on the claim that comes at `direction_idx` in its trajectory.
    ///
    /// # Errors
    ///
    /// If a claim cannot be judged. Wrap an error of your own with [`Error::wrap`].
    fn verify(&mut self, claim: ClaimRef<'_, P>, direction_idx: usize) -> Result<Verdict>;

    /// The part of `verify` that needs the claim.
    ///
    /// # Errors
    ///
    /// As [`verify`](Self::verify).
    #[inline]
    fn score(&mut self, claim: ClaimRef<'_, P>, direction_idx: usize) -> Result<f32> {
        self.verify(claim, direction_idx)
    }

    /// Turns all the scores of a vote into verdicts, in place.
    ///
    /// # Errors
    ///
    /// As [`verify`](Self::verify).
    fn finish_batch(&mut self, _scores: &mut [f32]) -> Result<()> {
        Ok(())
    }

    /// The directions behind the verdicts, for the audit trail.
    fn directions_id(&self) -> Option<DirectionsId> {
        None
    }

    /// How many places it judges differently, if a claim's place matters to it. A vote then refuses a
    /// shorter list of claims, in which it could not tell which is missing.
    fn places(&self) -> Option<usize> {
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
/// This is how to feed a lazy vote from an extractor. An absent claim has [`ABSENT`] in its place.
/// After an error, `verdicts` is as it was.
///
/// # Errors
///
/// Those of the extractor and the verifier, and if there are fewer claims than the verifier has
/// [places](ClaimVerifier::places).
pub fn verify_trajectory<T, P>(
    trajectory: &Trajectory<T, P>,
    extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    verdicts: &mut Vec<Verdict>,
) -> Result<()> {
    let start = verdicts.len();
    let mut gaps = Vec::new();
    let extracted = extractor.extract(
        trajectory,
        &mut ClaimSink::new(&mut Lent(verifier), verdicts, start).noting_gaps(&mut gaps),
    );
    let finished = extracted
        .and_then(|()| check_places(verdicts.len() - start, gaps.len(), verifier.places()))
        .and_then(|()| verifier.finish_batch(&mut verdicts[start..]));
    match finished {
        Ok(()) => mark_absent(verdicts, &gaps),
        Err(_) => verdicts.truncate(start),
    }
    finished
}

/// Refuses claims that fill fewer than the verifier's [`places`](ClaimVerifier::places). With none
/// present, nothing can be out of place.
///
/// # Errors
///
/// If they do.
#[inline]
pub fn check_places(present: usize, absent: usize, places: Option<usize>) -> Result<()> {
    let count = present + absent;
    match places {
        Some(places) if present > 0 && count < places => Err(Error::new(
            ErrorKind::ClaimCount,
            format_args!(
                "there are {count} claims for {places} directions; hold the place of each absent one with `Claim::absent` or `ClaimSink::skip`"
            ),
        )),
        _ => Ok(()),
    }
}

/// A borrowed verifier of any size, as a verifier of a known one.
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
        fn places(&self) -> Option<usize> {
            let $this = self;
            $inner.places()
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

/// What a closure may return as a verifier: a `bool`, a [`Verdict`], or an `Option` or [`Result`] of
/// those. `None` is a claim that could not be checked.
///
/// ```
/// use clr_types::{ABSENT, IntoVerdict};
///
/// assert_eq!((true.into_verdict()?, None::<bool>.into_verdict()?), (1.0, ABSENT));
/// # Ok::<(), clr_types::Error>(())
/// ```
pub trait IntoVerdict {
    /// The verdict that this value stands for.
    ///
    /// # Errors
    ///
    /// If the value is an error.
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

impl<V: IntoVerdict> IntoVerdict for Option<V> {
    fn into_verdict(self) -> Result<Verdict> {
        self.map_or(Ok(ABSENT), V::into_verdict)
    }
}

impl<V: IntoVerdict> IntoVerdict for Result<V> {
    fn into_verdict(self) -> Result<Verdict> {
        self?.into_verdict()
    }
}
