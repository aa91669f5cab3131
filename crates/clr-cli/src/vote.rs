//! `clr vote`: picks an answer for each problem, as the problems are read.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use clr_decide::{Decider, Learned, Method, Outcome, Procedure, Reliance};
use clr_eval::rounded;
use clr_pipeline::{Preparer, Summary, Voter, fault_in};

use crate::{
    answers::{answer_cell, decided_by_cell, probability, share_cell},
    input::{Grading, Input},
    output::{cell, json_line, note, percent, plain, stdout},
    status::{Failure, Ran},
    table::{Table, left, right},
};

/// A smaller score would show as 0.000, so it is written with an exponent.
const SMALLEST_PLAIN_SCORE: f64 = 1e-3;

/// So many outcomes are held back while a model's signals have not been seen, so that the wrong
/// file is refused before it gives any.
const MOST_HELD: usize = 1000;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("learned").conflicts_with_all(["method", "m", "binary", "lazy"]))]
pub(crate) struct Args {
    /// majority, clr, clr-binary, weighted-min, weighted-last, weighted-product, best-min,
    /// best-last, best-product, majority-of-bests, deepconf-10 or deepconf-90
    #[arg(long, default_value = "clr", value_parser = fixed_method)]
    method: Method,
    /// Vote with a model from `clr fit`, which also gives a confidence
    #[arg(long, value_name = "FILE", group = "learned")]
    model: Option<PathBuf>,
    /// Replay a strategy from `clr tune`, drawing each generator's samples in file order
    #[arg(long, value_name = "FILE", group = "learned")]
    strategy: Option<PathBuf>,
    /// Abstain when the model's confidence is below this
    #[arg(long, value_name = "P", requires = "learned", value_parser = probability)]
    min_confidence: Option<f64>,
    /// Read verdicts only until the winner is certain, and say how many that took
    #[arg(long, conflicts_with = "method")]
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

fn fixed_method(name: &str) -> Result<Method, String> {
    name.parse()
        .ok()
        .filter(|method: &Method| method.is_fixed())
        .ok_or_else(|| {
            let names: Vec<String> = Method::all()
                .filter(|method| method.is_fixed())
                .map(|method| method.to_string())
                .collect();
            format!(
                "expected one of {}; see also --model and --lazy",
                names.join(", ")
            )
        })
}

impl Args {
    fn learned(&self) -> Result<Option<Learned>, Failure> {
        Ok(match (&self.model, &self.strategy) {
            (Some(path), _) => Some(Learned::Model(clr_io::read_json(path)?)),
            (_, path) => path.as_deref().map(clr_io::read_json).transpose()?,
        })
    }

