//! The voting methods. A fixed one is a row of a table, and ends in the one [`Vote`], so all share
//! its ties.

pub(crate) mod lazy;
pub(crate) mod rules;

use std::str::FromStr;

use clr_vote::{ClrConfig, Error, ErrorKind, Result, Winner};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::{
    method::{
        lazy::{replay, vote_stopping_early},
        rules::{Picker, Pooling, Rule, Signal, Summary},
    },
    pool::Pool,
    vote::Vote,
};

/// A way to pick an answer. It displays and parses as its name, and sorts as reports list it.
///
/// ```
/// use clr_methods::{Ballot, Method, Pool};
///
/// let ballot = |cluster, verdict| Ballot::new(Some(cluster), 100).with_verdicts(vec![verdict]);
/// let pool = Pool::new(vec![ballot(0, 0.6), ballot(0, 0.6), ballot(1, 0.9)])?;
/// let winner = |name: &str| name.parse::<Method>()?.winner(&pool, &Default::default());
/// assert_eq!(winner("weighted-last")?.unwrap().index, 0);
/// assert_eq!(winner("best-last")?.unwrap().index, 2);
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// The commonest answer.
    Majority,
    /// The largest sum of `(mean verdict)^m`.
    #[default]
    Clr,
    /// `Clr` with binary verdicts.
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
    /// The answer that best-of-√n by mean verdict gives most often on resamples of the n answers
    /// (Rakhsha et al., arXiv 2511.18630).
    MajorityOfBests,
    /// The most confident tenth, each weighed by its confidence (Fu et al., arXiv 2508.15260). That
    /// is the probability of its lowest window of tokens, or without log-probs its mean verdict.
    #[strum(serialize = "deepconf-10")]
    Deepconf10,
    /// `Deepconf10`, but with the most confident nine tenths.
    #[strum(serialize = "deepconf-90")]
    Deepconf90,
    /// A [`FittedModel`](crate::FittedModel) fitted without labels.
    Unlabelled,
    /// A fitted [`FittedModel`](crate::FittedModel).
    Fitted,
    /// `Clr`, verifying only until the winner is certain.
    ClrLazy,
    /// `ClrLazy`, after sampling only until the lead is safe. It is approximate.
    ClrAdaptive,
}

/// How a method comes to its answer.
#[derive(Clone, Copy)]
enum Way {
    Fixed(Rule),
    NeedsModel,
    Lazily,
    StoppingEarly,
}

const fn fixed(signal: Signal, summary: Summary, pooling: Pooling) -> Way {
    Way::Fixed(Rule {
        signal,
        summary,
        pooling,
    })
}

#[rustfmt::skip]
const fn way_of(method: Method) -> Way {
    use {Pooling::*, Signal::*, Summary::*};
    match method {
        Method::Majority        => Way::Fixed(Rule::COUNTING),
        Method::Clr             => fixed(Verdicts,       PowerOfMean, Sum),
        Method::ClrBinary       => fixed(BinaryVerdicts, PowerOfMean, Sum),
        Method::WeightedMin     => fixed(Verdicts,       Lowest,      Sum),
        Method::WeightedLast    => fixed(Verdicts,       Last,        Sum),
        Method::WeightedProduct => fixed(Verdicts,       Product,     Sum),
        Method::BestMin         => fixed(Verdicts,       Lowest,      Best),
        Method::BestLast        => fixed(Verdicts,       Last,        Best),
        Method::BestProduct     => fixed(Verdicts,       Product,     Best),
        Method::MajorityOfBests => fixed(Verdicts,       Mean,        Bests),
        Method::Deepconf10      => fixed(Confidence,     Mean,        TopTenths(1)),
        Method::Deepconf90      => fixed(Confidence,     Mean,        TopTenths(9)),
        Method::Unlabelled      => Way::NeedsModel,
        Method::Fitted          => Way::NeedsModel,
        Method::ClrLazy         => Way::Lazily,
        Method::ClrAdaptive     => Way::StoppingEarly,
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::all()
            .find(|method| method.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let names: Vec<&str> = Self::all().map(Self::name).collect();
                Error::new(
                    ErrorKind::Config,
                    format_args!("the method must be one of {}", names.join(", ")),
                )
            })
    }
}

impl serde::Serialize for Method {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Method {
    /// Every method, as reports list them.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it is a fixed rule that reads every sample: all but `Fitted`, `Unlabelled`,
    /// `ClrLazy` and `ClrAdaptive`.
    pub fn is_fixed(self) -> bool {
        matches!(way_of(self), Way::Fixed(_))
    }

    /// Whether it picks samples by the order of their scores, which then need no scale.
    pub(crate) fn goes_by_order(self) -> bool {
        matches!(way_of(self), Way::Fixed(rule) if rule.pooling != Pooling::Sum)
    }

    /// Whether it goes on to the parts of answers that seldom match, as all do but those that pick the
    /// best single sample or need a model.
    pub fn votes_on_parts(self) -> bool {
        match way_of(self) {
            Way::Fixed(rule) => rule.pooling != Pooling::Best,
            Way::NeedsModel => false,
            Way::Lazily | Way::StoppingEarly => true,
        }
    }

    /// Whether it goes by log-probs where a pool has any, and only otherwise by verdicts.
    pub fn prefers_log_probs(self) -> bool {
        matches!(way_of(self), Way::Fixed(rule) if rule.signal == Signal::Confidence)
    }

    /// Whether it is there to save calls, and not to be right more often.
    pub fn saves_calls(self) -> bool {
        matches!(way_of(self), Way::Lazily | Way::StoppingEarly)
    }

    /// What votes by this method on any subset of `pool`; `None` unless it is a fixed one.
    pub fn picker<'a>(self, pool: &'a Pool, config: &ClrConfig) -> Option<Picker<'a>> {
        match way_of(self) {
            Way::Fixed(rule) => Some(Picker::new(rule, pool, config)),
            _ => None,
        }
    }

    /// Votes on `pool`; `None` if no sample has an answer. `Fitted` needs a model, so here it is an
    /// error.
    ///
    /// The weighted and best-of methods show each sample's score as its one verdict, and in best-of
    /// only the best member of each cluster keeps its score. `ClrAdaptive` reports on the samples
    /// that it drew.
    pub fn vote(self, pool: &Pool, config: &ClrConfig) -> Result<Option<Vote>> {
        crate::check_config(config)?;
        match way_of(self) {
            Way::Fixed(rule) => Picker::new(rule, pool, config).vote(),
            Way::NeedsModel => Err(Error::new(
                ErrorKind::Config,
                "the fitted vote needs a model",
            )),
            Way::Lazily => replay(pool, config),
            Way::StoppingEarly => vote_stopping_early(pool, config, &Default::default()),
        }
    }

    /// The winner of [`vote`](Self::vote), and for a fixed method much sooner.
    pub fn winner(self, pool: &Pool, config: &ClrConfig) -> Result<Option<Winner>> {
        crate::check_config(config)?;
        match self.picker(pool, config) {
            Some(mut picker) => picker.pick(0..pool.samples().len()),
            None => Ok(self.vote(pool, config)?.map(|vote| vote.winner)),
        }
    }
}
