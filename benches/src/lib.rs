//! Workloads that the benchmarks and the gates share.

#[rustfmt::skip]
pub mod plain_vote;

use clr_vote::{Batch, Claim, DirectionPool, Trajectory};
use fastrand::Rng;

/// Claims per trajectory in every workload.
pub const M: usize = 5;

/// Random pools with four outcomes each, and their directions.
pub struct Workload {
    /// The directions, for the product.
    pub directions: DirectionPool,
    /// The same directions, for the baseline.
    pub flat_directions: Vec<f32>,
    /// The pools.
    pub pools: Vec<Pool>,
}

/// One pool, both as slices and as trajectories.
pub struct Pool {
    /// `K x M x dim` values.
    pub embeddings: Vec<f32>,
    /// Each trajectory's outcome.
    pub outcomes: Vec<u32>,
    /// Each trajectory's length.
    pub lengths: Vec<usize>,
    /// All of the above again.
    pub trajectories: Vec<Trajectory<u32>>,
}

impl Workload {
    /// `count` seeded pools of `k` trajectories, scaled so that logits have a deviation near 1 in
    /// any dimension.
    pub fn new(count: usize, k: usize, dim: usize) -> Self {
        let mut rng = Rng::with_seed(1729);
        let values = |rng: &mut Rng, len: usize, bound: f32| {
            (0..len).map(|_| bound * (2.0 * rng.f32() - 1.0)).collect()
        };
        let flat_directions: Vec<f32> = values(&mut rng, M * dim, 3.0 / (dim as f32).sqrt());
        let pool = |_| {
            let embeddings: Vec<f32> = values(&mut rng, k * M * dim, 1.0);
            let (outcomes, lengths): (Vec<_>, Vec<_>) =
                (0..k).map(|_| (rng.u32(..4), rng.usize(100..2000))).unzip();
            let trajectories = (embeddings.chunks(M * dim).zip(&outcomes).zip(&lengths))
                .map(|((claims, &id), &length)| {
                    Trajectory::new(id, length).with_claims(claims.chunks(dim).map(Claim::new))
                })
                .collect();
            Pool {
                embeddings,
                outcomes,
                lengths,
                trajectories,
            }
        };
        let pools = (0..count).map(pool).collect();
        let directions = DirectionPool::new(&flat_directions.chunks(dim).collect::<Vec<_>>())
            .expect("finite directions");
        Self {
            directions,
            flat_directions,
            pools,
        }
    }
}

impl Pool {
    /// The pool as the flat vote takes it.
    pub fn batch<'a>(&'a self, directions: &'a DirectionPool) -> Batch<'a, u32> {
        Batch::new(&self.outcomes, &self.lengths).with_embeddings(&self.embeddings, directions)
    }
}

#[test]
fn the_baseline_and_the_product_do_the_same_job() {
    let Workload {
        directions,
        flat_directions,
        pools,
    } = Workload::new(64, 32, 8);
    let config = clr_vote::ClrConfig::default();
    let scratch = &mut clr_vote::ClrScratch::new(32, M);
    for pool in &pools {
        let (index, total) = plain_vote::plain_vote(
            &pool.embeddings,
            &flat_directions,
            M,
            8,
            &pool.outcomes,
            &pool.lengths,
        );
        let tally = clr_vote::clr_vote_flat(
            pool.batch(&directions),
            &config,
            &clr_vote::Equivalence::ids(),
            scratch,
        )
        .unwrap();
        // The baseline's wider tie band may pick a cluster with a slightly lower total.
        assert!((tally.winner.total_reliability - f64::from(total)).abs() < 1e-3);
        assert!(
            pool.outcomes[index] == pool.outcomes[tally.winner.index]
                || tally.winner.total_reliability > total.into()
        );
    }
}
