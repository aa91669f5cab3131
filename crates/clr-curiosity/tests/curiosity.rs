//! The formulas against values worked out separately, and budgets against whole-number arithmetic.

use clr_curiosity::*;

#[test]
fn budgets_match_largest_remainder_for_any_total() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let parts: Vec<u128> = (0..rng.usize(1..12)).map(|_| rng.u128(..5)).collect();
        let total = [rng.usize(..30), rng.usize(..), usize::MAX][rng.usize(..3)];
        let scale = 2f32.powi(rng.i32(-120..120));
        let weights: Vec<f32> = parts.iter().map(|&part| part as f32 * scale).collect();
        let parts = if parts.iter().all(|&part| part == 0) {
            vec![1; parts.len()]
        } else {
            parts
        };
        let sum: u128 = parts.iter().sum();
        let mut expected: Vec<usize> = parts
            .iter()
            .map(|part| (part * total as u128 / sum) as usize)
            .collect();
        let mut order: Vec<usize> = (0..parts.len()).collect();
        order.sort_by_key(|&i| std::cmp::Reverse(parts[i] * total as u128 % sum));
        order[..total - expected.iter().sum::<usize>()]
            .iter()
            .for_each(|&i| expected[i] += 1);
        assert_eq!(allocate_budget(&weights, total).unwrap(), expected);
    }
    assert_eq!(
        allocate_budget(&[1e-45, f32::MAX, 0.0], usize::MAX).unwrap(),
        [0, usize::MAX, 0]
    );
    assert_eq!(allocate_budget(&[0.0, 1e-45], 3).unwrap(), [0, 3]);
}

#[test]
fn unusable_input_is_an_error() {
    for weights in [&[][..], &[-1.0], &[1.0, f32::NAN], &[f32::INFINITY]] {
        assert!(allocate_budget(weights, 3).is_err());
    }
    for log_probs in [&[][..], &[-1.0, f32::NEG_INFINITY], &[f32::NAN]] {
        assert!(learning_potential_of(log_probs).is_err());
    }
    assert!(mgpo_sampling_weight(1.5, 2.0).is_err() && mgpo_kl_weight(0.5, -1.0).is_err());
    assert!(long2short_shifts(&[0, 3], 0.2, &mut [0.0; 2]).is_err());
    assert!(
        SuccessRates::new(0.0).is_err()
            && SuccessRates::new(1.0)
                .unwrap()
                .observe(0, f32::NAN)
                .is_err()
    );
}

#[test]
fn a_million_log_probs_do_not_drift() {
    assert_eq!(learning_potential(1_000_000, |_| -0.1).unwrap(), 0.1);
}

#[test]
fn both_thresholds_are_strict() {
    let config = ClrConfig::default();
    assert!(should_write_memory(0.51, 0.71, &config));
    assert!(!should_write_memory(0.5, 0.71, &config) && !should_write_memory(0.51, 0.7, &config));
}

#[test]
fn weights_and_shifts_have_their_textbook_values() {
    for (p, linear, kl) in [
        (0.5, 1.0, 1.0),
        (0.6, 0.670_320, 0.960_529),
        (0.0, 0.135_335, 0.25),
        (1.0, 0.135_335, 0.25),
    ] {
        assert!((mgpo_sampling_weight(p, 2.0).unwrap() - linear).abs() < 1e-6);
        assert!((mgpo_kl_weight(p, 2.0).unwrap() - kl).abs() < 1e-6);
    }
    let mut shifts = [9.0; 3];
    long2short_shifts(&[1, 2, 4], 0.2, &mut shifts).unwrap();
    assert_eq!(shifts, [0.2, -0.04, -0.16]);
    long2short_shifts(&[10; 3], 0.2, &mut shifts).unwrap();
    assert_eq!(shifts, [0.0; 3]);
}

