//! From files to problems: streams those that come whole, and groups the rest.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::atomic::Ordering::Relaxed,
};

use clr_record::{Advice, Error, ErrorKind, Location, Problem, Setting};

use crate::{
    batch::{Batch, FileReader, Streamed},
    container,
    counting::ByteCount,
    dialect::Expected,
    folders::{Copies, extension},
    grouping::{Groups, Origin},
    options::ReadOptions,
    parallel::Workers,
    parts::Context,
    recognise::recognise,
    row::{Chunks, NextChunk},
    samples::ReadAnswer,
    source::Source,
    unread::unread_columns,
};

/// Files with fewer samples, such as those of two seeds, may be equal by chance.
const FEWEST_SAMPLES_OF_A_COPY: usize = 20;
/// Progress is reported about once for this many bytes.
const PROGRESS_STEP: u64 = 1 << 20;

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
/// first appearance. Samples go through `read_answer` and lose their words, so that memory does
/// not grow with the texts. Only those of a problems file may still be unread.
///
/// Each problem goes through `convert`, for a large file on all cores. Events keep the file's order,
/// however many threads there are. The crate's front page has an example.
pub fn read_problems<T: Send>(
    paths: &[impl AsRef<Path>],
    options: &ReadOptions,
    read_answer: ReadAnswer<'_>,
    convert: impl Fn(Problem) -> T + Sync,
    on_event: impl FnMut(Event<T>) -> ControlFlow<()>,
) {
    read_sources(
        Source::paths(paths),
        options,
        read_answer,
        convert,
        on_event,
    );
}

/// [`read_problems`], for samples that may also be in memory.
pub fn read_sources<T: Send>(
    sources: Vec<Source>,
    options: &ReadOptions,
    read_answer: ReadAnswer<'_>,
    convert: impl Fn(Problem) -> T + Sync,
    mut on_event: impl FnMut(Event<T>) -> ControlFlow<()>,
) {
    let context = Context {
        options,
        read_answer,
        answers_vary: false.into(),
    };
    let reading = Reading {
        context: &context,
        workers: &Workers::default(),
        convert: &convert,
        on_event: &mut on_event,
        groups: Groups::default(),
        progress: ByteCount::default(),
        reported: 0,
    };
    // There is nothing left to stop.
    let _ = reading.run(sources);
}

struct Reading<'a, T> {
    context: &'a Context<'a>,
    workers: &'a Workers,
    convert: &'a (dyn Fn(Problem) -> T + Sync),
    on_event: &'a mut dyn FnMut(Event<T>) -> ControlFlow<()>,
    groups: Groups,
    progress: ByteCount,
    reported: u64,
}

/// How far one file has been put together.
#[derive(Default)]
struct Merged {
    rows: usize,
    /// The id and the gold answer of the last row whose samples were a list `outputs`.
    last_of_outputs: Option<(String, Option<String>)>,
}

impl Merged {
    /// Rows of one id with different "gold answers" are really programs, each with its outputs.
    fn check<T>(&mut self, streamed: Streamed<T>, file: &Location) -> Result<T, Error> {
        let Some((id, gold, line)) = streamed.of_outputs else {
            return Ok(streamed.converted);
        };
        let last = self.last_of_outputs.replace((id.clone(), gold.clone()));
        if id.is_empty() || last.is_none_or(|last| last.0 != id || last.1 == gold) {
            return Ok(streamed.converted);
        }
        let advice = Advice::new(
            "If each row is one program with its outputs, pass {}",
            [Setting::with_value("format", "flat")],
        );
        let cause = format!(
            "problem {id} comes again with another gold answer; `outputs` was read as its samples"
        );
        Err(Error::new(ErrorKind::Ambiguous, cause)
            .with_advice(advice)
            .at(&file.at(line)))
    }
}

