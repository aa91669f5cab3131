//! Verifies only until the winning cluster is certain.

mod on_scratch;
mod race;
mod tournament;

use alloc::{vec, vec::Vec};

use clr_types::{ClrConfig, Error, ErrorKind, Result, Verdict};

use crate::{
    audit::VoteResult, batch::check_lengths, equivalence::Equivalence, labeller::NO_LABEL,
    scratch::ClrScratch, verdicts::checked_mean,
};
pub use on_scratch::LazyScratch;
use race::State;

/// When a lazy vote stops verifying.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum VerifyUntil {
    /// As soon as the winning cluster is certain. Its representative may not have been verified, or
    /// may have been refuted while sound members were never looked at.
    #[default]
    ClusterIsCertain,
    /// When that cluster also has a member whose reliability is above [`ClrConfig::tau_reliable`],
    /// or none is left to verify. Use this where the representative itself is acted on, as a plan
    /// is.
    RepresentativeIsSound,
}

/// A vote that asks for verdicts only while they can change the winning cluster. It does no I/O.
///
/// A reliability lies in `[0, 1]`, so each cluster's total is bounded before all its members are
/// verified. The vote always names the cluster that verifying everything would. Its representative
/// is chosen among the members that were verified, so it can differ from the full vote's; see
/// [`VerifyUntil`]. The winner's total and share are the least that they can be. Choosing each
/// trajectory takes time logarithmic in the number of clusters.
///
/// ```
/// use clr_vote::{ClrConfig, Equivalence, LazyVote};
///
/// let config = ClrConfig::default().with_m(1);
/// let mut vote = LazyVote::new(&["7", "7", "7", "7", "9"], &[10; 5], &config, &Equivalence::hashed())?;
/// while !vote.is_decided() {
///     for trajectory in vote.next_to_verify(4) {
///         vote.report(trajectory, &[0.9])?;
///     }
/// }
/// let result = vote.finish()?;
/// assert_eq!((result.all_clusters[0].outcome, result.verified()), ("7", 2));
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LazyVote<T> {
    outcomes: Vec<T>,
    lengths: Vec<usize>,
    verdicts: Vec<Option<Vec<Verdict>>>,
    work: on_scratch::Work,
}

impl<T: Clone> LazyVote<T> {
    /// A vote on `outcomes`, none of them verified yet.
    pub fn new(
        outcomes: &[T],
        lengths: &[usize],
        config: &ClrConfig,
        outcome_eq: &Equivalence<'_, T>,
    ) -> Result<Self> {
        let len = outcomes.len();
        check_lengths(len, lengths.len())?;
        let mut work = on_scratch::Work::new(ClrScratch::new(len, 0));
        work.begin(
            len,
            |index| &outcomes[index],
            |index| lengths[index],
            config,
            outcome_eq,
        )?;
        Ok(Self {
            outcomes: outcomes.to_vec(),
            lengths: lengths.to_vec(),
            verdicts: vec![None; len],
            work,
        })
    }

    /// Sets when it stops verifying.
    #[must_use]
    pub fn until(mut self, until: VerifyUntil) -> Self {
        self.work.race.until = until;
        self
    }

    /// Up to `most` trajectories to verify now, each named once.
    ///
    /// It holds back those that verdicts still to come could make needless, so it is empty either
    /// when the vote [is decided](Self::is_decided) or when it is waiting for a
    /// [`report`](Self::report).
    pub fn next_to_verify(&mut self, most: usize) -> Vec<usize> {
        core::iter::from_fn(|| self.work.race.ask())
            .take(most)
            .collect()
    }

    /// Records a trajectory's verdicts, whether or not they were asked for. After an error nothing
    /// has changed.
    pub fn report(&mut self, trajectory: usize, verdicts: &[Verdict]) -> Result<()> {
        let mean = checked_mean(verdicts, trajectory, &self.work.race.config)?;
        self.check_is_open(trajectory)?;
        self.work.settle(trajectory, Some(mean));
        self.verdicts[trajectory] = Some(verdicts.to_vec());
        Ok(())
    }

    /// Records that a trajectory cannot be verified. It adds nothing to its cluster, and stays
    /// marked as not verified.
    pub fn skip(&mut self, trajectory: usize) -> Result<()> {
        self.check_is_open(trajectory)?;
        self.work.settle(trajectory, None);
        Ok(())
    }

    fn check_is_open(&self, trajectory: usize) -> Result<()> {
        let votes = self
            .work
            .scratch
            .labeller
            .labels
            .get(trajectory)
            .is_some_and(|&label| label != NO_LABEL);
        if votes
            && matches!(
                self.work.race.states[trajectory],
                State::Waiting | State::Asked
            )
        {
            return Ok(());
        }
        let fault = "it is not in the pool, has no answer, or was reported before";
        Err(Error::new(ErrorKind::Input, fault).at_trajectory(trajectory))
    }

    /// Whether it needs no further verdict.
    pub fn is_decided(&self) -> bool {
        self.work.race.is_over()
    }

    /// The vote on what has been reported, with totals as bounds. Before it is decided, that is
    /// only a best guess.
    pub fn finish(self) -> Result<VoteResult<T>> {
        let Self {
            outcomes,
            lengths,
            verdicts,
            mut work,
        } = self;
        let winner = work.finish(|index| lengths[index])?;
        let outcome_at = |index: usize| outcomes[index].clone();
        let result = VoteResult::new(
            winner,
            &work.race.config,
            &work.scratch,
            outcome_at,
            lengths,
            verdicts,
        );
        Ok(result.with_max_share(work.max_share))
    }
}

/// Runs a [`LazyVote`] to its end. `verify` gets a trajectory's index and appends its verdicts.
///
/// With an extractor and a verifier, call [`verify_trajectory`](crate::verify_trajectory) in
/// `verify`, or use a [`LazyScratch`]. To keep the verdicts already bought when `verify` fails,
/// drive the [`LazyVote`] yourself.
pub fn clr_vote_lazy<T: Clone>(
    outcomes: &[T],
    lengths: &[usize],
    mut verify: impl FnMut(usize, &mut Vec<Verdict>) -> Result<()>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
) -> Result<VoteResult<T>> {
    let mut vote = LazyVote::new(outcomes, lengths, config, outcome_eq)?;
    let mut verdicts = Vec::new();
    while let Some(trajectory) = vote.next_to_verify(1).pop() {
        verdicts.clear();
        verify(trajectory, &mut verdicts).map_err(|error| error.at_trajectory(trajectory))?;
        vote.report(trajectory, &verdicts)?;
    }
    vote.finish()
}
