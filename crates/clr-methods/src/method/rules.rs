//! Carries out a fixed rule: which signal, which summary of it, and sum or best.

use std::{cmp::Reverse, collections::HashMap};

use clr_record::log_probs;
use clr_vote::{
    Batch, ClrConfig, ClrScratch, Result, Verdict, VerdictMode, VoteResult, Winner, clr_vote_flat,
    clr_vote_flat_audited,
};
use smallvec::SmallVec;

use crate::{
    ballot::{Ballot, UNANSWERED},
    numbers::mean,
    pool::{Pool, any_claim_count, by_cluster, unless_abstaining},
    ties::goes_by_length,
    vote::{Depth, Vote, speaker},
};

/// Below `e` to this power, a product is near enough to the end of `f32` (`e^-87`) for its rivals
/// to underflow.
const SMALLEST_LOG_PRODUCT: f64 = -40.0;
/// Smaller products go into the vote as this root of themselves, with this exponent.
const PRODUCT_ROOT: usize = 1024;

/// What a rule knows of a sample.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Signal {
    /// Only that it is there, so members are counted.
    Nothing,
    Verdicts,
    BinaryVerdicts,
    /// What its log-probs say, or in a pool without any its verdicts.
    Confidence,
}

/// How a sample's verdicts become one score.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Summary {
    /// `(mean verdict)^m`, which the vote works out itself.
    PowerOfMean,
    Mean,
    Lowest,
    Last,
    Product,
}

/// How its members' scores become a cluster's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pooling {
    Sum,
    Best,
    /// Each sample weighs its chance of being the best in a resample.
    Bests,
    /// The sum over so many tenths of the samples, the highest first.
    TopTenths(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub(crate) signal: Signal,
    pub(crate) summary: Summary,
    pub(crate) pooling: Pooling,
}

impl Rule {
    pub(crate) const COUNTING: Self = Self {
        signal: Signal::Nothing,
        summary: Summary::PowerOfMean,
        pooling: Pooling::Sum,
    };
}

pub(crate) fn log_product(verdicts: &[Verdict]) -> f64 {
    verdicts
        .iter()
        .map(|&verdict| libm::log(verdict.into()))
        .sum()
}

/// A score for each sample that has the signal, and the exponent with which the vote gives the
/// summary back.
struct Scores {
    values: Vec<Option<Verdict>>,
    exponent: usize,
}

impl Summary {
    /// `None` where the vote takes the verdicts as they are.
    fn scores(self, pool: &Pool) -> Option<Scores> {
        let rows = pool.samples().iter().map(Ballot::counted_verdicts);
        let plain = |score: fn(&[Verdict]) -> Option<Verdict>| Scores {
            values: rows.clone().map(|row| score(row?)).collect(),
            exponent: 1,
        };
        match self {
            Self::PowerOfMean => None,
            Self::Mean => Some(plain(|row| {
                Some(mean(row.iter().map(|&verdict| verdict.into())) as Verdict)
            })),
            Self::Lowest => Some(plain(|row| row.iter().copied().reduce(f32::min))),
            Self::Last => Some(plain(|row| row.last().copied())),
            Self::Product => {
                let logs: Vec<Option<f64>> = rows.map(|row| row.map(log_product)).collect();
                let exponent = if logs.iter().flatten().any(|&log| log > SMALLEST_LOG_PRODUCT) {
                    1
                } else {
                    PRODUCT_ROOT
                };
                let roots = logs
                    .iter()
                    .map(|log| log.map(|log| libm::exp(log / exponent as f64) as f32));
                Some(Scores {
                    values: roots.collect(),
                    exponent,
                })
            }
        }
    }
}

/// What the DeepConf methods go by in a pool. It displays as reports say it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Confidence {
    /// DeepConf's own measure: minus the mean of each token's top log-probs.
    #[strum(serialize = "top log-probs")]
    TopLogProbs,
    /// It stands in where there are none.
    #[strum(serialize = "the log-probs of the sampled tokens")]
    SampledLogProbs,
    /// They stand in where there are no log-probs at all.
    #[strum(serialize = "verdicts")]
    Verdicts,
}

