//! `cargo xtask goat`: runs the gates, and prints their scorecard.

use anyhow::{Result, ensure};
use clr_gates::{Gate, Report};
use serde_json::{Value, json};

use crate::{
    gates::{self, GateId},
    latency,
    page::Page,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only this gate. Repeat it, or list several with commas
    #[arg(long, value_name = "GATE", ignore_case = true, value_delimiter = ',')]
    only: Vec<GateId>,
    #[command(flatten)]
    page: Page,
    /// Accept the vote's winners and speed as they are now, and store them as the baseline
    #[arg(long)]
    accept: bool,
    /// Print the scorecard as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<Report> {
    let chosen = match &args.only[..] {
        [] => &GateId::ALL,
        only => only,
    };
    ensure!(
        !args.accept || chosen.contains(&GateId::G6),
        "--accept stores the baseline of G6, which --only leaves out"
    );
    let scorecard = gates::run(chosen, args.accept)?;
    if args.json {
        println!("{}", as_json(&scorecard, chosen));
    } else {
        print!("{}\n{}", scorecard.scorecard(), scorecard.controls());
    }
    let has_changed = |gate: &Gate| gate.id == "G6" && !gate.passes();
    if scorecard.gates.iter().any(has_changed) {
        eprintln!("G6 fails. If the change is meant, run `cargo xtask goat --accept`.");
    }
    let only: String = args
        .only
        .iter()
        .map(|id| format!(" --only {id:?}"))
        .collect();
    let command = format!("cargo xtask goat{only}");
    args.page.write(&command, &scorecard.to_markdown())?;
    Ok(scorecard)
}

fn as_json(scorecard: &Report, chosen: &[GateId]) -> Value {
    let entry = |gate: &Gate| {
        let subjects = || gate.checks.iter().map(|check| &check.subject);
        let failed = subjects().filter(|subject| !subject.holds);
        let skipped = subjects().filter(|subject| subject.is_skipped);
        json!({
            "id": gate.id,
            "pass": gate.passes(),
            "control_failed": gate.rejects_controls(),
            "failed": Vec::from_iter(failed.map(|subject| format!("{subject:#}"))),
            "skipped": Vec::from_iter(skipped.map(|subject| &subject.measured)),
        })
    };
    json!({
        "gates": Vec::from_iter(scorecard.gates.iter().map(entry)),
        "speedup_over_plain": chosen.contains(&GateId::G3).then(latency::speedups),
    })
}
