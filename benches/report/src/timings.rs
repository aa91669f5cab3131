//! The speed of the vote over many shapes, beside the plain vote and beside merely reading.

use std::fmt::Write;

use anyhow::Result;
use clr_benches::{
    Shape,
    paths::{self, Path},
    speed::{self, AgainstPlain, Source},
};
use clr_kernels::Backend;

const METHOD: &str = "\
Reported, not gated. They are timed as G3 is. The grid is K in {4, 8, 16, 24, 32} by M in {1, 3, 5, 8}
by dimension in {4, 8, 10, 24, 32, 64, 128, 256}. A CPU with AVX-512 also reports AVX2. Merely reading
always uses the widest loads.";

const BY_HAND: &str = "\
Each further path is timed beside [a plain version of it](../benches/src/by_hand.rs) that checks nothing.
The lazy vote's twin verifies everything. Closures are a projection and a clamp. A cell has the least and
the greatest ratio at dimensions 4, 8 and 10, so below 1 ours is the faster. Where a sound outcome leads,
three trajectories in five have it. `cargo bench -p clr-benches --bench paths` has more shapes.";

pub(crate) fn report() -> Result<String> {
    let mut details = METHOD.to_string();
    write_times(&mut details)?;
    for backend in speed::simd_backends() {
        write_grid(&mut details, backend)?;
    }
    write_other_work(&mut details)?;
    writeln!(
        details,
        "\n{BY_HAND}\n\n{}",
        paths::table(&Path::ALL, 5, &[4, 8, 10], 4)
    )?;
    write!(details, "{}", paths::lazy_table())?;
    Ok(details)
}

/// The least, the geometric mean and the greatest.
fn spread(ratios: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut ratios: Vec<f64> = ratios.collect();
    ratios.sort_by(f64::total_cmp);
    let mean_log = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
    [ratios[0], mean_log.exp(), ratios[ratios.len() - 1]]
}

fn write_grid(details: &mut String, backend: Backend) -> Result<()> {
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
    Ok(())
}

fn write_times(details: &mut String) -> Result<()> {
    *details += "\n\n| Nanoseconds for one vote, at M = 5 and dimension 8 | Plain | `clr_vote_flat` | `clr_vote_minimal` | By similarity, on points in a plane | The same with a closure |\n|---|---|---|---|---|---|\n";
    for k in [4, 8, 16, 32] {
        let shape = Shape { k, ..Shape::GATED };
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
        let speedup = speed::many_against_plain(Shape { k, ..Shape::GATED });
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
