//! G6: each entry point has the winners and the cost that were last accepted.

use anyhow::Result;
use clr_benches::{Shape, Workload};
use clr_gates::{Baseline, Gate, Votes};
use clr_vote::*;
use fastrand::Rng;

use crate::{latency::GATED_SHAPE, shell::root};

const POOLS: usize = 100;
/// Enough that each rule for ties and for missing verdicts decides several.
const CLOSE_POOLS: usize = 400;

const METHOD: &str = "\
`xtask/baseline.txt` holds each entry point's winners on seeded pools, and what a vote costs. The gate
fails if a winner differs, or if a vote runs over 10% more instructions. valgrind counts those with
AVX2, so the figure is the same on every x86-64 machine. It also fails if a vote takes over 2.5 times
as long, measured against fixed work in the same run. That catches waiting, and is all that is left
where valgrind is missing. The close pools have coarse verdicts, of which some are absent, so that
ties and borrowing decide. `cargo xtask goat --accept` stores a change.";

/// A small pool with one verdict for each trajectory.
struct Close {
    outcomes: Vec<u32>,
    lengths: Vec<usize>,
    verdicts: Vec<f32>,
}

impl Close {
    fn new(rng: &mut Rng) -> Self {
        let len = rng.usize(2..9);
        // The two near 1 lie on either side of the margin of a tie.
        let levels = [ABSENT, 0.0, 0.0, 0.5, 0.998, 0.9995, 1.0, 1.0];
        Self {
            outcomes: (0..len).map(|_| rng.u32(..3)).collect(),
            lengths: (0..len).map(|_| rng.usize(..3)).collect(),
            verdicts: (0..len)
                .map(|_| levels[rng.usize(..levels.len())])
                .collect(),
        }
    }
}

fn flat<'a>(name: &str, workload: &'a Workload) -> Votes<'a> {
    let mut voter = workload.voter();
    Votes::new(name, workload.pools.len(), move |pool| {
        Ok(Some(voter.flat(&workload.pools[pool]).index))
    })
}

pub(crate) fn gate(accepts: bool) -> Result<Gate> {
    let usual = Workload::new(POOLS, GATED_SHAPE);
    let long = Workload::new(
        POOLS / 10,
        Shape {
            dim: 384,
            ..GATED_SHAPE
        },
    );
    let rng = &mut Rng::with_seed(6);
    let close: Vec<Close> = (0..CLOSE_POOLS).map(|_| Close::new(rng)).collect();
    let points: Vec<[f32; 2]> = (0..GATED_SHAPE.k).map(|_| [rng.f32(), rng.f32()]).collect();
    let (config, same) = (ClrConfig::default(), Equivalence::ids());
    let (mut minimal, mut many) = (usual.voter(), usual.voter());
    let mut lazy = LazyScratch::new(GATED_SHAPE.k, GATED_SHAPE.m);
    let mut verifier = SigmoidProjectionVerifier::new(&usual.directions);
    let [mut for_close, mut for_points] = [(); 2].map(|()| ClrScratch::for_config(&config));
    let all = [
        flat("clr_vote_flat", &usual),
        flat("clr_vote_flat at dimension 384", &long),
        Votes::new("clr_vote_flat on close pools", CLOSE_POOLS, |pool| {
            let Close {
                outcomes,
                lengths,
                verdicts,
            } = &close[pool];
            let batch = Batch::new(outcomes, lengths).with_verdicts(verdicts);
            Ok(Some(
                clr_vote_flat(batch, &config.with_m(1), &same, &mut for_close)?
                    .winner
                    .index,
            ))
        }),
        Votes::new("clr_vote_minimal", POOLS, |pool| {
            Ok(Some(minimal.minimal(&usual.pools[pool]).index))
        }),
        Votes::new("clr_vote_many", POOLS, |pool| {
            let mut winners = [None; 4];
            many.many(&usual.pools[pool], &mut winners);
            Ok(winners[pool % 4].map(|winner| winner.index))
        }),
        Votes::new("the lazy vote", POOLS, |pool| {
            let plans = &usual.pools[pool].trajectories;
            Ok(Some(
                lazy.vote(plans, &mut StoredClaims, &mut verifier, &config, &same)?
                    .winner
                    .index,
            ))
        }),
        Votes::new("the vote by similarity", POOLS, |pool| {
            let pool = &usual.pools[pool];
            let batch = Batch::new(&points, &pool.lengths)
                .with_embeddings(&pool.embeddings, &usual.directions);
            let tally =
                clr_vote_similar_flat(batch, &config, &Similarity::within(0.3), &mut for_points)?;
            Ok(Some(tally.winner.index))
        }),
    ];
    let baseline = Baseline::at(root().join("xtask/baseline.txt")).accepting(accepts);
    Ok(baseline.run(all)?.with_details(METHOD))
}
