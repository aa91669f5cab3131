//! Has no harness, whose own threads would allocate while the heap is watched.

use clr_vote::*;

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

fn main() {
    let _profiler = dhat::Profiler::builder().testing().build();
    for (k, dim) in [(32, 8), (13, 384), (500, 3)] {
        let config = ClrConfig::default();
        let directions = DirectionPool::new(&vec![vec![0.1; dim]; 5]).unwrap();
        let (outcomes, lengths): (Vec<u32>, Vec<usize>) = (0..k).map(|i| (i as u32 % 7, i)).unzip();
        let claims = vec![Claim::new(vec![0.5; dim]); 5];
        let pool: Vec<_> = outcomes
            .iter()
            .map(|&id| Trajectory::new(id, 9).with_claims(claims.clone()))
            .collect();
        let embeddings = vec![0.5; k * 5 * dim];
        let verdicts = vec![0.5; k * 5];
        let bytes = vec![1_i8; k * 5 * dim];
        let present: Vec<bool> = (0..k * 5).map(|at| at > 6).collect();
        let mut gappy = pool.clone();
        gappy[0].claims.fill(Claim::absent());
        gappy[1].claims[2] = Claim::absent();
        let points: Vec<[f32; 2]> = (0..k).map(|i| [i as f32, 1.0]).collect();
        let mut winners = vec![None; k];
        let verifier = &mut SigmoidProjectionVerifier::new(&directions);
        let one_by_one = &mut FnClaimExtractor::new(|trajectory: &Trajectory<u32>, sink| {
            trajectory
                .claims
                .iter()
                .try_for_each(|claim| sink.push(&claim.embedding, &()))
        });
        for eq in [
            Equivalence::ids(),
            Equivalence::hashed(),
            Equivalence::by(&|a, b| a == b),
        ] {
            // A clone must have the room of its original.
            let scratch = &mut ClrScratch::new(k, 5).clone();
            let lazy = &mut LazyScratch::new(k, 5).clone();
            let mut thawed = directions.thaw();
            let before = dhat::HeapStats::get().total_blocks;
            clr_vote_minimal(&pool, &mut StoredClaims, verifier, &config, &eq, scratch).unwrap();
            clr_vote_minimal(&pool, one_by_one, verifier, &config, &eq, scratch).unwrap();
            let batch = Batch::new(&outcomes, &lengths);
            clr_vote_flat(
                batch.with_embeddings(&embeddings, &directions),
                &config,
                &eq,
                scratch,
            )
            .unwrap();
            clr_vote_flat(batch.with_verdicts(&verdicts), &config, &eq, scratch).unwrap();
            let tally = clr_vote_flat(
                batch.with_any_embeddings(&bytes[..], &directions),
                &config,
                &eq,
                scratch,
            )
            .unwrap();
            std::hint::black_box((tally.runner_up(), tally.margin()));
            clr_vote_many(
                batch.with_verdicts(&verdicts),
                1,
                &config,
                &eq,
                scratch,
                &mut winners,
            )
            .unwrap();
            let with_gaps = batch
                .with_embeddings(&embeddings, &directions)
                .with_present_claims(&present);
            clr_vote_flat(with_gaps, &config, &eq, scratch).unwrap();
            clr_vote_many(
                with_gaps,
                &[1, k - 1],
                &config,
                &eq,
                scratch,
                &mut winners[..2],
            )
            .unwrap();
            clr_vote_minimal(&gappy, &mut StoredClaims, verifier, &config, &eq, scratch).unwrap();
            lazy.vote(&gappy, &mut StoredClaims, verifier, &config, &eq)
                .unwrap();
            let alike = Similarity::by(&|a: &u32, b: &u32| 1.0 / (1 + a.abs_diff(*b)) as f32);
            clr_vote_minimal(
                &gappy,
                &mut StoredClaims,
                verifier,
                &config,
                &alike,
                scratch,
            )
            .unwrap();
            let on_points = Batch::new(&points, &lengths).with_verdicts(&verdicts);
            clr_vote_flat(on_points, &config, &Similarity::within(2.0), scratch).unwrap();
            lazy.vote(&pool, one_by_one, verifier, &config, &eq)
                .unwrap();
            // Every plan is ruled out, which a controller must be told at no cost.
            let strict = config.with_tau_v(1.0).with_required_claims([0]);
            let embedded = batch.with_embeddings(&embeddings, &directions);
            clr_vote_flat(embedded, &strict, &eq, scratch).unwrap_err();
            clr_vote_many(embedded, 1, &strict, &alike, scratch, &mut winners).unwrap();
            lazy.vote(&pool, &mut StoredClaims, verifier, &strict, &eq)
                .unwrap_err();
            for index in 0..40 {
                thawed
                    .learn(
                        LabelledClaim::new(0, &embeddings[..dim], index % 2 == 0),
                        &config,
                    )
                    .unwrap();
            }
            assert_eq!(
                dhat::HeapStats::get().total_blocks,
                before,
                "K = {k}, dim {dim}"
            );
        }
    }
}
