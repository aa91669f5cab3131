//! Reads one chunk of a file whose layout is known. This is the work that threads share.

use std::{
    collections::HashMap,
    ops::ControlFlow,
    sync::{Arc, Mutex, PoisonError},
};

use clr_record::{Error, Location, Problem};

use crate::{
    fields::Fields,
    inner::{Inner, each_inner},
    layout::Column,
    parallel::Workers,
    parts::{Context, Parts},
    plan::Plan,
    recognise::{Recognised, no_rows},
    record::Record,
    row::{Chunk, Entry, Header, Row, Shapes},
    tools::{Grouping, Holds, Repeats},
};

/// A file with more sets of fields has names that are data, and its plans are not worth keeping.
const MOST_PLANS: usize = 256;
/// The rows inside one are found so many at a time, and are read in shares of the second number.
const INNER_ROWS: (usize, usize) = (1 << 14, 1 << 8);

/// A whole problem, converted.
pub(crate) struct Streamed<T> {
    pub(crate) converted: T,
    /// Where its samples were a list named `outputs`: its id, its gold answer and its line.
    pub(crate) of_outputs: Option<(String, Option<String>, usize)>,
}

/// What some rows came to.
pub(crate) struct Batch<T> {
    pub(crate) events: Vec<Result<Streamed<T>, Error>>,
    pub(crate) parts: Parts,
    pub(crate) rows: usize,
}

pub(crate) struct FileReader<'a, T> {
    pub(crate) context: &'a Context<'a>,
    pub(crate) workers: &'a Workers,
    pub(crate) convert: &'a (dyn Fn(Problem) -> T + Sync),
    pub(crate) file: Recognised,
    pub(crate) location: Location,
    pub(crate) unread_columns: Vec<String>,
    pub(crate) plans: Mutex<HashMap<Arc<Header>, Arc<Plan>>>,
}

/// Fills one batch.
struct BatchReader<'a, T> {
    reader: &'a FileReader<'a, T>,
    batch: Batch<T>,
    /// How many rows come before the batch, if that is known.
    start: Option<usize>,
    plan: Option<(Arc<Header>, Arc<Plan>)>,
}

impl<'a, T: Send> FileReader<'a, T> {
    fn begin(&'a self, start: Option<usize>) -> BatchReader<'a, T> {
        BatchReader {
            reader: self,
            batch: Batch {
                events: Vec::new(),
                parts: Parts::default(),
                rows: 0,
            },
            start,
            plan: None,
        }
    }

    fn plan(&self, header: &Arc<Header>) -> Result<Arc<Plan>, Error> {
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = plans.get(header) {
            return Ok(known.clone());
        }
        let plan = Arc::new(Plan::new(header, self.file.tool, self.context.options)?);
        if plans.len() < MOST_PLANS {
            plans.insert(header.clone(), plan.clone());
        }
        Ok(plan)
    }

    pub(crate) fn read(&'a self, chunk: &dyn Chunk) -> Vec<Batch<T>> {
        let mut own = self.begin(chunk.place());
        let (mut shapes, mut inner_shapes) = (Shapes::default(), Shapes::default());
        let mut batches = Vec::new();
        chunk.each_entry(&mut |line, entry| {
            match (&self.file.rows, entry) {
                (None, Ok(Entry::Json(json))) if self.file.tool.holds == Holds::Problem => {
                    let read = Problem::parse(json).map(|problem| own.stream(problem, line, false));
                    own.count(line, read);
                }
                (None, entry) => {
                    let read = entry.and_then(|entry| shapes.read(entry, |row| own.add(row, line)));
                    own.count(line, read);
                }
                (Some(path), entry) => {
                    let inside = |outer: Row<'_>| {
                        self.read_inside(
                            (outer, line),
                            path,
                            &mut own,
                            &mut inner_shapes,
                            &mut batches,
                        )
                    };
                    if let Err(error) = entry.and_then(|entry| shapes.read(entry, inside)) {
                        own.count(line, Err(error));
                    }
                }
            }
            ControlFlow::Continue(())
        });
        batches.push(own.batch);
        batches
    }

