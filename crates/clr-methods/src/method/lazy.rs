//! The methods that save calls: verifying only until the winner is certain, and drawing only until
//! the lead is safe.

use std::collections::HashMap;

use clr_vote::{ClrConfig, EarlyStop, LazyVote, Lead, Result, Verdict, VerifyUntil};

use super::Method;
use crate::{
    ballot::{Ballot, UNANSWERED},
    parts::judge_lead,
    pool::{Pool, any_claim_count, by_cluster, unless_abstaining},
    vote::{Depth, Vote},
};

/// The two sides of the race where answers have parts.
const LEADER: u32 = 0;
const REST: u32 = 1;

/// A CLR vote on one pool that asks for verdicts only while they can change the answer.
///
/// Where answers have parts, any verdict can, until one answer is sure to have more than half of all
/// reliability. So there the largest cluster races against all others together. If it does not win
/// that race, every sample is verified.
#[derive(Clone, Debug)]
pub struct LazyPool {
    race: LazyVote<u32>,
    config: ClrConfig,
    /// Where answers have parts, they get the verdicts that are reported.
    ballots: Vec<Ballot>,
    has_parts: bool,
    /// Whether each sample has an answer, and was neither asked for nor reported.
    is_waiting: Vec<bool>,
    /// How many samples have an answer and were not reported.
    unreported: usize,
    /// Whether an outright winner is still hoped for.
    is_racing: bool,
}

impl LazyPool {
    /// A vote that has seen none of the verdicts of `pool`, and takes any number of claims.
    pub fn new(pool: &Pool, config: &ClrConfig) -> Result<Self> {
        let ballots = pool.samples();
        let mut outcomes: Vec<u32> = ballots.iter().map(Ballot::outcome).collect();
        let lengths: Vec<usize> = ballots.iter().map(|ballot| ballot.length).collect();
        let mut is_racing = true;
        if pool.has_parts() {
            let mut sizes = HashMap::new();
            outcomes
                .iter()
                .for_each(|&outcome| *sizes.entry(outcome).or_insert(0) += 1);
            let has_most =
                |outcome: &u32| *outcome != UNANSWERED && 2 * sizes[outcome] > pool.answered();
            // A call that cannot be used, or a program whose outputs are poor, may lose with a majority.
            let is_in_doubt = |ballot: &Ballot| {
                ballot.outputs.is_some()
                    || ballot.parts.as_ref().is_some_and(|parts| parts.is_broken)
            };
            is_racing = outcomes.iter().any(has_most)
                && (sizes.len() == 1 || !ballots.iter().any(is_in_doubt));
            for outcome in outcomes
                .iter_mut()
                .filter(|outcome| **outcome != UNANSWERED)
            {
                *outcome = if has_most(outcome) { LEADER } else { REST };
            }
        }
        let race = LazyVote::new(&outcomes, &lengths, &any_claim_count(config), &by_cluster())?;
        Ok(Self {
            // Only the answer is used, so its representative need not be sound.
            race: race.until(VerifyUntil::ClusterIsCertain),
            config: *config,
            ballots: ballots
                .iter()
                .map(|own| own.clone().with_verdicts(None))
                .collect(),
            has_parts: pool.has_parts(),
            is_waiting: ballots
                .iter()
                .map(|ballot| ballot.cluster.is_some())
                .collect(),
            unreported: pool.answered(),
            is_racing,
        })
    }

    /// Up to `most` samples to verify now, each named once. It is empty when the vote is decided or
    /// waits for a report.
    pub fn next_to_verify(&mut self, most: usize) -> Vec<usize> {
        self.ask(most, |race| race.next_to_verify(most))
    }

    /// See [`LazyVote::next_wave`].
    pub fn next_wave(&mut self, size: usize) -> Vec<usize> {
        self.ask(usize::MAX, |race| race.next_wave(size))
    }

    fn ask(
        &mut self,
        most: usize,
        ask_the_race: impl FnOnce(&mut LazyVote<u32>) -> Vec<usize>,
    ) -> Vec<usize> {
        let asked = if self.is_racing {
            ask_the_race(&mut self.race)
        } else {
            (0..self.is_waiting.len())
                .filter(|&index| self.is_waiting[index])
                .take(most)
                .collect()
        };
        asked
            .iter()
            .for_each(|&index| self.is_waiting[index] = false);
        asked
    }

    /// Records a sample's verdicts, whether or not they were asked for. None at all means that its
    /// check failed, and it then borrows a reliability.
    pub fn report(&mut self, sample: usize, verdicts: &[Verdict]) -> Result<()> {
        self.race.report(sample, verdicts)?;
        self.is_waiting[sample] = false;
        self.unreported -= 1;
        if self.has_parts {
            self.ballots[sample].verdicts = Some(verdicts.to_vec());
            if self.is_racing && self.race.is_decided() {
                self.is_racing = self.leader_wins_outright();
            }
        }
        Ok(())
    }

    fn leader_wins_outright(&self) -> bool {
        self.race.clone().finish().is_ok_and(|race| {
            let floor = race.winner.total_reliability * (1.0 - f64::from(self.config.tiebreak_eps));
            *race.outcome() == LEADER
                && race.all_clusters[1..]
                    .iter()
                    .all(|rest| race.upper_bound(rest) < floor)
        })
    }

    /// Whether no further verdict can change the answer.
    pub fn is_decided(&self) -> bool {
        if self.is_racing {
            self.race.is_decided()
        } else {
            self.unreported == 0
        }
    }

    /// The vote on what has been reported; `None` if no sample has an answer.
    pub fn finish(self) -> Result<Option<Vote>> {
        if self.has_parts {
            return Method::Clr.vote(&Pool::new(self.ballots)?, &self.config);
        }
        let tally = unless_abstaining(self.race.finish())?;
        let ballot_at = |place: usize| &self.ballots[place];
        Ok(tally.map(|tally| Vote::decide(tally, ballot_at, |_| None, Depth::Clusters)))
    }
}

/// The lazy vote, with the verdicts that it asks for taken from `pool`.
pub(super) fn replay(pool: &Pool, config: &ClrConfig) -> Result<Option<Vote>> {
    if pool.verified() == 0 {
        return Method::Majority.vote(pool, config);
    }
    let mut vote = LazyPool::new(pool, config)?;
    while let Some(index) = vote.next_to_verify(1).pop() {
        vote.report(
            index,
            pool.samples()[index]
                .verdicts
                .as_deref()
                .unwrap_or_default(),
        )?;
    }
    match vote.finish()? {
        // With nothing verified, members are counted, and their share has no bounds.
        Some(vote) if vote.verified() == 0 => Method::Majority.vote(pool, config),
        vote => Ok(vote),
    }
}

/// The lazy vote on as many of the first samples of `pool` as `rule` would have drawn.
pub fn vote_stopping_early(
    pool: &Pool,
    config: &ClrConfig,
    rule: &EarlyStop,
) -> Result<Option<Vote>> {
    let (ballots, mut drawn) = (pool.samples(), 0);
    let most = ballots.len();
    let rule = &if pool.verified() > 0 {
        rule.weighted()
    } else {
        *rule
    };
    while drawn < most && judge_lead(&ballots[..drawn], rule, 0, most - drawn) != Lead::Safe {
        drawn = rule.pool_after(drawn, most);
    }
    replay(&Pool::new(ballots[..drawn].to_vec())?, config)
}
