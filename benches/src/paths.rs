//! The time of each path of the vote over that of the same path [by hand](crate::by_hand).

use std::hint::black_box;

use clr_gates::race;
use clr_vote::*;

use crate::{
    Pool, Shape, Workload,
    by_hand::{Audit, ByHand, cheap_verdict},
    speed::over,
};

/// The sizes of pool that are timed.
pub const POOL_SIZES: [usize; 5] = [4, 16, 64, 256, 1024];
/// The pools of one timing hold so many trajectories, which no branch predictor learns.
const TRAJECTORIES: usize = 4096;
const RADIUS: f32 = 0.5;
const SOUND: &str = "the workload is sound";

/// A way to vote that has a twin by hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Path {
    /// `LazyScratch::vote` with a closure, against a loop that verifies everything. The verdicts are
    /// random, so it too has to verify nearly everything.
    Lazy,
    /// The same, where one outcome leads and is sound.
    LazyOnAFavourite,
    /// `clr_vote_minimal` with a closure as the verifier.
    Closure,
    /// `clr_vote_flat` with `Similarity::within`, on points in a plane.
    Within,
    /// `clr_vote_flat_audited`.
    AuditedSlices,
    /// `clr_vote` with a closure as the verifier.
    AuditedClosure,
}

impl Path {
    /// All of them.
    pub const ALL: [Self; 6] = [
        Self::Lazy,
        Self::LazyOnAFavourite,
        Self::Closure,
        Self::Within,
        Self::AuditedSlices,
        Self::AuditedClosure,
    ];

    /// What the report calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lazy => "The lazy vote, where it can save nothing",
            Self::LazyOnAFavourite => "The lazy vote, where a sound outcome leads",
            Self::Closure => "`clr_vote_minimal` with a closure",
            Self::Within => "`Similarity::within` in a plane",
            Self::AuditedSlices => "`clr_vote_flat_audited`",
            Self::AuditedClosure => "`clr_vote` with a closure",
        }
    }

    /// Our time over that of the version by hand, on pools that draw from so many `outcomes`.
    pub fn over_by_hand(self, shape: Shape, outcomes: u32) -> f64 {
        let mut workload = Workload::with_outcomes(TRAJECTORIES / shape.k, shape, outcomes);
        if self == Self::LazyOnAFavourite {
            workload = workload.with_a_sound_favourite();
        }
        let Shape { k, m, dim } = black_box(shape);
        let (pools, directions) = (&workload.pools, &workload.flat_directions[..]);
        let config = &black_box(ClrConfig::default().with_m(m));
        let same = &black_box(Equivalence::ids());
        let near = &black_box(Similarity::within(RADIUS));
        let (scratch, mut lazy) = (&mut ClrScratch::new(k, m), LazyScratch::new(k, m));
        let mut by_hand = ByHand::default();
        let verify = |claim: &[f32], place| cheap_verdict(claim, directions, place);
        let verifier = &mut verifier_fn(|claim, place| verify(claim.embedding, place));
        let stored = &mut StoredClaims;
        match self {
            Self::Lazy | Self::LazyOnAFavourite => ratio(
                pools,
                |pool| {
                    let tally = lazy.vote(&pool.trajectories, stored, verifier, config, same);
                    tally.expect(SOUND).winner
                },
                |pool| by_hand.eager(&pool.trajectories, verify),
            ),
            Self::Closure => ratio(
                pools,
                |pool| {
                    clr_vote_minimal(&pool.trajectories, stored, verifier, config, same, scratch)
                        .expect(SOUND)
                },
                |pool| by_hand.eager(&pool.trajectories, verify),
            ),
            Self::Within => ratio(
                pools,
                |pool| {
                    let batch = Batch::new(&pool.points, &pool.lengths)
                        .with_embeddings(&pool.embeddings, &workload.directions);
                    let tally = clr_vote_flat(batch, config, near, scratch);
                    tally.expect(SOUND).winner
                },
                |pool| by_hand.best_supported(pool, directions, dim, black_box(RADIUS)),
            ),
            Self::AuditedSlices => ratio(
                pools,
                |pool| {
                    let batch = Batch::new(&pool.outcomes, &pool.lengths)
                        .with_embeddings(&pool.embeddings, &workload.directions);
                    clr_vote_flat_audited(batch, config, same, scratch).expect(SOUND)
                },
                |pool| Audit::of_slices(pool, directions, dim),
            ),
            Self::AuditedClosure => ratio(
                pools,
                |pool| {
                    clr_vote(&pool.trajectories, stored, verifier, config, same, scratch)
                        .expect(SOUND)
                },
                |pool| Audit::of_trajectories(pool, m, verify),
            ),
        }
    }
}