    /// A file may be one document, so where it holds many rows those are shared among the threads too.
    fn read_inside(
        &'a self,
        (outer, line): (Row<'_>, usize),
        path: &str,
        own: &mut BatchReader<'a, T>,
        shapes: &mut Shapes,
        batches: &mut Vec<Batch<T>>,
    ) -> Result<(), Error> {
        let (mut held, mut seen) = (Vec::new(), 0);
        let mut read = |rows: &mut Vec<Inner<'_>>| {
            if rows.len() <= INNER_ROWS.1 {
                rows.iter().for_each(|inner| own.add_inner(inner, shapes));
            } else {
                let start = own.start.map(|start| start + own.batch.rows);
                let next = self.begin(start.map(|start| start + rows.len()));
                batches.push(std::mem::replace(own, next).batch);
                batches.extend(self.workers.map_shares(rows, INNER_ROWS.1, |place, share| {
                    let (mut own, mut shapes) = (
                        self.begin(start.map(|start| start + place)),
                        Shapes::default(),
                    );
                    share
                        .iter()
                        .for_each(|inner| own.add_inner(inner, &mut shapes));
                    own.batch
                }));
            }
            rows.clear();
        };
        let options = self.context.options;
        each_inner(
            (&outer, line),
            path,
            options,
            options.names_parents(),
            &mut |inner| {
                seen += 1;
                held.push(inner);
                if held.len() == INNER_ROWS.0 {
                    read(&mut held);
                }
                ControlFlow::Continue(())
            },
        );
        read(&mut held);
        (seen > 0).then_some(()).ok_or_else(|| no_rows(outer, path))
    }
}

fn whole_problem(
    fields: &Fields<'_>,
    row: Row<'_>,
    context: &Context<'_>,
) -> Result<Problem, Error> {
    let mut parts = Parts::default();
    parts.add(fields, row, (0, 0), false, context)?;
    let part = &parts.all[0];
    let mut problem = Problem::new(Vec::with_capacity(part.samples));
    parts
        .packed
        .unpack(part.bytes.clone(), &mut problem.samples);
    problem.id = parts.texts(part)[0].into();
    parts.describe(part, &mut problem);
    Ok(problem)
}

impl<T: Send> BatchReader<'_, T> {
    /// Ends a row.
    #[inline]
    fn count(&mut self, line: usize, read: Result<(), Error>) {
        if let Err(error) = read {
            (self.batch.events).push(Err(error.at(&self.reader.location.at(line))));
        }
        self.batch.rows += 1;
    }

    fn add_inner(&mut self, inner: &Inner<'_>, shapes: &mut Shapes) {
        let read = inner.read(shapes, |row| self.add(row, inner.line));
        self.count(inner.line, read);
    }

    #[inline]
    fn add(&mut self, row: Row<'_>, line: usize) -> Result<(), Error> {
        let (file, place) = (&self.reader.file, (line, self.batch.rows));
        if file.tool.holds == Holds::Problem {
            let problem = Record::of(row, Location::default()).to_problem()?;
            self.stream(problem, line, false);
            return Ok(());
        }
        if row.cells.is_empty() {
            // Only where rows go by their place does it say whose sample has failed.
            let has_a_place = matches!(
                file.tool.grouping(self.reader.context.options),
                Grouping::Place(_)
            );
            has_a_place.then(|| self.batch.parts.add_failure(place));
            return has_a_place
                .then_some(())
                .ok_or_else(|| Error::invalid("the object is empty"));
        }
        let plan = match &mut self.plan {
            Some((header, plan)) if Arc::ptr_eq(header, row.header) => plan,
            other => {
                &other
                    .insert((row.header.clone(), self.reader.plan(row.header)?))
                    .1
            }
        };
        let (fields, context) = (Fields::of(plan, &row), self.reader.context);
        if self.batch.parts.go_on(&fields) {
            return Ok(());
        }
        if !file.streams || self.start.is_none() {
            let may_join = file.tool.repeats == Repeats::None;
            return self.batch.parts.add(&fields, row, place, may_join, context);
        }
        let problem = whole_problem(&fields, row, context)?;
        let is_of_outputs = fields.name(Column::Text) == "outputs";
        drop(fields);
        self.stream(problem, line, is_of_outputs);
        Ok(())
    }

    fn stream(&mut self, mut problem: Problem, line: usize, is_of_outputs: bool) {
        let of_outputs = is_of_outputs.then(|| (problem.id.clone(), problem.gold.clone(), line));
        let place = self.start.unwrap_or(0) + self.batch.rows;
        if problem.id.is_empty() {
            problem.id = place.to_string();
        }
        if place == 0 {
            problem
                .unread_columns
                .clone_from(&self.reader.unread_columns);
        }
        problem.location = self.reader.location.at(line);
        let converted = (self.reader.convert)(problem);
        self.batch.events.push(Ok(Streamed {
            converted,
            of_outputs,
        }));
    }
}
