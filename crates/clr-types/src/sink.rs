use alloc::vec::Vec;

use crate::{Claim, ClaimRef, ClaimVerifier, Result};

/// Takes one trajectory's claims from an extractor and has each scored at once, so no claim is copied.
pub struct ClaimSink<'a, P = ()> {
    scorer: &'a mut dyn Scorer<P>,
    scores: &'a mut Vec<f32>,
    start: usize,
}

impl<'a, P> ClaimSink<'a, P> {
    /// A sink that appends [`ClaimVerifier::score`] of each claim to `scores`. Useful for testing an extractor.
    #[inline]
    pub fn new(verifier: &'a mut impl ClaimVerifier<P>, scores: &'a mut Vec<f32>) -> Self {
        Self { scorer: verifier, start: scores.len(), scores }
    }

    /// Lends the next claim.
    #[inline]
    pub fn push(&mut self, embedding: &[f32], payload: &P) -> Result<()> {
        let score = self.scorer.one(ClaimRef::new(embedding, payload), self.scores.len() - self.start)?;
        self.scores.push(score);
        Ok(())
    }

    /// Lends several claims, which is faster than one by one.
    #[inline]
    pub fn extend(&mut self, claims: &[Claim<P>]) -> Result<()> {
        self.scorer.many(claims, self.scores.len() - self.start, self.scores)
    }
}

/// Keeps the loop over claims behind the dynamic call, where the verifier can be inlined into it.
trait Scorer<P> {
    fn one(&mut self, claim: ClaimRef<'_, P>, index: usize) -> Result<f32>;
    fn many(&mut self, claims: &[Claim<P>], first: usize, scores: &mut Vec<f32>) -> Result<()>;
}

impl<P, V: ClaimVerifier<P>> Scorer<P> for V {
    #[inline]
    fn one(&mut self, claim: ClaimRef<'_, P>, index: usize) -> Result<f32> {
        self.score(claim, index).map_err(|error| error.at_claim(index))
    }

    #[inline]
    fn many(&mut self, claims: &[Claim<P>], first: usize, scores: &mut Vec<f32>) -> Result<()> {
        for (claim, index) in claims.iter().zip(first..) {
            scores.push(self.one(claim.into(), index)?);
        }
        Ok(())
    }
}
