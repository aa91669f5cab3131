//! The vote under criterion, for work on one shape at a time. `cargo xtask bench` reports on the
//! whole grid.

use std::{hint::black_box, time::Duration};

use clr_benches::{Pool, Shape, Workload};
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

fn entry_points(criterion: &mut Criterion, shape: Shape) {
    let workload = Workload::new(64, shape);
    let mut voter = workload.voter();
    let Shape { k, m, dim } = shape;
    let name = |path: &str| format!("{path}-k{k}-m{m}-dim{dim}");
    rotate(criterion, &name("plain"), &workload.pools, |pool| {
        workload.plain(pool)
    });
    rotate(criterion, &name("flat"), &workload.pools, |pool| {
        voter.flat(pool)
    });
    rotate(criterion, &name("minimal"), &workload.pools, |pool| {
        voter.minimal(pool)
    });
}

/// A quarter as many distinct outcomes as trajectories, which would be quadratic without hashing.
fn hashed_clustering(criterion: &mut Criterion, k: usize) {
    let mut rng = fastrand::Rng::with_seed(1);
    let outcomes: Vec<u64> = (0..k).map(|_| rng.u64(..k as u64 / 4)).collect();
    let verdicts: Vec<f32> = (0..k).map(|_| rng.f32()).collect();
    let lengths = vec![1; k];
    let config = ClrConfig::default().with_m(1);
    let scratch = &mut ClrScratch::new(k, 1);
    let batch = Batch::new(&outcomes, &lengths).with_verdicts(&verdicts);
    criterion.bench_function(&format!("hashed-k{k}"), |bencher| {
        bencher.iter(|| {
            clr_vote_flat(black_box(batch), &config, &Equivalence::hashed(), scratch)
                .unwrap()
                .winner
        });
    });
    criterion.bench_function(&format!("lazy-k{k}"), |bencher| {
        let verify = |index: usize, out: &mut Vec<f32>| {
            out.push(verdicts[index]);
            Ok(())
        };
        bencher.iter(|| {
            clr_vote_lazy(&outcomes, &lengths, verify, &config, &Equivalence::hashed())
                .unwrap()
                .winner
        });
    });
}

fn main() {
    let quick = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500));
    let criterion = &mut quick.sample_size(20).nresamples(2000).configure_from_args();
    for k in [8, 16, 32] {
        entry_points(criterion, Shape { k, ..Shape::GATED });
    }
    for (k, m, dim) in [(16, 1, 4), (20, 6, 12), (32, 5, 384)] {
        entry_points(criterion, Shape { k, m, dim });
    }
    for k in [1_000, 10_000, 100_000] {
        hashed_clustering(criterion, k);
    }
    criterion.final_summary();
}
