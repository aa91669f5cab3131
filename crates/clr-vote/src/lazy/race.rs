//! Bounds on each cluster's total while its members are verified: whether the winner is certain,
//! and where to look next.

use alloc::vec::Vec;

use clr_types::ClrConfig;

use super::{VerifyUntil, tournament::Tournament};
use crate::{decide::tie_floor, labeller::NO_LABEL, unverified::SLACK_OF_SUMS};

// The full vote works in `f32`, where an operation is off by at most u = 2^-24 = 6e-8 of its
// result. A power by squaring is then off by under m u, and by m u more if its base was first
// divided by the leader's. A cluster's sum takes at most ten additions in a row. So a total is off
// by under (2m + 10) u, and two totals can drift apart by twice that.
/// At least 4 u.
const SLACK_PER_EXPONENT: f64 = 2.5e-7;

/// What is expected of a cluster before its first verdict: the favourite is usually sound, a rival
/// may be either.
const LEADER_PRIOR: f64 = 0.75;
const RIVAL_PRIOR: f64 = 0.5;
/// Rivals that are level with each other are counted only so far, since by then each is worth very
/// little.
const MOST_LEVEL_RIVALS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    Waiting,
    Asked,
    Verified,
    /// It cannot be verified, so what it weighs stays unknown.
    Skipped,
}

/// How far one cluster has come.
#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    /// Where its next member is in the queue. That one may have been reported unasked.
    next: usize,
    size: usize,
    pending: usize,
    verified: usize,
    skipped: usize,
    /// Of the members that are verified. It may have underflowed, so it serves only beside whole
    /// numbers.
    sum: f64,
    /// The logarithm of the sum, which never underflows.
    log_sum: f64,
    most_reliable: f64,
}

impl Progress {
    /// The members whose reliability is not known.
    fn open(&self) -> usize {
        self.size - self.verified
    }

    fn waiting(&self) -> usize {
        self.open() - self.pending - self.skipped
    }

    /// The expected reliability of one more member. `prior` counts as one observation.
    fn rate(&self, prior: f64) -> f64 {
        (self.sum + prior) / (self.verified + 1) as f64
    }

    // The keys of the tournaments follow. In each, a count is added last, since subtracting one
    // would lose a tiny sum.

    fn standing(&self) -> Option<(f64, usize)> {
        Some((self.log_sum, self.size))
    }

    fn upper_bound(&self) -> Option<f64> {
        (self.open() > 0).then(|| self.sum + self.open() as f64)
    }

    fn expected(&self) -> Option<f64> {
        Some(self.sum + self.open() as f64 * self.rate(LEADER_PRIOR))
    }

    /// The most that it can total if the verdicts on their way refute it.
    fn ceiling(&self) -> Option<f64> {
        Some(self.sum + (self.waiting() + self.skipped) as f64)
    }

    fn askable_ceiling(&self) -> Option<f64> {
        self.ceiling().filter(|_| self.waiting() > 0)
    }
}

/// `log(exp(a) + exp(b))`.
fn log_of_sum(a: f64, b: f64) -> f64 {
    let larger = a.max(b);
    if larger == f64::NEG_INFINITY {
        return larger;
    }
    larger + libm::log1p(libm::exp(a.min(b) - larger))
}

#[derive(Clone, Debug, Default)]
pub(super) struct Race {
    pub(super) config: ClrConfig,
    pub(super) until: VerifyUntil,
    pub(super) states: Vec<State>,
    /// The trajectories that vote, by cluster and then shortest first.
    queue: Vec<usize>,
    clusters: Vec<Progress>,
    pending: usize,
    by_standing: Tournament<(f64, usize)>,
    by_upper_bound: Tournament<f64>,
    by_expected: Tournament<f64>,
    by_ceiling: Tournament<f64>,
    by_askable_ceiling: Tournament<f64>,
}

