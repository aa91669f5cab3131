//! Voting with a fitted model, and the model's file.

pub(crate) mod choice;
pub(crate) mod clusters;
pub(crate) mod coverage;
pub(crate) mod explanation;
mod familiarity;
pub(crate) mod features;
pub(crate) mod observation;
pub(crate) mod parameters;
pub(crate) mod rules;
pub(crate) mod scaling;
pub(crate) mod subset;
mod v1;
mod v1_features;

use std::{collections::BTreeMap, sync::Arc};

use clr_record::Signal;
use clr_vote::{ClrConfig, Error, ErrorKind, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;

use crate::{
    hashed::{self, Hashed},
    method::Method,
    numbers::{dot, place_of_highest},
    pool::Pool,
};
use clusters::{Clusters, Layout};
use parameters::{EvidenceKind, Parameters, Rule};
use rules::{Judge, Labelled};
use scaling::Scaling;
use v1::ModelV1;

pub use choice::FittedChoice;
pub use explanation::Explanation;
pub use familiarity::Familiarity;
pub use features::FeatureMatrix;
pub use observation::{Input, Observation};
pub use parameters::Target;
pub use rules::Judgement;
pub use subset::{Subset, SubsetJudge};

/// Far above any fitted weight, and low enough that no score overflows.
const LARGEST_WEIGHT: f64 = 1e6;

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Version {
    V1(ModelV1),
    Current(Parameters),
}

/// How far to trust counts, lengths, signals and generators. Serde reads and writes the versioned
/// file of `clr fit`. A clone is cheap.
///
/// ```
/// use clr_methods::{Ballot, FittedModel, Pool};
///
/// // Invented: the sample with the higher reward is the right one.
/// let sample = |cluster, reward: f64| Ballot::new(Some(cluster), 10).with_signal("reward", reward);
/// let pool = Pool::new(vec![sample(0, -7.5), sample(1, 3.0).with_correct(true)])?;
/// let model = FittedModel::fit(&vec![pool.clone(); 30], &Default::default())?;
/// assert_eq!(model.vote(&pool)?.unwrap().index(), 1);
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct FittedModel(Arc<Version>);

impl TryFrom<Parameters> for FittedModel {
    type Error = Error;

    fn try_from(parameters: Parameters) -> Result<Self> {
        parameters.config.validate()?;
        let layout = Layout::of(&parameters.scaling);
        let (fits, weights) = match &parameters.rule {
            Rule::Labelled(rule) => (rule.fits(&layout), [&rule.choice, &rule.confidence]),
            Rule::Unlabelled(rule) => (rule.fits(&layout), [&rule.mix, &rule.votes]),
        };
        let are_small = weights
            .into_iter()
            .flatten()
            .all(|weight| weight.abs() < LARGEST_WEIGHT);
        if !(fits && are_small && parameters.scaling.is_sound()) {
            return Err(Error::new(
                ErrorKind::Input,
                "the model's weights do not match its signals and generators",
            ));
        }
        Ok(Self(Version::Current(parameters).into()))
    }
}

impl Serialize for FittedModel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &*self.0 {
            Version::Current(current) if current.clr_format > Parameters::UNHASHED_FORMAT => {
                Hashed::new(current).serialize(serializer)
            }
            unhashed => unhashed.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for FittedModel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = Value::deserialize(deserializer)?;
        if file.get("plan").is_some() {
            return Err(D::Error::custom("this is a strategy, and no fitted model"));
        }
        let model = match u32::deserialize(&file["clr_format"]) {
            Ok(ModelV1::FORMAT) => {
                let first = ModelV1::deserialize(file).map_err(D::Error::custom)?;
                first.check().map(|()| Self(Version::V1(first).into()))
            }
            Ok(format @ Parameters::UNHASHED_FORMAT..=Parameters::TARGETED_FORMAT)
                if (format >= Parameters::FORMAT || file.get("coverage").is_some())
                    && !hashed::is_unchanged(&file) =>
            {
                return Err(D::Error::custom(
                    "the model does not match its hash, so it was changed or damaged",
                ));
            }
            Ok(Parameters::UNHASHED_FORMAT..=Parameters::TARGETED_FORMAT) => {
                Parameters::deserialize(file)
                    .map_err(D::Error::custom)?
                    .try_into()
            }
            Ok(other) => {
                return Err(D::Error::custom(format_args!(
                    "model format {other} is not known to this clr, which reads formats 1 to {}",
                    Parameters::TARGETED_FORMAT
                )));
            }
            Err(_) => return Err(D::Error::missing_field("clr_format")),
        };
        model.map_err(D::Error::custom)
    }
}

