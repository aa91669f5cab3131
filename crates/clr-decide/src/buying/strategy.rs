//! A strategy, and its versioned and hashed file.

use std::sync::Arc;

use clr_methods::{
    FittedModel,
    hashed::{self, Hashed},
};
use clr_record::Signal;
use clr_vote::{Error, ErrorKind, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;

use super::plan::{Buy, Plan, Plans, Prices, Verify};
use crate::{rules::Rules, traffic::Traffic};

/// Format 2 may hold a split, and holds a model of format 3.
const FORMAT: u32 = 2;
/// That of a strategy that was tuned without labels, which holds a model of format 4.
const UNLABELLED_FORMAT: u32 = 3;

/// Far above what tuning writes, and low enough that a slip is caught before it is paid for.
const MOST_SAMPLES: usize = 10_000;

/// The contents of a strategy's file, but for its hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    clr_format: u32,
    pub(crate) plan: Plans,
    pub(crate) prices: Prices,
    /// Picks a ladder's answer, and gives any plan's confidence.
    pub(crate) model: FittedModel,
}

/// What to buy next and when to stop, as `clr tune` learns it. Serde reads and writes its file, and
/// refuses one that was changed. A [`Procedure`](crate::Procedure) runs it. A clone is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct Strategy(Arc<Contents>);

impl Strategy {
    pub(crate) fn new(plan: Plans, prices: Prices, model: FittedModel) -> Result<Self> {
        Self::of(Contents {
            clr_format: if model.is_calibrated() {
                FORMAT
            } else {
                UNLABELLED_FORMAT
            },
            plan,
            prices,
            model,
        })
    }

    fn of(contents: Contents) -> Result<Self> {
        let strategy = Self(contents.into());
        if strategy.0.model.target().is_none()
            || !(1..=MOST_SAMPLES).contains(&strategy.most_samples())
        {
            let cause =
                "a strategy needs a model that was tuned for it, and from 1 to 10,000 samples";
            return Err(Error::new(ErrorKind::Input, cause));
        }
        Rules::of_model(&strategy.0.model)?;
        Ok(strategy)
    }

    pub(crate) fn contents(&self) -> &Contents {
        &self.0
    }

    /// The rules that it was tuned under.
    pub fn rules(&self) -> Rules {
        // They were checked when it was made.
        Rules::of_reader(&self.0.model, &self.signals()).unwrap_or_default()
    }

    /// The same strategy, which says that it was tuned on `traffic` and under `rules`. Its exponent and its
    /// binary verdicts stay as they were.
    #[must_use]
    pub fn tuned_on(&self, traffic: &Traffic, rules: &Rules) -> Self {
        let mut contents = Contents::clone(&self.0);
        contents.model = traffic.written_into(rules.written_into(contents.model));
        Self(contents.into())
    }

    /// The prices that it was tuned with.
    pub fn prices(&self) -> &Prices {
        &self.0.prices
    }

    /// The hash in its file, which names it.
    pub fn hash(&self) -> String {
        hashed::hash(&*self.0)
    }

    fn draws(&self) -> Vec<(Option<&str>, usize)> {
        match &self.0.plan {
            Plans::One(Plan::Fixed(counting)) => counting.draws().collect(),
            Plans::Split(split) => split.cheap.draws().chain(split.dear.draws()).collect(),
            Plans::One(Plan::Ladder(ladder)) => ladder
                .steps
                .iter()
                .filter_map(|step| match &step.buy {
                    Buy::Samples { generator, count } => Some((generator.as_deref(), *count)),
                    Buy::Scores => None,
                })
                .collect(),
        }
    }

    /// The most samples that it buys for one problem.
    pub fn most_samples(&self) -> usize {
        self.draws()
            .iter()
            .fold(0, |sum, (_, count)| sum.saturating_add(*count))
    }

    /// The generators that it asks for by name. It names none if it was tuned on just one.
    pub fn generators(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self
            .draws()
            .into_iter()
            .filter_map(|(name, _)| name)
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The signals that it reads.
    pub fn signals(&self) -> Vec<&str> {
        match &self.0.plan {
            Plans::One(Plan::Ladder(_)) => self.0.model.signals(),
            Plans::One(Plan::Fixed(counting)) if counting.verify == Verify::None => Vec::new(),
            Plans::One(Plan::Fixed(_)) => vec![Signal::VERDICTS],
            Plans::Split(_) => Vec::new(),
        }
    }
}

impl Serialize for Strategy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Hashed::new(&*self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Strategy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = Value::deserialize(deserializer)?;
        if file.get("plan").is_none() {
            return Err(D::Error::custom(
                "this is no strategy, since it has no `plan`",
            ));
        }
        if !(1..=UNLABELLED_FORMAT).any(|known| file["clr_format"] == known) {
            let format = &file["clr_format"];
            return Err(D::Error::custom(format_args!(
                "strategy format {format} is not known to this clr, which reads formats 1 to {UNLABELLED_FORMAT}"
            )));
        }
        if !hashed::is_unchanged(&file) {
            return Err(D::Error::custom(
                "the strategy does not match its hash, so it was changed or damaged",
            ));
        }
        // It keeps its format, since a journal knows it by its hash.
        Self::of(Contents::deserialize(file).map_err(D::Error::custom)?).map_err(D::Error::custom)
    }
}

/// What `--strategy` takes. Serde reads the file of either.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Learned {
    /// It only picks the answer.
    Model(FittedModel),
    /// It also says what to buy.
    Strategy(Strategy),
}

impl<'de> Deserialize<'de> for Learned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = Value::deserialize(deserializer)?;
        let learned = match file.get("plan") {
            Some(_) => Strategy::deserialize(file).map(Self::Strategy),
            None => FittedModel::deserialize(file).map(Self::Model),
        };
        learned.map_err(D::Error::custom)
    }
}

impl Learned {
    /// The fitted vote, which a strategy holds too.
    pub fn model(&self) -> &FittedModel {
        match self {
            Self::Model(model) => model,
            Self::Strategy(strategy) => &strategy.0.model,
        }
    }

    /// The hash in its file, which names it.
    pub fn hash(&self) -> String {
        match self {
            Self::Model(model) => hashed::hash(model),
            Self::Strategy(strategy) => strategy.hash(),
        }
    }

    /// Whether it abstains by itself, since it was fitted to a greatest error.
    pub fn has_a_limit(&self) -> bool {
        self.model().min_confidence(None) > 0.0
    }

    /// The rules that it was fitted or tuned under.
    pub fn rules(&self) -> Result<Rules> {
        Rules::of_reader(self.model(), &self.signals())
    }

    /// The signals that it reads.
    pub fn signals(&self) -> Vec<&str> {
        match self {
            Self::Model(model) => model.signals(),
            Self::Strategy(strategy) => strategy.signals(),
        }
    }
}
