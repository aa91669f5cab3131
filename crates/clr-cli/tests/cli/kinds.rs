//! Kinds of answer, and what the audit says of finding them. All replies are invented.

use serde_json::{Value, json};

use crate::clr;

fn problem(samples: Value) -> String {
    json!({"trajectories": samples}).to_string()
}

#[test]
fn a_cut_off_thought_votes_only_where_nothing_finished() {
    let thought = json!({"text": "Perhaps \\boxed{2}, unless the", "finish_reason": "length"});
    let input = problem(json!([thought, thought, {"text": "Answer: 3"}, {"text": "<think>"}]));
    insta::assert_snapshot!(clr("vote - --audit", &input).out);
    assert_eq!(
        clr("vote - --json", problem(json!([thought]))).field("answer"),
        json!(["2"])
    );
}

#[test]
fn tool_calls_in_a_chat_completion_vote() {
    let choice = |id: &str, arguments: &str| {
        let call = json!({"id": id, "function": {"name": "move", "arguments": arguments}});
        json!({"message": {"content": null, "tool_calls": [call]}, "finish_reason": "tool_calls"})
    };
    let input = json!({"choices": [choice("a", "{\"to\":1}"), choice("b", "{\"to\":2}"), choice("c", "{ \"to\": 2.0 }")]});
    for kind in ["tool-call", "auto"] {
        assert_eq!(
            clr(&format!("vote - --json --answer {kind}"), input.to_string()).field("index"),
            json!([1])
        );
    }
    clr("vote - --json --answer math", input.to_string()).ends(0, "--answer");
}

#[test]
fn a_json_audit_shows_agreement_by_field() {
    let input = problem(
        json!([{"answer": {"a": {"b": 1}, "id": 1}}, {"text": "{\"a\": {\"b\": 1}, \"id\": 2}"}, {"answer": {"a": {"b": 2}}}]),
    );
    let run = clr(
        "vote - --json --audit --answer json --ignore-field id",
        &input,
    );
    assert_eq!(
        run.field("field_tallies"),
        json!([[{"path": "a.b", "value": "1", "score": 2.0, "agree": 2, "present": 3, "rivals": [["2", 1.0]]}]])
    );
}

#[test]
fn gold_may_be_a_list_or_a_solution_and_settled_problems_can_be_skipped() {
    let lines = [
        json!({"gold": ["Wien", "Vienna"], "trajectories": [{"answer": "Vienna"}]}),
        json!({"gold": "[1, 2]", "trajectories": [{"answer": "1"}]}),
        json!({"gold": "Twice two is \\boxed{4}.", "trajectories": [{"answer": "4"}, {"answer": "5"}]}),
    ];
    let run = clr(
        "curiosity - --json --budget 9 --skip-settled",
        lines.map(|line| line.to_string()).join("\n"),
    );
    assert_eq!(
        (run.field("p"), run.field("budget")),
        (json!([1.0, 0.0, 0.5]), json!([0, 0, 9]))
    );
}

#[test]
fn a_printed_null_is_no_prediction() {
    let rows = ["None", "None", "4"]
        .map(|answer| json!({"id": 1, "predicted_answer": answer}).to_string());
    assert_eq!(
        clr(
            "vote - --json --column answer=predicted_answer",
            rows.join("\n")
        )
        .field("answer"),
        json!(["4"])
    );
}
