//! From files to problems: streams those that come whole, and groups the rest.

use std::{collections::HashSet, ops::ControlFlow, path::Path};

use clr_record::{
    Advice, Error, ErrorKind, Location, Problem, Sample, Setting,
    numbers::{count, number},
};

use serde_json::Value;

use crate::{
    container,
    fields::Fields,
    folders::{Copies, extension},
    grouping::{Group, Groups, Key},
    layout::{Column, Layout},
    nested::{self, failed_sample},
    options::{ReadOptions, is_from_verl},
    parallel,
    record::{Record, digest, text},
    row::{ByteCount, Row, Rows},
};

/// After this many rows that fit no layout, the file is given up.
const MOST_UNRECOGNISED_ROWS: usize = 100;
/// Files with fewer samples, such as those of two seeds, may be equal by chance.
const FEWEST_SAMPLES_OF_A_COPY: usize = 20;
/// Progress is reported about once for this many bytes.
const PROGRESS_STEP: u64 = 1 << 20;

/// Gives a sample the answer in its transcript, if it is [unread](Sample::unread).
pub type ReadAnswer<'a> = &'a (dyn Fn(&mut Sample) + Sync);

/// What [`read_problems`] reports as it goes.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<T> {
    /// A whole problem, converted.
    Problem(T),
    /// A row or a file that could not be read. Reading goes on with the next.
    Error(Error),
    /// About how many bytes have been read, in all files together.
    Progress(u64),
}

/// Reads the problems in `paths`, where `-` is standard input, until `on_event` breaks.
///
/// Layouts with a row for each problem stream in constant memory. In the others the rows of a
/// problem may be anywhere in any of the files, so those problems come at the end, in order of
/// first appearance. Their samples go through `read_answer` and lose their words, so that memory does
/// not grow with the texts. The samples of a problem that streams may still be unread.
///
/// Each problem goes through `convert`, for a large problems file on several threads. Events keep
/// the file's order. The crate's front page has an example.
pub fn read_problems<T: Send>(
    paths: &[impl AsRef<Path>],
    options: &ReadOptions,
    read_answer: ReadAnswer<'_>,
    convert: impl Fn(Problem) -> T + Sync,
    mut on_event: impl FnMut(Event<T>) -> ControlFlow<()>,
) {
    let mut events = Events {
        convert: &convert,
        on_event: &mut on_event,
        progress: ByteCount::default(),
        reported: 0,
    };
    let mut groups = Groups::default();
    let files = match options.check_roles().and_then(|()| crate::files_of(paths)) {
        Ok(files) => files,
        Err(error) => {
            let _ = events.error(error);
            return;
        }
    };
    let mut copies = Copies::default();
    let mut summaries = Vec::new();
    for path in &files {
        let samples_before = groups.samples();
        let file = FileReader::new(options, read_answer, &mut groups);
        let was_named = paths.iter().any(|named| named.as_ref() == path);
        match file.read(path, was_named, &mut events) {
            ControlFlow::Break(()) => return,
            ControlFlow::Continue(summary) => summaries.extend(summary),
        }
        if groups.samples() >= samples_before + FEWEST_SAMPLES_OF_A_COPY
            && let Some(original) = copies.original_of(path)
        {
            let cause = format_args!(
                "this is an exact copy of {}, and its samples would count twice",
                original.display()
            );
            groups.refuse(Location::of(path).error(cause));
        }
    }
    // There is nothing left to stop.
    if summaries.len() == files.len() {
        let _ = summaries
            .into_iter()
            .try_for_each(|error| events.error(error));
    }
    let _ = match groups.into_problems() {
        Ok(mut problems) => problems.try_for_each(|problem| events.problem(problem)),
        Err(error) => events.error(error),
    };
}

fn parse_line(json: &str, location: Location) -> Result<Problem, Error> {
    let mut problem = Problem::parse(json).map_err(|error| error.at(&location))?;
    problem.location = location;
    Ok(problem)
}

/// The caller's side of a read.
struct Events<'a, T> {
    convert: &'a (dyn Fn(Problem) -> T + Sync),
    on_event: &'a mut dyn FnMut(Event<T>) -> ControlFlow<()>,
    progress: ByteCount,
    reported: u64,
}

