//! `cargo xtask`: the workspace's gates and chores.

mod accuracy;
mod allocations;
mod calibration;
mod features;
mod goat;
mod latency;
mod real_pools;
mod section;
mod semver;
mod shell;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Run gates G1 to G5 with their negative controls, and write the benchmark report
    Goat(goat::Args),
    /// Check the libraries against an earlier commit, with cargo-semver-checks
    Semver {
        /// The commit, tag or branch whose programs must still build
        baseline: String,
    },
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::Goat(args) => goat::run(&args),
        Task::Semver { baseline } => semver::run(&baseline),
    };
    ExitCode::from(u8::from(
        !passed
            .inspect_err(|error| eprintln!("error: {error:#}"))
            .unwrap_or(false),
    ))
}
