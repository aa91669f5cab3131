//! G3: the time of a vote, by criterion.

use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    gate::{Finding, Gate},
    shell::{cargo, output, work_folder},
};

const LIMIT_NS: f64 = 200_000.0;
const STRETCH_NS: f64 = 50_000.0;

/// The gate, and the speed-ups over the plain vote.
pub(crate) fn gate() -> Result<(Gate, Value)> {
    let home = work_folder().join("criterion");
    // A figure from an earlier run must never stand in for one of this run.
    if home.exists() {
        fs::remove_dir_all(&home)?;
    }
    output(
        cargo("bench --package clr-benches --bench vote -- --noplot").env("CRITERION_HOME", &home),
    )?;
    let runs = |name: &str| -> Result<Vec<f64>> {
        let files = (0..)
            .map(|round| home.join(format!("{name}-round{round}/new/estimates.json")))
            .take_while(|file| file.exists());
        files
            .map(|file| {
                clr_io::read_json::<Value>(&file)?["mean"]["point_estimate"]
                    .as_f64()
                    .context("criterion gave no mean")
            })
            .collect()
    };
    let median = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        values
            .get(values.len() / 2)
            .copied()
            .context("a benchmark did not run")
    };
    let time = |name: &str| median(runs(name)?);
    let ratio = |slow: &str, fast: &str| {
        median(
            runs(slow)?
                .iter()
                .zip(runs(fast)?)
                .map(|(slow, fast)| slow / fast)
                .collect(),
        )
    };
    let speedup =
        |path: &str, shape: &str| ratio(&format!("plain-{shape}"), &format!("{path}-{shape}"));

    let mut details = "Criterion's mean time per vote at M = 5, input checks included, rotating over 64 pools with 4 outcomes (one pool, in \
        cache, at dimension 384). The baseline is `benches/src/plain_vote.rs`: scalar, with no allocation and no checks. The paths take \
        turns for several rounds, and each figure is the median over rounds. Only the time of `clr_vote_minimal` at K = 32 is gated, at \
        200 µs; ratios are reported.\n\n| K | Dimension | Plain | `clr_vote_flat` | Speed-up | `clr_vote_minimal` | Speed-up |\n|---|---|---|---|---|---|---|\n"
        .to_string();
    for (k, dim) in [(8, 8), (16, 8), (32, 8), (32, 384)] {
        let shape = format!("k{k}-dim{dim}");
        details += &format!(
            "| {k} | {dim} | {:.0} ns |",
            time(&format!("plain-{shape}"))?
        );
        for path in ["flat", "traits"] {
            details += &format!(
                " {:.0} ns | {:.1}x |",
                time(&format!("{path}-{shape}"))?,
                speedup(path, &shape)?
            );
        }
        details += "\n";
    }
    details += &format!(
        "\nAt dimension 384 the flat vote takes {:.2} times as long as merely reading the embeddings.\n\nHashed clustering, with a quarter \
         as many outcomes as trajectories:\n\n| K | Time per trajectory |\n|---|---|\n",
        ratio("flat-k32-dim384", "read-k32-dim384")?
    );
    for k in [1_000, 10_000, 100_000] {
        details += &format!(
            "| {k} | {:.1} ns |\n",
            time(&format!("hashed-k{k}"))? / f64::from(k)
        );
    }
    let check = |name: &str, subject: &str| {
        let note = |ns| {
            if ns <= STRETCH_NS {
                ", within the stretch goal of 50 µs"
            } else {
                ""
            }
        };
        time(name).map(|ns| Finding {
            holds: ns <= LIMIT_NS,
            measured: format!("{subject}{:.2} µs a vote{}", ns / 1000.0, note(ns)),
        })
    };
    let subject = check("traits-k32-dim8", "")?;
    let control = check("slowed-k32-dim8", "a slowed verifier, ")?;
    let speedups = json!({"flat": speedup("flat", "k32-dim8")?, "traits": speedup("traits", "k32-dim8")?, "flat_dim384": speedup("flat", "k32-dim384")?});
    Ok((
        Gate {
            id: "G3",
            title: "latency",
            subject,
            control,
            details,
        },
        speedups,
    ))
}
