//! Verifies only until the winning cluster is certain.

use alloc::{vec, vec::Vec};

use clr_kernels::mean;
use clr_types::{ClrConfig, Error, ErrorKind, Result, Verdict};

use crate::{
    ClrScratch, Equivalence, VoteResult, batch::check_lengths, decide::tie_floor,
    equivalence::NO_LABEL, verdicts,
};

/// A vote that asks for verdicts only while they can change the winning cluster. It does no I/O.
///
/// A reliability lies in `[0, 1]`, so each cluster's total is bounded before all its members are
/// verified. The vote always names the cluster that verifying everything would. Its representative
/// is chosen among the members that were verified, so it can differ from the full vote's. Choosing
/// each trajectory takes time linear in the number of clusters.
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
    config: ClrConfig,
    scratch: ClrScratch,
    verdicts: Vec<Option<Vec<Verdict>>>,
    states: Vec<State>,
    clusters: Vec<Progress>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Waiting,
    Asked,
    Settled,
}

#[derive(Clone, Debug, Default)]
struct Progress {
    /// Members in the order to ask for them, the shortest last. Some may have been reported
    /// unasked.
    queue: Vec<usize>,
    size: usize,
    pending: usize,
    verified: usize,
    sum: f64,
}

impl Progress {
    fn open(&self) -> f64 {
        (self.size - self.verified) as f64
    }

    fn waiting(&self) -> usize {
        self.size - self.verified - self.pending
    }

