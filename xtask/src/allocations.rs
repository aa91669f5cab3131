//! G4: a vote allocates nothing.

use std::hint::black_box;

use anyhow::{Result, ensure};
use clr_benches::{M, Workload};
use clr_vote::*;

use crate::gate::{Finding, Gate};

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

fn check(extractor: &mut impl ClaimExtractor<u32>, subject: &str) -> Result<Finding> {
    let Workload {
        directions, pools, ..
    } = &Workload::new(64, 32, 8);
    let config = &ClrConfig::default();
    let scratch = &mut ClrScratch::new(32, M);
    let verifier = &mut SigmoidProjectionVerifier::new(directions);
    let profiler = dhat::Profiler::builder()
        .testing()
        .trim_backtraces(Some(4))
        .build();
    let clusterings = [
        Equivalence::ids(),
        Equivalence::hashed(),
        Equivalence::by(&|a, b| a == b),
    ];
    for (pool, eq) in pools
        .iter()
        .cycle()
        .zip(clusterings.iter().cycle())
        .take(1000)
    {
        black_box(clr_vote_minimal(
            &pool.trajectories,
            extractor,
            verifier,
            config,
            eq,
            scratch,
        )?);
        black_box(clr_vote_flat(pool.batch(directions), config, eq, scratch)?);
    }
    let blocks = dhat::HeapStats::get().total_blocks;
    drop(profiler);
    Ok(Finding {
        holds: blocks == 0,
        measured: format!("{subject}{blocks} allocations"),
    })
}

pub(crate) fn gate() -> Result<Gate> {
    ensure!(
        !cfg!(debug_assertions),
        "G4 must run in release mode; use `cargo xtask goat`"
    );
    let cloning = &mut FnClaimExtractor::new(|trajectory: &Trajectory<u32>, sink| {
        sink.extend(&black_box(trajectory.claims.clone()))
    });
    Ok(Gate {
        id: "G4",
        title: "allocations",
        subject: check(&mut StoredClaims, "")?,
        control: check(cloning, "an extractor that clones, ")?,
        details: "dhat counts every allocation in 1,000 votes by `clr_vote_minimal` and 1,000 by `clr_vote_flat`, in release mode, from the \
            first after `ClrScratch::new`, over all three kinds of clustering. There must be none."
            .into(),
    })
}
