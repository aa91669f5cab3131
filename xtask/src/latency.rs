//! G3: the time of a vote, and its speed beside the plain vote.

use anyhow::Result;
use clr_benches::{Shape, Workload, speed};
use clr_gates::{Check, Finding, Gate, GradedPool, Subject};
use clr_kernels::Backend;
use clr_vote::{Equivalence, SigmoidProjectionVerifier, StoredClaims};
use serde_json::{Value, json};

const LEAST_SPEEDUP: f64 = 1.5;
/// The control votes so many times over. No CPU makes the vote that much faster than the plain one.
const CONTROL_REPEATS: usize = 16;

const METHOD: &str = "\
At K = 32, M = 5 and dimension 8, the median `clr_vote_minimal` may take 200 µs, and
`clr_vote_flat` must be 1.5 times as fast as the plain vote.

The plain vote is `benches/src/plain_vote.rs`: scalar, with no allocation and no checks. Ours
include their input checks. Votes rotate over 64 pools with 4 outcomes. The contenders take turns
of 2 ms, and a figure is the median over 21 rounds of the ratio between neighbouring turns.";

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
    .with_figure(
        format!("{speedup:.1} times as fast as the plain vote"),
        format!("at least {LEAST_SPEEDUP}"),
    )
}

pub(crate) fn gate() -> Result<Gate> {
    let workload = Workload::new(speed::ROTATING_POOLS, Shape::GATED);
    let verifier = &mut SigmoidProjectionVerifier::new(&workload.directions);
    let mut gate = Subject::new(&mut StoredClaims, verifier, &Equivalence::ids())
        .latency(&graded(&workload))?;
    let own = speed::against_plain(Shape::GATED, Backend::detect());
    let repeated = speed::repeated_flat_against_plain(Shape::GATED, CONTROL_REPEATS);
    let control = fast_enough(repeated).of(&format!("run {CONTROL_REPEATS} times over"));
    gate.checks.push(Check::new(fast_enough(own.flat), control));
    Ok(gate.with_details(METHOD))
}

/// How many times as fast as the plain vote ours are, for the scorecard in JSON.
pub(crate) fn speedups() -> Value {
    let [short, long] =
        [Shape::GATED, Shape::LONG].map(|shape| speed::against_plain(shape, Backend::detect()));
    json!({"flat": short.flat, "traits": short.minimal, "flat_dim384": long.flat})
}
