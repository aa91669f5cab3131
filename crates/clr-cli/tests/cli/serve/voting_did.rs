//! What `clr eval`, `clr solve` and the metrics make of a server's votes. All replies are invented.

use std::fs;

use super::*;
use crate::{clr_in, mock::*};

/// The first sample of every fourth question is wrong. Each reply has its own reason, and costs a half.
fn mock() -> Mock {
    Mock::start(|request| {
        let (question, seed) = (
            request.prompt().parse::<u64>().unwrap(),
            &request.body["seed"],
        );
        let team = if question % 4 == 0 && *seed == 0 {
            "technical"
        } else {
            "billing"
        };
        let words = [
            "the card was charged twice",
            "the card was charged again today",
        ];
        let why = format!(
            "It says that {}, in part {seed}.",
            words[usize::from(*seed != 0)]
        );
        let answer = json!({"team": team, "meta": {"urgent": true, "lines": 3}, "why": why});
        let choice = json!({"message": {"content": answer.to_string()}, "finish_reason": "stop"});
        let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "cost": 0.5});
        http("200 OK", json!({"choices": [choice], "usage": usage}))
    })
}

#[test]
fn eval_and_the_metrics_give_each_route_s_bill_and_changes() {
    let mock = mock();
    let config = "log = 'log'\nk = 3\nadaptive = false\n[routes.live]\n[routes.trial]\nshadow = 1\nk = 5\n[routes.ungraded]";
    let served = Served::with_config(&mock, config, "", &[]);
    let mut gold = String::new();
    for (route, questions) in [("live", 0..40), ("trial", 40..48), ("ungraded", 49..51)] {
        for question in questions {
            let messages = json!([{"role": "user", "content": question.to_string()}]);
            let answer = served.ask(route, json!({"messages": messages, "seed": 0}));
            let known = json!({"team": "billing", "meta": {"lines": 3}});
            let row = json!({"id": answer.header("x-clr-log-id"), "gold": known});
            gold.extend((route != "ungraded").then(|| format!("{row}\n")));
        }
    }
    served.wait_for_lines("log", 50);
    fs::write(served.folder.path().join("gold.jsonl"), gold).unwrap();
    let eval = |flags: &str| {
        clr_in(
            &served.folder,
            &format!("eval @/log --by route --no-frontier{flags}"),
        )
        .ends(0, "")
    };
    let [plain, graded] =
        [" --json", " --json --gold @/gold.jsonl"].map(|flags| eval(flags).lines().remove(0));
    for report in [&plain, &graded] {
        for (own, requests, calls, changed) in [
            (&report["served"], 50, 166, 12.0 / 50.0),
            (&report["by"]["live"]["served"], 40, 120, 0.25),
            (&report["by"]["trial"]["served"], 8, 40, 0.25),
            (&report["by"]["ungraded"]["served"], 2, 6, 0.0),
        ] {
            let found =
                ["requests", "calls", "tokens", "cost", "changed"].map(|name| own[name].clone());
            assert_eq!(
                json!(found),
                json!([requests, calls, 15 * calls, f64::from(calls) / 2.0, changed])
            );
        }
    }
    assert!(
        plain["served"]["accuracy"].is_null()
            && graded["by"]["ungraded"]["served"]["accuracy"].is_null()
    );
    for route in ["live", "trial"] {
        let own = &graded["by"][route]["served"];
        assert_eq!([&own["accuracy"], &own["first_accuracy"]], [1.0, 0.75]);
    }
    // The binomial distribution of 40 and a quarter has its 2.5% and 97.5% at 5 and 16.
    let interval: [f64; 2] =
        serde_json::from_value(graded["by"]["live"]["served"]["vs_first"].clone()).unwrap();
    assert!(
        (0..2).all(|end| (40.0 * interval[end] - [5.0, 16.0][end]).abs() < 1.01),
        "{interval:?}"
    );
    assert_eq!(
        eval(" --json --price toy=2").lines()[0]["served"]["cost"],
        332.0
    );
    let printed = eval(" --gold @/gold.jsonl").out;
    insta::assert_snapshot!(printed.split("48 problems").next().unwrap());

    let metrics = served.send("GET /metrics", JSON, "").body;
    for line in [
        r#"clr_changed_total{route="live"} 10"#,
        r#"clr_cost_total{route="live"} 60.0"#,
        r#"clr_changed_total{route="trial"} 2"#,
        r#"clr_upstream_calls_total{route="trial"} 40"#,
    ] {
        assert!(metrics.contains(line), "{line} in {metrics}");
    }
    clr_in(
        &served.folder,
        "tune @/log --unlabelled --cost 2 --out @/s.json",
    )
    .ends(0, "this log has 3 routes");
}

