//! `clr tune --unlabelled` and `clr fit --unlabelled`, which have only agreement to go by.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{
    clr, clr_in,
    honest::lines,
    signals::{accuracy, changed, mean_of, problems},
};

#[test]
fn a_strategy_is_tuned_with_no_grade_and_claims_no_accuracy() {
    let folder = tempdir().unwrap();
    let without_gold = problems().into_iter().map(|mut own| {
        own["gold"].take();
        own
    });
    fs::write(folder.path().join("bare"), lines(without_gold)).unwrap();
    changed(&folder, "misgraded", |_, index, sample| {
        sample["correct"] = (index == 3).into()
    });
    let tune = |name: &str, flags: &str| {
        let tune =
            format!("tune @/{name} --unlabelled --price judge=0.25 --out @/{name}.json {flags}");
        clr_in(&folder, &tune).ends(0, "").out
    };
    let [printed, report] = [
        tune("misgraded", "--cost 6"),
        tune("bare", "--cost 6 --json"),
    ];
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("bare.json"), read("misgraded.json"));
    let replay = "vote data/models.jsonl --strategy @/bare.json";
    let replayed = clr_in(&folder, &format!("{replay} --json --audit")).ends(0, "");
    for text in [
        &printed,
        &report,
        &replayed.out,
        &clr_in(&folder, replay).out,
    ] {
        assert!(
            !text.contains("accura") && !text.contains("confiden"),
            "{text}"
        );
    }
    insta::assert_snapshot!(printed);
    clr_in(&folder, &format!("{replay} --min-confidence 0.5")).ends(1, "no confidence");

    // The full vote costs 24, and a majority of all eight is right 73% of the time.
    let replayed = replayed.lines();
    assert!(accuracy(&replayed) > 0.78 && mean_of(&replayed, "cost") < 6.6);
    clr_in(&folder, "fit @/bare --unlabelled --out @/full.json").ends(0, "");
    let full = clr_in(&folder, "vote @/bare --model @/full.json --json").lines();
    let agreed = replayed
        .iter()
        .zip(&full)
        .filter(|(own, full)| own["answer"] == full["answer"]);
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!((agreed.count() as f64 / 300.0 - report["agreement"].as_f64().unwrap()).abs() < 0.04);

    let aimed: Value = serde_json::from_str(&tune("bare", "--agreement 80% --json")).unwrap();
    assert!(
        aimed["agreement"].as_f64() >= Some(0.8)
            && aimed["cost"].as_f64() < report["cost"].as_f64()
    );
    clr_in(
        &folder,
        "tune @/bare --unlabelled --accuracy 0.8 --out @/s.json",
    )
    .ends(2, "cannot be used with");
}

#[test]
fn a_simple_approach_gives_no_confidence_either() {
    let folder = tempdir().unwrap();
    assert!(
        clr_in(
            &folder,
            "tune data/graded.jsonl --unlabelled --cost 1 --out @/s.json"
        )
        .ends(0, "")
        .out
        .starts_with("Draw 1 sample.")
    );
    let replayed = clr_in(
        &folder,
        "vote data/graded.jsonl --strategy @/s.json --json --audit",
    )
    .ends(0, "");
    assert!(!replayed.out.contains("confiden"));
}

#[test]
fn a_live_run_follows_what_was_tuned_on_its_log() {
    let (folder, mock) = (tempdir().unwrap(), crate::tune::models());
    fs::write(
        folder.path().join("q"),
        lines((0..60).map(|id| json!({"problem": id.to_string()}))),
    )
    .unwrap();
    let solve = format!(
        "solve @/q --generator small={0} --generator large={0} --scorer judge={0} --verify none --json",
        mock.url
    );
    clr_in(&folder, &format!("{solve} --k 3 --out @/log")).ends(0, "60 solved");
    let logged = mock.requests().len();
    clr_in(&folder, "tune @/log --unlabelled --cost 3 --out @/s.json").ends(0, "");

    let solve = format!("{solve} --strategy @/s.json --out @/out");
    clr_in(&folder, &format!("{solve} --min-confidence 0.5")).ends(1, "no confidence");
    assert_eq!(mock.requests().len(), logged);
    let solved = clr_in(&folder, &solve).ends(0, "60 solved");
    assert!(mock.requests().len() - logged < logged / 2);
    assert!(
        solved
            .lines()
            .iter()
            .all(|own| own["answer"].is_string() && own.get("confidence").is_none())
    );
}

