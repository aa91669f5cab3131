//! The voting methods. Each is the one vote of `clr-vote` on other weights, so all share its tie rules.

use std::{collections::HashMap, fmt, str::FromStr};

use clr_vote::{
    AdaptiveVote, ClaimCount, ClrConfig, DEFAULT_STOP_CONFIDENCE, Error, ErrorKind, Result,
    Verdict, VerdictMode, VoteResult, Winner,
};

use crate::{
    Pool,
    picker::Picker,
    pool::{by_cluster, unless_abstaining},
};

/// A way to pick an answer. It displays and parses as its name on the command line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Method {
    /// The commonest answer.
    Majority,
    /// The largest sum of `(mean verdict)^m`.
    #[default]
    Clr,
    /// The same with binary verdicts.
    ClrBinary,
    /// The largest sum of lowest verdicts.
    WeightedMin,
    /// The largest sum of last verdicts.
    WeightedLast,
    /// The largest sum of products of verdicts.
    WeightedProduct,
    /// The sample with the highest lowest verdict.
    BestMin,
    /// The sample with the highest last verdict.
    BestLast,
    /// The sample with the highest product of verdicts.
    BestProduct,
    /// A [`FittedModel`](crate::FittedModel).
    Fitted,
    /// `Clr`, verifying only until the winner is certain.
    ClrLazy,
    /// `ClrLazy`, after sampling only until the lead is safe. It is approximate.
    ClrAdaptive,
}

const NAMES: [(Method, &str); 12] = [
    (Method::Majority, "majority"),
    (Method::Clr, "clr"),
    (Method::ClrBinary, "clr-binary"),
    (Method::WeightedMin, "weighted-min"),
    (Method::WeightedLast, "weighted-last"),
    (Method::WeightedProduct, "weighted-product"),
    (Method::BestMin, "best-min"),
    (Method::BestLast, "best-last"),
    (Method::BestProduct, "best-product"),
    (Method::Fitted, "fitted"),
    (Method::ClrLazy, "clr-lazy"),
    (Method::ClrAdaptive, "clr-adaptive"),
];

/// A product too small for `f32` goes in as this root of itself, with this exponent.
const PRODUCT_ROOT: usize = 1024;

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].1)
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = NAMES
            .iter()
            .find(|(_, own)| own.eq_ignore_ascii_case(name))
            .map(|&(method, _)| method);
        let names = || NAMES.map(|(_, name)| name).join(", ");
        found.ok_or_else(|| {
            Error::new(
                ErrorKind::Config,
                format_args!("the method must be one of {}", names()),
            )
        })
    }
}

