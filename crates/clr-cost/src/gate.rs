//! Pooled held-out totals, and the promotion gate.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
            Self::Quality(name) => write!(f, "its {name} is below that of never calling"),
        }
    }
}

/// Whether a head may be deployed, as its file says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Promotion {
    /// Validation selected it for the primary seed, and the gate passed.
    Promoted,
    /// Validation selected it for the primary seed, but these conditions of the gate do not hold.
    Failed(Vec<Condition>),
    /// It is of another penalty or seed, and is kept only to check the study.
    NotSelected,
}

impl fmt::Display for Promotion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Promoted => f.write_str("it passed the gate"),
            Self::Failed(conditions) => {
                let reasons: Vec<String> = conditions.iter().map(ToString::to_string).collect();
                write!(f, "it failed the gate: {}", reasons.join("; "))
            }
            Self::NotSelected => f.write_str("it is no selected head of the primary seed"),
        }
    }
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
    /// The same in words, each with its amounts.
    #[serde(skip)]
    pub reasons: Vec<String>,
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
            reasons: Vec::new(),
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
        let mut failures = Vec::new();
        if self.cost > always.cost {
            failures.push((Condition::Cost, against(self.cost, always.cost)));
        }
        let cap = always.calls * cap_percent / 100;
        if self.calls > cap {
            failures.push((Condition::Cap, format!("{} against {cap}", self.calls)));
        }
        for (name, &value) in &self.qualities {
            if value < never.qualities[name] {
                let amounts = against(value, never.qualities[name]);
                failures.push((Condition::Quality(name.clone()), amounts));
            }
        }
        if let Some(rule) = rule.filter(|rule| !dominates(rule)) {
            let cost = against(self.cost, rule.cost);
            let amounts = format!("cost {cost}, calls {} against {}", self.calls, rule.calls);
            failures.push((Condition::Dominance, amounts));
        }
        for (condition, amounts) in failures {
            self.reasons.push(format!("{condition} ({amounts})"));
            self.failed.push(condition);
        }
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

/// To four decimals, or in full if that would not tell them apart.
fn against(own: f64, other: f64) -> String {
    match [own, other].map(|value| (value * 1e4).round() / 1e4 + 0.0) {
        [own, other] if own != other => format!("{own} against {other}"),
        _ => format!("{own} against {other}"),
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
        reasons: vec![],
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
