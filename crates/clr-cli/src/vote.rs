use std::{io::Write, path::PathBuf};

use clr_eval::Method;
use clr_pipeline::{Outcome, Voter};

use crate::{
    Ran,
    input::{Input, fault_in},
    output::{Table, cell, json_line, note, percent, plain, stdout},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// majority, clr, clr-binary, weighted-min, weighted-last, weighted-product, best-min, best-last or best-product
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
    name.parse().ok().filter(|method: &Method| method.is_fixed()).ok_or(
        "expected majority, clr, clr-binary, or weighted- or best- and then min, last or product; see also --model and --lazy",
    )
}

fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|p| (0.0..=1.0).contains(p))
        .ok_or("expected a number from 0 to 1")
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

    let extra = [
        voter.model.is_some().then_some(">confidence"),
        args.lazy.then_some(">verified"),
    ];
    let mut table = Table::new(
        [
            "id",
            "answer",
            ">score",
            ">share",
            "decided by",
            ">left out",
        ]
        .into_iter()
        .chain(extra.into_iter().flatten()),
    );
    let mut out = stdout();
    let mut abstained = 0;
    let mut verified = 0;
    let mut answers = 0;
    let reading = args.input.read(false, |prepared| {
        voter.config = args.input.config(&prepared);
        let outcome = voter
            .vote(&prepared)
            .map_err(|cause| fault_in(&prepared, cause))?;
        abstained += usize::from(outcome.answer.is_none());
        verified = verified + outcome.verified.unwrap_or(0);
        answers = answers + prepared.pool.answered();
        Ok(match &outcome.audit {
            _ if args.json => json_line(&mut out, &outcome),
            Some(audit) => writeln!(out, "problem: {}\n{}\n", plain(&outcome.id), audit.text),
            None => table.row(&mut out, cells(&outcome)),
        })
    })?;
    table.finish(&mut out)?;
    out.flush()?;
    if reading.summary.problems() > 0 {
        let abstained = if abstained > 0 {
            format!("; abstained on {abstained}")
        } else {
            String::new()
        };
        let lazily = if args.lazy {
            format!(
                "; verified {verified} ({})",
                percent(verified as f64 / answers.max(1) as f64)
            )
        } else {
            String::new()
        };
        note(format_args!("{}{abstained}{lazily}", reading.summary));
    }
    Ok(reading.conclude(false))
}

fn cells(outcome: &Outcome) -> impl Iterator<Item = String> {
    let score = if outcome.score > 0.0 && outcome.score < 1e-3 {
        format!("{:.1e}", outcome.score)
    } else {
        format!("{:.3}", outcome.score)
    };
    let always = [
        cell(&outcome.id),
        cell(outcome.answer.as_deref().unwrap_or("(abstains)")),
        score,
        percent(outcome.share),
        outcome.decided_by.clone().unwrap_or("-".into()),
        outcome.left_out.to_string(),
    ];
    always
        .into_iter()
        .chain(outcome.confidence.map(percent))
        .chain(outcome.verified.map(|count| count.to_string()))
}
