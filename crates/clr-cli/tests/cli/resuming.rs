//! `clr solve` run again: nothing is lost, and nothing is paid for twice.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{clr_in, mock::*, solve::solve};

fn first_line(folder: &TempDir) -> Value {
    let text = fs::read_to_string(folder.path().join("out.jsonl")).unwrap();
    text.lines().next().unwrap().parse().unwrap()
}

#[test]
fn a_solved_file_can_be_solved_again_but_not_over_itself() {
    let (mock, folder) = (Mock::start(sound_minority), tempdir().unwrap());
    solve(&mock, &folder, "--k 2").ends(0, "2 solved");
    let (before, paid) = (first_line(&folder), mock.requests().len());
    let again = format!(
        "solve @/out.jsonl --base-url {} --model toy --m 1 --k 2 --out",
        mock.url
    );
    clr_in(&folder, &format!("{again} @/out.jsonl")).ends(1, "also an input");
    assert_eq!((first_line(&folder), mock.requests().len()), (before, paid));
    clr_in(&folder, &format!("{again} @/next")).ends(0, "2 solved");
    let voted = clr_in(&folder, "vote @/next --json").ends(0, "");
    assert_eq!(voted.field("answer"), json!(["42", "42"]));
}

#[test]
fn edits_by_hand_stay_and_new_options_read_the_answers_again() {
    let (mock, folder) = (Mock::start(sound_minority), tempdir().unwrap());
    solve(&mock, &folder, "--k 3").ends(0, "");
    let mut line = first_line(&folder);
    let samples = &mut line["trajectories"];
    (samples[0]["answer"], samples[0]["cost"]) = (json!("5"), json!(0.25));
    samples[1]["verdicts"] = json!([0.75]);
    samples[2]["text"] = "Reworded.".into();
    samples
        .as_array_mut()
        .unwrap()
        .push(json!({"answer": "added"}));
    fs::write(folder.path().join("out.jsonl"), line.to_string()).unwrap();
    solve(&mock, &folder, "--k 3").ends(0, "2 solved");
    assert_eq!(first_line(&folder), line);

    for (flags, answer) in [(r"--k 3 --pattern (Private)", "Private"), ("--k 3", "42")] {
        solve(&mock, &folder, flags);
        let first = &first_line(&folder)["trajectories"][0];
        assert_eq!(
            [&first["answer"], &first["cost"]],
            [&json!(answer), &json!(0.25)]
        );
    }
}

#[test]
fn an_edited_score_stays_until_its_own_scorer_changes() {
    let (mock, folder) = (Mock::start(sound_minority), tempdir().unwrap());
    let [one, two] =
        [1, 2].map(|score| Mock::start(move |_| http("200 OK", json!({"score": score}))));
    let run = |a: &Mock, b: &Mock| {
        let flags = format!("--k 1 --scorer a={} --scorer b={}", a.url, b.url);
        solve(&mock, &folder, &flags).ends(0, "");
        first_line(&folder)
    };
    let mut line = run(&one, &one);
    let sample = &mut line["trajectories"][0];
    (sample["signals"], sample["generator"]) = (json!({"a": 7, "b": 8}), json!("mine"));
    fs::write(folder.path().join("out.jsonl"), line.to_string()).unwrap();
    assert_eq!(run(&one, &one), line);
    let signals = &run(&one, &two)["trajectories"][0]["signals"];
    assert_eq!(*signals, json!({"a": 7, "b": 2.0}));
}

#[test]
fn an_edited_score_stays_in_an_older_output_that_names_no_scorer() {
    let (mock, folder) = (Mock::start(sound_minority), tempdir().unwrap());
    let [one, two] =
        [1, 2].map(|score| Mock::start(move |_| http("200 OK", json!({"score": score}))));
    let run = |a: &Mock, b: &Mock| {
        let flags = format!("--k 1 --scorer a={} --scorer b={}", a.url, b.url);
        solve(&mock, &folder, &flags).ends(0, "");
        first_line(&folder)
    };
    let mut line = run(&one, &one);
    for field in ["scored_by.a", "scored_by.b"] {
        line.as_object_mut().unwrap().remove(field).unwrap();
    }
    line["trajectories"][0]["signals"] = json!({"a": 7, "b": 8});
    fs::write(folder.path().join("out.jsonl"), line.to_string()).unwrap();
    let signals = &run(&one, &two)["trajectories"][0]["signals"];
    assert_eq!(*signals, json!({"a": 7, "b": 2.0}));
}

#[test]
fn a_score_that_failed_is_filled_in_by_the_next_run() {
    let (mock, folder) = (Mock::start(sound_minority), tempdir().unwrap());
    let is_up = Arc::new(AtomicBool::new(false));
    let switch = is_up.clone();
    let scorer = Mock::start(move |_| match switch.load(Relaxed) {
        true => http("200 OK", json!({"score": 3})),
        false => http("503 Service Unavailable", json!({})),
    });
    let flags = format!("--k 1 --retries 0 --scorer rm={}", scorer.url);
    solve(&mock, &folder, &flags).ends(1, "");
    is_up.store(true, Relaxed);
    solve(&mock, &folder, &flags).ends(0, "");
    assert_eq!(first_line(&folder)["trajectories"][0]["signals"]["rm"], 3.0);
}

