//! `clr vote`: picks an answer for each problem, as the problems are read.

use std::io::{self, Write};

use clr_decide::{Learned, Method, Outcome, rounded};
use clr_pipeline::Judge;

use crate::{
    answers::{answer_cell, confidence_cell, decided_by_cell, share_cell},
    input::{Grading, Input},
    learned::LearnedArgs,
    output::{cell, json_line, note, percent, plain, stdout, warn},
    status::{Failure, Ran},
    table::{Table, left, right},
};

/// A smaller score would show as 0.000, so it is written with an exponent.
const SMALLEST_PLAIN_SCORE: f64 = 1e-3;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("learned").conflicts_with_all(["method", "m", "binary", "lazy"]))]
pub(crate) struct Args {
    /// majority, clr, clr-binary, weighted-min, weighted-last, weighted-product, best-min,
    /// best-last, best-product, majority-of-bests, deepconf-10 or deepconf-90
    #[arg(long, default_value = "clr", value_parser = fixed_method)]
    method: Method,
    #[command(flatten)]
    learned: LearnedArgs,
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
    fn judge(&self) -> Result<Judge, Failure> {
        let mut judge = self.learned.judge()?;
        judge.method = if self.lazy {
            Method::ClrLazy
        } else {
            self.method
        };
        judge.audit = self.audit;
        Ok(judge)
    }
}

/// Writes outcomes, and counts them for the closing line.
struct Printer<W> {
    out: W,
    /// `None` where lines of JSON are wanted.
    table: Option<Table>,
    has_confidence: bool,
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
            (Some(table), None) => table.row(&mut self.out, cells(&outcome, self.has_confidence)),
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
    let judge = args.judge()?;
    let learned = judge.learned.as_ref();
    let mut preparer = args.input.preparer(Grading::Off)?;
    judge.adapt(&mut preparer)?;
    let vote = judge.begin(&preparer.rules)?;
    let mut printer = Printer {
        out: stdout(),
        table: (!args.json).then(|| table(&args, learned)),
        has_confidence: learned.is_some_and(|learned| learned.model().is_calibrated()),
        abstained: 0,
        verified: 0,
        cost: 0.0,
    };
    let mut voting = judge.voting();
    let reading = args.input.read(
        &preparer,
        |prepared| vote(&prepared),
        |outcome, so_far| {
            voting.add(outcome, so_far);
            for outcome in voting.take_ready()? {
                printer.print(outcome)?;
            }
            Ok(())
        },
    )?;
    let (held, warnings) = voting.finish()?;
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
    if let Some(Learned::Strategy(_)) = learned {
        closing += &format!(
            "; mean cost {}",
            rounded(printer.cost / reading.summary.problems().max(1) as f64)
        );
    }
    if reading.summary.problems() > 0 {
        note(closing);
        for warning in warnings {
            note(format_args!("warning: {warning}"));
        }
    }
    warn(judge.hint(&reading.summary).into_iter().collect());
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

fn cells(outcome: &Outcome, has_confidence: bool) -> Vec<String> {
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
    cells.extend(has_confidence.then(|| confidence_cell(outcome)));
    cells.extend(outcome.verified.map(|count| count.to_string()));
    cells.extend(outcome.cost.map(rounded));
    cells.extend(outcome.stopped_by.map(|why| why.to_string()));
    cells
}
