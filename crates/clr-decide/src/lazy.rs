//! A vote on samples that are all there, for which the caller buys verdicts one by one.

use clr_methods::{LazyPool, Method};
use clr_vote::{ClrConfig, Result, Verdict};

use crate::{decider::Decider, outcome::Outcome, prepare::Prepared};

/// A vote on one problem that asks for verdicts only while they can change the winning cluster.
///
/// ```
/// use clr_decide::{LazyDecision, Preparation};
/// use clr_record::{Problem, Reply, Sample};
///
/// let samples = ["7", "7.0", "7", "9"].map(|answer| Sample::measuring(&Reply::default(), Some(answer.into())));
/// let prepared = Preparation::new(&Default::default()).prepare(Problem::new(samples.into()))?;
/// let mut decision = LazyDecision::new(prepared, &Default::default())?;
/// while let Some(sample) = decision.next_to_verify(1).pop() {
///     decision.report(sample, &[1.0, 0.9])?;
/// }
/// assert_eq!(decision.outcome()?.verified, Some(2));
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LazyDecision {
    prepared: Prepared,
    vote: LazyPool,
}

impl LazyDecision {
    /// A vote that has seen none of the verdicts of `prepared`.
    pub fn new(prepared: Prepared, config: &ClrConfig) -> Result<Self> {
        let vote = LazyPool::new(&prepared.pool, config)?;
        Ok(Self { prepared, vote })
    }

    /// Up to `most` samples to verify now. It is empty when the vote is decided or waits for a
    /// report.
    pub fn next_to_verify(&mut self, most: usize) -> Vec<usize> {
        self.vote.next_to_verify(most)
    }

    /// Records a sample's verdicts, whether or not they were asked for. None at all means that its
    /// check failed, and it then borrows a reliability.
    pub fn report(&mut self, sample: usize, verdicts: &[Verdict]) -> Result<()> {
        self.vote.report(sample, verdicts)
    }

    /// The problem that it decides.
    pub fn prepared(&self) -> &Prepared {
        &self.prepared
    }

    /// Whether no further verdict can change the winning cluster.
    pub fn is_decided(&self) -> bool {
        self.vote.is_decided()
    }

    /// The outcome on what has been reported.
    pub fn outcome(&self) -> Result<Outcome> {
        self.report_by(Decider::new(Method::ClrLazy))
    }

    /// [`outcome`](Self::outcome), with its audit trail.
    pub fn audited(&self) -> Result<Outcome> {
        self.report_by(Decider::new(Method::ClrLazy).with_audit(true))
    }

    fn report_by(&self, decider: Decider<'_>) -> Result<Outcome> {
        let vote = self.vote.clone().finish()?;
        Ok(decider.report(&self.prepared, Method::ClrLazy, vote.as_ref()))
    }
}
