//! Absent claims and unverified trajectories, through every entry point. All pools are invented.

use clr_vote::*;
use fastrand::Rng;

const PLACES: usize = 3;
/// Each reads another feature, so a claim on the wrong direction gets another verdict.
const DIRECTIONS: [[f32; PLACES]; PLACES] = [[4.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 4.0]];

fn claim(place: usize, strength: f32) -> Claim {
    Claim::new(std::array::from_fn::<_, PLACES, _>(|at| {
        if at == place { strength } else { 0.0 }
    }))
}

fn random_pool(rng: &mut Rng) -> Vec<Trajectory<u32>> {
    let absence = rng.choice([0.0, 0.3, 0.8]).unwrap();
    let len = rng.choice([1, 4, 9, 70]).unwrap();
    let trajectory = |_| {
        let own = Trajectory::new(rng.u32(..3), rng.usize(..4));
        own.with_claims(
            (0..PLACES).map(|place| claim(place, rng.f32() - 0.3).absent_if(rng.f32() < absence)),
        )
    };
    (0..len).map(trajectory).collect()
}

/// In `f64`; `None` where every claim is absent.
fn reference(trajectory: &Trajectory<u32>) -> Option<f64> {
    let present = trajectory
        .claims
        .iter()
        .enumerate()
        .filter(|(_, claim)| !claim.is_absent());
    let verdicts: Vec<f64> = present
        .map(|(place, claim)| 1.0 / (1.0 + (-4.0 * f64::from(claim.embedding[place])).exp()))
        .collect();
    (!verdicts.is_empty()).then(|| (verdicts.iter().sum::<f64>() / verdicts.len() as f64).powi(3))
}

#[test]
fn every_entry_point_keeps_claims_in_their_places() -> Result<()> {
    let directions = DirectionPool::new(&DIRECTIONS)?;
    let verifier = &mut SigmoidProjectionVerifier::new(&directions);
    let (same, scratch) = (Equivalence::ids(), &mut ClrScratch::new(0, 0));
    let mut rng = Rng::with_seed(1);
    for case in 0..1000 {
        let count = [ClaimCount::Exact, ClaimCount::MeanOfPresent][case % 2];
        let config = &ClrConfig::default().with_m(PLACES).with_claim_count(count);
        let pool = random_pool(&mut rng);
        let full = clr_vote(&pool, &mut StoredClaims, verifier, config, &same, scratch)?;
        let own = full
            .per_trajectory_verdicts()
            .zip(&full.per_trajectory_reliability);
        for ((verdicts, reliability), trajectory) in own.zip(&pool) {
            let expected = reference(trajectory);
            assert_eq!(verdicts.is_some(), expected.is_some());
            assert!(
                (reliability - expected.unwrap_or(0.0)).abs() < 1e-5,
                "case {case}"
            );
        }
        let minimal = clr_vote_minimal(&pool, &mut StoredClaims, verifier, config, &same, scratch)?;
        assert_eq!(minimal, full.winner);

        let outcomes: Vec<u32> = pool.iter().map(|own| own.outcome).collect();
        let lengths: Vec<usize> = pool.iter().map(|own| own.tokens_or_steps).collect();
        let claims = || pool.iter().flat_map(|own| &own.claims);
        let present: Vec<bool> = claims().map(|claim| !claim.is_absent()).collect();
        let values = |claim: &Claim| {
            if claim.is_absent() {
                vec![f32::NAN; PLACES]
            } else {
                claim.embedding.clone()
            }
        };
        let embeddings: Vec<f32> = claims().flat_map(values).collect();
        let mut verdicts = Vec::new();
        for trajectory in &pool {
            verify_trajectory(trajectory, &mut StoredClaims, verifier, &mut verdicts)?;
        }
        let batch = Batch::new(&outcomes, &lengths);
        let embedded = batch
            .with_embeddings(&embeddings, &directions)
            .with_present_claims(&present);
        for batch in [embedded, batch.with_verdicts(&verdicts)] {
            let mut flat = clr_vote_flat_audited(batch, config, &same, scratch)?;
            flat.directions = full.directions;
            assert_eq!(flat, full, "case {case}");
            let mut winners = [None];
            clr_vote_many(batch, pool.len(), config, &same, scratch, &mut winners)?;
            assert_eq!(winners, [Some(full.winner)]);
        }

        let lazy = LazyScratch::new(0, 0).vote_audited(
            &pool,
            &mut StoredClaims,
            verifier,
            config,
            &same,
        )?;
        assert_eq!(lazy.outcome(), full.outcome(), "case {case}");
        let verify = |index: usize, out: &mut _| {
            verify_trajectory(&pool[index], &mut StoredClaims, verifier, out)
        };
        let mut by_closure = clr_vote_lazy(&outcomes, &lengths, verify, config, &same)?;
        by_closure.directions = lazy.directions;
        assert_eq!(by_closure, lazy, "case {case}");
    }
    Ok(())
}

