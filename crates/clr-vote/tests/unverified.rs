//! Trajectories without verdicts, against the rule written out plainly. All pools are invented.

use clr_vote::*;
use fastrand::Rng;

const M: usize = 3;

fn config() -> ClrConfig {
    ClrConfig::default()
        .with_m(M)
        .with_claim_count(ClaimCount::MeanOfPresent)
}

fn flat(outcomes: &[u32], verdicts: &[Option<f32>]) -> VoteResult<u32> {
    let values: Vec<f32> = verdicts.iter().map(|v| v.unwrap_or(f32::NAN)).collect();
    let verified: Vec<bool> = verdicts.iter().map(Option::is_some).collect();
    let lengths = vec![1; outcomes.len()];
    let batch = Batch::new(outcomes, &lengths)
        .with_verdicts(&values)
        .with_verified(&verified);
    let scratch = &mut ClrScratch::new(0, 0);
    let result = clr_vote_flat_audited(batch, &config(), &Equivalence::ids(), scratch).unwrap();
    let mut winners = [None];
    clr_vote_many(
        batch,
        outcomes.len(),
        &config(),
        &Equivalence::ids(),
        scratch,
        &mut winners,
    )
    .unwrap();
    assert_eq!(winners, [Some(result.winner)]);
    result
}

/// Each trajectory's own reliability, or else the one that it borrows.
fn reference_weights(outcomes: &[u32], verdicts: &[Option<f32>]) -> Vec<f64> {
    let own = |index: usize| Some(f64::from(verdicts[index]?).powi(M as i32));
    let mean_where = |counts: &dyn Fn(usize) -> bool| {
        let known: Vec<f64> = (0..outcomes.len())
            .filter(|&at| counts(at))
            .filter_map(own)
            .collect();
        (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
    };
    let weight = |index: usize| {
        own(index)
            .or(mean_where(&|at| outcomes[at] == outcomes[index]))
            .or(mean_where(&|_| true))
            .unwrap_or(1.0)
    };
    (0..outcomes.len()).map(weight).collect()
}

fn random_pool(rng: &mut Rng) -> (Vec<u32>, Vec<Option<f32>>) {
    let len = rng.choice([2, 5, 12, 70]).unwrap();
    let hidden = rng.f32();
    (0..len)
        .map(|_| (rng.u32(..4), (rng.f32() > hidden).then(|| rng.f32())))
        .unzip()
}

#[test]
fn the_largest_total_with_what_is_borrowed_wins() {
    let mut rng = Rng::with_seed(1);
    for case in 0..3000 {
        let (outcomes, verdicts) = random_pool(&mut rng);
        let weights = reference_weights(&outcomes, &verdicts);
        let total = |outcome: u32| -> f64 {
            (0..outcomes.len())
                .filter(|&at| outcomes[at] == outcome)
                .map(|at| weights[at])
                .sum()
        };
        let result = flat(&outcomes, &verdicts);
        let best = total(*result.outcome());
        assert!(
            (0..4).all(|rival| total(rival) <= best * 1.002),
            "case {case}"
        );
        for (at, borrowed) in result.borrowed_reliabilities().into_iter().enumerate() {
            assert_eq!(
                borrowed.is_some(),
                verdicts[at].is_none() && result.verified() > 0
            );
            assert!(borrowed.is_none_or(|borrowed| (borrowed - weights[at]).abs() < 1e-5));
        }
    }
}

#[test]
fn a_lazy_vote_whose_checks_fail_names_the_full_votes_cluster() {
    let mut rng = Rng::with_seed(2);
    for case in 0..3000 {
        let (outcomes, verdicts) = random_pool(&mut rng);
        let lengths = vec![1; outcomes.len()];
        let mut vote = LazyVote::new(&outcomes, &lengths, &config(), &Equivalence::ids()).unwrap();
        while !vote.is_decided() {
            let wanted = vote.next_to_verify(rng.usize(1..4));
            assert!(!wanted.is_empty(), "case {case}");
            for index in wanted {
                match verdicts[index] {
                    Some(verdict) => vote.report(index, &[verdict]).unwrap(),
                    None => vote.skip(index).unwrap(),
                }
            }
        }
        let lazy = vote.finish().unwrap();
        assert_eq!(
            lazy.outcome(),
            flat(&outcomes, &verdicts).outcome(),
            "case {case}"
        );
    }
}

#[test]
fn a_verdict_settles_a_tie_with_a_cluster_that_has_none() {
    assert_eq!(*flat(&[0, 1], &[None, Some(0.9)]).outcome(), 1);
    assert_eq!(*flat(&[0, 1], &[Some(0.1), None]).outcome(), 1);
}

#[test]
fn with_nothing_verified_members_are_counted() {
    let result = flat(&[0, 1, 1, 1], &[None; 4]);
    assert_eq!(result.winner.decided_by, DecidedBy::Majority);
    assert_eq!([result.winner.share, result.max_share()], [0.75; 2]);
}
