//! The lazy vote at the ends of the numbers, and through the traits. All pools are invented.

use clr_vote::*;
use fastrand::Rng;

/// Each of `means` is a trajectory's one verdict.
fn both(outcomes: &[u32], means: &[f32], m: usize) -> (VoteResult<u32>, Winner) {
    let config = ClrConfig::default()
        .with_m(m)
        .with_claim_count(ClaimCount::MeanOfPresent);
    let lengths: Vec<usize> = (0..outcomes.len()).collect();
    let verify = |index: usize, out: &mut Vec<f32>| {
        out.push(means[index]);
        Ok(())
    };
    let lazy = clr_vote_lazy(outcomes, &lengths, verify, &config, &Equivalence::ids()).unwrap();
    let batch = Batch::new(outcomes, &lengths).with_verdicts(means);
    let scratch = &mut ClrScratch::new(0, 0);
    (
        lazy,
        clr_vote_flat(batch, &config, &Equivalence::ids(), scratch)
            .unwrap()
            .winner,
    )
}

#[test]
fn underflowed_reliabilities_do_not_end_the_race() {
    for (m, low, high) in [(200, 0.01, 0.02), (64, 1e-7, 1e-6), (10, 1e-36, 1e-32)] {
        let (lazy, _) = both(&[0, 0, 0, 1], &[low, low, 1.0, high], m);
        assert_eq!(*lazy.outcome(), 0, "m = {m}");
    }
}

#[test]
fn at_any_scale_it_names_the_full_votes_cluster_and_bounds_its_share() {
    let mut rng = Rng::with_seed(3);
    for case in 0..20_000 {
        let outcomes: Vec<u32> = (0..rng.usize(1..9)).map(|_| rng.u32(..3)).collect();
        let levels = [0.0, 1e-44, 1e-36, 1e-32, 1e-7, 0.01, 0.02, 0.5, 1.0];
        let means: Vec<f32> = outcomes
            .iter()
            .map(|_| rng.choice(levels).unwrap())
            .collect();
        let (lazy, full) = both(
            &outcomes,
            &means,
            rng.choice([1, 5, 10, 64, 200, 1000]).unwrap(),
        );
        assert_eq!(*lazy.outcome(), outcomes[full.index], "case {case}");
        assert!(
            lazy.winner.share <= full.share && full.share <= lazy.max_share(),
            "case {case}"
        );
    }
}

#[test]
fn three_of_seven_is_not_a_whole_share() {
    let (lazy, full) = both(&[0, 0, 0, 1, 1, 2, 2], &[1.0; 7], 5);
    assert_eq!((lazy.verified(), full.share), (3, 3.0 / 7.0));
    assert!((lazy.winner.share - full.share).abs() < 1e-3 && lazy.max_share() == 1.0);
}

/// Its speed is the benchmark `lazy-k100000`.
#[test]
fn many_distinct_answers_are_decided() {
    let outcomes: Vec<u32> = (0..30_000).collect();
    let means: Vec<f32> = outcomes
        .iter()
        .map(|&id| if id == 20_000 { 0.9 } else { 0.5 })
        .collect();
    assert_eq!(*both(&outcomes, &means, 5).0.outcome(), 20_000);
}

