#![doc = include_str!("../README.md")]

mod answers;
mod cost;
mod curiosity;
mod directions;
mod eval;
mod fit;
mod input;
mod learned;
#[cfg(feature = "live")]
mod live;
mod output;
mod overwrite;
mod prices;
mod progress;
#[cfg(feature = "live")]
mod serve;
#[cfg(feature = "live")]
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
    /// Learn which calls to make within a budget, and when to stop
    Tune(tune::Args),
    /// Learn the directions that turn embeddings into verdicts
    #[command(subcommand)]
    Directions(directions::Command),
    /// Share a budget of samples among problems, and list the samples worth learning from
    Curiosity(curiosity::Args),
    /// Learn when a costly helper is worth calling
    #[command(subcommand)]
    Cost(cost::Command),
    /// Sample, verify and vote against an OpenAI-compatible server
    #[cfg(feature = "live")]
    Solve(Box<solve::Args>),
    /// Answer requests to a model with the winner of a vote
    #[cfg(feature = "live")]
    Serve(Box<serve::Args>),
}

fn main() -> ExitCode {
    let command = Command::command();
    #[cfg(feature = "live")]
    let command = command
        .mut_subcommand("solve", solve::with_its_defaults)
        .mut_subcommand("serve", serve::with_its_defaults);
    let arguments = command.get_matches();
    let ran = match Command::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit()) {
        Command::Vote(args) => vote::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Fit(args) => fit::run(args),
        Command::Directions(command) => directions::run(command),
        Command::Curiosity(args) => curiosity::run(args),
        Command::Cost(command) => cost::run(command),
        Command::Tune(args) => tune::run(args),
        #[cfg(feature = "live")]
        Command::Serve(args) => {
            let own = arguments.subcommand_matches("serve");
            serve::run(*args, own.unwrap_or(&arguments))
        }
        #[cfg(feature = "live")]
        Command::Solve(args) => solve::run(&args),
    };
    status::exit_code(ran)
}
