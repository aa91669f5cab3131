//! The vote by similarity, against the vote by clusters and against plain sums. All pools are
//! invented.

use clr_vote::*;
use fastrand::Rng;

fn config(m: usize) -> ClrConfig {
    ClrConfig::default()
        .with_m(m)
        .with_claim_count(ClaimCount::MeanOfPresent)
}

#[test]
fn with_similarities_of_0_or_1_it_is_the_vote_by_clusters() {
    let mut rng = Rng::with_seed(1);
    let scratch = &mut ClrScratch::new(0, 0);
    let is_unanswered = |outcome: &f32| *outcome == 0.0;
    let same = Equivalence::by(&|a: &f32, b: &f32| a == b).leaving_out(&is_unanswered);
    let similarities = [
        Similarity::by(&|a: &f32, b: &f32| f32::from(a == b)),
        Similarity::within(0.5),
    ]
    .map(|similarity| similarity.leaving_out(&is_unanswered));
    for case in 0..10_000 {
        let len = if case % 50 == 0 { 80 } else { rng.usize(1..12) };
        // On a coarse grid ties are common, and sums are exact. Far below 1 they are rescaled.
        let (steps, m) = rng
            .choice([(1, 1), (4, 1), (4, 2), (1 << 20, 5), (1 << 20, 200)])
            .unwrap();
        let hidden = rng.choice([0.0, 0.0, 0.4]).unwrap();
        let outcomes: Vec<f32> = (0..len).map(|_| rng.u8(..5).into()).collect();
        let lengths: Vec<usize> = (0..len).map(|_| rng.usize(..3)).collect();
        let verdict = |_| {
            if rng.f32() < hidden {
                ABSENT
            } else {
                rng.u32(..=steps) as f32 / steps as f32
            }
        };
        let verdicts: Vec<f32> = (0..len).map(verdict).collect();
        let batch = Batch::new(&outcomes, &lengths).with_verdicts(&verdicts);
        let by_clusters = clr_vote_flat_audited(batch, &config(m), &same, scratch).ok();
        for similarity in &similarities {
            let own = clr_vote_flat_audited(batch, &config(m), similarity, scratch).ok();
            assert_eq!(own.is_some(), by_clusters.is_some());
            let (Some(own), Some(by_clusters)) = (own, &by_clusters) else {
                continue;
            };
            let totals = by_clusters.totals_with_borrowed();
            // A borrowed mean is rounded, so totals that it makes level may fall either way.
            if hidden > 0.0
                && totals[1..]
                    .iter()
                    .any(|total| (total / totals[0] - 1.0).abs() < 1e-7)
            {
                continue;
            }
            let facts = |vote: &VoteResult<f32>| {
                (
                    vote.winner.index,
                    vote.winner.members,
                    vote.winner.decided_by,
                    vote.left_out,
                    vote.tied_clusters().is_empty(),
                )
            };
            assert_eq!(facts(&own), facts(by_clusters), "case {case}");
            assert!((own.winner.total_reliability - totals[0]).abs() <= 1e-5 * totals[0]);
        }
    }
}

fn random_points(rng: &mut Rng) -> Vec<(Vec<f32>, f32)> {
    let dim = rng.choice([1, 2, 3, 31, 33, 70]).unwrap();
    let len = rng.choice([1, 2, 15, 17, 70]).unwrap();
    let spread = 1.0 / (dim as f32).sqrt();
    (0..len)
        .map(|_| ((0..dim).map(|_| spread * rng.f32()).collect(), rng.f32()))
        .collect()
}

fn on_points(
    pool: &[(Vec<f32>, f32)],
    similarity: &Similarity<Vec<f32>>,
    backend: Backend,
) -> VoteResult<Vec<f32>> {
    let (points, verdicts): (Vec<_>, Vec<_>) = pool.iter().cloned().unzip();
    let lengths = vec![1; pool.len()];
    let batch = Batch::new(&points, &lengths).with_verdicts(&verdicts);
    let scratch = &mut ClrScratch::new(0, 0).with_backend(backend);
    clr_vote_flat_audited(batch, &config(3), similarity, scratch).unwrap()
}

#[test]
fn supports_are_the_plain_sums_with_the_same_bits_on_every_backend() {
    let mut rng = Rng::with_seed(2);
    for case in 0..150 {
        let pool = random_points(&mut rng);
        let support = |(own, _): &(Vec<f32>, f32)| -> f64 {
            let term = |(other, verdict): &(Vec<f32>, f32)| {
                let squared: f64 = own
                    .iter()
                    .zip(other)
                    .map(|(a, b)| f64::from(a - b).powi(2))
                    .sum();
                (1.0 - squared / 0.25).max(0.0) * f64::from(*verdict).powi(3)
            };
            pool.iter().map(term).sum()
        };
        let expected: Vec<f64> = pool.iter().map(support).collect();
        let one_by_one =
            Similarity::by(&|a: &Vec<f32>, b: &Vec<f32>| clr_kernels::nearness(a, b, 4.0));
        let result = on_points(&pool, &one_by_one, Backend::scalar());
        for (own, expected) in result.supports().unwrap().iter().zip(&expected) {
            assert!((own.total - expected).abs() < 1e-4, "case {case}");
        }
        assert!(
            expected
                .iter()
                .all(|other| *other <= expected[result.winner.index] + 1.1e-3)
        );
        for backend in Backend::available() {
            assert_eq!(
                on_points(&pool, &Similarity::within(0.5), backend),
                result,
                "case {case}"
            );
        }
    }
}

