//! `clr curiosity`: says what to sample and learn from next.

use std::io::Write;

use clr_pipeline::{Budget, Curiosity, Prepared, WeightForm, fault_in, share_budget};

use crate::{
    input::{Grading, Input},
    output::{cell, json_line, note, stdout},
    status::{Ran, Status},
    table::{Table, left, right},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many samples to share out
    #[arg(long, value_name = "N")]
    budget: usize,
    /// The least that each problem gets
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        conflicts_with = "skip_settled"
    )]
    floor: usize,
    /// The most that any problem gets
    #[arg(long, value_name = "N")]
    cap: Option<usize>,
    /// Weigh by the paper's KL form, which spreads the budget more evenly
    #[arg(long)]
    kl: bool,
    /// Give no budget to problems that are always or never solved
    #[arg(long)]
    skip_settled: bool,
    /// Print a line of JSON for each problem
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

pub(crate) fn run(args: Args) -> Ran {
    let form = if args.kl {
        WeightForm::Kl
    } else {
        WeightForm::Linear
    };
    let mut problems = Vec::new();
    let mut has_log_probs = false;
    let weigh = |prepared: Prepared| {
        let curiosity = Curiosity::of(&prepared, &prepared.rules().config(), form)
            .map_err(|cause| fault_in(&prepared, cause))?;
        let samples = &prepared.problem.samples;
        let with_log_probs = samples.iter().any(|sample| sample.mean_log_prob.is_some());
        Ok((curiosity, with_log_probs))
    };
    let preparer = args.input.preparer(Grading::On)?;
    let reading = args
        .input
        .read(&preparer, weigh, |(curiosity, with_log_probs), _| {
            has_log_probs |= with_log_probs;
            problems.push(curiosity);
            Ok(())
        })?;
    if problems.is_empty() {
        return Ok(Status::Faulty);
    }
    if args.skip_settled {
        problems.iter_mut().for_each(Curiosity::skip_if_settled);
    }
    if args.skip_settled && problems.iter().all(|problem| problem.weight == 0.0) {
        note("every problem is always or never solved, so none gets any budget");
    } else {
        let budget = Budget::new(args.budget).with_floor(args.floor);
        let budget = args.cap.map_or(budget, |cap| budget.with_cap(cap));
        let takes_part = |problem: &&mut Curiosity| !args.skip_settled || problem.weight > 0.0;
        share_budget(problems.iter_mut().filter(takes_part), budget)?;
    }

    let mut out = stdout();
    let mut table = Table::new([
        left("id"),
        right("p"),
        right("weight"),
        right("budget"),
        left("keep"),
    ]);
    for problem in &problems {
        if args.json {
            json_line(&mut out, problem)?;
        } else {
            table.row(&mut out, cells(problem))?;
        }
    }
    table.finish(&mut out)?;
    out.flush()?;
    if !has_log_probs {
        note("note: no sample has log-probs, so none is listed under `keep`");
    }
    Ok(reading.conclude())
}

fn cells(
    Curiosity {
        id,
        p,
        weight,
        budget,
        keep,
        ..
    }: &Curiosity,
) -> [String; 5] {
    [
        cell(id),
        format!("{p:.3}"),
        format!("{weight:.3}"),
        budget.to_string(),
        format!("{keep:?}"),
    ]
}
