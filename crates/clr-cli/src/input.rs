//! The arguments that every command on problems shares, and reading with them.

use std::{error::Error, io, ops::ControlFlow, path::PathBuf};

use clr_io::{Column, Layout};
use clr_pipeline::{Prepared, Preparer, Summary};
use clr_vote::{ClrConfig, VerdictMode};
use indicatif::{ProgressBar, ProgressStyle};

use crate::output::note;

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub(crate) struct Input {
    /// Files of samples (JSON Lines, JSON, CSV, TSV or Parquet); `-` is standard input
    #[arg(required = true, value_name = "FILE", help_heading = None)]
    files: Vec<PathBuf>,
    /// The layout, if it is not recognised: problems, flat, search-and-learn, chat, batch, nemo-skills or lm-eval
    #[arg(long, value_name = "LAYOUT")]
    format: Option<Layout>,
    /// Name a column: id, problem, text, answer, score, tokens, log_probs, finish_reason, gold or correct.
    /// An empty NAME ignores it
    #[arg(long, value_name = "ROLE=NAME", value_parser = column)]
    column: Vec<(Column, String)>,
    /// A directions file, to turn the claims' embeddings into verdicts
    #[arg(long, value_name = "FILE")]
    directions: Option<PathBuf>,
    /// Compare answers as strings, for code, labels and actions
    #[arg(long)]
    exact: bool,
    /// Take the last number of a sample that marks no answer
    #[arg(long)]
    last_number: bool,
    /// Find answers with this regular expression first: its last match, or that match's first group
    #[arg(long, value_name = "REGEX", value_parser = pattern)]
    pattern: Option<String>,
    /// The exponent of the mean verdict [default: 5, or what `clr solve` wrote in the file]
    #[arg(long, value_parser = exponent, help_heading = None)]
    m: Option<usize>,
    /// Count a verdict as 1 above one half and as 0 otherwise
    #[arg(long, help_heading = None)]
    binary: bool,
}

fn column(text: &str) -> Result<(Column, String), String> {
    let (role, name) = text
        .split_once('=')
        .ok_or("expected ROLE=NAME, such as id=question_no")?;
    Ok((role.parse()?, name.into()))
}

fn pattern(text: &str) -> clr_vote::Result<String> {
    Preparer::default().set_pattern(text).map(|()| text.into())
}

fn exponent(text: &str) -> Result<usize, Box<dyn Error + Send + Sync>> {
    let m = text.parse()?;
    ClrConfig::default().with_m(m).validate()?;
    Ok(m)
}

/// What a pass over the input saw.
pub(crate) struct Reading {
    pub(crate) summary: Summary,
    pub(crate) faults: usize,
}

impl Reading {
    /// Prints the warnings, and returns whether all of the input was usable.
    pub(crate) fn conclude(&self, needs_grades: bool) -> bool {
        self.summary
            .warnings(needs_grades)
            .iter()
            .for_each(|warning| note(format_args!("warning: {warning}")));
        self.faults == 0
    }
}

impl Input {
    pub(crate) fn config(&self, problem: &Prepared) -> ClrConfig {
        let config = problem.default_config();
        config
            .with_m(self.m.unwrap_or(config.m))
            .with_verdict_mode(if self.binary {
                VerdictMode::Binary
            } else {
                VerdictMode::Soft
            })
    }

    /// Passes each problem to `each`. A bad one is reported and the rest go on; only a failed write stops them.
    pub(crate) fn read(
        &self,
        grade: bool,
        mut each: impl FnMut(Prepared) -> Result<io::Result<()>, clr_io::Error>,
    ) -> Result<Reading, Box<dyn Error>> {
        let mut preparer = Preparer::default();
        preparer.exact = self.exact;
        preparer.last_number = self.last_number;
        preparer.grade = grade;
        preparer.read.layout = self.format;
        preparer.read.columns = self.column.clone();
        preparer.directions = self
            .directions
            .as_deref()
            .map(clr_io::read_json)
            .transpose()?;
        self.pattern
            .as_deref()
            .map(|pattern| preparer.set_pattern(pattern))
            .transpose()?;

        let size: Option<u64> = self
            .files
            .iter()
            .map(|file| {
                file.metadata()
                    .ok()
                    .filter(|m| m.is_file())
                    .map(|m| m.len())
            })
            .sum();
        let template = if size.is_some() {
            "reading {wide_bar} {bytes}/{total_bytes} {eta}"
        } else {
            "reading {bytes}"
        };
        let bar =
            ProgressBar::new(size.unwrap_or(0)).with_style(ProgressStyle::with_template(template)?);
        let show_progress = |bytes| {
            if bar.elapsed().as_millis() > 500 {
                bar.set_position(bytes);
            }
        };
        let mut reading = Reading {
            summary: Summary::default(),
            faults: 0,
        };
        let mut written = Ok(());
        preparer.read(&self.files, show_progress, |prepared| {
            match prepared
                .inspect(|prepared| reading.summary.add(prepared))
                .and_then(&mut each)
            {
                Ok(result) => written = result,
                Err(fault) => {
                    bar.suspend(|| note(format_args!("error: {fault}")));
                    reading.faults += 1;
                }
            }
            if written.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        bar.finish_and_clear();
        Ok(written.map(|()| reading)?)
    }

    /// The graded problems, and whether all of the input was usable.
    pub(crate) fn read_graded(&self) -> Result<(Vec<Prepared>, bool), Box<dyn Error>> {
        let mut problems = Vec::new();
        let reading = self.read(true, |prepared| {
            problems.extend(prepared.graded.then_some(prepared));
            Ok(Ok(()))
        })?;
        let clean = reading.conclude(true);
        if problems.is_empty() {
            return Err(
                "no problem is graded: each needs a `gold` answer, or `correct` on its samples (see --column)".into()
            );
        }
        Ok((problems, clean))
    }
}

pub(crate) fn fault_in(prepared: &Prepared, cause: clr_vote::Error) -> clr_io::Error {
    prepared
        .problem
        .location
        .error(format_args!("problem {}: {cause}", prepared.problem.id))
}
