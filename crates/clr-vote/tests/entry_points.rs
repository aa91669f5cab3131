//! Every way into the vote gives the same result. All pools are invented.

use std::sync::Arc;

use clr_vote::*;
use fastrand::Rng;

const NO_ANSWER: u32 = 9;

fn leaving_out() -> Equivalence<'static, u32> {
    Equivalence::ids().leaving_out(&|&id| id == NO_ANSWER)
}

fn trajectory(outcome: u32, values: &[f32]) -> Trajectory<u32> {
    Trajectory::new(outcome, 1).with_claims(values.iter().map(|&value| Claim::new([value])))
}

#[test]
fn many_pools_at_once_are_each_pool_alone() -> Result<()> {
    let mut rng = Rng::with_seed(1);
    let scratch = &mut ClrScratch::new(0, 0);
    for _ in 0..300 {
        let [pools, k, m, dim] = [40, 70, 9, 70].map(|end| rng.usize(1..end));
        let rows: Vec<Vec<f32>> = (0..m)
            .map(|_| (0..dim).map(|_| rng.f32() / 9.0).collect())
            .collect();
        let directions = DirectionPool::new(&rows)?;
        let config = ClrConfig::default().with_m(m);
        let outcomes: Vec<u32> = (0..pools * k).map(|_| rng.u32(6..=NO_ANSWER)).collect();
        let lengths: Vec<usize> = (0..pools * k).map(|_| rng.usize(..4)).collect();
        let bytes: Vec<i8> = (0..pools * k * m * dim).map(|_| rng.i8(-9..9)).collect();
        let mut winners = vec![None; pools];
        let batch = Batch::new(&outcomes, &lengths).with_any_embeddings(&bytes[..], &directions);
        clr_vote_many(batch, k, &config, &leaving_out(), scratch, &mut winners)?;
        for (pool, bytes) in bytes.chunks(k * m * dim).enumerate() {
            let wide: Vec<f32> = bytes.iter().map(|&byte| byte.into()).collect();
            let batch = Batch::new(&outcomes[pool * k..][..k], &lengths[pool * k..][..k]);
            let alone = clr_vote_flat(
                batch.with_embeddings(&wide, &directions),
                &config,
                &leaving_out(),
                scratch,
            );
            assert_eq!(winners[pool], alone.ok().map(|tally| tally.winner));
        }
    }
    Ok(())
}

#[test]
fn rows_that_are_left_out_are_neither_read_nor_counted() -> Result<()> {
    let directions = DirectionPool::new(&[[1.0]])?;
    let config = ClrConfig::default().with_m(1);
    let scratch = &mut ClrScratch::new(2, 1);
    let pool = [trajectory(NO_ANSWER, &[f32::NAN]), trajectory(1, &[0.5])];
    let verifier = &mut SigmoidProjectionVerifier::new(&directions);
    let result = clr_vote(
        &pool,
        &mut StoredClaims,
        verifier,
        &config,
        &leaving_out(),
        scratch,
    )?;
    assert_eq!(
        (result.verified(), result.per_trajectory_verdicts().next()),
        (1, Some(None))
    );

    let batch = Batch::new(&[NO_ANSWER, 1], &[1, 1]);
    let embedded = batch.with_embeddings(&[f32::NAN, 0.5], &directions);
    assert_eq!(
        clr_vote_flat_audited(embedded, &config, &leaving_out(), scratch)?,
        result
    );
    assert_eq!(
        clr_vote_flat(
            batch.with_verdicts(&[7.0, 0.5]),
            &config,
            &leaving_out(),
            scratch
        )?
        .winner
        .index,
        1
    );
    Ok(())
}

#[test]
fn with_all_totals_zero_the_tiebreak_agrees_with_the_vote() -> Result<()> {
    let pool = [(0, 1), (1, 5), (1, 6)]
        .map(|(id, length)| Trajectory::new(id, length).with_claims([Claim::new([0.0])]));
    let config = ClrConfig::default().with_m(1);
    let verifier = &mut verifier_fn(|_, _| false);
    let mut result = clr_vote(
        &pool,
        &mut StoredClaims,
        verifier,
        &config,
        &Equivalence::ids(),
        &mut ClrScratch::new(3, 1),
    )?;
    assert_eq!(*result.outcome(), 1);
    result.all_clusters.reverse();
    let chosen = brevity_tiebreak(&result.all_clusters, &pool, config.tiebreak_eps)?;
    assert_eq!(result.all_clusters[chosen].outcome, 1);
    Ok(())
}

