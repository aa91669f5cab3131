//! `eval`, `fit` and `tune` report no gain from repeats, leaked grades or noise.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{clr, clr_in};

/// Problems of eight samples, each with the fields that `evidence` makes of whether it is right.
pub(crate) fn invented(
    count: usize,
    seed: u64,
    evidence: impl Fn(bool, &mut Rng) -> Value,
) -> Vec<Value> {
    let mut rng = Rng::with_seed(seed);
    let problem = |id: usize| {
        let ease = rng.f64();
        let sample = |_| {
            let wrong_by = if rng.f64() < ease { 0 } else { rng.usize(1..4) };
            let mut sample = evidence(wrong_by == 0, &mut rng);
            sample["answer"] = (id + wrong_by).into();
            sample
        };
        json!({"id": id, "gold": id, "trajectories": (0..8).map(sample).collect::<Value>()})
    };
    (0..count).map(problem).collect()
}

pub(crate) fn noise(_: bool, rng: &mut Rng) -> Value {
    json!({"signals": {"a": rng.f64(), "b": rng.f64(), "c": rng.f64()}})
}

pub(crate) fn lines(problems: impl IntoIterator<Item = Value>) -> String {
    problems
        .into_iter()
        .map(|problem| format!("{problem}\n"))
        .collect()
}

pub(crate) fn evaluate(input: &str, flags: &str) -> (Value, String) {
    let run = clr(&format!("eval - --json --no-frontier{flags}"), input).ends(0, "");
    (run.lines().remove(0), run.err)
}

fn gain(report: &Value, method: &str) -> f64 {
    let [own, majority] =
        [method, "majority"].map(|name| report["methods"][name]["accuracy"].as_f64().unwrap());
    own - majority
}

#[test]
fn copies_change_nothing_whatever_their_ids() {
    let problems = invented(41, 1, noise);
    let (once, _) = evaluate(&lines(problems.clone()), "");
    for renames in [false, true] {
        let copy = |(place, mut problem): (usize, Value)| {
            if renames {
                problem["id"] = place.into();
            }
            problem
        };
        let (repeated, said) = evaluate(
            &lines(
                problems
                    .iter()
                    .cloned()
                    .cycle()
                    .take(410)
                    .enumerate()
                    .map(copy),
            ),
            "",
        );
        assert!(said.contains("369 problems are exact copies"), "{said}");
        assert_eq!(repeated, once);
    }
}

#[test]
fn runs_of_one_question_count_once_and_teach_nothing_about_each_other() {
    // Each run has the same answers and signals as the others, but for one value.
    let problems = invented(41, 2, noise);
    let run = |(place, mut problem): (usize, Value)| {
        problem["problem"] = format!("Question {}?", problem["id"]).into();
        problem["id"] = place.into();
        problem["trajectories"][0]["signals"]["a"] = (place as f64 / 410.0).into();
        problem
    };
    let input = lines(
        problems
            .iter()
            .cloned()
            .cycle()
            .take(410)
            .enumerate()
            .map(run),
    );
    let (report, _) = evaluate(&input, "");
    assert_eq!([&report["problems"], &report["questions"]], [410, 41]);
    assert!(gain(&report, "fitted") < 0.03 && !report["advice"].to_string().contains("Use "));
    clr("fit - --max-error 0.05 --out /dev/null", &input)
        .ends(1, "these 41 problems cannot support");
}

#[test]
fn a_copy_of_a_file_of_samples_is_refused() {
    let folder = tempdir().unwrap();
    for name in ["a.csv", "b.csv"] {
        fs::write(
            folder.path().join(name),
            format!("id,answer,gold\n{}", "q,1,1\nq,2,1\n".repeat(10)),
        )
        .unwrap();
    }
    clr_in(&folder, "eval @").ends(1, "is an exact copy of");
}

