//! `clr vote`: picks an answer for each problem, as the problems are read.

use std::{io::Write, path::PathBuf};

use clr_decide::{Method, Outcome};
use clr_pipeline::{Voter, fault_in};

use crate::{
    answers::{answer_cell, decided_by_cell, probability, share_cell},
    input::{Grading, Input},
    output::{cell, json_line, note, percent, plain, stdout},
    status::Ran,
    table::{Table, left, right},
};

/// A smaller score would show as 0.000, so it is written with an exponent.
const SMALLEST_PLAIN_SCORE: f64 = 1e-3;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// majority, clr, clr-binary, weighted-min, weighted-last, weighted-product, best-min,
    /// best-last or best-product
    #[arg(long, default_value = "clr", value_parser = fixed_method)]
    method: Method,
    /// Vote with a model from `clr fit`, which also gives a confidence
    #[arg(long, value_name = "FILE", conflicts_with_all = ["method", "m", "binary"])]
    model: Option<PathBuf>,
    /// Abstain when the model's confidence is below this
    #[arg(long, value_name = "P", requires = "model", value_parser = probability)]
    min_confidence: Option<f64>,
    /// Read verdicts only until the winner is certain, and say how many that took
    #[arg(long, conflicts_with_all = ["method", "model"])]
    lazy: bool,
    /// Show every verdict, reliability and cluster
    #[arg(long)]
    audit: bool,
    /// Print a line of JSON for each problem
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

fn fixed_method(name: &str) -> Result<Method, &'static str> {
    match name.parse::<Method>() {
        Ok(method) if method.is_fixed() => Ok(method),
        _ => Err(
            "expected majority, clr, clr-binary, or weighted- or best- and then min, last or \
                  product; see also --model and --lazy",
        ),
    }
}

pub(crate) fn run(args: Args) -> Ran {
    let mut voter = Voter::default();
    voter.audit = args.audit;
    voter.method = if args.lazy {
        Method::ClrLazy
    } else {
        args.method
    };
    voter.model = args.model.as_deref().map(clr_io::read_json).transpose()?;
    voter.min_confidence = args.min_confidence.unwrap_or(0.0);

    let weighting = args.input.weighting();

    let mut table = table(&args);
    let mut out = stdout();
    let mut abstained = 0;
    let mut verified = 0;
    let reading = args.input.read(Grading::Off, |prepared| {
        voter.config = weighting.config_for(&prepared);
        let outcome = voter
            .vote(&prepared)
            .map_err(|cause| fault_in(&prepared, cause))?;
        abstained += usize::from(outcome.answer.is_none());
        verified += outcome.verified.unwrap_or(0);
        match &outcome.audit {
            _ if args.json => json_line(&mut out, &outcome)?,
            Some(audit) => writeln!(out, "problem: {}\n{}\n", plain(&outcome.id), audit.text)?,
            None => table.row(&mut out, cells(&outcome))?,
        }
        Ok(())
    })?;
    table.finish(&mut out)?;
    out.flush()?;

    let mut closing = reading.summary.to_string();
    if abstained > 0 {
        closing += &format!("; abstained on {abstained}");
    }
    if args.lazy {
        let share = verified as f64 / reading.summary.answered().max(1) as f64;
        closing += &format!("; verified {verified} ({})", percent(share));
    }
    if reading.summary.problems() > 0 {
        note(closing);
    }
    Ok(reading.conclude())
}

fn table(args: &Args) -> Table {
    let mut columns = vec![
        left("id"),
        left("answer"),
        right("score"),
        right("share"),
        left("decided by"),
        right("left out"),
    ];
    if args.model.is_some() {
        columns.push(right("confidence"));
    }
    if args.lazy {
        columns.push(right("verified"));
    }
    Table::new(columns)
}

fn cells(outcome: &Outcome) -> Vec<String> {
    let score = match outcome.score {
        tiny if tiny > 0.0 && tiny < SMALLEST_PLAIN_SCORE => format!("{tiny:.1e}"),
        score => format!("{score:.3}"),
    };
    let mut cells = vec![
        cell(&outcome.id),
        answer_cell(outcome),
        score,
        share_cell(outcome),
        decided_by_cell(outcome),
        outcome.left_out.to_string(),
    ];
    cells.extend(outcome.confidence.map(percent));
    cells.extend(outcome.verified.map(|count| count.to_string()));
    cells
}