#[test]
fn through_the_traits_it_votes_on_verdicts_and_names_its_directions() -> Result<()> {
    let mut rng = Rng::with_seed(4);
    let directions = DirectionPool::new(&[[1.0, -2.0]; 2])?.with_biases(&[0.5, -0.5])?;
    let verifier = &mut SigmoidProjectionVerifier::new(&directions);
    let config = ClrConfig::default().with_m(2);
    let same = Equivalence::ids();
    let mut careful = LazyScratch::new(9, 2);
    for _ in 0..500 {
        let trajectory = |length| {
            let claims = [(); 2].map(|()| Claim::new([8.0 * rng.f32() - 2.0, rng.f32()]));
            Trajectory::new(rng.u32(..3), length).with_claims(claims)
        };
        let pool: Vec<_> = (0..9).map(trajectory).collect();
        let full = clr_vote(
            &pool,
            &mut StoredClaims,
            verifier,
            &config,
            &same,
            &mut ClrScratch::new(9, 2),
        )?;
        let lazy = careful.vote_audited(&pool, &mut StoredClaims, verifier, &config, &same)?;
        assert_eq!(
            (lazy.outcome(), lazy.directions),
            (full.outcome(), Some(DirectionsId::of(&directions)))
        );
        let is_sound =
            |index: &usize| full.per_trajectory_reliability[*index] > config.tau_reliable.into();
        assert_eq!(
            is_sound(&lazy.winner.index),
            full.all_clusters[0].member_indices().iter().any(is_sound)
        );

        let mut verdicts = Vec::new();
        verify_trajectory(&pool[0], &mut StoredClaims, verifier, &mut verdicts)?;
        assert_eq!(
            full.per_trajectory_verdicts().next(),
            Some(Some(&verdicts[..]))
        );
    }
    Ok(())
}

/// The winner by each way in, under its defaults.
fn by_every_way(outcomes: &[u32], means: &[f32]) -> Result<[VoteResult<u32>; 4]> {
    let (config, same) = (ClrConfig::default().with_m(1), Equivalence::ids());
    let lengths: Vec<usize> = (0..outcomes.len()).collect();
    let drive = |mut vote: LazyVote<u32>| {
        while let Some(index) = vote.next_to_verify(1).pop() {
            vote.report(index, &[means[index]])?;
        }
        vote.finish()
    };
    let mut adaptive = AdaptiveVote::new(outcomes.len(), DEFAULT_STOP_CONFIDENCE)?;
    let mut plans = Vec::new();
    for (index, &outcome) in outcomes.iter().enumerate() {
        adaptive.add_sample(outcome, index);
        plans
            .push(Trajectory::new(outcome, index).with_claims([Claim::from_payload(means[index])]));
    }
    let verifier = &mut verifier_fn(|claim: ClaimRef<f32>, _| *claim.payload);
    Ok([
        both(outcomes, means, 1).0,
        drive(LazyVote::new(outcomes, &lengths, &config, &same)?)?,
        drive(adaptive.into_lazy(&config, &same)?)?,
        LazyScratch::new(0, 0).vote_audited(&plans, &mut StoredClaims, verifier, &config, &same)?,
    ])
}

#[test]
fn by_default_every_way_in_gives_a_verified_and_sound_representative() -> Result<()> {
    assert_eq!(
        by_every_way(&[7; 3], &[0.0, 1.0, 1.0])?.map(|vote| vote.winner.index),
        [1; 4]
    );
    let mut rng = Rng::with_seed(5);
    for case in 0..5000 {
        let trajectory = |_| (rng.u32(..3), rng.choice([0.0, 0.2, 0.4, 0.8, 1.0]).unwrap());
        let (outcomes, means): (Vec<u32>, Vec<f32>) = (0..1 + case % 6).map(trajectory).unzip();
        let [first, others @ ..] = by_every_way(&outcomes, &means)?;
        assert!(
            others.iter().all(|other| other.winner == first.winner),
            "case {case}"
        );
        let index = first.winner.index;
        assert!(
            first
                .per_trajectory_verdicts()
                .nth(index)
                .unwrap()
                .is_some(),
            "case {case}"
        );
        let mut members = first.all_clusters[0].member_indices().iter();
        assert_eq!(
            means[index] > 0.5,
            members.any(|&at| means[at] > 0.5),
            "case {case}"
        );
    }
    Ok(())
}

#[test]
fn a_wave_names_each_contender_once() -> Result<()> {
    let config = ClrConfig::default().with_m(1);
    let mut vote = LazyVote::new(&[0, 0, 0, 1, 1, 2], &[1; 6], &config, &Equivalence::ids())?;
    let mut all = vote.next_wave(4);
    assert_eq!(all.len(), 4);
    all.extend(vote.next_wave(usize::MAX));
    all.sort_unstable();
    assert_eq!(all, [0, 1, 2, 3, 4, 5]);
    Ok(())
}
