//! The results of an evaluation. Serde gives what `clr eval --json` prints.

use std::collections::BTreeMap;

use clr_decide::AtBudget;
use clr_methods::{Confidence, Method};
use serde::Serialize;

use crate::{
    statistics::Calibration,
    study::{
        confidence::{AtCoverage, FittedAtK},
        groups::{AtM, Group},
        sources::{GeneratorReport, SignalReport},
    },
};

/// How the methods compare. Shares run from 0 to 1, and every figure is a mean over problems.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// How many problems there are.
    pub problems: usize,
    /// How many different questions they ask. Intervals count each once.
    pub questions: usize,
    /// The signals that equal the grade, which fitting and the advice left out.
    pub leaked: Vec<String>,
    /// The share of samples that are right.
    pub pass_at_1: f64,
    /// The share of problems with a right sample, which no method can beat.
    pub oracle: f64,
    /// The share of answers that were verified. The others borrow a reliability, as in any vote.
    pub verified: f64,
    /// Every method. `Fitted` and `Unlabelled` are cross-validated, and missing when there is too
    /// little data.
    pub methods: BTreeMap<Method, MethodReport>,
    /// CLR's accuracy with merged fields, if that was asked for. An answer that no sample gave is right
    /// only if it is the gold answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_fields: Option<f64>,
    /// What the DeepConf methods went by: the best that any problem has.
    pub deepconf_by: Confidence,
    /// Accuracy at fewer samples, up to the most that every problem has.
    pub by_k: Vec<AtK>,
    /// CLR against a majority vote on twice the samples.
    pub equal_calls: Vec<EqualCalls>,
    /// How well the fitted vote's confidence holds on problems that it has not seen.
    pub calibration: Option<Calibration>,
    /// The fitted vote's accuracy where it answers only its surest problems.
    pub coverage: Vec<AtCoverage>,
    /// Each signal alone.
    pub signals: BTreeMap<String, SignalReport>,
    /// Each generator alone.
    pub generators: BTreeMap<String, GeneratorReport>,
    /// Accuracy against cost, for a tuned strategy and the simple alternatives, if that was asked
    /// for.
    pub frontier: Vec<AtBudget>,
    /// By each value of the field that was asked for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by: BTreeMap<String, Group>,
    /// CLR at each exponent that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sweep_m: Vec<AtM>,
    /// The fitted vote's confidence on each problem; none if there is too little data.
    #[serde(skip)]
    pub confidences: Vec<Option<f64>>,
    /// What to do, in a sentence or two.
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
    /// The accuracy of each fixed method.
    pub accuracy: BTreeMap<Method, f64>,
    /// Their 95% intervals over problems.
    pub intervals: BTreeMap<Method, [f64; 2]>,
    /// Unless there is too little data.
    pub fitted: Option<FittedAtK>,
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
    /// What to say of the DeepConf methods, if they are shown and something stood in for their measure.
    pub fn deepconf_caveat(&self) -> Option<String> {
        let mut shown = self.distinct_methods().map(|(method, _)| method);
        self.deepconf_by.caveat().filter(|_| {
            shown.any(|method| matches!(method, Method::Deepconf10 | Method::Deepconf90))
        })
    }

    /// What the methods are to be read beside: the name, the accuracy and the samples drawn.
    pub fn yardsticks(&self) -> impl Iterator<Item = (&'static str, f64, f64)> {
        let all = self.methods[&Method::Clr].samples;
        let merged = self
            .merged_fields
            .map(|accuracy| ("clr with merged fields", accuracy, all));
        merged
            .into_iter()
            .chain([("one sample", self.pass_at_1, 1.0)])
    }

    /// The results of `method`.
    pub fn method(&self, method: Method) -> Option<&MethodReport> {
        self.methods.get(&method)
    }

    /// The methods worth listing. Without verdicts, the others all come to the majority vote.
    pub fn distinct_methods(&self) -> impl Iterator<Item = (Method, &MethodReport)> {
        let has_log_probs = self
            .signals
            .contains_key(clr_record::log_probs::LOWEST_WINDOW);
        let has_sources = !self.signals.is_empty() || self.generators.len() > 1;
        let all = self
            .methods
            .iter()
            .map(|(&method, report)| (method, report));
        all.filter(move |(method, _)| match method {
            _ if self.verified > 0.0 => true,
            Method::Majority | Method::Fitted | Method::ClrAdaptive => true,
            Method::Deepconf10 | Method::Deepconf90 => has_log_probs,
            Method::Unlabelled => has_sources,
            _ => false,
        })
    }
}
