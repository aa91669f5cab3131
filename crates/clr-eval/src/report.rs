//! The results of an evaluation. Serde gives what `clr eval --json` prints.

use std::collections::BTreeMap;

use clr_decide::Method;
use serde::Serialize;

use crate::statistics::Calibration;

/// How the methods compare. Shares run from 0 to 1, and every figure is a mean over problems.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// How many problems there are.
    pub problems: usize,
    /// The share of samples that are right.
    pub pass_at_1: f64,
    /// The share of problems with a right sample, which no method can beat.
    pub oracle: f64,
    /// The share of answers that were verified. Below 1, the gaps were filled from the same
    /// cluster.
    pub verified: f64,
    /// Every method. `Fitted` is missing when there is too little data.
    pub methods: BTreeMap<Method, MethodReport>,
    /// Accuracy at fewer samples, up to the most that every problem has.
    pub by_k: Vec<AtK>,
    /// CLR against a majority vote on twice the samples.
    pub equal_calls: Vec<EqualCalls>,
    /// Of the fitted vote's confidence, cross-validated.
    pub calibration: Option<Calibration>,
    /// What to do, in one sentence.
    pub advice: String,
}

/// One method's results.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MethodReport {
    /// The share of problems answered rightly.
    pub accuracy: f64,
    /// A paired 95% bootstrap interval for its accuracy less majority's.
    pub vs_majority: [f64; 2],
    /// Samples drawn.
    pub samples: f64,
    /// Samples verified.
    pub verifications: f64,
    /// Tokens in the samples drawn.
    pub tokens: f64,
    /// Problems that it gets right and majority does not.
    pub rescued: usize,
    /// Problems that majority gets right and it does not.
    pub spoiled: usize,
    /// Problems on which a fixed method had to go by length or order.
    pub ties: usize,
    /// The accuracy between losing all of those ties and winning them all.
    pub ties_worth: f64,
    /// The sample that it picked in each problem.
    #[serde(skip)]
    pub choices: Vec<Option<usize>>,
}

/// Accuracy on random subsets of `k` samples, drawn without replacement.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AtK {
    /// The size of the subsets.
    pub k: usize,
    /// The unbiased chance that a subset holds a right sample.
    pub pass_at_k: f64,
    /// Of each fixed method.
    pub accuracy: BTreeMap<Method, f64>,
}

/// CLR on `calls / 2` samples, each verified, against a majority vote on `calls` samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EqualCalls {
    /// What each spends.
    pub calls: usize,
    /// CLR's accuracy.
    pub clr: f64,
    /// Majority's accuracy.
    pub majority: f64,
}

impl Evaluation {
    /// The results of `method`.
    pub fn method(&self, method: Method) -> Option<&MethodReport> {
        self.methods.get(&method)
    }

    /// The methods worth listing. Without verdicts, the others all come to the majority vote.
    pub fn distinct_methods(&self) -> impl Iterator<Item = (Method, &MethodReport)> {
        let without_verdicts = [Method::Majority, Method::Fitted, Method::ClrAdaptive];
        let all = self
            .methods
            .iter()
            .map(|(&method, report)| (method, report));
        all.filter(move |(method, _)| self.verified > 0.0 || without_verdicts.contains(method))
    }
}
