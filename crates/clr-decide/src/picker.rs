//! Carries out a fixed rule: which signal, which summary of it, and sum or best.

use std::{cmp::Reverse, collections::HashMap};

use clr_vote::{
    Batch, ClrConfig, ClrScratch, Result, Verdict, VerdictMode, VoteResult, Winner, clr_vote_flat,
};

use crate::pool::{Ballot, Pool, any_claim_count, by_cluster, finish, unless_abstaining};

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
}

/// How a sample's verdicts become one score.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Summary {
    /// `(mean verdict)^m`, which the vote works out itself.
    PowerOfMean,
    Lowest,
    Last,
    Product,
}

/// How its members' scores become a cluster's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pooling {
    Sum,
    Best,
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
    rows: Rows,
    scratch: ClrScratch,
}

impl<'a> Picker<'a> {
    pub(crate) fn new(rule: Rule, pool: &'a Pool, config: &ClrConfig) -> Self {
        let mut config = any_claim_count(config);
        if rule.signal == Signal::BinaryVerdicts {
            config.verdict_mode = VerdictMode::Binary;
        }
        let scores = rule.summary.scores(pool);
        if let Some(scores) = &scores {
            config.m = scores.exponent;
            config.verdict_mode = VerdictMode::Soft;
        }
        if rule.pooling == Pooling::Best {
            config.tiebreak_eps = 0.0;
        }
        Self {
            rule,
            pool,
            config,
            scores: scores.map(|scores| scores.values),
            rows: Rows::default(),
            scratch: ClrScratch::new(pool.samples().len(), 0),
        }
    }

    fn is_weighed(&self, ballot: &Ballot) -> bool {
        self.rule.signal != Signal::Nothing && ballot.counted_verdicts().is_some()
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
        if self.rule.pooling == Pooling::Best {
            self.rows.keep_best();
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
