//! The rule for when to stop drawing samples, on counts alone.

use clr_types::{Error, ErrorKind, Result};

/// The confidence at which sampling stops unless the caller chooses another.
pub const DEFAULT_STOP_CONFIDENCE: f64 = 0.95;

/// Draws samples in rounds that double the pool, until the lead is safe.
///
/// A lead is safe when the commonest answer is, with the given confidence, more likely than the
/// second (Adaptive-Consistency; Aggarwal et al., 2023), or when all that is left could not catch it.
/// A sample that is still out counts for the second, so quick answers have no advantage.
///
/// ```
/// use clr_vote::{EarlyStop, Lead};
///
/// let rule = EarlyStop::new(0.8)?;
/// assert_eq!([rule.pool_after(0, 8), rule.pool_after(2, 8)], [2, 4]);
/// assert_eq!(rule.with_first_round(3).pool_after(3, 8), 6);
/// // Of a pool of four, three agree and one is still out.
/// assert_eq!(rule.judge([3, 0], 1, 4), Lead::Safe);
/// assert_eq!(rule.judge([2, 1], 1, 4), Lead::Open);
/// // With none left, a lead of one is enough for a count.
/// assert_eq!([rule, rule.weighted()].map(|rule| rule.judge([4, 3], 0, 0)), [Lead::Safe, Lead::Unsafe]);
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EarlyStop {
    confidence: f64,
    first_round: Option<usize>,
    is_weighted: bool,
}

/// How a lead stands. A better one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lead {
    /// It will not be safe, whatever the samples that are out say.
    Unsafe,
    /// It depends on the samples that are out.
    Open,
    /// It is safe, even if all that are out go against it.
    Safe,
}

/// At [`DEFAULT_STOP_CONFIDENCE`].
impl Default for EarlyStop {
    fn default() -> Self {
        Self {
            confidence: DEFAULT_STOP_CONFIDENCE,
            first_round: None,
            is_weighted: false,
        }
    }
}

impl EarlyStop {
    /// Its first round has the fewest samples that could end the vote.
    ///
    /// # Errors
    ///
    /// Unless `confidence` is above 0.5 and below 1.
    pub fn new(confidence: f64) -> Result<Self> {
        if !(confidence > 0.5 && confidence < 1.0) {
            return Err(Error::new(
                ErrorKind::Config,
                "the confidence to stop at must be above 0.5 and below 1",
            ));
        }
        Ok(Self {
            confidence,
            ..Self::default()
        })
    }

    /// The same with so many `samples` in its first round, and at least one.
    #[must_use]
    pub fn with_first_round(self, samples: usize) -> Self {
        Self {
            first_round: Some(samples.max(1)),
            ..self
        }
    }

    /// The same for a vote in which samples have weights. Any one that is left may then catch a lead, so only
    /// the confidence ends it.
    #[must_use]
    pub fn weighted(self) -> Self {
        Self {
            is_weighted: true,
            ..self
        }
    }

    /// How many samples there are once the round after so many `drawn` is in, of at `most` so many.
    pub fn pool_after(&self, drawn: usize, most: usize) -> usize {
        let could_end = |&size: &usize| self.is_safe([size, 0], most - size);
        let fewest = || (1..most).find(could_end).unwrap_or(most);
        let mut pool = self.first_round.unwrap_or_else(fewest);
        while pool <= drawn && pool < most {
            pool = pool.saturating_mul(2);
        }
        pool.min(most)
    }

    /// How the two largest clusters stand while so many samples are `out`, and so many more are
    /// `left` to be drawn.
    pub fn judge(&self, [first, second]: [usize; 2], out: usize, left: usize) -> Lead {
        if self.is_safe([first, second.saturating_add(out)], left) {
            Lead::Safe
        } else if out > 0 && self.is_safe([first.saturating_add(out), second], left) {
            Lead::Open
        } else {
            Lead::Unsafe
        }
    }

    fn is_safe(&self, [first, second]: [usize; 2], left: usize) -> bool {
        let is_past_catching = !self.is_weighted && first > second.saturating_add(left);
        first > second && (is_past_catching || lead_confidence(first, second) >= self.confidence)
    }
}

/// From the sizes of the two largest clusters, how many of the samples that are `left` are needed
/// even if all agree with the leader. Drawing just those takes fewer calls than an [`EarlyStop`],
/// and more rounds.
///
/// ```
/// use clr_vote::{DEFAULT_STOP_CONFIDENCE, samples_to_a_safe_lead};
///
/// assert_eq!(samples_to_a_safe_lead([3, 1], 28, DEFAULT_STOP_CONFIDENCE), 3);
/// ```
pub fn samples_to_a_safe_lead([first, second]: [usize; 2], left: usize, confidence: f64) -> usize {
    (0..left)
        .find(|&more| lead_confidence(first.saturating_add(more), second) >= confidence)
        .unwrap_or(left)
}

/// `1 - I_0.5(first + 1, second + 1)`: the chance that `first + second + 1` fair coins show more
/// than `second` heads.
fn lead_confidence(first: usize, second: usize) -> f64 {
    const NEGLIGIBLE: f64 = f64::EPSILON / 8.0;
    let flips = first as f64 + second as f64 + 1.0;
    let second_f = second as f64;
    let ways = libm::lgamma(flips + 1.0)
        - libm::lgamma(second_f + 1.0)
        - libm::lgamma(flips - second_f + 1.0);
    let mut term = libm::exp(ways - flips * core::f64::consts::LN_2);
    let mut tail = term;
    for heads in (1..=second).rev() {
        term *= heads as f64 / (flips - heads as f64 + 1.0);
        tail += term;
        // Below the middle the terms only fall, and these no longer change a bit.
        if second <= first && term < tail * NEGLIGIBLE {
            break;
        }
    }
    1.0 - tail
}

#[test]
fn lead_confidence_matches_binomial_tails() {
    for (first, second, exact) in [
        (0, 0, 0.5),
        (4, 0, 31.0 / 32.0),
        (6, 1, 247.0 / 256.0),
        (5000, 5000, 0.5),
    ] {
        assert!((lead_confidence(first, second) - exact).abs() < 1e-9);
    }
}
