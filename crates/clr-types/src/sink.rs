//! How an extractor hands claims to a verifier without copying them.

use alloc::vec::Vec;

use crate::{Claim, ClaimRef, ClaimVerifier, Result};

/// Takes one trajectory's claims from an extractor and has each scored at once, so no claim is
/// copied.
pub struct ClaimSink<'a, P = ()> {
    scorer: &'a mut dyn Scorer<P>,
    scores: &'a mut Vec<f32>,
    start: usize,
    count: usize,
    /// The place of the next claim, which is past `count` once one was skipped.
    place: usize,
    skipped: Option<&'a mut Vec<usize>>,
}

impl<'a, P> ClaimSink<'a, P> {
    /// A sink that writes [`ClaimVerifier::score`] of each claim over `scores`, from `start` or
    /// else from its end, and lengthens it as needed. Votes make their own; this is for testing an
    /// extractor.
    ///
    /// **Scores are not verdicts.** Those of a projecting verifier are logits, and a vote on them
    /// may pick another winner without any error. For verdicts, use
    /// [`verify_trajectory`](crate::verify_trajectory).
    #[inline]
    pub fn new(
        verifier: &'a mut impl ClaimVerifier<P>,
        scores: &'a mut Vec<f32>,
        start: usize,
    ) -> Self {
        Self {
            scorer: verifier,
            start: start.min(scores.len()),
            count: 0,
            place: 0,
            skipped: None,
            scores,
        }
    }

    /// Appends the places that are skipped to `skipped`.
    #[doc(hidden)]
    #[must_use]
    #[inline]
    pub fn noting_skips(self, skipped: Option<&'a mut Vec<usize>>) -> Self {
        Self { skipped, ..self }
    }

    /// Leaves the next place empty, so that later claims still meet their own directions.
    ///
    /// An empty place has no verdict. So a vote takes the trajectory only with
    /// [`ClaimCount::MeanOfPresent`](crate::ClaimCount::MeanOfPresent), or if it has `m` claims all
    /// the same.
    pub fn skip(&mut self) {
        if let Some(skipped) = &mut self.skipped {
            skipped.push(self.place);
        }
        self.place += 1;
    }

    /// How many claims have been scored.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Lends the next claim.
    #[inline(always)]
    pub fn push(&mut self, embedding: &[f32], payload: &P) -> Result<()> {
        let score = self
            .scorer
            .one(ClaimRef::new(embedding, payload), self.place)?;
        room(self.scores, self.start + self.count, 1)[0] = score;
        self.count += 1;
        self.place += 1;
        Ok(())
    }

    /// Lends several claims, which is faster than one by one.
    #[inline(always)]
    pub fn extend(&mut self, claims: &[Claim<P>]) -> Result<()> {
        self.scorer.many(
            claims,
            self.place,
            room(self.scores, self.start + self.count, claims.len()),
        )?;
        self.count += claims.len();
        self.place += claims.len();
        Ok(())
    }
}

#[inline(always)]
fn room(scores: &mut Vec<f32>, at: usize, len: usize) -> &mut [f32] {
    #[cold]
    fn lengthen(scores: &mut Vec<f32>, len: usize) {
        scores.resize(len, 0.0);
    }
    if scores.len() < at + len {
        lengthen(scores, at + len);
    }
    &mut scores[at..at + len]
}

/// Keeps the loop over claims behind the dynamic call, where the verifier can be inlined into it.
trait Scorer<P> {
    fn one(&mut self, claim: ClaimRef<'_, P>, index: usize) -> Result<f32>;
    fn many(&mut self, claims: &[Claim<P>], first: usize, scores: &mut [f32]) -> Result<()>;
}

impl<P, V: ClaimVerifier<P>> Scorer<P> for V {
    #[inline(always)]
    fn one(&mut self, claim: ClaimRef<'_, P>, index: usize) -> Result<f32> {
        self.score(claim, index)
            .map_err(|error| error.at_claim(index))
    }

    #[inline]
    fn many(&mut self, claims: &[Claim<P>], first: usize, scores: &mut [f32]) -> Result<()> {
        for (place, (claim, score)) in claims.iter().zip(scores).enumerate() {
            *score = self.one(claim.into(), first + place)?;
        }
        Ok(())
    }
}