impl serde::Serialize for Method {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub(crate) fn log_product(verdicts: &[Verdict]) -> f64 {
    verdicts
        .iter()
        .map(|&verdict| libm::log(verdict.into()))
        .sum()
}

impl Method {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|&(method, _)| method)
    }

    /// Whether it is a fixed rule that reads every sample: all but `Fitted`, `ClrLazy` and `ClrAdaptive`.
    pub fn is_fixed(self) -> bool {
        self < Self::Fitted
    }

    /// Votes on `pool`; `None` if no sample has an answer. `Fitted` needs a model, so here it is an error.
    ///
    /// The weighted and best-of methods show each sample's score as its one verdict, and in best-of only the best
    /// member of each cluster keeps its score. `ClrAdaptive` reports on the samples that it drew.
    pub fn vote(self, pool: &Pool, config: &ClrConfig) -> Result<Option<VoteResult<u32>>> {
        let mut config = config.with_claim_count(ClaimCount::MeanOfPresent);
        config.validate()?;
        match self {
            Self::Fitted => {
                return Err(Error::new(
                    ErrorKind::Config,
                    "the fitted vote needs a model",
                ));
            }
            Self::ClrLazy | Self::ClrAdaptive => return self.replay(pool, &config),
            Self::ClrBinary => config.verdict_mode = VerdictMode::Binary,
            _ => {}
        }
        let mut scores = self.scores(pool, &mut config);
        if let Some(scores) = &mut scores {
            self.keep_best(&pool.outcomes, &pool.lengths, scores);
        }
        let mut vote = pool.lazy_vote(&config)?;
        for (index, sample) in pool
            .samples()
            .iter()
            .enumerate()
            .filter(|(_, sample)| sample.cluster.is_some())
        {
            if let Some(verdicts) = sample
                .verdicts
                .as_deref()
                .filter(|_| self != Self::Majority)
            {
                vote.report(
                    index,
                    scores
                        .as_ref()
                        .map_or(verdicts, |scores| &scores[index..=index]),
                )?;
            }
        }
        unless_abstaining(vote.finish())
    }

    /// The winner of [`vote`](Self::vote), and for a fixed method much sooner.
    pub fn winner(self, pool: &Pool, config: &ClrConfig) -> Result<Option<Winner>> {
        config.validate()?;
        match self.is_fixed() {
            true => Picker::new(self, pool, config).pick(0..pool.outcomes.len()),
            false => Ok(self.vote(pool, config)?.map(|vote| vote.winner)),
        }
    }

    fn replay(self, pool: &Pool, config: &ClrConfig) -> Result<Option<VoteResult<u32>>> {
        let eq = by_cluster();
        let mut vote = match self {
            Self::ClrAdaptive => {
                let mut vote = AdaptiveVote::new(pool.outcomes.len(), DEFAULT_STOP_CONFIDENCE)?;
                let mut drawn = 0;
                while let wanted @ 1.. = vote.samples_wanted(&eq) {
                    (drawn..drawn + wanted).for_each(|index| {
                        vote.add_sample(pool.outcomes[index], pool.lengths[index])
                    });
                    drawn += wanted;
                }
                vote.into_lazy(config, &eq)?
            }
            _ => pool.lazy_vote(config)?,
        };
        while let Some(index) = vote.next_to_verify(1).pop() {
            match &pool.samples()[index].verdicts {
                Some(verdicts) => vote.report(index, verdicts)?,
                None => vote.skip(index)?,
            }
        }
        unless_abstaining(vote.finish())
    }

    /// One score for each sample, with `config` set to use it as it is; `None` for methods without such a score.
    pub(crate) fn scores(self, pool: &Pool, config: &mut ClrConfig) -> Option<Vec<Verdict>> {
        let rows = || {
            pool.samples().iter().map(|s| {
                s.verdicts
                    .as_deref()
                    .filter(|row| !row.is_empty() && s.cluster.is_some())
            })
        };
        let (scores, m) = match self {
            Self::WeightedMin | Self::BestMin => (
                rows()
                    .map(|row| row.map_or(0.0, |row| row.iter().copied().fold(1.0, f32::min)))
                    .collect(),
                1,
            ),
            Self::WeightedLast | Self::BestLast => (
                rows()
                    .map(|row| row.map_or(0.0, |row| row[row.len() - 1]))
                    .collect(),
                1,
            ),
            Self::WeightedProduct | Self::BestProduct => {
                let logs: Vec<f64> = rows()
                    .map(|row| row.map_or(f64::NEG_INFINITY, log_product))
                    .collect();
                let root = if logs.iter().any(|&log| log > -40.0) {
                    1
                } else {
                    PRODUCT_ROOT
                };
                (
                    logs.iter()
                        .map(|log| libm::exp(log / root as f64) as f32)
                        .collect(),
                    root,
                )
            }
            _ => return None,
        };
        *config = config.with_m(m).with_verdict_mode(VerdictMode::Soft);
        if self.is_best_of() {
            config.tiebreak_eps = 0.0;
        }
        Some(scores)
    }

    fn is_best_of(self) -> bool {
        matches!(self, Self::BestMin | Self::BestLast | Self::BestProduct)
    }

    /// For a best-of method, zeroes all scores but the best in each cluster.
    pub(crate) fn keep_best(self, outcomes: &[u32], lengths: &[usize], scores: &mut [Verdict]) {
        if !self.is_best_of() {
            return;
        }
        let mut best = HashMap::new();
        for (index, outcome) in outcomes.iter().enumerate() {
            let holder = best.entry(outcome).or_insert(index);
            if (scores[index], lengths[*holder]) > (scores[*holder], lengths[index]) {
                scores[*holder] = 0.0;
                *holder = index;
            } else if *holder != index {
                scores[index] = 0.0;
            }
        }
    }
}
