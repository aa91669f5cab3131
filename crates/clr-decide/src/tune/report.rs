//! The results of tuning. Serde gives what `clr tune --json` prints.

use std::collections::BTreeMap;

use clr_methods::Target;
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{
    gate::{Approach, Condition, Gate},
    trials::{Score, Trials},
};
use crate::buying::Strategy;

/// Held-out means over problems and random orders, with 95% intervals over problems.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// What `accuracy` counts. Serde and the command call it by this one's [measure](Target::measure).
    pub target: Target,
    /// The share of problems on which the answer meets the target.
    pub accuracy: f64,
    /// The 95% interval of the accuracy.
    pub accuracy_interval: [f64; 2],
    /// What one problem costs.
    pub cost: f64,
    /// The 95% interval of the cost.
    pub cost_interval: [f64; 2],
}

impl Figures {
    pub(super) fn of(scores: &[Score], trials: &Trials<'_>) -> Self {
        let questions = &trials.questions;
        let (accuracy, accuracy_interval) =
            questions.share_interval(scores.iter().map(|score| score.accuracy));
        let (cost, cost_interval) = questions.mean_interval(scores.iter().map(|score| score.cost));
        Self {
            target: trials.target,
            accuracy,
            accuracy_interval,
            cost,
            cost_interval: cost_interval.map(|end| end.max(0.0)),
        }
    }
}

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let measure = self.target.measure();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry(measure, &self.accuracy)?;
        map.serialize_entry(&format!("{measure}_interval"), &self.accuracy_interval)?;
        map.serialize_entry("cost", &self.cost)?;
        map.serialize_entry("cost_interval", &self.cost_interval)?;
        map.end()
    }
}

/// What each approach makes of one budget.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AtBudget {
    /// The mean cost allowed for one problem.
    pub budget: f64,
    /// The learned one if it is ahead by one standard error, and else the best of the others.
    pub winner: Approach,
    /// The budget that the winner is for. It is a smaller one if that did better.
    pub winner_budget: f64,
    /// The figures of the winner.
    #[serde(flatten)]
    pub figures: Figures,
    /// Whether the learned one keeps to the budget and beats all the others at 95%.
    pub gate: Gate,
    /// The conditions of that gate which do not hold.
    pub failed: Vec<Condition>,
    /// The figures of each approach that the budget allows.
    pub approaches: BTreeMap<Approach, Figures>,
}

/// A strategy, and how it did on problems that it had not seen.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tuning {
    /// The winning approach, learned again from all problems.
    #[serde(skip)]
    pub strategy: Strategy,
    /// How many problems there were.
    pub problems: usize,
    /// How each approach did on problems that it had not learned from.
    #[serde(flatten)]
    pub held_out: AtBudget,
    /// The strategy, as lines for a person to read.
    pub description: Vec<String>,
    /// Signs that the prices are not as they were meant.
    pub warnings: Vec<String>,
}
