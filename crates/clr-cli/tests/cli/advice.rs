//! The advice of `clr eval` names harm first, heeds cost, and claims no gain from noise.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::honest::{evaluate, invented, lines};

fn advice(problems: impl IntoIterator<Item = Value>, flags: &str) -> String {
    evaluate(&lines(problems), flags).0["advice"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn it_weighs_one_generator_and_one_sample() {
    // Too few to fit a vote, which would learn these patterns.
    let advice = |samples: Value| {
        advice(
            (0..15).map(|id| json!({"id": id, "gold": "1", "trajectories": samples})),
            "",
        )
    };
    let outvoted = advice(json!([{"answer": 1}, {"answer": 2}, {"answer": 2}]));
    assert!(
        outvoted.starts_with("A majority vote does harm") && outvoted.contains("Use one sample"),
        "{outvoted}"
    );
    let [good, poor] = [(1, "good"), (2, "poor")]
        .map(|(answer, name)| json!({"answer": answer, "generator": name}));
    let one_is_best = advice(json!([good, poor, poor]));
    assert!(
        one_is_best.contains("Use the generator good alone"),
        "{one_is_best}"
    );
}

#[test]
fn a_verifier_that_does_harm_is_named_first() {
    let inverted = |right: bool, rng: &mut Rng| 0.7 * rng.f64() + 0.3 * f64::from(!right);
    let of_verdicts = advice(
        invented(
            200,
            1,
            |right, rng| json!({"verdicts": [inverted(right, rng)]}),
        ),
        "",
    );
    assert!(
        of_verdicts.starts_with("Your verifier does harm: clr is worse than majority vote by"),
        "{of_verdicts}"
    );
    let of_a_signal = advice(
        invented(
            200,
            2,
            |right, rng| json!({"signals": {"rm": 9.0 * inverted(right, rng)}}),
        ),
        "",
    );
    assert!(
        of_a_signal.starts_with("Taking a higher rm for better does harm"),
        "{of_a_signal}"
    );
    // A fit turns it round.
    assert!(
        of_a_signal.contains("Use fitted") || of_a_signal.contains("Use unlabelled"),
        "{of_a_signal}"
    );
}

#[test]
fn of_choices_that_are_as_good_it_takes_the_cheapest() {
    let mut rng = Rng::with_seed(3);
    let problem = |id: usize| {
        let is_easy = rng.f64() < 0.8;
        let mut sample = |name: &str| {
            let is_right = is_easy && (name != "weak" || rng.f64() < 0.3);
            json!({"generator": name, "answer": if is_right { 0 } else { rng.u8(1..3) }})
        };
        let samples = ["weak", "weak", "weak", "a", "weak", "weak", "b", "weak"].map(&mut sample);
        json!({"id": id, "gold": 0, "trajectories": samples})
    };
    let problems: Vec<Value> = (0..200).map(problem).collect();
    for (prices, cheapest) in [(" --price a=3", "b"), (" --price b=3", "a")] {
        let advice = advice(problems.clone(), prices);
        assert!(
            advice.contains(&format!("Use the generator {cheapest} alone")),
            "{advice}"
        );
    }
}

#[test]
fn it_names_only_what_a_vote_on_one_problem_can_do() {
    let evidence = |right: bool, rng: &mut Rng| json!({"signals": {"rm": 9.0 * rng.f64() + 2.0 * f64::from(right)}});
    for seed in 0..6 {
        let advice = advice(invented(300, seed, evidence), " --price rm=0");
        assert!(
            advice.starts_with("Use ")
                && !advice.contains("clr by")
                && !advice.contains("weighted by"),
            "{advice}"
        );
    }
}

#[test]
fn on_noise_at_most_one_run_in_twenty_claims_a_gain() {
    // With two samples the majority is no better than any other method, so chance has the most room.
    let claims_a_gain = |&seed: &u64| {
        let noise = |_, rng: &mut Rng| json!({"verdicts": [rng.f64(), rng.f64(), rng.f64()], "signals": {"a": rng.f64()}});
        let mut problems = invented(150, seed, noise);
        problems
            .iter_mut()
            .for_each(|own| own["trajectories"].as_array_mut().unwrap().truncate(2));
        advice(problems, "").contains("Use ")
    };
    assert!((0..60).filter(claims_a_gain).count() <= 3);
}
