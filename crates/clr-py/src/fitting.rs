use std::{ops::ControlFlow, path::PathBuf};

use clr_eval::{FittedModel, Pool};
use clr_io::Location;
use clr_pipeline::{Prepared, Preparer, Summary};
use clr_vote::ClrConfig;
use pyo3::prelude::*;

use crate::{
    errors::{from_vote, in_problem, invalid, to_json},
    voting::config,
};

/// What `evaluate` and `fit` read.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Graded {
    paths: Vec<PathBuf>,
    /// Lines of a problems file.
    lines: Vec<String>,
    directions: Option<PathBuf>,
    format: Option<String>,
    column: Vec<(String, String)>,
    pattern: Option<String>,
    last_number: bool,
    exact: bool,
    m: Option<usize>,
    binary: bool,
}

impl Graded {
    fn preparer(&self) -> PyResult<Preparer> {
        let mut preparer = Preparer::default();
        preparer.exact = self.exact;
        preparer.last_number = self.last_number;
        preparer.grade = true;
        preparer.directions = self
            .directions
            .as_deref()
            .map(clr_io::read_json)
            .transpose()
            .map_err(invalid)?;
        preparer.read.layout = self
            .format
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(invalid)?;
        for (role, name) in &self.column {
            preparer
                .read
                .columns
                .push((role.parse().map_err(invalid)?, name.clone()));
        }
        self.pattern
            .as_deref()
            .map(|pattern| preparer.set_pattern(pattern))
            .transpose()
            .map_err(from_vote)?;
        Ok(preparer)
    }

    /// The graded pools, their settings, and warnings.
    fn read(&self) -> PyResult<(Vec<Pool>, ClrConfig, Vec<String>)> {
        let preparer = self.preparer()?;
        let mut problems: Vec<PyResult<Prepared>> = Vec::new();
        preparer.read(&self.paths, drop, |problem| {
            problems.push(problem.map_err(invalid));
            ControlFlow::Continue(())
        });
        for (place, line) in self.lines.iter().enumerate() {
            let location = Location::of(format!("problem {place}").as_ref());
            let problem = clr_io::parse_problem(line, location, &|text, cut_off| {
                preparer.find_answer(text, cut_off)
            })
            .map_err(invalid)?;
            problems.push(
                preparer
                    .prepare(problem)
                    .map_err(|error| in_problem(place, &error)),
            );
        }
        let mut problems = problems.into_iter().collect::<PyResult<Vec<_>>>()?;
        let mut summary = Summary::default();
        problems.iter().for_each(|problem| summary.add(problem));
        problems.retain(|problem| problem.graded);
        let default = problems
            .first()
            .map(Prepared::default_config)
            .unwrap_or_default();
        let config = config((self.m.unwrap_or(default.m), self.binary));
        Ok((
            problems.into_iter().map(|problem| problem.pool).collect(),
            config,
            summary.warnings(true),
        ))
    }
}

#[pyfunction]
pub(crate) fn evaluate(
    py: Python<'_>,
    graded: Graded,
    seed: u64,
) -> PyResult<(String, Vec<String>)> {
    py.detach(|| {
        let (pools, config, warnings) = graded.read()?;
        Ok((
            to_json(&clr_eval::evaluate(&pools, &config, seed).map_err(from_vote)?)?,
            warnings,
        ))
    })
}

#[pyfunction]
pub(crate) fn fit(py: Python<'_>, graded: Graded) -> PyResult<(String, Vec<String>)> {
    py.detach(|| {
        let (pools, config, warnings) = graded.read()?;
        Ok((
            to_json(&FittedModel::fit(&pools, &config).map_err(from_vote)?)?,
            warnings,
        ))
    })
}

#[pyclass(frozen)]
pub(crate) struct Model(pub(crate) FittedModel);

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(invalid)
    }
}

#[pyclass(frozen)]
pub(crate) struct Policy(clr_cost::Policy);

#[pymethods]
impl Policy {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(invalid)
    }

    fn features(&self) -> Vec<String> {
        self.0.features().to_vec()
    }

    fn score(&self, features: Vec<f64>) -> PyResult<f64> {
        self.0.score(&features).map_err(invalid)
    }

    fn should_call(&self, features: Vec<f64>) -> PyResult<bool> {
        self.0.should_call(&features).map_err(invalid)
    }
}
