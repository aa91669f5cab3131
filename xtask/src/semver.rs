//! The promise that a program written against a release keeps building.

use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{cargo, output, root};

pub(crate) fn run(baseline: &str) -> Result<bool> {
    output(&mut cargo("semver-checks --version"))
        .context("install it with `cargo install --locked cargo-semver-checks`")?;
    let commit = output(Command::new("git").current_dir(root()).args([
        "rev-parse",
        "--verify",
        &format!("{baseline}^{{commit}}"),
    ]))?;
    // Whatever the version numbers say, nothing may break.
    let mut check =
        cargo("semver-checks --workspace --all-features --release-type minor --baseline-rev");
    Ok(check.arg(commit.trim()).status()?.success())
}
