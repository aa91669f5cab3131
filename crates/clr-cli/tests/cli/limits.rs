//! A model or a strategy on input that is unlike what it was fitted on.

use std::fs;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{clr, clr_in, signals::changed};

fn scale_judge(sample: &mut Value, factor: f64) {
    sample["signals"]["judge"] = (factor * sample["signals"]["judge"].as_f64().unwrap()).into();
}

#[test]
fn a_run_of_other_input_stops_and_names_the_cause() {
    let folder = tempdir().unwrap();
    clr_in(
        &folder,
        "fit data/models.jsonl --max-error 0.05 --out @/m.json",
    )
    .ends(0, "");
    type Change = fn(usize, &mut Value);
    let changes: [(&str, Change); 5] = [
        ("`judge`", |_, sample| scale_judge(sample, 10.0)),
        ("`judge`", |_, sample| scale_judge(sample, 0.1)),
        ("`judge`", |place, sample| {
            if place > 0 {
                sample["signals"]["judge"] = Value::Null;
            }
        }),
        ("large", |_, sample| {
            if sample["generator"] == "large" {
                sample["generator"] = "big".into();
            }
        }),
        ("`large`", |_, sample| sample["generator"] = "small".into()),
    ];
    for (named, change) in changes {
        changed(&folder, "other", |place, _, sample| change(place, sample));
        for learned in [
            "--model @/m.json",
            "--strategy tests/stored/strategy-1.json",
        ] {
            assert_eq!(
                clr_in(&folder, &format!("vote @/other {learned}"))
                    .ends(1, named)
                    .out,
                ""
            );
        }
    }
}

#[test]
fn one_odd_problem_gets_no_confidence_and_no_answer_where_one_is_required() {
    let folder = tempdir().unwrap();
    changed(&folder, "odd", |place, _, sample| {
        scale_judge(sample, if place == 7 { 10.0 } else { 1.0 })
    });
    for (model, decided_by) in [
        ("model-2", json!("majority")),
        ("model-2-abstaining", json!(null)),
    ] {
        let vote = format!("vote @/odd --json --model tests/stored/{model}.json");
        let lines = clr_in(&folder, &vote)
            .ends(0, "no confidence on 1 of 300")
            .lines();
        assert_eq!(
            [&lines[7]["confidence"], &lines[7]["decided_by"]],
            [&json!(null), &decided_by]
        );
        assert!(
            lines[7]["unfamiliar"].to_string().contains("`judge`")
                && lines[8]["confidence"].is_f64()
        );
    }
}

#[test]
fn a_greatest_error_holds_with_fewer_samples() {
    let folder = tempdir().unwrap();
    clr_in(
        &folder,
        "fit data/models.jsonl --signal judge --max-error 0.1 --out @/m.json",
    )
    .ends(0, "");
    changed(&folder, "few", |_, index, sample| {
        if index > 0 {
            sample["answer"] = Value::Null;
        }
    });
    let outcomes = clr_in(&folder, "vote @/few --model @/m.json --json")
        .ends(0, "")
        .lines();
    let answered: Vec<_> = outcomes
        .iter()
        .zip(crate::signals::problems())
        .filter(|(outcome, _)| outcome["answer"].is_string())
        .collect();
    let wrong = answered
        .iter()
        .filter(|(outcome, problem)| outcome["answer"] != problem["gold"])
        .count();
    assert!(
        !answered.is_empty() && 10 * wrong <= answered.len(),
        "{wrong} of {}",
        answered.len()
    );
}

#[test]
fn an_edited_model_is_refused() {
    let folder = tempdir().unwrap();
    clr_in(&folder, "fit data/models.jsonl --out @/m.json").ends(0, "");
    let path = folder.path().join("m.json");
    let mut model: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    fs::write(&path, format!("{model:#}")).unwrap();
    clr_in(&folder, "vote data/models.jsonl --model @/m.json").ends(0, "");
    model["rule"]["labelled"]["choice"][0] = 9.into();
    fs::write(&path, model.to_string()).unwrap();
    clr_in(&folder, "vote data/models.jsonl --model @/m.json").ends(1, "does not match its hash");
}

#[test]
fn a_plain_vote_names_its_ties_and_the_signals_that_it_did_not_use() {
    let input = r#"{"trajectories": [{"answer": 1, "signals": {"judge": 2}}, {"answer": 2, "signals": {"judge": 9}}]}"#;
    let run = clr("vote -", input).ends(0, "the signals `judge` were not used");
    assert!(
        run.out.contains(" tie ") && !run.out.contains("majority"),
        "{}",
        run.out
    );
    assert!(
        !clr("vote - --signal judge:1..10", input)
            .err
            .contains("not used")
    );
}
