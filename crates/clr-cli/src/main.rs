#![doc = include_str!("../README.md")]

mod cost;
mod curiosity;
mod eval;
mod input;
mod output;
mod solve;
mod vote;

use std::process::ExitCode;

use clap::Parser;

/// Reading a large file is mostly small allocations, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Picks one answer from many samples by Claim-Level Reliability.
#[derive(Parser)]
#[command(name = "clr", version)]
enum Command {
    /// Pick an answer for each problem
    Vote(vote::Args),
    /// Compare voting methods on graded problems
    Eval(eval::EvalArgs),
    /// Fit a calibrated vote to graded problems
    Fit(eval::FitArgs),
    /// Say what to sample and learn from next
    Curiosity(curiosity::Args),
    /// Learn when a costly helper is worth calling
    #[command(subcommand)]
    Cost(cost::Command),
    /// Sample, verify and vote against an OpenAI-compatible server
    Solve(Box<solve::Args>),
}

/// False says that faults were already reported and the run went on.
type Ran = Result<bool, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let ran = match Command::parse() {
        Command::Vote(args) => vote::run(args),
        Command::Eval(args) => eval::eval(args),
        Command::Fit(args) => eval::fit(args),
        Command::Curiosity(args) => curiosity::run(args),
        Command::Cost(command) => cost::run(command),
        Command::Solve(args) => solve::run(&args),
    };
    match ran {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if output::is_closed_pipe(&*error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}
