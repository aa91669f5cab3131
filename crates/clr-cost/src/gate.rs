//! Pooled held-out totals, and the promotion gate.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use crate::Table;

/// The verdict of the promotion gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Gate {
    /// Every condition holds.
    Pass,
    /// Some condition does not.
    Fail,
}

/// A condition of the gate. It displays as the way in which it failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Condition {
    /// It costs no more than always calling.
    Cost,
    /// Its calls stay under the cap.
    Cap,
    /// It is no worse than the rule in cost and in calls, and better in one. Only learned policies
    /// need this.
    Dominance,
    /// It [beats](Spending::beats) the alternative of this name, which had the same budget.
    Rival(String),
    /// This quality is no lower than never calling.
    #[serde(untagged)]
    Quality(String),
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cost => f.write_str("it costs more than always calling"),
            Self::Cap => f.write_str("it makes more calls than the cap allows"),
            Self::Dominance => f.write_str("it does not dominate the rule in both cost and calls"),
            Self::Rival(name) => write!(f, "it does not beat {name}"),
            Self::Quality(name) => write!(f, "its {name} is below that of never calling"),
        }
    }
}

/// What a policy spent on held-out problems, and what it lost there, both as means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spending {
    spent: f64,
    loss: f64,
}

impl Spending {
    /// Each in any one unit, such as calls and the share of wrong answers.
    pub fn new(spent: f64, loss: f64) -> Self {
        Self { spent, loss }
    }

    /// Whether it loses less, or as much for less.
    pub fn beats(self, other: Self) -> bool {
        /// Means of the same values in another order differ by less.
        const ROUNDING: f64 = 1e-9;
        if (self.loss - other.loss).abs() > ROUNDING {
            self.loss < other.loss
        } else {
            self.spent < other.spent * (1.0 - ROUNDING)
        }
    }
}

/// The gate for a policy that was given a budget: the conditions that it fails, which are none if
/// it spends at most `cap` and beats every one of the named `rivals`.
///
/// ```
/// use clr_cost::{Condition, Spending, promotion};
///
/// let rivals = [("fixed-k".into(), Spending::new(5.0, 0.21))];
/// assert_eq!(promotion(Spending::new(4.8, 0.19), 5.0, rivals.clone()), []);
/// assert_eq!(promotion(Spending::new(5.2, 0.19), 5.0, rivals), [Condition::Cap]);
/// ```
pub fn promotion(
    own: Spending,
    cap: f64,
    rivals: impl IntoIterator<Item = (String, Spending)>,
) -> Vec<Condition> {
    let unbeaten = rivals.into_iter().filter(|(_, rival)| !own.beats(*rival));
    let over_cap = (own.spent > cap).then_some(Condition::Cap);
    over_cap
        .into_iter()
        .chain(unbeaten.map(|(name, _)| Condition::Rival(name)))
        .collect()
}

/// What one policy did over all held-out rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PolicyReport {
    /// `never`, `always`, `oracle`, `rule`, `zero-penalty` or `selected`.
    pub policy: &'static str,
    /// Of a learned policy.
    pub seed: Option<u64>,
    /// How often it called the helper.
    pub calls: usize,
    /// Its total cost.
    pub cost: f64,
    /// The mean of each quality.
    pub qualities: BTreeMap<String, f64>,
    /// `None` for the controls, which are never promoted.
    pub gate: Option<Gate>,
    /// The conditions that do not hold.
    pub failed: Vec<Condition>,
}

impl PolicyReport {
    pub(crate) fn new(policy: &'static str, table: &Table, calls: &[bool]) -> Self {
        let rows = || table.rows.iter().zip(calls);
        let quality = |at: usize| {
            rows()
                .map(|(row, &call)| row.qualities[at][usize::from(call)])
                .sum::<f64>()
                / calls.len() as f64
        };
        Self {
            policy,
            seed: None,
            calls: calls.iter().filter(|&&call| call).count(),
            cost: rows()
                .map(|(row, &call)| {
                    if call {
                        row.cost_with
                    } else {
                        row.cost_without
                    }
                })
                .sum(),
            qualities: table
                .qualities
                .iter()
                .enumerate()
                .map(|(at, name)| (name.clone(), quality(at)))
                .collect(),
            gate: None,
            failed: Vec::new(),
        }
    }

    pub(crate) fn gated(
        mut self,
        never: &Self,
        always: &Self,
        rule: Option<&Self>,
        cap_percent: usize,
    ) -> Self {
        let dominates = |rule: &Self| {
            self.cost <= rule.cost
                && self.calls <= rule.calls
                && (self.cost, self.calls) != (rule.cost, rule.calls)
        };
        let lowered = self
            .qualities
            .iter()
            .filter(|&(name, value)| *value < never.qualities[name]);
        self.failed = ((self.cost > always.cost)
            .then_some(Condition::Cost)
            .into_iter())
        .chain((self.calls * 100 > always.calls * cap_percent).then_some(Condition::Cap))
        .chain(lowered.map(|(name, _)| Condition::Quality(name.clone())))
        .chain(
            rule.filter(|rule| !dominates(rule))
                .map(|_| Condition::Dominance),
        )
        .collect();
        Self {
            gate: Some(if self.failed.is_empty() {
                Gate::Pass
            } else {
                Gate::Fail
            }),
            ..self
        }
    }
}

#[test]
fn each_condition_fails_alone() {
    let report = |calls, cost, recall| PolicyReport {
        policy: "",
        seed: None,
        calls,
        cost,
        qualities: [("recall".into(), recall)].into(),
        gate: None,
        failed: vec![],
    };
    let failed = |own: PolicyReport, rule| {
        own.gated(
            &report(0, 20.0, 0.5),
            &report(100, 10.0, 0.9),
            Some(&rule),
            90,
        )
        .failed
    };
    assert_eq!(failed(report(90, 10.0, 0.5), report(90, 11.0, 0.5)), []);
    assert_eq!(
        failed(report(90, 10.5, 0.5), report(90, 11.0, 0.5)),
        [Condition::Cost]
    );
    assert_eq!(
        failed(report(91, 10.0, 0.5), report(95, 11.0, 0.5)),
        [Condition::Cap]
    );
    assert_eq!(
        failed(report(90, 10.0, 0.4), report(90, 11.0, 0.5)),
        [Condition::Quality("recall".into())]
    );
    assert_eq!(
        failed(report(90, 10.0, 0.5), report(90, 10.0, 0.5)),
        [Condition::Dominance]
    );
    assert_eq!(
        failed(report(90, 9.0, 0.5), report(89, 10.0, 0.5)),
        [Condition::Dominance]
    );
}
