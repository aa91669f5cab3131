//! Voting with a fitted model, and the model's file. `clr-eval` does the fitting.

mod clusters;
mod first;
mod first_features;
mod reliance;
mod rules;
mod sheet;
mod vocabulary;

use std::sync::Arc;

use clr_record::Signal;
use clr_vote::{ClrConfig, Error, ErrorKind, Result, VoteResult};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;

pub use reliance::Reliance;

use crate::{
    method::Method,
    numbers::{dot, place_of_highest},
    pool::Pool,
};
use clusters::{Clusters, Layout};
use first::FirstFormat;
use rules::{Judge, Judgement, Labelled, Unlabelled};
use sheet::Sheet;
use vocabulary::Vocabulary;

/// What fitting shares with voting.
pub(crate) mod parts {
    pub use super::{
        Abstention, Direction, Parameters, Rule, Source, Trust,
        clusters::{Clusters, Layout},
        rules::{Judge, Judgement, Labelled, Unlabelled},
        sheet::Sheet,
        vocabulary::{Generator, Measure, Spread, Summary, Vocabulary, log_length},
    };
}

/// Far above any fitted weight, and low enough that no score overflows.
const LARGEST_WEIGHT: f64 = 1e6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Labelled(Labelled),
    Unlabelled(Unlabelled),
}

/// A kind of evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Agreement,
    Length,
    Generators,
    Signal(String),
}

/// Which values of a source speak for an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Higher,
    Lower,
}

/// How much one source decided in training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trust {
    pub source: Source,
    /// Those of all sources add up to 1.
    pub share: f64,
    pub direction: Direction,
}

/// The confidence below which a model abstains, and why there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abstention {
    pub max_error: f64,
    pub min_confidence: f64,
    /// The share of held-out problems that were answered.
    pub coverage: f64,
    /// The share of those answers that were wrong.
    pub error: f64,
}

/// The contents of a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    pub clr_format: u32,
    /// How many it learned from.
    pub problems: usize,
    /// The settings of the plain vote that picks a cluster's representative.
    pub config: ClrConfig,
    /// The most trusted first.
    pub trust: Vec<Trust>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub abstention: Option<Abstention>,
    pub rule: Rule,
    pub vocabulary: Vocabulary,
}

impl Parameters {
    /// The version of the file.
    pub const FORMAT: u32 = 2;
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Version {
    First(FirstFormat),
    Current(Parameters),
}

/// How far to trust counts, lengths, signals and generators. Serde reads and writes the versioned
/// file of `clr fit`. A clone is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct Model(Arc<Version>);

impl TryFrom<Parameters> for Model {
    type Error = Error;

    fn try_from(parameters: Parameters) -> Result<Self> {
        parameters.config.validate()?;
        let layout = Layout::of(&parameters.vocabulary);
        let (fits, weights) = match &parameters.rule {
            Rule::Labelled(rule) => (rule.fits(&layout), [&rule.choice, &rule.confidence]),
            Rule::Unlabelled(rule) => (rule.fits(&layout), [&rule.mix, &rule.votes]),
        };
        let are_small = weights
            .into_iter()
            .flatten()
            .all(|weight| weight.abs() < LARGEST_WEIGHT);
        if !(fits && are_small && parameters.vocabulary.is_sound()) {
            return Err(Error::new(
                ErrorKind::Input,
                "the model's weights do not match its signals and generators",
            ));
        }
        Ok(Self(Version::Current(parameters).into()))
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = Value::deserialize(deserializer)?;
        if file.get("plan").is_some() {
            return Err(D::Error::custom("this is a strategy, and no fitted model"));
        }
        let model = match u32::deserialize(&file["clr_format"]) {
            Ok(FirstFormat::FORMAT) => {
                let first = FirstFormat::deserialize(file).map_err(D::Error::custom)?;
                first.check().map(|()| Self(Version::First(first).into()))
            }
            Ok(Parameters::FORMAT) => Parameters::deserialize(file)
                .map_err(D::Error::custom)?
                .try_into(),
            Ok(other) => {
                return Err(D::Error::custom(format_args!(
                    "model format {other} is not known to this clr, which reads formats 1 and {}",
                    Parameters::FORMAT
                )));
            }
            Err(_) => return Err(D::Error::missing_field("clr_format")),
        };
        model.map_err(D::Error::custom)
    }
}

/// What a [`Model`] picks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FittedChoice {
    /// The plain CLR vote, whose clusters the model judged.
    pub vote: VoteResult<u32>,
    /// The place in `vote.all_clusters` of the one that is most likely right.
    pub cluster: usize,
    /// The probability that it is. A model that is not [calibrated](Model::is_calibrated) gives the
    /// cluster's share of the answers here.
    pub confidence: f64,
    /// The member that the model rates highest. Format 1 rates none.
    best_member: Option<usize>,
}

impl FittedChoice {
    /// The sample that speaks for the chosen cluster.
    pub fn index(&self) -> usize {
        let chosen = self.vote.all_clusters.get(self.cluster);
        let representative =
            chosen.map_or(self.vote.winner.index, |cluster| cluster.representative_idx);
        self.best_member.unwrap_or(representative)
    }
}