#[test]
fn a_signal_that_is_the_grade_is_learned_from_only_by_name() {
    type Form = fn(bool) -> Value;
    let forms: [(&str, Form); 4] = [
        ("reward", |right| json!({"signals": {"reward": right}})),
        (
            "reward",
            |right| json!({"signals": {"reward": if right { 1 } else { -1 }}}),
        ),
        ("loss", |right| json!({"signals": {"loss": !right}})),
        (
            "verdicts",
            |right| json!({"verdicts": [if right { 1.0 } else { 0.1 }]}),
        ),
    ];
    for (name, form) in forms {
        let input = lines(invented(100, 3, |right, _| form(right)));
        let (report, said) = evaluate(&input, "");
        assert!(said.contains("equal the grades") && report["leaked"] == json!([name]));
        assert!(gain(&report, "fitted") < 0.03 && !report["advice"].to_string().contains("beats"));
        assert!(
            !clr("fit - --out /dev/stdout", &input)
                .ends(0, "left out")
                .out
                .contains(name)
        );
        let (named, _) = evaluate(&input, &format!(" --signal {name}"));
        assert!(gain(&named, "fitted") > 0.15);
    }
    let strong = |right: bool, rng: &mut Rng| json!({"verdicts": [0.4 * f64::from(right) + 0.6 * rng.f64()]});
    assert_eq!(
        evaluate(&lines(invented(100, 3, strong)), "").0["leaked"],
        json!([])
    );
}

#[test]
fn a_shaped_reward_is_the_grade_too() {
    type Shape = fn(f64, &mut Rng) -> f64;
    let shapes: [Shape; 4] = [
        |grade, rng| grade - 0.0009 * f64::from(rng.u16(100..1000)),
        |grade, rng| grade + 0.2 * f64::from(rng.u8(..4)),
        |grade, rng| 10.0 * rng.f64() - 11.0 * grade,
        // Another grader, which slips now and then.
        |grade, rng| (grade - f64::from(rng.u8(..100) == 0)).abs() + 0.1 * rng.f64(),
    ];
    for (shape, has_offsets) in shapes
        .into_iter()
        .map(|own| (own, false))
        .chain([(shapes[0], true)])
    {
        let mut problems = invented(
            120,
            4,
            |right, rng| json!({"signals": {"r": shape(right.into(), rng)}}),
        );
        // An advantage is a reward less something that is the same for a whole problem.
        for (place, problem) in problems.iter_mut().enumerate().filter(|_| has_offsets) {
            for sample in problem["trajectories"].as_array_mut().unwrap() {
                sample["signals"]["r"] =
                    (sample["signals"]["r"].as_f64().unwrap() - (place % 7) as f64).into();
            }
        }
        let (report, _) = evaluate(&lines(problems), "");
        assert_eq!(report["leaked"], json!(["r"]));
        assert!(
            !report["advice"].to_string().contains("beats"),
            "{}",
            report["advice"]
        );
    }
}

#[test]
fn on_noise_the_written_strategy_is_as_good_as_the_majority() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("new"), lines(invented(1500, 99, noise))).unwrap();
    let right = |flags: &str| {
        let outcomes = clr_in(&folder, &format!("vote @/new --json{flags}"))
            .ends(0, "")
            .lines();
        outcomes
            .iter()
            .filter(|own| own["answer"] == own["id"])
            .count() as f64
            / 1500.0
    };
    let mut accuracy = 0.0;
    for seed in 0..10 {
        fs::write(folder.path().join("in"), lines(invented(60, seed, noise))).unwrap();
        clr_in(
            &folder,
            "tune @/in --cost 8 --price a=0 --price b=0 --price c=0 --out @/s.json",
        )
        .ends(0, "");
        accuracy += right(" --strategy @/s.json") / 10.0;
    }
    assert!(accuracy > right("") - 0.005, "{accuracy}");
}

#[test]
fn on_few_problems_with_noise_a_fit_stays_near_the_majority() {
    let reports: Vec<Value> = (0..20)
        .map(|seed| evaluate(&lines(invented(40, seed, noise)), "").0)
        .collect();
    for method in ["fitted", "unlabelled"] {
        let mean = reports
            .iter()
            .map(|report| gain(report, method))
            .sum::<f64>()
            / 20.0;
        assert!(mean > -0.015, "{method}: {mean}");
    }
}

#[test]
fn noise_does_not_pass_the_promotion_gate() {
    let passes = |&seed: &u64| {
        let tune = "tune - --cost 8 --price a=0 --price b=0 --price c=0 --json --out /dev/null";
        clr(tune, lines(invented(40, seed, noise)))
            .ends(0, "")
            .lines()[0]["gate"]
            == "pass"
    };
    assert_eq!((0..10).filter(passes).count(), 0);
}
