//! `evaluate`, `fit` and `tune`, on files and on dicts.

use std::{ops::ControlFlow, path::PathBuf};

use clr_decide::{Prepared, Prices};
use clr_eval::{Goal, Study, Supervision};
use clr_pipeline::{Dataset, Measured, OnWarning, Preparer};
use clr_record::Problem;
use pyo3::{prelude::*, types::PyMapping};
use pythonize::pythonize;

use crate::{
    answers::{Rules, Weighting},
    directions::Directions,
    errors::{from_input, from_vote, invalid, keyword, placed},
    stored::Model,
    strategy::Strategy,
    values,
};

/// A result, and the warnings for Python to give.
type Warned<T> = PyResult<(T, Vec<String>)>;

/// The problems, and how to read them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Input<'py> {
    paths: Vec<PathBuf>,
    /// In the layout of a problems file.
    problems: Vec<Bound<'py, PyMapping>>,
    directions: Option<DirectionsIn<'py>>,
    gold: Option<PathBuf>,
    format: Option<String>,
    column: Vec<(String, String)>,
    pattern: Option<String>,
    id_pattern: Option<String>,
    signal: Vec<String>,
    last_number: bool,
    rules: Bound<'py, Rules>,
}

#[derive(FromPyObject)]
enum DirectionsIn<'py> {
    Memory(Bound<'py, Directions>),
    File(PathBuf),
}

impl Input<'_> {
    pub(crate) fn preparer(&self, weighting: Weighting) -> PyResult<Preparer> {
        let mut preparer = Preparer::default();
        preparer.grade = true;
        preparer.rules = self.rules.get().with(weighting, &self.signal)?;
        preparer.rules.last_number = self.last_number;
        preparer.rules.pattern = self
            .pattern
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(invalid)?;
        preparer.directions = match &self.directions {
            Some(DirectionsIn::File(path)) => Some(clr_io::read_json(path).map_err(from_input)?),
            Some(DirectionsIn::Memory(directions)) => Some(directions.get().0.clone()),
            None => None,
        };
        if let Some(path) = &self.gold {
            preparer.gold = Some(clr_io::GoldAnswers::read(path).map_err(from_input)?.into());
        }
        if let Some(pattern) = &self.id_pattern {
            preparer.read.id_pattern = Some(pattern.parse().map_err(from_input)?);
        }
        if let Some(layout) = &self.format {
            preparer.read.layout = Some(layout.parse().map_err(invalid)?);
        }
        for (role, name) in &self.column {
            preparer
                .read
                .columns
                .push((role.parse().map_err(invalid)?, name.clone()));
        }
        Ok(preparer)
    }

    pub(crate) fn problems(&self, py: Python<'_>, preparer: &Preparer) -> PyResult<Vec<Prepared>> {
        let paths = &self.paths;
        let mut problems = py.detach(|| read_files(preparer, paths))?;
        for (place, problem) in self.problems.iter().enumerate() {
            problems.push(read_dict(preparer, place, problem)?);
            // Lets the main thread notice Ctrl-C.
            py.detach(|| ());
        }
        Ok(problems)
    }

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

/// Stops at the first fault, since an exception leaves no room for a partial result.
fn read_files(preparer: &Preparer, paths: &[PathBuf]) -> PyResult<Vec<Prepared>> {
    let mut problems = Vec::new();
    preparer.read(paths, drop, |problem| {
        let flow = if problem.is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        };
        problems.push(problem.map_err(from_input));
        flow
    });
    problems.into_iter().collect()
}

fn read_dict(preparer: &Preparer, place: usize, dict: &Bound<'_, PyMapping>) -> PyResult<Prepared> {
    let fields = values::fields(dict)?;
    let problem = Problem::from_fields(fields.iter().map(|(name, value)| (name.as_str(), value)))
        .map_err(|error| invalid(format_args!("problem {place}: {error}")))?;
    preparer
        .prepare(problem)
        .map_err(|error| placed(format_args!("problem {place}: {error}"), &error))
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
