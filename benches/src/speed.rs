//! The speed of each entry point, as ratios to the plain vote or to merely reading.

use std::hint::black_box;

use clr_gates::race;
use clr_kernels::Backend;
use clr_vote::{Batch, ClrConfig, ClrScratch, Embeddings, Similarity, clr_vote_flat};
use half::{bf16, f16};

use crate::workload::{Pool, Shape, Workload};

/// Enough that no branch predictor learns them all.
pub const ROTATING_POOLS: usize = 64;
/// As for so many agents in a tick.
const MANY_POOLS: usize = 1000;
/// As `f32`. Even as `i8` that is several times any last-level cache that one core has the use of.
const FROM_MEMORY_BYTES: usize = 512 << 20;

/// The shapes that the report covers.
pub fn grid() -> Vec<Shape> {
    let mut shapes = Vec::new();
    for k in [4, 8, 16, 24, 32] {
        for m in [1, 3, 5, 8] {
            shapes.extend([4, 8, 10, 24, 32, 64, 128, 256].map(|dim| Shape { k, m, dim }));
        }
    }
    shapes
}

/// This CPU's SIMD backends, the fastest first, or the scalar one if it has none.
pub fn simd_backends() -> Vec<Backend> {
    let mut backends: Vec<Backend> = Backend::available().collect();
    backends.reverse();
    backends.truncate(backends.len().max(2) - 1);
    backends
}

/// One pass of `vote` over `items`.
pub fn over<T, R>(items: &[T], mut vote: impl FnMut(&T) -> R) -> impl FnMut() {
    move || {
        for item in items {
            black_box(vote(black_box(item)));
        }
    }
}

/// One shape's speed.
#[derive(Clone, Copy, Debug)]
pub struct AgainstPlain {
    /// The shape.
    pub shape: Shape,
    /// The time of one plain vote.
    pub plain_ns: f64,
    /// How many times as fast `clr_vote_flat` is.
    pub flat: f64,
    /// How many times as fast `clr_vote_minimal` is.
    pub minimal: f64,
}

/// Times the single votes on `shape`, with `backend`.
pub fn against_plain(shape: Shape, backend: Backend) -> AgainstPlain {
    let workload = Workload::new(ROTATING_POOLS, shape);
    let pools = &workload.pools;
    let [mut flat, mut minimal] = [(); 2].map(|()| workload.voter().on(backend));
    let times = race([
        &mut over(pools, |pool| workload.plain(pool)),
        &mut over(pools, |pool| flat.flat(pool)),
        &mut over(pools, |pool| minimal.minimal(pool)),
    ]);
    AgainstPlain {
        shape,
        plain_ns: 1e9 * times.of(0) / pools.len() as f64,
        flat: times.ratio(0, 1),
        minimal: times.ratio(0, 2),
    }
}

/// The nanoseconds of one vote by similarity on points in a plane: in SIMD, and with the same
/// similarity as a closure.
pub fn similar_ns(shape: Shape) -> [f64; 2] {
    const RADIUS: f32 = 0.5;
    let workload = Workload::new(ROTATING_POOLS, shape);
    let config = ClrConfig::default().with_m(shape.m);
    let by_hand = |a: &[f32; 2], b: &[f32; 2]| {
        (1.0 - ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)) / (RADIUS * RADIUS)).max(0.0)
    };
    let [mut simd, mut closure] =
        [Similarity::within(RADIUS), Similarity::by(&by_hand)].map(|similarity| {
            let mut scratch = ClrScratch::new(shape.k, shape.m);
            let directions = &workload.directions;
            over(&workload.pools, move |pool: &Pool| {
                let points = &pool.embeddings.as_chunks().0[..shape.k];
                let batch =
                    Batch::new(points, &pool.lengths).with_embeddings(&pool.embeddings, directions);
                clr_vote_flat(batch, &config, &similarity, &mut scratch)
                    .expect("the workload is sound")
                    .winner
            })
        });
    let times = race([&mut simd, &mut closure]);
    [0, 1].map(|contender| 1e9 * times.of(contender) / ROTATING_POOLS as f64)
}

