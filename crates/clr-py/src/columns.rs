//! The vote on many problems whose samples lie in columns, with no Python object for each sample.

use std::collections::BTreeSet;

use clr_record::{Problem, Sample};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::{
    errors::{invalid, placed},
    samples::GivenSample,
    voting::{Settings, warnings},
};

/// The Python class `Columns`. The rows of a problem stand together.
#[derive(FromPyObject)]
pub(crate) struct Columns<'py> {
    /// Each problem's id, and the row after its last.
    problems: Vec<(String, usize)>,
    /// Each different answer.
    answers: Vec<GivenSample>,
    /// For each row, the place of its answer among those.
    answer_of: PyReadonlyArray1<'py, usize>,
    verdicts: PyReadonlyArray1<'py, f32>,
    /// For each row, where its verdicts end.
    verdict_ends: PyReadonlyArray1<'py, usize>,
    /// Empty if there are none.
    lengths: PyReadonlyArray1<'py, usize>,
}

/// The outcome of each problem, and the warnings about any of them.
#[pyfunction]
pub(crate) fn vote_columns<'py>(
    py: Python<'py>,
    columns: Columns<'py>,
    settings: &Settings,
) -> PyResult<(Bound<'py, PyAny>, BTreeSet<String>)> {
    let (problems, answers) = (columns.problems, columns.answers);
    let (answer_of, lengths) = (columns.answer_of.as_slice()?, columns.lengths.as_slice()?);
    let (verdicts, ends) = (
        columns.verdicts.as_slice()?,
        columns.verdict_ends.as_slice()?,
    );
    let (outcomes, all_warnings) = py.detach(|| {
        let rules = settings.preparer.rules.answers();
        let answers: Vec<Sample> = (answers.into_iter().map(|given| given.read(&rules))).collect();
        let sample = |row: usize| {
            let start = row
                .checked_sub(1)
                .map_or(Some(&0), |before| ends.get(before))?;
            let mut sample = answers.get(*answer_of.get(row)?)?.clone();
            sample.verdicts = Some(verdicts.get(*start..*ends.get(row)?)?.to_vec());
            sample.length = lengths.get(row).copied().unwrap_or(sample.length);
            Some(sample)
        };
        let (mut outcomes, mut all_warnings) = (Vec::new(), BTreeSet::new());
        let mut first = 0;
        for (id, end) in problems {
            let samples: Option<Vec<Sample>> = (first..end).map(sample).collect();
            let samples = samples.ok_or_else(|| invalid("the columns do not fit together"))?;
            let (prepared, outcome) = settings
                .vote(Problem::new(samples), &BTreeSet::new())
                .map_err(|cause| placed(format_args!("problem {id}: {cause}"), &cause))?;
            all_warnings.extend(warnings(&outcome, &prepared.unmatched_fields()));
            outcomes.push(outcome);
            first = end;
        }
        PyResult::Ok((outcomes, all_warnings))
    })?;
    Ok((pythonize(py, &outcomes)?, all_warnings))
}