#[test]
fn the_order_of_the_pool_changes_nothing() {
    let mut rng = Rng::with_seed(3);
    for case in 0..200 {
        let mut pool = random_points(&mut rng);
        pool.iter_mut()
            .skip(1)
            .filter(|_| case % 2 == 0 && rng.bool())
            .for_each(|own| own.1 = ABSENT);
        let mut vote = || {
            rng.shuffle(&mut pool);
            let result = on_points(&pool, &Similarity::within(0.5), Backend::detect());
            (
                result.outcome().clone(),
                result.winner.total_reliability,
                result.winner.share,
                result.winner.decided_by,
            )
        };
        let (first, second) = (vote(), vote());
        assert!(
            first == second || first.3 == DecidedBy::Order,
            "case {case}"
        );
    }
}

#[test]
fn a_tolerance_gives_one_winner_in_any_order() -> Result<()> {
    let close = Similarity::by(&|a: &f32, b: &f32| f32::from((a - b).abs() < 0.1));
    for angles in [[0.0, 0.09, 0.18, 0.5, 0.5], [0.09, 0.0, 0.18, 0.5, 0.5]] {
        let batch = Batch::new(&angles, &[1; 5]).with_verdicts(&[1.0; 5]);
        let result = clr_vote_flat_audited(batch, &config(1), &close, &mut ClrScratch::new(0, 0))?;
        assert_eq!(*result.outcome(), 0.09);
    }
    Ok(())
}

#[test]
fn bad_points_radii_and_similarities_are_errors() {
    let fault = |points: &[Vec<f32>], similarity: Similarity<Vec<f32>>| {
        let batch = Batch::new(points, &[1; 2]);
        let error =
            clr_vote_flat(batch, &config(1), &similarity, &mut ClrScratch::new(0, 0)).unwrap_err();
        (error.kind(), error.trajectory())
    };
    for second in [vec![f32::NAN], vec![f32::INFINITY], vec![0.0; 2], vec![]] {
        assert_eq!(
            fault(&[vec![0.0], second], Similarity::within(1.0)),
            (ErrorKind::Input, Some(1))
        );
    }
    let sound = [vec![0.0], vec![1.0]];
    for radius in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(
            fault(&sound, Similarity::within(radius)).0,
            ErrorKind::Config
        );
    }
    for value in [-0.1, 1.1, f32::NAN] {
        assert_eq!(
            fault(&sound, Similarity::by(&|_, _| value)),
            (ErrorKind::Input, Some(0))
        );
    }
    assert_eq!(
        fault(&sound, Similarity::within(1.0).leaving_out(&|_| true)).0,
        ErrorKind::NoAnswer
    );
}

#[test]
fn trails_show_each_support() -> Result<()> {
    let plan = |angle: f32, clear: Option<f32>| {
        Trajectory::new(angle, 5).with_claims([Claim::from_payload(clear)])
    };
    let pool = [
        plan(0.1, Some(0.9)),
        plan(0.2, None),
        plan(0.25, Some(0.6)),
        plan(0.9, Some(1.0)),
        plan(f32::NAN, None),
    ];
    let verifier = &mut verifier_fn(|claim: ClaimRef<Option<f32>>, _| *claim.payload);
    let near = Similarity::within(0.2)
        .leaving_out(&|angle: &f32| angle.is_nan())
        .among_sound();
    let result = clr_vote(
        &pool,
        &mut StoredClaims,
        verifier,
        &config(1),
        &near,
        &mut ClrScratch::new(0, 0),
    )?;
    insta::assert_snapshot!(format!("{result}\n\n{}", result.summary()));
    Ok(())
}

#[test]
fn among_sound_goes_by_the_best_plan_however_weak_that_is() -> Result<()> {
    let (near, scratch) = (
        Similarity::within(0.4).among_sound(),
        &mut ClrScratch::new(3, 1),
    );
    for (best, m, tau) in [
        (0.49, 1, 0.5),
        (0.9, 1, 0.5),
        (0.01, 40, 0.5),
        (0.49, 1, 0.0),
        (0.49, 1, 1.0),
    ] {
        let (verdicts, config) = ([best, 0.0, best], config(m).with_tau_reliable(tau));
        let batch = Batch::new(&[-0.2_f32, 0.0, 0.2], &[1; 3]).with_verdicts(&verdicts);
        assert_eq!(
            clr_vote_flat(batch, &config, &near, scratch)?.winner.index,
            0
        );
        assert_eq!(
            clr_vote_flat_audited(batch, &config, &near, scratch)?
                .winner
                .index,
            0
        );
    }
    let weak = Batch::new(&[-0.2, 0.0, 0.2], &[1; 3]).with_verdicts(&[0.1, 0.06, 0.1]);
    assert_eq!(
        clr_vote_flat(weak, &config(1), &near, scratch)?
            .winner
            .index,
        1
    );
    Ok(())
}