/// How many times as fast as the plain vote the flat one is, when it is run so many `times` for
/// each pool.
pub fn repeated_flat_against_plain(shape: Shape, times: usize) -> f64 {
    let workload = Workload::new(ROTATING_POOLS, shape);
    let mut voter = workload.voter();
    let repeated = |pool: &Pool| {
        for _ in 0..times {
            black_box(voter.flat(pool));
        }
    };
    let pools = &workload.pools;
    race([
        &mut over(pools, |pool| workload.plain(pool)),
        &mut over(pools, repeated),
    ])
    .ratio(0, 1)
}

/// How many times as fast `clr_vote_many` is as the plain vote on each pool.
pub fn many_against_plain(shape: Shape) -> f64 {
    let workload = Workload::new(MANY_POOLS, shape);
    let pools = &workload.pools;
    let all = Pool {
        embeddings: pools
            .iter()
            .flat_map(|pool| pool.embeddings.clone())
            .collect(),
        outcomes: pools
            .iter()
            .flat_map(|pool| pool.outcomes.clone())
            .collect(),
        lengths: pools.iter().flat_map(|pool| pool.lengths.clone()).collect(),
        trajectories: Vec::new(),
        points: Vec::new(),
    };
    let mut voter = workload.voter();
    let mut winners = vec![None; pools.len()];
    race([&mut over(pools, |pool| workload.plain(pool)), &mut || {
        voter.many(&all, &mut winners)
    }])
    .ratio(0, 1)
}

/// Merely reads every value, with the widest loads that this CPU has.
fn read(values: &[f32]) -> u32 {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || values.iter().fold(0, |bits, value| bits ^ value.to_bits()),
    )
}

/// Where embeddings are when a vote starts.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// The same pool is voted on again and again.
    Cache,
    /// Each pool has been pushed out of the caches by the others.
    Memory,
}

impl Source {
    /// Copies of the embeddings of `pool`, each made by `narrow`.
    fn copies<E>(self, pool: &Pool, narrow: impl Fn(f32) -> E) -> Vec<Vec<E>> {
        let count = match self {
            Self::Cache => 1,
            Self::Memory => FROM_MEMORY_BYTES / size_of_val(&pool.embeddings[..]),
        };
        (0..count)
            .map(|_| pool.embeddings.iter().copied().map(&narrow).collect())
            .collect()
    }
}

/// How many times as long as merely reading its embeddings the flat vote takes.
pub fn against_reading(dim: usize, source: Source, backend: Backend) -> f64 {
    let workload = Workload::new(1, Shape { dim, ..Shape::LONG });
    let pool = &workload.pools[0];
    let copies = source.copies(pool, |value| value);
    let mut voter = workload.voter().on(backend);
    race([
        &mut over(&copies, |copy| voter.flat_on(pool, copy[..].into())),
        &mut over(&copies, |copy| read(copy)),
    ])
    .ratio(0, 1)
}

/// How many times as fast as on `f32` the flat vote is on `f16`, `bf16` and `i8`, from memory.
pub fn narrow_against_f32() -> [f64; 3] {
    let workload = Workload::new(1, Shape::LONG);
    let pool = &workload.pools[0];
    let wide = Source::Memory.copies(pool, |value| value);
    let halves = Source::Memory.copies(pool, f16::from_f32);
    let brains = Source::Memory.copies(pool, bf16::from_f32);
    // Small whole numbers, so that the verdicts do not saturate.
    let bytes = Source::Memory.copies(pool, |value| (2.0 * value) as i8);
    let mut voters = [(); 4].map(|()| workload.voter());
    let [a, b, c, d] = &mut voters;
    let times = race([
        &mut over(&wide, |copy| a.flat_on(pool, Embeddings::F32(copy))),
        &mut over(&halves, |copy| b.flat_on(pool, Embeddings::F16(copy))),
        &mut over(&brains, |copy| c.flat_on(pool, Embeddings::Bf16(copy))),
        &mut over(&bytes, |copy| d.flat_on(pool, Embeddings::I8(copy))),
    ]);
    [1, 2, 3].map(|narrow| times.ratio(0, narrow))
}
