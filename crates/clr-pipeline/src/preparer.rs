//! From files to problems that are ready for a vote.

use std::{ops::ControlFlow, path::Path, sync::Arc};

use clr_decide::{Learned, Preparation, Prepared, Rules, read_answer};
use clr_io::{Event, GoldAnswers, Location, Problem, ReadOptions, Source};
use clr_vote::{DirectionPool, Error, Result};

use crate::summary::Warning;

/// How files are read and their problems prepared. Start from `default()` and set fields.
///
/// ```no_run
/// let mut preparer = clr_pipeline::Preparer::default();
/// preparer.rules.exact = true;
/// preparer.read(&["samples.jsonl"], |_bytes| {}, |problem| {
///     println!("{:?}", problem.map(|prepared| prepared.pool.answered()));
///     std::ops::ControlFlow::Continue(())
/// });
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Preparer {
    /// How answers are found, compared and weighed. Signals that they choose may name columns.
    pub rules: Rules,
    /// Turns the claims' embeddings into verdicts, in place of any that the file has.
    pub directions: Option<DirectionPool>,
    /// Grade the samples. Off, nothing reads a grade or a gold answer.
    pub grade: bool,
    /// Leave the embeddings in the problems, to fit directions to.
    pub keep_embeddings: bool,
    /// Gold answers to join to the problems by id.
    pub gold: Option<Arc<GoldAnswers>>,
    /// How files are laid out.
    pub read: ReadOptions,
}

impl Preparer {
    /// Reads problems as `learned` needs them: with its signals, and under its rules where the user's
    /// leave something open.
    pub fn adapt_to(&mut self, learned: &Learned) -> Result<()> {
        self.rules = self.rules.or(&learned.rules()?);
        let signals = learned.signals().into_iter().map(String::from);
        self.read.signals.extend(signals);
        Ok(())
    }

    /// Makes the pool of one problem.
    pub fn prepare(&self, mut problem: Problem) -> Result<Prepared> {
        self.gold.iter().for_each(|gold| gold.join(&mut problem));
        let mut preparation = Preparation::new(&self.rules);
        preparation.directions = self.directions.as_ref();
        preparation.grade = self.grade;
        preparation.keep_embeddings = self.keep_embeddings;
        preparation.keep_openings = self.read.keep_openings;
        preparation.prepare(problem)
    }

    /// After all problems were prepared, counts the ids of [`gold`](Self::gold) that matched none. It
    /// fails if that is all of them.
    pub fn check_gold(&self) -> Result<Option<Warning>, clr_io::Error> {
        let unmatched = self
            .gold
            .as_deref()
            .map_or(Ok(None), GoldAnswers::unmatched)?;
        Ok(unmatched.map(Warning::new))
    }

    /// Reads and prepares the problems in `paths`, until `on_problem` breaks. A bad one does not
    /// stop the rest. `on_progress` gets the bytes read so far.
    pub fn read(
        &self,
        paths: &[impl AsRef<Path>],
        on_progress: impl FnMut(u64),
        on_problem: impl FnMut(Result<Prepared, clr_io::Error>) -> ControlFlow<()>,
    ) {
        self.read_and(
            Source::paths(paths),
            |prepared| prepared,
            on_progress,
            on_problem,
        );
    }

    /// [`read`](Self::read), which also does some `work` on each problem. That runs on the thread that
    /// read the problem, while it is still in that thread's cache.
    pub fn read_and<T: Send>(
        &self,
        sources: Vec<Source>,
        work: impl Fn(Prepared) -> T + Sync,
        mut on_progress: impl FnMut(u64),
        mut on_problem: impl FnMut(Result<T, clr_io::Error>) -> ControlFlow<()>,
    ) {
        let rules = self.rules.answers();
        let prepare = |problem: Problem| {
            let location = problem.location.clone();
            let id = problem.id.clone();
            self.prepare(problem)
                .map(&work)
                .map_err(|cause| fault(&id, &location, cause))
        };
        let mut options = self.read.clone();
        options
            .signals
            .extend(self.rules.signals.iter().map(|choice| choice.name().into()));
        clr_io::read_sources(
            sources,
            &options,
            &|sample| read_answer(sample, &rules),
            prepare,
            |event| match event {
                Event::Problem(done) => on_problem(done),
                Event::Error(error) => on_problem(Err(error)),
                Event::Progress(bytes) => {
                    on_progress(bytes);
                    ControlFlow::Continue(())
                }
                _ => ControlFlow::Continue(()),
            },
        );
    }
}

fn fault(id: &str, location: &Location, cause: Error) -> clr_io::Error {
    location
        .error(format_args!("problem {id}: {cause}"))
        .with_source(cause)
}

/// `cause`, as an error that names the problem and its place in its file.
pub fn fault_in(prepared: &Prepared, cause: Error) -> clr_io::Error {
    fault(&prepared.problem.id, &prepared.problem.location, cause)
}

/// `cause`, as an error that is of no one problem.
pub(crate) fn failure(cause: Error) -> clr_io::Error {
    clr_io::Error::invalid(&cause).with_source(cause)
}
