//! `clr fit`: learns what to trust, with or without grades.

use std::{io::Write, path::PathBuf};

use clr_eval::Supervision;

use crate::{
    input::{Grading, Input},
    output::{beside, note, plain, warn_of},
    overwrite::{Force, Kind},
    progress,
    status::Ran,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to write the model
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Learn from agreement alone, and read no grade or gold answer
    #[arg(long)]
    unlabelled: bool,
    /// Abstain so that at most this share of the answers is wrong, with 95% confidence
    #[arg(long, value_name = "E", conflicts_with = "unlabelled", value_parser = error_rate)]
    max_error: Option<f64>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    input: Input,
}

fn error_rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|&rate| rate > 0.0 && rate < 1.0);
    rate.ok_or("expected a share above 0 and below 1, such as 0.05")
}

pub(crate) fn run(args: Args) -> Ran {
    args.input
        .check_output(&args.out, args.force.replacing(Kind::Model))?;
    let (grading, supervision) = match args.max_error {
        _ if args.unlabelled => (Grading::Off, Supervision::Unlabelled),
        Some(max_error) => (Grading::On, Supervision::MaxError(max_error)),
        None => (Grading::On, Supervision::Grades),
    };
    let (dataset, status) = args.input.dataset(&args.input.preparer(grading)?)?;
    let model = progress::shown("fitting", |on_progress| {
        dataset.fit(supervision, &mut warn_of, on_progress)
    })?;
    clr_io::write_atomically(&args.out, serde_json::to_string(&model)? + "\n")?;
    let mut out = beside(&args.out);
    for line in model.describe() {
        writeln!(out, "{}", plain(&line))?;
    }
    out.flush()?;
    let problems = model.problems();
    let path = args.out.display();
    note(format_args!(
        "fitted on {problems} problems; use it with `clr vote --model {path}`"
    ));
    Ok(status)
}
