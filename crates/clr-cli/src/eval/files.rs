//! The files that `clr eval` writes beside what it prints.

use std::path::{Path, PathBuf};

use clr_eval::Evaluation;
use clr_io::write_atomically;
use clr_pipeline::{Graded, chart_files};

use crate::{
    input::Input,
    overwrite::{Force, Kind},
    status::Failure,
};

#[derive(clap::Args)]
pub(super) struct Files {
    /// Also write a self-contained report page
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,
    /// Also write each chart of that page into this folder, as SVG, and its data as CSV
    #[arg(long, value_name = "FOLDER")]
    charts: Option<PathBuf>,
    /// Also write each row's answer to each problem, as JSON Lines, or as CSV if the name ends so
    #[arg(long, value_name = "FILE")]
    per_problem: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
}

impl Files {
    pub(super) fn have_charts(&self) -> bool {
        self.html.is_some() || self.charts.is_some()
    }

    pub(super) fn are_wanted(&self) -> bool {
        self.have_charts() || self.per_problem.is_some()
    }

    /// Fails if one would destroy a user's file, such as the `learned` one that is scored.
    pub(super) fn check(&self, input: &Input, learned: Option<&Path>) -> Result<(), Failure> {
        if self.html.is_some() && self.html == self.per_problem {
            return Err("--html and --per-problem name the same file".into());
        }
        for (path, kind) in [
            (&self.html, Kind::Page),
            (&self.per_problem, Kind::PerProblem),
        ] {
            if let Some(path) = path {
                clr_io::check_output(path, learned.as_slice(), clr_io::Replacing::Anything)?;
                input.check_output(path, self.force.replacing(kind))?;
            }
        }
        Ok(())
    }

    /// Each is tried even if another fails.
    pub(super) fn write(
        &self,
        input: &Input,
        graded: &Graded,
        evaluation: &Evaluation,
    ) -> Result<(), Failure> {
        let page = |path: &Path| Ok(write_atomically(path, graded.page(evaluation)?)?);
        let lines = |path: &Path| {
            let lines = graded.per_problem(evaluation);
            let is_csv = path
                .extension()
                .is_some_and(|own| own.eq_ignore_ascii_case("csv"));
            Ok(write_atomically(
                path,
                if is_csv {
                    lines.csv()
                } else {
                    lines.json_lines()
                },
            )?)
        };
        let written = [
            self.html.as_deref().map(page),
            self.per_problem.as_deref().map(lines),
            self.charts
                .as_deref()
                .map(|folder| self.write_charts(folder, input, evaluation)),
        ];
        written.into_iter().flatten().collect()
    }

    fn write_charts(
        &self,
        folder: &Path,
        input: &Input,
        evaluation: &Evaluation,
    ) -> Result<(), Failure> {
        std::fs::create_dir_all(folder)
            .map_err(|cause| format!("{}: {cause}", folder.display()))?;
        for (name, contents) in chart_files(evaluation) {
            let path = folder.join(name);
            input.check_output(&path, self.force.replacing(Kind::Chart))?;
            write_atomically(&path, contents)?;
        }
        Ok(())
    }
}
