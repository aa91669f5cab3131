#![doc = include_str!("../README.md")]

mod answers;
mod cost;
mod curiosity;
mod directions;
mod eval;
mod fit;
mod input;
mod live;
mod output;
mod overwrite;
mod prices;
mod progress;
mod serve;
mod solve;
mod status;
mod table;
mod tune;
mod vote;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

/// Reading a large file is mostly small allocations, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Picks one answer from many samples by Claim-Level Reliability.
#[derive(Parser)]
#[command(name = "clr", version)]
enum Command {
    /// Pick an answer for each problem
    Vote(vote::Args),
    /// Compare voting methods, signals and generators
    Eval(eval::Args),
    /// Learn which signals and generators to trust
    Fit(fit::Args),
    /// Learn what to buy next and when to stop
    Tune(tune::Args),
    /// Learn the directions that turn embeddings into verdicts
    #[command(subcommand)]
    Directions(directions::Command),
    /// Say what to sample and learn from next
    Curiosity(curiosity::Args),
    /// Learn when a costly helper is worth calling
    #[command(subcommand)]
    Cost(cost::Command),
    /// Sample, verify and vote against an OpenAI-compatible server
    Solve(Box<solve::Args>),
    /// Answer requests to a model with the winner of a vote
    Serve(Box<serve::Args>),
}

fn main() -> ExitCode {
    let arguments = Command::command()
        .mut_subcommand("serve", |serve| serve.mut_args(serve::with_a_variable))
        .get_matches();
    let ran = match Command::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit()) {
        Command::Vote(args) => vote::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Fit(args) => fit::run(args),
        Command::Directions(command) => directions::run(command),
        Command::Curiosity(args) => curiosity::run(args),
        Command::Cost(command) => cost::run(command),
        Command::Tune(args) => tune::run(args),
        Command::Serve(args) => serve::run(&args),
        Command::Solve(args) => solve::run(&args),
    };
    status::exit_code(ran)
}