/// A tally and an audit of points are worked out by different kernels.
#[test]
fn tallies_many_pools_and_f64_points_give_what_the_audit_does() -> Result<()> {
    let mut rng = Rng::with_seed(4);
    for case in 0..1500 {
        let (len, dim) = (
            rng.choice([1, 3, 4, 5, 16, 17, 70]).unwrap(),
            rng.usize(1..6),
        );
        let steps = rng.choice([2, 1024]).unwrap();
        let mut value = |_| rng.u32(..=steps) as f32 / steps as f32;
        let mut points: Vec<Vec<f32>> = (0..len)
            .map(|_| (0..dim).map(&mut value).collect())
            .collect();
        let verdicts: Vec<f32> = (0..len).map(value).collect();
        let lengths: Vec<usize> = (0..len).map(|_| rng.usize(..2)).collect();
        let config = config(rng.choice([1, 5, 300]).unwrap());
        let (mut near, mut near_in_f64) = (Similarity::within(0.8), Similarity::within(0.8));
        if rng.bool() {
            (near, near_in_f64) = (near.among_sound(), near_in_f64.among_sound());
        }
        if len > 4 && rng.bool() {
            points[1].clear();
            near = near.leaving_out(&Vec::is_empty);
            near_in_f64 = near_in_f64.leaving_out(&Vec::is_empty);
        }
        // So far out, `f32` could not tell these apart.
        let moved = |point: &Vec<f32>| point.iter().map(|&value| f64::from(value) + 1e9).collect();
        let far: Vec<Vec<f64>> = points.iter().map(moved).collect();
        let batch = Batch::new(&points, &lengths).with_verdicts(&verdicts);
        let in_f64 = Batch::new(&far, &lengths).with_verdicts(&verdicts);
        for backend in Backend::available() {
            let scratch = &mut ClrScratch::new(0, 0).with_backend(backend);
            let audit = clr_vote_flat_audited(batch, &config, &near, scratch)?;
            let tally = clr_vote_flat(batch, &config, &near, scratch)?;
            let supports = audit.supports().unwrap().iter().map(|own| own.total);
            assert!(tally.supports().eq(supports), "case {case}");
            assert_eq!(
                (tally.winner, tally.cluster_count()),
                (audit.winner, audit.all_clusters.len()),
                "case {case}"
            );
            assert_eq!(
                clr_vote_flat(in_f64, &config, &near_in_f64, scratch)?.winner,
                audit.winner
            );
            let mut winners = [None; 2];
            clr_vote_many(batch, &[0, len], &config, &near, scratch, &mut winners)?;
            assert_eq!(winners, [None, Some(audit.winner)]);
        }
    }
    Ok(())
}

#[test]
fn a_tally_reads_alike_after_either_vote() -> Result<()> {
    for copies in [1, 20] {
        let (ids, lengths) = ([7, 0, 9, 7].repeat(copies), vec![1; 4 * copies]);
        let verdicts = [0.5, 1.0, 0.75, 0.5].repeat(copies);
        let batch = Batch::new(&ids, &lengths).with_verdicts(&verdicts);
        let facts = |tally: Tally| {
            (
                tally.supports().take(4).collect::<Vec<_>>(),
                tally.left_out(),
            )
        };
        let expected = (
            [1.0, 0.0, 0.75, 1.0]
                .map(|own| own * copies as f64)
                .to_vec(),
            copies,
        );
        let scratch = &mut ClrScratch::new(0, 0);
        let alike = Similarity::by(&|a: &u32, b| f32::from(a == b)).leaving_out(&|&id| id == 0);
        assert_eq!(
            facts(clr_vote_flat(batch, &config(1), &alike, scratch)?),
            expected
        );
        let same = Equivalence::ids().leaving_out(&|&id| id == 0);
        assert_eq!(
            facts(clr_vote_flat(batch, &config(1), &same, scratch)?),
            expected
        );
    }
    Ok(())
}

/// This compiles only while a vote tells its likeness the type of the outcomes.
#[test]
fn a_closure_in_the_call_needs_no_types() -> Result<()> {
    let (batch, scratch) = (
        Batch::new(&["a", "bb", "cc"], &[1; 3]),
        &mut ClrScratch::new(3, 0),
    );
    let same = clr_vote_flat(
        batch,
        &config(1),
        &Equivalence::by(&|a, b| a.len() == b.len()),
        scratch,
    )?
    .winner;
    let alike = clr_vote_flat(
        batch,
        &config(1),
        &Similarity::by(&|a, b| f32::from(a.len() == b.len())),
        scratch,
    )?;
    assert_eq!((same.index, alike.winner.index), (1, 1));
    Ok(())
}
