//! The plans by which samples and signals are bought.

use clr_methods::{Ballot, Scoring, numbers::dot};
use clr_record::{is_same_name, log_probs};
use clr_vote::EarlyStop;
use serde::{Deserialize, Serialize};

/// How many inputs a [`GoOn`] rule has.
pub(crate) const DOUBTS: usize = 6;

/// What a rule for stopping goes by.
pub(crate) fn doubts(confidence: f64, mass: f64, share: f64) -> [f64; DOUBTS] {
    [
        1.0,
        1.0 - confidence,
        confidence * (1.0 - confidence),
        1.0 - mass,
        mass * (1.0 - mass),
        1.0 - share,
    ]
}

/// Whether to make the next purchase.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum GoOn {
    Always,
    /// Where these weights of the [`doubts`] expect a gain.
    If([f64; DOUBTS]),
}

impl GoOn {
    pub(crate) fn holds(&self, doubts: &[f64; DOUBTS]) -> bool {
        match self {
            Self::Always => true,
            Self::If(weights) => dot(weights, doubts) > 0.0,
        }
    }
}

/// What one step of a ladder buys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Buy {
    /// So many more. Without a name, from the one generator that there is.
    Samples {
        generator: Option<String>,
        count: usize,
    },
    /// What the ladder's [`Scoring`] asks for and has not got yet.
    Scores,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    /// Where this fails, the ladder ends.
    pub(crate) when: GoOn,
    pub(crate) buy: Buy,
}

/// Steps to take while a fitted vote is in doubt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ladder {
    pub(crate) steps: Vec<Step>,
    pub(crate) scoring: Option<Scoring>,
}

/// Which samples have their claims checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verify {
    /// Only as many as it takes for the winner to be certain, in at most three waves.
    #[default]
    Lazily,
    /// All that have an answer.
    All,
    /// None, so members are counted.
    None,
}

/// How many of its samples a plan draws. A strategy's file says only whether it stops early.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "bool", into = "bool")]
#[non_exhaustive]
pub enum Drawing {
    /// All, at once.
    #[default]
    All,
    /// In rounds that double, until the lead is safe.
    Doubling(EarlyStop),
    /// Only those that are sure to be needed, until the lead is safe at 95%. It takes more rounds, and
    /// is for strategies, which are tuned for their cost alone.
    Sparingly,
}

impl From<bool> for Drawing {
    fn from(stops_early: bool) -> Self {
        if stops_early {
            Self::Sparingly
        } else {
            Self::All
        }
    }
}

impl From<Drawing> for bool {
    fn from(drawing: Drawing) -> Self {
        drawing != Drawing::All
    }
}

/// Draws samples and then verifies them, by no learned rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FixedPlan {
    /// The generator of each sample that may be drawn.
    pub(crate) generators: Vec<Option<String>>,
    #[serde(rename = "stops_early")]
    pub(crate) drawing: Drawing,
    pub(crate) verify: Verify,
}

impl FixedPlan {
    /// Each generator that it may ask for, and how many samples of it.
    pub(super) fn draws(&self) -> impl Iterator<Item = (Option<&str>, usize)> {
        self.generators.iter().map(|name| (name.as_deref(), 1))
    }
}

/// Follows one of two plans by chance, so as to spend a budget that lies between their costs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Split {
    /// The share of the problems that get the dear plan.
    pub(crate) share: f64,
    pub(crate) cheap: FixedPlan,
    pub(crate) dear: FixedPlan,
}

impl Split {
    /// The plan of the problem called `name`, and then the other. The same name always gets the same.
    pub(super) fn plans_for(&self, name: &str) -> [&FixedPlan; 2] {
        let [a, b, c, d, ..] = *blake3::hash(name.as_bytes()).as_bytes();
        let lot = f64::from(u32::from_le_bytes([a, b, c, d])) / f64::from(u32::MAX);
        if lot < self.share {
            [&self.dear, &self.cheap]
        } else {
            [&self.cheap, &self.dear]
        }
    }
}

/// What is followed on one problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Plan {
    Ladder(Ladder),
    #[serde(rename = "counting")]
    Fixed(FixedPlan),
}

/// What a strategy holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Plans {
    Split(Split),
    /// One plan for every problem.
    #[serde(untagged)]
    One(Plan),
}

/// What generators and signals cost, by name, in the unit of the samples' `cost`.
///
/// ```
/// let mut prices = clr_decide::Prices::default();
/// prices.set("judge", 0.25)?;
/// assert_eq!([prices.of_signal("judge"), prices.of_signal("prm"), prices.of_signal("logprob:mean")], [0.25, 1.0, 0.0]);
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prices(std::collections::BTreeMap<String, f64>);

impl Prices {
    /// Sets the price of one sample from a generator, or of a signal on one sample.
    pub fn set(&mut self, name: &str, price: f64) -> clr_vote::Result<()> {
        if !(price.is_finite() && price >= 0.0) {
            let cause = format_args!("the price of `{name}` must be a number from 0 up");
            return Err(clr_vote::Error::new(clr_vote::ErrorKind::Config, cause));
        }
        self.0.insert(name.into(), price);
        Ok(())
    }

    /// These prices, less those of some `names`.
    #[must_use]
    pub fn without(&self, names: &[String]) -> Self {
        let mut prices = self.clone();
        prices
            .0
            .retain(|own, _| !names.iter().any(|name| is_same_name(own, name)));
        prices
    }

    /// Each name that has a price, and that price.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, &price)| (name.as_str(), price))
    }

    /// Whether this name has a price.
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// These prices, and those of `others` for the `known` names that have none.
    #[must_use]
    pub fn or(mut self, others: &Self, known: &[&str]) -> Self {
        for &name in known {
            if let (None, Some(price)) = (self.get(name), others.get(name)) {
                self.0.insert(name.into(), price);
            }
        }
        self
    }

    /// Refuses a price for a name that is not among the `known` generators and signals.
    pub fn check_names(&self, known: &[&str]) -> clr_vote::Result<()> {
        let is_unknown = |name: &&String| !known.iter().any(|known| is_same_name(known, name));
        let Some(name) = self.0.keys().find(is_unknown) else {
            return Ok(());
        };
        let known = if known.is_empty() {
            "none".into()
        } else {
            known.join(", ")
        };
        let cause = format_args!(
            "`{name}` has a price, but is no generator or signal here; there are: {known}"
        );
        Err(clr_vote::Error::new(clr_vote::ErrorKind::Config, cause))
    }

    fn get(&self, name: &str) -> Option<f64> {
        let alike = || {
            self.0
                .iter()
                .find(|(own, _)| is_same_name(own, name))
                .map(|(_, price)| price)
        };
        self.0.get(name).or_else(alike).copied()
    }

    /// Its price, or else 1. Those that log-probs give come with the sample, and are always free.
    pub fn of_signal(&self, name: &str) -> f64 {
        if name.starts_with(log_probs::PREFIX) {
            0.0
        } else {
            self.get(name).unwrap_or(1.0)
        }
    }

    /// The price of its sample, or nothing if its request failed.
    pub fn of_ballot(&self, ballot: &Ballot) -> f64 {
        match ballot.failed {
            true => 0.0,
            false => self.of_sample(ballot.generator.as_deref(), ballot.cost),
        }
    }

    /// Its generator's price, or else its own `cost`, or else 1.
    pub fn of_sample(&self, generator: Option<&str>, cost: Option<f64>) -> f64 {
        generator
            .and_then(|name| self.get(name))
            .or(cost)
            .unwrap_or(1.0)
    }
}
