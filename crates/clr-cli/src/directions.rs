//! `clr directions`: learns the directions that turn embeddings into verdicts.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use clr_eval::DirectionsReport;
use clr_vote::FitOptions;

use crate::{
    input::{Grading, Input},
    output::{json_line, note, percent, stdout},
    overwrite::{Force, Kind},
    status::Ran,
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Fit directions to claims with embeddings, by their own verdicts of 0 or 1 or else by their
    /// samples' grades
    #[command(mut_arg("directions", |arg| arg.hide(true).conflicts_with("out")))]
    #[command(mut_arg("m", |arg| arg.hide(true)), mut_arg("binary", |arg| arg.hide(true)))]
    Fit(FitArgs),
}

#[derive(clap::Args)]
pub(crate) struct FitArgs {
    /// Where to write the directions
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How hard weights are pulled to 0. Raise it where claims are few for their dimension [default: 1, or
    /// less for very good features]
    #[arg(long)]
    penalty: Option<f64>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    input: Input,
}

pub(crate) fn run(Command::Fit(args): Command) -> Ran {
    args.input
        .check_output(&args.out, args.force.replacing(Kind::Directions))?;
    let mut problems = Vec::new();
    let reading = args.input.read(
        &args.input.preparer(Grading::OfClaims)?,
        Ok,
        |prepared, _| {
            problems.push(prepared);
            Ok(())
        },
    )?;
    let fitted =
        clr_pipeline::fit_directions(&problems, &FitOptions::default().with_penalty(args.penalty))?;
    clr_io::write_atomically(&args.out, serde_json::to_string(&fitted.directions)? + "\n")?;
    let mut out = stdout();
    if args.json {
        json_line(&mut out, &fitted.report)?;
    } else {
        print(&mut out, &fitted.report)?;
    }
    out.flush()?;
    note(format_args!(
        "use them with `clr vote --directions {}`",
        args.out.display()
    ));
    Ok(reading.status)
}

fn print(out: &mut impl Write, report: &DirectionsReport) -> io::Result<()> {
    let DirectionsReport {
        claims,
        sound,
        places,
        dim,
        ..
    } = report;
    writeln!(
        out,
        "Fitted {places} directions of dimension {dim} on {claims} claims, {sound} of them sound."
    )?;
    let Some(held_out) = &report.held_out else {
        return writeln!(
            out,
            "There are too few problems with sound and flawed claims to hold any out."
        );
    };
    writeln!(
        out,
        "\nWith every fifth problem held out ({} claims):",
        held_out.claims
    )?;
    writeln!(
        out,
        "  accuracy     {} (always the more common label: {})",
        percent(held_out.accuracy),
        percent(held_out.base_accuracy)
    )?;
    writeln!(out, "  AUC          {:.3}", held_out.auc)?;
    writeln!(out, "  ECE          {:.3}", held_out.calibration.ece)?;
    writeln!(
        out,
        "  Brier skill  {:.3}",
        held_out.calibration.brier_skill
    )
}
