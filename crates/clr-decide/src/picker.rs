//! Carries out a fixed rule: which signal, which summary of it, and sum or best.

use std::{cmp::Reverse, collections::HashMap};

use clr_record::log_probs;
use clr_vote::{
    Batch, ClrConfig, ClrScratch, Result, Verdict, VerdictMode, VoteResult, Winner, clr_vote_flat,
};

use crate::{
    numbers::mean,
    pool::{Ballot, Pool, UNANSWERED, any_claim_count, by_cluster, finish, unless_abstaining},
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

pub(crate) fn log_product(verdicts: &[Verdict]) -> f64 {
    verdicts
        .iter()
        .map(|&verdict| libm::log(verdict.into()))
        .sum()
}

/// A score for each sample, and the exponent with which the vote gives the summary back.
struct Scores {
    values: Vec<Verdict>,
    exponent: usize,
}

impl Summary {
    /// `None` where the vote takes the verdicts as they are. A sample without any scores 0.
    fn scores(self, pool: &Pool) -> Option<Scores> {
        let rows = pool
            .samples()
            .iter()
            .map(|ballot| ballot.counted_verdicts().unwrap_or_default());
        let plain = |score: fn(&[Verdict]) -> Option<Verdict>| Scores {
            values: rows.clone().map(|row| score(row).unwrap_or(0.0)).collect(),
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
                let log_of = |row: &[Verdict]| {
                    if row.is_empty() {
                        f64::NEG_INFINITY
                    } else {
                        log_product(row)
                    }
                };
                let logs: Vec<f64> = rows.map(log_of).collect();
                let exponent = if logs.iter().any(|&log| log > SMALLEST_LOG_PRODUCT) {
                    1
                } else {
                    PRODUCT_ROOT
                };
                let roots = logs
                    .iter()
                    .map(|log| libm::exp(log / exponent as f64) as f32);
                Some(Scores {
                    values: roots.collect(),
                    exponent,
                })
            }
        }
    }
}

/// `None` in a pool without log-probs.
fn confidences(pool: &Pool) -> Option<Scores> {
    let of = |ballot: &Ballot| {
        Some(
            libm::exp(ballot.signals.get(log_probs::LOWEST_WINDOW)?.values()[0].min(0.0))
                as Verdict,
        )
    };
    pool.samples().iter().find_map(of)?;
    let values = pool
        .samples()
        .iter()
        .map(|ballot| of(ballot).unwrap_or(0.0));
    Some(Scores {
        values: values.collect(),
        exponent: 1,
    })
}

/// A subset of a pool, laid out as the vote takes it.
#[derive(Default)]
struct Rows {
    outcomes: Vec<u32>,
    lengths: Vec<usize>,
    verdicts: Vec<Verdict>,
    /// Where each sample's verdicts end.
    ends: Vec<usize>,
}

impl Rows {
    fn row(&self, place: usize) -> &[Verdict] {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.verdicts[start..self.ends[place]]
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

    /// Zeroes all scores but the best in each cluster. Of equal ones the shorter is best, and then
    /// the earlier.
    fn keep_best(&mut self) {
        let mut holders = HashMap::new();
        for (place, outcome) in self.outcomes.iter().enumerate() {
            let holder = holders.entry(outcome).or_insert(place);
            let merit = |place: usize| (self.verdicts[place], Reverse(self.lengths[place]));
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
    scores: Option<Vec<Verdict>>,
    reads_log_probs: bool,
    rows: Rows,
    scratch: ClrScratch,
}

impl<'a> Picker<'a> {
    pub(crate) fn new(rule: Rule, pool: &'a Pool, config: &ClrConfig) -> Self {
        let mut config = any_claim_count(config);
        if rule.signal == Signal::BinaryVerdicts {
            config.verdict_mode = VerdictMode::Binary;
        }
        let from_log_probs = (rule.signal == Signal::Confidence)
            .then(|| confidences(pool))
            .flatten();
        let reads_log_probs = from_log_probs.is_some();
        let scores = from_log_probs.or_else(|| rule.summary.scores(pool));
        if let Some(scores) = &scores {
            config.m = scores.exponent;
            config.verdict_mode = VerdictMode::Soft;
        }
        if rule.pooling != Pooling::Sum {
            config.tiebreak_eps = 0.0;
        }
        Self {
            rule,
            pool,
            config,
            scores: scores.map(|scores| scores.values),
            reads_log_probs,
            rows: Rows::default(),
            scratch: ClrScratch::new(pool.samples().len(), 0),
        }
    }

    fn is_weighed(&self, ballot: &Ballot) -> bool {
        match self.rule.signal {
            Signal::Nothing => false,
            _ if self.reads_log_probs => ballot.cluster.is_some(),
            _ => ballot.counted_verdicts().is_some(),
        }
    }

    fn lay_out(&mut self, subset: impl Iterator<Item = usize>) {
        let Rows {
            outcomes,
            lengths,
            verdicts,
            ends,
        } = &mut self.rows;
        outcomes.clear();
        lengths.clear();
        verdicts.clear();
        ends.clear();
        for index in subset {
            let ballot = &self.pool.samples()[index];
            outcomes.push(ballot.outcome());
            lengths.push(ballot.length);
            match (&self.scores, self.rule.signal) {
                (_, Signal::Nothing) => {}
                (Some(scores), _) => verdicts.push(scores[index]),
                (None, _) => {
                    verdicts.extend_from_slice(ballot.counted_verdicts().unwrap_or_default())
                }
            }
            ends.push(verdicts.len());
        }
        match self.rule.pooling {
            Pooling::Sum => {}
            Pooling::Best => self.rows.keep_best(),
            Pooling::Bests => self.rows.weigh_by_rank(),
            Pooling::TopTenths(tenths) => self.rows.keep_top(tenths),
        }
    }

    /// The winner among `subset`, with its place there as its index.
    pub fn pick(&mut self, subset: impl Iterator<Item = usize>) -> Result<Option<Winner>> {
        self.lay_out(subset);
        let Rows {
            outcomes,
            lengths,
            verdicts,
            ends,
        } = &self.rows;
        let batch = Batch::new(outcomes, lengths).with_ragged_verdicts(verdicts, ends);
        let tally = clr_vote_flat(batch, &self.config, &by_cluster(), &mut self.scratch);
        unless_abstaining(tally.map(|tally| tally.winner))
    }

    /// The vote on the whole pool. A lazy vote that is told everything keeps "not verified" apart
    /// from "refuted".
    pub(crate) fn audit(mut self) -> Result<Option<VoteResult<u32>>> {
        self.lay_out(0..self.pool.samples().len());
        let mut vote = self.pool.lazy_vote(&self.config)?;
        for (index, ballot) in self.pool.samples().iter().enumerate() {
            if self.is_weighed(ballot) {
                vote.report(index, self.rows.row(index))?;
            }
        }
        finish(vote)
    }
}