fn word(number: u32) -> String {
    (0..6)
        .map(|place| char::from(b'a' + (number >> (4 * place)) as u8 % 16))
        .collect()
}

/// Eight replies to each problem, whose reasons all differ. The label 0 is right.
fn traffic(seed: u64) -> Vec<Vec<Value>> {
    let mut rng = Rng::with_seed(seed);
    let replies = |_| {
        let ease = if rng.u8(..3) == 0 { 0.55 } else { 0.97 };
        let reply = |_| {
            let label = if rng.f64() < ease { 0 } else { rng.u8(1..4) };
            let words: Vec<String> = (0..20).map(|_| word(rng.u32(..))).collect();
            json!({"answer": {"label": label, "reason": words.join(" ")}, "correct": label == 0})
        };
        (0..8).map(reply).collect()
    };
    (0..400).map(replies).collect()
}

#[test]
fn a_log_that_stopped_early_teaches_when_to_go_on() {
    let folder = tempdir().unwrap();
    let logged = traffic(1).into_iter().map(|mut replies| {
        if replies[0]["answer"]["label"] == replies[1]["answer"]["label"] {
            replies.truncate(2);
        }
        replies
    });
    for (name, problems) in [("log", logged.collect()), ("new", traffic(2))] {
        let line = |(id, replies): (usize, Vec<Value>)| json!({"id": id, "trajectories": replies});
        fs::write(
            folder.path().join(name),
            lines(problems.into_iter().enumerate().map(line)),
        )
        .unwrap();
    }
    let tuned = &clr_in(
        &folder,
        "tune @/log --unlabelled --cost 3 --json --out @/s.json",
    )
    .ends(0, "")
    .lines()[0];
    let report = &clr_in(
        &folder,
        "eval @/new --strategy @/s.json --json --no-frontier",
    )
    .ends(0, "")
    .lines()[0];
    let [own, one] = [
        &report["methods"]["strategy"]["accuracy"],
        &report["pass_at_1"],
    ]
    .map(|own| own.as_f64().unwrap());
    let [live, reported] =
        [&report["methods"]["strategy"], tuned].map(|own| own["cost"].as_f64().unwrap());
    assert!(
        own > one + 0.04 && (live - reported).abs() < 0.3,
        "{own} at {live}, against {one}: {tuned}"
    );
    assert!(tuned["agreement"].as_f64() > Some(0.9), "{tuned}");
}

#[test]
fn with_no_evidence_of_a_direction_a_fit_is_refused() {
    let runs = |answer: fn(bool, &mut Rng) -> String, evidence: fn(f64) -> Value| {
        let mut rng = Rng::with_seed(3);
        let mut run = || {
            let is_right = rng.bool();
            let mut run = evidence(0.7 * rng.f64() + 0.3 * f64::from(is_right));
            (run["answer"], run["correct"]) = (answer(is_right, &mut rng).into(), is_right.into());
            run
        };
        lines(
            (0..100)
                .map(|id| json!({"id": id, "trajectories": [run(), run(), run(), run(), run()]})),
        )
    };
    let fit = |input: String| clr("fit - --unlabelled --out /dev/null", input);
    let seconds = |merit: f64| json!({"signals": {"seconds": 900.0 - 800.0 * merit}});
    let unrelated = |_, rng: &mut Rng| rng.u32(..).to_string();
    fit(runs(unrelated, seconds)).ends(1, "whether higher or lower is better in `seconds`");
    // A verdict is higher for better by its nature.
    let by_verdicts = fit(runs(unrelated, |merit| json!({"verdicts": [merit]}))).ends(0, "");
    assert!(by_verdicts.out.contains("verdicts: higher is better"));
    // No two are equal, but right ones have words in common.
    let overlapping = |is_right: bool, rng: &mut Rng| {
        let word = |place: u32| {
            word(if is_right && place > 1 {
                place
            } else {
                rng.u32(..)
            })
        };
        (0..12).map(word).collect::<Vec<_>>().join(" ")
    };
    let by_overlap = fit(runs(overlapping, seconds)).ends(0, "");
    assert!(
        by_overlap.out.contains("seconds: lower is better"),
        "{}",
        by_overlap.out
    );
}
