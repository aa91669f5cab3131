//! Compares a learned strategy with the simple approaches, on problems that it has not seen. The gate says
//! whether its lead is shown. A likely lead is enough for it to be written.

use std::{collections::BTreeMap, fmt};

use clr_methods::{
    LEAST_Z_SCORE, Questions,
    numbers::{Z_95, mean},
};
use serde::Serialize;

use super::trials::Score;

/// The held-out cost may be this share above the budget, which is about its noise.
const COST_TOLERANCE: f64 = 0.1;

/// Means of the same values in another order differ by less.
pub(super) const ROUNDING: f64 = 1e-6;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Condition {
    /// The strategy keeps to the budget.
    Cap,
    /// It is more accurate than this approach, by more than chance.
    #[serde(rename = "rival")]
    Baseline(Approach),
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cap => f.write_str("it costs more than the budget"),
            Self::Baseline(approach) => write!(f, "it does not clearly beat {approach}"),
        }
    }
}

/// Both met the same problems in the same orders, so they are compared problem by problem. The lead is in
/// standard errors.
pub(super) fn lead(own: &[Score], baseline: &[Score], questions: &Questions) -> f64 {
    let gains = own
        .iter()
        .zip(baseline)
        .map(|(own, baseline)| own.accuracy - baseline.accuracy);
    questions.z_score(gains.map(|gain| if gain.abs() < ROUNDING { 0.0 } else { gain }))
}

/// The conditions that the `learned` scores fail.
pub(super) fn failures(
    learned: &[Score],
    baselines: &BTreeMap<Approach, Vec<Score>>,
    budget: f64,
    questions: &Questions,
) -> Vec<Condition> {
    let is_too_dear =
        mean(learned.iter().map(|score| score.cost)) > budget * (1.0 + COST_TOLERANCE);
    let unbeaten = baselines
        .iter()
        .filter(|(_, scores)| lead(learned, scores, questions) <= Z_95);
    let unbeaten = unbeaten.map(|(&approach, _)| Condition::Baseline(approach));
    is_too_dear
        .then_some(Condition::Cap)
        .into_iter()
        .chain(unbeaten)
        .collect()
}

/// The approach to write, given the conditions that the `learned` one has `failed`.
pub(super) fn winner(
    learned: &[Score],
    baselines: &BTreeMap<Approach, Vec<Score>>,
    failed: &[Condition],
    questions: &Questions,
) -> Approach {
    let is_ahead = |best: &Approach| lead(learned, &baselines[best], questions) > LEAST_Z_SCORE;
    best_baseline(baselines)
        .filter(|best| failed.contains(&Condition::Cap) || !is_ahead(best))
        .unwrap_or(Approach::Learned)
}

/// The most accurate of `baselines`, and of equals the cheapest.
fn best_baseline(baselines: &BTreeMap<Approach, Vec<Score>>) -> Option<Approach> {
    let means = baselines
        .iter()
        .map(|(&approach, scores)| (approach, Score::mean(scores.iter().copied())));
    let best = means.reduce(|best, next| {
        let gain = next.1.accuracy - best.1.accuracy;
        let is_cheaper = next.1.cost < best.1.cost * (1.0 - ROUNDING);
        if gain > ROUNDING || gain > -ROUNDING && is_cheaper {
            next
        } else {
            best
        }
    });
    best.map(|(approach, _)| approach)
}

/// A way to spend a budget. It displays as JSON spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Approach {
    /// A ladder of purchases with learned rules for stopping.
    Learned,
    /// As many samples as the budget buys, from each generator in turn.
    FixedK,
    /// Samples until the lead is safe, with as high a cap as the budget allows.
    EarlyStop,
    /// As many samples of the best generator as the budget buys, or one if there is no other.
    BestGenerator,
    /// A share of the problems for each of two generators, so that the whole budget is spent.
    Split,
}

impl Approach {
    /// All but the learned one.
    pub const SIMPLE: [Self; 4] = [
        Self::FixedK,
        Self::EarlyStop,
        Self::BestGenerator,
        Self::Split,
    ];
}