#[test]
fn boxed_and_unsized_verifiers_keep_claims_in_their_places() -> Result<()> {
    let directions = Arc::new(DirectionPool::new(&[[1.0], [-1.0], [1.0]])?);
    let mut verifier: Box<dyn ClaimVerifier + Send> =
        Box::new(SigmoidProjectionVerifier::new(directions));
    let mut extractor: Box<dyn ClaimExtractor<u32>> =
        Box::new(FnClaimExtractor::new(|own: &Trajectory<u32>, sink| {
            sink.extend(&own.claims[..1])?;
            sink.skip();
            sink.extend(&own.claims[1..])
        }));
    let config = ClrConfig::default().with_claim_count(ClaimCount::MeanOfPresent);
    let pool = [trajectory(1, &[30.0, 30.0])];
    let scratch = &mut ClrScratch::new(1, 3);
    let boxed = clr_vote(
        &pool,
        &mut extractor,
        &mut verifier,
        &config,
        &Equivalence::ids(),
        scratch,
    )?;
    assert_eq!(boxed.winner.total_reliability, 1.0);
    assert!(boxed.to_string().contains("claim 2"), "{boxed}");
    let unsized_ones = clr_vote(
        &pool,
        &mut *extractor,
        &mut *verifier,
        &config,
        &Equivalence::ids(),
        scratch,
    )?;
    assert_eq!(unsized_ones, boxed);
    Ok(())
}

#[test]
fn trails_for_reviewers() -> Result<()> {
    let plan = |outcome, steps, verdicts: [f32; 2]| {
        Trajectory::new(outcome, steps).with_claims(verdicts.map(Claim::from_payload))
    };
    let pool = [
        plan("Flee", 4, [0.9, 0.8]),
        plan("fight", 2, [0.9, 0.1]),
        plan("", 1, [1.0; 2]),
        plan("flee", 3, [1.0, 0.9]),
    ];
    let any_case = OwnedEquivalence::by_key(|plan: &&str| plan.to_lowercase())
        .leaving_out(|plan| plan.is_empty());
    let verifier = &mut verifier_fn(|claim: ClaimRef<f32>, _| *claim.payload);
    let config = ClrConfig::default().with_m(2);
    let labels = ["path is clear", "ammo lasts"];
    let full = clr_vote(
        &pool,
        &mut StoredClaims,
        verifier,
        &config,
        &any_case.lend(),
        &mut ClrScratch::new(4, 2),
    )?;
    insta::assert_snapshot!("summary", full.summary());
    insta::assert_snapshot!(
        "labelled",
        full.trail().with_claim_labels(&labels).with_precision(2)
    );
    let lazy = LazyScratch::new(4, 2).vote_audited(
        &pool,
        &mut StoredClaims,
        verifier,
        &config,
        &any_case.lend(),
    )?;
    insta::assert_snapshot!(
        "lazy_summary",
        lazy.summary().with_claim_labels(&labels).with_precision(2)
    );
    Ok(())
}

#[test]
fn a_broken_pool_is_named_and_the_others_are_decided() -> Result<()> {
    let (pools, k) = (300, 3);
    let (outcomes, lengths) = ([1, 2, 2].repeat(pools), vec![1; pools * k]);
    let (config, directions) = (
        ClrConfig::default().with_m(1),
        DirectionPool::new(&[[1.0]])?,
    );
    let mut values = [0.9, 0.6, 0.7].repeat(pools);
    (values[4], values[200 * k]) = (f32::NAN, f32::INFINITY);
    let bare = Batch::new(&outcomes, &lengths);
    for batch in [
        bare.with_verdicts(&values),
        bare.with_embeddings(&values, &directions),
    ] {
        let (scratch, mut winners) = (&mut ClrScratch::new(k, 1), vec![None; pools]);
        let error = clr_vote_many(
            batch,
            k,
            &config,
            &Equivalence::ids(),
            scratch,
            &mut winners,
        )
        .unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with("pool 1, trajectory 4, claim 0: "),
            "{error}"
        );
        for (pool, winner) in winners.iter().enumerate() {
            assert_eq!(
                winner.map(|own| own.index),
                (pool != 1 && pool != 200).then_some(2)
            );
        }
        // No winner of the last tick is left to be acted on.
        assert!(
            clr_vote_many(
                batch,
                2,
                &config,
                &Equivalence::ids(),
                scratch,
                &mut winners
            )
            .is_err()
        );
        assert_eq!(winners, vec![None; pools]);
    }
    Ok(())
}

#[test]
fn with_distinct_outcomes_the_most_reliable_trajectory_wins() -> Result<()> {
    for k in [3, 100] {
        let (outcomes, lengths, mut verdicts) = (vec!["same"; k], vec![1; k], vec![0.8; k]);
        verdicts[k - 2] = 0.9;
        let batch = Batch::new(&outcomes, &lengths).with_verdicts(&verdicts);
        let (config, scratch) = (ClrConfig::default().with_m(1), &mut ClrScratch::new(k, 1));
        let winner = clr_vote_flat(batch, &config, &Equivalence::distinct(), scratch)?.winner;
        assert_eq!((winner.index, winner.members), (k - 2, 1));
    }
    Ok(())
}
