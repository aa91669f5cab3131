//! `evaluate`, `fit` and `tune`.

use clr_decide::Prices;
use clr_eval::{Goal, Study, Supervision};
use clr_pipeline::{Dataset, Measured, OnWarning, Preparer};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::{
    answers::Weighting,
    errors::{from_input, from_vote, invalid, keyword},
    input::Input,
    stored::Model,
    strategy::Strategy,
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
    price: Option<Vec<(String, f64)>>,
}

#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    input: Input<'py>,
    rule: Weighting,
    asked: StudyIn,
) -> Warned<Bound<'py, PyAny>> {
    let mut study = Study::default();
    study.early_stop = clr_vote::EarlyStop::new(asked.stop_at).map_err(invalid)?;
    study.seed = asked.seed;
    study.by = asked.by;
    study.sweep_m = asked.sweep_m;
    study.prices = asked.price.map(prices).transpose()?;
    let mut preparer = input.preparer(rule)?;
    preparer.read.fields.extend(study.by.clone());
    let (measured, mut warnings) = input.run(py, &preparer, |dataset, on_warning| {
        let is_empty = dataset.summary().problems() == 0;
        dataset.evaluate(&study, is_empty, on_warning, &drop)
    })?;
    let report = match measured {
        Measured::Agreement(agreement) => {
            warnings.push("no problem is graded, so only agreement is measured".into());
            as_json(py, agreement)
        }
        Measured::Accuracy(both) => as_json(py, both.1),
    };
    Ok((report?, warnings))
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
    let goal = match (asked.cost, asked.accuracy) {
        (Some(cost), None) => Goal::Cost(cost),
        (None, Some(accuracy)) => Goal::Accuracy(accuracy),
        _ => return Err(invalid("give either cost or accuracy")),
    };
    let prices = prices(asked.price)?;
    let (tuning, mut warnings) = input.run(py, &input.preparer(rule)?, |dataset, on_warning| {
        dataset.tune(&prices, goal, asked.seed, on_warning, &drop)
    })?;
    warnings.extend(tuning.warnings.clone());
    Ok((
        (Strategy(tuning.strategy.clone()), as_json(py, tuning)?),
        warnings,
    ))
}
