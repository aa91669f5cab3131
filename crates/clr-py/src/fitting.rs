//! `evaluate` and `fit`, on files and on dicts.

use std::{ops::ControlFlow, path::PathBuf};

use clr_decide::{Prepared, Weighting};
use clr_pipeline::{Graded, Preparer, Summary};
use clr_record::{Reply, Schema, Search};
use pyo3::{prelude::*, types::PyMapping};
use pythonize::pythonize;

use crate::{
    answers::Rules,
    directions::Directions,
    errors::{from_input, from_vote, invalid, keyword, placed},
    stored::Model,
    values,
    voting::{Rule, weighting},
};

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

    /// The graded problems, and warnings.
    fn read(&self, py: Python<'_>, weighting: Weighting) -> PyResult<(Graded, Vec<String>)> {
        let problems = self.problems(py, &self.preparer()?)?;
        let mut summary = Summary::default();
        for problem in &problems {
            summary.add(problem);
        }
        let warnings = [summary.reading_warnings(), summary.grading_warnings()].concat();
        let warnings = warnings
            .iter()
            .map(|warning| warning.spelled(keyword))
            .collect();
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

#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    input: Input<'py>,
    rule: Rule,
    seed: u64,
) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
    let (graded, warnings) = input.read(py, weighting(rule))?;
    let evaluation = py.detach(|| graded.evaluate(seed)).map_err(from_vote)?;
    // Through a value, so that pairs arrive as lists, as they do from the command's JSON.
    let evaluation = serde_json::to_value(evaluation).map_err(invalid)?;
    Ok((pythonize(py, &evaluation)?, warnings))
}

#[pyfunction]
pub(crate) fn fit(py: Python<'_>, input: Input<'_>, rule: Rule) -> PyResult<(Model, Vec<String>)> {
    let (graded, warnings) = input.read(py, weighting(rule))?;
    let model = py.detach(|| graded.fit()).map_err(from_vote)?;
    Ok((Model(model), warnings))
}
