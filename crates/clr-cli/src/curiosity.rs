use std::io::Write;

use clr_pipeline::{Curiosity, WeightForm, share_budget};

use crate::{
    Ran,
    input::{Input, fault_in},
    output::{Table, cell, json_line, note, stdout},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many samples to share out
    #[arg(long, value_name = "N")]
    budget: usize,
    /// Weigh by the paper's KL form, which spreads the budget more evenly
    #[arg(long)]
    kl: bool,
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
    let reading = args.input.read(true, |prepared| {
        has_log_probs |= prepared
            .problem
            .samples
            .iter()
            .any(|sample| sample.mean_log_prob.is_some());
        problems.push(
            Curiosity::of(&prepared, &args.input.config(&prepared), form)
                .map_err(|cause| fault_in(&prepared, cause))?,
        );
        Ok(Ok(()))
    })?;
    if problems.is_empty() {
        return Ok(false);
    }
    share_budget(&mut problems, args.budget)?;
    let mut out = stdout();
    let mut table = Table::new(["id", ">p", ">weight", ">budget", "keep"]);
    for problem in &problems {
        let Curiosity {
            id,
            p,
            weight,
            budget,
            keep,
            ..
        } = problem;
        match args.json {
            true => json_line(&mut out, problem)?,
            false => table.row(
                &mut out,
                [
                    cell(id),
                    format!("{p:.3}"),
                    format!("{weight:.3}"),
                    budget.to_string(),
                    format!("{keep:?}"),
                ],
            )?,
        }
    }
    table.finish(&mut out)?;
    out.flush()?;
    if !has_log_probs {
        note("note: no sample has log-probs, so none is listed under `keep`");
    }
    Ok(reading.conclude(false))
}
