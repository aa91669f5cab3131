//! Seeded random pools, and each way to vote on them.

use std::hint::black_box;

use clr_kernels::Backend;
use clr_vote::*;
use fastrand::Rng;

use crate::plain_vote::plain_vote;

const OUTCOMES: u32 = 4;
const SOUND_LOGIT: f32 = 1.9;

/// The size of a pool.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Trajectories.
    pub k: usize,
    /// Claims of each.
    pub m: usize,
    /// Values of each claim.
    pub dim: usize,
}

impl Shape {
    /// The paper's K and M, with short embeddings. The gates hold the vote to their limits on it.
    pub const GATED: Self = Self {
        k: 32,
        m: 5,
        dim: 8,
    };
    /// The same, with the embeddings of a small language model.
    pub const LONG: Self = Self {
        dim: 384,
        ..Self::GATED
    };
}

/// Random pools, and their directions.
pub struct Workload {
    /// The size of each pool.
    pub shape: Shape,
    /// The directions, for the product.
    pub directions: DirectionPool,
    /// The same directions, for the baseline and the peers.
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
    /// A point in a plane for each trajectory, as another kind of outcome.
    pub points: Vec<[f32; 2]>,
}

fn values(rng: &mut Rng, len: usize, bound: f32) -> Vec<f32> {
    (0..len).map(|_| bound * (2.0 * rng.f32() - 1.0)).collect()
}

impl Pool {
    fn new(rng: &mut Rng, Shape { k, m, dim }: Shape, outcomes: u32) -> Self {
        let embeddings = values(rng, k * m * dim, 1.0);
        let outcomes: Vec<u32> = (0..k).map(|_| rng.u32(..outcomes)).collect();
        let lengths: Vec<usize> = (0..k).map(|_| rng.usize(100..2000)).collect();
        let trajectory = |(index, claims): (usize, &[f32])| {
            Trajectory::new(outcomes[index], lengths[index])
                .with_claims(claims.chunks(dim).map(Claim::new))
        };
        let trajectories = embeddings
            .chunks(m * dim)
            .enumerate()
            .map(trajectory)
            .collect();
        Self {
            points: values(&mut rng.clone(), 2 * k, 1.0).as_chunks().0.to_vec(),
            embeddings,
            outcomes,
            lengths,
            trajectories,
        }
    }
}

impl Workload {
    /// So many pools with four outcomes, scaled so that logits have a deviation near 1 in any
    /// dimension.
    pub fn new(count: usize, shape: Shape) -> Self {
        Self::with_outcomes(count, shape, OUTCOMES)
    }

    /// The same, with so many `outcomes` to draw from.
    pub fn with_outcomes(count: usize, shape: Shape, outcomes: u32) -> Self {
        let mut rng = Rng::with_seed(1729);
        let flat_directions = values(
            &mut rng,
            shape.m * shape.dim,
            3.0 / (shape.dim as f32).sqrt(),
        );
        let rows: Vec<&[f32]> = flat_directions.chunks(shape.dim).collect();
        let directions = DirectionPool::new(&rows).expect("finite directions");
        let pools = (0..count)
            .map(|_| Pool::new(&mut rng, shape, outcomes))
            .collect();
        Self {
            shape,
            directions,
            flat_directions,
            pools,
        }
    }

    /// Makes the pools such as a lazy vote is for: three trajectories in five share an outcome, and all
    /// their claims lie well along their directions.
    #[must_use]
    pub fn with_a_sound_favourite(mut self) -> Self {
        let mut rng = Rng::with_seed(2718);
        let directions = self.flat_directions.chunks(self.shape.dim);
        let sound = |direction: &[f32]| {
            let squared: f32 = direction.iter().map(|value| value * value).sum();
            Claim::new(Vec::from_iter(
                direction.iter().map(|value| SOUND_LOGIT * value / squared),
            ))
        };
        let claims: Vec<Claim> = directions.map(sound).collect();
        let row: Vec<f32> = claims
            .iter()
            .flat_map(|claim| claim.embedding.clone())
            .collect();
        for pool in &mut self.pools {
            for index in (0..self.shape.k).filter(|_| rng.u8(..5) < 3) {
                (pool.outcomes[index], pool.trajectories[index].outcome) = (0, 0);
                pool.trajectories[index].claims.clone_from(&claims);
                pool.embeddings[index * row.len()..][..row.len()].copy_from_slice(&row);
            }
        }
        self
    }

    /// The baseline's winner and total.
    #[inline]
    pub fn plain(&self, pool: &Pool) -> (usize, f32) {
        let Shape { m, dim, .. } = self.shape;
        plain_vote(
            &pool.embeddings,
            &self.flat_directions,
            black_box(m),
            black_box(dim),
            &pool.outcomes,
            &pool.lengths,
        )
    }

    /// What the product needs to vote on these pools.
    pub fn voter(&self) -> Voter<'_> {
        Voter {
            directions: &self.directions,
            verifier: SigmoidProjectionVerifier::new(&self.directions),
            config: ClrConfig::default().with_m(self.shape.m),
            same: Equivalence::ids(),
            scratch: ClrScratch::new(self.shape.k, self.shape.m),
        }
    }
}

/// The product's entry points. Every setting is hidden from the optimiser, as the baseline's are.
pub struct Voter<'a> {
    directions: &'a DirectionPool,
    verifier: SigmoidProjectionVerifier<&'a DirectionPool>,
    config: ClrConfig,
    same: Equivalence<'static, u32>,
    scratch: ClrScratch,
}

const SOUND: &str = "the workload is sound";

impl Voter<'_> {
    /// Uses `backend` instead of the fastest one.
    #[must_use]
    pub fn on(self, backend: Backend) -> Self {
        Self {
            scratch: self.scratch.with_backend(backend),
            ..self
        }
    }

    /// `clr_vote_flat`.
    #[inline]
    pub fn flat(&mut self, pool: &Pool) -> Winner {
        self.flat_on(pool, pool.embeddings[..].into())
    }

    /// `clr_vote_flat`, with other embeddings than the pool's own.
    #[inline]
    pub fn flat_on(&mut self, pool: &Pool, embeddings: Embeddings<'_>) -> Winner {
        let Self {
            directions,
            config,
            same,
            scratch,
            ..
        } = black_box(self);
        let batch =
            Batch::new(&pool.outcomes, &pool.lengths).with_any_embeddings(embeddings, directions);
        clr_vote_flat(batch, config, same, scratch)
            .expect(SOUND)
            .winner
    }

    /// `clr_vote_minimal`.
    #[inline]
    pub fn minimal(&mut self, pool: &Pool) -> Winner {
        let Self {
            verifier,
            config,
            same,
            scratch,
            ..
        } = black_box(self);
        clr_vote_minimal(
            &pool.trajectories,
            &mut StoredClaims,
            verifier,
            config,
            same,
            scratch,
        )
        .expect(SOUND)
    }

    /// `clr_vote_many`, on as many pools joined into `all` as there are `winners`.
    pub fn many(&mut self, all: &Pool, winners: &mut [Option<Winner>]) {
        let Self {
            directions,
            config,
            same,
            scratch,
            ..
        } = black_box(self);
        let batch =
            Batch::new(&all.outcomes, &all.lengths).with_embeddings(&all.embeddings, directions);
        let k = all.outcomes.len() / winners.len();
        clr_vote_many(batch, k, config, same, scratch, winners).expect(SOUND);
    }
}
