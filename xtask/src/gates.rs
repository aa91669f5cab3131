//! The six gates, and the order in which they run.

use anyhow::Result;
use clap::ValueEnum;
use clr_gates::Report;

use crate::{accuracy, allocations, baseline, calibration, features, latency};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[value(rename_all = "verbatim")]
pub(crate) enum GateId {
    /// Accuracy: the vote beats a majority
    G1,
    /// Calibration: verdicts are probabilities
    G2,
    /// Latency: a vote is quick
    G3,
    /// Allocations: a vote makes none
    G4,
    /// Features: one that is off leaves nothing behind
    G5,
    /// Baseline: no winner has changed, and no vote has become slower
    G6,
}

impl GateId {
    /// G6 is first, since counting instructions starts this program again and runs it up to there.
    pub(crate) const ALL: [Self; 6] = [Self::G6, Self::G1, Self::G2, Self::G3, Self::G4, Self::G5];
}

/// Runs each of the `chosen` gates once. If it `accepts`, G6 stores what it finds.
pub(crate) fn run(chosen: &[GateId], accepts: bool) -> Result<Report> {
    let run = |id: GateId| {
        eprintln!("running {id:?}");
        match id {
            GateId::G1 => accuracy::gate(),
            GateId::G2 => calibration::gate(),
            GateId::G3 => latency::gate(),
            GateId::G4 => allocations::gate(),
            GateId::G5 => features::gate(),
            GateId::G6 => baseline::gate(accepts),
        }
    };
    let chosen = GateId::ALL.into_iter().filter(|id| chosen.contains(id));
    let mut scorecard: Report = chosen.map(run).collect::<Result<_>>()?;
    scorecard.gates.sort_by_key(|gate| gate.id);
    Ok(scorecard)
}
