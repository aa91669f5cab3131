//! `clr solve` on conversations, with signals, and within a deadline.

use std::fs;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{Run, clr_in, mock::*, solve::solve};

fn solve_rows(mock: &Mock, folder: &TempDir, rows: &str, flags: &str) -> Run {
    fs::write(folder.path().join("q"), rows).unwrap();
    clr_in(
        folder,
        &format!(
            "solve @/q --base-url {} --model toy --m 1 --json --out @/out {flags}",
            mock.url
        ),
    )
}

fn written(folder: &TempDir) -> Value {
    serde_json::from_str(
        fs::read_to_string(folder.path().join("out"))
            .unwrap()
            .lines()
            .next()
            .unwrap(),
    )
    .unwrap()
}

#[test]
fn a_conversation_goes_through_as_it_is() {
    let user =
        json!({"role": "user", "content": [{"type": "text", "text": "Weather?"}], "name": "x"});
    let tools = json!([{"type": "function", "function": {"name": "w", "parameters": {"properties": {"z": {}, "a": {}}}}}]);
    let expected = json!({"model": "toy", "messages": [{"role": "system", "content": "Be brief."}, user], "seed": 0, "tools": tools, "temperature": 0.3, "vendor": [1]});
    for row in [
        json!({"messages": expected["messages"], "tools": tools, "temperature": 0.3, "extra_body": {"vendor": [1]}, "gold": "g", "solution": "secret"}),
        json!({"prompt": [user], "system": "Be brief.", "tools": tools.to_string(), "temperature": 0.3, "extra_body": {"vendor": [1]}, "reward_model": {"ground_truth": "g"}}),
        json!({"custom_id": "c", "body": {"model": "other", "stream": true, "messages": expected["messages"], "tools": tools, "temperature": 0.3, "vendor": [1]}, "answer": "g"}),
    ] {
        let mock = Mock::start(|_| {
            completion(
                json!({"tool_calls": [{"id": "1", "function": {"name": "w", "arguments": "{}"}}]}),
                "tool_calls",
            )
        });
        let folder = tempdir().unwrap();
        let run = solve_rows(&mock, &folder, &row.to_string(), "--k 1 --temperature 1")
            .ends(0, "1 solved");
        assert_eq!(
            mock.requests()[0].body.to_string().len(),
            expected.to_string().len()
        );
        assert!(
            mock.requests()[0].body == expected
                && mock.requests()[0]
                    .body
                    .to_string()
                    .contains(r#"{"z":{},"a":{}}"#)
        );
        assert_eq!(
            (run.field("votes"), &written(&folder)["gold"]),
            (json!([1]), &json!("g"))
        );
    }
}

#[test]
fn claims_are_drawn_only_for_verified_samples_and_checked_without_the_working() {
    let mock = Mock::start(|request| match request.prompt() {
        _ if request.is_verification() => says("Claim 1: VALID"),
        drawing if drawing.contains("Reply:") => says("Claims:\n1. sound"),
        _ if request.body["seed"] == 5 => says("not a sum"),
        _ => says("Some private working, at some length. \\boxed{4}"),
    });
    let folder = tempdir().unwrap();
    let row = r#"{"messages": [{"role": "user", "content": "Sum?"}]}"#;
    for _ in 0..2 {
        assert_eq!(
            solve_rows(&mock, &folder, row, "--k 6")
                .ends(0, "")
                .field("answer"),
            json!(["4"])
        );
        assert_eq!(mock.requests().len(), 6 + 2 + 2);
    }
    let checks = || mock.requests().into_iter().filter(Request::is_verification);
    assert!(checks().all(|check| check.prompt().contains("1. sound") && !check.prompt().contains("private")));

    let left_out = |flags| solve_rows(&mock, &tempdir().unwrap(), row, flags).field("left_out");
    assert_eq!(
        ["--k 6", "--k 6 --answer math"].map(left_out),
        [json!([0]), json!([1])]
    );
    solve_rows(&mock, &folder, row, "--k 6 --claims inline").ends(1, "claims was");
    solve_rows(&mock, &tempdir().unwrap(), row, "--k 6 --verify-all")
        .ends(0, "verifying:  11 calls");
    assert!(checks().any(|check| check.prompt().contains("1. The right reply is: no")));
    solve_rows(&mock, &tempdir().unwrap(), row, "--k 6 --verify none")
        .ends(0, "verifying:  0 calls");
}

#[test]
fn scorers_and_log_probs_give_signals_and_each_generator_has_its_own_key_and_price() {
    let reply = |request: &Request| {
        let content = format!(
            "\\boxed{{{}}}",
            request.body["seed"].as_u64().unwrap().min(1)
        );
        let log_probs =
            (request.body["logprobs"] == true).then(|| json!({"content": [{"logprob": -0.5}]}));
        http(
            "200 OK",
            json!({"choices": [{"message": {"content": content}, "logprobs": log_probs}], "usage": {"completion_tokens": 1000}}),
        )
    };
    let [near, far] = [(); 2].map(|()| Mock::start(reply));
    let scorer = Mock::start(|request| match request.body["reply"].as_str().unwrap() {
        _ if request.body["messages"][0]["content"] != "Sum?"
            || request.head.contains("authorization") =>
        {
            http("401 No", "")
        }
        "\\boxed{0}" => http("200 OK", json!({"score": [3, 4]})),
        _ => http("200 OK", json!({"score": -4})),
    });
    let folder = tempdir().unwrap();
    let flags = format!(
        "--k 2 --logprobs --signal rm:logit --scorer rm={} --generator a,price=2 --generator b={},model=big,key=CARGO_PKG_NAME,completion-price=500",
        scorer.url, far.url
    );
    for _ in 0..2 {
        assert_eq!(
            solve_rows(&near, &folder, "problem\nSum?\n", &flags)
                .ends(0, "scoring:    4 calls")
                .field("answer"),
            json!(["0"])
        );
        let samples = &written(&folder)["trajectories"];
        assert_eq!(
            [
                &samples[0]["cost"],
                &samples[1]["cost"],
                &samples[1]["signals"]["rm"],
                &samples[3]["signals"]["logprob:tail"]
            ],
            [2.0, 0.5, -4.0, -0.5]
        );
        assert_eq!(
            [&near, &far, &scorer].map(|mock| mock.requests().len()),
            [2, 2, 4]
        );
    }
    assert!(
        far.requests()[0].head.contains("Bearer clr-cli")
            && far.requests()[0].body["model"] == "big"
    );
    assert!(!near.requests()[0].head.contains("Bearer"));
}

#[test]
fn what_has_arrived_decides_at_a_deadline_or_a_cap_and_a_straggler_is_not_waited_for() {
    for (flags, why, votes) in [
        ("--deadline 1 --concurrency 16", "deadline", 7),
        ("--timeout 1 --retries 0", "limit", 7),
        ("--max-question-calls 1", "cap", 1),
        ("--max-question-tokens 10 --concurrency 1", "cap", 1),
        ("--adaptive", "agreement", 7),
    ] {
        let mock = Mock::start(|request| {
            if request.body["seed"] == 1 {
                never()
            } else {
                says("\\boxed{5}")
            }
        });
        let folder = tempdir().unwrap();
        let run = solve(&mock, &folder, flags).ends(0, "2 solved");
        assert_eq!(
            (run.field("stopped_by"), run.field("votes")),
            (json!([why, why]), json!([votes, votes])),
            "{flags}"
        );
        if why != "limit" {
            let sent = mock.requests().len();
            assert_eq!(
                solve(&mock, &folder, flags).field("votes"),
                run.field("votes")
            );
            assert_eq!(mock.requests().len(), sent, "{flags}");
        }
    }
    let mock = Mock::start(|_| says("\\boxed{5}"));
    let one = format!(
        "solve --question 1 --base-url {} --model toy --max-calls 3 --json --out @/out",
        mock.url
    );
    assert_eq!(
        clr_in(&tempdir().unwrap(), &one)
            .ends(0, "cap was reached")
            .field("votes"),
        json!([3])
    );
    solve(
        &Mock::start(|_| never()),
        &tempdir().unwrap(),
        "--deadline 0.2",
    )
    .ends(1, "no reply came before the deadline");
}

#[test]
fn a_majority_does_not_lose_because_its_verdicts_were_slow() {
    let mock = Mock::start(|request| {
        if request.prompt().contains("1. flawed") {
            never()
        } else {
            sound_minority(request)
        }
    });
    let folder = tempdir().unwrap();
    let run = solve(
        &mock,
        &folder,
        "--k 4 --verify-all --deadline 1 --concurrency 16",
    )
    .ends(0, "cut short:  2");
    assert_eq!(run.field("answer"), json!(["41", "41"]));
    assert_eq!(
        clr_in(&folder, "vote @/out.jsonl --json").field("answer"),
        run.field("answer")
    );
}
