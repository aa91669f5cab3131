//! Bounds on each cluster's total while its members are verified: whether the winner is certain,
//! and where to look next.

use alloc::vec::Vec;
use core::cmp::Reverse;

use clr_types::ClrConfig;

use super::{
    progress::{LEAST_PLAIN_SUM, Progress},
    tournament::{OUT, Tournament},
};
use crate::{decide::tie_floor, unverified::SLACK_OF_SUMS};

// The full vote works in `f32`, where an operation is off by at most u = 2^-24 = 6e-8 of its
// result. A power by squaring is then off by under m u, and by m u more if its base was first
// divided by the leader's. A cluster's sum takes at most ten additions in a row. So a total is off
// by under (2m + 10) u, and two totals can drift apart by twice that.
/// At least 4 u.
const SLACK_PER_EXPONENT: f64 = 2.5e-7;

/// Clusters that are level with each other are counted only so far, since by then each is worth very
/// little.
const MOST_LEVEL: usize = 65;

// The contests among the rivals of the favourite.
const BY_EXPECTED: usize = 0;
const BY_CEILING: usize = 1;
/// The same, among those with a member that is waiting.
const BY_ASKABLE_CEILING: usize = 2;
/// Among those with a member that is open.
const BY_UPPER_BOUND: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    Waiting,
    Asked,
    Verified,
    /// It cannot be verified, so what it weighs stays unknown.
    Skipped,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Race {
    pub(super) until: VerifyUntil,
    pub(super) states: Vec<State>,
    exponent: usize,
    eps: f32,
    slack: f64,
    tau_reliable: f64,
    requires_claims: bool,
    /// The trajectories that vote, by cluster and then shortest first. Each has its length in the
    /// upper half and its index in the lower, so that sorting compares plain integers.
    queue: Vec<u64>,
    clusters: Vec<Progress>,
    pending: usize,
    /// The cluster with the largest expected total. Only it can be certain to win, or tie for that.
    favourite: usize,
    /// All the others.
    rivals: Tournament<4>,
    /// The strongest and then the largest of the clusters that have no open member.
    best_closed: Option<usize>,
}

#[inline(always)]
fn keys(cluster: &Progress) -> [f64; 4] {
    let (expected, ceiling) = (cluster.expected(), cluster.ceiling());
    if cluster.waiting() > 0 {
        return [expected, ceiling, ceiling, cluster.upper_bound()];
    }
    let upper_bound = if cluster.open() > 0 {
        cluster.upper_bound()
    } else {
        OUT
    };
    [expected, ceiling, OUT, upper_bound]
}

impl Race {
    /// Starts on a pool with these `labels`, of which so many are `distinct`.
    #[inline]
    pub(super) fn reset(
        &mut self,
        labels: &[u32],
        distinct: usize,
        length_at: impl Fn(usize) -> usize,
        config: &ClrConfig,
    ) {
        self.exponent = config.exponent();
        self.eps = config.tiebreak_eps;
        self.slack = SLACK_OF_SUMS + SLACK_PER_EXPONENT * f64::from(self.exponent as u32);
        self.tau_reliable = config.tau_reliable.into();
        self.requires_claims = config.requires_claims();
        self.pending = 0;
        self.states.clear();
        self.states.resize(labels.len(), State::Waiting);
        self.clusters.clear();
        self.clusters.resize(distinct, Progress::NEW);
        for &label in labels {
            // Those that are left out have no cluster.
            if let Some(cluster) = self.clusters.get_mut(label as usize) {
                cluster.size += 1;
            }
        }
        let mut end = 0;
        for cluster in &mut self.clusters {
            end += cluster.size;
            cluster.next = end;
        }
        self.queue.resize(end as usize, 0);
        for (index, &label) in labels.iter().enumerate() {
            if let Some(cluster) = self.clusters.get_mut(label as usize) {
                cluster.next -= 1;
                let length = length_at(index).min(u32::MAX as usize);
                self.queue[cluster.next as usize] = (length as u64) << u32::BITS | index as u64;
            }
        }
        for cluster in &self.clusters {
            self.queue[cluster.next as usize..][..cluster.size as usize].sort_unstable();
        }
        // Before any verdict, the first of the largest is expected to win.
        let largest = (0..distinct).min_by_key(|&label| Reverse(self.clusters[label].size));
        self.favourite = largest.unwrap_or(0);
        self.best_closed = None;
        self.rivals.reset(self.clusters.iter().map(keys));
        self.rivals.set(self.favourite, [OUT; 4]);
    }