impl Race {
    /// Starts on a pool with these `labels`, of which so many are `distinct`.
    pub(super) fn reset(
        &mut self,
        labels: &[u32],
        distinct: usize,
        length_at: impl Fn(usize) -> usize,
        config: &ClrConfig,
    ) {
        self.config = *config;
        self.pending = 0;
        self.states.clear();
        self.states.resize(labels.len(), State::Waiting);
        self.queue.clear();
        self.queue
            .extend((0..labels.len()).filter(|&index| labels[index] != NO_LABEL));
        self.queue
            .sort_unstable_by_key(|&index| (labels[index], length_at(index), index));
        self.clusters.clear();
        self.clusters.resize(
            distinct,
            Progress {
                log_sum: f64::NEG_INFINITY,
                ..Progress::default()
            },
        );
        for (place, &index) in self.queue.iter().enumerate().rev() {
            let cluster = &mut self.clusters[labels[index] as usize];
            cluster.next = place;
            cluster.size += 1;
        }
        let clusters = &self.clusters;
        self.by_standing
            .reset(distinct, |at| clusters[at].standing());
        self.by_upper_bound
            .reset(distinct, |at| clusters[at].upper_bound());
        self.by_expected
            .reset(distinct, |at| clusters[at].expected());
        self.by_ceiling.reset(distinct, |at| clusters[at].ceiling());
        self.by_askable_ceiling
            .reset(distinct, |at| clusters[at].askable_ceiling());
    }

    fn rerank(&mut self, label: usize) {
        let cluster = self.clusters[label];
        self.by_standing.set(label, cluster.standing());
        self.by_upper_bound.set(label, cluster.upper_bound());
        self.by_expected.set(label, cluster.expected());
        self.by_ceiling.set(label, cluster.ceiling());
        self.by_askable_ceiling
            .set(label, cluster.askable_ceiling());
    }

    /// A trajectory to verify now, unless the race is over or verdicts on their way could make it
    /// needless.
    pub(super) fn ask(&mut self) -> Option<usize> {
        let label = match self.certain_leader() {
            None => self.most_useful_cluster()?,
            Some(leader)
                if self.lacks_a_representative(leader) && self.clusters[leader].pending == 0 =>
            {
                leader
            }
            Some(_) => return None,
        };
        let cluster = &mut self.clusters[label];
        while self.states[self.queue[cluster.next]] != State::Waiting {
            cluster.next += 1;
        }
        let member = self.queue[cluster.next];
        self.mark_asked(member, label);
        Some(member)
    }

    /// Records that the verdicts on a waiting `member` of cluster `label` are on their way.
    pub(super) fn mark_asked(&mut self, member: usize, label: usize) {
        self.clusters[label].pending += 1;
        self.pending += 1;
        self.states[member] = State::Asked;
        self.rerank(label);
    }

    /// Records the mean verdict of a trajectory that is waiting or was asked for. `None` is
    /// skipping it.
    pub(super) fn settle(&mut self, trajectory: usize, label: usize, mean: Option<f32>) {
        let cluster = &mut self.clusters[label];
        if self.states[trajectory] == State::Asked {
            cluster.pending -= 1;
            self.pending -= 1;
        }
        let Some(mean) = mean.map(f64::from) else {
            self.states[trajectory] = State::Skipped;
            cluster.skipped += 1;
            return self.rerank(label);
        };
        self.states[trajectory] = State::Verified;
        let m = self.config.m as f64;
        let reliability = libm::pow(mean, m);
        cluster.sum += reliability;
        cluster.log_sum = log_of_sum(cluster.log_sum, m * libm::log(mean));
        cluster.most_reliable = cluster.most_reliable.max(reliability);
        cluster.verified += 1;
        self.rerank(label);
    }

    pub(super) fn is_over(&self) -> bool {
        let is_exhausted = self.pending == 0 && self.by_askable_ceiling.best().is_none();
        is_exhausted
            || self
                .certain_leader()
                .is_some_and(|leader| !self.lacks_a_representative(leader))
    }

