//! `cargo xtask`: the workspace's gates and chores.

mod accuracy;
mod allocations;
mod baseline;
mod calibration;
mod features;
mod goat;
mod latency;
mod real_pools;

mod shell;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Run gates G1 to G6 with their negative controls, and write the benchmark report
    Goat(goat::Args),
}

fn main() -> ExitCode {
    let Task::Goat(args) = Task::parse();
    let passed = goat::run(&args);
    ExitCode::from(u8::from(
        !passed
            .inspect_err(|error| eprintln!("error: {error:#}"))
            .unwrap_or(false),
    ))
}
