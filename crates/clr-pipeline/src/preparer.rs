//! From files to problems that are ready for a vote.

use std::{borrow::Cow, ops::ControlFlow, path::Path};

use clr_decide::{AnswerRules, Preparation, Prepared, SignalChoice};
use clr_io::{Event, Location, Problem, ReadOptions};
use clr_record::{Reply, Search};
use clr_vote::{DirectionPool, Error, ErrorKind, Result};

/// How files are read and their problems prepared. Start from `default()` and set fields.
///
/// ```no_run
/// let mut preparer = clr_pipeline::Preparer::default();
/// preparer.answers.exact = true;
/// preparer.read(&["samples.jsonl"], |_bytes| {}, |problem| {
///     println!("{:?}", problem.map(|prepared| prepared.pool.answered()));
///     std::ops::ControlFlow::Continue(())
/// });
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Preparer {
    /// How answers are found and compared.
    pub answers: AnswerRules,
    /// Use the kind in `answers` even if it is the default and a file names another.
    pub overrules_kind: bool,
    /// Short for `answers.exact`.
    pub exact: bool,
    /// Short for `answers.last_number`.
    pub last_number: bool,
    /// Turns the claims' embeddings into verdicts, in place of any that the file has.
    pub directions: Option<DirectionPool>,
    /// Grade the samples. Off, nothing reads a grade or a gold answer.
    pub grade: bool,
    /// Leave the embeddings in the problems, to fit directions to.
    pub keep_embeddings: bool,
    /// The only signals to keep, if there are any. They may name columns.
    pub signals: Vec<SignalChoice>,
    /// How files are laid out.
    pub read: ReadOptions,
}

impl Preparer {
    fn rules(&self) -> Cow<'_, AnswerRules> {
        let mut rules = Cow::Borrowed(&self.answers);
        if self.exact {
            rules.to_mut().exact = true;
        }
        if self.last_number {
            rules.to_mut().last_number = true;
        }
        rules
    }

    /// Finds answers with a regular expression before any marker: its last match, or that match's
    /// first group.
    pub fn set_pattern(&mut self, pattern: &str) -> Result<()> {
        let pattern = pattern
            .parse()
            .map_err(|error| Error::new(ErrorKind::Config, error))?;
        self.answers.pattern = Some(pattern);
        Ok(())
    }

    /// The answer in `text`. If that was `cut_off`, an answer that runs to its very end may be
    /// incomplete, and is none.
    pub fn find_answer(&self, text: &str, cut_off: bool) -> Option<String> {
        self.rules().find(text, cut_off)
    }

    /// A cluster number for each answer.
    pub fn cluster<'a>(&self, answers: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        self.rules().cluster(answers)
    }

    /// Makes the pool of one problem.
    pub fn prepare(&self, mut problem: Problem) -> Result<Prepared> {
        problem.answer_kind.take_if(|_| self.overrules_kind);
        let rules = self.rules();
        let mut preparation = Preparation::new(&rules);
        preparation.directions = self.directions.as_ref();
        preparation.grade = self.grade;
        preparation.signals = &self.signals;
        preparation.keep_embeddings = self.keep_embeddings;
        preparation.prepare(problem)
    }

    /// Reads and prepares the problems in `paths`, until `on_problem` breaks. A bad one does not
    /// stop the rest. `on_progress` gets the bytes read so far.
    pub fn read(
        &self,
        paths: &[impl AsRef<Path>],
        mut on_progress: impl FnMut(u64),
        mut on_problem: impl FnMut(Result<Prepared, clr_io::Error>) -> ControlFlow<()>,
    ) {
        let rules = self.rules();
        let find_answer = |reply: &Reply| clr_decide::find_answer(&rules, reply);
        let prepare = |problem: Problem| {
            let location = problem.location.clone();
            let id = problem.id.clone();
            self.prepare(problem)
                .map_err(|cause| fault(&id, &location, cause))
        };
        let mut options = self.read.clone();
        options
            .signals
            .extend(self.signals.iter().map(|choice| choice.name().into()));
        clr_io::read_problems_with(
            paths,
            &options,
            Search::Reply(&find_answer),
            prepare,
            |event| match event {
                Event::Problem(prepared) => on_problem(prepared),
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
