//! G3: the time of a vote, and its speed beside the plain vote and beside merely reading.

use std::fmt::Write;

use anyhow::Result;
use clr_benches::{
    Shape, Workload,
    speed::{self, AgainstPlain, Source},
};
use clr_gates::{Check, Finding, Gate, GradedPool, Subject};
use clr_kernels::Backend;
use clr_vote::{Equivalence, SigmoidProjectionVerifier, StoredClaims};
use serde_json::{Value, json};

pub(crate) const GATED_SHAPE: Shape = Shape {
    k: 32,
    m: 5,
    dim: 8,
};
const LEAST_SPEEDUP: f64 = 1.5;
/// The control votes so many times over. No CPU makes the vote that much faster than the plain one.
const CONTROL_REPEATS: usize = 16;

const METHOD: &str = "\
Gated at K = 32, M = 5 and dimension 8: the median `clr_vote_minimal` may take 200 µs, and
`clr_vote_flat` must be 1.5 times as fast as the plain vote. All else is reported.

The plain vote is `benches/src/plain_vote.rs`: scalar, with no allocation and no checks. Ours
include their input checks. Votes rotate over 64 pools with 4 outcomes. The contenders take turns
of 2 ms, and a figure is the median over 21 rounds of the ratio between neighbouring turns. The grid
is K in {4, 8, 16, 24, 32} by M in {1, 3, 5, 8} by dimension in {4, 8, 10, 24, 32, 64, 128, 256}.
A CPU with AVX-512 also reports AVX2. Merely reading always uses the widest loads.";

/// Their grades play no part in G3 and G4.
pub(crate) fn graded(workload: &Workload) -> Vec<GradedPool<u32>> {
    let pools = workload.pools.iter();
    pools
        .map(|pool| GradedPool::new(pool.trajectories.clone(), |_| true))
        .collect()
}

fn fast_enough(speedup: f64) -> Finding {
    let holds = speedup >= LEAST_SPEEDUP;
    let relation = if holds { "at least" } else { "under" };
    Finding::new(
        holds,
        format!("the flat vote is {relation} {LEAST_SPEEDUP} times as fast as the plain one"),
    )
    .with_timing(format!("{speedup:.1}x"))
}

/// The least, the geometric mean and the greatest.
fn spread(ratios: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut ratios: Vec<f64> = ratios.collect();
    ratios.sort_by(f64::total_cmp);
    let mean_log = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
    [ratios[0], mean_log.exp(), ratios[ratios.len() - 1]]
}

fn write_grid(details: &mut String, backend: Backend) -> Result<Value> {
    let cell = |shape| speed::against_plain(shape, backend);
    let grid: Vec<_> = speed::grid().into_iter().map(cell).collect();
    let flat = spread(grid.iter().map(|cell| cell.flat));
    let several_claims = spread(
        grid.iter()
            .filter(|cell| cell.shape.k >= 16 && cell.shape.m >= 3)
            .map(|cell| cell.flat),
    );
    let minimal = spread(grid.iter().map(|cell| cell.minimal));
    let name = backend.name();
    writeln!(
        details,
        "\n| Times as fast as plain over the grid, with {name} | Least | Geometric mean | Greatest |\n|---|---|---|---|"
    )?;
    for (name, [least, mean, greatest]) in [
        ("`clr_vote_flat`", flat),
        ("`clr_vote_flat`, K from 16 and M from 3", several_claims),
        ("`clr_vote_minimal`", minimal),
    ] {
        writeln!(
            details,
            "| {name} | {least:.1} | {mean:.1} | {greatest:.1} |"
        )?;
    }
    let named = |[least, mean, greatest]: [f64; 3]| json!({"least": least, "mean": mean, "greatest": greatest});
    Ok(json!({"flat": named(flat), "traits": named(minimal)}))
}

fn write_times(details: &mut String) -> Result<()> {
    *details += "\n\n| Nanoseconds for one vote, at M = 5 and dimension 8 | Plain | `clr_vote_flat` | `clr_vote_minimal` | By similarity, on points in a plane | The same with a closure |\n|---|---|---|---|---|---|\n";
    for k in [4, 8, 16, 32] {
        let shape = Shape { k, ..GATED_SHAPE };
        let AgainstPlain {
            plain_ns,
            flat,
            minimal,
            ..
        } = speed::against_plain(shape, Backend::detect());
        let [simd, closure] = speed::similar_ns(shape);
        let cells = [plain_ns, plain_ns / flat, plain_ns / minimal, simd, closure]
            .map(|time| format!("{time:.0}"));
        writeln!(details, "| K = {k} | {} |", cells.join(" | "))?;
    }
    Ok(())
}

fn write_other_work(details: &mut String) -> Result<()> {
    *details += "\n| Other work, at M = 5 | Ratio |\n|---|---|\n";
    for k in [8, 32] {
        let speedup = speed::many_against_plain(Shape { k, ..GATED_SHAPE });
        writeln!(
            details,
            "| `clr_vote_many` on 1,000 pools, K = {k}, dimension 8 | {speedup:.1} times as fast as plain |"
        )?;
    }
    let backends = speed::simd_backends().into_iter();
    for (backend, dim) in backends.flat_map(|backend| [(backend, 384), (backend, 1024)]) {
        let name = backend.name();
        for (source, words) in [
            (Source::Cache, "in cache"),
            (Source::Memory, "from 512 MB of memory"),
        ] {
            let ratio = speed::against_reading(dim, source, backend);
            writeln!(
                details,
                "| K = 32, dimension {dim}, {words}, with {name} | {ratio:.2} times as long as merely reading |"
            )?;
        }
    }
    for (name, speedup) in ["f16", "bf16", "i8"]
        .into_iter()
        .zip(speed::narrow_against_f32())
    {
        writeln!(
            details,
            "| `{name}`, K = 32, dimension 384, from memory | {speedup:.1} times as fast as `f32` |"
        )?;
    }
    Ok(())
}

/// The gate, and the speed-ups over the plain vote.
pub(crate) fn gate() -> Result<(Gate, Value)> {
    let workload = Workload::new(64, GATED_SHAPE);
    let verifier = &mut SigmoidProjectionVerifier::new(&workload.directions);
    let mut gate = Subject::new(&mut StoredClaims, verifier, &Equivalence::ids())
        .latency(&graded(&workload))?;
    let gated = speed::against_plain(GATED_SHAPE, Backend::detect());
    let repeated = speed::repeated_flat_against_plain(GATED_SHAPE, CONTROL_REPEATS);
    let control = fast_enough(repeated).of(&format!("run {CONTROL_REPEATS} times over"));
    gate.checks
        .push(Check::new(fast_enough(gated.flat), control));

    let mut details = METHOD.to_string();
    write_times(&mut details)?;
    let over_grids: Vec<Value> = speed::simd_backends()
        .into_iter()
        .map(|backend| write_grid(&mut details, backend))
        .collect::<Result<_>>()?;
    write_other_work(&mut details)?;
    let long = speed::against_plain(
        Shape {
            dim: 384,
            ..GATED_SHAPE
        },
        Backend::detect(),
    );
    let speedups = json!({"flat": gated.flat, "traits": gated.minimal, "flat_dim384": long.flat, "grid": over_grids[0]});
    Ok((gate.with_details(details), speedups))
}