impl Confidence {
    /// The best that `pool` has.
    pub fn of(pool: &Pool) -> Self {
        let has = |name| {
            pool.samples()
                .iter()
                .any(|ballot| ballot.signals.get(name).is_some())
        };
        if pool.samples().iter().all(|own| own.signals.is_empty()) {
            Self::Verdicts
        } else if has(log_probs::CERTAINTY) {
            Self::TopLogProbs
        } else if has(log_probs::LOWEST_WINDOW) {
            Self::SampledLogProbs
        } else {
            Self::Verdicts
        }
    }

    /// What a report says where it stands in for DeepConf's own measure.
    pub fn caveat(self) -> Option<String> {
        (self != Self::TopLogProbs)
            .then(|| format!("there are no top log-probs, so in DeepConf {self} stand in for them"))
    }
}

/// `None` in a pool without log-probs.
fn confidences(pool: &Pool) -> Option<Scores> {
    let signal = |ballot: &Ballot, name| Some(ballot.signals.get(name)?.values()[0]);
    let certainty = |ballot: &Ballot| {
        signal(ballot, log_probs::LOWEST_CERTAINTY).or(signal(ballot, log_probs::CERTAINTY))
    };
    // Only their ratios count, and a verdict is at most 1.
    let highest = pool
        .samples()
        .iter()
        .filter_map(certainty)
        .fold(f64::MIN_POSITIVE, f64::max);
    let source = Some(Confidence::of(pool)).filter(|&source| source != Confidence::Verdicts)?;
    let of = |ballot: &Ballot| match source {
        Confidence::TopLogProbs => Some((certainty(ballot)?.max(0.0) / highest) as Verdict),
        _ => Some(libm::exp(signal(ballot, log_probs::LOWEST_WINDOW)?.min(0.0)) as Verdict),
    };
    Some(Scores {
        values: pool.samples().iter().map(of).collect(),
        exponent: 1,
    })
}

/// A subset of a pool, laid out as the vote takes it.
struct Rows {
    outcomes: Vec<u32>,
    lengths: Vec<usize>,
    verdicts: Vec<Verdict>,
    /// Where each sample's verdicts end.
    ends: Vec<usize>,
    /// Whether each has what the rule goes by.
    verified: Vec<bool>,
}

impl Rows {
    /// With room for all of `pool`.
    fn for_pool(pool: &Pool) -> Self {
        let samples = pool.samples().len();
        let rows = pool.samples().iter().filter_map(Ballot::counted_verdicts);
        Self {
            outcomes: Vec::with_capacity(samples),
            lengths: Vec::with_capacity(samples),
            verdicts: Vec::with_capacity(rows.map(<[_]>::len).sum()),
            ends: Vec::with_capacity(samples),
            verified: Vec::with_capacity(samples),
        }
    }

    fn batch(&self) -> Batch<'_, u32> {
        Batch::new(&self.outcomes, &self.lengths).with_ragged_verdicts(&self.verdicts, &self.ends)
    }

    fn is_partly_verified(&self) -> bool {
        let has_some = |verified: bool| {
            let mut samples = self.outcomes.iter().zip(&self.verified);
            samples.any(|(&outcome, &own)| outcome != UNANSWERED && own == verified)
        };
        has_some(false) && has_some(true)
    }

    fn audit(
        &self,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<Option<VoteResult<u32>>> {
        let batch = self.batch().with_verified(&self.verified);
        unless_abstaining(clr_vote_flat_audited(batch, config, &by_cluster(), scratch))
    }

    /// Gives each sample without a score the one that it would borrow in a vote by sums.
    fn borrow_scores(&mut self, config: &ClrConfig, scratch: &mut ClrScratch) -> Result<()> {
        let vote = self.audit(config, scratch)?;
        let borrowed = vote.iter().flat_map(VoteResult::borrowed_reliabilities);
        for (score, borrowed) in self.verdicts.iter_mut().zip(borrowed) {
            if let Some(reliability) = borrowed {
                *score = libm::pow(reliability, 1.0 / config.exponent() as f64) as Verdict;
            }
        }
        Ok(())
    }

    /// The scores and places of the samples that have an answer, from the lowest score up.
    fn ranked(&self) -> Vec<(Verdict, usize)> {
        let answered = (0..self.outcomes.len()).filter(|&place| self.outcomes[place] != UNANSWERED);
        let mut ranked: Vec<_> = answered
            .map(|place| (self.verdicts[place], place))
            .collect();
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        ranked
    }

    /// Of `n` samples, rank `r` weighs `(r/n)^m - ((r-1)/n)^m`. Equal scores share their ranks'
    /// weights.
    fn weigh_by_rank(&mut self) {
        let ranked = self.ranked();
        let resample = ranked.len().isqrt() as f64;
        let best_is_among =
            |lowest: usize| libm::pow(lowest as f64 / ranked.len() as f64, resample);
        let mut below = 0;
        let mut chance_below = 0.0;
        for equal in ranked.chunk_by(|a, b| a.0 == b.0) {
            below += equal.len();
            let chance = best_is_among(below);
            for &(_, place) in equal {
                self.verdicts[place] = ((chance - chance_below) / equal.len() as f64) as Verdict;
            }
            chance_below = chance;
        }
    }

    /// Zeroes all scores below those of the highest `tenths`.
    fn keep_top(&mut self, tenths: usize) {
        let ranked = self.ranked();
        let Some(&(least, _)) = ranked.get(ranked.len() - (ranked.len() * tenths).div_ceil(10))
        else {
            return;
        };
        for score in self.verdicts.iter_mut().filter(|score| **score < least) {
            *score = 0.0;
        }
    }

    /// Zeroes all scores but the best in each cluster. Of equal ones a sample's own is best, then
    /// the shorter, and then the earlier.
    fn keep_best(&mut self) {
        let mut holders = HashMap::new();
        for (place, outcome) in self.outcomes.iter().enumerate() {
            let holder = holders.entry(outcome).or_insert(place);
            let merit = |place: usize| {
                (
                    self.verdicts[place],
                    self.verified[place],
                    Reverse(self.lengths[place]),
                )
            };
            if merit(place) > merit(*holder) {
                self.verdicts[*holder] = 0.0;
                *holder = place;
            } else if *holder != place {
                self.verdicts[place] = 0.0;
            }
        }
    }
}

