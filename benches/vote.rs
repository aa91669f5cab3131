//! The vote against the plain baseline. `cargo xtask goat` runs this and reads the results by name.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use clr_benches::{M, Pool, Workload, plain_vote::plain_vote};
use clr_vote::*;
use criterion::Criterion;

/// Rotates over the pools, so that their branches are not learned.
fn rotate<R>(
    criterion: &mut Criterion,
    name: &str,
    pools: &[Pool],
    mut vote: impl FnMut(&Pool) -> R,
) {
    let mut pools = pools.iter().cycle();
    criterion.bench_function(name, |bencher| {
        bencher.iter(|| vote(black_box(pools.next().unwrap())))
    });
}

fn entry_points(criterion: &mut Criterion, round: usize, count: usize, k: usize, dim: usize) {
    let Workload {
        directions,
        flat_directions,
        pools,
    } = &Workload::new(count, k, dim);
    let config = &ClrConfig::default();
    let eq = &Equivalence::ids();
    let scratch = &mut ClrScratch::new(k, M);
    let verifier = &mut SigmoidProjectionVerifier::new(directions);
    let name = |path: &str| format!("{path}-k{k}-dim{dim}-round{round}");
    rotate(criterion, &name("plain"), pools, |pool| {
        plain_vote(
            &pool.embeddings,
            flat_directions,
            black_box(M),
            black_box(dim),
            &pool.outcomes,
            &pool.lengths,
        )
    });
    rotate(criterion, &name("flat"), pools, |pool| {
        clr_vote_flat(
            pool.batch(black_box(directions)),
            black_box(config),
            eq,
            scratch,
        )
        .unwrap()
        .winner
    });
    rotate(criterion, &name("traits"), pools, |pool| {
        clr_vote_minimal(
            &pool.trajectories,
            &mut StoredClaims,
            black_box(verifier),
            black_box(config),
            eq,
            scratch,
        )
        .unwrap()
    });
    if dim > 8 {
        rotate(criterion, &name("read"), pools, |pool| {
            read(&pool.embeddings)
        });
    }
}

/// Merely reads every value, with the widest loads that this CPU has.
fn read(values: &[f32]) -> u32 {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || values.iter().fold(0, |bits, value| bits ^ value.to_bits()),
    )
}

/// The control for the latency gate: 2 µs more for each claim.
fn slowed_verifier(criterion: &mut Criterion) {
    let Workload {
        directions, pools, ..
    } = &Workload::new(64, 32, 8);
    let mut sound = SigmoidProjectionVerifier::new(directions);
    let scratch = &mut ClrScratch::new(32, M);
    let slowed = &mut |claim: ClaimRef, place| {
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(2) {}
        sound.verify(claim, place)
    };
    rotate(criterion, "slowed-k32-dim8-round0", pools, |pool| {
        clr_vote_minimal(
            &pool.trajectories,
            &mut StoredClaims,
            slowed,
            &ClrConfig::default(),
            &Equivalence::ids(),
            scratch,
        )
        .unwrap()
    });
}

/// A quarter as many distinct outcomes as trajectories, which would be quadratic without hashing.
fn hashed_clustering(criterion: &mut Criterion, k: usize) {
    let mut rng = fastrand::Rng::with_seed(1);
    let (outcomes, verdicts): (Vec<u64>, Vec<f32>) =
        (0..k).map(|_| (rng.u64(..k as u64 / 4), rng.f32())).unzip();
    let lengths = vec![1; k];
    let config = ClrConfig::default().with_m(1);
    let scratch = &mut ClrScratch::new(k, 1);
    let batch = Batch::new(&outcomes, &lengths).with_verdicts(&verdicts);
    criterion.bench_function(&format!("hashed-k{k}-round0"), |bencher| {
        bencher.iter(|| {
            clr_vote_flat(black_box(batch), &config, &Equivalence::hashed(), scratch)
                .unwrap()
                .winner
        });
    });
}

fn main() {
    let quick = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(300));
    let criterion = &mut quick.sample_size(20).nresamples(2000).configure_from_args();
    // A shared machine changes speed by the second. Short turns keep the two sides of a ratio close
    // in time.
    for round in 0..9 {
        [8, 16, 32]
            .into_iter()
            .for_each(|k| entry_points(criterion, round, 64, k, 8));
        entry_points(criterion, round, 1, 32, 384);
    }
    slowed_verifier(criterion);
    [1_000, 10_000, 100_000]
        .into_iter()
        .for_each(|k| hashed_clustering(criterion, k));
    criterion.final_summary();
}
