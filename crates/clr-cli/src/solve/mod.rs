//! `clr solve`: runs a job against a server, and prints its answers and its bill.

mod args;

use std::{
    io::{self, Write},
    path::Path,
    time::Duration,
};

use clr_decide::Outcome;
use clr_io::Location;
use clr_llm::{Bill, Event, Job, Question, Stop};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    answers::{answer_cell, decided_by_cell, share_cell},
    output::{cell, json_line, note, percent, stdout},
    status::{Failure, Ran, Status},
    table::{Table, left, right},
};
pub(crate) use args::Args;

/// The bar's clock moves this often, also while no reply comes.
const TICK: Duration = Duration::from_millis(500);

type Questions = Box<dyn Iterator<Item = Result<Question, clr_llm::Error>>>;

fn read_questions(path: &Path) -> Result<Questions, clr_io::Error> {
    let questions = clr_io::read_questions(path)?;
    Ok(Box::new(questions.map(|read| {
        read.map_err(|error| clr_llm::Error::Questions(error.into()))
    })))
}

/// A job reads its questions twice. A file is opened again, and anything else is held in memory.
fn questions_twice(args: &Args) -> Result<[Questions; 2], Failure> {
    let held: Vec<Question> = match &args.file {
        Some(path) if path.is_file() => return Ok([read_questions(path)?, read_questions(path)?]),
        Some(path) if !path.exists() && path.to_string_lossy().contains(' ') => {
            let cause = "there is no such file; to ask one question, use --question";
            return Err(Location::of(path).error(cause).into());
        }
        Some(path) => read_questions(path)?.collect::<Result<_, _>>()?,
        None => args
            .question
            .iter()
            .map(|text| Question::new("question", text))
            .collect(),
    };
    Ok([held.clone(), held].map(|held| Box::new(held.into_iter().map(Ok)) as Questions))
}

async fn ctrl_c() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

pub(crate) fn run(args: &Args) -> Ran {
    let settings = args.settings()?;
    let [to_check, to_solve] = questions_twice(args)?;
    let path = match &args.out {
        Some(path) => path.clone(),
        None => tempfile::Builder::new()
            .prefix("clr-")
            .tempdir()?
            .keep()
            .join("solved.jsonl"),
    };
    let job = Job::open(settings, &path, to_check)?;
    let style = ProgressStyle::with_template("solving {wide_bar} {pos}/{len} {elapsed}")?;
    let bar = ProgressBar::new(job.questions() as u64).with_style(style);
    bar.enable_steady_tick(TICK);

    let mut out = stdout();
    let mut table = table(args);
    // Losing the terminal is no reason to stop work that is being paid for.
    let mut printed = Ok(());
    let on_event = |event| match event {
        Event::Solved(solved) => {
            bar.inc(1);
            if printed.is_ok() {
                printed = print_outcome(&mut out, table.as_mut(), &solved.outcome);
            }
        }
        Event::Failed { id, message, .. } => {
            bar.inc(1);
            bar.suspend(|| note(format_args!("error: problem {id}: {message}")));
        }
        Event::Retrying(reason) => bar.suspend(|| note(format_args!("retrying: {reason}"))),
        _ => {}
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let bill = runtime.block_on(job.run(to_solve, ctrl_c(), on_event));
    bar.finish_and_clear();
    if let Some(table) = &mut table {
        printed = printed
            .and_then(|()| table.finish(&mut out))
            .and_then(|()| out.flush());
    }

    let bill = bill?;
    print_bill(&bill);
    print_next_steps(&bill, args, &path);
    if bill.failed > 0 || !matches!(bill.stopped, None | Some(Stop::Cap)) {
        return Ok(Status::Faulty);
    }
    printed?;
    Ok(Status::Clean)
}

/// `None` where lines of JSON are wanted.
fn table(args: &Args) -> Option<Table> {
    let mut columns = vec![
        left("id"),
        left("answer"),
        right("share"),
        left("decided by"),
    ];
    if args.strategy.is_some() {
        columns.push(right("confidence"));
    }
    (!args.json).then(|| Table::new(columns))
}

fn print_outcome(
    out: &mut impl Write,
    table: Option<&mut Table>,
    outcome: &Outcome,
) -> io::Result<()> {
    let Some(table) = table else {
        json_line(out, outcome)?;
        return out.flush();
    };
    let mut cells = vec![
        cell(&outcome.id),
        answer_cell(outcome),
        share_cell(outcome),
        decided_by_cell(outcome),
    ];
    cells.extend(outcome.confidence.map(percent));
    table.row(out, cells)
}

fn print_bill(bill: &Bill) {
    note(format_args!(
        "problems:   {} solved, {} failed, {} unfinished",
        bill.solved, bill.failed, bill.unfinished
    ));
    for (name, stage) in [("sampling:", bill.sampling), ("verifying:", bill.verifying)] {
        note(format_args!(
            "{name:<11} {} calls, {} prompt and {} completion tokens",
            stage.calls, stage.prompt_tokens, stage.completion_tokens
        ));
    }
    note(format_args!(
        "calls:      {} saved, {} from the journal, {} retried",
        bill.calls_saved, bill.resumed, bill.retries
    ));
    note(format_args!(
        "not parsed: {} answers (no vote), {} claim lists and {} verdict lists (counted as 0.5)",
        bill.without_answer, bill.without_claims, bill.without_verdicts
    ));
}

fn print_next_steps(bill: &Bill, args: &Args, output: &Path) {
    let output = output.display();
    if bill.solved > 0 {
        note(format_args!(
            "audit:      clr vote --audit{} {output}",
            args.voting_flags()
        ));
    }
    match &bill.stopped {
        Some(Stop::Fatal(message)) => note(format_args!("error: {message}")),
        Some(Stop::Cap) => note("The cap was reached."),
        Some(_) => note("Interrupted."),
        None => {}
    }
    if bill.failed + bill.unfinished > 0 {
        note(format_args!(
            "Run the same command, with --out {output}, to go on."
        ));
    }
}