impl Model {
    /// `None` for a file of format 1.
    #[doc(hidden)]
    pub fn parameters(&self) -> Option<&Parameters> {
        match &*self.0 {
            Version::First(_) => None,
            Version::Current(parameters) => Some(parameters),
        }
    }

    /// How many problems it learned from.
    pub fn problems(&self) -> usize {
        match &*self.0 {
            Version::First(first) => first.problems,
            Version::Current(parameters) => parameters.problems,
        }
    }

    /// The names of the signals that it reads.
    pub fn signals(&self) -> Vec<&str> {
        match &*self.0 {
            Version::First(first) => first
                .uses_verdicts
                .then_some(Signal::VERDICTS)
                .into_iter()
                .collect(),
            Version::Current(parameters) => parameters.vocabulary.signals().collect(),
        }
    }

    /// Whether it learned from grades, without which no confidence can be calibrated.
    pub fn is_calibrated(&self) -> bool {
        self.labelled().is_some() || self.parameters().is_none()
    }

    /// The confidence below which it abstains; 0 unless it was fitted to a greatest error.
    pub fn min_confidence(&self) -> f64 {
        let abstention = self
            .parameters()
            .and_then(|parameters| parameters.abstention);
        abstention.map_or(0.0, |abstention| abstention.min_confidence)
    }

    fn labelled(&self) -> Option<(&Vocabulary, &Labelled)> {
        match self.parameters()? {
            Parameters {
                vocabulary,
                rule: Rule::Labelled(rule),
                ..
            } => Some((vocabulary, rule)),
            _ => None,
        }
    }

    /// Of the cluster that holds `sample`, or else of the likeliest one.
    pub(crate) fn judge(&self, pool: &Pool, sample: Option<usize>) -> Option<Judgement> {
        let (vocabulary, rule) = self.labelled()?;
        let sheet = vocabulary.sheet(pool);
        let mut judge = Judge::new(vocabulary);
        let likeliest = judge.choose(rule, &sheet)?;
        let named =
            sample.and_then(|sample| judge.clusters.place_of(sheet.rows.get(sample)?.cluster));
        Some(judge.assess(rule, named.unwrap_or(likeliest)))
    }

    /// Picks a cluster; `None` if no sample has an answer.
    ///
    /// It does without signals that are missing; see [`Reliance`]. Only a file of format 1 refuses
    /// a pool without verdicts.
    pub fn vote(&self, pool: &Pool) -> Result<Option<FittedChoice>> {
        let Parameters {
            config,
            vocabulary,
            rule,
            ..
        } = match &*self.0 {
            Version::First(first) => return first.vote(pool),
            Version::Current(parameters) => parameters,
        };
        let Some(vote) = Method::Clr.vote(pool, &pool.own_config(config))? else {
            return Ok(None);
        };
        let sheet = vocabulary.sheet(pool);
        let (first, confidence) = match rule {
            Rule::Labelled(rule) => {
                let judged = Judge::new(vocabulary).judge(rule, &sheet);
                judged.map_or((vote.winner.index, 0.0), |judged| {
                    (judged.first, judged.confidence)
                })
            }
            Rule::Unlabelled(rule) => {
                let mut clusters = Clusters::new(vocabulary);
                clusters.gather(&sheet);
                let scores = rule.scores(vocabulary, &sheet, &clusters);
                // Through the plain vote's order, so that its rules settle ties.
                let place_of = |index: usize| clusters.place_of(sheet.rows[index].cluster);
                let places: Vec<usize> = vote
                    .all_clusters
                    .iter()
                    .filter_map(|cluster| place_of(cluster.representative_idx))
                    .collect();
                let in_order: Vec<f64> = places.iter().map(|&place| scores[place]).collect();
                let best = places[place_of_highest(&in_order)];
                (
                    clusters.all[best].first,
                    clusters.features(best)[Layout::SHARE],
                )
            }
        };
        let chosen = pool.samples()[first].outcome();
        let cluster = vote
            .all_clusters
            .iter()
            .position(|cluster| cluster.outcome == chosen)
            .unwrap_or(0);
        let chosen = &vote.all_clusters[cluster];
        let members = [chosen.representative_idx]
            .into_iter()
            .chain(chosen.member_indices().iter().copied());
        let best_member = Some(best_alone(
            vocabulary,
            rule,
            &sheet,
            &members.collect::<Vec<_>>(),
        ));
        Ok(Some(FittedChoice {
            cluster,
            vote,
            confidence,
            best_member,
        }))
    }
}

/// The first of `members` that would score highest as a cluster of its own. Equal answers may still
/// come from better or worse replies.
fn best_alone(vocabulary: &Vocabulary, rule: &Rule, sheet: &Sheet, members: &[usize]) -> usize {
    let mut clusters = Clusters::new(vocabulary);
    let mut alone = Sheet::default();
    let score = |&member: &usize| {
        alone.select(sheet, &[member], |_, _| true);
        // Length says little within a cluster, and the plain vote has had its say on that.
        alone.rows[0].length = 0.0;
        clusters.gather(&alone);
        match rule {
            Rule::Labelled(rule) => dot(clusters.features(0), &rule.choice),
            Rule::Unlabelled(rule) => rule.scores(vocabulary, &alone, &clusters)[0],
        }
    };
    members[place_of_highest(&members.iter().map(score).collect::<Vec<_>>())]
}