impl<T> Events<'_, T> {
    fn problem(&mut self, problem: Problem) -> ControlFlow<()> {
        (self.on_event)(Event::Problem((self.convert)(problem)))
    }

    fn error(&mut self, error: Error) -> ControlFlow<()> {
        (self.on_event)(Event::Error(error))
    }

    fn report_progress(&mut self) -> ControlFlow<()> {
        if self.progress.get() < self.reported + PROGRESS_STEP {
            return ControlFlow::Continue(());
        }
        self.reported = self.progress.get();
        (self.on_event)(Event::Progress(self.reported))
    }
}

/// Reads one file.
struct FileReader<'a> {
    options: &'a ReadOptions,
    read_answer: ReadAnswer<'a>,
    groups: &'a mut Groups,
    /// Known from the first row that has one.
    layout: Option<Layout>,
    /// The place of the current row, from 0.
    place: usize,
    /// The places of empty objects, which in NeMo-Skills are samples that failed.
    empty_rows: Vec<usize>,
    /// lm-eval has a row for each filter of a document, and the document counts once.
    documents: HashSet<Key>,
    /// The id and the gold answer of the last row that had a list `outputs`.
    last_with_outputs: Option<(String, Option<String>)>,
}

/// A problem without an id gets its place in the file.
fn named(mut problem: Problem, place: usize) -> Problem {
    if problem.id.is_empty() {
        problem.id = place.to_string();
    }
    problem
}

impl<'a> FileReader<'a> {
    fn new(options: &'a ReadOptions, read_answer: ReadAnswer<'a>, groups: &'a mut Groups) -> Self {
        Self {
            options,
            read_answer,
            groups,
            layout: None,
            place: 0,
            empty_rows: Vec::new(),
            documents: HashSet::new(),
            last_with_outputs: None,
        }
    }

    /// Tools leave a summary or their settings beside their samples, as one object in a `.json` file.
    /// For such a file that was only found in a folder, the error is given back and not reported.
    fn read<T: Send>(
        mut self,
        path: &Path,
        was_named: bool,
        events: &mut Events<'_, T>,
    ) -> ControlFlow<(), Option<Error>> {
        let report =
            |events: &mut Events<'_, T>, error| events.error(error).map_continue(|()| None);
        let mut rows = match container::open(
            path,
            &|name| self.options.is_column(name),
            &|name| self.options.is_used(name),
            &events.progress,
        ) {
            Ok(rows) => rows,
            Err(error) => return report(events, error),
        };
        // One odd first row is a bad line. Many are a file that we do not know, which one message
        // covers.
        let mut held_errors = Vec::new();
        while held_errors.len() <= MOST_UNRECOGNISED_ROWS
            && let Some(row) = rows.next()
        {
            let is_json = matches!(row, Ok(Row::Json(..)));
            let problem = row
                .and_then(|row| self.read_row(row))
                .unwrap_or_else(|error| {
                    held_errors.push(error);
                    None
                });
            self.place += 1;
            if self.layout.is_some() {
                held_errors
                    .drain(..)
                    .try_for_each(|error| events.error(error))?;
            }
            if let Some(problem) = problem {
                events.problem(problem)?;
            }
            if is_json && self.layout == Some(Layout::Problems) {
                return self.stream_problems(rows, events).map_continue(|()| None);
            }
            events.report_progress()?;
        }
        let may_be_a_summary = !was_named && self.place == 1 && extension(path) == "json";
        match (self.layout, held_errors.into_iter().next()) {
            (Some(_), _) => ControlFlow::Continue(None),
            (None, Some(only)) if may_be_a_summary && only.kind() == ErrorKind::UnknownLayout => {
                ControlFlow::Continue(Some(only))
            }
            (None, Some(first)) => report(events, first),
            (None, None) => report(
                events,
                Location::of(path).error("there are no rows of samples"),
            ),
        }
    }