/// Votes by one fixed rule on any subsets of one pool.
pub struct Picker<'a> {
    rule: Rule,
    pool: &'a Pool,
    config: ClrConfig,
    scores: Option<Vec<Option<Verdict>>>,
    rows: Rows,
    scratch: ClrScratch,
    /// The places in the pool of the samples in `rows`.
    subset: Vec<usize>,
    depth: Depth,
    /// Whether the core breaks every tie in this pool as [`Vote::decide`] does.
    ties_go_by_length: bool,
    was_tied: bool,
}

impl<'a> Picker<'a> {
    /// That of the majority vote.
    pub fn counting(pool: &'a Pool, config: &ClrConfig) -> Self {
        Self::new(Rule::COUNTING, pool, config)
    }

    pub(crate) fn new(rule: Rule, pool: &'a Pool, config: &ClrConfig) -> Self {
        let mut config = any_claim_count(config);
        if rule.signal == Signal::BinaryVerdicts {
            config.verdict_mode = VerdictMode::Binary;
        }
        let from_log_probs = (rule.signal == Signal::Confidence)
            .then(|| confidences(pool))
            .flatten();
        let scores = from_log_probs.or_else(|| rule.summary.scores(pool));
        if let Some(scores) = &scores {
            config.m = scores.exponent;
            config = config
                .with_exponent(None)
                .with_verdict_mode(VerdictMode::Soft);
        }
        if rule.pooling != Pooling::Sum {
            config.tiebreak_eps = 0.0;
        }
        Self {
            rule,
            pool,
            config,
            scores: scores.map(|scores| scores.values),
            rows: Rows::for_pool(pool),
            subset: Vec::new(),
            // A rule that picks the best single sample has no use for parts.
            depth: match pool.has_parts() && rule.pooling != Pooling::Best {
                true => Depth::Parts,
                false => Depth::Clusters,
            },
            ties_go_by_length: goes_by_length(
                pool.samples().iter().filter(|own| own.cluster.is_some()),
            ),
            was_tied: false,
            scratch: ClrScratch::new(0, 0),
        }
    }

