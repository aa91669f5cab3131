//! Each way in which users call the vote, as a function from a pool to its winner.

use clr_vote::*;

use super::pools::{Place, Pool, Pools};

const RADIUS: f32 = 0.3;

/// The arguments of one vote.
pub(super) struct Call<'a> {
    pub(super) pools: &'a Pools,
    pub(super) pool: &'a Pool,
    pub(super) same: &'a Equivalence<'a, u32>,
    pub(super) scratch: &'a mut ClrScratch,
    pub(super) lazy: &'a mut LazyScratch,
}

/// A name in the baseline, and a vote that gives the index of its winner.
pub(super) type EntryPoint = (&'static str, fn(Call<'_>) -> Result<usize>);

pub(super) const FLAT: EntryPoint = ("clr_vote_flat", |call| {
    let embeddings = &call.pool.embeddings[..];
    call.flat(embeddings)
});

pub(super) const CLOSURES: EntryPoint = ("clr_vote_minimal with closures", |call| {
    let verifier = verifier_by_hand(call.pools);
    call.minimal(extractor_by_hand(), verifier)
});

/// The flat vote on each narrow type of embedding.
pub(super) const NARROW: [EntryPoint; 3] = [
    ("clr_vote_flat on f16", |call| {
        let embeddings = &call.pool.as_f16[..];
        call.flat(embeddings)
    }),
    ("clr_vote_flat on bf16", |call| {
        let embeddings = &call.pool.as_bf16[..];
        call.flat(embeddings)
    }),
    ("clr_vote_flat on i8", |call| {
        let embeddings = &call.pool.as_i8[..];
        call.flat(embeddings)
    }),
];

pub(super) const ALL: [EntryPoint; 18] = [
    FLAT,
    ("clr_vote_flat on verdicts", |call| {
        let Call {
            pool,
            same,
            scratch,
            ..
        } = call;
        let batch = Batch::new(&pool.outcomes, &pool.lengths).with_verdicts(&pool.verdicts);
        Ok(clr_vote_flat(batch, &pool.config, same, scratch)?
            .winner
            .index)
    }),
    ("clr_vote_flat_audited", |call| {
        let (batch, config) = (call.batch(), &call.pool.config);
        Ok(
            clr_vote_flat_audited(batch, config, call.same, call.scratch)?
                .winner
                .index,
        )
    }),
    ("clr_vote_many", many),
    ("clr_vote", |call| {
        let verifier = call.projection();
        call.audited(StoredClaims, verifier)
    }),
    ("clr_vote with closures", |call| {
        let verifier = verifier_by_hand(call.pools);
        call.audited(extractor_by_hand(), verifier)
    }),
    ("clr_vote_minimal", |call| {
        let verifier = call.projection();
        call.minimal(StoredClaims, verifier)
    }),
    CLOSURES,
    ("clr_vote_minimal with a closure as extractor", |call| {
        let verifier = call.projection();
        call.minimal(extractor_by_hand(), verifier)
    }),
    ("clr_vote_minimal with a closure as verifier", |call| {
        let verifier = verifier_by_hand(call.pools);
        call.minimal(StoredClaims, verifier)
    }),
    ("LazyScratch::vote", |call| {
        let verifier = &mut call.projection();
        let Call {
            pool, same, lazy, ..
        } = call;
        let tally = lazy.vote(
            &pool.trajectories,
            &mut StoredClaims,
            verifier,
            &pool.config,
            same,
        )?;
        Ok(tally.winner.index)
    }),
    ("LazyScratch::vote_audited with closures", |call| {
        let (extractor, verifier) = (&mut extractor_by_hand(), &mut verifier_by_hand(call.pools));
        let Call {
            pool, same, lazy, ..
        } = call;
        let result =
            lazy.vote_audited(&pool.trajectories, extractor, verifier, &pool.config, same)?;
        Ok(result.winner.index)
    }),
    ("clr_vote_lazy", |Call { pool, same, .. }| {
        let verify = |index, verdicts: &mut Vec<Verdict>| {
            verdicts.extend(verdicts_of(pool, index));
            Ok(())
        };
        let result = clr_vote_lazy(&pool.outcomes, &pool.lengths, verify, &pool.config, same)?;
        Ok(result.winner.index)
    }),
    ("AdaptiveVote", adaptive),
    ("clr_vote_flat by similarity", |call| {
        let (batch, near) = (call.batch_of_places(), &Similarity::within(RADIUS));
        Ok(clr_vote_flat(batch, &call.pool.config, near, call.scratch)?
            .winner
            .index)
    }),
    (
        "clr_vote_flat_audited by similarity with a closure",
        |call| {
            let (batch, near) = (call.batch_of_places(), &Similarity::by(&nearness));
            let result = clr_vote_flat_audited(batch, &call.pool.config, near, call.scratch)?;
            Ok(result.winner.index)
        },
    ),
    ("clr_vote by similarity", |call| {
        let (verifier, near) = (&mut call.projection(), &Similarity::within(RADIUS));
        let Pool { moves, config, .. } = call.pool;
        let result = clr_vote(
            moves,
            &mut StoredClaims,
            verifier,
            config,
            near,
            call.scratch,
        )?;
        Ok(result.winner.index)
    }),
    ("clr_vote_minimal by similarity with closures", |call| {
        let (extractor, verifier) = (&mut extractor_by_hand(), &mut verifier_by_hand(call.pools));
        let (Pool { moves, config, .. }, near) = (call.pool, &Similarity::by(&nearness));
        Ok(clr_vote_minimal(moves, extractor, verifier, config, near, call.scratch)?.index)
    }),
];