    /// The rest of a problems file, whose lines need nothing from each other.
    fn stream_problems<T: Send>(&self, rows: Rows, events: &mut Events<'_, T>) -> ControlFlow<()> {
        let rows_before = self.place;
        let convert = events.convert;
        let parse = |place: usize, row: Result<Row, Error>| {
            let problem = row.and_then(|row| match row {
                Row::Json(line, location) => parse_line(&line, location),
                Row::Fields(record) => record.to_problem(),
            });
            match problem {
                Ok(problem) => Event::Problem(convert(named(problem, rows_before + place))),
                Err(error) => Event::Error(error),
            }
        };
        parallel::map_in_order(rows, parse, |event| {
            (events.on_event)(event)?;
            events.report_progress()
        })
    }

    /// The problem that `row` is, or `None` if it is only a part of one.
    fn read_row(&mut self, row: Row) -> Result<Option<Problem>, Error> {
        // A problems file's samples are read straight from the line.
        let is_used = |name: &str| match name {
            "trajectories" => self.options.is_column(name),
            _ => self.options.is_used(name),
        };
        let (record, line) = match row {
            Row::Json(line, location) => {
                (Record::from_json(&line, &is_used, location)?, Some(line))
            }
            Row::Fields(record) => (record, None),
        };
        let problem = self
            .read_record(&record, line.as_deref())
            .map_err(|error| error.at(&record.location))?;
        Ok(problem.map(|mut problem| {
            problem.location = record.location;
            named(problem, self.place)
        }))
    }

    fn layout_of(&mut self, record: &Record) -> Result<Layout, Error> {
        if let Some(layout) = self.layout {
            return Ok(layout);
        }
        self.options.check_columns(record)?;
        Ok(*self.layout.insert(self.options.recognise(record)?))
    }

    fn read_record(
        &mut self,
        record: &Record,
        line: Option<&str>,
    ) -> Result<Option<Problem>, Error> {
        if record.fields.is_empty() {
            self.add_empty_row(&record.location)?;
            return Ok(None);
        }
        let fields = Fields {
            record,
            options: self.options,
        };
        match (self.layout_of(record)?, line) {
            (Layout::Problems, Some(line)) => {
                return Problem::parse(line).map(Some);
            }
            (Layout::Problems, None) => return record.to_problem().map(Some),
            (Layout::SearchAndLearn, _) => {
                let mut problem = nested::completion_list(&fields)?;
                if record.has("outputs") {
                    self.check_outputs_are_samples(&problem)?;
                }
                fields.add_fields(&mut problem);
                return Ok(Some(problem));
            }
            (Layout::Lighteval, _) => {
                let mut problem = nested::lighteval(&fields)?;
                fields.add_fields(&mut problem);
                return Ok(Some(problem));
            }
            (Layout::Chat, _) => self.add_by_id(nested::chat(&fields)?, &fields)?,
            (Layout::Batch, _) => self.add_by_id(nested::batch(&fields)?, &fields)?,
            (Layout::Inspect, _) => self.add_epochs(record)?,
            (Layout::LmEval, _) => self.add_document(&fields)?,
            (Layout::NemoSkills, _) => self.add_seed(&fields)?,
            (Layout::Flat, _) => self.add_flat_row(&fields)?,
        }
        Ok(None)
    }

