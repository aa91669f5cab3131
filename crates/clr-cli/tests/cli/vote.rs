use serde_json::json;

use crate::{clr, clr_in, command};

#[test]
fn the_readme_example() {
    insta::assert_snapshot!(clr("vote data/example.jsonl", "").ends(0, "1 left out").out);
    assert_eq!(
        clr("vote data/example.jsonl --method majority --json", "").field("answer")[0],
        "\\frac{1}{10}"
    );
}

#[test]
fn a_lazy_audit_marks_what_was_not_verified() {
    let sample = json!({"answer": "7", "verdicts": [1]});
    let line = json!({"id": "p", "trajectories": [sample, sample, sample, {"answer": "8", "verdicts": [1]}, {"answer": null, "text": "\\boxed{9}"}]});
    insta::assert_snapshot!(clr("vote - --lazy --audit --json", line.to_string()).out);
}

#[test]
fn bad_lines_are_named_and_the_rest_are_voted_on() {
    let good = r#"{"id": 1, "trajectories": [{"answer": 123456789012345678901234567890}]}"#;
    let bad = [
        r#"{"id": "torn", "traj"#,
        r#"{"trajectories": [{"answer": "a", "verdicts": [1, NaN]}]}"#,
        r#"{"trajectories": []}"#,
        "[1]",
    ];
    let run = clr(
        "vote - --json",
        format!("{}\n{good}\n\n{}\n{good}", bad[0], bad[1..].join("\n")),
    )
    .ends(1, "");
    assert_eq!(
        run.field("answer"),
        json!(["123456789012345678901234567890"; 2].to_vec())
    );
    insta::assert_snapshot!(run.err);
    clr("vote - --m 0", good).ends(2, "m must be");
    clr("vote missing.jsonl", "").ends(1, "missing.jsonl");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut child = command("vote data/graded.jsonl --audit", "".as_ref())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    assert_eq!(
        crate::Run::from(child.wait_with_output().unwrap())
            .ends(0, "")
            .err,
        ""
    );
}

#[test]
fn model_text_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let hostile = "<img src=x>\u{1b}[2J";
    let weak = json!({"answer": "1", "verdicts": [0.1]});
    let line =
        json!({"id": hostile, "gold": hostile, "trajectories": [weak, weak, {"answer": hostile, "verdicts": [1]}]})
            .to_string();
    for arguments in ["vote -", "vote - --audit", "curiosity - --budget 1"] {
        let out = clr(arguments, &line).ends(0, "").out;
        assert!(out.contains("<img") && !out.contains('\u{1b}'));
    }
    let page = folder.path().join("page.html");
    clr(&format!("eval - --html {}", page.display()), &line).ends(0, "");
    let page = std::fs::read_to_string(page).unwrap();
    assert!(page.contains("&lt;img") && !page.contains("<img"));
}

#[test]
fn options_for_finding_and_comparing_answers() {
    let texts = |texts: &[&str], reason: &str| {
        json!({"trajectories": texts.iter().map(|text| json!({"text": text, "finish_reason": reason})).collect::<Vec<_>>()}).to_string()
    };
    let answer = |flags: &str, line: String| {
        clr(&format!("vote - --json{flags}"), line).field("answer")[0].clone()
    };
    let pool = texts(&["\\boxed{2}", "\\boxed{0.5}", "\\boxed{1/2}"], "stop");
    assert_eq!(
        [answer("", pool.clone()), answer(" --exact", pool)],
        ["0.5", "2"]
    );
    assert_eq!(
        [
            answer(" --answer math", texts(&["so 12"], "stop")),
            answer(" --last-number", texts(&["so 12"], "stop"))
        ],
        [json!(null), json!("12")]
    );
    assert_eq!(
        answer(
            " --last-number",
            texts(&["so 12", "The answer is 12"], "length")
        ),
        json!(null)
    );
    assert_eq!(
        answer(
            " --pattern go=(\\w+)",
            texts(&["go=up, no, go=left"], "stop")
        ),
        "left"
    );
}

#[test]
fn curiosity_keeps_what_is_reliable_and_surprising() {
    let sample = |verdict: &str, log_probs: &str| {
        format!(r#"{{"answer": "a", "verdicts": [{verdict}], "log_probs": [{log_probs}]}}"#)
    };
    let samples = [
        sample("1", "-1, null"),
        sample("1", "-3, -9999, -Infinity"),
        sample("0.1", "-3"),
    ]
    .join(",");
    let lines = format!(
        "{{\"trajectories\": [{samples}]}}\n{{\"gold\": \"1\", \"trajectories\": [{{\"answer\": 1}}, {{\"answer\": 2}}]}}"
    );
    let bounded = clr(
        "curiosity - --budget 100 --floor 10 --cap 70 --json",
        &lines,
    );
    assert_eq!(bounded.field("budget"), json!([30, 70]));
    let run = clr("curiosity - --budget 100 --json", lines);
    assert_eq!(
        [run.field("p"), run.field("budget"), run.field("keep")],
        [json!([1.0, 0.5]), json!([12, 88]), json!([[0], []])]
    );
}

#[test]
fn eval_on_the_bundled_example() {
    insta::assert_snapshot!(clr("eval data/graded.jsonl", "").ends(0, "").out);
    clr("eval -", r#"{"trajectories": [{"answer": "1"}]}"#).ends(0, "no problem is graded");
}

#[test]
fn a_fitted_model_gives_confidences_and_abstains() {
    let folder = tempfile::tempdir().unwrap();
    clr_in(&folder, "fit data/example.jsonl --out @/model.json").ends(1, "too little data");
    clr_in(&folder, "fit data/graded.jsonl --out @/model.json").ends(0, "150 problems");
    let lines = clr_in(
        &folder,
        "vote data/graded.jsonl --model @/model.json --min-confidence 0.8 --json",
    )
    .ends(0, "abstained")
    .lines();
    assert!(
        lines
            .iter()
            .all(|line| line["answer"].is_null() == (line["confidence"].as_f64().unwrap() < 0.8))
    );
}

#[test]
fn samples_that_were_not_verified_leave_a_range_of_shares() {
    let problem = |rival_verdicts: serde_json::Value| {
        let sample = |answer| {
            let verdicts = if answer == "A" {
                serde_json::json!([1])
            } else {
                rival_verdicts.clone()
            };
            serde_json::json!({"answer": answer, "verdicts": verdicts})
        };
        serde_json::json!({"trajectories": (["A", "A", "A", "B", "B", "C", "C"].map(sample))})
            .to_string()
    };
    let whole = problem(serde_json::json!([1]));
    let partial = problem(serde_json::Value::Null);
    for (command, input) in [("vote - --lazy", &whole), ("vote -", &partial)] {
        assert!(
            clr(command, input).out.contains("42.9% to 100.0%"),
            "{command}"
        );
    }
    let p = clr("curiosity - --json --budget 8", &partial).field("p")[0]
        .as_f64()
        .unwrap();
    assert!(p < 0.99);
}
