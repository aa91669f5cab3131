//! What decided a vote travels with its file, so that it gives the same result with no flags. All
//! data is invented.

use std::fs;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{clr, clr_in};

fn write(folder: &TempDir, problems: impl Iterator<Item = Value>) {
    let lines: String = problems.map(|problem| format!("{problem}\n")).collect();
    fs::write(folder.path().join("graded"), lines).unwrap();
}

#[test]
fn a_problem_is_voted_on_under_its_own_rules_unless_flags_say_otherwise() {
    let problem = |rules: Value| {
        let mut problem = json!({"trajectories": [
            {"answer": "0.5", "verdicts": [0.6], "signals": {"judge": 2}},
            {"answer": "1/2", "verdicts": [0.6], "signals": {"judge": 2}},
            {"answer": "7", "verdicts": [0.9], "signals": {"judge": 1}},
        ]});
        problem
            .as_object_mut()
            .unwrap()
            .extend(rules.as_object().unwrap().clone());
        problem.to_string()
    };
    for (rules, flags, answer, votes) in [
        (json!({}), "", "7", 1),
        (json!({"clr_m": 1}), "", "0.5", 2),
        (json!({"clr_m": 1}), " --m 5", "7", 1),
        (json!({"clr_m": 1, "clr_exact": true}), "", "7", 1),
        (json!({"clr_binary": true}), "", "0.5", 2),
        (json!({"clr_signal": ["judge:0..2"]}), "", "0.5", 2),
        (
            json!({"clr_signal": ["judge:0..2"]}),
            " --signal Verdicts",
            "7",
            1,
        ),
    ] {
        let voted = clr(&format!("vote - --json{flags}"), problem(rules.clone())).ends(0, "");
        let found = [voted.field("answer"), voted.field("votes")];
        assert_eq!(found, [json!([answer]), json!([votes])], "{rules}{flags}");
    }
    clr("vote -", problem(json!({"clr_answer": "poem"}))).ends(1, "no kind of answer");
}

#[test]
fn a_model_and_a_strategy_compare_answers_as_when_they_were_made() {
    let folder = tempdir().unwrap();
    let problem = |place: usize| {
        let sample = |nth: usize| {
            let is_right = !(place + nth).is_multiple_of(4);
            let team = if is_right { "billing" } else { "technical" };
            json!({"answer": json!({"id": nth, "team": team}).to_string(), "correct": is_right})
        };
        json!({"id": place, "trajectories": Vec::from_iter((0..8).map(sample))})
    };
    write(&folder, (0..40).map(problem));
    for (make, flag) in [("fit", "--model"), ("tune --cost 5", "--strategy")] {
        clr_in(
            &folder,
            &format!("{make} @/graded --ignore-field id --force --out @/made"),
        )
        .ends(0, "");
        let vote = |flags| {
            clr_in(
                &folder,
                &format!("vote @/graded --json {flag} @/made{flags}"),
            )
            .ends(0, "")
        };
        let plain = vote("");
        assert_eq!(plain.out, vote(" --ignore-field id").out);
        let is_right = |line: &Value| line["answer"].as_str().unwrap().contains("billing");
        assert!(plain.lines().iter().all(is_right), "{make}");
    }
}

#[test]
fn a_strategy_weighs_verdicts_as_when_it_was_tuned() {
    let folder = tempdir().unwrap();
    let tune = "tune data/graded.jsonl --binary --m 1 --cost 16 --out @/s.json";
    clr_in(&folder, tune).ends(0, "");
    let audit = clr_in(
        &folder,
        "vote data/graded.jsonl --strategy @/s.json --audit",
    )
    .ends(0, "")
    .out;
    assert!(audit.contains("\nm: 1\n") && !audit.contains("\nm: 5\n"));
    assert!(audit.contains("binary") && !audit.contains("soft"));
}

#[test]
fn a_replayed_audit_holds_only_the_samples_that_were_used() {
    let problem = r#"{"trajectories": [{"answer": "1", "generator": "small"}]}"#;
    let replay = "vote - --json --audit --strategy tests/stored/strategy-1.json";
    let line = &clr(replay, problem).ends(0, "").lines()[0];
    assert_eq!(line["stopped_by"], "exhausted");
    let count = |name: &str| line[name].as_array().unwrap().len();
    assert_eq!(count("trajectories"), count("used"));
    assert!(line["left_out"] == 0 && !line.to_string().contains("failed"));
}

#[cfg(unix)]
#[test]
fn a_file_on_standard_output_has_no_prose_in_it() {
    for make in ["fit", "tune --cost 3"] {
        let run = clr(
            &format!("{make} tests/stored/graded-1.jsonl --out /dev/stdout"),
            "",
        )
        .ends(0, "");
        assert!(
            run.lines().len() == 1 && run.err.lines().count() > 1,
            "{make}"
        );
    }
}