    /// Rows of one id with different "gold answers" are really programs, each with its outputs.
    fn check_outputs_are_samples(&mut self, problem: &Problem) -> Result<(), Error> {
        let own = (problem.id.clone(), problem.gold.clone());
        match self.last_with_outputs.replace(own) {
            Some((id, gold)) if !id.is_empty() && id == problem.id && gold != problem.gold => {
                let advice = Advice::new(
                    "If each row is one program with its outputs, pass {}",
                    [Setting::with_value("format", "flat")],
                );
                let cause = format!(
                    "problem {id} comes again with another gold answer; `outputs` was read as its samples"
                );
                Err(Error::new(ErrorKind::Ambiguous, cause).with_advice(advice))
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, key: Key, mut part: Problem, location: &Location) -> &mut Group {
        part.samples.iter_mut().for_each(self.read_answer);
        part.drop_words();
        self.groups.add(key, part, location)
    }

    fn add_by_id(&mut self, part: Problem, fields: &Fields<'_>) -> Result<(), Error> {
        let mut part = named(part, self.place);
        fields.add_fields(&mut part);
        part.id = self.options.problem_name(part.id)?;
        self.add(Key::Name(part.id.clone()), part, &fields.record.location);
        Ok(())
    }

    /// A whole log, or one sample from its archive.
    fn add_epochs(&mut self, record: &Record) -> Result<(), Error> {
        let only;
        let entries = match record.get("samples") {
            Value::Array(entries) if !entries.is_empty() => &entries[..],
            _ if record.has("eval") => return Err(Error::invalid(crate::inspect::NO_SAMPLES)),
            _ => {
                only = [record.fields.clone().into_iter().collect()];
                &only[..]
            }
        };
        for entry in entries {
            // A retry's log holds again each sample that had finished.
            if text(&entry["uuid"]).is_some_and(|uuid| !self.groups.is_new(uuid)) {
                continue;
            }
            let mut part = crate::inspect::epoch(entry)?;
            for name in &self.options.fields {
                part.keep_field(name, &text(&entry["metadata"][name]).unwrap_or_default());
            }
            let key = Key::Name(part.id.clone());
            self.groups
                .check_is_one_problem(&key, &part, None, &record.location);
            self.add(key, part, &record.location);
        }
        Ok(())
    }

    fn add_document(&mut self, fields: &Fields<'_>) -> Result<(), Error> {
        let record = fields.record;
        let key = Key::Document {
            number: record.get("doc_id").to_string(),
            hash: record.get("doc_hash").to_string(),
        };
        if self.documents.insert(key.clone()) {
            let mut part = nested::lm_eval(record)?;
            fields.add_fields(&mut part);
            self.add(key, part, &record.location);
        }
        Ok(())
    }

    fn add_flat_row(&mut self, fields: &Fields<'_>) -> Result<(), Error> {
        let name = self.options.problem_name(fields.key()?)?;
        let mut part = self.one_sample(fields, name.clone())?;
        let key = match text(fields.record.get("step")).filter(|_| is_from_verl(fields.record)) {
            Some(step) => {
                part.keep_field("step", &step);
                Key::AtStep { step, name }
            }
            None => Key::Name(name),
        };
        let question = fields.text(Column::Problem).map(|text| digest(&text));
        self.groups
            .check_is_one_problem(&key, &part, question, &fields.record.location);
        let second_opinion = fields.second_opinion(self.read_answer);
        let group = self.add(key, part, &fields.record.location);
        group.question = group.question.or(question);
        if let Some(answer) = second_opinion {
            group.hear(answer);
        }
        Ok(())
    }

    fn add_seed(&mut self, fields: &Fields<'_>) -> Result<(), Error> {
        let record = fields.record;
        self.add_failed_seeds(&record.location);
        let place = number(record.get("_async_position"))
            .and_then(count)
            .unwrap_or(self.place);
        let key = Key::Place(place);
        let question = fields.text(Column::Problem).map(|text| digest(&text));
        let earlier = self.groups.get(&key).and_then(|group| group.question);
        if earlier.is_some() && question.is_some() && earlier != question {
            return Err(Error::invalid(
                "another seed file has a different problem on this line",
            ));
        }
        let part = self.one_sample(fields, text(record.get("id")).unwrap_or(place.to_string()))?;
        self.add(key, part, &record.location).question = question;
        Ok(())
    }

    fn one_sample(&mut self, fields: &Fields<'_>, id: String) -> Result<Problem, Error> {
        let sample = fields.sample()?;
        if let Err(error) = fields.check_scale(&sample) {
            self.groups.refuse(error.at(&fields.record.location));
        }
        let mut part = nested::problem(Some(id), fields.gold_value(), vec![sample]);
        fields.add_fields(&mut part);
        part.has_ignored_score = fields.score_is_a_grade();
        Ok(part)
    }

    fn add_empty_row(&mut self, location: &Location) -> Result<(), Error> {
        self.empty_rows.push(self.place);
        match self.layout {
            None => {}
            Some(Layout::NemoSkills) => self.add_failed_seeds(location),
            Some(_) => return Err(Error::invalid("the object is empty")),
        }
        Ok(())
    }

    fn add_failed_seeds(&mut self, location: &Location) {
        for place in self.empty_rows.drain(..) {
            let part = named(Problem::new(vec![failed_sample()]), place);
            self.groups.add(Key::Place(place), part, location);
        }
    }
}
