//! Deciding from few verdicts and few samples: driven by the caller, or replayed on a pool that has
//! them all.

use clr_vote::{
    AdaptiveVote, ClrConfig, DEFAULT_STOP_CONFIDENCE, LazyVote, Result, Verdict, VoteResult,
};

use crate::{
    outcome::{Audit, Outcome},
    pool::{Ballot, Pool, by_cluster, finish, unless_abstaining},
    prepare::Prepared,
};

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
    vote: LazyVote<u32>,
}

impl LazyDecision {
    /// A vote that has seen none of the verdicts of `prepared`.
    pub fn new(prepared: Prepared, config: &ClrConfig) -> Result<Self> {
        let vote = prepared.pool.lazy_vote(config)?;
        Ok(Self { prepared, vote })
    }

    /// Up to `most` samples to verify now. It is empty when the vote is decided or waits for a
    /// report.
    pub fn next_to_verify(&mut self, most: usize) -> Vec<usize> {
        self.vote.next_to_verify(most)
    }

    /// Records a sample's verdicts, whether or not they were asked for.
    pub fn report(&mut self, sample: usize, verdicts: &[Verdict]) -> Result<()> {
        self.vote.report(sample, verdicts)
    }

    /// Whether no further verdict can change the winning cluster.
    pub fn is_decided(&self) -> bool {
        self.vote.is_decided()
    }

    /// The outcome on what has been reported.
    pub fn outcome(&self) -> Result<Outcome> {
        Ok(lazy_outcome(&self.prepared, self.result()?.as_ref()))
    }

    /// The audit trail of [`outcome`](Self::outcome).
    pub fn audit(&self) -> Result<Audit> {
        Ok(Audit::of(&self.prepared, self.result()?))
    }

    fn result(&self) -> Result<Option<VoteResult<u32>>> {
        unless_abstaining(self.vote.clone().finish())
    }
}

pub(crate) fn lazy_outcome(prepared: &Prepared, vote: Option<&VoteResult<u32>>) -> Outcome {
    Outcome {
        verified: Some(vote.map_or(0, VoteResult::verified)),
        ..Outcome::of_vote(prepared, vote)
    }
}

/// The lazy vote, with the verdicts that it asks for taken from `pool`.
pub(crate) fn replay(pool: &Pool, config: &ClrConfig) -> Result<Option<VoteResult<u32>>> {
    let mut vote = pool.lazy_vote(config)?;
    while let Some(index) = vote.next_to_verify(1).pop() {
        match &pool.samples()[index].verdicts {
            Some(verdicts) => vote.report(index, verdicts)?,
            None => vote.skip(index)?,
        }
    }
    finish(vote)
}

/// How many more samples early stopping wants after those `drawn`, of at most `most` in all.
pub(crate) fn samples_wanted(drawn: &[Ballot], most: usize) -> Result<usize> {
    let mut vote = AdaptiveVote::new(most, DEFAULT_STOP_CONFIDENCE)?;
    for ballot in drawn {
        vote.add_sample(ballot.outcome(), ballot.length);
    }
    Ok(vote.samples_wanted(&by_cluster()))
}

/// How many of the first `ballots` early stopping would have drawn.
pub(crate) fn samples_drawn(ballots: &[Ballot]) -> Result<usize> {
    let mut drawn = 0;
    while let wanted @ 1.. = samples_wanted(&ballots[..drawn], ballots.len())? {
        drawn += wanted;
    }
    Ok(drawn)
}
