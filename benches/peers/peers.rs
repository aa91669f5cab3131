//! The whole flat vote beside libraries that work out only its dot products.
//!
//! Run it with `cargo bench --manifest-path benches/peers/Cargo.toml`. Dimensions to try may follow
//! `--`.

use std::hint::black_box;

use clr_benches::{
    Pool, Shape, Workload,
    speed::{ROTATING_POOLS, over, simd_backends},
};
use clr_gates::race;
use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};
use simsimd::SpatialSimilarity;

const DIMENSIONS: [usize; 16] = [
    4, 6, 8, 10, 16, 24, 32, 48, 64, 100, 128, 256, 384, 512, 768, 1024,
];
/// Half of a small second-level cache.
const CACHED_BYTES: usize = 256 << 10;
/// More than a last-level cache.
const MOST_BYTES: usize = 64 << 20;
const POOL_SIZES: [usize; 5] = [4, 8, 32, 128, 1024];

/// For each place, the matrix of its claims times its direction.
fn by_faer(pool: &Pool, directions: &[f32], Shape { k, m, dim }: Shape, out: &mut [f32]) {
    let places = directions.chunks_exact(dim).zip(out.chunks_exact_mut(k));
    for (place, (direction, out)) in places.enumerate() {
        let claims = &pool.embeddings[place * dim..];
        matmul(
            MatMut::from_column_major_slice_mut(out, k, 1),
            Accum::Replace,
            MatRef::from_row_major_slice_with_stride(claims, k, dim, m * dim),
            MatRef::from_column_major_slice(direction, dim, 1),
            1.0,
            Par::Seq,
        );
    }
}

/// One product of every claim with every direction. Most of it is wasted, but it is one call.
fn by_faer_at_once(pool: &Pool, directions: &[f32], Shape { k, m, dim }: Shape, out: &mut [f32]) {
    matmul(
        MatMut::from_column_major_slice_mut(out, m, k * m),
        Accum::Replace,
        MatRef::from_row_major_slice(directions, m, dim),
        MatRef::from_column_major_slice(&pool.embeddings, dim, k * m),
        1.0,
        Par::Seq,
    );
}

fn by_simsimd(pool: &Pool, directions: &[f32], Shape { m, dim, .. }: Shape, out: &mut [f32]) {
    for (row, out) in (pool.embeddings.chunks_exact(m * dim)).zip(out.chunks_exact_mut(m)) {
        let pairs = row.chunks_exact(dim).zip(directions.chunks_exact(dim));
        for ((claim, direction), out) in pairs.zip(out) {
            *out = f32::dot(claim, direction).expect("equal lengths") as f32;
        }
    }
}

type Peer = fn(&Pool, &[f32], Shape, &mut [f32]);

/// A peer that skipped work would make the comparison worthless.
fn check_peers(workload: &Workload) {
    let (shape, pool) = (workload.shape, &workload.pools[0]);
    let Shape { k, m, .. } = shape;
    let [faer, at_once, simsimd] = [by_faer, by_faer_at_once, by_simsimd as Peer].map(|peer| {
        let mut out = vec![0.0; k * m * m];
        peer(pool, &workload.flat_directions, shape, &mut out);
        out
    });
    for claim in 0..k * m {
        let (row, place) = (claim / m, claim % m);
        for dot in [faer[place * k + row], at_once[claim * m + place]] {
            assert!((dot - simsimd[claim]).abs() < 1e-3, "the peers disagree");
        }
    }
}

fn print_row(shape: Shape, pools: usize) {
    let workload = Workload::new(pools, shape);
    check_peers(&workload);
    let directions = &workload.flat_directions;
    let pass_of = |peer: Peer| {
        let mut out = vec![0.0; shape.k * shape.m * shape.m];
        over(&workload.pools, move |pool| {
            peer(pool, directions, black_box(shape), black_box(&mut out));
        })
    };
    for backend in simd_backends() {
        let mut voter = workload.voter().on(backend);
        let times = race([
            &mut pass_of(by_faer),
            &mut pass_of(by_faer_at_once),
            &mut pass_of(by_simsimd),
            &mut over(&workload.pools, |pool| voter.flat(pool)),
        ]);
        let ns = |contender| 1e9 * times.of(contender) / pools as f64;
        let against_the_fastest = (0..3).map(|peer| times.ratio(3, peer)).reduce(f64::max);
        println!(
            "| {} | {} | {pools} | {} | {:.0} | {:.0} | {:.0} | {:.2} |",
            shape.k,
            shape.dim,
            backend.name(),
            ns(0).min(ns(1)),
            ns(2),
            ns(3),
            against_the_fastest.unwrap_or_default(),
        );
    }
}

fn main() {
    let mut dimensions: Vec<usize> = std::env::args().flat_map(|word| word.parse()).collect();
    if dimensions.is_empty() {
        dimensions = DIMENSIONS.to_vec();
    }
    println!("M = 5. Times are nanoseconds for one pool.\n");
    println!(
        "| K | Dimension | Pools | Backend | faer | SimSIMD | The vote | Its time over the fastest |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for k in POOL_SIZES {
        for &dim in &dimensions {
            let shape = Shape { k, m: 5, dim };
            let pool_bytes = shape.k * shape.m * dim * size_of::<f32>();
            let cached = (CACHED_BYTES / pool_bytes).clamp(1, ROTATING_POOLS);
            let most = (MOST_BYTES / pool_bytes).min(ROTATING_POOLS);
            print_row(shape, cached);
            if cached < most {
                print_row(shape, most);
            }
        }
    }
}
