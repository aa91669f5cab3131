//! Invented pools in which the right result is known.

use clr_eval::*;
use clr_vote::ClrConfig;
use fastrand::Rng;

/// Cluster 0 is right. A right sample's verdicts are higher by `skill`.
fn world(problems: usize, skill: f32) -> Vec<Pool> {
    let mut rng = Rng::with_seed(5);
    let pool = |_| {
        let ease = rng.f32();
        let sample = |_| {
            let cluster = if rng.f32() < ease { 0 } else { rng.u32(1..3) };
            let verdicts: Vec<f32> = (0..3)
                .map(|_| rng.f32() * (1.0 - skill) + if cluster == 0 { skill } else { 0.0 })
                .collect();
            Sample::new(Some(cluster), rng.usize(50..99))
                .with_verdicts(verdicts)
                .with_correct(cluster == 0)
        };
        Pool::new((0..8).map(sample).collect()).unwrap()
    };
    (0..problems).map(pool).collect()
}

#[test]
fn a_good_verifier_is_recommended_and_a_useless_one_is_not() {
    let good = evaluate(&world(300, 0.3), &ClrConfig::default(), 0).unwrap();
    let [clr, lazy, majority] =
        [Method::Clr, Method::ClrLazy, Method::Majority].map(|method| good.method(method).unwrap());
    assert!(
        good.advice.starts_with("Use ")
            && clr.vs_majority[0] > 0.1
            && good.calibration.as_ref().unwrap().ece < 0.1
    );
    assert!(
        lazy.accuracy == clr.accuracy
            && lazy.verifications < clr.verifications
            && majority.verifications == 0.0
    );
    assert_eq!(
        clr.rescued - clr.spoiled,
        (300.0 * (clr.accuracy - majority.accuracy)).round() as usize
    );
    for (method, accuracy) in &good.by_k[3].accuracy {
        assert!(
            (accuracy - good.method(*method).unwrap().accuracy).abs() < 1e-9
                && (good.by_k[0].accuracy[method] - good.pass_at_1).abs() < 1e-9
        );
    }
    let useless = evaluate(&world(300, 0.0), &ClrConfig::default(), 0).unwrap();
    assert!(!useless.advice.starts_with("Use "), "{}", useless.advice);
    let constant: Vec<Pool> = (world(300, 0.0).iter())
        .map(|pool| {
            Pool::new(
                pool.samples()
                    .iter()
                    .map(|s| s.clone().with_verdicts(vec![0.9]))
                    .collect(),
            )
            .unwrap()
        })
        .collect();
    assert!(
        evaluate(&constant[..19], &ClrConfig::default(), 0)
            .unwrap()
            .advice
            .contains("your verifier adds nothing")
    );
}

#[test]
fn a_sample_that_was_not_verified_is_not_refuted() {
    let unverified = Sample::new(Some(0), 1).with_correct(true);
    let pool = Pool::new(vec![
        unverified.clone(),
        unverified,
        Sample::new(Some(1), 1).with_verdicts(vec![0.2]),
    ])
    .unwrap();
    let evaluation = evaluate(&[pool], &ClrConfig::default(), 0).unwrap();
    assert_eq!(
        (
            evaluation.verified,
            evaluation.method(Method::Clr).unwrap().accuracy
        ),
        (1.0 / 3.0, 1.0)
    );
}

#[test]
fn estimators_have_their_textbook_values() {
    assert!(
        (pass_at_k(5, 2, 2) - 0.7).abs() < 1e-12
            && pass_at_k(5, 0, 5) == 0.0
            && pass_at_k(5, 4, 2) == 1.0
    );
    let better: Vec<bool> = (0..1000).map(|i| i < 100).collect();
    let [low, high] = paired_interval(&better, &[false; 1000], 1);
    assert!((low - 0.0814).abs() < 0.003 && (high - 0.1186).abs() < 0.003);
    assert!(
        (Calibration::of(&[(0.9, true), (0.9, false), (0.1, false), (0.1, false)]).ece - 0.25)
            .abs()
            < 1e-12
    );
}

#[test]
fn a_model_round_trips_and_refuses_too_little_data() {
    let pools = world(60, 0.3);
    let config = ClrConfig::default();
    let model = FittedModel::fit(&pools, &config).unwrap();
    let stored = serde_json::to_string(&model).unwrap();
    assert_eq!(serde_json::from_str::<FittedModel>(&stored).unwrap(), model);
    assert!(
        serde_json::from_str::<FittedModel>(
            &stored.replace(r#""problems":60"#, r#""problems":61"#)
        )
        .is_err()
    );
    assert!(
        FittedModel::fit(&pools[..19], &config)
            .unwrap_err()
            .to_string()
            .contains("too little data")
    );
}