#[test]
fn only_a_log_s_gold_may_lack_fields() {
    let problem = |more: &str, gold: Value, answer: Value| {
        let samples = json!([{"answer": answer.to_string()}]);
        let line = format!(r#"{{{more}"gold": {gold}, "trajectories": {samples}}}"#);
        crate::clr("eval - --json --no-frontier", line)
            .ends(0, "")
            .field("pass_at_1")[0]
            == 1.0
    };
    let logged = r#""route": "r", "served": "0", "#;
    let call = json!([{"name": "f", "arguments": {"a": 1, "b": 2}}]);
    for (gold, answer, is_right) in [
        (json!({"a": 1}), json!({"a": 1.0, "b": 2}), true),
        (
            json!({"a": [{"x": 1}]}),
            json!({"a": [{"x": 1, "y": 2}]}),
            true,
        ),
        (json!({"a": 1}), call.clone(), true),
        (
            json!([{"name": "f", "arguments": {"b": 2}}]),
            call.clone(),
            true,
        ),
        (json!([{"name": "g", "arguments": {"b": 2}}]), call, false),
        (json!({"a": 1, "c": 3}), json!({"a": 1, "b": 2}), false),
        (json!({"a": [1]}), json!({"a": [1, 2]}), false),
        (json!({}), json!({"a": 1}), false),
    ] {
        assert_eq!(
            problem(logged, gold.clone(), answer.clone()),
            is_right,
            "{gold}"
        );
        assert!(!problem("", gold, answer));
    }
}

#[test]
fn solve_asks_a_logged_request_again_in_its_own_api() {
    let mock = Mock::start(|_| {
        let text = json!({"type": "text", "text": "yes"});
        let output =
            json!([{"type": "message", "content": [{"type": "output_text", "text": "yes"}]}]);
        http(
            "200 OK",
            json!({"choices": [{"message": {"content": "yes"}}], "content": [text], "output": output}),
        )
    });
    let turns = json!([{"role": "user", "content": "One"}, {"role": "assistant", "content": "Two"}, {"role": "user", "content": "Three"}]);
    let schema = json!({"type": "object", "maxProperties": 2});
    for (path, request) in [
        (
            "/v1/chat/completions",
            json!({"messages": turns, "temperature": 0.7, "tools": [{"type": "function", "function": {"name": "f", "parameters": schema}}]}),
        ),
        (
            "/v1/responses",
            json!({"input": turns, "instructions": "Be brief.", "max_output_tokens": 99}),
        ),
        (
            "/v1/messages",
            json!({"messages": turns, "system": "Be brief.", "max_tokens": 99, "tools": [{"name": "f", "input_schema": schema}]}),
        ),
    ] {
        let served = Served::start(&mock, "--model toy --log @/log", &[]);
        let pretty = serde_json::to_string_pretty(&request).unwrap();
        assert_eq!(
            served.send(&format!("POST {path}"), JSON, &pretty).status,
            200
        );
        let first = mock.requests().pop().unwrap();
        let solve = format!(
            "solve @/log --base-url {} --model toy --k 1 --verify none --out @/again",
            mock.url
        );
        clr_in(&served.folder, &solve).ends(0, "1 solved");
        let mut again = mock.requests().pop().unwrap();
        again.body.as_object_mut().unwrap().remove("seed");
        assert!(again.number > first.number && again.head.contains(path));
        assert_eq!(again.body, first.body);
        // What was solved again was served to nobody.
        assert!(clr_in(&served.folder, "eval @/again --json").field("served")[0].is_null());
    }
}

#[test]
fn a_file_that_only_shares_some_names_with_a_log_is_none() {
    for fields in [
        r#""time": "noon", "usage": {"prompt_tokens": 9}"#,
        r#""route": "north", "usage": {"calls": 2}"#,
        r#""served": 0"#,
    ] {
        let samples = json!([{"answer": r#"{"a": 1, "b": 2}"#}]);
        let line = format!(r#"{{{fields}, "gold": {{"a": 1}}, "trajectories": {samples}}}"#);
        let report = crate::clr("eval - --json --no-frontier", line)
            .ends(0, "")
            .lines()
            .remove(0);
        assert!(
            report["served"].is_null() && report["pass_at_1"] == 0.0,
            "{fields}"
        );
    }
}

#[test]
fn a_log_without_bills_that_is_solved_again_is_no_log() {
    let (mock, folder) = (Mock::start(|_| says(r"\boxed{5}")), tempdir().unwrap());
    let line = json!({"clr_format": 1, "id": "a", "time": "noon", "served": "0", "problem": "2 + 3?",
        "trajectories": [{"answer": "5"}]});
    fs::write(folder.path().join("log"), line.to_string()).unwrap();
    let solve = format!(
        "solve @/log --base-url {} --model toy --k 1 --verify none --out @/again",
        mock.url
    );
    clr_in(&folder, &solve).ends(0, "1 solved");
    let is_a_log =
        |file| clr_in(&folder, &format!("eval @/{file} --json")).field("served")[0].is_object();
    assert_eq!(["log", "again"].map(is_a_log), [true, false]);
}