#[test]
fn a_sample_added_by_hand_pushes_out_no_paid_one() {
    let (mock, folder) = (Mock::start(sound_minority), tempdir().unwrap());
    solve(&mock, &folder, "--k 3").ends(0, "");
    let whole = first_line(&folder);
    let paid = whole["trajectories"].as_array().unwrap();
    let added = json!({"answer": "added"});
    // It stands where a sample that the line does not have yet belongs.
    for place in 0..paid.len() {
        let mut line = whole.clone();
        line["trajectories"][place] = added.clone();
        fs::write(folder.path().join("out.jsonl"), line.to_string()).unwrap();
        solve(&mock, &folder, "--k 3").ends(0, "2 solved");
        let expected = Value::from_iter(paid.iter().chain([&added]).cloned());
        assert_eq!(first_line(&folder)["trajectories"], expected);
    }
}

#[cfg(unix)]
#[test]
fn every_name_of_an_output_has_one_journal() {
    let (mock, folder) = (Mock::start(sound_minority), tempdir().unwrap());
    let at = |name: &str| folder.path().join(name);
    std::os::unix::fs::symlink("out.jsonl", at("link")).unwrap();
    let by_link = format!(
        "solve data/questions.jsonl --base-url {} --model toy --m 1 --k 2 --out @/link",
        mock.url
    );
    solve(&mock, &folder, "--k 2").ends(0, "");
    let paid = mock.requests().len();
    let journal = fs::File::open(at("out.jsonl.journal")).unwrap();
    journal.lock().unwrap();
    clr_in(&folder, &by_link).ends(1, "another run");
    journal.unlock().unwrap();
    // A release kept it beside the link.
    fs::rename(at("out.jsonl.journal"), at("link.journal")).unwrap();
    clr_in(&folder, &by_link).ends(0, "2 solved");
    assert_eq!(mock.requests().len(), paid);
}

#[test]
fn only_a_header_with_a_credential_is_blanked() {
    let [model, key] = ["Invented2.5-72B-Instruct", "invented0123456789key"];
    let mock = Mock::start(move |_| says(&format!(r"I am {model}, and saw {key}. \boxed{{5}}")));
    let folder = tempdir().unwrap();
    let flags = format!(
        "--k 2 --verify none --verifier-model {model} --header X-Model:{model} --header X-Api-Token:{key}"
    );
    for _ in 0..2 {
        solve(&mock, &folder, &flags).ends(0, "0 saved");
        let line = first_line(&folder).to_string();
        assert!(line.contains(model) && !line.contains(key), "{line}");
    }
    assert_eq!(mock.requests().len(), 4);
}

#[test]
fn a_question_with_side_effects_is_sent_once_even_if_it_fails() {
    for status in [0, 1] {
        let mock = Mock::start(move |_| {
            if status == 0 {
                says("Done.")
            } else {
                http("500 Oops", "{}")
            }
        });
        let folder = tempdir().unwrap();
        fs::write(
            folder.path().join("in"),
            json!({"problem": "Pay.", "tools": [{"type": "mcp"}]}).to_string(),
        )
        .unwrap();
        let command = format!(
            "solve @/in --out @/out --generator a --generator b --base-url {}",
            mock.url
        );
        clr_in(&folder, &command).ends(status, "");
        assert_eq!(mock.requests().len(), 1);
    }
}

/// The first sample dissents.
fn one_dissent(request: &Request) -> String {
    says(if request.body["seed"] == 0 {
        r"\boxed{1}"
    } else {
        r"\boxed{5}"
    })
}

#[test]
fn solve_and_eval_draw_by_one_rule_and_a_released_journal_by_its_own() {
    let mock = Mock::start(one_dissent);
    let full = tempdir().unwrap();
    solve(&mock, &full, "--k 16 --verify none").ends(0, "");
    for (stop_at, samples) in [(0.8, 4), (0.95, 8)] {
        let run = solve(
            &mock,
            &tempdir().unwrap(),
            &format!("--k 16 --verify none --stop-at {stop_at}"),
        );
        assert_eq!(run.field("answered"), json!([samples, samples]));
        let study = clr_in(
            &full,
            &format!("eval @/out.jsonl --json --stop-at {stop_at}"),
        );
        assert_eq!(
            study.lines()[0]["methods"]["clr-adaptive"]["samples"],
            f64::from(samples)
        );
    }

    let (mock, folder) = (Mock::start(one_dissent), tempdir().unwrap());
    fs::write(
        folder.path().join("out.jsonl.journal"),
        include_str!("../stored/adaptive-2.jsonl.journal"),
    )
    .unwrap();
    let run = solve(&mock, &folder, "--k 16 --verify none --adaptive").ends(0, "2 solved");
    assert_eq!(
        (run.field("answered"), mock.requests().len()),
        (json!([7, 7]), 0)
    );
}
