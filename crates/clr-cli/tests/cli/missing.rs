//! Samples without a verdict: every command lends them the same weight.

use serde_json::json;

use crate::clr;

/// Seven samples say 42 with `gap` for a score, and one says 13 with a poor score.
fn layouts(gap: &str) -> [String; 2] {
    let flat = format!("{{\"id\": 1, \"gold\": 42, \"answer\": 42, \"score\": {gap}}}\n").repeat(7)
        + r#"{"id": 1, "gold": 42, "answer": 13, "score": 0.05}"#;
    let listed = format!(
        r#"{{"answer": 42, "completions": [{}"\\boxed{{13}}"], "scores": [{}0.05]}}"#,
        r#""\\boxed{42}", "#.repeat(7),
        format!("{gap}, ").repeat(7)
    );
    [flat, listed]
}

#[test]
fn a_missing_score_is_no_refutation_in_any_layout_or_method() {
    let unverified = r#"{"answer": 42, "verdicts": []}, "#.repeat(7);
    let problems = format!(
        r#"{{"gold": 42, "trajectories": [{unverified}{{"answer": 13, "verdicts": [0.05]}}]}}"#
    );
    let table = format!(
        "id,gold,answer,score\n{}1,42,13,0.05",
        "1,42,42,NA\n".repeat(7)
    );
    let inputs = ["null", r#""""#, "[]", "NaN"].into_iter().flat_map(layouts);
    for input in inputs.chain([problems, table]) {
        for flags in [
            "",
            " --lazy",
            " --audit",
            " --method weighted-product",
            " --method best-min",
        ] {
            let run = clr(&format!("vote - --json{flags}"), &input).ends(0, "");
            assert_eq!(
                [run.field("answer"), run.field("unverified")],
                [json!(["42"]), json!([7])],
                "{flags}: {input}"
            );
        }
        let report = &clr("eval - --json", &input).lines()[0];
        for (name, method) in report["methods"].as_object().unwrap() {
            assert_eq!(method["accuracy"], 1.0, "{name}: {input}");
        }
        assert_eq!(report["signals"]["verdicts"]["weighted_vote"], 1.0);
    }
}

#[test]
fn an_audit_shows_what_was_borrowed() {
    let input = r#"{"trajectories": [{"answer": "a", "verdicts": [0.5]}, {"answer": "a"}, {"answer": "b", "verdicts": [0.7]}, {"answer": "c"}]}"#;
    insta::assert_snapshot!(clr("vote - --m 1 --audit", input).ends(0, "").out);
}

#[test]
fn a_sample_that_lacks_most_log_probs_does_not_win_on_them() {
    let input = r#"{"trajectories": [{"answer": "1", "log_probs": [-0.01, null, null, null]}, {"answer": "2", "log_probs": [-0.3, -0.2, -0.4, -0.1]}]}"#;
    for flags in [
        "--signal logprob:mean:log",
        "--signal logprob:mean --method best-last",
        "--method deepconf-10",
    ] {
        assert_eq!(
            clr(&format!("vote - --json {flags}"), input).field("answer"),
            json!(["2"]),
            "{flags}"
        );
    }
}
