//! `evaluate`, `fit` and `tune`, on files and on dicts.

use std::{ops::ControlFlow, path::PathBuf};

use clr_decide::{Prepared, Prices, Weighting};
use clr_eval::{Goal, Study, Supervision};
use clr_pipeline::{Graded, Preparer, Summary};
use clr_record::{Reply, Schema, Search};
use pyo3::{prelude::*, types::PyMapping};
use pythonize::pythonize;

use crate::{
    answers::Rules,
    directions::Directions,
    errors::{from_input, from_vote, invalid, keyword, placed},
    stored::Model,
    strategy::Strategy,
    values,
    voting::{Rule, weighting},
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
    format: Option<String>,
    column: Vec<(String, String)>,
    pattern: Option<String>,
    id_pattern: Option<String>,
    signal: Vec<String>,
    overrules_kind: bool,
    last_number: bool,
    rules: Bound<'py, Rules>,
}

#[derive(FromPyObject)]
enum DirectionsIn<'py> {
    Memory(Bound<'py, Directions>),
    File(PathBuf),
}

impl Input<'_> {
    pub(crate) fn preparer(&self) -> PyResult<Preparer> {
        let mut preparer = Preparer::default();
        preparer.grade = true;
        preparer.overrules_kind = self.overrules_kind;
        preparer.answers = self.rules.get().0.clone();
        preparer.answers.last_number = self.last_number;
        if let Some(pattern) = &self.pattern {
            preparer.set_pattern(pattern).map_err(from_vote)?;
        }
        preparer.directions = match &self.directions {
            Some(DirectionsIn::File(path)) => Some(clr_io::read_json(path).map_err(from_input)?),
            Some(DirectionsIn::Memory(directions)) => Some(directions.get().0.clone()),
            None => None,
        };
        preparer.signals = values::choices(&self.signal)?;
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

    /// The problems, and warnings.
    fn read(&self, py: Python<'_>, preparer: &Preparer) -> PyResult<(Vec<Prepared>, Vec<String>)> {
        let problems = self.problems(py, preparer)?;
        let mut summary = Summary::watching(&preparer.signals);
        problems.iter().for_each(|problem| summary.add(problem));
        summary.check_signals().map_err(from_input)?;
        let warnings = [summary.reading_warnings(), summary.grading_warnings()].concat();
        Ok((
            problems,
            warnings
                .iter()
                .map(|warning| warning.spelled(keyword))
                .collect(),
        ))
    }

    fn read_graded(&self, py: Python<'_>, weighting: Weighting) -> PyResult<(Graded, Vec<String>)> {
        let (problems, warnings) = self.read(py, &self.preparer()?)?;
        Ok((
            Graded::new(problems, weighting).map_err(from_input)?,
            warnings,
        ))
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
    let find_answer = |reply: &Reply| clr_decide::find_answer(&preparer.answers, reply);
    let problem = Schema::searching(Search::Reply(&find_answer))
        .convert(fields.iter().map(|(name, value)| (name.as_str(), value)))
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
    seed: u64,
    by: Option<String>,
    sweep_m: Vec<usize>,
    price: Option<Vec<(String, f64)>>,
}

#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    input: Input<'py>,
    rule: Rule,
    asked: StudyIn,
) -> Warned<Bound<'py, PyAny>> {
    let mut study = Study::default();
    study.seed = asked.seed;
    study.by = asked.by;
    study.sweep_m = asked.sweep_m;
    study.prices = asked.price.map(prices).transpose()?;
    let mut preparer = input.preparer()?;
    preparer.read.fields.extend(study.by.clone());
    let (problems, mut warnings) = input.read(py, &preparer)?;
    let needs_grades = study.by.is_some() || !study.sweep_m.is_empty() || problems.is_empty();
    if !needs_grades && !problems.iter().any(|problem| problem.graded) {
        warnings.push("no problem is graded, so only agreement is measured".into());
        let agreement = py
            .detach(|| clr_pipeline::agreement(&problems))
            .map_err(from_vote)?;
        return Ok((as_json(py, agreement)?, warnings));
    }
    let graded = Graded::new(problems, weighting(rule)).map_err(from_input)?;
    let evaluation = py
        .detach(|| graded.study(&study, &drop))
        .map_err(from_vote)?;
    Ok((as_json(py, evaluation)?, warnings))
}

#[pyfunction]
pub(crate) fn fit(
    py: Python<'_>,
    input: Input<'_>,
    rule: Rule,
    unlabelled: bool,
    max_error: Option<f64>,
) -> Warned<Model> {
    let (model, warnings) = if unlabelled {
        let mut preparer = input.preparer()?;
        preparer.grade = false;
        let (problems, warnings) = input.read(py, &preparer)?;
        (
            py.detach(|| clr_pipeline::fit_unlabelled(&problems, weighting(rule))),
            warnings,
        )
    } else {
        let (graded, warnings) = input.read_graded(py, weighting(rule))?;
        let supervision = max_error.map_or(Supervision::Grades, Supervision::MaxError);
        (py.detach(|| graded.fit(supervision, &drop)), warnings)
    };
    Ok((Model(model.map_err(from_vote)?), warnings))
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
    rule: Rule,
    asked: GoalIn,
) -> Warned<(Strategy, Bound<'py, PyAny>)> {
    let goal = match (asked.cost, asked.accuracy) {
        (Some(cost), None) => Goal::Cost(cost),
        (None, Some(accuracy)) => Goal::Accuracy(accuracy),
        _ => return Err(invalid("give either cost or accuracy")),
    };
    let prices = prices(asked.price)?;
    let (graded, mut warnings) = input.read_graded(py, weighting(rule))?;
    let tuning = py
        .detach(|| graded.tune(&prices, goal, asked.seed, &drop))
        .map_err(from_vote)?;
    warnings.extend(tuning.warnings.clone());
    Ok((
        (Strategy(tuning.strategy.clone()), as_json(py, tuning)?),
        warnings,
    ))
}
