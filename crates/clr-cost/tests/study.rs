//! Invented tables. The bundled real one is checked against its reference in `clr-cli`.

use clr_cost::*;

/// The helper pays when both features are high, which no rule on one of them can follow.
fn table(groups: usize, scrambled: &str) -> Table {
    let mut table = Table::new(["f_bias", "f_a", "f_b"], [""; 0]);
    for i in 0..600usize {
        let group = format!("g{}", i % groups);
        let a = (i * 37 % 101) as f64 / 101.0;
        let b = (i * 53 % 89) as f64 / 89.0;
        let with = if group == scrambled {
            (i * 7 % 11) as f64
        } else if a + b > 1.0 {
            1.0
        } else {
            4.0
        };
        table
            .push(Row::new(group, vec![1.0, a, b], 3.0, with))
            .unwrap();
    }
    table
}

fn quick() -> Plan {
    let mut plan = Plan::default();
    plan.epochs = 15;
    plan.standardise = true;
    plan
}

#[test]
fn held_out_outcomes_reach_neither_training_nor_selection() {
    for groups in [3, 5] {
        let heads = |scrambled| {
            let heads = fit(&table(groups, scrambled), "f_a", &quick())
                .unwrap()
                .heads;
            let mut heads: Vec<_> = heads
                .iter()
                .map(|head| serde_json::to_value(head).unwrap())
                .collect();
            heads.iter_mut().for_each(|head| {
                ["blake3", "table_blake3", "promotion"]
                    .iter()
                    .for_each(|hash| drop(head["policy"][hash].take()))
            });
            heads
                .into_iter()
                .partition::<Vec<_>, _>(|head| head["policy"]["held_out"] == "g1")
        };
        let clean = heads("");
        let scrambled = heads("g1");
        assert_eq!((clean.0.len(), &clean.0), (10, &scrambled.0));
        assert_ne!(clean.1, scrambled.1);
    }
}

#[test]
fn a_real_signal_passes_unless_its_features_cost_too_much() {
    let table = table(3, "");
    let mut plan = quick();
    assert_eq!(fit(&table, "f_a", &plan).unwrap().gate, Gate::Pass);
    assert!(
        ablate(&table, &plan).unwrap()[1..]
            .iter()
            .all(|feature| feature.cost_change > 50.0)
    );
    plan.feature_cost = 1.0;
    assert_eq!(fit(&table, "f_a", &plan).unwrap().gate, Gate::Fail);
}

#[test]
fn a_policy_round_trips_keeps_a_quota_and_notices_tampering() {
    let policy = fit(&table(3, ""), "f_a", &quick())
        .unwrap()
        .heads
        .remove(0)
        .policy;
    let mut stored = serde_json::to_value(&policy).unwrap();
    assert_eq!(
        serde_json::from_str::<Policy>(&stored.to_string()).unwrap(),
        policy
    );
    stored["threshold"] = (-9.0).into();
    assert!(
        serde_json::from_value::<Policy>(stored)
            .unwrap_err()
            .to_string()
            .contains("changed")
    );
    let quota = Quota::new(1);
    assert_eq!(
        [0.0, 1.0, 1.0].map(|x| policy.should_call_within(&[1.0, x, x], &quota).unwrap()),
        [false, true, false]
    );
    assert!(
        policy.should_call(&[1.0, f64::NAN, 0.0]).is_err() && policy.should_call(&[1.0]).is_err()
    );
}

#[test]
fn only_a_policy_that_passed_is_handed_out_and_its_file_says_so() {
    let stored = |policy: &Policy| serde_json::to_value(policy).unwrap();
    let mut file = stored(&promote(&table(3, ""), "f_a", &quick()).unwrap());
    assert_eq!(
        (&file["clr_format"], &file["promotion"]),
        (&2.into(), &"promoted".into())
    );

    let mut plan = quick();
    plan.feature_cost = 1.0;
    let study = fit(&table(3, ""), "f_a", &plan).unwrap();
    assert_eq!(
        study.promoted().unwrap_err().failed,
        [Condition::Cost, Condition::Dominance]
    );
    for head in &study.heads {
        file = stored(&head.policy);
        let read: Policy = serde_json::from_value(file.clone()).unwrap();
        assert!(read == head.policy && read.promotion() != Some(&Promotion::Promoted));
    }
    file["promotion"] = "promoted".into();
    assert!(serde_json::from_value::<Policy>(file).is_err());
}

#[test]
fn a_feature_far_from_1_gets_the_hint_that_mends_it() {
    let mut table = Table::new(["f_bias", "f_a", "f_b", "f_length"], [""; 0]);
    for i in 0..600 {
        let (a, b) = (
            f64::from(i * 37 % 101) / 101.0,
            f64::from(i * 53 % 89) / 89.0,
        );
        let features = vec![1.0, a, b, f64::from(280 + i * 7 % 41)];
        let with = if a + b < 1.0 { 1.0 } else { 4.0 };
        table
            .push(Row::new(format!("g{}", i % 3), features, 3.0, with))
            .unwrap();
    }
    let error = promote(&table, "f_a", &Plan::default())
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("`f_length` reaches 320") && error.contains("standardise"),
        "{error}"
    );
    assert!(promote(&table, "f_a", &quick()).is_ok());
}

/// The helper pays when `sign` times the one feature is above 0.
fn for_a_rule(sign: f64, group_of: impl Fn(usize) -> String) -> Table {
    let mut table = Table::new(["f_bias", "f_a"], [""; 0]);
    for i in 0..600 {
        let a = (i * 37 % 101) as f64 - 50.5;
        let with = if sign * a > 0.0 { 1.0 } else { 4.0 };
        table
            .push(Row::new(group_of(i), vec![1.0, a], 3.0, with))
            .unwrap();
    }
    table
}

#[test]
fn a_rule_calls_on_either_side_and_can_be_deployed() {
    for sign in [-1.0, 1.0] {
        let study = fit(
            &for_a_rule(sign, |i| format!("g{}", i % 3)),
            "f_a",
            &quick(),
        )
        .unwrap();
        assert_eq!(
            (study.gate, study.deploy.as_deref()),
            (Gate::Fail, Some("rule.json"))
        );
        let file = serde_json::to_string(&study.promoted_rule.as_ref().unwrap().policy).unwrap();
        let rule: Policy = serde_json::from_str(&file).unwrap();
        assert_eq!(
            (rule.features(), rule.promotion()),
            (&["f_a".to_string()][..], Some(&Promotion::Promoted))
        );
        assert_eq!(
            [9.0, -9.0].map(|a| rule.should_call(&[sign * a])),
            [Ok(true), Ok(false)]
        );

        let (cost, calls) = (study.policies[3].cost, study.policies[3].calls);
        let refusal = study.promoted().unwrap_err().to_string();
        let amounts =
            format!("(cost {cost} against {cost}, calls {calls} against {calls}). The rule passed");
        assert!(refusal.contains(&amounts), "{refusal}");
    }
}

#[test]
fn a_misspelt_group_is_no_fold() {
    let group_of = |i| {
        if i == 77 {
            "g11".into()
        } else {
            format!("g{}", i % 3)
        }
    };
    let error = fit(&for_a_rule(1.0, group_of), "f_a", &quick()).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`g11` has only 1 of 600 rows, starting with row 77"),
        "{error}"
    );
}
