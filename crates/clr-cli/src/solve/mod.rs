//! `clr solve`: runs a job against a server, and prints its answers and its bill.

mod args;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
    time::Duration,
};

use clr_decide::Outcome;
use clr_io::Location;
use clr_llm::{Bill, Event, Job, Question, Stop};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    answers::{answer_cell, confidence_cell, decided_by_cell, share_cell},
    live::{allow_many_connections, ctrl_c},
    output::{cell, json_line, note, stdout},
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

/// An empty file in a new folder, both for this user alone, since they will hold the question.
fn temporary_output() -> io::Result<PathBuf> {
    let mut folder = tempfile::Builder::new();
    #[cfg(unix)]
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let path = folder.prefix("clr-").tempdir()?.keep().join("solved.jsonl");
    clr_io::private_file()
        .write(true)
        .create_new(true)
        .open(&path)?;
    Ok(path)
}

/// Shows the defaults of solving.
pub(crate) fn with_its_defaults(command: clap::Command) -> clap::Command {
    let timeout = clr_llm::Settings::new(clr_llm::Endpoint::new("", ""), 1)
        .limits
        .timeout;
    crate::live::showing_defaults(
        command,
        "claims",
        timeout,
        "math, but auto for a conversation",
        "0.95",
    )
}

pub(crate) fn run(args: &Args) -> Ran {
    let settings = args.settings()?;
    let has_confidence = settings
        .strategy
        .as_ref()
        .is_some_and(|learned| learned.model().is_calibrated());
    allow_many_connections();
    let [to_check, to_solve] = questions_twice(args)?;
    let path = match &args.out {
        Some(path) => path.clone(),
        None => temporary_output()?,
    };
    let inputs = clr_io::files_of(args.file.as_deref().as_slice())?;
    let inputs: Vec<&Path> = inputs.iter().map(PathBuf::as_path).collect();
    clr_io::check_output(&path, &inputs, clr_io::Replacing::Anything)?;
    let job = Job::open(settings, &path, to_check)?;
    let style = ProgressStyle::with_template("solving {wide_bar} {pos}/{len} {elapsed}")?;
    let bar = ProgressBar::new(job.questions() as u64).with_style(style);
    bar.enable_steady_tick(TICK);

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    // On a thread of its own, so that a reader who stalls does not hold up the replies.
    let (sender, events) = mpsc::channel();
    let table = table(args, has_confidence);
    let printer = thread::spawn(move || print_events(events, &bar, table));
    let bill = runtime.block_on(job.run(to_solve, ctrl_c(), move |event| drop(sender.send(event))));
    let printed = printer
        .join()
        .map_err(|_| "the results could not be printed")?;

    let bill = bill?;
    print_bill(&bill);
    print_next_steps(&bill, args, &path);
    if bill.failed > 0 || !matches!(bill.stopped, None | Some(Stop::Cap)) {
        return Ok(Status::Faulty);
    }
    printed?;
    Ok(Status::Clean)
}

fn print_events(
    events: mpsc::Receiver<Event>,
    bar: &ProgressBar,
    mut table: Option<Table>,
) -> io::Result<()> {
    let mut out = stdout();
    // Losing the terminal is no reason to stop work that is being paid for.
    let mut printed = Ok(());
    for event in events {
        match event {
            Event::Solved(solved) => {
                bar.inc(1);
                printed =
                    printed.and_then(|()| print_outcome(&mut out, table.as_mut(), &solved.outcome));
                if let Some(fault) = solved.fault {
                    bar.suspend(|| note(format_args!("error: problem {}: {fault}", solved.id)));
                }
            }
            Event::Failed { id, message, .. } => {
                bar.inc(1);
                bar.suspend(|| note(format_args!("error: problem {id}: {message}")));
            }
            Event::Retrying(reason) => bar.suspend(|| note(format_args!("retrying: {reason}"))),
            _ => {}
        }
    }
    bar.finish_and_clear();
    printed?;
    table
        .iter_mut()
        .try_for_each(|table| table.finish(&mut out))?;
    out.flush()
}

/// `None` where lines of JSON are wanted.
fn table(args: &Args, has_confidence: bool) -> Option<Table> {
    let mut columns = vec![
        left("id"),
        left("answer"),
        right("share"),
        left("decided by"),
        left("stopped by"),
    ];
    columns.extend(has_confidence.then(|| right("confidence")));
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
        outcome.stopped_by.map_or("-".into(), |why| why.to_string()),
    ];
    cells.push(confidence_cell(outcome));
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
        "not parsed: {} answers (no vote), {} claim lists and {} verdict lists (no verdict)",
        bill.without_answer, bill.without_claims, bill.without_verdicts
    ));
    if bill.scores > 0 {
        note(format_args!("scoring:    {} calls", bill.scores));
    }
    if let Some(message) = &bill.refusal {
        note(format_args!(
            "refused:    {} samples; the last: {message}",
            bill.refused
        ));
    }
    if let Some(message) = &bill.loss {
        note(format_args!(
            "failed:     {} requests, which another run tries again; the last: {message}",
            bill.lost
        ));
    }
    if bill.cut_short > 0 {
        note(format_args!(
            "cut short:  {} problems, by a deadline or a cap; what had arrived decided",
            bill.cut_short
        ));
    }
}

fn print_next_steps(bill: &Bill, args: &Args, output: &Path) {
    let has_problems = output.metadata().is_ok_and(|written| written.len() > 0);
    let output = output.display();
    if has_problems {
        note(format_args!(
            "audit:      clr vote --audit{} {output}",
            args.engine.voting_flags()
        ));
    }
    match &bill.stopped {
        Some(Stop::Fatal(message)) => note(format_args!("error: {message}")),
        Some(Stop::Cap) => note("The cap was reached."),
        Some(_) => note("Interrupted."),
        None => {}
    }
    if bill.unfinished > 0 || bill.failed > 0 && bill.lost > 0 {
        note(format_args!(
            "Run the same command, with --out {output}, to go on."
        ));
    }
}
