//! A fixture of each version of each format that we write. Never regenerate one: add the next
//! version beside it.

use std::fs;

use serde_json::json;

use crate::{
    clr, clr_in,
    mock::{Mock, sound_minority},
};

const EMBEDDED: &str = r#"{"trajectories": [{"answer": "a", "claims": [{"embedding": [-1, 0]}]}, {"answer": "b", "claims": [{"embedding": [1, 0]}]}]}"#;

#[test]
fn directions_format_1() {
    let stored = include_str!("../stored/directions-1.json");
    let pool: clr_vote::DirectionPool = serde_json::from_str(stored).unwrap();
    assert_eq!(serde_json::to_string(&pool).unwrap(), stored.trim());
    assert!(
        serde_json::from_str::<clr_vote::DirectionPool>(&stored.replace("2.0", "2.5"))
            .unwrap_err()
            .to_string()
            .contains("hash")
    );
    let vote = "vote - --json --audit --directions tests/stored/directions-1.json";
    let run = clr(vote, EMBEDDED).ends(0, "");
    assert!(run.field("answer") == json!(["b"]) && run.out.contains("version 3 blake3 5e12af8e"));
    clr(vote, EMBEDDED.replace("[1, 0]", "[1]"))
        .ends(1, "trajectory 1, claim 0: the embedding has 1 values");
    clr("vote -", EMBEDDED).ends(0, "pass --directions");
    let absent = clr(
        vote,
        EMBEDDED.replace(r#"{"embedding": [1, 0]}"#, r#"{}, {"embedding": [0, 1]}"#),
    )
    .ends(0, "");
    assert_eq!(
        absent.lines()[0]["trajectories"][1]["unchecked"],
        json!([0])
    );
}

#[test]
fn model_format_1() {
    insta::assert_snapshot!(
        clr(
            "vote data/example.jsonl --model tests/stored/model-1.json",
            ""
        )
        .ends(0, "")
        .out
    );
}

#[test]
fn policy_format_2_says_that_it_failed_its_gate() {
    clr(
        "cost apply tests/stored/policy-2.json data/code-search.csv",
        "",
    )
    .ends(
        0,
        "not promoted, since it failed the gate: it costs more than always calling",
    );
}

#[test]
fn policy_format_1() {
    let run = clr(
        "cost apply tests/stored/policy-1.json data/code-search.csv --json",
        "",
    )
    .ends(0, "");
    let rows = include_str!("../../data/code-search.csv").lines().skip(1);
    // The reference run calls the helper on 844 rows of this head's validation group.
    assert_eq!(
        run.lines()
            .iter()
            .zip(rows)
            .filter(|(line, row)| line["call"] == true && row.contains(",lxd,"))
            .count(),
        844
    );
}

#[test]
fn journal_and_problems_format_1() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(
        "tests/stored/solved-1.jsonl.journal",
        folder.path().join("out.jsonl.journal"),
    )
    .unwrap();
    let solve = "solve data/questions.jsonl --base-url http://127.0.0.1:1 --max-calls 0 --model invented --k 2 --m 1 --out @/out.jsonl";
    clr_in(&folder, solve).ends(0, "2 solved");
    let stored = clr("vote tests/stored/solved-1.jsonl --json", "");
    assert_eq!(
        (stored.field("answer"), &stored.out),
        (
            json!(["5", "8"]),
            &clr_in(&folder, "vote @/out.jsonl --json").out
        )
    );
}

#[test]
fn model_format_2_and_strategy_format_1() {
    let first_lines = |flag: &str| {
        let run = clr(&format!("vote data/models.jsonl {flag}"), "").ends(0, "");
        run.out.lines().take(8).collect::<Vec<_>>().join("\n")
    };
    let flags = [
        "--model tests/stored/model-2.json",
        "--model tests/stored/model-2-unlabelled.json",
        "--strategy tests/stored/strategy-1.json",
    ];
    insta::assert_snapshot!(flags.map(first_lines).join("\n\n"));
}

#[test]
fn model_format_3_and_strategy_formats_2_and_3() {
    let vote = |flag: &str| clr(&format!("vote data/models.jsonl {flag}"), "");
    vote("--model tests/stored/model-3.json").ends(0, "abstained on 18");
    vote("--strategy tests/stored/strategy-2.json").ends(0, "mean cost 5.76");
    // It was tuned without labels, and holds a model of format 4.
    assert!(
        !vote("--strategy tests/stored/strategy-3.json")
            .ends(0, "mean cost 5.76")
            .out
            .contains("confidence")
    );
}

