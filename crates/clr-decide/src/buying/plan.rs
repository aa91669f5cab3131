//! The plans by which samples and signals are bought.

use clr_record::{is_same_name, log_probs};
use serde::{Deserialize, Serialize};

use crate::numbers::dot;

/// How many inputs a [`GoOn`] rule has.
pub const DOUBTS: usize = 6;

/// What a rule for stopping goes by.
pub fn doubts(confidence: f64, mass: f64, share: f64) -> [f64; DOUBTS] {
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
pub enum GoOn {
    Always,
    /// Where these weights of the [`doubts`] expect a gain.
    If([f64; DOUBTS]),
}

impl GoOn {
    pub fn holds(&self, doubts: &[f64; DOUBTS]) -> bool {
        match self {
            Self::Always => true,
            Self::If(weights) => dot(weights, doubts) > 0.0,
        }
    }
}

/// What one step of a ladder buys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Buy {
    /// So many more. Without a name, from the one generator that there is.
    Samples {
        generator: Option<String>,
        count: usize,
    },
    /// What the ladder's [`Scoring`] asks for and has not got yet.
    Scores,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Where this fails, the ladder ends.
    pub when: GoOn,
    pub buy: Buy,
}

/// Which samples get the signals that cost something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scoring {
    /// The first so many that give each answer; `None` is all.
    pub per_answer: Option<usize>,
    /// But only the first so many while every answer is the same.
    pub while_unanimous: Option<usize>,
}

impl Scoring {
    /// Says for each sample, given by its cluster, whether it is scored. More samples never take
    /// an earlier one out.
    pub fn mark(self, clusters: impl Iterator<Item = Option<usize>>, marks: &mut Vec<bool>) {
        let mut members: Vec<usize> = Vec::new();
        marks.clear();
        for cluster in clusters {
            let Some(cluster) = cluster else {
                marks.push(false);
                continue;
            };
            members.resize(members.len().max(cluster + 1), 0);
            members[cluster] += 1;
            marks.push(self.per_answer.is_none_or(|most| members[cluster] <= most));
        }
        if let Some(most) = self.while_unanimous
            && members.iter().filter(|&&count| count > 0).count() < 2
        {
            marks
                .iter_mut()
                .filter(|mark| **mark)
                .skip(most)
                .for_each(|mark| *mark = false);
        }
    }
}

/// Steps to take while a fitted vote is in doubt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ladder {
    pub steps: Vec<Step>,
    pub scoring: Option<Scoring>,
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

/// Draws samples and then verifies them, by no learned rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counting {
    /// The generator of each sample that may be drawn.
    pub generators: Vec<Option<String>>,
    pub stops_early: bool,
    pub verify: Verify,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Plan {
    Ladder(Ladder),
    Counting(Counting),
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

    /// The names that have a price.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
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

    /// Its generator's price, or else its own `cost`, or else 1.
    pub fn of_sample(&self, generator: Option<&str>, cost: Option<f64>) -> f64 {
        generator
            .and_then(|name| self.get(name))
            .or(cost)
            .unwrap_or(1.0)
    }
}
