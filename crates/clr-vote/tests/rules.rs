//! Inputs that have broken other implementations, and the audit trail. All pools are invented.

use clr_vote::*;

type Row<'a> = (&'a str, usize, &'a [f32]);

fn vote<'a>(rows: &[Row<'a>], config: ClrConfig) -> Result<VoteResult<&'a str>> {
    let trajectory = |&(outcome, length, verdicts): &Row<'a>| {
        Trajectory::new(outcome, length)
            .with_claims(verdicts.iter().map(|&verdict| Claim::from_payload(verdict)))
    };
    let pool: Vec<_> = rows.iter().map(trajectory).collect();
    let eq = Equivalence::<&str>::hashed().leaving_out(&|outcome| outcome.is_empty());
    let verifier = &mut |claim: ClaimRef<f32>, _| *claim.payload;
    clr_vote(
        &pool,
        &mut StoredClaims,
        verifier,
        &config,
        &eq,
        &mut ClrScratch::for_config(&config),
    )
}

fn m(m: usize) -> ClrConfig {
    ClrConfig::default().with_m(m)
}

fn fault<T: std::fmt::Debug>(result: Result<T>) -> (ErrorKind, Option<usize>, Option<usize>) {
    let error = result.unwrap_err();
    (error.kind(), error.trajectory(), error.claim())
}

#[test]
fn a_bad_verdict_names_its_trajectory_and_claim() {
    for bad in [f32::NAN, -0.01, 1.01, f32::INFINITY] {
        for config in [m(2), m(2).with_verdict_mode(VerdictMode::Binary)] {
            let expected = (ErrorKind::Verdict, Some(1), Some(0));
            assert_eq!(
                fault(vote(
                    &[("a", 1, &[1.0, 1.0]), ("b", 1, &[bad, 1.0])],
                    config
                )),
                expected
            );
            let verdicts = [1.0, 1.0, bad, 1.0];
            let scratch = &mut ClrScratch::new(2, 2);
            let batch = Batch::new(&[1, 2], &[1, 1]).with_verdicts(&verdicts);
            assert_eq!(
                fault(clr_vote_flat(batch, &config, &Equivalence::ids(), scratch)),
                expected
            );
        }
    }
}

#[test]
fn a_bad_embedding_is_an_error_and_the_scratch_survives_it() {
    let directions = DirectionPool::new(&[[1.0; 8]]).unwrap();
    let eq = Equivalence::ids();
    let scratch = &mut ClrScratch::new(2, 1);
    let verifier = &mut SigmoidProjectionVerifier::new(&directions);
    for (embedding, kind) in [
        (vec![0.0; 7], ErrorKind::Embedding),
        (vec![0.0; 9], ErrorKind::Embedding),
        (vec![f32::NAN; 8], ErrorKind::Verdict),
    ] {
        let pool = [vec![0.0; 8], embedding.clone()]
            .map(|e| Trajectory::new(1, 1).with_claims([Claim::new(e)]));
        assert_eq!(
            fault(clr_vote_minimal(
                &pool,
                &mut StoredClaims,
                verifier,
                &m(1),
                &eq,
                scratch
            )),
            (kind, Some(1), Some(0))
        );
        let flat = [vec![0.0; 8], embedding].concat();
        let batch = Batch::new(&[1, 2], &[1, 1]).with_embeddings(&flat, &directions);
        assert_eq!(
            fault(clr_vote_flat(batch, &m(1), &eq, scratch)).0,
            ErrorKind::Embedding
        );
        let winner =
            clr_vote_minimal(&pool[..1], &mut StoredClaims, verifier, &m(1), &eq, scratch).unwrap();
        assert_eq!(winner.total_reliability, 0.5);
    }
}

#[test]
fn another_number_of_claims_is_refused_unless_allowed() {
    for claims in [&[0.5][..], &[0.5; 3]] {
        let rows = [("a", 1, &[0.1, 0.1][..]), ("b", 1, claims)];
        assert_eq!(
            fault(vote(&rows, m(2))),
            (ErrorKind::ClaimCount, Some(1), None)
        );
        assert_eq!(
            vote(&rows, m(2).with_claim_count(ClaimCount::MeanOfPresent))
                .unwrap()
                .winner
                .reliability,
            0.25
        );
    }
}

#[test]
fn empty_pools_bad_settings_and_bad_shapes_are_errors() {
    assert_eq!(fault(vote(&[], m(1))).0, ErrorKind::EmptyPool);
    assert_eq!(fault(vote(&[("", 1, &[1.0])], m(1))).0, ErrorKind::NoAnswer);
    let mut nan_eps = m(1);
    nan_eps.tiebreak_eps = f32::NAN;
    for config in [m(0), m(usize::MAX), nan_eps] {
        assert_eq!(
            fault(vote(&[("a", 1, &[1.0])], config)).0,
            ErrorKind::Config
        );
    }
    let pair = Batch::new(&[1, 2], &[1, 1]);
    for batch in [
        Batch::new(&[1, 2], &[1]),
        pair.with_verdicts(&[1.0; 3]),
        pair.with_ragged_verdicts(&[1.0], &[2, 1]),
    ] {
        assert!(
            clr_vote_flat(
                batch,
                &m(1),
                &Equivalence::ids(),
                &mut ClrScratch::new(2, 1)
            )
            .is_err()
        );
    }
}

#[test]
fn three_hundred_outcomes_fit_a_scratch_made_for_thirty_two() {
    let names: Vec<String> = (0..300).map(|i| i.to_string()).collect();
    let rows: Vec<Row> = names
        .iter()
        .map(|name| {
            (
                name.as_str(),
                1,
                if name == "299" { &[0.9][..] } else { &[0.8] },
            )
        })
        .collect();
    let result = vote(&rows, m(1)).unwrap();
    assert_eq!((result.winner.index, result.all_clusters.len()), (299, 300));
}

