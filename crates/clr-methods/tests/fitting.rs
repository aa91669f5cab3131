//! The fitted vote, on invented pools in which one signal tells right from wrong.

use clr_methods::*;
use fastrand::Rng;

fn pools() -> Vec<Pool> {
    let mut rng = Rng::with_seed(1);
    let mut ballot = |_| {
        let cluster = rng.u32(..3);
        let judge = f64::from(cluster == 0) + rng.f64();
        Ballot::new(Some(cluster), 10)
            .with_correct(cluster == 0)
            .with_signal("judge", judge)
    };
    (0..60)
        .map(|_| Pool::new((0..6).map(&mut ballot).collect()).unwrap())
        .collect()
}

#[test]
fn a_part_is_judged_as_a_pool_of_just_what_it_has_paid_for() {
    let pools = pools();
    let model = FittedModel::fit(&pools, &Default::default()).unwrap();
    assert!(model.trust_in(&["judge"]) > 0.5);
    let mut judge = SubsetJudge::new(&model, &["judge"]).unwrap();
    let part = Subset {
        samples: &[4, 1, 2],
        is_unscored: &[false, true],
    };
    for pool in &pools {
        let mut ballots: Vec<Ballot> = part
            .samples
            .iter()
            .map(|&place| pool.samples()[place].clone())
            .collect();
        ballots[1].signals.retain(|_| false);
        let alone = model.judge(&Pool::new(ballots).unwrap(), None).unwrap();
        let within = judge.judge(&judge.features(pool), part).unwrap();
        assert_eq!(
            (within.first, within.confidence),
            (part.samples[alone.first], alone.confidence)
        );
    }
}

#[test]
fn the_rules_in_a_models_file_come_back_and_are_under_its_hash() {
    let model = FittedModel::fit(&pools(), &Default::default()).unwrap();
    let model = model.with_rules([("exact".into(), true.into())].into());
    let file = serde_json::to_string(&model).unwrap();
    let read = |file: &str| serde_json::from_str::<FittedModel>(file);
    assert_eq!(read(&file).unwrap().rules().unwrap()["exact"], true);
    assert!(read(&file.replace(r#""exact":true"#, r#""exact":false"#)).is_err());
}