    fn lay_out(&mut self, subset: impl Iterator<Item = usize>) -> Result<()> {
        let Rows {
            outcomes,
            lengths,
            verdicts,
            ends,
            verified,
        } = &mut self.rows;
        outcomes.clear();
        lengths.clear();
        verdicts.clear();
        ends.clear();
        verified.clear();
        self.subset.clear();
        self.subset.extend(subset);
        for &index in &self.subset {
            let ballot = &self.pool.samples()[index];
            outcomes.push(ballot.outcome());
            lengths.push(ballot.length);
            verified.push(match (&self.scores, self.rule.signal) {
                (_, Signal::Nothing) => false,
                (Some(scores), _) => {
                    verdicts.push(scores[index].unwrap_or(0.0));
                    scores[index].is_some()
                }
                (None, _) => {
                    verdicts.extend_from_slice(ballot.counted_verdicts().unwrap_or_default());
                    ballot.counted_verdicts().is_some()
                }
            });
            ends.push(verdicts.len());
        }
        // The vote lends for sums by itself, but an order of samples needs every score beforehand.
        let borrows = self.rule.pooling != Pooling::Sum && self.rows.is_partly_verified();
        if borrows {
            self.rows.borrow_scores(&self.config, &mut self.scratch)?;
        }
        match self.rule.pooling {
            Pooling::Sum => {}
            Pooling::Best => self.rows.keep_best(),
            Pooling::Bests if !self.rows.verified.contains(&true) => {}
            Pooling::Bests => self.rows.weigh_by_rank(),
            Pooling::TopTenths(tenths) => self.rows.keep_top(tenths),
        }
        if borrows {
            self.rows.verified.fill(true);
        }
        Ok(())
    }

    /// The winner among `subset`, with its place there as its index.
    pub fn pick(&mut self, subset: impl Iterator<Item = usize>) -> Result<Option<Winner>> {
        self.lay_out(subset)?;
        if self.depth == Depth::Clusters
            && let Some(clear) = self.clear_winner()?
        {
            return Ok(Some(clear));
        }
        let vote = self.decide()?;
        self.was_tied = vote
            .as_ref()
            .is_some_and(|vote| !vote.tied_with().is_empty());
        Ok(vote.map(|vote| vote.winner))
    }

    /// The winner without a record of the vote, unless there is none or a tie takes that record.
    fn clear_winner(&mut self) -> Result<Option<Winner>> {
        let Rows {
            outcomes,
            lengths,
            verified,
            ..
        } = &self.rows;
        // Flags make the vote slower, so they are passed only where they tell something.
        let batch = if self.rows.is_partly_verified() {
            self.rows.batch().with_verified(verified)
        } else if verified.contains(&true) {
            self.rows.batch()
        } else {
            Batch::new(outcomes, lengths)
        };
        let tally = clr_vote_flat(batch, &self.config, &by_cluster(), &mut self.scratch);
        let Some(tally) =
            unless_abstaining(tally)?.filter(|tally| self.ties_go_by_length || !tally.is_tied())
        else {
            return Ok(None);
        };
        self.was_tied = tally.is_tied();
        let mut winner = tally.winner;
        let ballot_at = |place: usize| &self.pool.samples()[self.subset[place]];
        let members =
            (0..outcomes.len()).filter(|&place| outcomes[place] == outcomes[winner.index]);
        let spelling = ballot_at(winner.index).spelling;
        if !self.ties_go_by_length
            || members
                .clone()
                .any(|place| ballot_at(place).spelling != spelling)
        {
            let reliabilities: SmallVec<[f64; 32]> = tally.reliabilities().collect();
            let member = |place: usize| (place, reliabilities[place], verified[place]);
            let index = speaker(
                members.map(member),
                member(winner.index),
                &self.config,
                ballot_at,
            );
            (winner.index, winner.reliability) = (index, reliabilities[index]);
        }
        Ok(Some(winner))
    }

    /// Whether another answer was as strong as that of the last [`pick`](Self::pick).
    pub fn was_tied(&self) -> bool {
        self.was_tied
    }

    /// The vote on the whole pool.
    pub(crate) fn vote(mut self) -> Result<Option<Vote>> {
        self.lay_out(0..self.pool.samples().len())?;
        self.decide()
    }

    fn decide(&mut self) -> Result<Option<Vote>> {
        let tally = self.rows.audit(&self.config, &mut self.scratch)?;
        let ballot_at = |place: usize| &self.pool.samples()[self.subset[place]];
        // One vote on the whole pool needs few of its overlaps, and votes on its subsets need them all.
        let is_a_part = self.subset.len() < self.pool.samples().len();
        let overlaps = (is_a_part && self.depth == Depth::Parts)
            .then(|| self.pool.overlaps())
            .or(self.pool.overlaps_so_far());
        let known_at = |place: usize| overlaps?.known(self.subset[place]);
        Ok(tally.map(|tally| Vote::decide(tally, ballot_at, known_at, self.depth)))
    }
}
