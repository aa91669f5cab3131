//! Stops sampling once the leading answer is statistically safe.

use alloc::vec::Vec;

use clr_types::{ClrConfig, Result};

use crate::{EarlyStop, Equivalence, LazyVote, Lead, labeller::Labeller};

/// A vote that says when to stop sampling, and then verifies lazily. It does no I/O.
///
/// **It is approximate**: samples that were never drawn could have changed the winner. It stops
/// by the rule of an [`EarlyStop`].
///
/// ```
/// use clr_vote::{AdaptiveVote, ClrConfig, DEFAULT_STOP_CONFIDENCE, Equivalence};
///
/// let (mut vote, eq) = (AdaptiveVote::new(32, DEFAULT_STOP_CONFIDENCE)?, Equivalence::hashed());
/// assert_eq!(vote.clone().with_first_round(8).samples_wanted(&eq), 8);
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
    rule: EarlyStop,
}

impl<T: Clone> AdaptiveVote<T> {
    /// A vote on at most `most_samples`. `confidence` is above 0.5 and below 1.
    ///
    /// # Errors
    ///
    /// If `confidence` is out of its range.
    pub fn new(most_samples: usize, confidence: f64) -> Result<Self> {
        Ok(Self {
            outcomes: Vec::new(),
            lengths: Vec::new(),
            most_samples,
            rule: EarlyStop::new(confidence)?,
        })
    }

    /// The same with so many `samples` in its first round. More take less time, and more calls.
    #[must_use]
    pub fn with_first_round(mut self, samples: usize) -> Self {
        self.rule = self.rule.with_first_round(samples);
        self
    }

    /// Records a sample.
    pub fn add_sample(&mut self, outcome: T, length: usize) {
        self.outcomes.push(outcome);
        self.lengths.push(length);
    }

    /// How many more samples its round lacks, which can be drawn at once. 0 means stop. Samples may be
    /// added as they arrive, since the rest of a round counts against the leader.
    pub fn samples_wanted(&self, outcome_eq: &Equivalence<'_, T>) -> usize {
        let mut labeller = Labeller::default();
        outcome_eq.label((&self.outcomes[..], &self.lengths[..]), &mut labeller);
        let mut counts = alloc::vec![0; labeller.count];
        for label in labeller.labels {
            if let Some(count) = counts.get_mut(label as usize) {
                *count += 1;
            }
        }
        counts.sort_unstable();
        let first = counts.pop().unwrap_or(0);
        let second = counts.pop().unwrap_or(0);
        let (drawn, most) = (self.outcomes.len(), self.most_samples);
        let mut pool = self.rule.pool_after(drawn.saturating_sub(1), most);
        while pool >= drawn {
            match self.rule.judge([first, second], pool - drawn, most - pool) {
                Lead::Safe => break,
                Lead::Unsafe if drawn > 0 && pool < most => pool = self.rule.pool_after(pool, most),
                Lead::Unsafe | Lead::Open => return pool - drawn,
            }
        }
        0
    }

    /// The lazy vote on the samples drawn.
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
