//! The results of an evaluation. Serde gives what `clr eval --json` prints.

use std::collections::BTreeMap;

use clr_decide::{AtBudget, Prices, rounded};
use clr_methods::{Confidence, Method};
use serde::Serialize;

use crate::{
    curve::{AtK, EqualCalls},
    rows::{Row, Rows},
    statistics::Calibration,
    study::{
        confidence::AtCoverage,
        groups::{AtM, Group},
        served::Served,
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
    /// What fixed the intervals, the subsets and the orders.
    pub seed: u64,
    /// Those that were set. Anything else has its default.
    pub prices: Prices,
    /// Every method that ran, every signal and every generator. `Fitted` and `Unlabelled` are
    /// cross-validated, and missing where they cannot be fitted.
    #[serde(flatten)]
    pub rows: Rows,
    /// CLR's accuracy with merged fields, if that was asked for. An answer that no sample gave is right
    /// only if it is the gold answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_fields: Option<f64>,
    /// What the DeepConf methods went by, if they ran: the best that any problem has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deepconf_by: Option<Confidence>,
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
    /// What voting did, if the problems are a server's log. It covers those without a grade too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served: Option<Served>,
    /// By each value of the field that was asked for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by: BTreeMap<String, Group>,
    /// CLR at each exponent that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sweep_m: Vec<AtM>,
    /// What to do, in a few sentences.
    pub advice: String,
}

impl Evaluation {
    /// The results of `method`, if it ran.
    pub fn method(&self, method: Method) -> Option<&Row> {
        self.rows.get(method)
    }

    /// The groups that have graded problems, each with its value of the field.
    pub fn graded_groups(&self) -> impl Iterator<Item = (&String, &Group)> {
        self.by.iter().filter(|(_, group)| group.problems > 0)
    }

    /// What a reader of the table should know, in sentences.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        notes.extend(
            self.deepconf_by
                .and_then(Confidence::caveat)
                .map(|own| format!("Note: {own}.")),
        );
        let main = [Method::Majority, Method::Clr].map(|own| self.method(own));
        for Row {
            name,
            ties,
            ties_worth,
            ..
        } in main.into_iter().flatten().filter(|row| row.ties > 0)
        {
            let (problems, points) = (self.problems, 100.0 * ties_worth);
            notes.push(format!("{name}: length or order decided {ties} of {problems}, which is worth {points:.1} points."));
        }
        for Row { name, problems, .. } in
            self.rows.iter().filter(|row| row.problems < self.problems)
        {
            notes.push(format!(
                "{name}: its figures are of the {problems} problems that have that generator."
            ));
        }
        notes.extend(self.rows.frozen().map(answering));
        notes.extend(self.calibration.as_ref().map(calibrated));
        notes
    }
}

fn answering(row: &Row) -> String {
    let share = |share: f64, interval: [f64; 2]| {
        format!(
            "{} ({})",
            percent(share),
            interval.map(percent).join(" to ")
        )
    };
    let errs = (row.error.zip(row.error_interval))
        .map(|(error, interval)| format!(" It is wrong on {} of those.", share(error, interval)));
    format!(
        "The {} answers {} of the problems, at a cost of {} ({}).{}",
        row.name,
        share(row.answered, row.answered_interval),
        rounded(row.cost),
        row.cost_interval.map(rounded).join(" to "),
        errs.unwrap_or_default()
    )
}

/// A confidence that is the same on every problem has a low ECE too, so its skill is told beside that.
fn calibrated(
    Calibration {
        ece, brier_skill, ..
    }: &Calibration,
) -> String {
    let verdict = match *brier_skill > 0.0 {
        true => "",
        false => {
            " So it tells right from wrong no better than a constant would: do not abstain by it."
        }
    };
    format!(
        "The fitted vote is cross-validated. Its confidence has ECE {ece:.3} and Brier skill {brier_skill:.3}.{verdict}"
    )
}

/// A share as reports write it.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