impl FittedModel {
    /// `None` for a file of format 1.
    pub(crate) fn parameters(&self) -> Option<&Parameters> {
        match &*self.0 {
            Version::V1(_) => None,
            Version::Current(parameters) => Some(parameters),
        }
    }

    /// How the answers that it learned from were found and compared, and which signals were chosen.
    /// This crate only stores them, as the fields of a `clr_decide::Rules`.
    pub fn rules(&self) -> Option<&BTreeMap<String, Value>> {
        Some(&self.parameters()?.rules)
    }

    /// The kinds of those answers, which it stores as a `clr_decide::Traffic`.
    pub fn traffic(&self) -> Option<&Value> {
        self.parameters()?.traffic.as_deref()
    }

    /// The same model with these [`rules`](Self::rules).
    #[must_use]
    pub fn with_rules(self, rules: BTreeMap<String, Value>) -> Self {
        self.with(|parameters| parameters.rules = rules)
    }

    /// The same model with this [`traffic`](Self::traffic).
    #[must_use]
    pub fn with_traffic(self, traffic: Value) -> Self {
        self.with(|parameters| parameters.traffic = Some(traffic.into()))
    }

    /// One of an older format has no room for the `change`, and stays as it is.
    fn with(self, change: impl FnOnce(&mut Parameters)) -> Self {
        match self.parameters() {
            Some(parameters) if parameters.clr_format >= Parameters::FORMAT => {
                let mut parameters = parameters.clone();
                change(&mut parameters);
                Self(Version::Current(parameters).into())
            }
            _ => self,
        }
    }

    /// How many problems it learned from.
    pub fn problems(&self) -> usize {
        match &*self.0 {
            Version::V1(first) => first.problems,
            Version::Current(parameters) => parameters.problems,
        }
    }

    /// The names of the signals that it reads.
    pub fn signals(&self) -> Vec<&str> {
        match &*self.0 {
            Version::V1(first) => first
                .uses_verdicts
                .then_some(Signal::VERDICTS)
                .into_iter()
                .collect(),
            Version::Current(parameters) => parameters.scaling.signals().collect(),
        }
    }

    /// Whether it learned from grades, without which no confidence can be calibrated.
    pub fn is_calibrated(&self) -> bool {
        self.target() == Some(Target::Grades) || self.parameters().is_none()
    }

    /// What it learned to [`judge`](Self::judge) by. `None` if it cannot judge.
    pub fn target(&self) -> Option<Target> {
        self.labelled().and(self.parameters()).map(|own| own.target)
    }

    /// The confidence below which it abstains on the problem of `observation`: 0 unless it was
    /// fitted to a greatest error.
    pub fn min_confidence(&self, observation: Option<&Observation>) -> f64 {
        match self
            .parameters()
            .and_then(|parameters| parameters.abstention)
        {
            None => 0.0,
            // The threshold was tested where most answers are far surer. Here each must hold alone.
            Some(abstention) if observation.is_some_and(Observation::is_sparse) => {
                abstention.min_confidence.max(1.0 - abstention.max_error)
            }
            Some(abstention) => abstention.min_confidence,
        }
    }

    /// Holds `pool` against its training data. `None` for a file of format 1, which does not say
    /// what that was.
    pub fn observe(&self, pool: &Pool) -> Option<Observation> {
        Some(Observation::of(self.parameters()?, pool))
    }

    /// Refuses a pool that is unlike those that it was fitted on. For one pool among many, use a
    /// [`Familiarity`].
    pub fn check(&self, pool: &Pool) -> Result<()> {
        let mut familiarity = Familiarity::of(self);
        self.observe(pool)
            .iter()
            .for_each(|seen| familiarity.add(seen));
        familiarity.check()
    }