#[test]
fn journal_format_2() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(
        "tests/stored/solved-2.jsonl.journal",
        folder.path().join("out.jsonl.journal"),
    )
    .unwrap();
    let solve = "solve data/questions.jsonl --base-url http://127.0.0.1:1 --scorer judge=http://127.0.0.1:1 --max-calls 0 \
--model invented --k 2 --m 1 --claims separate --verify-all --out @/out.jsonl";
    clr_in(&folder, solve).ends(0, "2 solved");
    let written = fs::read_to_string(folder.path().join("out.jsonl")).unwrap();
    assert!(
        written.contains(r#""claims":[{"text":"sound","verdict":1.0}]"#)
            && written.contains(r#""judge":7.0"#)
    );
}

#[test]
fn a_served_log_and_a_solved_file_with_fallbacks_in_format_1() {
    let served = clr("vote tests/stored/served-1.jsonl --json", "").ends(0, "");
    assert_eq!(
        [served.field("answer"), served.field("votes")],
        [json!(["5"]), json!([6])]
    );
    // The halves in this file stand for checks that gave no verdict.
    let solved = clr("vote tests/stored/solved-with-fallbacks-1.jsonl --json", "").ends(0, "");
    assert_eq!(
        [solved.field("score"), solved.field("unverified")],
        [json!([1.0, 1.0]), json!([2, 2])]
    );
}

#[test]
fn a_journal_of_format_2_resumes_under_its_strategy_of_format_1() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("out.jsonl.journal");
    fs::copy("tests/stored/following-strategy-2.jsonl.journal", journal).unwrap();
    let solve = "solve data/questions.jsonl --base-url http://127.0.0.1:1 --scorer judge=http://127.0.0.1:1 --max-calls 0 \
--generator small --generator large --strategy tests/stored/strategy-1.json --verify none --out @/out.jsonl";
    clr_in(&folder, solve)
        .ends(0, "8 from the journal")
        .ends(0, "2 solved");
}

#[test]
fn an_abstaining_model_of_format_2_and_a_counting_strategy_of_format_1() {
    let vote = |flag: &str| clr(&format!("vote data/models.jsonl {flag}"), "");
    vote("--model tests/stored/model-2-abstaining.json").ends(0, "abstained on 14");
    vote("--strategy tests/stored/strategy-1-counting.json").ends(0, "mean cost 1.00");
}

#[test]
fn a_half_finished_journal_resumes_and_buys_only_the_rest() {
    let mock = Mock::start(sound_minority);
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("out.jsonl.journal");
    fs::copy("tests/stored/half-solved-1.jsonl.journal", journal).unwrap();
    let solve = format!(
        "solve data/questions.jsonl --base-url {} --model toy --m 1 --k 3 --verify-all \
         --temperature 0.7 --json --out @/out.jsonl --concurrency 1",
        mock.url
    );
    let printed = clr_in(&folder, &solve)
        .ends(0, "5 from the journal")
        .field("answer");
    assert_eq!(mock.requests().len(), 12 - 5);
    let mut samples = mock
        .requests()
        .into_iter()
        .filter(|request| !request.is_verification());
    assert!(samples.all(|request| {
        request
            .prompt()
            .starts_with("Solve this problem step by step.")
    }));

    assert_eq!(printed, json!(["42", "42"]));
    let written = clr_in(&folder, "vote @/out.jsonl --json").ends(0, "");
    assert_eq!(written.field("answered"), json!([3, 3]));
    assert_eq!(written.field("answer"), printed);
}

#[test]
fn a_log_with_routes_and_a_strategy_that_knows_its_traffic() {
    let eval = clr(
        "eval tests/stored/served-1-routes.jsonl --by route --json",
        "",
    );
    let served = &eval.ends(0, "").lines()[0]["served"];
    let counts = ["requests", "shadows", "calls", "tokens"].map(|name| &served[name]);
    assert_eq!(json!(counts), json!([3, 1, 12, 180]));
    let vote = |file: &str| {
        let flag = "--strategy tests/stored/strategy-2-traffic.json";
        clr(
            &format!("vote {file} {flag}"),
            r#"{"trajectories": [{"answer": "{\"a\": 1}"}]}"#,
        )
    };
    vote("data/graded.jsonl").ends(0, "mean cost");
    vote("-").ends(
        1,
        "the answers are JSON, and the model learned from numbers",
    );
}