fn ratio<A, B>(
    pools: &[Pool],
    ours: impl FnMut(&Pool) -> A,
    by_hand: impl FnMut(&Pool) -> B,
) -> f64 {
    race([&mut over(pools, ours), &mut over(pools, by_hand)]).ratio(0, 1)
}

/// A table with a row for each of `paths` and a column for each size of pool. A cell has the least
/// and the greatest ratio over these `dims`.
pub fn table(paths: &[Path], m: usize, dims: &[usize], outcomes: u32) -> String {
    let heads = POOL_SIZES.map(|k| format!(" K = {k} |")).concat();
    let rule = "---|".repeat(POOL_SIZES.len() + 1);
    let mut table = format!("| Our time over that by hand, at M = {m} |{heads}\n|{rule}\n");
    for path in paths {
        let cells = POOL_SIZES.map(|k| {
            let ratio = |&dim| path.over_by_hand(Shape { k, m, dim }, outcomes);
            let mut ratios: Vec<f64> = dims.iter().map(ratio).collect();
            ratios.sort_by(f64::total_cmp);
            format!("{:.2} to {:.2}", ratios[0], ratios[ratios.len() - 1])
        });
        table += &format!("| {} | {} |\n", path.name(), cells.join(" | "));
    }
    table
}

/// What the lazy vote saves and costs beside `clr_vote_minimal`, where a sound outcome leads.
pub fn lazy_table() -> String {
    let mut table = "| Where a sound outcome leads | Trajectories verified | Lazy vote, ns | Eager vote, ns | It pays once verifying a trajectory takes, ns |\n|---|---|---|---|---|\n".to_string();
    for k in POOL_SIZES {
        let shape = Shape { k, ..Shape::GATED };
        let workload = Workload::new(TRAJECTORIES / k, shape).with_a_sound_favourite();
        let (pools, config) = (&workload.pools, &ClrConfig::default());
        let (scratch, mut lazy) = (
            &mut ClrScratch::new(k, shape.m),
            LazyScratch::new(k, shape.m),
        );
        let directions = &workload.flat_directions;
        let verifier =
            verifier_fn(|claim, place| cheap_verdict(claim.embedding, directions, place));
        let ([for_lazy, for_eager], same) = (&mut [verifier; 2], &Equivalence::ids());
        let mut lazily = |pool: &Pool| {
            (lazy.vote(
                &pool.trajectories,
                &mut StoredClaims,
                for_lazy,
                config,
                same,
            ))
            .expect(SOUND);
            lazy.verified()
        };
        let share = pools.iter().map(&mut lazily).sum::<usize>() as f64 / TRAJECTORIES as f64;
        let times = race([
            &mut over(pools, lazily),
            &mut over(pools, |pool| {
                clr_vote_minimal(
                    &pool.trajectories,
                    &mut StoredClaims,
                    for_eager,
                    config,
                    same,
                    scratch,
                )
                .expect(SOUND)
            }),
        ]);
        let [lazy, eager] = [0, 1].map(|way| 1e9 * times.of(way) / pools.len() as f64);
        // Each check costs about the eager vote's time for a trajectory already. At a further cost of
        // `more`, the two votes take `lazy + share * k * more` and `eager + k * more`.
        let more = (lazy - eager) / ((1.0 - share) * k as f64);
        let cost = eager / k as f64 + more.max(0.0);
        table += &format!(
            "| K = {k} | {:.0}% | {lazy:.0} | {eager:.0} | {cost:.0} |\n",
            100.0 * share
        );
    }
    table
}