    /// The settings of the plain vote that it was fitted beside.
    pub fn config(&self) -> ClrConfig {
        match &*self.0 {
            Version::V1(first) => first.config,
            Version::Current(parameters) => parameters.config,
        }
    }

    pub(crate) fn labelled(&self) -> Option<(&Scaling, &Labelled)> {
        match self.parameters()? {
            Parameters {
                scaling,
                rule: Rule::Labelled(rule),
                ..
            } => Some((scaling, rule)),
            _ => None,
        }
    }

    /// What it makes of the cluster that holds `sample`, or else of the likeliest one. `None` if it
    /// has no [`target`](Self::target), or no sample has an answer.
    pub fn judge(&self, pool: &Pool, sample: Option<usize>) -> Option<Judgement> {
        let (scaling, rule) = self.labelled()?;
        let matrix = scaling.features(pool);
        let mut judge = Judge::new(scaling);
        let likeliest = judge.choose(rule, &matrix)?;
        let named =
            sample.and_then(|sample| judge.clusters.place_of(matrix.rows.get(sample)?.cluster));
        Some(judge.assess(rule, named.unwrap_or(likeliest)))
    }

    /// Whether it is of a format that reads generators and named signals, as all but the first do.
    pub fn reads_named_signals(&self) -> bool {
        self.parameters().is_some()
    }

    /// The share of its choices in training that these `signals` made up.
    pub fn trust_in(&self, signals: &[&str]) -> f64 {
        let share = |name: &&str| {
            self.parameters()?
                .share_of(&EvidenceKind::Signal((*name).into()))
        };
        signals
            .iter()
            .filter_map(share)
            .fold(0.0, |sum, share| sum + share)
    }

    /// Picks a cluster, with the settings that it was fitted under; `None` if no sample has an
    /// answer. It refuses a pool that is unlike those that it was fitted on.
    pub fn vote(&self, pool: &Pool) -> Result<Option<FittedChoice>> {
        self.check(pool)?;
        self.choose(pool)
    }

    /// [`vote`](Self::vote) without its [`check`](Self::check), so that it does without signals
    /// that are missing. Only a file of format 1 still refuses a pool without verdicts.
    pub fn choose(&self, pool: &Pool) -> Result<Option<FittedChoice>> {
        let Parameters {
            config,
            scaling,
            rule,
            target,
            ..
        } = match &*self.0 {
            Version::V1(first) => return first.vote(pool),
            Version::Current(parameters) => parameters,
        };
        let Some(vote) = Method::Clr.vote(pool, &pool.own_config(config))? else {
            return Ok(None);
        };
        let matrix = scaling.features(pool);
        let (first, confidence) = match rule {
            Rule::Labelled(rule) => {
                let judged = Judge::new(scaling).judge(rule, &matrix);
                judged.map_or((vote.winner.index, 0.0), |judged| match target {
                    Target::Grades => (judged.first, judged.confidence),
                    Target::FullVote => (judged.first, judged.share),
                })
            }
            Rule::Unlabelled(rule) => {
                let mut clusters = Clusters::new(scaling);
                clusters.gather(&matrix);
                let scores = rule.scores(scaling, &matrix, &clusters);
                // Through the plain vote's order, so that its rules settle ties.
                let place_of = |index: usize| clusters.place_of(matrix.rows[index].cluster);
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
            scaling,
            rule,
            &matrix,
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
fn best_alone(scaling: &Scaling, rule: &Rule, matrix: &FeatureMatrix, members: &[usize]) -> usize {
    let mut clusters = Clusters::new(scaling);
    let mut alone = FeatureMatrix::default();
    let score = |&member: &usize| {
        alone.select(matrix, &[member], |_, _| true);
        // Length says little within a cluster, and the plain vote has had its say on that.
        alone.rows[0].length = 0.0;
        clusters.gather(&alone);
        match rule {
            Rule::Labelled(rule) => dot(clusters.features(0), &rule.choice),
            Rule::Unlabelled(rule) => rule.scores(scaling, &alone, &clusters)[0],
        }
    };
    members[place_of_highest(&members.iter().map(score).collect::<Vec<_>>())]
}
