//! `cargo xtask bench`: writes the whole benchmark report.
//!
//! Its slow parts need most of the workspace. So they are a program of their own, `benches/report`,
//! which is built only here.

use std::{
    path::{self, PathBuf},
    process::Stdio,
};

use anyhow::{Result, ensure};
use clr_gates::Report;

use crate::{
    gates::{self, GateId},
    page::Page,
    shell::{cargo, output},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also report on the real sample pools in this folder, or in its `votes`, `signals`, `free` and `self` folders
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    page: Page,
}

const INTRODUCTION: &str = "This page has three parts. The six gates check that the vote is right and fast, on invented data. \
[Timings](#timings) set its speed beside plain loops. [Real pools](#real-pools) show what voting gains and costs on recorded answers \
of real models.";

pub(crate) fn run(args: &Args) -> Result<Report> {
    let mut slow_parts = cargo("run --release --package clr-report --");
    if let Some(data) = &args.data {
        ensure!(data.is_dir(), "{} is no folder", data.display());
        slow_parts.arg(path::absolute(data)?);
    }
    let scorecard = gates::run(&GateId::ALL, false)?;
    print!("{}", scorecard.scorecard());
    let slow_parts = output(slow_parts.stderr(Stdio::inherit()))?;
    let body = format!(
        "{INTRODUCTION}\n\n{}\n{slow_parts}",
        scorecard.to_markdown()
    );
    args.page.write("cargo xtask bench --data DIR", &body)?;
    Ok(scorecard)
}
