//! `clr eval`: compares the voting methods on graded problems.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use clr_eval::{AtK, EqualCalls, Evaluation, Method};
use clr_pipeline::Graded;

use crate::{
    input::Input,
    output::{json_line, note, percent, stdout},
    status::{Failure, Ran},
    table::{Table, left, right},
    written::{Force, Kind},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also write a self-contained report page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Fixes the intervals and the subsets
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Exit 1 unless the lower end of CLR's 95% interval against majority reaches so many points
    #[arg(long, value_name = "POINTS", allow_negative_numbers = true, value_parser = points)]
    require_gain: Option<f64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    input: Input,
}

pub(crate) fn run(args: Args) -> Ran {
    if let Some(path) = &args.html {
        args.input
            .check_output(path, args.force.replacing(Kind::Page))?;
    }
    let (graded, status) = args.input.read_graded()?;
    let evaluation = graded.evaluate(args.seed)?;
    if evaluation.calibration.is_none() {
        note("note: there is too little data to cross-validate the fitted vote, so it is left out");
    }
    // Each is tried even if the other fails.
    let written = match &args.html {
        Some(path) => write_page(path, &graded, &evaluation),
        None => Ok(()),
    };
    let mut out = stdout();
    let printed = if args.json {
        json_line(&mut out, &evaluation)
    } else {
        print(&mut out, &evaluation)
    };
    let printed = printed.and_then(|()| out.flush());
    written?;
    // Before a closed pipe can end the command with success.
    if let Some(required) = args.require_gain {
        require_gain(&evaluation, required)?;
    }
    printed?;
    Ok(status)
}

fn points(text: &str) -> Result<f64, &'static str> {
    let points = text
        .parse()
        .ok()
        .filter(|points| (-100.0..=100.0).contains(points));
    points.ok_or("expected a number of points from -100 to 100")
}

fn require_gain(evaluation: &Evaluation, required: f64) -> Result<(), Failure> {
    // So that 3 problems in 100 are 3 points, whichever way the division rounds.
    const ROUNDING: f64 = 1e-9;
    let [low, _] = evaluation.methods[&Method::Clr]
        .vs_majority
        .map(|end| 100.0 * end);
    if low + ROUNDING < required {
        return Err(format!("CLR's gain over majority may be as low as {low:+.2} points, and {required} are required").into());
    }
    Ok(())
}

fn write_page(path: &Path, graded: &Graded, evaluation: &Evaluation) -> Result<(), Failure> {
    Ok(clr_io::write_atomically(path, graded.page(evaluation)?)?)
}

fn print(out: &mut impl Write, evaluation: &Evaluation) -> io::Result<()> {
    let problems = evaluation.problems;
    let pass_at_1 = percent(evaluation.pass_at_1);
    let oracle = percent(evaluation.oracle);
    writeln!(
        out,
        "{problems} problems; pass@1 {pass_at_1}, oracle {oracle}. Costs are per problem.\n"
    )?;
    print_methods(out, evaluation)?;
    let is_main = |(method, _): &(Method, _)| matches!(method, Method::Majority | Method::Clr);
    for (method, report) in evaluation
        .distinct_methods()
        .filter(is_main)
        .filter(|(_, report)| report.ties > 0)
    {
        let points = 100.0 * report.ties_worth;
        writeln!(
            out,
            "{method}: length or order decided {} of {problems}, which is worth {points:.1} points.",
            report.ties
        )?;
    }
    writeln!(out)?;
    print_curves(out, evaluation)?;
    if !evaluation.equal_calls.is_empty() {
        writeln!(out)?;
        print_equal_calls(out, &evaluation.equal_calls)?;
    }
    if let Some(calibration) = &evaluation.calibration {
        let ece = calibration.ece;
        writeln!(
            out,
            "\nThe fitted vote is cross-validated by problem; its confidence has ECE {ece:.3}."
        )?;
    }
    writeln!(out, "\n{}", evaluation.advice)
}

fn print_methods(out: &mut impl Write, evaluation: &Evaluation) -> io::Result<()> {
    let figures = [
        "accuracy",
        "vs majority (95%)",
        "rescued",
        "spoiled",
        "samples",
        "verifications",
        "tokens",
    ];
    let mut columns = vec![left("method")];
    columns.extend(figures.map(right));
    let mut table = Table::new(columns);
    for (method, report) in evaluation.distinct_methods() {
        let [low, high] = report.vs_majority.map(|bound| 100.0 * bound);
        let cells = [
            method.to_string(),
            percent(report.accuracy),
            format!("{low:+.1} to {high:+.1}"),
            report.rescued.to_string(),
            report.spoiled.to_string(),
            format!("{:.1}", report.samples),
            format!("{:.1}", report.verifications),
            format!("{:.0}", report.tokens),
        ];
        table.row(out, cells)?;
    }
    table.finish(out)
}

/// A label, and then a share for each of `points`.
fn shares<T>(label: impl ToString, points: &[T], share_at: impl Fn(&T) -> f64) -> Vec<String> {
    let mut cells = vec![label.to_string()];
    cells.extend(points.iter().map(share_at).map(percent));
    cells
}

fn print_curves(out: &mut impl Write, evaluation: &Evaluation) -> io::Result<()> {
    let by_k: &[AtK] = &evaluation.by_k;
    let mut columns = vec![left("samples drawn")];
    columns.extend(by_k.iter().map(|at| right(format!("K={}", at.k))));
    let mut table = Table::new(columns);
    let methods = evaluation.distinct_methods().map(|(method, _)| method);
    for method in methods.filter(|&method| Method::is_fixed(method)) {
        table.row(out, shares(method, by_k, |at| at.accuracy[&method]))?;
    }
    table.row(out, shares("pass@k", by_k, |at| at.pass_at_k))?;
    table.finish(out)
}

fn print_equal_calls(out: &mut impl Write, points: &[EqualCalls]) -> io::Result<()> {
    let mut columns = vec![left("equal calls")];
    columns.extend(points.iter().map(|at| right(at.calls.to_string())));
    let mut table = Table::new(columns);
    table.row(out, shares("clr at K", points, |at| at.clr))?;
    table.row(out, shares("majority at 2K", points, |at| at.majority))?;
    table.finish(out)
}
