//! The problems that Python hands over as files, tables or dicts, and how to read them.

use std::{ops::ControlFlow, path::PathBuf};

use clr_decide::Prepared;
use clr_io::{GoldAnswers, Source};
use clr_pipeline::Preparer;
use clr_record::Problem;
use pyo3::{
    prelude::*,
    types::{PyBytes, PyMapping},
};
use pyo3_arrow::PyRecordBatchReader;

use crate::{
    answers::{Rules, Weighting},
    errors::{from_input, invalid, placed},
    stored::Directions,
    values,
};

/// The problems, and how to read them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Input<'py> {
    /// Each is taken by [`source`], as is `gold`.
    sources: Vec<Bound<'py, PyAny>>,
    /// In the layout of a problems file.
    problems: Vec<Bound<'py, PyMapping>>,
    directions: Option<DirectionsIn<'py>>,
    gold: Option<Bound<'py, PyAny>>,
    format: Option<String>,
    rows: Option<String>,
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
        if let Some(gold) = &self.gold {
            let gold = GoldAnswers::read_from(source(gold, "the gold answers".into())?);
            preparer.gold = Some(gold.map_err(from_input)?.into());
        }
        preparer.read.rows.clone_from(&self.rows);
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

    /// A table can be read only once.
    pub(crate) fn sources(&self) -> PyResult<Vec<Source>> {
        let name = |place: usize| match self.sources.len() {
            1 => "the table".into(),
            _ => format!("table {place}"),
        };
        let given = self.sources.iter().enumerate();
        given.map(|(place, own)| source(own, name(place))).collect()
    }

    pub(crate) fn problems(&self, py: Python<'_>, preparer: &Preparer) -> PyResult<Vec<Prepared>> {
        let sources = self.sources()?;
        let mut problems = py.detach(|| read_all(preparer, sources))?;
        for (place, problem) in self.problems.iter().enumerate() {
            problems.push(read_dict(preparer, place, problem)?);
            // Lets the main thread notice Ctrl-C.
            py.detach(|| ());
        }
        Ok(problems)
    }
}

/// A table with `__arrow_c_stream__`, the bytes of rows in JSON Lines, or a path. Messages call one of the
/// first two by this `name`.
fn source(given: &Bound<'_, PyAny>, name: String) -> PyResult<Source> {
    if given.hasattr("__arrow_c_stream__")? {
        let table = given.extract::<PyRecordBatchReader>()?.into_reader()?;
        return Ok(Source::Table(name, table));
    }
    match given.cast::<PyBytes>() {
        Ok(rows) => Ok(Source::Text(name, rows.as_bytes().into())),
        Err(_) => given.extract().map(Source::Path),
    }
}

/// Stops at the first fault, since an exception leaves no room for a partial result.
fn read_all(preparer: &Preparer, sources: Vec<Source>) -> PyResult<Vec<Prepared>> {
    let mut problems = Vec::new();
    preparer.read_and(
        sources,
        |prepared| prepared,
        drop,
        |problem| {
            let flow = if problem.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            };
            problems.push(problem.map_err(from_input));
            flow
        },
    );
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