#[test]
fn a_lazy_trail_names_each_claim_by_its_own_place() -> Result<()> {
    let config = ClrConfig::default().with_m(PLACES);
    let mut vote = LazyVote::new(&[1], &[1], &config, &Equivalence::ids())?;
    vote.report(0, &[ABSENT, 0.5, 1.0])?;
    let text = vote
        .finish()?
        .summary()
        .with_claim_labels(&["a", "b", "c"])
        .to_string();
    assert!(
        text.contains("reliability 0.422, length 1; b 0.500, c 1.000"),
        "{text}"
    );
    Ok(())
}

#[test]
fn a_short_list_against_placed_directions_is_an_error() -> Result<()> {
    let directions = DirectionPool::new(&DIRECTIONS)?;
    let verifier = &mut SigmoidProjectionVerifier::new(&directions);
    let short = [Trajectory::new(1, 1).with_claims([claim(1, 1.0), claim(2, 1.0)])];
    let (same, scratch) = (Equivalence::ids(), &mut ClrScratch::new(0, 0));
    for m in 1..=5 {
        let config = &ClrConfig::default()
            .with_m(m)
            .with_claim_count(ClaimCount::MeanOfPresent);
        let errors = [
            clr_vote(&short, &mut StoredClaims, verifier, config, &same, scratch).err(),
            clr_vote_minimal(&short, &mut StoredClaims, verifier, config, &same, scratch).err(),
            LazyScratch::new(0, 0)
                .vote(&short, &mut StoredClaims, verifier, config, &same)
                .err(),
        ];
        for error in errors.map(Option::unwrap) {
            assert_eq!(
                (error.kind(), error.trajectory()),
                (ErrorKind::ClaimCount, Some(0))
            );
        }
    }
    let mut verdicts = vec![0.5];
    assert!(verify_trajectory(&short[0], &mut StoredClaims, verifier, &mut verdicts).is_err());
    assert_eq!(verdicts, [0.5]);
    Ok(())
}

#[test]
fn a_trajectory_that_nobody_could_check_is_not_refuted() -> Result<()> {
    let plan = |outcome, verdict: Option<f32>| {
        Trajectory::new(outcome, 1).with_claims([Claim::from_payload(verdict)])
    };
    let verifier = &mut verifier_fn(|claim: ClaimRef<Option<f32>>, _| *claim.payload);
    let config = ClrConfig::default()
        .with_m(1)
        .with_claim_count(ClaimCount::MeanOfPresent);
    for unchecked in [plan(42, None), Trajectory::new(42, 1)] {
        let pool = [unchecked.clone(), unchecked, plan(13, Some(0.05))];
        let scratch = &mut ClrScratch::new(0, 0);
        let vote = clr_vote(
            &pool,
            &mut StoredClaims,
            verifier,
            &config,
            &Equivalence::ids(),
            scratch,
        )?;
        assert_eq!((*vote.outcome(), vote.verified()), (42, 1));
    }
    Ok(())
}

#[test]
fn pools_of_any_sizes_get_the_winners_that_they_would_alone() -> Result<()> {
    let mut rng = Rng::with_seed(2);
    let config = &ClrConfig::default().with_m(1);
    let same = Equivalence::ids().leaving_out(&|&outcome| outcome == 0);
    let scratch = &mut ClrScratch::new(0, 0);
    for case in 0..200 {
        let sizes: Vec<usize> = (0..rng.usize(..40))
            .map(|_| rng.choice([0, 1, 2, 5, 16, 33, 70, 300]).unwrap())
            .collect();
        let total = sizes.iter().sum();
        let outcomes: Vec<u32> = (0..total).map(|_| rng.u32(..4)).collect();
        let lengths: Vec<usize> = (0..total).map(|_| rng.usize(..3)).collect();
        let absence = [0.0, 0.01, 0.5][case % 3];
        let verdicts: Vec<f32> = (0..total)
            .map(|_| {
                if rng.f32() < absence {
                    ABSENT
                } else {
                    rng.f32()
                }
            })
            .collect();
        let batch = |own: std::ops::Range<usize>| {
            Batch::new(&outcomes[own.clone()], &lengths[own.clone()]).with_verdicts(&verdicts[own])
        };
        let mut winners = vec![None; sizes.len()];
        clr_vote_many(
            batch(0..total),
            &sizes,
            config,
            &same,
            scratch,
            &mut winners,
        )?;
        let mut first = 0;
        for (size, winner) in sizes.iter().zip(&winners) {
            let alone = clr_vote_flat(batch(first..first + size), config, &same, scratch);
            assert_eq!(*winner, alone.ok().map(|tally| tally.winner), "case {case}");
            first += size;
        }
    }
    for sizes in [&[1, 1][..], &[3], &[usize::MAX, 4]] {
        let batch = Batch::new(&[1; 3], &[1; 3]);
        assert!(clr_vote_many(batch, sizes, config, &same, scratch, &mut [None; 2]).is_err());
    }
    Ok(())
}
