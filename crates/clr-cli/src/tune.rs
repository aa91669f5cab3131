//! `clr tune`: learns what to buy next and when to stop.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use clr_decide::{Target, rounded};
use clr_eval::{Approach, AtBudget, Gate, Goal, Tuning};

use crate::{
    input::{Grading, Input},
    output::{beside, json_line, note, percent, plain, warn_of},
    overwrite::{Force, Kind},
    prices::PriceArgs,
    progress,
    status::Ran,
    table::{Table, left, right},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("goal").required(true))]
pub(crate) struct Args {
    /// The mean cost allowed for one problem
    #[arg(long, value_name = "X", group = "goal", allow_negative_numbers = true)]
    cost: Option<f64>,
    /// Find the cheapest strategy with this held-out accuracy, such as 0.8 or 80%
    #[arg(long, value_name = "A", group = "goal", value_parser = share, conflicts_with = "unlabelled")]
    accuracy: Option<f64>,
    /// Learn to give the answer of the vote on all samples for less, and read no grade or gold answer
    #[arg(long)]
    unlabelled: bool,
    /// Find the cheapest such strategy that agrees with that vote this often
    #[arg(long, value_name = "A", group = "goal", value_parser = share, requires = "unlabelled")]
    agreement: Option<f64>,
    #[command(flatten)]
    prices: PriceArgs,
    /// Where to write the strategy
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Fixes the random orders
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    input: Input,
}

fn share(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(share) if share > 0.0 && share <= 1.0 && !text.ends_with('%') => Ok(share),
        Ok(points) if points > 0.0 && points <= 100.0 => Ok(points / 100.0),
        _ => Err("expected a share such as 0.8, or per cent such as 80%"),
    }
}

pub(crate) fn run(args: Args) -> Ran {
    args.input
        .check_output(&args.out, args.force.replacing(Kind::Strategy))?;
    let prices = args.prices.prices()?;
    let goal = args
        .cost
        .map(Goal::Cost)
        .or(args.accuracy.or(args.agreement).map(Goal::Accuracy))
        .ok_or("give --cost, --accuracy or --agreement")?;
    let (grading, target) = match args.unlabelled {
        true => (Grading::Off, Target::FullVote),
        false => (Grading::On, Target::Grades),
    };
    let (dataset, status) = args.input.dataset(&args.input.preparer(grading)?)?;
    let tuning = progress::shown("tuning", |on_progress| {
        dataset.tune(
            (target, goal),
            &prices,
            args.seed,
            &mut warn_of,
            on_progress,
        )
    })?;
    clr_io::write_atomically(&args.out, serde_json::to_string(&tuning.strategy)? + "\n")?;
    for warning in &tuning.warnings {
        note(format_args!("warning: {warning}"));
    }
    let mut out = beside(&args.out);
    if args.json {
        json_line(&mut out, &tuning)
    } else {
        print(&mut out, &tuning)
    }?;
    out.flush()?;
    let problems = tuning.problems;
    let path = args.out.display();
    note(format_args!(
        "tuned on {problems} problems; use it with `--strategy {path}` in vote, solve or serve"
    ));
    Ok(status)
}

fn print(out: &mut impl Write, tuning: &Tuning) -> io::Result<()> {
    for line in &tuning.description {
        writeln!(out, "{}", plain(line))?;
    }
    let held_out = &tuning.held_out;
    writeln!(
        out,
        "\nHeld out, with a budget of {}:",
        rounded(held_out.budget)
    )?;
    let mut table = Table::new([
        left("approach"),
        right(held_out.figures.target.measure()),
        right("95% interval"),
        right("cost"),
        right("95% interval"),
    ]);
    for (approach, figures) in &held_out.approaches {
        let accuracies = figures.accuracy_interval.map(percent).join(" to ");
        let costs = figures.cost_interval.map(rounded).join(" to ");
        table.row(
            out,
            [
                approach.to_string(),
                percent(figures.accuracy),
                accuracies,
                rounded(figures.cost),
                costs,
            ],
        )?;
    }
    table.finish(out)?;
    writeln!(out, "\n{}", verdict(held_out))?;
    if held_out.figures.target == Target::FullVote {
        writeln!(
            out,
            "Agreement is with the vote on all samples, which may itself be wrong. To see how often the \
             strategy is right, grade some problems and run `clr eval --strategy`."
        )?;
    }
    Ok(())
}

/// What the gate says, and what is written.
fn verdict(held_out: &AtBudget) -> String {
    let AtBudget {
        winner, figures, ..
    } = held_out;
    let failed: Vec<String> = held_out.failed.iter().map(ToString::to_string).collect();
    let gate = match held_out.gate {
        Gate::Pass => "The learned strategy passes the gate: it beats every alternative.".into(),
        Gate::Fail => format!(
            "The learned strategy fails the gate: {}.",
            failed.join("; ")
        ),
    };
    let written = match winner {
        _ if held_out.winner_budget < held_out.budget => format!(
            " A budget of {} does better, so {winner} is written for that: {} at a cost of {}.",
            rounded(held_out.winner_budget),
            percent(figures.accuracy),
            rounded(figures.cost)
        ),
        Approach::Learned if held_out.gate == Gate::Pass => String::new(),
        Approach::Learned if held_out.approaches.len() == 1 => {
            " It is written, since nothing else fits the budget.".into()
        }
        Approach::Learned => {
            " It is ahead by one standard error, so it is written all the same.".into()
        }
        _ => format!(" So {winner} is written instead."),
    };
    gate + &written
}
