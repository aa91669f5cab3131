//! A model or a strategy on new problems: how `clr eval` scores it, when it is refused, and what its audit says.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{
    clr, clr_in,
    honest::{invented, lines},
    signals::{accuracy, mean_of},
};

#[test]
fn eval_scores_a_file_as_vote_applies_it() {
    for (name, flags) in [
        ("model", "--model tests/stored/model-3.json"),
        (
            "model",
            "--model tests/stored/model-2.json --min-confidence 0.9",
        ),
        ("strategy", "--strategy tests/stored/strategy-2.json"),
        (
            "strategy",
            "--strategy tests/stored/strategy-1-counting.json",
        ),
        ("strategy", "--strategy tests/stored/strategy-3.json"),
    ] {
        let outcomes = clr(&format!("vote data/models.jsonl --json {flags}"), "")
            .ends(0, "")
            .lines();
        let report = &clr(
            &format!("eval data/models.jsonl --json --no-frontier {flags}"),
            "",
        )
        .ends(0, "")
        .lines()[0];
        let row = &report["methods"][name];
        let answered = outcomes
            .iter()
            .filter(|own| !own["answer"].is_null())
            .count() as f64
            / 300.0;
        // A model draws six samples at 1 and two at 8, and has the judge on each.
        let cost = if name == "model" {
            30.0
        } else {
            mean_of(&outcomes, "cost")
        };
        let error = 1.0 - accuracy(&outcomes) / answered;
        for (figure, counted) in [
            ("accuracy", accuracy(&outcomes)),
            ("answered", answered),
            ("error", error),
            ("cost", cost),
        ] {
            assert!(
                (row[figure].as_f64().unwrap() - counted).abs() < 1e-9,
                "{flags}: {figure} is {counted}, not {}",
                row[figure]
            );
            let [low, high] =
                [0, 1].map(|end| row[format!("{figure}_interval")][end].as_f64().unwrap());
            assert!(low - 1e-9 <= counted && counted <= high + 1e-9);
        }
    }
    let gated = |points: u8| {
        clr(
            &format!(
                "eval data/models.jsonl --no-frontier --strategy tests/stored/strategy-2.json --require-gain {points}"
            ),
            "",
        )
    };
    assert!(
        gated(1)
            .ends(0, "")
            .out
            .contains("The strategy answers 100.0%")
    );
    gated(30).ends(1, "the strategy's gain over majority");
    clr(
        "eval data/graded.jsonl --model tests/stored/model-3.json",
        "",
    )
    .ends(1, "relies on");
}

/// Invented problems from the model `name`, whose wrong replies are long if `length_tells`.
fn write(folder: &TempDir, file: &str, name: &str, length_tells: bool, scale: f64) {
    let mut problems = invented(
        200,
        1,
        |_, rng: &mut Rng| json!({"generator": name, "tokens": rng.u32(800..1200)}),
    );
    let mut rng = Rng::with_seed(2);
    for problem in &mut problems {
        let is_hard = rng.bool();
        if is_hard && rng.u8(..3) > 0 {
            problem["gold"] = "none".into();
        }
        for sample in problem["trajectories"].as_array_mut().unwrap() {
            let stretch = if is_hard && length_tells { 3.0 } else { 1.0 };
            sample["tokens"] =
                ((sample["tokens"].as_f64().unwrap() * stretch * scale) as u64).into();
        }
    }
    fs::write(folder.path().join(file), lines(problems)).unwrap();
}

#[test]
fn a_confidence_that_rests_on_length_holds_only_for_such_lengths() {
    let folder = tempdir().unwrap();
    for length_tells in [true, false] {
        write(&folder, "train", "gpt-4o", length_tells, 1.0);
        let fitted = clr_in(&folder, "fit @/train --out @/m.json")
            .ends(0, "")
            .out;
        assert_eq!(
            fitted.contains("rests on length, and is higher for shorter replies"),
            length_tells,
            "{fitted}"
        );
        for (scale, fault) in [
            (1.2, ""),
            (0.01, "far shorter"),
            (0.3, "far shorter"),
            (20.0, "far longer"),
        ] {
            write(&folder, "new", "gpt-4o", length_tells, scale);
            let fault = if length_tells { fault } else { "" };
            clr_in(&folder, "vote @/new --model @/m.json").ends((!fault.is_empty()).into(), fault);
        }
    }
}

#[test]
fn one_problem_with_its_reasoning_hidden_gets_no_confidence() {
    let folder = tempdir().unwrap();
    write(&folder, "train", "gpt-4o", true, 1.0);
    clr_in(&folder, "fit @/train --out @/m.json").ends(0, "");
    let hidden = json!({"id": "hidden", "trajectories": [{"answer": 1, "tokens": 9}, {"answer": 1, "tokens": 12}]});
    fs::write(folder.path().join("one"), lines([hidden])).unwrap();
    let last = clr_in(&folder, "vote @/train @/one --model @/m.json --json")
        .ends(0, "1 of 201")
        .lines()
        .pop()
        .unwrap();
    assert!(
        last.get("confidence").is_none() && last["answer"] == "1" && last["unfamiliar"].is_string()
    );
}

#[test]
fn a_model_does_not_vouch_for_a_smaller_one() {
    let folder = tempdir().unwrap();
    write(&folder, "train", "gpt-4o", false, 1.0);
    clr_in(&folder, "fit @/train --out @/m.json").ends(0, "");
    for (name, fault) in [
        ("openai/gpt-4o-2024-08-06", ""),
        ("gpt-4o-mini", "has not seen"),
        ("gpt-4", "has not seen"),
    ] {
        write(&folder, "new", name, false, 1.0);
        clr_in(&folder, "vote @/new --model @/m.json").ends((!fault.is_empty()).into(), fault);
    }
}

#[test]
fn a_models_audit_says_what_decided() {
    let sample = |answer: u8, name: &str, judge: u8| json!({"text": format!("By {name}.\nThe answer is {answer}"), "generator": name, "signals": {"judge": judge, "logprob:mean": -0.5}});
    let input = lines([
        json!({"trajectories": [sample(1, "small", 2), sample(1, "small", 3), sample(2, "large", 9)]}),
    ]);
    for model in ["model-2", "model-2-unlabelled"] {
        let vote = format!("vote - --audit --model tests/stored/{model}.json");
        let text = clr(&vote, &input).ends(0, "").out;
        insta::assert_snapshot!(model, text[text.find("model on").unwrap()..]);
        let audit = &clr(&format!("{vote} --json"), &input).lines()[0];
        let [chosen, other] = [0, 1].map(|place| &audit["clusters"][place]);
        assert_eq!(
            [&other["generators"], &other["signals"]],
            [
                &json!({"small": 2}),
                &json!({"judge": 2.5, "logprob:mean": -0.5})
            ]
        );
        let [p, q] = [chosen, other].map(|own| own["probability"].as_f64().unwrap());
        let lead: f64 = audit["reasons"]
            .as_object()
            .unwrap()
            .values()
            .filter_map(Value::as_f64)
            .sum();
        assert!((p + q - 1.0).abs() < 1e-9 && (lead - (p / q).ln()).abs() < 1e-9 && lead > 0.0);
    }
}