#[test]
fn a_seed_that_keeps_succeeding_loses_weight() {
    let mut rates = SuccessRates::new(0.5).unwrap();
    (0..2).for_each(|_| rates.observe(7, 1.0).unwrap());
    assert_eq!((rates.rate(7), rates.rate(8)), (0.875, 0.5));
    assert!(rates.weight(7, 2.0).unwrap() < rates.weight(8, 2.0).unwrap());
}

#[test]
fn success_rates_are_listed_and_stored_in_format_1() {
    let stored = r#"{"clr_format":1,"alpha":0.5,"rates":[[2,0.25],[7,0.75]]}"#;
    let mut rates = SuccessRates::new(0.5).unwrap();
    rates.observe(7, 1.0).unwrap();
    rates.observe(2, 0.0).unwrap();
    assert_eq!(rates.iter().collect::<Vec<_>>(), [(2, 0.25), (7, 0.75)]);
    assert_eq!(serde_json::to_string(&rates).unwrap(), stored);
    assert_eq!(serde_json::from_str::<SuccessRates>(stored).unwrap(), rates);
    for (sound, broken) in [("0.75", "1.5"), ("0.5", "0"), (":1,", ":2,")] {
        assert!(serde_json::from_str::<SuccessRates>(&stored.replace(sound, broken)).is_err());
    }
}

#[test]
fn a_floor_and_a_cap_hold_and_the_budget_is_spent() {
    let mut rng = fastrand::Rng::with_seed(9);
    for case in 0..5000 {
        let weights: Vec<f32> = (0..rng.usize(1..12))
            .map(|_| rng.choice([0.0, 1e-30, 0.1, 0.5, 1.0, 40.0]).unwrap())
            .collect();
        let floor = rng.usize(..3);
        let cap = floor + rng.usize(..9);
        let total = floor * weights.len() + rng.usize(..60);
        let parts = Budget::new(total)
            .with_floor(floor)
            .with_cap(cap)
            .allocate(&weights)
            .unwrap();
        assert!(
            parts.iter().all(|part| (floor..=cap).contains(part)),
            "case {case}"
        );
        assert_eq!(
            parts.iter().sum::<usize>(),
            total.min(cap * weights.len()),
            "case {case}"
        );
        // Those below the cap share what they have above the floor in proportion.
        let open = || weights.iter().zip(&parts).filter(|&(_, &part)| part < cap);
        let weight: f64 = open().map(|(&weight, _)| f64::from(weight)).sum();
        let shared: usize = open().map(|(_, part)| part - floor).sum();
        for (&own, &part) in open().filter(|_| weight > 0.0) {
            assert!(
                ((part - floor) as f64 - shared as f64 * f64::from(own) / weight).abs() < 2.0,
                "case {case}"
            );
        }
        for (a, b) in weights
            .iter()
            .zip(&parts)
            .zip(weights.iter().zip(&parts).skip(1))
        {
            assert!(
                a.0 == b.0 || a.1 == b.1 || (a.0 < b.0) == (a.1 < b.1),
                "case {case}"
            );
        }
    }
    for budget in [
        Budget::new(3).with_floor(2),
        Budget::new(9).with_floor(2).with_cap(1),
        Budget::new(9).with_floor(usize::MAX),
    ] {
        assert!(budget.allocate(&[1.0; 2]).is_err());
    }
}

#[test]
fn probabilities_are_no_log_probs() {
    assert!(
        learning_potential_of(&[0.0, 0.3, 1.0])
            .unwrap_err()
            .to_string()
            .contains("logarithms")
    );
    assert_eq!(learning_potential_of(&[-2.0, 1e-9]).unwrap(), 1.0);
    // Sure tokens, and the log-densities of a narrow policy.
    for (log_probs, potential) in [([0.0, 1e-7], -5e-8), ([0.5, -1.5], 0.5), ([0.5, 2.5], -1.5)] {
        assert_eq!(learning_potential_of(&log_probs).unwrap(), potential);
    }
}