    #[inline(always)]
    fn rerank(&mut self, label: usize) {
        if label != self.favourite {
            self.rivals.set(label, keys(&self.clusters[label]));
        }
        let expected = self.clusters[self.favourite].expected();
        if self.rivals.best_key(BY_EXPECTED) >= expected {
            self.challenge_the_favourite(expected);
        }
    }

    #[inline(never)]
    fn challenge_the_favourite(&mut self, expected: f64) {
        let (rival, former) = (self.rivals.winner(BY_EXPECTED), self.favourite);
        if self.rivals.best_key(BY_EXPECTED) > expected || rival < former {
            self.favourite = rival;
            self.rivals.set(rival, [OUT; 4]);
            self.rivals.set(former, keys(&self.clusters[former]));
        }
    }

    /// A trajectory to verify now, with its cluster, unless the race is over or verdicts on their way
    /// could make it needless. It is named again until it is marked or settled.
    #[inline(always)]
    pub(super) fn choose(&mut self) -> Option<(usize, usize)> {
        let label = self.most_useful_cluster()?;
        let cluster = &mut self.clusters[label];
        loop {
            let member = self.queue[cluster.next as usize] as u32 as usize;
            if self.states[member] == State::Waiting {
                return Some((member, label));
            }
            cluster.next += 1;
        }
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
    #[inline(always)]
    pub(super) fn settle(&mut self, member: usize, label: usize, mean: Option<f32>) {
        let (cluster, state) = (&mut self.clusters[label], &mut self.states[member]);
        if *state == State::Asked {
            cluster.pending -= 1;
            self.pending -= 1;
        }
        // Moving on here spares `choose` a turn of its loop.
        let is_next = self.queue[cluster.next as usize] as u32 as usize == member;
        cluster.next += u32::from(is_next && cluster.waiting() > 1);
        match mean {
            Some(mean) => {
                *state = State::Verified;
                cluster.add(mean.into(), self.exponent);
                if cluster.open() == 0 {
                    self.close(label);
                }
            }
            None => {
                *state = State::Skipped;
                cluster.skipped += 1;
            }
        }
        self.rerank(label);
    }

    #[inline]
    fn close(&mut self, label: usize) {
        let standing = |label: usize| self.clusters[label].standing();
        if self
            .best_closed
            .is_none_or(|best| standing(label) > standing(best))
        {
            self.best_closed = Some(label);
        }
    }

    pub(super) fn is_over(&self) -> bool {
        let can_ask_favourite =
            (self.clusters.get(self.favourite)).is_some_and(|own| own.waiting() > 0);
        let can_ask = can_ask_favourite || self.rivals.best_key(BY_ASKABLE_CEILING) > OUT;
        let is_exhausted = self.pending == 0 && !can_ask;
        is_exhausted || (self.is_certain() && !self.lacks_a_representative())
    }

    fn lacks_a_representative(&self) -> bool {
        let lead = &self.clusters[self.favourite];
        let is_unsound = self.until == VerifyUntil::RepresentativeIsSound
            && lead.most_reliable <= self.tau_reliable;
        let may_be_ruled_out = self.requires_claims && lead.is_zero();
        (is_unsound || may_be_ruled_out) && lead.open() > lead.skipped
    }

    /// Totals below this cannot tie with `total`, even after the full vote's rounding.
    #[inline(always)]
    fn floor(&self, total: f64) -> f64 {
        tie_floor(total, self.eps, 1.0) - self.slack * total
    }

    /// Whether no further verdict can keep the favourite from winning. If it has no member left to
    /// verify, the winner may be one that ties with it, which has none either.
    #[inline]
    pub(super) fn is_certain(&self) -> bool {
        let Some(lead) = self.clusters.get(self.favourite) else {
            return false;
        };
        if self.rivals.best_key(BY_UPPER_BOUND) >= self.floor(lead.sum) {
            return false;
        }
        match self.best_closed.map(|label| &self.clusters[label]) {
            None => true,
            Some(_) if lead.open() == 0 => true,
            // A rival of sure zeros loses to any reliability at all, and else to more members.
            Some(rival) if rival.is_zero() => !lead.is_zero() || rival.size < lead.size,
            Some(rival) if lead.sum.max(rival.sum) >= LEAST_PLAIN_SUM => {
                rival.sum < self.floor(lead.sum)
            }
            // Below 1 the floor is a fixed share of the total.
            Some(rival) => rival.log_sum < lead.log_sum + libm::log(self.floor(1.0).max(0.0)),
        }
    }

    /// A verdict on the likely winner raises its floor against every rival by about its rate. A
    /// verdict on a rival lowers that one's ceiling by about one less its rate. This takes
    /// whichever closes the gaps faster.
    #[inline(always)]
    fn most_useful_cluster(&self) -> Option<usize> {
        let lead = self.clusters.get(self.favourite)?;
        // Verdicts on their way are assumed to come out as well as they could.
        let floor = self.floor(lead.sum + f64::from(lead.pending));
        let highest = self.rivals.best_key(BY_ASKABLE_CEILING);
        let can_ask_favourite = lead.waiting() > 0;
        // While a rival can reach the floor, no winner is certain.
        if highest >= floor {
            let rival = self.rivals.winner(BY_ASKABLE_CEILING);
            if can_ask_favourite && self.favourite_gains_more(rival, highest, floor) {
                // As a branch, so that the CPU starts on the next check before this is known.
                core::hint::black_box(());
                return Some(self.favourite);
            }
            return Some(rival);
        }
        if self.is_certain() {
            return (lead.pending == 0 && self.lacks_a_representative()).then_some(self.favourite);
        }
        if self.pending > 0 {
            let is_threatened = self.rivals.best_key(BY_CEILING) >= floor;
            return (is_threatened && can_ask_favourite).then_some(self.favourite);
        }
        if can_ask_favourite {
            return Some(self.favourite);
        }
        (highest > OUT).then(|| self.rivals.winner(BY_ASKABLE_CEILING))
    }

    /// A verdict on the `rival` with the `highest` ceiling is worth less if others are level with it.
    #[inline(always)]
    fn favourite_gains_more(&self, rival: usize, highest: f64, floor: f64) -> bool {
        let lead = &self.clusters[self.favourite];
        let gain = self.clusters[rival].gain_as_a_rival;
        let outweighs =
            |level_rivals: usize| lead.rate >= gain / f64::from(level_rivals.max(1) as u32);
        let level_rivals = || {
            let is_level = |ceiling: f64| (ceiling >= floor) & (ceiling > highest - 1.0);
            let most = MOST_LEVEL - usize::from(is_level(lead.ceiling()));
            self.rivals.count(BY_CEILING, is_level, most)
        };
        // Counting is slow, and seldom decides.
        outweighs(MOST_LEVEL.min(self.clusters.len() - 1))
            && (lead.rate >= gain || outweighs(level_rivals()))
    }
}

/// When a lazy vote stops verifying.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum VerifyUntil {
    /// As soon as the winning cluster is certain. Its representative may not have been verified, or
    /// may have been refuted while sound members were never looked at. Use this where only the
    /// outcome is used, as a final answer is. If claims are required, it has still passed those.
    ClusterIsCertain,
    /// When that cluster also has a member whose reliability is above [`ClrConfig::tau_reliable`],
    /// or none is left to verify. The representative is then safe to act on, as far as any member
    /// is.
    #[default]
    RepresentativeIsSound,
}
