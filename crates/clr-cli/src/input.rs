//! The arguments that every command on problems shares, and reading with them.

use std::{
    error::Error,
    ops::ControlFlow,
    path::{Path, PathBuf},
    time::Duration,
};

use clr_decide::{Prepared, SignalChoice};
use clr_io::{Column, GoldAnswers, IdPattern, Layout, Replacing, Source};
use clr_pipeline::{Dataset, Preparer, Summary};
use clr_vote::ClrConfig;
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    answers::AnswerArgs,
    output::{note, report, warn},
    status::{AlreadyReported, Failure, Status},
};

/// A read that ends sooner shows no progress bar, which would only flicker.
const QUIET_TIME: Duration = Duration::from_millis(500);

/// The rest are only counted.
const MOST_FAULTS_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub(crate) struct Input {
    /// Files or folders of samples (JSON Lines, JSON, CSV, TSV, Arrow or Parquet, also in gzip or
    /// zstd); `-` is standard input
    #[arg(required = true, value_name = "FILE", help_heading = None)]
    files: Vec<PathBuf>,
    /// The layout, if it is not recognised: problems, flat, search-and-learn, chat, batch,
    /// nemo-skills, lm-eval, inspect, lighteval, opencompass, evalscope, swe-bench, bird, livecodebench,
    /// helm or promptfoo
    #[arg(long, value_name = "LAYOUT")]
    format: Option<Layout>,
    /// Where the rows are in a nested file, such as results.results. `.` is an object keyed by id
    #[arg(long, value_name = "PATH")]
    rows: Option<String>,
    /// Name a column, or give a path such as response.output: id, problem, text, answer, score, tokens, log_probs, finish_reason, gold,
    /// correct, generator, cost, outputs or signals. An empty NAME ignores it
    #[arg(long, value_name = "ROLE=NAME", value_parser = column)]
    column: Vec<(Column, String)>,
    /// The part of a row's id that names its problem, such as '(.*)-\d+' for q1-0 and q1-1
    #[arg(long, value_name = "REGEX")]
    id_pattern: Option<IdPattern>,
    /// Use only this signal, which may be any column (repeatable). With a SCALE of logit, log or
    /// LOW..HIGH it also serves as CLR's verdicts
    #[arg(long, value_name = "NAME[:SCALE]")]
    signal: Vec<SignalChoice>,
    /// Take gold answers from this table, by its columns id and gold
    #[arg(long, value_name = "FILE")]
    gold: Option<PathBuf>,
    /// A directions file, to turn the claims' embeddings into verdicts
    #[arg(long, value_name = "FILE")]
    directions: Option<PathBuf>,
    /// The exponent of the mean verdict [default: 5, or what the file says]
    #[arg(long, value_parser = exponent, help_heading = None)]
    m: Option<usize>,
    /// Count a verdict as 1 above one half and as 0 otherwise
    #[arg(long, help_heading = None)]
    binary: bool,
    #[command(flatten)]
    answers: AnswerArgs,
}

fn column(text: &str) -> Result<(Column, String), String> {
    let (role, name) = text
        .split_once('=')
        .ok_or("expected ROLE=NAME, such as id=question_no")?;
    Ok((role.parse()?, name.into()))
}

pub(crate) fn exponent(text: &str) -> Result<usize, Box<dyn Error + Send + Sync>> {
    let m = text.parse()?;
    ClrConfig::default().with_m(m).validate()?;
    Ok(m)
}

/// Whether a command reads grades and gold answers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grading {
    On,
    /// On, and the claims keep their embeddings.
    OfClaims,
    Off,
}

/// What a pass over the input saw.
pub(crate) struct Reading {
    pub(crate) summary: Summary,
    pub(crate) status: Status,
}

impl Reading {
    /// Prints the warnings, and says whether all of the input was usable.
    pub(crate) fn conclude(&self) -> Status {
        warn(self.summary.reading_warnings());
        self.status
    }
}

