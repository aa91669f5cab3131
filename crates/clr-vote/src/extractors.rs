//! Ready-made extractors.

use clr_types::{ClaimExtractor, ClaimSink, Result, Trajectory};

/// The extractor that lends a trajectory's own [`claims`](Trajectory::claims).
#[derive(Clone, Copy, Debug, Default)]
pub struct StoredClaims;

impl<T, P> ClaimExtractor<T, P> for StoredClaims {
    #[inline]
    fn extract(
        &mut self,
        trajectory: &Trajectory<T, P>,
        sink: &mut ClaimSink<'_, P>,
    ) -> Result<()> {
        sink.extend(&trajectory.claims)
    }

    #[inline]
    fn lends_stored_claims(&self) -> bool {
        true
    }
}

/// An extractor made of a closure.
///
/// ```
/// use clr_vote::{FnClaimExtractor, Trajectory};
///
/// // One claim, computed on the stack.
/// let extractor = FnClaimExtractor::new(|trajectory: &Trajectory<u32>, sink| {
///     sink.push(&[trajectory.tokens_or_steps as f32, 1.0], &())
/// });
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FnClaimExtractor<F>(F);

impl<F> FnClaimExtractor<F> {
    /// Wraps `extract`.
    pub fn new<T, P>(extract: F) -> Self
    where
        F: FnMut(&Trajectory<T, P>, &mut ClaimSink<'_, P>) -> Result<()>,
    {
        Self(extract)
    }
}

impl<T, P, F> ClaimExtractor<T, P> for FnClaimExtractor<F>
where
    F: FnMut(&Trajectory<T, P>, &mut ClaimSink<'_, P>) -> Result<()>,
{
    #[inline]
    fn extract(
        &mut self,
        trajectory: &Trajectory<T, P>,
        sink: &mut ClaimSink<'_, P>,
    ) -> Result<()> {
        (self.0)(trajectory, sink)
    }
}
