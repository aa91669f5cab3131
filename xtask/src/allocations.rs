//! G4: a vote allocates nothing.

use std::hint::black_box;

use anyhow::{Result, ensure};
use clr_benches::{Pool, Shape, Workload};
use clr_gates::{Check, Finding, Gate, Subject, count_allocations};
use clr_vote::*;

use crate::latency::graded;

#[global_allocator]
static ALLOCATOR: clr_gates::Alloc = clr_gates::Alloc;

const METHOD: &str = "\
dhat counts every allocation, in release mode. The first check is that of `clr-gates`. The second
starts from the first vote on a new scratch, and runs `clr_vote_minimal`, `clr_vote_flat`,
`clr_vote_many` and the lazy vote with each kind of clustering, and the vote by similarity.
There must be none.";

/// Every entry point that promises to allocate nothing, on scratches that are made for `k`
/// trajectories.
fn from_the_first_vote(workload: &Workload, k: usize) -> Result<Finding> {
    let config = &ClrConfig::default();
    let scratch = &mut ClrScratch::new(k, Shape::GATED.m);
    let lazy = &mut LazyScratch::new(k, Shape::GATED.m);
    let verifier = &mut SigmoidProjectionVerifier::new(&workload.directions);
    let clusterings = [
        Equivalence::ids(),
        Equivalence::hashed(),
        Equivalence::by(&|a, b| a == b),
    ];
    let vote = |(pool, eq): (&Pool, &Equivalence<'_, u32>)| -> clr_vote::Result<()> {
        let batch = Batch::new(&pool.outcomes, &pool.lengths)
            .with_embeddings(&pool.embeddings, &workload.directions);
        black_box(clr_vote_minimal(
            &pool.trajectories,
            &mut StoredClaims,
            verifier,
            config,
            eq,
            scratch,
        )?);
        black_box(clr_vote_flat(batch, config, eq, scratch)?);
        let points = Batch::new(&pool.embeddings[..Shape::GATED.k], &pool.lengths)
            .with_embeddings(&pool.embeddings, &workload.directions);
        black_box(clr_vote_flat(
            points,
            config,
            &Similarity::within(0.3),
            scratch,
        )?);
        black_box(lazy.vote(&pool.trajectories, &mut StoredClaims, verifier, config, eq)?);
        clr_vote_many(
            batch,
            Shape::GATED.k / 4,
            config,
            eq,
            scratch,
            black_box(&mut [None; 4]),
        )
    };
    let (voted, count) = count_allocations(|| {
        workload
            .pools
            .iter()
            .zip(clusterings.iter().cycle())
            .try_for_each(vote)
    });
    voted?;
    let measured = format!("{count} allocations over all entry points");
    Ok(Finding::new(count == 0, &measured).with_figure(measured, "none"))
}

pub(crate) fn gate() -> Result<Gate> {
    ensure!(
        !cfg!(debug_assertions),
        "G4 must run in release mode; use `cargo xtask goat`"
    );
    let workload = Workload::new(1000, Shape::GATED);
    let verifier = &mut SigmoidProjectionVerifier::new(&workload.directions);
    let mut gate = Subject::new(&mut StoredClaims, verifier, &Equivalence::ids())
        .allocations(&graded(&workload))?;
    let control = from_the_first_vote(&workload, 1)?.of("scratches that are too small");
    gate.checks.push(Check::new(
        from_the_first_vote(&workload, Shape::GATED.k)?,
        control,
    ));
    Ok(gate.with_details(METHOD))
}