    /// The expected reliability of one more member. `prior` counts as one observation.
    fn rate(&self, prior: f64) -> f64 {
        (self.sum + prior) / (self.verified + 1) as f64
    }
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
        let mut scratch = ClrScratch::new(len, 0);
        scratch.begin(len, config)?;
        scratch
            .labeller
            .label(len, |index| &outcomes[index], outcome_eq);
        let mut clusters = vec![Progress::default(); scratch.labeller.firsts.len()];
        for (index, &label) in scratch
            .labeller
            .labels
            .iter()
            .enumerate()
            .filter(|&(_, &label)| label != NO_LABEL)
        {
            clusters[label as usize].queue.push(index);
        }
        for cluster in &mut clusters {
            cluster.size = cluster.queue.len();
            cluster
                .queue
                .sort_by_key(|&member| core::cmp::Reverse((lengths[member], member)));
        }
        let outcomes = outcomes.to_vec();
        let lengths = lengths.to_vec();
        Ok(Self {
            outcomes,
            lengths,
            config: *config,
            scratch,
            verdicts: vec![None; len],
            states: vec![State::Waiting; len],
            clusters,
        })
    }

    /// Up to `most` trajectories to verify now, each named once.
    ///
    /// It holds back those that verdicts still to come could make needless, so it is empty either
    /// when the vote [is decided](Self::is_decided) or when it is waiting for a
    /// [`report`](Self::report).
    pub fn next_to_verify(&mut self, most: usize) -> Vec<usize> {
        let mut chosen = Vec::new();
        while chosen.len() < most
            && !self.is_decided()
            && let Some(cluster) = self.most_useful_cluster()
            && let Some(member) = self.clusters[cluster].queue.pop()
        {
            if self.states[member] == State::Waiting {
                self.clusters[cluster].pending += 1;
                self.states[member] = State::Asked;
                chosen.push(member);
            }
        }
        chosen
    }

    /// Records a trajectory's verdicts, whether or not they were asked for. After an error nothing
    /// has changed.
    pub fn report(&mut self, trajectory: usize, verdicts: &[Verdict]) -> Result<()> {
        verdicts::check_row(verdicts, trajectory)?;
        verdicts::check_claim_count(verdicts.len(), trajectory, &self.config)?;
        self.settle(
            trajectory,
            mean(verdicts, verdicts::threshold(&self.config)),
        )?;
        self.verdicts[trajectory] = Some(verdicts.to_vec());
        Ok(())
    }

    /// Records that a trajectory cannot be verified. It adds nothing to its cluster, and stays
    /// marked as not verified.
    pub fn skip(&mut self, trajectory: usize) -> Result<()> {
        self.settle(trajectory, 0.0)
    }

    fn settle(&mut self, trajectory: usize, mean: f32) -> Result<()> {
        let label = self
            .scratch
            .labeller
            .labels
            .get(trajectory)
            .copied()
            .unwrap_or(NO_LABEL);
        if label == NO_LABEL || self.states[trajectory] == State::Settled {
            let fault = "it is not in the pool, has no answer, or was reported before";
            return Err(Error::new(ErrorKind::Input, fault).at_trajectory(trajectory));
        }
        let cluster = &mut self.clusters[label as usize];
        if core::mem::replace(&mut self.states[trajectory], State::Settled) == State::Asked {
            cluster.pending -= 1;
        }
        // Only a mean of zero may count as zero, however large `m` is.
        let least = if mean > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
        cluster.sum += libm::pow(mean.into(), self.config.m as f64).max(least);
        cluster.verified += 1;
        self.scratch.means[trajectory] = mean;
        Ok(())
    }

    /// Whether no further verdict can change the winning cluster.
    pub fn is_decided(&self) -> bool {
        let Some(leader) = self.argmax(|cluster| Some((cluster.sum, cluster.size as f64))) else {
            return true;
        };
        let lead = &self.clusters[leader];
        let floor = self.floor(lead.sum);
        // The brackets in `sum + open` matter: subtracting counts afterwards would lose a tiny sum.
        let out_of_reach = |rival: &Progress| rival.sum + rival.open() < floor;
        // A rival of sure zeros loses to any reliability at all, and else to more members.
        let hopeless = |rival: &Progress| {
            rival.sum + rival.open() == 0.0 && (lead.sum > 0.0 || rival.size < lead.size)
        };
        let settled = |rival: &Progress| rival.open() == 0.0 && lead.open() == 0.0;
        self.rivals(leader)
            .all(|rival| out_of_reach(rival) || hopeless(rival) || settled(rival))
    }

    /// The vote on what has been reported, with totals as bounds. Before it is decided, that is
    /// only a best guess.
    pub fn finish(mut self) -> Result<VoteResult<T>> {
        self.scratch.weigh(self.config.m)?;
        let winner = self
            .scratch
            .decide_by_labels(&self.config, |index| self.lengths[index])?;
        let outcome_at = |index: usize| self.outcomes[index].clone();
        Ok(VoteResult::new(
            winner,
            &self.config,
            &self.scratch,
            outcome_at,
            self.lengths,
            self.verdicts,
        ))
    }

    /// Totals below this cannot tie with `total`, allowing for the full vote's rounding in `f32`.
    fn floor(&self, total: f64) -> f64 {
        let rounding = 2e-6 + 2.5e-7 * self.config.m as f64;
        tie_floor(total, self.config.tiebreak_eps, 1.0) - rounding * total
    }

    fn rivals(&self, leader: usize) -> impl Iterator<Item = &Progress> {
        self.clusters[..leader]
            .iter()
            .chain(&self.clusters[leader + 1..])
    }

    /// The first cluster with the largest key.
    fn argmax<K: PartialOrd>(&self, key: impl Fn(&Progress) -> Option<K>) -> Option<usize> {
        let keyed = self
            .clusters
            .iter()
            .enumerate()
            .filter_map(|(index, cluster)| Some((index, key(cluster)?)));
        keyed
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .map(|(index, _)| index)
    }

    /// A verdict on the likely winner raises its floor against every rival by about its rate. A
    /// verdict on a rival lowers that one's ceiling by about one less its rate. This takes
    /// whichever closes the gaps faster.
    fn most_useful_cluster(&self) -> Option<usize> {
        let leader =
            self.argmax(|cluster| Some(cluster.sum + cluster.open() * cluster.rate(LEADER_PRIOR)))?;
        let lead = &self.clusters[leader];
        // Verdicts on their way are assumed to come out as well as they could.
        let floor = self.floor(lead.sum + lead.pending as f64);
        let ceiling = |rival: &Progress| rival.sum + rival.waiting() as f64;
        let threat = |rival: &Progress| !core::ptr::eq(rival, lead) && ceiling(rival) >= floor;
        let rival =
            self.argmax(|rival| (threat(rival) && rival.waiting() > 0).then(|| ceiling(rival)));
        let any_pending = self.clusters.iter().any(|cluster| cluster.pending > 0);
        match rival {
            Some(rival) if lead.waiting() == 0 => Some(rival),
            Some(rival) => {
                let highest = ceiling(&self.clusters[rival]);
                let level = self
                    .rivals(leader)
                    .filter(|other| threat(other) && ceiling(other) > highest - 1.0)
                    .count();
                let rival_gain =
                    (1.0 - self.clusters[rival].rate(RIVAL_PRIOR)) / level.max(1) as f64;
                Some(if lead.rate(LEADER_PRIOR) >= rival_gain {
                    leader
                } else {
                    rival
                })
            }
            None if any_pending && !self.rivals(leader).any(threat) => None,
            None if lead.waiting() > 0 => Some(leader),
            None if any_pending => None,
            None => self.argmax(|cluster| (cluster.waiting() > 0).then(|| ceiling(cluster))),
        }
    }
}

/// What is expected of a cluster before its first verdict: the favourite is usually sound, a rival
/// may be either.
const LEADER_PRIOR: f64 = 0.75;
const RIVAL_PRIOR: f64 = 0.5;

/// Runs a [`LazyVote`] to its end. `verify` gets a trajectory's index and appends its verdicts.
///
/// To keep the verdicts already bought when `verify` fails, drive the [`LazyVote`] yourself.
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