impl<T: Send> Reading<'_, T> {
    fn error(&mut self, error: Error) -> ControlFlow<()> {
        (self.on_event)(Event::Error(error))
    }

    fn run(mut self, sources: Vec<Source>) -> ControlFlow<()> {
        let options = self.context.options;
        let path_of = |source: &Source| match source {
            Source::Path(path) => Some(path.clone()),
            _ => None,
        };
        let named: Vec<PathBuf> = sources.iter().filter_map(path_of).collect();
        let files = match options.check_roles().and_then(|()| crate::files_of(&named)) {
            Ok(files) => files,
            Err(error) => return self.error(error),
        };
        let expected = Expected {
            is_column: &|name| options.is_column(name),
            is_enough: &|names| options.has_needed_columns(names),
        };
        self.read_files(&files, &named, expected)?;
        for source in sources.into_iter().filter(|own| path_of(own).is_none()) {
            let location = source.location();
            self.read(source.open(expected, &self.progress), location, false)?;
        }
        let shares = match self
            .groups
            .into_shares(self.context.answers_vary.load(Relaxed))
        {
            Ok(shares) => shares,
            Err(error) => return (self.on_event)(Event::Error(error)),
        };
        let convert = self.convert;
        self.workers.map_in_order(
            shares,
            |share| share.map(convert).collect::<Vec<T>>(),
            |done| (done.into_iter()).try_for_each(|own| (self.on_event)(Event::Problem(own))),
        )
    }

    fn read_files(
        &mut self,
        files: &[PathBuf],
        named: &[PathBuf],
        expected: Expected<'_>,
    ) -> ControlFlow<()> {
        let mut copies = Copies::default();
        let mut summaries = Vec::new();
        for path in files {
            let samples_before = self.groups.samples();
            let may_be_a_summary = !named.contains(path) && extension(path) == "json";
            let opened = container::open(path, expected, &self.progress);
            summaries.extend(self.read(opened, Location::of(path), may_be_a_summary)?);
            if self.groups.samples() >= samples_before + FEWEST_SAMPLES_OF_A_COPY
                && let Some(original) = copies.original_of(path)
            {
                let cause = format_args!(
                    "this is an exact copy of {}, and its samples would count twice",
                    original.display()
                );
                self.groups.refuse(Location::of(path).error(cause));
            }
        }
        if summaries.len() == files.len() {
            summaries
                .into_iter()
                .try_for_each(|error| self.error(error))?;
        }
        ControlFlow::Continue(())
    }

    /// Tools leave a summary or their settings beside their samples, as one object in a `.json` file.
    /// If the file may be such and is not recognised, the error is given back and not reported.
    fn read(
        &mut self,
        opened: Result<Box<dyn Chunks>, Error>,
        location: Location,
        may_be_a_summary: bool,
    ) -> ControlFlow<(), Option<Error>> {
        let options = self.context.options;
        let mut chunks = match opened {
            Ok(chunks) => chunks,
            Err(error) => return self.error(error).map_continue(|()| None),
        };
        let mut held = Vec::new();
        let file = match recognise(&mut *chunks, &mut held, options, &location) {
            Ok(file) => file,
            Err(why)
                if may_be_a_summary
                    && why.is_one_object
                    && why.error.kind() == ErrorKind::UnknownLayout =>
            {
                return ControlFlow::Continue(Some(why.error));
            }
            Err(why) => return self.error(why.error).map_continue(|()| None),
        };
        if let Some(used) = &file.used {
            chunks.keep_columns(&|name| used.contains(name));
        }
        let first = held.iter().flatten().next();
        let reader = FileReader {
            context: self.context,
            workers: self.workers,
            convert: self.convert,
            unread_columns: first
                .map_or(Vec::new(), |first| unread_columns(&**first, &file, options)),
            file,
            location,
            plans: Default::default(),
        };
        self.groups
            .begin_file(&reader.location, &reader.unread_columns);
        let mut merged = Merged::default();
        let read = |chunk: NextChunk| chunk.map(|chunk| reader.read(&*chunk));
        self.workers
            .map_in_order(held.into_iter().chain(chunks), read, |batches| {
                match batches {
                    Ok(batches) => (batches.into_iter())
                        .try_for_each(|batch| self.merge(batch, &reader, &mut merged))?,
                    Err(error) => self.fault(error, &reader)?,
                }
                self.report_progress()
            })?;
        ControlFlow::Continue(None)
    }

    /// Where rows are grouped, a doubt about one is a doubt about every problem.
    fn fault(&mut self, error: Error, reader: &FileReader<'_, T>) -> ControlFlow<()> {
        if error.kind() == ErrorKind::Ambiguous && !reader.file.streams {
            self.groups.refuse(error);
            return ControlFlow::Continue(());
        }
        self.error(error)
    }

    fn merge(
        &mut self,
        batch: Batch<T>,
        reader: &FileReader<'_, T>,
        merged: &mut Merged,
    ) -> ControlFlow<()> {
        for event in batch.events {
            match event.and_then(|streamed| merged.check(streamed, &reader.location)) {
                Ok(converted) => (self.on_event)(Event::Problem(converted))?,
                Err(error) => self.fault(error, reader)?,
            }
        }
        let origin = Origin {
            place: merged.rows,
            repeats: reader.file.tool.repeats,
            answers_vary: &self.context.answers_vary,
        };
        merged.rows += batch.rows;
        let faults = self.groups.add(&batch.parts, &origin);
        faults.into_iter().try_for_each(|error| self.error(error))
    }

    fn report_progress(&mut self) -> ControlFlow<()> {
        if self.progress.get() < self.reported + PROGRESS_STEP {
            return ControlFlow::Continue(());
        }
        self.reported = self.progress.get();
        (self.on_event)(Event::Progress(self.reported))
    }
}
