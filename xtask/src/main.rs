//! `cargo xtask`: the workspace's gates and chores.

mod accuracy;
mod allocations;
mod baseline;
mod bench;
mod calibration;
mod features;
mod gates;
mod goat;
mod latency;
mod page;
mod shell;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Run gates G1 to G6 on the core crates, with their negative controls
    Goat(goat::Args),
    /// Write the whole benchmark report: the gates, the timings and the real pools. It takes minutes
    Bench(bench::Args),
}

fn main() -> ExitCode {
    let scorecard = match Task::parse() {
        Task::Goat(args) => goat::run(&args),
        Task::Bench(args) => bench::run(&args),
    };
    match scorecard {
        Ok(scorecard) if scorecard.passes() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
