//! The vote on all the problems of a table, whose outcomes go back as a table.

use std::{ops::ControlFlow, sync::Arc};

use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray,
    builder::{Int64Builder, ListBuilder, StringBuilder},
};
use clr_decide::{Learned, Outcome};
use clr_io::{Column, Source};
use clr_pipeline::{Judge, Preparer, Summary};
use pyo3::prelude::*;
use pyo3_arrow::PyTable;
use pythonize::pythonize;

use crate::{
    answers::Weighting,
    errors::{from_input, from_vote, invalid, keyword},
    input::Input,
    judge::JudgeIn,
};

/// The outcome of each problem.
#[pyclass(frozen)]
pub(crate) struct Outcomes {
    all: Vec<Outcome>,
    /// Whether the table's ids were whole numbers. They go back as such, so that the two can be joined.
    has_whole_ids: bool,
    are_of_a_strategy: bool,
}

impl Outcomes {
    fn column<A: FromIterator<T> + arrow_array::Array + 'static, T>(
        &self,
        cell: impl Fn(&Outcome) -> T,
    ) -> ArrayRef {
        Arc::new(self.all.iter().map(cell).collect::<A>())
    }

    fn texts(&self, cell: impl Fn(&Outcome) -> Option<&str>) -> ArrayRef {
        Arc::new(self.all.iter().map(cell).collect::<StringArray>())
    }

    fn names(&self, cell: impl Fn(&Outcome) -> Option<String>) -> ArrayRef {
        self.column::<StringArray, _>(cell)
    }

    fn counts(&self, cell: impl Fn(&Outcome) -> Option<usize>) -> ArrayRef {
        self.column::<Int64Array, _>(|own| cell(own).map(|count| count as i64))
    }

    fn numbers(&self, cell: impl Fn(&Outcome) -> Option<f64>) -> ArrayRef {
        self.column::<Float64Array, _>(cell)
    }

    fn ids(&self) -> ArrayRef {
        let whole = self.all.iter().map(|own| own.id.parse().ok());
        match self
            .has_whole_ids
            .then(|| whole.collect::<Option<Vec<i64>>>())
            .flatten()
        {
            Some(ids) => Arc::new(Int64Array::from(ids)),
            None => self.texts(|own| Some(&own.id)),
        }
    }

    fn columns(&self) -> Vec<(&'static str, ArrayRef)> {
        let mut notes = ListBuilder::new(StringBuilder::new());
        for own in &self.all {
            notes.append_value(own.notes.iter().map(|note| Some(note.to_string())));
        }
        let fields = |own: &Outcome| {
            (!own.fields.is_empty()).then(|| serde_json::json!(own.fields).to_string())
        };
        let mut columns = vec![
            ("id", self.ids()),
            ("answer", self.texts(|own| own.answer.as_deref())),
            ("index", self.counts(|own| own.index)),
            ("score", self.numbers(|own| Some(own.score))),
            ("share", self.numbers(|own| Some(own.share))),
            ("max_share", self.numbers(|own| Some(own.max_share))),
            (
                "decided_by",
                self.names(|own| Some(own.decided_by?.to_string())),
            ),
            ("left_out", self.counts(|own| Some(own.left_out))),
            ("votes", self.counts(|own| Some(own.votes))),
            ("answered", self.counts(|own| Some(own.answered))),
            ("unverified", self.counts(|own| Some(own.unverified))),
            ("tied", self.column::<BooleanArray, _>(|own| Some(own.tied))),
            (
                "changed",
                self.column::<BooleanArray, _>(|own| Some(own.changed)),
            ),
            ("fields", self.names(fields)),
            ("notes", Arc::new(notes.finish())),
            ("agreement", self.numbers(|own| own.agreement)),
            ("confidence", self.numbers(|own| own.confidence)),
            ("unfamiliar", self.texts(|own| own.unfamiliar.as_deref())),
        ];
        if self.are_of_a_strategy {
            let mut used = ListBuilder::new(Int64Builder::new());
            for own in &self.all {
                used.append_value(own.used.iter().flatten().map(|&place| Some(place as i64)));
            }
            columns.extend([
                ("used", Arc::new(used.finish()) as ArrayRef),
                ("cost", self.numbers(|own| own.cost)),
                (
                    "stopped_by",
                    self.names(|own| Some(own.stopped_by?.to_string())),
                ),
            ]);
        }
        columns
    }
}

#[pymethods]
impl Outcomes {
    /// Something with `__arrow_c_stream__`.
    fn table(&self) -> PyResult<PyTable> {
        // Each may be null, so that the tables of different calls have one schema.
        let columns = self
            .columns()
            .into_iter()
            .map(|(name, column)| (name, column, true));
        let batch = RecordBatch::try_from_iter_with_nullable(columns).map_err(invalid)?;
        PyTable::try_new(vec![batch.clone()], batch.schema())
    }

    /// For a caller who has no library that takes a table: each as `clr vote --json` gives it.
    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.all)?)
    }
}

fn has_whole_ids(source: &Source, preparer: &Preparer) -> bool {
    let Source::Table(_, table) = source else {
        return false;
    };
    let schema = table.schema();
    let names: Vec<_> = schema.fields().iter().map(|own| own.name()).collect();
    let place = preparer.read.place_of(Column::Id, &names);
    place.is_some_and(|place| schema.field(place).data_type().is_integer())
}

/// The outcomes, and the warnings about them.
fn vote_on(
    sources: Vec<Source>,
    mut preparer: Preparer,
    judge: &Judge,
) -> PyResult<(Vec<Outcome>, Vec<String>)> {
    let chosen = preparer.rules.signals.clone();
    judge.adapt(&mut preparer).map_err(from_vote)?;
    let decide = judge.begin(&preparer.rules).map_err(from_vote)?;
    let (mut summary, mut voting) = (Summary::watching(&chosen), judge.voting());
    let mut fault = None;
    let count_and_decide = |prepared| (Summary::of(&prepared, &chosen), decide(&prepared));
    // It stops at the first fault, since an exception leaves no room for a partial result.
    preparer.read_and(sources, count_and_decide, drop, |read| {
        match read.and_then(|(own, outcome)| Ok((own, outcome?))) {
            Ok((own, outcome)) => {
                summary.merge(own);
                voting.add(outcome, &summary);
                ControlFlow::Continue(())
            }
            Err(error) => {
                fault = Some(error);
                ControlFlow::Break(())
            }
        }
    });
    fault
        .map_or_else(|| summary.check_signals(), Err)
        .map_err(from_input)?;
    let (outcomes, mut warnings) = voting.finish().map_err(from_vote)?;
    let of_reading = summary
        .reading_warnings()
        .into_iter()
        .chain(judge.hint(&summary));
    warnings.extend(of_reading.map(|warning| warning.spelled(keyword)));
    Ok((outcomes, warnings))
}

#[pyfunction]
pub(crate) fn vote_table(
    py: Python<'_>,
    input: Input<'_>,
    rule: Weighting,
    asked: JudgeIn<'_>,
) -> PyResult<(Outcomes, Vec<String>)> {
    let judge = asked.judge()?;
    let mut preparer = input.preparer(rule)?;
    preparer.grade = false;
    let sources = input.sources()?;
    let has_whole_ids = sources.iter().all(|own| has_whole_ids(own, &preparer));
    let (all, warnings) = py.detach(|| vote_on(sources, preparer, &judge))?;
    let outcomes = Outcomes {
        all,
        has_whole_ids,
        are_of_a_strategy: matches!(judge.learned, Some(Learned::Strategy(_))),
    };
    Ok((outcomes, warnings))
}