#[test]
fn tiny_reliabilities_do_not_tie_with_zero() {
    let winner = vote(
        &[("a", 1, &[0.0; 5]), ("b", 9, &[1.0, 0.0, 0.0, 0.0, 0.0])],
        m(5),
    )
    .unwrap()
    .winner;
    assert_eq!(
        (winner.index, winner.decided_by),
        (1, DecidedBy::Reliability)
    );
}

#[test]
fn a_large_m_does_not_underflow_the_leader() {
    let winner = vote(
        &[
            ("a", 1, &[0.25; 200]),
            ("a", 1, &[0.25; 200]),
            ("b", 9, &[0.5; 200]),
        ],
        m(200),
    )
    .unwrap()
    .winner;
    assert_eq!(
        (winner.index, winner.total_reliability, winner.decided_by),
        (2, 0.5f64.powi(200), DecidedBy::Reliability)
    );
}

#[test]
fn a_refuted_member_never_speaks_for_a_sound_one() {
    assert_eq!(
        vote(
            &[("a", 1, &[0.0]), ("a", 50, &[1.0]), ("a", 40, &[0.9995])],
            m(1)
        )
        .unwrap()
        .winner
        .index,
        2
    );
}

#[test]
fn a_verifiers_own_error_comes_through() {
    let pool = [Trajectory::new(1, 1).with_claims([Claim::new([])])];
    let verifier = &mut |_: ClaimRef, _| "x".parse::<f32>().map_err(Error::wrap);
    let scratch = &mut ClrScratch::new(1, 1);
    let error = clr_vote_minimal(
        &pool,
        &mut StoredClaims,
        verifier,
        &m(1),
        &Equivalence::ids(),
        scratch,
    )
    .unwrap_err();
    assert!(error.downcast_ref::<std::num::ParseFloatError>().is_some());
    assert_eq!(
        error.to_string(),
        "trajectory 0, claim 0: invalid float literal"
    );
}

#[test]
fn unanimous_pools_need_no_verification_where_the_cluster_is_enough() {
    let vote = LazyVote::new(&[3, 3, 3], &[9, 2, 5], &m(1), &Equivalence::ids()).unwrap();
    let vote = vote.until(VerifyUntil::ClusterIsCertain);
    assert!(vote.is_decided());
    let result = vote.finish().unwrap();
    assert_eq!(
        (
            result.winner.index,
            result.verified(),
            result.upper_bound(&result.all_clusters[0])
        ),
        (1, 0, 3.0)
    );
}

#[test]
fn thawing_moves_directions_and_freezing_renames_them() {
    let pool = DirectionPool::new(&[[1.0, 0.0], [0.0, 1.0]]).unwrap();
    let mut thawed = pool.thaw();
    assert!(
        thawed
            .learn(LabelledClaim::new(0, &[1.0], true), &m(2))
            .is_err()
    );
    for step in 0..40 {
        let sound = step % 2 == 0;
        thawed
            .learn(
                LabelledClaim::new(0, &[0.0, f32::from(sound)], sound),
                &m(2),
            )
            .unwrap();
    }
    let frozen = thawed.freeze();
    assert!(frozen.direction(0).unwrap()[1] > 0.0);
    assert_eq!(frozen.direction(1), pool.direction(1));
    assert_eq!(frozen.version(), 2);
    assert_ne!(frozen.blake3(), pool.blake3());
    assert_ne!(
        DirectionPool::new(&[[1.0, 0.0, 0.0, 1.0]])
            .unwrap()
            .blake3(),
        pool.blake3()
    );
}

#[test]
fn audit_of_a_rescued_minority() {
    let directions = DirectionPool::new(&[[2.0, 0.0], [0.0, 2.0]]).unwrap();
    let embeddings = [1.0, 0.0, 0.0, -1.0, -1.5, 0.0, 0.0, 1.0, 1.5, 0.0, 0.0, 2.0];
    let batch =
        Batch::new(&["41", "41", "42"], &[120, 90, 150]).with_embeddings(&embeddings, &directions);
    insta::assert_snapshot!(
        clr_vote_flat_audited(
            batch,
            &m(2),
            &Equivalence::hashed(),
            &mut ClrScratch::new(3, 2)
        )
        .unwrap()
    );
}

#[test]
fn audit_of_a_brevity_tie() {
    insta::assert_snapshot!(
        vote(
            &[
                ("long\nway", 200, &[1.0]),
                ("short", 80, &[0.9995]),
                ("", 5, &[])
            ],
            m(1)
        )
        .unwrap()
    );
}

#[test]
fn audit_of_an_all_refuted_pool() {
    insta::assert_snapshot!(
        vote(
            &[("a", 10, &[0.0]), ("b", 30, &[0.0]), ("b", 20, &[0.0])],
            m(1)
        )
        .unwrap()
    );
}

#[test]
fn the_mode_alone_decides_whether_the_threshold_applies() {
    let reliability = |config| {
        vote(&[("a", 1, &[0.8, 0.95])], config)
            .unwrap()
            .winner
            .reliability
    };
    for tau_v in [0.499, 0.5, 0.501, 0.9] {
        let mut by_field = m(2);
        by_field.tau_v = tau_v;
        assert_eq!(reliability(by_field), 0.765625);
        assert_eq!(
            by_field.with_verdict_mode(VerdictMode::Binary),
            m(2).with_tau_v(tau_v)
        );
    }
    assert_eq!(
        [0.5, 0.9].map(|tau_v| reliability(m(2).with_tau_v(tau_v))),
        [1.0, 0.25]
    );
}
