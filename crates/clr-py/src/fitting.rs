//! `evaluate`, `fit` and `tune`.

use clr_decide::{Prices, Target};
use clr_eval::{Goal, Study, Supervision};
use clr_pipeline::{Dataset, Measured, OnWarning, Preparer};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::{
    answers::Weighting,
    errors::{from_input, from_vote, invalid, keyword},
    input::Input,
    judge::JudgeIn,
    stored::{Model, Strategy},
};

/// A result, and the warnings for Python to give.
type Warned<T> = PyResult<(T, Vec<String>)>;

impl Input<'_> {
    /// Runs a `command` on all the problems, with Python free to do other things.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        preparer: &Preparer,
        command: impl FnOnce(Dataset, OnWarning<'_>) -> Result<T, clr_record::Error> + Send,
    ) -> Warned<T> {
        let dataset = Dataset::new(self.problems(py, preparer)?, preparer).map_err(from_input)?;
        let mut warnings = dataset.summary().reading_warnings();
        warnings.extend(preparer.check_gold().map_err(from_input)?);
        let result = py
            .detach(|| command(dataset, &mut |warning| warnings.push(warning)))
            .map_err(from_input)?;
        let warnings = warnings.iter().map(|warning| warning.spelled(keyword));
        Ok((result, warnings.collect()))
    }
}

fn prices(named: Vec<(String, f64)>) -> PyResult<Prices> {
    let mut prices = Prices::default();
    for (name, price) in named {
        prices.set(&name, price).map_err(from_vote)?;
    }
    Ok(prices)
}

/// Through a value, so that pairs arrive as lists, as they do from the command's JSON.
fn as_json<'py>(py: Python<'py>, report: impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize(
        py,
        &serde_json::to_value(report).map_err(invalid)?,
    )?)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct StudyIn {
    stop_at: f64,
    seed: u64,
    by: Option<String>,
    sweep_m: Vec<usize>,
    baseline: Option<String>,
    price: Vec<(String, f64)>,
    frontier: bool,
    per_problem: bool,
}

#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    input: Input<'py>,
    rule: Weighting,
    asked: StudyIn,
    frozen: JudgeIn<'py>,
) -> Warned<Bound<'py, PyAny>> {
    let mut study = Study::default();
    study.early_stop = clr_vote::EarlyStop::new(asked.stop_at).map_err(invalid)?;
    study.seed = asked.seed;
    study.by = asked.by;
    study.sweep_m = asked.sweep_m;
    study.baseline = asked.baseline;
    study.prices = prices(asked.price)?;
    study.frontier = asked.frontier;
    let (judge, mut preparer) = (frozen.judge()?, input.preparer(rule)?);
    if judge.learned.is_some() {
        judge.adapt(&mut preparer).map_err(from_vote)?;
    }
    preparer.read.fields.extend(study.by.clone());
    let (measured, mut warnings) = input.run(py, &preparer, |dataset, on_warning| {
        let needs_grades = asked.per_problem || dataset.summary().problems() == 0;
        dataset.evaluate(&study, &judge, needs_grades, on_warning, &drop)
    })?;
    let report = match measured {
        Measured::Agreement(agreement) => {
            if agreement.served.is_none() {
                warnings.push("no problem is graded, so only agreement is measured".into());
            }
            as_json(py, agreement)?
        }
        Measured::Accuracy(both) => {
            let (graded, evaluation) = &*both;
            let report = as_json(py, evaluation)?;
            if asked.per_problem {
                report.set_item("per_problem", as_json(py, graded.per_problem(evaluation))?)?;
            }
            report
        }
    };
    Ok((report, warnings))
}

#[pyfunction]
pub(crate) fn fit(
    py: Python<'_>,
    input: Input<'_>,
    rule: Weighting,
    unlabelled: bool,
    max_error: Option<f64>,
) -> Warned<Model> {
    let mut preparer = input.preparer(rule)?;
    preparer.grade = !unlabelled;
    let supervision = match max_error {
        _ if unlabelled => Supervision::Unlabelled,
        Some(max_error) => Supervision::MaxError(max_error),
        None => Supervision::Grades,
    };
    input.run(py, &preparer, |dataset, on_warning| {
        dataset.fit(supervision, on_warning, &drop).map(Model)
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct GoalIn {
    cost: Option<f64>,
    accuracy: Option<f64>,
    agreement: Option<f64>,
    unlabelled: bool,
    price: Vec<(String, f64)>,
    seed: u64,
}

#[pyfunction]
pub(crate) fn tune<'py>(
    py: Python<'py>,
    input: Input<'py>,
    rule: Weighting,
    asked: GoalIn,
) -> Warned<(Strategy, Bound<'py, PyAny>)> {
    let goal = match (
        asked.unlabelled,
        asked.cost,
        asked.accuracy,
        asked.agreement,
    ) {
        (_, Some(cost), None, None) => Goal::Cost(cost),
        (false, None, Some(share), None) | (true, None, None, Some(share)) => Goal::Accuracy(share),
        (false, .., Some(_)) => return Err(invalid("agreement needs unlabelled=True")),
        (false, ..) => return Err(invalid("give either cost or accuracy")),
        (true, ..) => return Err(invalid("without labels, give either cost or agreement")),
    };
    let target = if asked.unlabelled {
        Target::FullVote
    } else {
        Target::Grades
    };
    let (prices, mut preparer) = (prices(asked.price)?, input.preparer(rule)?);
    preparer.grade = !asked.unlabelled;
    let (tuning, mut warnings) = input.run(py, &preparer, |dataset, on_warning| {
        dataset.tune((target, goal), &prices, asked.seed, on_warning, &drop)
    })?;
    warnings.extend(tuning.warnings.clone());
    Ok((
        (Strategy(tuning.strategy.clone()), as_json(py, tuning)?),
        warnings,
    ))
}