    fn voter(&self, learned: Option<&Learned>, preparer: &Preparer) -> Result<Voter, Failure> {
        let mut voter = Voter::default();
        voter.audit = self.audit;
        voter.method = if self.lazy {
            Method::ClrLazy
        } else {
            self.method
        };
        voter.min_confidence = self.min_confidence.unwrap_or(0.0);
        if let Some(learned) = learned {
            Decider::by_model(learned.model(), voter.min_confidence).validate()?;
            voter.model = Some(learned.model().clone().into());
        }
        if let Some(Learned::Strategy(strategy)) = learned {
            let mut procedure = Procedure::following(strategy.clone());
            procedure.answers = preparer.answers.clone();
            procedure.min_confidence = voter.min_confidence;
            procedure.audit = self.audit;
            voter.procedure = Some(procedure);
        }
        Ok(voter)
    }
}

/// Writes outcomes, and counts them for the closing line.
struct Printer<W> {
    out: W,
    /// `None` where lines of JSON are wanted.
    table: Option<Table>,
    abstained: usize,
    verified: usize,
    cost: f64,
}

impl<W: Write> Printer<W> {
    fn print(&mut self, outcome: Outcome) -> io::Result<()> {
        self.abstained += usize::from(outcome.answer.is_none());
        self.verified += outcome.verified.unwrap_or(0);
        self.cost += outcome.cost.unwrap_or(0.0);
        match (&mut self.table, &outcome.audit) {
            (None, _) => json_line(&mut self.out, &outcome),
            (Some(table), None) => table.row(&mut self.out, cells(&outcome)),
            (Some(_), Some(audit)) => {
                writeln!(self.out, "problem: {}", plain(&outcome.id))?;
                if let (Some(used), Some(cost), Some(why)) =
                    (&outcome.used, outcome.cost, outcome.stopped_by)
                {
                    writeln!(
                        self.out,
                        "bought samples {used:?} for {cost}; stopped by: {why}"
                    )?;
                }
                writeln!(self.out, "{}\n", audit.text)
            }
        }
    }
}

pub(crate) fn run(args: Args) -> Ran {
    let learned = args.learned()?;
    let mut preparer = args.input.preparer(Grading::Off)?;
    let mut voter = args.voter(learned.as_ref(), &preparer)?;
    match &learned {
        Some(learned) => {
            preparer.read.signals = learned.signals().into_iter().map(String::from).collect()
        }
        None => {
            preparer.signals = preparer
                .signals
                .drain(..)
                .map(|choice| choice.for_method(voter.method))
                .collect()
        }
    }
    let mut reliance = learned.as_ref().map(Reliance::of_learned);
    let weighting = args.input.weighting();
    let mut printer = Printer {
        out: stdout(),
        table: (!args.json).then(|| table(&args, learned.as_ref())),
        abstained: 0,
        verified: 0,
        cost: 0.0,
    };
    let mut held = Vec::new();
    let mut unseen = Summary::watching(&preparer.signals);
    let mut is_holding = true;
    let reading = args.input.read(&preparer, |prepared| {
        voter.config = weighting.config_for(&prepared);
        reliance
            .iter_mut()
            .for_each(|reliance| reliance.add(&prepared.pool));
        held.push(
            voter
                .vote(&prepared)
                .map_err(|cause| fault_in(&prepared, cause))?,
        );
        if is_holding {
            unseen.add(&prepared);
            let lacks_something = unseen.check_signals().is_err()
                || reliance.iter().any(|reliance| !reliance.is_met());
            is_holding = lacks_something && held.len() < MOST_HELD;
        }
        if !is_holding {
            held.drain(..)
                .try_for_each(|outcome| printer.print(outcome))?;
        }
        Ok(())
    })?;
    reliance.iter().try_for_each(Reliance::check)?;
    held.into_iter()
        .try_for_each(|outcome| printer.print(outcome))?;
    if let Some(table) = &mut printer.table {
        table.finish(&mut printer.out)?;
    }
    printer.out.flush()?;

    let mut closing = reading.summary.to_string();
    if printer.abstained > 0 {
        closing += &format!("; abstained on {}", printer.abstained);
    }
    if args.lazy {
        let share = printer.verified as f64 / reading.summary.answered().max(1) as f64;
        closing += &format!("; verified {} ({})", printer.verified, percent(share));
    }
    if voter.procedure.is_some() {
        closing += &format!(
            "; mean cost {}",
            rounded(printer.cost / reading.summary.problems().max(1) as f64)
        );
    }
    if reading.summary.problems() > 0 {
        note(closing);
        reliance
            .iter()
            .flat_map(Reliance::warnings)
            .for_each(|warning| note(format_args!("warning: {warning}")));
    }
    Ok(reading.conclude())
}

fn table(args: &Args, learned: Option<&Learned>) -> Table {
    let mut columns = vec![
        left("id"),
        left("answer"),
        right("score"),
        right("share"),
        left("decided by"),
        right("left out"),
    ];
    if learned.is_some_and(|learned| learned.model().is_calibrated()) {
        columns.push(right("confidence"));
    }
    if args.lazy {
        columns.push(right("verified"));
    }
    if let Some(Learned::Strategy(_)) = learned {
        columns.extend([right("cost"), left("stopped by")]);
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
    cells.extend(outcome.cost.map(rounded));
    cells.extend(outcome.stopped_by.map(|why| why.to_string()));
    cells
}