    fn lacks_a_representative(&self, leader: usize) -> bool {
        let lead = &self.clusters[leader];
        let is_sound = lead.most_reliable > self.config.tau_reliable.into();
        self.until == VerifyUntil::RepresentativeIsSound && !is_sound && lead.open() > lead.skipped
    }

    fn slack(&self) -> f64 {
        SLACK_OF_SUMS + SLACK_PER_EXPONENT * self.config.m as f64
    }

    /// Totals below this cannot tie with `total`, even after the full vote's rounding.
    fn floor(&self, total: f64) -> f64 {
        tie_floor(total, self.config.tiebreak_eps, 1.0) - self.slack() * total
    }

    /// The logarithm of the [`floor`](Self::floor) of `lead`. Below 1 that is a fixed share of the
    /// total.
    fn log_floor(&self, lead: &Progress) -> f64 {
        let log = |value: f64| libm::log(value.max(0.0));
        if lead.sum > 1.0 {
            log(self.floor(lead.sum))
        } else {
            lead.log_sum + log(self.floor(1.0))
        }
    }

    /// The cluster that is ahead, once no further verdict can change the winner. If it has no
    /// member left to verify, the winner may be one that ties with it, which has none either.
    fn certain_leader(&self) -> Option<usize> {
        let (leader, _) = self.by_standing.best()?;
        let lead = &self.clusters[leader];
        if self
            .by_upper_bound
            .best_except(leader)
            .is_some_and(|(_, most)| most >= self.floor(lead.sum))
        {
            return None;
        }
        let is_certain = match self.by_standing.best_except(leader) {
            None => true,
            Some(_) if lead.open() == 0 => true,
            // A rival of sure zeros loses to any reliability at all, and else to more members.
            Some((_, (f64::NEG_INFINITY, size))) => {
                lead.log_sum > f64::NEG_INFINITY || size < lead.size
            }
            Some((_, (log_sum, _))) => log_sum < self.log_floor(lead),
        };
        is_certain.then_some(leader)
    }

    /// A verdict on the likely winner raises its floor against every rival by about its rate. A
    /// verdict on a rival lowers that one's ceiling by about one less its rate. This takes
    /// whichever closes the gaps faster.
    fn most_useful_cluster(&self) -> Option<usize> {
        let (leader, _) = self.by_expected.best()?;
        let lead = &self.clusters[leader];
        // Verdicts on their way are assumed to come out as well as they could.
        let floor = self.floor(lead.sum + lead.pending as f64);
        let is_a_threat = |&(_, ceiling): &(usize, f64)| ceiling >= floor;
        let can_ask_leader = lead.waiting() > 0;
        let any_pending = self.pending > 0;
        match self
            .by_askable_ceiling
            .best_except(leader)
            .filter(is_a_threat)
        {
            Some((rival, _)) if !can_ask_leader => Some(rival),
            Some((rival, highest)) => {
                let is_level = |ceiling: f64| ceiling >= floor && ceiling > highest - 1.0;
                let leader_is_level = lead.ceiling().is_some_and(is_level);
                let level_rivals = self.by_ceiling.count(&is_level, MOST_LEVEL_RIVALS + 1)
                    - usize::from(leader_is_level);
                let rival_gain =
                    (1.0 - self.clusters[rival].rate(RIVAL_PRIOR)) / level_rivals.max(1) as f64;
                Some(if lead.rate(LEADER_PRIOR) >= rival_gain {
                    leader
                } else {
                    rival
                })
            }
            None if any_pending
                && self
                    .by_ceiling
                    .best_except(leader)
                    .filter(is_a_threat)
                    .is_none() =>
            {
                None
            }
            None if can_ask_leader => Some(leader),
            None if any_pending => None,
            None => self.by_askable_ceiling.best().map(|(label, _)| label),
        }
    }
}
