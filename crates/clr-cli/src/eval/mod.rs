//! `clr eval`: compares methods, signals and generators, or without grades measures agreement.

mod files;
mod sections;
mod served;

use std::io::Write;

use clr_eval::{Agreement, Evaluation, Method, Study};
use clr_pipeline::{Measured, TableFormat};

use crate::{
    input::{Grading, Input, exponent},
    learned::LearnedArgs,
    output::{json_line, note, stdout, warn_of},
    prices::PriceArgs,
    progress,
    status::{Failure, Ran},
};
use files::Files;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("learned").conflicts_with_all(["m", "binary"]))]
pub(crate) struct Args {
    /// Compare every row with this one, such as 'one sample', clr or a generator [default: majority]
    #[arg(long, value_name = "ROW")]
    baseline: Option<String>,
    #[command(flatten)]
    learned: LearnedArgs,
    /// Also report each value of this field of the problems, such as subject, or route in a log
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
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    prices: PriceArgs,
    /// Leave out the frontier of accuracy against cost, which takes most of the time
    #[arg(long)]
    no_frontier: bool,
    /// Fixes the intervals and the subsets
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Exit 1 unless the lower end of CLR's 95% interval against the baseline reaches so many points. A model or a
    /// strategy is tested in its place
    #[arg(long, value_name = "POINTS", allow_negative_numbers = true, value_parser = points)]
    require_gain: Option<f64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

impl Args {
    fn needs_grades(&self) -> bool {
        self.files.are_wanted() || self.table.is_some() || self.require_gain.is_some()
    }

    fn study(&self) -> Result<Study, Failure> {
        let mut study = Study::default();
        study.seed = self.seed;
        study.early_stop = clr_vote::EarlyStop::new(self.stop_at)?;
        study.by = self.by.clone();
        study.sweep_m = self.sweep_m.clone();
        study.baseline = self.baseline.clone();
        study.prices = self.prices.prices()?;
        study.frontier = !self.no_frontier && (self.table.is_none() || self.files.have_charts());
        Ok(study)
    }
}

fn without_grades(agreement: &Agreement, args: &Args) -> Result<(), Failure> {
    note(match agreement.served {
        Some(_) => {
            "note: no problem is graded, so only agreement is measured. To see whether \
             the changes were for the better, pass --gold"
        }
        None => {
            "note: no problem is graded, so only agreement is measured. Accuracy \
             takes a `gold` answer, or `correct` on the samples; see --column"
        }
    });
    let mut out = stdout();
    if args.json {
        json_line(&mut out, agreement)
    } else {
        sections::print_agreement(&mut out, agreement, args.by.as_deref())
    }?;
    Ok(out.flush()?)
}

pub(crate) fn run(args: Args) -> Ran {
    args.files.check(&args.input, args.learned.file())?;
    let (study, judge) = (args.study()?, args.learned.judge()?);
    let mut preparer = args.input.preparer(Grading::On)?;
    preparer.read.fields.extend(args.by.clone());
    preparer.read.keep_openings = args.files.html.is_some();
    if judge.learned.is_some() {
        judge.adapt(&mut preparer)?;
    }
    let (dataset, status) = args.input.dataset(&preparer)?;
    let measured = progress::shown("evaluating", |on_progress| {
        dataset.evaluate(
            &study,
            &judge,
            args.needs_grades(),
            &mut warn_of,
            on_progress,
        )
    })?;
    let (graded, evaluation) = match measured {
        Measured::Agreement(agreement) => {
            return without_grades(&agreement, &args).map(|()| status);
        }
        Measured::Accuracy(both) => *both,
    };
    if evaluation.calibration.is_none() {
        note("note: there is too little data to cross-validate the fitted vote, so it is left out");
    }
    let written = args.files.write(&args.input, &graded, &evaluation);
    let mut out = stdout();
    let printed = match args.table {
        Some(format) => out.write_all(clr_pipeline::table(&evaluation, format).as_bytes()),
        None if args.json => json_line(&mut out, &evaluation),
        None => sections::print(&mut out, &evaluation, args.by.as_deref()),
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
    let Some(row) = evaluation.rows.frozen().or(evaluation.method(Method::Clr)) else {
        return Err(
            "no sample has verdicts, so CLR did not run and its gain is not shown; see --signal"
                .into(),
        );
    };
    let name = match row.name.is_frozen() {
        true => format!("the {}", row.name),
        false => "CLR".into(),
    };
    if row.reads_any(&evaluation.leaked) {
        return Err(format!(
            "what {name} goes by equals the grades, so its gain is not shown; see --signal"
        )
        .into());
    }
    let [low, _] = row.vs_baseline.map(|end| 100.0 * end);
    if low + ROUNDING < required {
        let baseline = &evaluation.rows.baseline().name;
        let fault = format!(
            "{name}'s gain over {baseline} may be as low as {low:+.2} points, and {required} are required"
        );
        return Err(fault.into());
    }
    Ok(())
}
