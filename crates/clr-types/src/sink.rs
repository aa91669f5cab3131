//! How an extractor hands claims to a verifier without copying them.

use alloc::vec::Vec;

use crate::{ABSENT, Claim, ClaimRef, ClaimVerifier, Result};

/// Takes one trajectory's claims from an extractor and has each scored at once, so no claim is
/// copied.
///
/// ```
/// use clr_types::{Claim, ClaimSink, verifier_fn};
///
/// let mut by_place = verifier_fn(|claim, place| claim.embedding[place]);
/// let mut scores = Vec::new();
/// let mut sink = ClaimSink::new(&mut by_place, &mut scores, 0);
/// sink.push(&[0.1, 0.2, 0.3], &())?;
/// sink.skip();
/// sink.extend(&[Claim::new([0.1, 0.2, 0.3])])?;
/// assert_eq!(sink.count(), 2);
/// assert_eq!(scores, [0.1, 0.3]);
/// # Ok::<(), clr_types::Error>(())
/// ```
pub struct ClaimSink<'a, P = ()> {
    scorer: &'a mut dyn Scorer<P>,
    scores: &'a mut Vec<f32>,
    start: usize,
    count: usize,
    /// The place of the next claim, which is past `count` once one was skipped.
    place: usize,
    gaps: Option<&'a mut Vec<usize>>,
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
            gaps: None,
            scores,
        }
    }

    /// For each place that is skipped, appends the index of the next score to `gaps`.
    #[doc(hidden)]
    #[must_use]
    #[inline]
    pub fn noting_gaps(self, gaps: &'a mut Vec<usize>) -> Self {
        Self {
            gaps: Some(gaps),
            ..self
        }
    }

    /// Says that the next claim is absent, so that later claims still meet their own directions.
    /// Its verdict is [`ABSENT`]. A trajectory with no other claim is not verified.
    pub fn skip(&mut self) {
        if let Some(gaps) = &mut self.gaps {
            gaps.push(self.start + self.count);
        }
        self.place += 1;
    }

    /// How many claims have been scored.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Lends the next claim.
    ///
    /// # Errors
    ///
    /// If the verifier fails on it.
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
    ///
    /// # Errors
    ///
    /// If the verifier fails on one of them.
    #[inline(always)]
    pub fn extend(&mut self, claims: &[Claim<P>]) -> Result<()> {
        let scores = room(self.scores, self.start + self.count, claims.len());
        let scored = self.scorer.many(claims, self.place, scores)?;
        self.count += scored;
        self.place += scored;
        match &claims[scored..] {
            [] => Ok(()),
            from_an_absent_one => self.extend_one_by_one(from_an_absent_one),
        }
    }

    #[inline(never)]
    fn extend_one_by_one(&mut self, claims: &[Claim<P>]) -> Result<()> {
        // Room was made for absent claims too.
        self.scores.truncate(self.start + self.count);
        for claim in claims {
            if claim.is_absent() {
                self.skip();
            } else {
                self.push(&claim.embedding, &claim.payload)?;
            }
        }
        Ok(())
    }
}

/// Inserts [`ABSENT`] at each of the `gaps` that a sink noted. That waits until the scores have
/// become verdicts, since a verifier's last step must not see it.
pub fn mark_absent(verdicts: &mut Vec<f32>, gaps: &[usize]) {
    let mut end = verdicts.len();
    verdicts.resize(end + gaps.len(), ABSENT);
    for (earlier, &gap) in gaps.iter().enumerate().rev() {
        verdicts.copy_within(gap..end, gap + earlier + 1);
        verdicts[gap + earlier] = ABSENT;
        end = gap;
    }
}

/// The `len` scores from `at`, with the list lengthened as needed.
#[inline(always)]
pub fn room(scores: &mut Vec<f32>, at: usize, len: usize) -> &mut [f32] {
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
    /// Scores `claims` up to the first that is absent, and says how many that were.
    fn many(&mut self, claims: &[Claim<P>], first: usize, scores: &mut [f32]) -> Result<usize>;
}

impl<P, V: ClaimVerifier<P>> Scorer<P> for V {
    #[inline(always)]
    fn one(&mut self, claim: ClaimRef<'_, P>, index: usize) -> Result<f32> {
        self.score(claim, index)
            .map_err(|error| error.at_claim(index))
    }

    #[inline]
    fn many(&mut self, claims: &[Claim<P>], first: usize, scores: &mut [f32]) -> Result<usize> {
        for (place, (claim, score)) in claims.iter().zip(scores).enumerate() {
            if claim.is_absent() {
                return Ok(place);
            }
            *score = self.one(claim.into(), first + place)?;
        }
        Ok(claims.len())
    }
}
