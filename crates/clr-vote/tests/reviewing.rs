//! The forms of a vote that a reviewer sees when a verifier changes. The pool is invented.

use clr_vote::*;
use fastrand::Rng;

const LABELS: [&str; 3] = ["reachable", "safe", "in time"];

fn directions(weight: f32) -> DirectionPool {
    DirectionPool::new(&[[1.0, 0.5], [weight, -1.0], [0.3, 0.9]]).unwrap()
}

fn vote(directions: &DirectionPool, len: usize, config: ClrConfig) -> VoteResult<u32> {
    let mut rng = Rng::with_seed(1);
    let outcomes: Vec<u32> = (0..32).map(|_| rng.u32(..3)).take(len).collect();
    let mut rng = Rng::with_seed(2);
    let features: Vec<f32> = (0..6 * len).map(|_| 4.0 * rng.f32() - 1.5).collect();
    let batch = Batch::new(&outcomes, &[1; 32][..len]).with_embeddings(&features, directions);
    clr_vote_flat_audited(
        batch,
        &config.with_m(3),
        &Equivalence::ids(),
        &mut ClrScratch::new(0, 0),
    )
    .unwrap()
}

#[test]
fn one_weight_moved_by_one_per_cent() {
    let pools = [2.0, 2.02].map(directions);
    let [before, after] = pools
        .each_ref()
        .map(|pool| vote(pool, 32, ClrConfig::default()));
    assert_eq!(before.decision().to_string(), after.decision().to_string());
    assert!(
        !before
            .summary()
            .without_hash()
            .to_string()
            .contains("blake3")
    );
    assert!(!before.trail().without_hash().to_string().contains("blake3"));
    assert!(pools[0].diff(&pools[1], 0.01).is_empty());
    insta::assert_snapshot!(format!(
        "{}\n\n{}\n\n{}",
        before.decision(),
        pools[0].diff(&pools[1], 0.0).with_claim_labels(&LABELS),
        before.diff(&after, 0.001).with_claim_labels(&LABELS),
    ));
}

#[test]
fn other_pools_settings_and_shapes() -> Result<()> {
    let pool = directions(2.0);
    let before = vote(&pool, 4, ClrConfig::default());
    let after = vote(
        &directions(-2.0).with_version(2),
        3,
        ClrConfig::default().with_tau_v(0.6),
    );
    let shorter = DirectionPool::new(&[[1.0, 0.5], [0.0, 0.0]])?.with_biases(&[0.25, 0.0])?;
    insta::assert_snapshot!(format!(
        "{}\n\n{}\n\n{}",
        before.diff(&after, 0.01),
        shorter.diff(&pool, 0.01),
        pool.diff(&pool, 0.0)
    ));
    Ok(())
}

#[test]
fn floats_in_outcomes_are_rounded_and_compared_as_figures_are() -> Result<()> {
    let vote = |angle: f32| {
        let outcomes = [(angle, true, "v1.2345\" 0.55555"), (-1e-9, false, "")];
        let batch = Batch::new(&outcomes, &[1; 2]).with_verdicts(&[0.9, 0.1]);
        let config = ClrConfig::default().with_m(1);
        clr_vote_flat_audited(
            batch,
            &config,
            &Equivalence::distinct(),
            &mut ClrScratch::new(2, 1),
        )
    };
    let [before, after] = [vote(0.123_456)?, vote(0.123_456_f32.next_up())?];
    assert_ne!(before.to_string(), after.to_string());
    let shown = before.summary().with_precision(2).to_string();
    assert!(
        shown.starts_with(r#"winner: (0.12, true, "v1.2345\" 0.55555"), "#),
        "{shown}"
    );
    assert!(
        shown.contains(r#"trajectory 1: (0.00, false, "")"#),
        "{shown}"
    );
    let [old, new] = [&before, &after].map(|own| own.trail().with_precision(2).to_string());
    assert_eq!(old, new);
    assert!(before.diff(&after, 1e-6).is_empty());
    for moved in [before.diff(&after, 0.0), before.diff(&vote(0.2)?, 0.01)] {
        assert_eq!(moved.changes()[0].moved, Moved::Winner);
    }
    Ok(())
}
