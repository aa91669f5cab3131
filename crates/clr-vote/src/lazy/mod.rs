//! Verifies only until the winning cluster is certain.

mod on_scratch;
mod progress;
mod race;
mod tournament;

use alloc::{vec, vec::Vec};

use core::ops::Range;

use clr_types::{ClrConfig, Error, ErrorKind, Result, Verdict};

use crate::{
    audit::{Seen, VoteResult, record_clusters},
    batch::check_lengths,
    equivalence::Equivalence,
    labeller::NO_LABEL,
    reserve::MOST_RESERVED,
    scratch::ClrScratch,
    verdicts::checked_mean,
};
pub use on_scratch::LazyScratch;
use race::State;
pub use race::VerifyUntil;

/// A vote that asks for verdicts only while they can change the winning cluster. It does no I/O.
///
/// A reliability lies in `[0, 1]`, so each cluster's total is bounded before all its members are
/// verified. The vote always names the cluster that verifying everything would. Its representative
/// has been verified, and is sound if any member is, but it can differ from the full vote's; see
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
///
/// // Where only the outcome is used, and the checks of a wave run side by side.
/// let vote = LazyVote::new(&["7", "7", "9"], &[10; 3], &config, &Equivalence::hashed())?;
/// let mut vote = vote.until(clr_vote::VerifyUntil::ClusterIsCertain);
/// assert_eq!(vote.next_wave(3), [0, 1, 2]);
/// vote.skip(0)?;
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LazyVote<T> {
    outcomes: Vec<T>,
    lengths: Vec<usize>,
    config: ClrConfig,
    /// In the order in which they were reported.
    verdicts: Vec<Verdict>,
    /// Where each trajectory's are among those.
    rows: Vec<Range<usize>>,
    work: on_scratch::Work,
}