impl<'a> Call<'a> {
    fn projection(&self) -> SigmoidProjectionVerifier<&'a DirectionPool> {
        SigmoidProjectionVerifier::new(&self.pools.directions)
    }

    fn batch(&self) -> Batch<'a, u32> {
        let pool = self.pool;
        pool.batch(&pool.outcomes, &pool.embeddings[..], &self.pools.directions)
    }

    fn batch_of_places(&self) -> Batch<'a, Place> {
        let pool = self.pool;
        pool.batch(&pool.places, &pool.embeddings[..], &self.pools.directions)
    }

    fn flat(self, embeddings: impl Into<Embeddings<'a>>) -> Result<usize> {
        let Self {
            pool,
            same,
            scratch,
            ..
        } = self;
        let batch = pool.batch(&pool.outcomes, embeddings, &self.pools.directions);
        Ok(clr_vote_flat(batch, &pool.config, same, scratch)?
            .winner
            .index)
    }

    fn minimal(
        self,
        mut extractor: impl ClaimExtractor<u32>,
        mut verifier: impl ClaimVerifier,
    ) -> Result<usize> {
        let Pool {
            trajectories,
            config,
            ..
        } = self.pool;
        Ok(clr_vote_minimal(
            trajectories,
            &mut extractor,
            &mut verifier,
            config,
            self.same,
            self.scratch,
        )?
        .index)
    }

    fn audited(
        self,
        mut extractor: impl ClaimExtractor<u32>,
        mut verifier: impl ClaimVerifier,
    ) -> Result<usize> {
        let Pool {
            trajectories,
            config,
            ..
        } = self.pool;
        let result = clr_vote(
            trajectories,
            &mut extractor,
            &mut verifier,
            config,
            self.same,
            self.scratch,
        )?;
        Ok(result.winner.index)
    }
}

fn extractor_by_hand<T>() -> impl ClaimExtractor<T> {
    FnClaimExtractor::new(|trajectory: &Trajectory<T>, sink| {
        for claim in &trajectory.claims {
            if claim.is_absent() {
                sink.skip();
            } else {
                sink.push(&claim.embedding, &())?;
            }
        }
        Ok(())
    })
}

/// Its curve needs no `exp`, whose bits and cost depend on the system's library.
fn verifier_by_hand(pools: &Pools) -> impl ClaimVerifier {
    verifier_fn(|claim: ClaimRef<'_>, place| {
        let direction = &pools.weights[place * claim.embedding.len()..];
        let logit: f32 = claim
            .embedding
            .iter()
            .zip(direction)
            .map(|(a, b)| a * b)
            .sum();
        (0.5 + logit / 8.0).clamp(0.0, 1.0)
    })
}

fn nearness(a: &Place, b: &Place) -> f32 {
    (1.0 - ((a[0] - b[0]).abs() + (a[1] - b[1]).abs()) / RADIUS).max(0.0)
}

fn verdicts_of(pool: &Pool, trajectory: usize) -> &[Verdict] {
    &pool.verdicts[trajectory * pool.config.m..][..pool.config.m]
}

/// Votes on each half of the pool, and gives the winner of one half, or `len` if it has none.
fn many(call: Call<'_>) -> Result<usize> {
    let (batch, len) = (call.batch(), call.pool.outcomes.len());
    let (config, mut winners) = (&call.pool.config, [None; 2]);
    let sizes = [len / 2, len - len / 2];
    let sizes = match sizes {
        [first, second] if first == second => PoolSizes::from(first),
        _ => PoolSizes::from(&sizes[..]),
    };
    clr_vote_many(batch, sizes, config, call.same, call.scratch, &mut winners)?;
    let half = call.pool.lengths[0] % 2;
    Ok(winners[half].map_or(len, |winner| winner.index))
}

/// Draws the pool's trajectories in order, and verifies them in waves.
fn adaptive(Call { pool, same, .. }: Call<'_>) -> Result<usize> {
    let mut drawing = AdaptiveVote::new(pool.outcomes.len(), DEFAULT_STOP_CONFIDENCE)?;
    let mut samples = pool.outcomes.iter().zip(&pool.lengths);
    while let wanted @ 1.. = drawing.samples_wanted(same) {
        for (&outcome, &length) in samples.by_ref().take(wanted) {
            drawing.add_sample(outcome, length);
        }
    }
    let mut vote = drawing.into_lazy(&pool.config, same)?;
    while !vote.is_decided() {
        for trajectory in vote.next_wave(4) {
            vote.report(trajectory, verdicts_of(pool, trajectory))?;
        }
    }
    Ok(vote.finish()?.winner.index)
}
