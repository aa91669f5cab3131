//! Stops sampling once the leading answer is statistically safe.

use alloc::vec::Vec;

use clr_types::{ClrConfig, Error, ErrorKind, Result};

use crate::{Equivalence, LazyVote, labeller::Labeller};

/// The confidence at which sampling stops unless the caller chooses another.
pub const DEFAULT_STOP_CONFIDENCE: f64 = 0.95;

/// A vote that says when to stop sampling, and then verifies lazily. It does no I/O.
///
/// **It is approximate**: samples that were never drawn could have changed the winner. It stops
/// when the commonest answer is, with the given confidence, more likely than the second
/// (Adaptive-Consistency; Aggarwal et al., 2023).
///
/// ```
/// use clr_vote::{AdaptiveVote, ClrConfig, DEFAULT_STOP_CONFIDENCE, Equivalence};
///
/// let (mut vote, eq) = (AdaptiveVote::new(32, DEFAULT_STOP_CONFIDENCE)?, Equivalence::hashed());
/// let mut drawn = 0;
/// while vote.samples_wanted(&eq) > 0 {
///     vote.add_sample("42", 300);
///     drawn += 1;
/// }
/// assert_eq!(drawn, 4);
/// // All agree, so one sound member is all that is left to find.
/// let mut lazy = vote.into_lazy(&ClrConfig::default().with_m(1), &eq)?;
/// assert_eq!(lazy.next_to_verify(4), [0]);
/// lazy.report(0, &[0.9])?;
/// assert!(lazy.is_decided());
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct AdaptiveVote<T> {
    outcomes: Vec<T>,
    lengths: Vec<usize>,
    most_samples: usize,
    confidence: f64,
}

impl<T: Clone> AdaptiveVote<T> {
    /// A vote on at most `most_samples`. `confidence` is above 0.5 and below 1.
    ///
    /// See the example on [`AdaptiveVote`].
    ///
    /// # Errors
    ///
    /// If `confidence` is out of its range.
    pub fn new(most_samples: usize, confidence: f64) -> Result<Self> {
        if !(confidence > 0.5 && confidence < 1.0) {
            return Err(Error::new(
                ErrorKind::Config,
                "the confidence to stop at must be above 0.5 and below 1",
            ));
        }
        Ok(Self {
            outcomes: Vec::new(),
            lengths: Vec::new(),
            most_samples,
            confidence,
        })
    }

    /// Records a sample.
    ///
    /// See the example on [`AdaptiveVote`].
    pub fn add_sample(&mut self, outcome: T, length: usize) {
        self.outcomes.push(outcome);
        self.lengths.push(length);
    }

    /// How many more samples are needed even if all agree with the leader, so they can be drawn at
    /// once. 0 means stop.
    ///
    /// See the example on [`AdaptiveVote`].
    pub fn samples_wanted(&self, outcome_eq: &Equivalence<'_, T>) -> usize {
        let mut labeller = Labeller::default();
        labeller.label(
            self.outcomes.len(),
            |index| &self.outcomes[index],
            outcome_eq,
        );
        let mut counts = alloc::vec![0; labeller.firsts.len()];
        for label in labeller.labels {
            if let Some(count) = counts.get_mut(label as usize) {
                *count += 1;
            }
        }
        counts.sort_unstable();
        let first = counts.pop().unwrap_or(0);
        let second = counts.pop().unwrap_or(0);
        let left = self.most_samples.saturating_sub(self.outcomes.len());
        samples_to_a_safe_lead([first, second], left, self.confidence)
    }

    /// The lazy vote on the samples drawn.
    ///
    /// See the example on [`AdaptiveVote`].
    ///
    /// # Errors
    ///
    /// If no sample was drawn, or a setting is out of range.
    pub fn into_lazy(
        self,
        config: &ClrConfig,
        outcome_eq: &Equivalence<'_, T>,
    ) -> Result<LazyVote<T>> {
        LazyVote::new(&self.outcomes, &self.lengths, config, outcome_eq)
    }
}

/// [`AdaptiveVote::samples_wanted`] for a caller who counts answers itself: from the sizes of the
/// two largest clusters, how many of the samples that are `left` are needed.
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