impl<T: Clone> LazyVote<T> {
    /// A vote on `outcomes`, none of them verified yet.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, there are no outcomes, or not as many lengths.
    pub fn new(
        outcomes: &[T],
        lengths: &[usize],
        config: &ClrConfig,
        outcome_eq: &Equivalence<'_, T>,
    ) -> Result<Self> {
        let len = outcomes.len();
        check_lengths(len, lengths.len())?;
        let mut work = on_scratch::Work::new(ClrScratch::new(0, 0));
        work.begin((outcomes, lengths), config, outcome_eq)?;
        Ok(Self {
            outcomes: outcomes.to_vec(),
            lengths: lengths.to_vec(),
            config: *config,
            verdicts: Vec::with_capacity(len.saturating_mul(config.m).min(MOST_RESERVED)),
            rows: vec![0..0; len],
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
        let race = &mut self.work.race;
        let ask = || {
            let (member, label) = race.choose()?;
            race.mark_asked(member, label);
            Some(member)
        };
        core::iter::from_fn(ask).take(most).collect()
    }

    /// [`next_to_verify`](Self::next_to_verify) for a caller who minds waiting more than calls: all
    /// that are sure to be needed, filled up to `size` from the clusters that could still win.
    pub fn next_wave(&mut self, size: usize) -> Vec<usize> {
        if self.is_decided() {
            return Vec::new();
        }
        let mut wave = self.next_to_verify(usize::MAX);
        // Those that are ruled out have a mean of 0 already, and it is too early to give up on the others.
        let mut so_far = self.clone();
        so_far.config = self.config.with_required_claims([]);
        let Ok(so_far) = so_far.finish() else {
            return wave;
        };
        let totals = so_far
            .all_clusters
            .iter()
            .map(|cluster| cluster.total_reliability);
        let to_beat = totals.fold(0.0, f64::max);
        let margin = f64::from(so_far.config.tiebreak_eps);
        let mut contenders: Vec<_> = so_far
            .all_clusters
            .iter()
            .map(|cluster| (so_far.upper_bound(cluster), cluster))
            .filter(|(most, _)| most + margin >= to_beat)
            .collect();
        contenders.sort_by(|a, b| b.0.total_cmp(&a.0));
        for &member in contenders
            .iter()
            .flat_map(|(_, cluster)| cluster.member_indices())
        {
            if wave.len() < size && self.work.race.states[member] == State::Waiting {
                let label = self.work.scratch.labeller.labels[member];
                self.work.race.mark_asked(member, label as usize);
                wave.push(member);
            }
        }
        wave
    }

    /// Records a trajectory's verdicts, whether or not they were asked for. An absent claim has
    /// [`ABSENT`](crate::ABSENT) in its place. After an error nothing has changed.
    ///
    /// # Errors
    ///
    /// As [`skip`](Self::skip), and if the number of verdicts is wrong or one is outside `[0, 1]`.
    pub fn report(&mut self, trajectory: usize, verdicts: &[Verdict]) -> Result<()> {
        let mean = checked_mean(verdicts, trajectory, &self.config)?;
        let label = self.label_if_open(trajectory)?;
        self.work.settle(trajectory, label, mean);
        self.rows[trajectory] = self.verdicts.len()..self.verdicts.len() + verdicts.len();
        self.verdicts.extend_from_slice(verdicts);
        Ok(())
    }

    /// Records that a trajectory cannot be verified. It stays marked as not verified, and
    /// [borrows a reliability](VoteResult::borrowed_reliabilities).
    ///
    /// # Errors
    ///
    /// If the trajectory is not in the pool, has no answer, or was reported before.
    pub fn skip(&mut self, trajectory: usize) -> Result<()> {
        let label = self.label_if_open(trajectory)?;
        self.work.settle(trajectory, label, None);
        Ok(())
    }

    fn label_if_open(&self, trajectory: usize) -> Result<usize> {
        if let Some(&label) = self.work.scratch.labeller.labels.get(trajectory)
            && label != NO_LABEL
            && matches!(
                self.work.race.states[trajectory],
                State::Waiting | State::Asked
            )
        {
            return Ok(label as usize);
        }
        let fault = "it is not in the pool, has no answer, or was reported before";
        Err(Error::new(ErrorKind::Input, fault).at_trajectory(trajectory))
    }

    /// Whether it needs no further verdict.
    pub fn is_decided(&self) -> bool {
        self.work.race.is_over()
    }

    /// The vote on what has been reported, with totals as bounds. Where those leave the
    /// winner open, the unverified [borrow a reliability](VoteResult::borrowed_reliabilities).
    ///
    /// # Errors
    ///
    /// If no trajectory has an answer, or claims are required and none has passed them.
    pub fn finish(mut self) -> Result<VoteResult<T>> {
        let pool = (&self.outcomes[..], &self.lengths[..]);
        self.work.finish(pool, &self.config)?;
        let seen = Seen::row_by_row(pool, |index| &self.verdicts[self.rows[index].clone()]);
        record_clusters(pool, seen, None, &self.config, &self.work.scratch)
    }
}

/// Runs a [`LazyVote`] to its end. `verify` gets a trajectory's index and appends its verdicts.
///
/// With an extractor and a verifier, use [`LazyScratch::vote_audited`], whose trail names the
/// directions. A closure cannot tell which those are, so here it is up to you. To keep the verdicts already bought when `verify` fails,
/// drive the [`LazyVote`] yourself.
///
/// ```
/// use clr_vote::*;
///
/// // Invented: three plans agree. The first is refuted, and the second makes only one claim.
/// let directions = DirectionPool::new(&[[1.0], [-1.0]])?;
/// let verifier = &mut SigmoidProjectionVerifier::new(&directions);
/// let plan = |first| Trajectory::new("flee", 1).with_claims([first, Claim::new([-3.0])]);
/// let plans = [plan(Claim::new([-9.0])), plan(Claim::absent()), plan(Claim::new([9.0]))];
/// let verify = |index: usize, out: &mut _| verify_trajectory(&plans[index], &mut StoredClaims, verifier, out);
/// let config = ClrConfig::default().with_m(2);
/// let mut result = clr_vote_lazy(&["flee"; 3], &[1; 3], verify, &config, &Equivalence::hashed())?;
/// result.directions = Some(DirectionsId::of(&directions));
/// assert_eq!((result.winner.index, result.verified()), (1, 2));
/// # Ok::<(), clr_vote::Error>(())
/// ```
///
/// # Errors
///
/// Those of `verify`, and of each step of a [`LazyVote`].
pub fn clr_vote_lazy<T: Clone>(
    outcomes: &[T],
    lengths: &[usize],
    mut verify: impl FnMut(usize, &mut Vec<Verdict>) -> Result<()>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
) -> Result<VoteResult<T>> {
    let mut vote = LazyVote::new(outcomes, lengths, config, outcome_eq)?;
    let mut verdicts = Vec::new();
    while let Some((trajectory, _)) = vote.work.race.choose() {
        verdicts.clear();
        verify(trajectory, &mut verdicts).map_err(|error| error.at_trajectory(trajectory))?;
        vote.report(trajectory, &verdicts)?;
    }
    vote.finish()
}