impl Input {
    pub(crate) fn preparer(&self, grading: Grading) -> Result<Preparer, Failure> {
        let mut preparer = Preparer::default();
        preparer.rules = self.answers.rules();
        preparer.rules.m = self.m;
        preparer.rules.binary = self.binary;
        preparer.rules.signals = self.signal.clone();
        preparer.grade = grading != Grading::Off;
        preparer.keep_embeddings = grading == Grading::OfClaims;
        preparer.read.layout = self.format;
        preparer.read.rows = self.rows.clone();
        preparer.read.id_pattern = self.id_pattern.clone();
        preparer.read.columns = self.column.clone();
        if let Some(path) = &self.gold {
            preparer.gold = Some(GoldAnswers::read(path)?.into());
        }
        if let Some(path) = &self.directions {
            preparer.directions = Some(clr_io::read_json(path)?);
        }
        Ok(preparer)
    }

    /// Fails if writing to `path` would destroy one of the user's files.
    pub(crate) fn check_output(&self, path: &Path, replacing: Replacing) -> Result<(), Failure> {
        let files = clr_io::files_of(&self.files)?;
        let inputs: Vec<&Path> = files
            .iter()
            .chain(&self.directions)
            .chain(&self.gold)
            .map(PathBuf::as_path)
            .collect();
        Ok(clr_io::check_output(path, &inputs, replacing)?)
    }

    fn progress_bar(&self) -> Result<ProgressBar, Failure> {
        let size_of = |file: &PathBuf| {
            file.metadata()
                .ok()
                .filter(|found| found.is_file())
                .map(|found| found.len())
        };
        let size: Option<u64> = self.files.iter().map(size_of).sum();
        let template = match size {
            Some(_) => "reading {wide_bar} {bytes}/{total_bytes} {eta}",
            None => "reading {bytes}",
        };
        Ok(ProgressBar::new(size.unwrap_or(0)).with_style(ProgressStyle::with_template(template)?))
    }

    /// Does `work` on the problems, perhaps on several threads. `each` gets the results in order, with the
    /// summary so far. A fault in `work` costs only its problem, and a failure of `each` ends the command.
    pub(crate) fn read<T: Send>(
        &self,
        preparer: &Preparer,
        work: impl Fn(Prepared) -> Result<T, clr_io::Error> + Sync,
        mut each: impl FnMut(T, &Summary) -> Result<(), Failure>,
    ) -> Result<Reading, Failure> {
        let bar = self.progress_bar()?;
        let show_progress = |bytes| {
            if bar.elapsed() > QUIET_TIME {
                bar.set_position(bytes);
            }
        };
        let mut reading = Reading {
            summary: Summary::watching(&self.signal),
            status: Status::Clean,
        };
        let mut written = Ok(());
        let mut faults = 0;
        let count_and_work = |prepared| (Summary::of(&prepared, &self.signal), work(prepared));
        preparer.read_and(
            Source::paths(&self.files),
            count_and_work,
            show_progress,
            |read| {
                let done = read.and_then(|(summary, done)| {
                    reading.summary.merge(summary);
                    done
                });
                match done {
                    Ok(done) => written = each(done, &reading.summary),
                    Err(fault) => {
                        faults += 1;
                        if faults <= MOST_FAULTS_SHOWN {
                            bar.suspend(|| report(&fault));
                        }
                        reading.status = Status::Faulty;
                    }
                }
                match written {
                    Ok(()) => ControlFlow::Continue(()),
                    Err(_) => ControlFlow::Break(()),
                }
            },
        );
        bar.finish_and_clear();
        if faults > MOST_FAULTS_SHOWN {
            note(format_args!(
                "error: {} more rows or problems were left out for faults",
                faults - MOST_FAULTS_SHOWN
            ));
        }
        written?;
        reading.summary.check_signals()?;
        if reading.summary.problems() > 0 {
            warn(preparer.check_gold()?.into_iter().collect());
        }
        Ok(reading)
    }

    /// All the problems at once, with the warnings printed.
    pub(crate) fn read_all(
        &self,
        preparer: &Preparer,
    ) -> Result<(Vec<Prepared>, Reading), Failure> {
        let mut problems = Vec::new();
        let reading = self.read(preparer, Ok, |prepared, _| {
            problems.push(prepared);
            Ok(())
        })?;
        if reading.conclude() == Status::Faulty && problems.is_empty() {
            return Err(AlreadyReported.into());
        }
        Ok((problems, reading))
    }

    /// All the problems at once, and whether all of the input was usable.
    pub(crate) fn dataset(&self, preparer: &Preparer) -> Result<(Dataset, Status), Failure> {
        let (problems, reading) = self.read_all(preparer)?;
        Ok((Dataset::new(problems, preparer)?, reading.status))
    }
}
