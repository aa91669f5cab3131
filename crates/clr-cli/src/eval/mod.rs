//! `clr eval`: compares methods, signals and generators, or without grades measures agreement.

mod sections;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use clr_eval::{Agreement, AtK, EqualCalls, Evaluation, Method, Study};
use clr_pipeline::{Graded, Measured, RowFormat, TableFormat};

use crate::{
    input::{Grading, Input, exponent},
    output::{json_line, note, percent, stdout, warn_of},
    overwrite::{Force, Kind},
    prices::PriceArgs,
    progress,
    status::{Failure, Ran},
    table::{Table, left, right},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also write a self-contained report page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also report each value of this field of the problems, such as subject
    #[arg(long, value_name = "FIELD")]
    by: Option<String>,
    /// Also run CLR at these exponents, such as 1,2,5,10
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = exponent)]
    sweep_m: Vec<usize>,
    /// How sure the lead must be for clr-adaptive to stop drawing
    #[arg(long, value_name = "P", default_value_t = clr_vote::DEFAULT_STOP_CONFIDENCE)]
    stop_at: f64,
    /// Print one table, as csv, markdown or latex
    #[arg(long, value_name = "FORMAT", conflicts_with = "json")]
    table: Option<TableFormat>,
    /// Also write each method's answer to each problem, as JSON Lines, or as CSV if the name ends
    /// so
    #[arg(long, value_name = "FILE")]
    per_problem: Option<PathBuf>,
    #[command(flatten)]
    prices: PriceArgs,
    /// Leave out the frontier of accuracy against cost, which takes most of the time
    #[arg(long, conflicts_with = "price")]
    no_frontier: bool,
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

impl Args {
    fn check_outputs(&self) -> Result<(), Failure> {
        if self.html.is_some() && self.html == self.per_problem {
            return Err("--html and --per-problem name the same file".into());
        }
        for (path, kind) in [
            (&self.html, Kind::Page),
            (&self.per_problem, Kind::PerProblem),
        ] {
            path.iter()
                .try_for_each(|path| self.input.check_output(path, self.force.replacing(kind)))?;
        }
        Ok(())
    }

    fn needs_grades(&self) -> bool {
        let writes = self.html.is_some() || self.per_problem.is_some() || self.table.is_some();
        writes || self.require_gain.is_some()
    }

    fn study(&self) -> Result<Study, Failure> {
        let mut study = Study::default();
        study.seed = self.seed;
        study.early_stop = clr_vote::EarlyStop::new(self.stop_at)?;
        study.by = self.by.clone();
        study.sweep_m = self.sweep_m.clone();
        study.prices = Some(self.prices.prices()?)
            .filter(|_| !self.no_frontier && (self.table.is_none() || self.html.is_some()));
        Ok(study)
    }
}

fn without_grades(agreement: &Agreement, json: bool) -> Result<(), Failure> {
    note(
        "note: no problem is graded, so only agreement is measured. Accuracy \
             takes a `gold` answer, or `correct` on the samples; see --column",
    );
    let mut out = stdout();
    if json {
        json_line(&mut out, agreement)
    } else {
        sections::print_agreement(&mut out, agreement)
    }?;
    Ok(out.flush()?)
}

pub(crate) fn run(args: Args) -> Ran {
    args.check_outputs()?;
    let study = args.study()?;
    let mut preparer = args.input.preparer(Grading::On)?;
    preparer.read.fields.extend(args.by.clone());
    let (dataset, status) = args.input.dataset(&preparer)?;
    let measured = progress::shown("evaluating", |on_progress| {
        dataset.evaluate(&study, args.needs_grades(), &mut warn_of, on_progress)
    })?;
    let (graded, evaluation) = match measured {
        Measured::Agreement(agreement) => {
            return without_grades(&agreement, args.json).map(|()| status);
        }
        Measured::Accuracy(both) => *both,
    };
    if evaluation.calibration.is_none() {
        note("note: there is too little data to cross-validate the fitted vote, so it is left out");
    }
    // Each is tried even if another fails.
    let page = args
        .html
        .iter()
        .try_for_each(|path| write_page(path, &graded, &evaluation));
    let rows = args
        .per_problem
        .iter()
        .try_for_each(|path| write_rows(path, &graded, &evaluation));
    let mut out = stdout();
    let printed = match args.table {
        Some(format) => out.write_all(clr_pipeline::table(&evaluation, format).as_bytes()),
        None if args.json => json_line(&mut out, &evaluation),
        None => print(&mut out, &evaluation, args.by.as_deref()),
    };
    let printed = printed.and_then(|()| out.flush());
    page.and(rows)?;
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
    if evaluation
        .leaked
        .iter()
        .any(|name| name == clr_record::Signal::VERDICTS)
    {
        return Err(
            "the verdicts equal the grades, so CLR's gain is not shown; see --signal".into(),
        );
    }
    let [low, _] = evaluation.methods[&Method::Clr]
        .vs_majority
        .map(|end| 100.0 * end);
    if low + ROUNDING < required {
        return Err(format!(
            "CLR's gain over majority may be as low as {low:+.2} points, and \
             {required} are required"
        )
        .into());
    }
    Ok(())
}

fn write_page(path: &Path, graded: &Graded, evaluation: &Evaluation) -> Result<(), Failure> {
    Ok(clr_io::write_atomically(path, graded.page(evaluation)?)?)
}

fn write_rows(path: &Path, graded: &Graded, evaluation: &Evaluation) -> Result<(), Failure> {
    let is_csv = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    let format = if is_csv {
        RowFormat::Csv
    } else {
        RowFormat::JsonLines
    };
    Ok(clr_io::write_atomically(
        path,
        graded.per_problem(evaluation, format),
    )?)
}

fn print(out: &mut impl Write, evaluation: &Evaluation, field: Option<&str>) -> io::Result<()> {
    let problems = evaluation.problems;
    let pass_at_1 = percent(evaluation.pass_at_1);
    let oracle = percent(evaluation.oracle);
    writeln!(
        out,
        "{problems} problems; pass@1 {pass_at_1}, oracle {oracle}. Costs are per problem.\n"
    )?;
    print_methods(out, evaluation)?;
    if let Some(caveat) = evaluation.deepconf_caveat() {
        writeln!(out, "Note: {caveat}.")?;
    }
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
    sections::print(out, evaluation, field)?;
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
        let cells = [
            method.to_string(),
            percent(report.accuracy),
            sections::interval(report.vs_majority),
            report.rescued.to_string(),
            report.spoiled.to_string(),
            format!("{:.1}", report.samples),
            format!("{:.1}", report.verifications),
            format!("{:.0}", report.tokens),
        ];
        table.row(out, cells)?;
    }
    for (name, accuracy, samples) in evaluation.yardsticks() {
        let [accuracy, samples] = [percent(accuracy), format!("{samples:.1}")];
        let cells = [name, &accuracy, "-", "-", "-", &samples, "-", "-"];
        table.row(out, cells.map(String::from))?;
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
    if by_k.iter().all(|at| at.fitted.is_some()) {
        table.row(
            out,
            shares(Method::Fitted, by_k, |at| {
                at.fitted.map_or(0.0, |fitted| fitted.accuracy)
            }),
        )?;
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
